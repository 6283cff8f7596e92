/* A seccomp filter picks SQLite's calls of open by their flags. Each child sends us the end on which the
 * kernel then asks. */
#include "tap/sqlite/guard.h"

#include "../runtime/sqlite/wire.h"
#include "base/error.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#ifndef SYS_open /* newer processors have only openat */
#define SYS_open SYS_openat
#endif

struct Guard {
    bool (*allows)(const char *path, void *data);
    void *data;
    int ends[2]; /* ours, and the children's */
    GThread *thread;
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

/* Where the kernel cannot ask, it refuses the sure ones. */
void guard_enter(void *guard)
{
    int questions =
        install(0, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW);
    if (questions < 0) {
        install(SURE_FLAGS, SECCOMP_RET_ERRNO | EACCES, 0);
        return;
    }
    Parcel parcel;
    struct cmsghdr *header = parcel_start(&parcel);
    *header = (struct cmsghdr){CMSG_LEN(sizeof questions), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &questions, sizeof questions);
    sendmsg(((Guard *)guard)->ends[1], &parcel.message, MSG_NOSIGNAL);
}

static bool may_go_on(const Guard *guard, const struct seccomp_notif *question)
{
    const __u64 *arguments = question->data.args + (question->data.nr == SYS_openat);
    char path[PATH_MAX] = "";
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
    struct iovec ours = {path, sizeof path - 1}, theirs = {(void *)(uintptr_t)arguments[0], sizeof path - 1};
    if (process_vm_readv((pid_t)question->pid, &ours, 1, &theirs, 1, 0) <= 0)
        return (arguments[1] & SURE_FLAGS) != SURE_FLAGS;
    return *path != '/' || guard->allows(path, guard->data);
}

static void answer(const Guard *guard, int questions)
{
    struct seccomp_notif question = {0};
    if (ioctl(questions, SECCOMP_IOCTL_NOTIF_RECV, &question) != 0)
        return;
    struct seccomp_notif_resp verdict = {.id = question.id};
    if (may_go_on(guard, &question))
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
    if (recvmsg(guard->ends[0], &parcel.message, MSG_CMSG_CLOEXEC) == 0)
        return false;
    memcpy(&child.fd, CMSG_DATA(header), sizeof child.fd);
    if (header->cmsg_type == SCM_RIGHTS)
        g_array_append_val(watched, child);
    return true;
}

static void close_watched(void *watched)
{
    close(((struct pollfd *)watched)->fd);
}

static void *keep_watch(void *data)
{
    const Guard *guard = data;
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    g_array_set_clear_func(watched, close_watched);
    g_array_append_vals(watched, &(struct pollfd){guard->ends[0], POLLIN, 0}, 1);
    for (;;) {
        struct pollfd *all = (struct pollfd *)watched->data;
        if (poll(all, watched->len, -1) < 0)
            continue;
        for (guint i = watched->len - 1; i > 0; i--)
            if (all[i].revents & POLLIN)
                answer(guard, all[i].fd);
            else if (all[i].revents & POLLHUP)
                g_array_remove_index_fast(watched, i);
        if (all[0].revents && !take_child(guard, watched))
            return NULL;
    }
}

Guard *guard_new(bool (*allows)(const char *path, void *data), void *data, GError **error)
{
    g_autofree Guard *guard = g_memdup2(&(Guard){allows, data, .thread = NULL}, sizeof *guard);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, guard->ends) != 0) {
        error_set(error, ERROR_FAILURE, "cannot guard SQLite's files: %s", g_strerror(errno));
        return NULL;
    }
    guard->thread = g_thread_new("guard", keep_watch, guard);
    return g_steal_pointer(&guard);
}

void guard_free(Guard *guard)
{
    shutdown(guard->ends[1], SHUT_RDWR);
    g_thread_join(guard->thread);
    close(guard->ends[1]);
    g_free(guard);
}
