#include "base/cleanup.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct Cleanup {
    GDestroyNotify action; /* NULL once it has run */
    void *data;
};

/* Signals reach the whole process, so this list is the program's one piece of global state. Actions run under
 * the lock. The signal thread keeps it for good, which halts any thread that would free what it is using. */
static GRecMutex lock;
static GQueue pending;

static void act(Cleanup *cleanup)
{
    GDestroyNotify action = cleanup->action;
    cleanup->action = NULL;
    if (action)
        action(cleanup->data);
}

static void run_pending_for_good(void)
{
    g_rec_mutex_lock(&lock);
    for (Cleanup *cleanup; (cleanup = g_queue_pop_head(&pending));)
        act(cleanup);
}

static sigset_t watched_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction inherited;
        /* What nohup ignores stays ignored. */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

static void *await_signal(G_GNUC_UNUSED void *unused)
{
    sigset_t set = watched_signals();
    int number = SIGTERM;
    sigwait(&set, &number);
    /* timeout(1) signals us and then our process group, which is still one request. */
    g_rec_mutex_lock(&lock);
    sigtimedwait(&set, NULL, &(struct timespec){.tv_nsec = 100000000});
    /* A second signal now ends the process without waiting for the cleanups. */
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    run_pending_for_good();
    raise(number);
    _exit(128 + number); /* process 1 of a container survives its own signals */
}

void cleanup_watch_signals(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t set = watched_signals();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    atexit(run_pending_for_good);
    g_thread_unref(g_thread_new("signals", await_signal, NULL));
}

GRecMutexLocker *cleanup_hold(void)
{
    return g_rec_mutex_locker_new(&lock);
}

Cleanup *cleanup_add(GDestroyNotify action, void *data)
{
    Cleanup *cleanup = g_new(Cleanup, 1);
    *cleanup = (Cleanup){action, data};
    g_rec_mutex_lock(&lock);
    g_queue_push_head(&pending, cleanup);
    g_rec_mutex_unlock(&lock);
    return cleanup;
}

void cleanup_run(Cleanup *cleanup)
{
    if (!cleanup)
        return;
    g_rec_mutex_lock(&lock);
    act(cleanup);
    cleanup_cancel(cleanup);
    g_rec_mutex_unlock(&lock);
}

void cleanup_cancel(Cleanup *cleanup)
{
    g_rec_mutex_lock(&lock);
    g_queue_remove(&pending, cleanup);
    g_rec_mutex_unlock(&lock);
    g_free(cleanup);
}

struct TempFolder {
    char *path;
    int lock;
    Cleanup *cleanup;
};

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Goes by descriptors, so that a link planted by a server that runs as another user leads nowhere. */
static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    int descriptor = open_folder(parent, name);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            remove_tree(descriptor, entry->d_name);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void remove_path(const char *path)
{
    remove_tree(AT_FDCWD, path);
}

/* A thread or a dying process may still be adding files. */
static void remove_folder(void *path)
{
    enum { PASSES = 100 };
    for (int pass = 0; pass < PASSES && access(path, F_OK) == 0; pass++)
        remove_path(path);
}

/* The descriptor that holds the lock, or -1 if the folder is in use, is gone or is someone else's. */
static int claim_folder(const char *path)
{
    int descriptor = open_folder(AT_FDCWD, path);
    if (descriptor < 0)
        return -1;
    struct stat status;
    /* Root hands its folders to the user that its servers run as. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && lstat(path, &status) == 0 &&
        (status.st_uid == geteuid() || geteuid() == 0))
        return descriptor;
    close(descriptor);
    return -1;
}

static void remove_abandoned(const char *parent, const char *prefix)
{
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = g_build_filename(parent, name, NULL);
        int claim = claim_folder(path);
        if (claim >= 0) {
            remove_path(path);
            close(claim);
        }
    }
}

static TempFolder *make_folder(const char *place, const char *stem, const char *advice, GError **error)
{
    g_autofree char *parent = g_canonicalize_filename(place, NULL);
    g_autofree char *prefix = g_strdup_printf("%s%u-", stem, (unsigned)geteuid());
    remove_abandoned(parent, prefix);
    g_autoptr(GRecMutexLocker) hold = cleanup_hold();
    /* Another process may take a new folder for an abandoned one before we have locked it. */
    for (int attempt = 0; attempt < 10; attempt++) {
        g_autofree char *path = g_strdup_printf("%s/%sXXXXXX", parent, prefix);
        if (!g_mkdtemp(path))
            break;
        int claim = claim_folder(path);
        if (claim < 0) {
            rmdir(path);
            continue;
        }
        TempFolder *folder = g_new(TempFolder, 1);
        folder->path = g_steal_pointer(&path);
        folder->lock = claim;
        folder->cleanup = cleanup_add(remove_folder, folder->path);
        return folder;
    }
    error_set(error, ERROR_FAILURE, "cannot write in %s: %s%s", parent, g_strerror(errno), advice);
    return NULL;
}

TempFolder *temp_folder_new(GError **error)
{
    return make_folder(g_get_tmp_dir(), "dbassay-tmp", "; set TMPDIR to another place", error);
}

TempFolder *temp_folder_new_in(const char *parent, GError **error)
{
    return make_folder(parent, ".dbassay-draft", "", error);
}

const char *temp_folder_path(const TempFolder *folder)
{
    return folder->path;
}

void temp_folder_free(TempFolder *folder)
{
    if (!folder)
        return;
    cleanup_run(folder->cleanup);
    close(folder->lock);
    g_free(folder->path);
    g_free(folder);
}
