/* The file that a worker's copy starts from. Nothing writes it. */
#pragma once

#include "base/cleanup.h"
#include "db/copier.h"
#include "db/pages.h"

typedef struct {
    DbPristine base;
    TempFolder *folder;
    char *name; /* of the user's file, which the copies keep */
    PageFile file;
    GMutex lock;
    GHashTable *parents; /* from sqlite_map_parents, once a test has needed it */
} SqlitePristine;

DbPristine *sqlite_pristine_of_url(const DbUrl *url, const DbUrl *scratch, GError **error);
DbPristine *sqlite_pristine_of_scratch(Db *scratch, GError **error);
void sqlite_pristine_free(DbPristine *base);
