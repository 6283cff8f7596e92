/* Finds parameter values that a database's rows satisfy. An auxiliary query is the statement with its
 * parameters taken out: it selects what they were compared with. Every answer is confirmed by a query. Only
 * SELECTs run, but they may call the user's functions, so use a private copy. */
#pragma once

#include "db/db.h"

/* Conditions are SQL in the engine's dialect, or NULL. In them parameters carry their numbers (?1, or $1 in
 * PostgreSQL), as in sql/rewrite.h, and c1, c2... are the result's columns. */
typedef struct {
    /* A SELECT; or a write, whose result is then the rows that it would change or copy, without columns. */
    const char *sql;
    /* One row of the result must meet it: "c2 - 1.5 * c3 > 100000 AND ?1 < 50". It may name parameters beyond
     * the statement's own, which are found too. */
    const char *row_condition;
    const char *total_condition; /* on aggregates over the whole result: "sum(c2) > 500" */
    int64_t min_rows, max_rows;  /* of the result; `max_rows` may be AUX_ANY */

    size_t count;          /* of parameters, those of the conditions included */
    const SqlValue *start; /* or NULL: for each, the value to keep if no row decides it */
    const bool *fixed;     /* or NULL: for each, whether it must keep that value */
    size_t wanted;         /* how many different answers to look for; 0 is 1 */
    bool quick;            /* do not group a whole table to find one */
    bool varies_open;      /* answers may differ only in the parameters that no row decides */
} AuxGoal;

enum { AUX_ANY = -1 };

typedef struct {
    SqlValue *values; /* one for each parameter */
    SqlValue *edges;  /* for one in <, <=, >, >= or BETWEEN, the value at which a row turns; else NULL */
} AuxAnswer;

/* It remembers what its queries gave, so the database must hold the same rows at every call. One thread uses
 * it at a time. */
typedef struct {
    Db *db; /* outside a transaction; it may be replaced between calls */
    const DbSchema *schema;
    Arena *arena;   /* holds the answers and what is remembered */
    double seconds; /* the limit of a query, and of starting more for one goal; 0: five */
    void (*show)(const char *sql, void *data); /* or NULL: called before each query runs */
    void *data;
    GHashTable *results; /* starts as NULL, as the next does */
    GError *failure;
} Aux;

/* AuxAnswer; empty if none was found. SQL that we cannot parse is an ERROR_INPUT. After an ERROR_TIMEOUT the
 * connection is of no more use, as with db_call. */
GPtrArray *aux_find(Aux *aux, const AuxGoal *goal, GError **error);
