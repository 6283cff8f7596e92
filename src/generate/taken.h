/* The keys that a table's rows hold already, stored or planned. */
#pragma once

#include "generate/fill.h"

/* Whether we can compute the key of a row. */
bool taken_can_judge(const Fill *fill, const DbKey *key);

/* False if the key does not bind the row: it has a NULL, or lies outside a partial index. */
bool taken_fingerprint(const Fill *fill, const DbKey *key, const SqlValue *row, Arena *scratch,
                       uint64_t *fingerprint);

/* Marks the columns that taken_fingerprint reads. */
void taken_mark_columns(const Fill *fill, const DbKey *key, bool *used);

/* A set of fingerprint_key, which the fill owns. */
GHashTable *taken_keys(Fill *fill, const DbKey *key, GError **error);

/* The greatest value of an integer column, or 0. */
bool taken_highest(Fill *fill, int column, int64_t *highest, GError **error);
