/* The statements around a load's rows. They look at the catalog as they run, so the same text serves a live
 * connection and a script. What they set aside is noted in settings that end with the transaction. */
#pragma once

#include "db/load.h"

/* Disables triggers if asked to, sets aside the keys and indexes of large tables, and makes the remaining
 * keys immediate. */
void pg_append_prologue(GString *out, const DbLoadSpec *spec);

/* Fires deferred triggers, and restores everything. */
void pg_append_epilogue(GString *out, const DbLoadSpec *spec);

bool pg_loads_in_bulk(const DbLoadSpec *spec, const DbTable *table);

/* Rebuilds the indexes ahead of the epilogue. */
void pg_append_index_restore(GString *out);

/* Defers the deferrable foreign keys, or checks them now and from then on. Deferred triggers stay so. */
void pg_append_deferral(GString *out, bool deferred);

/* Moves the table's sequences forward, past its rows. */
void pg_append_sequence_moves(GString *out, const DbTable *table);
