#include "generate/plan.h"

#include "generate/draft.h"

enum { CYCLE_ROUNDS = 6 };

uint64_t plan_added_rows(const Fill *fill)
{
    uint64_t count = fill_row_count(fill);
    return fill_ignores_trigger_rows(fill) ? fill_planned_rows(fill) : count - MIN(count, fill->initial);
}

static const char *explain_full(Fill *fill, const char *key)
{
    fill->is_full = true;
    return arena_printf(&fill->run->arena, "%s allows no more rows", key);
}

const char *plan_explain(const Batch *batch, const Selector *selector)
{
    bool is_key;
    const char *obstacle = selector_obstacle(selector, &is_key);
    Arena *arena = &batch->fill->run->arena;
    if (!obstacle)
        return NULL;
    if (is_key)
        return explain_full(batch->fill, obstacle);
    return arena_printf(
        arena, "found no%s row that meets %s; give its columns values or a fixed row in dbassay.yaml",
        batch->count > 0 ? " further" : "", obstacle);
}

/* A picker that asks no engine. */
static bool pick_by_selector(Batch *batch, void *unused, const char **refusal, GError **error)
{
    (void)unused;
    if (!selector_is_needed(batch)) {
        batch->count = batch->goal;
        return true;
    }
    g_autoptr(Selector) selector = selector_new(batch, error);
    if (!selector)
        return false;
    while (batch->count < batch->goal && selector_next(selector))
        continue;
    if (batch->count < batch->goal)
        *refusal = plan_explain(batch, selector);
    return true;
}

typedef struct {
    BatchPicker pick;
    void *data;
    bool without_forward;
} Planning;

/* *refusal is why it has fewer rows than were asked for, or NULL. */
static bool add_batch(Fill *fill, const Planning *planning, BatchSpec spec, const char **refusal,
                      GError **error)
{
    Arena *arena = &fill->run->arena;
    g_autoptr(GError) failure = NULL;
    spec.without_forward = planning->without_forward;
    *refusal = NULL;
    Batch *batch = batch_new(fill, &spec, &failure);
    if (!batch && !error_is(failure, ERROR_UNFILLED)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!batch) {
        *refusal = arena_strdup(arena, failure->message);
        return true;
    }
    if (fill->per_parent && !fill->exact && !spec.pinned && !batch->limit)
        fill->goal = plan_added_rows(fill) + batch->goal;
    fill->needs_engine |= batch->needs_engine;
    if (!planning->pick(batch, planning->data, refusal, error))
        return false;
    if (!*refusal && batch->limit)
        *refusal = explain_full(fill, batch->limit);
    if (batch->count > 0)
        g_ptr_array_add(fill->batches, batch);
    return true;
}

/* Whether a row that is wanted only as a parent would add nothing. */
static bool is_needless(Fill *fill, const PinnedRow *row, bool *needless, GError **error)
{
    *needless = row->optional && ((fill->exact && plan_added_rows(fill) >= fill->goal) ||
                                  (row->filler && fill_row_count(fill) > 0));
    if (*needless || !row->optional || row->columns.count == 0 || (fill->stored == 0 && !fill->run->loading))
        return true;
    int64_t found;
    g_autoptr(GString) sql = g_string_new("SELECT 1 FROM ");
    g_string_append(sql, fill->table->sql_rows);
    fill_append_match(sql, fill, &row->columns, row->values);
    if (!db_query_integer(fill->run->db, g_string_append(sql, " LIMIT 1")->str, &found, error))
        return false;
    *needless = found;
    return true;
}

static bool add_pinned_row(Fill *fill, const Planning *planning, const PinnedRow *row, GError **error)
{
    const char *refusal = fill->blocked ? fill->table->unfillable : NULL;
    bool needless;
    if (!is_needless(fill, row, &needless, error) ||
        (!needless && !refusal &&
         !add_batch(fill, planning, (BatchSpec){.rows = 1, .pinned = row}, &refusal, error)))
        return false;
    if (!refusal || row->optional || planning->without_forward)
        return true;
    if (fill->initial == 0 || fill->run->sparing)
        return error_set(error, ERROR_INPUT, "%s: this row cannot go into %s: %s", row->origin,
                         fill->table->label, refusal);
    run_note(fill->run, "%s: this row is left out of %s, which may hold it already: %s", row->origin,
             fill->table->label, refusal);
    return true;
}

static bool add_pinned(Fill *fill, const Planning *planning, GError **error)
{
    for (int fillers = 0; fillers <= 1; fillers++)
        FOR_EACH(const PinnedRow, row, fill->pinned)
            if (row->filler == fillers && !add_pinned_row(fill, planning, row, error))
                return false;
    if (fill->exact && fill_planned_rows(fill) > fill->goal)
        return error_set(error, ERROR_INPUT,
                         "%s has more fixed rows than the %" G_GUINT64_FORMAT " asked for",
                         fill->table->label, fill->goal);
    return true;
}

