#include "base/process.h"

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <netinet/in.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_PATIENCE_SECONDS = 20, CANNOT_START = 127, WATCH_MILLISECONDS = 10 };

typedef struct {
    uid_t user; /* 0: stay as we are */
    gid_t group;
} Identity;

struct Process {
    GPid id;
    pid_t parent;
    Identity identity;
    int stop_signal;
    ProcessHook before_exec;
    Cleanup *cleanup;
};

/* An open file, or -1. */
typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

static bool unprivileged_identity(Identity *identity, GError **error)
{
    *identity = (Identity){0};
    if (geteuid() != 0)
        return true;
    struct passwd entry, *found = NULL;
    char strings[4096];
    getpwnam_r("nobody", &entry, strings, sizeof strings, &found);
    if (!found)
        return error_set(error, ERROR_FAILURE,
                         "there is no user \"nobody\" to run a server as; do not run as root");
    *identity = (Identity){found->pw_uid, found->pw_gid};
    return true;
}

/* Runs between fork and exec. */
static void prepare_child(void *data)
{
    const Process *process = data;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    signal(process->stop_signal, SIG_DFL);
    /* Ctrl-C then reaches us alone, and we stop things in order. */
    setsid();
    Identity identity = process->identity;
    if (identity.user &&
        (setgroups(0, NULL) != 0 || setgid(identity.group) != 0 || setuid(identity.user) != 0))
        _exit(CANNOT_START);
    if (process->before_exec.run)
        process->before_exec.run(process->before_exec.data);
    /* A change of user clears this setting, so it comes last. */
    if (prctl(PR_SET_PDEATHSIG, process->stop_signal) != 0 || getppid() != process->parent)
        _exit(CANNOT_START);
}

static char **child_environment(const char *const *changes)
{
    char **environment = g_get_environ();
    for (; changes && *changes; changes++) {
        g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
        environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], TRUE)
                               : g_environ_unsetenv(environment, parts[0]);
    }
    return environment;
}

/* Its exit status, or -1 while it runs. The child is not reaped, so its id stays ours to signal. */
static int peek_status(const Process *process, int flags)
{
    siginfo_t info = {0};
    while (waitid(P_PID, (id_t)process->id, &info, WEXITED | WNOWAIT | flags) != 0)
        if (errno != EINTR)
            return CANNOT_START;
    if (info.si_pid == 0)
        return -1;
    return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

bool process_is_running(Process *process)
{
    return peek_status(process, WNOHANG) < 0;
}

static void end_child(void *data)
{
    Process *process = data;
    kill(process->id, process->stop_signal);
    int64_t deadline = g_get_monotonic_time() + STOP_PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    while (process_is_running(process) && g_get_monotonic_time() < deadline)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    kill(-process->id, SIGKILL);
    waitpid(process->id, NULL, 0);
}

static bool cannot_start(const ProcessSpec *spec, const char *cause, GError **error)
{
    return error_set(error, ERROR_FAILURE, "cannot start %s: %s", spec->argv[0], cause);
}

/* A child's input is a file in memory, which unlike a pipe never fills up and blocks us. */
static Descriptor memory_file(const char *text)
{
    Descriptor file = memfd_create("dbassay", MFD_CLOEXEC);
    if (file >= 0 && text && (dprintf(file, "%s", text) < 0 || lseek(file, 0, SEEK_SET) != 0)) {
        close(file);
        return -1;
    }
    return file;
}

static Process *spawn(const ProcessSpec *spec, Descriptor out, Descriptor err, GError **error)
{
    g_auto(Descriptor) in = memory_file(spec->input);
    if (in < 0) {
        cannot_start(spec, g_strerror(errno), error);
        return NULL;
    }
    g_autofree Process *process = g_new0(Process, 1);
    process->parent = getpid();
    process->before_exec = spec->before_exec;
    process->stop_signal = spec->stop_signal ? spec->stop_signal : SIGKILL;
    if (spec->unprivileged && !unprivileged_identity(&process->identity, error))
        return NULL;
    g_auto(GStrv) environment = child_environment(spec->environment);
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_fds(spec->folder, (char **)spec->argv, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, process,
                                &process->id, in, out, err, &cause)) {
        cannot_start(spec, cause->code == G_SPAWN_ERROR_NOENT ? "it is not installed" : cause->message,
                     error);
        return NULL;
    }
    process->cleanup = cleanup_add(end_child, process);
    return g_steal_pointer(&process);
}

void process_stop_gently(Process *process, int signal)
{
    kill(process->id, signal);
    while (process_is_running(process))
        g_usleep(G_TIME_SPAN_MILLISECOND);
    process_stop(process);
}

