#include "xml/folder.h"

#include "base/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_FILES = 32, BATCH_BYTES = 1 << 18, MOST_WAITING = 64, LEAST_WIDTH = 4 };

struct XmlFolder {
    char *path;
    const char *stem;
    int descriptor, width;
    int64_t count;
    GString *batch; /* names and texts in turn, each ending with NUL */
    GString *last;
    GThreadPool *pool;
    Staging *staging;
    int failure; /* the first errno */
};

static int write_file(int folder, const char *name, const char *text, size_t size)
{
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file < 0)
        return errno;
    ssize_t written = 0;
    for (; size && (written = write(file, text, size)) > 0; size -= (size_t)written)
        text += written;
    int failure = written < 0 ? errno : 0;
    return close(file) != 0 ? errno : failure;
}

static void write_batch(void *data, void *context)
{
    g_autoptr(GString) batch = data;
    XmlFolder *folder = context;
    for (const char *name = batch->str; name < batch->str + batch->len;) {
        const char *text = name + strlen(name) + 1;
        size_t size = strlen(text);
        g_atomic_int_compare_and_exchange(&folder->failure, 0,
                                          write_file(folder->descriptor, name, text, size));
        name = text + size + 1;
    }
}

XmlFolder *xml_folder_open(const char *path, const char *stem, int64_t count, int jobs, GError **error)
{
    Staging *staging = staging_for_folder(path, error);
    if (!staging)
        return NULL;
    int descriptor = open(staging_draft_folder(staging), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    XmlFolder *folder = g_new(XmlFolder, 1);
    g_autofree char *highest = g_strdup_printf("%" G_GINT64_FORMAT, count);
    *folder = (XmlFolder){g_build_filename(path, "/", NULL),
                          stem,
                          descriptor,
                          MAX((int)strlen(highest), LEAST_WIDTH),
                          .batch = g_string_new(NULL),
                          .last = g_string_new(NULL),
                          .staging = staging};
    /* The kernel makes a folder's files one at a time, so more threads than two would only wait. */
    folder->pool = jobs > 1 ? g_thread_pool_new(write_batch, folder, 2, TRUE, NULL) : NULL;
    return folder;
}

static void add(XmlFolder *folder, const char *name, const char *text)
{
    g_string_append_len(folder->batch, name, (gssize)strlen(name) + 1);
    g_string_append_len(folder->batch, text, (gssize)strlen(text) + 1);
}

const char *xml_folder_add(XmlFolder *folder, const char *text)
{
    g_string_printf(folder->last, "%s%s-%0*" G_GINT64_FORMAT ".xml", folder->path, folder->stem,
                    folder->width, ++folder->count);
    add(folder, folder->last->str + strlen(folder->path), text);
    if (folder->count % BATCH_FILES == 0 || folder->batch->len >= BATCH_BYTES) {
        if (folder->pool && g_thread_pool_unprocessed(folder->pool) < MOST_WAITING)
            g_thread_pool_push(folder->pool, folder->batch, NULL);
        else
            write_batch(folder->batch, folder);
        folder->batch = g_string_new(NULL);
    }
    return folder->last->str;
}

const char *xml_folder_add_other(XmlFolder *folder, const char *name, const char *text, Arena *arena)
{
    char *file = g_strdelimit(arena_strdup(arena, name), " ", '-');
    add(folder, file, text);
    return arena_printf(arena, "%s%s", folder->path, file);
}

bool xml_folder_has_failed(XmlFolder *folder)
{
    return g_atomic_int_get(&folder->failure);
}

bool xml_folder_close(XmlFolder *folder, bool complete, GError **error)
{
    write_batch(folder->batch, folder);
    if (folder->pool)
        g_thread_pool_free(folder->pool, FALSE, TRUE);
    if (complete && folder->failure)
        error_set(error, ERROR_FAILURE, "cannot write to %s: %s", folder->path, g_strerror(folder->failure));
    bool written = complete && !folder->failure && staging_publish(folder->staging, error);
    close(folder->descriptor);
    staging_free(folder->staging);
    g_string_free(folder->last, TRUE);
    g_free(folder->path);
    g_free(folder);
    return written;
}
