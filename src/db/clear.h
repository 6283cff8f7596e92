/* Emptying tables, for --replace. */
#pragma once

#include "db/db.h"

/* `doomed` is indexed like the schema's tables. Fails with ERROR_INPUT, naming the key or the trigger, if
 * emptying them would change, or be stopped by, the rows of any other table. It changes nothing. */
bool db_clear_check(Db *db, const DbSchema *schema, const bool *doomed, GError **error);

/* Within db_begin, deletes their rows, except for those that `spared` (a scratch database, or NULL) holds
 * too. */
bool db_clear(Db *db, const DbSchema *schema, const bool *doomed, Db *spared, GError **error);
