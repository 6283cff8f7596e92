/* "Exactly one of these is set", written with num_nonnulls or as a sum of tests. */
#include "solve/formula.h"

enum { MOST_COUNTED = 64 };

typedef struct {
    Formula *counted[MOST_COUNTED], *skipped[MOST_COUNTED]; /* by term: when it adds 1, and when 0 */
    size_t term_count;
    bool allowed[MOST_COUNTED + 1]; /* by total */
    Formula **known;                /* by term and total so far */
} Count;

static bool add_term(Count *count, Formula *counted, Formula *skipped)
{
    if (count->term_count == MOST_COUNTED)
        return false;
    count->counted[count->term_count] = counted;
    count->skipped[count->term_count++] = skipped;
    return true;
}

static bool add_null_tests(Solver *solver, Count *count, const SqlExpr *call)
{
    bool counts_nulls = term_is(call, " num_nulls isnull ");
    for (size_t i = 0; i < call->arg_count; i++) {
        int column = term_column(solver, call->args[i]);
        if (column < 0 || !add_term(count, formula_null(solver, column, counts_nulls),
                                    formula_null(solver, column, !counts_nulls)))
            return false;
    }
    return true;
}

static bool is_integer(Solver *solver, const SqlExpr *expr, int64_t integer)
{
    SqlValue value, expected = sql_int(integer);
    return term_constant(solver, expr, &value) && sql_value_compare(&value, &expected) == 0;
}

static bool add_terms(Solver *solver, Count *count, const SqlExpr *expr)
{
    expr = term_bare(solver, expr);
    if (expr->kind == SQL_EXPR_BINARY && expr->op == SQL_OP_ADD)
        return add_terms(solver, count, expr->args[0]) && add_terms(solver, count, expr->args[1]);
    if (term_is(expr, " num_nonnulls num_nulls isnull "))
        return add_null_tests(solver, count, expr);
    if (term_is_boolean(solver, expr))
        return add_term(count, formula_for(solver, expr, SQL_TRUE), formula_for(solver, expr, SQL_FALSE));
    if (expr->kind == SQL_EXPR_CAST && expr->type && expr->type->kind == SQL_TYPE_INTEGER)
        return add_terms(solver, count, expr->args[0]);
    if ((expr->kind != SQL_EXPR_CASE && !term_is(expr, " if iif ")) || expr->arg_count != 3)
        return false;
    bool counts_true = is_integer(solver, expr->args[1], 1);
    if (!is_integer(solver, expr->args[counts_true ? 2 : 1], 0) ||
        !is_integer(solver, expr->args[counts_true ? 1 : 2], 1))
        return false;
    Formula *taken = formula_for(solver, expr->args[0], SQL_TRUE);
    Formula *passed = formula_for(solver, expr->args[0], SQL_FALSE | SQL_UNKNOWN);
    return add_term(count, counts_true ? taken : passed, counts_true ? passed : taken);
}

/* What the terms from `term` on must do, if those before it add up to `total`. */
static Formula *count_from(Solver *solver, Count *count, size_t term, size_t total)
{
    size_t reachable = count->term_count - term + 1, allowed = 0;
    for (size_t more = 0; more < reachable; more++)
        allowed += count->allowed[total + more];
    if (allowed == 0 || reachable == 1)
        return formula_constant(solver, allowed > 0);
    Formula **known = &count->known[term * (count->term_count + 1) + total];
    if (!*known && allowed == reachable)
        *known = formula_both(solver, formula_either(solver, count->counted[term], count->skipped[term]),
                              count_from(solver, count, term + 1, total));
    if (!*known)
        *known = formula_either(
            solver,
            formula_both(solver, count->counted[term], count_from(solver, count, term + 1, total + 1)),
            formula_both(solver, count->skipped[term], count_from(solver, count, term + 1, total)));
    return *known;
}

Formula *formula_for_count(Solver *solver, const SqlExpr *atom, unsigned outcomes)
{
    SqlValue limit;
    bool limit_first = term_constant(solver, atom->args[0], &limit);
    Count count;
    count.term_count = 0;
    if (outcomes == SQL_UNKNOWN || (!limit_first && !term_constant(solver, atom->args[1], &limit)) ||
        (limit.kind != SQL_INT && limit.kind != SQL_DECIMAL) ||
        term_column(solver, atom->args[limit_first]) >= 0 ||
        !add_terms(solver, &count, atom->args[limit_first]))
        return NULL;
    SqlOp op = limit_first ? sql_op_mirrored(atom->op) : atom->op;
    for (size_t total = 0; total <= count.term_count; total++) {
        SqlValue sum = sql_int((int64_t)total);
        count.allowed[total] =
            outcomes & (term_op_holds(op, sql_value_compare(&sum, &limit)) ? SQL_TRUE : SQL_FALSE);
    }
    count.known = arena_new(&solver->scratch, Formula *, (count.term_count + 1) * (count.term_count + 1));
    return count_from(solver, &count, 0, 0);
}
