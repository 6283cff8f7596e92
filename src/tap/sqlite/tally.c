#include "tap/sqlite/tally.h"

#include "../runtime/sqlite/wire.h"
#include "tap/log.h"

enum { MOST_KEPT_BYTES = 64 << 20, READ_AT_ONCE = 256, MOST_STALE_BYTES = 1 << 20 };

typedef struct {
    uint64_t skeleton;
    Shape shape;
    char text[];
} Example;

struct Tally {
    TapLink link;
    int process; /* of the execution at hand */
    GMutex lock;
    int file;
    off_t offset;
    GHashTable *examples; /* by skeleton */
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
                     .examples = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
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
    g_hash_table_unref(tally->examples);
    g_mutex_clear(&tally->lock);
    g_free(tally);
}

bool tally_begin(Tally *tally, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tally->lock);
    if (tally->offset > MOST_STALE_BYTES && ftruncate(tally->file, WIRE_FIRST_TALLY) == 0)
        tally->offset = WIRE_FIRST_TALLY;
    GHashTableIter examples;
    g_hash_table_iter_init(&examples, tally->examples);
    for (void *item; g_hash_table_iter_next(&examples, NULL, &item);) {
        const Example *example = item;
        g_autofree char *mutant = tap_active_mutant(tally->link.tap, example->shape.key);
        off_t slot = (off_t)(example->skeleton % WIRE_SKELETONS * sizeof(uint64_t));
        if (mutant && pwrite(tally->file, &(uint64_t){0}, sizeof(uint64_t), slot) < 0)
            return error_set(error, ERROR_FAILURE, "cannot write the tap's tally: %s", g_strerror(errno));
    }
    return true;
}

int tally_grant(Tally *tally, TapLink *link, uint64_t skeleton, const char *text)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tally->lock);
    tally->link.ran_ddl |= link->ran_ddl;
    bool is_kept = link->needs_no_answer && g_hash_table_contains(tally->examples, &skeleton);
    if (link->needs_no_answer && !is_kept && tally->bytes < MOST_KEPT_BYTES) {
        size_t length = strlen(text);
        Example *example = g_malloc(sizeof *example + length + 1);
        *example = (Example){skeleton, shape_of(SQL_SQLITE, text, length, NULL)};
        memcpy(example->text, text, length + 1);
        tally->bytes += length;
        is_kept = g_hash_table_insert(tally->examples, &example->skeleton, example);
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
            const Example *example = g_hash_table_lookup(tally->examples, &noted[i].skeleton);
            tally->process = (int)noted[i].process;
            tally->link.position = noted[i].position;
            if (example)
                tap_link_observe(&tally->link, example->text, NULL, 0);
        }
    }
    if (link)
        link->ran_ddl |= tally->link.ran_ddl;
}
