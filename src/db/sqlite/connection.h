/* What the files of the SQLite engine share. */
#pragma once

#include "base/cleanup.h"
#include "db/engine.h"
#include "db/sqlite/new_file.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef struct Snapshot Snapshot;

typedef struct {
    Db db;
    sqlite3 *handle;
    char *path; /* NULL for a scratch database */
    DbAccess access;
    bool frozen, disposable;
    NewFile *new_file;   /* until the first commit of a database that did not exist */
    bool in_transaction; /* from db_begin to db_commit; nothing else may commit meanwhile */
    bool rolled_back;    /* SQLite ended that transaction by itself */
    char *left_out;      /* scratch: why a virtual table of the schema files could not be made */
    Cleanup *rollback;   /* once a transaction has begun on a file that outlasts us */
    int phase;           /* atomic: how far a signal has come with that */
    Snapshot *snapshot;  /* made when a scan first needs it */
    int64_t log_frames;  /* from snapshot_begin */
} Sqlite;

/* Sets the error from the connection's last one, and returns false. */
bool sqlite_fail(Sqlite *sqlite, GError **error);

/* Fails if SQLite has rolled back the transaction of db_begin. */
bool sqlite_check_transaction(const Sqlite *sqlite, GError **error);

sqlite3_stmt *sqlite_prepare(Sqlite *sqlite, const char *sql, GError **error);

/* Sets one of the SQLITE_DBCONFIG switches. Unlike the pragmas, they work within a transaction. */
void sqlite_switch(Sqlite *sqlite, int option, bool on);

/* Calls `visit` on each row of a query whose ?1, if it has one, is `argument`. `visit` may run other
 * statements, and sets the error when it returns false. */
typedef bool (*SqliteVisit)(sqlite3_stmt *row, void *data, GError **error);
bool sqlite_each_row(Sqlite *sqlite, const char *sql, const char *argument, SqliteVisit visit, void *data,
                     GError **error);

static inline const char *sqlite_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

/* For a file that nothing writes meanwhile: no lock is taken, and no journal is read or made. */
Db *sqlite_open_frozen(const char *path, GError **error);
bool sqlite_attach_frozen(Db *db, const char *path, const char *name, GError **error);

bool sqlite_has_mismatched_key(const DbTable *table);

/* A name for the rowid that no column hides, or NULL. */
const char *sqlite_rowid_name(const DbTable *table);

DbCursor *sqlite_scan(Db *db, const DbTable *table, const char *const *names, size_t count, bool lazy);
DbSchema *sqlite_read_schema(Db *db, GError **error);
DbSchema *sqlite_read_compared_schema(Db *db, GError **error);
bool sqlite_run_script(Db *scratch, const DbScript *script, GError **error);
bool sqlite_copy_database(Db *db, Db *scratch, GError **error);
bool sqlite_alter(Db *db, const DbAlteration *alteration, GString *out, GError **error);
DbLoad *sqlite_load(Db *db, const DbLoadSpec *spec, GError **error);
DbLoad *sqlite_script(const DbLoadSpec *spec, bool (*emit)(void *, const char *, size_t, GError **),
                      void *output, GError **error);
