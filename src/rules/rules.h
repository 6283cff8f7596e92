/* SQL coverage rules: the situations that a statement's data should have been in, in some test. */
#pragma once

#include "db/schema.h"
#include "rules/derived.h"
#include "rules/shape.h"

typedef struct {
    const char *key;  /* "sql:SHAPE:PLACE", the same for every text of the shape, with or without a schema */
    const char *kind; /* row, true, false, null, boundary, partner, no-partner, group-of-one... */
    int weight;       /* 1 to 100: the higher, the worse it is to leave uncovered */
} Rule;

/* The rules of one text. Not thread-safe, but sets are independent, and only read their schema. */
typedef struct RuleSet RuleSet;

enum { RULES_MOST = 300 }; /* a statement's further rules are left out */

/* `schema` may be NULL, and must outlive the set. A statement that is not scored, or is volatile, has no
 * rules. One that cannot be parsed is an ERROR_INPUT. Literals can make a rule impossible in one text and
 * not in another, so a shape's rules are those of all its texts, by key. */
RuleSet *rules_new(const DbSchema *schema, SqlDialect dialect, const char *text, GError **error);
void rules_free(RuleSet *set); /* and all that these functions returned for it */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleSet, rules_free)

size_t rules_count(const RuleSet *set);
const Rule *rules_at(const RuleSet *set, size_t index);

/* What is missing while it is uncovered: "no test has an order whose shipped_at is NULL". */
const char *rule_description(RuleSet *set, const Rule *rule);

/* A SELECT that returns a row exactly when the rule is covered. Its form is
 *     [WITH ...] SELECT ... FROM sources [WHERE a AND b ...] [GROUP BY ...] [HAVING c AND d ...]
 * and each conjunct is (e), NOT (e), (e) IS NOT TRUE or (e) IS NOT FALSE. A rule of a join or a subquery has
 * an EXISTS of the same form among them. */
DerivedSql rule_query(RuleSet *set, const Rule *rule);

typedef enum {
    PROBE_SCAN, /* rules share passes over the first PROBE_SCAN_ROWS rows: the cheapest to plan and run */
    PROBE_SEEK, /* an EXISTS for each rule: exact on tables of any size, uses indexes and stops early */
} ProbeStyle;

enum { PROBE_SCAN_ROWS = 1000 };

/* One read-only SELECT that returns one row of rule_count + 1 columns, each an integer or NULL. Column i is 1
 * if rules[i] is covered. The last is 1 if a pass was cut short: PROBE_SEEK can then settle the others.
 * A probe reads rows that the statement filters out, so it can fail where that does not, as on a division by
 * zero. PROBE_SEEK for one rule at a time then loses only the rules at fault. */
typedef struct {
    DerivedSql sql;
    const Rule **rules;
    size_t rule_count;
} Probe;

/* `wanted` has a flag for each rule, or is NULL for all. The same text, flags and style give the same probe.
 * NULL if no rule is wanted. */
const Probe *rules_probe(RuleSet *set, const bool *wanted, ProbeStyle style);
