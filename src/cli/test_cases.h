/* The cases that a command line names. */
#pragma once

#include "cases/case.h"
#include "config/settings.h"
#include "run/suite.h"

/* Those of the operands, the `cases` setting or the usual places, that the filters and the shard let through.
 */
GPtrArray *test_cases_select(const Settings *settings, Arena *arena, GError **error);

/* The shell command that runs that case alone, without passwords. The caller frees it. */
char *test_cases_rerun(const Settings *settings, const Case *test);

/* Sets what --order and --tests say. */
bool test_read_choice(const Settings *settings, SuiteSpec *spec, Arena *arena, GError **error);
