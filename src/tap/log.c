#include "tap/log.h"

#include "base/text.h"
#include "db/resolve.h"
#include "store/mentions.h"
#include "tap/locate.h"

enum { MOST_CACHED_TEXTS = 2000, MOST_SCHEMA_TABLES = 100000, MOST_PROBE_BYTES = 40000 };

static void text_clear(void *data)
{
    Text *text = data;
    g_free(text->text);
    g_clear_pointer(&text->rules, rules_free);
    g_clear_pointer(&text->mutants, mutants_free);
    g_clear_pointer(&text->goals, g_ptr_array_unref);
    g_free(text->refused);
}

void text_unref(Text *text)
{
    g_atomic_rc_box_release_full(text, text_clear);
}

static GHashTable *new_table(TapLog *log, GHashTable *table)
{
    return arena_own(&log->arena, table, (GDestroyNotify)g_hash_table_unref);
}

static void free_schema(void *schema)
{
    if (schema)
        db_schema_free(schema);
}

TapLog *tap_log_new(const TapLogSpec *spec)
{
    TapLog *log = g_new0(TapLog, 1);
    g_mutex_init(&log->lock);
    log->spec = *spec;
    log->test_names = g_string_chunk_new(1 << 12);
    log->texts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)text_unref);
    log->schemas = new_table(log, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_schema));
    log->statements_by_key = new_table(log, g_hash_table_new(g_str_hash, g_str_equal));
    log->triggers = new_table(log, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free));
    log->statements = arena_list(&log->arena);
    return log;
}

void tap_log_free(TapLog *log)
{
    if (!log)
        return;
    g_hash_table_unref(log->texts);
    g_string_chunk_free(log->test_names);
    arena_clear(&log->arena);
    g_free(log->whole_schema);
    g_mutex_clear(&log->lock);
    g_free(log);
}

void tap_keep_whole_schema(Tap *tap, DbSchema *(*read)(void *text), char *text)
{
    TapLog *log = tap_log(tap);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    g_free(log->whole_schema);
    log->whole_schema = text;
    log->read_whole_schema = read;
}

const DbSchema *tap_schema(Tap *tap, const char *key, DbSchema *(*read)(void *data), void *data)
{
    TapLog *log = tap_log(tap);
    void *kept = NULL;
    g_mutex_lock(&log->lock);
    bool is_settled = g_hash_table_lookup_extended(log->schemas, key, NULL, &kept) ||
                      log->schema_tables >= MOST_SCHEMA_TABLES;
    g_mutex_unlock(&log->lock);
    if (is_settled)
        return kept;
    DbSchema *schema = read(data);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    if (g_hash_table_lookup_extended(log->schemas, key, NULL, &kept)) {
        free_schema(schema);
        return kept;
    }
    log->schema_tables += schema ? schema->tables->len : 0;
    g_hash_table_insert(log->schemas, g_strdup(key), schema);
    return schema;
}

void tap_note_trigger(Tap *tap, const char *table, const char *sql)
{
    TapLog *log = tap_log(tap);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    g_hash_table_insert(log->triggers, g_strdup(sql), g_strdup(table));
}

Text *log_text(TapLog *log, SqlDialect dialect, const char *text)
{
    Text *found = g_hash_table_lookup(log->texts, text);
    if (found)
        return g_atomic_rc_box_acquire(found);
    if (g_hash_table_size(log->texts) >= MOST_CACHED_TEXTS)
        g_hash_table_remove_all(log->texts);
    found = g_atomic_rc_box_new0(Text);
    found->text = g_strdup(text);
    found->shape = shape_of(dialect, text, strlen(text), NULL);
    g_hash_table_insert(log->texts, found->text, found);
    return g_atomic_rc_box_acquire(found);
}

bool log_find_statement(TapLog *log, Text *text)
{
    if (!text->statement)
        text->statement = g_hash_table_lookup(log->statements_by_key, text->shape.key);
    return text->statement;
}

static void add_uses(TapLog *log, GPtrArray *columns, const GPtrArray *uses, bool writes)
{
    FOR_EACH(DbTableUse, use, uses) {
        guint before = columns->len;
        for (size_t i = 0; i <= use->table->column_count; i++) {
            bool is_column = i < use->table->column_count;
            StoreColumnUse column = {use->table->label, is_column ? use->table->columns[i].name : NULL,
                                     writes};
            if (is_column ? use->columns[i] : columns->len == before)
                g_ptr_array_add(columns, arena_copy(&log->arena, &column, sizeof column));
        }
    }
}

static bool is_ignored(const GPtrArray *ignore, const char *normal)
{
    for (guint i = 0; ignore && i < ignore->len; i++)
        if (text_holds(normal, ignore->pdata[i]))
            return true;
    return false;
}

