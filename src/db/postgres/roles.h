/* The roles of the user's server and their privileges, for applications that use SET ROLE. Roles belong to a
 * whole server, so these are only for a private one. */
#pragma once

#include "db/postgres/scratch.h"

/* Before the definitions, whose policies name them. None can log in or reach beyond a database. */
bool pg_copy_roles(PGconn *from, const PgScratch *to, GError **error);

/* After the definitions. `to` is connected as their owner. */
bool pg_copy_privileges(PGconn *from, PGconn *to, GError **error);

/* Lets the owners of the database's tables run DISABLE TRIGGER ALL, as fixture loaders do. */
bool pg_allow_trigger_switches(const PgAddress *admin, const char *database, GError **error);

/* Lets `worker` take those roles. */
bool pg_grant_roles(PGconn *admin, const char *worker, GError **error);
