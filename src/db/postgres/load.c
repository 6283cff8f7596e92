/* Loading rows, into a live connection or a script. Both get the same statements, but only a connection has
 * savepoints to go back to. */
#include "db/postgres/catalog.h"
#include "db/postgres/framing.h"
#include "db/postgres/rows.h"
#include "db/statements.h"

/* Statements are gathered up to this size, to save round trips. */
enum { BATCH_BYTES = 256 * 1024 };

typedef struct {
    DbLoad base;
    const DbLoadSpec *spec;
    PgDb *db; /* NULL for a script */
    bool (*emit)(void *, const char *, size_t, GError **);
    void *output;
    GString *pending; /* statements that are not sent yet */
    bool deferrable;  /* the schema has such foreign keys */
    bool *touched;    /* by table index: its sequences are still to be moved */
    bool in_cycle;
    /* Keys are checked when a statement ends. So where a cycle's keys cannot be deferred, its sinks become
     * the WITH queries of one statement, which grows in `pending`. */
    size_t joined_count;
    GString *after_joined; /* the statements that must wait for it */
} PgLoad;

typedef enum { AS_COPY, AS_STATEMENTS, AS_JOINED } Form;

typedef struct {
    DbSink base;
    PgLoad *load;
    const DbTarget *target;
    Form form;
    bool defers, started;
    GString *into; /* where its statements go */
    bool waits;    /* they are part of, or follow, the cycle's one statement */
    size_t start;  /* the length of `into` before them */
} PgSink;

static bool send_pending(PgLoad *load, GError **error)
{
    GString *sql = load->pending;
    bool done = sql->len == 0 || (load->db ? pg_run(load->db->link, sql->str, error)
                                           : load->emit(load->output, sql->str, sql->len, error));
    g_string_truncate(sql, 0);
    return done;
}

/* It goes alone: the server parses all of a message before it runs any of it. */
static bool begin_step(PgLoad *load, const char *step, GError **error)
{
    return !load->db || pg_runf(load->db->link, error, "SAVEPOINT dbassay_%s", step);
}

/* Sends what is pending and keeps the step; or undoes it, if not `complete` or if that fails. */
static bool end_step(PgLoad *load, const char *step, bool complete, GError **error)
{
    if (!load->db)
        return send_pending(load, error);
    g_string_append_printf(load->pending, "RELEASE dbassay_%s", step);
    if (complete && send_pending(load, error))
        return true;
    g_string_truncate(load->pending, 0);
    return pg_runf(load->db->link, complete ? NULL : error, "ROLLBACK TO dbassay_%s; RELEASE dbassay_%s",
                   step, step) &&
           !complete;
}

static void move_sequences(PgLoad *load)
{
    /* setval outlasts a rollback, which matters in any database but a scratch one. */
    if (load->spec->rehearsal && load->db && !load->db->scratch)
        return;
    const GPtrArray *tables = load->spec->schema->tables;
    for (guint i = 0; i < tables->len; i++)
        if (load->touched[i])
            pg_append_sequence_moves(load->pending, tables->pdata[i]);
    memset(load->touched, 0, tables->len * sizeof *load->touched);
}

static void encode(const DbSink *base, const SqlValue *cells, size_t rows, GString *out)
{
    const PgSink *sink = (const PgSink *)base;
    if (sink->form == AS_COPY)
        pg_append_copy_rows(out, sink->target, cells, rows);
    else if (sink->form == AS_JOINED)
        db_append_tuples(g_string_append(out, ",\n"), SQL_POSTGRES, sink->target, cells, rows);
    else if (sink->target->key.count)
        pg_append_update(out, sink->target, cells, rows);
    else
        db_append_statements(out, SQL_POSTGRES, sink->target, cells, rows);
}

static bool write_copy(PgSink *sink, const char *bytes, size_t size, GError **error)
{
    PgLoad *load = sink->load;
    if (!sink->started) {
        g_string_append_printf(load->pending, "COPY %s (", sink->target->table->sql_name);
        db_append_columns(load->pending, SQL_POSTGRES, sink->target->table, &sink->target->columns);
        g_string_append(load->pending, ") FROM stdin;\n");
        if (!send_pending(load, error))
            return false;
        sink->started = true;
    }
    return load->db ? pg_copy_put(load->db->link, bytes, size, error)
                    : load->emit(load->output, bytes, size, error);
}

