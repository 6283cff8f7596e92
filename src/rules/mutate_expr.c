/* The mutants of expressions. */
#include "rules/mutator.h"
#include "rules/proof.h"
#include "sql/format.h"

enum { MOST_OTHER_COLUMNS = 3, MOST_PROVEN_OPERANDS = 20 };

static const char *const comparisons[] = {[SQL_OP_EQ] = "=", "<>", "<", "<=", ">", ">="};

/* Puts any expression in the place of `expr`. */
G_GNUC_PRINTF(6, 7)
static void replace(Mutator *mutator, const char *op, int place, int variant, const SqlExpr *expr,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mutator_add(mutator, (Change){op, place, variant, sql_expr_span(expr),
                                  arena_printf(&mutator->subject->arena, "(%s)", text), text});
}

static Situation any_row(const Mutator *mutator)
{
    const Block *block = mutator->block;
    return (Situation){.block = block,
                       .from = "",
                       .is_partial = mutator->in_join,
                       .group = block->query->group.count ? "keys" : ""};
}

/* Whether `left op right` is never true. */
static bool never(Mutator *mutator, const SqlExpr *left, SqlOp op, const SqlExpr *right)
{
    Subject *subject = mutator->subject;
    if (!mutator->block)
        return false;
    SqlExpr *comparison = expr_pair(&subject->arena, SQL_EXPR_COMPARE, left, right);
    comparison->op = op;
    Situation situation = situation_with_text(subject, any_row(mutator), "", SQL_TRUE, comparison);
    return proof_impossible(subject, &situation);
}

/* The bits of less, equal and greater. */
static unsigned accepted_by(SqlOp op)
{
    return (const unsigned[]){[SQL_OP_EQ] = 2, 5, 1, 3, 4, 6}[op];
}

static void mutate_comparison(Mutator *mutator, int place, const SqlExpr *expr)
{
    static const SqlOp strictness[] = {[SQL_OP_LT] = SQL_OP_LE, SQL_OP_LT, SQL_OP_GE, SQL_OP_GT};
    const SqlExpr *left = expr->args[0], *right = expr->args[1];
    unsigned possible = !never(mutator, left, SQL_OP_LT, right) +
                        2 * !never(mutator, left, SQL_OP_EQ, right) +
                        4 * !never(mutator, left, SQL_OP_GT, right);
    for (SqlOp op = SQL_OP_EQ; op <= SQL_OP_GE; op++) {
        const char *name = op == sql_op_negated(expr->op) ? "negate"
                           : op == strictness[expr->op]   ? "boundary"
                                                          : "relational";
        if ((accepted_by(op) ^ accepted_by(expr->op)) & possible)
            replace(mutator, name, place, (int)op, expr, "%s %s %s", mutator_operand(mutator, left),
                    comparisons[op], mutator_operand(mutator, right));
    }
}

static void mutate_between(Mutator *mutator, int place, const SqlExpr *expr)
{
    const SqlExpr *value = expr->args[0];
    if (mutator_has_parameter(mutator, sql_expr_span(value)))
        return;
    const char *text = mutator_operand(mutator, value);
    for (int end = 0; end < 2; end++)
        if (!never(mutator, value, SQL_OP_EQ, expr->args[1 + end]))
            replace(mutator, "boundary", place, end, expr, "%s%s %s %s AND %s %s %s%s",
                    expr->negated ? "NOT (" : "", text, end ? ">=" : ">",
                    mutator_operand(mutator, expr->args[1]), text,
                    end ? "<" : "<=", mutator_operand(mutator, expr->args[2]), expr->negated ? ")" : "");
}

static const char *concatenation(const Mutator *mutator, const char *left, const char *right)
{
    Arena *arena = &mutator->subject->arena;
    return sql_is_mysql_family(mutator->subject->dialect) ? arena_printf(arena, "concat(%s, %s)", left, right)
                                                          : arena_printf(arena, "(%s || %s)", left, right);
}

