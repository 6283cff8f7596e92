/* Mutation analysis of a recorded run (docs/mutation.md). */
#pragma once

#include "config/settings.h"
#include "store/store.h"

typedef struct {
    const Settings *settings; /* which mutants, and how */
    const Settings *tested;   /* of the recorded run, with the number of jobs to use now */
    const GPtrArray *cases;   /* its Cases; NULL if it ran a command */
    Store *store;             /* holds that run, and gets the verdicts; the caller commits */
    const char *memory;       /* the file that keeps verdicts from one analysis to the next */
} MutateSpec;

/* *reused is how many verdicts came from the memory. */
bool mutate(const MutateSpec *spec, size_t *reused, GError **error);
