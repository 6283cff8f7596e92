/* Pushes the wanted outcomes of a condition inward, in three-valued logic, until only atoms are left. */
#include "solve/formula.h"

enum {
    DECIDED = SQL_TRUE | SQL_FALSE,
    NOT_FALSE = SQL_TRUE | SQL_UNKNOWN,
    NOT_TRUE = SQL_FALSE | SQL_UNKNOWN,
    EVERY_OUTCOME = DECIDED | SQL_UNKNOWN,
    REWRITES_PER_CONDITION = 512,
};

static unsigned negate(unsigned outcomes)
{
    return (outcomes & SQL_UNKNOWN) | (outcomes & SQL_TRUE ? SQL_FALSE : 0) |
           (outcomes & SQL_FALSE ? SQL_TRUE : 0);
}

static bool may_rewrite(Solver *solver, size_t count)
{
    if (count > (size_t)solver->rewrites_left)
        return false;
    solver->rewrites_left -= (int)count;
    return true;
}

/* The AND or the OR of `terms`. */
static Formula *for_connective(Solver *solver, bool is_and, const SqlExpr *const *terms, size_t count,
                               unsigned outcomes)
{
    if (outcomes == SQL_UNKNOWN)
        return formula_both(solver, for_connective(solver, is_and, terms, count, NOT_FALSE),
                            for_connective(solver, is_and, terms, count, NOT_TRUE));
    if (outcomes == DECIDED)
        return formula_either(solver, for_connective(solver, is_and, terms, count, SQL_TRUE),
                              for_connective(solver, is_and, terms, count, SQL_FALSE));
    Formula **parts = arena_new(&solver->scratch, Formula *, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = formula_for(solver, terms[i], outcomes);
    return formula_join(solver, is_and == ((outcomes & SQL_TRUE) != 0) ? FORMULA_ALL : FORMULA_ANY, parts,
                        count);
}

static Formula *for_between(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    const SqlExpr *sides[] = {term_compare(solver, expr->args[0], SQL_OP_GE, expr->args[1]),
                              term_compare(solver, expr->args[0], SQL_OP_LE, expr->args[2])};
    return for_connective(solver, true, sides, 2, expr->negated ? negate(outcomes) : outcomes);
}

/* A column against constants stays whole, to become a list. Anything else is compared item by item. */
static Formula *for_list(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    bool is_in = expr->kind == SQL_EXPR_IN, is_all = expr->kind == SQL_EXPR_ALL;
    SqlOp op = is_in ? SQL_OP_EQ : expr->op;
    GPtrArray *items = op == SQL_OP_OTHER ? NULL : term_items(solver, expr);
    if (!items)
        return NULL;
    bool stays = op == (is_all ? SQL_OP_NE : SQL_OP_EQ) && term_column(solver, expr->args[0]) >= 0;
    SqlValue value;
    for (guint i = 0; stays && i < items->len; i++)
        stays = term_constant(solver, items->pdata[i], &value) && value.kind != SQL_NULL &&
                !term_reads_clock(items->pdata[i]);
    if (stays || !may_rewrite(solver, items->len))
        return NULL;
    const SqlExpr **tests = arena_new(&solver->scratch, const SqlExpr *, items->len);
    for (guint i = 0; i < items->len; i++)
        tests[i] = term_compare(solver, expr->args[0], op, items->pdata[i]);
    return for_connective(solver, is_all, tests, items->len, expr->negated ? negate(outcomes) : outcomes);
}

static Formula *for_null_test(Solver *solver, const SqlExpr *operand, bool is_null)
{
    operand = term_bare(solver, operand);
    int column = term_column(solver, operand);
    SqlValue value;
    if (column >= 0)
        return formula_null(solver, column, is_null);
    if (term_constant(solver, operand, &value))
        return formula_constant(solver, (value.kind == SQL_NULL) == is_null);
    if (term_is_boolean(solver, operand))
        return formula_for(solver, operand, is_null ? SQL_UNKNOWN : DECIDED);
    SqlExpr null = {.kind = SQL_EXPR_LITERAL, .start = ""};
    SqlExpr *args[] = {(SqlExpr *)operand, &null};
    SqlExpr test = {.kind = SQL_EXPR_IS, .args = args, .arg_count = 2, .start = ""};
    return formula_for(solver, term_rewrite(solver, &test, NULL, NULL), is_null ? SQL_TRUE : SQL_FALSE);
}

static Formula *for_distinct(Solver *solver, const SqlExpr *left, const SqlExpr *right, bool same)
{
    Formula *ways[] = {
        formula_for(solver, term_compare(solver, left, SQL_OP_EQ, right), same ? SQL_TRUE : SQL_FALSE),
        formula_both(solver, for_null_test(solver, left, true), for_null_test(solver, right, same)),
        formula_both(solver, for_null_test(solver, left, same), for_null_test(solver, right, true)),
    };
    return formula_join(solver, FORMULA_ANY, ways, same ? 2 : 3);
}

/* IS is never UNKNOWN. */
static Formula *for_is(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    outcomes = (expr->negated ? negate(outcomes) : outcomes) & DECIDED;
    if (outcomes == 0 || outcomes == DECIDED)
        return formula_constant(solver, outcomes != 0);
    bool holds = outcomes == SQL_TRUE;
    const SqlExpr *left = expr->args[0], *right = expr->args[1];
    if (right->kind == SQL_EXPR_LITERAL && right->value.kind == SQL_BOOL) {
        unsigned named = right->value.integer ? SQL_TRUE : SQL_FALSE;
        return formula_for(solver, left, holds ? named : EVERY_OUTCOME & ~named);
    }
    if (right->kind != SQL_EXPR_LITERAL || right->value.kind != SQL_NULL)
        return may_rewrite(solver, 4) ? for_distinct(solver, left, right, holds) : NULL;
    if (term_column(solver, left) >= 0 || term_is_boolean(solver, left))
        return for_null_test(solver, left, holds);
    if (left->kind != SQL_EXPR_ROW)
        return NULL;
    /* A row IS NULL if all its fields are, and IS NOT NULL if none is. */
    Formula **fields = arena_new(&solver->scratch, Formula *, left->arg_count);
    for (size_t i = 0; i < left->arg_count; i++)
        fields[i] = for_null_test(solver, left->args[i], holds);
    return formula_join(solver, holds != expr->negated ? FORMULA_ALL : FORMULA_ANY, fields, left->arg_count);
}

static Formula *for_booleans(Solver *solver, const SqlExpr *expr, SqlOp op, unsigned outcomes)
{
    const SqlExpr *left = expr->args[0], *right = expr->args[1];
    if (outcomes == SQL_UNKNOWN)
        return formula_either(solver, formula_for(solver, left, outcomes),
                              formula_for(solver, right, outcomes));
    Formula *ways[5];
    size_t count = 0;
    for (int pair = 3; pair >= 0; pair--) {
        int a = pair >> 1, b = pair & 1;
        unsigned unknown = outcomes & SQL_UNKNOWN;
        if (outcomes & (term_op_holds(op, a - b) ? SQL_TRUE : SQL_FALSE))
            ways[count++] =
                formula_both(solver, formula_for(solver, left, (a ? SQL_TRUE : SQL_FALSE) | unknown),
                             formula_for(solver, right, (b ? SQL_TRUE : SQL_FALSE) | unknown));
    }
    /* In an ordering, the pairs do not show every value beside an UNKNOWN. */
    if (outcomes & SQL_UNKNOWN && op != SQL_OP_EQ && op != SQL_OP_NE)
        ways[count++] = for_booleans(solver, expr, op, SQL_UNKNOWN);
    return formula_join(solver, FORMULA_ANY, ways, count);
}

/* Rows are equal if all their fields are, and are ordered by the first pair that is not. */
static Formula *for_rows(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    const SqlExpr *left = expr->args[0], *right = expr->args[1];
    size_t count = left->arg_count;
    if (count != right->arg_count || !may_rewrite(solver, 2 * count))
        return NULL;
    const SqlExpr **equal = arena_new(&solver->scratch, const SqlExpr *, count);
    for (size_t i = 0; i < count; i++)
        equal[i] = term_compare(solver, left->args[i], SQL_OP_EQ, right->args[i]);
    if (expr->op == SQL_OP_EQ || expr->op == SQL_OP_NE)
        return for_connective(solver, true, equal, count,
                              expr->op == SQL_OP_NE ? negate(outcomes) : outcomes);
    if (outcomes == SQL_UNKNOWN)
        return formula_both(solver, formula_for(solver, expr, NOT_FALSE),
                            formula_for(solver, expr, NOT_TRUE));
    if (outcomes == DECIDED)
        return formula_either(solver, formula_for(solver, expr, SQL_TRUE),
                              formula_for(solver, expr, SQL_FALSE));
    SqlOp op = outcomes & SQL_TRUE ? expr->op : sql_op_negated(expr->op);
    SqlOp strict = op == SQL_OP_LT || op == SQL_OP_LE ? SQL_OP_LT : SQL_OP_GT;
    Formula *rest = formula_constant(solver, op != strict);
    for (size_t i = count; i-- > 0;) {
        const SqlExpr *ordered = term_compare(solver, left->args[i], strict, right->args[i]);
        rest = formula_either(solver, formula_for(solver, ordered, SQL_TRUE | (outcomes & SQL_UNKNOWN)),
                              formula_both(solver, formula_for(solver, equal[i], SQL_TRUE), rest));
    }
    return rest;
}

/* A domain has one range of lengths, so "not 16" is "shorter or longer". */
static Formula *for_other_length(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    const SqlExpr *left = expr->args[0], *right = expr->args[1];
    if (expr->op == SQL_OP_EQ)
        outcomes = negate(outcomes);
    if ((expr->op != SQL_OP_EQ && expr->op != SQL_OP_NE) || (outcomes & DECIDED) != SQL_TRUE ||
        !term_is(left, " length char_length character_length octet_length cardinality array_length ") ||
        !may_rewrite(solver, 2))
        return NULL;
    const SqlExpr *sides[] = {term_compare(solver, left, SQL_OP_LT, right),
                              term_compare(solver, left, SQL_OP_GT, right)};
    return for_connective(solver, false, sides, 2, outcomes);
}

static bool is_choice(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_CASE || (term_is(expr, " if iif ") && expr->arg_count == 3) ||
           (term_is(expr, " coalesce ifnull ") && expr->arg_count > 0);
}

/* The outermost CASE, IF or COALESCE in `expr`, or NULL. */
static const SqlExpr *find_choice(const SqlExpr *expr)
{
    if (is_choice(expr))
        return expr;
    const SqlExpr *choice = NULL;
    for (size_t i = 0; !choice && i < expr->arg_count; i++)
        choice = find_choice(expr->args[i]);
    return choice;
}

static Formula *for_arm(Solver *solver, const SqlExpr *expr, const SqlExpr *choice, const SqlExpr *arm,
                        unsigned outcomes)
{
    return formula_for(solver, choice == expr ? arm : term_rewrite(solver, expr, choice, arm), outcomes);
}

/* One alternative for each arm of a choice within `expr`. */
static Formula *for_choice(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    const SqlExpr *choice = find_choice(expr);
    if (!choice || (choice != expr && !may_rewrite(solver, choice->arg_count)))
        return NULL;
    bool by_null = term_is(choice, " coalesce ifnull ");
    size_t stride = by_null ? 1 : 2;
    Formula *rest = for_arm(solver, expr, choice, choice->args[choice->arg_count - 1], outcomes);
    for (size_t at = choice->arg_count - 1; at >= stride; at -= stride) {
        const SqlExpr *guard = choice->args[at - stride];
        Formula *taken = by_null ? for_null_test(solver, guard, false) : formula_for(solver, guard, SQL_TRUE);
        Formula *passed = by_null ? for_null_test(solver, guard, true) : formula_for(solver, guard, NOT_TRUE);
        Formula *arm = for_arm(solver, expr, choice, choice->args[at - 1], outcomes);
        rest = formula_either(solver, formula_both(solver, taken, arm), formula_both(solver, passed, rest));
    }
    return rest;
}

/* NULL if the node itself offers no way to split it. */
static Formula *split(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    switch (expr->kind) {
    case SQL_EXPR_AND:
    case SQL_EXPR_OR:
        return for_connective(solver, expr->kind == SQL_EXPR_AND, (const SqlExpr *const *)expr->args,
                              expr->arg_count, outcomes);
    case SQL_EXPR_NOT:
        return formula_for(solver, expr->args[0], negate(outcomes));
    case SQL_EXPR_BETWEEN:
        return may_rewrite(solver, 1) ? for_between(solver, expr, outcomes) : NULL;
    case SQL_EXPR_IS:
        return for_is(solver, expr, outcomes);
    case SQL_EXPR_IN:
    case SQL_EXPR_ANY:
    case SQL_EXPR_ALL:
        return for_list(solver, expr, outcomes);
    case SQL_EXPR_COMPARE:
        if (expr->args[0]->kind == SQL_EXPR_ROW && expr->args[1]->kind == SQL_EXPR_ROW)
            return for_rows(solver, expr, outcomes);
        if (term_is_boolean(solver, expr->args[0]) && term_is_boolean(solver, expr->args[1]))
            return for_booleans(solver, expr, expr->op, outcomes);
        Formula *counted = formula_for_count(solver, expr, outcomes);
        return counted ? counted : for_other_length(solver, expr, outcomes);
    default:
        return term_is(expr, " xor ") && expr->arg_count == 2
                   ? for_booleans(solver, expr, SQL_OP_NE, outcomes)
                   : NULL;
    }
}

Formula *formula_for(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    if (outcomes == 0 || outcomes == EVERY_OUTCOME)
        return formula_constant(solver, outcomes != 0);
    expr = term_bare(solver, expr);
    Formula **known = g_hash_table_lookup(solver->goals, expr);
    if (!known) {
        known = arena_new(&solver->scratch, Formula *, EVERY_OUTCOME);
        g_hash_table_insert(solver->goals, (void *)expr, known);
    }
    if (!known[outcomes])
        known[outcomes] = split(solver, expr, outcomes);
    if (!known[outcomes])
        known[outcomes] = for_choice(solver, expr, outcomes);
    if (!known[outcomes])
        known[outcomes] = formula_for_atom(solver, expr, outcomes);
    return known[outcomes];
}

Formula *formula_for_condition(Solver *solver, const SqlExpr *expr, unsigned outcomes)
{
    solver->needs_engine |= !expr;
    if (!expr)
        return formula_rule(solver, &(Rule){0});
    solver->rewrites_left = REWRITES_PER_CONDITION;
    Formula *formula = formula_for(solver, expr, outcomes & EVERY_OUTCOME);
    bool has_choice = formula->kind == FORMULA_ANY;
    for (size_t i = 0; i < formula->count; i++)
        has_choice |= formula->parts[i]->kind == FORMULA_ANY;
    if (!has_choice || !sql_is_supported(expr) || !term_may_raise(expr))
        return formula;
    /* The engine may evaluate the alternatives that a branch does not rely on. */
    Rule whole = {
        .expr = expr, .outcomes = outcomes, .now = solver->now, .columns = term_columns(solver, expr)};
    return formula_both(solver, formula, formula_rule(solver, &whole));
}
