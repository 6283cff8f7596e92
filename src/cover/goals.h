/* Private: the rules to cover, from a file of statements or from the recorded run. */
#pragma once

#include "cover/search.h"
#include "cover/state.h"

/* A rule that one set of values for the parameters does not allow may be covered with another. */
enum { BINDINGS = 4 };

typedef struct {
    CoverGoal goal;
    const DbTable *table; /* the first that its statement reads, or NULL */
    /* Without parameters, only the first of each is set. */
    const char *queries[BINDINGS], *parameters[BINDINGS];
} Goal;

/* Adds each statement's Goal to the report, and notes those that it skips. */
bool goals_find(Cover *cover, CoverReport *report, GError **error);
