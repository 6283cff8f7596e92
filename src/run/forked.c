/* Orders and answers are single bytes, in two named pipes. runtime/runners/dbassay_fork.py is the other end.
 */
#include "run/forked.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WATCH_MILLISECONDS = 2, ENDED = -1, STOPPED = -2, LATE = -3, KILLED_STATUS = 137 };

struct ForkedRunner {
    Process *process;
    int orders, answers;
    uint64_t setting; /* of the environment that the process has */
    bool was_refused;
    Tap *tap; /* of the current run, as is what follows */
    bool is_chosen, is_stale;
};

bool forked_may_work(const Settings *settings, const GPtrArray *tests)
{
    FOR_EACH(const StoreTest, test, tests)
        if (test->file && g_str_has_suffix(test->file, ".py"))
            return !settings->each->len;
    return false;
}

ForkedRunner *forked_new(void)
{
    return g_memdup2(&(ForkedRunner){.orders = -1, .answers = -1}, sizeof(ForkedRunner));
}

void forked_stop(ForkedRunner *runner)
{
    g_clear_pointer(&runner->process, process_stop);
    if (runner->orders >= 0)
        close(runner->orders);
    if (runner->answers >= 0)
        close(runner->answers);
    runner->orders = runner->answers = -1;
}

void forked_free(ForkedRunner *runner)
{
    forked_stop(runner);
    g_free(runner);
}

bool forked_was_refused(const ForkedRunner *runner)
{
    return runner->was_refused;
}

static uint64_t setting_of(const ProcessSpec *spec)
{
    uint64_t hash = 0;
    for (const char *const *variable = spec->environment; *variable; variable++)
        if (!g_str_has_prefix(*variable, "DBASSAY_TESTS"))
            hash = hash * 31 + g_str_hash(*variable);
    return hash;
}

/* The next answer, or why there is none. */
static int await(ForkedRunner *runner, const ProcessSpec *spec)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)(spec->time_limit * G_TIME_SPAN_SECOND);
    for (uint8_t answer;;) {
        if (poll(&(struct pollfd){runner->answers, POLLIN, 0}, 1, WATCH_MILLISECONDS) > 0 &&
            read(runner->answers, &answer, 1) == 1)
            return answer;
        if (!process_is_running(runner->process))
            return ENDED;
        if (spec->should_stop && spec->should_stop(spec->data))
            return STOPPED;
        if (spec->time_limit > 0 && g_get_monotonic_time() > deadline)
            return LATE;
    }
}

static int open_pipe(const char *path)
{
    unlink(path);
    return mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

static bool start(const ProcessSpec *spec, ProcessResult *result, void *data, GError **error)
{
    ForkedRunner *runner = data;
    *result = (ProcessResult){.out = g_string_new(NULL), .err = g_string_new(NULL)};
    g_auto(Arena) arena = {0};
    const char *path = arena_printf(&arena, "%s/orders", tap_folder(runner->tap)),
               *plugins = g_getenv("PYTEST_PLUGINS");
    if ((runner->orders = open_pipe(path)) < 0 ||
        (runner->answers = open_pipe(arena_printf(&arena, "%s-answers", path))) < 0)
        return error_set(error, ERROR_FAILURE, "cannot make %s: %s", path, g_strerror(errno));
    GPtrArray *environment = arena_list(&arena);
    for (const char *const *variable = spec->environment; *variable; variable++)
        g_ptr_array_add(environment, (void *)*variable);
    g_ptr_array_add(environment, arena_printf(&arena, "DBASSAY_FORKS=%s", path));
    g_ptr_array_add(environment, arena_printf(&arena, "PYTEST_PLUGINS=dbassay_fork%s%s", plugins ? "," : "",
                                              plugins ? plugins : ""));
    g_ptr_array_add(environment, NULL);
    ProcessSpec server = {spec->argv, (const char *const *)environment->pdata, spec->folder,
                          .before_exec = spec->before_exec};
    runner->setting = setting_of(spec);
    tap_mark(runner->tap, "begin 0 " FORKED_START_UP);
    if (!(runner->process = process_start(&server, "/dev/null", error)))
        return false;
    runner->was_refused = await(runner, &server) != 'y';
    if (runner->was_refused)
        forked_stop(runner);
    return true;
}

static bool order(const ForkedRunner *runner, char letter, GError **error)
{
    return write(runner->orders, &letter, 1) == 1 ||
           error_set(error, ERROR_FAILURE, "cannot reach the suite's process: %s", g_strerror(errno));
}

static bool run_child(const ProcessSpec *spec, ProcessResult *result, void *data, GError **error)
{
    ForkedRunner *runner = data;
    *result = (ProcessResult){.out = g_string_new(NULL), .err = g_string_new(NULL)};
    if ((runner->is_stale = runner->setting != setting_of(spec)))
        return true;
    if (!order(runner, runner->is_chosen ? 'c' : 'a', error))
        return false;
    int answer = await(runner, spec);
    if (answer == STOPPED || answer == LATE) {
        if (!order(runner, 'k', error))
            return false;
        await(runner, &(ProcessSpec){0});
    }
    runner->is_stale = answer == ENDED;
    result->timed_out = answer == LATE;
    result->status = answer < 0 ? KILLED_STATUS : answer;
    return true;
}

bool forked_run(ForkedRunner *runner, Worker *worker, Tap *tap, const SuiteSpec *spec, SuiteResult *result,
                GError **error)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    SuiteSpec starter = {spec->command, .folder = spec->folder, .environment = spec->environment,
                         .tests = none, .launch = start,        .data = runner};
    SuiteSpec child = *spec;
    child.launch = run_child;
    child.data = runner;
    runner->tap = tap;
    runner->is_chosen = spec->tests;
    /* A process that has ended, or has an old address, gets one more start. */
    for (int round = 0; round < 2 && !runner->was_refused; round++) {
        bool was_started = !runner->process;
        if (was_started && !suite_run(worker, tap, &starter, result, error))
            return false;
        if (was_started && result->seen->bypass)
            return true;
        if (runner->process && !suite_run(worker, tap, &child, result, error))
            return false;
        if (runner->process && !runner->is_stale)
            return true;
        forked_stop(runner);
    }
    runner->was_refused = true;
    return suite_run(worker, tap, spec, result, error);
}
