#include "generate/selector.h"

#include "generate/fingerprint.h"
#include "generate/step.h"
#include "generate/taken.h"

enum {
    ATTEMPTS = 4, /* on one candidate, before fresh ones have their turn */
    LEAST_PATIENCE = 2000,
    MISSES_A_ROW = 200, /* on average */
    LEAST_KNOT_PATIENCE = 300,
};

typedef struct {
    const DbKey *key;
    GHashTable *earlier; /* the keys of the rows before the batch; NULL if there are none */
    GHashTable *own;     /* NULL if the candidates' keys differ anyway */
    void *last;          /* the current row's, or NULL */
} Filter;

struct Selector {
    Batch *batch;
    Program program;
    GArray *filters;
    SqlValue *row;
    Arena scratch;
    uint64_t fresh;  /* the next candidate */
    GArray *next;    /* Pick: to try first, from the end */
    GArray *shelved; /* Pick: to try again when no fresh one is left */
    guint shelf_head;
    uint64_t patience;  /* misses in a row */
    uint64_t allowance; /* misses in all */
    const char *obstacle;
    bool obstacle_is_key;
};

bool selector_is_needed(const Batch *batch)
{
    const Fill *fill = batch->fill;
    g_autofree bool *columns = g_new0(bool, fill->table->column_count);
    bool needed = batch_mark_fallible(batch, columns) || batch->growing->len > 0;
    for (guint i = 0; i < fill->table->keys->len; i++)
        needed |= batch->guarantees[i] != KEY_HOLDS &&
                  (batch->guarantees[i] != KEY_HOLDS_FOR_FIRST || batch->prior > 0);
    return needed;
}

static bool add_filters(Selector *selector, bool *used, GError **error)
{
    const Batch *batch = selector->batch;
    FOR_EACH(const DbKey, key, batch->fill->table->keys) {
        KeyGuarantee guarantee = batch->guarantees[key_at];
        if (guarantee == KEY_HOLDS || !taken_can_judge(batch->fill, key))
            continue;
        Filter filter = {.key = key};
        if (batch->prior > 0 && !(filter.earlier = taken_keys(batch->fill, key, error)))
            return false;
        if (guarantee != KEY_HOLDS_WITHIN)
            filter.own = g_hash_table_new(NULL, NULL);
        g_array_append_val(selector->filters, filter);
        taken_mark_columns(batch->fill, key, used);
    }
    return true;
}

Selector *selector_new(Batch *batch, GError **error)
{
    const Fill *fill = batch->fill;
    g_autoptr(Selector) selector = g_new(Selector, 1);
    *selector = (Selector){
        .batch = batch,
        .filters = g_array_new(FALSE, FALSE, sizeof(Filter)),
        .row = g_new0(SqlValue, fill->table->column_count),
        .next = g_array_new(FALSE, FALSE, sizeof(Pick)),
        .shelved = g_array_new(FALSE, FALSE, sizeof(Pick)),
        .patience =
            LEAST_PATIENCE + (uint64_t)2 * ATTEMPTS * ((fill->run->sparing ? 0 : batch->prior) + batch->goal),
    };
    selector->allowance = selector->patience + MISSES_A_ROW * batch->goal;
    g_autofree bool *used = g_new0(bool, fill->table->column_count);
    if (!add_filters(selector, used, error))
        return NULL;
    batch_mark_fallible(batch, used);
    FOR_EACH(const Ref, ref, batch->growing)
        used[ref->link->columns.at[0]] = true;
    DbColumnList columns = fill_column_list(fill, used);
    selector->program = batch_program(batch, &columns);
    return g_steal_pointer(&selector);
}

void selector_free(Selector *selector)
{
    for (guint i = 0; i < selector->filters->len; i++)
        g_clear_pointer(&g_array_index(selector->filters, Filter, i).own, g_hash_table_unref);
    g_array_unref(selector->filters);
    g_array_unref(selector->next);
    g_array_unref(selector->shelved);
    arena_clear(&selector->scratch);
    g_free(selector->row);
    g_free(selector);
}

