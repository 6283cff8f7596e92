/* The recorded run in other forms. Each function only reads the store, and appends to `out`. */
#pragma once

#include "store/store.h"

/* For people, and as one line of JSON. Both are made of the sections that summary.c lists. */
void report_summary(Store *store, GString *out);
void report_summary_json(Store *store, GString *out);

void report_junit(Store *store, GString *out);

/* SQL coverage: the summary's section, its first line alone, and everything that is uncovered. */
void report_sql(Store *store, GString *out);
void report_sql_json(Store *store, GString *out);
void report_sql_total(Store *store, GString *out);
void report_uncovered(Store *store, GString *out);
bool report_sql_percent(Store *store, double *percent); /* false if there are no rules */

/* C coverage, likewise. They append nothing if no program of the run was built by dbassay-cc. */
void report_c(Store *store, GString *out);
void report_c_json(Store *store, GString *out);
void report_c_total(Store *store, GString *out);
void report_c_uncovered(Store *store, GString *out);
void report_lcov(Store *store, GString *out);

void report_tables(Store *store, GString *out); /* a line for each table that a test reads or writes */
void report_matrix(Store *store, GString *out);
void report_baseline(Store *store, GString *out);

/* Gates. Each appends lines to `why` if the run does not pass it. */
void report_check_min(Store *store, double least, GString *why);
bool report_check_baseline(Store *store, const char *path, GString *why, GError **error);
