/* Loads rows through prepared statements. Each sink and each cycle is a savepoint. */
#include "db/sqlite/cells.h"
#include "db/sqlite/connection.h"
#include "db/sqlite/definition.h"
#include "sql/format.h"

enum {
    /* A statement of many rows keeps its cursors open, which more than halves the time. Preparing it pays
     * only for a large table. */
    BATCH_ROWS = 64,
    BATCH_CELLS = 4096,
    BATCHES_FROM = 512,
    /* Table pages are written once, in order, so the cache need only hold the indexes. */
    LEAST_CACHE_KIB = 16 << 10,
    MOST_CACHE_KIB = 1 << 20,
    INDEX_ENTRIES_PER_KIB = 32,
};

typedef struct {
    DbLoad load;
    Sqlite *sqlite;
    const DbLoadSpec *spec;
    GHashTable *statements; /* by their text */
    GHashTable *unchecked;  /* the tables that are written with foreign keys off */
    Arena arena;
    GPtrArray *twins, *drops; /* statements that make and remove a temporary twin of each trigger */
    bool softened;            /* the twins are in use */
    bool in_cycle;
} Load;

typedef struct {
    DbSink sink;
    Load *load;
    const DbTarget *target;
    sqlite3_stmt *single, *batch; /* `batch` is NULL for a few rows */
    size_t batch_rows;
    bool failed;
} Sink;

static sqlite3_stmt *prepare_once(Load *load, const char *sql, GError **error)
{
    sqlite3_stmt *statement = g_hash_table_lookup(load->statements, sql);
    if (!statement && (statement = sqlite_prepare(load->sqlite, sql, error)))
        g_hash_table_insert(load->statements, g_strdup(sql), statement);
    return statement;
}

static bool step(Load *load, sqlite3_stmt *statement, GError **error)
{
    bool done = sqlite3_step(statement) == SQLITE_DONE || sqlite_fail(load->sqlite, error);
    sqlite3_reset(statement);
    return done;
}

static bool run(Load *load, const char *sql, GError **error)
{
    sqlite3_stmt *statement = prepare_once(load, sql, error);
    return statement && step(load, statement, error);
}

static bool start_savepoint(Load *load, GError **error)
{
    return sqlite_check_transaction(load->sqlite, error) && run(load, "SAVEPOINT load", error);
}

/* After SQLite's own rollback there is nothing left to undo, and the next step reports it. */
static bool undo_savepoint(Load *load, GError **error)
{
    return load->sqlite->rolled_back ||
           (run(load, "ROLLBACK TO load", error) && run(load, "RELEASE load", error));
}

static bool check_foreign_keys(Load *load, GError **error)
{
    int unresolved = 0, highest = 0;
    sqlite3_db_status(load->sqlite->handle, SQLITE_DBSTATUS_DEFERRED_FKS, &unresolved, &highest, 0);
    return !unresolved || error_set(error, ERROR_REJECTED, "FOREIGN KEY constraint failed");
}

static void append_parameters(GString *sql, const DbTable *table, const DbColumnList *columns,
                              const char *comparison, const char *separator)
{
    for (size_t i = 0; i < columns->count; i++) {
        g_string_append(sql, i ? separator : "");
        sql_append_name(sql, SQL_SQLITE, table->columns[columns->at[i]].name);
        g_string_append(sql, comparison);
    }
}

/* OR FAIL overrides the table's ON CONFLICT clauses and needs no statement journal; the savepoint undoes a
 * failure. It would override the clauses in triggers too. */
static const char *conflict_clause(const Load *load, const DbTable *table)
{
    return load->spec->no_triggers || !table->triggers->len || table->hides_conflicts ? " OR FAIL" : "";
}

static sqlite3_stmt *prepare_rows(Load *load, const DbTarget *target, size_t rows, GError **error)
{
    const DbTable *table = target->table;
    g_autoptr(GString) sql = g_string_new(NULL);
    if (target->key.count) {
        g_string_printf(sql, "UPDATE%s main.%s SET ", conflict_clause(load, table), table->sql_name);
        append_parameters(sql, table, &target->columns, " = ?", ", ");
        g_string_append(sql, " WHERE ");
        append_parameters(sql, table, &target->key, " IS ?", " AND ");
        return prepare_once(load, sql->str, error);
    }
    g_string_printf(sql, "INSERT%s INTO main.%s ", conflict_clause(load, table), table->sql_name);
    if (target->columns.count == 0)
        return prepare_once(load, g_string_append(sql, "DEFAULT VALUES")->str, error);
    g_string_append_c(sql, '(');
    db_append_columns(sql, SQL_SQLITE, table, &target->columns);
    g_string_append(sql, ") VALUES ");
    for (size_t row = 0; row < rows; row++) {
        g_string_append(sql, row ? ",(?" : "(?");
        for (size_t i = 1; i < target->columns.count; i++)
            g_string_append(sql, ",?");
        g_string_append_c(sql, ')');
    }
    return prepare_once(load, sql->str, error);
}

