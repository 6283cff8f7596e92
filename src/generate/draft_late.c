/* The steps that fill a table's late links. */
#include "generate/draft.h"

static GArray *conditions_on(const Fill *fill, const Link *link)
{
    Arena *arena = &fill->run->arena;
    GArray *found =
        arena_own(arena, g_array_new(FALSE, FALSE, sizeof(SolveCondition)), (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < fill->conditions->len; i++) {
        const SolveCondition *condition = &g_array_index(fill->conditions, SolveCondition, i);
        g_autofree bool *used = g_new0(bool, fill->table->column_count);
        fill_mark_columns(fill, condition->expr, used);
        bool concerned = false;
        for (size_t j = 0; j < link->nullable.count; j++)
            concerned |= used[link->nullable.at[j]];
        if (concerned)
            g_array_append_val(found, *condition);
    }
    return found;
}

static void add_step(Batch *batch, const Link *link, Source *source, uint64_t rows_before)
{
    Fill *fill = batch->fill;
    Arena *arena = &fill->run->arena;
    SqlDomain *domains = draft_domains(fill, fill->hull, batch->pinned);
    Ref *ref = draft_ref(batch, link, source_fitted(source, fill, link, domains), fill->hull);
    if (ref->source->count == 0)
        return;
    if (!domains[link->nullable.at[0]].allows_null)
        ref->nulls.threshold = 0;
    if (link->nullable.count < link->columns.count) {
        ref->bound = arena_new(arena, bool, link->columns.count);
        for (size_t i = 0; i < link->columns.count; i++)
            ref->bound[i] = !db_columns_contain(&link->nullable, link->columns.at[i]);
        ref->index = source_index_new(ref->source, ref->bound, arena);
    } else if (link_is_keyed(fill, link) && !batch->pinned) {
        ref->place = (Place){PLACE_NEWEST, ref->source->count, rows_before};
    }
    Step *step = arena_new(arena, Step, 1);
    *step = (Step){.kind = STEP_LATE,
                   .columns = link->nullable,
                   .names = link->name,
                   .refs = arena_copy(arena, &ref, sizeof(Ref *)),
                   .ref_count = 1,
                   .conditions = conditions_on(fill, link)};
    batch->late.steps[batch->late.count++] = step;
}

bool batch_compile_late(Fill *fill, GError **error)
{
    FOR_EACH(Batch, batch, fill->batches)
        batch->late = (Program){.steps = arena_new(&fill->run->arena, const Step *, fill->links->len)};
    FOR_EACH(const Link, link, fill->links) {
        if (link->timing != LINK_LATE)
            continue;
        uint64_t rows_before = 0;
        FOR_EACH(Batch, batch, fill->batches) {
            Source *source = source_of_link(fill, link, batch->pinned, error);
            if (!source)
                return false;
            add_step(batch, link, source, rows_before);
            rows_before += batch->count;
        }
    }
    return true;
}
