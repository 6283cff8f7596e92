/* Small questions to the database, and values near those that it holds. After a failure, which stays
 * in Aux.failure, no query runs. */
#pragma once

#include "db/resolve.h"
#include "inputs/auxiliary.h"

/* The rows, each an array of SqlValue. There are none if the engine refuses the query. */
const GPtrArray *ask(Aux *aux, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Spares a query whose one value is known from others that were asked. `sql` must last. */
void ask_remember(Aux *aux, const char *sql, SqlValue value);

double ask_seconds(const Aux *aux);
const char *ask_name(const Aux *aux, const char *name);
const char *ask_literal(const Aux *aux, const SqlValue *value);

/* Adds a part to a list, after `separator` unless it is the first. */
void append_part(GString *out, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The statement with a literal for each parameter. */
const char *ask_bind(const Aux *aux, const SqlStatement *statement, const SqlValue *values);

/* The next value above (1) or below (-1), or NULL. `type` may be NULL. */
SqlValue value_next(const SqlType *type, SqlValue value, int direction, Arena *arena);

/* Any value of the type. */
SqlValue value_plain(const SqlType *type, Arena *arena);

/* One that lies above (1) or below (-1) all that the field holds, where its type has room for that. */
SqlValue value_beyond(Aux *aux, const DbField *field, int direction);

/* One of those that the field holds. */
SqlValue value_held(Aux *aux, const DbField *field, size_t which);
