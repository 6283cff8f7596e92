/* The compiled form of a recipe. Each step sets its own columns and reads no others. */
#pragma once

#include "generate/batch.h"
#include "generate/source.h"
#include "generate/spread.h"
#include "values/drawer.h"

#define NOWHERE UINT64_MAX

/* How a candidate chooses among a column's numbered values, or a link's tuples. */
typedef enum {
    PLACE_ANY,       /* freely */
    PLACE_SCATTERED, /* uniformly among the first `size` */
    PLACE_DISTINCT,  /* each its own, from `offset` on */
    PLACE_SHUFFLED,  /* each its own, in no order */
    PLACE_NEWEST,    /* each its own, from the last backwards, leaving out `offset` */
    PLACE_LEAD,      /* by its group */
    PLACE_MEMBER,    /* by the digit at `offset` of its member number */
} PlaceKind;

typedef struct {
    PlaceKind kind;
    uint64_t size, offset;
} Place;

/* Gives each candidate a different pair of a group and a member number: a composite key, in mixed radix. */
struct Grouping {
    Spread spread;
    uint64_t groups, members;
    uint64_t stride;   /* the largest step between a group's member numbers; 0: they count up from 0 */
    uint64_t overflow; /* how many pairs the candidates past the spread run through */
    uint64_t seed;
};

/* When a value gives way to NULL. Two turns are set aside, so that both occur. */
typedef struct {
    uint64_t threshold, seed;
    uint64_t value_turn, null_turn;
    bool allowed;
} Nulls;

/* A column that is drawn. */
typedef struct {
    int column;
    const Drawer *drawer; /* NULL: it is always NULL */
    uint64_t seed;
    Place place;
    Nulls nulls;
    const SqlDomain *verify;  /* set if the drawer may miss it */
    const SqlValue *specials; /* the heuristics' values: each has a turn, and they recur */
    size_t special_count;
    const SqlValue *modest; /* the column's default, for rows that the engine keeps refusing */
} Cell;

static inline bool cell_counts_up(const Cell *cell)
{
    return cell->drawer && cell->drawer->sequential && cell->place.kind == PLACE_DISTINCT &&
           cell->place.offset == 0 && !cell->nulls.allowed && cell->special_count == 0;
}

/* A link's way to its tuples. */
typedef struct {
    const Link *link;
    Source *source;
    uint64_t seed;
    Place place;
    Nulls nulls;
    const ColumnSettings *distribution; /* or NULL */
    bool *bound;                        /* by position: an earlier link sets it. NULL if there is none */
    SourceIndex *index;                 /* by those positions */
    bool in_cluster;                    /* the branch decides whether it is NULL */
    bool self;                          /* it sees `earlier` tuples, and those of the batch's earlier rows */
    bool grows;                         /* the source is in memory, and holds just those */
    bool withholds_own; /* the engine makes the table's keys, so only the stored ones are known */
    uint64_t earlier;
    bool per_parent;         /* the settings say how many rows each parent gets */
    const SqlDomain *verify; /* by column; set if some tuple may not fit */
} Ref;

/* What a branch demands of a column that was set before it. */
typedef struct {
    int column;
    const SqlDomain *domain;
    bool restricts; /* it allows only some of the values that may come */
    Nulls nulls;
} Guard;

typedef struct {
    Cell *cells;
    size_t cell_count;
    Guard *guards;
    size_t guard_count;
    const SolveProgram *program;
} Branch;

typedef struct {
    Branch *branches;
    size_t branch_count;
    uint64_t seed;
    uint64_t rota; /* so many candidates take the branches in turn */
} Cluster;

typedef enum {
    STEP_COUNTER,     /* one cell: a sequential drawer's values, in order */
    STEP_VALUE,       /* one cell, placed anywhere, never NULL and with no specials */
    STEP_CELL,        /* any other single cell that cannot fail */
    STEP_INTEGER_REF, /* one ref to a sequential source, never NULL */
    STEP_KNOT,        /* cells, then refs, then clusters, tried until all agree */
    STEP_LATE,        /* one ref, kept if the conditions still hold */
    STEP_GIVEN,       /* puts given values in place of those that the steps before it made */
} StepKind;

struct Step {
    StepKind kind;
    DbColumnList columns;
    const char *names; /* of its constraints */
    Cell *cells;
    size_t cell_count;
    Ref **refs;
    size_t ref_count;
    Cluster *clusters;
    size_t cluster_count;
    const GArray *conditions; /* STEP_LATE */
    const SqlValue *values;   /* STEP_GIVEN: one for each of `columns` */
    unsigned tries;
    bool fallible; /* some candidates may fail all tries */
    bool grouped;
};

/* Runs a knot once for each of `count` candidates, and returns how often it succeeded. */
unsigned step_probe(const Batch *batch, const Step *step, unsigned count);
