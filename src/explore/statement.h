/* A query's SQL, with a numbered parameter, a hole, wherever an input or a row went into it. */
#pragma once

#include "explore/term.h"
#include "inputs/ask.h"

struct Statement {
    const SqlStatement *tree;
    const DbResolved *resolved;
    GPtrArray *holes;      /* Term, by parameter */
    GPtrArray *writes;     /* Statement: the run's earlier ones that were in effect, oldest first */
    const Statement *rows; /* as a SELECT: itself, or what a write changes and returns */
};

/* `aux` gives the schema, and its arena must be the trace's. NULL if we cannot parse it. Of several
 * statements in one text, it is the last. */
const Statement *query_statement(const Aux *aux, Query *query);

/* Appends a Condition for each way in which the engine could refuse the query's writes. If `test` is a
 * TRACE_ACCEPTED, those of the kind in its x; otherwise also those that a rule for conflicts would skip. */
void query_refusals(const Aux *aux, Query *query, const Term *test, GPtrArray *conditions);

/* A SELECT that always gives one row, such as a count. */
bool statement_is_summary(const Statement *statement);

/* The source that a write changes; NULL unless it is one table. */
const DbSource *statement_target(const Statement *write);

/* The value that a write gives the column; or NULL. */
const SqlExpr *statement_stored(const Statement *write, const DbColumn *column);

/* Shares the holes and writes of `like`. NULL if we cannot parse it. */
Statement *statement_variant(const Aux *aux, const Statement *like, const char *text);

/* Its value in this run. */
SqlValue term_value(const Term *term, Arena *arena);
