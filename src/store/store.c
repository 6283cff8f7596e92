/* The store's file and statements. */
#include "store/store.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "sql/sqlite_value.h"
#include "store/schema.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>

#define STORE_FOLDER ".dbassay"

enum { BUSY_MILLISECONDS = 5000 };

struct Store {
    GRecMutex lock;
    sqlite3 *handle;
    char *path;
    TempFolder *drafts; /* until the first commit of a new store */
    Cleanup *rollback;
    GHashTable *statements; /* by their text */
    GError *error;
};

char *store_path(int shard, int shard_count)
{
    return shard_count > 1 ? g_strdup_printf(STORE_FOLDER "/run-%d-of-%d.db", shard, shard_count)
                           : g_strdup(STORE_FOLDER "/run.db");
}

static void note_failure(Store *store)
{
    int code = sqlite3_errcode(store->handle);
    if (store->error)
        return;
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        store_damaged(store);
    else
        error_set(&store->error, ERROR_FAILURE, "%s: %s", store->path, sqlite_message(store->handle));
}

void store_damaged(Store *store)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    if (!store->error)
        error_set(&store->error, ERROR_INPUT,
                  "%s is damaged, or is not a recorded run; run \"dbassay test\" again", store->path);
}

GRecMutexLocker *store_lock(Store *store)
{
    return g_rec_mutex_locker_new(&store->lock);
}

bool store_check(Store *store, GError **error)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    if (store->error)
        g_propagate_error(error, g_error_copy(store->error));
    return !store->error;
}

static void run_script(Store *store, const char *sql)
{
    if (!store->error && sqlite3_exec(store->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(store);
}

static void begin_writing(Store *store)
{
    if (sqlite3_get_autocommit(store->handle))
        run_script(store, "BEGIN IMMEDIATE");
}

void store_execute(Store *store, const char *sql)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    begin_writing(store);
    run_script(store, sql);
}

static sqlite3_stmt *prepare(Store *store, const char *sql)
{
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (statement || store->error)
        return store->error ? NULL : statement;
    if (sqlite3_prepare_v2(store->handle, sql, -1, &statement, NULL) == SQLITE_OK)
        g_hash_table_insert(store->statements, g_strdup(sql), statement);
    else
        note_failure(store);
    return statement;
}

void store_read(Store *store, const char *sql, const SqlValue *values, size_t count,
                StoreRowCallback callback, void *data)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    sqlite3_stmt *statement = prepare(store, sql);
    if (!statement)
        return;
    for (size_t i = 0; i < count; i++)
        sqlite_bind_value(statement, (int)i + 1, &values[i]);
    int width = sqlite3_column_count(statement), status;
    g_autofree SqlValue *row = g_new(SqlValue, width);
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < width; i++)
            row[i] = sqlite_column_value(statement, i);
        callback(row, data);
    }
    if (status != SQLITE_DONE)
        note_failure(store);
    sqlite3_reset(statement);
}

static void keep_integer(const SqlValue *row, void *data)
{
    *(int64_t *)data = row[0].integer;
}

int64_t store_integer(Store *store, const char *sql, const SqlValue *values, size_t count)
{
    int64_t result = 0;
    store_read(store, sql, values, count, keep_integer, &result);
    return result;
}

int64_t store_write(Store *store, const char *sql, const SqlValue *values, size_t count)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    begin_writing(store);
    sqlite3_set_last_insert_rowid(store->handle, 0);
    int64_t returned = store_integer(store, sql, values, count);
    return returned ? returned : sqlite3_last_insert_rowid(store->handle);
}

GPtrArray *store_list(Store *store, const char *sql, StoreRowCallback callback, Arena *arena)
{
    Listing listing = {arena, arena_list(arena)};
    store_read(store, sql, NULL, 0, callback, &listing);
    return listing.list;
}

void listing_add_text(const SqlValue *row, void *listing)
{
    g_ptr_array_add(((Listing *)listing)->list, (void *)listing_text(listing, row));
}

