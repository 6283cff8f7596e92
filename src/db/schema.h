/* A database's tables, as its catalog describes them. Everything lives in the schema's arena. */
#pragma once

#include "sql/eval.h"

typedef struct DbTable DbTable;

typedef struct {
    int *at; /* indexes into the table's columns */
    size_t count;
} DbColumnList;

typedef struct {
    const char *name;
    int index;
    SqlType
        type; /* a domain's base type; its NOT NULL, default and CHECKs are copied to the column and table */
    bool not_null;
    const char *default_text;   /* SQL, or NULL */
    SqlExpr *default_expr;      /* NULL also if it cannot be parsed */
    const char *generated_text; /* set for a computed column, which is never written */
    SqlExpr *generated_expr;
    bool serial;          /* rowid, AUTO_INCREMENT, identity, or a default from a sequence */
    const char *sequence; /* PostgreSQL: its quoted name */
    bool identity_always;
    bool engine_fills; /* we may not write it, or may not move its sequence: leave it out and read it back */
} DbColumn;

typedef struct {
    int column;       /* -1 for an expression */
    const char *text; /* the expression */
    SqlExpr *expr;    /* NULL also if it cannot be parsed */
    int prefix;       /* only this many leading characters count; 0: all */
    bool ignores_case;
    const char *operator; /* in an exclusion constraint: =, && ... */
} DbKeyPart;

/* A primary key, a unique constraint or index, or an exclusion constraint. */
typedef struct {
    const char *name; /* never NULL: where the engine has none, a description such as "UNIQUE (a, b)" */
    DbKeyPart *parts;
    size_t part_count;
    bool primary, exclusion, nulls_equal;
    const char *where_text; /* of a partial index, or NULL */
    SqlExpr *where_expr;
    bool assumed; /* from the configuration: the engine does not enforce it */
} DbKey;

typedef struct {
    const char *name;
    DbColumnList columns, parent_columns;
    DbTable *parent; /* NULL if it names a table that does not exist */
    const char *parent_name;
    bool match_full, deferrable;
    bool cascades; /* deleting a parent deletes or changes its children */
    bool assumed;
    bool mismatched; /* SQLite cannot enforce it: its parent is missing, or those columns are not unique */
} DbForeignKey;

typedef struct {
    const char *name;
    const char *text;
    SqlExpr *expr; /* NULL if it cannot be parsed */
    bool assumed;
    bool routes; /* not a CHECK: the bounds of the table's partitions */
} DbCheck;

typedef enum { DB_ON_INSERT = 1, DB_ON_UPDATE = 2, DB_ON_DELETE = 4 } DbEvent;

/* An enabled trigger, a rule, or a row security policy that binds us (which has an empty body). */
typedef struct {
    const char *name;
    unsigned events;
    bool deferred;    /* fires at commit */
    const char *when; /* or NULL */
    const char *body; /* in PostgreSQL, the function's source; of a rule, its actions */
} DbTrigger;

/* An ordinary or partitioned table. Views, partitions, and virtual, foreign and extension tables are left
 * out. A partitioned table carries its partitions' keys, checks and triggers. */
struct DbTable {
    const char *schema; /* NULL unless the engine has several */
    const char *name;
    const char *label;    /* for people and file names: the name, behind "schema." unless that is public */
    const char *sql_name; /* quoted and qualified */
    const char *sql_rows; /* what FROM, UPDATE and DELETE need to reach its own rows alone: ONLY "s"."t" */
    int index;
    DbColumn *columns;
    size_t column_count;
    GPtrArray *keys, *foreign_keys, *checks, *triggers;
    GPtrArray *dormant_checks; /* MySQL's NOT ENFORCED ones, which are not parsed and bind no new row */
    bool bookkeeping;          /* belongs to a migration tool */
    bool lacks_rollback;       /* MyISAM and its like */
    const char *unfillable;    /* why no row can go in, and what to do: no partition, no privilege; or NULL */
    bool unreadable;           /* we may not select from it, so it counts as empty and unfillable */
    bool unfillable_by_trigger; /* `unfillable` does not hold for a load with no_triggers */
    bool hides_conflicts; /* SQLite: an ON CONFLICT clause would drop or replace rows, so write OR ABORT */
};

typedef struct {
    Arena arena;
    SqlDialect dialect;
    GPtrArray *tables;    /* sorted by label, bytewise */
    GHashTable *routines; /* a function's or a procedure's name to its source, where that is SQL-like */
    GHashTable *views;    /* a view's name to its SELECT */
} DbSchema;

DbSchema *db_schema_new(SqlDialect dialect);
void db_schema_free(DbSchema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbSchema, db_schema_free)

/* For catalog readers: a table with its names set and its lists empty. In PostgreSQL `sql_rows` has ONLY. */
DbTable *db_schema_add_table(DbSchema *schema, const char *schema_name, const char *name);

/* For catalog readers, last: sorts and numbers the tables and columns, sorts their constraints (the primary
 * key first), marks bookkeeping tables, and parses and binds every expression. */
void db_schema_finish(DbSchema *schema);

/* Parses an expression over the table's columns, and binds it. */
SqlExpr *db_table_parse(DbSchema *schema, const DbTable *table, const char *text, GError **error);
void db_table_bind(DbSchema *schema, const DbTable *table, SqlExpr *expr);

/* By label or schema.name, else by a bare name or in another case if only one matches. Failure is an
 * ERROR_INPUT that suggests the nearest name. */
DbTable *db_schema_find(const DbSchema *schema, const char *name, GError **error);
DbColumn *db_table_find(const DbTable *table, const char *name, GError **error);

/* By exactly that label, or the name of `column`; or NULL. `table` may be NULL. */
const DbTable *db_find_namesake(const DbSchema *schema, const char *label);
const DbColumn *db_column_in(const DbTable *table, const DbColumn *column);

const DbKey *db_table_primary_key(const DbTable *table); /* or NULL */
bool db_table_has_trigger(const DbTable *table, unsigned events);

/* A NULL key has no columns. An expression is the column -1. */
DbColumnList db_key_columns(const DbKey *key, Arena *arena);
bool db_key_contains(const DbKey *key, int column);

bool db_columns_contain(const DbColumnList *list, int column);

/* The quoted names, with commas between them. */
void db_append_columns(GString *out, SqlDialect dialect, const DbTable *table, const DbColumnList *list);
