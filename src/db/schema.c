#include "db/schema.h"

#include "base/error.h"
#include "base/text.h"
#include "db/bookkeeping.h"
#include "sql/format.h"

#include <stdlib.h>

DbSchema *db_schema_new(SqlDialect dialect)
{
    DbSchema *schema = g_new0(DbSchema, 1);
    schema->dialect = dialect;
    schema->tables = arena_list(&schema->arena);
    schema->routines = arena_name_map(&schema->arena);
    schema->views = arena_name_map(&schema->arena);
    return schema;
}

void db_schema_free(DbSchema *schema)
{
    if (schema)
        arena_clear(&schema->arena);
    g_free(schema);
}

DbTable *db_schema_add_table(DbSchema *schema, const char *schema_name, const char *name)
{
    Arena *arena = &schema->arena;
    g_autoptr(GString) quoted = g_string_new(NULL);
    if (schema_name) {
        sql_append_name(quoted, schema->dialect, schema_name);
        g_string_append_c(quoted, '.');
    }
    sql_append_name(quoted, schema->dialect, name);

    DbTable *table = arena_new(arena, DbTable, 1);
    table->schema = arena_strdup(arena, schema_name);
    table->name = arena_strdup(arena, name);
    bool qualified = schema_name && !g_str_equal(schema_name, "public");
    table->label = qualified ? arena_printf(arena, "%s.%s", schema_name, name) : table->name;
    table->sql_name = arena_strdup(arena, quoted->str);
    table->sql_rows =
        schema->dialect == SQL_POSTGRES ? arena_printf(arena, "ONLY %s", quoted->str) : table->sql_name;
    table->keys = arena_list(arena);
    table->foreign_keys = arena_list(arena);
    table->checks = arena_list(arena);
    table->dormant_checks = arena_list(arena);
    table->triggers = arena_list(arena);
    g_ptr_array_add(schema->tables, table);
    return table;
}

/* Stands for a computed column whose expression is not known, so that whatever uses it is left to the
 * engine. */
static const SqlExpr *unsupported_expr(DbSchema *schema)
{
    SqlExpr *call = arena_new(&schema->arena, SqlExpr, 1);
    *call = (SqlExpr){.kind = SQL_EXPR_CALL, .name = "unknown expression", .start = "", .column = -1};
    sql_bind(call, &(SqlScope){.dialect = schema->dialect}, &schema->arena);
    return call;
}

void db_table_bind(DbSchema *schema, const DbTable *table, SqlExpr *expr)
{
    g_autofree SqlScopeColumn *columns = g_new(SqlScopeColumn, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        columns[i] = (SqlScopeColumn){column->name, &column->type, column->generated_expr};
        if (column->generated_text && !column->generated_expr)
            columns[i].generated = unsupported_expr(schema);
    }
    sql_bind(expr, &(SqlScope){schema->dialect, columns, table->column_count}, &schema->arena);
}

SqlExpr *db_table_parse(DbSchema *schema, const DbTable *table, const char *text, GError **error)
{
    SqlExpr *expr = sql_parse_expr(schema->dialect, text, &schema->arena, error);
    if (expr)
        db_table_bind(schema, table, expr);
    return expr;
}

static SqlExpr *parse_if_possible(DbSchema *schema, const DbTable *table, const char *text)
{
    return text ? db_table_parse(schema, table, text, NULL) : NULL;
}

typedef struct {
    DbSchema *schema;
    DbTable *table;
    bool *started; /* by column */
} Computed;

static void bind_computed(Computed *computed, size_t index);

static bool bind_computed_operand(const SqlExpr *expr, void *data)
{
    Computed *computed = data;
    for (size_t i = 0; expr->kind == SQL_EXPR_COLUMN && i < computed->table->column_count; i++)
        if (g_ascii_strcasecmp(expr->name, computed->table->columns[i].name) == 0)
            bind_computed(computed, i);
    return true;
}

/* A computed column may use others, even later ones, which must be bound before it. */
static void bind_computed(Computed *computed, size_t index)
{
    DbColumn *column = &computed->table->columns[index];
    if (!column->generated_text || computed->started[index])
        return;
    computed->started[index] = true;
    DbSchema *schema = computed->schema;
    SqlExpr *expr = sql_parse_expr(schema->dialect, column->generated_text, &schema->arena, NULL);
    if (!expr)
        return;
    sql_expr_walk(expr, bind_computed_operand, computed);
    db_table_bind(schema, computed->table, expr);
    column->generated_expr = expr;
}

static void parse_expressions(DbSchema *schema, DbTable *table)
{
    Computed computed = {schema, table, arena_new(&schema->arena, bool, table->column_count)};
    for (size_t i = 0; i < table->column_count; i++)
        bind_computed(&computed, i);
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i].default_expr = parse_if_possible(schema, table, table->columns[i].default_text);
    for (guint i = 0; i < table->checks->len; i++) {
        DbCheck *check = table->checks->pdata[i];
        check->expr = parse_if_possible(schema, table, check->text);
    }
    for (guint i = 0; i < table->keys->len; i++) {
        DbKey *key = table->keys->pdata[i];
        key->where_expr = parse_if_possible(schema, table, key->where_text);
        for (size_t p = 0; p < key->part_count; p++)
            if (key->parts[p].column < 0)
                key->parts[p].expr = parse_if_possible(schema, table, key->parts[p].text);
    }
}

static int compare_tables(const void *a, const void *b)
{
    return strcmp((*(DbTable *const *)a)->label, (*(DbTable *const *)b)->label);
}

/* Every kind of constraint, and a trigger, starts with its name. */
static int compare_names(const void *a, const void *b)
{
    return g_strcmp0(**(const char *const *const *)a, **(const char *const *const *)b);
}

