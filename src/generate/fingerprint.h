/* 64-bit hashes of tuples, the same for our values and for those that an engine gives back. */
#pragma once

#include "sql/value.h"

#define FINGERPRINT_START UINT64_C(1)

/* Trailing spaces never count. With `ignores_case`, neither does the case of ASCII letters. */
uint64_t fingerprint_add(uint64_t fingerprint, const SqlValue *value, bool ignores_case);

/* As a key of a GHashTable made with g_hash_table_new(NULL, NULL). */
static inline void *fingerprint_key(uint64_t fingerprint)
{
    return GSIZE_TO_POINTER(fingerprint | 1);
}
