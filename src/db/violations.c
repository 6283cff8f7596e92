#include "db/violations.h"

#include "sql/format.h"

static const char *quoted(DbSchema *schema, const char *alias, const DbTable *table, int column)
{
    GString *name = g_string_new(alias);
    sql_append_name(name, schema->dialect, table->columns[column].name);
    return arena_own(&schema->arena, g_string_free(name, FALSE), g_free);
}

static DbViolationQuery *new_query(DbSchema *schema, const DbTable *table, const char *name, const char *sql)
{
    DbViolationQuery query = {table, name, arena_strdup(&schema->arena, sql), NULL};
    return arena_copy(&schema->arena, &query, sizeof query);
}

/* `rest` follows the table's name. With no key, or no column `at_fault`, all columns are shown. */
static DbViolationQuery *select_rows(DbSchema *schema, const DbTable *table, const char *name,
                                     const char *alias, const DbColumnList *at_fault, const char *rest)
{
    const DbKey *key = db_table_primary_key(table);
    DbColumnList order = db_key_columns(key, &schema->arena);
    g_autoptr(GString) sql = g_string_new(NULL);
    for (int i = 0; i < (int)table->column_count; i++)
        if (!key || !at_fault->count || db_columns_contain(&order, i) || db_columns_contain(at_fault, i))
            sql_append_name(g_string_append(g_string_append(sql, sql->len ? ", " : "SELECT "), alias),
                            schema->dialect, table->columns[i].name);
    g_string_append_printf(sql, " FROM %s %s", table->sql_rows, rest);
    /* SQLite's order is steady without it, and it may lack the key's collation. */
    for (size_t i = 0; schema->dialect != SQL_SQLITE && i < order.count; i++)
        g_string_append_printf(sql, "%s%s", i ? ", " : " ORDER BY ",
                               quoted(schema, alias, table, order.at[i]));
    return new_query(schema, table, name, sql->str);
}

static DbViolationQuery *select_where(DbSchema *schema, const DbTable *table, const char *name,
                                      const DbColumnList *at_fault, const char *condition)
{
    g_autofree char *rest = g_strconcat("WHERE ", condition, NULL);
    DbViolationQuery *query = select_rows(schema, table, name, "", at_fault, rest);
    query->condition = condition;
    return query;
}

char *db_screening_query(const DbViolationQuery *const *queries, size_t *count)
{
    enum { MOST_CONDITIONS = 200 };
    g_autoptr(GString) cases = g_string_new(NULL);
    size_t taken = 0;
    for (; taken < MIN(*count, MOST_CONDITIONS) && queries[taken]->condition &&
           queries[taken]->table == queries[0]->table;
         taken++)
        g_string_append_printf(cases, " WHEN %s THEN 1", queries[taken]->condition);
    *count = MAX(taken, 1);
    return taken > 1 ? g_strdup_printf("SELECT 1 FROM %s WHERE CASE%s END = 1 LIMIT 1",
                                       queries[0]->table->sql_rows, cases->str)
                     : NULL;
}

/* A join, because SQLite builds a missing index for that and not for NOT EXISTS. */
static void append_parent_join(GString *sql, DbSchema *schema, const DbTable *table, const DbForeignKey *key)
{
    g_string_append_printf(sql, " LEFT JOIN %s p", key->parent->sql_rows);
    for (size_t i = 0; i < key->columns.count; i++) {
        int child = key->columns.at[i], parent = key->parent_columns.at[i];
        bool unlike = table->columns[child].type.kind != key->parent->columns[parent].type.kind;
        const char *cast = schema->dialect == SQL_POSTGRES && key->assumed && unlike ? "::text" : "";
        /* With the +, SQLite compares by the parent's affinity, as its foreign keys do. */
        g_string_append_printf(
            sql, " %s %s%s = %s%s%s", i ? "AND" : "ON", quoted(schema, "p.", key->parent, parent), cast,
            schema->dialect == SQL_SQLITE ? "+" : "", quoted(schema, "c.", table, child), cast);
    }
}

