/* A seccomp filter picks SQLite's calls of open by their flags. Each child sends us the end on which the
 * kernel then asks. */
#include "tap/sqlite/guard.h"

#include "../runtime/sqlite/wire.h"
#include "base/cleanup.h"
#include "base/error.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#ifndef SYS_open /* newer processors have only openat */
#define SYS_open SYS_openat
#endif

enum { HANDOVER_MILLISECONDS = 1000 };

struct Guard {
    bool (*allows)(const char *path, void *data);
    void *data;
    int ends[2]; /* ours, and the children's */
    GThread *thread;
    Cleanup *cleanup;
};

/* A message that carries a descriptor. */
typedef struct {
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec body;
    char byte;
} Parcel;

static struct cmsghdr *parcel_start(Parcel *parcel)
{
    *parcel = (Parcel){{.msg_iov = &parcel->body,
                        .msg_iovlen = 1,
                        .msg_control = parcel->control,
                        .msg_controllen = sizeof parcel->control},
                       .body = {&parcel->byte, 1}};
    return (struct cmsghdr *)parcel->control;
}

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define ARGUMENT(index) (offsetof(struct seccomp_data, args[index]) + (G_BYTE_ORDER == G_BIG_ENDIAN ? 4 : 0))

/* Old versions of SQLite, and some in Go, lack these flags. With them, an open is hardly anything else. */
#define SURE_FLAGS (O_NOFOLLOW | O_CREAT)

/* Takes `action` on each open that may be SQLite's, for writing, and has the flags `extra` as well. */
static int install(unsigned extra, unsigned action, unsigned options)
{
    unsigned wanted = O_RDWR | O_CLOEXEC | extra;
    struct sock_filter code[] = {
        LOAD(offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 0, 2),
        LOAD(ARGUMENT(2)),
        BPF_STMT(BPF_JMP | BPF_JA, 2),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_open, 0, 4),
        LOAD(ARGUMENT(1)),
        BPF_STMT(BPF_ALU | BPF_AND, wanted | WIRE_FOREIGN_FLAGS | WIRE_ROUTED_FLAG),
        BPF_JUMP(BPF_JMP | BPF_JEQ, wanted, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {G_N_ELEMENTS(code), code};
    long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, options, &filter);
    if (result < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, options, &filter);
    return (int)result;
}

/* Where the kernel cannot ask, it refuses the sure ones. Kernels that lack the flag about ESRCH, which does
 * nothing here, may ask and then not let a call go on. */
void guard_enter(void *guard)
{
    int questions = install(0, SECCOMP_RET_USER_NOTIF,
                            SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                                SECCOMP_FILTER_FLAG_TSYNC_ESRCH);
    Parcel parcel;
    struct cmsghdr *header = parcel_start(&parcel);
    *header = (struct cmsghdr){CMSG_LEN(sizeof questions), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &questions, sizeof questions);
    if (questions < 0) {
        if (install(SURE_FLAGS, SECCOMP_RET_ERRNO | EACCES, 0) < 0)
            return;
        parcel.message.msg_controllen = 0;
    }
    sendmsg(((Guard *)guard)->ends[1], &parcel.message, MSG_NOSIGNAL);
}

static void warn_of_blindness(void)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_warned))
        g_printerr("warning: dbassay cannot see which files a program opens here, so a SQLite that is linked "
                   "statically can write to none. DBASSAY_GUARD=off lets it write to all\n");
}

static bool may_go_on(const Guard *guard, const struct seccomp_notif *question)
{
    const __u64 *arguments = question->data.args + (question->data.nr == SYS_openat);
    char path[PATH_MAX] = "";
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
    struct iovec ours = {path, sizeof path - 1}, theirs = {(void *)(uintptr_t)arguments[0], sizeof path - 1};
    if (process_vm_readv((pid_t)question->pid, &ours, 1, &theirs, 1, 0) > 0)
        return *path != '/' || guard->allows(path, guard->data);
    /* The process is gone, or the call fails by itself. */
    if (errno == ESRCH || errno == EFAULT || (arguments[1] & SURE_FLAGS) != SURE_FLAGS)
        return true;
    warn_of_blindness();
    return false;
}

