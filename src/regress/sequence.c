/* Local search for the order of a cover. It lowers the delay: the sum, over the tests, of each one's cost
 * times the weight that is uncovered when it starts. CE falls as the delay rises. */
#include "base/random.h"
#include "regress/search.h"

enum { MOST_KICKS = 8, PATIENCE_PER_TEST = 40, LEAST_PATIENCE = 300 };
#define NOWHERE UINT32_MAX

typedef struct {
    const Problem *problem;
    Effort *effort;
    GArray *tests;            /* each gains something */
    uint32_t *places;         /* of each test there, or NOWHERE */
    uint32_t *first, *second; /* the places that cover each requirement, or NOWHERE */
    double *gains, *shares;   /* by place; the shares are 0 between uses */
    double weight, delay;
} Sequence;

/* After a change to the tests. It drops those that gain nothing. */
static void refresh(Sequence *sequence)
{
    const Problem *problem = sequence->problem;
    for (uint32_t i = 0; i < problem->coverers.count; i++)
        sequence->first[i] = sequence->second[i] = NOWHERE;
    for (uint32_t test = 0; test < problem->covers.count; test++)
        sequence->places[test] = NOWHERE;
    uint32_t place = 0;
    double open = sequence->weight;
    sequence->delay = 0;
    for (guint i = 0; i < sequence->tests->len; i++) {
        uint32_t test = list_at(sequence->tests, i);
        double gain = 0;
        SET_EACH(item, &problem->covers, test)
            gain += sequence->first[*item] == NOWHERE ? problem->weights[*item] : 0;
        sequence->effort->steps -= 5.0 * sets_size(&problem->covers, test);
        if (gain == 0)
            continue;
        SET_EACH(item, &problem->covers, test) {
            sequence->second[*item] = MIN(sequence->second[*item], MAX(sequence->first[*item], place));
            sequence->first[*item] = MIN(sequence->first[*item], place);
        }
        sequence->delay += problem->costs[test] * open;
        open -= sequence->gains[place] = gain;
        sequence->places[test] = place;
        g_array_index(sequence->tests, uint32_t, place++) = test;
    }
    g_array_set_size(sequence->tests, place);
    sequence->effort->steps -= problem->covers.count + problem->coverers.count;
}

/* Puts the test before the one that is now at `place`. */
static void put(Sequence *sequence, uint32_t test, uint32_t place)
{
    uint32_t old = sequence->places[test];
    g_array_insert_val(sequence->tests, place, test);
    if (old != NOWHERE)
        g_array_remove_index(sequence->tests, old + (old >= place));
    refresh(sequence);
}

/* Moves or adds the test to its best place, if that lowers the delay. One pass from the end prices them all:
 * a place's share is the weight that the test takes from it by standing earlier. */
static bool improve(Sequence *sequence, uint32_t test)
{
    const Problem *problem = sequence->problem;
    uint32_t length = sequence->tests->len, own = sequence->places[test];
    double *shares = sequence->shares;
    SET_EACH(item, &problem->covers, test) {
        uint32_t place = sequence->first[*item] == own ? sequence->second[*item] : sequence->first[*item];
        shares[MIN(place, length)] += problem->weights[*item];
    }
    /* Without the test the delay would be `base`, and `open` be uncovered at the place. */
    double open = shares[length], taken = open, base = 0, saved = 0, best = problem->costs[test] * open;
    uint32_t best_place = shares[length] > 0 ? length : NOWHERE;
    shares[length] = 0;
    for (uint32_t place = length; place-- > 0;) {
        if (place == own)
            continue;
        double cost = problem->costs[list_at(sequence->tests, place)], share = shares[place];
        double gain = sequence->gains[place] + (own < place ? share : 0);
        shares[place] = 0;
        open += gain;
        taken += share;
        base += cost * open;
        saved += cost * (gain > share ? taken : open);
        if (problem->costs[test] * open - saved < best) {
            best = problem->costs[test] * open - saved;
            best_place = place;
        }
    }
    sequence->effort->steps -= 20 + 4.0 * length + 2.0 * sets_size(&problem->covers, test);
    if (base + best >= sequence->delay * (1 - 1e-11))
        return false;
    put(sequence, test, MIN(best_place, length));
    return true;
}

