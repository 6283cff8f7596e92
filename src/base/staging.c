#include "base/staging.h"

#include "base/cleanup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct Staging {
    char *folder; /* where the files end up; NULL when writing directly */
    char *shown;  /* the current file, for messages */
    TempFolder *private;
    char *files; /* within `private` */
    bool makes_folder;
    FILE *file;
};

static bool fail(const char *action, const char *path, GError **error)
{
    bool misnamed = errno == ENOENT || errno == ENOTDIR || errno == EISDIR || errno == EEXIST;
    return error_set(error, misnamed ? ERROR_INPUT : ERROR_FAILURE, "cannot %s %s: %s", action, path,
                     g_strerror(errno));
}

static Staging *staging_new(const char *shown)
{
    Staging *staging = g_new0(Staging, 1);
    staging->shown = g_strdup(shown);

    return staging;
}

static bool close_file(Staging *staging, GError **error)
{
    FILE *file = g_steal_pointer(&staging->file);
    return !file || (file == stdout ? fflush(file) : fclose(file)) == 0 ||
           fail("write", staging->shown, error);
}

static bool start_draft(Staging *staging, const char *place, GError **error)
{
    if (!(staging->private = temp_folder_new_in(place, error)))
        return false;
    staging->files = g_build_filename(temp_folder_path(staging->private), "files", NULL);
    return mkdir(staging->files, ACCESSPERMS) == 0 || fail("write", staging->shown, error);
}

const char *staging_draft_folder(const Staging *staging)
{
    return staging->files;
}

bool staging_select(Staging *staging, const char *name, bool *is_new, GError **error)
{
    if (!close_file(staging, error))
        return false;
    g_autofree char *path = g_build_filename(staging->files, name, NULL);
    g_free(staging->shown);
    staging->shown = g_build_filename(staging->folder, name, NULL);
    struct stat earlier;
    bool replaces = stat(staging->shown, &earlier) == 0;
    if (replaces && S_ISDIR(earlier.st_mode))
        return error_set(error, ERROR_INPUT, "cannot write %s: it is a folder", staging->shown);
    *is_new = access(path, F_OK) != 0;
    staging->file = fopen(path, "ae");
    if (staging->file && replaces)
        fchmod(fileno(staging->file), earlier.st_mode & ACCESSPERMS);
    return staging->file || fail("write", staging->shown, error);
}

Staging *staging_for_file(const char *path, GError **error)
{
    bool is_stdout = g_str_equal(path, "-");
    g_autoptr(Staging) staging = staging_new(is_stdout ? "to standard output" : path);
    if (is_stdout || (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))) {
        staging->file = is_stdout ? stdout : fopen(path, "we");
        return staging->file || fail("write", path, error) ? g_steal_pointer(&staging) : NULL;
    }
    char *target = realpath(path, NULL); /* a link keeps pointing at the output */
    staging->folder = g_path_get_dirname(target ? target : path);
    g_autofree char *name = g_path_get_basename(target ? target : path);
    free(target);
    if (!g_file_test(staging->folder, G_FILE_TEST_IS_DIR)) {
        error_set(error, ERROR_INPUT, "cannot write %s: there is no folder %s", path, staging->folder);
        return NULL;
    }
    bool is_new;
    return start_draft(staging, staging->folder, error) && staging_select(staging, name, &is_new, error)
               ? g_steal_pointer(&staging)
               : NULL;
}

Staging *staging_for_folder(const char *path, GError **error)
{
    g_autoptr(Staging) staging = staging_new(path);
    staging->folder = g_strdup(path);
    staging->makes_folder = !g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *whole = g_canonicalize_filename(path, NULL), *parent = g_path_get_dirname(whole);
    bool taken = g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    errno = EEXIST;
    if (staging->makes_folder && (taken || g_mkdir_with_parents(parent, ACCESSPERMS) != 0)) {
        fail("make the folder", path, error);
        return NULL;
    }
    return start_draft(staging, staging->makes_folder ? parent : path, error) ? g_steal_pointer(&staging)
                                                                              : NULL;
}

bool staging_write(Staging *staging, const char *bytes, size_t size, GError **error)
{
    return fwrite(bytes, 1, size, staging->file) == size || fail("write", staging->shown, error);
}

/* Returns 0 or an errno. It runs after a fork, so it keeps to libc. */
static int move_files(const Staging *staging)
{
    if (staging->makes_folder && rename(staging->files, staging->folder) == 0)
        return 0;
    int to = open(staging->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    DIR *from = to < 0 ? NULL : opendir(staging->files);
    int failure = from ? 0 : errno;
    for (const struct dirent *entry; from && !failure && (entry = readdir(from));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            renameat(dirfd(from), entry->d_name, to, entry->d_name) != 0)
            failure = errno;
    if (from)
        closedir(from);
    if (to >= 0)
        close(to);
    return failure;
}

/* A process of its own moves all the files and removes the draft, even if we are killed meanwhile. */
static int move_apart(const Staging *staging)
{
    pid_t mover = fork();
    if (mover == 0) {
        setsid();
        int failure = move_files(staging);
        remove_path(temp_folder_path(staging->private));
        _exit(failure);
    }
    int status = 0;
    if (mover < 0 || TEMP_FAILURE_RETRY(waitpid(mover, &status, 0)) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

bool staging_publish(Staging *staging, GError **error)
{
    if (!close_file(staging, error))
        return false;
    if (!staging->private)
        return true;
    g_autoptr(GRecMutexLocker) hold = cleanup_hold();
    errno = move_apart(staging);
    return !errno || fail("replace the files in", staging->folder, error);
}

bool staging_save(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autoptr(Staging) staging = staging_for_file(path, error);
    if (!staging || !staging_write(staging, bytes, size, error))
        return false;
    /* It may replace what the user wrote, which a power cut must not leave empty. */
    if (staging->private && (fflush(staging->file) != 0 || fsync(fileno(staging->file)) != 0))
        return fail("write", path, error);
    return staging_publish(staging, error);
}

void staging_free(Staging *staging)
{
    close_file(staging, NULL);
    temp_folder_free(staging->private);
    g_free(staging->files);
    g_free(staging->folder);
    g_free(staging->shown);
    g_free(staging);
}
