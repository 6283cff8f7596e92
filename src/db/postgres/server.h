/* A private PostgreSQL server, run from the installed programs. It listens only on a socket in a folder that
 * other users cannot enter, and it goes away with that folder. */
#pragma once

#include "db/postgres/link.h"

typedef struct PgServer PgServer;

PgServer *pg_server_start(GError **error);
void pg_server_stop(PgServer *server);

/* Of the database "postgres", for the superuser of that name. Every role logs in without a password. */
const PgAddress *pg_server_address(const PgServer *server);
const char *pg_server_socket_folder(const PgServer *server);

/* Restarts it with all pages written out, to listen also on a loopback port, where it asks for passwords. Its
 * address changes. */
bool pg_server_open_port(PgServer *server, GError **error);

char *pg_server_database_folder(const PgServer *server, int64_t oid);

enum { PG_SERVER_PORT = 5432 };

/* The path of a program of the installation that private servers run from, else on the PATH, else NULL. */
char *pg_find_program(const char *name);
