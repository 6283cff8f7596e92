/* Local searches that swap tests into and out of a set. */
#include "base/random.h"
#include "regress/search.h"

#include <math.h>

#define NONE UINT32_MAX

/* Its items can be added, removed and drawn in constant time. */
typedef struct {
    uint32_t *items, *places, count;
} Bag;

typedef struct {
    Arena arena;
    const Problem *problem;
    Effort *effort;
    Bag members, uncovered;
    bool *is_member;
    uint32_t *times, *sole; /* of a requirement: how many members cover it, and their XOR */
    double *weights;
    double *scores; /* the weight that a member alone covers, or that another test would add */
    uint64_t *moved_at, clock;
    double cost, missing;
} Exchange;

static void bag_add(Bag *bag, uint32_t item)
{
    bag->places[item] = bag->count;
    bag->items[bag->count++] = item;
}

static void bag_remove(Bag *bag, uint32_t item)
{
    uint32_t last = bag->items[--bag->count];
    bag->items[bag->places[last] = bag->places[item]] = last;
}

static uint32_t bag_draw(const Bag *bag, uint64_t *random)
{
    return bag->items[random_below(random_next(random), bag->count)];
}

static void credit(Exchange *state, uint32_t requirement, double weight)
{
    SET_EACH(test, &state->problem->coverers, requirement)
        state->scores[*test] += weight;
    state->effort->steps -= sets_size(&state->problem->coverers, requirement);
}

static void flip(Exchange *state, uint32_t test)
{
    bool joins = state->is_member[test] ^= true;
    double score = state->scores[test], sign = joins ? -1 : 1;
    (joins ? bag_add : bag_remove)(&state->members, test);
    state->cost -= sign * state->problem->costs[test];
    state->missing += sign * score;
    state->moved_at[test] = ++state->clock;
    SET_EACH(item, &state->problem->covers, test) {
        uint32_t others = joins ? state->times[*item]++ : --state->times[*item];
        if (others == 0) {
            (joins ? bag_remove : bag_add)(&state->uncovered, *item);
            credit(state, *item, sign * state->weights[*item]);
        } else if (others == 1) {
            state->scores[state->sole[*item] ^ (joins ? 0 : test)] += sign * state->weights[*item];
        }
        state->sole[*item] ^= test;
    }
    state->scores[test] = score;
    state->effort->steps -= 4.0 * sets_size(&state->problem->covers, test);
}

static void start(Exchange *state, const GArray *members, const double *weights)
{
    Arena *arena = &state->arena;
    uint32_t tests = state->problem->covers.count, count = state->problem->coverers.count;
    state->members = (Bag){arena_new(arena, uint32_t, tests), arena_new(arena, uint32_t, tests), 0};
    state->uncovered = (Bag){arena_new(arena, uint32_t, count), arena_new(arena, uint32_t, count), 0};
    state->is_member = arena_new(arena, bool, tests);
    state->times = arena_new(arena, uint32_t, count);
    state->sole = arena_new(arena, uint32_t, count);
    state->weights = arena_new(arena, double, count);
    state->scores = arena_new(arena, double, tests);
    state->moved_at = arena_new(arena, uint64_t, tests);
    for (uint32_t i = 0; i < count; i++) {
        bag_add(&state->uncovered, i);
        state->missing += state->weights[i] = weights ? weights[i] : 1;
        credit(state, i, state->weights[i]);
    }
    for (guint i = 0; i < members->len; i++)
        flip(state, list_at(members, i));
}

/* Compares scores for their costs. Of equals, the test that rested longer is ahead either way. */
static bool is_ahead(const Exchange *state, uint32_t test, uint32_t rival, double sign)
{
    if (rival == NONE)
        return true;
    const double *costs = state->problem->costs;
    double lead = sign * (state->scores[test] * costs[rival] - state->scores[rival] * costs[test]);
    return lead > 0 || (lead == 0 && state->moved_at[test] < state->moved_at[rival]);
}

