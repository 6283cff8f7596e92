/* The user's database, for commands that only read it. */
#pragma once

#include "db/db.h"

/* Within a transaction, so that all tables are seen at one moment. */
static inline Db *database_open_to_read(const char *text, GError **error)
{
    g_autoptr(DbUrl) url = db_url_parse(text, error);
    if (url && url->path && !g_file_test(url->path, G_FILE_TEST_EXISTS)) {
        error_set(error, ERROR_INPUT, "%s: there is no such database", url->path);
        return NULL;
    }
    g_autoptr(Db) db = url ? db_open(url, DB_READ, error) : NULL;
    return db && db_begin(db, error) ? g_steal_pointer(&db) : NULL;
}
