/* Arithmetic on counted columns as polynomials over their counts, with whole coefficients. */
#pragma once

#include "solve/branch.h"

enum { MOST_TERMS = 24, MOST_FACTORS = 3 };

typedef struct {
    int64_t coefficient;
    int degree;
    int factors[MOST_FACTORS]; /* columns, ascending and all different */
} Term;

typedef struct {
    Term terms[MOST_TERMS]; /* no two have the same factors, and no coefficient is zero */
    int count;
} Polynomial;

typedef enum { NOT_NEGATIVE, ZERO, NOT_ZERO } Sign;

typedef enum {
    FIDELITY_EXACT,
    FIDELITY_ROUNDED, /* the engine computes it in floating point */
    FIDELITY_ROUGH,   /* it only comes close, as 30 days do to a month */
} Fidelity;

/* Says that a polynomial has a sign. */
typedef struct {
    Polynomial polynomial;
    Sign sign;
    Fidelity fidelity;
} Relation;

/* The columns of a branch. */
typedef struct {
    Solver *solver;
    const int *positions;
    SqlDomain *domains;
} BranchScope;

static inline SqlDomain *scope_domain(const BranchScope *scope, int column)
{
    return &scope->domains[scope->positions[column]];
}

/* Writes up to two relations that together say `left op right`, and returns how many. */
int relations_for(const BranchScope *scope, const SqlExpr *left, SqlOp op, const SqlExpr *right,
                  Relation relations[2]);

/* Adds `factor` times `addend`. False on overflow, or with too many terms. */
bool polynomial_add(Polynomial *sum, const Polynomial *addend, int64_t factor);
bool polynomial_add_term(Polynomial *sum, Term term);

/* Divides the coefficients by their common divisor, which keeps the sign. */
void polynomial_reduce(Polynomial *polynomial);

/* Splits it into `with` * column + `without`.  */
void polynomial_split(const Polynomial *polynomial, int column, Polynomial *with, Polynomial *without);

/* Whether it has no column; if so, sets its value. */
bool polynomial_is_constant(const Polynomial *polynomial, int64_t *value);

int64_t greatest_common_divisor(int64_t a, int64_t b);
