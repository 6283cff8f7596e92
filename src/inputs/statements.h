/* The statements to find parameters for. */
#pragma once

#include "db/schema.h"
#include "rules/query_file.h"

/* Appends the statements of the recorded run. In one that has no parameters, the values that it compares and
 * stores become parameters. */
bool statements_recorded(const DbSchema *schema, GPtrArray *statements, Arena *arena, GError **error);
