/* Changing a database's rows and definitions, as db/engine.h describes. */
#pragma once

#include "db/mysql/batch.h"

DbLoad *mydb_load(Db *base, const DbLoadSpec *spec, GError **error);
DbLoad *mydb_script(const DbLoadSpec *spec, MyEmit emit, void *output, GError **error);
bool mydb_delete_rows(Db *base, const DbTable *const *tables, const char *const *conditions, size_t count,
                      GError **error);
bool mydb_copy_database(Db *db, Db *scratch, GError **error);

/* The text of every definition, without the counters. */
char *mydb_read_definitions(MyDb *db, GError **error);

/* Fails if the load asks for no_triggers and one would fire. */
bool mydb_check_no_triggers(const DbLoadSpec *spec, GError **error);

/* Drops the triggers of the tables with `chosen` set, or all if that is NULL, and notes in `at_commit` how to
 * create them again. This commits. */
bool mydb_set_triggers_aside(MyDb *db, const DbSchema *schema, const bool *chosen, GError **error);
