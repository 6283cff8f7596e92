/* Picks and orders a mutant's tests, and makes sure that a failure is the mutant's doing. */
#include "../../runtime/c/coverage_format.h"
#include "base/random.h"
#include "mutate/analysis.h"

/* A suite's other tests keep their order, in which they share their set-up. */
enum { SUITE_FAVOURITES = 3 };
enum { SECOND_PATIENCE = 4, SLOW_FUNCTION_PATIENCE = 16, REPEATS_IN_DOUBT = 3 };
#define CASE_OVERHEAD 0.002
#define TEST_OVERHEAD 0.01

typedef struct {
    int tries, kills;
} Record;

typedef struct {
    Test *test;
    double promise; /* the chance of a kill, per second */
} Candidate;

static Record *record_of(Analysis *analysis, const Mutant *mutant, const Test *test, bool creates)
{
    void *key = GSIZE_TO_POINTER(random_at(random_stream(0, mutant->group), test->index));
    Record *record = g_hash_table_lookup(analysis->records, key);
    if (!record && creates)
        g_hash_table_insert(analysis->records, key, record = arena_new(&analysis->arena, Record, 1));
    return record;
}

static int by_promise(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return (a->promise < b->promise) - (a->promise > b->promise);
}

static GPtrArray *order_tests(Analysis *analysis, const Mutant *mutant, Arena *arena)
{
    guint count = mutant->tests->len;
    Candidate *candidates = arena_new(arena, Candidate, count);
    g_mutex_lock(&analysis->lock);
    FOR_EACH(Test, test, mutant->tests) {
        const Record *here = record_of(analysis, mutant, test, false);
        double anywhere = (test->kills + 1.0) / (test->tries + 2.0);
        double chance = here ? (here->kills + anywhere) / (here->tries + 1.0) : anywhere;
        double cost = test->cost + (test->own ? CASE_OVERHEAD : TEST_OVERHEAD);
        candidates[test_at] = (Candidate){test, test == mutant->last_killer ? G_MAXDOUBLE : chance / cost};
    }
    g_mutex_unlock(&analysis->lock);
    qsort(candidates, count, sizeof *candidates, by_promise);
    GPtrArray *ordered = arena_list(arena);
    guint favourites = analysis->spec.cases                   ? count
                       : analysis->spec.settings->all_killers ? 0
                                                              : MIN(count, SUITE_FAVOURITES);
    bool *is_taken = arena_new(arena, bool, analysis->tests->len);
    for (guint i = 0; i < favourites; i++) {
        g_ptr_array_add(ordered, candidates[i].test);
        is_taken[candidates[i].test->index] = true;
    }
    FOR_EACH(Test, test, mutant->in_fixture ? analysis->tests : mutant->tests)
        if (!is_taken[test->index] && !test->flaw)
            g_ptr_array_add(ordered, test);
    return ordered;
}

static bool has_flawed_test(const Analysis *analysis)
{
    FOR_EACH(const Test, test, analysis->tests)
        if (test->flaw)
            return true;
    return false;
}

/* Test: those that failed and may kill. */
static GPtrArray *killers_of(const Analysis *analysis, Attempt *attempt)
{
    GPtrArray *killers = arena_list(&attempt->arena);
    FOR_EACH(const StoreTest, result, attempt->results) {
        Test *test = analysis_test(analysis, result->name);
        if (test && !test->flaw && outcome_is_failure(result->outcome))
            g_ptr_array_add(killers, test);
    }
    return killers;
}

static bool has_failure(const Attempt *attempt)
{
    FOR_EACH(const StoreTest, result, attempt->results)
        if (outcome_is_failure(result->outcome))
            return true;
    return false;
}

/* Test: those that ran, in that order. With no `last`, all of them. */
static GPtrArray *tests_up_to(const Analysis *analysis, const GPtrArray *results, const Test *last)
{
    GPtrArray *tests = g_ptr_array_new();
    FOR_EACH(const StoreTest, result, results) {
        Test *test = analysis_test(analysis, result->name);
        if (!test || test == &analysis->fixture)
            continue;
        g_ptr_array_add(tests, test);
        if (test == last)
            break;
    }
    return tests;
}

/* A suite's test may need others before it. So the tests up to the killer must pass in that order without
 * the mutant. */
