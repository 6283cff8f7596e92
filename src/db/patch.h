/* Changed rows as one transaction for the engine's own client, in bounded memory. The changes already hold
 * what cascades and triggers did, so the script switches those off; the order of tables then does not matter.
 */
#pragma once

#include "db/copy.h"

#include <stdio.h>

typedef struct DbPatch DbPatch;

/* `schema` is that of the changes' tables. Without changes, nothing is written to `out`. */
DbPatch *db_patch_new(const DbSchema *schema, FILE *out);

/* A DbChangeCallback whose data is a DbPatch. A table's changes must come together. */
void db_patch_add(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data);

/* Writes the rest, and the COMMIT. */
bool db_patch_finish(DbPatch *patch, GError **error);

/* Whether the engine has no way to keep the table's triggers from firing. */
bool db_patch_fires_triggers(const DbSchema *schema, const DbTable *table);

void db_patch_free(DbPatch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbPatch, db_patch_free)
