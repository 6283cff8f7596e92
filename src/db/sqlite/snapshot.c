#include "db/sqlite/snapshot.h"

#include "db/sqlite/btree.h"

#include <string.h>

enum { INDEX_REGION = 32768, UNKNOWN = -1 };

/* The start of the log's index in shared memory, by https://sqlite.org/walformat.html. */
typedef struct {
    uint32_t header[12], second_header[12];
    uint32_t checkpointed; /* the frames that the file holds too */
} LogIndex;
enum { LAST_FRAME = 4 };

static bool read_index(sqlite3_file *file, LogIndex *index)
{
    volatile void *shared = NULL;
    if (file->pMethods->xShmMap(file, 0, INDEX_REGION, false, &shared) != SQLITE_OK || !shared)
        return false;
    *index = *(volatile LogIndex *)shared;
    file->pMethods->xShmBarrier(file);
    return true;
}

static sqlite3_file *file_of(const Sqlite *sqlite, int which)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(sqlite->handle, "main", which, &file);
    return file;
}

/* If the index is the same before and after, the transaction ends at its last frame. Our lock then keeps
 * those frames in place; or, where the file holds them all, keeps later ones out of the file. */
bool snapshot_begin(Sqlite *sqlite, GError **error)
{
    int64_t logs = 0;
    if (!db_query_integer(&sqlite->db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", &logs, error))
        return false;
    sqlite3_file *file = file_of(sqlite, SQLITE_FCNTL_FILE_POINTER);
    LogIndex before = {0}, during = {0}, after = {0};
    bool known = !logs || read_index(file, &before);
    if (!db_execute(&sqlite->db, "BEGIN; PRAGMA schema_version", error))
        return false;
    known = known && (!logs || (read_index(file, &during) && read_index(file, &after))) &&
            memcmp(before.header, after.header, sizeof after.header) == 0 &&
            memcmp(before.header, before.second_header, sizeof before.header) == 0;
    uint32_t last = before.header[LAST_FRAME];
    sqlite->log_frames = !known ? UNKNOWN : during.checkpointed == last ? 0 : (int64_t)last;
    return true;
}

static int64_t frame_offset(const Snapshot *snapshot, int64_t frame)
{
    return LOG_HEADER_SIZE + (frame - 1) * (FRAME_HEADER_SIZE + (int64_t)snapshot->page_size);
}

static bool read_bytes(sqlite3_file *file, void *bytes, size_t size, int64_t offset)
{
    return file->pMethods->xRead(file, bytes, (int)size, offset) == SQLITE_OK;
}

bool snapshot_read(const Snapshot *snapshot, uint32_t number, uint8_t *page)
{
    size_t size = snapshot->page_size;
    uint32_t frame = GPOINTER_TO_UINT(g_hash_table_lookup(snapshot->frames, GUINT_TO_POINTER(number)));
    return frame ? read_bytes(snapshot->log, page, size, frame_offset(snapshot, frame) + FRAME_HEADER_SIZE)
                 : read_bytes(snapshot->file, page, size, (int64_t)(number - 1) * (int64_t)size);
}

static bool add_root(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Snapshot *snapshot = data;
    g_hash_table_insert(snapshot->roots, g_strdup(sqlite_text(row, 0)),
                        GUINT_TO_POINTER(sqlite3_column_int64(row, 1)));
    snapshot->page_size = (size_t)sqlite3_column_int(row, 2);
    snapshot->page_count = sqlite3_column_int64(row, 3);
    return true;
}

static bool map_pages(Snapshot *snapshot, Sqlite *sqlite)
{
    if (!sqlite_each_row(
            sqlite,
            "SELECT name, rootpage, page_size, page_count FROM pragma_page_size, pragma_page_count,"
            " pragma_encoding CROSS JOIN main.sqlite_schema WHERE type = 'table' AND encoding = 'UTF-8'",
            NULL, add_root, snapshot, NULL) ||
        !snapshot->page_size)
        return false;
    for (int64_t frame = 1; frame <= sqlite->log_frames; frame++) {
        uint8_t number[4];
        if (!read_bytes(snapshot->log, number, sizeof number, frame_offset(snapshot, frame)))
            return false;
        g_hash_table_insert(snapshot->frames, GUINT_TO_POINTER(big_endian_32(number)),
                            GUINT_TO_POINTER(frame));
    }
    g_autofree uint8_t *first = g_malloc0(snapshot->page_size);
    bool read = snapshot_read(snapshot, 1, first);
    snapshot->usable = snapshot->page_size - first[RESERVED_OFFSET];
    return read;
}

const Snapshot *snapshot_of(Sqlite *sqlite)
{
    bool steady =
        sqlite->frozen || (sqlite->access == DB_READ && sqlite->in_transaction && !sqlite->rolled_back);
    if (!steady || sqlite->log_frames == UNKNOWN)
        return NULL;
    if (sqlite->snapshot)
        return sqlite->snapshot;
    sqlite->snapshot = g_new(Snapshot, 1);
    *sqlite->snapshot =
        (Snapshot){file_of(sqlite, SQLITE_FCNTL_FILE_POINTER), file_of(sqlite, SQLITE_FCNTL_JOURNAL_POINTER),
                   .roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   .frames = g_hash_table_new(NULL, NULL)};
    if (map_pages(sqlite->snapshot, sqlite))
        return sqlite->snapshot;
    sqlite->log_frames = UNKNOWN;
    return NULL;
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    g_hash_table_unref(snapshot->roots);
    g_hash_table_unref(snapshot->frames);
    g_free(snapshot);
}
