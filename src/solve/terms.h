/* The state of one call of solve, and questions about expressions. */
#pragma once

#include "solve/solve.h"

typedef struct {
    const SolveProblem *problem;
    Arena *arena;   /* the solution's */
    Arena scratch;  /* lasts as long as the call */
    SqlValue *row;  /* all NULL between uses */
    SqlScope scope; /* filled when first needed */
    int64_t now;    /* the clock that constants are evaluated at */
    int64_t later;  /* the last time at which the rows must still be valid */
    GHashTable *goals;
    GArray *clocked; /* the columns that are compared with the clock */
    int rewrites_left;
    unsigned stamp; /* the last mark used on formulas */
    bool reads_clock, needs_engine;
} Solver;

/* Whether `expr` is a call or a named operator among `names`, each of which has a space on either side. */
bool term_is(const SqlExpr *expr, const char *names);

/* Without casts that change no value, and with a generated column replaced by its expression. */
const SqlExpr *term_bare(const Solver *solver, const SqlExpr *expr);

/* The index of the stored column that `expr` is, or -1. */
int term_column(const Solver *solver, const SqlExpr *expr);

/* The stored columns that it reads, ascending. */
DbColumnList term_columns(Solver *solver, const SqlExpr *expr);

/* False if it reads a column or cannot be evaluated. */
bool term_constant(Solver *solver, const SqlExpr *expr, SqlValue *value);

/* A constant that is text, ending with NUL; or NULL. */
const char *term_text(Solver *solver, const SqlExpr *expr);

/* The SqlExpr that an IN, ANY or ALL ranges over, or the elements of an array; NULL if they are unknown. */
GPtrArray *term_items(Solver *solver, const SqlExpr *expr);

/* Whether it is surely NULL whenever `column` is. With -1: whether it always is. */
bool term_is_strict(const Solver *solver, const SqlExpr *expr, int column);

/* Whether it is TRUE, FALSE or NULL and nothing else. */
bool term_is_boolean(const Solver *solver, const SqlExpr *expr);

bool term_reads_clock(const SqlExpr *expr);

/* Whether ordinary values could make the engine raise an error in it. */
bool term_may_raise(const SqlExpr *expr);

/* A bound copy of `expr` in which `replacement` stands for the node `replaced`, which may be NULL. */
const SqlExpr *term_rewrite(Solver *solver, const SqlExpr *expr, const SqlExpr *replaced,
                            const SqlExpr *replacement);

/* A bound `left op right`. */
const SqlExpr *term_compare(Solver *solver, const SqlExpr *left, SqlOp op, const SqlExpr *right);

/* Whether the comparison holds for operands whose difference has the sign of `order`. */
bool term_op_holds(SqlOp op, int order);
