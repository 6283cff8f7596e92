#include "tap/marks.h"

#include <math.h>

enum { MOST_ANCESTORS = 32, MOST_MESSAGE_BYTES = 8000 };

/* One run of a test. */
typedef struct {
    TapTest *test;
    int process;
    int64_t start, end; /* positions */
    int64_t start_time;
    guint oldest_open; /* when it began: an index of `spans`, at most its own */
    guint index;
} Span;

void marks_clear(Marks *marks)
{
    arena_clear(&marks->arena);
    *marks = (Marks){0};
}

void marks_reset(Marks *marks)
{
    marks_clear(marks);
    Arena *arena = &marks->arena;
    marks->tests = arena_list(arena);
    marks->spans = arena_list(arena);
    marks->open = arena_list(arena);
    marks->by_name = arena_name_map(arena);
    marks->callers = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    marks->processes = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

static void close_span(Marks *marks, Span *span, double seconds)
{
    if (!isfinite(seconds) || seconds < 0)
        seconds = (double)(g_get_monotonic_time() - span->start_time) / G_USEC_PER_SEC;
    span->end = marks->position;
    span->test->record.cost += seconds;
    g_ptr_array_remove(marks->open, span);
    g_hash_table_insert(marks->processes, GINT_TO_POINTER(span->process), NULL);
}

static void begin_test(Marks *marks, int process, const char *name)
{
    TapTest *test = g_hash_table_lookup(marks->by_name, name);
    if (!test) {
        test = arena_new(&marks->arena, TapTest, 1);
        test->record.name = arena_strdup(&marks->arena, name);
        g_hash_table_insert(marks->by_name, (void *)test->record.name, test);
        g_ptr_array_add(marks->tests, test);
    }
    Span *span = arena_new(&marks->arena, Span, 1);
    *span =
        (Span){test, process, marks->position, INT64_MAX, g_get_monotonic_time(), .index = marks->spans->len};
    g_ptr_array_add(marks->spans, span);
    g_ptr_array_add(marks->open, span);
    span->oldest_open = ((Span *)marks->open->pdata[0])->index;
    g_hash_table_insert(marks->processes, GINT_TO_POINTER(process), span);
}

/* Of several runs under one name, a failure counts before a pass, and that before a skip. */
static void end_test(Marks *marks, Span *span, const char *rest)
{
    TapTest *test = span->test;
    Outcome outcome = g_str_has_prefix(rest, "passed")    ? OUTCOME_PASSED
                      : g_str_has_prefix(rest, "skipped") ? OUTCOME_SKIPPED
                                                          : OUTCOME_FAILED;
    if (!test->has_ended || test->record.outcome == OUTCOME_SKIPPED || outcome == OUTCOME_FAILED)
        test->record.outcome = outcome;
    test->has_ended = true;
    marks->has_failure |= outcome == OUTCOME_FAILED;
    const char *seconds = strchr(rest, ' ');
    close_span(marks, span, seconds ? g_ascii_strtod(seconds, NULL) : -1);
}

static Place read_place(Marks *marks, char *text)
{
    int line = (int)strtol(text, &text, 10);
    return (Place){*g_strchug(text) ? arena_strdup(&marks->arena, text) : NULL, line, true, marks->position};
}

static void add_line(Marks *marks, char *line)
{
    char *rest = strchr(g_strchomp(g_strdelimit(line, "\t", ' ')), ' ');
    if (!rest)
        return;
    *rest++ = '\0';
    int process = (int)strtol(rest, &rest, 10);
    rest += *rest == ' ';
    Span *span = g_hash_table_lookup(marks->processes, GINT_TO_POINTER(process));
    StoreTest *record = span ? &span->test->record : NULL;
    if (g_str_equal(line, "begin") && *rest) {
        if (span)
            close_span(marks, span, -1);
        begin_test(marks, process, rest);
    } else if (g_str_equal(line, "end") && span && *rest) {
        end_test(marks, span, rest);
    } else if (g_str_equal(line, "end") && span) {
        close_span(marks, span, -1);
    } else if (g_str_equal(line, "end")) {
        g_hash_table_insert(marks->processes, GINT_TO_POINTER(process), NULL);
    } else if (g_str_equal(line, "at") && span) {
        Place place = read_place(marks, rest);
        record->file = place.file;
        record->line = place.line;
    } else if (g_str_equal(line, "from")) {
        Place place = read_place(marks, rest);
        marks->last_caller = process;
        g_hash_table_insert(marks->callers, GINT_TO_POINTER(process),
                            arena_copy(&marks->arena, &place, sizeof place));
    } else if (g_str_equal(line, "say") && span) {
        if (!record->message)
            record->message = arena_printf(&marks->arena, "%s", rest);
        else if (strlen(record->message) < MOST_MESSAGE_BYTES)
            record->message = arena_printf(&marks->arena, "%s\n%s", record->message, rest);
    }
}

void marks_add(Marks *marks, const char *text, size_t length)
{
    for (const char *end, *stop = text + length; (end = memchr(text, '\n', (size_t)(stop - text)));
         text = end + 1) {
        g_autofree char *line = g_utf8_make_valid(text, end - text);
        marks->position += end + 1 - text;
        add_line(marks, line);
    }
}

void marks_finish(Marks *marks)
{
    marks->position++;
    while (marks->open->len) {
        Span *span = marks->open->pdata[0];
        span->test->was_cut_off = true;
        close_span(marks, span, -1);
    }
}

bool marks_need_process(const Marks *marks)
{
    return marks->open->len && g_hash_table_size(marks->processes) > 1;
}

bool marks_need_ancestors(const Marks *marks, int process)
{
    return g_hash_table_size(marks->processes) > 1 &&
           !g_hash_table_contains(marks->processes, GINT_TO_POINTER(process));
}

Place marks_take_caller(Marks *marks, int process, int64_t position)
{
    void *key = GINT_TO_POINTER(process ? process : marks->last_caller);
    const Place *place = g_hash_table_lookup(marks->callers, key);
    if (!place || place->position > position)
        return (Place){0};
    g_hash_table_remove(marks->callers, key);
    return *place;
}

static int parent_of(int process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", process);
    g_autofree char *status = NULL;
    const char *name_end = g_file_get_contents(path, &status, NULL, NULL) ? strrchr(status, ')') : NULL;
    return name_end && strlen(name_end) > 4 ? (int)strtol(name_end + 4, NULL, 10) : 0;
}

static bool descends_from(int process, int ancestor)
{
    for (int depth = 0; process > 1 && process != ancestor && depth < MOST_ANCESTORS; depth++)
        process = parent_of(process);
    return process == ancestor;
}

/* The spans that were open at `position`. */
static GPtrArray *running_at(const Marks *marks, int64_t position)
{
    if (position >= marks->position)
        return g_ptr_array_copy(marks->open, NULL, NULL);
    Span **spans = (Span **)marks->spans->pdata;
    guint begun = 0;
    for (guint high = marks->spans->len; begun < high;) {
        guint middle = (begun + high) / 2;
        if (spans[middle]->start <= position)
            begun = middle + 1;
        else
            high = middle;
    }
    GPtrArray *running = g_ptr_array_new();
    for (guint i = begun ? spans[begun - 1]->oldest_open : 0; i < begun; i++)
        if (position < spans[i]->end)
            g_ptr_array_add(running, spans[i]);
    return running;
}

/* A process is in its own test, or that of its nearest ancestor. A server that the suite started beforehand
 * is in the only test that is running, unless it belongs to another worker. */
const char *marks_test_at(const Marks *marks, int process, int64_t position)
{
    g_autoptr(GPtrArray) running = running_at(marks, position);
    bool matters = running->len && g_hash_table_size(marks->processes) > 1;
    for (int depth = 0; matters && process > 1 && depth < MOST_ANCESTORS;
         depth++, process = parent_of(process)) {
        FOR_EACH(Span, span, running)
            if (span->process == process)
                return span->test->record.name;
        if (g_hash_table_contains(marks->processes, GINT_TO_POINTER(process)) &&
            (depth == 0 || !descends_from(((Span *)running->pdata[0])->process, process)))
            return NULL;
    }
    return running->len == 1 ? ((Span *)running->pdata[0])->test->record.name : NULL;
}
