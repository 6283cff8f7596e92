/* What a statement's names mean in a schema. It never fails: what it does not know, such as a function's
 * columns, is left unresolved. Everything lives in the arena; the statement and the schema are not changed.
 */
#pragma once

#include "db/schema.h"
#include "sql/rewrite.h"

typedef struct DbSource DbSource;

/* A value in a row. */
typedef struct {
    const char *name;       /* or NULL */
    const DbSource *source; /* the FROM item that a column reference names; NULL for a result's alias */
    const DbTable *table;   /* where it is stored, through subqueries, common tables and views; or NULL */
    const DbColumn *column;
    const SqlExpr *expr; /* the result that it is of a subquery or an alias; else NULL */
    const SqlType *type; /* or NULL */
    bool nullable;       /* at this place, outer joins included; true when in doubt */
} DbField;

/* A FROM item, or a write's target. */
struct DbSource {
    const SqlSource *syntax;
    const char *name;             /* its alias, else its own; or NULL */
    const SqlQuery *query;        /* whose FROM it is in; NULL for a write's own */
    const DbTable *table;         /* if it is a table */
    const SqlCommonTable *common; /* if it is a common table */
    GPtrArray *fields;            /* DbField, without the effect of its own join */
    bool opaque;                  /* it may have more fields */
    bool optional;                /* an outer join may put NULLs in its place */
};

typedef struct {
    const DbTable *table;
    bool *columns;   /* for each of the table's. A DELETE writes all; an INSERT those that it gives */
    unsigned events; /* of a write: DbEvent bits */
} DbTableUse;

typedef struct {
    const SqlParameters *parameters;
    DbField *parameter_fields; /* for each: its type, and the column that it meets or is stored in */
    GPtrArray *sources;        /* DbSource, at any depth, but not within views */
    GPtrArray *results;        /* DbField: the select list or RETURNING, with stars spelled out */
    GPtrArray *reads, *writes; /* DbTableUse, through views but not triggers */
    GPtrArray *stores;         /* DbStore */
    bool incomplete;           /* it names a table or a function that is not in `reads` or `writes` */
    GHashTable *fields;        /* for the functions below */
} DbResolved;

/* An expression that INSERT or SET puts into a column. */
typedef struct {
    const DbTable *table;
    const DbColumn *column;
    const SqlExpr *value;
    bool updates;
} DbStore;

const DbResolved *db_resolve(const DbSchema *schema, const SqlStatement *statement, Arena *arena);

/* What is known of any expression of the statement. Never NULL. Only a column reference that was resolved has
 * a `source` or an `expr`. */
const DbField *db_resolved_field(const DbResolved *resolved, const SqlExpr *expr);

const DbSource *db_resolved_source(const DbResolved *resolved, const SqlSource *syntax); /* or NULL */

/* The first field of that name, in any case; or NULL. */
const DbField *db_source_field(const DbSource *source, const char *name);

/* A call of a built-in aggregate, without OVER. */
bool db_is_aggregate(const SqlExpr *expr);
