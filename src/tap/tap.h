/* Watches an application at its database boundary, and swaps mutants into its SQL. Functions are thread-safe.
 */
#pragma once

#include "base/process.h"
#include "db/db.h"
#include "rules/mutants.h"
#include "store/store.h"

/* What was seen, by any number of taps. Its caches make later runs cheaper. */
typedef struct TapLog TapLog;

typedef enum {
    TAP_NOTHING,    /* keep nothing: for runs with a mutant */
    TAP_STATEMENTS, /* which test ran which statement */
    TAP_RULES,      /* that, and the rules that it covered */
    TAP_MUTANTS,    /* that, and for each mutant the tests that could notice it */
} TapMode;

typedef struct {
    TapMode mode;
    const GPtrArray *ignore; /* a statement whose normal text holds one (text_holds) is not scored; or NULL */
    bool (*wants)(const SqlMutant *mutant, void *data); /* TAP_MUTANTS; NULL: all */
    void *data;
} TapLogSpec;

TapLog *tap_log_new(const TapLogSpec *spec);
void tap_log_free(TapLog *log); /* after its taps */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TapLog, tap_log_free)

/* The name of the bucket for what ran outside any test. */
#define TAP_FIXTURE "(outside any test)"

/* Writes the statements (store/statements.h), their rules, and what each test covered. Add the tests to the
 * store first; this adds the bucket if it is missing. */
void tap_log_save(TapLog *log, Store *store);

/* All of it lasts as long as the log. */
typedef struct {
    SqlMutant mutant;
    const char *shape;      /* its statement's key */
    const char *text;       /* a text that has this mutant */
    const DbSchema *schema; /* as its statement saw it; or NULL */
    /* Names of the tests, and perhaps TAP_FIXTURE, in which its result differed from the original's or could
     * not be compared, as for any write. With none it survives, and need not be run. */
    GPtrArray *tests;
} TapMutant;

/* After a run with TAP_MUTANTS: TapMutant, by id. The caller frees the array. */
GPtrArray *tap_log_mutants(TapLog *log);

/* Stands before one private copy. One application runs through it at a time. */
typedef struct Tap Tap;

typedef struct {
    TapLog *log;
    SqlDialect dialect;
    const DbUrl *original; /* the user's --db, to which connections are redirected; or NULL */
} TapSpec;

Tap *tap_new(const TapSpec *spec, GError **error); /* what `spec` points to must outlive it */
void tap_free(Tap *tap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tap, tap_free)

void tap_set_log(Tap *tap, TapLog *log); /* between runs */

/* A private folder for sockets and the like. It goes away with the tap. */
const char *tap_folder(const Tap *tap);

typedef struct {
    const DbUrl *copy;    /* must last while the application runs */
    const char *mutant;   /* the id of the one to swap in, or NULL */
    const char *test;     /* whose statements are those outside any mark; NULL: the fixture's */
    const char *unmarked; /* whose they are instead, if the run has no mark at all; or NULL */
} TapRun;

/* Starts a run afresh: no marks, and no copies of hard-coded files. */
bool tap_begin(Tap *tap, const TapRun *run, GError **error);

/* For the run: the address to give the application, and what else its environment needs ("NAME=value"). */
const DbUrl *tap_address(Tap *tap);
const char *const *tap_environment(Tap *tap);

/* Start the application with this. It can then not write to a user's SQLite file that it reaches past the
 * tap. */
ProcessHook tap_guard(Tap *tap);

/* Adds what makes programs load one of our libraries to `environment`, which frees with g_free. */
bool tap_preload(Tap *tap, const char *name, GPtrArray *environment, GError **error);

/* Settings that spare a run with a mutant the tap's questions: those about `copy`, and unless it
 * `is_watched`, those about its SQL. */
void tap_add_shortcuts(GPtrArray *environment, const DbUrl *copy, bool is_watched, Arena *arena);

bool tap_has_seen_sql(Tap *tap); /* in this run */

/* Changes the mutant while the application runs, between two of its tests. */
void tap_set_mutant(Tap *tap, const char *id);

/* For a statement without parameters that we are about to run on `copy`: observes it, and
 * returns the active mutant's text (free it) or NULL. */
char *tap_own_statement(Tap *tap, const DbUrl *copy, const char *text);

/* A test that the application marked (docs/suites.md). */
typedef struct {
    StoreTest record; /* without an id */
    bool has_ended;   /* with an outcome; else it counts as passed so far */
    bool was_cut_off; /* it was running when the application ended */
} TapTest;

/* Writes a line of that protocol, as the application would. */
void tap_mark(Tap *tap, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reads new marks; call it often, since it times the tests that give no time. True once a test has failed. */
bool tap_read_marks(Tap *tap);

/* The test that a process was in when the file in $DBASSAY_MARKS had `position` bytes; else the run's `test`,
 * or TAP_FIXTURE. So other kinds of coverage need only note their process and that size. Valid until
 * tap_begin. */
const char *tap_test_at(Tap *tap, int process, int64_t position);

/* It lasts until the next tap_begin. */
typedef struct {
    GPtrArray *tests;    /* TapTest, in the order of their first marks */
    size_t statements;   /* how many were reported; repeats within a test may not be */
    bool mutant_ran;     /* the active mutant was swapped in */
    const char *invalid; /* why the engine would not compile it; or NULL */
    const char *bypass;  /* how the application reached its database past the tap; or NULL */
    const char *silence; /* with no statement: the likely cause, and what to do */
} TapResult;

/* Once the application has ended. */
const TapResult *tap_end(Tap *tap);