static void mutate_like(Mutator *mutator, int place, const SqlExpr *expr)
{
    const SqlExpr *pattern = expr->args[1];
    const char *text = mutator_operand(mutator, pattern);
    const SqlValue *known = pattern->value.kind == SQL_TEXT && pattern->value.length ? &pattern->value : NULL;
    for (int end = 0; end < 2; end++)
        if (!known || known->bytes[end ? known->length - 1 : 0] != '%')
            replace(mutator, "like", place, end, expr, "%s",
                    mutator_splice(mutator, sql_expr_span(expr), sql_expr_span(pattern),
                                   concatenation(mutator, end ? text : "'%'", end ? "'%'" : text)));
    if (expr->arg_count == 2 && (!known || strpbrk(known->bytes, "%_")))
        replace(mutator, "like", place, 2, expr, "%s %s %s", mutator_operand(mutator, expr->args[0]),
                expr->negated ? "<>" : "=", text);
}

static void mutate_quantifier(Mutator *mutator, int place, const SqlExpr *expr)
{
    const char *after = expr->keyword.start + expr->keyword.length;
    SqlLexer lexer =
        sql_lexer(mutator->subject->dialect, after, (size_t)(expr->start + expr->length - after));
    SqlToken word = sql_lex(&lexer);
    if (sql_token_in(word, "any some all"))
        replace(mutator, "quantifier", place, 0, expr, "%s",
                mutator_splice(mutator, sql_expr_span(expr), (SqlSpan){word.start, word.length},
                               expr->kind == SQL_EXPR_ANY ? "ALL" : "ANY"));
}

static void mutate_predicate(Mutator *mutator, int place, const SqlExpr *expr)
{
    const char *text = mutator_text(mutator, sql_expr_span(expr));
    if (expr->kind == SQL_EXPR_COMPARE)
        mutate_comparison(mutator, place, expr);
    else
        replace(mutator, "negate", place, 0, expr, "NOT (%s)", text);
    if (expr->kind == SQL_EXPR_BETWEEN)
        mutate_between(mutator, place, expr);
    else if (expr->kind == SQL_EXPR_MATCH && expr->match <= SQL_MATCH_ILIKE)
        mutate_like(mutator, place, expr);
    else if (expr->kind == SQL_EXPR_ANY || expr->kind == SQL_EXPR_ALL)
        mutate_quantifier(mutator, place, expr);
    const SqlExpr *column = expr->arg_count && expr->kind != SQL_EXPR_IS ? expr->args[0] : NULL;
    if (column && column->kind == SQL_EXPR_COLUMN && subject_field(mutator->subject, column)->nullable)
        replace(mutator, "null-passes", place, 0, expr, "%s OR %s IS NULL", text,
                mutator_operand(mutator, column));
}

/* Drops one operand of `parent`, or with no parent the whole condition, unless the others imply it. The
 * condition stays in the text, for its parameters. */
static void drop_condition(Mutator *mutator, int place, const SqlExpr *parent, size_t index,
                           const SqlExpr *condition)
{
    Subject *subject = mutator->subject;
    bool in_or = parent && parent->kind == SQL_EXPR_OR;
    if (mutator->block && (!parent || parent->arg_count <= MOST_PROVEN_OPERANDS)) {
        Situation deciding =
            situation_with(subject, any_row(mutator), condition, in_or ? NOT_FALSE : NOT_TRUE);
        for (size_t i = 0; parent && i < parent->arg_count; i++)
            if (i != index)
                deciding = situation_with(subject, deciding, parent->args[i], in_or ? NOT_TRUE : NOT_FALSE);
        if (proof_impossible(subject, &deciding))
            return;
    }
    const char *text = arena_printf(&subject->arena, "(%s %s)", in_or ? "1 = 0 AND" : "1 = 1 OR",
                                    mutator_operand(mutator, condition));
    mutator_add(mutator, (Change){"drop-condition", place, (int)index, sql_expr_span(condition), text,
                                  in_or ? "(never)" : "(always)"});
}

static void mutate_logic(Mutator *mutator, int place, const SqlExpr *expr)
{
    g_autoptr(GString) swapped = g_string_new(NULL);
    for (size_t i = 0; i < expr->arg_count; i++) {
        const SqlExpr *part = expr->args[i];
        bool binds_tighter = part->kind >= SQL_EXPR_NOT && part->kind <= SQL_EXPR_MATCH;
        g_string_append(swapped, !i ? "" : expr->kind == SQL_EXPR_AND ? " OR " : " AND ");
        g_string_append(swapped, binds_tighter ? mutator_text(mutator, sql_expr_span(part))
                                               : mutator_operand(mutator, part));
        drop_condition(mutator, place, expr, i, part);
    }
    replace(mutator, "and-or", place, 0, expr, "%s", swapped->str);
}

