/* Takes the unknown parameters out of one query of a statement. */
#pragma once

#include "inputs/ask.h"

/* What a parameter is read from. */
typedef struct {
    int parameter;
    const char *text; /* an expression over the query's rows */
    SqlOp op;         /* a row passes if `text op parameter` */
    bool in_having;
    bool takes_null; /* else a NULL comes from an outer join, and decides nothing */
    bool is_pattern; /* the parameter is a whole LIKE pattern */
} Origin;

typedef struct {
    const SqlStatement *statement; /* a SELECT */
    const DbResolved *resolved;
    const SqlQuery *query;
    const char *const *literals; /* for each parameter; NULL if it is unknown */
    size_t variant;              /* picks the arms of ORs */
    bool with_having;            /* else it yields the rows before grouping, if those decide any parameter */
    bool with_results;
} RelaxSpec;

typedef struct {
    GPtrArray *origins; /* Origin */
    const char *with;   /* the common tables that it may use, to go in front */
    const char *select; /* yields p1, p2... for the origins, and c1, c2... for the results */
    size_t arms;        /* of its widest OR */
} Relaxed;

/* `origins` is empty if the query decides no parameter. */
Relaxed relax(Aux *aux, const RelaxSpec *spec);

/* The queries (SqlQuery) to relax, inner ones first. Those that `relax` joins to their parent come last. */
GPtrArray *relax_order(const SqlStatement *statement, Arena *arena);

bool query_is_grouped(const SqlQuery *query);

/* A result of the statement's first query, as an operand within that query. */
const char *result_text(const Aux *aux, const SqlRewrite *rewrite, const DbField *result);

/* The aggregate that gives the bound which all of a group's rows pass; NULL for an equality. */
const char *origin_widener(const Origin *origin);
