#include "inputs/statements.h"

#include "base/error.h"
#include "db/resolve.h"
#include "store/statements.h"

static bool is_value(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_LITERAL && expr->value.kind != SQL_NULL;
}

static bool collect_compared(const SqlExpr *expr, void *values)
{
    bool compares = expr->kind == SQL_EXPR_COMPARE || expr->kind == SQL_EXPR_BETWEEN ||
                    expr->kind == SQL_EXPR_IN || expr->kind == SQL_EXPR_MATCH;
    size_t count = expr->kind == SQL_EXPR_MATCH ? 2 : expr->arg_count;
    for (size_t i = 1; compares && !is_value(expr->args[0]) && i < count; i++) {
        const SqlExpr *side = expr->args[i]->kind == SQL_EXPR_CAST ? expr->args[i]->args[0] : expr->args[i];
        if (is_value(side) && side->start == expr->args[i]->start)
            g_ptr_array_add(values, (void *)side);
    }
    return expr->kind != SQL_EXPR_CASE;
}

/* Many drivers put the values into the text. */
static const char *with_parameters(const DbSchema *schema, const char *sql, Arena *arena)
{
    const SqlStatement *statement = sql_parse_statement(schema->dialect, sql, arena, NULL);
    const DbResolved *resolved = statement ? db_resolve(schema, statement, arena) : NULL;
    if (!resolved || resolved->parameters->count)
        return sql;
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    FOR_EACH(const DbStore, store, resolved->stores)
        if (is_value(store->value))
            g_ptr_array_add(values, (void *)store->value);
    sql_statement_walk(statement, collect_compared, values);
    SqlRewrite *rewrite = sql_rewrite_new(schema->dialect, statement, arena);
    FOR_EACH(const SqlExpr, value, values)
        sql_rewrite_replace(rewrite, sql_expr_span(value), arena_printf(arena, ":v%u", value_at + 1));
    return sql_rewrite_statement(rewrite);
}

bool statements_recorded(const DbSchema *schema, GPtrArray *statements, Arena *arena, GError **error)
{
    g_autofree char *path = store_path(1, 1);
    g_autoptr(Store) store = store_open(path, false, error);
    if (!store)
        return false;
    const GPtrArray *recorded = store_statements(store, arena);
    GHashTable *taken = arena_name_map(arena);
    FOR_EACH(const StoreStatement, statement, recorded)
        if (statement->scored)
            statements_add(statements, taken,
                           statement->file ? arena_printf(arena, "%s:%d", statement->file, statement->line)
                                           : statement->key,
                           with_parameters(schema, statement->text, arena), arena);
    return store_check(store, error);
}
