/* Sorts a branch's rules by the cheapest means that meets each, and puts the program together. */
#include "solve/plan.h"

enum { MOST_COMBINATIONS = 512, MOST_HINTS = 16, SAMPLE_ROWS = 3 };

/* How many values other than NULL the domain has, if they are few; else more than MOST_COMBINATIONS. */
static size_t size_of(const SqlDomain *domain)
{
    if (!domain->allows_values || domain->listed)
        return domain->allows_values ? domain->value_count : 0;
    if (domain->kind != SQL_INT || domain->range_count > 1)
        return MOST_COMBINATIONS + 1;
    uint64_t steps =
        ((uint64_t)domain->ranges->high - (uint64_t)domain->ranges->low) / (uint64_t)domain->step;
    return MIN(steps, MOST_COMBINATIONS) + 1;
}

static SqlValue value_at(const SqlDomain *domain, size_t index)
{
    if (index == size_of(domain))
        return sql_null();
    return domain->listed ? domain->values[index]
                          : sql_domain_value(domain, domain->ranges->low + (int64_t)index * domain->step);
}

static size_t choices_of(const Plan *plan, const Rule *rule, int column)
{
    const SqlDomain *domain = scope_domain(&plan->scope, column);
    return size_of(domain) + (domain->allows_null && !db_columns_contain(&rule->excused, column));
}

static SqlTruth judge_row(const Plan *plan, const Rule *rule)
{
    Solver *solver = plan->scope.solver;
    SqlTruth truth = sql_eval_truth(rule->expr, &(SqlEvalContext){solver->row, rule->now, &solver->scratch});
    for (size_t i = 0; i < rule->columns.count; i++)
        solver->row[rule->columns.at[i]] = sql_null();
    return truth;
}

typedef enum { RULE_OPEN, RULE_MET, RULE_UNMET } RuleState;

/* Tries every combination of values, if there are few. */
static RuleState try_all(Plan *plan, const Rule *rule)
{
    Solver *solver = plan->scope.solver;
    size_t combinations = 1;
    for (size_t i = 0; i < rule->excused.count; i++)
        if (!scope_domain(&plan->scope, rule->excused.at[i])->allows_values)
            return RULE_MET;
    for (size_t i = 0; i < rule->columns.count && combinations <= MOST_COMBINATIONS; i++)
        combinations *= choices_of(plan, rule, rule->columns.at[i]);
    if (combinations > MOST_COMBINATIONS)
        return RULE_OPEN;
    g_autoptr(GArray) passing = g_array_new(false, false, sizeof(SqlValue));
    for (size_t combination = 0; combination < combinations; combination++) {
        for (size_t i = 0, rest = combination; i < rule->columns.count; i++) {
            int column = rule->columns.at[i];
            size_t choices = choices_of(plan, rule, column);
            g_assert(choices > 0);
            solver->row[column] = value_at(scope_domain(&plan->scope, column), rest % choices);
            rest /= choices;
        }
        SqlValue first = solver->row[rule->columns.at[0]];
        SqlTruth truth = judge_row(plan, rule);
        if (truth == SQL_UNDECIDED)
            return RULE_OPEN;
        if (truth & rule->outcomes)
            g_array_append_val(passing, first);
    }
    if (passing->len == 0 || passing->len == combinations)
        return passing->len ? RULE_MET : RULE_UNMET;
    if (rule->columns.count > 1 || rule->excused.count == 0)
        return RULE_OPEN;
    sql_domain_keep_only(scope_domain(&plan->scope, rule->columns.at[0]),
                         &g_array_index(passing, SqlValue, 0), passing->len, solver->arena);
    return RULE_MET;
}

