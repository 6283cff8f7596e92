/* Ties the columns that depend on each other into steps. */
#include "generate/draft.h"

/* A knot that succeeds in LEAST_SUCCESSES of PROBES never fails in SURE_TRIES. */
enum { PROBES = 32, LEAST_SUCCESSES = 4, SURE_TRIES = 2000, UNSURE_TRIES = 24 };

static const double guard_null_rate = 0.15;

typedef struct {
    Draft *draft;
    int *knot_of; /* by column: a forest whose roots stand for the knots */
    Cell *cells;  /* by column, for those that are drawn outside a branch */
    bool *has_cell;
} Tying;

static int root_of(const Tying *tying, int column)
{
    while (tying->knot_of[column] != column)
        column = tying->knot_of[column] = tying->knot_of[tying->knot_of[column]];
    return column;
}

static void tie(const Tying *tying, int column, const DbColumnList *others)
{
    for (size_t i = 0; i < others->count; i++) {
        int a = root_of(tying, column), b = root_of(tying, others->at[i]);
        tying->knot_of[MAX(a, b)] = MIN(a, b);
    }
}

static bool make_cells(Tying *tying, GError **error)
{
    const Draft *draft = tying->draft;
    for (int i = 0; (size_t)i < draft->fill->table->column_count; i++) {
        bool clustered = draft->cluster_of[i] != NULL;
        bool before_branch = draft->places[i].kind > PLACE_SCATTERED || draft_is_surrogate(draft->fill, i) ||
                             fill_in_link(draft->fill, i);
        tying->has_cell[i] = !draft->ref_of[i] && (clustered ? before_branch : !draft->fill->omitted[i]);
        if (!tying->has_cell[i])
            continue;
        if (!draft_cell(draft, i, &draft->batch->hull[i], false, &tying->cells[i], error))
            return false;
        if (clustered)
            tying->cells[i].nulls.threshold = 0; /* the branch decides */
    }
    return true;
}

static Guard make_guard(const Draft *draft, int column, const SqlDomain *domain)
{
    const Ref *ref = draft->ref_of[column];
    const ColumnSettings *settings = draft->fill->settings[column];
    Guard guard = {column,
                   domain,
                   domain->allows_values && !sql_domain_covers(domain, &draft->batch->hull[column]),
                   {0}};
    if (domain->allows_null)
        guard.nulls =
            draft_nulls(draft->batch, draft->fill->table->columns[column].name,
                        settings && settings->null_rate >= 0 ? settings->null_rate : guard_null_rate, true);
    if (domain->allows_null && ref) { /* a link's columns are NULL together */
        guard.nulls.seed = ref->nulls.seed;
        guard.nulls.threshold = db_columns_contain(&ref->link->nullable, column) ? ref->nulls.threshold : 0;
    }
    if (!domain->allows_values)
        guard.nulls.threshold = UINT64_MAX;
    return guard;
}

static bool make_branch(const Tying *tying, const SolveCluster *from, const SolveBranch *solved,
                        Branch *branch, GError **error)
{
    const Draft *draft = tying->draft;
    *branch = (Branch){.cells = arena_new(draft->arena, Cell, from->columns.count),
                       .guards = arena_new(draft->arena, Guard, from->columns.count),
                       .program = solved->program};
    for (size_t i = 0; i < from->columns.count; i++) {
        int column = from->columns.at[i];
        if (draft->ref_of[column] || tying->has_cell[column])
            branch->guards[branch->guard_count++] = make_guard(draft, column, &solved->domains[i]);
        else if (!draft_cell(draft, column, &solved->domains[i], true, &branch->cells[branch->cell_count++],
                             error))
            return false;
    }
    return true;
}

static bool make_cluster(const Tying *tying, const SolveCluster *from, Cluster *cluster, GError **error)
{
    const Draft *draft = tying->draft;
    g_autoptr(GError) failure = NULL;
    *cluster = (Cluster){.branches = arena_new(draft->arena, Branch, from->branch_count),
                         .seed = random_stream(draft->batch->seed, from->names)};
    size_t turns = 2; /* a value, and NULL */
    for (size_t i = 0; i < from->branch_count; i++) {
        Branch *branch = &cluster->branches[cluster->branch_count];
        g_clear_error(&failure);
        if (!make_branch(tying, from, &from->branches[i], branch, &failure)) {
            if (!error_is(failure, ERROR_UNFILLED))
                return error_pass(error, g_steal_pointer(&failure));
            continue;
        }
        cluster->branch_count++;
        for (size_t j = 0; j < branch->cell_count; j++)
            turns = MAX(turns, branch->cells[j].special_count);
    }
    cluster->rota = turns * cluster->branch_count;
    return cluster->branch_count > 0 || error_pass(error, g_steal_pointer(&failure));
}

