/* How each column is drawn: its drawer, its NULLs, and the values that the heuristics ask for. */
#include "generate/draft.h"

static const double heuristic_null_rate = 0.35;

Nulls draft_nulls(const Batch *batch, const char *name, double rate, bool in_branch)
{
    bool stressed = batch->fill->run->settings->heuristics & HEURISTIC_NULLS;
    uint64_t seed = random_at(random_stream(batch->seed, name), NOWHERE - 1);
    uint64_t rows = MAX(batch->goal, 2);
    Nulls nulls = {.threshold =
                       random_threshold(stressed && rate > 0 ? MAX(rate, heuristic_null_rate) : rate),
                   .seed = seed,
                   .value_turn = 0,
                   .null_turn = 1,
                   .allowed = true};
    if (batch->pinned) { /* a given row gets only what it needs; a fixed one, what most rows have */
        bool wants_null = batch->fill->run->sparing || rate >= 0.5;
        nulls.value_turn = wants_null;
        nulls.null_turn = !wants_null;
    }
    if (in_branch || batch->pinned)
        return nulls;
    /* Under the heuristic, the last row is NULL wherever it can be. */
    nulls.null_turn = stressed ? rows - 1 : 1 + random_below(seed, rows - 1);
    nulls.value_turn = random_below(random_at(seed, 0), nulls.null_turn);
    return nulls;
}

static bool is_counter(const Draft *draft, int column)
{
    const ColumnSettings *settings = draft->fill->settings[column];
    const DbColumn *own = &draft->fill->table->columns[column];
    if (settings && (settings->kind || settings->distribution != DISTRIBUTION_NATURAL))
        return false;
    if (own->serial || own->type.kind != SQL_TYPE_INTEGER)
        return own->serial;
    static const char *const meaningful[] = {"year",    "postcode", "phone", "port",    "created",
                                             "started", "moment",   "ended", "updated", NULL};
    return fill_in_key(draft->fill, column) &&
           !g_strv_contains(meaningful, values_guess_kind(draft->fill->table, own));
}

static DrawerSpec drawer_spec(const Draft *draft, int column, const SqlDomain *domain, bool distinct)
{
    const Fill *fill = draft->fill;
    const Settings *settings = fill->run->settings;
    const DbColumn *own = &fill->table->columns[column];
    return (DrawerSpec){
        .dialect = fill->run->schema->dialect,
        .table = fill->table,
        .column = own,
        .domain = domain,
        .settings = draft->pinned[column] ? NULL : fill->settings[column],
        .groups = draft->pinned[column] ? NULL : fill->groups[column],
        .now = fill->run->now,
        /* Not the batch's: a key's numbered values stay the same from one run to the next. */
        .seed = random_stream(random_stream(settings->seed, fill->table->label), own->name),
        .rows = draft->batch->goal + draft->batch->prior,
        .distinct = distinct,
        .counter = distinct && is_counter(draft, column),
        .few = !distinct && settings->heuristics & HEURISTIC_DUPLICATES,
    };
}

const Drawer *draft_drawer(const Draft *draft, int column, const SqlDomain *domain, bool distinct,
                           GError **error)
{
    DrawerSpec spec = drawer_spec(draft, column, domain, distinct);
    return drawer_new(&spec, draft->arena, error);
}

bool draft_has_specials(const Draft *draft, int column)
{
    unsigned heuristics = draft->fill->run->settings->heuristics;
    /* A surrogate key at its type's limit would leave the application no next one. */
    if (draft->batch->pinned || draft_is_surrogate(draft->fill, column))
        return false;
    return heuristics & HEURISTIC_BOUNDARY ||
           (heuristics & HEURISTIC_ALL_GROUPS && draft->fill->groups[column]);
}

