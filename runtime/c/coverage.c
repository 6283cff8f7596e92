/* Keeps the flags that probes set in a file, apart for each process and each test. A failure here loses
 * coverage, and never disturbs the program. */
#include "runtime/c/coverage_format.h"
#include "runtime/c/hang.h"
#include "runtime/fork/server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_MARK_BYTES = 256 << 20, LOG_BATCH = 1024, LONGEST_NAME = 64 };

static const char never = 0;
const volatile char *dbassay_next_mark = &never;
char dbassay_flow;
uint64_t dbassay_mutant;

/* Programs close descriptors and change their environment, so files are opened anew by these paths. */
static char folder[PATH_MAX], marks_path[PATH_MAX], live_path[PATH_MAX + LONGEST_NAME];
static const char *marks;
static int64_t position;
static CoverageUnit *units;
static bool is_busy;

/* The byte after the end of a mapped file reads as 0 until somebody appends, if it is on the last page. */
static void watch_marks(void)
{
    int file = open(marks_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool is_readable = file >= 0 && (position = lseek(file, 0, SEEK_END)) >= 0 && marks;
    while (is_readable && position % getpagesize() == 0)
        is_readable = write(file, "#\n", 2) == 2 && (position = lseek(file, 0, SEEK_END)) > 0;
    dbassay_next_mark = is_readable && position < MOST_MARK_BYTES ? marks + position : &never;
    if (file >= 0)
        close(file);
}

static void map_marks(void)
{
    int file = open(marks_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    void *memory = mmap(NULL, MOST_MARK_BYTES, PROT_READ, MAP_SHARED, file, 0);
    marks = memory == MAP_FAILED ? NULL : memory;
    close(file);
}

static int open_live_file(void)
{
    if (*live_path)
        return open(live_path, O_RDWR | O_CLOEXEC);
    snprintf(live_path, sizeof live_path, "%s/live.XXXXXX", folder);
    return mkostemp(live_path, O_CLOEXEC);
}

static void share_flags(CoverageUnit *unit)
{
    size_t page = (size_t)getpagesize(), size = (sizeof *unit->record + unit->count + page - 1) / page * page;
    int file = (uintptr_t)unit->record % page ? -1 : open_live_file();
    if (file < 0)
        return;
    off_t end = lseek(file, 0, SEEK_END);
    if (ftruncate(file, end + (off_t)size) == 0 &&
        mmap(unit->record, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, end) != MAP_FAILED)
        *unit->record = (CoverageRecord){strtoull(unit->hash, NULL, 16), position,      getpid(), getppid(),
                                         (uint32_t)unit->count,          (uint32_t)size};
    close(file);
}

/* A child may run another test than its parent. */
static void after_fork(void)
{
    int saved = errno;
    is_busy = false;
    *live_path = '\0';
    for (CoverageUnit *unit = units; unit; unit = unit->next)
        share_flags(unit);
    errno = saved;
}

static void log_flags(const CoverageUnit *unit, int log)
{
    struct {
        CoverageRecord record;
        uint32_t flags[LOG_BATCH];
    } batch;
    batch.record = *unit->record;
    char *flags = (char *)(unit->record + 1), *end = flags + unit->count, *at = flags;
    while (at) {
        uint32_t count = 0;
        for (; count < LOG_BATCH && (at = memchr(at, 1, (size_t)(end - at))); *at++ = 0)
            batch.flags[count++] = (uint32_t)(at - flags);
        batch.record.count = count;
        if (count && write(log, &batch, sizeof batch.record + count * sizeof *batch.flags) < 0)
            return;
    }
}

void dbassay_change_test(void)
{
    if (__atomic_test_and_set(&is_busy, __ATOMIC_ACQUIRE))
        return;
    int saved = errno;
    char path[sizeof live_path];
    snprintf(path, sizeof path, "%s/log", folder);
    int log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    watch_marks();
    for (CoverageUnit *unit = units; unit && log >= 0; unit = unit->next) {
        log_flags(unit, log);
        unit->record->position = position;
    }
    if (log >= 0)
        close(log);
    errno = saved;
    __atomic_clear(&is_busy, __ATOMIC_RELEASE);
}

static void save_map(const CoverageUnit *unit)
{
    char path[sizeof live_path], draft[sizeof live_path];
    snprintf(path, sizeof path, "%s/%s.map", folder, unit->hash);
    snprintf(draft, sizeof draft, "%s/draft.XXXXXX", folder);
    int file = access(path, F_OK) == 0 ? -1 : mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    size_t size = strlen(unit->map);
    if (write(file, unit->map, size) == (ssize_t)size)
        rename(draft, path);
    close(file);
}

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value ? value : "";
}

static int is_client(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    (void)data;
    for (const char *const *name = (const char *[]){"/libpq", "/libmysql", "/libmariadb", "/libodbc", NULL};
         *name; name++)
        if (strstr(library->dlpi_name, *name))
            return 1;
    return 0;
}

static void tell_of_risk(void)
{
    const char *place = variable(RISKS_VARIABLE);
    const char *risk = !*place                            ? NULL
                       : !getauxval(AT_BASE)              ? "static"
                       : dl_iterate_phdr(is_client, NULL) ? "client"
                                                          : NULL;
    char path[sizeof live_path];
    if (!risk || snprintf(path, sizeof path, "%s/%s", place, risk) >= (int)sizeof path)
        return;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
}

static void start(void)
{
    /* A library starts before the fork, and would have one mutant in all children. */
    unsetenv(SERVE_VARIABLE);
    tell_of_risk();
    char *limits;
    dbassay_mutant = strtoull(variable(MUTANT_VARIABLE), &limits, 16);
    snprintf(folder, sizeof folder, "%s", variable(COVERAGE_FOLDER_VARIABLE));
    snprintf(marks_path, sizeof marks_path, "%s", variable("DBASSAY_MARKS"));
    dbassay_limit_hangs(limits, marks_path);
    if (!*folder)
        return;
    dbassay_flow = (char)(*variable(COVERAGE_FLOW_VARIABLE) != '\0');
    if (!secure_getenv("DBASSAY_TEST"))
        map_marks();
    watch_marks();
    pthread_atfork(NULL, NULL, after_fork);
}

void dbassay_cover_unit(CoverageUnit *unit)
{
    int saved = errno;
    if (!units)
        start();
    unit->next = units;
    units = unit;
    if (*folder) {
        save_map(unit);
        share_flags(unit);
    }
    errno = saved;
}

void dbassay_nothing(void)
{
}
