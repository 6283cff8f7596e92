/* Puts the log into the run's store. */
#include "store/tables.h"
#include "tap/locate.h"
#include "tap/log.h"

static void save_table(const DbTable *table, Store *store)
{
    const DbKey *key = db_table_primary_key(table);
    for (int i = 0; i < (int)table->column_count; i++)
        store_add_column(store, table->label, i, table->columns[i].name, db_key_contains(key, i));
    FOR_EACH(const DbForeignKey, link, table->foreign_keys)
        for (size_t i = 0; link->parent && i < link->columns.count; i++)
            store_add_reference(store, table->label, table->columns[link->columns.at[i]].name,
                                link->parent->label);
}

static bool ran_outside_tests(const Statement *statement)
{
    GHashTableIter visits;
    g_hash_table_iter_init(&visits, statement->visits);
    for (void *name; g_hash_table_iter_next(&visits, &name, NULL);)
        if (g_str_equal(name, TAP_FIXTURE))
            return true;
    return false;
}

/* `saved` holds the labels of the tables so far. */
static void save_schema(const DbSchema *schema, GHashTable *saved, Store *store)
{
    FOR_EACH(const DbTable, table, schema->tables)
        if (!table->bookkeeping && g_hash_table_add(saved, (void *)table->label))
            save_table(table, store);
}

/* What ran outside the tests may have seen a schema halfway through its migrations. */
static void save_outline(const TapLog *log, Store *store)
{
    const DbSchema *whole =
        log->whole_schema ? g_hash_table_lookup(log->schemas, log->whole_schema_key) : NULL;
    g_autoptr(DbSchema) read = !whole && log->whole_schema ? log->read_whole_schema(log->whole_schema) : NULL;
    whole = whole ? whole : read;
    g_autoptr(GHashTable) saved = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (whole)
        save_schema(whole, saved, store);
    for (int takes_any = 0; takes_any < 2 && !(takes_any && g_hash_table_size(saved)); takes_any++)
        FOR_EACH(const Statement, statement, log->statements)
            if (statement->schema && (takes_any || !ran_outside_tests(statement)) &&
                g_hash_table_add(seen, (void *)statement->schema))
                save_schema(statement->schema, saved, store);
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(Statement *const *)a)->shape.key, (*(Statement *const *)b)->shape.key);
}

typedef struct {
    Store *store;
    Arena arena;
    GHashTable *test_ids; /* by name */
    GHashTable *coverage; /* a test's id to a GArray of requirements */
} Saving;

static uint32_t test_id(Saving *saving, const char *name)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(saving->test_ids, name));
    if (!id) {
        bool is_fixture = g_str_equal(name, TAP_FIXTURE);
        id = store_add_test(saving->store, &(StoreTest){.name = name, .is_fixture = is_fixture});
        g_hash_table_insert(saving->test_ids, (void *)name, GUINT_TO_POINTER(id));
    }
    return id;
}

/* A rule whose query the engine refuses can never be seen covered, and is left out. */
static uint32_t save_rule(Saving *saving, StoreStatement *record, const Goal *goal)
{
    bool is_unmeasured = goal->was_refused && !goal->was_reached;
    record->unmeasured += is_unmeasured;
    if (!goal->rule.key || is_unmeasured)
        return 0;
    StoreRequirement requirement = {0, goal->key, "sql", goal->description, record->file, record->line};
    StoreRule rule = {store_add_requirement(saving->store, &requirement), goal->rule.kind, goal->rule.weight};
    g_ptr_array_add(record->rules, arena_copy(&saving->arena, &rule, sizeof rule));
    return rule.requirement;
}

static void save_statement(Saving *saving, const Statement *statement)
{
    StoreStatement record = statement->record;
    record.tests = arena_list(&saving->arena);
    record.rules = arena_list(&saving->arena);
    uint32_t *requirements = arena_new(&saving->arena, uint32_t, statement->goals->len);
    FOR_EACH(Goal, goal, statement->goals)
        requirements[goal->index] = save_rule(saving, &record, goal);
    GHashTableIter visits;
    g_hash_table_iter_init(&visits, statement->visits);
    for (void *name, *visit; g_hash_table_iter_next(&visits, &name, &visit);) {
        void *id = GUINT_TO_POINTER(test_id(saving, name));
        g_ptr_array_add(record.tests, id);
        GArray *covered = g_hash_table_lookup(saving->coverage, id);
        if (!covered)
            g_hash_table_insert(saving->coverage, id, covered = g_array_new(FALSE, FALSE, sizeof(uint32_t)));
        FOR_EACH(Goal, goal, statement->goals)
            if (requirements[goal->index] && visit_has(visit, goal))
                g_array_append_val(covered, requirements[goal->index]);
    }
    store_add_statement(saving->store, &record);
}

static void save_mention(void *key, G_GNUC_UNUSED void *value, void *store)
{
    const StoreMention *mention = key;
    store_add_mention(store, mention->kind, mention->name, mention->text);
}

static void save_unscored(Store *store, const Statement *statement)
{
    GHashTableIter visits;
    g_hash_table_iter_init(&visits, statement->visits);
    for (void *name; g_hash_table_iter_next(&visits, &name, NULL);)
        store_add_mention(store, MENTION_TEST, name, statement->record.normal);
}

void tap_log_save(TapLog *log, Store *store)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    g_autoptr(GHashTable) test_ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) coverage = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Saving saving = {store, {0}, test_ids, coverage};
    const GPtrArray *tests = store_tests(store, &saving.arena);
    FOR_EACH(StoreTest, test, tests)
        g_hash_table_insert(test_ids, (void *)test->name, GUINT_TO_POINTER(test->id));
    /* The order of first sight changes with threads. */
    g_ptr_array_sort(log->statements, by_key);
    GPtrArray *records = arena_list(&saving.arena);
    FOR_EACH(Statement, statement, log->statements)
        if (shape_is_scored(&statement->shape) && !statement->has_caller)
            g_ptr_array_add(records, &statement->record);
    locate_statements(records, &log->arena);
    FOR_EACH(Statement, statement, log->statements)
        if (shape_is_scored(&statement->shape))
            save_statement(&saving, statement);
        else if (statement->shape.kind == SHAPE_OTHER)
            save_unscored(store, statement);
    g_hash_table_foreach(log->mentions, save_mention, store);
    save_outline(log, store);
    GHashTableIter each;
    g_hash_table_iter_init(&each, coverage);
    for (void *id, *covered; g_hash_table_iter_next(&each, &id, &covered);)
        store_add_coverage(store, GPOINTER_TO_UINT(id), (uint32_t *)((GArray *)covered)->data,
                           ((GArray *)covered)->len);
    arena_clear(&saving.arena);
}