DbViolationQuery *db_orphan_query(DbSchema *schema, const DbTable *table, const DbForeignKey *key,
                                  const DbColumn *type_column, const char *type_value)
{
    bool has_parent = key->parent && key->parent_columns.count == key->columns.count;
    g_autoptr(GString) rest = g_string_new("c");
    if (has_parent)
        append_parent_join(rest, schema, table, key);
    for (size_t i = 0; i < key->columns.count; i++)
        g_string_append_printf(rest, "%s%s IS NOT NULL",
                               i == 0            ? " WHERE ("
                               : key->match_full ? " OR "
                                                 : " AND ",
                               quoted(schema, "c.", table, key->columns.at[i]));
    g_string_append_c(rest, ')');
    if (has_parent)
        g_string_append_printf(rest, " AND %s IS NULL",
                               quoted(schema, "p.", key->parent, key->parent_columns.at[0]));
    if (type_column) {
        SqlValue type = sql_text(type_value);
        g_string_append_printf(rest, " AND %s = ", quoted(schema, "c.", table, type_column->index));
        sql_append_literal(rest, schema->dialect, &type);
    }
    return select_rows(schema, table, key->name, "c.", &key->columns, rest->str);
}

static bool note_column(const SqlExpr *expr, void *data)
{
    DbColumnList *columns = data;
    if (expr->kind == SQL_EXPR_COLUMN && expr->column >= 0 && !db_columns_contain(columns, expr->column))
        columns->at[columns->count++] = expr->column;
    return !expr->select;
}

static DbViolationQuery *check_query(DbSchema *schema, const DbTable *table, const DbCheck *check)
{
    g_autofree int *room = g_new(int, table->column_count);
    DbColumnList columns = {room, 0};
    const SqlExpr *expr = check->expr ? check->expr : db_table_parse(schema, table, check->text, NULL);
    if (expr)
        sql_expr_walk(expr, note_column, &columns);
    return select_where(schema, table, check->name, &columns,
                        arena_printf(&schema->arena, "NOT (%s\n)", check->text));
}

static DbViolationQuery *duplicate_query(DbSchema *schema, const DbTable *table, const DbKey *key)
{
    g_autoptr(GString) names = g_string_new(NULL), present = g_string_new(NULL);
    for (size_t i = 0; i < key->part_count; i++) {
        const char *name = quoted(schema, "", table, key->parts[i].column);
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
        g_string_append_printf(present, "%s%s IS NOT NULL", i ? " AND " : "", name);
    }
    g_autofree char *sql = g_strdup_printf(
        "SELECT %s, count(*) AS occurrences FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1 ORDER BY %s",
        names->str, table->sql_rows, present->str, names->str, names->str);
    return new_query(schema, table, key->name, sql);
}

/* SQLite lets any value into most columns, and NULL into most primary keys. */
static void add_sqlite_column(DbSchema *schema, const DbTable *table, int index, GPtrArray *queries)
{
    Arena *arena = &schema->arena;
    const DbColumn *column = &table->columns[index];
    const DbColumnList alone = {&index, 1};
    const char *name = quoted(schema, "", table, index), *test = NULL;
    if (!column->serial && db_key_contains(db_table_primary_key(table), index))
        g_ptr_array_add(queries, select_where(schema, table, arena_printf(arena, "%s NOT NULL", column->name),
                                              &alone, arena_printf(arena, "%s IS NULL", name)));
    SqlTypeKind kind = column->type.kind;
    if (kind == SQL_TYPE_INTEGER && !column->serial)
        test = arena_printf(arena, "typeof(%s) NOT IN ('integer', 'null')", name);
    else if (kind == SQL_TYPE_FLOAT || kind == SQL_TYPE_DECIMAL)
        test = arena_printf(arena, "typeof(%s) IN ('text', 'blob')", name);
    else if (kind == SQL_TYPE_TEXT && column->type.length)
        test = arena_printf(arena, "length(%s) > %" G_GINT64_FORMAT, name, column->type.length);
    if (test)
        g_ptr_array_add(queries,
                        select_where(schema, table,
                                     arena_printf(arena, "%s %s", column->name, column->type.declared),
                                     &alone, test));
}

void db_add_violation_queries(DbSchema *schema, const DbTable *table, GPtrArray *queries)
{
    for (int i = 0; schema->dialect == SQL_SQLITE && i < (int)table->column_count; i++)
        add_sqlite_column(schema, table, i, queries);
    FOR_EACH(const DbKey, key, table->keys)
        if (key->assumed)
            g_ptr_array_add(queries, duplicate_query(schema, table, key));
    FOR_EACH(const DbCheck, check, table->checks)
        if (!check->routes)
            g_ptr_array_add(queries, check_query(schema, table, check));
    FOR_EACH(const DbCheck, check, table->dormant_checks)
        g_ptr_array_add(queries, check_query(schema, table, check));
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        g_ptr_array_add(queries, db_orphan_query(schema, table, key, NULL, NULL));
}