static int compare_keys(const void *a, const void *b)
{
    int order = (*(DbKey *const *)b)->primary - (*(DbKey *const *)a)->primary;
    return order ? order : compare_names(a, b);
}

void db_schema_finish(DbSchema *schema)
{
    g_ptr_array_sort(schema->tables, compare_tables);
    for (guint t = 0; t < schema->tables->len; t++) {
        DbTable *table = schema->tables->pdata[t];
        table->index = (int)t;
        for (size_t i = 0; i < table->column_count; i++)
            table->columns[i].index = (int)i;
        g_ptr_array_sort(table->keys, compare_keys);
        g_ptr_array_sort(table->foreign_keys, compare_names);
        g_ptr_array_sort(table->checks, compare_names);
        g_ptr_array_sort(table->triggers, compare_names);
        table->bookkeeping = db_table_is_bookkeeping(table);
        parse_expressions(schema, table);
    }
}

typedef int (*Compare)(const char *, const char *);

static bool has_full_name(const DbTable *table, const char *name, Compare compare)
{
    g_autofree char *full =
        table->schema && strchr(name, '.') ? g_strconcat(table->schema, ".", table->name, NULL) : NULL;
    return compare(table->label, name) == 0 || (full && compare(full, name) == 0);
}

static bool has_bare_name(const DbTable *table, const char *name, Compare compare)
{
    return compare(table->name, name) == 0;
}

static char *suggest(const char *name, GPtrArray *candidates)
{
    g_ptr_array_add(candidates, NULL);
    return text_suggest(name, (const char *const *)candidates->pdata);
}

static int compare_label(const void *label, const void *table)
{
    return strcmp(label, (*(DbTable *const *)table)->label);
}

const DbTable *db_find_namesake(const DbSchema *schema, const char *label)
{
    const GPtrArray *tables = schema->tables;
    DbTable **found =
        tables->len ? bsearch(label, tables->pdata, tables->len, sizeof(void *), compare_label) : NULL;
    return found ? *found : NULL;
}

const DbColumn *db_column_in(const DbTable *table, const DbColumn *column)
{
    /* It is most likely in the same place, or just after. */
    for (size_t i = 0; table && i < table->column_count; i++) {
        const DbColumn *other = &table->columns[((size_t)column->index + i) % table->column_count];
        if (g_str_equal(other->name, column->name))
            return other;
    }
    return NULL;
}

DbTable *db_schema_find(const DbSchema *schema, const char *name, GError **error)
{
    /* Only a name with a dot can be the label of two tables. */
    const DbTable *exact = strchr(name, '.') ? NULL : db_find_namesake(schema, name);
    if (exact)
        return (DbTable *)exact;
    static const struct {
        bool (*matches)(const DbTable *, const char *, Compare);
        Compare compare;
    } ways[] = {{has_full_name, strcmp},
                {has_bare_name, strcmp},
                {has_full_name, g_ascii_strcasecmp},
                {has_bare_name, g_ascii_strcasecmp}};

    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++) {
        DbTable *found = NULL;
        for (guint i = 0; i < schema->tables->len; i++) {
            DbTable *table = schema->tables->pdata[i];
            if (!ways[way].matches(table, name, ways[way].compare))
                continue;
            if (found) {
                error_set(error, ERROR_INPUT, "\"%s\" could be the table \"%s\" or \"%s\"; name one of them",
                          name, found->label, table->label);
                return NULL;
            }
            found = table;
        }
        if (found)
            return found;
    }
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; error && i < schema->tables->len; i++)
        g_ptr_array_add(labels, (void *)((DbTable *)schema->tables->pdata[i])->label);
    g_autofree char *hint = suggest(name, labels);
    error_set(error, ERROR_INPUT, "there is no table \"%s\"%s", name, hint);
    return NULL;
}

DbColumn *db_table_find(const DbTable *table, const char *name, GError **error)
{
    DbColumn *similar = NULL;
    size_t similar_count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (g_str_equal(table->columns[i].name, name))
            return &table->columns[i];
        if (g_ascii_strcasecmp(table->columns[i].name, name) == 0) {
            similar = &table->columns[i];
            similar_count++;
        }
    }
    if (similar_count == 1)
        return similar;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; error && i < table->column_count; i++)
        g_ptr_array_add(names, (void *)table->columns[i].name);
    g_autofree char *hint = suggest(name, names);
    error_set(error, ERROR_INPUT, "the table \"%s\" has no column \"%s\"%s", table->label, name, hint);
    return NULL;
}

const DbKey *db_table_primary_key(const DbTable *table)
{
    for (guint i = 0; i < table->keys->len; i++)
        if (((DbKey *)table->keys->pdata[i])->primary)
            return table->keys->pdata[i];
    return NULL;
}

bool db_table_has_trigger(const DbTable *table, unsigned events)
{
    FOR_EACH(const DbTrigger, trigger, table->triggers)
        if (trigger->events & events)
            return true;
    return false;
}

DbColumnList db_key_columns(const DbKey *key, Arena *arena)
{
    size_t count = key ? key->part_count : 0;
    DbColumnList columns = {arena_new(arena, int, count + 1), count};
    for (size_t i = 0; i < count; i++)
        columns.at[i] = key->parts[i].column;
    return columns;
}

bool db_key_contains(const DbKey *key, int column)
{
    for (size_t i = 0; key && i < key->part_count; i++)
        if (key->parts[i].column == column)
            return true;
    return false;
}

bool db_columns_contain(const DbColumnList *list, int column)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i] == column)
            return true;
    return false;
}

void db_append_columns(GString *out, SqlDialect dialect, const DbTable *table, const DbColumnList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (i)
            g_string_append(out, ", ");
        sql_append_name(out, dialect, table->columns[list->at[i]].name);
    }
}
