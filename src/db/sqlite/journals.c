#include "db/sqlite/journals.h"

#include "db/sqlite/btree.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROLLBACK, WRITE_AHEAD, KINDS };
enum { PAGE_SIZE_OFFSET = 16, VERSION_OFFSET = 18, COUNTER_OFFSET = 24, HEADER_SIZE = 32 };

typedef struct {
    PageFile file;
    bool filled;  /* SQLite has written to it */
    bool applied; /* and then to the database */
} Log;

struct Journals {
    const PageFile *file;
    char *folder;
    const char *name;
    int events, births, stop; /* all that happens in the folder; new files alone; the thread's end */
    GThread *thread;
    GMutex lock;

    Log logs[KINDS];
    uint8_t header[HEADER_SIZE]; /* of the database, when armed */
    GHashTable *pages;
    uint32_t commits, least_size; /* by the rollback journals */
    bool written, lost;
};

/* Frames that were never committed only add pages that turn out to be equal. */
static bool read_write_ahead_log(Journals *journals, const PageFile *log)
{
    uint8_t header[HEADER_SIZE];
    if (!page_file_read(log, 0, header, sizeof header) || big_endian_32(header + 8) != log->page_size)
        return false;
    int64_t size = page_file_size(log);
    for (int64_t at = LOG_HEADER_SIZE; at < size; at += FRAME_HEADER_SIZE + log->page_size) {
        if (!page_file_read(log, at, header, sizeof(uint32_t)) || !big_endian_32(header))
            return false;
        page_set_add(journals->pages, big_endian_32(header));
    }
    return true;
}

/* A free page is not saved before it is used again, but the list that it is taken from is. So add the entries
 * of whatever could be such a list. */
static void add_free_pages(GHashTable *pages, const uint8_t *page, uint32_t page_size, uint32_t file_size)
{
    size_t count = big_endian_32(page + 4);
    for (size_t i = 0; big_endian_32(page) <= file_size && count <= page_size / 4 - 2 && i < count; i++) {
        uint32_t entry = big_endian_32(page + 8 + 4 * i);
        if (entry && entry <= file_size)
            page_set_add(pages, entry);
    }
}

/* Only a journal of one segment: a transaction that outgrows SQLite's cache has more. */
static bool read_rollback_journal(Journals *journals, const PageFile *log)
{
    uint8_t header[HEADER_SIZE];
    if (!page_file_read(log, 0, header, sizeof header) ||
        memcmp(header, "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7", 8) != 0 ||
        big_endian_32(header + 24) != log->page_size)
        return false;
    uint32_t count = big_endian_32(header + 8), file_size = big_endian_32(header + 16);
    int64_t start = big_endian_32(header + 20), step = log->page_size + 8, size = page_file_size(log);
    if (count != UINT32_MAX && size != start + count * step)
        return false;
    g_autofree uint8_t *record = g_malloc((size_t)step);
    for (int64_t at = start; at < size; at += step) {
        if (!page_file_read(log, at, record, (size_t)step) || !big_endian_32(record) ||
            big_endian_32(record) > file_size)
            return false;
        page_set_add(journals->pages, big_endian_32(record));
        add_free_pages(journals->pages, record + 4, log->page_size, file_size);
    }
    journals->commits++;
    journals->least_size = MIN(journals->least_size, file_size);
    return true;
}

static void let_go(Log *log)
{
    if (log->file.descriptor >= 0)
        close(log->file.descriptor);
    log->file.descriptor = -1;
    log->filled = log->applied = false;
}

