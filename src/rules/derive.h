/* Private: finds a statement's rules. */
#pragma once

#include "rules/rules.h"
#include "rules/situation.h"

typedef struct {
    Rule rule;
    Situation situation;
    const char *description;
} FullRule;

typedef struct {
    Subject *subject;
    GPtrArray *rules;     /* FullRule */
    GHashTable *hashes;   /* of the situations so far */
    GHashTable *contexts; /* a subquery's expression to the Situation in which it counts */
    size_t size;          /* of the situations so far */
    int places;           /* so far in the present block. It must not depend on the schema or the literals */
} Deriver;

/* Where a rule comes from, and what it is about. */
typedef struct {
    int place;
    const char *noun; /* "an order" */
} Origin;

/* FullRule, in the subject's arena. */
GPtrArray *derive_rules(Subject *subject);

bool derive_is_full(const Deriver *deriver);

/* Adds a rule, unless it is impossible or there already. `variant` tells apart those of one place and kind.
 * The format continues "no test has an order ". */
void derive_add(Deriver *deriver, Situation situation, Origin origin, const char *kind, int variant,
                const char *format, ...) G_GNUC_PRINTF(6, 7);

/* The next place. The noun is that of `source`, if it is not NULL, else that of the situation's rows. */
Origin derive_origin(Deriver *deriver, const Situation *situation, const DbSource *source);

/* All of the block's rows, before WHERE. */
Situation derive_all_rows(Deriver *deriver, const Block *block);

const char *derive_noun(Deriver *deriver, const DbSource *source);

/* derive_conditions.c: the rules within a condition, and within any other expression. */
void derive_condition(Deriver *deriver, Situation situation, const SqlExpr *condition);
void derive_value(Deriver *deriver, Situation situation, const SqlExpr *expr);

/* The rule that `value` is NULL, if it can be. */
void derive_null(Deriver *deriver, Situation situation, int place, int variant, const SqlExpr *value);

/* derive_joins.c */
void derive_joins(Deriver *deriver, Situation all);

/* An equality between columns of two of the block's sources, whose rules are those of a join. */
bool derive_is_link(const Subject *subject, const Block *block, const SqlExpr *expr);
