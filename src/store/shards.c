/* One shard's store is open at a time. Each is read twice: to check it and number everything, and then for
 * its coverage. */
#include "store/shards.h"

#include "store/c_code.h"
#include "store/mentions.h"
#include "store/mutants.h"
#include "store/schema.h"
#include "store/statements.h"
#include "store/tables.h"
#include "store/whole.h"

enum { MISSING_NAMED = 10 };

typedef struct {
    const char *path;
    StoreRun run;
    bool has_mutants;
    /* A shard's ids, less one, index these. The records take the ids of the whole run. */
    GPtrArray *tests, *requirements, *statements;
} Shard;

typedef struct {
    Store *whole;
    Arena arena;
    GPtrArray *shards, *mutants, *notes;
    GHashTable *facts, *requirements;
    const Shard *reading;
    GError *mismatch;
} Merge;

typedef struct {
    int64_t digest;
    const Shard *shard;
} Fact;

/* A statement as one shard saw it. */
typedef struct {
    const StoreStatement *statement;
    const Shard *shard;
    uint32_t first_test; /* 0 for the fixture, which runs first */
} Sighting;

void store_add_shard_fact(Store *store, const char *what, uint64_t digest)
{
    store_execute(store, "CREATE TABLE IF NOT EXISTS shard_fact (what TEXT PRIMARY KEY, digest INTEGER)");
    store_write(store, "REPLACE INTO shard_fact VALUES (?, ?)",
                STORE_VALUES(sql_text(what), sql_int((int64_t)digest)));
}

static void compare_fact(const SqlValue *row, void *data)
{
    Merge *merge = data;
    const char *what = cell_text(row);
    const Fact *known = g_hash_table_lookup(merge->facts, what), fact = {row[1].integer, merge->reading};
    if (!known)
        g_hash_table_insert(merge->facts, arena_strdup(&merge->arena, what),
                            arena_copy(&merge->arena, &fact, sizeof fact));
    else if (known->digest != fact.digest && !merge->mismatch)
        error_set(&merge->mismatch, ERROR_INPUT,
                  "%s and %s are not of one run: they differ in %s; run the older shard again",
                  known->shard->path, fact.shard->path, what);
}

static bool check_kinship(const Shard *shard, const Shard *first, GError **error)
{
    if (shard->run.shard_count != first->run.shard_count)
        return error_set(error, ERROR_INPUT, "%s is one of %d shards, and %s one of %d; name only one run's",
                         first->path, first->run.shard_count, shard->path, shard->run.shard_count);
    const Shard *mutated = shard->has_mutants ? shard : first, *plain = shard->has_mutants ? first : shard;
    return shard->has_mutants == first->has_mutants ||
           error_set(error, ERROR_INPUT, "%s is a shard of \"mutate\", and %s one of \"test\"", mutated->path,
                     plain->path);
}

/* Shards repeat the requirements of C code, so each is kept once. */
static void read_requirements(Merge *merge, Store *store, Shard *shard)
{
    g_auto(Arena) passing = {0};
    Arena *arena = &merge->arena;
    const GPtrArray *all = store_requirements(store, &passing);
    FOR_EACH(const StoreRequirement, own, all) {
        StoreRequirement *kept = g_hash_table_lookup(merge->requirements, own->key);
        if (!kept) {
            kept = arena_new(arena, StoreRequirement, 1);
            *kept = (StoreRequirement){0,
                                       arena_strdup(arena, own->key),
                                       g_intern_string(own->kind),
                                       arena_strdup(arena, own->description),
                                       g_intern_string(own->file),
                                       own->line};
            g_hash_table_insert(merge->requirements, (void *)kept->key, kept);
        }
        g_ptr_array_add(shard->requirements, kept);
    }
}

static bool read_shard(Merge *merge, const char *path, GError **error)
{
    Arena *arena = &merge->arena;
    g_autoptr(Store) store = store_open(path, false, error);
    if (!store)
        return false;
    Shard *shard = arena_new(arena, Shard, 1);
    *shard = (Shard){path, store_run(store, arena), store_was_mutated(store), .tests = NULL};
    g_ptr_array_add(merge->shards, shard);
    if (shard->run.shard_count < 2 || shard->run.shard < 1 || shard->run.shard > shard->run.shard_count ||
        !store_has_table(store, "shard_fact"))
        return store_check(store, error) &&
               error_set(error, ERROR_INPUT, "%s is a whole run, or a shard that did not finish", path);
    if (!check_kinship(shard, merge->shards->pdata[0], error))
        return false;
    merge->reading = shard;
    store_read(store, "SELECT what, digest FROM shard_fact ORDER BY rowid", NULL, 0, compare_fact, merge);
    if (merge->mismatch) {
        g_propagate_error(error, merge->mismatch);
        return false;
    }
    g_ptr_array_extend(merge->mutants, store_mutants(store, arena), NULL, NULL);
    g_ptr_array_extend(merge->notes, store_mutation_notes(store, arena), NULL, NULL);
    /* Each shard of mutate holds the whole run of the tests. */
    if (!shard->has_mutants || shard->run.shard == 1) {
        shard->tests = store_tests(store, arena);
        shard->statements = store_statements(store, arena);
        shard->requirements = arena_list(arena);
        read_requirements(merge, store, shard);
    }
    return store_check(store, error);
}

