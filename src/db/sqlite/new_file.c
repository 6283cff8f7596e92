#include "db/sqlite/new_file.h"

#include "base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

struct NewFile {
    char *path, *draft;
    int lock;
    Cleanup *removal;
};

static void remove_draft(void *draft)
{
    unlink(draft);
}

NewFile *new_file_start(const char *path, GError **error)
{
    NewFile *file = g_new0(NewFile, 1);
    file->path = g_strdup(path);
    file->draft = g_strconcat(path, "-dbassay-draft", NULL);
    g_autoptr(GRecMutexLocker) hold = cleanup_hold();
    file->lock = open(file->draft, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (file->lock < 0 || flock(file->lock, LOCK_EX | LOCK_NB) != 0 || ftruncate(file->lock, 0) != 0) {
        error_set(error, errno == ENOENT || errno == ENOTDIR ? ERROR_INPUT : ERROR_FAILURE,
                  "%s: cannot create the database: %s", path,
                  errno == EWOULDBLOCK ? "another run is creating it" : g_strerror(errno));
        new_file_free(file);
        return NULL;
    }
    file->removal = cleanup_add(remove_draft, file->draft);
    return file;
}

const char *new_file_draft(const NewFile *file)
{
    return file->draft;
}

bool new_file_publish(NewFile *file, GError **error)
{
    if (access(file->path, F_OK) == 0)
        return error_set(error, ERROR_FAILURE, "%s: another program has created it meanwhile", file->path);
    /* SQLite would apply the journals of a deleted database of this name to the new one. */
    static const char *const journals[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(journals); i++) {
        g_autofree char *journal = g_strconcat(file->path, journals[i], NULL);
        unlink(journal);
    }
    if (rename(file->draft, file->path) != 0)
        return error_set(error, ERROR_FAILURE, "%s: cannot create the database: %s", file->path,
                         g_strerror(errno));
    cleanup_cancel(g_steal_pointer(&file->removal));
    return true;
}

void new_file_free(NewFile *file)
{
    if (!file)
        return;
    cleanup_run(file->removal);
    if (file->lock >= 0)
        close(file->lock);
    g_free(file->path);
    g_free(file->draft);
    g_free(file);
}
