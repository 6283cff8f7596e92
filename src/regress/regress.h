/* Reducing, ordering and scoring a suite (docs/regression.md). */
#pragma once

#include "regress/problem.h"

typedef enum { METHOD_BEST, METHOD_GREEDY, METHOD_TWO_OPTIMAL, METHOD_HGS, METHOD_DELAYED_GREEDY } Method;
typedef enum { METRIC_RATIO, METRIC_COVERAGE, METRIC_COST } Metric;

/* The methods after METHOD_GREEDY take quadratic time or more. */
enum { MOST_CLASSIC_TESTS = 10000 };

typedef struct {
    Method method;
    Metric metric;  /* of a classic method */
    double seconds; /* METHOD_BEST searches no longer */
    uint64_t seed;
} Strategy;

typedef struct {
    GArray *tests; /* ascending. The caller frees it */
    double cost;
    double bound; /* no cover is cheaper; 0 from a classic method */
    bool optimal;
} Reduction;

Reduction regress_reduce(const Problem *problem, const Strategy *strategy);

/* Every test, or with a `budget` above 0 those that cover most within it. The caller frees the list. */
GArray *regress_prioritize(const Problem *problem, const Strategy *strategy, double budget);

/* Tests that the order leaves out count as run last, and as covering nothing. */
typedef struct {
    double ce, ce_u;
    double apfd; /* with the requirements taken as faults */
    double cost;
    uint32_t covered;
} Score;

Score regress_score(const Problem *problem, const GArray *order);