static bool passes_unmutated(Analysis *analysis, Worker *worker, const AttemptSpec *failed,
                             const GPtrArray *results, const Test *killer, bool *passes, GError **error)
{
    g_autoptr(GPtrArray) tests = tests_up_to(analysis, results, killer);
    uint64_t hash = failed->is_afresh;
    FOR_EACH(const Test, test, tests)
        hash = random_at(hash, test->index);
    void *known = NULL;
    g_mutex_lock(&analysis->lock);
    bool is_known = g_hash_table_lookup_extended(analysis->controls, GSIZE_TO_POINTER(hash), NULL, &known);
    g_mutex_unlock(&analysis->lock);
    *passes = known;
    if (is_known)
        return true;
    g_auto(Attempt) attempt = {0};
    AttemptSpec spec = {.tests = tests,
                        .is_afresh = failed->is_afresh,
                        .stops_at_failure = true,
                        .patience = SECOND_PATIENCE};
    if (!attempt_run(analysis, worker, &spec, &attempt, error))
        return false;
    *passes = !has_failure(&attempt);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&analysis->lock);
    g_hash_table_insert(analysis->controls, GSIZE_TO_POINTER(hash), GINT_TO_POINTER(*passes));
    return true;
}

static void give_verdict(Analysis *analysis, Mutant *mutant, Attempt *attempt)
{
    StoreMutant *record = &mutant->record;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&analysis->lock);
    record->killers = arena_list(&analysis->arena);
    record->verdict = attempt->invalid      ? MUTANT_INVALID
                      : attempt->mutant_ran ? MUTANT_SURVIVED
                                            : MUTANT_NOT_COVERED;
    if (record->verdict != MUTANT_SURVIVED) {
        record->note = arena_strdup(&analysis->arena, attempt->invalid);
        return;
    }
    FOR_EACH(const StoreTest, result, attempt->results) {
        Test *test = analysis_test(analysis, result->name);
        if (!test || test->flaw)
            continue;
        bool kills = outcome_is_failure(result->outcome);
        Record *here = record_of(analysis, mutant, test, true);
        *here = (Record){here->tries + 1, here->kills + kills};
        test->tries++;
        test->kills += kills;
        if (kills)
            g_ptr_array_add(record->killers, (void *)test->name);
        if (kills && record->verdict != MUTANT_KILLED)
            record->verdict = result->outcome == OUTCOME_TIMED_OUT ? MUTANT_TIMED_OUT : MUTANT_KILLED;
    }
    if (record->verdict == MUTANT_SURVIVED && mutant->sql && mutant->statement &&
        !analysis->spec.settings->exhaustive && g_str_equal(mutant->statement->kind, "query"))
        record->note = "its result may have differed, but no test noticed";
}

static bool was_late(const Attempt *attempt)
{
    FOR_EACH(const StoreTest, result, attempt->results)
        if (result->outcome == OUTCOME_TIMED_OUT)
            return true;
    return false;
}

/* A mutated function is not optimised, which alone can make it many times slower. */
static bool is_slow_anyway(Analysis *analysis, Worker *worker, AttemptSpec spec, const Attempt *late,
                           bool *is_slow, GError **error)
{
    g_autoptr(GPtrArray) tests = tests_up_to(analysis, late->results, NULL);
    g_autofree char *setting = g_strdup(spec.mutant->setting);
    memset(strchr(setting, '\0') - MUTANT_OWN_DIGITS, '0', MUTANT_OWN_DIGITS);
    spec.mutant = &(Mutant){.setting = setting};
    spec.tests = spec.tests && tests->len ? tests : spec.tests;
    spec.patience /= 2;
    g_auto(Attempt) attempt = {0};
    bool ran = attempt_run(analysis, worker, &spec, &attempt, error);
    *is_slow = ran && was_late(&attempt);
    return ran;
}

/* Only C mutants often loop. For the others a busy machine is the likelier cause, so they always get a second
 * chance. */
static bool run_patiently(Analysis *analysis, Worker *worker, AttemptSpec spec, Attempt *attempt,
                          GError **error)
{
    if (!attempt_run(analysis, worker, &spec, attempt, error))
        return false;
    bool tries_again = was_late(attempt);
    if (tries_again && spec.mutant->setting &&
        !is_slow_anyway(analysis, worker, spec, attempt, &tries_again, error))
        return false;
    spec.patience = spec.mutant->setting ? SLOW_FUNCTION_PATIENCE : SECOND_PATIENCE;
    return !tries_again || attempt_run(analysis, worker, &spec, attempt, error);
}

