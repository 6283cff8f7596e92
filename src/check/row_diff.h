/* Changed rows as text for people:
 *
 *     customer: 1 inserted, 1 deleted, 2 updated
 *       + id=7, name='Ann', plan=NULL
 *       - id=3, name='Bob', plan='basic'
 *       ~ id=5: plan 'basic' -> 'gold'
 *       ... and 1 more
 */
#pragma once

#include "db/copy.h"

typedef struct RowDiff RowDiff;

/* Shows at most `limit` rows of each table, and counts the others. */
RowDiff *row_diff_new(size_t limit);
void row_diff_free(RowDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowDiff, row_diff_free)

/* A DbChangeCallback whose data is a RowDiff. A table's changes must come together. */
void row_diff_add(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data);

size_t row_diff_count(const RowDiff *diff); /* of all changes so far */

/* Moves the text so far to `out`, with `indent` before each line. */
void row_diff_take(RowDiff *diff, const char *indent, GString *out);

/* The pieces of that text. None holds a control character or invalid UTF-8, and long values are shortened. */
void row_diff_append_name(GString *out, const char *name);
void row_diff_append_value(GString *out, const SqlValue *value);
void row_diff_append_change(GString *out, const SqlValue *before, const SqlValue *after); /* 1 -> 2 */
void row_diff_append_row(GString *out, const DbTable *table, const SqlValue *row);        /* a=1, b='x' */
