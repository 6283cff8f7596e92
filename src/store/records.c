/* The run, its tests, requirements and findings. */
#include "store/schema.h"

static const char *const outcome_names[] = {"passed", "failed", "timed out", "broken", "skipped"};

const char *outcome_name(Outcome outcome)
{
    return outcome_names[outcome];
}

char *store_without_passwords(const char *argument)
{
    g_autoptr(GRegex) secret = g_regex_new(
        "(?is)://[^:/?]*\\K:.*(?=@)|(?:password|passwd|pwd|secret|token)\\w*=\\K(?!\\{\\w+\\})[^&]*",
        G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(secret, argument, -1, 0, "", 0, NULL);
}

void store_set_run(Store *store, const StoreRun *run)
{
    store_execute(store, "DELETE FROM run; DELETE FROM argument");
    store_write(store, "INSERT INTO run VALUES (?, ?, ?, ?, ?)",
                STORE_VALUES(store_text(run->folder), store_text(run->engine), sql_int(run->shard),
                             sql_int(run->shard_count), sql_real(run->seconds)));
    for (const char *const *argument = run->arguments; argument && *argument; argument++) {
        g_autofree char *text = store_without_passwords(*argument);
        store_write(store, "INSERT INTO argument (text) VALUES (?)", STORE_VALUES(sql_text(text)));
    }
}

static void read_run(const SqlValue *row, void *data)
{
    StoreRun run = {.folder = listing_text_or_null(data, &row[0]),
                    .engine = listing_text_or_null(data, &row[1]),
                    .shard = (int)row[2].integer,
                    .shard_count = (int)row[3].integer,
                    .seconds = row[4].real};
    listing_add(data, &run, sizeof run);
}

StoreRun store_run(Store *store, Arena *arena)
{
    const GPtrArray *runs = store_list(store, "SELECT * FROM run", read_run, arena);
    StoreRun run = runs->len ? *(StoreRun *)runs->pdata[0] : (StoreRun){.shard = 1, .shard_count = 1};
    GPtrArray *arguments =
        store_list(store, "SELECT text FROM argument ORDER BY id", listing_add_text, arena);
    g_ptr_array_add(arguments, NULL);
    run.arguments = (const char *const *)arguments->pdata;
    return run;
}

uint32_t store_add_test(Store *store, const StoreTest *test)
{
    return (uint32_t)store_write(
        store,
        "INSERT INTO test VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE SET file = ?2,"
        " line = ?3, outcome = ?4, cost = ?5, message = ?6, diff = ?7, is_fixture = ?8 RETURNING id",
        STORE_VALUES(sql_text(test->name), store_text(test->file), sql_int(test->line),
                     sql_text(outcome_name(test->outcome)), sql_real(test->cost), store_text(test->message),
                     store_text(test->diff), sql_int(test->is_fixture)));
}

static Outcome outcome_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outcome_names); i++)
        if (g_strcmp0(name, outcome_names[i]) == 0)
            return (Outcome)i;
    return OUTCOME_BROKEN;
}

static void read_test(const SqlValue *row, void *data)
{
    StoreTest test = {.id = (uint32_t)row[0].integer,
                      .name = listing_text(data, &row[1]),
                      .file = listing_text_or_null(data, &row[2]),
                      .line = (int)row[3].integer,
                      .outcome = outcome_named(cell_text(&row[4])),
                      .cost = row[5].real,
                      .message = listing_text_or_null(data, &row[6]),
                      .diff = listing_text_or_null(data, &row[7]),
                      .is_fixture = row[8].integer};
    listing_add(data, &test, sizeof test);
}

GPtrArray *store_tests(Store *store, Arena *arena)
{
    return store_list(store, "SELECT * FROM test ORDER BY id", read_test, arena);
}

uint32_t store_add_requirement(Store *store, const StoreRequirement *requirement)
{
    SqlValue key = sql_text(requirement->key);
    int64_t id =
        store_write(store, "INSERT OR IGNORE INTO requirement VALUES (NULL, ?, ?, ?, ?, ?)",
                    STORE_VALUES(key, sql_text(requirement->kind), store_text(requirement->description),
                                 store_text(requirement->file), sql_int(requirement->line)));
    return (uint32_t)(id ? id : store_integer(store, "SELECT id FROM requirement WHERE key = ?", &key, 1));
}

static void read_requirement(const SqlValue *row, void *data)
{
    StoreRequirement requirement = {.id = (uint32_t)row[0].integer,
                                    .key = listing_text(data, &row[1]),
                                    .kind = listing_text(data, &row[2]),
                                    .description = listing_text_or_null(data, &row[3]),
                                    .file = listing_text_or_null(data, &row[4]),
                                    .line = (int)row[5].integer};
    listing_add(data, &requirement, sizeof requirement);
}

GPtrArray *store_requirements(Store *store, Arena *arena)
{
    return store_list(store, "SELECT * FROM requirement ORDER BY id", read_requirement, arena);
}

uint32_t store_add_finding(Store *store, const StoreFinding *finding)
{
    return (uint32_t)store_write(
        store,
        "INSERT INTO finding VALUES (NULL, ?, ?, ?, ?, ?, ?, nullif(?, 0)) ON CONFLICT (key) DO UPDATE SET"
        " kind = ?2, message = ?3, detail = ?4, file = ?5, line = ?6, test = nullif(?7, 0) RETURNING id",
        STORE_VALUES(sql_text(finding->key), sql_text(finding->kind), sql_text(finding->message),
                     store_text(finding->detail), store_text(finding->file), sql_int(finding->line),
                     sql_int(finding->test)));
}

static void read_finding(const SqlValue *row, void *data)
{
    StoreFinding finding = {.id = (uint32_t)row[0].integer,
                            .key = listing_text(data, &row[1]),
                            .kind = listing_text(data, &row[2]),
                            .message = listing_text(data, &row[3]),
                            .detail = listing_text_or_null(data, &row[4]),
                            .file = listing_text_or_null(data, &row[5]),
                            .line = (int)row[6].integer,
                            .test = (uint32_t)row[7].integer};
    listing_add(data, &finding, sizeof finding);
}

GPtrArray *store_findings(Store *store, Arena *arena)
{
    return store_list(store, "SELECT * FROM finding ORDER BY id", read_finding, arena);
}