static bool is_numeric(const SqlType *type)
{
    return type && type->kind >= SQL_TYPE_INTEGER && type->kind <= SQL_TYPE_FLOAT;
}

static void mutate_arithmetic(Mutator *mutator, int place, const SqlExpr *expr)
{
    static const char *const swapped[] = {[SQL_OP_ADD] = "-", "+", "/", "*", "*"};
    const SqlExpr *right = expr->args[1];
    const SqlType *type = subject_field(mutator->subject, right)->type;
    bool is_neutral = right->value.kind == SQL_INT && expr->op != SQL_OP_MODULO &&
                      right->value.integer == (expr->op >= SQL_OP_MULTIPLY);
    if (!is_neutral && (!type || is_numeric(type) || type->kind == SQL_TYPE_INTERVAL))
        replace(mutator, "arithmetic", place, 0, expr, "%s %s %s", mutator_operand(mutator, expr->args[0]),
                swapped[expr->op], mutator_operand(mutator, right));
}

static void mutate_aggregate(Mutator *mutator, int place, const SqlExpr *call)
{
    static const char *const swaps[][2] = {
        {"min", "max"}, {"max", "min"}, {"sum", "avg"}, {"avg", "sum"}, {"total", "avg"}};
    const Subject *subject = mutator->subject;
    const Block *block = mutator->block;
    SqlSpan whole = sql_expr_span(call);
    SqlExpr *value = call->arg_count == 1 && call->args[0]->kind != SQL_EXPR_STAR ? call->args[0] : NULL;
    if (!value || !block || call->qualifier)
        return;
    bool is_single = proof_unique(subject, block, true, NULL, 0);
    bool is_extreme = sql_is_call(call, "min max"),
         is_distinct = call->detail && call->detail->distinct.length;
    for (size_t i = 0; i < G_N_ELEMENTS(swaps); i++)
        if (sql_is_call(call, swaps[i][0]) && !is_single &&
            !(is_extreme && proof_determined(subject, block, value)))
            replace(mutator, "aggregate", place, 0, call, "%s%.*s", swaps[i][1],
                    (int)(call->length - call->keyword.length), call->start + call->keyword.length);
    if (sql_is_call(call, "count sum avg total") && !proof_distinct(subject, block, value)) {
        const char *distinct = arena_printf(&mutator->subject->arena, "DISTINCT %s",
                                            mutator_text(mutator, sql_expr_span(value)));
        if (is_distinct)
            replace(mutator, "distinct", place, 0, call, "%s",
                    mutator_splice(mutator, whole, call->detail->distinct, ""));
        else if (value->start[-1] == '(' && value->start == call->keyword.start + call->keyword.length + 1)
            replace(mutator, "add-distinct", place, 0, call, "%s",
                    mutator_splice(mutator, whole, sql_expr_span(value), distinct));
    }
    if (sql_is_call(call, "count") && !call->detail && subject_field(subject, value)->nullable &&
        !mutator_has_parameter(mutator, whole))
        replace(mutator, "count-nulls", place, 0, call, "count(*)");
}

static void mutate_coalesce(Mutator *mutator, int place, const SqlExpr *call)
{
    const SqlExpr *first = call->args[0];
    SqlSpan whole = sql_expr_span(call), value = sql_expr_span(first);
    if (!subject_field(mutator->subject, first)->nullable || mutator_has_parameter(mutator, value))
        return;
    const char *text = arena_printf(&mutator->subject->arena, "CASE WHEN %s IS NOT NULL THEN %s END",
                                    mutator_operand(mutator, first), mutator_text(mutator, whole));
    mutator_add(mutator, (Change){"coalesce", place, 0, whole, text, mutator_text(mutator, value)});
}

