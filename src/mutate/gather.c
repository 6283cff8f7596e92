/* The mutants of each kind, with the tests that could notice them. */
#include "base/random.h"
#include "base/text.h"
#include "mutate/analysis.h"
#include "mutate/schema_mutants.h"
#include "store/c_code.h"

static const char *const c_operators[] = {"relational", "arithmetic",  "logical", "constant",
                                          "negate",     "remove-call", "return"};

static bool wants_operator(const Settings *settings, const MutationOperator *op)
{
    FOR_EACH(const char, name, settings->operators)
        if (!g_ascii_strcasecmp(name, "all") || !g_ascii_strcasecmp(name, op->name) ||
            !g_ascii_strcasecmp(name, op->family) || (op->by_default && !g_ascii_strcasecmp(name, "default")))
            return true;
    return op->by_default && !settings->operators->len;
}

bool gather_check(const Settings *settings, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const MutationOperator *(*const tables[])(size_t *) = {mutation_operators, schema_operators};
    for (size_t t = 0, count; t < G_N_ELEMENTS(tables); t++) {
        const MutationOperator *operators = tables[t](&count);
        for (size_t i = 0; i < count; i++) {
            g_ptr_array_add(names, (void *)operators[i].name);
            g_ptr_array_add(names, (void *)operators[i].family);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(c_operators); i++)
        g_ptr_array_add(names, (void *)c_operators[i]);
    for (const char *const *word = (const char *[]){"all", "default", "c", NULL}; *word; word++)
        g_ptr_array_add(names, (void *)*word);
    g_ptr_array_add(names, NULL);
    FOR_EACH(const char, name, settings->operators) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        if (g_strv_contains((const char *const *)names->pdata, lower))
            continue;
        g_autofree char *suggestion = text_suggest(lower, (const char *const *)names->pdata);
        return error_set(error, ERROR_INPUT, "--operators: \"%s\" is no operator or family%s", name,
                         suggestion);
    }
    return true;
}

static bool is_in_shard(const Settings *settings, const char *id)
{
    return (int)random_below(random_stream(0, id), (uint64_t)settings->shard_count) == settings->shard - 1;
}

/* A sample is drawn from all shards' mutants. */
bool gather_wants_sql(const SqlMutant *mutant, void *analysis)
{
    const Settings *settings = ((Analysis *)analysis)->spec.settings;
    return wants_operator(settings, mutant->op) && (settings->sample || is_in_shard(settings, mutant->id));
}

static Mutant *add_mutant(Analysis *analysis, StoreMutant record, const char *group)
{
    Mutant *mutant = arena_new(&analysis->arena, Mutant, 1);
    record.verdict = MUTANT_NOT_COVERED;
    record.tests = arena_list(&analysis->arena);
    *mutant = (Mutant){record, group, arena_list(&analysis->arena), .is_judged = false};
    g_ptr_array_add(analysis->mutants, mutant);
    return mutant;
}

/* The test ran the original, and perhaps `could_notice` the mutant. */
static void add_test(Analysis *analysis, Mutant *mutant, const char *name, bool could_notice)
{
    bool is_start_up = g_str_equal(name, FORKED_START_UP);
    Test *test = is_start_up ? &analysis->fixture : analysis_test(analysis, name);
    if (!test || test->flaw)
        return;
    if (!could_notice)
        g_ptr_array_add(mutant->record.tests, (void *)test->name);
    else if (test != &analysis->fixture)
        g_ptr_array_add(mutant->tests, test);
    mutant->in_fixture |= could_notice && test == &analysis->fixture;
    mutant->in_start_up |= could_notice && is_start_up;
}

static void add_recorded(Analysis *analysis, Mutant *mutant, const GPtrArray *ids, const GPtrArray *recorded,
                         bool could_notice)
{
    FOR_EACH(const void, id, ids)
        if (GPOINTER_TO_UINT(id) - 1 < recorded->len)
            add_test(analysis, mutant, ((StoreTest *)recorded->pdata[GPOINTER_TO_UINT(id) - 1])->name,
                     could_notice);
}