/* Sorting by gain for cost never raises the delay, and makes many moves at once. */
static void sort(Sequence *sequence)
{
    for (double before = G_MAXDOUBLE; sequence->delay < before && effort_left(sequence->effort);) {
        before = sequence->delay;
        uint32_t *tests = (uint32_t *)sequence->tests->data;
        const double *costs = sequence->problem->costs;
        bool moved = false;
        for (uint32_t i = 1; i < sequence->tests->len; i++) {
            uint32_t test = tests[i], at = i;
            double gain = sequence->gains[i];
            for (; at > 0 && gain * costs[tests[at - 1]] > sequence->gains[at - 1] * costs[test]; at--) {
                tests[at] = tests[at - 1];
                sequence->gains[at] = sequence->gains[at - 1];
            }
            tests[at] = test;
            sequence->gains[at] = gain;
            moved |= at < i;
            sequence->effort->steps -= 2.0 * (i - at + 1);
        }
        if (moved)
            refresh(sequence);
    }
}

/* It stops early at the `known` delay, as it has then most likely undone the kick. */
static void descend(Sequence *sequence, uint32_t test, double known)
{
    uint32_t count = sequence->problem->covers.count;
    sort(sequence);
    for (uint32_t failures = 0;
         failures < count && sequence->delay != known && (test % 16 || effort_left(sequence->effort));
         test = (test + 1) % count)
        failures = improve(sequence, test) ? 0 : failures + 1;
}

/* Takes a test out, and covers each requirement that this leaves by a random other, in its place. */
static void replace(Sequence *sequence, uint32_t place, uint64_t *random)
{
    const Problem *problem = sequence->problem;
    uint32_t test = list_at(sequence->tests, place);
    g_array_remove_index(sequence->tests, place);
    SET_EACH(item, &problem->covers, test) {
        if (sequence->first[*item] != place || sequence->second[*item] != NOWHERE)
            continue;
        size_t drawn = random_below(random_next(random), sets_size(&problem->coverers, *item));
        g_array_insert_val(sequence->tests, place,
                           problem->coverers.items[problem->coverers.starts[*item] + drawn]);
    }
    refresh(sequence);
}

static void kick(Sequence *sequence, uint64_t *random)
{
    uint64_t bits = random_next(random);
    /* Early places count most. */
    uint32_t place =
        (uint32_t)random_take(&bits, 1 + random_below(random_next(random), sequence->tests->len));
    uint32_t test = (uint32_t)random_take(&bits, sequence->problem->covers.count);
    if (random_take(&bits, 2))
        put(sequence, test, place);
    else
        replace(sequence, (uint32_t)random_take(&bits, sequence->tests->len), random);
}

void sequence_improve(const Problem *problem, GArray *tests, uint64_t seed, Effort *effort)
{
    g_auto(Arena) arena = {0};
    uint32_t count = problem->covers.count, requirements = problem->coverers.count;
    g_autoptr(GArray) trial = g_array_copy(tests), current = g_array_copy(tests);
    Sequence sequence = {problem,
                         effort,
                         trial,
                         arena_new(&arena, uint32_t, count),
                         arena_new(&arena, uint32_t, requirements),
                         arena_new(&arena, uint32_t, requirements),
                         arena_new(&arena, double, count + 1),
                         .shares = arena_new(&arena, double, count + 1)};
    for (uint32_t i = 0; i < requirements; i++)
        sequence.weight += problem->weights[i];
    refresh(&sequence);
    double best = sequence.delay, known = -1;
    uint64_t patience = LEAST_PATIENCE + (uint64_t)count * PATIENCE_PER_TEST;
    for (uint64_t round = 0, end = patience; round < end && best > 0 && effort_left(effort); round++) {
        for (uint64_t kicks = round ? 1 + round % MOST_KICKS : 0; kicks > 0; kicks--)
            kick(&sequence, &seed);
        descend(&sequence, (uint32_t)random_below(random_next(&seed), count), known);
        if (sequence.delay < best * (1 - 1e-11)) {
            best = sequence.delay;
            end = round + patience;
            list_assign(tests, trial);
        }
        /* Now and then a slightly worse order is the next start. */
        if (sequence.delay <= best * (1 + 0.1 / trial->len * random_unit(random_next(&seed)))) {
            list_assign(current, trial);
            known = sequence.delay;
        } else {
            list_assign(trial, current);
            refresh(&sequence);
        }
    }
}
