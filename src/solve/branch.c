/* A backtracking search for one branch at a time. Each aims at an alternative that no branch has shown yet,
 * and elsewhere takes the least used ones, so that few branches cover them all. */
#include "solve/branch.h"

enum {
    STEPS_PER_BRANCH = 4000,
    STEPS_PER_CLUSTER = 100000,
    STEPS_PER_PLAN = 40,
    LOOK_DEPTH = 2,
    LOOK_AHEAD = 48,      /* open choices that are compared for the next one */
    ENOUGH_BRANCHES = 64, /* beyond these, only alternatives and columns without values get more */
};

/* An ANY of the cluster. */
typedef struct Choice Choice;
struct Choice {
    const Formula *formula;
    Choice *parent; /* with `parent_part`, the alternative in which it was first met */
    size_t parent_part;
    int *uses;         /* by alternative: in how many branches */
    bool *shown;       /* by alternative: whether some branch has it, and not by grace of a NULL */
    int forced, taken; /* an alternative, or -1 */
    bool open;         /* the branch under way must take an alternative */
};

typedef struct {
    const Formula *limit;
    SqlDomain before;
} Change;

typedef struct {
    Solver *solver;
    const ClusterProblem *cluster;
    Arena trial; /* for domains that are only tried */
    GPtrArray *choices, *open, *rules;
    GArray *changes, *branches;
    SqlDomain *domains; /* by position */
    bool *needs_values; /* by position */
    bool may_blank;     /* whether a column may be made NULL to escape its rules */
    int steps_left, cluster_steps_left;
} Search;

static int position_of(const Search *search, int column)
{
    return search->cluster->positions[column];
}

static void list_choices(Search *search, Formula *formula, Choice *parent, size_t parent_part)
{
    Solver *solver = search->solver;
    if (formula->stamp == solver->stamp)
        return;
    formula->stamp = solver->stamp;
    Choice *choice = NULL;
    if (formula->kind == FORMULA_ANY) {
        choice = arena_new(&solver->scratch, Choice, 1);
        *choice = (Choice){.formula = formula,
                           .parent = parent,
                           .parent_part = parent_part,
                           .uses = arena_new(&solver->scratch, int, formula->count),
                           .shown = arena_new(&solver->scratch, bool, formula->count),
                           .forced = -1,
                           .taken = -1};
        formula->index = (int)search->choices->len;
        g_ptr_array_add(search->choices, choice);
    }
    for (size_t i = 0; i < formula->count; i++)
        list_choices(search, formula->parts[i], choice ? choice : parent, choice ? i : parent_part);
}

static bool try_limit(Search *search, const Formula *limit, SqlDomain *result)
{
    int position = position_of(search, limit->column);
    *result = search->domains[position];
    sql_domain_intersect(result, limit->domain, &search->trial);
    return result->allows_values || (result->allows_null && !search->needs_values[position]);
}

/* False only if the formula cannot hold. */
static bool is_viable(Search *search, const Formula *formula, int depth)
{
    if (formula->kind == FORMULA_LIMIT) {
        int position = position_of(search, formula->column);
        SqlDomain unused;
        return (formula->domain->allows_null && search->domains[position].allows_null &&
                !search->needs_values[position]) ||
               try_limit(search, formula, &unused);
    }
    if (formula->kind == FORMULA_RULE || (depth == 0 && formula->kind == FORMULA_ANY))
        return true;
    bool is_all = formula->kind == FORMULA_ALL;
    for (size_t i = 0; i < formula->count; i++)
        if (is_viable(search, formula->parts[i], depth - !is_all) != is_all)
            return !is_all;
    return is_all;
}

