/* The methods of the literature, for comparison. Each takes a test or two from a problem that then shrinks.
 */
#include "regress/search.h"

#include <math.h>

typedef struct {
    Problem *problem;
    Metric metric;
    Choice choice;
} Picking;

static double value_of(const Picking *picking, uint32_t test, double gain)
{
    return metric_value(picking->metric, gain, picking->problem->costs[test]);
}

/* They may be the same. */
static void take(Picking *picking, uint32_t first, uint32_t second)
{
    g_autofree uint8_t *fates = g_malloc0(picking->problem->covers.count);
    list_add(picking->choice.tests, picking->problem->ids[first]);
    if (second != first)
        list_add(picking->choice.tests, picking->problem->ids[second]);
    fates[first] = fates[second] = FATE_TAKEN;
    problem_narrow(&picking->problem, fates, NULL, NULL);
}

static GArray *ranking(const Picking *picking)
{
    const Sets *covers = &picking->problem->covers;
    g_autofree double *keys = g_new(double, covers->count);
    for (uint32_t test = 0; test < covers->count; test++)
        keys[test] = -value_of(picking, test, sets_size(covers, test));
    GArray *tests = list_up_to(covers->count);
    list_sort_by(tests, keys);
    return tests;
}

/* The best pair in which the second adds something; or one test, if it covers all that is left. */
static void pick_two_optimal(Picking *picking)
{
    const Problem *problem = picking->problem;
    const Sets *covers = &problem->covers;
    g_autoptr(GArray) tests = ranking(picking);
    g_autofree uint32_t *marks = g_new0(uint32_t, problem->coverers.count);
    uint32_t first = list_at(tests, 0), second = first;
    double best = 0;
    bool suffices = sets_size(covers, first) == problem->coverers.count;
    for (uint32_t i = 0; i < tests->len && !suffices; i++) {
        uint32_t a = list_at(tests, i);
        if (value_of(picking, a, sets_size(covers, a)) * (picking->metric == METRIC_COVERAGE ? 2 : 1) <= best)
            break;
        SET_EACH(requirement, covers, a)
            marks[*requirement] = i + 1;
        for (uint32_t j = i + 1; j < tests->len; j++) {
            uint32_t b = list_at(tests, j), added = 0;
            double cost = problem->costs[a] + problem->costs[b];
            if (metric_value(picking->metric, sets_size(covers, a) + sets_size(covers, b), cost) <= best)
                continue;
            SET_EACH(requirement, covers, b)
                added += marks[*requirement] != i + 1;
            double value = metric_value(picking->metric, sets_size(covers, a) + added, cost);
            if (added && value > best) {
                best = value;
                first = a;
                second = b;
            }
        }
    }
    take(picking, first, second);
}

/* Harrold, Gupta and Soffa: the test that does best on the requirements with the fewest tests. A tie is
 * decided by those with the next fewest. */
static void pick_hgs(Picking *picking)
{
    const Problem *problem = picking->problem;
    g_autoptr(GArray) tied = list_up_to(problem->covers.count), best = list_new();
    for (uint32_t size = 0; tied->len > 1;) {
        uint32_t next = UINT32_MAX;
        for (guint i = 0; i < tied->len; i++)
            SET_EACH(requirement, &problem->covers, list_at(tied, i))
                if (sets_size(&problem->coverers, *requirement) > size)
                    next = MIN(next, sets_size(&problem->coverers, *requirement));
        if ((size = next) == UINT32_MAX)
            break;
        double most = -1;
        for (guint i = 0; i < tied->len; i++) {
            uint32_t test = list_at(tied, i), gain = 0;
            SET_EACH(requirement, &problem->covers, test)
                gain += sets_size(&problem->coverers, *requirement) == size;
            double value = value_of(picking, test, gain);
            if (value >= most)
                list_add(g_array_set_size(best, value > most ? 0 : best->len), test);
            most = MAX(most, value);
        }
        list_assign(tied, best);
    }
    take(picking, list_at(tied, 0), list_at(tied, 0));
}

/* Tallam and Gupta: a greedy pick only when no implication is left. */
static void pick_delayed_greedy(Picking *picking)
{
    for (uint32_t test = 0; picking->metric == METRIC_COVERAGE && test < picking->problem->covers.count;
         test++)
        picking->problem->costs[test] = 1;
    presolve(&picking->problem, &picking->choice, &(Effort){INFINITY, INT64_MAX});
    if (picking->problem->covers.count) {
        g_autoptr(GArray) tests = ranking(picking);
        take(picking, list_at(tests, 0), list_at(tests, 0));
    }
}

void classic_cover(const Problem *problem, const uint32_t *pool, uint32_t count, const Strategy *strategy,
                   GArray *chosen)
{
    static void (*const picks[])(Picking *) = {[METHOD_TWO_OPTIMAL] = pick_two_optimal,
                                               [METHOD_HGS] = pick_hgs,
                                               [METHOD_DELAYED_GREEDY] = pick_delayed_greedy};
    if (!picks[strategy->method]) {
        greedy_cover(problem, pool, count, strategy->metric, chosen);
        return;
    }
    g_autoptr(GArray) tests = g_array_append_vals(list_new(), pool, count);
    Picking picking = {problem_of(problem, tests), strategy->metric, {chosen, 0}};
    while (picking.problem->covers.count)
        picks[strategy->method](&picking);
    problem_free(picking.problem);
}
