/* Applies the limits that always hold, groups the rest into clusters, and names contradictions. */
#include "solve/solve.h"

#include "base/error.h"
#include "solve/branch.h"

enum { MOST_BRANCHES = 256, MOST_SUSPECTS = 48 };

/* A formula that must hold, and no ALL. */
typedef struct {
    Formula *formula;
    size_t condition;
    int column; /* one of its columns, or -1 */
} Demand;

typedef struct {
    Solver solver;
    size_t column_count;
    GArray *demands;
    int *leaders;   /* by column: a forest whose trees are the clusters */
    int *positions; /* by column: its place in its cluster */
    bool *dropped;  /* by condition: left out while looking for the culprits */
    Solution *solution;
    GArray *clusters;
} Attempt;

static int leader_of(Attempt *attempt, int column)
{
    while (attempt->leaders[column] != column)
        column = attempt->leaders[column] = attempt->leaders[attempt->leaders[column]];
    return column;
}

static void tie(Attempt *attempt, Demand *demand, int column)
{
    if (demand->column < 0)
        demand->column = column;
    int a = leader_of(attempt, demand->column), b = leader_of(attempt, column);
    attempt->leaders[MAX(a, b)] = MIN(a, b);
}

static void tie_columns(Attempt *attempt, Demand *demand, Formula *formula)
{
    if (formula->stamp == attempt->solver.stamp)
        return;
    formula->stamp = attempt->solver.stamp;
    if (formula->kind == FORMULA_LIMIT)
        tie(attempt, demand, formula->column);
    for (size_t i = 0; formula->kind == FORMULA_RULE && i < formula->rule->columns.count; i++)
        tie(attempt, demand, formula->rule->columns.at[i]);
    for (size_t i = 0; i < formula->count; i++)
        tie_columns(attempt, demand, formula->parts[i]);
}

static void add_demands(Attempt *attempt, Formula *formula, size_t condition)
{
    if (formula->kind == FORMULA_ALL) {
        for (size_t i = 0; i < formula->count; i++)
            add_demands(attempt, formula->parts[i], condition);
        return;
    }
    Demand demand = {formula, condition, -1};
    attempt->solver.stamp++;
    tie_columns(attempt, &demand, formula);
    g_array_append_val(attempt->demands, demand);
}

/* The demands on some columns that are tied to each other and to no others. */
typedef struct {
    DbColumnList columns;
    GPtrArray *demands;
} Group;

/* Sets the columns' domains in the solution, and appends the group's branches. False if there is no way. */
static bool solve_group(Attempt *attempt, const Group *group, size_t most, GArray *branches)
{
    Solver *solver = &attempt->solver;
    SqlDomain *domains = attempt->solution->domains;
    for (size_t i = 0; i < group->columns.count; i++)
        domains[group->columns.at[i]] = solver->problem->domains[group->columns.at[i]];
    g_autoptr(GPtrArray) formulas = g_ptr_array_new();
    for (guint i = 0; i < group->demands->len; i++) {
        const Demand *demand = group->demands->pdata[i];
        Formula *formula = demand->formula;
        if (attempt->dropped[demand->condition])
            continue;
        if (formula->kind != FORMULA_LIMIT) {
            g_ptr_array_add(formulas, formula);
            continue;
        }
        sql_domain_intersect(&domains[formula->column], formula->domain, solver->arena);
        if (sql_domain_is_empty(&domains[formula->column]))
            return false;
    }
    if (formulas->len == 0)
        return true;
    branch_search(solver, &(ClusterProblem){group->columns, attempt->positions, domains, formulas}, most,
                  branches);
    return branches->len > 0;
}

/* The conditions of a group's demands that are not dropped, each once. */
static GArray *conditions_of(const Attempt *attempt, const Group *group, bool with_limits)
{
    GArray *conditions = g_array_new(false, false, sizeof(size_t));
    for (guint i = 0; i < group->demands->len; i++) {
        const Demand *demand = group->demands->pdata[i];
        bool is_new =
            !conditions->len || g_array_index(conditions, size_t, conditions->len - 1) != demand->condition;
        if (is_new && !attempt->dropped[demand->condition] &&
            (with_limits || demand->formula->kind != FORMULA_LIMIT))
            g_array_append_val(conditions, demand->condition);
    }
    return conditions;
}

