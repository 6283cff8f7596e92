/* The results of mutation analysis. Without one, those that append to `out` append nothing. */
#pragma once

#include "store/mutants.h"

/* The summary's section; the same with another number of missed mutants; and all that were not noticed. */
void report_mutants(Store *store, GString *out);
void report_mutants_json(Store *store, GString *out);
void report_mutants_up_to(Store *store, size_t limit, GString *out);
void report_survivors(Store *store, GString *out);

/* An object without its lists of tests and its closing brace. */
void report_mutant_open_json(GString *out, const StoreMutant *mutant);

/* The format of the npm package mutation-testing-report-schema. */
void report_stryker(Store *store, GString *out);

void report_check_mutation_min(Store *store, double least, GString *why);
