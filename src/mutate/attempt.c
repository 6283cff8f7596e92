/* Runs cases or a suite, with or without a mutant, and tells of both alike. */
#include "../../runtime/c/coverage_format.h"
#include "db/call.h"
#include "mutate/analysis.h"

#include <unistd.h>

enum { TIME_FACTOR = 5, SPARE_SECONDS = 1, SUITE_SPARE_SECONDS = 3 };
enum { PROCESSOR_FACTOR = 10, PROCESSOR_SPARE_MILLISECONDS = 200 }; /* a mutated function is not optimised */

typedef struct {
    Analysis *analysis;
    Worker *worker;
    Tap *tap;
    const AttemptSpec *spec;
    Attempt *attempt;
    const char *sql; /* the id of a SQL mutant */
} Run;

void attempt_clear(Attempt *attempt)
{
    arena_clear(&attempt->arena);
    *attempt = (Attempt){0};
}

static void add_result(Attempt *attempt, const char *name, Outcome outcome, double cost, const char *message)
{
    Arena *arena = &attempt->arena;
    StoreTest result = {.name = arena_strdup(arena, name),
                        .outcome = outcome,
                        .cost = cost,
                        .message = arena_strdup(arena, message)};
    g_ptr_array_add(attempt->results, arena_copy(arena, &result, sizeof result));
}

static double processor_milliseconds(const Run *run, double usual_seconds)
{
    return run->spec->patience * (PROCESSOR_FACTOR * usual_seconds * 1000 + PROCESSOR_SPARE_MILLISECONDS);
}

/* A run without a mutant is a fair control only if it is like those with one. */
static bool is_watched(const Run *run)
{
    const MutateSpec *spec = &run->analysis->spec;
    return run->spec->mutant ? run->sql != NULL : spec->cases || (spec->settings->kinds & MUTATE_SQL);
}

/* `usual` is the seconds that it all takes, and `longest` those of one test. */
static const char *const *environment_of(const Run *run, double usual, double longest)
{
    Arena *arena = &run->attempt->arena;
    const Mutant *mutant = run->spec->mutant;
    GPtrArray *environment = arena_list(arena);
    g_ptr_array_add(environment, mutant && mutant->setting
                                     ? arena_printf(arena, "%s %.0f %.0f", mutant->setting,
                                                    processor_milliseconds(run, usual),
                                                    processor_milliseconds(run, longest))
                                     : (void *)(MUTANT_VARIABLE "="));
    g_ptr_array_add(environment,
                    arena_printf(arena, RISKS_VARIABLE "=%s", run->spec->probes ? tap_folder(run->tap) : ""));
    /* A suite's probe must see the copy opened, to explain a lack of SQL. */
    if (!run->spec->probes || run->analysis->spec.cases)
        tap_add_shortcuts(environment, db_copy_address(worker_copy(run->worker)), is_watched(run), arena);
    g_ptr_array_add(environment, NULL);
    return (const char *const *)environment->pdata;
}

/* Takes away a file that a program of dbassay-cc's may have left. */
static bool was_told(const Run *run, const char *name)
{
    g_autofree char *path = g_build_filename(tap_folder(run->tap), name, NULL);
    return unlink(path) == 0;
}

/* If a process ended itself for its time, that is why the first failure came; or else the end of the run. */
static void note_hang(const Run *run, guint first)
{
    const GPtrArray *results = run->attempt->results;
    if (!run->spec->mutant || !run->spec->mutant->setting || !was_told(run, "marks" LATE_SUFFIX))
        return;
    while (first + 1 < results->len && !outcome_is_failure(((StoreTest *)results->pdata[first])->outcome))
        first++;
    ((StoreTest *)results->pdata[first])->outcome = OUTCOME_TIMED_OUT;
}

static bool take_seen(Run *run, const TapResult *seen, GError **error)
{
    Attempt *attempt = run->attempt;
    attempt->statements += seen->statements;
    attempt->mutant_ran |= seen->mutant_ran || !run->sql;
    attempt->silence = arena_strdup(&attempt->arena, seen->silence);
    if (seen->invalid)
        attempt->invalid = arena_strdup(&attempt->arena, seen->invalid);
    return !seen->bypass || error_set(error, ERROR_INPUT,
                                      "%s. Mutants could harm that database, so none is run", seen->bypass);
}

/* A schema mutant lasts until the copy is reset. One that the engine refuses is invalid. */
static bool alter_schema(Run *run, GError **error)
{
    const DbAlteration *alteration = run->spec->mutant ? run->spec->mutant->alteration : NULL;
    if (!alteration)
        return true;
    DbCopy *copy = worker_copy(run->worker);
    g_autoptr(GError) failure = NULL;
    Db *db = worker_reset(run->worker, &failure) ? db_copy_connection(copy, &failure) : NULL;
    if (db && db_alter(db, alteration, &failure))
        return db_copy_mark(copy, error);
    if (!error_is(failure, ERROR_REJECTED))
        return error_pass(error, g_steal_pointer(&failure));
    run->attempt->invalid = arena_strdup(&run->attempt->arena, failure->message);
    return db_copy_reset(copy, error);
}

static bool compiles(Db *db, const char *text, const Case *test)
{
    g_autofree char *explain = g_strconcat("EXPLAIN ", text, NULL);
    return db_call(db, explain, test->timeout + SPARE_SECONDS, NULL, NULL, NULL);
}