static const char *names_of(Attempt *attempt, const Group *group, bool with_limits)
{
    g_autoptr(GArray) conditions = conditions_of(attempt, group, with_limits);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < conditions->len; i++) {
        const char *name = attempt->solver.problem->conditions[g_array_index(conditions, size_t, i)].name;
        g_string_append_printf(names, "%s%s", i == 0 ? "" : i + 1 == conditions->len ? " and " : ", ", name);
    }
    return arena_strdup(attempt->solver.arena, names->str);
}

/* Drops each condition without which there is still no way, and names the others. */
static bool blame(Attempt *attempt, const Group *group, GError **error)
{
    g_autoptr(GArray) suspects = conditions_of(attempt, group, true);
    size_t culprits = suspects->len;
    for (guint i = 0; suspects->len <= MOST_SUSPECTS && i < suspects->len && culprits > 1; i++) {
        g_autoptr(GArray) branches = g_array_new(false, false, sizeof(SolveBranch));
        bool *dropped = &attempt->dropped[g_array_index(suspects, size_t, i)];
        *dropped = true;
        *dropped = !solve_group(attempt, group, 1, branches);
        culprits -= *dropped;
    }
    return error_set(error, ERROR_UNFILLED, "no row can meet %s%s", names_of(attempt, group, true),
                     culprits > 1 ? " together" : "");
}

/* Keeps a group as a cluster, unless its columns' domains say it all. */
static void keep_cluster(Attempt *attempt, const Group *group, const GArray *branches)
{
    Arena *arena = attempt->solver.arena;
    SolveCluster cluster = {.columns = group->columns,
                            .branches =
                                arena_copy(arena, branches->data, branches->len * sizeof(SolveBranch)),
                            .branch_count = branches->len};
    for (size_t i = 0; i < group->columns.count; i++) {
        SqlDomain *domain = &attempt->solution->domains[group->columns.at[i]],
                  united = cluster.branches[0].domains[i];
        for (size_t branch = 1; branch < cluster.branch_count; branch++)
            sql_domain_unite(&united, &cluster.branches[branch].domains[i], arena);
        if (cluster.branch_count > 1)
            sql_domain_intersect(&united, domain, arena);
        *domain = united;
    }
    if (group->columns.count > 0 && (cluster.branch_count > 1 || cluster.branches[0].program)) {
        cluster.names = names_of(attempt, group, false);
        g_array_append_val(attempt->clusters, cluster);
    }
}

/* By leader; the last holds the demands that have no column. */
static Group *group_demands(Attempt *attempt)
{
    Solver *solver = &attempt->solver;
    Group *groups = arena_new(&solver->scratch, Group, attempt->column_count + 1);
    for (guint i = 0; i < attempt->demands->len; i++) {
        Demand *demand = &g_array_index(attempt->demands, Demand, i);
        Group *group =
            &groups[demand->column < 0 ? (int)attempt->column_count : leader_of(attempt, demand->column)];
        if (!group->demands)
            group->demands = arena_list(&solver->scratch);
        g_ptr_array_add(group->demands, demand);
    }
    for (int column = 0; column < (int)attempt->column_count; column++)
        attempt->positions[column] = (int)groups[leader_of(attempt, column)].columns.count++;
    for (int column = 0; column < (int)attempt->column_count; column++) {
        Group *group = &groups[leader_of(attempt, column)];
        if (group->demands && !group->columns.at)
            group->columns.at = arena_new(solver->arena, int, group->columns.count);
        if (group->demands)
            group->columns.at[attempt->positions[column]] = column;
    }
    return groups;
}

