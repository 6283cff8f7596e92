/* Deals rows out to groups of varying size, in order, in memory that does not grow with either. The sizes
 * repeat with a period of about a thousand groups. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* Periods that all have the same sizes. */
typedef struct {
    uint64_t first_row, first_group;
    uint64_t rows, groups;  /* in one period */
    const uint64_t *starts; /* each group's first row in the period, then `rows` */
    const uint16_t *hints;  /* by row >> shift: a group at or before the row's */
    int shift;
} SpreadStretch;

/* Periods with one row more, then those with one less, then a last one that takes the remaining groups. */
typedef struct {
    SpreadStretch stretches[3];
    uint64_t rows;
    uint64_t largest; /* group */
} Spread;

typedef struct {
    uint64_t rows, groups;
    uint64_t min, max; /* rows in a group; groups * min <= rows <= groups * max */
    uint64_t seed;
} SpreadSpec;

Spread spread_new(const SpreadSpec *spec, Arena *arena);

/* The group of a row. *rank is its position there. */
static inline uint64_t spread_locate(const Spread *spread, uint64_t row, uint64_t *rank)
{
    const SpreadStretch *stretch = spread->stretches;
    stretch += (row >= stretch[1].first_row) + (row >= stretch[2].first_row);
    uint64_t period = (row - stretch->first_row) / stretch->rows;
    uint64_t offset = (row - stretch->first_row) % stretch->rows;
    uint64_t group = stretch->hints[offset >> stretch->shift];
    while (stretch->starts[group + 1] <= offset)
        group++;
    *rank = offset - stretch->starts[group];
    return stretch->first_group + period * stretch->groups + group;
}
