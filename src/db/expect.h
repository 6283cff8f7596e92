/* The text of a test script for an engine's own client. It stops at the first expectation that is not met,
 * and commits nothing. All but the head and the tail also run through db_execute, within db_begin. */
#pragma once

#include "db/db.h"

typedef enum { DB_NOT_NULL, DB_CHECK, DB_UNIQUE, DB_EXCLUSION, DB_FOREIGN_KEY } DbConstraintKind;

void db_expect_head(GString *out, SqlDialect dialect);
void db_expect_tail(GString *out);

/* What the expectations need; once, after the head. */
const char *db_expect_helpers(SqlDialect dialect);

/* Statements whose rows may refer to each other in any order. With `at_once` they are joined, on an engine
 * that has no other way through a cycle. */
void db_expect_setup(GString *out, SqlDialect dialect, const char *statements, bool at_once);

/* Fails with `complaint` unless a constraint of that kind refuses `insert`. It leaves no row behind. */
void db_expect_refusal(GString *out, SqlDialect dialect, const DbTable *table, DbConstraintKind kind,
                       const char *insert, const char *complaint);
