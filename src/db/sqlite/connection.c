#include "db/sqlite/connection.h"

#include "base/pattern.h"
#include "db/copier.h"
#include "db/sqlite/snapshot.h"
#include "sql/sqlite_value.h"

enum { BUSY_MILLISECONDS = 5000, STOP_MILLISECONDS = 10000, STEPS_PER_LOOK = 10000 };
enum { WRITING, STOPPING, ENDED };

static const char *name_of(const Sqlite *sqlite)
{
    return sqlite->path ? sqlite->path : "the scratch database";
}

static bool fail_rolled_back(const Sqlite *sqlite, const char *cause, GError **error)
{
    return error_set(error, ERROR_FAILURE,
                     "%s: %s; SQLite rolled the transaction back, so nothing was written", name_of(sqlite),
                     cause);
}

bool sqlite_check_transaction(const Sqlite *sqlite, GError **error)
{
    return !sqlite->rolled_back || fail_rolled_back(sqlite, "an earlier statement failed", error);
}

bool sqlite_fail(Sqlite *sqlite, GError **error)
{
    const char *message = sqlite_message(sqlite->handle);
    if (sqlite->rolled_back)
        return fail_rolled_back(sqlite, message, error);
    switch (sqlite3_errcode(sqlite->handle)) {
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
    case SQLITE_AUTH:
        return error_set(error, ERROR_REJECTED, "%s", message);
    case SQLITE_NOTADB:
        return error_set(error, ERROR_INPUT, "%s is not a SQLite database; give a schema file without --db",
                         name_of(sqlite));
    case SQLITE_BUSY:
        return error_set(error, ERROR_FAILURE, "%s: %s; stop the program that is using it, and try again",
                         name_of(sqlite), message);
    default:
        return error_set(error, ERROR_FAILURE, "%s: %s", name_of(sqlite), message);
    }
}

sqlite3_stmt *sqlite_prepare(Sqlite *sqlite, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(sqlite->handle, sql, -1, &statement, NULL) != SQLITE_OK)
        sqlite_fail(sqlite, error);
    else if (!statement)
        error_set(error, ERROR_REJECTED, "the statement is empty");
    return statement;
}

void sqlite_switch(Sqlite *sqlite, int option, bool on)
{
    sqlite3_db_config(sqlite->handle, option, (int)on, (int *)NULL);
}

bool sqlite_each_row(Sqlite *sqlite, const char *sql, const char *argument, SqliteVisit visit, void *data,
                     GError **error)
{
    g_autoptr(sqlite3_stmt) statement = sqlite_prepare(sqlite, sql, error);
    if (!statement)
        return false;
    if (argument)
        sqlite3_bind_text(statement, 1, argument, -1, SQLITE_STATIC);
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        if (!visit(statement, data, error))
            return false;
    return status == SQLITE_DONE || sqlite_fail(sqlite, error);
}

static bool execute(Db *db, const char *sql, GError **error)
{
    Sqlite *sqlite = (Sqlite *)db;
    return sqlite3_exec(sqlite->handle, sql, NULL, NULL, NULL) == SQLITE_OK || sqlite_fail(sqlite, error);
}

typedef struct {
    DbCursor base;
    Sqlite *sqlite;
    sqlite3_stmt *statement;
    GError *error;
    SqlValue values[];
} Cursor;

static bool next_row(DbCursor *base)
{
    Cursor *cursor = (Cursor *)base;
    int status = sqlite3_step(cursor->statement);
    if (status != SQLITE_ROW)
        return status != SQLITE_DONE && sqlite_fail(cursor->sqlite, &cursor->error);
    for (size_t i = 0; i < base->count; i++)
        cursor->values[i] = sqlite_column_value(cursor->statement, (int)i);
    return true;
}

static const char *column_name(DbCursor *cursor, size_t column)
{
    return sqlite3_column_name(((Cursor *)cursor)->statement, (int)column);
}

static bool close_cursor(DbCursor *base, GError **error)
{
    g_autofree Cursor *cursor = (Cursor *)base;
    sqlite3_finalize(cursor->statement);
    return error_pass(error, cursor->error);
}

static DbCursor *open_cursor(Db *db, const char *sql, GError **error)
{
    sqlite3_stmt *statement = sqlite_prepare((Sqlite *)db, sql, error);
    if (!statement)
        return NULL;
    size_t count = (size_t)sqlite3_column_count(statement);
    Cursor *cursor = g_malloc(sizeof *cursor + count * sizeof(SqlValue));
    *cursor = (Cursor){
        {.next = next_row, .close = close_cursor, .name = column_name, .row = cursor->values, .count = count},
        (Sqlite *)db,
        statement,
        NULL};
    return &cursor->base;
}

