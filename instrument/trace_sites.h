/* Private to tracing: the places that a trace can name, and the shape of a function. */
#pragma once

#include "instrument/variant.h"

/* A line for each site, with tabs between its fields: line, column, function, detail, outcomes, and the file
 * unless that is the same as before. The detail is the library function that it calls, or whose result it
 * tests. Only branches have outcomes: for each, the line that it leads to, and then for a case "=" and its
 * value; with spaces between them. */
typedef struct {
    GString *text;
    const char *file;
    unsigned count;
} Sites;

/* Gives the site's number within the unit. */
unsigned sites_add(Unit *unit, Sites *sites, const char *function, LLVMValueRef instruction);

/* The name of the function that is called, if it is defined elsewhere; else NULL. */
const char *sites_library_callee(LLVMValueRef instruction);

typedef struct {
    GPtrArray *order;  /* the blocks that can be reached, each after those that dominate it */
    GHashTable *joins; /* a block to the first one that all paths from it pass; absent if only the exit is */
} Shape;

Shape shape_of_variant(Unit *unit, const Variant *variant);
