#include "generate/replay.h"

#include "generate/emit.h"
#include "generate/plan.h"

/* The rows of a stream that belong to this shard, and how far the stream has come. */
typedef struct {
    uint64_t from, to, at;
} Window;

static Window window_over(const Settings *settings, uint64_t total)
{
    uint64_t shards = (uint64_t)settings->shard_count, shard = (uint64_t)settings->shard;
    return (Window){(uint64_t)((Uint128)total * (shard - 1) / shards),
                    (uint64_t)((Uint128)total * shard / shards), 0};
}

/* Where `edge` cuts the next `count` rows, moved up to a whole number of units. */
static uint64_t cut(const Window *window, uint64_t edge, uint64_t count, uint64_t unit)
{
    uint64_t before = edge - MIN(edge, window->at);
    return MIN((before + unit - 1) / unit * unit, count);
}

static bool emit_within(Window *window, const Batch *batch, EmitMode mode, DbLoad *load, GError **error)
{
    uint64_t unit = mode == EMIT_FINAL ? 1 : emit_block_rows(batch);
    uint64_t first = cut(window, window->from, batch->count, unit);
    uint64_t count = cut(window, window->to, batch->count, unit) - first;
    window->at += batch->count;
    if (mode != EMIT_LATE_UPDATE)
        batch->fill->emitted += count;
    /* A table's file exists even if the shard has no row for it. */
    return (count == 0 && mode != EMIT_FINAL) || emit(batch, mode, first, count, load, error);
}

bool replay_cycle(Fill *const *fills, guint count, DbLoad *load, GError **error)
{
    if (!load->begin_cycle(load, error))
        return false;
    bool inserted = true;
    for (guint i = 0; i < count; i++)
        FOR_EACH(const Batch, batch, fills[i]->batches)
            inserted = inserted && emit(batch, EMIT_INSERT, 0, batch->count, load, error);
    if (inserted && load->end_cycle(load, true, error))
        return true;
    load->end_cycle(load, false, NULL);
    return false;
}

/* A cycle goes whole into the shard in which it starts. */
static bool replay_cycle_within(Window *window, Fill *const *fills, guint count, DbLoad *load, GError **error)
{
    uint64_t start = window->at;
    bool ours = start >= window->from && start < window->to;
    for (guint i = 0; i < count; i++) {
        window->at += fill_planned_rows(fills[i]);
        fills[i]->emitted += ours ? fill_planned_rows(fills[i]) : 0;
    }
    return !ours || window->at == start || replay_cycle(fills, count, load, error);
}

bool replay_statements(const Run *run, DbLoad *load, GError **error)
{
    uint64_t total = 0;
    FOR_EACH(const Fill, fill, run->order)
        FOR_EACH(const Batch, batch, fill->batches)
            total += batch->count * (batch->late.count > 0 ? 2 : 1);
    Window window = window_over(run->settings, total);
    for (guint position = 0, size; position < run->order->len; position += size) {
        Fill **fills = (Fill **)&run->order->pdata[position];
        size = plan_group_size(run, position);
        if (size > 1 && !replay_cycle_within(&window, fills, size, load, error))
            return false;
        FOR_EACH(const Batch, batch, fills[0]->batches)
            if (size == 1 && !emit_within(&window, batch, EMIT_INSERT, load, error))
                return false;
    }
    FOR_EACH(const Fill, fill, run->order)
        FOR_EACH(const Batch, batch, fill->batches)
            if (batch->late.count > 0 && !emit_within(&window, batch, EMIT_LATE_UPDATE, load, error))
                return false;
    return true;
}

bool replay_tables(const Run *run, DbLoad *load, GError **error)
{
    FOR_EACH(const Fill, fill, run->order) {
        Window window = window_over(run->settings, fill_planned_rows(fill));
        FOR_EACH(const Batch, batch, fill->batches)
            if (!emit_within(&window, batch, EMIT_FINAL, load, error))
                return false;
    }
    return true;
}
