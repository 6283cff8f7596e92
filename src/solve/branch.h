/* The branches of one cluster. */
#pragma once

#include "solve/formula.h"

typedef struct {
    DbColumnList columns;
    const int *positions;     /* by table column: its place in `columns` */
    const SqlDomain *domains; /* by table column */
    GPtrArray *formulas;      /* all must hold */
} ClusterProblem;

/* Appends SolveBranch to `branches`, at most `most`; none if it finds no way. */
void branch_search(Solver *solver, const ClusterProblem *cluster, size_t most, GArray *branches);

/* Gives a branch whose domains are set the program that meets the `rules`, and narrows the domains to what
 * the rules leave room for. False if the rules cannot be met with values. */
bool branch_plan(Solver *solver, const ClusterProblem *cluster, const GPtrArray *rules, SolveBranch *branch);
