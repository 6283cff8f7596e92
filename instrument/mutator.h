/* Private to the mutant pass. Mutants are found in the function as clang wrote it, and only where the source
 * at the instruction's place reads as expected, which it does not within a macro. They go into a variant. */
#pragma once

#include "instrument/graph.h"

typedef struct {
    Graph *graph;
    LLVMBuilderRef builder;
    LLVMValueRef instruction; /* the original that is being mutated */
    const char *code;         /* its place */
    uint32_t function_hash;
    GHashTable *hashes;
    const Variant *variant; /* made with the first mutant */
    GPtrArray *joints;      /* the places of the branches of &&, || and ?: */
    GHashTable *conditions; /* the places of conditions, to how many branch on one there */
} Mutator;

/* Lists a mutant. It returns an i1 that says whether it is on, and leaves the builder before the copy of the
 * instruction; or NULL, if the function cannot have mutants. */
LLVMValueRef mutator_add(Mutator *mutator, const char *op, Span before, const char *after);

void mutator_find_conditions(Mutator *mutator);
void mutate_branch(Mutator *mutator);
