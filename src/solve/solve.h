/* Turns a table's conditions into ways of drawing rows that meet them.
 *
 * Conditions on one column narrow its domain. The others tie columns into clusters. A cluster has branches,
 * one for each way through its ORs, CASEs and NULL patterns. To make a row, pick a branch, draw each of its
 * columns from that branch's domain, and call solve_settle. */
#pragma once

#include "db/schema.h"
#include "sql/domain.h"

typedef struct {
    const char *name;
    const SqlExpr *expr; /* bound to the table; NULL if it could not be parsed */
    unsigned outcomes;   /* the SqlTruth bits that satisfy it */
} SolveCondition;

/* How readily solve_settle may overwrite a column. */
typedef enum {
    SOLVE_FREE,
    SOLVE_KEY,   /* part of a unique key: only if no free column will do */
    SOLVE_FIXED, /* from a parent row: never, though a branch may still make it NULL or restrict it */
} SolveRole;

typedef struct {
    SqlDialect dialect;
    const DbTable *table;
    const SqlDomain *domains; /* by column, unless generated: what is allowed before the conditions */
    const SolveRole *roles;   /* by column */
    const SolveCondition *conditions;
    size_t condition_count;
    int64_t now; /* the anchor of the dates, in microseconds. The engine's own clock may be years later */
} SolveProblem;

typedef struct SolveProgram SolveProgram;

typedef struct {
    SqlDomain *domains;          /* by position in the cluster's columns; none is empty */
    bool *overwritten;           /* likewise: whether solve_settle may change it */
    const SolveProgram *program; /* NULL if any values from the domains will do */
    bool unproven;               /* it relies on a condition that only the engine can judge */
} SolveBranch;

typedef struct {
    DbColumnList columns; /* ascending; never a generated one, for which its sources stand in */
    SolveBranch *branches;
    size_t branch_count; /* at least 1; every alternative of every condition that can occur is in one */
    const char *names;   /* of its conditions, for messages */
} SolveCluster;

typedef struct {
    SqlDomain *domains; /* by column: for one in a cluster, a domain that holds all of its branches' */
    SolveCluster *clusters;
    size_t cluster_count;
    bool needs_engine; /* some condition is beyond the evaluator, and was only followed as far as possible */
} Solution;

/* Lives in `arena`. If no row can meet the conditions, fails with an ERROR_UNFILLED that names them. */
const Solution *solve(const SolveProblem *problem, Arena *arena, GError **error);

/* Given a row whose cluster columns lie in the branch's domains, moves compared columns into order, derives
 * equated ones, and evaluates what is not true by construction. False means: draw again; allow some dozens of
 * tries. A pure function of the row and `bits`, and thread-safe. */
bool solve_settle(const SolveProgram *program, SqlValue *row, uint64_t bits, Arena *scratch);