static SqlValue sample_of(const SqlDomain *domain, size_t index, int64_t now)
{
    static const char *const words[] = {"alpha", "Beta", "gamma"};
    static const char *const uuids[] = {"11111111-1111-4111-8111-111111111111",
                                        "22222222-2222-4222-8222-222222222222"};
    if (!domain->allows_values || domain->listed)
        return domain->allows_values ? domain->values[index % domain->value_count] : sql_null();
    if (sql_domain_is_counted(domain)) {
        int64_t count = domain->kind == SQL_TIMESTAMP ? now : (int64_t)index + 1;
        SqlRange span = sql_domain_span(domain);
        count = CLAMP(count, span.low, span.high);
        program_snap(domain, span, &count);
        return sql_domain_value(domain, count);
    }
    const char *text = domain->json || domain->type->kind == SQL_TYPE_ARRAY ? "{}"
                       : domain->type->kind == SQL_TYPE_UUID ? uuids[index % G_N_ELEMENTS(uuids)]
                                                             : words[index % G_N_ELEMENTS(words)];
    return sql_bytes(domain->kind, text, strlen(text));
}

/* Whether the evaluator leaves ordinary values to the engine, as it does with the order of a collation. */
static bool is_undecided(const Plan *plan, const Rule *rule)
{
    Solver *solver = plan->scope.solver;
    for (size_t sample = 0; sample < SAMPLE_ROWS; sample++) {
        for (size_t i = 0; i < rule->columns.count; i++)
            solver->row[rule->columns.at[i]] =
                sample_of(scope_domain(&plan->scope, rule->columns.at[i]), sample + i, rule->now);
        if (judge_row(plan, rule) == SQL_UNDECIDED)
            return true;
    }
    return false;
}

static void add_swap(Plan *plan, int low, int high, const Rule *rule)
{
    Swap swap = {.low = low,
                 .high = high,
                 .low_domain = scope_domain(&plan->scope, low),
                 .high_domain = scope_domain(&plan->scope, high),
                 .rule = rule};
    if (plan_role(plan, low) == SOLVE_FREE && plan_role(plan, high) == SOLVE_FREE &&
        swap.low_domain->type->kind == swap.high_domain->type->kind &&
        swap.low_domain->scale == swap.high_domain->scale)
        g_array_append_val(plan->swaps, swap);
}

/* For high - low - gap >= 0, with a gap that is not negative. */
static void swap_if_ordering(Plan *plan, const Relation *relation)
{
    int ends[2] = {-1, -1};
    for (int i = 0; i < relation->polynomial.count; i++) {
        const Term *term = &relation->polynomial.terms[i];
        if (term->degree == 0 && term->coefficient < 0)
            continue;
        if (term->degree != 1 || ABS(term->coefficient) != 1 || ends[term->coefficient > 0] >= 0)
            return;
        ends[term->coefficient > 0] = term->factors[0];
    }
    if (relation->sign == NOT_NEGATIVE && ends[0] >= 0 && ends[1] >= 0)
        add_swap(plan, ends[0], ends[1], NULL);
}

static bool add_equation(Plan *plan, const Rule *rule)
{
    Solver *solver = plan->scope.solver;
    Equation equation = {.rule = rule};
    bool has_target = false;
    for (int side = 0; side < 2; side++) {
        int column = equation.targets[side] = term_column(solver, rule->expr->args[side]);
        has_target |= column >= 0 && plan_role(plan, column) != SOLVE_FIXED;
    }
    for (int side = 0; side < 2 && equation.targets[0] >= 0 && equation.targets[1] >= 0; side++) {
        SqlDomain *domain = scope_domain(&plan->scope, equation.targets[side]), shared = *domain;
        sql_domain_intersect(&shared, scope_domain(&plan->scope, equation.targets[!side]), solver->arena);
        shared.allows_null = domain->allows_null;
        plan->contradicts |=
            !shared.allows_values && shared.type->kind == domain->type->kind && !shared.type->ignores_case;
        if (shared.allows_values && plan_role(plan, equation.targets[side]) != SOLVE_FIXED)
            *domain = shared;
    }
    has_target = has_target && !is_undecided(plan, rule);
    if (has_target)
        g_ptr_array_add(plan->equations, arena_copy(&solver->scratch, &equation, sizeof equation));
    return has_target;
}

