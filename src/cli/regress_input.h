#pragma once

#include "config/settings.h"
#include "regress/matrix.h"

/* The matrix at `path`, or if that is NULL the imported files or the recorded run, with only the tests that
 * the settings select. It prints any remarks. `reduces` adds one if the run has no mutants. */
Matrix *regress_input(const Settings *settings, const char *path, bool reduces, GError **error);