static int by_number(const void *a, const void *b)
{
    return (*(Shard *const *)a)->run.shard - (*(Shard *const *)b)->run.shard;
}

static bool check_complete(const GPtrArray *shards, GError **error)
{
    int count = ((const Shard *)shards->pdata[0])->run.shard_count, named = 0;
    g_autofree const Shard **numbered = g_new0(const Shard *, count + 1);
    FOR_EACH(const Shard, shard, shards) {
        if (numbered[shard->run.shard])
            return error_set(error, ERROR_INPUT, "shard %d/%d is given twice: %s and %s", shard->run.shard,
                             count, numbered[shard->run.shard]->path, shard->path);
        numbered[shard->run.shard] = shard;
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    for (int i = 1; i <= count && named <= MISSING_NAMED; i++)
        if (!numbered[i])
            g_string_append_printf(missing, named++ < MISSING_NAMED ? ", %d/%d" : "...", i, count);
    return !named || error_set(error, ERROR_INPUT, "%s missing: %s", named > 1 ? "shards are" : "a shard is",
                               missing->str + 2);
}

/* Tests were dealt out in turn, and so are gathered in turn. Every shard repeats the fixture. */
static bool add_tests(Merge *merge, GError **error)
{
    GHashTable *owners = arena_name_map(&merge->arena);
    GPtrArray *fixtures = arena_list(&merge->arena);
    guint rounds = 0;
    FOR_EACH(const Shard, shard, merge->shards)
        rounds = MAX(rounds, shard->tests->len);
    for (guint i = 0; i < rounds * merge->shards->len; i++) {
        Shard *shard = merge->shards->pdata[i % merge->shards->len];
        guint round = i / merge->shards->len;
        StoreTest *test = round < shard->tests->len ? shard->tests->pdata[round] : NULL;
        if (test && test->is_fixture)
            g_ptr_array_add(fixtures, test);
        if (!test || test->is_fixture)
            continue;
        const Shard *owner = g_hash_table_lookup(owners, test->name);
        if (owner)
            return error_set(error, ERROR_INPUT,
                             "the test \"%s\" is in both %s and %s; the runner must list its tests in one "
                             "order, and run only the part that $DBASSAY_SHARD names",
                             test->name, owner->path, shard->path);
        g_hash_table_insert(owners, (void *)test->name, shard);
        test->id = store_add_test(merge->whole, test);
    }
    const StoreTest *worst = NULL;
    FOR_EACH(StoreTest, fixture, fixtures) {
        worst = worst && outcome_is_failure(worst->outcome) ? worst : fixture;
        fixture->id = store_add_test(merge->whole, worst);
    }
    return true;
}

static void *with_id(Merge *merge, const GPtrArray *records, uint32_t id)
{
    if (id >= 1 && id <= records->len)
        return records->pdata[id - 1];
    store_damaged(merge->whole);
    return NULL;
}

static uint32_t add_requirement(Merge *merge, StoreRequirement *requirement)
{
    if (!requirement->id)
        requirement->id = store_add_requirement(merge->whole, requirement);
    return requirement->id;
}

static int by_key_and_time(const void *a, const void *b)
{
    const Sighting *one = a, *other = b;
    int order = strcmp(one->statement->key, other->statement->key);
    return order ? order : (one->first_test > other->first_test) - (one->first_test < other->first_test);
}

static Sighting renumber_tests(Merge *merge, const Shard *shard, const StoreStatement *statement)
{
    Sighting sighting = {statement, shard, UINT32_MAX};
    for (guint i = 0; i < statement->tests->len; i++) {
        const StoreTest *test = with_id(merge, shard->tests, GPOINTER_TO_UINT(statement->tests->pdata[i]));
        if (!test)
            break;
        statement->tests->pdata[i] = GUINT_TO_POINTER(test->id);
        sighting.first_test = MIN(sighting.first_test, test->is_fixture ? 0 : test->id);
    }
    return sighting;
}

static void add_sighting(Merge *merge, const Sighting *sighting, const StoreStatement *earliest)
{
    const StoreStatement *statement = sighting->statement;
    FOR_EACH(StoreRule, rule, statement->rules) {
        StoreRequirement *requirement = with_id(merge, sighting->shard->requirements, rule->requirement);
        if (!requirement)
            return;
        requirement->file = earliest->file;
        requirement->line = earliest->line;
        rule->requirement = add_requirement(merge, requirement);
    }
    store_add_statement(merge->whole, statement);
}

/* A statement keeps the text and the values of the earliest test that ran it. */
static void add_statements(Merge *merge)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Sighting));
    FOR_EACH(const Shard, shard, merge->shards)
        FOR_EACH(const StoreStatement, statement, shard->statements)
            g_array_append_vals(all, (Sighting[]){renumber_tests(merge, shard, statement)}, 1);
    g_array_sort(all, by_key_and_time);
    const Sighting *sightings = (Sighting *)all->data;
    for (guint first = 0, next = 0; first < all->len; first = next) {
        const StoreStatement *earliest = sightings[first].statement;
        int64_t rules = 0;
        for (; next < all->len && g_str_equal(sightings[next].statement->key, earliest->key); next++) {
            rules = MAX(rules, (int64_t)sightings[next].statement->rules->len +
                                   sightings[next].statement->unmeasured);
            add_sighting(merge, &sightings[next], earliest);
        }
        /* One shard may have measured a rule that another could not. */
        if (earliest->unmeasured)
            store_write(merge->whole,
                        "UPDATE statement SET unmeasured = max(0, ? - (SELECT count(*) FROM statement_rule r"
                        " WHERE r.statement = statement.id)) WHERE key = ?",
                        STORE_VALUES(sql_int(rules), sql_text(earliest->key)));
    }
}

