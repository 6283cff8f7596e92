/* The schemas that statements see. Each migration may make another, so when they take too much room all are
 * dropped, and those that are still in use are read again. */
#include "tap/log.h"

enum { MOST_TABLES = 10000, FEWEST_SCHEMAS = 8 };

static void free_schema(void *schema)
{
    if (schema)
        db_schema_free(schema);
}

static GHashTable *new_schemas(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_schema);
}

/* Their strings are the log's, so addresses tell them apart. */
static guint hash_mention(const void *data)
{
    const StoreMention *mention = data;
    return g_direct_hash(mention->name) * 31 + g_direct_hash(mention->text);
}

static gboolean is_same_mention(const void *a, const void *b)
{
    const StoreMention *one = a, *other = b;
    return one->kind == other->kind && one->name == other->name && one->text == other->text;
}

void log_start_schemas(TapLog *log)
{
    log->schemas = new_schemas();
    log->mentions = arena_own(&log->arena, g_hash_table_new(hash_mention, is_same_mention),
                              (GDestroyNotify)g_hash_table_unref);
}

static void note(TapLog *log, MentionKind kind, const char *name, const char *text)
{
    StoreMention mention = {kind, log_intern(log, name), log_intern(log, text)};
    if (!g_hash_table_contains(log->mentions, &mention))
        g_hash_table_add(log->mentions, arena_copy(&log->arena, &mention, sizeof mention));
}

static void note_source(void *name, void *text, void *log)
{
    note(log, MENTION_SOURCE, name, text);
}

static void note_schema(TapLog *log, const DbSchema *schema)
{
    log->schema_tables += schema->tables->len;
    g_hash_table_foreach(schema->views, note_source, log);
    g_hash_table_foreach(schema->routines, note_source, log);
    FOR_EACH(const DbTable, table, schema->tables) {
        FOR_EACH(const DbTrigger, trigger, table->triggers) {
            g_autofree char *text = g_strjoin("\n", trigger->body, trigger->when, NULL);
            note(log, MENTION_TRIGGER, table->name, text);
        }
        FOR_EACH(const DbForeignKey, link, table->foreign_keys)
            if (link->parent)
                note(log, link->cascades ? MENTION_CASCADE : MENTION_PARENT, table->name, link->parent->name);
    }
}

void tap_note_trigger(Tap *tap, const char *table, const char *sql)
{
    TapLog *log = tap_log(tap);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    note(log, MENTION_TRIGGER, table, sql);
}

void tap_keep_whole_schema(Tap *tap, char *key, DbSchema *(*read)(void *text), char *text)
{
    TapLog *log = tap_log(tap);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    g_free(log->whole_schema);
    g_free(log->whole_schema_key);
    log->whole_schema = text;
    log->whole_schema_key = key;
    log->read_whole_schema = read;
}

static void drop_schemas(TapLog *log)
{
    FOR_EACH(Statement, statement, log->statements) {
        statement->has_lost_schema |= statement->schema != NULL;
        statement->schema = NULL;
    }
    g_hash_table_remove_all(log->texts);
    g_hash_table_unref(log->schemas);
    log->schemas = new_schemas();
    log->schema_tables = 0;
}

const DbSchema *tap_schema(Tap *tap, const char *key, DbSchema *(*read)(void *data), void *data)
{
    TapLog *log = tap_log(tap);
    void *kept = NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    if (g_hash_table_lookup_extended(log->schemas, key, NULL, &kept))
        return kept;
    g_mutex_unlock(&log->lock);
    DbSchema *schema = read(data);
    g_mutex_lock(&log->lock);
    if (g_hash_table_lookup_extended(log->schemas, key, NULL, &kept)) {
        free_schema(schema);
        return kept;
    }
    if (log->schema_tables >= MOST_TABLES && g_hash_table_size(log->schemas) >= FEWEST_SCHEMAS)
        drop_schemas(log);
    if (schema)
        note_schema(log, schema);
    g_hash_table_insert(log->schemas, g_strdup(key), schema);
    return schema;
}

static const DbSchema *ask_for_schema(TapLink *link, uint64_t generation)
{
    TapLog *log = tap_log(link->tap);
    for (;;) {
        g_autoptr(GHashTable) before = g_hash_table_ref(log->schemas);
        g_mutex_unlock(&log->lock);
        const DbSchema *schema = link->schema(link, generation);
        g_mutex_lock(&log->lock);
        if (log->schemas == before) /* else it may be among those dropped */
            return schema;
    }
}

/* A proxy does not see the tables that a migration has yet to commit. */
static bool may_resolve_now(const Statement *statement, uint64_t generation)
{
    return statement->tries_left > 0 && statement->generation != generation;
}

void log_find_statement(TapLink *link, Text *text, const SqlValue *parameters, size_t count)
{
    TapLog *log = tap_log(link->tap);
    uint64_t generation = tap_generation(link->tap, false);
    Statement *statement = g_hash_table_lookup(log->statements_by_key, text->shape.key);
    if (!statement || statement->has_lost_schema || may_resolve_now(statement, generation)) {
        const DbSchema *schema = shape_is_scored(&text->shape) ? ask_for_schema(link, generation) : NULL;
        statement = g_hash_table_lookup(log->statements_by_key, text->shape.key);
        bool resolves_again = statement && may_resolve_now(statement, generation);
        if (!statement)
            statement = log_add_statement(log, text, tap_dialect(link->tap), schema, parameters, count);
        statement->schema = schema;
        statement->generation = generation;
        statement->has_lost_schema = false;
        if (resolves_again)
            log_parse(log, statement);
    }
    if (text->statement)
        return;
    text->statement = statement;
    text->schema = statement->schema;
    text->schemas = g_hash_table_ref(log->schemas);
}
