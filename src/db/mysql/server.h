/* A private server, started from the installed binaries and removed again. */
#pragma once

#include "sql/type.h"

#include <glib.h>

typedef struct MyServer MyServer;

bool mydb_server_is_installed(SqlDialect dialect);

/* Starts the kind that `dialect` names, or the other if only that is installed. When this returns, "root" can
 * log in with no password, through a socket that only our user can reach. */
MyServer *mydb_server_start(SqlDialect dialect, GError **error);

/* For applications: it listens on a loopback port too, keeps a binary log, and asks "root" for a password. */
typedef struct {
    int port;
    const char *password;
    bool folds_names; /* lower_case_table_names */
} MyOpening;
MyServer *mydb_server_start_open(SqlDialect dialect, const MyOpening *opening, GError **error);

const char *mydb_server_socket(const MyServer *server);
void mydb_server_stop(MyServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyServer, mydb_server_stop)
