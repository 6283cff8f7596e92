#include "regress/regress.h"

Score regress_score(const Problem *problem, const GArray *order)
{
    double total = 0, tests = problem->covers.count, requirements = problem->coverers.count;
    for (uint32_t test = 0; test < problem->covers.count; test++)
        total += problem->costs[test];
    g_autofree bool *covered = g_new0(bool, problem->coverers.count + 1);
    Score score = {0};
    for (guint i = 0; i < order->len; i++) {
        uint32_t gain = 0;
        if (score.covered < problem->coverers.count) {
            SET_EACH(requirement, &problem->covers, list_at(order, i)) {
                gain += !covered[*requirement];
                covered[*requirement] = true;
            }
        }
        score.cost += problem->costs[list_at(order, i)];
        score.covered += gain;
        score.ce += gain * (total > 0 ? MAX(total - score.cost, 0) / total : 1);
        score.ce_u += gain * (tests - i - 1);
    }
    if (score.covered) {
        score.ce /= requirements;
        score.ce_u /= requirements * tests;
        score.apfd = score.ce_u + score.covered / (2 * requirements * tests);
    }
    return score;
}
