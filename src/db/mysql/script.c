/* Rows as a script for the mariadb and mysql clients. */
#include "db/mysql/load.h"

typedef struct {
    DbLoad base;
    MyEmit emit;
    void *output;
} Script;

typedef struct {
    DbSink base;
    MyBatch batch;
} Sink;

static bool say(const Script *script, const char *sql, GError **error)
{
    return script->emit(script->output, sql, strlen(sql), error);
}

static void encode(const DbSink *sink, const SqlValue *cells, size_t rows, GString *out)
{
    mydb_batch_encode(((const Sink *)sink)->batch.target, cells, rows, out);
}

static bool write_rows(DbSink *sink, const char *bytes, size_t size, GError **error)
{
    return mydb_batch_add(&((Sink *)sink)->batch, bytes, size, error);
}

static bool close_sink(DbSink *sink, bool complete, GError **error)
{
    g_auto(MyBatch) batch = ((Sink *)sink)->batch;
    g_free(sink);
    if (!complete)
        return true;
    g_autoptr(GString) moves = g_string_new(NULL);
    mydb_append_sequence_moves(moves, batch.target->table);
    return mydb_batch_flush(&batch, error) &&
           (!moves->len || batch.emit(batch.output, moves->str, moves->len, error));
}

static DbSink *open_sink(DbLoad *load, const DbTarget *target, G_GNUC_UNUSED GError **error)
{
    const Script *script = (Script *)load;
    Sink *sink = g_new(Sink, 1);
    *sink = (Sink){{encode, write_rows, close_sink}, mydb_batch(target, script->emit, script->output)};
    return &sink->base;
}

static bool begin_cycle(DbLoad *load, GError **error)
{
    return say((Script *)load, "SET foreign_key_checks = 0;\n", error);
}

static bool end_cycle(DbLoad *load, G_GNUC_UNUSED bool complete, GError **error)
{
    return say((Script *)load, "SET foreign_key_checks = 1;\n", error);
}

static bool finish(DbLoad *load, GError **error)
{
    return say((Script *)load, "COMMIT;\n", error);
}

static void free_script(DbLoad *load)
{
    g_free(load);
}

DbLoad *mydb_script(const DbLoadSpec *spec, MyEmit emit, void *output, GError **error)
{
    const Script script = {{open_sink, begin_cycle, end_cycle, finish, free_script}, emit, output};
    if (!mydb_check_no_triggers(spec, error) || !say(&script, MYDB_SCRIPT_HEAD "START TRANSACTION;\n", error))
        return NULL;
    return g_memdup2(&script, sizeof script);
}
