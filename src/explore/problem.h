/* Private to solving: conditions on inputs, as Z3's expressions. */
#pragma once

#include "explore/term.h"

#include <z3.h>

/* Bytes, with NULs from its length on. */
typedef struct {
    Z3_ast *bytes;
    size_t room;
    Z3_ast length;
} Text;

typedef struct {
    const Term *term;
    Stretch stretch;
    Z3_ast number; /* NULL for text */
    Text text;
    int64_t guess;
} Variable;

typedef struct {
    Z3_context z;
    Arena *arena;
    uint64_t pinned;
    bool is_exact; /* integers are bit vectors; beside real numbers they are unbounded instead */
    size_t room;
    GHashTable *numbers, *by_hash;
    GPtrArray *variables;
    GPtrArray *facts;  /* the last ones are the conditions, in their order */
    GPtrArray *wishes; /* in the order in which they are given up */
} Problem;

/* Lives in `arena`. The inputs in `pinned` are constants. */
Problem problem_new(Z3_context z, const GPtrArray *conditions, uint64_t pinned, Arena *arena);

Z3_ast problem_number(Problem *problem, const Term *term);
Z3_ast problem_constant(const Problem *problem, unsigned width, int64_t bits);
