/* The outcomes of tests, as `test` and `report` both show them. */
#pragma once

#include "store/store.h"

typedef struct {
    size_t of[OUTCOME_SKIPPED + 1], all;
} Tally;

void tally_add(Tally *tally, const StoreTest *test);
size_t tally_failures(const Tally *tally);
void tally_append(GString *out, const Tally *tally);      /* 3 passed, 1 failed */
void tally_append_json(GString *out, const Tally *tally); /* "passed": 3, "failed": 1, ... */

void report_test_heading(GString *out, const StoreTest *test); /* a line */
void report_test_details(GString *out, const StoreTest *test); /* its message and its diff, indented */
void report_test_json(GString *out, const StoreTest *test);

/* The summary's section. */
void report_tests(Store *store, GString *out);
void report_tests_json(Store *store, GString *out);
