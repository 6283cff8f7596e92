/* Changes to the definitions of a private copy. */
#pragma once

#include "db/expect.h"

/* One constraint, taken away or replaced. */
typedef struct {
    const DbTable *table;
    DbConstraintKind kind;
    const DbColumn *column; /* DB_NOT_NULL: it gets the constraint if it lacks it, and else loses it */
    const DbKey *key;       /* of these three, the one of that kind goes; with no key, one is only added */
    const DbCheck *check;
    const DbForeignKey *reference;
    DbColumnList new_key;  /* the columns of a unique key to add; or none */
    const char *new_check; /* or NULL */
} DbAlteration;

/* It commits. If the engine or the rows refuse it, that is an ERROR_REJECTED, and the copy needs a reset. */
bool db_alter(Db *db, const DbAlteration *alteration, GError **error);

/* CREATE TABLE with what the model knows: types, NOT NULL, plain keys and CHECKs. */
void db_append_definition(GString *out, SqlDialect dialect, const DbTable *table);

/* Creates so each table of `schema` that `db` lacks, with its foreign keys to the others. */
bool db_add_missing_tables(Db *db, const DbSchema *schema, GError **error);

/* The columns of a key that compares whole columns in their own way, in all rows; else none. */
DbColumnList db_plain_key(const DbTable *table, const DbKey *key, Arena *arena);
