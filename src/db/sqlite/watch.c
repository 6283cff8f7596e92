#include "db/sqlite/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_in_place(const PageFile *file)
{
    struct stat named, held;
    return lstat(file->path, &named) == 0 && fstat(file->descriptor, &held) == 0 &&
           named.st_ino == held.st_ino && named.st_dev == held.st_dev;
}

bool watch_start(Watch *watch, const PageFile *original, const char *name, GError **error)
{
    if (!(watch->folder = temp_folder_new(error)))
        return false;
    watch->original = original;
    watch->file =
        (PageFile){-1, g_build_filename(temp_folder_path(watch->folder), name, NULL), original->page_size};
    watch->journals = journals_new(&watch->file);
    watch->dirty = page_set_new();
    return watch_restore(watch, NULL, error);
}

void watch_stop(Watch *watch)
{
    if (!watch->folder)
        return;
    journals_free(watch->journals);
    page_file_close(&watch->file);
    g_hash_table_unref(watch->dirty);
    temp_folder_free(watch->folder);
}

/* Linux grants a write lease only to the sole opener. Were the lease broken, SIGURG does nothing. */
bool watch_is_shared(const Watch *watch)
{
    int descriptor = watch->file.descriptor;
    fcntl(descriptor, F_SETSIG, SIGURG);
    if (fcntl(descriptor, F_SETLEASE, F_WRLCK) != 0)
        return errno == EAGAIN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
}

static bool has_content(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

bool watch_needs_recovery(const Watch *watch)
{
    g_autofree char *journal = g_strconcat(watch->file.path, "-journal", NULL);
    g_autofree char *log = g_strconcat(watch->file.path, "-wal", NULL);
    return has_content(watch->file.path) && (has_content(log) || has_content(journal));
}

static bool find_dirty_pages(Watch *watch, bool known, GError **error)
{
    page_file_add_tail(&watch->file, watch->original, watch->dirty);
    return known || page_file_compare(&watch->file, watch->original, watch->dirty, error);
}

static void make_folder(const Watch *watch)
{
    if (mkdir(temp_folder_path(watch->folder), 0700) != 0)
        chmod(temp_folder_path(watch->folder), 0700);
}

bool watch_collect(Watch *watch, GError **error)
{
    bool known = journals_collect(watch->journals, watch->dirty);
    if (!is_in_place(&watch->file)) {
        make_folder(watch);
        close(watch->file.descriptor);
        watch->file.descriptor = open(watch->file.path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (watch->file.descriptor < 0)
            return error_set(error, ERROR_FAILURE, "cannot open %s: %s", watch->file.path, g_strerror(errno));
        known = false;
    }
    bool done = find_dirty_pages(watch, known, error);
    journals_arm(watch->journals);
    return done;
}

static bool is_unused_journal(const Watch *watch, const char *path)
{
    struct stat status;
    return g_str_has_prefix(path, watch->file.path) &&
           g_str_equal(path + strlen(watch->file.path), "-journal") && lstat(path, &status) == 0 &&
           status.st_mode == (S_IFREG | 0600) && !status.st_size;
}

/* Journals, and whatever else the application put beside the file. */
static void remove_others(const Watch *watch, bool keep_file)
{
    g_autoptr(GDir) folder = g_dir_open(temp_folder_path(watch->folder), 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(temp_folder_path(watch->folder), name, NULL);
        if (!keep_file || (!g_str_equal(path, watch->file.path) && !is_unused_journal(watch, path)))
            remove_path(path);
    }
}

/* A connection that was left open keeps the old file, which then has no name. */
bool watch_restore(Watch *watch, const Overlay *overlay, GError **error)
{
    bool known = journals_collect(watch->journals, watch->dirty);
    bool keep =
        is_in_place(&watch->file) && !watch_is_shared(watch) && fchmod(watch->file.descriptor, 0600) == 0;
    make_folder(watch);
    remove_others(watch, keep);
    if (overlay)
        page_set_remove_all(watch->dirty, overlay->pages);
    bool done = keep ? find_dirty_pages(watch, known, error) &&
                           page_file_patch(&watch->file, watch->original, watch->dirty, error)
                     : page_file_replace(&watch->file, watch->original, error);
    g_hash_table_remove_all(watch->dirty);
    if (done && overlay) {
        page_set_add_all(watch->dirty, overlay->pages);
        done = page_file_patch(&watch->file, &overlay->file, overlay->pages, error);
    }
    if (!done)
        unlink(watch->file.path); /* so that the next attempt starts anew */
    journals_arm(watch->journals);
    return done;
}
