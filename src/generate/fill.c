#include "generate/fill.h"

#include "generate/batch.h"
#include "generate/wishes.h"
#include "sql/format.h"

enum { UNCOUNTED_ROWS = 100000000, COUNTS_A_QUERY = 50 };

static Fill *fill_new(Run *run, const DbTable *table)
{
    Arena *arena = &run->arena;
    size_t count = table->column_count;
    Fill *fill = arena_new(arena, Fill, 1);
    *fill = (Fill){
        .run = run,
        .table = table,
        .goal = (uint64_t)run->settings->rows,
        .chosen = run->settings->only->len == 0 && !run->sparing,
        .settings = arena_new(arena, const ColumnSettings *, count),
        .groups = arena_new(arena, const DataGroups *, count),
        .references = arena_list(arena),
        .pinned = arena_list(arena),
        .domains = arena_new(arena, SqlDomain, count),
        .referenced = arena_new(arena, bool, count),
        .omitted = arena_new(arena, bool, count),
        .conditions = g_array_new(FALSE, FALSE, sizeof(SolveCondition)),
        .links = arena_list(arena),
        .trigger_reads = arena_list(arena),
        .trigger_writes = arena_list(arena),
        .batches = arena_list(arena),
        .sources = arena_name_map(arena),
        .taken = g_hash_table_new(NULL, NULL),
    };
    arena_own(arena, fill->conditions, (GDestroyNotify)g_array_unref);
    arena_own(arena, fill->taken, (GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < count; i++) {
        fill->domains[i] = sql_domain_of(&table->columns[i].type, arena);
        fill->domains[i].allows_null = !table->columns[i].not_null;
    }
    fill->hull = fill->domains;
    return fill;
}

Fill *run_fill(Run *run, const DbTable *table)
{
    Fill **fill = &run->by_table[table->index];
    if (!*fill)
        g_ptr_array_add(run->fills, *fill = fill_new(run, table));
    return *fill;
}

static Run *open_run(const Settings *settings, Db *db, DbSchema *schema, bool sparing, GError **error)
{
    g_autoptr(Run) run = g_new(Run, 1);
    *run = (Run){.settings = settings, .db = db, .schema = schema, .sparing = sparing};
    run->fills = arena_list(&run->arena);
    run->by_table = arena_new(&run->arena, Fill *, schema->tables->len);
    run->order = arena_list(&run->arena);
    run->notes = arena_list(&run->arena);
    for (guint i = 0; !sparing && i < schema->tables->len; i++)
        run_fill(run, schema->tables->pdata[i]);
    return wishes_apply(run, error) ? g_steal_pointer(&run) : NULL;
}

Run *run_open(const Settings *settings, Db *db, DbSchema *schema, GError **error)
{
    return open_run(settings, db, schema, false, error);
}

Run *run_open_sparing(const Settings *settings, Db *db, DbSchema *schema, GError **error)
{
    return open_run(settings, db, schema, true, error);
}

static void take_counts(const SqlValue *row, size_t count, void *fills)
{
    for (size_t i = 0; i < count; i++) {
        Fill *fill = ((Fill **)fills)[i];
        /* New keys are numbered from the count on, so one that is too high keeps them clear of the old ones.
         */
        fill->stored =
            fill->run->sparing && row[i].integer == SPARING_ROWS ? UNCOUNTED_ROWS : (uint64_t)row[i].integer;
    }
}

static bool count_rows(Fill **fills, guint count, GError **error)
{
    const Run *run = fills[0]->run;
    g_autoptr(GString) sql = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        const DbTable *table = fills[i]->table;
        g_string_append(sql, i ? ", " : "SELECT ");
        if (table->unreadable)
            g_string_append(sql, "0");
        else if (run->sparing)
            g_string_append_printf(sql, "(SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d) head)",
                                   table->sql_rows, SPARING_ROWS);
        else
            g_string_append_printf(sql, "(SELECT count(*) FROM %s)", table->sql_rows);
    }
    if (db_query(run->db, sql->str, take_counts, fills, error))
        return true;
    g_prefix_error(error, "%s%s: ", fills[0]->table->label, count > 1 ? " or a table after it" : "");
    return false;
}

bool fills_count(const GPtrArray *fills, GError **error)
{
    for (guint i = 0; i < fills->len; i += COUNTS_A_QUERY)
        if (!count_rows((Fill **)&fills->pdata[i], MIN(COUNTS_A_QUERY, fills->len - i), error))
            return false;
    return true;
}

Run *run_new(const Settings *settings, Db *db, GError **error)
{
    g_autoptr(DbSchema) schema = db_read_schema(db, error);
    g_autoptr(Run) run = schema ? run_open(settings, db, schema, error) : NULL;
    if (!run)
        return NULL;
    arena_own(&run->arena, g_steal_pointer(&schema), (GDestroyNotify)db_schema_free);
    if (!fills_count(run->fills, error))
        return NULL;
    FOR_EACH(Fill, fill, run->fills)
        fill->initial = fill->stored;
    return g_steal_pointer(&run);
}

void run_free(Run *run)
{
    arena_clear(&run->arena);
    g_clear_pointer(&run->progress, progress_free);
    g_free(run);
}

Fill *run_find(Run *run, const char *name, GError **error)
{
    const DbTable *table = db_schema_find(run->schema, name, error);
    return table ? run_fill(run, table) : NULL;
}

void run_note(Run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = arena_own(&run->arena, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(run->notes, note, g_str_equal, NULL))
        g_ptr_array_add(run->notes, note);
}

static void forget_keys(Fill *fill)
{
    g_hash_table_remove_all(fill->sources);
    g_hash_table_remove_all(fill->taken);
}

