#include "db/statements.h"

#include <string.h>

/* One sink is open at a time, so the load holds it. */
typedef struct {
    DbSink sink;
    SqlDialect dialect;
    const DbTarget *target;
    DbEmit emit;
    void *output;
} TextSink;

typedef struct {
    DbLoad load;
    TextSink sink;
    const char *tail;
} TextLoad;

static void encode(const DbSink *sink, const SqlValue *cells, size_t rows, GString *out)
{
    const TextSink *self = (const TextSink *)sink;
    db_append_statements(out, self->dialect, self->target, cells, rows);
}

static bool write_blocks(DbSink *sink, const char *bytes, size_t size, GError **error)
{
    return ((TextSink *)sink)->emit(((TextSink *)sink)->output, bytes, size, error);
}

static bool close_sink(G_GNUC_UNUSED DbSink *sink, G_GNUC_UNUSED bool complete, G_GNUC_UNUSED GError **error)
{
    return true;
}

static DbSink *open_sink(DbLoad *load, const DbTarget *target, G_GNUC_UNUSED GError **error)
{
    TextSink *sink = &((TextLoad *)load)->sink;
    sink->target = target;
    return &sink->sink;
}

static bool pass(G_GNUC_UNUSED DbLoad *load, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool end_cycle(DbLoad *load, G_GNUC_UNUSED bool complete, GError **error)
{
    return pass(load, error);
}

static void free_load(DbLoad *load)
{
    g_free(load);
}

static bool finish(DbLoad *load, GError **error)
{
    TextLoad *self = (TextLoad *)load;
    return write_blocks(&self->sink.sink, self->tail, strlen(self->tail), error);
}

DbLoad *db_load_as_statements(SqlDialect dialect, const char *tail, DbEmit emit, void *output)
{
    TextLoad *self = g_new(TextLoad, 1);
    *self = (TextLoad){{open_sink, pass, end_cycle, finish, free_load},
                       {{encode, write_blocks, close_sink}, dialect, NULL, emit, output},
                       tail};
    return &self->load;
}

static bool append(void *out, const char *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    return g_string_append_len(out, bytes, (gssize)size);
}

DbLoad *db_load_to_text(SqlDialect dialect, GString *out)
{
    return db_load_as_statements(dialect, "", append, out);
}
