/* Scratch databases, and running users' files in them. */
#pragma once

#include "db/mysql/connection.h"
#include "db/mysql/rewrite.h"
#include "db/mysql/server.h"

struct MyScratch {
    MyServer *server;    /* NULL on a server that the user named */
    MyDb *admin;         /* made the database, and holds the lock which shows that it is in use */
    const char *account; /* 'name'@'host', with rights to this database alone; NULL if we may not make one */
    MyRewrite rewrite;   /* knows the names that the files give their database */
    const char *current; /* the name in the last USE, or NULL */
    const char *home;    /* the name under which tables were created, or NULL */
};

Db *mydb_open_scratch(SqlDialect dialect, const DbUrl *server, GError **error);

/* Drops the database, or stops the private server. */
void mydb_scratch_free(MyScratch *scratch);

bool mydb_run_script(Db *scratch, const DbScript *script, GError **error);
