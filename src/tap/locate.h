/* Private: finds statements in the sources below the current folder, in any language. */
#pragma once

#include "store/statements.h"

/* Sets `file` and `line` of each StoreStatement whose words stand in a source file, nearly all and in order.
 * SQL that an ORM builds stands nowhere. */
void locate_statements(const GPtrArray *statements, Arena *arena);
