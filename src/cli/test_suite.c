#include "cli/test_suite.h"

#include "cli/arguments.h"
#include "cli/gates.h"
#include "cli/shard_facts.h"
#include "cli/terminal.h"
#include "cli/test_cases.h"
#include "report/report.h"
#include "report/tests.h"
#include "store/c_code.h"
#include "store/whole.h"

SuiteTaps *test_taps_new(const Settings *settings, Session *session, GError **error)
{
    TapLogSpec log = {settings->no_rules ? TAP_STATEMENTS : TAP_RULES, .ignore = settings->ignore};
    return suite_taps_new(session, settings, &log, error);
}

static bool is_partial(const Settings *settings, Store *store)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *tests = store_tests(store, &arena);
    FOR_EACH(const StoreTest, test, tests)
        if (settings->fail_fast && outcome_is_failure(test->outcome))
            return true;
    return settings->tests || (!settings->command && settings->filter->len);
}

bool test_save(const Settings *settings, Session *session, SuiteTaps *taps, CCoverage *code, double seconds,
               Store *store, GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    tap_log_save(suite_taps_log(taps), store);
    c_coverage_save(code, store);
    store_keep_c_sources(store);
    store_set_run(store, &(StoreRun){folder, settings->arguments, db_dialect_name(session_dialect(session)),
                                     settings->shard, settings->shard_count, seconds});
    if (is_partial(settings, store))
        store_mark_partial(store);
    g_autofree char *path = store_path(settings->shard, settings->shard_count);
    return shard_note_test(settings, session, store, error) && store_commit_run(store, path, error);
}

void test_warn_of_bypass(const char *bypass)
{
    if (bypass)
        terminal_print(stderr, STYLE_WARNING, "warning: %s\n", bypass);
}

static bool check_usage(const Settings *settings, GError **error)
{
    static const char *const for_cases[] = {"filter", "accept", "cases", "mask"};
    for (size_t i = 0; i < G_N_ELEMENTS(for_cases); i++)
        if (arguments_typed(settings, for_cases[i]))
            return error_set(error, ERROR_INPUT, "--%s is for case files, not for a command after --",
                             for_cases[i]);
    return !settings->operands->len ||
           error_set(error, ERROR_INPUT, "name case files or a command after --, not both");
}

static bool check_order(const GPtrArray *names, const SuiteResult *result, GError **error)
{
    g_autoptr(GHashTable) ran = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const StoreTest, test, result->tests)
        g_hash_table_add(ran, (void *)test->name);
    FOR_EACH(const char, name, names)
        if (!g_hash_table_contains(ran, name))
            return error_set(
                error, ERROR_INPUT,
                "--tests: the command ran no test named \"%s\"; names are those of \"dbassay report --json\"",
                name);
    return true;
}

static void print_summary(const Settings *settings, Store *store, const SuiteResult *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (settings->json) {
        report_summary_json(store, text);
        fputs(text->str, stdout);
        return;
    }
    Tally tally = {0};
    FOR_EACH(const StoreTest, test, result->tests) {
        tally_add(&tally, test);
        if (outcome_is_failure(test->outcome)) {
            report_test_heading(text, test);
            report_test_details(text, test);
        }
    }
    tally_append(text, &tally);
    g_string_append_printf(text, " (%.2f s)\n", result->seconds);
    report_sql_total(store, text);
    report_c_total(store, text);
    fputs(text->str, stdout);
}

static bool fail_silent(const SuiteResult *result, GError **error)
{
    if (result->passed)
        return error_set(error, ERROR_FAILURE, "no SQL was seen: %s", result->seen->silence);
    const StoreTest *failed = NULL;
    FOR_EACH(const StoreTest, test, result->tests)
        failed = !failed && outcome_is_failure(test->outcome) ? test : failed;
    return error_set(error, ERROR_FAILURE,
                     "%s %s, and no SQL was seen.\nIf it passes without dbassay: %s.\nA suite that runs sudo "
                     "or a snap needs DBASSAY_GUARD=off",
                     failed ? failed->name : "the command", result->timed_out ? "ran out of time" : "failed",
                     result->seen->silence);
}

ExitStatus test_suite_run(const Settings *settings, GError **error)
{
    g_auto(Arena) arena = {0};
    SuiteSpec spec = {settings->command, settings->each, .stops_at_failure = settings->fail_fast,
                      .shows_output = true,
                      .time_limit = arguments_typed(settings, "timeout") ? settings->timeout : 0};
    if (!check_usage(settings, error) || !test_read_choice(settings, &spec, &arena, error))
        return EXIT_USAGE;
    g_autofree char *path = store_path(settings->shard, settings->shard_count);
    g_autoptr(Session) session = session_open(settings, error);
    g_autoptr(SuiteTaps) taps = session ? test_taps_new(settings, session, error) : NULL;
    Worker *worker = taps ? session_worker(session, 0, error) : NULL;
    Tap *tap = worker ? suite_tap(taps, worker, error) : NULL;
    g_auto(SuiteResult) result = {0};
    g_autoptr(CCoverage) code = c_coverage_new(!settings->no_paths);
    g_auto(GStrv) environment = tap ? c_coverage_environment(code, tap) : NULL;
    spec.environment = (const char *const *)environment;
    if (!tap || !suite_run(worker, tap, &spec, &result, error))
        return EXIT_TROUBLE;
    bool has_c = c_coverage_collect(code, tap);
    test_warn_of_bypass(result.seen->bypass);
    /* A shard or a choice has only some of the tests, and perhaps none that runs SQL. */
    bool is_shard = settings->shard_count > 1 && result.seen->tests->len;
    bool may_be_silent = (is_shard || settings->tests) && result.passed;
    if ((settings->tests && !settings->order && result.passed && !is_shard &&
         !check_order(spec.tests, &result, error)) ||
        (!result.seen->statements && !has_c && !may_be_silent && !fail_silent(&result, error)))
        return EXIT_TROUBLE;
    g_autoptr(Store) store = store_create(path, error);
    if (!store)
        return EXIT_TROUBLE;
    FOR_EACH(const StoreTest, test, result.tests)
        store_add_test(store, test);
    if (!test_save(settings, session, taps, code, result.seconds, store, error))
        return EXIT_TROUBLE;
    print_summary(settings, store, &result);
    ExitStatus status = gates_check(settings, store, error);
    return status == EXIT_CLEAN && !result.passed ? EXIT_FINDINGS : status;
}
