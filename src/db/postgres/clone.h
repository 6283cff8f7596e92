/* A worker's role and databases.
 *
 * On a private server a database's folder is a link to one of ours, which DROP DATABASE leaves alone while it
 * makes the server forget the pages. We put back the pages that differ, and link the folder to a new, empty
 * database. That undoes anything, down to the order of rows. Elsewhere the server clones a template. */
#pragma once

#include "db/postgres/pristine.h"

typedef struct {
    char *name;
    char *files; /* NULL on the user's server */
    char *link;  /* where the server finds them */
    Db *db;      /* our connection, or NULL */
} PgClone;

typedef struct {
    const PgPristine *pristine;
    PGconn *admin;
    char *password;
    PgClone work;   /* the application's, with the name of the role */
    PgClone before; /* made when it is first needed */
    Cleanup *removal;
} PgWorker;

bool pg_worker_start(PgWorker *worker, const PgPristine *pristine, GError **error);
void pg_worker_stop(PgWorker *worker);
DbUrl *pg_worker_address(const PgWorker *worker);

/* Gives the role the settings of the user's sessions, and its password. */
bool pg_worker_configure(const PgWorker *worker, GError **error);

/* Ends the role's sessions but for ours, and waits until they are gone. */
bool pg_worker_end_sessions(const PgWorker *worker, GError **error);
bool pg_worker_drop_own_databases(const PgWorker *worker, GError **error);

/* Makes `clone` equal to `source`, or to the pristine database if that is NULL. It ends the application's
 * sessions, and closes our connections to both. On a private server, `source` must be checkpointed. */
bool pg_clone_fill(PgWorker *worker, PgClone *clone, PgClone *source, GError **error);
Db *pg_clone_connect(const PgWorker *worker, const PgClone *clone, GError **error);
