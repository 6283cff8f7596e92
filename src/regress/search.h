/* Private to regress/: the steps of which reduction and ordering are made. */
#pragma once

#include "regress/regress.h"

/* Higher is better. Of tests that cost nothing, the one that gains more is. */
static inline double metric_value(Metric metric, double gain, double cost)
{
    return metric == METRIC_COVERAGE ? gain : (metric == METRIC_COST ? gain > 0 : gain) / MAX(cost, 1e-30);
}

static inline int64_t strategy_deadline(const Strategy *strategy)
{
    return g_get_monotonic_time() + (int64_t)(strategy->seconds * G_USEC_PER_SEC);
}

/* Appends the best of the `count` tests at `pool` to `chosen`, again and again, while one gains anything. Of
 * equals it takes the earlier. */
void greedy_cover(const Problem *problem, const uint32_t *pool, uint32_t count, Metric metric,
                  GArray *chosen);

/* Quicker: any test that is half as good as the best will do. `covered` has a bit for each requirement, clear
 * before and after. `chosen` is empty at first. */
void greedy_cover_roughly(const Problem *problem, const uint32_t *pool, uint32_t count, Metric metric,
                          uint64_t *covered, GArray *chosen);

/* Likewise by any classic method; greedily for METHOD_BEST. `chosen` is empty at first. */
void classic_cover(const Problem *problem, const uint32_t *pool, uint32_t count, const Strategy *strategy,
                   GArray *chosen);

/* Takes the tests that are free or alone cover a requirement, and drops the requirements and tests that
 * others imply, until none is left. The cheapest cover stays the same. */
void presolve(Problem **problem, Choice *choice, Effort *effort);

/* Joins equal requirements, adding their weights, and drops each test that a no dearer one includes. The best
 * order stays the same. */
void presolve_for_order(Problem **problem, Effort *effort);

/* What a Lagrangian relaxation tells of each test. */
typedef struct {
    double bound;  /* no cover is cheaper */
    double *extra; /* what taking the test adds to the bound; if negative, what dropping it adds */
    double *share; /* its estimated part, from 0 to 1, in the best fractional cover */
} Relaxation;

void relaxation_clear(Relaxation *relaxation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Relaxation, relaxation_clear)

/* Costs are whole numbers here, so a bound above this rules out a cover that is cheaper than `cost`. */
static inline double highest_useful_bound(double cost)
{
    return cost - 1 + 1e-6 + cost * 1e-13;
}

double relaxation_start_prices(Problem *problem); /* returns their bound */

/* Improves the prices in `weights`. `upper` is the cost to beat; more `patience` gives a closer bound. */
Relaxation relaxation_solve(Problem *problem, double upper, int patience, Effort *effort);

/* False if there are too many covers cheaper than `upper` to try. Else `best` gets the cheapest, if any. */
bool enumerate_covers(const Problem *problem, double upper, GArray *best, Effort *effort);

/* Each replaces `tests` by any better ones that it finds: a cheaper cover, which need not be below `floor`; a
 * set within the budget that covers more weight; a cover in an order that reaches the weight sooner. */
void exchange_for_cost(const Problem *problem, GArray *tests, double floor, uint64_t seed, Effort *effort);
void exchange_for_weight(const Problem *problem, GArray *tests, double budget, uint64_t seed, Effort *effort);
void sequence_improve(const Problem *problem, GArray *tests, uint64_t seed, Effort *effort);