static bool write_rows(DbSink *base, const char *bytes, size_t size, GError **error)
{
    PgSink *sink = (PgSink *)base;
    PgLoad *load = sink->load;
    if (sink->form == AS_COPY)
        return write_copy(sink, bytes, size, error);
    if (memchr(bytes, '\0', size))
        return error_set(error, ERROR_REJECTED, "PostgreSQL's text cannot hold the character NUL");
    if (sink->form == AS_JOINED && !sink->started) {
        g_string_append_printf(sink->into, "%s part_%zu AS (", load->joined_count ? "," : "WITH",
                               load->joined_count);
        db_append_insert_head(sink->into, SQL_POSTGRES, sink->target);
        bytes += strlen(",\n");
        size -= strlen(",\n");
    }
    sink->started = true;
    g_string_append_len(sink->into, bytes, (gssize)size);
    return (load->db && (sink->waits || load->pending->len < BATCH_BYTES)) || send_pending(load, error);
}

static void close_waiting(const PgSink *sink, bool complete)
{
    if (!complete && sink->load->db) {
        g_string_truncate(sink->into, sink->start);
    } else if (sink->form == AS_JOINED && sink->started) {
        g_string_append(sink->into, "\nRETURNING 1)");
        sink->load->joined_count++;
    }
}

static bool close_sink(DbSink *base, bool complete, GError **error)
{
    g_autofree PgSink *sink = (PgSink *)base;
    PgLoad *load = sink->load;
    load->touched[sink->target->table->index] |= complete && sink->started;
    if (sink->waits) {
        close_waiting(sink, complete);
        return true;
    }
    if (sink->form == AS_COPY && sink->started) {
        if (!load->db) {
            g_string_append(load->pending, "\\.\n");
        } else if (!pg_copy_end(load->db->link, complete, complete ? error : NULL) && complete) {
            end_step(load, "sink", false, NULL);
            return false;
        }
    }
    if (sink->defers)
        pg_append_deferral(load->pending, false);
    if (complete && load->spec->cautious)
        move_sequences(load);
    return end_step(load, "sink", complete, error);
}

static bool reaches(const DbTable *from, const DbTable *to, bool *seen)
{
    if (from == to)
        return true;
    if (!from || seen[from->index])
        return false;
    seen[from->index] = true;
    for (guint i = 0; i < from->foreign_keys->len; i++)
        if (reaches(((const DbForeignKey *)from->foreign_keys->pdata[i])->parent, to, seen))
            return true;
    return false;
}

/* Whether a key of the table lies on a cycle and cannot wait. */
static bool has_strict_cycle(PgLoad *load, const DbTable *table)
{
    g_autofree bool *seen = g_new0(bool, load->spec->schema->tables->len);
    bool strict = false;
    for (guint i = 0; !strict && i < table->foreign_keys->len; i++) {
        const DbForeignKey *key = table->foreign_keys->pdata[i];
        strict = !key->deferrable && !key->assumed && reaches(key->parent, table, seen);
    }
    bool partitioned = !g_str_has_prefix(table->sql_rows, "ONLY ");
    if (!strict || !load->db || !pg_loads_in_bulk(load->spec, table) || partitioned)
        return strict;
    /* Its keys may have been set aside. */
    g_autofree char *name = pg_literal(table->sql_name);
    g_autofree char *query = g_strdup_printf("SELECT count(*) FROM pg_constraint WHERE conrelid = "
                                             "%s::regclass AND contype = 'f' AND NOT condeferrable",
                                             name);
    int64_t remaining = 0;
    return !db_query_integer(&load->db->base, query, &remaining, NULL) || remaining > 0;
}

static Form choose_form(PgLoad *load, const DbTarget *target)
{
    if (target->key.count || target->columns.count == 0)
        return AS_STATEMENTS;
    if (load->in_cycle && (load->joined_count || has_strict_cycle(load, target->table)))
        return AS_JOINED;
    for (guint i = 0; i < target->table->triggers->len; i++) {
        const DbTrigger *trigger = target->table->triggers->pdata[i];
        bool rule = g_str_has_prefix(trigger->name, PG_RULE_PREFIX) && !load->spec->no_triggers;
        if ((rule && trigger->events & DB_ON_INSERT) || g_str_equal(trigger->name, PG_ROW_SECURITY))
            return AS_STATEMENTS;
    }
    return target->rows == 1 ? AS_STATEMENTS : AS_COPY;
}

