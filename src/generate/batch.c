#include "generate/step.h"

Pick batch_pick(const Batch *batch, uint64_t row)
{
    const PickRun *runs = (const PickRun *)(void *)batch->runs->data;
    guint low = 0;
    for (guint high = batch->runs->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (runs[middle].row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return (Pick){row, 0};
    const PickRun *run = &runs[low - 1];
    return row == run->row ? run->pick : (Pick){run->pick.candidate + row - run->row, 0};
}

void batch_push(Batch *batch, Pick pick)
{
    PickRun run = {batch->count, pick};
    const PickRun *last =
        batch->runs->len ? &g_array_index(batch->runs, PickRun, batch->runs->len - 1) : NULL;
    uint64_t successor = last ? last->pick.candidate + batch->count - last->row : batch->count;
    if (pick.attempt > 0 || pick.candidate != successor)
        g_array_append_val(batch->runs, run);
    batch->count++;
}

void batch_pop(Batch *batch)
{
    guint runs = batch->runs->len;
    batch->count--;
    if (runs > 0 && g_array_index(batch->runs, PickRun, runs - 1).row == batch->count)
        g_array_set_size(batch->runs, runs - 1);
}

Program batch_program(const Batch *batch, const DbColumnList *columns)
{
    Program program = {.steps = arena_new(&batch->fill->run->arena, const Step *, columns->count + 1)};
    for (size_t i = 0; i < batch->program.count; i++) {
        const Step *step = batch->program.steps[i];
        bool needed = false;
        for (size_t j = 0; j < step->columns.count; j++)
            needed |= db_columns_contain(columns, step->columns.at[j]);
        if (needed) {
            program.steps[program.count++] = step;
            program.grouped |= step->grouped;
        }
    }
    return program;
}

bool batch_counts_up(const Batch *batch, int column, int64_t *first)
{
    for (size_t i = 0; i < batch->program.count; i++) {
        const Step *step = batch->program.steps[i];
        for (size_t j = 0; j < step->cell_count; j++) {
            if (step->cells[j].column == column && cell_counts_up(&step->cells[j])) {
                *first = step->cells[j].drawer->first;
                return true;
            }
        }
    }
    return false;
}

bool batch_mark_fallible(const Batch *batch, bool *columns)
{
    bool any = false;
    for (size_t i = 0; i < batch->program.count; i++) {
        const Step *step = batch->program.steps[i];
        any |= step->fallible;
        for (size_t j = 0; step->fallible && j < step->columns.count; j++)
            columns[step->columns.at[j]] = true;
    }
    return any;
}
