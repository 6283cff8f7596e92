/* Runs a Python suite without starting it again: it waits before its first test, and is forked for each run.
 */
#pragma once

#include "run/suite.h"

/* The test whose statements are those from before the fork. */
#define FORKED_START_UP "(start-up)"

/* It serves one worker and one tap. Its process ends with the thread that started it, and is started again.
 */
typedef struct ForkedRunner ForkedRunner;

/* By the settings and the StoreTests of a recorded run. */
bool forked_may_work(const Settings *settings, const GPtrArray *tests);

ForkedRunner *forked_new(void);
void forked_stop(ForkedRunner *runner);
void forked_free(ForkedRunner *runner);

/* As suite_run, to which it falls back for good if the suite holds threads or connections at that point.
 * Whatever the start-up wrote to a database is lost, unless that is in memory; so compare the outcomes with
 * those of a plain run. */
bool forked_run(ForkedRunner *runner, Worker *worker, Tap *tap, const SuiteSpec *spec, SuiteResult *result,
                GError **error);
bool forked_was_refused(const ForkedRunner *runner);
