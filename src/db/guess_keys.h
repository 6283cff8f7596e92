/* Foreign keys that a schema does not declare, told from names and types by the conventions of Rails,
 * Laravel, Prisma, Django and MediaWiki. A doubtful key is left out. Each has one column. */
#pragma once

#include "db/schema.h"

typedef struct {
    const DbTable *table;
    const DbColumn *column; /* unique by itself */
    const char *type_value; /* of a polymorphic key, or NULL */
} DbGuessedParent;

typedef struct {
    const DbTable *table;
    const DbColumn *column;
    const DbColumn *type_column; /* set for a polymorphic key */
    GPtrArray *parents;          /* DbGuessedParent: one; for a polymorphic key any number, also none */
    bool examples; /* the schema does not show a polymorphic key's types, so these are only likely ones */
} DbGuessedKey;

/* DbGuessedKey, in the order of tables and columns. Everything lives in `arena`. */
GPtrArray *db_guess_keys(const DbSchema *schema, Arena *arena);

/* The parents that values of a polymorphic key's type column stand for, such as Post, Admin::User or
 * App\Models\Post. Those that name no table with a fitting key are left out. */
GPtrArray *db_guess_types(const DbSchema *schema, const DbGuessedKey *key, const GPtrArray *values,
                          Arena *arena);
