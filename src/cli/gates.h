/* --min and --baseline. */
#pragma once

#include "cli/command.h"
#include "store/store.h"

/* Says on standard error which gates the run does not pass. */
ExitStatus gates_check(const Settings *settings, Store *store, GError **error);

/* Likewise, with --min for the mutation score. */
ExitStatus gates_check_mutation(const Settings *settings, Store *store, GError **error);
