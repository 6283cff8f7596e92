#include "db/sqlite/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE_VERSION_OFFSET = 18, WAL_VERSION = 2, LOG_HEADER_SIZE = 32, FRAME_HEADER_SIZE = 24 };

/* What has been written since the watch was armed. In one session in WAL mode, SQLite writes the log, copies
 * it into the file, and deletes it: that log names every page. After anything else the file is compared. */
typedef enum { QUIET, LOGGED, CHECKPOINTED, LOG_GONE, QUIET_LOG_GONE, UNKNOWN } Course;

static Course follow(Course course, const struct inotify_event *event, const char *name)
{
    if (course == UNKNOWN || event->mask & (IN_Q_OVERFLOW | IN_IGNORED))
        return UNKNOWN;
    if (!event->len || !g_str_has_prefix(event->name, name))
        return course;
    const char *suffix = event->name + strlen(name);
    if (event->mask & IN_MOVE)
        return UNKNOWN;
    if (!*suffix)
        return event->mask & IN_MODIFY && (course == LOGGED || course == CHECKPOINTED) ? CHECKPOINTED
                                                                                       : UNKNOWN;
    if (!g_str_equal(suffix, "-wal"))
        return course;
    if (event->mask & IN_MODIFY)
        return course <= LOGGED ? LOGGED : UNKNOWN;
    return course == QUIET || course == QUIET_LOG_GONE ? QUIET_LOG_GONE : LOG_GONE;
}

static Course read_events(const Watch *watch)
{
    Course course = watch->events < 0 ? UNKNOWN : QUIET;
    const char *name = strrchr(watch->file.path, '/') + 1;
    _Alignas(struct inotify_event) char bytes[8192];
    for (ssize_t size; (size = read(watch->events, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *event = (const void *)at;
            course = follow(course, event, name);
            at += sizeof *event + event->len;
        }
    }
    return course;
}

/* SQLite takes an empty log for none, and writes into it if it needs one. */
static void arm(Watch *watch)
{
    if (watch->log.descriptor >= 0)
        close(watch->log.descriptor);
    uint8_t version = 0;
    bool logs = page_file_read(&watch->file, WRITE_VERSION_OFFSET, &version, 1) && version == WAL_VERSION;
    watch->log.descriptor = logs ? open(watch->log.path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (inotify_add_watch(watch->events, temp_folder_path(watch->folder), IN_MODIFY | IN_DELETE | IN_MOVE) <
            0 &&
        watch->events >= 0) {
        close(watch->events);
        watch->events = -1;
    }
    read_events(watch);
}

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
    watch->log = (PageFile){-1, g_strconcat(watch->file.path, "-wal", NULL), original->page_size};
    watch->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    watch->dirty = page_set_new();
    return watch_restore(watch, error);
}

void watch_stop(Watch *watch)
{
    if (!watch->folder)
        return;
    if (watch->events >= 0)
        close(watch->events);
    page_file_close(&watch->file);
    page_file_close(&watch->log);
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
    return has_content(watch->file.path) && (has_content(watch->log.path) || has_content(journal));
}

/* Frames that were never committed only add pages that turn out to be equal. */
static bool read_log(const PageFile *log, GHashTable *pages)
{
    uint8_t header[LOG_HEADER_SIZE];
    if (!page_file_read(log, 0, header, sizeof header) || big_endian_32(header + 8) != log->page_size)
        return false;
    int64_t size = page_file_size(log);
    for (int64_t at = LOG_HEADER_SIZE; at < size; at += FRAME_HEADER_SIZE + log->page_size) {
        if (!page_file_read(log, at, header, sizeof(uint32_t)) || !big_endian_32(header))
            return false;
        page_set_add(pages, big_endian_32(header));
    }
    return true;
}

static bool find_dirty_pages(Watch *watch, Course course, GError **error)
{
    if (course == QUIET || course == QUIET_LOG_GONE)
        return true;
    page_file_add_tail(&watch->file, watch->original, watch->dirty);
    return (course != UNKNOWN && read_log(&watch->log, watch->dirty)) ||
           page_file_compare(&watch->file, watch->original, watch->dirty, error);
}

static void make_folder(const Watch *watch)
{
    if (mkdir(temp_folder_path(watch->folder), 0700) != 0)
        chmod(temp_folder_path(watch->folder), 0700);
}

bool watch_collect(Watch *watch, GError **error)
{
    Course course = read_events(watch);
    if (!is_in_place(&watch->file)) {
        make_folder(watch);
        close(watch->file.descriptor);
        watch->file.descriptor = open(watch->file.path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (watch->file.descriptor < 0)
            return error_set(error, ERROR_FAILURE, "cannot open %s: %s", watch->file.path, g_strerror(errno));
        course = UNKNOWN;
    }
    bool done = find_dirty_pages(watch, course, error);
    arm(watch);
    return done;
}

/* Journals, and whatever else the application put beside the file. */
static void remove_others(const Watch *watch, bool keep_file)
{
    g_autoptr(GDir) folder = g_dir_open(temp_folder_path(watch->folder), 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(temp_folder_path(watch->folder), name, NULL);
        if (!keep_file || !g_str_equal(path, watch->file.path))
            remove_path(path);
    }
}

/* A connection that was left open keeps the old file, which then has no name. */
bool watch_restore(Watch *watch, GError **error)
{
    Course course = read_events(watch);
    bool keep =
        is_in_place(&watch->file) && !watch_is_shared(watch) && fchmod(watch->file.descriptor, 0600) == 0;
    make_folder(watch);
    remove_others(watch, keep);
    bool done = keep ? find_dirty_pages(watch, course, error) &&
                           page_file_patch(&watch->file, watch->original, watch->dirty, error)
                     : page_file_replace(&watch->file, watch->original, error);
    if (!done)
        unlink(watch->file.path); /* so that the next attempt starts anew */
    g_hash_table_remove_all(watch->dirty);
    arm(watch);
    return done;
}
