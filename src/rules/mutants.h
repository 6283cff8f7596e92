/* SQL mutants: a statement with one small fault put in. */
#pragma once

#include "db/schema.h"
#include "rules/derived.h"
#include "rules/shape.h"

typedef struct {
    const char *name;   /* boundary, drop-condition, join-type... */
    const char *family; /* clause, operator, null, replacement, write */
    const char *summary;
    bool by_default; /* in the small set that tells most */
} MutationOperator;

const MutationOperator *mutation_operators(size_t *count);

typedef struct {
    const char *id; /* "SHAPE:OPERATOR:PLACE", the same for every text of the shape */
    const MutationOperator *op;
    const char *before, *after; /* the part that changes, on one line, with ? for values */
} SqlMutant;

/* The mutants of one text, of all operators. Not thread-safe, but sets are independent. */
typedef struct MutantSet MutantSet;

enum { MUTANTS_MOST = 1000 }; /* a statement's further mutants are left out */

/* `schema` may be NULL, and must outlive the set. Queries, writes and COMMIT have mutants. A query or a write
 * that cannot be parsed is an ERROR_INPUT. As with rules, a shape's mutants are those of all its texts. */
MutantSet *mutants_new(const DbSchema *schema, SqlDialect dialect, const char *text, GError **error);
void mutants_free(MutantSet *set); /* and all that these functions returned for it */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MutantSet, mutants_free)

size_t mutants_count(const MutantSet *set);
const SqlMutant *mutants_at(const MutantSet *set, size_t index);

/* NULL if this text has no such mutant: run it unchanged. An id starts with its shape's key, so compare that
 * before making a set. */
const SqlMutant *mutants_find(const MutantSet *set, const char *id);

/* The text to run in place of the original. It has the same result columns by name, and the same parameters
 * in the same order and spelling. */
const char *mutant_text(MutantSet *set, const SqlMutant *mutant);

/* A SELECT that returns a row exactly when the mutant's result differs from the original's: in its rows, how
 * often they occur or, under ORDER BY, their order. Its `text` is NULL if there is none: the statement
 * writes or is volatile, or has a * whose width is not known. */
DerivedSql mutant_difference(MutantSet *set, const SqlMutant *mutant);

/* A SELECT of one row, with a 1 for each of these mutants whose difference has a row. Its `text` is NULL if
 * one has no difference. */
DerivedSql mutants_differences(MutantSet *set, const guint *indexes, size_t count, Arena *arena);
