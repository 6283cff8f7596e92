/* The steps of an analysis, and the memory of its verdicts. */
#include "base/cleanup.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/runtime.h"
#include "mutate/analysis.h"

enum { SAVE_MILLISECONDS = 500 };

typedef struct {
    Analysis analysis;
    Store *memory;
    GPtrArray *queue; /* Mutant */
    Progress *progress;
    size_t done;
    int64_t start, saved;
} Run;

static void run_clear(Run *run)
{
    Analysis *analysis = &run->analysis;
    for (int i = 0; i < analysis->spec.tested->jobs; i++) {
        forked_free(analysis->runners[i]);
        fork_servers_free(analysis->servers[i]);
    }
    suite_taps_free(analysis->taps);
    tap_log_free(analysis->probed);
    session_free(analysis->session);
    store_close(run->memory);
    g_mutex_clear(&analysis->lock);
    arena_clear(&analysis->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static GHashTable *new_table(Arena *arena, GHashFunc hash, GEqualFunc equal)
{
    return arena_own(arena, g_hash_table_new(hash, equal), (GDestroyNotify)g_hash_table_unref);
}

static bool start(Analysis *analysis, GError **error)
{
    Arena *arena = &analysis->arena;
    const Settings *tested = analysis->spec.tested;
    /* Forked runs share their seed, so a test that depends on it would fail again and again after a restart.
     */
    g_setenv("PYTHONHASHSEED", "0", FALSE);
    g_mutex_init(&analysis->lock);
    analysis->jobs = tested->jobs;
    analysis->tests = arena_list(arena);
    analysis->mutants = arena_list(arena);
    analysis->notes = arena_list(arena);
    analysis->tests_by_name = new_table(arena, g_str_hash, g_str_equal);
    analysis->records = new_table(arena, NULL, NULL);
    analysis->controls = new_table(arena, NULL, NULL);
    analysis->runners = arena_new(arena, ForkedRunner *, tested->jobs);
    analysis->servers = arena_new(arena, ForkServers *, tested->jobs);
    for (int i = 0; i < tested->jobs; i++) {
        analysis->runners[i] = forked_new();
        analysis->servers[i] = fork_servers_new();
    }
    if (!gather_check(analysis->spec.settings, error) || !(analysis->session = session_open(tested, error)) ||
        !(analysis->taps =
              suite_taps_new(analysis->session, tested, &(TapLogSpec){.mode = TAP_NOTHING}, error)))
        return false;
    Worker *worker = session_worker(analysis->session, 0, error);
    Db *db = worker ? db_copy_connection(worker_copy(worker), error) : NULL;
    DbSchema *schema = db ? db_read_schema(db, error) : NULL;
    analysis->schema = schema ? arena_own(arena, schema, (GDestroyNotify)db_schema_free) : NULL;
    return schema && db_copy_reset(worker_copy(worker), error);
}

/* A memory that cannot be read is only a lost shortcut. */
static size_t recall(Run *run, uint64_t version)
{
    Analysis *analysis = &run->analysis;
    GHashTable *known = new_table(&analysis->arena, g_str_hash, g_str_equal);
    const GPtrArray *old = store_mutants(run->memory, &analysis->arena);
    FOR_EACH(StoreMutant, record, old)
        g_hash_table_insert(known, (void *)record->id, record);
    size_t reused = 0;
    FOR_EACH(Mutant, mutant, analysis->mutants) {
        StoreMutant *record = &mutant->record;
        record->version = version;
        FOR_EACH(const char, name, record->tests)
            record->version = random_stream(record->version, name);
        const StoreMutant *before = g_hash_table_lookup(known, record->id);
        if (before && before->killers->len)
            mutant->last_killer = analysis_test(analysis, before->killers->pdata[0]);
        if (!before || !version || analysis->spec.settings->fresh || before->version != record->version ||
            record->verdict == MUTANT_DISMISSED)
            continue;
        reused += !mutant->is_judged;
        mutant->is_judged = true;
        record->verdict = before->verdict;
        record->note = before->note;
        record->rows = before->rows;
        record->killers = before->killers;
    }
    return reused;
}

static bool remember(Run *run, const Mutant *mutant, GError **error)
{
    /* This halts once a signal has come: a test that then lost its database has killed nothing. */
    g_rec_mutex_locker_free(cleanup_hold());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->analysis.lock);
    StoreMutant record = mutant->record;
    record.tests = NULL;
    store_add_mutant(run->memory, &record);
    int64_t now = g_get_monotonic_time();
    size_t left = run->queue->len - ++run->done;
    int64_t seconds = (now - run->start) * (int64_t)left / (int64_t)run->done / G_USEC_PER_SEC + 1;
    g_autofree char *label = g_strdup_printf("%zu of %u mutants, %d:%02d left", run->done, run->queue->len,
                                             (int)(seconds / 60), (int)(seconds % 60));
    progress_advance(run->progress, label, 1);
    if (left && now - run->saved < SAVE_MILLISECONDS * G_TIME_SPAN_MILLISECOND)
        return true;
    run->saved = now;
    return store_commit(run->memory, error);
}

static bool judge_next(Worker *worker, size_t index, void *data, GError **error)
{
    Run *run = data;
    Mutant *mutant = run->queue->pdata[index];
    return judge_mutant(&run->analysis, worker, mutant, error) && remember(run, mutant, error);
}

static bool explain_next(Worker *worker, size_t index, void *data, GError **error)
{
    Run *run = data;
    Mutant *mutant = run->queue->pdata[index];
    mutant->record.rows = ""; /* so that a search in vain is not made again */
    return FROM_MODULE("solver", witness_find)(&run->analysis, worker, mutant, error) &&
           remember(run, mutant, error);
}

static bool work_off(Run *run, SessionTask task, bool is_alone, GError **error)
{
    Session *session = run->analysis.session;
    g_autoptr(Progress) progress = run->progress = progress_new(run->queue->len);
    run->done = 0;
    run->start = g_get_monotonic_time();
    bool worked = is_alone || session_each(session, run->queue->len, task, run, error);
    for (guint i = 0; is_alone && worked && i < run->queue->len; i++) {
        Worker *worker = session_worker(session, 0, error);
        worked = worker && task(worker, i, run, error);
    }
    g_ptr_array_set_size(run->queue, 0);
    return worked;
}

static bool rests_on_doubt(const Analysis *analysis, const Mutant *mutant)
{
    for (guint i = 0; mutant->record.killers && i < mutant->record.killers->len; i++) {
        const Test *test = analysis_test(analysis, mutant->record.killers->pdata[i]);
        if (test && (test->is_doubted || test->flaw))
            return true;
    }
    FOR_EACH(const char, name, mutant->record.tests)
        if (!analysis_test(analysis, name)->flaw)
            return false;
    return mutant->record.verdict == MUTANT_SURVIVED && mutant->record.tests->len;
}

/* A test that is seldom flaky gets through the baseline. Its kills are then judged anew. */
static bool judge_all(Run *run, GError **error)
{
    Analysis *analysis = &run->analysis;
    FOR_EACH(Mutant, mutant, analysis->mutants)
        if (!mutant->is_judged)
            g_ptr_array_add(run->queue, mutant);
    if (!work_off(run, judge_next, analysis->jobs == 1, error) || !baseline_try_doubted(analysis, error))
        return false;
    FOR_EACH(Mutant, mutant, analysis->mutants)
        if (rests_on_doubt(analysis, mutant))
            g_ptr_array_add(run->queue, mutant);
    return work_off(run, judge_next, analysis->jobs == 1, error) && baseline_name_flaws(analysis, error);
}

/* Tests were run in the order of their times, which changes from run to run. */
static int by_test_order(const void *a, const void *b, void *analysis)
{
    const Test *one = analysis_test(analysis, *(char *const *)a),
               *other = analysis_test(analysis, *(char *const *)b);
    return one && other ? (one->index > other->index) - (one->index < other->index) : 0;
}

static void save(Analysis *analysis)
{
    GPtrArray *records = arena_list(&analysis->arena);
    FOR_EACH(Mutant, mutant, analysis->mutants) {
        if (mutant->record.verdict != MUTANT_SURVIVED)
            mutant->record.tests = NULL;
        if (mutant->record.killers)
            g_ptr_array_sort_with_data(mutant->record.killers, by_test_order, analysis);
        g_ptr_array_add(records, &mutant->record);
    }
    store_set_mutants(analysis->spec.store, records, analysis->notes);
}

/* The first in the order in which the report shows them. */
static bool explain_survivors(Run *run, GError **error)
{
    Analysis *analysis = &run->analysis;
    GHashTable *by_id = new_table(&analysis->arena, g_str_hash, g_str_equal);
    FOR_EACH(Mutant, mutant, analysis->mutants)
        g_hash_table_insert(by_id, (void *)mutant->record.id, mutant);
    const GPtrArray *records = store_mutants(analysis->spec.store, &analysis->arena);
    int64_t count = 0;
    FOR_EACH(const StoreMutant, record, records) {
        Mutant *mutant = g_hash_table_lookup(by_id, record->id);
        if (mutant && mutant->sql && record->verdict == MUTANT_SURVIVED &&
            count++ < analysis->spec.settings->explained && !record->rows)
            g_ptr_array_add(run->queue, mutant);
    }
    g_autoptr(GPtrArray) explained = g_ptr_array_copy(run->queue, NULL, NULL);
    if (!work_off(run, explain_next, false, error))
        return false;
    FOR_EACH(const Mutant, mutant, explained)
        store_add_mutant(analysis->spec.store, &mutant->record);
    return true;
}

bool mutate(const MutateSpec *spec, size_t *reused, GError **error)
{
    g_auto(Run) run = {.analysis.spec = *spec};
    Analysis *analysis = &run.analysis;
    if (!start(analysis, error))
        return false;
    uint64_t version = version_of(analysis, session_worker(analysis->session, 0, NULL));
    if (!baseline_run(analysis, error) || !((run.memory = store_open(spec->memory, true, NULL)) ||
                                            (run.memory = store_create(spec->memory, error))))
        return false;
    gather_mutants(analysis);
    *reused = recall(&run, version);
    run.queue = arena_list(&analysis->arena);
    if (!judge_all(&run, error))
        return false;
    save(analysis);
    return explain_survivors(&run, error);
}