/* Computing an earlier row's key must not need that row's own self-reference, and so on without end. */
static void tie_self_references(const Tying *tying)
{
    const Draft *draft = tying->draft;
    FOR_EACH(Ref, ref, draft->refs) {
        if (!ref->self)
            continue;
        const DbColumnList *keys = &ref->link->origins[0].columns;
        bool counted =
            keys->count == 1 && tying->has_cell[keys->at[0]] && cell_counts_up(&tying->cells[keys->at[0]]);
        FOR_EACH(const Ref, other, draft->refs)
            for (size_t i = 0; other->self && !counted && i < keys->count; i++)
                ref->grows |= root_of(tying, keys->at[i]) == root_of(tying, other->link->columns.at[0]);
        ref->grows |= ref->bound != NULL;
        for (size_t i = 0; i < keys->count; i++) {
            ref->withholds_own |= draft->fill->omitted[keys->at[i]];
            if (!sql_domain_covers(&draft->batch->hull[ref->link->columns.at[i]],
                                   &draft->batch->hull[keys->at[i]]))
                ref->verify = draft->batch->hull;
        }
        ref->grows &= !ref->withholds_own;
        if (ref->grows)
            tie(tying, ref->link->columns.at[0], keys);
    }
}

static void attach_own_rows(const Draft *draft)
{
    FOR_EACH(Ref, ref, draft->refs) {
        ref->self &= !ref->withholds_own;
        if (!ref->self)
            continue;
        if (ref->grows) {
            ref->source = source_copy(ref->source, draft->arena);
            g_ptr_array_add(draft->batch->growing, ref);
        } else {
            ref->source = source_extended(ref->source, draft->batch, &ref->link->origins[0].columns);
        }
    }
}

static void add_name(Arena *arena, Step *step, const char *name)
{
    step->names = step->names ? arena_printf(arena, "%s, %s", step->names, name) : name;
}

static bool gather_step(const Tying *tying, Step *step, GError **error)
{
    const Draft *draft = tying->draft;
    size_t count = step->columns.count;
    step->cells = arena_new(draft->arena, Cell, count);
    step->clusters = arena_new(draft->arena, Cluster, count);
    step->refs = arena_new(draft->arena, Ref *, draft->refs->len);
    for (size_t i = 0; i < count; i++) {
        int column = step->columns.at[i];
        const SolveCluster *cluster = draft->cluster_of[column];
        if (tying->has_cell[column])
            step->cells[step->cell_count++] = tying->cells[column];
        if (!cluster || cluster->columns.at[0] != column)
            continue;
        add_name(draft->arena, step, cluster->names);
        if (!make_cluster(tying, cluster, &step->clusters[step->cluster_count++], error))
            return false;
    }
    FOR_EACH(Ref, ref, draft->refs) {
        if (root_of(tying, ref->link->columns.at[0]) != step->columns.at[0])
            continue;
        step->refs[step->ref_count++] = ref;
        add_name(draft->arena, step, ref->link->name);
        for (size_t i = 0; i < ref->link->nullable.count; i++)
            ref->in_cluster |= draft->cluster_of[ref->link->nullable.at[i]] != NULL;
    }
    if (!step->names)
        step->names = arena_printf(draft->arena, "the constraints on %s",
                                   draft->fill->table->columns[step->columns.at[0]].name);
    return true;
}

