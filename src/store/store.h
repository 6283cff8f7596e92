/* The recorded run: one versioned SQLite file, whose tables are in store/schema.c. Functions are thread-safe.
 * None but those that open and commit reports an error: after the first, the rest do nothing, and
 * store_commit or store_check gives it. */
#pragma once

#include "base/error.h"
#include "sql/value.h"

typedef struct Store Store;

/* .dbassay/run.db, or for one of several shards .dbassay/run-2-of-4.db. The caller frees it. */
char *store_path(int shard, int shard_count);

/* An empty store, which replaces the one at `path` at its first commit, and not before. */
Store *store_create(const char *path, GError **error);

/* A missing file, or one of another version, is an ERROR_INPUT that says what to do. */
Store *store_open(const char *path, bool writable, GError **error);

/* Saves all that was written so far, or nothing. The store stays open. */
bool store_commit(Store *store, GError **error);
bool store_check(Store *store, GError **error);
void store_close(Store *store); /* drops what was not committed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* For further tables. Each part keeps its own in a file of store/, and begins with a store_execute of
 * CREATE TABLE IF NOT EXISTS. `sql` of the others is one statement, which is prepared once; give its
 * parameters as STORE_VALUES(sql_int(1), store_text(name)), or as NULL, 0. */
#define STORE_VALUES(...) (const SqlValue[]){__VA_ARGS__}, G_N_ELEMENTS(((const SqlValue[]){__VA_ARGS__}))

static inline SqlValue store_text(const char *text)
{
    return text ? sql_text(text) : sql_null();
}

void store_execute(Store *store, const char *sql);

/* Each gives the first value of its one row; 0 if there is none. A write without RETURNING, which is slow,
 * gives the id of the row that it inserted. */
int64_t store_integer(Store *store, const char *sql, const SqlValue *values, size_t count);
int64_t store_write(Store *store, const char *sql, const SqlValue *values, size_t count);

/* Text ends in NUL, and a NULL's `bytes` is NULL. They last until the callback returns, which may use the
 * store for other statements. */
typedef void (*StoreRowCallback)(const SqlValue *row, void *data);
void store_read(Store *store, const char *sql, const SqlValue *values, size_t count,
                StoreRowCallback callback, void *data);

bool store_has_table(Store *store, const char *name);

/* How the run was made. Parsing `arguments` in `folder` gives its settings again. */
typedef struct {
    const char *folder;
    const char *const *arguments; /* from the command's name on; ends with NULL. Passwords are left out */
    const char *engine;
    int shard, shard_count;
    double seconds;
} StoreRun;

/* Drops those in a URL, in its query or a connection string, or in an assignment such as DB_PASSWORD=x. The
 * caller frees it. */
char *store_without_passwords(const char *argument);

void store_set_run(Store *store, const StoreRun *run);
StoreRun store_run(Store *store, Arena *arena);

typedef enum {
    OUTCOME_PASSED,
    OUTCOME_FAILED,
    OUTCOME_TIMED_OUT,
    OUTCOME_BROKEN, /* it could not be run or judged: a missing program, a false precondition */
    OUTCOME_SKIPPED,
} Outcome;

const char *outcome_name(Outcome outcome); /* passed, failed, timed out, broken, skipped */

static inline bool outcome_is_failure(Outcome outcome)
{
    return outcome != OUTCOME_PASSED && outcome != OUTCOME_SKIPPED;
}

/* Tests, requirements and findings each have ids that count from 1 without gaps, in the order of adding. */
typedef struct {
    uint32_t id;
    const char *name;
    const char *file; /* or NULL */
    int line;
    Outcome outcome;
    double cost;                /* seconds */
    const char *message, *diff; /* why it did not pass, and the rows that it changed; or NULL */
    bool is_fixture;            /* no test, but the bucket for what ran outside any */
} StoreTest;

/* Replaces the test of that name, which keeps its id and coverage. Returns the id. */
uint32_t store_add_test(Store *store, const StoreTest *test);
GPtrArray *store_tests(Store *store, Arena *arena); /* StoreTest, by id */

/* Anything that a test can cover. */
typedef struct {
    uint32_t id;
    const char *key;  /* unique over all kinds, without spaces, and the same in every run and shard */
    const char *kind; /* node, edge, path, def-use, sql, mutant... */
    const char *description;
    const char *file; /* or NULL */
    int line;
} StoreRequirement;

/* Returns its id, also if its key was there already. */
uint32_t store_add_requirement(Store *store, const StoreRequirement *requirement);
GPtrArray *store_requirements(Store *store, Arena *arena); /* StoreRequirement, by id */

/* Adds to what the test covers. The ids may repeat, and come in any order. A test's set takes at most a bit
 * for each requirement of the store, and about two bytes for each stretch of consecutive ids. */
void store_add_coverage(Store *store, uint32_t test, const uint32_t *requirements, size_t count);

/* The ids (uint32_t) that a test covers, ascending. The caller frees the array. */
GArray *store_coverage(Store *store, uint32_t test);

/* A flag for each requirement, by id: whether any test covers it. */
const bool *store_covered(Store *store, Arena *arena);

/* Something to look at, other than a failed test or an uncovered requirement. */
typedef struct {
    uint32_t id;
    const char *key; /* as a requirement's; adding one again replaces it */
    const char *kind;
    const char *message, *detail; /* a line, and any further text or NULL */
    const char *file;             /* or NULL */
    int line;
    uint32_t test; /* or 0 */
} StoreFinding;

uint32_t store_add_finding(Store *store, const StoreFinding *finding);
GPtrArray *store_findings(Store *store, Arena *arena); /* StoreFinding, by id */
