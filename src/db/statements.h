/* Rows as INSERT and UPDATE statements, for every engine. */
#pragma once

#include "db/load.h"

/* INSERT INTO t (a, b) [OVERRIDING SYSTEM VALUE] VALUES, and a line end. SQLite needs at least one column. */
void db_append_insert_head(GString *out, SqlDialect dialect, const DbTarget *target);

/* The column for a select list, so that no digit of its value is lost. */
void db_append_exact_column(GString *out, SqlDialect dialect, const DbColumn *column);

/* (1, 'x'),\n(2, 'y') */
void db_append_tuples(GString *out, SqlDialect dialect, const DbTarget *target, const SqlValue *cells,
                      size_t rows);

/* Whole statements, each ending in ";\n": one INSERT for the block, or an UPDATE for each row. */
void db_append_statements(GString *out, SqlDialect dialect, const DbTarget *target, const SqlValue *cells,
                          size_t rows);

/* A load that emits those statements, and `tail` when it finishes. A cycle adds nothing. */
typedef bool (*DbEmit)(void *output, const char *bytes, size_t size, GError **error);
DbLoad *db_load_as_statements(SqlDialect dialect, const char *tail, DbEmit emit, void *output);
