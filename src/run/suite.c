#include "base/cleanup.h"
#include "run/suite_runners.h"
#include "run/worker.h"

#include <stdio.h>

enum { OUTPUT_LIMIT = 16 << 20, KEPT_OUTPUT = 4000, AUTOMAKE_SKIP = 77 };

typedef struct {
    Tap *tap;
    const SuiteSpec *spec;
    SuiteResult *result;
    GPtrArray *environment;
    int64_t start;
    int status; /* of the last command that failed */
} Suite;

static double seconds_since(int64_t start)
{
    return (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
}

static void add_all(GPtrArray *list, const char *const *items, Arena *arena)
{
    for (; items && *items; items++)
        g_ptr_array_add(list, arena_strdup(arena, *items));
}

/* With no database of ours, the suite's own variables stay: its SQLite files are redirected anyway. */
static bool add_address(Suite *suite, Worker *worker, GError **error)
{
    const Settings *settings = worker->settings;
    const char *theirs = g_getenv("DATABASE_URL");
    if (settings->db || settings->schema->len || settings->engine || settings->scratch ||
        settings->env->len) {
        g_auto(GStrv) address = worker_environment(worker, tap_address(suite->tap), error);
        add_all(suite->environment, (const char *const *)address, &suite->result->arena);
        return address;
    }
    return !theirs || !strstr(theirs, "://") || g_str_has_prefix(theirs, "sqlite") ||
           g_str_has_prefix(theirs, "file") ||
           error_set(error, ERROR_INPUT,
                     "DATABASE_URL names a server, which the suite would reach unwatched; add --db "
                     "\"$DATABASE_URL\" "
                     "to run it on a private copy, or unset it");
}

/* Puts the names, unless NULL, in a file that the variable tells of. */
static bool add_names(Suite *suite, const char *variable, const GPtrArray *list, GError **error)
{
    Arena *arena = &suite->result->arena;
    if (!list) {
        g_ptr_array_add(suite->environment, (void *)variable);
        return true;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH(const char, name, list)
        g_string_append_printf(names, "%s\n", name);
    const char *path = arena_printf(arena, "%s/%s", tap_folder(suite->tap), variable);
    g_ptr_array_add(suite->environment, arena_printf(arena, "%s=%s", variable, path));
    remove(path); /* GLib 2.74 would not shorten it */
    return g_file_set_contents_full(path, names->str, (gssize)names->len, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error);
}

static bool add_choice(Suite *suite, GError **error)
{
    const SuiteSpec *spec = suite->spec;
    return add_names(suite, "DBASSAY_TESTS", spec->runs_others_first ? NULL : spec->tests, error) &&
           add_names(suite, "DBASSAY_ORDER", spec->runs_others_first ? spec->tests : NULL, error) &&
           add_names(suite, "DBASSAY_SKIP", spec->skipped, error);
}

static bool should_stop(void *data)
{
    const Suite *suite = data;
    return tap_read_marks(suite->tap) && suite->spec->stops_at_failure;
}

static const char *end_of(const ProcessResult *process, Arena *arena)
{
    const GString *out = process->out, *err = process->err;
    g_autofree char *both = g_strconcat(out->str + out->len - MIN(out->len, KEPT_OUTPUT),
                                        err->str + err->len - MIN(err->len, KEPT_OUTPUT), NULL);
    return arena_own(arena, g_strchomp(g_utf8_make_valid(both, -1)), g_free);
}

static void end_test(Suite *suite, const SuiteStep *step, const ProcessResult *process, double seconds)
{
    bool is_skipped = process->status == AUTOMAKE_SKIP ||
                      (!process->status && step->skip_sign &&
                       g_regex_match_simple(step->skip_sign, process->out->str, G_REGEX_RAW, 0));
    const char *outcome = is_skipped ? "skipped" : process->status ? "failed" : "passed";
    if (!is_skipped && process->status) {
        g_auto(GStrv) lines = g_strsplit(suite->result->output, "\n", -1);
        tap_mark(suite->tap, "say 0 its exit status was %d", process->status);
        for (char **line = lines; *line; line++)
            tap_mark(suite->tap, "say 0 %s", *line);
    }
    char time[G_ASCII_DTOSTR_BUF_SIZE];
    tap_mark(suite->tap, "end 0 %s %s", outcome, g_ascii_dtostr(time, sizeof time, seconds));
    if (suite->spec->shows_output)
        g_printerr("%-7s %s\n", outcome, step->name);
}

static bool run_step(Suite *suite, const SuiteStep *step, GError **error)
{
    const SuiteSpec *spec = suite->spec;
    SuiteResult *result = suite->result;
    g_autoptr(GPtrArray) environment = g_ptr_array_new();
    g_ptr_array_extend(environment, suite->environment, NULL, NULL);
    g_ptr_array_add(environment, step->name ? arena_printf(&result->arena, "DBASSAY_TEST=%s", step->name)
                                            : (void *)"DBASSAY_TEST");
    g_ptr_array_add(environment, NULL);
    if (step->name)
        tap_mark(suite->tap, "begin 0 %s", step->name);
    if (step->file)
        tap_mark(suite->tap, "at 0 0 %s", step->file);
    ProcessSpec command = {
        step->argv,
        (const char *const *)environment->pdata,
        spec->folder,
        .time_limit = spec->time_limit > 0 ? MAX(spec->time_limit - seconds_since(suite->start), 1e-3) : 0,
        .output_limit = OUTPUT_LIMIT,
        .shows_output = spec->shows_output && !step->name,
        .should_stop = should_stop,
        .data = suite,
        .before_exec = tap_guard(suite->tap)};
    g_auto(ProcessResult) process = {0};
    int64_t start = g_get_monotonic_time();
    if (!(spec->launch ? spec->launch(&command, &process, spec->data, error)
                       : process_run(&command, &process, error)))
        return false;
    result->output = end_of(&process, &result->arena);
    result->timed_out = process.timed_out;
    if (step->name && !process.timed_out)
        end_test(suite, step, &process, seconds_since(start));
    else
        suite->status = process.status;
    return true;
}

static void blame(const Suite *suite, StoreTest *test)
{
    SuiteResult *result = suite->result;
    test->outcome = result->timed_out ? OUTCOME_TIMED_OUT : OUTCOME_FAILED;
    test->message = result->timed_out
                        ? arena_printf(&result->arena, "it was stopped at the time limit of %g s\n",
                                       suite->spec->time_limit)
                        : arena_printf(&result->arena, "the command ended with status %d\n%s%s",
                                       suite->status, result->output, *result->output ? "\n" : "");
}

static void gather_tests(Suite *suite, const char *whole)
{
    SuiteResult *result = suite->result;
    Arena *arena = &result->arena;
    bool has_failure = tap_read_marks(suite->tap);
    bool was_stopped = has_failure && suite->spec->stops_at_failure;
    bool has_failed = result->timed_out || suite->status, is_explained = has_failure;
    double in_tests = 0;
    FOR_EACH(const TapTest, marked, result->seen->tests) {
        if (marked->was_cut_off && was_stopped && !marked->has_ended)
            continue;
        StoreTest *test = arena_copy(arena, &marked->record, sizeof *test);
        test->name = arena_strdup(arena, test->name);
        test->file = arena_strdup(arena, test->file);
        test->message = test->message ? arena_printf(arena, "%s\n", test->message) : NULL;
        if (marked->was_cut_off && has_failed && !was_stopped) {
            blame(suite, test);
            is_explained = true;
        }
        in_tests += test->cost;
        g_ptr_array_add(result->tests, test);
    }
    bool is_marked = result->seen->tests->len || suite->spec->skipped; /* perhaps all were */
    StoreTest *rest = arena_new(arena, StoreTest, 1);
    *rest = (StoreTest){.name = is_marked ? TAP_FIXTURE : whole,
                        .cost = MAX(result->seconds - in_tests, 0),
                        .is_fixture = is_marked};
    if (has_failed && !is_explained)
        blame(suite, rest);
    g_ptr_array_add(result->tests, rest);
    result->passed = !has_failed && !has_failure;
}

static bool run_steps(Suite *suite, Worker *worker, GError **error)
{
    Arena *arena = &suite->result->arena;
    const GPtrArray *steps = suite_steps(suite->spec, arena, error);
    if (!steps || !add_address(suite, worker, error) || !add_choice(suite, error) ||
        !suite_add_hooks(suite->environment, arena, error))
        return false;
    add_all(suite->environment, tap_environment(suite->tap), arena);
    add_all(suite->environment, suite->spec->environment, arena);
    /* We deal out the steps that are tests, and a runner that has several deals out its own. */
    guint shard = (guint)worker->settings->shard, shards = (guint)worker->settings->shard_count;
    bool are_tests = steps->len && ((const SuiteStep *)steps->pdata[0])->name;
    if (are_tests && steps->len < shards)
        return error_set(error, ERROR_INPUT, "--shard: there are only %u tests; use fewer shards",
                         steps->len);
    g_ptr_array_add(suite->environment, arena_printf(arena, "DBASSAY_SHARD=%u/%u", are_tests ? 1 : shard,
                                                     are_tests ? 1 : shards));
    FOR_EACH(const SuiteStep, step, steps)
        if ((!are_tests || step_at % shards == shard - 1) && !suite->result->timed_out &&
            !should_stop(suite) && !run_step(suite, step, error))
            return false;
    return true;
}

bool suite_run(Worker *worker, Tap *tap, const SuiteSpec *spec, SuiteResult *result, GError **error)
{
    suite_result_clear(result);
    result->tests = arena_list(&result->arena);
    result->output = "";
    const char *whole = arena_own(&result->arena, g_path_get_basename(spec->command[0]), g_free);
    TapRun run = {db_copy_address(worker->copy), spec->mutant, .unmarked = whole};
    if (!tap_begin(tap, &run, error))
        return false;
    Suite suite = {tap, spec, result, arena_list(&result->arena), .start = g_get_monotonic_time()};
    bool ran = run_steps(&suite, worker, error);
    result->seconds = seconds_since(suite.start);
    result->seen = tap_end(tap);
    gather_tests(&suite, whole);
    return ran && (db_copy_reset(worker->copy, NULL) || worker_renew(worker, error));
}

void suite_result_clear(SuiteResult *result)
{
    arena_clear(&result->arena);
    *result = (SuiteResult){0};
}

typedef struct {
    Tap *tap;
    const DbUrl *copy;
} OwnStatement;

static char *observe_case(const Case *test, Db *db, void *data)
{
    const OwnStatement *own = data;
    g_autofree char *bound = case_bind(db->dialect, test->sql, test->params, NULL);
    return bound ? tap_own_statement(own->tap, own->copy, bound) : NULL;
}

bool suite_run_case(Worker *worker, Tap *tap, const Case *test, const char *mutant, const CaseHooks *hooks,
                    CaseResult *result, const TapResult **seen, GError **error)
{
    g_auto(Arena) arena = {0};
    OwnStatement own = {tap, db_copy_address(worker->copy)};
    if (!tap_begin(tap, &(TapRun){own.copy, mutant, .test = test->name}, error))
        return false;
    CaseHooks tapped = hooks ? *hooks : (CaseHooks){0};
    GPtrArray *environment = arena_list(&arena);
    add_all(environment, tap_environment(tap), &arena);
    g_ptr_array_add(environment, arena_printf(&arena, "DBASSAY_TEST=%s", test->name));
    add_all(environment, tapped.environment, &arena);
    g_ptr_array_add(environment, NULL);
    tapped.environment = (const char *const *)environment->pdata;
    tapped.address = test->sql ? NULL : tap_address(tap);
    tapped.rewrite = observe_case;
    tapped.data = &own;
    tapped.before_exec = tap_guard(tap);
    bool ran = worker_run_case(worker, test, &tapped, result, error);
    const TapResult *ended = tap_end(tap);
    if (seen)
        *seen = ended;
    return ran;
}
