/* Private: keeps an application from the SQLite files that were there before it started. */
#pragma once

#include "base/cleanup.h"
#include "db/db.h"

/* Start with a zeroed one. Not thread-safe. */
typedef struct {
    const char *folder; /* ours */
    const char *original, *copy;
    TempFolder *copies;
    GHashTable *copies_by_file;
    GHashTable *stamps; /* of the files that were copied, as they last were, by path */
    char *rewritten;    /* the first that had changed when it was opened again */
    GHashTable *made;   /* paths that were missing when first opened */
    int64_t start, start_tick;
} Redirects;

/* Forgets the copies. `original`, which may be NULL, leads to `copy`. */
void redirects_begin(Redirects *redirects, const char *folder, const char *original, const char *copy);
void redirects_clear(Redirects *redirects);

/* What to open for an absolute path: itself, or a private copy. The caller frees it. Unless `is_database`,
 * the file's first bytes decide whether it is one. */
char *redirects_find(Redirects *redirects, const char *path, bool is_database, GError **error);

/* For a program that cannot be led to a copy. */
bool redirects_may_write(Redirects *redirects, const char *path);

/* A file that was written to after it was last copied, or NULL. */
const char *redirects_changed(const Redirects *redirects);
