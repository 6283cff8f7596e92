/* Loads tables whose rows only the engine can judge. Each is planned anew when its turn comes, from what the
 * database then holds, and a row that the engine refuses is drawn again. */
#pragma once

#include "db/load.h"
#include "generate/fill.h"

/* Loads the first `count` tables of the order, through a cautious load, and plans the rest. If that is all of
 * them, it also sets the late links. */
bool trial_load(Run *run, guint count, DbLoad *load, GError **error);

/* Recounts the tables that triggers may have changed. */
bool trial_recount(Run *run, GError **error);