static void encode(const DbSink *sink, const SqlValue *cells, size_t rows, GString *out)
{
    sqlite_encode_block(((const Sink *)sink)->target, cells, rows, out);
}

static bool write_rows(Sink *sink, size_t rows, const char **at, GError **error)
{
    sqlite3_stmt *statement = rows == 1 ? sink->single : sink->batch;
    sqlite_bind_cells(statement, sqlite3_bind_parameter_count(statement), at);
    if (!step(sink->load, statement, error))
        return false;
    if ((size_t)sqlite3_changes(sink->load->sqlite->handle) >= rows)
        return true;
    return error_set(error, ERROR_REJECTED, "%s",
                     sink->target->key.count ? "the row to update is gone, or a trigger skipped the update"
                                             : "a trigger or an ON CONFLICT IGNORE clause skipped the row");
}

static bool write_blocks(DbSink *base, const char *bytes, size_t size, GError **error)
{
    Sink *sink = (Sink *)base;
    for (const char *at = bytes; !sink->failed && at < bytes + size;) {
        for (size_t left = sqlite_start_block(&at); !sink->failed && left;) {
            size_t rows = sink->batch && left >= sink->batch_rows ? sink->batch_rows : 1;
            sink->failed = !write_rows(sink, rows, &at, error);
            left -= rows;
        }
    }
    return !sink->failed;
}

static bool close_sink(DbSink *base, bool complete, GError **error)
{
    g_autofree Sink *sink = (Sink *)base;
    Load *load = sink->load;
    if (!complete)
        return undo_savepoint(load, error);
    if (sink->failed)
        error_set(error, ERROR_REJECTED, "a row of \"%s\" was refused", sink->target->table->label);
    else if (load->in_cycle || check_foreign_keys(load, error))
        return run(load, "RELEASE load", error);
    undo_savepoint(load, NULL);
    return false;
}

static bool prepare_sink(Sink *sink, GError **error)
{
    const DbTarget *target = sink->target;
    if (!(sink->single = prepare_rows(sink->load, target, 1, error)))
        return false;
    if (target->rows < BATCHES_FROM || target->key.count || !target->columns.count)
        return true;
    sink->batch_rows = CLAMP(BATCH_CELLS / target->columns.count, 1, BATCH_ROWS);
    sink->batch = prepare_rows(sink->load, target, sink->batch_rows, error);
    return sink->batch != NULL;
}

/* With foreign keys on, SQLite refuses any write that touches a key it cannot enforce, even through a
 * trigger. Such a table is written with them off. */
static bool prepare_checked(Sink *sink, GError **error)
{
    Load *load = sink->load;
    bool checked = load->spec->cautious && !g_hash_table_contains(load->unchecked, sink->target->table);
    sqlite_switch(load->sqlite, SQLITE_DBCONFIG_ENABLE_FKEY, checked);
    if (prepare_sink(sink, checked ? NULL : error))
        return true;
    if (!checked)
        return false;
    g_hash_table_add(load->unchecked, (void *)sink->target->table);
    return prepare_checked(sink, error);
}

static DbSink *open_sink(DbLoad *base, const DbTarget *target, GError **error)
{
    g_autofree Sink *sink = g_new(Sink, 1);
    *sink = (Sink){.sink = {encode, write_blocks, close_sink}, .load = (Load *)base, .target = target};
    return prepare_checked(sink, error) && start_savepoint(sink->load, error)
               ? (DbSink *)g_steal_pointer(&sink)
               : NULL;
}

static bool begin_cycle(DbLoad *base, GError **error)
{
    Load *load = (Load *)base;
    return load->in_cycle = start_savepoint(load, error);
}

