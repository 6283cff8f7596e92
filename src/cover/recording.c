#include "cover/recording.h"

/* A block of rows; or, without a table, the start or the end of a cycle. */
typedef struct {
    DbTarget target;
    const SqlValue *cells;
    bool ends_cycle;
} Entry;

typedef struct {
    DbSink sink;
    Recording *recording;
    const DbTarget *target;
} Sink;

struct Recording {
    DbLoad load;
    Sink sink; /* one is open at a time */
    Arena arena;
    GPtrArray *entries;
};

/* Each value, and then its bytes. */
static void encode(const DbSink *base, const SqlValue *cells, size_t rows, GString *out)
{
    const DbTarget *target = ((const Sink *)base)->target;
    for (size_t i = 0; i < rows * target->table->column_count; i++) {
        int column = (int)(i % target->table->column_count);
        bool is_used =
            db_columns_contain(&target->columns, column) || db_columns_contain(&target->key, column);
        SqlValue value = is_used ? cells[i] : sql_null();
        g_string_append_len(out, (const char *)&value, sizeof value);
        if (sql_has_bytes(&value) && value.length)
            g_string_append_len(out, value.bytes, value.length);
    }
}

static DbColumnList copy_columns(DbColumnList list, Arena *arena)
{
    return (DbColumnList){list.count ? arena_copy(arena, list.at, list.count * sizeof *list.at) : NULL,
                          list.count};
}

static bool keep(DbSink *base, const char *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    const Sink *sink = (const Sink *)base;
    Arena *arena = &sink->recording->arena;
    GArray *cells =
        arena_own(arena, g_array_new(FALSE, FALSE, sizeof(SqlValue)), (GDestroyNotify)g_array_unref);
    for (const char *end = bytes + size; bytes < end;) {
        SqlValue value;
        memcpy(&value, bytes, sizeof value);
        bytes += sizeof value;
        if (sql_has_bytes(&value)) {
            value.bytes = arena_strndup(arena, bytes, value.length);
            bytes += value.length;
        }
        g_array_append_val(cells, value);
    }
    const DbTarget *target = sink->target;
    Entry entry = {{target->table, copy_columns(target->columns, arena), copy_columns(target->key, arena),
                    cells->len / MAX(target->table->column_count, 1)},
                   (const SqlValue *)(void *)cells->data,
                   false};
    if (entry.target.rows)
        g_ptr_array_add(sink->recording->entries, arena_copy(arena, &entry, sizeof entry));
    return true;
}

static bool close_sink(G_GNUC_UNUSED DbSink *sink, G_GNUC_UNUSED bool complete, G_GNUC_UNUSED GError **error)
{
    return true;
}

static DbSink *open_sink(DbLoad *load, const DbTarget *target, G_GNUC_UNUSED GError **error)
{
    Recording *recording = (Recording *)load;
    recording->sink = (Sink){{encode, keep, close_sink}, recording, target};
    return &recording->sink.sink;
}

static bool mark_cycle(DbLoad *load, bool ends, G_GNUC_UNUSED GError **error)
{
    Recording *recording = (Recording *)load;
    g_ptr_array_add(recording->entries,
                    arena_copy(&recording->arena, &(Entry){.ends_cycle = ends}, sizeof(Entry)));
    return true;
}

static bool begin_cycle(DbLoad *load, GError **error)
{
    return mark_cycle(load, false, error);
}

Recording *recording_new(void)
{
    Recording *recording = g_new0(Recording, 1);
    recording->load = (DbLoad){.open = open_sink, .begin_cycle = begin_cycle, .end_cycle = mark_cycle};
    recording->entries = arena_list(&recording->arena);
    return recording;
}

void recording_free(Recording *recording)
{
    arena_clear(&recording->arena);
    g_free(recording);
}

DbLoad *recording_load(Recording *recording)
{
    return &recording->load;
}

void recording_count(const Recording *recording, uint64_t *rows)
{
    FOR_EACH(const Entry, entry, recording->entries)
        if (entry->target.table && !entry->target.key.count)
            rows[entry->target.table->index] += entry->target.rows;
}

static bool replay_rows(const Entry *entry, DbLoad *load, GError **error)
{
    DbSink *sink = load->open(load, &entry->target, error);
    if (!sink)
        return false;
    g_autoptr(GString) block = g_string_new(NULL);
    sink->encode(sink, entry->cells, entry->target.rows, block);
    bool written = sink->write(sink, block->str, block->len, error);
    return sink->close(sink, written, written ? error : NULL) && written;
}

bool recording_replay(const Recording *recording, DbLoad *load, GError **error)
{
    FOR_EACH(const Entry, entry, recording->entries)
        if (!(entry->target.table ? replay_rows(entry, load, error)
              : entry->ends_cycle ? load->end_cycle(load, true, error)
                                  : load->begin_cycle(load, error)))
            return false;
    return true;
}