int process_free_port(GError **error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0 || bind(probe, (struct sockaddr *)&address, size) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &size) != 0)
        error_set(error, ERROR_FAILURE, "cannot listen on 127.0.0.1: %s", g_strerror(errno));
    if (probe >= 0)
        close(probe);
    return ntohs(address.sin_port);
}

void process_stop(Process *process)
{
    if (process)
        cleanup_run(process->cleanup);
    g_free(process);
}

typedef struct {
    Descriptor ends[2];
    GString *text;
    size_t limit;
    bool *cut;
} Stream;

static void stream_clear(Stream *stream)
{
    for (int i = 0; i < 2; i++)
        if (stream->ends[i] >= 0)
            close(stream->ends[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

/* Takes what the pipe holds. We keep its other end open too, so it never reports a hang-up. */
static void stream_read(Stream *stream)
{
    int waiting = 0;
    if (ioctl(stream->ends[0], FIONREAD, &waiting) != 0 || waiting <= 0)
        return;
    char *room = buffer_reserve(stream->text, (size_t)waiting);
    ssize_t count = read(stream->ends[0], room, (size_t)waiting);
    buffer_commit(stream->text, room + MAX(count, 0));
    if (stream->limit && stream->text->len > stream->limit) {
        g_string_truncate(stream->text, stream->limit);
        *stream->cut = true;
    }
}

/* False if time ran out before `ended` became readable and before `should_stop` said so. */
static bool collect_output(Descriptor ended, Stream *out, Stream *err, const ProcessSpec *spec)
{
    double seconds = spec->time_limit;
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_TIME_SPAN_SECOND);
    struct pollfd watched[] = {{ended, POLLIN, 0}, {out->ends[0], POLLIN, 0}, {err->ends[0], POLLIN, 0}};
    while (!watched[0].revents) {
        int64_t left = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1;
        if (seconds > 0 && left <= 0)
            return false;
        int wait = seconds > 0 ? (int)MIN(left, INT_MAX) : -1;
        poll(watched, G_N_ELEMENTS(watched), spec->should_stop ? WATCH_MILLISECONDS : wait);
        stream_read(out);
        stream_read(err);
        if (!watched[0].revents && spec->should_stop && spec->should_stop(spec->data))
            break;
    }
    return true;
}

bool process_run(const ProcessSpec *spec, ProcessResult *result, GError **error)
{
    *result = (ProcessResult){0};
    g_auto(Stream) out = {{-1, -1}, NULL, spec->output_limit, &result->out_cut};
    g_auto(Stream) err = {{-1, -1}, NULL, spec->output_limit, &result->err_cut};
    if (pipe2(out.ends, O_CLOEXEC) != 0 || pipe2(err.ends, O_CLOEXEC) != 0)
        return cannot_start(spec, g_strerror(errno), error);
    g_auto(Descriptor) shown = spec->shows_output ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
    Process *process =
        shown >= 0 ? spawn(spec, shown, shown, error) : spawn(spec, out.ends[1], err.ends[1], error);
    if (!process)
        return false;
    g_auto(Descriptor) ended = (Descriptor)syscall(SYS_pidfd_open, process->id, 0);
    if (ended < 0) {
        cannot_start(spec, g_strerror(errno), error);
        process_stop(process);
        return false;
    }
    result->out = out.text = g_string_new(NULL);
    result->err = err.text = g_string_new(NULL);
    result->timed_out = !collect_output(ended, &out, &err, spec);
    if (result->timed_out || (spec->should_stop && process_is_running(process)))
        kill(-process->id, SIGKILL);
    result->status = peek_status(process, 0);
    process_stop(process);
    return true;
}

void process_result_clear(ProcessResult *result)
{
    if (result->out)
        g_string_free(result->out, TRUE);
    if (result->err)
        g_string_free(result->err, TRUE);
    *result = (ProcessResult){0};
}

Process *process_start(const ProcessSpec *spec, const char *log_path, GError **error)
{
    g_auto(Descriptor) log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (log < 0) {
        error_set(error, ERROR_FAILURE, "cannot write %s: %s", log_path, g_strerror(errno));
        return NULL;
    }
    return spawn(spec, log, log, error);
}

bool process_share_path(const char *path, GError **error)
{
    Identity identity;
    if (!unprivileged_identity(&identity, error))
        return false;
    if (identity.user && lchown(path, identity.user, identity.group) != 0)
        return error_set(error, ERROR_FAILURE, "cannot give %s to the user \"nobody\": %s", path,
                         g_strerror(errno));
    return true;
}
