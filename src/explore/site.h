/* The places in a program that a trace names, and what is known of each way out of a branch. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Why an edge was not taken. A later one tells more than an earlier one. */
typedef enum {
    MISS_NEVER_TESTED,
    MISS_CONSTANT,
    MISS_UNTRIED,
    MISS_IMPOSSIBLE, /* by the schema, or by what its query is */
    MISS_CONTRADICTION,
    MISS_UNREADABLE_SQL,
    MISS_NO_ROWS,
    MISS_SLOW_QUERY,
    MISS_WENT_ELSEWHERE,
} Miss;

typedef struct Site Site;

typedef struct {
    Site *site;
    unsigned line; /* that it leads to; or 0 */
    int64_t value; /* of a case */
    bool is_taken;
    Miss miss;
    unsigned attempts, rows_attempts;
} Edge;

struct Site {
    uint32_t number;
    const char *file, *function;
    const char *library; /* the function that it calls, or whose result it tests; or "" */
    unsigned line, column;
    Edge *edges; /* false and true; or the cases and the default */
    size_t edge_count;
    GHashTable *causes; /* the branches that some run took before it; or NULL */
    bool is_switch;
    bool loses_values; /* an input or a row went into a function that is not followed */
};

typedef struct {
    Arena *arena;
    GPtrArray *all; /* by number; some are NULL */
    size_t edge_count;
} Sites;

/* Reads a unit's table, as instrument/trace_sites.h describes it. */
void sites_read(Sites *sites, uint32_t first, const char *table);

Site *sites_find(const Sites *sites, uint32_t number); /* or NULL */
