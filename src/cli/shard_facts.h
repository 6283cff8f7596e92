/* What a shard notes in its store, so that `merge` can tell whether shards belong together. */
#pragma once

#include "run/run.h"

/* The options, the git commit, and the files that the settings and the store name. Nothing for a whole run.
 */
void shard_note_command(const Settings *settings, Store *store);

/* That, the schema, and the cases of all shards. */
bool shard_note_test(const Settings *settings, Session *session, Store *store, GError **error);
