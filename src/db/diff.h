/* The rows in which two tables differ, in bounded memory. */
#pragma once

#include "db/copy.h"

/* Gives the changes that turn `in_a` into `in_b`, in the order of sql_value_compare on their keys, whatever
 * the engine's collation. A NULL table has no rows. The callback must not use the connections, which may be
 * the same one.
 *
 * The callback's table is `in_b` if there is one, and both rows have its columns. Those that `in_a` lacks are
 * NULL in `before` and are not compared. Rows are paired by the primary key if both tables have the same one;
 * otherwise, and where a key holds NULL, they are compared as multisets. */
bool db_diff_table(Db *a, const DbTable *in_a, Db *b, const DbTable *in_b, DbChangeCallback callback,
                   void *data, GError **error);

/* The same, without comparing the columns of the callback's table for which `ignored` is true. A key with
 * such a column pairs no rows. In an update, `before` repeats the values of `after` that were not compared.
 */
bool db_diff_table_ignoring(Db *a, const DbTable *in_a, Db *b, const DbTable *in_b, const bool *ignored,
                            DbChangeCallback callback, void *data, GError **error);

/* Whether two values are stored alike. 1 and 1.0 are not, nor 1.0 and 1.00; two NULLs or NaNs are. */
static inline bool db_values_identical(const SqlValue *a, const SqlValue *b)
{
    if (a->kind != b->kind)
        return false;
    if (sql_has_bytes(a))
        return a->length == b->length && (a->length == 0 || memcmp(a->bytes, b->bytes, a->length) == 0);
    return a->kind == SQL_NULL || (a->integer == b->integer && a->scale == b->scale);
}
