/* Works out, before any row is planned, which tables to fill, in what order, and what binds their rows. */
#pragma once

#include "generate/fill.h"

bool survey(Run *run, GError **error);

/* The part of that which concerns one table alone. It does nothing the second time. */
bool survey_table(Fill *fill, GError **error);

/* Adds the table's foreign keys, declared or assumed, to its links. */
bool survey_links(Fill *fill, GError **error);

/* Sets each link's `nullable`, from the table's hull. */
void survey_nullable_links(Fill *fill);

/* Adds what the table's insert triggers refuse, look up, read and write. */
void survey_triggers(Fill *fill);

/* Sets the run's order, the cycles, and each link's timing. */
void survey_order(Run *run);

/* Makes parents' keys suit their children: not NULL, no longer than a child can hold, and present where a
 * child can take only some. Call it for children before their parents. */
void survey_parents(Fill *child);
