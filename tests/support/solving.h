/* Solves a table's CHECKs, and makes rows from the solution as the generator does. */
#pragma once

#include "solve/solve.h"
#include "support/database.h"

#define SOLVING_NOW (20454 * SQL_DAY) /* 2026-01-01 */

/* Columns named fixed... and key... have those roles. */
typedef struct {
    Arena arena;
    Db *db;
    DbSchema *schema;
    const DbTable *table;
    SolveCondition *conditions;
    SolveProblem problem;
    const Solution *solution;
    GHashTable *drawers; /* by domain */
} Solving;

/* Replaces the table t with one of that definition. */
Solving *solving_new(Db *db, const char *definition);
void solving_free(Solving *solving);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solving, solving_free)

/* Sets `solution`, and returns whether there is one. */
bool solving_solve(Solving *solving, GError **error);

/* The row with that number, which takes each cluster's branches in turn; NULL if one does not settle. Fails
 * the test if settling breaks a promise about domains, roles or what it overwrites. */
SqlValue *solving_row(Solving *solving, uint64_t number);

/* Whether the evaluator finds no condition unmet. */
bool solving_meets_conditions(Solving *solving, const SqlValue *row);

bool solving_insert(Solving *solving, const SqlValue *row, GError **error);

typedef enum {
    SOLVED_BY_DOMAINS, /* no branch has a program */
    SOLVED_BY_PROGRAM,
    SOLVED_BY_ENGINE,
} SolvedBy;

typedef struct {
    const char *definition;
    SolvedBy by;
    const char *occurring; /* conditions that some row must meet, with ; between them */
} SolvingCase;

/* The engine takes each case's rows, and refuses those that were solved to break one CHECK. */
void assert_solves(SqlDialect dialect, const SolvingCase *cases, size_t count);
