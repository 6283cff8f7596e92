/* What can be read from a trigger's text without running it. Best effort: the engine has the last word. */
#pragma once

#include "sql/expr.h"

/* The new row is refused unless its `columns` are the `source_columns` of some row of a table or view. */
typedef struct {
    const char *source;
    GPtrArray *columns, *source_columns; /* names */
    const char *filter;                  /* further SQL conditions on the source alone, or NULL */
} SqlTriggerLookup;

typedef struct {
    GPtrArray *
        refusals;        /* SqlExpr, unbound: if one is true, the row is refused or silently skipped. They
                          * include the enclosing IFs and the WHEN, name columns as NEW.x, and may hold subqueries */
    GPtrArray *lookups;  /* SqlTriggerLookup: the refusals that act as foreign keys, read as such */
    GPtrArray *assigned; /* names of the NEW columns that it sets */
    GPtrArray
        *written;    /* names, without schema, of the tables that it inserts into, updates or deletes from */
    GPtrArray *read; /* names, without schema, of the tables and views that it selects from */
    GPtrArray *called; /* names, without schema, of the functions and procedures that it calls */
} SqlTriggerFacts;

/* Reads `body` as it acts on INSERT (TG_OP is 'INSERT', and OLD is NULL). `when` is the WHEN condition or
 * NULL. Everything returned lives in `arena`. */
SqlTriggerFacts sql_read_trigger(SqlDialect dialect, const char *when, const char *body, Arena *arena);
