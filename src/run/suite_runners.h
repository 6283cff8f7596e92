/* Private: how each kind of test runner is made to tell of its tests. */
#pragma once

#include "run/suite.h"

/* One command to start. */
typedef struct {
    const char *name; /* of the test that it is; NULL if it is the whole suite */
    const char *file; /* or NULL */
    const char *const *argv;
    const char *skip_sign; /* a regular expression for the output of a test that was skipped, or NULL */
} SuiteStep;

/* SuiteStep, in order. Everything lives in the arena. */
GPtrArray *suite_steps(const SuiteSpec *spec, Arena *arena, GError **error);

/* Adds what makes Python, Ruby and Node load our hooks. */
bool suite_add_hooks(GPtrArray *environment, Arena *arena, GError **error);
