/* What a test covers is one blob. Its first byte says which of two forms follows, and the shorter is kept:
 * a bitmap, lowest id first, or the lengths of the stretches of ids that are in turn absent and present, in
 * LEB128. */
#include "store/schema.h"

enum { FORM_BITMAP = 'b', FORM_STRETCHES = 's' };

typedef struct {
    Store *store;
    uint64_t *words;
    size_t size; /* ids are below it */
} IdSet;

static void add_id(IdSet *set, size_t id)
{
    if (id < set->size)
        set->words[id / 64] |= UINT64_C(1) << id % 64;
    else
        store_damaged(set->store);
}

/* The first id from `from` on that is `present`, or the set's size. */
static size_t next_id(const IdSet *set, size_t from, bool present)
{
    for (; from < set->size; from = (from | 63) + 1) {
        uint64_t word = (present ? set->words[from / 64] : ~set->words[from / 64]) >> from % 64;
        if (word)
            return MIN(from + (size_t)__builtin_ctzll(word), set->size);
    }
    return set->size;
}

static void unpack_stretches(IdSet *set, const uint8_t *at, const uint8_t *end)
{
    size_t id = 0;
    for (bool present = false; at < end; present = !present) {
        size_t length = 0;
        for (unsigned shift = 0, more = 1; more && at < end && shift < 32; shift += 7) {
            more = *at & 0x80;
            length |= (size_t)(*at++ & 0x7f) << shift;
        }
        for (size_t i = id; present && i < id + length && i <= set->size; i++)
            add_id(set, i);
        id += length;
    }
}

static void unpack(const SqlValue *blob, void *data)
{
    const uint8_t *bytes = (const uint8_t *)blob->bytes;
    if (blob->kind != SQL_BLOB || blob->length == 0)
        store_damaged(((IdSet *)data)->store);
    else if (bytes[0] == FORM_STRETCHES)
        unpack_stretches(data, bytes + 1, bytes + blob->length);
    else
        for (size_t i = 1; i < blob->length; i++)
            for (unsigned bits = bytes[i]; bits; bits &= bits - 1)
                add_id(data, (i - 1) * 8 + (size_t)__builtin_ctz(bits));
}

/* That of one test, or with 0 of all. The caller frees the words. */
static IdSet load(Store *store, uint32_t test)
{
    size_t size = (uint32_t)store_integer(store, "SELECT max(id) FROM requirement", NULL, 0) + (size_t)1;
    IdSet set = {store, g_new0(uint64_t, size / 64 + 1), size};
    store_read(store, "SELECT requirements FROM coverage WHERE test BETWEEN ? AND ?",
               STORE_VALUES(sql_int(test), sql_int(test ? test : UINT32_MAX)), unpack, &set);
    return set;
}

static void append_length(GString *out, size_t length)
{
    for (; length >= 0x80; length >>= 7)
        g_string_append_c(out, (char)(length | 0x80));
    g_string_append_c(out, (char)length);
}

static GString *pack(const IdSet *set)
{
    size_t bitmap_size = (set->size + 7) / 8;
    GString *out = g_string_append_c(g_string_new(NULL), FORM_STRETCHES);
    for (size_t start, end = 0; out->len <= bitmap_size && (start = next_id(set, end, true)) < set->size;) {
        append_length(out, start - end);
        end = next_id(set, start, false);
        append_length(out, end - start);
    }
    if (out->len <= bitmap_size)
        return out;
    g_string_append_c(g_string_truncate(out, 0), FORM_BITMAP);
    for (size_t i = 0; i < bitmap_size; i++)
        g_string_append_c(out, (char)(set->words[i / 8] >> i % 8 * 8));
    return out;
}

void store_add_coverage(Store *store, uint32_t test, const uint32_t *requirements, size_t count)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    IdSet set = load(store, test);
    for (size_t i = 0; i < count; i++)
        add_id(&set, requirements[i]);
    g_autoptr(GString) blob = pack(&set);
    g_free(set.words);
    store_write(store, "REPLACE INTO coverage VALUES (?, ?)",
                STORE_VALUES(sql_int(test), sql_bytes(SQL_BLOB, blob->str, blob->len)));
}

GArray *store_coverage(Store *store, uint32_t test)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    IdSet set = load(store, test);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t id = 0; (id = next_id(&set, id, true)) < set.size; id++)
        g_array_append_vals(ids, &(uint32_t){(uint32_t)id}, 1);
    g_free(set.words);
    return ids;
}

const bool *store_covered(Store *store, Arena *arena)
{
    g_autoptr(GRecMutexLocker) locker = store_lock(store);
    IdSet set = load(store, 0);
    bool *is_covered = arena_new(arena, bool, set.size);
    for (size_t id = 0; (id = next_id(&set, id, true)) < set.size; id++)
        is_covered[id] = true;
    g_free(set.words);
    return is_covered;
}
