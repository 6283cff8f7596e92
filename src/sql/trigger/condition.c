/* Turns a body's tests into conditions on the new row, working out the parts that are constant on INSERT. */
#include "sql/eval.h"
#include "sql/trigger/reader.h"

enum { LONGEST_CONDITION = 16384 };

bool condition_is(const char *condition, const char *constant)
{
    return strcmp(condition, constant) == 0;
}

static const char *join(Reader *reader, const char *a, const char *keyword, const char *b)
{
    if (strlen(a) + strlen(b) > LONGEST_CONDITION)
        return NEVER;
    return arena_printf(&reader->scratch, "%s %s %s", a, keyword, b);
}

/* Every condition binds at least as tightly as AND. */
const char *condition_and(Reader *reader, const char *a, const char *b)
{
    if (condition_is(a, NEVER) || condition_is(b, ALWAYS))
        return a;
    return condition_is(b, NEVER) || condition_is(a, ALWAYS) ? b : join(reader, a, "AND", b);
}

const char *condition_or(Reader *reader, const char *a, const char *b)
{
    if (condition_is(a, ALWAYS) || condition_is(b, NEVER))
        return a;
    if (condition_is(b, ALWAYS) || condition_is(a, NEVER))
        return b;
    const char *either = join(reader, a, "OR", b);
    return condition_is(either, NEVER) ? a : arena_printf(&reader->scratch, "(%s)", either);
}

bool is_new_column(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_COLUMN && expr->qualifier &&
           g_ascii_strcasecmp(expr->qualifier, "new") == 0;
}

static const SqlValue *constant_of(const SqlExpr *expr)
{
    if (expr->kind == SQL_EXPR_CAST && strcmp(expr->name, "text") == 0)
        expr = expr->args[0];
    return expr->kind == SQL_EXPR_LITERAL ? &expr->value : NULL;
}

static bool is_null(const SqlValue *value)
{
    return value && value->kind == SQL_NULL;
}

/* Only what tests of TG_OP and OLD need. Other engines compare text by a collation. */
static SqlTruth constant_equality(const Reader *reader, const SqlExpr *left, const SqlExpr *right)
{
    const SqlValue *a = constant_of(left), *b = constant_of(right);
    if (is_null(a) || is_null(b))
        return SQL_UNKNOWN;
    if (!a || !b || a->kind != SQL_TEXT || b->kind != SQL_TEXT || reader->dialect != SQL_POSTGRES)
        return SQL_UNDECIDED;
    return sql_value_compare(a, b) == 0 ? SQL_TRUE : SQL_FALSE;
}

static SqlTruth constant_membership(const Reader *reader, const SqlExpr *value, SqlExpr **list, size_t count)
{
    unsigned seen = SQL_FALSE;
    for (size_t i = 0; i < count; i++)
        seen |= constant_equality(reader, value, list[i]);
    return seen & SQL_TRUE        ? SQL_TRUE
           : seen & SQL_UNDECIDED ? SQL_UNDECIDED
           : seen & SQL_UNKNOWN   ? SQL_UNKNOWN
                                  : SQL_FALSE;
}

/* Swaps true and false in a set of truths. */
static unsigned negated_if(bool negated, unsigned truths)
{
    bool has_one = !(truths & SQL_TRUE) != !(truths & SQL_FALSE);
    return negated && has_one ? truths ^ (SQL_TRUE | SQL_FALSE) : truths;
}

