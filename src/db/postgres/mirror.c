#include "db/postgres/mirror.h"

#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

enum { YEAR = 365 * 86400 };

/* The clock of files is coarse, and one checkpoint gives many the same time. So only times that we have set
 * count, which lie a year back. */
static bool is_stamped(const struct stat *status)
{
    return status->st_mtim.tv_sec < time(NULL) - YEAR / 2;
}

static bool look_up(DIR *folder, const char *name, struct stat *status)
{
    return folder && fstatat(dirfd(folder), name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status->st_mode);
}

GPtrArray *pg_mirror_differences(const char *a, const char *b)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(DIR) first = opendir(a), second = opendir(b);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct stat one, other;
    for (const struct dirent *entry; first && (entry = readdir(first));) {
        g_hash_table_add(seen, g_strdup(entry->d_name));
        if (look_up(first, entry->d_name, &one) &&
            (!look_up(second, entry->d_name, &other) || !is_stamped(&one) || one.st_size != other.st_size ||
             one.st_mtim.tv_sec != other.st_mtim.tv_sec || one.st_mtim.tv_nsec != other.st_mtim.tv_nsec))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    for (const struct dirent *entry; second && (entry = readdir(second));)
        if (!g_hash_table_contains(seen, entry->d_name) && look_up(second, entry->d_name, &other))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    return names;
}

static PageFile open_file(const char *folder, const char *name, int mode)
{
    char *path = g_build_filename(folder, name, NULL);
    return (PageFile){open(path, mode | O_NOFOLLOW | O_CLOEXEC), path, PG_PAGE_SIZE};
}

bool pg_mirror_compare(const char *a, const char *b, const char *name, uint32_t first, GHashTable *pages,
                       GError **error)
{
    g_auto(PageFile) one = open_file(a, name, O_RDONLY), other = open_file(b, name, O_RDONLY);
    g_autoptr(GHashTable) found = page_set_new();
    page_file_add_tail(&one, &other, found);
    if (!page_file_compare(&one, &other, found, error))
        return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, found);
    for (void *page; g_hash_table_iter_next(&each, &page, NULL);)
        page_set_add(pages, first + GPOINTER_TO_UINT(page));
    return true;
}

static bool update_file(PageFile *to, const PageFile *from, GError **error)
{
    struct stat status;
    if (from->descriptor < 0 || fstat(from->descriptor, &status) != 0)
        return unlink(to->path) == 0 || errno == ENOENT ||
               error_set(error, ERROR_FAILURE, "cannot remove %s: %s", to->path, g_strerror(errno));
    g_autoptr(GHashTable) pages = page_set_new();
    if (to->descriptor >= 0)
        page_file_add_tail(to, from, pages);
    if (!(to->descriptor < 0
              ? page_file_replace(to, from, error) && process_share_path(to->path, error)
              : page_file_compare(to, from, pages, error) && page_file_patch(to, from, pages, error)))
        return false;
    status.st_mtim.tv_sec -= is_stamped(&status) ? 0 : YEAR;
    const struct timespec times[] = {status.st_mtim, status.st_mtim};
    return (futimens(to->descriptor, times) == 0 && futimens(from->descriptor, times) == 0) ||
           error_set(error, ERROR_FAILURE, "cannot set the time of %s: %s", to->path, g_strerror(errno));
}

bool pg_mirror_update(const char *to, const char *from, GError **error)
{
    if (mkdir(to, 0700) == 0 && !process_share_path(to, error))
        return false;
    g_autoptr(GPtrArray) names = pg_mirror_differences(to, from);
    for (guint i = 0; i < names->len; i++) {
        g_auto(PageFile) target = open_file(to, names->pdata[i], O_RDWR);
        g_auto(PageFile) source = open_file(from, names->pdata[i], O_RDONLY);
        if (!update_file(&target, &source, error))
            return false;
    }
    return true;
}

bool pg_mirror_save(const char *to, const char *from, const char *pristine)
{
    g_autoptr(GPtrArray) changed = pg_mirror_differences(from, pristine);
    g_autoptr(DIR) source = opendir(pristine), target = mkdir(to, 0700) == 0 ? opendir(to) : NULL;
    for (const struct dirent *entry; source && target && (entry = readdir(source));)
        if (!g_ptr_array_find_with_equal_func(changed, entry->d_name, g_str_equal, NULL))
            linkat(dirfd(source), entry->d_name, dirfd(target), entry->d_name, 0);
    return pg_mirror_update(to, from, NULL);
}
