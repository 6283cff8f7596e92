/* Runs bound expressions, and hands their results out in the kinds that sql/value.h knows. */
#include "sql/eval/node.h"

bool sql_is_supported(const SqlExpr *expr)
{
    return expr->binding && expr->binding->supported;
}

static SqlEvalStatus publish(Arena *arena, SqlValue *value)
{
    switch (value->kind) {
    case SQL_NUMBER:
        return eval_known_if(
            sql_value_parse(eval_type_described(TYPE_NUMERIC), value->bytes, value->length, arena, value));
    case SQL_INTERVAL:
        value->scale = 0;
        return eval_known_if(value->length == 0);
    case KIND_ARRAY:
        return eval_write_array(arena, value);
    case KIND_RANGE:
        return eval_write_range(arena, value);
    default:
        return SQL_EVAL_OK;
    }
}

SqlEvalStatus sql_eval(const SqlExpr *expr, const SqlEvalContext *context, SqlValue *result)
{
    if (!expr->binding)
        return SQL_EVAL_UNKNOWN;
    SqlValue value; /* `result` may lie in the row */
    TRY(eval_node(expr->binding, context, &value));
    TRY(publish(context->scratch, &value));
    *result = value;
    return SQL_EVAL_OK;
}

SqlTruth sql_eval_truth(const SqlExpr *expr, const SqlEvalContext *context)
{
    SqlValue value;
    SqlEvalStatus status = expr->binding ? eval_node(expr->binding, context, &value) : SQL_EVAL_UNKNOWN;
    if (G_UNLIKELY(status != SQL_EVAL_OK))
        return status == SQL_EVAL_ERROR ? SQL_RAISES : SQL_UNDECIDED;
    if (value.kind == SQL_NULL)
        return SQL_UNKNOWN;
    if (G_LIKELY(value.kind <= SQL_DECIMAL))
        return value.integer ? SQL_TRUE : SQL_FALSE;
    if (value.kind == SQL_REAL)
        return value.real != 0 ? SQL_TRUE : SQL_FALSE;
    return SQL_UNDECIDED;
}

const char *sql_match_regex(const SqlExpr *match)
{
    if (match->kind != SQL_EXPR_MATCH || !match->binding)
        return NULL;
    return eval_match_regex(match->negated ? match->binding->args[0] : match->binding);
}
