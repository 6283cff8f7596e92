/* Queries for the rows that break a constraint. They give each row's primary key and the columns at fault. */
#pragma once

#include "db/schema.h"

typedef struct {
    const DbTable *table;
    const char *name; /* of the constraint */
    const char *sql;
} DbViolationQuery;

/* Adds a DbViolationQuery, in the schema's arena, for each constraint of the table that its rows can break:
 * foreign keys, checks and assumed unique keys; in SQLite also NOT NULL, types and lengths. */
void db_add_violation_queries(DbSchema *schema, const DbTable *table, GPtrArray *queries);

/* The same for one foreign key. With a `type_column`, it binds only the rows where that is `type_value`. */
DbViolationQuery *db_orphan_query(DbSchema *schema, const DbTable *table, const DbForeignKey *key,
                                  const DbColumn *type_column, const char *type_value);
