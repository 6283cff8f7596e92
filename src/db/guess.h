/* Which engine schema files were written for, when the user has not said. */
#pragma once

#include "db/engine.h"

/* SQL_SQLITE unless there are more signs of another. */
SqlDialect db_guess_dialect(const DbScript *scripts, size_t count);

/* SQLite accepts any words as a type, so another engine's file may load and mean something else. Fails with
 * ERROR_INPUT if a column's type gives that away, and the files show no sign of SQLite. */
bool db_refuse_foreign_types(Db *scratch, const DbScript *scripts, size_t count, GError **error);

/* To end a message with: which engine it looks like, and the option to pass. */
const char *db_guess_advice(SqlDialect dialect);