/* We run a SQL case ourselves, so no listener tells a mutant that does not compile from one that fails. */
static bool is_malformed(const Run *run, const Case *test)
{
    const TapMutant *sql = run->spec->mutant->sql;
    g_autoptr(Db) db = db_open_as_application(db_copy_address(worker_copy(run->worker)), NULL);
    g_autofree char *bound = db ? case_bind(db->dialect, test->sql, test->params, NULL) : NULL;
    g_autoptr(MutantSet) set =
        bound ? mutants_new(db_copy_schema(worker_copy(run->worker)), db->dialect, bound, NULL) : NULL;
    const SqlMutant *mutant = set ? mutants_find(set, sql->mutant.id) : NULL;
    return mutant && compiles(db, bound, test) && !compiles(db, mutant_text(set, mutant), test);
}

static bool launch_forked(const ProcessSpec *command, ProcessResult *result, void *data, GError **error)
{
    const Run *run = data;
    return fork_servers_run(run->analysis->servers[worker_index(run->worker)], run->tap, command, result,
                            error);
}

static bool run_case(Run *run, const Test *test, bool *stops, GError **error)
{
    const AttemptSpec *spec = run->spec;
    Attempt *attempt = run->attempt;
    bool forks = run->analysis->forks;
    CaseHooks hooks = {environment_of(run, test->least_cost, test->least_cost),
                       .time_limit = spec->patience * (TIME_FACTOR * test->cost + SPARE_SECONDS),
                       .repeats = forks && !(spec->mutant && spec->mutant->alteration),
                       .launch = forks ? launch_forked : NULL, .launcher = run};
    g_auto(CaseResult) result = {0};
    const TapResult *seen = NULL;
    if (!alter_schema(run, error))
        return false;
    if (attempt->invalid)
        return *stops = true;
    if (!suite_run_case(run->worker, run->tap, test->own, run->sql, &hooks, &result, &seen, error) ||
        !take_seen(run, seen, error))
        return false;
    if (run->sql && result.refusal && result.unmet && is_malformed(run, test->own))
        attempt->invalid = arena_strdup(&attempt->arena, result.refusal);
    /* A case that cannot even be set up under a tighter schema has asserted nothing. */
    bool is_moot = spec->mutant && spec->mutant->alteration && result.outcome == OUTCOME_BROKEN;
    add_result(attempt, test->name, is_moot ? OUTCOME_SKIPPED : result.outcome, result.seconds,
               result.message);
    guint last = attempt->results->len - 1;
    note_hang(run, last);
    *stops = attempt->invalid || (spec->stops_at_failure &&
                                  outcome_is_failure(((StoreTest *)attempt->results->pdata[last])->outcome));
    return true;
}

static bool run_cases(Run *run, GError **error)
{
    bool stops = false;
    FOR_EACH(const Test, test, run->spec->tests ? run->spec->tests : run->analysis->tests)
        if (!stops && !run_case(run, test, &stops, error))
            return false;
    return true;
}

static bool run_suite(Run *run, GError **error)
{
    const Analysis *analysis = run->analysis;
    const AttemptSpec *spec = run->spec;
    Attempt *attempt = run->attempt;
    GPtrArray *names = arena_list(&attempt->arena);
    double usual = analysis->fixture.cost, least = analysis->fixture.least_cost, longest = 0;
    FOR_EACH(const Test, test, spec->tests ? spec->tests : analysis->tests) {
        g_ptr_array_add(names, (void *)test->name);
        usual += test->cost;
        least += test->least_cost;
        longest = MAX(longest, test->least_cost);
    }
    const Settings *tested = analysis->spec.tested;
    SuiteSpec suite = {tested->command,
                       tested->each,
                       .environment = environment_of(run, least, longest),
                       .tests = spec->tests || tested->order || tested->tests ? names : NULL,
                       .mutant = run->sql,
                       .stops_at_failure = spec->stops_at_failure,
                       .time_limit = spec->patience * (TIME_FACTOR * usual + SUITE_SPARE_SECONDS)};
    bool forks = analysis->forks && !spec->is_afresh && (!spec->mutant || run->sql);
    g_auto(SuiteResult) result = {0};
    if (!alter_schema(run, error))
        return false;
    if (attempt->invalid)
        return true;
    if (!(forks ? forked_run(analysis->runners[worker_index(run->worker)], run->worker, run->tap, &suite,
                             &result, error)
                : suite_run(run->worker, run->tap, &suite, &result, error)))
        return false;
    /* A suite that dies before its first test fails under another name. */
    FOR_EACH(const StoreTest, test, result.tests) {
        bool is_stray =
            !spec->probes && !analysis_test(analysis, test->name) && outcome_is_failure(test->outcome);
        add_result(attempt, is_stray ? TAP_FIXTURE : test->name, test->outcome, test->cost, test->message);
    }
    note_hang(run, 0);
    return take_seen(run, result.seen, error);
}

bool attempt_run(Analysis *analysis, Worker *worker, const AttemptSpec *spec, Attempt *attempt,
                 GError **error)
{
    attempt_clear(attempt);
    attempt->results = arena_list(&attempt->arena);
    Tap *tap = suite_tap(analysis->taps, worker, error);
    if (!tap)
        return false;
    const Mutant *mutant = spec->mutant;
    Run run = {analysis, worker, tap, spec, attempt, .sql = mutant && mutant->sql ? mutant->record.id : NULL};
    bool ran = (analysis->spec.cases ? run_cases : run_suite)(&run, error);
    attempt->was_static = spec->probes && was_told(&run, "static");
    attempt->had_client = spec->probes && was_told(&run, "client");
    return ran;
}
