/* Conditions without NOT and in two-valued logic: ALL and ANY over limits on one column and rules on
 * several. Parts are shared, so a formula is a graph without cycles. */
#pragma once

#include "solve/terms.h"

/* An expression that must have one of some outcomes, and that no domain can guarantee. */
typedef struct {
    const SqlExpr *expr; /* NULL if only the engine can judge it; it then has no columns */
    unsigned outcomes;
    int64_t now;
    DbColumnList columns;
    DbColumnList excused; /* if one of these is NULL, the rule needs no attention */
} Rule;

typedef enum { FORMULA_ALL, FORMULA_ANY, FORMULA_LIMIT, FORMULA_RULE } FormulaKind;

typedef struct Formula Formula;
struct Formula {
    FormulaKind kind;
    Formula **parts; /* an ALL of none is true, and an ANY of none is false */
    size_t count;
    int column; /* of a LIMIT, which keeps it within `domain` */
    const SqlDomain *domain;
    const Rule *rule;
    unsigned stamp; /* marks it as seen by the current traversal */
    int index;      /* of an ANY, among the choices of the cluster being searched */
};

Formula *formula_constant(Solver *solver, bool truth);

static inline bool formula_is(const Formula *formula, bool truth)
{
    return formula->kind == (truth ? FORMULA_ALL : FORMULA_ANY) && formula->count == 0;
}

/* `domain` lies within the problem's domain for the column, and is copied. */
Formula *formula_limit(Solver *solver, int column, const SqlDomain *domain);
Formula *formula_null(Solver *solver, int column, bool is_null);
Formula *formula_rule(Solver *solver, const Rule *rule);

/* An ALL or an ANY, flattened and simplified. */
Formula *formula_join(Solver *solver, FormulaKind kind, Formula *const *parts, size_t count);
Formula *formula_both(Solver *solver, Formula *a, Formula *b);
Formula *formula_either(Solver *solver, Formula *a, Formula *b);

/* The formula for `expr` having one of the `outcomes`. */
Formula *formula_for_condition(Solver *solver, const SqlExpr *expr, unsigned outcomes);

/* Likewise for a part of a condition. It remembers its answers. */
Formula *formula_for(Solver *solver, const SqlExpr *expr, unsigned outcomes);

/* Likewise for a predicate that is not split any further. */
Formula *formula_for_atom(Solver *solver, const SqlExpr *atom, unsigned outcomes);

/* Likewise for a comparison of a count of conditions, as with num_nonnulls, with constants; else NULL. */
Formula *formula_for_count(Solver *solver, const SqlExpr *atom, unsigned outcomes);
