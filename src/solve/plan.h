/* A branch's program while it is being made. */
#pragma once

#include "solve/program.h"

/* column = source, for one or both of the sides of an equation. */
typedef struct {
    const Rule *rule;
    int targets[2]; /* the column that each side is, or -1 */
    bool used;
} Equation;

typedef struct {
    Relation relation;
    bool implied; /* it follows from the others, and only steers earlier columns */
    bool used;
} PlannedRelation;

typedef struct {
    BranchScope scope;
    DbColumnList columns;
    SolveBranch *branch;
    GPtrArray *relations, *equations, *checks;
    GArray *swaps, *steps;
    bool *derived; /* by position: an equation decides it */
    int implied_count;
    bool contradicts;
} Plan;

static inline SolveRole plan_role(const Plan *plan, int column)
{
    return plan->scope.solver->problem->roles[column];
}

/* Copies the relation. */
void plan_add_relation(Plan *plan, const Relation *relation, bool implied);

/* Turns the relations and equations into steps and checks. False if they contradict each other. */
bool plan_steps(Plan *plan);
