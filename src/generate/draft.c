#include "generate/draft.h"

bool draft_is_surrogate(const Fill *fill, int column)
{
    const DbColumn *own = &fill->table->columns[column];
    const DbKey *primary = db_table_primary_key(fill->table);
    bool is_primary = primary && primary->part_count == 1 && primary->parts[0].column == column;
    return own->type.kind == SQL_TYPE_INTEGER && (own->serial || is_primary) && !fill->derives_key;
}

const Solution *batch_solve(const Fill *fill, const SqlDomain *domains, const GArray *conditions,
                            GError **error)
{
    Arena *arena = &fill->run->arena;
    SolveRole *roles = arena_new(arena, SolveRole, fill->table->column_count);
    for (int i = 0; (size_t)i < fill->table->column_count; i++) {
        if (fill_in_link(fill, i) || draft_is_surrogate(fill, i))
            roles[i] = SOLVE_FIXED;
        else if (fill_in_key(fill, i))
            roles[i] = SOLVE_KEY;
    }
    SolveProblem problem = {
        .dialect = fill->run->schema->dialect,
        .table = fill->table,
        .domains = domains,
        .roles = roles,
        .conditions = (const SolveCondition *)(void *)conditions->data,
        .condition_count = conditions->len,
        .now = fill->run->now,
    };
    return solve(&problem, arena, error);
}

SqlDomain *draft_domains(const Fill *fill, const SqlDomain *base, const PinnedRow *pinned)
{
    Arena *arena = &fill->run->arena;
    SqlDomain *domains = arena_copy(arena, base, fill->table->column_count * sizeof *base);
    for (size_t i = 0; pinned && i < pinned->columns.count; i++) {
        const DbColumn *column = &fill->table->columns[pinned->columns.at[i]];
        SqlDomain *domain = &domains[column->index];
        bool is_null = pinned->values[i].kind == SQL_NULL;
        *domain = sql_domain_of(&column->type, arena);
        domain->allows_null = is_null && !column->not_null;
        sql_domain_keep_only(domain, &pinned->values[i], !is_null, arena);
        if (!is_null && sql_domain_is_empty(domain) && fill_takes_verbatim(fill, column->index))
            *domain = base[column->index]; /* for a stand-in, which the last step replaces */
    }
    return domains;
}

static bool check_pinned(const Draft *draft, GError **error)
{
    const PinnedRow *pinned = draft->spec->pinned;
    const SqlDomain *domains = draft_domains(draft->fill, draft->fill->domains, pinned);
    for (size_t i = 0; i < pinned->columns.count; i++) {
        const DbColumn *column = &draft->fill->table->columns[pinned->columns.at[i]];
        draft->pinned[column->index] = true;
        if (draft->fill->omitted[column->index])
            return error_set(error, ERROR_UNFILLED, "%s is filled by the database", column->name);
        if (sql_domain_is_empty(&domains[column->index]))
            return error_set(error, ERROR_UNFILLED, "%s, of type %s%s, cannot hold that value", column->name,
                             column->type.declared, column->not_null ? " NOT NULL" : "");
    }
    return true;
}

Batch *batch_new(Fill *fill, const BatchSpec *spec, GError **error)
{
    Run *run = fill->run;
    Arena *arena = &run->arena;
    size_t width = fill->table->column_count;
    uint64_t prior = fill_row_count(fill);
    Batch *batch = arena_new(arena, Batch, 1);
    *batch = (Batch){
        .fill = fill,
        .pinned = spec->pinned,
        .seed = random_at(random_stream(run->settings->seed, fill->table->label), prior),
        .prior = prior,
        .goal = spec->rows,
        .candidates = UINT64_MAX,
        .guarantees = arena_new(arena, KeyGuarantee, fill->table->keys->len),
        .growing = arena_list(arena),
        .twins = run->settings->heuristics & HEURISTIC_DUPLICATES,
        .needs_engine = fill->needs_engine,
        .runs = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(PickRun)), (GDestroyNotify)g_array_unref),
    };
    Draft draft = {
        .batch = batch,
        .fill = fill,
        .spec = spec,
        .arena = arena,
        .refs = arena_list(arena),
        .ref_of = arena_new(arena, Ref *, width),
        .cluster_of = arena_new(arena, const SolveCluster *, width),
        .pinned = arena_new(arena, bool, width),
        .places = arena_new(arena, Place, width),
        .numbered = arena_new(arena, const Drawer *, width),
    };
    if ((spec->pinned && !check_pinned(&draft, error)) || !draft_links(&draft, error))
        return NULL;
    batch->needs_engine |= draft.solution->needs_engine;
    for (size_t i = 0; i < draft.solution->cluster_count; i++) {
        const SolveCluster *cluster = &draft.solution->clusters[i];
        for (size_t j = 0; j < cluster->columns.count; j++)
            draft.cluster_of[cluster->columns.at[j]] = cluster;
    }
    return draft_keys(&draft, error) && draft_steps(&draft, error) ? batch : NULL;
}
