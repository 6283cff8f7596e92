/* Reading the catalog: a query for each kind of object, and a function that takes its rows. */
#pragma once

#include "db/postgres/postgres.h"
#include "db/postgres/types.h"

/* What DbTrigger.name starts with for a rule, and is for row security. COPY ignores or refuses those. */
#define PG_RULE_PREFIX "rule "
#define PG_ROW_SECURITY "row security"

typedef struct {
    DbSchema *schema;
    Arena *arena;
    PgTypes *types;
    GHashTable *tables;     /* an OID to its DbTable */
    GHashTable *partitions; /* an OID to what its partitions accept */
    Arena work;
    const PGresult *result;
    int row;
    DbTable *table; /* the one that the row's "root" names */
} PgCatalog;

/* The query follows "WITH rels AS (...)": the users' tables and partitions, with oid, root, relkind, relname,
 * relispartition and nspname. Rows with a column "root" go to that table. */
typedef struct {
    const char *query;
    void (*take)(PgCatalog *catalog);
} PgCatalogStep;

extern const PgCatalogStep pg_keys_step, pg_foreign_keys_step, pg_checks_step, pg_partitions_step;

/* The current row's cells. Text is copied into the schema. */
const char *pg_catalog_text(PgCatalog *catalog, const char *column);
bool pg_catalog_flag(const PgCatalog *catalog, const char *column);
int64_t pg_catalog_integer(const PgCatalog *catalog, const char *column);

DbTable *pg_catalog_table(const PgCatalog *catalog, const char *oid_column); /* or NULL */

DbSchema *pg_read_compared_schema(Db *db, GError **error);

/* The first reason stays. */
void pg_catalog_refuse(PgCatalog *catalog, const char *format, ...) G_GNUC_PRINTF(2, 3);
