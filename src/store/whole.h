/* A run of only some tests replaces the recorded one, but tests must be chosen from all. So the last whole
 * run is set aside. */
#pragma once

#include "store/store.h"

void store_mark_partial(Store *store);
bool store_is_partial(Store *store);

/* The first commit of a run, which replaces the one at `path`. */
bool store_commit_run(Store *store, const char *path, GError **error);

/* The run at `path`; or, if that is partial and there is one, the whole run before it. */
Store *store_open_whole(const char *path, bool *is_earlier, GError **error);