/* COMMIT is not recorded, but any test that runs it could notice its mutant. */
static bool is_set_up(const TapMutant *sql, const StoreStatement *statement, const GPtrArray *recorded)
{
    FOR_EACH(const char, name, sql->tests)
        if (!g_str_equal(name, TAP_FIXTURE) && !g_str_equal(name, FORKED_START_UP))
            return false;
    for (guint i = 0; statement && i < statement->tests->len; i++) {
        guint index = GPOINTER_TO_UINT(statement->tests->pdata[i]) - 1;
        if (index < recorded->len && !((StoreTest *)recorded->pdata[index])->is_fixture)
            return false;
    }
    return statement || sql->tests->len;
}

static void gather_sql(Analysis *analysis, const GPtrArray *statements, const GPtrArray *recorded)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(StoreStatement, statement, statements)
        g_hash_table_insert(by_key, (void *)statement->key, statement);
    g_autoptr(GPtrArray) mutants = tap_log_mutants(analysis->probed);
    bool left_out = false;
    FOR_EACH(const TapMutant, sql, mutants) {
        const StoreStatement *statement = g_hash_table_lookup(by_key, sql->shape);
        if (!analysis->spec.settings->set_up && is_set_up(sql, statement, recorded)) {
            left_out = true;
            continue;
        }
        g_autoptr(GString) normal = g_string_new(NULL);
        shape_of(session_dialect(analysis->session), sql->text, strlen(sql->text), normal);
        StoreMutant record = {sql->mutant.id,
                              "sql",
                              sql->mutant.op->name,
                              statement ? statement->file : NULL,
                              statement ? statement->line : 0,
                              .subject = arena_strdup(&analysis->arena, normal->str),
                              .before = sql->mutant.before,
                              .after = sql->mutant.after};
        Mutant *mutant = add_mutant(analysis, record, sql->shape);
        mutant->sql = sql;
        mutant->statement = statement;
        FOR_EACH(const char, name, sql->tests)
            add_test(analysis, mutant, name, true);
        if (mutant->tests->len || mutant->in_fixture || !statement)
            continue;
        add_recorded(analysis, mutant, statement->tests, recorded, false);
        if (mutant->record.tests->len) {
            mutant->record.verdict = MUTANT_SURVIVED;
            mutant->record.note = "its result was always the original's";
        }
    }
    if (left_out)
        g_ptr_array_add(analysis->notes,
                        (void *)"SQL that runs only outside any test was left out; --set-up mutates it too");
}

static bool concerns(const DbAlteration *alteration, const StoreStatement *statement)
{
    FOR_EACH(const StoreColumnUse, use, statement->columns) {
        if (use->writes && g_str_equal(use->table, alteration->table->label))
            return true;
        FOR_EACH(const DbForeignKey, key, alteration->table->foreign_keys)
            if (use->writes && key->parent && g_str_equal(use->table, key->parent->label))
                return true;
    }
    return statement->unparsed;
}

static bool has_hidden_writes(const DbSchema *schema)
{
    FOR_EACH(const DbTable, table, schema->tables)
        if (table->triggers->len)
            return true;
    return (schema->routines && g_hash_table_size(schema->routines)) ||
           (schema->views && g_hash_table_size(schema->views));
}

/* A test is left out only if its statements were seen, and none can have written the table. */
static void add_writers(Analysis *analysis, Mutant *mutant, const GPtrArray *statements,
                        const GPtrArray *recorded)
{
    enum { UNSEEN, INNOCENT, WRITES };
    g_autofree uint8_t *states = g_malloc0(recorded->len + 1);
    FOR_EACH(const StoreStatement, statement, statements) {
        uint8_t state = concerns(mutant->alteration, statement) ? WRITES : INNOCENT;
        FOR_EACH(const void, id, statement->tests)
            if (GPOINTER_TO_UINT(id) <= recorded->len)
                states[GPOINTER_TO_UINT(id)] = MAX(states[GPOINTER_TO_UINT(id)], state);
    }
    bool is_hidden = has_hidden_writes(analysis->schema);
    FOR_EACH(const StoreTest, test, recorded) {
        uint8_t state = states[test_at + 1];
        if (state == WRITES || (state == UNSEEN ? !test->is_fixture : is_hidden))
            add_test(analysis, mutant, test->name, true);
    }
}

static void gather_schema(Analysis *analysis, const GPtrArray *statements, const GPtrArray *recorded)
{
    const GPtrArray *mutants = schema_mutants(analysis->schema, &analysis->arena);
    FOR_EACH(const SchemaMutant, schema, mutants) {
        if (!wants_operator(analysis->spec.settings, schema->op))
            continue;
        const char *table = schema->alteration.table->label;
        Mutant *mutant = add_mutant(analysis,
                                    (StoreMutant){schema->id, "schema", schema->op->name, .subject = table,
                                                  .before = schema->before, .after = schema->after},
                                    table);
        mutant->alteration = &schema->alteration;
        add_writers(analysis, mutant, statements, recorded);
    }
}

