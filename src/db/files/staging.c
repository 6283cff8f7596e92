#include "db/files/staging.h"

#include "base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct Staging {
    char *folder; /* where the files end up; NULL when writing directly */
    char *shown;  /* the current file, for messages */
    TempFolder *private;
    Cleanup *unmake; /* removes the folder that we made, unless something is in it */
    GPtrArray *names;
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
    staging->names = g_ptr_array_new_with_free_func(g_free);
    return staging;
}

static bool close_file(Staging *staging, GError **error)
{
    FILE *file = g_steal_pointer(&staging->file);
    return !file || (file == stdout ? fflush(file) : fclose(file)) == 0 ||
           fail("write", staging->shown, error);
}

bool staging_select(Staging *staging, const char *name, bool *is_new, GError **error)
{
    if (!close_file(staging, error))
        return false;
    g_autofree char *path = g_build_filename(temp_folder_path(staging->private), name, NULL);
    g_free(staging->shown);
    staging->shown = g_build_filename(staging->folder, name, NULL);
    struct stat earlier;
    bool replaces = stat(staging->shown, &earlier) == 0;
    if (replaces && S_ISDIR(earlier.st_mode))
        return error_set(error, ERROR_INPUT, "cannot write %s: it is a folder", staging->shown);
    *is_new = !g_ptr_array_find_with_equal_func(staging->names, name, g_str_equal, NULL);
    if (*is_new)
        g_ptr_array_add(staging->names, g_strdup(name));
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
    staging->private = temp_folder_new_in(staging->folder, error);
    return staging->private && staging_select(staging, name, &is_new, error) ? g_steal_pointer(&staging)
                                                                             : NULL;
}

static void remove_if_empty(void *folder)
{
    rmdir(folder);
}

Staging *staging_for_folder(const char *path, GError **error)
{
    g_autoptr(Staging) staging = staging_new(path);
    staging->folder = g_strdup(path);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        if (g_mkdir_with_parents(path, ACCESSPERMS) != 0) {
            fail("make the folder", path, error);
            return NULL;
        }
        staging->unmake = cleanup_add(remove_if_empty, staging->folder);
    }
    staging->private = temp_folder_new_in(path, error);
    return staging->private ? g_steal_pointer(&staging) : NULL;
}

bool staging_write(Staging *staging, const char *bytes, size_t size, GError **error)
{
    return fwrite(bytes, 1, size, staging->file) == size || fail("write", staging->shown, error);
}

typedef struct {
    const Staging *staging;
    GError **error;
    bool moved;
} Move;

static void move_files(void *data)
{
    Move *move = data;
    const Staging *staging = move->staging;
    for (guint i = 0; move->moved && i < staging->names->len; i++) {
        g_autofree char *from =
            g_build_filename(temp_folder_path(staging->private), staging->names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(staging->folder, staging->names->pdata[i], NULL);
        move->moved = rename(from, to) == 0 || fail("replace", to, move->error);
    }
}

bool staging_publish(Staging *staging, GError **error)
{
    Move move = {staging, error, close_file(staging, error)};
    cleanup_run(cleanup_add(move_files, &move)); /* as a cleanup, so that a signal waits for all of them */
    if (move.moved)
        cleanup_cancel(g_steal_pointer(&staging->unmake));
    return move.moved;
}

void staging_free(Staging *staging)
{
    close_file(staging, NULL);
    temp_folder_free(staging->private);
    cleanup_run(staging->unmake);
    g_ptr_array_unref(staging->names);
    g_free(staging->folder);
    g_free(staging->shown);
    g_free(staging);
}