/* Returns whether the rule is met without being evaluated. */
static bool add_comparison(Plan *plan, const Rule *rule, SqlOp op)
{
    Solver *solver = plan->scope.solver;
    const SqlExpr *left = rule->expr->args[0], *right = rule->expr->args[1];
    Relation relations[2];
    solver->now = rule->now;
    int count = relations_for(&plan->scope, left, op, right, relations);
    solver->now = solver->problem->now;
    bool is_rough = count == 0 || relations[0].fidelity == FIDELITY_ROUGH;
    if (op == SQL_OP_EQ && is_rough && add_equation(plan, rule))
        return true;
    if (is_rough && (op == SQL_OP_EQ || op == SQL_OP_NE))
        return false;
    for (int i = 0; i < count; i++) {
        plan_add_relation(plan, &relations[i], false);
        swap_if_ordering(plan, &relations[i]);
    }
    if (count == 0 && rule->columns.count == 2) {
        DbColumnList lower = term_columns(solver, op == SQL_OP_LT || op == SQL_OP_LE ? left : right);
        bool first_is_low = db_columns_contain(&lower, rule->columns.at[0]);
        add_swap(plan, rule->columns.at[!first_is_low], rule->columns.at[first_is_low], rule);
    }
    return count > 0 && relations[0].fidelity == FIDELITY_EXACT;
}

static void add_rule(Plan *plan, const Rule *rule)
{
    unsigned wanted = rule->outcomes & (SQL_TRUE | SQL_FALSE);
    if (rule->expr->kind == SQL_EXPR_COMPARE && (wanted == SQL_TRUE || wanted == SQL_FALSE) &&
        add_comparison(plan, rule, wanted == SQL_TRUE ? rule->expr->op : sql_op_negated(rule->expr->op)))
        return;
    g_ptr_array_add(plan->checks, (void *)rule);
}

typedef struct {
    Solver *solver;
    GArray *hints;
} Miner;

static bool mine_constant(const SqlExpr *expr, void *data)
{
    Miner *miner = data;
    SqlValue value;
    if (miner->hints->len == MOST_HINTS || !term_constant(miner->solver, expr, &value))
        return miner->hints->len < MOST_HINTS;
    if (value.kind != SQL_NULL)
        g_array_append_val(miner->hints, value);
    return false;
}

/* Whether the local search may change the column for this check. */
static bool may_vary(const Plan *plan, const Rule *check, int column)
{
    if (plan->derived[plan->scope.positions[column]] || !scope_domain(&plan->scope, column)->allows_values)
        return false;
    /* A derived column changes only through the others. A fresh key costs less than a changed one. */
    bool matters = false;
    for (size_t i = 0; i < check->columns.count; i++)
        matters |=
            check->columns.at[i] == column || plan->derived[plan->scope.positions[check->columns.at[i]]];
    return matters && plan_role(plan, column) == SOLVE_FREE;
}

static GArray *list_variables(Plan *plan)
{
    Solver *solver = plan->scope.solver;
    GArray *variables = g_array_new(false, false, sizeof(Variable));
    for (size_t i = 0; i < plan->columns.count; i++) {
        int column = plan->columns.at[i];
        g_autoptr(GArray) hints = g_array_new(false, false, sizeof(SqlValue));
        Variable variable = {.column = column, .domain = scope_domain(&plan->scope, column)};
        for (guint check = 0; check < plan->checks->len; check++) {
            const Rule *rule = plan->checks->pdata[check];
            if (!may_vary(plan, rule, column))
                continue;
            sql_expr_walk(rule->expr, mine_constant, &(Miner){solver, hints});
            variable.peers = rule->columns.count > variable.peers.count ? rule->columns : variable.peers;
        }
        if (variable.peers.count == 0)
            continue;
        variable.hints = arena_copy(solver->arena, hints->data, hints->len * sizeof(SqlValue));
        variable.hint_count = hints->len;
        g_array_append_val(variables, variable);
    }
    return variables;
}

static void overwrite(const Plan *plan, SolveProgram *program, int column)
{
    bool *overwritten = &plan->branch->overwritten[plan->scope.positions[column]];
    if (!*overwritten)
        program->overwritten.at[program->overwritten.count++] = column;
    *overwritten = true;
}