static unsigned constant_truth(const Reader *reader, const SqlExpr *expr)
{
    SqlExpr **args = expr->args;
    switch (expr->kind) {
    case SQL_EXPR_LITERAL:
        if (expr->value.kind == SQL_BOOL || expr->value.kind == SQL_INT)
            return expr->value.integer ? SQL_TRUE : SQL_FALSE;
        return is_null(&expr->value) ? SQL_UNKNOWN : SQL_UNDECIDED;
    case SQL_EXPR_COMPARE: {
        SqlTruth equal = constant_equality(reader, args[0], args[1]);
        bool decides = equal == SQL_UNKNOWN || expr->op == SQL_OP_EQ || expr->op == SQL_OP_NE;
        return decides ? negated_if(expr->op == SQL_OP_NE, equal) : SQL_UNDECIDED;
    }
    case SQL_EXPR_IS: {
        const SqlValue *a = constant_of(args[0]), *b = constant_of(args[1]);
        if (!a || !b || (!is_null(a) && !is_null(b)))
            return SQL_UNDECIDED;
        return negated_if(expr->negated, a->kind == b->kind ? SQL_TRUE : SQL_FALSE);
    }
    case SQL_EXPR_IN:
        if (expr->select)
            return SQL_UNDECIDED;
        return negated_if(expr->negated, constant_membership(reader, args[0], args + 1, expr->arg_count - 1));
    case SQL_EXPR_ANY:
        if (expr->select || expr->op != SQL_OP_EQ || args[1]->kind != SQL_EXPR_ARRAY)
            return SQL_UNDECIDED;
        return constant_membership(reader, args[0], args[1]->args, args[1]->arg_count);
    default:
        return SQL_UNDECIDED;
    }
}

static bool find_parameter(const SqlExpr *expr, void *found)
{
    *(bool *)found |= expr->kind == SQL_EXPR_PARAMETER;
    return true;
}

/* Outside subqueries, a name that is no column of NEW is a variable that we missed. */
static bool has_stray_name(const SqlExpr *expr)
{
    for (size_t i = 0; i < expr->arg_count; i++)
        if (has_stray_name(expr->args[i]))
            return true;
    return expr->kind == SQL_EXPR_STAR || (expr->kind == SQL_EXPR_COLUMN && !is_new_column(expr));
}

static const char *implying_leaf(Reader *reader, const SqlExpr *expr, unsigned wanted)
{
    unsigned truth = constant_truth(reader, expr);
    if (truth != SQL_UNDECIDED)
        return truth & wanted ? ALWAYS : NEVER;
    bool unreadable = has_stray_name(expr);
    sql_expr_walk(expr, find_parameter, &unreadable);
    if (unreadable)
        return NEVER;
    if (expr->kind == SQL_EXPR_IS || expr->kind == SQL_EXPR_EXISTS)
        wanted &= ~(unsigned)SQL_UNKNOWN;
    const char *suffix = !(wanted & SQL_UNKNOWN) ? "" : wanted & SQL_TRUE ? " IS NOT FALSE" : " IS NOT TRUE";
    if (wanted == SQL_TRUE && expr->kind != SQL_EXPR_BINARY)
        return reader_text(reader, sql_expr_span(expr));
    return arena_printf(&reader->scratch, "%s(%.*s)%s", wanted == SQL_FALSE ? "NOT " : "", (int)expr->length,
                        expr->start, suffix);
}

/* A condition under which the truth of `expr` is in `wanted`, which holds one of true and false. */
static const char *implying(Reader *reader, const SqlExpr *expr, unsigned wanted)
{
    if (expr->kind == SQL_EXPR_NOT)
        return implying(reader, expr->args[0], negated_if(true, wanted));
    if (expr->kind != SQL_EXPR_AND && expr->kind != SQL_EXPR_OR)
        return implying_leaf(reader, expr, wanted);
    bool needs_all = (expr->kind == SQL_EXPR_AND) == ((wanted & SQL_TRUE) != 0);
    const char *condition = needs_all ? ALWAYS : NEVER;
    for (size_t i = 0; i < expr->arg_count; i++)
        condition = (needs_all ? condition_and : condition_or)(reader, condition,
                                                               implying(reader, expr->args[i], wanted));
    return condition;
}

Test condition_test(Reader *reader, const char *sql)
{
    const SqlExpr *expr =
        sql_parse_expr(reader->dialect, variables_replace(reader, sql), &reader->scratch, NULL);
    if (!expr)
        return (Test){NEVER, NEVER};
    return (Test){implying(reader, expr, SQL_TRUE), implying(reader, expr, SQL_FALSE | SQL_UNKNOWN)};
}
