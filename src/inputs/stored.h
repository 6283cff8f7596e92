/* Private: values for the parameters that a write stores. */
#pragma once

#include "inputs/finder.h"

/* What is to be special about the written row. All else in it obeys the table's constraints. */
typedef struct {
    const DbCheck *check;       /* is false */
    const DbKey *key;           /* repeats another row's */
    const DbForeignKey *orphan; /* has no parent */
    const DbColumn *column;     /* holds `value` */
    SqlValue value;
} Wish;

/* The parameter that is first stored in the target's column, and decides nothing else; or -1. */
int stored_parameter(const Finder *finder, int column);

/* Sets `used` for the columns of an expression that is bound to the table. */
void stored_mark_columns(const SqlExpr *expr, bool *used);
bool *stored_key_columns(Finder *finder, const DbKey *key);

/* `base` with the stored parameters filled in, differently at each attempt; NULL if this one failed. */
SqlValue *stored_draw(Finder *finder, const Wish *wish, const SqlValue *base, size_t attempt);
