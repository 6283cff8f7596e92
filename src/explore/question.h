/* An auxiliary query: conditions on a run's queries, as one SELECT of the inputs that would meet them. */
#pragma once

#include "explore/statement.h"

/* A stretch of an input, or an expression over inputs that SQL cannot undo. */
typedef struct {
    const Term *term;
    uint64_t hash;
    const DbField *field; /* that it is compared with; or NULL */
    SqlValue value;
    bool is_fixed;
    const char *source; /* the joined query that it is read from; or NULL */
    const char *text;   /* its SQL; NULL if nothing decides it */
} Unknown;

typedef struct {
    const GPtrArray *conditions; /* Condition; the first is the aim */
    const GPtrArray *path;       /* Condition, on inputs alone: those count that fit the unknowns */
    const GPtrArray *fixed;      /* Unknown, with their values */
    bool keeps_others;           /* as they are in this run */
    bool uses_bounds;            /* an inequality may decide an unknown */
    bool reads_first;            /* of a query that is read once, only the first row will do */
    const GPtrArray *earlier;    /* Unknown: an answer to fewer conditions; or NULL */
    size_t arm;                  /* of the ORs in the queries */
} QuestionSpec;

typedef struct {
    const char *sql;     /* selects the unknowns; NULL if one is undecided, or a query cannot be parsed */
    GPtrArray *unknowns; /* Unknown */
    GPtrArray *lookups;  /* DbField: the columns that it searches once for each row, by source */
    size_t arms;
    bool is_unreadable, used_bounds, scans;
} Question;

Question question_build(Aux *aux, const QuestionSpec *spec);
