/* The state checker: the rows that a case changed, and conditions in SQL. */
#pragma once

#include "cases/case.h"
#include "db/copy.h"

typedef struct Changes Changes;

/* It lives in `arena`. A table or a column that `expect` or `mask` names, and the schema lacks, is an
 * ERROR_INPUT; but with `masks_results`, a bare name in `mask` may be that of a result's column. */
Changes *changes_new(const DbSchema *schema, const CaseExpect *expect, const GPtrArray *mask,
                     bool masks_results, Arena *arena, GError **error);

/* A DbChangeCallback. It drops what the mask hides. */
void changes_add(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data);

size_t changes_count(const Changes *changes);
const char *changes_diff(Changes *changes); /* as row_diff.h shows them, or NULL for none; call it once */

/* If they are not the expected ones, adds lines to `why`. */
bool changes_check(Changes *changes, GString *why);

/* Sets seen->changes. With `keeps_met`, what changes_check found to hold stays as it was written. Times
 * from `since` (of g_get_real_time) up to now become `any`. */
void changes_record(const Changes *changes, bool keeps_met, int64_t since, CaseExpect *seen, Arena *arena);

/* A query that must give no row, or else a condition that must be true. In it, before.TABLE is the table as
 * it was at the copy's mark. If it does not hold, `why` gets lines that call it `what`. It returns false only
 * if it cannot be evaluated. */
bool check_condition(DbCopy *copy, const char *what, const CaseCondition *condition, const GPtrArray *params,
                     double seconds, GString *why, GError **error);

/* The query whose rows break such a condition. The caller frees it. */
char *condition_as_query(SqlDialect dialect, const char *sql, bool *was_query, GError **error);

/* Whether it refers to before.TABLE. */
bool condition_needs_before(SqlDialect dialect, const char *sql);
