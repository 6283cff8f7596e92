/* A copy of a function's body that runs in its stead while a switch is on. So a pass may make the copy as
 * slow as it must, and a normal run pays one test a call. */
#pragma once

#include "instrument/unit.h"

typedef struct {
    LLVMValueRef original;
    LLVMValueRef function; /* a new one; or the original itself, if that is variadic and so cannot forward */
    GPtrArray *blocks;     /* the copy's, the entry first. Do not replace that one */
    GHashTable *copies; /* each parameter, block (as a value) and instruction of the original to its copy */
    LLVMValueRef on;    /* NULL if callers call the copy themselves */
} Variant;

/* Copies the function as it is now, without its other variants and its llvm.dbg calls; source places stay
 * until variants_connect. `on` is a constant pointer to a byte that does not change after the constructors.
 * NULL if it cannot be copied, as with computed gotos. */
Variant *variant_new(Unit *unit, LLVMValueRef function, const char *suffix, LLVMValueRef on);

/* The blocks of a function that belong to no variant. */
GPtrArray *variant_own_blocks(Unit *unit, LLVMValueRef function);

/* After all passes: makes each function test its switches, the latest variant's first. */
void variants_connect(Unit *unit);