static void parse(TapLog *log, Statement *statement)
{
    StoreStatement *record = &statement->record;
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    const SqlStatement *tree = sql_parse_statement(statement->dialect, record->text, &arena, &error);
    record->unparsed = tree ? NULL : arena_strdup(&log->arena, error->message);
    record->scored = tree && !is_ignored(log->spec.ignore, record->normal);
    if (!tree || !statement->schema)
        return;
    const DbResolved *resolved = db_resolve(statement->schema, tree, &arena);
    add_uses(log, record->columns, resolved->reads, false);
    add_uses(log, record->columns, resolved->writes, true);
}

void log_add_statement(TapLog *log, Text *text, SqlDialect dialect, const DbSchema *schema,
                       const SqlValue *parameters, size_t count)
{
    Arena *arena = &log->arena;
    g_autoptr(GString) normal = g_string_new(NULL);
    Statement *statement = text->statement = arena_new(arena, Statement, 1);
    *statement = (Statement){.shape = shape_of(dialect, text->text, strlen(text->text), normal),
                             .dialect = dialect,
                             .schema = schema,
                             .goals = arena_list(arena),
                             .goals_by_key = new_table(log, g_hash_table_new(g_str_hash, g_str_equal)),
                             .visits = new_table(log, g_hash_table_new(NULL, NULL))};
    statement->record =
        (StoreStatement){.key = statement->shape.key,
                         .kind = shape_class_name(text->shape.kind),
                         .normal = arena_own(arena, g_utf8_make_valid(normal->str, -1), g_free),
                         .text = arena_strdup(arena, text->text),
                         .parameters = arena_list(arena),
                         .columns = arena_list(arena)};
    for (size_t i = 0; i < count; i++) {
        SqlValue value = sql_value_copy(&parameters[i], arena);
        g_ptr_array_add(statement->record.parameters, arena_copy(arena, &value, sizeof value));
    }
    if (shape_is_scored(&text->shape))
        parse(log, statement);
    g_hash_table_insert(log->statements_by_key, statement->shape.key, statement);
    g_ptr_array_add(log->statements, statement);
}

MutantSet *text_mutants(Text *text)
{
    if (!text->mutants)
        text->mutants = mutants_new(text->statement->schema, text->statement->dialect, text->text, NULL);
    return text->mutants;
}

/* *is_new tells whether the caller must fill it in. */
static Goal *goal_for(TapLog *log, Statement *statement, const char *key, bool *is_new)
{
    Goal *goal = g_hash_table_lookup(statement->goals_by_key, key);
    *is_new = !goal;
    if (goal)
        return goal;
    goal = arena_new(&log->arena, Goal, 1);
    *goal = (Goal){.key = arena_strdup(&log->arena, key), .index = statement->goals->len};
    g_hash_table_insert(statement->goals_by_key, (void *)goal->key, goal);
    g_ptr_array_add(statement->goals, goal);
    return goal;
}

static Goal *rule_goal(TapLog *log, Text *text, const Rule *rule)
{
    bool is_new;
    Goal *goal = goal_for(log, text->statement, rule->key, &is_new);
    if (is_new) {
        goal->rule = (Rule){goal->key, arena_strdup(&log->arena, rule->kind), rule->weight};
        goal->description = arena_strdup(&log->arena, rule_description(text->rules, rule));
    }
    return goal;
}

static Goal *mutant_goal(TapLog *log, Text *text, const SqlMutant *mutant)
{
    if (log->spec.wants && !log->spec.wants(mutant, log->spec.data))
        return NULL;
    bool is_new;
    Statement *statement = text->statement;
    Goal *goal = goal_for(log, statement, mutant->id, &is_new);
    if (is_new)
        goal->mutant = (TapMutant){
            .mutant = {goal->key, mutant->op, arena_strdup(&log->arena, mutant->before),
                       arena_strdup(&log->arena, mutant->after)},
            .shape = statement->shape.key,
            .text = g_str_equal(text->text, statement->record.text) ? statement->record.text
                                                                    : arena_strdup(&log->arena, text->text),
            .schema = statement->schema};
    return goal;
}

/* An engine cannot be stopped while it plans a probe, so of a huge statement only the first rules are
 * measured. */
static void limit_probe(Text *text)
{
    g_autofree bool *wanted = g_new(bool, text->goals->len);
    for (guint count = text->goals->len;; count /= 2) {
        FOR_EACH(Goal, goal, text->goals) {
            wanted[goal_at] = goal_at < count;
            goal->was_refused |= text->refused[goal_at] = goal_at >= count;
        }
        if (!count || strlen(rules_probe(text->rules, wanted, PROBE_SCAN)->sql.text) <= MOST_PROBE_BYTES)
            return;
    }
}