/* SQLite has the REGEXP operator but leaves its function to each program. */
static void call_regexp(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    const char *pattern = (const char *)sqlite3_value_text(arguments[0]);
    const char *text = (const char *)sqlite3_value_text(arguments[1]);
    if (pattern && text)
        sqlite3_result_int(context,
                           pattern_matches(pattern, text, (size_t)sqlite3_value_bytes(arguments[1])));
}

/* Once SQLite has rolled back, each further statement would otherwise commit by itself. */
static int forbid_stray_commit(void *data)
{
    return ((Sqlite *)data)->in_transaction;
}

static void note_rollback(void *data)
{
    Sqlite *sqlite = data;
    sqlite->rolled_back = sqlite->in_transaction;
}

static char *frozen_uri(const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    return g_strconcat("file:", escaped, "?mode=ro&immutable=1", NULL);
}

/* A writer that was killed leaves a journal, which only a connection that may write can play back. Any
 * program that opens the file does the same. */
static void recover(const char *name)
{
    sqlite3 *handle = NULL;
    if (sqlite3_open_v2(name, &handle, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK)
        sqlite3_exec(handle, "PRAGMA schema_version", NULL, NULL, NULL);
    sqlite3_close(handle);
}

/* `path` is NULL for a database in memory. */
static bool connect_to(Sqlite *sqlite, const char *path, GError **error)
{
    /* The ./ keeps a name such as file:x from being read as a URI. */
    g_autofree char *name = sqlite->frozen ? frozen_uri(path)
                            : path         ? g_strconcat(path[0] == '/' ? "" : "./", path, NULL)
                                           : g_strdup(":memory:");
    int mode = sqlite->access == DB_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    sqlite3_close_v2(sqlite->handle);
    if (sqlite3_open_v2(name, &sqlite->handle, mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return sqlite_fail(sqlite, error);
    sqlite3 *handle = sqlite->handle;
    sqlite3_busy_timeout(handle, BUSY_MILLISECONDS);
    sqlite3_commit_hook(handle, forbid_stray_commit, sqlite);
    sqlite3_rollback_hook(handle, note_rollback, sqlite);
    sqlite3_create_function(handle, "regexp", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                            call_regexp, NULL, NULL);
    /* No statement reaches another file, or native code. */
    sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite_switch(sqlite, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, false);
    sqlite_switch(sqlite, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, false);
    sqlite_switch(sqlite, SQLITE_DBCONFIG_ENABLE_FKEY, false);
    if (!execute(&sqlite->db, "PRAGMA schema_version", NULL)) {
        if (sqlite3_extended_errcode(handle) != SQLITE_READONLY_ROLLBACK)
            return sqlite_fail(sqlite, error);
        recover(name);
    }
    return execute(&sqlite->db, "PRAGMA temp_store = MEMORY; SELECT count(*) FROM sqlite_schema", error);
}

static int is_stopping(void *data)
{
    return g_atomic_int_get(&((Sqlite *)data)->phase) == STOPPING;
}

/* Were we just to end, the file would be whole only together with its journal. Only the connection's own
 * thread may roll back, so its statements are made to fail until it closes. */
static void await_rollback(void *data)
{
    g_atomic_int_compare_and_exchange(&((Sqlite *)data)->phase, WRITING, STOPPING);
    for (int waited = 0; waited < STOP_MILLISECONDS && is_stopping(data); waited++)
        g_usleep(G_TIME_SPAN_MILLISECOND);
}

static void close_database(Db *db)
{
    Sqlite *sqlite = (Sqlite *)db;
    sqlite3_close_v2(sqlite->handle);
    g_atomic_int_set(&sqlite->phase, ENDED);
    cleanup_cancel(sqlite->rollback);
    new_file_free(sqlite->new_file);
    g_free(sqlite->path);
    snapshot_free(sqlite->snapshot);
    g_free(sqlite->left_out);
    g_free(sqlite);
}

static Db *new_connection(const char *path, DbAccess access)
{
    Sqlite *sqlite = g_new(Sqlite, 1);
    *sqlite = (Sqlite){.db = {&db_sqlite_engine, SQL_SQLITE}, .path = g_strdup(path), .access = access};
    return &sqlite->db;
}

static bool open_file(Sqlite *sqlite, GError **error)
{
    if (g_file_test(sqlite->path, G_FILE_TEST_IS_REGULAR))
        return connect_to(sqlite, sqlite->path, error);
    if (g_file_test(sqlite->path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return error_set(error, ERROR_INPUT, "%s is not a database file", sqlite->path);
    if (sqlite->access != DB_CREATE)
        return error_set(error, ERROR_INPUT,
                         "%s: there is no such database; \"dbassay generate\" with a schema file creates it",
                         sqlite->path);
    sqlite->new_file = new_file_start(sqlite->path, error);
    /* A draft is thrown away after a crash, so it needs no journal on disk. */
    return sqlite->new_file && connect_to(sqlite, new_file_draft(sqlite->new_file), error) &&
           execute(&sqlite->db, "PRAGMA journal_mode = MEMORY", error);
}

static Db *open_database(const DbUrl *url, DbAccess access, GError **error)
{
    g_autoptr(Db) db = new_connection(url->path, access);
    ((Sqlite *)db)->disposable = url->disposable;
    return open_file((Sqlite *)db, error) ? g_steal_pointer(&db) : NULL;
}

Db *sqlite_open_frozen(const char *path, GError **error)
{
    g_autoptr(Db) db = new_connection(path, DB_READ);
    ((Sqlite *)db)->frozen = true;
    return connect_to((Sqlite *)db, path, error) ? g_steal_pointer(&db) : NULL;
}

bool sqlite_attach_frozen(Db *db, const char *path, const char *name, GError **error)
{
    g_autofree char *uri = frozen_uri(path), *sql = g_strdup_printf("ATTACH '%s' AS %s", uri, name);
    sqlite3_limit(((Sqlite *)db)->handle, SQLITE_LIMIT_ATTACHED, 1);
    bool done = execute(db, sql, error);
    sqlite3_limit(((Sqlite *)db)->handle, SQLITE_LIMIT_ATTACHED, 0);
    return done;
}

static Db *open_scratch(G_GNUC_UNUSED SqlDialect dialect, G_GNUC_UNUSED const DbUrl *server, GError **error)
{
    g_autoptr(Db) db = new_connection(NULL, DB_WRITE);
    return connect_to((Sqlite *)db, NULL, error) ? g_steal_pointer(&db) : NULL;
}

static bool begin(Db *db, GError **error)
{
    Sqlite *sqlite = (Sqlite *)db;
    sqlite->rolled_back = false;
    g_clear_pointer(&sqlite->snapshot, snapshot_free);
    if (!(sqlite->access == DB_READ ? snapshot_begin(sqlite, error) : execute(db, "BEGIN IMMEDIATE", error)))
        return false;
    sqlite->in_transaction = true;
    if (sqlite->access != DB_READ && sqlite->path && !sqlite->new_file && !sqlite->disposable &&
        !sqlite->rollback) {
        sqlite3_progress_handler(sqlite->handle, STEPS_PER_LOOK, is_stopping, sqlite);
        sqlite->rollback = cleanup_add(await_rollback, sqlite);
    }
    return true;
}

static bool commit(Db *db, GError **error)
{
    Sqlite *sqlite = (Sqlite *)db;
    if (!sqlite_check_transaction(sqlite, error))
        return false;
    sqlite->in_transaction = false;
    if (!execute(db, "COMMIT", error)) {
        sqlite->in_transaction = true;
        return false;
    }
    if (!sqlite->new_file)
        return true;
    if (!new_file_publish(sqlite->new_file, error))
        return false;
    g_clear_pointer(&sqlite->new_file, new_file_free);
    return connect_to(sqlite, sqlite->path, error);
}

static bool refuse_orphan(sqlite3_stmt *row, G_GNUC_UNUSED void *data, GError **error)
{
    return error_set(error, ERROR_REJECTED, "a row that stays in \"%s\" refers to a deleted row of \"%s\"",
                     sqlite_text(row, 0), sqlite_text(row, 1));
}

/* Foreign keys are off, so order and cycles do not matter, and only the rows that stay need a check. */
static bool delete_rows(Db *db, const DbTable *const *tables, const char *const *conditions, size_t count,
                        GError **error)
{
    Sqlite *sqlite = (Sqlite *)db;
    sqlite_switch(sqlite, SQLITE_DBCONFIG_ENABLE_FKEY, false);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *sql = g_strconcat("DELETE FROM ", tables[i]->sql_rows,
                                           conditions[i] ? " WHERE " : NULL, conditions[i], NULL);
        if (!execute(db, sql, error))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (conditions[i] && !sqlite_has_mismatched_key(tables[i]) &&
            !sqlite_each_row(sqlite, "SELECT \"table\", parent FROM pragma_foreign_key_check(?1)",
                             tables[i]->name, refuse_orphan, NULL, error))
            return false;
    return true;
}

static void interrupt(Db *db)
{
    sqlite3_interrupt(((Sqlite *)db)->handle);
}

const DbEngine db_sqlite_engine = {
    .copier = &db_sqlite_copier,
    .open = open_database,
    .open_scratch = open_scratch,
    .run_script = sqlite_run_script,
    .alter = sqlite_alter,
    .close = close_database,
    .read_schema = sqlite_read_schema,
    .read_compared_schema = sqlite_read_compared_schema,
    .execute = execute,
    .open_cursor = open_cursor,
    .scan = sqlite_scan,
    .interrupt = interrupt,
    .begin = begin,
    .commit = commit,
    .copy_database = sqlite_copy_database,
    .delete_rows = delete_rows,
    .load = sqlite_load,
    .script = sqlite_script,
};