static bool next_pick(Selector *selector, Pick *pick)
{
    if (selector->next->len > 0) {
        *pick = g_array_index(selector->next, Pick, selector->next->len - 1);
        g_array_set_size(selector->next, selector->next->len - 1);
    } else if (selector->fresh < selector->batch->candidates) {
        *pick = (Pick){selector->fresh++, 0};
    } else if (selector->shelf_head < selector->shelved->len) {
        *pick = g_array_index(selector->shelved, Pick, selector->shelf_head++);
    } else {
        return false;
    }
    return true;
}

static void try_again(Selector *selector, Pick pick)
{
    pick.attempt++;
    if (pick.attempt < ATTEMPTS)
        g_array_append_val(selector->next, pick);
    else if (selector->batch->candidates - selector->fresh < selector->allowance)
        g_array_append_val(selector->shelved, pick);
}

/* Makes the batch's last row, and its keys. Returns what it could not be made to meet, or NULL. */
static const char *make_last(Selector *selector)
{
    const Batch *batch = selector->batch;
    arena_reset(&selector->scratch);
    const char *unmet =
        batch_make(batch, &selector->program, batch->count - 1, 1, selector->row, &selector->scratch);
    for (guint i = 0; !unmet && i < selector->filters->len; i++) {
        Filter *filter = &g_array_index(selector->filters, Filter, i);
        uint64_t fingerprint;
        bool binds =
            taken_fingerprint(batch->fill, filter->key, selector->row, &selector->scratch, &fingerprint);
        filter->last = binds ? fingerprint_key(fingerprint) : NULL;
    }
    return unmet;
}

static const char *repeated_key(const Selector *selector)
{
    for (guint i = 0; i < selector->filters->len; i++) {
        const Filter *filter = &g_array_index(selector->filters, Filter, i);
        if (filter->last && ((filter->earlier && g_hash_table_contains(filter->earlier, filter->last)) ||
                             (filter->own && g_hash_table_contains(filter->own, filter->last))))
            return filter->key->name;
    }
    return NULL;
}

/* Adds the last row to the filters and the growing sources, or removes it. */
static void record_last(Selector *selector, bool present)
{
    for (guint i = 0; i < selector->filters->len; i++) {
        const Filter *filter = &g_array_index(selector->filters, Filter, i);
        if (filter->own && filter->last && present)
            g_hash_table_add(filter->own, filter->last);
        else if (filter->own && filter->last)
            g_hash_table_remove(filter->own, filter->last);
    }
    FOR_EACH(Ref, ref, selector->batch->growing) {
        const DbColumnList *columns = &ref->link->origins[0].columns;
        g_autofree SqlValue *tuple = g_new(SqlValue, columns->count);
        for (size_t i = 0; i < columns->count; i++)
            tuple[i] = selector->row[columns->at[i]];
        if (ref->index && present)
            source_index_push(ref->index, tuple, ref->source->count);
        else if (ref->index)
            source_index_pop(ref->index, tuple);
        if (present)
            source_push(ref->source, tuple, &selector->batch->fill->run->arena);
        else
            source_pop(ref->source);
    }
}

bool selector_next(Selector *selector)
{
    Batch *batch = selector->batch;
    uint64_t knot_patience = LEAST_KNOT_PATIENCE + batch->count / 4;
    Pick pick;
    for (uint64_t misses = 0; misses < selector->patience && knot_patience > 0 && selector->allowance > 0 &&
                              next_pick(selector, &pick);
         misses++) {
        batch_push(batch, pick);
        const char *unmet = make_last(selector);
        const char *repeated = unmet ? NULL : repeated_key(selector);
        if (!unmet && !repeated) {
            record_last(selector, true);
            return true;
        }
        batch_pop(batch);
        selector->obstacle = unmet ? unmet : repeated;
        selector->obstacle_is_key = !unmet;
        selector->allowance--;
        knot_patience -= unmet != NULL;
        try_again(selector, pick);
    }
    return false;
}

void selector_undo(Selector *selector, bool refused)
{
    Batch *batch = selector->batch;
    Pick pick = batch_pick(batch, batch->count - 1);
    make_last(selector);
    record_last(selector, false);
    batch_pop(batch);
    if (refused)
        try_again(selector, pick);
    else
        g_array_append_val(selector->next, pick);
}

const char *selector_obstacle(const Selector *selector, bool *is_key)
{
    *is_key = selector->obstacle_is_key;
    return selector->obstacle;
}
