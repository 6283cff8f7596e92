/* The tables in which migration tools record their work. */
#pragma once

#include "db/schema.h"

bool db_table_is_bookkeeping(const DbTable *table);