static bool assume(Search *search, const Formula *formula)
{
    if (formula->kind == FORMULA_LIMIT) {
        SqlDomain narrowed, *domain = &search->domains[position_of(search, formula->column)];
        if (!try_limit(search, formula, &narrowed))
            return false;
        Change change = {formula, *domain};
        g_array_append_val(search->changes, change);
        *domain = narrowed;
    } else if (formula->kind == FORMULA_RULE) {
        g_ptr_array_add(search->rules, (void *)formula->rule);
    } else if (formula->kind == FORMULA_ANY) {
        Choice *choice = search->choices->pdata[formula->index];
        if (!choice->open)
            g_ptr_array_add(search->open, choice);
        choice->open = true;
    }
    for (size_t i = 0; formula->kind == FORMULA_ALL && i < formula->count; i++)
        if (!assume(search, formula->parts[i]))
            return false;
    return true;
}

typedef struct {
    guint changes, open, rules;
} Mark;

static void undo(Search *search, Mark mark)
{
    for (guint i = search->changes->len; i-- > mark.changes;) {
        const Change *change = &g_array_index(search->changes, Change, i);
        search->domains[position_of(search, change->limit->column)] = change->before;
    }
    for (guint i = mark.open; i < search->open->len; i++)
        ((Choice *)search->open->pdata[i])->open = false;
    g_array_set_size(search->changes, mark.changes);
    g_ptr_array_set_size(search->open, (int)mark.open);
    g_ptr_array_set_size(search->rules, (int)mark.rules);
}

/* Calls `visit` with each column that the alternative's own limits and rules let have values. */
static bool each_valued_column(const Formula *formula, bool (*visit)(void *, int), void *data)
{
    if (formula->kind == FORMULA_LIMIT)
        return !formula->domain->allows_values || visit(data, formula->column);
    for (size_t i = 0; formula->kind == FORMULA_RULE && i < formula->rule->excused.count; i++)
        if (!visit(data, formula->rule->excused.at[i]))
            return false;
    for (size_t i = 0; formula->kind == FORMULA_ALL && i < formula->count; i++)
        if (!each_valued_column(formula->parts[i], visit, data))
            return false;
    return true;
}

static bool has_values(void *data, int column)
{
    const Search *search = data;
    const SolveBranch *last = &g_array_index(search->branches, SolveBranch, search->branches->len - 1);
    return last->domains[position_of(search, column)].allows_values;
}

static bool demand_values(void *data, int column)
{
    Search *search = data;
    int position = position_of(search, column);
    search->needs_values[position] = true;
    return search->domains[position].allows_values;
}

/* Plans the branch that the assumptions make, with the columns from `first` up to `last` NULL if they may be.
 */
static bool add_branch(Search *search, size_t first, size_t last)
{
    const ClusterProblem *cluster = search->cluster;
    Arena *arena = search->solver->arena;
    size_t count = cluster->columns.count;
    SolveBranch branch = {.domains = arena_new(arena, SqlDomain, count),
                          .overwritten = arena_new(arena, bool, count)};
    for (size_t i = 0; i < count; i++)
        branch.domains[i] = cluster->domains[cluster->columns.at[i]];
    for (guint i = 0; i < search->changes->len; i++) {
        const Formula *limit = g_array_index(search->changes, Change, i).limit;
        sql_domain_intersect(&branch.domains[position_of(search, limit->column)], limit->domain, arena);
    }
    for (size_t i = first; i < last; i++)
        branch.domains[i].allows_values &= search->needs_values[i] || !branch.domains[i].allows_null;
    search->steps_left -= STEPS_PER_PLAN;
    if (!branch_plan(search->solver, cluster, search->rules, &branch))
        return false;
    g_array_append_val(search->branches, branch);
    return true;
}

static bool finish(Search *search)
{
    size_t count = search->cluster->columns.count;
    bool added = add_branch(search, 0, 0);
    for (size_t i = count; !added && search->may_blank && search->steps_left > 0 && i-- > 0;)
        added = search->domains[i].allows_null && add_branch(search, i, i + 1);
    if (!added && !(search->may_blank && add_branch(search, 0, count)))
        return false;
    for (guint i = 0; i < search->open->len; i++) {
        Choice *choice = search->open->pdata[i];
        choice->uses[choice->taken]++;
        choice->shown[choice->taken] |=
            each_valued_column(choice->formula->parts[choice->taken], has_values, search);
    }
    return true;
}

