/* A user's own SQL, which may run away. */
#pragma once

#include "db/cursor.h"

/* A connection such as an application would have: one that enforces foreign keys, also on SQLite. */
Db *db_open_as_application(const DbUrl *url, GError **error);

/* A connection that only reads, and is set up for queries that jump about in large tables. */
Db *db_open_to_search(const DbUrl *url, GError **error);

/* Whether dates, times and UUIDs are stored in whatever form they are written. */
bool db_keeps_spelling(SqlDialect dialect);

/* Whether a refusal is of the statement's text, such as a misspelt name, and not of what it would do. */
bool db_refusal_is_of_text(const char *message);

/* A refusal's message in valid UTF-8, and without the name of the database: each copy has its own. */
const char *db_refusal_text(const char *message, const DbUrl *address, Arena *arena);

/* `sql`, in which no misspelt name can pass for a string, as "name" does on SQLite. The caller frees it. */
char *db_with_strict_names(SqlDialect dialect, const char *sql);

/* Called on each row; `cursor` gives its values and their names. */
typedef void (*DbCallVisit)(DbCursor *cursor, void *data);

/* A DbCallVisit that adds a copy of each row, as an array of SqlValue, to a DbKeptRows. */
typedef struct {
    GPtrArray *rows;
    Arena *arena;
} DbKeptRows;
void db_keep_row(DbCursor *cursor, void *kept);

/* Runs statements until one fails. After `seconds` it gives up with an ERROR_TIMEOUT; the connection is then
 * of no more use, and a server goes on with the statement until its session is ended, as by db_copy_reset.
 * `visit` may be NULL. */
bool db_call(Db *db, const char *sql, double seconds, DbCallVisit visit, void *data, GError **error);

/* The same limit on any work with the connection. */
bool db_within(Db *db, double seconds, bool (*work)(void *data, GError **error), void *data, GError **error);
