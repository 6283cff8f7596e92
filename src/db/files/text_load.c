#include "db/statements.h"

/* One sink is open at a time, so the load holds it. */
typedef struct {
    DbSink sink;
    SqlDialect dialect;
    const DbTarget *target;
    GString *out;
} TextSink;

typedef struct {
    DbLoad load;
    TextSink sink;
} TextLoad;

static void encode(const DbSink *sink, const SqlValue *cells, size_t rows, GString *out)
{
    const TextSink *self = (const TextSink *)sink;
    db_append_statements(out, self->dialect, self->target, cells, rows);
}

static bool append(DbSink *sink, const char *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    return g_string_append_len(((TextSink *)sink)->out, bytes, (gssize)size);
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

DbLoad *db_load_to_text(SqlDialect dialect, GString *out)
{
    TextLoad *self = g_new(TextLoad, 1);
    *self = (TextLoad){{open_sink, pass, end_cycle, pass, free_load},
                       {{encode, append, close_sink}, dialect, NULL, out}};
    return &self->load;
}