static DbSink *open_sink(DbLoad *base, const DbTarget *target, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    g_autofree PgSink *sink = g_new(PgSink, 1);
    *sink = (PgSink){
        {encode, write_rows, close_sink}, .load = load, .target = target, .form = choose_form(load, target)};
    sink->waits = sink->form == AS_JOINED || load->joined_count;
    sink->into = sink->waits && sink->form != AS_JOINED ? load->after_joined : load->pending;
    sink->start = sink->into->len;
    if (target->key.count && pg_loads_in_bulk(load->spec, target->table))
        pg_append_index_restore(sink->into);
    /* A trigger may rely on a key's being deferred, until its row is in. */
    sink->defers =
        load->deferrable && !load->in_cycle && target->table->triggers->len && !load->spec->no_triggers;
    if (sink->defers)
        pg_append_deferral(sink->into, true);
    return sink->waits || begin_step(load, "sink", error) ? &((PgSink *)g_steal_pointer(&sink))->base : NULL;
}

static bool begin_cycle(DbLoad *base, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    if (!begin_step(load, "cycle", error))
        return false;
    load->in_cycle = true;
    if (load->deferrable)
        pg_append_deferral(load->pending, true);
    return send_pending(load, error);
}

static bool end_cycle(DbLoad *base, bool complete, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    if (!load->in_cycle)
        return true;
    /* Reading each part makes them run in their order, which triggers may notice. */
    for (size_t i = 0; i < load->joined_count; i++)
        g_string_append_printf(load->pending, "%s(SELECT count(*) FROM part_%zu)",
                               i ? ", " : "\nSELECT WHERE ARRAY[", i);
    if (load->joined_count)
        g_string_append_printf(load->pending, "] IS NULL;\n%s", load->after_joined->str);
    g_string_truncate(load->after_joined, 0);
    load->joined_count = 0;
    load->in_cycle = false;
    if (load->deferrable)
        pg_append_deferral(load->pending, false);
    if (complete && load->spec->cautious)
        move_sequences(load);
    return end_step(load, "cycle", complete, error);
}

static bool finish(DbLoad *base, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    if (!begin_step(load, "finish", error))
        return false;
    pg_append_epilogue(load->pending, load->spec);
    /* Triggers may have written keys of their own. */
    for (guint i = 0; load->spec->cautious && i < load->spec->schema->tables->len; i++)
        load->touched[i] |= load->spec->rows[i] > 0;
    move_sequences(load);
    if (!load->db)
        g_string_append(load->pending, "COMMIT;\n");
    return end_step(load, "finish", true, error);
}

static void free_load(DbLoad *base)
{
    PgLoad *load = (PgLoad *)base;
    g_string_free(load->pending, TRUE);
    g_string_free(load->after_joined, TRUE);
    g_free(load->touched);
    g_free(load);
}

static PgLoad *new_load(const DbLoadSpec *spec)
{
    const GPtrArray *tables = spec->schema->tables;
    PgLoad *load = g_new(PgLoad, 1);
    *load = (PgLoad){{open_sink, begin_cycle, end_cycle, finish, free_load},
                     .spec = spec,
                     .pending = g_string_new(NULL),
                     .touched = g_new0(bool, tables->len + 1),
                     .after_joined = g_string_new(NULL)};
    for (guint i = 0; i < tables->len; i++) {
        const GPtrArray *keys = ((const DbTable *)tables->pdata[i])->foreign_keys;
        for (guint k = 0; k < keys->len; k++)
            load->deferrable |= ((const DbForeignKey *)keys->pdata[k])->deferrable;
    }
    return load;
}

static DbLoad *start(PgLoad *load, GError **error)
{
    pg_append_prologue(load->pending, load->spec);
    if (begin_step(load, "start", error) && end_step(load, "start", true, error))
        return &load->base;
    free_load(&load->base);
    return NULL;
}

DbLoad *pg_load(Db *db, const DbLoadSpec *spec, GError **error)
{
    PgLoad *load = new_load(spec);
    load->db = (PgDb *)db;
    return start(load, error);
}

DbLoad *pg_script(const DbLoadSpec *spec, bool (*emit)(void *, const char *, size_t, GError **), void *output,
                  GError **error)
{
    PgLoad *load = new_load(spec);
    load->emit = emit;
    load->output = output;
    g_string_append(load->pending, "\\set ON_ERROR_STOP on\nBEGIN;\n");
    pg_append_settings(load->pending, true, NULL);
    return start(load, error);
}
