#include "db/mysql/load.h"

#include "db/mysql/checkpoint.h"
#include "db/mysql/infile.h"
#include "db/mysql/undo.h"
#include "db/trigger_reach.h"

enum { ROWS_WORTH_STREAMING = 1000, FIRST_WITH_BULK_INSERT = 100700 };

/* A foreign key that is not being checked, and how many rows broke it before. */
typedef struct {
    const DbTable *table;
    const DbForeignKey *key;
    int64_t dangling;
} Unchecked;

typedef struct {
    DbLoad base;
    MyDb *db;
    const DbLoadSpec *spec;
    bool streams;       /* the server allows LOAD DATA LOCAL */
    GPtrArray *reached; /* the tables without rollback that triggers may write */
    bool *guarded;      /* by table: it lacks rollback, and the undo log covers it */
    bool *written;      /* by table */
    MyCheckpoint cycle;
    GArray *unchecked; /* Unchecked, in the current cycle */
} Load;

typedef struct {
    DbSink base;
    Load *load;
    const DbTarget *target;
    MyCheckpoint checkpoint;
    MyBatch batch;
    MyInfile *infile;
    bool streamed, bulk, closing, failed;
    size_t rows; /* those that came as statements, counted up to 2 */
} Sink;

static bool fires_triggers(const Load *load, const DbTable *table)
{
    return table->triggers->len && !load->spec->no_triggers;
}

static bool guard(Load *load, const DbTable *table, GError **error)
{
    if (!table->lacks_rollback || load->guarded[table->index])
        return true;
    if (!mydb_runf(load->db, error, "EXPLAIN DELETE FROM %s", table->sql_rows)) {
        g_prefix_error(error, "%s cannot roll back, so filling it needs the right to DELETE: ", table->label);
        return false;
    }
    g_autofree char *removal = mydb_removal_of_new_rows(load->db, table, error);
    if (!removal)
        return false;
    mydb_undo_add(load->db, &removal, 1);
    return load->guarded[table->index] = true;
}

static void cover_reached(const Load *load, MyCheckpoint *checkpoint)
{
    for (guint i = 0; i < load->reached->len; i++)
        mydb_checkpoint_cover(checkpoint, load->reached->pdata[i]);
}

static bool set_checkpoint(Sink *sink, GError **error)
{
    const DbTable *table = sink->target->table;
    if (sink->checkpoint.removals)
        return true;
    if (!mydb_checkpoint_set(&sink->checkpoint, error))
        return false;
    if (table->lacks_rollback)
        mydb_checkpoint_cover(&sink->checkpoint, table);
    if (fires_triggers(sink->load, table))
        cover_reached(sink->load, &sink->checkpoint);
    return true;
}

/* A sink's only statement goes in whole or not at all, so it needs no savepoint. */
static bool run_batch(void *data, const char *sql, G_GNUC_UNUSED size_t length, GError **error)
{
    Sink *sink = data;
    const DbTable *table = sink->target->table;
    bool is_plain_insert = !sink->target->key.count && !table->lacks_rollback && !table->triggers->len;
    bool alone = sink->closing && (sink->rows == 1 || is_plain_insert);
    return (alone || set_checkpoint(sink, error)) && mydb_write(sink->load->db, sql, error);
}

static void encode(const DbSink *base, const SqlValue *cells, size_t rows, GString *out)
{
    const Sink *sink = (const Sink *)base;
    (sink->streamed ? mydb_infile_encode : mydb_batch_encode)(sink->target, cells, rows, out);
}

static bool write_rows(DbSink *base, const char *bytes, size_t size, GError **error)
{
    Sink *sink = (Sink *)base;
    if (sink->failed)
        return error_set(error, ERROR_REJECTED, "earlier rows were refused");
    if (!sink->streamed) {
        sink->rows += size && strlen(bytes) + 1 == size ? 1 : 2;
        sink->failed = !mydb_batch_add(&sink->batch, bytes, size, error);
    } else if (!mydb_infile_write(sink->infile, bytes, size)) {
        sink->failed = true;
        if (mydb_infile_finish(g_steal_pointer(&sink->infile), error))
            error_set(error, ERROR_FAILURE, "the server stopped reading rows");
    }
    if (sink->failed)
        mydb_checkpoint_restore(&sink->checkpoint, error);
    return !sink->failed;
}

static bool move_sequences(const Load *load, const DbTable *table, GError **error)
{
    g_autoptr(GString) moves = g_string_new(NULL);
    if (!load->spec->rehearsal)
        mydb_append_sequence_moves(moves, table);
    return moves->len == 0 || mydb_run(load->db, moves->str, error);
}

