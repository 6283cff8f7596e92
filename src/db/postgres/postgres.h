/* The parts of the PostgreSQL engine. */
#pragma once

#include "base/cleanup.h"
#include "db/engine.h"
#include "db/postgres/link.h"

/* Where a scratch database keeps what dbassay itself adds to it. */
#define PG_HELPER_SCHEMA "dbassay_scratch"

/* A condition on the pg_namespace row `n`. */
#define PG_IS_USER_SCHEMA "n.nspname !~ '^(pg_|information_schema$|" PG_HELPER_SCHEMA "$)'"

typedef struct PgScratch PgScratch;

typedef struct {
    Db base;
    PGconn *link;
    char *first_schema; /* from the URL: goes first in the search path; or NULL */
    bool read_only;

    /* A database that DB_CREATE made and that is not committed yet: its server, its name, and its removal. */
    struct PgNewDatabase *created;

    PgScratch *scratch; /* NULL in a user's database */
    /* In a scratch database, the SET statements that stand for ALTER DATABASE ... SET. */
    GString *defaults;
    /* And the CREATE EXTENSION statements that its server could not run. */
    GString *missing_extensions;
} PgDb;

/* engine.c */
Db *pg_open_at(const PgAddress *address, const char *first_schema, GError **error);
Db *pg_open_scratch(const DbUrl *server, const GPtrArray *locales, GError **error); /* as pg_scratch_new */

/* session.c */

/* Statements that set up a session or, if `local`, a transaction. */
void pg_append_settings(GString *out, bool local, const char *first_schema);

/* Discards the session's settings, for those that the database and its `defaults` give a new session. */
bool pg_reset_session(PgDb *db, GError **error);
bool pg_configure_session(PgDb *db, GError **error);

/* These leave an open transaction usable when they fail. */
bool pg_execute(Db *db, const char *sql, GError **error);
DbCursor *pg_open_cursor(Db *db, const char *sql, GError **error);

/* catalog.c */
DbSchema *pg_read_schema(Db *db, GError **error);

/* replay.c */
bool pg_run_script(Db *scratch, const DbScript *script, GError **error);
bool pg_copy_database(Db *db, Db *scratch, GError **error);

/* delete.c */
bool pg_delete_rows(Db *db, const DbTable *const *tables, const char *const *conditions, size_t count,
                    GError **error);

/* load.c */
DbLoad *pg_load(Db *db, const DbLoadSpec *spec, GError **error);
DbLoad *pg_script(const DbLoadSpec *spec, bool (*emit)(void *, const char *, size_t, GError **), void *output,
                  GError **error);

bool pg_alter(Db *db, const DbAlteration *alteration, GString *out, GError **error);
