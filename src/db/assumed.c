#include "db/assumed.h"

#include "base/error.h"

bool db_table_find_all(const DbTable *table, const GPtrArray *names, Arena *arena, DbColumnList *list,
                       GError **error)
{
    *list = (DbColumnList){arena_new(arena, int, names->len + 1), 0};
    FOR_EACH(const char, name, names) {
        const DbColumn *column = db_table_find(table, name, error);
        if (!column)
            return false;
        if (db_columns_contain(list, column->index))
            return error_set(error, ERROR_INPUT, "%s.%s is named twice", table->label, column->name);
        list->at[list->count++] = column->index;
    }
    return true;
}

bool db_table_find_referenced(const DbTable *parent, const GPtrArray *names, size_t count, Arena *arena,
                              DbColumnList *list, GError **error)
{
    const DbKey *primary = db_table_primary_key(parent);
    g_autoptr(GPtrArray) implied = g_ptr_array_new();
    for (size_t i = 0; primary && i < primary->part_count; i++)
        g_ptr_array_add(implied, (char *)parent->columns[primary->parts[i].column].name);
    if ((names->len ? names : implied)->len != count)
        return error_set(error, ERROR_INPUT, "name the %zu column(s) of %s that the key refers to", count,
                         parent->label);
    return db_table_find_all(parent, names->len ? names : implied, arena, list, error);
}

bool db_assume_unique(DbSchema *schema, const DbTable *table, const GPtrArray *names, GError **error)
{
    Arena *arena = &schema->arena;
    DbColumnList columns;
    if (!db_table_find_all(table, names, arena, &columns, error))
        return false;
    DbKey *key = arena_new(arena, DbKey, 1);
    *key = (DbKey){.parts = arena_new(arena, DbKeyPart, columns.count), .assumed = true};
    g_autoptr(GString) name = g_string_new("UNIQUE (");
    for (size_t i = 0; i < columns.count; i++) {
        const DbColumn *column = &table->columns[columns.at[i]];
        key->parts[key->part_count++] =
            (DbKeyPart){.column = column->index, .ignores_case = column->type.ignores_case};
        g_string_append_printf(name, "%s%s", i ? ", " : "", column->name);
    }
    key->name = arena_printf(arena, "%s)", name->str);
    FOR_EACH(const DbKey, other, table->keys)
        if (g_str_equal(other->name, key->name))
            return true;
    g_ptr_array_add(table->keys, key);
    return true;
}

typedef struct {
    const DbTable *table;
    GError *error;
} NameCheck;

static bool check_name(const SqlExpr *expr, void *data)
{
    NameCheck *check = data;
    if (expr->kind == SQL_EXPR_COLUMN && expr->column < 0 && !check->error)
        db_table_find(check->table, expr->name, &check->error);
    return !expr->select;
}

const DbCheck *db_assume_check(DbSchema *schema, const DbTable *table, const char *text, GError **error)
{
    FOR_EACH(const DbCheck, other, table->checks)
        if (g_str_equal(other->text, text))
            return other;
    SqlExpr *expr = db_table_parse(schema, table, text, error);
    if (!expr)
        return NULL;
    NameCheck names = {.table = table};
    sql_expr_walk(expr, check_name, &names);
    if (!error_pass(error, names.error))
        return NULL;
    DbCheck *check = arena_new(&schema->arena, DbCheck, 1);
    *check = (DbCheck){.name = arena_printf(&schema->arena, "CHECK (%s)", text),
                       .text = text,
                       .expr = expr,
                       .assumed = true};
    g_ptr_array_add(table->checks, check);
    return check;
}
