/* Decides each table's rows, as batches. A table that falls short gets a `reason`, which is no error here. */
#pragma once

#include "db/load.h"
#include "generate/selector.h"

/* Picks up to `batch->goal` rows. It may leave the cause of a shortfall in *refusal, which the run owns. */
typedef bool (*BatchPicker)(Batch *batch, void *data, const char **refusal, GError **error);

/* What a selector that ran dry has to say to the user. */
const char *plan_explain(const Batch *batch, const Selector *selector);

/* Adds batches for the rows that the table still lacks. */
bool plan_table(Fill *fill, BatchPicker pick, void *data, GError **error);

/* Plans the tables of a cycle, which are `count` from `fills` on. */
bool plan_cycle(Fill **fills, guint count, GError **error);

/* How many tables from that position of the order on belong together: 1, unless they are a cycle. */
guint plan_group_size(const Run *run, guint position);

/* Plans the tables from that position on, and all late links. */
bool plan_from(Run *run, guint position, GError **error);

/* The rows that the table has gained or will, those of triggers too. */
uint64_t plan_added_rows(const Fill *fill);

uint64_t plan_total_rows(const Run *run);

/* Starts the progress bar anew, and describes a load of the planned rows. The run owns the result. */
DbLoadSpec *plan_start_loading(Run *run, bool cautious);
