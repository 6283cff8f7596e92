#include "base/progress.h"
#include "cases/accept.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/gates.h"
#include "cli/terminal.h"
#include "cli/test_cases.h"
#include "cli/test_suite.h"
#include "report/report.h"
#include "report/tests.h"
#include "sql/format.h"
#include "store/mentions.h"

#include <unistd.h>

typedef struct {
    CaseResult result;
    CaseAcceptance acceptance;
    bool done;
} Slot;

typedef struct {
    const Settings *settings;
    GPtrArray *cases;
    Slot *slots;
    Store *store;
    SuiteTaps *taps;
    CCoverage *code;
    Progress *progress;
    GMutex lock; /* for what follows, and for each slot's `done` */
    size_t recorded, accepted;
    Tally tally;
    const char *bypass;
    Arena arena;
} TestRun;

static void test_run_clear(TestRun *run)
{
    for (guint i = 0; run->slots && i < run->cases->len; i++)
        case_result_clear(&run->slots[i].result);
    store_close(run->store);
    g_mutex_clear(&run->lock);
    arena_clear(&run->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestRun, test_run_clear)

static void print_failure(const StoreTest *record, const char *rerun)
{
    g_autoptr(GString) text = g_string_new(NULL);
    report_test_heading(text, record);
    if (isatty(STDOUT_FILENO))
        fputs("\r\033[K", stdout); /* the progress bar */
    terminal_print(stdout, STYLE_BAD, "%s", text->str);
    report_test_details(g_string_truncate(text, 0), record);
    fputs(text->str, stdout);
    terminal_print(stdout, STYLE_FAINT, "  rerun: %s\n\n", rerun);
    fflush(stdout);
}

/* The tap does not see what a case sets up and checks. */
static void record_mentions(const TestRun *run, const Case *test, SqlDialect dialect)
{
    Store *store = run->store;
    g_autoptr(GString) text = g_string_new(NULL);
    CASE_EACH(const CaseGiven, given, test->given) {
        if (!given->sql)
            sql_append_name(g_string_assign(text, "INSERT INTO "), dialect, given->table);
        store_add_mention(store, MENTION_TEST, test->name, given->sql ? given->sql : text->str);
    }
    const GPtrArray *lists[] = {test->preconditions, test->postconditions, test->invariants};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        CASE_EACH(const CaseCondition, condition, lists[i])
            store_add_mention(store, MENTION_TEST, test->name, condition->sql);
    FOR_EACH(const Invariant, invariant, run->settings->invariants)
        store_add_mention(store, MENTION_TEST, test->name, invariant->sql);
}

static void record_result(TestRun *run, const Case *test, Slot *slot)
{
    CaseResult *result = &slot->result;
    StoreTest record = {0,
                        test->name,
                        test->file,
                        test->line,
                        result->outcome,
                        result->seconds,
                        result->message,
                        result->diff,
                        false};
    if (outcome_is_failure(result->outcome)) {
        g_autofree char *rerun = test_cases_rerun(run->settings, test);
        if (!run->settings->json)
            print_failure(&record, rerun);
        record.message = arena_printf(&result->arena, "%srerun: %s\n", result->message, rerun);
    }
    tally_add(&run->tally, &record);
    store_add_test(run->store, &record);
    case_result_clear(result);
}

/* In the order of the files, whichever case ends first. */
static void record_finished(TestRun *run)
{
    for (; run->recorded < run->cases->len && run->slots[run->recorded].done; run->recorded++)
        record_result(run, run->cases->pdata[run->recorded], &run->slots[run->recorded]);
}

static bool can_accept(const CaseResult *result)
{
    return (result->outcome == OUTCOME_PASSED || result->outcome == OUTCOME_FAILED) &&
           !(result->unmet & CASE_CONDITIONS);
}

/* Another program may use the real database meanwhile. But if the case left no trace on its copy either, it
 * probably ran there: it proves nothing, and the next cases would do more harm. */
static bool break_if_astray(const Case *test, const TapResult *seen, CaseResult *result)
{
    if (!seen->bypass || seen->statements || result->changed_rows || test->sql || test->skip)
        return false;
    result->outcome = OUTCOME_BROKEN;
    result->message = arena_printf(
        &result->arena, "it seems to have gone to your own database, so no more cases are started\n"
                        "have it read DATABASE_URL, or stop the other program that uses that database\n");
    return true;
}

static bool run_case(Worker *worker, size_t index, void *data, GError **error)
{
    TestRun *run = data;
    const Settings *settings = run->settings;
    Slot *slot = &run->slots[index];
    Tap *tap = suite_tap(run->taps, worker, error);
    g_auto(GStrv) environment = tap ? c_coverage_environment(run->code, tap) : NULL;
    CaseHooks hooks = {(const char *const *)environment, .observe = settings->accept, .keeps_met = true};
    const TapResult *seen;
    if (!tap ||
        !suite_run_case(worker, tap, run->cases->pdata[index], NULL, &hooks, &slot->result, &seen, error))
        return false;
    c_coverage_collect(run->code, tap);
    bool astray = break_if_astray(run->cases->pdata[index], seen, &slot->result);
    bool fails = outcome_is_failure(slot->result.outcome) && !(settings->accept && can_accept(&slot->result));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    slot->done = true;
    run->bypass = run->bypass ? run->bypass : arena_strdup(&run->arena, seen->bypass);
    if (!settings->accept)
        record_finished(run);
    progress_advance(run->progress, "cases", 1);
    return !astray && !(fails && settings->fail_fast);
}

static void apply_acceptance(TestRun *run, Slot *slot)
{
    CaseResult *result = &slot->result;
    if (slot->acceptance.written) {
        run->accepted++;
        result->outcome = OUTCOME_PASSED;
        result->message = result->diff = NULL;
    } else if (slot->acceptance.refusal || (result->unmet & CASE_CONDITIONS)) {
        result->outcome = OUTCOME_FAILED;
        result->message =
            arena_printf(&result->arena, "%snot accepted: %s\n", result->message ? result->message : "",
                         slot->acceptance.refusal ? slot->acceptance.refusal : "a condition does not hold");
    }
}

static bool accept_results(TestRun *run, GError **error)
{
    g_autoptr(GPtrArray) of_file = g_ptr_array_new();
    FOR_EACH(const Case, test, run->cases) {
        Slot *slot = &run->slots[test_at];
        slot->acceptance = (CaseAcceptance){test, &slot->result.seen, slot->result.unmet, false, NULL};
        if (slot->done && can_accept(&slot->result))
            g_ptr_array_add(of_file, &slot->acceptance);
        const Case *next = test_at + 1 < run->cases->len ? run->cases->pdata[test_at + 1] : NULL;
        if (of_file->len == 0 || (next && g_str_equal(next->file, test->file)))
            continue;
        if (!cases_accept(test->file, of_file, error))
            return false;
        g_ptr_array_set_size(of_file, 0);
    }
    for (guint i = 0; i < run->cases->len; i++)
        apply_acceptance(run, &run->slots[i]);
    record_finished(run);
    return true;
}

static void print_summary(TestRun *run, double seconds)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (run->settings->json) {
        report_summary_json(run->store, text);
        fputs(text->str, stdout);
        return;
    }
    tally_append(text, &run->tally);
    if (run->recorded < run->cases->len)
        g_string_append_printf(text, ", %zu not run", run->cases->len - run->recorded);
    if (run->settings->accept)
        g_string_append_printf(text, "; new expectations written for %zu", run->accepted);
    terminal_print(stdout, tally_failures(&run->tally) ? STYLE_BAD : STYLE_PLAIN, "%s (%.2f s)\n", text->str,
                   seconds);
    report_sql_total(run->store, g_string_truncate(text, 0));
    report_c_total(run->store, text);
    fputs(text->str, stdout);
}

