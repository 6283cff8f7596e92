/* Tells whether the engine accepts a write, by running it and rolling back. That costs far less than a new
 * connection and a reset of the copy. */
#pragma once

#include "db/db.h"

/* Whether a rollback takes back all that such a write does, and hides no refusal. `events` are DbEvent bits.
 */
bool db_can_rehearse(const DbSchema *schema, const DbTable *table, unsigned events);

/* Writes to one table, on a connection such as an application would have. Reset the copy afterwards: the
 * rows are as they were, but not the files. */
typedef struct DbRehearsal DbRehearsal;
DbRehearsal *db_rehearsal_new(const DbUrl *copy, const DbTable *table, GError **error);
void db_rehearsal_free(DbRehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbRehearsal, db_rehearsal_free)

/* A refusal is an ERROR_REJECTED. After any other error the rehearsal is of no more use. */
bool db_rehearse(DbRehearsal *rehearsal, const char *sql, double seconds, GError **error);
