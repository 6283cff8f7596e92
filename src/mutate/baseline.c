/* A test may kill only if it passes every time without a mutant, under the same conditions. */
#include "mutate/analysis.h"
#include "store/c_code.h"

enum { RUNS_ALONE = 2, RUNS_IN_DOUBT = 10, FLAWS_NAMED = 20, PATIENCE_MILLISECONDS = 10000 };

static const char fails[] = "fails without a mutant", flaky[] = "is flaky";

static Test *add_test(Analysis *analysis, const char *name, const Case *own)
{
    Test *test = arena_new(&analysis->arena, Test, 1);
    *test = (Test){arena_strdup(&analysis->arena, name), analysis->tests->len, own, .flaw = NULL};
    g_ptr_array_add(analysis->tests, test);
    g_hash_table_insert(analysis->tests_by_name, (void *)test->name, test);
    return test;
}

static void note_cost(Test *test, double seconds)
{
    test->least_cost = test->cost > 0 ? MIN(test->least_cost, seconds) : seconds;
    test->cost = MAX(test->cost, seconds);
}

static void list_tests(Analysis *analysis, const GPtrArray *recorded)
{
    analysis->fixture = (Test){TAP_FIXTURE, .index = G_MAXUINT};
    g_hash_table_insert(analysis->tests_by_name, (void *)TAP_FIXTURE, &analysis->fixture);
    CASE_EACH(const Case, own, analysis->spec.cases)
        if (!own->skip)
            add_test(analysis, own->name, own);
    FOR_EACH(const StoreTest, old, recorded) {
        Test *test = analysis_test(analysis, old->name);
        if (!test && !analysis->spec.cases && old->outcome != OUTCOME_SKIPPED)
            test = add_test(analysis, old->name, NULL);
        if (test)
            note_cost(test, old->cost);
        if (test && outcome_is_failure(old->outcome) && !old->is_fixture)
            test->flaw = fails;
    }
}

/* The tests without a flaw that did not pass, or did not run; with the fixture, if that failed. */
static GPtrArray *failures_of(const Analysis *analysis, Attempt *attempt)
{
    GPtrArray *failed = arena_list(&attempt->arena);
    bool *passed = arena_new(&attempt->arena, bool, analysis->tests->len + 1);
    FOR_EACH(const StoreTest, result, attempt->results) {
        Test *test = analysis_test(analysis, result->name);
        if (test == &analysis->fixture && outcome_is_failure(result->outcome))
            g_ptr_array_add(failed, test);
        else if (test && test != &analysis->fixture)
            passed[test->index] = result->outcome == OUTCOME_PASSED;
    }
    FOR_EACH(Test, test, analysis->tests)
        if (!passed[test->index] && !test->flaw)
            g_ptr_array_add(failed, test);
    return failed;
}

static bool mark_flaws(Analysis *analysis, Attempt *attempt, GError **error)
{
    FOR_EACH(const StoreTest, result, attempt->results)
        if (analysis_test(analysis, result->name) == &analysis->fixture &&
            outcome_is_failure(result->outcome))
            return error_set(error, ERROR_INPUT, "without a mutant, the suite fails outside any test: %s",
                             result->message);
    const GPtrArray *failed = failures_of(analysis, attempt);
    FOR_EACH(Test, test, failed)
        test->flaw = flaky;
    return true;
}

static bool probe(Analysis *analysis, Worker *worker, Attempt *attempt, GError **error)
{
    const Settings *tested = analysis->spec.tested;
    bool wants_sql = analysis->spec.settings->kinds & MUTATE_SQL;
    TapLogSpec log = {wants_sql ? TAP_MUTANTS : TAP_NOTHING, tested->ignore, gather_wants_sql, analysis};
    tap_log_free(analysis->probed);
    tap_log_free(suite_taps_replace_log(analysis->taps, &log));
    bool ran = attempt_run(analysis, worker, &(AttemptSpec){.probes = true}, attempt, error);
    analysis->probed = suite_taps_replace_log(analysis->taps, &(TapLogSpec){.mode = TAP_NOTHING});
    forked_stop(analysis->runners[0]);
    return ran;
}

static bool run_first(Analysis *analysis, Worker *worker, GError **error)
{
    g_auto(Attempt) attempt = {0};
    if (!probe(analysis, worker, &attempt, error))
        return false;
    analysis->forks &= !forked_was_refused(analysis->runners[0]);
    if (analysis->forks && failures_of(analysis, &attempt)->len) {
        analysis->forks = false;
        if (!probe(analysis, worker, &attempt, error))
            return false;
    }
    FOR_EACH(const StoreTest, result, attempt.results)
        if (!analysis_test(analysis, result->name) && result->outcome != OUTCOME_SKIPPED)
            note_cost(add_test(analysis, result->name, NULL), result->cost);
    bool has_c = (analysis->spec.settings->kinds & MUTATE_C) &&
                 store_c_mutants(analysis->spec.store, &attempt.arena)->len;
    if (has_c && attempt.was_static)
        return error_set(error, ERROR_INPUT,
                         "a program is linked statically, so its C mutants could harm your own databases. "
                         "Link it without -static, or use --kinds sql,schema");
    if (has_c && attempt.had_client && !attempt.statements)
        return error_set(
            error, ERROR_INPUT,
            "a program has a client for a database server, but no SQL was seen, so its C mutants "
            "could harm that server. Name its database in --db");
    bool had_sql = store_statements(analysis->spec.store, &attempt.arena)->len;
    if (!analysis->spec.cases && !attempt.statements && (had_sql || !has_c))
        return error_set(error, ERROR_FAILURE, "without a mutant, no SQL was seen: %s", attempt.silence);
    return mark_flaws(analysis, &attempt, error);
}

