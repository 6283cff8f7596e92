/* Constraints that a user declares outside the schema, by name. Each failure is an ERROR_INPUT. */
#pragma once

#include "db/schema.h"

/* Finds each name among the table's columns. The list lives in `arena`. */
bool db_table_find_all(const DbTable *table, const GPtrArray *names, Arena *arena, DbColumnList *list,
                       GError **error);

/* The `count` columns of `parent` that a foreign key refers to. No names mean its primary key. */
bool db_table_find_referenced(const DbTable *parent, const GPtrArray *names, size_t count, Arena *arena,
                              DbColumnList *list, GError **error);

/* These add to the table, unless it has the same already. `text` must outlive the schema's use. */
bool db_assume_unique(DbSchema *schema, const DbTable *table, const GPtrArray *names, GError **error);
const DbCheck *db_assume_check(DbSchema *schema, const DbTable *table, const char *text, GError **error);
