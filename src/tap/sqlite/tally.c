#include "tap/sqlite/tally.h"

#include "../runtime/sqlite/wire.h"

enum { MOST_KEPT_BYTES = 64 << 20, READ_AT_ONCE = 256 };

struct Tally {
    TapLink link;
    int process; /* of the execution at hand */
    GMutex lock;
    int file;
    off_t offset;
    GHashTable *texts; /* one for each skeleton */
    size_t bytes;
};

static int process(TapLink *link)
{
    return ((Tally *)link)->process;
}

Tally *tally_new(Tap *tap, GError **error)
{
    g_autofree char *path = g_build_filename(tap_folder(tap), WIRE_TALLY, NULL);
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){{.tap = tap, .process = process, .is_late = true},
                     .file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600),
                     .offset = WIRE_FIRST_TALLY,
                     .texts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    g_mutex_init(&tally->lock);
    /* A hole that a full disk cannot fill would be a SIGBUS in the application. */
    int failure = tally->file < 0 ? errno : posix_fallocate(tally->file, 0, WIRE_FIRST_TALLY);
    if (!failure)
        return tally;
    error_set(error, ERROR_FAILURE, "cannot write %s: %s", path, g_strerror(failure));
    tally_free(tally);
    return NULL;
}

void tally_free(Tally *tally)
{
    if (tally->file >= 0)
        close(tally->file);
    g_hash_table_unref(tally->texts);
    g_mutex_clear(&tally->lock);
    g_free(tally);
}

int tally_grant(Tally *tally, TapLink *link, uint64_t skeleton, const char *text)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tally->lock);
    tally->link.ran_ddl |= link->ran_ddl;
    bool is_kept = link->needs_no_answer && g_hash_table_contains(tally->texts, &skeleton);
    if (link->needs_no_answer && !is_kept && tally->bytes < MOST_KEPT_BYTES) {
        tally->bytes += strlen(text);
        is_kept = g_hash_table_insert(tally->texts, g_memdup2(&skeleton, sizeof skeleton), g_strdup(text));
    }
    return (is_kept ? WIRE_MAY_TALLY_SKELETON : 0) |
           (tap_can_place_later(link->tap, link->process(link)) ? WIRE_PROCESS_MAY_TALLY : 0);
}

void tally_read(Tally *tally, TapLink *link)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tally->lock);
    WireTally noted[READ_AT_ONCE];
    for (ssize_t count = READ_AT_ONCE; count == READ_AT_ONCE;) {
        count = pread(tally->file, noted, sizeof noted, tally->offset) / (ssize_t)sizeof *noted;
        tally->offset += count * (ssize_t)sizeof *noted;
        for (ssize_t i = 0; i < count; i++) {
            const char *text = g_hash_table_lookup(tally->texts, &noted[i].skeleton);
            tally->process = (int)noted[i].process;
            tally->link.position = noted[i].position;
            if (text)
                tap_link_observe(&tally->link, text, NULL, 0);
        }
    }
    if (link)
        link->ran_ddl |= tally->link.ran_ddl;
}