typedef struct {
    Analysis *analysis;
    int absent;          /* workers that are not ready yet */
    GPtrArray *suspects; /* Test: those that failed side by side */
} Rehearsal;

static bool rehearse(Worker *worker, G_GNUC_UNUSED size_t index, void *data, GError **error)
{
    Rehearsal *rehearsal = data;
    Analysis *analysis = rehearsal->analysis;
    g_atomic_int_add(&rehearsal->absent, -1);
    for (int i = 0; i < PATIENCE_MILLISECONDS && g_atomic_int_get(&rehearsal->absent) > 0; i++)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    g_auto(Attempt) attempt = {0};
    if (!attempt_run(analysis, worker, &(AttemptSpec){0}, &attempt, error))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&analysis->lock);
    FOR_EACH(const StoreTest, result, attempt.results) {
        Test *test = analysis_test(analysis, result->name);
        if (test)
            note_cost(test, result->cost);
    }
    if (rehearsal->suspects)
        g_ptr_array_extend(rehearsal->suspects, failures_of(analysis, &attempt), NULL, NULL);
    return rehearsal->suspects || mark_flaws(analysis, &attempt, error);
}

/* Each worker runs all the tests at once, since under mutants one test does run beside itself. */
static bool run_side_by_side(Analysis *analysis, Worker *worker, GError **error)
{
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    Rehearsal together = {analysis, analysis->jobs, analysis->jobs > 1 ? suspects : NULL};
    if (!session_each(analysis->session, (size_t)analysis->jobs, rehearse, &together, error))
        return false;
    for (int i = 0; suspects->len && i < RUNS_ALONE; i++)
        if (!rehearse(worker, 0, &(Rehearsal){analysis, 1, NULL}, error))
            return false;
    FOR_EACH(const Test, test, suspects) {
        if (test->flaw)
            continue;
        analysis->jobs = 1;
        g_ptr_array_add(analysis->notes,
                        arena_printf(&analysis->arena,
                                     "the test \"%s\" failed beside others, so one job was used",
                                     test->name));
        break;
    }
    return true;
}

static bool has_doubted_test(const Analysis *analysis)
{
    FOR_EACH(const Test, test, analysis->tests)
        if (test->is_doubted && !test->flaw)
            return true;
    return false;
}

bool baseline_try_doubted(Analysis *analysis, GError **error)
{
    for (int i = 0; i < RUNS_IN_DOUBT && has_doubted_test(analysis); i++) {
        Worker *worker = session_worker(analysis->session, 0, error);
        if (!worker || !rehearse(worker, 0, &(Rehearsal){analysis, 1, NULL}, error))
            return false;
    }
    return true;
}

bool baseline_name_flaws(Analysis *analysis, GError **error)
{
    guint count = 0;
    FOR_EACH(const Test, test, analysis->tests)
        if (test->flaw && count++ < FLAWS_NAMED)
            g_ptr_array_add(analysis->notes,
                            arena_printf(&analysis->arena, "the test \"%s\" %s, and kills nothing",
                                         test->name, test->flaw));
    if (count > FLAWS_NAMED)
        g_ptr_array_add(analysis->notes,
                        arena_printf(&analysis->arena, "there are %u more tests that fail or are flaky",
                                     count - FLAWS_NAMED));
    return count < analysis->tests->len ||
           error_set(
               error, ERROR_INPUT, "no test passes every time without a mutant%s%s; see \"dbassay test\"",
               count ? ": " : "", count ? (char *)analysis->notes->pdata[analysis->notes->len - 1] : "");
}

bool baseline_run(Analysis *analysis, GError **error)
{
    const GPtrArray *recorded = store_tests(analysis->spec.store, &analysis->arena);
    list_tests(analysis, recorded);
    analysis->forks = !analysis->spec.settings->exhaustive &&
                      (analysis->spec.cases || forked_may_work(analysis->spec.tested, recorded));
    Worker *worker = session_worker(analysis->session, 0, error);
    if (!worker || !run_first(analysis, worker, error) || !run_side_by_side(analysis, worker, error))
        return false;
    FOR_EACH(const Test, test, analysis->tests)
        if (!test->flaw)
            return true;
    return baseline_name_flaws(analysis, error);
}