static bool add_coverage(Merge *merge, const Shard *shard, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Store) store = store_open(shard->path, false, error);
    if (!store)
        return false;
    FOR_EACH(StoreRequirement, requirement, shard->requirements)
        add_requirement(merge, requirement);
    FOR_EACH(const StoreTest, test, shard->tests) {
        g_autoptr(GArray) covered = store_coverage(store, test_at + 1);
        uint32_t *ids = (uint32_t *)covered->data;
        for (guint i = 0; i < covered->len; i++) {
            const StoreRequirement *requirement = with_id(merge, shard->requirements, ids[i]);
            ids[i] = requirement ? requirement->id : 0;
        }
        if (covered->len)
            store_add_coverage(merge->whole, test->id, ids, covered->len);
    }
    const GPtrArray *findings = store_findings(store, &arena);
    FOR_EACH(StoreFinding, finding, findings) {
        const StoreTest *test = finding->test ? with_id(merge, shard->tests, finding->test) : NULL;
        finding->test = test ? test->id : 0;
        store_add_finding(merge->whole, finding);
    }
    const GPtrArray *mentions = store_mentions(store, &arena);
    FOR_EACH(const StoreMention, mention, mentions)
        store_add_mention(merge->whole, mention->kind, mention->name, mention->text);
    if (store_is_partial(store))
        store_mark_partial(merge->whole);
    store_copy_c_code(store, merge->whole);
    store_copy_tables(store, merge->whole);
    return store_check(store, error);
}

/* The first shard's, less --shard, and as long as the slowest. */
static void set_run(Merge *merge)
{
    StoreRun run = ((const Shard *)merge->shards->pdata[0])->run;
    GPtrArray *arguments = arena_list(&merge->arena);
    bool is_ours = true;
    for (const char *const *argument = run.arguments; *argument; argument++) {
        is_ours &= !g_str_equal(*argument, "--");
        if (is_ours && g_str_equal(*argument, "--shard") && argument[1])
            argument++;
        else if (!is_ours || !g_str_has_prefix(*argument, "--shard="))
            g_ptr_array_add(arguments, (void *)*argument);
    }
    g_ptr_array_add(arguments, NULL);
    run.arguments = (const char *const *)arguments->pdata;
    run.shard_count = 1;
    FOR_EACH(const Shard, shard, merge->shards)
        run.seconds = MAX(run.seconds, shard->run.seconds);
    store_set_run(merge->whole, &run);
}

static bool join(Merge *merge, const GPtrArray *paths, GError **error)
{
    FOR_EACH(const char, path, paths)
        if (!read_shard(merge, path, error))
            return false;
    if (!check_complete(merge->shards, error))
        return false;
    g_ptr_array_sort(merge->shards, by_number);
    bool has_mutants = ((const Shard *)merge->shards->pdata[0])->has_mutants;
    if (has_mutants)
        g_ptr_array_set_size(merge->shards, 1);
    if (!add_tests(merge, error))
        return false;
    add_statements(merge);
    FOR_EACH(const Shard, shard, merge->shards)
        if (!add_coverage(merge, shard, error))
            return false;
    if (has_mutants)
        store_set_mutants(merge->whole, merge->mutants, merge->notes);
    set_run(merge);
    return store_check(merge->whole, error);
}

bool store_merge(Store *whole, const GPtrArray *paths, GError **error)
{
    Merge merge = {.whole = whole};
    merge.shards = arena_list(&merge.arena);
    merge.mutants = arena_list(&merge.arena);
    merge.notes = arena_list(&merge.arena);
    merge.facts = arena_name_map(&merge.arena);
    merge.requirements = arena_name_map(&merge.arena);
    bool joined = join(&merge, paths, error);
    arena_clear(&merge.arena);
    return joined;
}
