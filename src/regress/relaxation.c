/* Each requirement has a price, and a test is worth taking if it costs less than those that it covers. Any
 * prices give a bound. Barahona and Anbil's volume algorithm raises it, moving along an average of the
 * subgradients. A price moves in proportion to its cheapest test, as costs differ by orders of magnitude. */
#include "regress/search.h"

#include <string.h>

#define NEW_PART 0.08 /* of each average */
#define LEAST_PACE 0.002
enum { ROUNDS_PER_PATIENCE = 30 };

void relaxation_clear(Relaxation *relaxation)
{
    g_free(relaxation->extra);
    g_free(relaxation->share);
}

double relaxation_start_prices(Problem *problem)
{
    double bound = 0;
    for (uint32_t i = 0; i < problem->coverers.count; i++) {
        problem->weights[i] = G_MAXDOUBLE;
        SET_EACH(test, &problem->coverers, i)
            problem->weights[i] =
                MIN(problem->weights[i], problem->costs[*test] / sets_size(&problem->covers, *test));
        bound += problem->weights[i];
    }
    return bound;
}

/* The bound at these prices. Their choice of tests gets `part` in the averages `share` and `lack`. */
static double evaluate(const Problem *problem, const double *prices, double part, double *extra,
                       double *share, double *lack)
{
    double bound = 0;
    for (uint32_t i = 0; i < problem->coverers.count; i++) {
        bound += prices[i];
        lack[i] += part * (1 - lack[i]);
    }
    for (uint32_t test = 0; test < problem->covers.count; test++) {
        double rest = problem->costs[test];
        SET_EACH(requirement, &problem->covers, test)
            rest -= prices[*requirement];
        extra[test] = rest;
        share[test] = share[test] < 1e-9 ? 0 : share[test] * (1 - part);
        if (rest >= 0)
            continue;
        bound += rest;
        share[test] += part;
        SET_EACH(requirement, &problem->covers, test)
            lack[*requirement] -= part;
    }
    return bound;
}

Relaxation relaxation_solve(Problem *problem, double upper, int patience, Effort *effort)
{
    size_t tests = problem->covers.count, count = problem->coverers.count;
    g_autofree double *room = g_new0(double, 3 * count + tests);
    double *prices = problem->weights, *trial = room, *lack = trial + count, *scale = lack + count,
           *extra = scale + count;
    for (uint32_t i = 0; i < count; i++) {
        scale[i] = G_MAXDOUBLE;
        SET_EACH(test, &problem->coverers, i)
            scale[i] = MIN(scale[i], problem->costs[*test]);
    }
    Relaxation best = {0, g_new(double, tests), g_new0(double, tests)};
    best.bound = evaluate(problem, prices, 1, best.extra, best.share, lack);
    double pace = 0.1;
    for (int round = 0, failures = 0; round < patience * ROUNDS_PER_PATIENCE && pace > LEAST_PACE &&
                                      best.bound <= highest_useful_bound(upper) && effort_left(effort);
         round++) {
        double norm = 0;
        for (size_t i = 0; i < count; i++)
            norm += prices[i] > 0 || lack[i] > 0 ? scale[i] * lack[i] * lack[i] : 0;
        if (norm < 1e-12)
            break;
        double step = pace * (upper - best.bound) / norm;
        for (size_t i = 0; i < count; i++)
            trial[i] = CLAMP(prices[i] + step * scale[i] * lack[i], 0, scale[i]);
        double bound = evaluate(problem, trial, NEW_PART, extra, best.share, lack);
        effort->steps -= (double)(sets_total(&problem->covers) + 4 * (tests + count));
        if (bound > best.bound) {
            best.bound = bound;
            memcpy(prices, trial, count * sizeof *prices);
            memcpy(best.extra, extra, tests * sizeof *extra);
            pace = MIN(pace * 1.1, 2);
            failures = 0;
        } else if (++failures == patience) {
            pace /= 2;
            failures = 0;
        }
    }
    return best;
}
