/* Single rows that meet a goal, from the solver's branches. */
#include "generate/invalid/subject.h"

#include "values/drawer.h"

enum { REDRAWS = 12, SETTLINGS = 12, FAITHFUL_ATTEMPTS = 3, KEY_SPREAD = 80, ORPHAN_SPREAD = 1 << 30 };

struct Sampler {
    Subject *subject;
    Wish wish;
    const Solution *solution;
    GHashTable *drawers; /* by domain */
};

static bool is_pinned(const Wish *wish, int column)
{
    return wish->pinned && wish->pinned[column];
}

static void pin(SqlDomain *domain, const SqlValue *value, Arena *arena)
{
    SqlDomain only = *domain;
    only.allows_null = value->kind == SQL_NULL;
    if (only.allows_null)
        only.allows_values = false;
    else
        sql_domain_keep_only(&only, value, 1, arena);
    if (!sql_domain_is_empty(&only))
        *domain = only;
}

Sampler *sampler_new(Subject *subject, const Wish *wish)
{
    Arena *arena = &subject->arena;
    const DbTable *table = subject->table;
    SqlDomain *domains = arena_new(arena, SqlDomain, table->column_count);
    SolveRole *roles = arena_new(arena, SolveRole, table->column_count);
    for (int i = 0; i < (int)table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        domains[i] = sql_domain_of(&column->type, arena);
        domains[i].allows_null = !column->not_null || column == wish->nulled;
        if (is_pinned(wish, i))
            pin(&domains[i], &wish->like[i], arena);
    }
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        for (size_t i = 0; i < key->columns.count; i++)
            roles[key->columns.at[i]] = SOLVE_KEY;
    GArray *conditions =
        arena_own(arena, g_array_new(FALSE, FALSE, sizeof(SolveCondition)), (GDestroyNotify)g_array_unref);
    for (const Goal *goal = wish->goal; goal; goal = goal->rest)
        g_array_append_val(conditions, goal->condition);
    SolveProblem problem = {subject->run->schema->dialect, table,           domains,          roles,
                            (void *)conditions->data,      conditions->len, subject->run->now};
    Sampler sampler = {subject, *wish, solve(arena_copy(arena, &problem, sizeof problem), arena, NULL), NULL};
    if (!sampler.solution)
        return NULL;
    sampler.drawers = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    return arena_copy(arena, &sampler, sizeof sampler);
}

static bool one_in(Subject *subject, uint64_t count)
{
    return random_below(random_next(&subject->random), count) == 0;
}

/* Keys are small, to be easy to read, until an orphan turns out to have a parent. */
static uint64_t key_spread(const Sampler *sampler)
{
    return sampler->wish.orphan && sampler->subject->was_taken ? ORPHAN_SPREAD : KEY_SPREAD;
}

static const Drawer *drawer_for(Sampler *sampler, int column, const SqlDomain *domain)
{
    Subject *subject = sampler->subject;
    const Drawer *drawer = g_hash_table_lookup(sampler->drawers, domain);
    if (drawer || !domain->allows_values)
        return drawer;
    bool is_key = fill_in_key(subject->fill, column) || key_spread(sampler) == ORPHAN_SPREAD;
    DrawerSpec spec = {.dialect = subject->run->schema->dialect,
                       .table = subject->table,
                       .column = &subject->table->columns[column],
                       .domain = domain,
                       .now = subject->run->now,
                       .rows = subject->fill->stored + subject->stored->len + key_spread(sampler),
                       .distinct = is_key,
                       .counter = is_key};
    drawer = drawer_new(&spec, &subject->arena, NULL);
    g_hash_table_insert(sampler->drawers, (void *)domain, (void *)drawer);
    return drawer;
}

static SqlValue draw_value(Sampler *sampler, int column, const SqlDomain *domain)
{
    Subject *subject = sampler->subject;
    const Drawer *drawer = drawer_for(sampler, column, domain);
    const SqlValue *unlike = sampler->wish.unlike;
    SqlValue value = sql_null();
    for (int i = 0; drawer && i < REDRAWS; i++) {
        Draw draw = {random_next(&subject->random), random_next(&subject->random), &subject->arena};
        uint64_t index =
            MAX(subject->fill->stored, subject->stored->len) + random_below(draw.bits, key_spread(sampler));
        if (drawer->nth && drawer->capacity)
            drawer->nth(drawer, index % drawer->capacity, &draw, &value);
        else
            drawer->draw(drawer, &draw, &value);
        if (sql_domain_contains(domain, &value) && !(unlike && same_value(&value, &unlike[column])))
            return value;
    }
    return domain->allows_null ? sql_null() : value;
}

/* -1 if the parent contradicts what is chosen, else more for each column that is as wished. */
static int rate_parent(const Sampler *sampler, const DbForeignKey *key, const SqlValue *parent,
                       const SqlValue *row, const bool *chosen)
{
    int rating = 0;
    for (size_t i = 0; i < key->columns.count; i++) {
        int column = key->columns.at[i];
        if (parent[column].kind == SQL_NULL || (chosen[column] && !same_value(&row[column], &parent[column])))
            return -1;
        rating += sampler->wish.unlike && !same_value(&sampler->wish.unlike[column], &parent[column]);
    }
    return rating;
}

