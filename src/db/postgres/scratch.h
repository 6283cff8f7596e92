/* A disposable database, and the unprivileged role that owns it. */
#pragma once

#include "db/postgres/postgres.h"

/* On `server`, or on a private server if that is NULL. */
PgScratch *pg_scratch_new(const DbUrl *server, GError **error);
void pg_scratch_free(PgScratch *scratch);

PGconn *pg_scratch_connect(const PgScratch *scratch, GError **error);

/* Its definitions and rows, from pg_dump, without owners and privileges. */
char *pg_scratch_dump(const PgScratch *scratch, GError **error);

/* In the database: (name, schema or NULL, cascade) creates an extension with the server's best rights. */
#define PG_CREATE_EXTENSION PG_HELPER_SCHEMA ".create_extension"
