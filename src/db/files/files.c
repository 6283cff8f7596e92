/* Loads that end in files: a script, or a file of records for each table. */
#include "base/staging.h"
#include "db/engine.h"
#include "db/files/records.h"

typedef struct {
    DbLoad load;
    DbFormat format;
    Staging *staging;
    DbLoad *script; /* the engine's; NULL for records */
    bool in_folder;
    bool started; /* a table has gone to standard output */
} FileLoad;

typedef struct {
    DbSink sink;
    FileLoad *load;
    const DbTarget *target;
} RecordSink;

static bool write_bytes(void *staging, const char *bytes, size_t size, GError **error)
{
    return staging_write(staging, bytes, size, error);
}

static void encode_records(const DbSink *sink, const SqlValue *cells, size_t rows, GString *out)
{
    const RecordSink *self = (const RecordSink *)sink;
    (self->load->format == DB_FORMAT_CSV ? records_append_csv : records_append_jsonl)(out, self->target,
                                                                                      cells, rows);
}

static bool write_records(DbSink *sink, const char *bytes, size_t size, GError **error)
{
    return staging_write(((RecordSink *)sink)->load->staging, bytes, size, error);
}

static bool close_records(DbSink *sink, bool complete, GError **error)
{
    (void)complete, (void)error;
    g_free(sink);
    return true;
}

static DbSink *open_sink(DbLoad *load, const DbTarget *target, GError **error)
{
    FileLoad *self = (FileLoad *)load;
    if (self->script)
        return self->script->open(self->script, target, error);
    /* A table's name is never a path. */
    g_autofree char *stem = g_uri_escape_string(target->table->label, " !$&'()+,;=@#", TRUE);
    g_autofree char *name = g_strconcat(stem, self->format == DB_FORMAT_CSV ? ".csv" : ".jsonl", NULL);
    bool is_new = !self->started;
    self->started = true;
    if (self->in_folder && !staging_select(self->staging, name, &is_new, error))
        return NULL;
    g_autoptr(GString) header = g_string_new(NULL);
    if (is_new && self->format == DB_FORMAT_CSV)
        records_append_csv_header(header, target);
    if (!staging_write(self->staging, header->str, header->len, error))
        return NULL;
    RecordSink *sink = g_new(RecordSink, 1);
    *sink = (RecordSink){{encode_records, write_records, close_records}, self, target};
    return &sink->sink;
}

static bool begin_cycle(DbLoad *load, GError **error)
{
    DbLoad *script = ((FileLoad *)load)->script;
    return !script || script->begin_cycle(script, error);
}

static bool end_cycle(DbLoad *load, bool complete, GError **error)
{
    DbLoad *script = ((FileLoad *)load)->script;
    return !script || script->end_cycle(script, complete, error);
}

static bool finish(DbLoad *load, GError **error)
{
    FileLoad *self = (FileLoad *)load;
    return (!self->script || self->script->finish(self->script, error)) &&
           staging_publish(self->staging, error);
}

static void free_load(DbLoad *load)
{
    FileLoad *self = (FileLoad *)load;
    g_clear_pointer(&self->script, db_load_free);
    staging_free(self->staging);
    g_free(self);
}

DbLoad *db_load_to_files(DbFormat format, const char *path, const DbLoadSpec *spec, GError **error)
{
    bool in_folder = format != DB_FORMAT_SQL && !g_str_equal(path, "-");
    unsigned tables = 0;
    for (guint i = 0; i < spec->schema->tables->len; i++)
        tables += spec->rows[i] > 0;
    if (format != DB_FORMAT_SQL && !in_folder && tables > 1) {
        error_set(error, ERROR_INPUT, "this format has a file for each table; name a folder with -o");
        return NULL;
    }
    Staging *staging = (in_folder ? staging_for_folder : staging_for_file)(path, error);
    if (!staging)
        return NULL;
    FileLoad *self = g_new(FileLoad, 1);
    *self = (FileLoad){
        {open_sink, begin_cycle, end_cycle, finish, free_load}, format, staging, NULL, in_folder, false};
    if (format == DB_FORMAT_SQL &&
        !(self->script = db_engine_for(spec->schema->dialect)->script(spec, write_bytes, staging, error))) {
        free_load(&self->load);
        return NULL;
    }
    return &self->load;
}