static void choose_parent(Sampler *sampler, const DbForeignKey *key, const GPtrArray *parents, SqlValue *row,
                          bool *chosen)
{
    const SqlValue *best = NULL;
    int best_rating = -1;
    uint64_t start = random_next(&sampler->subject->random) >> 1;
    for (guint i = 0; i < parents->len; i++) {
        const SqlValue *parent = parents->pdata[(start + i) % parents->len];
        int rating = rate_parent(sampler, key, parent, row, chosen);
        if (rating > best_rating) {
            best = parent;
            best_rating = rating;
        }
    }
    for (size_t i = 0; i < key->columns.count; i++) {
        int column = key->columns.at[i];
        const SqlValue *unlike = sampler->wish.unlike;
        /* No parent differs here, so one is to be made. */
        if (best && unlike && same_value(&best[column], &unlike[column]) && one_in(sampler->subject, 2))
            continue;
        if (!chosen[column] && (best || parents->len == 0))
            row[column] = best ? best[column] : sql_null();
        chosen[column] |= best || parents->len == 0;
    }
}

/* The values to keep if their domains allow them. */
static bool *choose_values(Sampler *sampler, SqlValue *row, int attempt)
{
    Subject *subject = sampler->subject;
    const Wish *wish = &sampler->wish;
    bool *chosen = subject_marks(subject, NULL);
    for (int i = 0; i < (int)subject->table->column_count; i++) {
        bool strays = attempt >= FAITHFUL_ATTEMPTS && one_in(subject, 3);
        bool varies = wish->unlike || (attempt > 0 && wish->varied && wish->varied[i]);
        chosen[i] = is_pinned(wish, i) || (wish->like && !varies && !strays);
        if (chosen[i])
            row[i] = wish->like[i];
        else if (attempt >= FAITHFUL_ATTEMPTS && !subject->table->columns[i].not_null)
            chosen[i] = one_in(subject, 2 + (uint64_t)attempt % 3);
    }
    const GPtrArray *keys = subject->table->foreign_keys;
    /* Wide keys come first, since they are the hardest to fit to the others. */
    for (int wide = 1; wide >= 0 && !wish->orphan; wide--)
        for (guint i = 0; i < keys->len; i++)
            if ((((const DbForeignKey *)keys->pdata[i])->columns.count > 1) == wide)
                choose_parent(sampler, keys->pdata[i], subject->parents[i], row, chosen);
    return chosen;
}

/* At first, one that can keep the most values. */
static const SolveBranch *choose_branch(Sampler *sampler, const SolveCluster *cluster, int attempt)
{
    const Wish *wish = &sampler->wish;
    size_t start = random_below(random_next(&sampler->subject->random), cluster->branch_count), most = 0;
    const SolveBranch *best = &cluster->branches[start];
    for (size_t i = 0; attempt == 0 && !wish->unlike && i < cluster->branch_count; i++) {
        const SolveBranch *branch = &cluster->branches[(start + i) % cluster->branch_count];
        size_t kept = 0;
        for (size_t at = 0; at < cluster->columns.count; at++)
            kept += wish->like
                        ? sql_domain_contains(&branch->domains[at], &wish->like[cluster->columns.at[at]])
                        : branch->domains[at].allows_values;
        if (kept > most) {
            best = branch;
            most = kept;
        }
    }
    return best;
}

static SqlValue *draw_once(Sampler *sampler, int attempt)
{
    Subject *subject = sampler->subject;
    const Solution *solution = sampler->solution;
    size_t width = subject->table->column_count;
    g_autofree const SqlDomain **domains = g_new0(const SqlDomain *, width);
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    for (size_t i = 0; i < solution->cluster_count; i++) {
        const SolveCluster *cluster = &solution->clusters[i];
        const SolveBranch *branch = choose_branch(sampler, cluster, attempt);
        for (size_t at = 0; at < cluster->columns.count; at++)
            domains[cluster->columns.at[at]] = &branch->domains[at];
        if (branch->program)
            g_ptr_array_add(programs, (void *)branch->program);
    }
    SqlValue *row = arena_new(&subject->arena, SqlValue, width);
    const bool *chosen = choose_values(sampler, row, attempt);
    for (size_t at = 0; at < subject->written.count; at++) {
        int i = subject->written.at[at];
        const SqlDomain *domain = domains[i] ? domains[i] : &solution->domains[i];
        SqlValue converted;
        if (chosen[i] && row[i].kind != SQL_NULL &&
            sql_domain_convert(domain, &row[i], &subject->arena, &converted))
            row[i] = converted;
        if (!chosen[i] || !sql_domain_contains(domain, &row[i]))
            row[i] = draw_value(sampler, i, domain);
    }
    FOR_EACH(const SolveProgram, program, programs)
        if (!solve_settle(program, row, random_next(&subject->random), &subject->arena))
            return NULL;
    for (int i = 0; i < (int)width; i++)
        if (is_pinned(&sampler->wish, i))
            row[i] = sampler->wish.like[i];
    return goal_allows(subject, sampler->wish.goal, row) ? row : NULL;
}

SqlValue *sampler_draw(Sampler *sampler, int attempt)
{
    SqlValue *row = NULL;
    for (int i = 0; sampler && !row && i < SETTLINGS; i++)
        row = draw_once(sampler, attempt + (i > SETTLINGS / 2));
    return row;
}
