#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)
/* `limits` is what follows the switch in MUTANT_VARIABLE. */
void dbassay_limit_hangs(const char *limits, const char *marks_path);
extern bool dbassay_forks_a_test; /* a child that is forked now runs just one */
#pragma GCC visibility pop
