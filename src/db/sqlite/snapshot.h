/* The pages of a database as a read transaction sees them, through SQLite's own file handles. */
#pragma once

#include "db/sqlite/connection.h"

struct Snapshot {
    sqlite3_file *file, *log;
    size_t page_size, usable;
    int64_t page_count;
    GHashTable *roots;  /* a table's name to its first page */
    GHashTable *frames; /* a page to its last frame in the write-ahead log, from 1 */
};

/* Starts the read transaction, and notes how much of the log belongs to it. */
bool snapshot_begin(Sqlite *sqlite, GError **error);

/* The connection's, which owns it; or NULL if only SQLite can read its pages. */
const Snapshot *snapshot_of(Sqlite *sqlite);
void snapshot_free(Snapshot *snapshot);

bool snapshot_read(const Snapshot *snapshot, uint32_t number, uint8_t *page);
