/* What must hold for a run to come to one of its branches again, and to leave it another way. */
#pragma once

#include "explore/advisor.h"
#include "explore/trace.h"

typedef struct {
    Condition wanted;
    const Term *branch;
    GPtrArray *before; /* Condition: those on the way there that can matter */
    bool is_impossible;
} Route;

Route route_to(Trace *trace, size_t index, size_t outcome, Arena *arena);

/* `wanted`, and the conditions that share inputs with it. */
GPtrArray *route_on_inputs(const Route *route, Arena *arena);

/* Aims: one, or one for each way in which a write can be refused, or none if rows have no part in it. Any row
 * of a result may meet the conditions, unless `is_strict`: then the first must, or every row of a loop. */
GPtrArray *route_aims(const Route *route, const Aux *aux, bool is_strict);

/* Adds the Edits for an answer's unknowns. Those that need a solver go to `conditions`. False if a value
 * cannot be an input. */
bool answer_edits(const GPtrArray *answer, GPtrArray *edits, GPtrArray *conditions, Arena *arena);
