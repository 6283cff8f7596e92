/* What generate --invalid found. */
#pragma once

#include "generate/invalid/invalid.h"

#include <stdio.h>

void invalid_summary_print(FILE *out, const InvalidReport *report);
void invalid_summary_print_json(FILE *out, const InvalidReport *report);