static bool is_power_of_four(unsigned number)
{
    return !(number & (number - 1)) && __builtin_ctz(number) % 2 == 0;
}

/* To repeat every kill would double the work. So a test's kills are repeated ever more rarely, until one does
 * not hold. */
static bool wants_repeat(Analysis *analysis, const Attempt *attempt, int repeats)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&analysis->lock);
    FOR_EACH(const StoreTest, result, attempt->results) {
        const Test *test = analysis_test(analysis, result->name);
        if (!test || test->flaw || !outcome_is_failure(result->outcome) ||
            result->outcome == OUTCOME_TIMED_OUT)
            continue;
        if (test->is_doubted ? repeats < REPEATS_IN_DOUBT
                             : !repeats && is_power_of_four((unsigned)test->kills + 1))
            return true;
    }
    return false;
}

static bool run_mutant(Analysis *analysis, Worker *worker, AttemptSpec spec, Attempt *attempt, GError **error)
{
    if (!run_patiently(analysis, worker, spec, attempt, error))
        return false;
    for (int i = 0; !attempt->invalid && wants_repeat(analysis, attempt, i); i++) {
        g_autoptr(GPtrArray) killers = g_ptr_array_new();
        g_ptr_array_extend(killers, killers_of(analysis, attempt), NULL, NULL);
        if (!run_patiently(analysis, worker, spec, attempt, error))
            return false;
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&analysis->lock);
        FOR_EACH(const StoreTest, result, attempt->results) {
            Test *test = analysis_test(analysis, result->name);
            if (result->outcome == OUTCOME_PASSED && g_ptr_array_find(killers, test, NULL))
                test->is_doubted = true;
        }
    }
    return true;
}

/* *is_conclusive stays false if only the whole suite can tell. */
static bool try_chosen(Analysis *analysis, Worker *worker, const AttemptSpec *spec, Attempt *attempt,
                       bool *is_conclusive, GError **error)
{
    if (!run_mutant(analysis, worker, *spec, attempt, error))
        return false;
    const GPtrArray *killers = killers_of(analysis, attempt);
    /* There is a result for the fixture too. Tests go missing when their file cannot be loaded. */
    bool all_passed = !has_failure(attempt) && attempt->results->len > spec->tests->len;
    *is_conclusive = analysis->spec.cases || attempt->invalid || (attempt->mutant_ran && all_passed);
    /* Nor has the choice any part in a failure before the first test. */
    *is_conclusive |= attempt->mutant_ran && attempt->results->len == 1 && killers->len &&
                      killers->pdata[0] == &analysis->fixture;
    return *is_conclusive || !attempt->mutant_ran || !killers->len ||
           passes_unmutated(analysis, worker, spec, attempt->results, killers->pdata[killers->len - 1],
                            is_conclusive, error);
}

bool judge_mutant(Analysis *analysis, Worker *worker, Mutant *mutant, GError **error)
{
    const Settings *settings = analysis->spec.settings;
    g_auto(Arena) arena = {0};
    g_auto(Attempt) attempt = {0};
    for (guint i = mutant->tests->len; i--;) {
        const Test *test = mutant->tests->pdata[i];
        if (test->flaw) {
            g_ptr_array_remove(mutant->record.tests, (void *)test->name);
            g_ptr_array_remove_index(mutant->tests, i);
        }
    }
    if (!mutant->tests->len && !mutant->in_fixture && !settings->exhaustive) {
        mutant->record.verdict = MUTANT_NOT_COVERED;
        mutant->record.killers = NULL;
        mutant->record.note = mutant->record.rows = NULL;
        return true;
    }
    bool is_conclusive = false;
    AttemptSpec spec = {mutant, order_tests(analysis, mutant, &arena),
                        .is_afresh = mutant->in_start_up || !mutant->sql,
                        .stops_at_failure = !settings->all_killers && !settings->exhaustive, .patience = 1};
    /* A suite that is one test has no order to get wrong. */
    bool chooses = !settings->exhaustive && (analysis->spec.cases || analysis->tests->len > 1);
    if (chooses && !try_chosen(analysis, worker, &spec, &attempt, &is_conclusive, error))
        return false;
    spec.tests = NULL;
    spec.is_afresh = true;
    spec.stops_at_failure &= !has_flawed_test(analysis);
    if (!is_conclusive && !run_mutant(analysis, worker, spec, &attempt, error))
        return false;
    give_verdict(analysis, mutant, &attempt);
    return true;
}
