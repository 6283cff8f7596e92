#include "generate/trial.h"

#include "generate/emit.h"
#include "generate/plan.h"
#include "generate/replay.h"

enum {
    TOP_UPS = 24, /* rounds for a table whose triggers drop rows silently */
    REFUSALS_IN_A_ROW = 160,
    PINNED_REFUSALS = 24,
    REFUSALS_A_ROW = 12, /* on average */
    SPARE_PARENTS = 10,
    STREAK = 8, /* statements accepted before the next takes twice the rows */
};

/* A refusal is no failure: its message replaces *refusal. */
static bool absorb_refusal(GError *failure, GError **refusal, GError **error)
{
    if (!error_is(failure, ERROR_REJECTED)) {
        g_propagate_error(error, failure);
        return false;
    }
    g_clear_error(refusal);
    *refusal = failure;
    return true;
}

bool trial_waits_for_commit(const Fill *fill)
{
    FOR_EACH(const DbTrigger, trigger, fill->table->triggers)
        if (trigger->deferred)
            return true;
    return false;
}

static const char *explain_refusal(const Fill *fill, const GError *refusal)
{
    if (fill->run->sparing)
        return arena_strdup(&fill->run->arena, refusal->message);
    if (fill->run->hastens && trial_waits_for_commit(fill))
        return arena_printf(&fill->run->arena,
                            "a trigger refuses its rows at the commit: %s; give its columns values, or its "
                            "children rows per parent, in dbassay.yaml, or pass --no-triggers",
                            refusal->message);
    return arena_printf(&fill->run->arena,
                        "the engine refused its rows: %s; give it values or a fixed row in dbassay.yaml%s",
                        refusal->message, fill->fires_triggers ? ", or pass --no-triggers" : "");
}

/* Inserts the batch's rows from `first` on. A script will not hold the refused ones, so they must leave no
 * mark on the sequences that triggers draw from. */
