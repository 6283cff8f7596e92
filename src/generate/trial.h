/* Loads tables whose rows only the engine can judge. Each is planned anew when its turn comes, from what the
 * database then holds, and a row that the engine refuses is drawn again. */
#pragma once

#include "generate/fill.h"

/* Whether a trigger of the table is deferred. */
bool trial_waits_for_commit(const Fill *fill);

/* Loads the first `count` tables of the order, within db_begin, and plans the rest. If that is all of them,
 * it also sets the late links. A `rehearsal` is to be rolled back. */
bool trial_load(Run *run, guint count, bool rehearsal, GError **error);
