/* An order is made of rounds, each of which covers what the remaining tests can. */
#include "regress/search.h"

/* Well under what a machine does, so that steps end a search and not the clock. */
#define STEPS_PER_SECOND 1e8
#define MOST_SEARCHED_ITEMS 4e6
#define MOST_ITEMS_IN_WHOLE_ROUNDS 6e7

static double items_of(const Problem *problem, const GArray *tests)
{
    double items = 0;
    for (guint i = 0; i < tests->len; i++)
        items += sets_size(&problem->covers, list_at(tests, i));
    return items;
}

static void sort_by_value(const Problem *problem, GArray *tests, Metric metric)
{
    g_autofree double *keys = g_new(double, problem->covers.count + 1);
    for (uint32_t test = 0; test < problem->covers.count; test++)
        keys[test] = -metric_value(metric, sets_size(&problem->covers, test), problem->costs[test]);
    list_sort_by(tests, keys);
}

/* The part to search in: `tests`, and as many of the pool as there is room for. NULL if there is none. */
static Problem *part_around(const Problem *problem, const GArray *tests, const GArray *pool)
{
    double items = items_of(problem, tests);
    if (items > MOST_SEARCHED_ITEMS)
        return NULL;
    g_autoptr(GArray) chosen = g_array_copy((GArray *)tests);
    for (guint i = 0; i < pool->len && items < MOST_SEARCHED_ITEMS; i++) {
        list_add(chosen, list_at(pool, i));
        items += sets_size(&problem->covers, list_at(pool, i));
    }
    return problem_of(problem, chosen);
}

/* Reorders a cover of what the pool covers, and may exchange its tests for others of the pool. */
static void improve_order(const Problem *problem, GArray *cover, const GArray *pool, uint64_t seed,
                          Effort effort)
{
    g_autoptr(Problem) part = part_around(problem, cover, pool);
    if (!part)
        return;
    presolve_for_order(&part, &(Effort){effort.steps / 2, effort.deadline});
    g_autoptr(GArray) order = g_array_copy(cover), all = list_up_to(part->covers.count);
    problem_from_ids(part, order);
    /* Presolve may have dropped some. */
    greedy_cover(part, (const uint32_t *)all->data, all->len, METRIC_RATIO, order);
    sequence_improve(part, order, seed, &effort);
    problem_to_ids(part, order);
    if (regress_score(problem, order).ce > regress_score(problem, cover).ce)
        list_assign(cover, order);
}

/* Keeps, in their order, those that still fit. */
static void cut_to_budget(const Problem *problem, GArray *tests, double budget)
{
    guint kept = 0;
    for (guint i = 0; i < tests->len; i++) {
        uint32_t test = list_at(tests, i);
        if (problem->costs[test] <= budget) {
            budget -= problem->costs[test];
            g_array_index(tests, uint32_t, kept++) = test;
        }
    }
    g_array_set_size(tests, kept);
}

static void cover_most(const Problem *problem, GArray *tests, const GArray *pool, double budget,
                       uint64_t seed, Effort effort)
{
    cut_to_budget(problem, tests, budget);
    g_autoptr(Problem) part = part_around(problem, tests, pool);
    if (!part)
        return;
    presolve_for_order(&part, &(Effort){effort.steps / 2, effort.deadline});
    g_autoptr(GArray) chosen = g_array_copy(tests);
    problem_from_ids(part, chosen);
    exchange_for_weight(part, chosen, budget, seed, &effort);
    problem_to_ids(part, chosen);
    if (regress_score(problem, chosen).covered > regress_score(problem, tests).covered)
        list_assign(tests, chosen);
}

/* `pool` has every test, the best first. */
static void improve_first_round(const Problem *problem, GArray *round, const GArray *pool,
                                const Strategy *strategy, double budget)
{
    Effort effort = {strategy->seconds * STEPS_PER_SECOND, strategy_deadline(strategy)};
    if (budget > 0)
        effort.steps /= 3;
    improve_order(problem, round, pool, strategy->seed, effort);
    if (budget == 0 || problem_cost(problem, round) <= budget)
        return;
    Strategy brief = *strategy;
    brief.seconds /= 10;
    g_autoptr(GArray) chosen = regress_reduce(problem, &brief).tests;
    if (problem_cost(problem, chosen) > budget) {
        list_assign(chosen, round);
        cover_most(problem, chosen, pool, budget, strategy->seed, effort);
    }
    greedy_cover(problem, (const uint32_t *)chosen->data, chosen->len, METRIC_RATIO,
                 g_array_set_size(round, 0));
    improve_order(problem, round, chosen, strategy->seed, effort);
}

/* Removes the round's tests from the `count` at `pool`, closing up towards the end. */
static void remove_round(uint32_t *pool, uint32_t count, const GArray *round, bool *is_placed)
{
    for (guint i = 0; i < round->len; i++)
        is_placed[list_at(round, i)] = true;
    for (uint32_t from = count, to = count; from-- > 0;)
        if (!is_placed[pool[from]])
            pool[--to] = pool[from];
}

/* Appends the later rounds to the first. In a large suite each looks only at the best of the remaining tests,
 * a few more than the last one took: it would otherwise take quadratic time. */
static void add_rounds(const Problem *problem, GArray *order, GArray *pool, const Strategy *strategy)
{
    g_autofree bool *is_placed = g_new0(bool, pool->len + 1);
    g_autofree uint64_t *covered = g_new0(uint64_t, problem->coverers.count / 64 + 1);
    g_autoptr(GArray) round = g_array_copy(order);
    uint32_t *rest = (uint32_t *)pool->data, left = pool->len, window = left;
    double items = (double)sets_total(&problem->covers), allowance = MOST_ITEMS_IN_WHOLE_ROUNDS;
    do {
        remove_round(rest, window, round, is_placed);
        rest += round->len;
        left -= round->len;
        items -= items_of(problem, round);
        allowance -= 2 * (items + left) + problem->coverers.count / 64.0;
        bool is_whole = allowance > 0 || strategy->method > METHOD_GREEDY;
        window = is_whole ? left : MIN(left, round->len + round->len / 2 + 2);
        g_array_set_size(round, 0);
        if (is_whole)
            classic_cover(problem, rest, window, strategy, round);
        else
            greedy_cover_roughly(problem, rest, window, strategy->metric, covered, round);
        g_array_append_vals(order, round->data, round->len);
    } while (round->len);
    /* These cover nothing. */
    g_array_append_vals(order, rest, left);
}

GArray *regress_prioritize(const Problem *problem, const Strategy *strategy, double budget)
{
    budget *= 1 + 1e-9; /* 0.1 and 0.2 fit in 0.3 */
    g_autoptr(GArray) pool = list_up_to(problem->covers.count);
    GArray *order = list_new();
    classic_cover(problem, (const uint32_t *)pool->data, pool->len, strategy, order);
    sort_by_value(problem, pool, strategy->metric);
    if (strategy->method == METHOD_BEST)
        improve_first_round(problem, order, pool, strategy, budget);
    add_rounds(problem, order, pool, strategy);
    if (budget > 0)
        cut_to_budget(problem, order, budget);
    return order;
}
