#include "inputs/statements.h"

#include "base/error.h"
#include "base/text.h"
#include "db/resolve.h"
#include "sql/script.h"
#include "store/statements.h"

enum { LARGEST_FILE = 16 << 20 };

static bool is_taken(const GPtrArray *statements, const char *name)
{
    FOR_EACH(const NamedStatement, statement, statements)
        if (g_str_equal(statement->name, name))
            return true;
    return false;
}

static void add_statement(GPtrArray *statements, const char *name, const char *sql, Arena *arena)
{
    NamedStatement statement = {name, sql};
    for (int copy = 2; is_taken(statements, statement.name); copy++)
        statement.name = arena_printf(arena, "%s (%d)", name, copy);
    g_ptr_array_add(statements, arena_copy(arena, &statement, sizeof statement));
}

/* As sqlc, aiosql and Yesql write it. */
static const char *given_name(const char *from, const char *to, Arena *arena)
{
    const char *mark = g_strrstr_len(from, to - from, "-- name:");
    const char *name = mark ? mark + strlen("-- name:") : "";
    name += strspn(name, " \t");
    size_t length = strcspn(name, " \t\n(");
    return length ? arena_strndup(arena, name, length) : NULL;
}

bool statements_read(const char *path, SqlDialect dialect, GPtrArray *statements, Arena *arena,
                     GError **error)
{
    g_autofree char *text = text_read_file(path, LARGEST_FILE, error);
    if (!text)
        return false;
    g_autoptr(GArray) parts = sql_split_script(dialect, text, strlen(text));
    const char *after = text;
    for (guint i = 0; i < parts->len; i++) {
        const SqlScriptStatement *part = &g_array_index(parts, SqlScriptStatement, i);
        const char *name = given_name(after, part->text, arena);
        after = part->text + part->length;
        if (!part->for_client)
            add_statement(statements, name ? name : arena_printf(arena, "%s:%d", path, part->line),
                          g_strchomp(arena_strndup(arena, part->text, part->length)), arena);
    }
    return true;
}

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
    FOR_EACH(const StoreStatement, statement, recorded)
        if (statement->scored)
            add_statement(statements,
                          statement->file ? arena_printf(arena, "%s:%d", statement->file, statement->line)
                                          : statement->key,
                          with_parameters(schema, statement->text, arena), arena);
    return store_check(store, error);
}
