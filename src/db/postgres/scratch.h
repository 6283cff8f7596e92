/* A disposable database, and the unprivileged role that owns it. */
#pragma once

#include "db/postgres/postgres.h"
#include "db/postgres/server.h"

struct PgScratch {
    PgServer *server; /* NULL on the user's */
    PgAddress *admin, *owner;
    /* Of the database, of its role, and of `claim`'s application: a name without that session is abandoned.
     */
    char *name;
    PGconn *claim;
    Cleanup *removal;
};

/* On `server`, or on a private server if that is NULL. It gets the first of `locales` (clauses of CREATE
 * DATABASE; or NULL) that the server has. */
PgScratch *pg_scratch_new(const DbUrl *server, const GPtrArray *locales, GError **error);
void pg_scratch_free(PgScratch *scratch);

PGconn *pg_scratch_connect(const PgScratch *scratch, GError **error);

/* A new name, for a database and its role. Later runs remove them, and the database with the suffix, unless a
 * session has the name. */
char *pg_scratch_name(void);
void pg_drop_named(PGconn *link, const char *name);
#define PG_BEFORE_SUFFIX "_before"

/* A database's definitions and rows, from pg_dump, without owners and privileges. The contents end with a NUL
 * and may be changed; the system pages them in and out. */
GMappedFile *pg_dump(const PgAddress *address, GError **error);

/* In the database: (name, schema or NULL, cascade) creates an extension with the server's best rights. */
#define PG_CREATE_EXTENSION PG_HELPER_SCHEMA ".create_extension"
