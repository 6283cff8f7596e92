/* What can be read from a trigger's text without running it. Best effort: the engine has the last word. */
#pragma once

#include "sql/expr.h"

/* The new row is refused unless its `columns` are the `source_columns` of some row of a table or view. */
typedef struct {
    const char *source;
    GPtrArray *columns, *source_columns; /* names */
    const char *filter;                  /* further SQL conditions on the source alone, or NULL */
    bool conditional;                    /* of a remedy: the refusal also depends on other columns */
} SqlTriggerLookup;

typedef struct {
    /* SqlExpr, unbound: if one is true, the trigger raises an error. They include the enclosing IFs and the
     * WHEN, name columns as NEW.x, and may hold subqueries. Their spans are valid SQL. */
    GPtrArray *refusals;
    /* The same for RETURN NULL, RAISE(IGNORE) and a rule's NOTHING. These drop the row silently in a BEFORE
     * trigger or an INSTEAD rule, and mean nothing in an AFTER trigger. */
    GPtrArray *skips;
    GPtrArray *lookups; /* SqlTriggerLookup: the refusals that act as foreign keys, read as such */
    /* SqlTriggerLookup that a row need not meet, but that avoids a refusal if the source's columns are a key:
     * a user who is not deleted, for IF (SELECT deleted FROM users WHERE id = NEW.user_id) THEN RAISE. */
    GPtrArray *remedies;
    GPtrArray *assigned; /* names of the NEW columns that it sets */

    /* Names without their schema, each once. SQL that is built as a string is not seen. */
    GPtrArray *written; /* the tables that it inserts into, updates or deletes from */
    GPtrArray *read;    /* the tables and views that it selects from */
    GPtrArray *called;  /* the functions and procedures that it calls */
} SqlTriggerFacts;

/* Reads `body` as it acts on INSERT (TG_OP is 'INSERT', and OLD is NULL). `when` is the WHEN condition or
 * NULL. Everything returned lives in `arena`. */
SqlTriggerFacts sql_read_trigger(SqlDialect dialect, const char *when, const char *body, Arena *arena);
