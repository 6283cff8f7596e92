/* The recorded run in other forms. Each function only reads the store, and appends to `out`. */
#pragma once

#include "store/store.h"

/* For people, and as one line of JSON. Both are made of the sections that summary.c lists. */
void report_summary(Store *store, GString *out);
void report_summary_json(Store *store, GString *out);

void report_junit(Store *store, GString *out);
