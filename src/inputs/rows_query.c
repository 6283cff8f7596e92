#include "inputs/rows_query.h"

#include "inputs/relax.h"

/* From the first source on, whichever keyword leads the list. */
static const char *sources_text(const Aux *aux, const SqlRewrite *rewrite, const SqlFrom *from)
{
    const char *text = sql_rewrite_text(rewrite, from->span);
    SqlLexer lexer = sql_lexer(aux->schema->dialect, text, strlen(text));
    SqlToken first = sql_lex(&lexer);
    return sql_token_in(first, "from using into") ? first.start + first.length : text;
}

/* A job queue takes its locks in a subquery, and the search may only read. */
static SqlRewrite *without_locks(const Aux *aux, const SqlStatement *statement)
{
    SqlRewrite *rewrite = sql_rewrite_new(aux->schema->dialect, statement, aux->arena);
    const GPtrArray *selects = sql_statement_selects(statement, aux->arena);
    FOR_EACH(const SqlSelect, select, selects)
        if (select->locking.length)
            sql_rewrite_replace(rewrite, select->locking, "");
    return rewrite;
}

const char *rows_query(const Aux *aux, const SqlStatement *statement, const char *columns,
                       const char *condition)
{
    SqlRewrite *rewrite = without_locks(aux, statement);
    const char *with = sql_rewrite_text(rewrite, statement->with.span);
    if (statement->select &&
        (!statement->select->queries->rows.count || statement->kind == SQL_STATEMENT_SELECT))
        return arena_printf(aux->arena, "%s %s", with, sql_rewrite_text(rewrite, statement->select->span));
    if (statement->kind == SQL_STATEMENT_INSERT)
        return "SELECT 1";
    g_autoptr(GString) from = g_string_new(NULL);
    if (!sql_is_mysql_family(aux->schema->dialect) || !statement->from.count)
        g_string_append(from, sources_text(aux, rewrite, &statement->target));
    if (statement->from.count)
        append_part(from, ", ", "%s", sources_text(aux, rewrite, &statement->from));
    return arena_printf(aux->arena, "%s SELECT %s FROM %s WHERE %s AND %s", with, columns, from->str,
                        statement->where.expr ? sql_rewrite_operand(rewrite, statement->where.expr) : "1 = 1",
                        condition ? condition : "1 = 1");
}

const char *matches_query(const Aux *aux, const SqlStatement *statement)
{
    if (statement->kind != SQL_STATEMENT_SELECT)
        return rows_query(aux, statement, "1", NULL);
    SqlRewrite *rewrite = without_locks(aux, statement);
    const SqlSelect *select = statement->select;
    const SqlQuery *query = select->queries;
    const SqlExpr *only = query->results.count == 1 ? query->results.items->expr : NULL;
    if (select->query_count == 1 && only && only->select && !only->arg_count && !query->from.count &&
        !query->where.expr && !select->with.count) {
        select = only->select;
        query = select->queries;
    }
    if (select->query_count == 1 && query_is_grouped(query) && !query->group.count && !query->having.expr) {
        sql_rewrite_replace(rewrite, query->results.span, "1");
        sql_rewrite_replace(rewrite, select->limit.span, "");
    }
    sql_rewrite_replace(rewrite, select->order.span, "");
    return sql_rewrite_text(rewrite, select->span);
}

const char *result_table(const Aux *aux, const char *select, const DbResolved *resolved)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    FOR_EACH(const DbField, result, resolved->results) {
        if (result->expr && result->expr->kind == SQL_EXPR_STAR)
            return arena_printf(aux->arena, "WITH dbassay_result AS (%s)", select);
        append_part(columns, ", ", "c%u", result_at + 1);
    }
    return arena_printf(aux->arena, "WITH dbassay_result (%s) AS (%s)", columns->str, select);
}
