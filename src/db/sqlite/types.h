/* SQLite takes any words as a column's type. This reads them as their author meant them. */
#pragma once

#include "base/arena.h"
#include "sql/type.h"

/* `collation` is NULL for the default. */
SqlType sqlite_read_type(const char *declared, const char *collation, Arena *arena);
