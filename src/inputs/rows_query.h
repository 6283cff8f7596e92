/* The rows that a statement works on, as a SELECT whose parameters carry their numbers. */
#pragma once

#include "inputs/ask.h"

/* A query itself, but for its locks; or the rows that a write changes or copies. For an UPDATE or a DELETE,
 * `columns` is the select list and `condition`, unless NULL, is added to the WHERE clause. */
const char *rows_query(const Aux *aux, const SqlStatement *statement, const char *columns,
                       const char *condition);

/* The same, but for a query that always yields one row, such as a count: then the rows behind it. Their order
 * is left open. */
const char *matches_query(const Aux *aux, const SqlStatement *statement);

/* `select` as the common table dbassay_result(c1, c2...), with a WITH. */
const char *result_table(const Aux *aux, const char *select, const DbResolved *resolved);
