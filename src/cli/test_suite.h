/* `dbassay test -- COMMAND`, and what it shares with the running of cases. */
#pragma once

#include "cli/command.h"
#include "run/c_coverage.h"
#include "run/suite.h"

ExitStatus test_suite_run(const Settings *settings, GError **error);

/* Those that record what the settings ask for. */
SuiteTaps *test_taps_new(const Settings *settings, Session *session, GError **error);

/* Adds the SQL and the run itself to a store that has the tests, and commits it. */
bool test_save(const Settings *settings, Session *session, SuiteTaps *taps, CCoverage *code, double seconds,
               Store *store, GError **error);

void test_warn_of_bypass(const char *bypass); /* NULL is allowed */