void log_add_goals(TapLog *log, Text *text)
{
    if (text->goals)
        return;
    text->goals = g_ptr_array_new();
    if (log->spec.mode == TAP_RULES)
        text->rules = rules_new(text->statement->schema, text->statement->dialect, text->text, NULL);
    for (size_t i = 0; text->rules && i < rules_count(text->rules); i++)
        g_ptr_array_add(text->goals, rule_goal(log, text, rules_at(text->rules, i)));
    const MutantSet *mutants = log->spec.mode == TAP_MUTANTS ? text_mutants(text) : NULL;
    for (size_t i = 0; mutants && i < mutants_count(mutants); i++)
        g_ptr_array_add(text->goals, mutant_goal(log, text, mutants_at(mutants, i)));
    text->refused = g_new0(bool, text->goals->len);
    if (text->rules)
        limit_probe(text);
}

Visit *log_visit(TapLog *log, Statement *statement, const char *test)
{
    char *name = g_string_chunk_insert_const(log->test_names, test);
    Visit *visit = g_hash_table_lookup(statement->visits, name);
    if (!visit) {
        visit = arena_new(&log->arena, Visit, 1);
        visit->reached = arena_own(&log->arena, g_byte_array_new(), (GDestroyNotify)g_byte_array_unref);
        g_hash_table_insert(statement->visits, name, visit);
    }
    return visit;
}

void log_rename_test(TapLog *log, const char *from, const char *to)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    char *before = g_string_chunk_insert_const(log->test_names, from);
    char *after = g_string_chunk_insert_const(log->test_names, to);
    void *visit;
    FOR_EACH(Statement, statement, log->statements)
        if (g_hash_table_steal_extended(statement->visits, before, NULL, &visit))
            g_hash_table_insert(statement->visits, after, visit);
}

void visit_reach(Visit *visit, Goal *goal)
{
    while (visit->reached->len <= goal->index)
        g_byte_array_append(visit->reached, &(guint8){0}, 1);
    visit->reached->data[goal->index] = goal->was_reached = true;
    visit->fruitless = 0;
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(Statement *const *)a)->shape.key, (*(Statement *const *)b)->shape.key);
}

static int by_id(const void *a, const void *b)
{
    return strcmp((*(TapMutant *const *)a)->mutant.id, (*(TapMutant *const *)b)->mutant.id);
}

GPtrArray *tap_log_mutants(TapLog *log)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    GPtrArray *mutants = g_ptr_array_new();
    FOR_EACH(Statement, statement, log->statements) {
        g_autoptr(GList) tests = g_list_sort(g_hash_table_get_keys(statement->visits), (GCompareFunc)strcmp);
        FOR_EACH(Goal, goal, statement->goals) {
            goal->mutant.tests = arena_list(&log->arena);
            for (const GList *test = tests; test; test = test->next)
                if (visit_has(g_hash_table_lookup(statement->visits, test->data), goal))
                    g_ptr_array_add(goal->mutant.tests, test->data);
            if (goal->mutant.mutant.id)
                g_ptr_array_add(mutants, &goal->mutant);
        }
    }
    g_ptr_array_sort(mutants, by_id);
    return mutants;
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

static void save_source(void *name, void *text, void *store)
{
    store_add_mention(store, MENTION_SOURCE, name, text);
}

static void save_trigger(void *text, void *table, void *store)
{
    store_add_mention(store, MENTION_TRIGGER, table, text);
}

static void save_schema(G_GNUC_UNUSED void *key, void *value, void *store)
{
    const DbSchema *schema = value;
    if (!schema)
        return;
    g_hash_table_foreach(schema->views, save_source, store);
    g_hash_table_foreach(schema->routines, save_source, store);
    FOR_EACH(const DbTable, table, schema->tables) {
        FOR_EACH(const DbTrigger, trigger, table->triggers) {
            g_autofree char *text = g_strjoin("\n", trigger->body, trigger->when, NULL);
            store_add_mention(store, MENTION_TRIGGER, table->name, text);
        }
        FOR_EACH(const DbForeignKey, link, table->foreign_keys)
            if (link->parent)
                store_add_mention(store, link->cascades ? MENTION_CASCADE : MENTION_PARENT, table->name,
                                  link->parent->name);
    }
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
    g_hash_table_foreach(log->schemas, save_schema, store);
    g_hash_table_foreach(log->triggers, save_trigger, store);
    log_save_outline(log, store);
    GHashTableIter each;
    g_hash_table_iter_init(&each, coverage);
    for (void *id, *covered; g_hash_table_iter_next(&each, &id, &covered);)
        store_add_coverage(store, GPOINTER_TO_UINT(id), (uint32_t *)((GArray *)covered)->data,
                           ((GArray *)covered)->len);
    arena_clear(&saving.arena);
}