static void mutate_column(Mutator *mutator, int place, const SqlExpr *column)
{
    const DbField *field = subject_field(mutator->subject, column);
    if (!field->source || !field->source->table || !field->source->name || mutator->keeps_columns)
        return;
    int added = 0;
    FOR_EACH(const DbField, other, field->source->fields) {
        if (other->column == field->column || other->type->kind != field->type->kind ||
            (other->type->kind > SQL_TYPE_UUID &&
             g_strcmp0(other->type->declared, field->type->declared) != 0) ||
            ++added > MOST_OTHER_COLUMNS)
            continue;
        g_autoptr(GString) name = g_string_new(NULL);
        sql_append_name(name, mutator->subject->dialect, field->source->name);
        sql_append_name(g_string_append_c(name, '.'), mutator->subject->dialect, other->name);
        replace(mutator, "column", place, (int)other_at, column, "%s", name->str);
    }
}

static void mutate_value(Mutator *mutator, int place, const SqlExpr *parent, size_t index)
{
    const SqlExpr *value = parent->args[index];
    const SqlType *type = subject_field(mutator->subject, value)->type;
    const SqlType *met = index ? subject_field(mutator->subject, parent->args[0])->type : NULL;
    bool is_compared = parent->kind == SQL_EXPR_COMPARE || parent->kind == SQL_EXPR_BETWEEN;
    const char *text = mutator_text(mutator, sql_expr_span(value));
    if (is_numeric(type) && (is_compared || parent->kind == SQL_EXPR_BINARY || parent->kind == SQL_EXPR_CASE))
        replace(mutator, "value", place, (int)index, value, "%s + 1", text);
    else if (is_compared && met && met->kind == SQL_TYPE_TEXT && !expr_is_null(value))
        replace(mutator, "value", place, (int)index, value, "%s", concatenation(mutator, text, "'x'"));
}

static void mutate_node(Mutator *mutator, int place, const SqlExpr *expr)
{
    if ((expr->kind >= SQL_EXPR_COMPARE && expr->kind <= SQL_EXPR_MATCH) || expr->kind == SQL_EXPR_EXISTS)
        mutate_predicate(mutator, place, expr);
    else if (expr->kind == SQL_EXPR_AND || expr->kind == SQL_EXPR_OR)
        mutate_logic(mutator, place, expr);
    else if (expr->kind == SQL_EXPR_BINARY && expr->op >= SQL_OP_ADD && expr->op <= SQL_OP_MODULO)
        mutate_arithmetic(mutator, place, expr);
    else if (expr->kind == SQL_EXPR_COLUMN)
        mutate_column(mutator, place, expr);
    else if (db_is_aggregate(expr))
        mutate_aggregate(mutator, place, expr);
    else if (sql_is_call(expr, "coalesce ifnull") && expr->arg_count > 1)
        mutate_coalesce(mutator, place, expr);
}

/* The elements of lists are left aside, since their number differs between the texts of a shape. So is the
 * subject of a simple CASE, which its arms share. */
void mutate_expr(Mutator *mutator, const SqlExpr *expr)
{
    if (!expr || expr_is_value(expr) || expr->kind == SQL_EXPR_ARRAY || mutator->mutants->len >= MUTANTS_MOST)
        return;
    int place = expr->kind == SQL_EXPR_UNARY ? 0 : ++mutator->places; /* -1 is a literal, but -? is not */
    bool is_arm = sql_is_simple_arm(expr), kept_columns = mutator->keeps_columns;
    if (!is_arm)
        mutate_node(mutator, place, expr);
    mutator->keeps_columns &= !db_is_aggregate(expr);
    for (size_t i = is_arm; i < (expr->kind == SQL_EXPR_IN ? 1 : expr->arg_count); i++) {
        if (expr_is_value(expr->args[i]))
            mutate_value(mutator, place, expr, i);
        mutate_expr(mutator, expr->args[i]);
    }
    if (expr->detail)
        mutate_condition(mutator, expr->detail->filter.expr);
    mutator->keeps_columns = kept_columns;
}

void mutate_condition(Mutator *mutator, const SqlExpr *condition)
{
    if (condition && condition->kind != SQL_EXPR_AND)
        drop_condition(mutator, ++mutator->places, NULL, 0, condition);
    mutate_expr(mutator, condition);
}
