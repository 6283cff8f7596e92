#include "db/sorter.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_RUNS = 64, FILE_BUFFER = 64 << 10 };

/* Sorted rows in a file: for each the size of its bytes, its values, and those bytes. */
typedef struct {
    FILE *file;
    GString *bytes;
    char buffer[FILE_BUFFER];
    SqlValue row[];
} Run;

struct DbSorter {
    DbCursor base;
    size_t memory, used;
    DbRowOrder order;
    const void *data;
    Arena arena;
    GPtrArray *rows; /* those in memory */
    guint given;     /* how many of them the cursor has passed */
    GPtrArray *runs; /* while merging: ordered by their current rows, the least last */
    bool merging;
    GError *error;
};

static void fail(DbSorter *sorter)
{
    if (!sorter->error)
        error_set(&sorter->error, ERROR_FAILURE,
                  "cannot sort rows in %s: %s; set TMPDIR to a folder with room", g_get_tmp_dir(),
                  g_strerror(errno));
}

FILE *db_nameless_file(void)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("dbassay-XXXXXX", &path, NULL);
    return descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
}

static Run *run_new(DbSorter *sorter)
{
    FILE *file = db_nameless_file();
    if (!file) {
        fail(sorter);
        return NULL;
    }
    Run *run = g_malloc(sizeof *run + sorter->base.count * sizeof(SqlValue));
    run->file = file;
    run->bytes = g_string_new(NULL);
    (void)setvbuf(file, run->buffer, _IOFBF, sizeof run->buffer);
    return run;
}

static void run_free(Run *run)
{
    (void)fclose(run->file);
    g_string_free(run->bytes, TRUE);
    g_free(run);
}

static size_t size_of_bytes(const SqlValue *row, size_t width)
{
    size_t size = 0;
    for (size_t i = 0; i < width; i++)
        size += sql_has_bytes(&row[i]) ? row[i].length : 0;
    return size;
}

static void write_row(Run *run, const SqlValue *row, size_t width)
{
    size_t size = size_of_bytes(row, width);
    fwrite_unlocked(&size, sizeof size, 1, run->file);
    fwrite_unlocked(row, sizeof *row, width, run->file);
    for (size_t i = 0; i < width; i++)
        if (sql_has_bytes(&row[i]))
            fwrite_unlocked(row[i].bytes, 1, row[i].length, run->file);
}

static bool read_row(Run *run, size_t width)
{
    size_t size;
    if (fread_unlocked(&size, sizeof size, 1, run->file) != 1)
        return false;
    char *bytes = g_string_set_size(run->bytes, size)->str;
    if (fread_unlocked(run->row, sizeof(SqlValue), width, run->file) != width ||
        fread_unlocked(bytes, 1, size, run->file) != size)
        return false;
    for (size_t i = 0; i < width; i++) {
        if (sql_has_bytes(&run->row[i])) {
            run->row[i].bytes = bytes;
            bytes += run->row[i].length;
        }
    }
    return true;
}

/* Moves the run to its next row, and puts it among the others or frees it. */
static void advance_run(DbSorter *sorter, Run *run)
{
    if (!read_row(run, sorter->base.count)) {
        if (ferror(run->file))
            fail(sorter);
        run_free(run);
        return;
    }
    guint low = 0;
    for (guint high = sorter->runs->len; low < high;) {
        guint middle = (low + high) / 2;
        if (sorter->order(((Run *)sorter->runs->pdata[middle])->row, run->row, sorter->data) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    g_ptr_array_insert(sorter->runs, (gint)low, run);
}

static bool next_from_runs(DbCursor *base)
{
    DbSorter *sorter = (DbSorter *)base;
    GPtrArray *runs = sorter->runs;
    if (sorter->merging)
        advance_run(sorter, g_ptr_array_steal_index(runs, runs->len - 1));
    sorter->merging = runs->len > 0;
    if (sorter->merging)
        base->row = ((Run *)runs->pdata[runs->len - 1])->row;
    return sorter->merging && !sorter->error;
}

static bool next_from_memory(DbCursor *base)
{
    DbSorter *sorter = (DbSorter *)base;
    if (sorter->given == sorter->rows->len)
        return false;
    base->row = sorter->rows->pdata[sorter->given++];
    return true;
}

/* Writes all that `next` gives as one more run. */
static void add_run(DbSorter *sorter, bool (*next)(DbCursor *))
{
    Run *run = sorter->error ? NULL : run_new(sorter);
    if (!run)
        return;
    while (next(&sorter->base))
        write_row(run, sorter->base.row, sorter->base.count);
    if (ferror(run->file) || fseek(run->file, 0, SEEK_SET) != 0)
        fail(sorter);
    advance_run(sorter, run);
}

static int compare_rows(const void *a, const void *b, void *data)
{
    const DbSorter *sorter = data;
    return sorter->order(*(SqlValue *const *)a, *(SqlValue *const *)b, sorter->data);
}

static void spill(DbSorter *sorter)
{
    g_ptr_array_sort_with_data(sorter->rows, compare_rows, sorter);
    add_run(sorter, next_from_memory);
    g_ptr_array_set_size(sorter->rows, 0);
    arena_reset(&sorter->arena);
    sorter->used = sorter->given = 0;
    if (sorter->runs->len == MOST_RUNS)
        add_run(sorter, next_from_runs);
}

void db_sorter_add(DbSorter *sorter, const SqlValue *row)
{
    size_t width = sorter->base.count, size = width * sizeof *row + size_of_bytes(row, width);
    SqlValue *copy = arena_alloc(&sorter->arena, size);
    char *bytes = (char *)(copy + width);
    for (size_t i = 0; i < width; i++) {
        copy[i] = row[i];
        if (sql_has_bytes(&row[i])) {
            copy[i].bytes = bytes;
            bytes = mempcpy(bytes, row[i].bytes, row[i].length);
        }
    }
    g_ptr_array_add(sorter->rows, copy);
    sorter->used += size + 2 * sizeof(void *);
    if (sorter->used > sorter->memory)
        spill(sorter);
}

static bool close_sorter(DbCursor *base, GError **error)
{
    g_autofree DbSorter *sorter = (DbSorter *)base;
    arena_clear(&sorter->arena);
    g_ptr_array_unref(sorter->rows);
    g_ptr_array_unref(sorter->runs);
    return error_pass(error, sorter->error);
}

DbSorter *db_sorter_new(size_t width, size_t memory, DbRowOrder order, const void *data)
{
    DbSorter *sorter = g_new(DbSorter, 1);
    *sorter = (DbSorter){.base = {.next = next_from_memory, .close = close_sorter, .count = width},
                         .memory = memory,
                         .order = order,
                         .data = data,
                         .rows = g_ptr_array_new(),
                         .runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    return sorter;
}

DbCursor *db_sorter_finish(DbSorter *sorter)
{
    if (sorter->runs->len || sorter->error) {
        spill(sorter);
        sorter->base.next = next_from_runs;
    }
    g_ptr_array_sort_with_data(sorter->rows, compare_rows, sorter);
    return &sorter->base;
}
