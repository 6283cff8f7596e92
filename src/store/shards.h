/* The stores of a run's shards, and their joining. */
#pragma once

#include "store/store.h"

/* Notes something that all shards must agree on. `what` names it in an error, as in "the options". */
void store_add_shard_fact(Store *store, const char *what, uint64_t digest);

/* Fills the empty `whole` from the stores at `paths`, in any order, and does not commit it. A missing,
 * repeated or mismatched shard is an ERROR_INPUT. */
bool store_merge(Store *whole, const GPtrArray *paths, GError **error);
