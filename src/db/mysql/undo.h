/* Taking back what ROLLBACK does not: DDL, and rows in MyISAM and its like. The statements run newest first,
 * in a session of their own, when the connection closes without a commit or a signal arrives. */
#pragma once

#include "db/mysql/connection.h"

/* For a user's database: from now on they also run if we are killed. It waits for those of a killed run. */
bool mydb_undo_guard(MyDb *db, GError **error);

/* Notes the statements for a change that is about to be made. */
void mydb_undo_add(MyDb *db, char *const *statements, size_t count);

/* Runs `sql`, and notes `undo` only if that succeeds, so that we never drop what someone else made. */
bool mydb_run_undoable(MyDb *db, const char *sql, const char *undo, GError **error);

/* Runs statements that change rows. With global transaction identifiers, MySQL keeps tables that lack
 * rollback out of a transaction; these are then written in a second session. */
bool mydb_write(MyDb *db, const char *sql, GError **error);

/* Creates a database that is to be dropped, together with the sessions that use it. */
bool mydb_create_database(MyDb *db, const char *name, GError **error);

/* Commits, and then forgets the statements. */
bool mydb_undo_commit(MyDb *db, GError **error);

/* Rolls back, and runs the statements. The session is then of no further use. */
void mydb_undo_finish(MyDb *db);
