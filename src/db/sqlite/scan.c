/* Reads a table's rows straight from its pages, which costs a fraction of stepping a SELECT. It goes through
 * SQLite's own file handle, under the lock of a read transaction. */
#include "db/sqlite/btree.h"
#include "db/sqlite/connection.h"
#include "sql/format.h"
#include "sql/sqlite_value.h"

#include <math.h>
#include <sys/stat.h>

typedef struct {
    const DbColumn *column;
    int slot;          /* in the cursor's row, or -1 */
    bool real;         /* whole numbers are stored as integers */
    bool has_fallback; /* for the rows that are older than the column */
    SqlValue fallback;
} Field;

typedef struct {
    uint8_t *page;
    size_t step; /* on an interior page, even steps descend and odd ones visit a cell */
} Level;

typedef struct {
    DbCursor base;
    Arena arena;
    Sqlite *sqlite;
    sqlite3_file *file;
    const DbTable *table;
    const char *key_index; /* of a table WITHOUT ROWID, quoted; else NULL */
    Field *fields;
    size_t field_count, page_size, usable;
    int rowid_slot, depth;
    int64_t budget, given; /* of pages, against cycles; and rows so far */
    Level levels[MAX_DEPTH];
    uint8_t *spare; /* for an overflow page */
    GString *payload;
    SqlValue *row;
    GError *error;
} Scan;

static bool fail(Scan *scan)
{
    return !scan->error &&
           error_set(&scan->error, ERROR_FAILURE, "%s is damaged, or cannot be read", scan->sqlite->path);
}

static bool read_page(Scan *scan, uint32_t number, uint8_t **page)
{
    if (!*page)
        *page = arena_new(&scan->arena, uint8_t, scan->page_size + SLACK);
    return number > 1 && scan->budget-- > 0 &&
           scan->file->pMethods->xRead(scan->file, *page, (int)scan->page_size,
                                       (int64_t)(number - 1) * (int64_t)scan->page_size) == SQLITE_OK;
}

static bool descend(Scan *scan, uint32_t number)
{
    if (scan->depth == MAX_DEPTH)
        return false;
    Level *level = &scan->levels[scan->depth++];
    level->step = 0;
    return read_page(scan, number, &level->page) && is_tree_page(level->page, scan->usable);
}

static bool gather_overflow(Scan *scan, Cell *cell)
{
    g_string_append_len(g_string_truncate(scan->payload, 0), (const char *)cell->payload, (gssize)cell->size);
    for (uint32_t next = cell->overflow; scan->payload->len < cell->whole_size;
         next = big_endian_32(scan->spare)) {
        if (cell->whole_size > INT32_MAX || !read_page(scan, next, &scan->spare))
            return false;
        g_string_append_len(scan->payload, (const char *)scan->spare + 4, (gssize)scan->usable - 4);
    }
    cell->size = cell->whole_size;
    cell->payload = (const uint8_t *)g_string_set_size(scan->payload, cell->size + SLACK)->str;
    return true;
}

/* Only SQLite knows what a default becomes, so it is asked for this row's value. */
static bool learn_fallback(Scan *scan, Field *field)
{
    g_autoptr(GString) sql = g_string_new("SELECT ");
    sql_append_name(sql, SQL_SQLITE, field->column->name);
    g_string_append_printf(sql, " FROM %s %s %s LIMIT 1 OFFSET %" G_GINT64_FORMAT, scan->table->sql_name,
                           scan->key_index ? "INDEXED BY" : "NOT INDEXED",
                           scan->key_index ? scan->key_index : "", scan->given);
    g_autoptr(sqlite3_stmt) statement = sqlite_prepare(scan->sqlite, sql->str, &scan->error);
    if (!statement || sqlite3_step(statement) != SQLITE_ROW)
        return false;
    SqlValue value = sqlite_column_value(statement, 0);
    field->fallback = sql_value_copy(&value, &scan->arena);
    return field->has_fallback = true;
}

static bool read_record(Scan *scan, Cell *cell)
{
    if (cell->size < cell->whole_size && !gather_overflow(scan, cell))
        return false;
    const uint8_t *types = cell->payload, *end = types + cell->size;
    uint64_t header = read_varint(&types);
    if (header > cell->size)
        return false;
    const uint8_t *at = cell->payload + header, *types_end = at;
    for (Field *field = scan->fields; field < scan->fields + scan->field_count; field++) {
        SqlValue unwanted, *value = field->slot < 0 ? &unwanted : &scan->row[field->slot];
        if (types >= types_end) {
            if (!field->has_fallback && !learn_fallback(scan, field))
                return false;
            *value = field->fallback;
        } else if (!read_field(read_varint(&types), &at, end, value)) {
            return false;
        } else if (value->kind == SQL_INT && field->real) {
            *value = sql_real((double)value->integer);
        } else if (value->kind == SQL_REAL && isnan(value->real)) {
            *value = sql_null();
        }
    }
    if (scan->rowid_slot >= 0)
        scan->row[scan->rowid_slot] = sql_int(cell->rowid);
    scan->given++;
    return true;
}

