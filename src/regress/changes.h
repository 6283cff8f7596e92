/* The tests of a recorded run that a change can affect. Each function sets their flags, by id, in `touched`,
 * and appends any remarks to `notes`, a line each. In doubt it sets more. */
#pragma once

#include "store/store.h"

/* What differs between a git revision and the working tree that we are in, but for the files `migrations`. */
bool changes_since(Store *store, const char *revision, const GPtrArray *migrations, bool *touched,
                   GString *notes, GError **error);

/* `script` is a migration's SQL. */
void changes_of_migration(Store *store, SqlDialect dialect, const char *script, bool *touched,
                          GString *notes);
