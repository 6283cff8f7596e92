/* Rows of one table that follow one recipe. A candidate row is a pure function of its number and an attempt;
 * the batch's rows are the candidates that were picked, which is usually just the first ones. */
#pragma once

#include "generate/fill.h"

typedef struct Step Step;
typedef struct Grouping Grouping;

/* The steps that make some of a row's columns. */
typedef struct {
    const Step **steps;
    size_t count;
    bool grouped; /* a step needs the row's place in the batch's grouping */
} Program;

typedef struct {
    uint64_t candidate;
    uint32_t attempt;
} Pick;

/* From `row` on, rows take successive candidates; all but the first at attempt 0. */
typedef struct {
    uint64_t row;
    Pick pick;
} PickRun;

/* How far a key holds by the way that rows are made. The selector sees to the rest. */
typedef enum {
    KEY_HOLDS,           /* also against the rows that are there already */
    KEY_HOLDS_WITHIN,    /* among all candidates */
    KEY_HOLDS_FOR_FIRST, /* among the first `goal` candidates */
    KEY_UNPLANNED,
} KeyGuarantee;

struct Batch {
    Fill *fill;
    const PinnedRow *pinned; /* or NULL */
    uint64_t seed;
    uint64_t prior;      /* rows that the table has before it */
    uint64_t goal;       /* what was asked for, or as many as the keys allow */
    uint64_t candidates; /* how many there are */
    const SqlDomain *hull;
    Program program;
    Program late;             /* fills the links that close cycles, in a whole row */
    const Grouping *grouping; /* or NULL */
    KeyGuarantee *guarantees; /* by key */
    GPtrArray *growing;       /* Ref: self-references whose sources the selector must keep up */
    bool twins;               /* some rows share their random bits with the row before */
    bool needs_engine;
    const char *limit; /* the constraint that keeps `goal` below what was asked for, or NULL */

    uint64_t count;
    GArray *runs; /* PickRun; empty while row i is candidate i */
};

typedef struct {
    uint64_t rows;
    const PinnedRow *pinned;  /* or NULL */
    const GArray *conditions; /* NULL: the table's */
    bool without_forward;     /* ignore forward links: a draft, for its keys */
} BatchSpec;

/* Compiles a recipe for more rows of the table. It has picked none yet. ERROR_UNFILLED says why no row can
 * be made. */
Batch *batch_new(Fill *fill, const BatchSpec *spec, GError **error);

/* Compiles `late` for each of the table's batches, once all tables have their rows. */
bool batch_compile_late(Fill *fill, GError **error);

const Solution *batch_solve(const Fill *fill, const SqlDomain *domains, const GArray *conditions,
                            GError **error);

Program batch_program(const Batch *batch, const DbColumnList *columns);

/* Whether the column holds *first + the candidate's number. */
bool batch_counts_up(const Batch *batch, int column, int64_t *first);

/* Marks the columns of the steps that may fail. */
bool batch_mark_fallible(const Batch *batch, bool *columns);

Pick batch_pick(const Batch *batch, uint64_t row);
void batch_push(Batch *batch, Pick pick);
void batch_pop(Batch *batch);

/* Runs the program for `count` rows, into cells for every column of each. Returns NULL, or the names of the
 * constraints that a row could not be made to meet. Thread-safe. */
const char *batch_make(const Batch *batch, const Program *program, uint64_t first, size_t count,
                       SqlValue *cells, Arena *scratch);
