/* A tap's runs: its listener, marks and mutant. */
#include "../runtime/sqlite/wire.h"
#include "base/cleanup.h"
#include "base/runtime.h"
#include "tap/log.h"
#include "tap/marks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct Tap {
    TapSpec spec;
    const TapEngine *engine;
    TapListener *listener;
    TapListener *files; /* beside a proxy, to redirect SQLite's files */
    TempFolder *folder;
    int marks_file;

    GMutex lock; /* of what follows; it may be taken with the log's, and not the other way round */
    Marks marks;
    GPtrArray *environment;
    const DbUrl *address;
    const char *test, *unmarked;
    char *mutant;
    uint64_t generation;
    bool is_running;
    TapResult result;
};

static const TapEngine *engine_for(SqlDialect dialect)
{
    return dialect == SQL_SQLITE     ? &tap_sqlite_engine
           : dialect == SQL_POSTGRES ? FROM_MODULE("postgres", tap_postgres_engine)
                                     : FROM_MODULE("mysql", tap_mysql_engine);
}

static char *marks_path(const Tap *tap)
{
    return g_build_filename(tap_folder(tap), "marks", NULL);
}

Tap *tap_new(const TapSpec *spec, GError **error)
{
    g_autoptr(Tap) tap = g_new0(Tap, 1);
    *tap = (Tap){.spec = *spec, .engine = engine_for(spec->dialect), .marks_file = -1};
    g_mutex_init(&tap->lock);
    marks_reset(&tap->marks);
    tap->environment = g_ptr_array_new_with_free_func(g_free);
    if (!(tap->folder = temp_folder_new(error)))
        return NULL;
    g_autofree char *path = marks_path(tap);
    if ((tap->marks_file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0) {
        error_set(error, ERROR_FAILURE, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (tap->engine != &tap_sqlite_engine && !(tap->files = tap_sqlite_engine.open(tap, NULL, error)))
        return NULL;
    tap->listener = tap->engine->open(tap, spec->original, error);
    return tap->listener ? g_steal_pointer(&tap) : NULL;
}

void tap_free(Tap *tap)
{
    if (!tap)
        return;
    if (tap->listener) {
        tap_end(tap);
        tap->engine->close(tap->listener);
    }
    if (tap->files)
        tap_sqlite_engine.close(tap->files);
    if (tap->marks_file >= 0)
        close(tap->marks_file);
    temp_folder_free(tap->folder);
    marks_clear(&tap->marks);
    g_ptr_array_unref(tap->environment);
    g_free(tap->mutant);
    g_mutex_clear(&tap->lock);
    g_free(tap);
}

const char *tap_folder(const Tap *tap)
{
    return temp_folder_path(tap->folder);
}

TapLog *tap_log(Tap *tap)
{
    return tap->spec.log;
}

void tap_set_log(Tap *tap, TapLog *log)
{
    tap->spec.log = log;
}

SqlDialect tap_dialect(const Tap *tap)
{
    return tap->spec.dialect;
}

void tap_prepend(GPtrArray *environment, const char *name, const char *value)
{
    const char *old = g_getenv(name);
    g_autofree char *start = g_strconcat(name, "=", NULL), *earlier = NULL;
    for (guint i = 0; !earlier && i < environment->len; i++)
        if (g_str_has_prefix(environment->pdata[i], start))
            old = (earlier = g_ptr_array_steal_index(environment, i)) + strlen(start);
    g_ptr_array_add(environment, g_strconcat(start, value, old && *old ? ":" : NULL, old, NULL));
}

bool tap_preload(Tap *tap, const char *name, GPtrArray *environment, GError **error)
{
    g_autofree char *library = runtime_path(name, error);
    if (!library)
        return false;
    /* LD_PRELOAD cannot hold a path with a space. */
    g_autofree char *alias = g_build_filename(tap_folder(tap), name, NULL);
    bool has_alias =
        g_file_test(alias, G_FILE_TEST_EXISTS) || (strpbrk(library, " :") && symlink(library, alias) == 0);
    tap_prepend(environment, "LD_PRELOAD", has_alias ? alias : library);
    tap_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

bool tap_begin(Tap *tap, const TapRun *run, GError **error)
{
    tap_end(tap);
    g_autofree char *path = marks_path(tap);
    if (lseek(tap->marks_file, 0, SEEK_END) != 0 && ftruncate(tap->marks_file, 0) != 0)
        return error_set(error, ERROR_FAILURE, "cannot write %s: %s", path, g_strerror(errno));
    g_mutex_lock(&tap->lock);
    marks_reset(&tap->marks);
    tap->result = (TapResult){.tests = tap->marks.tests};
    tap->test = run->test ? arena_strdup(&tap->marks.arena, run->test) : TAP_FIXTURE;
    tap->unmarked = arena_strdup(&tap->marks.arena, run->unmarked);
    tap->generation = 0;
    g_free(tap->mutant);
    tap->mutant = g_strdup(run->mutant);
    g_mutex_unlock(&tap->lock);

    g_ptr_array_set_size(tap->environment, 0);
    g_ptr_array_add(tap->environment, g_strconcat("DBASSAY_MARKS=", path, NULL));
    bool can_begin = !tap->files || tap_sqlite_engine.begin(tap->files, run->copy, tap->environment, error);
    tap->address = can_begin ? tap->engine->begin(tap->listener, run->copy, tap->environment, error) : NULL;
    g_ptr_array_add(tap->environment, NULL);
    return tap->is_running = tap->address;
}

const DbUrl *tap_address(Tap *tap)
{
    return tap->address;
}

const char *const *tap_environment(Tap *tap)
{
    return (const char *const *)tap->environment->pdata;
}

ProcessHook tap_guard(Tap *tap)
{
    return tap_sqlite_guard(tap->files ? tap->files : tap->listener);
}

void tap_mark(Tap *tap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    size_t length = strlen(g_strdelimit(line, "\r\n", ' '));
    line[length] = '\n';
    if (write(tap->marks_file, line, length + 1) < 0)
        g_printerr("dbassay: cannot mark a test: %s\n", g_strerror(errno));
}

static void read_marks(Tap *tap)
{
    struct stat status;
    if (fstat(tap->marks_file, &status) != 0 || status.st_size <= tap->marks.position)
        return;
    size_t size = (size_t)(status.st_size - tap->marks.position);
    g_autofree char *text = g_malloc(size);
    ssize_t count = pread(tap->marks_file, text, size, tap->marks.position);
    marks_add(&tap->marks, text, (size_t)MAX(count, 0));
}

bool tap_read_marks(Tap *tap)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    read_marks(tap);
    return tap->marks.has_failure;
}

const char *tap_test_at(Tap *tap, int process, int64_t position)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    const char *test = marks_test_at(&tap->marks, process, position);
    return test ? test : tap->test;
}

const char *tap_count_statement(TapLink *link, Place *caller)
{
    Tap *tap = link->tap;
    g_mutex_lock(&tap->lock);
    tap->result.statements++;
    if (!link->is_late || link->position > tap->marks.position)
        read_marks(tap);
    bool needs_process = link->process && (link->is_late || marks_need_process(&tap->marks));
    int64_t position = link->is_late ? link->position : tap->marks.position;
    g_mutex_unlock(&tap->lock);
    int process = needs_process ? link->process(link) : 0;
    g_mutex_lock(&tap->lock);
    *caller = marks_take_caller(&tap->marks, process, position);
    g_mutex_unlock(&tap->lock);
    return tap_test_at(tap, process, position);
}

bool tap_can_place_later(Tap *tap, int process)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    return !marks_need_ancestors(&tap->marks, process);
}

void tap_add_shortcuts(GPtrArray *environment, const DbUrl *copy, bool is_watched, Arena *arena)
{
    if (copy->path)
        g_ptr_array_add(environment, arena_printf(arena, WIRE_COPY "=%s", copy->path));
    if (!is_watched)
        g_ptr_array_add(environment, (void *)(WIRE_UNWATCHED "=1"));
}

bool tap_has_seen_sql(Tap *tap)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    return tap->result.statements;
}

