/* One run's trace, read into terms. */
#pragma once

#include "explore/term.h"

typedef struct {
    Edge *edge;
    uint32_t context; /* the calls that led there */
    guint branches;   /* how many of the trace's came before it */
} Passage;

typedef struct {
    Arena arena;
    GArray *passages;    /* Passage: the first over each edge in each context */
    GPtrArray *branches; /* Term: those that depended on inputs or rows, and hazards, in order */
    GPtrArray *hints;    /* Term: options, patterns, numbers, losses, and queries with inputs in their text */
    const Site *last_site;
    bool entered_function;
    size_t size;
} Trace;

typedef struct {
    Sites *sites;
    bool follows_rows;        /* else what queries gave counts as constant... */
    uint32_t fixed_arguments; /* ...as so many of the first arguments do */
} TraceSpec;

/* The file may hold anything, since the program can write over it. */
Trace *trace_read(const TraceFile *file, const TraceSpec *spec);
void trace_free(Trace *trace);
