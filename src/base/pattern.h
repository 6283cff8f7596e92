/* Strings that match a regular expression. A Pattern is immutable, so any thread may draw from it. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Pattern Pattern;

/* `pcre_search` is a PCRE search in UTF mode, with its own anchors and inline flags. Lengths are in
 * characters; a negative `max_length` is no limit. Lives in `arena`. Fails with ERROR_INPUT if PCRE refuses
 * the expression, and with ERROR_UNFILLED if it finds no match of such a length. */
Pattern *pattern_new(const char *pcre_search, int64_t min_length, int64_t max_length, Arena *arena,
                     GError **error);

/* How many indexes pattern_nth takes: from 1 to INT64_MAX. */
uint64_t pattern_capacity(const Pattern *pattern);

/* A readable match, ending with NUL. */
const char *pattern_draw(const Pattern *pattern, uint64_t bits, Arena *scratch, size_t *length);

/* If the pattern is exact, different indexes below its capacity give different matches, also ignoring case.
 * They look random, and the lowest read best, so there is no need to permute them. */
const char *pattern_nth(const Pattern *pattern, uint64_t index, Arena *scratch, size_t *length);

/* False if a string may now and then fail to match, or pattern_nth repeat itself: the caller then checks. */
bool pattern_is_exact(const Pattern *pattern);

/* Whether the search finds a match; false also for a bad expression. Thread-safe; each thread keeps the
 * expressions that it has compiled. */
bool pattern_matches(const char *pcre, const char *text, size_t length);

/* Fails with ERROR_INPUT if PCRE refuses the expression. */
bool pattern_check(const char *pcre, GError **error);
