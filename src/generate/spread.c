#include "generate/spread.h"

#include "base/random.h"

enum { PERIOD = 1021, MAX_HINTS = 1 << 14 };

/* Starts from equal sizes, and moves rows between random pairs of groups. */
static uint64_t *vary_sizes(const SpreadSpec *spec, uint64_t rows, uint64_t groups, Arena *arena)
{
    uint64_t *sizes = arena_new(arena, uint64_t, groups + 1);
    uint64_t state = random_at(spec->seed, rows);
    for (uint64_t i = 0; i < groups; i++)
        sizes[i] = rows / groups + (random_permute(state, i, groups) < rows % groups);
    for (uint64_t i = 0; i < 2 * groups; i++) {
        uint64_t bits = random_next(&state);
        uint64_t *from = &sizes[random_take(&bits, groups)];
        uint64_t *to = &sizes[random_take(&bits, groups)];
        uint64_t most = MIN(MIN(*from - spec->min, spec->max - *to), rows / groups / 2 + 1);
        uint64_t moved = random_below(random_next(&state), most + 1);
        *from -= moved;
        *to += moved;
    }
    return sizes;
}

static void lay_out(Spread *spread, SpreadStretch *stretch, const SpreadSpec *spec, Arena *arena)
{
    uint64_t *starts = vary_sizes(spec, stretch->rows, stretch->groups, arena);
    for (uint64_t i = 0, row = 0; i <= stretch->groups; i++) {
        uint64_t size = starts[i];
        spread->largest = MAX(spread->largest, size);
        starts[i] = row;
        row += size;
    }
    while (stretch->rows >> stretch->shift > MAX_HINTS)
        stretch->shift++;
    uint16_t *hints = arena_new(arena, uint16_t, (stretch->rows >> stretch->shift) + 1);
    uint16_t group = 0;
    for (uint64_t i = 0; i << stretch->shift < stretch->rows; i++) {
        while (starts[group + 1] <= i << stretch->shift)
            group++;
        hints[i] = group;
    }
    stretch->starts = starts;
    stretch->hints = hints;
}

Spread spread_new(const SpreadSpec *spec, Arena *arena)
{
    uint64_t periods = spec->groups < PERIOD ? 0 : spec->groups / PERIOD - 1;
    uint64_t body_groups = periods * PERIOD;
    uint64_t body_rows = periods ? (uint64_t)((Uint128)spec->rows * body_groups / spec->groups) : 0;
    uint64_t short_rows = periods ? body_rows / periods : 0;
    uint64_t long_periods = periods ? body_rows % periods : 0;
    Spread spread = {
        .rows = spec->rows,
        .stretches = {
            {.rows = short_rows + 1, .groups = PERIOD},
            {long_periods * (short_rows + 1), long_periods * PERIOD, .rows = short_rows, .groups = PERIOD},
            {body_rows, body_groups, .rows = spec->rows - body_rows, .groups = spec->groups - body_groups},
        }};
    for (size_t i = 0; i < G_N_ELEMENTS(spread.stretches); i++) {
        uint64_t end =
            i + 1 < G_N_ELEMENTS(spread.stretches) ? spread.stretches[i + 1].first_row : spec->rows;
        if (end > spread.stretches[i].first_row)
            lay_out(&spread, &spread.stretches[i], spec, arena);
    }
    return spread;
}