static StepKind kind_of(const Step *step)
{
    if (step->cluster_count > 0 || step->cell_count + step->ref_count != 1)
        return STEP_KNOT;
    const Ref *ref = step->ref_count == 1 ? step->refs[0] : NULL;
    if (ref) {
        bool simple = ref->source->sequential && !ref->self && !ref->nulls.allowed && !ref->distribution;
        return simple && ref->place.size > 0 ? STEP_INTEGER_REF : STEP_KNOT;
    }
    const Cell *cell = step->cells;
    if (cell->verify)
        return STEP_KNOT;
    if (cell_counts_up(cell))
        return STEP_COUNTER;
    bool plain = cell->drawer && cell->place.kind == PLACE_ANY && cell->nulls.threshold == 0 &&
                 cell->special_count == 0;
    return plain ? STEP_VALUE : STEP_CELL;
}

static void classify(const Batch *batch, Step *step)
{
    bool numbered = false, self = false;
    for (size_t i = 0; i < step->cell_count + step->ref_count; i++) {
        const Ref *ref = i < step->cell_count ? NULL : step->refs[i - step->cell_count];
        PlaceKind kind = ref ? ref->place.kind : step->cells[i].place.kind;
        numbered |= kind > PLACE_SCATTERED;
        step->grouped |= kind == PLACE_LEAD || kind == PLACE_MEMBER;
        self |= ref && ref->link->timing == LINK_SELF;
    }
    step->kind = kind_of(step);
    if (step->kind != STEP_KNOT)
        return;
    const Ref *lone =
        step->ref_count == 1 && step->cell_count + step->cluster_count == 0 ? step->refs[0] : NULL;
    if (lone)
        step->fallible = self && !lone->nulls.allowed && (lone->verify || lone->withholds_own);
    else
        step->fallible = numbered || self || step_probe(batch, step, PROBES) < LEAST_SUCCESSES;
    step->tries = step->fallible ? UNSURE_TRIES : SURE_TRIES;
}

static void add_given_step(const Draft *draft)
{
    const PinnedRow *pinned = draft->batch->pinned;
    SqlValue *values = arena_new(draft->arena, SqlValue, pinned->columns.count);
    Step step = {STEP_GIVEN, {arena_new(draft->arena, int, pinned->columns.count), 0}, .values = values};
    for (size_t i = 0; i < pinned->columns.count; i++) {
        if (fill_takes_verbatim(draft->fill, pinned->columns.at[i])) {
            values[step.columns.count] = pinned->values[i];
            step.columns.at[step.columns.count++] = pinned->columns.at[i];
        }
    }
    Program *program = &draft->batch->program;
    if (step.columns.count > 0)
        program->steps[program->count++] = arena_copy(draft->arena, &step, sizeof step);
}

bool draft_steps(Draft *draft, GError **error)
{
    size_t width = draft->fill->table->column_count;
    Tying tying = {draft, arena_new(draft->arena, int, width), arena_new(draft->arena, Cell, width),
                   arena_new(draft->arena, bool, width)};
    for (size_t i = 0; i < width; i++)
        tying.knot_of[i] = (int)i;
    if (!make_cells(&tying, error))
        return false;
    FOR_EACH(const Ref, ref, draft->refs)
        tie(&tying, ref->link->columns.at[0], &ref->link->columns);
    for (size_t i = 0; i < draft->solution->cluster_count; i++)
        tie(&tying, draft->solution->clusters[i].columns.at[0], &draft->solution->clusters[i].columns);
    tie_self_references(&tying);

    Step *steps = arena_new(draft->arena, Step, width); /* each at its root */
    for (size_t i = 0; i < width; i++)
        steps[root_of(&tying, (int)i)].columns.count++;
    for (size_t i = 0; i < width; i++)
        steps[i].columns = (DbColumnList){arena_new(draft->arena, int, steps[i].columns.count), 0};
    for (size_t i = 0; i < width; i++) {
        DbColumnList *columns = &steps[root_of(&tying, (int)i)].columns;
        columns->at[columns->count++] = (int)i;
    }
    Program *program = &draft->batch->program;
    program->steps = arena_new(draft->arena, const Step *, width + 1);
    for (Step *step = steps; step < steps + width; step++) {
        if (step->columns.count > 0 && !gather_step(&tying, step, error))
            return false;
        if (step->cell_count + step->ref_count + step->cluster_count == 0)
            continue;
        classify(draft->batch, step);
        program->steps[program->count++] = step;
        program->grouped |= step->grouped;
    }
    if (draft->batch->pinned)
        add_given_step(draft);
    attach_own_rows(draft);
    return true;
}