/* Without a guard, all goes on. */
static void answer(const Guard *guard, int questions)
{
    struct seccomp_notif question = {0};
    if (ioctl(questions, SECCOMP_IOCTL_NOTIF_RECV, &question) != 0)
        return;
    struct seccomp_notif_resp verdict = {.id = question.id};
    if (!guard || may_go_on(guard, &question))
        verdict.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else
        verdict.error = -EACCES;
    ioctl(questions, SECCOMP_IOCTL_NOTIF_SEND, &verdict);
}

/* False once the guard is being freed. */
static bool take_child(const Guard *guard, GArray *watched)
{
    Parcel parcel;
    const struct cmsghdr *header = parcel_start(&parcel);
    struct pollfd child = {.events = POLLIN};
    ssize_t count = recvmsg(guard->ends[0], &parcel.message, MSG_CMSG_CLOEXEC);
    memcpy(&child.fd, CMSG_DATA(header), sizeof child.fd);
    if (header->cmsg_type == SCM_RIGHTS)
        g_array_append_val(watched, child);
    else if (count > 0)
        warn_of_blindness();
    return count != 0;
}

static void close_watched(void *watched)
{
    close(((struct pollfd *)watched)->fd);
}

/* Answers the children, which come after the first of `watched`, and drops those that have ended with all
 * that they started. True if there is something to read on the first. */
static bool serve(const Guard *guard, GArray *watched, int milliseconds)
{
    struct pollfd *all = (struct pollfd *)watched->data;
    if (poll(all, watched->len, milliseconds) < 0)
        return false;
    for (guint i = watched->len - 1; i > 0; i--)
        if (all[i].revents & POLLIN)
            answer(guard, all[i].fd);
        else if (all[i].revents & POLLHUP)
            g_array_remove_index_fast(watched, i);
    return all[0].revents;
}

static int by_descriptor(const void *a, const void *b)
{
    return ((const struct pollfd *)a)->fd - ((const struct pollfd *)b)->fd;
}

/* A filter cannot be lifted, and calls fail once nobody answers. So a daemon that the suite leaves, such as
 * Gradle's, gets a process that says yes for as long as it lives, and holds nothing else of ours. */
static _Noreturn void stay_with_daemons(GArray *watched)
{
    sigset_t none;
    sigemptyset(&none);
    setsid();
    sigprocmask(SIG_SETMASK, &none, NULL);
    G_GNUC_UNUSED int moved = chdir("/");
    struct pollfd *all = (struct pollfd *)watched->data;
    all[0].fd = -1;
    qsort(all, watched->len, sizeof *all, by_descriptor);
    for (guint i = 1; i < watched->len; i++)
        for (int other = all[i - 1].fd + 1; other < all[i].fd; other++)
            close(other);
    closefrom(all[watched->len - 1].fd + 1);
    while (watched->len > 1)
        serve(NULL, watched, -1);
    _exit(0);
}

static void *keep_watch(void *data)
{
    const Guard *guard = data;
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    g_array_set_clear_func(watched, close_watched);
    g_array_append_vals(watched, &(struct pollfd){guard->ends[0], POLLIN, 0}, 1);
    while (!serve(guard, watched, -1) || take_child(guard, watched))
        continue;
    if (watched->len > 1 && fork() == 0)
        stay_with_daemons(watched);
    return NULL;
}

/* After a signal, the thread may be waiting for a lock for good. */
static void stop_watching(void *data)
{
    const Guard *guard = data;
    shutdown(guard->ends[1], SHUT_WR);
    poll(&(struct pollfd){guard->ends[1], POLLIN, 0}, 1, HANDOVER_MILLISECONDS);
}

Guard *guard_new(bool (*allows)(const char *path, void *data), void *data, GError **error)
{
    g_autofree Guard *guard = g_memdup2(&(Guard){allows, data, .thread = NULL}, sizeof *guard);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, guard->ends) != 0) {
        error_set(error, ERROR_FAILURE, "cannot guard SQLite's files: %s", g_strerror(errno));
        return NULL;
    }
    guard->thread = g_thread_new("guard", keep_watch, guard);
    guard->cleanup = cleanup_add(stop_watching, guard);
    return g_steal_pointer(&guard);
}

void guard_free(Guard *guard)
{
    cleanup_run(guard->cleanup);
    g_thread_join(guard->thread);
    close(guard->ends[1]);
    g_free(guard);
}