bool store_has_table(Store *store, const char *name)
{
    return store_integer(store, "SELECT 1 FROM sqlite_schema WHERE name = ?", STORE_VALUES(sql_text(name)));
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

/* On a signal, so that no journal stays. The lock is kept, and its holder may be waiting for us. */
static void roll_back_for_good(void *data)
{
    enum { PATIENCE_MILLISECONDS = 5000 };
    Store *store = data;
    for (int waited = 0; !g_rec_mutex_trylock(&store->lock); waited++, g_usleep(G_TIME_SPAN_MILLISECOND))
        if (waited == PATIENCE_MILLISECONDS)
            return;
    if (store->handle && !store->drafts)
        sqlite3_exec(store->handle, "ROLLBACK", NULL, NULL, NULL);
}

static Store *store_new(const char *path)
{
    Store *store = g_new0(Store, 1);
    g_rec_mutex_init(&store->lock);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    return store;
}

static void disconnect(Store *store)
{
    g_hash_table_remove_all(store->statements);
    g_clear_pointer(&store->handle, sqlite3_close);
}

static void connect_to(Store *store, const char *path, int mode)
{
    /* An absolute path is never read as a URI. */
    g_autofree char *name = g_canonicalize_filename(path, NULL);
    if (sqlite3_open_v2(name, &store->handle, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        note_failure(store);
    sqlite3_busy_timeout(store->handle, BUSY_MILLISECONDS);
}

static char *draft_path(const Store *store)
{
    return g_build_filename(temp_folder_path(store->drafts), "run.db", NULL);
}

static bool make_folder(const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set(error, ERROR_FAILURE, "cannot create %s: %s", folder, g_strerror(errno));
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *ignore = g_build_filename(folder, ".gitignore", NULL);
    return !g_str_equal(name, STORE_FOLDER) || g_file_test(ignore, G_FILE_TEST_EXISTS) ||
           text_write_file(ignore, "*\n", error);
}

Store *store_create(const char *path, GError **error)
{
    g_autoptr(Store) store = store_new(path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!make_folder(folder, error) || !(store->drafts = temp_folder_new_in(folder, error)))
        return NULL;
    g_autofree char *draft = draft_path(store);
    connect_to(store, draft, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    g_autofree char *marks = g_strdup_printf("PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -32000; "
                                             "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             STORE_APPLICATION_ID, STORE_VERSION);
    run_script(store, marks);
    run_script(store, store_schema);
    return store_check(store, error) ? g_steal_pointer(&store) : NULL;
}

Store *store_open(const char *path, bool writable, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, ERROR_INPUT, "there is no recorded run in %s; run \"dbassay test\" first", path);
        return NULL;
    }
    g_autoptr(Store) store = store_new(path);
    /* Even a reader must be able to roll back what a killed writer left. */
    connect_to(store, path, SQLITE_OPEN_READWRITE);
    run_script(store, writable ? "" : "PRAGMA query_only = ON");
    if (writable)
        store->rollback = cleanup_add(roll_back_for_good, store);
    if (store_integer(store, "PRAGMA application_id", NULL, 0) != STORE_APPLICATION_ID)
        store_damaged(store);
    int64_t version = store_integer(store, "PRAGMA user_version", NULL, 0);
    if (!store->error && version != STORE_VERSION)
        error_set(&store->error, ERROR_INPUT,
                  "%s was recorded by %s dbassay (format %" G_GINT64_FORMAT ", and this one reads %d); %s",
                  path, version > STORE_VERSION ? "a newer" : "an older", version, STORE_VERSION,
                  version > STORE_VERSION ? "upgrade, or run \"dbassay test\" again"
                                          : "run \"dbassay test\" again");
    return store_check(store, error) ? g_steal_pointer(&store) : NULL;
}

static void publish(Store *store)
{
    g_autofree char *draft = draft_path(store);
    g_autofree char *journal = g_strconcat(store->path, "-journal", NULL);
    disconnect(store);
    /* SQLite would apply the old store's journal to the new one. */
    remove(journal);
    if (rename(draft, store->path) != 0)
        error_set(&store->error, ERROR_FAILURE, "cannot write %s: %s", store->path, g_strerror(errno));
    g_clear_pointer(&store->drafts, temp_folder_free);
    connect_to(store, store->path, SQLITE_OPEN_READWRITE);
    store->rollback = cleanup_add(roll_back_for_good, store);
}

bool store_commit(Store *store, GError **error)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    if (!sqlite3_get_autocommit(store->handle))
        run_script(store, "COMMIT");
    if (store->drafts && !store->error)
        publish(store);
    return store_check(store, error);
}

void store_close(Store *store)
{
    if (!store)
        return;
    cleanup_cancel(store->rollback);
    disconnect(store);
    g_hash_table_unref(store->statements);
    temp_folder_free(store->drafts);
    g_clear_error(&store->error);
    g_rec_mutex_clear(&store->lock);
    g_free(store->path);
    g_free(store);
}
