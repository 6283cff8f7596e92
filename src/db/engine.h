/* What each engine provides. Only db/ includes this. */
#pragma once

#include "db/alter.h"
#include "db/cursor.h"
#include "db/load.h"

/* A schema file, or the "up" part of a migration, with its lines still in place. */
typedef struct {
    const char *path;
    const char *text;
} DbScript;

struct DbEngine {
    const struct DbCopier *copier;
    Db *(*open)(const DbUrl *url, DbAccess access, GError **error);
    /* An empty scratch database on `server`, or on a private server if that is NULL. */
    Db *(*open_scratch)(SqlDialect dialect, const DbUrl *server, GError **error);
    /* Runs a user's file in a scratch database, without the rights to reach beyond it. A statement that fails
     * is an ERROR_INPUT with the path and line, unless it is a dump's noise: owners, grants, settings. */
    bool (*run_script)(Db *scratch, const DbScript *script, GError **error);
    void (*close)(Db *db);

    DbSchema *(*read_schema)(Db *db, GError **error);
    DbSchema *(*read_compared_schema)(Db *db, GError **error); /* NULL if it is the same */
    bool (*execute)(Db *db, const char *sql, GError **error);
    DbCursor *(*open_cursor)(Db *db, const char *sql, GError **error);
    /* Optional: a faster way to all rows of `table`, with the values of the `count` columns in `names` (NULL
     * for a name that is NULL). Rows with an integer key come in its order. It returns NULL where it does not
     * apply. If `lazy`, computed columns may be NULL until the cursor's `complete`. */
    DbCursor *(*scan)(Db *db, const DbTable *table, const char *const *names, size_t count, bool lazy);
    void (*interrupt)(Db *db); /* from another thread: makes the running statement fail */
    bool (*begin)(Db *db, GError **error);
    bool (*commit)(Db *db, GError **error);
    bool (*copy_database)(Db *db, Db *scratch, GError **error);

    /* Appends the statements that make the alteration, but for its new key. */
    bool (*alter)(Db *db, const DbAlteration *alteration, GString *out, GError **error);

    /* Deletes the rows of each table (children come first, but there may be cycles) for which its condition,
     * if it has one, holds. It must be possible to roll this back. */
    bool (*delete_rows)(Db *db, const DbTable *const *tables, const char *const *conditions, size_t count,
                        GError **error);

    bool (*save_sequences)(Db *db, const DbTable *table, GString *restore, GError **error); /* may be NULL */
    DbLoad *(*load)(Db *db, const DbLoadSpec *spec, GError **error);
    /* A load that writes one transaction as SQL text, by calling `emit`. Its finish emits the COMMIT. */
    DbLoad *(*script)(const DbLoadSpec *spec, bool (*emit)(void *, const char *, size_t, GError **),
                      void *output, GError **error);
};

extern const DbEngine db_sqlite_engine, db_postgres_engine, db_mysql_engine;

const DbEngine *db_engine_for(SqlDialect dialect);