/* The open choice with the fewest ways left, or NULL. */
static Choice *tightest_choice(Search *search)
{
    Choice *tightest = NULL;
    size_t fewest = SIZE_MAX;
    for (guint i = 0, seen = 0; i < search->open->len && fewest > 1 && seen < LOOK_AHEAD; i++) {
        Choice *choice = search->open->pdata[i];
        if (choice->taken >= 0)
            continue;
        seen++;
        size_t ways = choice->forced >= 0;
        for (size_t part = 0; choice->forced < 0 && part < choice->formula->count && ways < MIN(fewest, 3);
             part++)
            ways += is_viable(search, choice->formula->parts[part], LOOK_DEPTH - 1);
        if (ways < fewest) {
            fewest = ways;
            tightest = choice;
        }
    }
    return tightest;
}

/* The alternative to try after `previous`, or first if that is -1: by rising use, then in order. */
static int next_alternative(const Choice *choice, int previous)
{
    if (choice->forced >= 0)
        return previous < 0 ? choice->forced : -1;
    const int *uses = choice->uses;
    int next = -1;
    for (int i = 0; i < (int)choice->formula->count; i++) {
        bool is_later =
            previous < 0 || uses[i] > uses[previous] || (uses[i] == uses[previous] && i > previous);
        if (is_later && (next < 0 || uses[i] < uses[next]))
            next = i;
    }
    return next;
}

static bool decide(Search *search)
{
    Choice *choice = tightest_choice(search);
    if (!choice)
        return finish(search);
    Mark mark = {search->changes->len, search->open->len, search->rules->len};
    bool found = false;
    while (!found && search->steps_left-- > 0 &&
           (choice->taken = next_alternative(choice, choice->taken)) >= 0) {
        found = assume(search, choice->formula->parts[choice->taken]) && decide(search);
        undo(search, mark);
    }
    choice->taken = -1;
    return found;
}

/* Looks for one more branch, in which `extra` holds too, if given. Clears the demands for values. */
static bool find_branch(Search *search, const Formula *extra)
{
    const ClusterProblem *cluster = search->cluster;
    search->steps_left = MIN(STEPS_PER_BRANCH, search->cluster_steps_left);
    search->cluster_steps_left -= search->steps_left;
    bool found = !extra || assume(search, extra);
    for (guint i = 0; found && i < cluster->formulas->len; i++)
        found = assume(search, cluster->formulas->pdata[i]);
    found = found && decide(search);
    undo(search, (Mark){0});
    search->cluster_steps_left += search->steps_left;
    memset(search->needs_values, 0, cluster->columns.count * sizeof(bool));
    arena_reset(&search->trial);
    return found;
}

static void force_path(Choice *choice, size_t part, bool forced)
{
    for (; choice; part = choice->parent_part, choice = choice->parent)
        choice->forced = forced ? (int)part : -1;
}

static bool may_go_on(const Search *search, size_t most)
{
    return search->branches->len < most && search->cluster_steps_left > 0;
}

static void cover_alternatives(Search *search, size_t most)
{
    for (guint i = 0; i < search->choices->len; i++) {
        Choice *choice = search->choices->pdata[i];
        for (size_t part = 0; part < choice->formula->count && may_go_on(search, most); part++) {
            if (choice->shown[part])
                continue;
            force_path(choice, part, true);
            if (each_valued_column(choice->formula->parts[part], demand_values, search))
                find_branch(search, NULL);
            memset(search->needs_values, 0, search->cluster->columns.count * sizeof(bool));
            force_path(choice, part, false);
        }
    }
}

/* Whether some branch allows `value` in the column; with `value` NULL, any value but NULL. */
static bool some_branch_allows(const Search *search, int column, const SqlValue *value, bool in_a_list)
{
    for (guint i = 0; i < search->branches->len; i++) {
        const SqlDomain *domain =
            &g_array_index(search->branches, SolveBranch, i).domains[position_of(search, column)];
        if ((value ? sql_domain_contains(domain, value) : domain->allows_values) &&
            (domain->listed || !in_a_list))
            return true;
    }
    return false;
}

