/* A file that an application writes, and the pages in which it may differ from the original. Nothing is added
 * to the database and no lock is held on it, so the application runs as it would anywhere. */
#pragma once

#include "base/cleanup.h"
#include "db/sqlite/journals.h"

typedef struct {
    const PageFile *original;
    TempFolder *folder;
    PageFile file;
    Journals *journals;
    GHashTable *dirty;
} Watch;

bool watch_start(Watch *watch, const PageFile *original, const char *name, GError **error);
void watch_stop(Watch *watch);

/* Whether a connection is still open on the file. We must have none ourselves. */
bool watch_is_shared(const Watch *watch);

/* Whether a journal or a log holds something that the file does not. */
bool watch_needs_recovery(const Watch *watch);

/* Brings `dirty` up to date, after recovery. A file that was deleted becomes an empty one. */
bool watch_collect(Watch *watch, GError **error);

/* Some pages of a file, in their places. */
typedef struct {
    PageFile file;
    GHashTable *pages;
} Overlay;

/* Back to the original, with the overlay on it unless that is NULL. */
bool watch_restore(Watch *watch, const Overlay *overlay, GError **error);