/* If we opened a later log in the place of an earlier one, then one of these tests fails for the last. */
static void follow_log(Journals *journals, Log *log, uint32_t mask)
{
    bool rollback = log == &journals->logs[ROLLBACK];
    struct stat status;
    if (mask & IN_CREATE) {
        let_go(log);
        log->file.descriptor = open(log->file.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        journals->lost |= log->file.descriptor < 0;
    } else if (mask & IN_MODIFY) {
        journals->lost |= !rollback && log->applied; /* it starts over */
        log->filled = true;
    } else {
        journals->lost |= fstat(log->file.descriptor, &status) != 0 || status.st_nlink > 0 ||
                          (log->applied &&
                           !(rollback ? read_rollback_journal : read_write_ahead_log)(journals, &log->file));
        let_go(log);
    }
}

static void follow(Journals *journals, const struct inotify_event *event)
{
    bool ours = event->len && g_str_has_prefix(event->name, journals->name);
    const char *suffix = ours ? event->name + strlen(journals->name) : "";
    Log *logs = journals->logs;
    if (event->mask & (IN_Q_OVERFLOW | IN_IGNORED) || (ours && event->mask & IN_MOVE)) {
        journals->written = journals->lost = true;
    } else if (ours && !*suffix) {
        Log *log = &logs[logs[ROLLBACK].filled ? ROLLBACK : WRITE_AHEAD];
        journals->written = log->applied = true;
        journals->lost |= !log->filled || !(event->mask & IN_MODIFY);
    } else if (!journals->lost && (g_str_equal(suffix, "-journal") || g_str_equal(suffix, "-wal"))) {
        follow_log(journals, &logs[g_str_equal(suffix, "-wal") ? WRITE_AHEAD : ROLLBACK], event->mask);
    }
}

static void read_events(Journals *journals, int source, bool heed)
{
    _Alignas(struct inotify_event) char bytes[8192];
    for (ssize_t size; (size = read(source, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; heed && at < bytes + size;) {
            const struct inotify_event *event = (const void *)at;
            follow(journals, event);
            at += sizeof *event + event->len;
        }
    }
}

static void *catch_logs(void *data)
{
    Journals *journals = data;
    struct pollfd sources[] = {{journals->births, POLLIN, 0}, {journals->stop, POLLIN, 0}};
    while (poll(sources, G_N_ELEMENTS(sources), -1) < 0 || !sources[1].revents) {
        read_events(journals, journals->births, false);
        g_mutex_lock(&journals->lock);
        read_events(journals, journals->events, true);
        g_mutex_unlock(&journals->lock);
    }
    return NULL;
}

Journals *journals_new(const PageFile *file)
{
    Journals *journals = g_new(Journals, 1);
    *journals =
        (Journals){.file = file,
                   .folder = g_path_get_dirname(file->path),
                   .name = strrchr(file->path, '/') + 1,
                   .events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                   .births = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                   .stop = eventfd(0, EFD_CLOEXEC),
                   .logs = {{.file = {-1, g_strconcat(file->path, "-journal", NULL), file->page_size}},
                            {.file = {-1, g_strconcat(file->path, "-wal", NULL), file->page_size}}},
                   .pages = page_set_new()};
    g_mutex_init(&journals->lock);
    if (journals->stop >= 0)
        journals->thread = g_thread_try_new("journals", catch_logs, journals, NULL);
    return journals;
}

void journals_free(Journals *journals)
{
    if (journals->thread && eventfd_write(journals->stop, 1) == 0)
        g_thread_join(journals->thread);
    const int descriptors[] = {journals->events, journals->births, journals->stop};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    for (size_t i = 0; i < KINDS; i++)
        page_file_close(&journals->logs[i].file);
    g_mutex_clear(&journals->lock);
    g_hash_table_unref(journals->pages);
    g_free(journals->folder);
    g_free(journals);
}

/* SQLite takes an empty log for none, and writes into it if it needs one. */
void journals_arm(Journals *journals)
{
    g_mutex_lock(&journals->lock);
    for (size_t i = 0; i < KINDS; i++)
        let_go(&journals->logs[i]);
    bool ready = page_file_read(journals->file, 0, journals->header, HEADER_SIZE);
    PageFile *first = &journals->logs[journals->header[VERSION_OFFSET] == 2 ? WRITE_AHEAD : ROLLBACK].file;
    first->descriptor = open(first->path, O_RDONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    inotify_add_watch(journals->births, journals->folder, IN_CREATE);
    ready &= inotify_add_watch(journals->events, journals->folder,
                               IN_CREATE | IN_MODIFY | IN_DELETE | IN_MOVE) >= 0;
    read_events(journals, journals->events, false);
    g_hash_table_remove_all(journals->pages);
    journals->commits = 0;
    journals->least_size = UINT32_MAX;
    journals->written = journals->lost = !ready;
    g_mutex_unlock(&journals->lock);
}

/* One journal can serve several transactions. Then the file's own count of them is higher than ours. */
static bool accounts_for_all(Journals *journals)
{
    const Log *log = &journals->logs[WRITE_AHEAD];
    uint8_t header[HEADER_SIZE];
    return !journals->lost && !journals->logs[ROLLBACK].applied &&
           (!log->applied || read_write_ahead_log(journals, &log->file)) &&
           page_file_read(journals->file, 0, header, sizeof header) &&
           memcmp(header + PAGE_SIZE_OFFSET, journals->header + PAGE_SIZE_OFFSET, 4) == 0 &&
           (!journals->commits || big_endian_32(header + COUNTER_OFFSET) ==
                                      big_endian_32(journals->header + COUNTER_OFFSET) + journals->commits);
}

bool journals_collect(Journals *journals, GHashTable *pages)
{
    g_mutex_lock(&journals->lock);
    read_events(journals, journals->events, true);
    bool known = !journals->written || accounts_for_all(journals);
    if (known) {
        page_set_add_all(pages, journals->pages);
        /* Pages past the end are not saved. */
        int64_t size = page_file_size(journals->file) / journals->file->page_size;
        for (int64_t page = journals->least_size; page < size; page++)
            page_set_add(pages, (uint32_t)page + 1);
    }
    g_mutex_unlock(&journals->lock);
    return known;
}
