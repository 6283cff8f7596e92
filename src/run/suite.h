/* Runs an existing suite through a tap, and learns of its tests (docs/suites.md). */
#pragma once

#include "run/run.h"
#include "tap/tap.h"

/* One log, and a tap for each worker of a session. Free it before the session. */
typedef struct SuiteTaps SuiteTaps;

SuiteTaps *suite_taps_new(Session *session, const Settings *settings, const TapLogSpec *log, GError **error);
void suite_taps_free(SuiteTaps *taps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SuiteTaps, suite_taps_free)

TapLog *suite_taps_log(SuiteTaps *taps);

/* Between runs, gives the taps a new log. The caller frees the old one. */
TapLog *suite_taps_replace_log(SuiteTaps *taps, const TapLogSpec *log);
Tap *suite_tap(SuiteTaps *taps, const Worker *worker, GError **error); /* made on first use */

typedef struct {
    const char *const *command;
    const GPtrArray *each; /* patterns of files: the command is run for each, with {} as its path; or NULL */
    const char *folder;    /* NULL: ours */
    const char *const *environment; /* applied last; may be NULL */
    const GPtrArray *tests;         /* the names of those to run, in that order; NULL: all */
    const char *mutant;             /* the id of a SQL mutant, or NULL */
    bool runs_others_first;         /* than `tests`, in place of leaving them out */
    const GPtrArray *skipped;       /* the names of others that are left out even so; or NULL */
    bool stops_at_failure;
    bool shows_output;      /* on our standard error; else its end is kept */
    double time_limit;      /* seconds for it all; 0: none */
    ProcessLauncher launch; /* runs each command in place of process_run; or NULL */
    void *data;
} SuiteSpec;

/* The items that `spec` chooses, in its order. Each has its name at that offset. */
GPtrArray *suite_choose(const GPtrArray *items, size_t name_offset, const SuiteSpec *spec, Arena *arena);

/* Start with a zeroed one. */
typedef struct {
    Arena arena;
    /* StoreTest, in the order run. An unmarked command is one test. If the command failed or ran out of time
     * and no test says so, the test that was running does, or else one named TAP_FIXTURE. */
    GPtrArray *tests;
    bool passed, timed_out;
    double seconds;
    const char *output;
    const TapResult *seen; /* until the tap's next run */
} SuiteResult;

void suite_result_clear(SuiteResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SuiteResult, suite_result_clear)

/* Runs it on the worker's copy, and resets that. Use one tap for each worker. False only if it cannot be run.
 */
bool suite_run(Worker *worker, Tap *tap, const SuiteSpec *spec, SuiteResult *result, GError **error);

/* worker_run_case through a tap, with `mutant` (or NULL) swapped in. `hooks` may be NULL; its `address` and
 * `rewrite` are not used. */
bool suite_run_case(Worker *worker, Tap *tap, const Case *test, const char *mutant, const CaseHooks *hooks,
                    CaseResult *result, const TapResult **seen, GError **error);
