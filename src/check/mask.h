/* Columns whose changes do not count. A mask is COLUMN (in every table), TABLE.COLUMN or TABLE.*, in any
 * letter case. */
#pragma once

#include "db/schema.h"

/* Sets `masked` for each column of the table that one of `masks` names, and returns how many there are. */
size_t mask_columns(const GPtrArray *masks, const DbTable *table, bool *masked);

/* A mask that names nothing is an ERROR_INPUT that suggests the nearest name. */
bool mask_check(const char *mask, const DbSchema *schema, GError **error);
