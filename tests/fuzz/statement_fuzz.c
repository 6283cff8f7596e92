#include "sql/statement.h"

static bool check_span(const SqlExpr *expr, void *whole)
{
    const SqlSpan *span = whole;
    g_assert(expr->start >= span->start && expr->start + expr->length <= span->start + span->length);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *sql = g_strndup((const char *)data + 1, size - 1);
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    SqlStatement *statement = sql_parse_statement(data[0] % 4, sql, &arena, &error);
    g_assert(!statement != !error);
    if (statement)
        sql_statement_walk(statement, check_span, &statement->span);
    const SqlExpr *expr = sql_parse_expr(data[0] % 4, sql, &arena, NULL);
    if (expr)
        sql_expr_walk(expr, check_span, &(SqlSpan){expr->start, expr->length});
    return 0;
}