bool fill_recount(Fill *fill, GError **error)
{
    if (!count_rows(&fill, 1, error))
        return false;
    fill->first_unstored = fill->batches->len;
    fill->firings_seen = fill->run->firings;
    forget_keys(fill);
    return true;
}

void fill_discard_plan(Fill *fill)
{
    if (fill->batches->len > fill->first_unstored)
        forget_keys(fill);
    g_ptr_array_set_size(fill->batches, (int)fill->first_unstored);
}

static uint64_t rows_from(const Fill *fill, guint first_batch)
{
    uint64_t rows = 0;
    for (guint i = first_batch; i < fill->batches->len; i++)
        rows += ((const Batch *)fill->batches->pdata[i])->count;
    return rows;
}

uint64_t fill_planned_rows(const Fill *fill)
{
    return rows_from(fill, 0);
}

uint64_t fill_row_count(const Fill *fill)
{
    return fill->stored + rows_from(fill, fill->first_unstored);
}

bool fill_ignores_trigger_rows(const Fill *fill)
{
    if (!fill->run->to_files || !fill->written_by_triggers || !fill->wanted)
        return false;
    for (size_t i = 0; i < fill->table->column_count; i++) {
        const DbColumn *column = &fill->table->columns[i];
        if (fill->referenced[i] && !fill->omitted[i] && (column->serial || column->default_text))
            return true;
    }
    return false;
}

void fill_append_match(GString *sql, const Fill *fill, const DbColumnList *columns, const SqlValue *values)
{
    for (size_t i = 0; i < columns->count; i++) {
        g_string_append(sql, i ? " AND " : " WHERE ");
        sql_append_name(sql, fill->run->schema->dialect, fill->table->columns[columns->at[i]].name);
        g_string_append(sql, " = ");
        sql_append_literal(sql, fill->run->schema->dialect, &values[i]);
    }
}

bool fill_in_key(const Fill *fill, int column)
{
    FOR_EACH(const DbKey, key, fill->table->keys)
        for (size_t i = 0; i < key->part_count; i++)
            if (key->parts[i].column == column)
                return true;
    return false;
}

bool fill_in_link(const Fill *fill, int column)
{
    FOR_EACH(const Link, link, fill->links)
        if (db_columns_contain(&link->columns, column))
            return true;
    return false;
}

typedef struct {
    const Fill *fill;
    bool *used;
} Marking;

static void mark_column(const Fill *fill, int column, bool *used)
{
    const SqlExpr *generated = fill->table->columns[column].generated_expr;
    if (generated)
        fill_mark_columns(fill, generated, used);
    else
        used[column] = true;
}

static bool mark_node(const SqlExpr *expr, void *data)
{
    const Marking *marking = data;
    if (expr->kind == SQL_EXPR_COLUMN && expr->column >= 0)
        mark_column(marking->fill, expr->column, marking->used);
    return expr->kind != SQL_EXPR_EXISTS && expr->kind != SQL_EXPR_SUBQUERY;
}

void fill_mark_columns(const Fill *fill, const SqlExpr *expr, bool *used)
{
    if (expr)
        sql_expr_walk(expr, mark_node, &(Marking){fill, used});
}

void fill_mark_key_columns(const Fill *fill, const DbKey *key, bool *used)
{
    for (size_t i = 0; i < key->part_count; i++) {
        if (key->parts[i].column >= 0)
            mark_column(fill, key->parts[i].column, used);
        else
            fill_mark_columns(fill, key->parts[i].expr, used);
    }
}

DbColumnList fill_column_list(const Fill *fill, const bool *marks)
{
    size_t count = 0;
    for (size_t i = 0; i < fill->table->column_count; i++)
        count += marks[i];
    DbColumnList list = {arena_new(&fill->run->arena, int, count), 0};
    for (size_t i = 0; i < fill->table->column_count; i++)
        if (marks[i])
            list.at[list.count++] = (int)i;
    return list;
}

bool fill_takes_verbatim(const Fill *fill, int column)
{
    return fill->run->verbatim && !fill_in_key(fill, column) && !fill_in_link(fill, column);
}

bool link_project(const Link *link, const PinnedRow *row, PinnedRow *parent_row)
{
    Fill *parent = link_parent(link);
    Arena *arena = &parent->run->arena;
    *parent_row = (PinnedRow){row->origin,
                              {arena_new(arena, int, link->columns.count), 0},
                              arena_new(arena, SqlValue, link->columns.count),
                              .optional = true};
    for (size_t i = 0; i < link->columns.count; i++) {
        for (size_t j = 0; j < row->columns.count; j++) {
            if (row->columns.at[j] != link->columns.at[i])
                continue;
            int column = link->origins[0].columns.at[i];
            SqlDomain domain = sql_domain_of(&parent->table->columns[column].type, arena);
            if (row->values[j].kind == SQL_NULL ||
                !sql_domain_convert(&domain, &row->values[j], arena,
                                    &parent_row->values[parent_row->columns.count]))
                return false;
            parent_row->columns.at[parent_row->columns.count++] = column;
        }
    }
    return true;
}

bool link_is_keyed(const Fill *fill, const Link *link)
{
    g_autofree bool *keyed = g_new0(bool, fill->table->column_count);
    FOR_EACH(const DbKey, key, fill->table->keys)
        fill_mark_key_columns(fill, key, keyed);
    const DbColumnList *columns = link->nullable.count > 0 ? &link->nullable : &link->columns;
    for (size_t i = 0; i < columns->count; i++)
        if (keyed[columns->at[i]])
            return true;
    return false;
}