/* Removes the member that is missed least; `spared` only if it is the last. */
static uint32_t evict(Exchange *state, uint32_t spared)
{
    uint32_t worst = NONE;
    for (uint32_t i = 0; i < state->members.count; i++) {
        uint32_t test = state->members.items[i];
        if (test != spared && state->problem->costs[test] > 0 && is_ahead(state, test, worst, -1))
            worst = test;
    }
    state->effort->steps -= 3.0 * state->members.count;
    flip(state, worst = worst == NONE ? spared : worst);
    return worst;
}

static void keep(const Exchange *state, GArray *tests)
{
    g_array_append_vals(g_array_set_size(tests, 0), state->members.items, state->members.count);
}

/* Stays cheaper than the best cover, and makes what is uncovered weigh more until it gets covered, after the
 * row weighting search of Gao, Yao, Weise and Li. */
void exchange_for_cost(const Problem *problem, GArray *tests, double floor, uint64_t seed, Effort *effort)
{
    Exchange state = {.problem = problem, .effort = effort};
    start(&state, tests, NULL);
    double best = state.cost;
    uint64_t recent = state.clock;
    while (floor <= highest_useful_bound(best) && effort_left(effort)) {
        if (!state.uncovered.count) {
            evict(&state, NONE);
        } else {
            uint32_t requirement = bag_draw(&state.uncovered, &seed), added = NONE;
            SET_EACH(test, &problem->coverers, requirement)
                if (state.moved_at[*test] <= recent && is_ahead(&state, *test, added, 1))
                    added = *test;
            effort->steps -= 20 + 3.0 * sets_size(&problem->coverers, requirement);
            recent = state.clock;
            if (added == NONE)
                continue;
            flip(&state, added);
            while (state.cost >= best)
                evict(&state, added);
            for (uint32_t i = 0; i < state.uncovered.count; i++) {
                state.weights[state.uncovered.items[i]]++;
                credit(&state, state.uncovered.items[i], 1);
            }
        }
        if (!state.uncovered.count) {
            best = state.cost;
            keep(&state, tests);
        }
    }
    arena_clear(&state.arena);
}

/* Adds the best tests that fit, but for the one that is barred. */
static void fill(Exchange *state, double budget, uint32_t barred, GArray *moves)
{
    for (;;) {
        uint32_t best = NONE;
        for (uint32_t test = 0; test < state->problem->covers.count; test++)
            if (state->cost + state->problem->costs[test] <= budget && !state->is_member[test] &&
                state->scores[test] > 0 && test != barred && is_ahead(state, test, best, 1))
                best = test;
        state->effort->steps -= 2.0 * state->problem->covers.count;
        if (best == NONE)
            return;
        flip(state, best);
        list_add(moves, best);
    }
}

/* Annealing: a random test changes sides, and the set is cut or filled to the budget. */
void exchange_for_weight(const Problem *problem, GArray *tests, double budget, uint64_t seed, Effort *effort)
{
    enum { COOLING_MOVES = 2000, PATIENCE_PER_TEST = 500 };
    Exchange state = {.problem = problem, .effort = effort};
    start(&state, tests, problem->weights);
    g_autoptr(GArray) moves = list_new();
    double best = state.missing;
    uint64_t patience = (uint64_t)problem->covers.count * PATIENCE_PER_TEST;
    for (uint64_t move = 0, end = patience; move < end && best > 0 && effort_left(effort); move++) {
        double before = state.missing;
        uint32_t test = move % 4 == 0 && state.members.count
                            ? bag_draw(&state.members, &seed)
                            : (uint32_t)random_below(random_next(&seed), problem->covers.count);
        if (problem->costs[test] > budget)
            continue;
        flip(&state, test);
        list_add(g_array_set_size(moves, 0), test);
        while (state.cost > budget)
            list_add(moves, evict(&state, test));
        fill(&state, budget, test, moves);
        double heat = (1 + best / 50) * (double)(COOLING_MOVES - move % COOLING_MOVES) / COOLING_MOVES;
        if (state.missing < best) {
            best = state.missing;
            end = move + patience;
            keep(&state, tests);
        } else if (state.missing > before - heat * log(1 - random_unit(random_next(&seed)))) {
            for (guint i = moves->len; i-- > 0;)
                flip(&state, list_at(moves, i));
        }
    }
    arena_clear(&state.arena);
}
