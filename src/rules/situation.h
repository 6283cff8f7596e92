/* Private: a rule as a list of conditions on a block's rows, and its SQL. Situations are passed by value, and
 * share the terms that they started from. */
#pragma once

#include "rules/subject.h"

enum { NOT_TRUE = SQL_FALSE | SQL_UNKNOWN, NOT_FALSE = SQL_TRUE | SQL_UNKNOWN };

typedef struct Term Term;
struct Term {
    const Term *previous;
    const SqlExpr *expr; /* NULL if it is only text */
    unsigned outcomes;   /* SQL_TRUE, SQL_FALSE, NOT_TRUE or NOT_FALSE */
    const char *text;
    const char *position; /* terms keep the order of the statement, since one may guard the next */
    bool on_groups;
};

typedef struct Situation Situation;
struct Situation {
    const Situation *outer; /* if the block is correlated: where its subquery is looked at */
    const Block *block;
    const char *from;  /* without the keyword; empty if there is none */
    bool is_partial;   /* `from` is not the block's whole FROM */
    const char *group; /* likewise */
    bool on_groups;    /* further terms go into HAVING */
    const Term *terms;
};

/* `expr` has one of the `outcomes` too. */
Situation situation_with(Subject *subject, Situation situation, const SqlExpr *expr, unsigned outcomes);

/* The same for a condition that is not in the statement. `meaning` may be NULL. */
Situation situation_with_text(Subject *subject, Situation situation, const char *text, unsigned outcomes,
                              const SqlExpr *meaning);

Situation situation_is_null(Subject *subject, Situation situation, const SqlExpr *value);

/* Without the terms on rows that read the same value as `column`. */
Situation situation_without(Subject *subject, Situation situation, const SqlExpr *column);

/* The outermost situation, with the others as an EXISTS among its terms. */
Situation situation_flatten(Subject *subject, Situation situation);

bool situation_is_grouped(const Situation *situation);

/* Equal for situations with the same terms in any order. Adds the number of terms to `size`. */
uint64_t situation_hash(const Situation *situation, size_t *size);

/* "WITH ... ", or nothing. */
const char *situation_commons(Subject *subject, const Situation *situation);

/* The terms on rows or those on groups, joined by AND; or nothing. */
const char *situation_terms(Subject *subject, const Situation *situation, bool on_groups);

/* " FROM ... WHERE ... GROUP BY ...", with the terms on rows only if it `filters`. */
const char *situation_rows(Subject *subject, const Situation *situation, bool filters);

/* The SELECT, which leaves `outer` aside. */
const char *situation_select(Subject *subject, const Situation *situation);

static inline unsigned outcomes_negated(unsigned outcomes)
{
    return outcomes ^ (SQL_TRUE | SQL_FALSE);
}
