/* Reads a table's rows straight from its pages, which costs a fraction of stepping a SELECT. */
#include "db/sqlite/btree.h"
#include "db/sqlite/snapshot.h"
#include "sql/format.h"
#include "sql/sqlite_value.h"

#include <math.h>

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
    const Snapshot *snapshot;
    const DbTable *table;
    const char *key_index;                   /* of a table WITHOUT ROWID, quoted; else NULL */
    Field *fields;                           /* those that a record stores, and then the virtual ones */
    size_t laid_out, field_count, key_count; /* of all fields, the stored ones, and those of that key */
    sqlite3_stmt *lookup;                    /* gives the current row's virtual columns */
    int64_t rowid;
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
        *page = arena_new(&scan->arena, uint8_t, scan->snapshot->page_size + SLACK);
    return number > 1 && scan->budget-- > 0 && snapshot_read(scan->snapshot, number, *page);
}

static bool descend(Scan *scan, uint32_t number)
{
    if (scan->depth == MAX_DEPTH)
        return false;
    Level *level = &scan->levels[scan->depth++];
    level->step = 0;
    return read_page(scan, number, &level->page) && is_tree_page(level->page, scan->snapshot->usable);
}

static bool gather_overflow(Scan *scan, Cell *cell)
{
    g_string_append_len(g_string_truncate(scan->payload, 0), (const char *)cell->payload, (gssize)cell->size);
    for (uint32_t next = cell->overflow; scan->payload->len < cell->whole_size;
         next = big_endian_32(scan->spare)) {
        if (cell->whole_size > INT32_MAX || !read_page(scan, next, &scan->spare))
            return false;
        g_string_append_len(scan->payload, (const char *)scan->spare + 4, (gssize)scan->snapshot->usable - 4);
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
    for (Field *field = scan->fields + scan->field_count; field->column; field++)
        scan->row[field->slot] = sql_null();
    scan->rowid = cell->rowid;
    scan->given++;
    return true;
}

static void complete_row(DbCursor *base)
{
    Scan *scan = (Scan *)base;
    sqlite3_reset(scan->lookup);
    sqlite3_bind_int64(scan->lookup, 1, scan->rowid);
    for (size_t i = 0; i < scan->key_count; i++)
        sqlite_bind_value(scan->lookup, (int)i + 1, &scan->row[scan->fields[i].slot]);
    int status = sqlite3_step(scan->lookup);
    if (status == SQLITE_DONE)
        fail(scan);
    else if (status != SQLITE_ROW && !scan->error)
        sqlite_fail(scan->sqlite, &scan->error);
    const Field *computed = scan->fields + scan->field_count;
    for (int i = 0; status == SQLITE_ROW && computed[i].column; i++)
        scan->row[computed[i].slot] = sqlite_column_value(scan->lookup, i);
}

static bool next_row(DbCursor *base)
{
    Scan *scan = (Scan *)base;
    while (scan->depth > 0 && !scan->error) {
        Level *level = &scan->levels[scan->depth - 1];
        bool interior = is_interior(level->page);
        size_t step = level->step++, count = count_cells(level->page), index = interior ? step / 2 : step;
        bool descends = interior && step % 2 == 0;
        Cell cell = {.child = big_endian_32(level->page + 8)};
        if (index < count && !read_cell(level->page, scan->snapshot->usable, index, &cell))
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
    sqlite3_finalize(scan->lookup);
    g_string_free(scan->payload, TRUE);
    arena_clear(&scan->arena);
    return error_pass(error, scan->error);
}

static bool has_real_affinity(const char *declared)
{
    static const char *const signs[] = {"int", "char", "clob", "text", "blob", "real", "floa", "doub"};
    enum { FIRST_REAL = 5 };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strcasestr(declared, signs[i]))
            return i >= FIRST_REAL;
    return false;
}

/* A table WITHOUT ROWID stores its key first. */
static const char fields_query[] =
    "WITH stored AS MATERIALIZED (SELECT x.cid, x.key, seqno, printf('\"%w\"', i.name) AS name"
    "  FROM pragma_index_xinfo(?1, 'main') x, pragma_index_list(?1, 'main') i WHERE origin = 'pk')"
    " SELECT cid, 0 AS computed, key, name, seqno FROM stored UNION ALL"
    " SELECT cid, hidden = 2, 0, NULL, cid FROM pragma_table_xinfo(?1, 'main')"
    "  WHERE hidden = 2 OR NOT EXISTS (SELECT 1 FROM stored) ORDER BY 2, 5";

static bool add_field(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Scan *scan = data;
    size_t column = (size_t)sqlite3_column_int(row, 0), count = scan->table->column_count;
    if (column >= count || scan->laid_out == count)
        return false;
    scan->fields[scan->laid_out++].column = &scan->table->columns[column];
    scan->field_count += !sqlite3_column_int(row, 1);
    scan->key_count += (size_t)sqlite3_column_int(row, 2);
    if (!scan->key_index)
        scan->key_index = arena_strdup(&scan->arena, sqlite_text(row, 3));
    return true;
}

static bool lay_out_fields(Scan *scan, const char *const *names, size_t count)
{
    const DbTable *table = scan->table;
    scan->fields = arena_new(&scan->arena, Field, table->column_count + 1);
    if (!sqlite_each_row(scan->sqlite, fields_query, table->name, add_field, scan, NULL))
        return false;
    for (Field *field = scan->fields; field->column; field++) {
        field->real = has_real_affinity(field->column->type.declared);
        field->slot = -1;
        for (size_t i = 0; field->slot < 0 && i < count; i++) {
            size_t slot = ((size_t)field->column->index + i) % count;
            if (g_strcmp0(names[slot], field->column->name) == 0)
                field->slot = (int)slot;
        }
        if (field->column->serial && !scan->key_index)
            scan->rowid_slot = field->slot;
    }
    return scan->laid_out == table->column_count;
}

static bool prepare_lookup(Scan *scan)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (const Field *field = scan->fields + scan->field_count; field->column; field++)
        sql_append_name(g_string_append(sql, sql->len ? ", " : "SELECT "), SQL_SQLITE, field->column->name);
    const char *rowid = scan->key_index ? "1" : sqlite_rowid_name(scan->table);
    if (!rowid)
        return false;
    g_string_append_printf(sql, " FROM main.%s WHERE %s%s", scan->table->sql_name, rowid,
                           scan->key_index ? "" : " = ?1");
    /* The key's collation need not be its column's. */
    for (size_t i = 0; i < 2 * scan->key_count; i++) {
        sql_append_name(g_string_append(sql, " AND "), SQL_SQLITE, scan->fields[i / 2].column->name);
        g_string_append_printf(sql, " = ?%zu%s", i / 2 + 1, i % 2 ? " COLLATE BINARY" : "");
    }
    scan->base.complete = complete_row;
    return (scan->lookup = sqlite_prepare(scan->sqlite, sql->str, NULL));
}

DbCursor *sqlite_scan(Db *db, const DbTable *table, const char *const *names, size_t count, bool lazy)
{
    const Snapshot *snapshot = *table->name ? snapshot_of((Sqlite *)db) : NULL;
    uint32_t root = snapshot ? GPOINTER_TO_UINT(g_hash_table_lookup(snapshot->roots, table->name)) : 0;
    if (!root)
        return NULL;
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.sqlite = (Sqlite *)db,
                   .snapshot = snapshot,
                   .table = table,
                   .rowid_slot = -1,
                   .budget = snapshot->page_count,
                   .payload = g_string_new(NULL)};
    scan->row = arena_new(&scan->arena, SqlValue, count);
    scan->base = (DbCursor){.next = next_row, .close = close_scan, .row = scan->row, .count = count};
    if (lay_out_fields(scan, names, count) &&
        (scan->field_count == table->column_count || (lazy && prepare_lookup(scan))) && descend(scan, root))
        return &scan->base;
    close_scan(&scan->base, NULL);
    return NULL;
}
