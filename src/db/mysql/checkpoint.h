/* Going back to an earlier state: by a savepoint, and by hand in the tables that ignore it. */
#pragma once

#include "db/mysql/connection.h"

/* A statement that removes the rows that `table` gains from now on. Fails with ERROR_REJECTED if it holds too
 * many rows to tell the new ones apart. The caller frees it. */
char *mydb_removal_of_new_rows(MyDb *db, const DbTable *table, GError **error);

typedef struct {
    MyDb *db;
    const char *name;
    GPtrArray *removals; /* NULL until it is set */
    bool partial;        /* some table could not be covered */
} MyCheckpoint;

/* Sets the savepoint. */
bool mydb_checkpoint_set(MyCheckpoint *checkpoint, GError **error);

/* Makes a checkpoint that is set cover a table that lacks rollback. */
void mydb_checkpoint_cover(MyCheckpoint *checkpoint, const DbTable *table);

/* Goes back, if it is set. If that fails, the transaction is spoiled, and `*error`, which may hold the reason
 * for going back, becomes an ERROR_FAILURE. */
bool mydb_checkpoint_restore(MyCheckpoint *checkpoint, GError **error);

void mydb_checkpoint_clear(MyCheckpoint *checkpoint);
