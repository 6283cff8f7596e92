/* Gives tables the rows that their namesakes in another database have. */
#pragma once

#include "db/mysql/connection.h"

/* `table` as it is reached in `database`. */
DbTable mydb_table_in(const DbTable *table, const char *database, Arena *arena);

/* The quoted names, with commas; without the computed ones unless `all`. */
const char *mydb_column_names(const DbTable *table, bool all, Arena *arena);

/* Restores the tables with `written` set, with no trigger firing. Both sessions must be able to read
 * `database`; `db` is of no further use for anything that needs foreign keys. */
bool mydb_restore_tables(MyDb *db, MyDb *reader, const DbSchema *schema, const bool *written,
                         const char *database, GError **error);