static bool close_sink(DbSink *base, bool complete, GError **error)
{
    Sink *sink = (Sink *)base;
    const Load *load = sink->load;
    sink->closing = true;
    bool kept = complete && (!sink->failed || error_set(error, ERROR_REJECTED, "earlier rows were refused"));
    if (sink->infile)
        kept &= mydb_infile_finish(sink->infile, kept ? error : NULL);
    kept = kept && mydb_batch_flush(&sink->batch, error);
    kept = kept && (!load->spec->cautious || move_sequences(load, sink->target->table, error));
    bool done = kept || (mydb_checkpoint_restore(&sink->checkpoint, error) && !complete);
    if (sink->bulk)
        done &= mydb_run(load->db, "SET unique_checks = 1", done ? error : NULL);
    mydb_checkpoint_clear(&sink->checkpoint);
    mydb_batch_clear(&sink->batch);
    g_free(sink);
    return done;
}

/* With both kinds of check off, MariaDB fills an empty table by sorting, under a table lock and with one undo
 * record. It still finds duplicates. */
static bool start_stream(Sink *sink, GError **error)
{
    const Load *load = sink->load;
    MyDb *db = load->db;
    if (mydb_is_mariadb(db) && mysql_get_server_version(db->mysql) >= FIRST_WITH_BULK_INSERT &&
        !load->spec->cautious && !load->spec->rehearsal) {
        g_autoptr(MYSQL_RES) rows =
            mydb_select(db, NULL, "SELECT 1 FROM %s LIMIT 1", sink->target->table->sql_rows);
        sink->bulk = rows && mysql_num_rows(rows) == 0;
    }
    if (!set_checkpoint(sink, error) || (sink->bulk && !mydb_run(db, "SET unique_checks = 0", error)))
        return false;
    sink->infile = mydb_infile_start(db, sink->target, error);
    return sink->infile != NULL;
}

static bool count_dangling(MyDb *db, const DbTable *table, const DbForeignKey *key, int64_t *count,
                           GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) present = g_string_new(NULL);
    g_autoptr(GString) matches = g_string_new(NULL);
    for (size_t i = 0; i < key->columns.count; i++) {
        const char *child = mydb_name(&arena, table->columns[key->columns.at[i]].name);
        g_string_append_printf(present, "c.%s IS NOT NULL AND ", child);
        g_string_append_printf(matches, "%sp.%s = c.%s", i ? " AND " : "",
                               mydb_name(&arena, key->parent->columns[key->parent_columns.at[i]].name),
                               child);
    }
    return db_query_integer(
        &db->base,
        arena_printf(&arena, "SELECT COUNT(*) FROM %s c WHERE %sNOT EXISTS (SELECT 1 FROM %s p WHERE %s)",
                     table->sql_rows, present->str, key->parent->sql_rows, matches->str),
        count, error);
}

/* Keys cannot be deferred, so a cautious load switches them off for a cycle and checks them at its end. */
static bool join_cycle(Load *load, const DbTable *table, GError **error)
{
    if (table->lacks_rollback)
        mydb_checkpoint_cover(&load->cycle, table);
    for (guint i = 0; i < load->unchecked->len; i++)
        if (g_array_index(load->unchecked, Unchecked, i).table == table)
            return true;
    for (guint i = 0; load->spec->cautious && i < table->foreign_keys->len; i++) {
        Unchecked unchecked = {table, table->foreign_keys->pdata[i], 0};
        if (unchecked.key->assumed || !unchecked.key->parent)
            continue;
        if (!count_dangling(load->db, table, unchecked.key, &unchecked.dangling, error))
            return false;
        g_array_append_val(load->unchecked, unchecked);
    }
    return true;
}

/* LOAD DATA LOCAL would turn the errors of a trigger's statements into warnings too, and a stream cannot be
 * sent again as mydb_write may need to. */
static bool can_stream(const Load *load, const DbTarget *target)
{
    return load->streams && target->rows >= ROWS_WORTH_STREAMING && target->columns.count &&
           !target->key.count && !fires_triggers(load, target->table) &&
           (mydb_is_mariadb(load->db) || !target->table->lacks_rollback);
}

static DbSink *open_sink(DbLoad *base, const DbTarget *target, GError **error)
{
    Load *load = (Load *)base;
    const DbTable *table = target->table;
    if (!guard(load, table, error) || (load->cycle.removals && !join_cycle(load, table, error)))
        return NULL;
    load->written[table->index] = true;
    Sink *sink = g_new(Sink, 1);

    *sink = (Sink){.base = {encode, write_rows, close_sink},
                   .load = load,
                   .target = target,
                   .checkpoint = {load->db, "dbassay_sink"},
                   .batch = mydb_batch(target, run_batch, sink),
                   .streamed = can_stream(load, target)};
    if (!sink->streamed || start_stream(sink, error))
        return &sink->base;
    close_sink(&sink->base, false, NULL);
    return NULL;
}

