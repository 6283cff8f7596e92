#include "db/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 17 };

GHashTable *page_set_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

void page_set_add_all(GHashTable *set, GHashTable *others)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, others);
    for (void *page; g_hash_table_iter_next(&each, &page, NULL);)
        g_hash_table_add(set, page);
}

void page_set_remove_all(GHashTable *set, GHashTable *others)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, others);
    for (void *page; g_hash_table_iter_next(&each, &page, NULL);)
        g_hash_table_remove(set, page);
}

static bool fail(const char *verb, const PageFile *file, GError **error)
{
    return error_set(error, ERROR_FAILURE, "cannot %s %s: %s", verb, file->path, g_strerror(errno));
}

int64_t page_file_size(const PageFile *file)
{
    struct stat status;
    return fstat(file->descriptor, &status) == 0 ? status.st_size : 0;
}

bool page_file_read(const PageFile *file, int64_t offset, void *bytes, size_t size)
{
    ssize_t got = pread(file->descriptor, bytes, size, offset);
    if (got >= 0)
        memset((char *)bytes + got, 0, size - (size_t)got);
    return got >= 0;
}

static bool copy_all(const PageFile *to, const PageFile *from)
{
    for (off_t offset = 0, end = page_file_size(from); offset < end;)
        if (sendfile(to->descriptor, from->descriptor, &offset, (size_t)(end - offset)) <= 0)
            return false;
    return true;
}

bool page_file_replace(PageFile *to, const PageFile *from, GError **error)
{
    if (to->descriptor >= 0)
        close(to->descriptor);
    unlink(to->path);
    to->descriptor = open(to->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (to->descriptor >= 0 && copy_all(to, from)) || fail("write", to, error);
}

bool page_file_patch(const PageFile *to, const PageFile *from, GHashTable *pages, GError **error)
{
    int64_t size = page_file_size(from);
    g_autofree char *bytes = g_malloc(from->page_size);
    GHashTableIter each;
    g_hash_table_iter_init(&each, pages);
    for (void *page; g_hash_table_iter_next(&each, &page, NULL);) {
        int64_t start = (int64_t)(GPOINTER_TO_UINT(page) - 1) * from->page_size;
        ssize_t count = pread(from->descriptor, bytes, from->page_size, start);
        if (count < 0 || pwrite(to->descriptor, bytes, (size_t)count, start) != count)
            return fail("write", to, error);
    }
    return page_file_size(to) == size || ftruncate(to->descriptor, size) == 0 || fail("write", to, error);
}

bool page_file_compare(const PageFile *a, const PageFile *b, GHashTable *pages, GError **error)
{
    g_autofree char *ours = g_malloc(BLOCK_SIZE), *theirs = g_malloc(BLOCK_SIZE);
    int64_t size = MIN(page_file_size(a), page_file_size(b));
    for (int64_t offset = 0; offset < size; offset += BLOCK_SIZE) {
        if (!page_file_read(a, offset, ours, BLOCK_SIZE) || !page_file_read(b, offset, theirs, BLOCK_SIZE))
            return fail("read", a, error);
        for (size_t at = 0; at < BLOCK_SIZE && offset + (int64_t)at < size; at += a->page_size)
            if (memcmp(ours + at, theirs + at, a->page_size) != 0)
                page_set_add(pages, (uint32_t)((offset + (int64_t)at) / a->page_size + 1));
    }
    return true;
}

void page_file_add_tail(const PageFile *a, const PageFile *b, GHashTable *pages)
{
    int64_t one = page_file_size(a), other = page_file_size(b);
    for (int64_t page = MIN(one, other) / a->page_size; page * a->page_size < MAX(one, other); page++)
        page_set_add(pages, (uint32_t)page + 1);
}

void page_file_close(PageFile *file)
{
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    g_clear_pointer(&file->path, g_free);
}
