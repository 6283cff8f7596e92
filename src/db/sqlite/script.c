/* Rows as one transaction for the sqlite3 shell. */
#include "db/sqlite/connection.h"
#include "db/statements.h"

typedef struct {
    DbLoad load;
    DbSink sink; /* one is open at a time */
    const DbTarget *target;
    bool switches_triggers;
    bool (*emit)(void *, const char *, size_t, GError **);
    void *output;
} Script;

static Script *script_of(const DbSink *sink)
{
    return (Script *)((char *)sink - offsetof(Script, sink));
}

static bool emit_text(Script *script, const char *text, GError **error)
{
    return script->emit(script->output, text, strlen(text), error);
}

static void encode(const DbSink *sink, const SqlValue *cells, size_t rows, GString *out)
{
    db_append_statements(out, SQL_SQLITE, script_of(sink)->target, cells, rows);
}

static bool write_blocks(DbSink *sink, const char *bytes, size_t size, GError **error)
{
    Script *script = script_of(sink);
    return script->emit(script->output, bytes, size, error);
}

static bool close_sink(G_GNUC_UNUSED DbSink *sink, G_GNUC_UNUSED bool complete, G_GNUC_UNUSED GError **error)
{
    return true;
}

static DbSink *open_sink(DbLoad *load, const DbTarget *target, G_GNUC_UNUSED GError **error)
{
    Script *script = (Script *)load;
    script->target = target;
    return &script->sink;
}

/* Foreign keys are deferred for the whole script, so a cycle needs no statements. */
static bool begin_cycle(G_GNUC_UNUSED DbLoad *load, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool end_cycle(G_GNUC_UNUSED DbLoad *load, G_GNUC_UNUSED bool complete, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool finish(DbLoad *load, GError **error)
{
    Script *script = (Script *)load;
    return emit_text(script, "COMMIT;\n", error) &&
           (!script->switches_triggers || emit_text(script, ".dbconfig enable_trigger on\n", error));
}

static void free_script(DbLoad *load)
{
    g_free(load);
}

DbLoad *sqlite_script(const DbLoadSpec *spec, bool (*emit)(void *, const char *, size_t, GError **),
                      void *output, GError **error)
{
    g_autofree Script *script = g_new(Script, 1);
    *script = (Script){.load = {open_sink, begin_cycle, end_cycle, finish, free_script},
                       .sink = {encode, write_blocks, close_sink},
                       .emit = emit,
                       .output = output};
    bool mismatched = false;
    for (guint i = 0; i < spec->schema->tables->len; i++) {
        const DbTable *table = spec->schema->tables->pdata[i];
        mismatched |= sqlite_has_mismatched_key(table);
        script->switches_triggers |= spec->no_triggers && spec->rows[i] && table->triggers->len;
    }
    g_autofree char *head = g_strconcat(
        script->switches_triggers ? ".dbconfig enable_trigger off\n" : "",
        mismatched ? "PRAGMA foreign_keys = OFF; -- the schema has a foreign key that SQLite cannot enforce\n"
                   : "",
        "BEGIN;\nPRAGMA defer_foreign_keys = ON;\n", NULL);
    return emit_text(script, head, error) ? (DbLoad *)g_steal_pointer(&script) : NULL;
}