static void finish_swaps(const Plan *plan, SolveProgram *program)
{
    Swap *swaps = arena_new(plan->scope.solver->arena, Swap, plan->swaps->len);
    for (guint i = 0; i < plan->swaps->len; i++) {
        Swap swap = g_array_index(plan->swaps, Swap, i);
        if (plan->derived[plan->scope.positions[swap.low]] || plan->derived[plan->scope.positions[swap.high]])
            continue;
        swap.same_domain = sql_domain_same_values(swap.low_domain, swap.high_domain);
        swaps[program->swap_count++] = swap;
        overwrite(plan, program, swap.low);
        overwrite(plan, program, swap.high);
    }
    program->swaps = swaps;
}

static void finish_steps(const Plan *plan, SolveProgram *program)
{
    Step *steps = arena_copy(plan->scope.solver->arena, plan->steps->data, plan->steps->len * sizeof(Step));
    for (Step *step = steps; step < steps + plan->steps->len; step++) {
        if (step->column < 0)
            continue;
        step->domain = scope_domain(&plan->scope, step->column);
        if (!step->source)
            step->span = sql_domain_span(step->domain);
        else if (step->copied >= 0 && plan_role(plan, step->copied) != SOLVE_FIXED)
            step->fits = sql_domain_covers(step->domain, scope_domain(&plan->scope, step->copied));
        overwrite(plan, program, step->column);
    }
    program->steps = steps;
    program->step_count = plan->steps->len;
}

static const SolveProgram *finish_program(Plan *plan)
{
    Solver *solver = plan->scope.solver;
    Arena *arena = solver->arena;
    SolveProgram *program = arena_new(arena, SolveProgram, 1);
    program->positions = plan->scope.positions;
    program->domains = plan->scope.domains;
    program->now = solver->problem->now;
    program->overwritten.at = arena_new(arena, int, plan->columns.count);
    finish_swaps(plan, program);
    finish_steps(plan, program);
    program->checks = arena_copy(arena, plan->checks->pdata, plan->checks->len * sizeof(void *));
    program->check_count = plan->checks->len;
    for (size_t i = 0; i < program->check_count; i++)
        program->trusts_engine |= is_undecided(plan, program->checks[i]);
    plan->branch->unproven |= program->trusts_engine;
    solver->needs_engine |= program->trusts_engine;
    g_autoptr(GArray) variables = list_variables(plan);
    program->variables = arena_copy(arena, variables->data, variables->len * sizeof(Variable));
    program->variable_count = variables->len;
    for (size_t i = 0; i < program->variable_count; i++)
        overwrite(plan, program, program->variables[i].column);
    return program;
}

/* Whether one of the rules wants the same expression to be true where `rule` wants it false, or the reverse.
 */
static bool is_opposed(const GPtrArray *rules, const Rule *rule)
{
    for (guint i = 0; i < rules->len; i++) {
        const Rule *other = rules->pdata[i];
        unsigned shared = other->outcomes & rule->outcomes;
        if (other->expr == rule->expr &&
            (shared == 0 || (shared == SQL_UNKNOWN && rule->excused.count == rule->columns.count)))
            return true;
    }
    return false;
}

bool branch_plan(Solver *solver, const ClusterProblem *cluster, const GPtrArray *rules, SolveBranch *branch)
{
    if (rules->len == 0)
        return true;
    g_autoptr(GArray) swaps = g_array_new(false, false, sizeof(Swap));
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    Plan plan = {.scope = {solver, cluster->positions, branch->domains},
                 .columns = cluster->columns,
                 .branch = branch,
                 .relations = arena_list(&solver->scratch),
                 .equations = arena_list(&solver->scratch),
                 .checks = arena_list(&solver->scratch),
                 .swaps = swaps,
                 .steps = steps,
                 .derived = arena_new(&solver->scratch, bool, cluster->columns.count)};
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        RuleState state = rule->expr ? try_all(&plan, rule) : RULE_MET;
        branch->unproven |= !rule->expr;
        if (state == RULE_UNMET || (state == RULE_OPEN && is_opposed(open, rule)))
            return false;
        if (state == RULE_OPEN && !g_ptr_array_find(open, rule, NULL))
            g_ptr_array_add(open, (void *)rule);
    }
    for (guint i = 0; i < open->len; i++)
        add_rule(&plan, open->pdata[i]);
    if (plan.contradicts || !plan_steps(&plan))
        return false;
    if (steps->len + plan.checks->len > 0)
        branch->program = finish_program(&plan);
    return true;
}
