/* Writes the planned rows as they are. */
#pragma once

#include "db/load.h"
#include "generate/fill.h"

/* In order, as inserts and then updates of the late links. A shard takes its stretch of the whole. */
bool replay_statements(const Run *run, DbLoad *load, GError **error);

/* Each table's rows as they end up. A shard takes its share of each. */
bool replay_tables(const Run *run, DbLoad *load, GError **error);

/* Inserts the rows of a cycle's tables together. After a refusal, none is there. */
bool replay_cycle(Fill *const *fills, guint count, DbLoad *load, GError **error);
