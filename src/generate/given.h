/* Adds a few given rows to a database, at a cost that does not grow with it. Columns that are not given are
 * filled in, and parents that are missing are made. */
#pragma once

#include "config/settings.h"
#include "db/load.h"

typedef struct {
    const char *origin; /* for messages */
    const DbTable *table;
    DbColumnList columns;
    const SqlValue *values; /* one for each of `columns` */
} GivenRow;

/* Call it within db_begin, with a `schema` that no other thread uses. Of the settings, the seed, the date and
 * those of columns and keys count. A row that cannot go in is an ERROR_INPUT that says why; the caller then
 * rolls back. If `script` is not NULL, it gets the statements that add the same rows to the same state. */
bool generate_given(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows, size_t count,
                    GString *script, GError **error);

/* The same for a person's rows: outside keys, the engine alone judges a value. */
bool generate_given_verbatim(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows,
                             size_t count, GError **error);

/* Loads that get copies of the rows, as replay_statements and replay_tables give them. Either may be NULL. */
typedef struct {
    DbLoad *statements, *tables;
    bool rehearsal; /* as in DbLoadSpec */
} GivenCopies;

bool generate_given_with(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows,
                         size_t count, GivenCopies copies, GError **error);

/* Fills the empty tables of `db` as `generate` would, and commits. Tables that cannot be filled stay empty.
 */
bool generate_state(Db *db, const Settings *settings, GError **error);
