/* Child processes and cleanups. With an argument, this program plays a dbassay that gets that signal. */
#include "support/test.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "base/process.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const SLEEPER[] = {"sleep", "60", NULL};

static void run(const ProcessSpec *spec, ProcessResult *result)
{
    g_autoptr(GError) error = NULL;
    process_run(spec, result, &error);
    assert_no_error(error);
}

static void passes_input_environment_and_folder(G_GNUC_UNUSED void **state)
{
    g_setenv("DROPPED", "here", TRUE);
    g_autofree char *input = g_strnfill(1 << 20, 'x');
    g_auto(ProcessResult) result = {0};
    run(&(ProcessSpec){.argv =
                           (const char *[]){"sh", "-c", "cat; echo \"$ADDED,$DROPPED,$PWD,$0\" >&2; exit 7",
                                            "$(a b)", NULL},
                       .environment = (const char *[]){"ADDED=a=b", "DROPPED", NULL},
                       .folder = "/",
                       .input = input},
        &result);
    assert_int_equal(result.status, 7);
    assert_string_equal(result.out->str, input);
    assert_string_equal(result.err->str, "a=b,,/,$(a b)\n");
}

static void never_runs_an_unprivileged_child_as_root(G_GNUC_UNUSED void **state)
{
    g_auto(ProcessResult) result = {0};
    run(&(ProcessSpec){.argv = (const char *[]){"id", "-u", NULL}, .unprivileged = true}, &result);
    assert_int_equal(result.status, 0);
    assert_string_not_equal(result.out->str, "0\n");
}

static void names_a_missing_program(G_GNUC_UNUSED void **state)
{
    g_autoptr(GError) error = NULL;
    g_auto(ProcessResult) result = {0};
    assert_false(
        process_run(&(ProcessSpec){.argv = (const char *[]){"dbassay-no-such", NULL}}, &result, &error));
    assert_true(error_is(error, ERROR_FAILURE));
    assert_contains(error->message, "cannot start dbassay-no-such");
}

static void a_child_never_starts_without_its_streams(G_GNUC_UNUSED void **state)
{
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    bool has_started = false;
    for (rlim_t most = 0; !has_started && most < usual.rlim_cur; most++) {
        g_auto(ProcessResult) result = {0};
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, usual.rlim_max});
        has_started = process_run(
            &(ProcessSpec){.argv = (const char *[]){"sh", "-c", "echo a; echo b >&2", NULL}}, &result, NULL);
        setrlimit(RLIMIT_NOFILE, &usual);
        if (has_started)
            assert_true(g_str_equal(result.out->str, "a\n") && g_str_equal(result.err->str, "b\n"));
    }
    assert_true(has_started);
}

static void say(void *text)
{
    dprintf(STDOUT_FILENO, "%s", (const char *)text);
}

static int play_victim(int signal_number)
{
    signal(signal_number, SIG_DFL);
    cleanup_watch_signals();
    TempFolder *folder = temp_folder_new(NULL);
    g_autofree char *log = g_build_filename(temp_folder_path(folder), "log", NULL);
    Process *server = process_start(
        &(ProcessSpec){.argv = SLEEPER, .unprivileged = true, .stop_signal = SIGTERM}, log, NULL);
    if (!server || !process_is_running(server))
        return 1;
    cleanup_add(say, (char *)"older");
    cleanup_cancel(cleanup_add(say, (char *)"cancelled "));
    cleanup_run(cleanup_add(say, (char *)"early "));
    cleanup_add(say, (char *)"newer ");
    kill(getpid(), signal_number);
    return pause();
}

static void run_victim(const TempFolder *place, int signal_number, const char *output)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *number = g_strdup_printf("%d", signal_number);
    g_autofree char *variable = g_strconcat("TMPDIR=", temp_folder_path(place), NULL);
    g_auto(ProcessResult) result = {0};
    run(&(ProcessSpec){.argv = (const char *[]){self, number, NULL},
                       .environment = (const char *[]){variable, NULL}},
        &result);
    assert_int_equal(result.status, 128 + signal_number);
    assert_string_equal(result.out->str, output);
}

static int count_entries(const TempFolder *place)
{
    g_autoptr(GDir) listing = g_dir_open(temp_folder_path(place), 0, NULL);
    int count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void nothing_outlives_a_signal(G_GNUC_UNUSED void **state)
{
    g_autoptr(TempFolder) place = temp_folder_new(NULL);
    /* Orphans become our children, so we see how they end. */
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    run_victim(place, SIGKILL, "early ");
    int status = 0;
    assert_true(wait(&status) > 0);
    assert_int_equal(WTERMSIG(status), SIGTERM);
    assert_int_equal(count_entries(place), 1);

    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        run_victim(place, signals[i], "early newer older");
        assert_int_equal(count_entries(place), 0);
        assert_int_equal(wait(NULL), -1);
    }
}

static void removal_spares_live_folders_and_what_links_lead_to(G_GNUC_UNUSED void **state)
{
    g_autoptr(TempFolder) kept = temp_folder_new(NULL);
    g_autofree char *file = g_build_filename(temp_folder_path(kept), "file", NULL);
    assert_true(g_file_set_contents(file, "", 0, NULL));
    TempFolder *doomed = temp_folder_new(NULL);
    g_autofree char *path = g_strdup(temp_folder_path(doomed)),
                    *inner = g_build_filename(path, "a", "b", NULL);
    g_autofree char *link = g_build_filename(inner, "link", NULL);
    assert_int_equal(g_mkdir_with_parents(inner, 0700), 0);
    assert_int_equal(symlink(temp_folder_path(kept), link), 0);
    temp_folder_free(doomed);
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
    assert_int_equal(count_entries(kept), 1);
}

/* The first is cut short, and the second ends by itself. */
static void a_child_with_a_session_of_its_own_is_killed_too(G_GNUC_UNUSED void **state)
{
    static const char *const scripts[] = {"env -i setsid sh -c 'echo $$; exec sleep 60 >&- 2>&-'; sleep 60",
                                          "(setsid sh -c 'echo $$; exec sleep 60' &) | head -1"};
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_auto(ProcessResult) result = {0};
        run(&(ProcessSpec){(const char *[]){"sh", "-c", scripts[i], NULL}, .time_limit = i ? 0 : 2}, &result);
        int status = 0;
        pid_t stray = (pid_t)g_ascii_strtoll(result.out->str, NULL, 10);
        assert_int_equal(waitpid(stray, &status, 0), stray);
        assert_int_equal(WTERMSIG(status), SIGKILL);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return play_victim((int)g_ascii_strtoll(argv[1], NULL, 10));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_input_environment_and_folder),
        cmocka_unit_test(never_runs_an_unprivileged_child_as_root),
        cmocka_unit_test(names_a_missing_program),
        cmocka_unit_test(a_child_never_starts_without_its_streams),
        cmocka_unit_test(nothing_outlives_a_signal),
        cmocka_unit_test(a_child_with_a_session_of_its_own_is_killed_too),
        cmocka_unit_test(removal_spares_live_folders_and_what_links_lead_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