static bool end_cycle(DbLoad *base, bool complete, GError **error)
{
    Load *load = (Load *)base;
    if (!load->in_cycle)
        return true;
    if (complete && !check_foreign_keys(load, error))
        return false;
    load->in_cycle = false;
    return complete ? run(load, "RELEASE load", error) : undo_savepoint(load, error);
}

static bool plan_twin(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Load *load = data;
    g_ptr_array_add(load->drops, arena_strdup(&load->arena, sqlite_text(row, 0)));
    g_ptr_array_add(load->twins,
                    (void *)sqlite_soften_trigger(sqlite_text(row, 1), &load->softened, &load->arena));
    return true;
}

/* RAISE(ROLLBACK) would end the whole load over one row. Temporary triggers fire even when the others are
 * switched off, so gentler twins can act for them, and the database's own catalog is never touched. */
static bool set_up_triggers(Load *load, GError **error)
{
    if (!load->spec->no_triggers &&
        !sqlite_each_row(
            load->sqlite,
            "SELECT printf('DROP TRIGGER IF EXISTS temp.\"%w\"', name), sql FROM main.sqlite_schema"
            " WHERE type = 'trigger' ORDER BY rowid",
            NULL, plan_twin, load, error))
        return false;
    sqlite_switch(load->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, !load->spec->no_triggers && !load->softened);
    for (guint i = 0; load->softened && i < load->twins->len; i++) {
        g_autoptr(sqlite3_stmt) create = sqlite_prepare(load->sqlite, load->twins->pdata[i], error);
        if (!create || !step(load, create, error))
            return false;
    }
    return true;
}

static bool restore_connection(Load *load, GError **error)
{
    sqlite_switch(load->sqlite, SQLITE_DBCONFIG_ENABLE_FKEY, false);
    sqlite_switch(load->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, true);
    for (guint i = 0; load->softened && i < load->drops->len; i++)
        if (!db_execute(&load->sqlite->db, load->drops->pdata[i], error))
            return false;
    load->softened = false;
    return true;
}

static bool finish(DbLoad *base, GError **error)
{
    Load *load = (Load *)base;
    return sqlite_check_transaction(load->sqlite, error) && restore_connection(load, error);
}

static void free_load(DbLoad *base)
{
    Load *load = (Load *)base;
    restore_connection(load, NULL);
    g_hash_table_unref(load->statements);
    g_hash_table_unref(load->unchecked);
    arena_clear(&load->arena);
    g_free(load);
}

static bool read_count(sqlite3_stmt *row, void *count, G_GNUC_UNUSED GError **error)
{
    *(uint64_t *)count = (uint64_t)sqlite3_column_int64(row, 0);
    return true;
}

static bool set_up_connection(Load *load, GError **error)
{
    const DbLoadSpec *spec = load->spec;
    uint64_t cache = LEAST_CACHE_KIB;
    for (guint i = 0; i < spec->schema->tables->len; i++) {
        uint64_t indexes = 0;
        if (spec->rows[i] >= BATCHES_FROM &&
            !sqlite_each_row(load->sqlite, "SELECT count(*) FROM pragma_index_list(?1, 'main')",
                             ((DbTable *)spec->schema->tables->pdata[i])->name, read_count, &indexes, error))
            return false;
        cache = MAX(cache, spec->rows[i] / INDEX_ENTRIES_PER_KIB * indexes);
    }
    /* Writing pages out early would lock readers out, which a rehearsal must not do. Foreign keys are
     * deferred so that they can be checked when a sink or a cycle ends. */
    g_autofree char *sql =
        g_strdup_printf("PRAGMA cache_size = -%d; PRAGMA cache_spill = %d; PRAGMA defer_foreign_keys = ON",
                        (int)MIN(cache, MOST_CACHE_KIB), spec->rehearsal ? INT32_MAX : 1);
    return db_execute(&load->sqlite->db, sql, error);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

DbLoad *sqlite_load(Db *db, const DbLoadSpec *spec, GError **error)
{
    Load *load = g_new(Load, 1);
    *load = (Load){.load = {open_sink, begin_cycle, end_cycle, finish, free_load},
                   .sqlite = (Sqlite *)db,
                   .spec = spec,
                   .statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize),
                   .unchecked = g_hash_table_new(NULL, NULL)};
    load->twins = arena_list(&load->arena);
    load->drops = arena_list(&load->arena);
    if (set_up_connection(load, error) && set_up_triggers(load, error))
        return &load->load;
    free_load(&load->load);
    return NULL;
}
