#include "tap/sqlite/redirect.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t nanoseconds(int64_t seconds, int64_t rest)
{
    return seconds * 1000000000 + rest;
}

static int64_t now_by(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return nanoseconds(now.tv_sec, now.tv_nsec);
}

void redirects_clear(Redirects *redirects)
{
    g_clear_pointer(&redirects->copies, temp_folder_free);
    g_clear_pointer(&redirects->copies_by_file, g_hash_table_unref);
    g_clear_pointer(&redirects->stamps, g_hash_table_unref);
    g_clear_pointer(&redirects->rewritten, g_free);
    g_clear_pointer(&redirects->made, g_hash_table_unref);
}

void redirects_begin(Redirects *redirects, const char *folder, const char *original, const char *copy)
{
    redirects_clear(redirects);
    *redirects = (Redirects){folder,
                             original,
                             copy,
                             .copies_by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                             .stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                             .made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .start = now_by(CLOCK_REALTIME),
                             .start_tick = now_by(CLOCK_REALTIME_COARSE)};
}

static bool look_at(const char *path, struct statx *file)
{
    return statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, file) == 0;
}

static bool is_at(const struct statx *file, const char *path)
{
    struct statx other;
    return path && look_at(path, &other) && other.stx_ino == file->stx_ino &&
           other.stx_dev_major == file->stx_dev_major && other.stx_dev_minor == file->stx_dev_minor;
}

/* Files are dated by the clock's last tick, and on some file systems not at all. In doubt a file is the
 * user's. */
static bool was_made_by_run(const Redirects *redirects, const struct statx *file, const char *path)
{
    bool was_missing = g_hash_table_contains(redirects->made, path);
    if (!(file->stx_mask & STATX_BTIME))
        return was_missing;
    int64_t birth = nanoseconds(file->stx_btime.tv_sec, file->stx_btime.tv_nsec);
    return birth > redirects->start ? birth <= now_by(CLOCK_REALTIME)
                                    : birth >= redirects->start_tick && was_missing;
}

/* Not by SQLite, which would leave files beside the user's. */
static bool copy_part(const char *from, const char *to, const char *suffix, GError **error)
{
    g_autofree char *source = g_strconcat(from, suffix, NULL), *target = g_strconcat(to, suffix, NULL);
    int in = open(source, O_RDONLY | O_CLOEXEC), out = -1;
    if (in < 0 && errno == ENOENT && *suffix)
        return true;
    struct stat status;
    if (in >= 0 && fstat(in, &status) == 0)
        out = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0700);
    ssize_t count = out >= 0 ? 1 : -1;
    while (count > 0)
        count = sendfile(out, in, NULL, 1 << 30);
    if (count < 0)
        error_set(error, ERROR_FAILURE, "cannot make a private copy of %s: %s", source, g_strerror(errno));
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return count == 0;
}

static char *copy_file(Redirects *redirects, const char *path, GError **error)
{
    if (!redirects->copies && !(redirects->copies = temp_folder_new_in(redirects->folder, error)))
        return NULL;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *copy = g_strdup_printf("%s/%u-%s", temp_folder_path(redirects->copies),
                                            g_hash_table_size(redirects->copies_by_file), name);
    return copy_part(path, copy, "", error) && copy_part(path, copy, "-wal", error) &&
                   copy_part(path, copy, "-journal", error)
               ? g_steal_pointer(&copy)
               : NULL;
}

static bool starts_as_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = file >= 0 && read(file, start, sizeof start) > 0;
    if (file >= 0)
        close(file);
    return was_read && memcmp(start, magic, sizeof magic) == 0;
}

static char *stamp_of(const struct statx *file)
{
    return g_strdup_printf("%u:%u:%llu:%lld.%u", file->stx_dev_major, file->stx_dev_minor, file->stx_ino,
                           file->stx_mtime.tv_sec, file->stx_mtime.tv_nsec);
}

const char *redirects_changed(const Redirects *redirects)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, redirects->stamps);
    for (void *path, *stamp; g_hash_table_iter_next(&files, &path, &stamp);) {
        struct statx file;
        if (!look_at(path, &file) || was_made_by_run(redirects, &file, path))
            continue;
        g_autofree char *now = stamp_of(&file);
        if (!g_str_equal(now, stamp))
            return path;
    }
    return NULL;
}

/* Of a file that exists, and is not that of --db. */
static bool needs_copy(const Redirects *redirects, const struct statx *file, const char *path,
                       bool is_database)
{
    return S_ISREG(file->stx_mode) && !is_at(file, redirects->copy) &&
           !was_made_by_run(redirects, file, path) &&
           !(redirects->copies && g_str_has_prefix(path, temp_folder_path(redirects->copies))) &&
           (is_database || starts_as_database(path));
}

bool redirects_may_write(Redirects *redirects, const char *path)
{
    struct statx file;
    if (look_at(path, &file))
        return !is_at(&file, redirects->original) && !needs_copy(redirects, &file, path, false);
    g_hash_table_add(redirects->made, g_strdup(path));
    return true;
}

char *redirects_find(Redirects *redirects, const char *path, bool is_database, GError **error)
{
    struct statx file;
    if (!look_at(path, &file)) {
        if (is_database && errno != ENOENT && errno != ENOTDIR && errno != EACCES) {
            error_set(error, ERROR_FAILURE, "cannot look at %s: %s", path, g_strerror(errno));
            return NULL;
        }
        g_hash_table_add(redirects->made, g_strdup(path));
        return g_strdup(path);
    }
    if (is_at(&file, redirects->original))
        return g_strdup(redirects->copy);
    if (!needs_copy(redirects, &file, path, is_database))
        return g_strdup(path);
    /* A suite that writes a fixture over the file gets a fresh copy. */
    g_autofree char *key = stamp_of(&file);
    if (!redirects->rewritten && g_strcmp0(key, g_hash_table_lookup(redirects->stamps, path)) != 0 &&
        g_hash_table_contains(redirects->stamps, path))
        redirects->rewritten = g_strdup(path);
    g_hash_table_insert(redirects->stamps, g_strdup(path), g_strdup(key));
    char *copy = g_hash_table_lookup(redirects->copies_by_file, key);
    if (!copy && (copy = copy_file(redirects, path, error)))
        g_hash_table_insert(redirects->copies_by_file, g_steal_pointer(&key), copy);
    return g_strdup(copy);
}
