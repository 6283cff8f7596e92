#include "tap/log.h"

#include "base/text.h"
#include "db/resolve.h"

enum { MOST_CACHED_TEXTS = 2000, MOST_PROBE_BYTES = 40000, RESOLVING_TRIES = 4 };

static void text_clear(void *data)
{
    Text *text = data;
    g_free(text->text);
    g_clear_pointer(&text->rules, rules_free);
    g_clear_pointer(&text->mutants, mutants_free);
    g_clear_pointer(&text->goals, g_ptr_array_unref);
    g_free(text->refused);
    g_clear_pointer(&text->schemas, g_hash_table_unref);
}

void text_unref(Text *text)
{
    g_atomic_rc_box_release_full(text, text_clear);
}

TapLog *tap_log_new(const TapLogSpec *spec)
{
    TapLog *log = g_new0(TapLog, 1);
    g_mutex_init(&log->lock);
    log->spec = *spec;
    log->names = g_string_chunk_new(1 << 12);
    log->texts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)text_unref);
    log->statements_by_key = arena_name_map(&log->arena);
    log->statements = arena_list(&log->arena);
    log_start_schemas(log);
    return log;
}

void tap_log_free(TapLog *log)
{
    if (!log)
        return;
    g_hash_table_unref(log->texts);
    g_string_chunk_free(log->names);
    g_hash_table_unref(log->schemas);
    arena_clear(&log->arena);
    g_free(log->whole_schema);
    g_free(log->whole_schema_key);
    g_mutex_clear(&log->lock);
    g_free(log);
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

static void add_uses(TapLog *log, GPtrArray *columns, const GPtrArray *uses, bool writes)
{
    FOR_EACH(DbTableUse, use, uses) {
        guint before = columns->len;
        for (size_t i = 0; i <= use->table->column_count; i++) {
            bool is_column = i < use->table->column_count;
            if (is_column ? !use->columns[i] : columns->len > before)
                continue;
            StoreColumnUse column = {log_intern(log, use->table->label),
                                     is_column ? log_intern(log, use->table->columns[i].name) : NULL, writes};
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

void log_parse(TapLog *log, Statement *statement)
{
    StoreStatement *record = &statement->record;
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    const SqlStatement *tree = sql_parse_statement(statement->dialect, record->text, &arena, &error);
    record->unparsed = tree ? NULL : arena_strdup(&log->arena, error->message);
    record->scored = tree && !is_ignored(log->spec.ignore, record->normal);
    const DbResolved *resolved =
        tree && statement->schema ? db_resolve(statement->schema, tree, &arena) : NULL;
    statement->tries_left = tree && (!resolved || resolved->incomplete) ? statement->tries_left - 1 : 0;
    if (!resolved)
        return;
    add_uses(log, record->columns, resolved->reads, false);
    add_uses(log, record->columns, resolved->writes, true);
}

Statement *log_add_statement(TapLog *log, const Text *text, SqlDialect dialect, const DbSchema *schema,
                             const SqlValue *parameters, size_t count)
{
    Arena *arena = &log->arena;
    g_autoptr(GString) normal = g_string_new(NULL);
    Statement *statement = arena_new(arena, Statement, 1);
    *statement = (Statement){
        .shape = shape_of(dialect, text->text, strlen(text->text), normal),
        .dialect = dialect,
        .schema = schema,
        .goals = arena_list(arena),
        .goals_by_key = arena_name_map(arena),
        .visits = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref)};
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
    if (shape_is_scored(&text->shape)) {
        statement->tries_left = RESOLVING_TRIES;
        log_parse(log, statement);
    }
    g_hash_table_insert(log->statements_by_key, statement->shape.key, statement);
    g_ptr_array_add(log->statements, statement);
    return statement;
}

MutantSet *text_mutants(Text *text)
{
    if (!text->mutants)
        text->mutants = mutants_new(text->schema, text->statement->dialect, text->text, NULL);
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
                                                                    : arena_strdup(&log->arena, text->text)};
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
        text->rules = rules_new(text->schema, text->statement->dialect, text->text, NULL);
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
    char *name = log_intern(log, test);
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
    char *before = log_intern(log, from);
    char *after = log_intern(log, to);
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

static int by_id(const void *a, const void *b)
{
    return strcmp((*(TapMutant *const *)a)->mutant.id, (*(TapMutant *const *)b)->mutant.id);
}

GPtrArray *tap_log_mutants(TapLog *log)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    GPtrArray *mutants = g_ptr_array_new();
    arena_own(&log->arena, g_hash_table_ref(log->schemas), (GDestroyNotify)g_hash_table_unref);
    FOR_EACH(Statement, statement, log->statements) {
        g_autoptr(GList) tests = g_list_sort(g_hash_table_get_keys(statement->visits), (GCompareFunc)strcmp);
        FOR_EACH(Goal, goal, statement->goals) {
            goal->mutant.schema = statement->schema;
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