static bool solve_all(Attempt *attempt, GError **error)
{
    Solver *solver = &attempt->solver;
    const SolveProblem *problem = solver->problem;
    for (size_t i = 0; i < attempt->column_count; i++)
        attempt->leaders[i] = (int)i;
    for (size_t i = 0; i < problem->condition_count; i++) {
        const SolveCondition *condition = &problem->conditions[i];
        add_demands(attempt, formula_for_condition(solver, condition->expr, condition->outcomes), i);
    }
    const Group *groups = group_demands(attempt);
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(SolveBranch));
    for (size_t i = 0; i <= attempt->column_count; i++) {
        g_array_set_size(branches, 0);
        if (groups[i].demands && !solve_group(attempt, &groups[i], MOST_BRANCHES, branches))
            return blame(attempt, &groups[i], error);
        if (branches->len > 0)
            keep_cluster(attempt, &groups[i], branches);
    }
    Solution *solution = attempt->solution;
    solution->cluster_count = attempt->clusters->len;
    solution->clusters =
        arena_copy(solver->arena, attempt->clusters->data, solution->cluster_count * sizeof(SolveCluster));
    solution->needs_engine = solver->needs_engine;
    return true;
}

typedef struct {
    Solution *solution; /* or NULL */
    bool reads_clock;
    bool starved; /* a column that is compared with the clock is left with NULL alone */
} Outcome;

/* Solves for rows that stay valid for so many years. */
static Outcome solve_for(const SolveProblem *problem, int years, Arena *arena, GError **error)
{
    size_t count = problem->table->column_count;
    g_autoptr(GHashTable) goals = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) clocked = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) demands = g_array_new(false, false, sizeof(Demand));
    g_autoptr(GArray) clusters = g_array_new(false, false, sizeof(SolveCluster));
    Attempt attempt = {.solver = {.problem = problem,
                                  .arena = arena,
                                  .now = problem->now,
                                  .later = problem->now + SQL_DAY * 366 * years,
                                  .goals = goals,
                                  .clocked = clocked},
                       .column_count = count,
                       .demands = demands,
                       .clusters = clusters,
                       .solution = arena_new(arena, Solution, 1)};
    Arena *scratch = &attempt.solver.scratch;
    attempt.solver.row = arena_new(scratch, SqlValue, count);
    attempt.leaders = arena_new(scratch, int, count);
    attempt.positions = arena_new(arena, int, count);
    attempt.dropped = arena_new(scratch, bool, problem->condition_count);
    attempt.solution->domains = arena_copy(arena, problem->domains, count * sizeof(SqlDomain));
    Outcome outcome = {.solution = solve_all(&attempt, error) ? attempt.solution : NULL};
    outcome.reads_clock = attempt.solver.reads_clock;
    for (guint i = 0; outcome.solution && i < clocked->len; i++) {
        int column = g_array_index(clocked, int, i);
        outcome.starved |=
            problem->domains[column].allows_values && !outcome.solution->domains[column].allows_values;
    }
    arena_clear(scratch);
    return outcome;
}

const Solution *solve(const SolveProblem *problem, Arena *arena, GError **error)
{
    /* The shorter span is for MySQL's TIMESTAMP, which ends in 2038. */
    enum { LONG_YEARS = 30, SHORT_YEARS = 10 };
    g_autoptr(GError) failure = NULL;
    Outcome lasting = solve_for(problem, LONG_YEARS, arena, &failure);
    if (!lasting.reads_clock && !lasting.solution)
        g_propagate_error(error, g_steal_pointer(&failure));
    if (!lasting.reads_clock || (lasting.solution && !lasting.starved))
        return lasting.solution;
    Outcome shorter = solve_for(problem, SHORT_YEARS, arena, NULL);
    if (shorter.solution && (!shorter.starved || !lasting.solution))
        return shorter.solution;
    if (lasting.solution)
        return lasting.solution;
    Solution *fleeting = solve_for(problem, 0, arena, error).solution;
    if (fleeting)
        fleeting->needs_engine = true;
    return fleeting;
}