static bool run_cases(TestRun *run, GError **error)
{
    const Settings *settings = run->settings;
    g_autoptr(GTimer) timer = g_timer_new();
    g_autofree char *path = store_path(settings->shard, settings->shard_count);
    run->cases = test_cases_select(settings, &run->arena, error);
    g_autoptr(Session) session = run->cases ? session_open(settings, error) : NULL;
    g_autoptr(SuiteTaps) taps = run->taps = session ? test_taps_new(settings, session, error) : NULL;
    if (!taps || !(run->store = store_create(path, error)))
        return false;
    g_autoptr(CCoverage) code = run->code = c_coverage_new(!settings->no_paths);
    run->slots = arena_new(&run->arena, Slot, run->cases->len + 1);
    run->progress = progress_new(run->cases->len);
    bool ran = session_each(session, run->cases->len, run_case, run, error);
    progress_free(run->progress);
    if (!ran || (settings->accept && !accept_results(run, error)))
        return false;
    double seconds = g_timer_elapsed(timer, NULL);
    test_warn_of_bypass(run->bypass);
    FOR_EACH(const Case, test, run->cases)
        record_mentions(run, test, session_dialect(session));
    if (!test_save(settings, session, taps, code, seconds, run->store, error))
        return false;
    print_summary(run, seconds);
    return true;
}

static ExitStatus run_test(const Settings *settings, GError **error)
{
    /* Should this shard fail, an earlier run's must not be merged in its place. */
    g_autofree char *earlier = store_path(settings->shard, settings->shard_count);
    if (settings->shard_count > 1)
        remove(earlier);
    if (settings->command)
        return test_suite_run(settings, error);
    if (arguments_typed(settings, "each")) {
        error_set(error, ERROR_INPUT, "--each needs a command after --, such as: -- sh {}");
        return EXIT_USAGE;
    }
    if (settings->accept && settings->shard_count > 1) {
        error_set(error, ERROR_INPUT,
                  "shards would overwrite each other's expectations; run --accept without --shard");
        return EXIT_USAGE;
    }
    g_auto(TestRun) run = {.settings = settings};
    g_mutex_init(&run.lock);
    ExitStatus status = run_cases(&run, error) ? gates_check(settings, run.store, error) : EXIT_TROUBLE;
    return status == EXIT_CLEAN && tally_failures(&run.tally) ? EXIT_FINDINGS : status;
}

static const char *const examples[] = {
    "cases.yaml --db app.db",
    "cases/ --schema migrations/ --engine postgres --shard 1/4",
    "--filter billing --accept",
    "--min 80 -- pytest tests/",
    NULL,
};

const Command test_command = {
    .name = "test",
    .operands = "[CASES.yaml... | -- COMMAND...]",
    .summary = "Run test cases or an existing suite on private copies, and measure SQL coverage",
    .description =
        "Runs each case from the same starting state, on a private copy, and records the run. The state\n"
        "is that of --db, which is only read, or else is generated from the schema. With a COMMAND, runs\n"
        "that suite unchanged, and watches its SQL test by test.",
    .examples = examples,
    .takes_command = true,
    .option_sets =
        OPTIONS_DATABASE | OPTIONS_STATE | OPTIONS_RUN | OPTIONS_TEST | OPTIONS_GATE | OPTIONS_COMMON,
    .run = run_test,
};
