/* Gathers what programs built by dbassay-cc cover, test by test. Thread-safe. */
#pragma once

#include "tap/tap.h"

typedef struct CCoverage CCoverage;

CCoverage *c_coverage_new(bool with_flow); /* with paths and def-use pairs */
void c_coverage_free(CCoverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CCoverage, c_coverage_free)

/* What a run through the tap needs in its environment. The caller frees it. */
GStrv c_coverage_environment(const CCoverage *coverage, Tap *tap);

/* After each such run, before the tap's next. It returns whether any instrumented program ran. */
bool c_coverage_collect(CCoverage *coverage, Tap *tap);

/* Writes the requirements, the mutants, and what each test covered. Add the tests to the store first. */
void c_coverage_save(CCoverage *coverage, Store *store);
