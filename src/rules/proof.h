/* Private: what the schema and the literals prove. Each answer is false when in doubt. */
#pragma once

#include "rules/situation.h"

/* Two columns, or two calls of count, that always have the same value. */
bool proof_same_value(const Subject *subject, const SqlExpr *a, const SqlExpr *b);

/* No rows can meet the terms, by their types, NOT NULL, CHECKs on one column, and the inner joins. */
bool proof_impossible(Subject *subject, const Situation *situation);

/* No two of the block's rows agree on its GROUP BY keys, if `grouped`, and on the `more` expressions. */
bool proof_unique(const Subject *subject, const Block *block, bool grouped, const SqlItem *more,
                  size_t count);

/* No group has the same `value` twice, NULL aside. */
bool proof_distinct(const Subject *subject, const Block *block, const SqlExpr *value);

/* All rows of one group agree on `value`. */
bool proof_determined(const Subject *subject, const Block *block, const SqlExpr *value);

/* The `conditions` (SqlExpr) only equate columns that cannot be NULL with those of `parent` that they
 * refer to, or are. */
bool proof_always_joins(const Subject *subject, const GPtrArray *conditions, const DbSource *parent);
