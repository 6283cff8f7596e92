#include "cli/shard_facts.h"

#include "base/random.h"
#include "cli/arguments.h"
#include "cli/test_cases.h"
#include "db/alter.h"
#include "store/shards.h"

static void note_file(Store *store, const char *what, const char *path)
{
    g_autofree char *bytes = NULL;
    size_t size;
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &bytes, &size, NULL))
        store_add_shard_fact(store, what, random_hash(0, bytes, size));
}

static void note_source(const SqlValue *row, void *store)
{
    note_file(store, row->bytes, row->bytes);
}

/* A sum is the same in any order. */
static void add_text(const SqlValue *row, void *sum)
{
    *(uint64_t *)sum += random_stream(0, row->bytes);
}

static void note_options(const Settings *settings, Store *store)
{
    /* Machines may differ in these. */
    static const char *const local[] = {"shard", "jobs",     "json",  "db",     "scratch", "env",
                                        "min",   "baseline", "fresh", "config", NULL};
    uint64_t sum = 0;
    FOR_EACH(const char, option, settings->typed_options)
        sum += arguments_is_among(option, local) ? 0 : random_stream(0, option);
    for (const char *const *word = settings->command; word && *word; word++) {
        g_autofree char *safe = store_without_passwords(*word);
        sum = random_stream(sum, safe);
    }
    store_add_shard_fact(store, "dbassay's version", random_stream(0, DBASSAY_VERSION));
    store_add_shard_fact(store, "the seed", settings->seed);
    store_add_shard_fact(store, "the options or the command", sum);
    note_file(store, "the configuration", arguments_config(settings));
}

void shard_note_command(const Settings *settings, Store *store)
{
    if (settings->shard_count == 1)
        return;
    note_options(settings, store);
    ProcessSpec git = {.argv = (const char *[]){"git", "rev-parse", "HEAD", NULL}};
    g_auto(ProcessResult) head = {0};
    if (process_run(&git, &head, NULL) && head.status == 0)
        store_add_shard_fact(store, "the git commit", random_stream(0, head.out->str));
    store_read(store, "SELECT file FROM test UNION SELECT file FROM requirement", NULL, 0, note_source,
               store);
    if (!store_has_table(store, "mutant"))
        return;
    uint64_t sum = 0;
    store_read(
        store,
        "SELECT name || outcome FROM test UNION ALL SELECT key FROM requirement WHERE kind <> 'mutant'", NULL,
        0, add_text, &sum);
    store_add_shard_fact(store, "the recorded run of the tests", sum);
}

static uint64_t schema_digest(const DbSchema *schema)
{
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t sum = schema->dialect;
    FOR_EACH(const DbTable, table, schema->tables) {
        db_append_definition(g_string_truncate(text, 0), schema->dialect, table);
        sum += random_stream(0, text->str);
    }
    return sum;
}

bool shard_note_test(const Settings *settings, Session *session, Store *store, GError **error)
{
    if (settings->shard_count == 1)
        return true;
    shard_note_command(settings, store);
    Worker *worker = session_worker(session, 0, error);
    if (!worker)
        return false;
    store_add_shard_fact(store, "the schema", schema_digest(db_copy_schema(worker_copy(worker))));
    if (settings->command)
        return true;
    g_auto(Arena) arena = {0};
    Settings whole = *settings;
    whole.shard = whole.shard_count = 1;
    const GPtrArray *cases = test_cases_select(&whole, &arena, error);
    uint64_t digest = 0;
    CASE_EACH(const Case, test, cases)
        digest = random_stream(digest, test->name);
    store_add_shard_fact(store, "the list of cases", digest);
    return cases;
}
