/* Solves conditions on inputs with Z3. What rows gave counts as constant. */
#pragma once

#include "explore/input.h"

typedef struct Smt Smt;

Smt *smt_new(void);
void smt_free(Smt *smt);

/* Adds the Edits that make every Condition hold and leave the inputs in `pinned` alone. It prefers values
 * near the current ones. False if there are none, or they are too hard to find. */
bool smt_solve(Smt *smt, const GPtrArray *conditions, uint64_t pinned, GPtrArray *edits, Arena *arena);