static void gather_c(Analysis *analysis, const GPtrArray *recorded)
{
    const GPtrArray *mutants = store_c_mutants(analysis->spec.store, &analysis->arena);
    FOR_EACH(const StoreCMutant, c, mutants) {
        if (!wants_operator(analysis->spec.settings, &(MutationOperator){c->op, "c", NULL, true}))
            continue;
        Mutant *mutant = add_mutant(analysis,
                                    (StoreMutant){c->id, "c", c->op, c->file, c->line, c->column, c->source,
                                                  c->before, c->after, .note = NULL},
                                    c->node);
        mutant->setting = c->setting;
        add_recorded(analysis, mutant, c->tests, recorded, true);
    }
}

static bool passes_filter(const Settings *settings, const StoreMutant *record)
{
    FOR_EACH(const char, pattern, settings->mutant_filter)
        if (text_holds(record->id, pattern) || text_holds(record->subject, pattern) ||
            (record->file && text_holds(record->file, pattern)))
            return true;
    return !settings->mutant_filter->len;
}

static int compare_lots(const uint64_t *seed, const char *left, const char *right)
{
    uint64_t a = random_stream(*seed, left), b = random_stream(*seed, right);
    return (a > b) - (a < b);
}

static int by_lot(const void *a, const void *b, void *seed)
{
    return compare_lots(seed, (*(Mutant *const *)a)->record.id, (*(Mutant *const *)b)->record.id);
}

static int by_lot_of_group(const void *a, const void *b, void *seed)
{
    return compare_lots(seed, (*(Mutant *const *)a)->group, (*(Mutant *const *)b)->group);
}

static int by_index(const void *a, const void *b)
{
    return (int)(*(Test *const *)a)->index - (int)(*(Test *const *)b)->index;
}

static void settle(const Analysis *analysis, Mutant *mutant)
{
    const Settings *settings = analysis->spec.settings;
    StoreMutant *record = &mutant->record;
    g_ptr_array_sort(mutant->tests, by_index);
    FOR_EACH(const Test, test, mutant->tests)
        g_ptr_array_add(record->tests, (void *)test->name);
    if (mutant->in_fixture)
        g_ptr_array_add(record->tests, (void *)TAP_FIXTURE);
    mutant->is_judged = !mutant->tests->len && !mutant->in_fixture && !settings->exhaustive;
    FOR_EACH(const Dismissal, dismissal, settings->dismissals) {
        if (g_pattern_match_simple(dismissal->id, record->id)) {
            record->verdict = MUTANT_DISMISSED;
            record->note = dismissal->reason;
            mutant->is_judged = true;
        }
    }
}

/* A group stays together, as its tests' starting states are then at hand. Groups are in the order of their
 * lots, which spreads slow ones and makes the time left a fair guess. */
void gather_mutants(Analysis *analysis)
{
    const Settings *settings = analysis->spec.settings;
    const GPtrArray *statements = store_statements(analysis->spec.store, &analysis->arena);
    const GPtrArray *recorded = store_tests(analysis->spec.store, &analysis->arena);
    if (settings->kinds & MUTATE_SQL)
        gather_sql(analysis, statements, recorded);
    if (settings->kinds & MUTATE_SCHEMA)
        gather_schema(analysis, statements, recorded);
    if (settings->kinds & MUTATE_C)
        gather_c(analysis, recorded);
    GPtrArray *all = analysis->mutants;
    g_ptr_array_sort_with_data(all, by_lot, (void *)&settings->seed);
    analysis->mutants = arena_list(&analysis->arena);
    int64_t drawn = 0;
    FOR_EACH(Mutant, mutant, all) {
        if (!passes_filter(settings, &mutant->record) || (settings->sample && drawn++ >= settings->sample) ||
            !is_in_shard(settings, mutant->record.id))
            continue;
        settle(analysis, mutant);
        g_ptr_array_add(analysis->mutants, mutant);
    }
    g_ptr_array_sort_with_data(analysis->mutants, by_lot_of_group, (void *)&settings->seed);
}