static bool next_row(DbCursor *base)
{
    Scan *scan = (Scan *)base;
    while (scan->depth > 0) {
        Level *level = &scan->levels[scan->depth - 1];
        bool interior = is_interior(level->page);
        size_t step = level->step++, count = count_cells(level->page), index = interior ? step / 2 : step;
        bool descends = interior && step % 2 == 0;
        Cell cell = {.child = big_endian_32(level->page + 8)};
        if (index < count && !read_cell(level->page, scan->usable, index, &cell))
            return fail(scan);
        if (descends && !descend(scan, cell.child))
            return fail(scan);
        if (!descends && index >= count)
            scan->depth--;
        else if (!descends && cell.payload)
            return read_record(scan, &cell) || fail(scan);
    }
    return false;
}

static bool close_scan(DbCursor *base, GError **error)
{
    g_autofree Scan *scan = (Scan *)base;
    g_string_free(scan->payload, TRUE);
    arena_clear(&scan->arena);
    return error_pass(error, scan->error);
}

static bool has_real_affinity(const char *declared)
{
    return g_regex_match_simple("^(?!.*(int|char|clob|text|blob)).*(real|floa|doub)", declared,
                                G_REGEX_CASELESS | G_REGEX_DOTALL, 0);
}

static bool add_key_field(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Scan *scan = data;
    int column = sqlite3_column_int(row, 0);
    if (column < 0 || scan->field_count == scan->table->column_count)
        return false;
    GString *name = g_string_new(NULL);
    sql_append_name(name, SQL_SQLITE, sqlite_text(row, 1));
    scan->key_index = arena_own(&scan->arena, g_string_free(name, FALSE), g_free);
    scan->fields[scan->field_count++].column = &scan->table->columns[column];
    return true;
}

/* A table WITHOUT ROWID stores its key first. */
static bool lay_out_fields(Scan *scan, const char *const *names, size_t count)
{
    const DbTable *table = scan->table;
    scan->fields = arena_new(&scan->arena, Field, table->column_count);
    if (!sqlite_each_row(scan->sqlite,
                         "SELECT x.cid, i.name FROM pragma_index_xinfo(?1) x, pragma_index_list(?1) i"
                         " WHERE origin = 'pk' ORDER BY seqno",
                         table->name, add_key_field, scan, NULL))
        return false;
    for (size_t i = 0; !scan->key_index && i < table->column_count; i++)
        scan->fields[scan->field_count++].column = &table->columns[i];
    for (Field *field = scan->fields; field < scan->fields + scan->field_count; field++) {
        field->real = has_real_affinity(field->column->type.declared);
        field->slot = -1;
        for (size_t i = 0; i < count; i++)
            if (g_strcmp0(names[i], field->column->name) == 0)
                field->slot = (int)i;
        if (field->column->serial && !scan->key_index)
            scan->rowid_slot = field->slot;
    }
    return scan->field_count == table->column_count;
}

static bool open_root(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Scan *scan = data;
    /* While we read, nothing that enters an empty log can reach the file. */
    struct stat log;
    if (stat(sqlite3_filename_wal(sqlite3_db_filename(scan->sqlite->handle, "main")), &log) == 0 &&
        log.st_size)
        return false;
    uint8_t reserved = 0;
    if (sqlite3_file_control(scan->sqlite->handle, "main", SQLITE_FCNTL_FILE_POINTER, &scan->file) !=
            SQLITE_OK ||
        scan->file->pMethods->xRead(scan->file, &reserved, 1, RESERVED_OFFSET) != SQLITE_OK)
        return false;
    scan->page_size = (size_t)sqlite3_column_int(row, 1);
    scan->usable = scan->page_size - reserved;
    scan->budget = sqlite3_column_int64(row, 2);
    return descend(scan, (uint32_t)sqlite3_column_int64(row, 0));
}

DbCursor *sqlite_scan(Db *db, const DbTable *table, const char *const *names, size_t count)
{
    Sqlite *sqlite = (Sqlite *)db;
    if (sqlite->access != DB_READ || !sqlite->in_transaction || sqlite->rolled_back || !sqlite->path)
        return NULL;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].generated_text)
            return NULL;
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.sqlite = sqlite, .table = table, .rowid_slot = -1, .payload = g_string_new(NULL)};
    scan->row = arena_new(&scan->arena, SqlValue, count);
    scan->base = (DbCursor){.next = next_row, .close = close_scan, .row = scan->row, .count = count};
    if (lay_out_fields(scan, names, count) &&
        sqlite_each_row(
            sqlite,
            "SELECT rootpage, page_size, page_count FROM sqlite_schema, pragma_page_size, pragma_page_count,"
            " pragma_encoding WHERE type = 'table' AND name = ?1 AND encoding = 'UTF-8'",
            table->name, open_root, scan, NULL) &&
        scan->depth == 1)
        return &scan->base;
    close_scan(&scan->base, NULL);
    return NULL;
}
