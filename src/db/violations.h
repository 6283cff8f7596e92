/* Queries for the rows that break a constraint. They give each row's primary key and the columns at fault. */
#pragma once

#include "db/schema.h"

typedef struct {
    const DbTable *table;
    const char *name; /* of the constraint */
    const char *sql;
    const char *condition; /* that an offending row meets by itself; or NULL */
} DbViolationQuery;

/* Adds a DbViolationQuery, in the schema's arena, for each constraint of the table that its rows can break:
 * foreign keys, checks and assumed unique keys; in SQLite also NOT NULL, types and lengths. */
void db_add_violation_queries(DbSchema *schema, const DbTable *table, GPtrArray *queries);

/* The same for one foreign key. With a `type_column`, it binds only the rows where that is `type_value`. */
DbViolationQuery *db_orphan_query(DbSchema *schema, const DbTable *table, const DbForeignKey *key,
                                  const DbColumn *type_column, const char *type_value);

/* One scan for the first queries, if several are conditions on one table: it gives a row if any of them
 * would. Sets *count to how many it stands for. With 1, it returns NULL. The caller frees it. */
char *db_screening_query(const DbViolationQuery *const *queries, size_t *count);
