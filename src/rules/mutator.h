/* Private: finds a statement's mutants. Each replaces one span of the text. */
#pragma once

#include "rules/mutants.h"
#include "rules/subject.h"

typedef struct {
    SqlMutant mutant;
    SqlSpan span;
    const char *replacement;
    const char *difference; /* once it has been made */
} FullMutant;

typedef struct {
    Subject *subject;
    GPtrArray *mutants; /* FullMutant */
    const Block *block; /* NULL for the parts of a write that are in none */
    int places;         /* so far in the block. It must not depend on the schema or the literals */
    bool in_join;       /* within an ON */
    bool keeps_columns; /* another column here would not be grouped by */
} Mutator;

typedef struct {
    const char *op;
    int place, variant;
    SqlSpan span;
    const char *text;  /* with the parameters that the span has, in their order */
    const char *shown; /* if it differs from `text` */
} Change;

void mutator_add(Mutator *mutator, Change change);

const char *mutator_text(const Mutator *mutator, SqlSpan span);

/* `whole` with `text` in place of `part`. */
const char *mutator_splice(const Mutator *mutator, SqlSpan whole, SqlSpan part, const char *text);

/* In parentheses, unless it is a name, a value or a call. */
const char *mutator_operand(const Mutator *mutator, const SqlExpr *expr);

bool mutator_has_parameter(const Mutator *mutator, SqlSpan span);

/* mutate_expr.c. A clause's condition can also be dropped whole. */
void mutate_expr(Mutator *mutator, const SqlExpr *expr);
void mutate_condition(Mutator *mutator, const SqlExpr *condition);

/* mutate_clauses.c */
void mutate_statement(Mutator *mutator);