void tap_set_mutant(Tap *tap, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    g_free(tap->mutant);
    tap->mutant = g_strdup(id);
    tap->result.mutant_ran = tap->marks.has_failure = false;
    tap->result.invalid = NULL;
    /* Any line makes the application report its texts again. */
    tap_mark(tap, "#");
}

char *tap_active_mutant(Tap *tap, const char *shape)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    return tap->mutant && g_str_has_prefix(tap->mutant, shape) ? g_strdup(tap->mutant) : NULL;
}

void tap_note_mutant_ran(Tap *tap)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    tap->result.mutant_ran = true;
}

void tap_link_invalid(TapLink *link, const char *message)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->tap->lock);
    if (!link->tap->result.invalid)
        link->tap->result.invalid = arena_strdup(&link->tap->marks.arena, message);
}

uint64_t tap_generation(Tap *tap, bool advances)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tap->lock);
    if (advances)
        tap->generation = ++tap->spec.log->generations;
    return tap->generation;
}

const TapResult *tap_end(Tap *tap)
{
    if (!tap->is_running)
        return &tap->result;
    tap->is_running = false;
    if (tap->files)
        tap_sqlite_engine.end(tap->files, &tap->result, &tap->marks.arena);
    tap->engine->end(tap->listener, &tap->result, &tap->marks.arena);
    g_mutex_lock(&tap->lock);
    read_marks(tap);
    marks_finish(&tap->marks);
    g_mutex_unlock(&tap->lock);
    if (tap->unmarked && !tap->marks.tests->len) {
        log_rename_test(tap->spec.log, tap->test, tap->unmarked);
        tap->test = tap->unmarked;
    }
    return &tap->result;
}
