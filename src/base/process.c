#include "base/process.h"

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/error.h"
#include "base/launch.h"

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
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_PATIENCE_SECONDS = 20, WATCH_MILLISECONDS = 10 };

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
    rlim_t tag;      /* its descendants have it too */
    bool has_strays; /* perhaps: descendants that have left its process group */
    int lifeline[2];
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
    /* Linux ignores this limit, but hands it down, also through setsid and an emptied environment. */
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){process->tag, RLIM_INFINITY});
    Identity identity = process->identity;
    if (identity.user &&
        (setgroups(0, NULL) != 0 || setgid(identity.group) != 0 || setuid(identity.user) != 0))
        _exit(LAUNCH_FAILED);
    if (process->before_exec.run)
        process->before_exec.run(process->before_exec.data);
    /* A change of user clears this setting, so it comes last. */
    if (prctl(PR_SET_PDEATHSIG, process->stop_signal) != 0 || getppid() != process->parent)
        _exit(LAUNCH_FAILED);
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
            return LAUNCH_FAILED;
    if (info.si_pid == 0)
        return -1;
    return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

bool process_is_running(Process *process)
{
    return peek_status(process, WNOHANG) < 0;
}

static void kill_strays(rlim_t tag)
{
    g_autoptr(GHashTable) killed = g_hash_table_new(NULL, NULL);
    /* One may fork while we look. */
    for (bool found = true; found;) {
        found = false;
        g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
        for (const char *name; all && (name = g_dir_read_name(all));) {
            pid_t id = (pid_t)strtol(name, NULL, 10);
            struct rlimit limit;
            if (id > 0 && prlimit(id, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_cur == tag &&
                g_hash_table_add(killed, GINT_TO_POINTER(id)))
                found |= kill(id, SIGKILL) == 0;
        }
    }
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
    if (process->has_strays)
        kill_strays(process->tag);
    close(process->lifeline[0]);
    close(process->lifeline[1]);
}

/* When one end of this pipe closes, as at our death, the kernel signals the owner of the other: the child's
 * whole process group. PR_SET_PDEATHSIG reaches only the child. */
static void tie_group(Process *process)
{
    process->lifeline[0] = process->lifeline[1] = -1;
    for (int i = pipe2(process->lifeline, O_CLOEXEC) == 0 ? 0 : 2; i < 2; i++) {
        fcntl(process->lifeline[i], F_SETOWN, -process->id);
        fcntl(process->lifeline[i], F_SETSIG, process->stop_signal);
        fcntl(process->lifeline[i], F_SETFL, O_ASYNC);
    }
}

static bool cannot_start(const ProcessSpec *spec, const char *cause, GError **error)
{
    return error_set(error, ERROR_FAILURE, "cannot start %s: %s", spec->argv[0], cause);
}

/* A child's input is a file in memory, which unlike a pipe never fills up and blocks us. */
static bool set_input(Descriptor file, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    return ftruncate(file, (off_t)size) == 0 && (!size || pwrite(file, text, size, 0) == (ssize_t)size) &&
           lseek(file, 0, SEEK_SET) == 0;
}

/* `streams` become its first descriptors. The last may be -1. */
static Process *spawn(const ProcessSpec *spec, const Descriptor streams[LAUNCH_STREAMS], GError **error)
{
    g_autofree Process *process = g_new0(Process, 1);
    process->parent = getpid();
    process->before_exec = spec->before_exec;
    process->tag = (rlim_t)((uint64_t)g_random_int() << 31 | g_random_int() >> 2 | 1 << 30);
    process->stop_signal = spec->stop_signal ? spec->stop_signal : SIGKILL;
    if (spec->unprivileged && !unprivileged_identity(&process->identity, error))
        return NULL;
    g_auto(GStrv) environment = child_environment(spec->environment);
    process->id = launch(&(Launch){spec->argv,
                                   environment,
                                   spec->folder,
                                   streams,
                                   {prepare_child, process},
                                   process->identity.user != 0});
    if (process->id < 0) {
        const char *cause = errno == ENOENT ? "it is not installed" : g_strerror(errno);
        if (spec->folder && access(spec->folder, X_OK) != 0)
            cause = "its folder cannot be entered";
        cannot_start(spec, cause, error);
        return NULL;
    }
    tie_group(process);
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

/* We keep the child's ends open too, so that ours never report a hang-up. */
struct ProcessJobs {
    Process *process;
    Descriptor ended, in, out[2], err[2], orders[2];
};

static void close_descriptor(Descriptor *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}

void process_jobs_stop(ProcessJobs *jobs)
{
    if (!jobs)
        return;
    process_stop(jobs->process);
    Descriptor *const files[] = {&jobs->ended,  &jobs->in,     &jobs->out[0],    &jobs->out[1],
                                 &jobs->err[0], &jobs->err[1], &jobs->orders[0], &jobs->orders[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        close_descriptor(files[i]);
    g_free(jobs);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcessJobs, process_jobs_stop)

static ProcessJobs *start_jobs(const ProcessSpec *spec, bool takes_orders, GError **error)
{
    g_autoptr(ProcessJobs) jobs = g_new(ProcessJobs, 1);
    *jobs = (ProcessJobs){NULL, -1, memfd_create("dbassay", MFD_CLOEXEC), {-1, -1}, {-1, -1}, {-1, -1}};
    if (set_input(jobs->in, spec->input) && pipe2(jobs->out, O_CLOEXEC) == 0 &&
        pipe2(jobs->err, O_CLOEXEC) == 0 &&
        (!takes_orders || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, jobs->orders) == 0)) {
        g_auto(Descriptor) shown = spec->shows_output ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
        Descriptor streams[] = {jobs->in, shown >= 0 ? shown : jobs->out[1],
                                shown >= 0 ? shown : jobs->err[1], jobs->orders[1]};
        if (!(jobs->process = spawn(spec, streams, error)))
            return NULL;
        jobs->process->has_strays = takes_orders;
        if ((jobs->ended = (Descriptor)syscall(SYS_pidfd_open, jobs->process->id, 0)) >= 0)
            return g_steal_pointer(&jobs);
    }
    cannot_start(spec, g_strerror(errno), error);
    return NULL;
}

ProcessJobs *process_jobs_start(const ProcessSpec *spec, GError **error)
{
    return start_jobs(spec, true, error);
}

/* Takes what the pipe holds. */
static void read_stream(Descriptor pipe, GString *text, size_t limit, bool *cut)
{
    int waiting = 0;
    if (ioctl(pipe, FIONREAD, &waiting) != 0 || waiting <= 0)
        return;
    char *room = buffer_reserve(text, (size_t)waiting);
    ssize_t count = read(pipe, room, (size_t)waiting);
    buffer_commit(text, room + MAX(count, 0));
    if (limit && text->len > limit) {
        g_string_truncate(text, limit);
        *cut = true;
    }
}

typedef enum { WAIT_ANSWERED, WAIT_ENDED, WAIT_LATE, WAIT_STOPPED } Wait;

static Wait collect_output(const ProcessJobs *jobs, const ProcessSpec *spec, ProcessResult *result)
{
    double seconds = spec->time_limit;
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_TIME_SPAN_SECOND);
    struct pollfd watched[] = {{jobs->orders[0], POLLIN, 0},
                               {jobs->ended, POLLIN, 0},
                               {jobs->out[0], POLLIN, 0},
                               {jobs->err[0], POLLIN, 0}};
    for (;;) {
        int64_t left = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1;
        if (seconds > 0 && left <= 0)
            return WAIT_LATE;
        int wait = seconds > 0 ? (int)MIN(left, INT_MAX) : -1;
        poll(watched, G_N_ELEMENTS(watched), spec->should_stop ? WATCH_MILLISECONDS : wait);
        read_stream(jobs->out[0], result->out, spec->output_limit, &result->out_cut);
        read_stream(jobs->err[0], result->err, spec->output_limit, &result->err_cut);
        if (watched[0].revents || watched[1].revents)
            return watched[0].revents ? WAIT_ANSWERED : WAIT_ENDED;
        if (spec->should_stop && spec->should_stop(spec->data))
            return WAIT_STOPPED;
    }
}

static bool has_writer(Descriptor pipe[2])
{
    close_descriptor(&pipe[1]);
    struct pollfd end = {pipe[0], POLLIN, 0};
    poll(&end, 1, 0);
    return !(end.revents & POLLHUP);
}

bool process_jobs_ask(ProcessJobs *jobs, const GString *order, const ProcessSpec *spec, ProcessResult *result)
{
    *result = (ProcessResult){.out = g_string_new(NULL), .err = g_string_new(NULL)};
    bool is_ordered =
        !order || (set_input(jobs->in, spec->input) && send(jobs->orders[0], order->str, order->len, 0) >= 0);
    Wait wait = is_ordered ? collect_output(jobs, spec, result) : WAIT_STOPPED;
    uint8_t answer;
    if (wait == WAIT_ANSWERED && read(jobs->orders[0], &answer, 1) == 1) {
        result->status = answer;
        return true;
    }
    Process *process = jobs->process;
    result->timed_out = wait == WAIT_LATE;
    if (wait != WAIT_ENDED)
        kill(-process->id, SIGKILL);
    result->status = peek_status(process, 0);
    /* A daemon that has let go of the output is meant to stay. */
    process->has_strays |= wait != WAIT_ENDED || has_writer(jobs->out) || has_writer(jobs->err);
    return false;
}

bool process_run(const ProcessSpec *spec, ProcessResult *result, GError **error)
{
    *result = (ProcessResult){0};
    g_autoptr(ProcessJobs) jobs = start_jobs(spec, false, error);
    if (jobs)
        process_jobs_ask(jobs, NULL, spec, result);
    return jobs;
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
    g_auto(Descriptor) in = memfd_create("dbassay", MFD_CLOEXEC);
    if (!set_input(in, spec->input)) {
        cannot_start(spec, g_strerror(errno), error);
        return NULL;
    }
    return spawn(spec, (Descriptor[]){in, log, log, -1}, error);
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
