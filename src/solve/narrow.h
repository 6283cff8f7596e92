/* Narrows one column's domain by an atom.
 *
 * In "length(trim(x)) > 3" the comparison first narrows a domain for its subject, length(trim(x)). That
 * domain is then pulled back through each function in turn, until it is one for the column.
 *
 * Each function here returns whether all values that are left satisfy the atom. */
#pragma once

#include "solve/terms.h"

typedef struct {
    Solver *solver;
    Arena *arena;
    SqlDomain *domain; /* the column's */
} Narrowing;

/* Keeps the values for which `atom`, which reads this column alone, is `truth`. NULL is left aside. */
bool narrow(Solver *solver, const SqlExpr *atom, bool truth, SqlDomain *domain);

/* Any value of `subject`: the column's domain if that is the subject, else a domain of `kind`. */
SqlDomain narrow_start(const Narrowing *narrowing, const SqlExpr *subject, SqlTypeKind kind);

/* Keeps the values that put `subject` within `wanted`. */
bool narrow_subject(const Narrowing *narrowing, const SqlExpr *subject, SqlDomain wanted);

/* Keeps the values for which `subject` matches `pattern`, or with `truth` false, does not. */
bool narrow_match(const Narrowing *narrowing, const SqlExpr *subject, const char *pattern, bool truth);

/* Keeps the values that are `op` some of the constants; for SQL_OP_NE, all of them. */
bool narrow_compare(const Narrowing *narrowing, SqlDomain *domain, SqlOp op, const GArray *constants);

/* The SqlValue of each of the `items`; NULL if there are none, or one is NULL or not constant. */
GArray *narrow_constants(const Narrowing *narrowing, const GPtrArray *items);

/* narrow_subject for a kind of function. */
typedef bool PullBack(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted);

/* narrow for a kind of predicate. */
typedef bool NarrowTest(const Narrowing *narrowing, const SqlExpr *atom, bool truth);

/* narrow_text.c */
PullBack pull_length, pull_letter_case, pull_trim, pull_prefix, pull_position, pull_typeof;
NarrowTest narrow_starts_with, narrow_regexp_like;

/* For x = call(x), and for call(x) IS NOT NULL. */
bool narrow_fixed_point(const Narrowing *narrowing, const SqlExpr *call, bool truth);
void narrow_to_date_text(const Narrowing *narrowing, const SqlExpr *call);

/* narrow_nested.c */
PullBack pull_member, pull_json_kind, pull_element_count;
NarrowTest narrow_json_valid, narrow_has_keys, narrow_containment, narrow_elements;
