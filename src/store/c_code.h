/* The C code of a recorded run: what programs built by dbassay-cc told of themselves. Its nodes, edges, paths
 * and def-use pairs are requirements; these tables name them by key. */
#pragma once

#include "store/store.h"

/* A small fault that is compiled into the program. Test code has none (docs/c-coverage.md). */
typedef struct {
    const char *id;             /* "c:FUNCTION:OPERATOR:HASH"; it survives edits to other lines */
    const char *op;             /* relational, arithmetic, logical, constant, negate, remove-call, return */
    const char *setting;        /* "NAME=value": in a program's environment, it switches this mutant on */
    const char *file;           /* relative to the run's folder, if within it */
    int line, column;           /* of the first byte of `before`, from 1 */
    const char *before, *after; /* `before` may hold line ends */
    const char *source;         /* the whole lines that hold `before` */
    const char *node;           /* the key of the requirement that runs it */
    GPtrArray *tests;           /* when read: GUINT_TO_POINTER of the ids of those that ran it, and perhaps of
                                 * the fixture's; none if it is not covered */
} StoreCMutant;

void store_add_c_mutant(Store *store, const StoreCMutant *mutant);
GPtrArray *store_c_mutants(Store *store, Arena *arena); /* StoreCMutant, by file and position */

/* Changes whenever a C source of the run does; 0 if it has none. */
uint64_t store_c_version(Store *store);

void store_copy_c_code(Store *from, Store *to); /* adds what `to` lacks */

/* Call it before adding the unit's nodes and mutants. */
void store_add_c_unit(Store *store, uint64_t hash);

/* Keeps the text of each file that has nodes, if it can be read and is at most 4 MB. */
void store_keep_c_sources(Store *store);

/* `lines` are numbers with spaces between. `function` is NULL but for the node that enters one. */
void store_add_c_node(Store *store, const char *key, const char *lines, const char *function);
