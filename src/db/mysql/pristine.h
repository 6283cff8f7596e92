/* The database that workers' copies start from. */
#pragma once

#include "db/copier.h"
#include "db/mysql/scratch.h"

typedef struct {
    DbPristine base;
    Arena arena;
    MyServer *server; /* NULL on the user's, whose binary log we do not read */
    int port;         /* of `server` */
    MyDb *db;         /* a scratch database */
    const char *collation;
    GPtrArray *restarts; /* statements that put MariaDB's sequences where they were */
} MyPristine;

DbPristine *mydb_pristine_of_url(const DbUrl *url, const DbUrl *scratch, GError **error);
DbPristine *mydb_pristine_of_scratch(Db *scratch, GError **error);
void mydb_pristine_free(DbPristine *base);

/* A new scratch database on the same server. */
MyDb *mydb_pristine_new_database(const MyPristine *pristine, GError **error);

/* Replaces all that the scratch database `to` holds with what `from` does. */
bool mydb_pristine_fill(const MyPristine *pristine, MyDb *to, MyDb *from, GError **error);
