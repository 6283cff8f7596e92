/* A connection to any engine. Sessions are in UTC and UTF-8, with standard quoting. A statement that the
 * engine refuses is an ERROR_REJECTED with its message; a lost connection or a full disk is an ERROR_FAILURE.
 */
#pragma once

#include "base/error.h"
#include "db/schema.h"

typedef struct {
    SqlDialect dialect; /* mysql:// is SQL_MYSQL here; an open Db knows which of the two it is */
    char *path;         /* SQLite */
    char *user, *password, *host, *database; /* NULL if not given; the host may be a socket's folder */
    int port;                                /* 0 if not given */
    GHashTable *options; /* the query's names and values, but for user, password, host, port and dbname */
    char *display;       /* without the password */
    char *shortcut;      /* of a copy on a private server: its socket, which is quicker than the port */
    bool disposable;     /* a private copy, which no failure need leave whole */
} DbUrl;

DbUrl *db_url_parse(const char *text, GError **error);
bool db_url_is_local(const DbUrl *url);
void db_url_free(DbUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbUrl, db_url_free)

/* sqlite, postgres (or postgresql), mariadb, mysql. */
bool db_dialect_parse(const char *name, SqlDialect *dialect, GError **error);
const char *db_dialect_name(SqlDialect dialect);

typedef struct DbEngine DbEngine;

/* Each engine's connection starts with this. */
typedef struct {
    const DbEngine *engine;
    SqlDialect dialect;
} Db;

typedef enum {
    DB_READ,
    DB_WRITE,
    DB_CREATE, /* also makes a missing database, which goes away again unless db_commit succeeds */
} DbAccess;

Db *db_open(const DbUrl *url, DbAccess access, GError **error);
void db_close(Db *db); /* rolls back what was not committed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

DbSchema *db_read_schema(Db *db, GError **error);

/* With the tables that are compared but never filled: SQLite's full-text tables that hold their own text. */
DbSchema *db_read_compared_schema(Db *db, GError **error);

/* One or more statements, without results. */
bool db_execute(Db *db, const char *sql, GError **error);

/* The row's bytes last until the callback returns. It must not use the connection. */
typedef void (*DbRowCallback)(const SqlValue *row, size_t count, void *data);

/* Streams a result. Values have the kinds that sql/type.h gives their types, or are the engine's text where
 * ours cannot hold them. SQLite's have their storage class. */
bool db_query(Db *db, const char *sql, DbRowCallback callback, void *data, GError **error);

/* The first value of the first row; 0 for NULL or no row. */
bool db_query_integer(Db *db, const char *sql, int64_t *result, GError **error);

bool db_begin(Db *db, GError **error);
bool db_commit(Db *db, GError **error);

/* Loads schema files, and folders of migrations, into a scratch database that goes away when it is closed.
 * `paths` ends with NULL. `dialect` is NULL if the user named no engine: the files are then SQLite's, and a
 * failure says which engine they seem to be for. `scratch` is a disposable server, or NULL for a private one.
 * With no path, the database is empty. */
Db *db_open_files(const char *const *paths, const SqlDialect *dialect, const DbUrl *scratch, GError **error);

/* The engine that schema files and folders seem to be written for. */
SqlDialect db_guess_files(const GPtrArray *paths);

/* The schema that these CREATE statements give in a scratch database, leaving out those that fail; or NULL.
 */
DbSchema *db_schema_of_definitions(SqlDialect dialect, const char *const *statements);

/* Within db_begin, gives the empty `db` the definitions and rows of `scratch`. They go away again unless
 * db_commit succeeds. */
bool db_copy_database(Db *db, Db *scratch, GError **error);