static bool constrains_surrogate(const Fill *fill)
{
    g_autofree bool *used = g_new0(bool, fill->table->column_count);
    FOR_EACH(const DbCheck, check, fill->table->checks)
        fill_mark_columns(fill, check->expr, used);
    for (int i = 0; (size_t)i < fill->table->column_count; i++)
        if (used[i] && draft_is_surrogate(fill, i) && !fill_in_link(fill, i))
            return true;
    return false;
}

static bool add_batches(Fill *fill, const Planning *planning, GError **error)
{
    if (!fill->wanted)
        return true;
    fill->reason = fill->blocked ? fill->table->unfillable : NULL;
    bool first = fill->batches->len == 0;
    if (first && (!fill->blocked || fill->run->sparing) && !add_pinned(fill, planning, error))
        return false;
    if (fill->blocked)
        return true;
    uint64_t added = plan_added_rows(fill);
    if (fill->per_parent && !fill->exact ? !first : added >= fill->goal)
        return true;
    BatchSpec spec = {.rows = fill->goal - MIN(added, fill->goal)};
    if (!add_batch(fill, planning, spec, &fill->reason, error))
        return false;
    if (plan_added_rows(fill) > added || !fill->reason || fill->derives_key || !constrains_surrogate(fill))
        return true;
    fill->derives_key = true;
    return add_batch(fill, planning, spec, &fill->reason, error);
}

bool plan_table(Fill *fill, BatchPicker pick, void *data, GError **error)
{
    return add_batches(fill, &(Planning){pick, data, false}, error);
}

/* Sums up the keys that the cycle's forward links may take. */
static bool fingerprint_forward_keys(Fill **fills, guint count, uint64_t *sum, GError **error)
{
    *sum = 0;
    for (guint i = 0; i < count; i++) {
        FOR_EACH(const Link, link, fills[i]->links) {
            if (link->timing != LINK_FORWARD)
                continue;
            const Source *source = source_of_link(fills[i], link, NULL, error);
            if (!source)
                return false;
            *sum = random_at(*sum, source_fingerprint(source));
        }
    }
    return true;
}

static bool replan(Fill **fills, guint count, bool without_forward, GError **error)
{
    for (guint i = 0; i < count; i++) {
        fill_discard_plan(fills[i]);
        if (!add_batches(fills[i], &(Planning){pick_by_selector, NULL, without_forward}, error))
            return false;
    }
    return true;
}

/* A forward link takes the keys of the round before. When a round leaves them as they were, all links hold.
 */
bool plan_cycle(Fill **fills, guint count, GError **error)
{
    uint64_t promised, kept;
    if (!replan(fills, count, true, error) || !fingerprint_forward_keys(fills, count, &kept, error))
        return false;
    for (int round = 0; round < CYCLE_ROUNDS; round++) {
        promised = kept;
        if (!replan(fills, count, false, error) || !fingerprint_forward_keys(fills, count, &kept, error))
            return false;
        if (kept == promised)
            return true;
    }
    for (guint i = 0; i < count; i++) {
        fill_discard_plan(fills[i]);
        fills[i]->reason =
            "its cycle of NOT NULL keys does not settle on rows that suit each other; give each "
            "table of the cycle a fixed row";
    }
    return true;
}

guint plan_group_size(const Run *run, guint position)
{
    Fill **fills = (Fill **)run->order->pdata;
    guint end = position + 1;
    while (fills[position]->cycle && end < run->order->len && fills[end]->cycle == fills[position]->cycle)
        end++;
    return end - position;
}

bool plan_from(Run *run, guint position, GError **error)
{
    for (guint size; position < run->order->len; position += size) {
        Fill **fills = (Fill **)&run->order->pdata[position];
        size = plan_group_size(run, position);
        if (size > 1 ? !plan_cycle(fills, size, error) : !plan_table(*fills, pick_by_selector, NULL, error))
            return false;
    }
    FOR_EACH(Fill, fill, run->order)
        if (!batch_compile_late(fill, error))
            return false;
    return true;
}

uint64_t plan_total_rows(const Run *run)
{
    uint64_t total = 0;
    FOR_EACH(const Fill, fill, run->order)
        total += fill_planned_rows(fill);
    return total;
}

DbLoadSpec *plan_start_loading(Run *run, bool cautious)
{
    uint64_t *rows = arena_new(&run->arena, uint64_t, run->schema->tables->len);
    FOR_EACH(const Fill, fill, run->fills) {
        bool may_get_rows = fill->wanted && !fill->blocked && (fill->pinned->len > 0 || !run->sparing);
        rows[fill->table->index] = may_get_rows ? MAX(fill_planned_rows(fill), cautious) : 0;
    }
    g_clear_pointer(&run->progress, progress_free);
    if (run->shows_progress)
        run->progress = progress_new(plan_total_rows(run) / (uint64_t)run->settings->shard_count);
    DbLoadSpec spec = {run->schema, rows, run->settings->no_triggers, cautious, false};
    return arena_copy(&run->arena, &spec, sizeof spec);
}