static bool try_rows(const Batch *batch, uint64_t first, DbLoad *load, GError **error)
{
    const Run *run = batch->fill->run;
    g_autoptr(GString) restore = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    FOR_EACH(const Fill, written, batch->fill->trigger_writes)
        if (run->on_scratch && !db_save_sequences(run->db, written->table, restore, error))
            return false;
    if (emit(batch, EMIT_INSERT, first, batch->count - first, load, &failure))
        return true;
    if (restore->len == 0 || !error_is(failure, ERROR_REJECTED) || db_execute(run->db, restore->str, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool has_last_resort(const Fill *fill)
{
    FOR_EACH(const Link, link, fill->links)
        if (link->last_resort && !fill->desperate)
            return true;
    return false;
}

static bool pick_by_engine(Batch *batch, void *load, const char **reason, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    GError *failure = NULL;
    bool needs_selector = selector_is_needed(batch);
    if (!needs_selector) {
        batch->count = batch->goal;
        if (batch->count == 0 || try_rows(batch, 0, load, &failure))
            return true;
        batch->count = 0;
        if (!absorb_refusal(g_steal_pointer(&failure), &refusal, error))
            return false;
    }
    g_autoptr(Selector) selector = selector_new(batch, error);
    if (!selector)
        return false;
    uint64_t size = needs_selector ? batch->goal : 1, streak = 0, in_a_row = 0;
    uint64_t allowance = has_last_resort(batch->fill) && !batch->pinned
                             ? REFUSALS_IN_A_ROW / 4 + batch->goal / 4
                             : REFUSALS_IN_A_ROW + REFUSALS_A_ROW * batch->goal;
    while (batch->count < batch->goal && in_a_row < (batch->pinned ? PINNED_REFUSALS : REFUSALS_IN_A_ROW) &&
           allowance > 0) {
        uint64_t first = batch->count;
        while (batch->count < MIN(first + size, batch->goal) && selector_next(selector))
            continue;
        uint64_t rows = batch->count - first;
        if (rows == 0)
            break;
        if (try_rows(batch, first, load, &failure)) {
            in_a_row = 0;
            if (rows < size)
                break;
            size *= ++streak >= STREAK ? 2 : 1;
            continue;
        }
        if (!absorb_refusal(g_steal_pointer(&failure), &refusal, error))
            return false;
        while (batch->count > first)
            selector_undo(selector, rows == 1);
        size = 1;
        streak = 0;
        in_a_row++;
        allowance--;
    }
    if (batch->count < batch->goal)
        *reason = refusal ? explain_refusal(batch->fill, refusal) : plan_explain(batch, selector);
    return true;
}

static bool catch_up(Fill *fill, GError **error)
{
    return !fill || !fill->written_by_triggers || fill->firings_seen == fill->run->firings ||
           fill_recount(fill, error);
}

static bool catch_up_with_parents(Fill *fill, GError **error)
{
    FOR_EACH(const Link, link, fill->links)
        for (size_t i = 0; i < link->origin_count; i++)
            if (!catch_up(link->origins[i].parent, error))
                return false;
    return catch_up(fill, error);
}

/* The table's batches are now in the database, and stay whatever else is planned. */
static bool note_loaded(Fill *fill, GError **error)
{
    fill->run->firings += fill->fires_triggers;
    return !(fill->read_back || fill->written_by_triggers || fill->stored > 0) || fill_recount(fill, error);
}

/* Whether the table's triggers read another child of the parent, whose rows may rule out those they refer to.
 */
static bool has_rival(const Fill *fill, const Fill *parent)
{
    FOR_EACH(const Fill, read, fill->trigger_reads)
        FOR_EACH(const Link, link, read->links)
            if (read != fill && read != parent && link_parent(link) == parent)
                return true;
    return false;
}

/* Whether more rows, out of turn, break no wish and change no other table. */
static bool may_grow(const Fill *parent)
{
    FOR_EACH(const Fill, other, parent->run->fills)
        if (other->per_parent_link && link_parent(other->per_parent_link) == parent)
            return false;
    return parent->wanted && !parent->reason && !parent->exact && !parent->per_parent && !parent->cycle &&
           parent->trigger_writes->len == 0;
}

static bool load_table(Fill *fill, DbLoad *load, GError **error);

/* Gives a table that its triggers leave empty some parents that nothing refers to yet. */
static bool add_spare_parents(Fill *fill, DbLoad *load, GError **error)
{
    FOR_EACH(const Link, link, fill->links) {
        Fill *parent = link->timing == LINK_AFTER_PARENT ? link_parent(link) : NULL;
        if (!parent || parent->has_spares || !has_rival(fill, parent) || !may_grow(parent))
            continue;
        uint64_t goal = parent->goal;
        parent->has_spares = true;
        parent->goal += MIN(fill->goal, SPARE_PARENTS);
        if (!load_table(parent, load, error))
            return false;
        parent->goal = goal;
        parent->reason = NULL;
        run_note(fill->run, "%s gets more rows, since the triggers of %s refuse all of the others",
                 parent->table->label, fill->table->label);
        return load_table(fill, load, error);
    }
    return true;
}

static bool load_table(Fill *fill, DbLoad *load, GError **error)
{
    for (int round = 0; fill->wanted && round <= TOP_UPS; round++) {
        if (!catch_up_with_parents(fill, error))
            return false;
        uint64_t before = plan_added_rows(fill);
        if (!plan_table(fill, pick_by_engine, load, error) || !note_loaded(fill, error))
            return false;
        if (plan_added_rows(fill) >= fill->goal)
            break;
        if (fill->reason && has_last_resort(fill)) {
            fill->desperate = true;
            continue;
        }
        if (fill->reason)
            break;
        if (round == TOP_UPS || plan_added_rows(fill) <= before) {
            fill->reason = "its triggers or rules drop the rows, or send them elsewhere; pass --no-triggers";
            break;
        }
    }
    return !fill->desperate || plan_added_rows(fill) > 0 || add_spare_parents(fill, load, error);
}

/* A cycle's rows go in together or not at all, so after a refusal we try for fewer. */
static bool load_cycle(Fill **fills, guint count, DbLoad *load, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    g_autofree uint64_t *goals = g_new(uint64_t, count);
    uint64_t most = 1;
    for (guint i = 0; i < count; i++) {
        goals[i] = fills[i]->goal;
        most = MAX(most, goals[i]);
        if (!catch_up_with_parents(fills[i], error))
            return false;
    }
    bool loaded = false;
    for (; !loaded && most > 0; most /= 3) {
        GError *failure = NULL;
        for (guint i = 0; i < count; i++)
            fills[i]->goal = MIN(goals[i], most);
        if (!plan_cycle(fills, count, error))
            return false;
        loaded = replay_cycle(fills, count, load, &failure);
        if (!loaded && !absorb_refusal(failure, &refusal, error))
            return false;
    }
    for (guint i = 0; i < count; i++) {
        if (!loaded)
            fill_discard_plan(fills[i]);
        if (refusal) {
            fills[i]->goal = goals[i];
            fills[i]->reason = explain_refusal(fills[i], refusal);
        }
        if (!note_loaded(fills[i], error))
            return false;
    }
    return true;
}

static bool update_late_links(Fill *fill, DbLoad *load, GError **error)
{
    FOR_EACH(Batch, batch, fill->batches) {
        g_autoptr(GError) refusal = NULL;
        GError *failure = NULL;
        if (emit(batch, EMIT_LATE_UPDATE, 0, batch->count, load, &failure))
            continue;
        if (!absorb_refusal(failure, &refusal, error))
            return false;
        batch->late.count = 0;
        run_note(fill->run, "%s: the keys that close its cycles stay NULL, since the engine refused: %s",
                 fill->table->label, refusal->message);
    }
    return true;
}

static bool recount_written(Run *run, GError **error)
{
    run->firings++;
    FOR_EACH(Fill, fill, run->order)
        if (fill->batches->len == fill->first_unstored && !catch_up(fill, error))
            return false;
    return true;
}

/* Marks a table that is still to come, with its like ancestors. False if they include the `current` one. */
static bool mark_ahead(const Fill *fill, const Fill *current, const bool *to_come, bool *marked)
{
    int index = fill->table->index;
    if (fill == current || (fill->cycle && to_come[index]))
        return false;
    if (!to_come[index] || marked[index] || !fill->wanted)
        return true;
    marked[index] = true;
    FOR_EACH(const Link, link, fill->links)
        if (link_parent(link) && link->timing == LINK_AFTER_PARENT &&
            !mark_ahead(link_parent(link), current, to_come, marked))
            return false;
    return true;
}

/* A trigger may fail until a table that it writes has rows. Moves those that can be ahead of its own table,
 * and returns how many. */
static guint postpone(Run *run, guint position)
{
    Fill *fill = run->order->pdata[position];
    if (fill->postponed || fill->batches->len > 0 || !fill->wanted || !fill->reason)
        return 0;
    fill->postponed = true;
    g_autofree bool *to_come = g_new0(bool, run->schema->tables->len);
    for (guint i = position + 1; i < run->order->len; i++)
        to_come[((const Fill *)run->order->pdata[i])->table->index] = true;
    guint moved = 0;
    FOR_EACH(const Fill, written, fill->trigger_writes) {
        g_autofree bool *marked = g_new0(bool, run->schema->tables->len);
        bool movable = mark_ahead(written, fill, to_come, marked);
        for (guint i = position + moved + 1; movable && i < run->order->len; i++) {
            int index = ((const Fill *)run->order->pdata[i])->table->index;
            to_come[index] &= !marked[index];
            if (marked[index])
                g_ptr_array_insert(run->order, (int)(position + moved++),
                                   g_ptr_array_steal_index(run->order, i));
        }
    }
    return moved;
}

static bool load_tables(Run *run, guint count, DbLoad *load, GError **error)
{
    FOR_EACH(Fill, fill, run->order)
        fill_discard_plan(fill);
    run->loading = true;
    guint position = 0;
    for (guint size; position < count; position += size) {
        Fill **fills = (Fill **)&run->order->pdata[position];
        size = plan_group_size(run, position);
        if (size > 1 ? !load_cycle(fills, size, load, error) : !load_table(*fills, load, error))
            return false;
        guint moved = size == 1 ? postpone(run, position) : 0;
        if (moved > 0) {
            count = MIN(count + moved, run->order->len);
            size = 0;
        }
    }
    if (!recount_written(run, error) || !plan_from(run, position, error))
        return false;
    FOR_EACH(Fill, fill, run->order)
        if (position == run->order->len && !update_late_links(fill, load, error))
            return false;
    return true;
}

bool trial_load(Run *run, guint count, bool rehearsal, GError **error)
{
    DbLoadSpec *spec = plan_start_loading(run, true);
    spec->rehearsal = rehearsal;
    g_autoptr(DbLoad) load = db_load_into(run->db, spec, error);
    if (load && run->hastens && !db_execute(run->db, "SET CONSTRAINTS ALL IMMEDIATE", error))
        return false;
    return load && load_tables(run, count, load, error) && load->finish(load, error) &&
           recount_written(run, error);
}
