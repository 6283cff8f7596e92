/* What became of each table, for the user. */
#pragma once

#include "generate/fill.h"
#include "generate/generate.h"

/* Fails if an exact request is not met, or if a table is unfilled and the run is not to keep going. While
 * the plan is `provisional`, tables that triggers may yet help pass. */
bool verdict_check(const Run *run, bool provisional, GError **error);

GenerateReport *verdict_report(const Run *run, const char *destination);