/* Makes sure that some branch is likely to draw the value, if any can. */
static void cover_value(Search *search, int column, SqlValue value)
{
    bool is_null = value.kind == SQL_NULL;
    SqlDomain only = search->cluster->domains[column];
    if (!may_go_on(search, ENOUGH_BRANCHES) || !sql_domain_contains(&only, &value) ||
        some_branch_allows(search, column, &value, !is_null))
        return;
    only.allows_null = is_null;
    sql_domain_keep_only(&only, &value, !is_null, search->solver->arena);
    find_branch(search, formula_limit(search->solver, column, &only));
}

/* In "kind <> 'gift' OR price = 0", the second alternative matters only for a kind that is never drawn by
 * chance. */
static void cover_exceptions(Search *search, const Formula *limit)
{
    if (limit->kind != FORMULA_LIMIT || limit->domain->listed ||
        search->solver->problem->roles[limit->column] != SOLVE_FREE)
        return;
    const SqlDomain *domain = limit->domain;
    for (size_t i = 0; i < domain->excluded_count; i++)
        cover_value(search, limit->column, domain->excluded[i]);
    for (size_t i = 1; i < domain->range_count; i++)
        cover_value(search, limit->column, sql_domain_value(domain, domain->ranges[i].low - domain->step));
}

/* Covering each alternative does not yet give a column values, NULL and each of its listed values. */
static void cover_column(Search *search, int column, size_t most)
{
    const SqlDomain *whole = &search->cluster->domains[column];
    if (may_go_on(search, most) && !some_branch_allows(search, column, NULL, false) &&
        demand_values(search, column))
        find_branch(search, NULL);
    search->needs_values[position_of(search, column)] = false;
    cover_value(search, column, sql_null());
    for (size_t i = 0; whole->listed && i < MIN(whole->value_count, ENOUGH_BRANCHES); i++)
        cover_value(search, column, whole->values[i]);
}

static void search_branches(Search *search, size_t most)
{
    if (!find_branch(search, NULL)) {
        search->may_blank = true;
        if (!find_branch(search, NULL))
            return;
    }
    if (most == 1 || search->choices->len == 0)
        return;
    /* That branch had no aim, and may pass by NULLs alone. It serves only if there is no other. */
    SolveBranch fallback = g_array_index(search->branches, SolveBranch, 0);
    g_array_set_size(search->branches, 0);
    for (guint i = 0; i < search->choices->len; i++) {
        Choice *choice = search->choices->pdata[i];
        memset(choice->uses, 0, choice->formula->count * sizeof(int));
        memset(choice->shown, 0, choice->formula->count * sizeof(bool));
    }
    cover_alternatives(search, most);
    for (size_t i = 0; i < search->cluster->columns.count; i++)
        cover_column(search, search->cluster->columns.at[i], most);
    for (guint i = 0; i < search->choices->len; i++) {
        const Formula *any = ((const Choice *)search->choices->pdata[i])->formula;
        for (size_t part = 0; part < any->count; part++)
            cover_exceptions(search, any->parts[part]);
    }
    if (search->branches->len == 0)
        g_array_append_val(search->branches, fallback);
}

void branch_search(Solver *solver, const ClusterProblem *cluster, size_t most, GArray *branches)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(Change));
    Search search = {.solver = solver,
                     .cluster = cluster,
                     .choices = arena_list(&solver->scratch),
                     .open = arena_list(&solver->scratch),
                     .rules = arena_list(&solver->scratch),
                     .changes = changes,
                     .branches = branches,
                     .domains = arena_new(&solver->scratch, SqlDomain, cluster->columns.count),
                     .needs_values = arena_new(&solver->scratch, bool, cluster->columns.count),
                     .cluster_steps_left = STEPS_PER_CLUSTER};
    for (size_t i = 0; i < cluster->columns.count; i++)
        search.domains[i] = cluster->domains[cluster->columns.at[i]];
    solver->stamp++;
    for (guint i = 0; i < cluster->formulas->len; i++)
        list_choices(&search, cluster->formulas->pdata[i], NULL, 0);
    search_branches(&search, most);
    arena_clear(&search.trial);
}
