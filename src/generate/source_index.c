#include "generate/fingerprint.h"
#include "generate/source.h"

struct SourceIndex {
    const bool *bound;
    size_t width;
    GHashTable *buckets; /* a fingerprint to the ascending numbers of its tuples */
};

static void *key_of(const SourceIndex *index, const SqlValue *tuple)
{
    uint64_t fingerprint = FINGERPRINT_START;
    for (size_t i = 0; i < index->width; i++)
        if (index->bound[i])
            fingerprint = fingerprint_add(fingerprint, &tuple[i], false);
    return fingerprint_key(fingerprint);
}

SourceIndex *source_index_new(const Source *source, const bool *bound, Arena *arena)
{
    SourceIndex *index = arena_new(arena, SourceIndex, 1);
    *index = (SourceIndex){bound, source->width,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    arena_own(arena, index->buckets, (GDestroyNotify)g_hash_table_unref);
    g_auto(Arena) scratch = {0};
    SqlValue *tuple = g_newa(SqlValue, source->width);
    for (uint64_t i = 0; i < source->count; i++) {
        source_get(source, i, &scratch, tuple);
        source_index_push(index, tuple, i);
        arena_reset(&scratch);
    }
    return index;
}

void source_index_push(SourceIndex *index, const SqlValue *tuple, uint64_t number)
{
    void *key = key_of(index, tuple);
    GArray *bucket = g_hash_table_lookup(index->buckets, key);
    if (!bucket) {
        bucket = g_array_new(FALSE, FALSE, sizeof number);
        g_hash_table_insert(index->buckets, key, bucket);
    }
    g_array_append_val(bucket, number);
}

void source_index_pop(SourceIndex *index, const SqlValue *tuple)
{
    GArray *bucket = g_hash_table_lookup(index->buckets, key_of(index, tuple));
    g_array_set_size(bucket, bucket->len - 1);
}

bool source_index_pick(const SourceIndex *index, const SqlValue *tuple, uint64_t limit, uint64_t bits,
                       uint64_t *number)
{
    const GArray *bucket = g_hash_table_lookup(index->buckets, key_of(index, tuple));
    guint low = 0;
    for (guint high = bucket ? bucket->len : 0; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(bucket, uint64_t, middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0)
        *number = g_array_index(bucket, uint64_t, random_below(bits, low));
    return low > 0;
}
