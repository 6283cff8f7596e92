/* The numbered tuples that a link may take: keys read from the database, then keys computed from batches. */
#pragma once

#include "generate/fill.h"

typedef struct Source Source;
struct Source {
    size_t width;
    uint64_t count;
    bool sequential; /* tuple i is the integer `first` + i */
    int64_t first;
    bool distinct;
    bool provisional; /* its tuples are not the real ones */
    unsigned cost;    /* at most how many rows are made to get one tuple */
    GArray *segments;
};

/* What the link may refer to as things stand, from a row that is `pinned` or not. NULL on a failure of the
 * database. */
Source *source_of_link(Fill *fill, const Link *link, const PinnedRow *pinned, GError **error);

/* Thread-safe. `out` has room for the source's width. */
void source_get(const Source *source, uint64_t index, Arena *scratch, SqlValue *out);

/* With the keys of a batch's rows after its own, however many of them will be picked. */
Source *source_extended(const Source *source, const Batch *batch, const DbColumnList *columns);

/* The tuples that the link's columns can hold, in their types. `domains` is by column. */
Source *source_fitted(Source *source, const Fill *fill, const Link *link, const SqlDomain *domains);

/* The tuples whose values at `positions` form a tuple of `other`. */
Source *source_within(Source *source, const int *positions, const Source *other, Arena *arena);

/* A copy that is held in memory, and can grow and shrink at its end. */
Source *source_copy(const Source *source, Arena *arena);
void source_push(Source *source, const SqlValue *tuple, Arena *arena);
void source_pop(Source *source);

/* The same for any order of the same tuples. */
uint64_t source_fingerprint(const Source *source);

/* Finds tuples by their values at the positions that `bound` marks. */
typedef struct SourceIndex SourceIndex;
SourceIndex *source_index_new(const Source *source, const bool *bound, Arena *arena);
void source_index_push(SourceIndex *index, const SqlValue *tuple, uint64_t number);
void source_index_pop(SourceIndex *index, const SqlValue *tuple);

/* Picks one of the matching tuples numbered below `limit`. Thread-safe. */
bool source_index_pick(const SourceIndex *index, const SqlValue *tuple, uint64_t limit, uint64_t bits,
                       uint64_t *number);
