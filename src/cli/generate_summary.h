/* What generate did, or in a dry run would do. */
#pragma once

#include "cover/state.h"

#include <stdio.h>

void generate_summary_print(FILE *out, const GenerateReport *report, bool dry_run, double seconds);
void generate_summary_print_json(FILE *out, const GenerateReport *report, bool dry_run);

/* The same for --cover, with its rules. */
void cover_summary_print(FILE *out, const CoverReport *report, bool dry_run, double seconds);
void cover_summary_print_json(FILE *out, const CoverReport *report, bool dry_run);

size_t generate_summary_count(const GenerateReport *report, TableOutcome outcome);
