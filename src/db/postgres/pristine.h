/* The database that workers' copies start from, and their databases. */
#pragma once

#include "db/copier.h"
#include "db/postgres/scratch.h"

typedef struct {
    DbPristine base;
    PgScratch *scratch; /* its database is the template */
    char *first_schema;
    GPtrArray *settings; /* SET statements that a session of the user's starts with */
    char *definitions;   /* from pg_read_definitions */
    bool has_unlogged;
    /* On a private server the template has no folder, so cloning it copies nothing: its files are here. Else
     * NULL. */
    char *files;
} PgPristine;

DbPristine *pg_pristine_of_url(const DbUrl *url, const DbUrl *scratch, GError **error);
DbPristine *pg_pristine_of_scratch(Db *scratch, GError **error);
void pg_pristine_free(DbPristine *base);

/* A digest of what DDL can change. */
char *pg_read_definitions(Db *db, GError **error);
