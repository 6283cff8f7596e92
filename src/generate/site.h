/* Where a run takes its schema from, and where its rows go. */
#pragma once

#include "config/settings.h"
#include "db/load.h"

typedef struct {
    const Settings *settings;
    DbUrl *url, *scratch_url; /* or NULL */
    bool to_files;
    DbFormat format;
    const char *path;
    Db *db;       /* the user's, within a transaction; or NULL */
    Db *scratch;  /* made from the schema files; or NULL */
    bool created; /* `db` has just been given the schema */
} Site;

/* Checks that the settings fit together. */
bool site_init(Site *site, const Settings *settings, GError **error);

/* Connects, and returns the database to plan on, within a transaction. Rows for files are tried in the user's
 * database only if `rehearses`. It first rolls back and closes what it opened before. */
Db *site_open(Site *site, bool rehearses, GError **error);

/* Loads the schema files into `scratch`, unless that is done. */
bool site_open_scratch(Site *site, GError **error);

const char *site_destination(const Site *site);

void site_clear(Site *site);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)
