/* Databases for tests. Each function fails the test on an error. */
#pragma once

#include "db/load.h"
#include "support/test.h"

/* A scratch database in which `sql` has run as a schema file. */
Db *open_scratch_with(SqlDialect dialect, const char *sql);

DbSchema *must_read_schema(Db *db);
DbTable *must_find_table(const DbSchema *schema, const char *name);
void must_execute(Db *db, const char *sql);

/* The result, with | between values and a line end between rows. The caller frees it. */
char *query_text(Db *db, const char *sql);
void assert_query(Db *db, const char *sql, const char *expected);

/* Sends rows through one sink, and abandons it if that fails. This one returns the error. */
bool load_rows(DbLoad *load, const DbTarget *target, const SqlValue *cells, size_t rows, GError **error);

Db *must_open(const char *url, DbAccess access);

bool returns_row(Db *db, const char *select);
