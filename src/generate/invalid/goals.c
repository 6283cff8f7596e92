/* A weaker condition differs from the true one in some clause, so each clause must decide some row's fate,
 * with values on and next to those that it names. */
#include "generate/invalid/subject.h"

enum { MOST_GOALS = 400, PASSES = SQL_TRUE | SQL_UNKNOWN };

const Goal *goal_with(Subject *subject, const Goal *rest, const SqlExpr *expr, unsigned outcomes)
{
    if (!expr)
        return rest;
    const char *name = arena_strndup(&subject->arena, expr->start, expr->length);
    return arena_copy(&subject->arena, &(Goal){{name, expr, outcomes}, .rest = rest}, sizeof(Goal));
}

const Goal *goal_with_checks(Subject *subject, const Goal *goal, const DbCheck *broken)
{
    FOR_EACH(const DbCheck, check, subject->table->checks) {
        Goal next = {{check->name, check->expr, check == broken ? SQL_FALSE : PASSES}, .rest = goal};
        if (!check->assumed)
            goal = arena_copy(&subject->arena, &next, sizeof next);
    }
    return goal;
}

bool goal_allows(Subject *subject, const Goal *goal, const SqlValue *row)
{
    SqlEvalContext context = {row, subject->run->now, &subject->arena};
    for (; goal; goal = goal->rest)
        if (goal->condition.expr &&
            !(sql_eval_truth(goal->condition.expr, &context) & (goal->condition.outcomes | SQL_UNDECIDED)))
            return false;
    return true;
}

typedef struct {
    Subject *subject;
    GPtrArray *goals;
    int steps_left;
} Search;

static void add_goal(Search *search, const Goal *context, const SqlExpr *clause, const SqlExpr *expr,
                     unsigned outcomes, bool is_limit)
{
    if (!expr || !sql_is_supported(expr) || search->goals->len == MOST_GOALS)
        return;
    Goal goal = *goal_with(search->subject, context, expr, outcomes);
    goal.clause = clause;
    goal.is_limit = is_limit;
    g_ptr_array_add(search->goals, arena_copy(&search->subject->arena, &goal, sizeof goal));
}

static const SqlExpr *without_casts(const SqlExpr *expr)
{
    while (expr->kind == SQL_EXPR_CAST)
        expr = expr->args[0];
    return expr;
}

static bool is_number(Subject *subject, const SqlExpr *expr)
{
    SqlValue value;
    return without_casts(expr)->kind == SQL_EXPR_LITERAL &&
           sql_eval(expr, &(SqlEvalContext){.scratch = &subject->arena}, &value) == SQL_EVAL_OK &&
           value.kind >= SQL_INT && value.kind <= SQL_REAL;
}

static void probe(Search *search, const Goal *context, const SqlExpr *clause, const SqlExpr *limit,
                  bool is_ordered)
{
    static const struct {
        const char *op, *offset;
    } probes[] = {{"=", ""}, {"<", ""}, {">", ""}, {"=", " - 1"}, {"=", " + 1"}};
    const SqlExpr *left = clause->args[0];
    bool counts = is_number(search->subject, limit) || is_number(search->subject, left);
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        if (*probes[i].offset ? !counts : i > 0 && !is_ordered)
            continue;
        add_goal(search, context, clause,
                 subject_condition(search->subject, "(%.*s) %s (%.*s)%s", (int)left->length, left->start,
                                   probes[i].op, (int)limit->length, limit->start, probes[i].offset),
                 SQL_TRUE, i == 0);
    }
}

static bool is_condition(const SqlExpr *expr)
{
    return expr->kind >= SQL_EXPR_AND && expr->kind <= SQL_EXPR_MATCH;
}

static void descend(Search *search, const Goal *context, const SqlExpr *expr, bool truth);

/* Conditions that are operands, as in (a IS NULL) = (b IS NULL), may decide either way. */
static void descend_operands(Search *search, const Goal *context, const SqlExpr *expr)
{
    for (size_t i = 0; i < expr->arg_count; i++) {
        if (is_condition(expr->args[i])) {
            descend(search, context, expr->args[i], true);
            descend(search, context, expr->args[i], false);
        } else {
            descend_operands(search, context, expr->args[i]);
        }
    }
}

static void descend_clause(Search *search, const Goal *context, const SqlExpr *clause, bool truth)
{
    bool has_list = clause->kind == SQL_EXPR_ANY || clause->kind == SQL_EXPR_ALL;
    if (has_list && clause->arg_count == 2) {
        const SqlExpr *list = without_casts(clause->args[1]);
        for (size_t i = 0; list->kind == SQL_EXPR_ARRAY && i < list->arg_count; i++)
            probe(search, context, clause, list->args[i], false);
    } else if (clause->kind == SQL_EXPR_COMPARE || clause->kind == SQL_EXPR_BETWEEN ||
               clause->kind == SQL_EXPR_IN) {
        for (size_t i = 1; i < clause->arg_count && !is_condition(clause->args[0]); i++)
            probe(search, context, clause, clause->args[i], clause->kind != SQL_EXPR_IN);
    }
    unsigned outcome = truth ? SQL_TRUE : SQL_FALSE;
    add_goal(search, context, clause, clause, outcome, false);
    descend_operands(search, goal_with(search->subject, context, clause, outcome), clause);
}

static void descend_junction(Search *search, const Goal *context, const SqlExpr *expr, bool truth)
{
    unsigned outcome = truth ? SQL_TRUE : SQL_FALSE;
    bool one_decides = (expr->kind == SQL_EXPR_OR) == truth;
    unsigned others = one_decides ? (PASSES | SQL_FALSE) & ~outcome : outcome;
    for (size_t i = 0; i < expr->arg_count && search->steps_left > 0; i++) {
        const Goal *goal = context;
        for (size_t other = 0; other < expr->arg_count; other++)
            if (other != i)
                goal = goal_with(search->subject, goal, expr->args[other], others);
        descend(search, goal, expr->args[i], truth);
    }
}

static void descend_case(Search *search, const Goal *context, const SqlExpr *expr, bool truth)
{
    for (size_t i = 0; i + 1 < expr->arg_count; i += 2) {
        const SqlExpr *when = expr->args[i];
        descend(search, goal_with(search->subject, context, when, SQL_TRUE), expr->args[i + 1], truth);
        descend(search, context, when, true);
        descend(search, context, when, false);
        context = goal_with(search->subject, context, when, SQL_FALSE | SQL_UNKNOWN);
    }
    descend(search, context, expr->args[expr->arg_count - 1], truth);
}

static void descend(Search *search, const Goal *context, const SqlExpr *expr, bool truth)
{
    if (search->steps_left-- <= 0)
        return;
    if (expr->kind == SQL_EXPR_NOT)
        descend(search, context, expr->args[0], !truth);
    else if (expr->kind == SQL_EXPR_AND || expr->kind == SQL_EXPR_OR)
        descend_junction(search, context, expr, truth);
    else if (expr->kind == SQL_EXPR_CASE)
        descend_case(search, context, expr, truth);
    else
        descend_clause(search, context, expr, truth);
}

GPtrArray *goals_of(Subject *subject, const SqlExpr *expr, bool truth)
{
    Search search = {subject, arena_list(&subject->arena), MOST_GOALS};
    if (expr)
        descend(&search, NULL, expr, truth);
    g_ptr_array_add(search.goals, NULL);
    return search.goals;
}