static bool begin_cycle(DbLoad *base, GError **error)
{
    Load *load = (Load *)base;
    g_array_set_size(load->unchecked, 0);
    if (!mydb_checkpoint_set(&load->cycle, error))
        return false;
    cover_reached(load, &load->cycle);
    return mydb_run(load->db, "SET foreign_key_checks = 0", error);
}

static bool end_cycle(DbLoad *base, bool complete, GError **error)
{
    Load *load = (Load *)base;
    for (guint i = 0; complete && i < load->unchecked->len; i++) {
        const Unchecked *before = &g_array_index(load->unchecked, Unchecked, i);
        int64_t dangling;
        if (!count_dangling(load->db, before->table, before->key, &dangling, error))
            return false;
        if (dangling > before->dangling)
            return error_set(error, ERROR_REJECTED, "rows of %s break the foreign key %s: %s has no such row",
                             before->table->label, before->key->name, before->key->parent_name);
    }
    if (!complete && !mydb_checkpoint_restore(&load->cycle, error))
        return false;
    mydb_checkpoint_clear(&load->cycle);
    return !load->spec->cautious || mydb_run(load->db, "SET foreign_key_checks = 1", error);
}

static bool finish(DbLoad *base, GError **error)
{
    const Load *load = (Load *)base;
    const GPtrArray *tables = load->spec->schema->tables;
    for (guint i = 0; i < tables->len; i++)
        if (load->written[i] && !move_sequences(load, tables->pdata[i], error))
            return false;
    return true;
}

static void free_load(DbLoad *base)
{
    Load *load = (Load *)base;
    mydb_run(load->db, "SET foreign_key_checks = 1", NULL);
    mydb_checkpoint_clear(&load->cycle);
    g_ptr_array_unref(load->reached);
    g_array_unref(load->unchecked);
    g_free(load->guarded);
    g_free(load->written);
    g_free(load);
}

static bool guard_reached_tables(Load *load, GError **error)
{
    const DbSchema *schema = load->spec->schema;
    g_auto(Arena) arena = {0};
    GPtrArray *written = arena_list(&arena);
    for (guint t = 0; t < schema->tables->len; t++) {
        const DbTable *table = schema->tables->pdata[t];
        for (guint i = 0; fires_triggers(load, table) && i < table->triggers->len; i++)
            g_ptr_array_extend(written, db_trigger_reach(schema, table->triggers->pdata[i], &arena).written,
                               NULL, NULL);
    }
    for (guint i = 0; i < written->len; i++) {
        DbTable *table = db_schema_find(schema, written->pdata[i], NULL);
        if (!table || !table->lacks_rollback || load->guarded[table->index])
            continue;
        g_ptr_array_add(load->reached, table);
        if (!guard(load, table, error))
            return false;
    }
    return true;
}

DbLoad *mydb_load(Db *base, const DbLoadSpec *spec, GError **error)
{
    MyDb *db = (MyDb *)base;
    bool ready = db->disposable ? !spec->no_triggers || mydb_set_triggers_aside(db, spec->schema, NULL, error)
                                : mydb_check_no_triggers(spec, error);
    int64_t streams;
    if (!ready || !db_query_integer(base, "SELECT @@local_infile", &streams, error) ||
        !mydb_runf(db, error, "SET foreign_key_checks = %d", spec->cautious))
        return NULL;
    Load *load = g_new(Load, 1);
    *load = (Load){.base = {open_sink, begin_cycle, end_cycle, finish, free_load},
                   .db = db,
                   .spec = spec,
                   .streams = streams != 0,
                   .reached = g_ptr_array_new(),
                   .guarded = g_new0(bool, spec->schema->tables->len),
                   .written = g_new0(bool, spec->schema->tables->len),
                   .cycle = {db, "dbassay_cycle"},
                   .unchecked = g_array_new(FALSE, FALSE, sizeof(Unchecked))};
    g_autoptr(DbLoad) result = &load->base;
    return guard_reached_tables(load, error) ? g_steal_pointer(&result) : NULL;
}

bool mydb_check_no_triggers(const DbLoadSpec *spec, GError **error)
{
    for (guint t = 0; spec->no_triggers && t < spec->schema->tables->len; t++) {
        const DbTable *table = spec->schema->tables->pdata[t];
        for (guint i = 0; spec->rows[t] && i < table->triggers->len; i++) {
            const DbTrigger *trigger = table->triggers->pdata[i];
            if (trigger->events & DB_ON_INSERT)
                return error_set(
                    error, ERROR_INPUT,
                    "%s: MariaDB and MySQL cannot switch off the trigger %s; leave out --no-triggers, "
                    "or give schema files and an empty database, where triggers are created last",
                    table->label, trigger->name);
        }
    }
    return true;
}
