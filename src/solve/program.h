/* What solve_settle does to a row: swaps, then steps, then checks, and if those fail, a local search. */
#pragma once

#include "solve/polynomial.h"

/* Exchanges two columns that are out of order, which keeps both values believable. */
typedef struct {
    int low, high;
    const SqlDomain *low_domain, *high_domain;
    bool same_domain;
    const Rule *rule; /* says whether they are in order; NULL if their counts do */
} Swap;

/* slope * the step's column + offset must have the sign. It holds if one of its columns is NULL. */
typedef struct {
    const Term *terms; /* the slope's, then the offset's */
    int slope_count, count;
    Sign sign;
} Bound;

/* Sets one column from those that earlier steps have settled. */
typedef struct {
    int column; /* -1: only tests the bounds */
    const SqlDomain *domain;
    const Rule *rule;      /* with `source`: the equation that it comes from */
    const SqlExpr *source; /* if set, the column takes its value */
    int copied;            /* the column that `source` is, or -1 */
    bool fits;             /* every value of `source` lies in the domain */
    SqlRange span;         /* of the domain */
    const Bound *bounds;
    size_t bound_count;
} Step;

/* A column that the local search may change. */
typedef struct {
    int column;
    const SqlDomain *domain;
    const SqlValue *hints; /* the constants in its rules */
    size_t hint_count;
    DbColumnList peers; /* the columns of its widest rule */
} Variable;

struct SolveProgram {
    const int *positions; /* by table column */
    const SqlDomain *domains;
    DbColumnList overwritten;
    int64_t now;
    const Swap *swaps;
    const Step *steps;
    const Rule *const *checks;
    const Variable *variables;
    size_t swap_count, step_count, check_count, variable_count;
    bool trusts_engine; /* a check that only the engine can judge passes */
};

bool program_run_steps(const SolveProgram *program, SqlValue *row, uint64_t bits, Arena *scratch);
bool program_passes(const SolveProgram *program, const Rule *check, const SqlValue *row, Arena *scratch);

/* Changes the variables until the checks pass, within a fixed effort. */
bool program_search(const SolveProgram *program, SqlValue *row, uint64_t bits, Arena *scratch);

/* The count in the domain and within `window` that is next from `count`, upward if possible. */
bool program_snap(const SqlDomain *domain, SqlRange window, int64_t *count);
