#include "generate/emit.h"

#include "generate/step.h"

enum {
    BLOCK_CELLS = 4096, /* a block stays in the processor's cache */
    MOST_BLOCK_ROWS = 1000,
    TASK_BLOCKS = 8,
    MOST_JOBS = 32,
    TASKS_A_JOB = 2,
};

typedef struct {
    const Batch *batch;
    EmitMode mode;
    DbTarget target;
    DbSink *sink;
    uint64_t end;
    GMutex mutex;
    GCond finished;
} Emission;

typedef struct {
    uint64_t first, count;
    SqlValue *cells;
    Arena scratch;
    GString *out;
    const char *unmet;
    bool done;
} Task;

uint64_t emit_block_rows(const Batch *batch)
{
    return CLAMP(BLOCK_CELLS / MAX(batch->fill->table->column_count, 1), 4, MOST_BLOCK_ROWS);
}

/* Moves the rows that have something to set to the front. */
static size_t keep_updated(const DbTarget *target, SqlValue *cells, size_t rows)
{
    size_t width = target->table->column_count, kept = 0;
    for (size_t i = 0; i < rows; i++) {
        bool sets = false;
        for (size_t j = 0; j < target->columns.count; j++)
            sets |= cells[i * width + (size_t)target->columns.at[j]].kind != SQL_NULL;
        if (sets)
            memmove(&cells[kept++ * width], &cells[i * width], width * sizeof *cells);
    }
    return kept;
}

static void run_task(void *task_data, void *emission_data)
{
    Task *task = task_data;
    Emission *emission = emission_data;
    const Batch *batch = emission->batch;
    uint64_t block = emit_block_rows(batch);
    g_string_truncate(task->out, 0);
    for (uint64_t done = 0; done < task->count && !task->unmet; done += block) {
        size_t rows = MIN(block, task->count - done);
        task->unmet =
            batch_make(batch, &batch->program, task->first + done, rows, task->cells, &task->scratch);
        if (emission->mode != EMIT_INSERT && batch->late.count > 0 && !task->unmet)
            batch_make(batch, &batch->late, task->first + done, rows, task->cells, &task->scratch);
        if (emission->mode == EMIT_LATE_UPDATE)
            rows = keep_updated(&emission->target, task->cells, rows);
        if (rows > 0 && !task->unmet)
            emission->sink->encode(emission->sink, task->cells, rows, task->out);
        arena_reset(&task->scratch);
    }
    g_mutex_lock(&emission->mutex);
    task->done = true;
    g_cond_signal(&emission->finished);
    g_mutex_unlock(&emission->mutex);
}

static void start_task(Emission *emission, GThreadPool *pool, Task *task, uint64_t *next)
{
    task->first = *next;
    task->count = MIN(TASK_BLOCKS * emit_block_rows(emission->batch), emission->end - *next);
    task->done = false;
    *next += task->count;
    if (task->count > 0 && pool)
        g_thread_pool_push(pool, task, NULL);
    else if (task->count > 0)
        run_task(task, emission);
}

static bool write_task(Emission *emission, Task *task, GError **error)
{
    g_mutex_lock(&emission->mutex);
    while (!task->done)
        g_cond_wait(&emission->finished, &emission->mutex);
    g_mutex_unlock(&emission->mutex);
    const Fill *fill = emission->batch->fill;
    if (task->unmet)
        return error_set(error, ERROR_FAILURE, "%s: one row could not be made to meet %s; try another --seed",
                         fill->table->label, task->unmet);
    if (emission->mode != EMIT_LATE_UPDATE)
        progress_advance(fill->run->progress, fill->table->label, task->count);
    return task->out->len == 0 ||
           emission->sink->write(emission->sink, task->out->str, task->out->len, error);
}

static bool run_tasks(Emission *emission, uint64_t next, GError **error)
{
    const Batch *batch = emission->batch;
    uint64_t block = MIN(emit_block_rows(batch), emission->end - next);
    int jobs = MIN(batch->fill->run->settings->jobs, MOST_JOBS);
    bool parallel = jobs > 1 && emission->end - next > TASK_BLOCKS * block;
    size_t count = parallel ? (size_t)jobs * TASKS_A_JOB : 1;
    GThreadPool *pool = parallel ? g_thread_pool_new(run_task, emission, jobs, FALSE, NULL) : NULL;
    g_autofree Task *tasks = g_new0(Task, count);
    for (size_t i = 0; i < count; i++) {
        tasks[i].cells = g_new0(SqlValue, block * batch->fill->table->column_count);
        tasks[i].out = g_string_new(NULL);
        start_task(emission, pool, &tasks[i], &next);
    }
    bool written = true;
    for (size_t i = 0; written && tasks[i].count > 0; i = (i + 1) % count) {
        written = write_task(emission, &tasks[i], error);
        if (written)
            start_task(emission, pool, &tasks[i], &next);
    }
    if (pool)
        g_thread_pool_free(pool, TRUE, TRUE);
    for (size_t i = 0; i < count; i++) {
        g_free(tasks[i].cells);
        g_string_free(tasks[i].out, TRUE);
        arena_clear(&tasks[i].scratch);
    }
    return written;
}

/* A key that tells rows apart by columns that we write and that are never NULL. */
static DbColumnList identifying_columns(const Batch *batch)
{
    const Fill *fill = batch->fill;
    FOR_EACH(const DbKey, key, fill->table->keys) {
        DbColumnList list = {arena_new(&fill->run->arena, int, key->part_count), 0};
        for (size_t i = 0; i < key->part_count; i++) {
            int column = key->parts[i].column;
            if (column >= 0 && !fill->omitted[column] && !batch->hull[column].allows_null)
                list.at[list.count++] = column;
        }
        if (list.count == key->part_count && !key->where_text && !key->exclusion)
            return list;
    }
    return (DbColumnList){0};
}

static DbColumnList late_columns(const Batch *batch)
{
    g_autofree bool *late = g_new0(bool, batch->fill->table->column_count);
    for (size_t i = 0; i < batch->late.count; i++)
        for (size_t j = 0; j < batch->late.steps[i]->columns.count; j++)
            late[batch->late.steps[i]->columns.at[j]] = true;
    return fill_column_list(batch->fill, late);
}

bool emit(const Batch *batch, EmitMode mode, uint64_t first, uint64_t count, DbLoad *load, GError **error)
{
    Emission emission = {.batch = batch,
                         .mode = mode,
                         .target = {batch->fill->table, batch->fill->written, {0}, count},
                         .end = first + count};
    if (mode == EMIT_LATE_UPDATE) {
        emission.target.columns = late_columns(batch);
        emission.target.key = identifying_columns(batch);
        if (emission.target.columns.count == 0 || emission.target.key.count == 0)
            return true;
    }
    emission.sink = load->open(load, &emission.target, error);
    if (!emission.sink)
        return false;
    g_mutex_init(&emission.mutex);
    g_cond_init(&emission.finished);
    bool written = run_tasks(&emission, first, error);
    g_mutex_clear(&emission.mutex);
    g_cond_clear(&emission.finished);
    return emission.sink->close(emission.sink, written, written ? error : NULL) && written;
}
