/* The half of db_resolve that works out types. */
#pragma once

#include "db/resolve.h"

/* The field of an expression whose arguments have theirs. `results` are those of its subquery, or NULL. */
DbField resolve_type_of(DbResolved *resolved, SqlDialect dialect, const SqlExpr *expr,
                        const GPtrArray *results, Arena *arena);

/* Tells the parameters in `expr` that it should be like `field`. What they were told first holds. */
void resolve_expect(DbResolved *resolved, const SqlExpr *expr, const DbField *field, Arena *arena);

extern const SqlType resolve_integer_type;