static void add_specials(const Draft *draft, const SqlDomain *domain, Cell *cell)
{
    unsigned heuristics = draft->fill->run->settings->heuristics;
    DrawerSpec spec = drawer_spec(draft, cell->column, domain, false);
    GArray *specials =
        arena_own(draft->arena, g_array_new(FALSE, FALSE, sizeof(SqlValue)), (GDestroyNotify)g_array_unref);
    if (heuristics & HEURISTIC_ALL_GROUPS && spec.groups) {
        const GArray *samples = drawer_group_samples(&spec, draft->arena);
        g_array_append_vals(specials, samples->data, samples->len);
    }
    if (heuristics & HEURISTIC_BOUNDARY) {
        const GArray *boundaries = drawer_boundaries(&spec, draft->arena);
        g_array_append_vals(specials, boundaries->data, boundaries->len);
    }
    if (cell->nulls.threshold > 0) {
        SqlValue null = sql_null();
        g_array_append_val(specials, null);
    }
    cell->specials = (const SqlValue *)(void *)specials->data;
    cell->special_count = specials->len;
}

static const SqlValue *constant_default(const Draft *draft, const DbColumn *column, const SqlDomain *domain)
{
    SqlValue value;
    SqlValue *converted = arena_new(draft->arena, SqlValue, 1);
    SqlEvalContext context = {.now = draft->fill->run->now, .scratch = draft->arena};
    if (!column->default_expr || sql_eval(column->default_expr, &context, &value) != SQL_EVAL_OK ||
        value.kind == SQL_NULL)
        return NULL;
    return sql_domain_convert(domain, &value, draft->arena, converted) &&
                   sql_domain_contains(domain, converted)
               ? converted
               : NULL;
}

static bool set_drawer(const Draft *draft, const SqlDomain *domain, Cell *cell, GError **error)
{
    g_autoptr(GError) failure = NULL;
    cell->drawer =
        cell->place.kind > PLACE_SCATTERED
            ? draft->numbered[cell->column]
            : draft_drawer(draft, cell->column, domain, cell->place.kind == PLACE_SCATTERED, &failure);
    if (cell->drawer)
        return true;
    const ColumnSettings *settings = draft->fill->settings[cell->column];
    bool alone = !draft->cluster_of[cell->column] && !draft->batch->pinned;
    if (alone && settings && settings->pattern && error_is(failure, ERROR_UNFILLED))
        return error_set(error, ERROR_INPUT,
                         "%s: found no text of this pattern that %s.%s, of type %s, allows", settings->origin,
                         draft->fill->table->label, settings->name, domain->type->declared);
    if (!domain->allows_null || !error_is(failure, ERROR_UNFILLED))
        return error_pass(error, g_steal_pointer(&failure));
    if (alone && failure)
        run_note(draft->fill->run, "only NULL goes into %s", failure->message);
    return true;
}

bool draft_cell(const Draft *draft, int column, const SqlDomain *domain, bool in_branch, Cell *cell,
                GError **error)
{
    const Batch *batch = draft->batch;
    const DbColumn *own = &draft->fill->table->columns[column];
    *cell = (Cell){
        .column = column, .seed = random_stream(batch->seed, own->name), .place = draft->places[column]};
    if (domain->allows_values && !set_drawer(draft, domain, cell, error))
        return false;
    if (!cell->drawer)
        return true;
    if (cell->place.kind == PLACE_SCATTERED)
        cell->place.size = MIN(cell->drawer->capacity, 4 * (batch->goal + batch->prior) + 16);
    if (domain->allows_null)
        cell->nulls = draft_nulls(batch, own->name, cell->drawer->null_rate, in_branch);
    if (!cell->drawer->exact)
        cell->verify = domain;
    if (draft_has_specials(draft, column))
        add_specials(draft, domain, cell);
    if ((batch->needs_engine || batch->pinned) && cell->place.kind == PLACE_ANY)
        cell->modest = constant_default(draft, own, domain);
    if (batch->pinned && cell->modest && !draft->fill->settings[column] && !draft->fill->groups[column]) {
        cell->specials = cell->modest;
        cell->special_count = 1;
    }
    return true;
}
