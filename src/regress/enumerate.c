/* In a dense matrix a few tests cover everything, and the relaxation's bound is far too low to prove that
 * fewer do not. Trying them all, on sets of bits, is quick there. */
#include "regress/search.h"

#include <math.h>
#include <string.h>

enum { MOST_PICKS = 8, TRIALS_PER_ITEM = 30, MOST_BITS = 1 << 27 };

typedef struct {
    const Problem *problem;
    size_t requirement_words, test_words;
    uint64_t *covers, *coverers;
    uint64_t *open, *allowed; /* requirements and tests, at each depth */
    double cheapest, upper;
    uint32_t picks[MOST_PICKS];
    GArray *best;
    Effort *effort;
} Enumeration;

static uint64_t *to_bits(const Sets *sets, size_t words, Arena *arena)
{
    uint64_t *bits = arena_new(arena, uint64_t, words * sets->count);
    for (uint32_t set = 0; set < sets->count; set++)
        SET_EACH(item, sets, set)
            bits[set * words + *item / 64] |= UINT64_C(1) << *item % 64;
    return bits;
}

/* The allowed tests that cover the first open requirement, or with `all` every one. False if there is none.
 */
static bool find_candidates(const Enumeration *search, const uint64_t *open, bool all, uint64_t *tests)
{
    for (size_t word = 0; word < search->requirement_words; word++) {
        for (uint64_t bits = open[word]; bits; bits &= bits - 1) {
            const uint64_t *coverers =
                search->coverers + (word * 64 + (size_t)__builtin_ctzll(bits)) * search->test_words;
            uint64_t any = 0;
            for (size_t i = 0; i < search->test_words; i++)
                any |= tests[i] &= coverers[i];
            search->effort->steps -= (double)search->test_words;
            if (!any || !all)
                return any;
        }
    }
    return true;
}

static void extend(Enumeration *search, size_t depth, double cost)
{
    size_t words = search->requirement_words, test_words = search->test_words;
    uint64_t *open = search->open + depth * words, *candidates = search->allowed + 2 * depth * test_words,
             *allowed = candidates + test_words, *next = allowed + test_words;
    memcpy(allowed, candidates, test_words * sizeof *allowed);
    if (!find_candidates(search, open, cost + 2 * search->cheapest >= search->upper, candidates))
        return;
    for (size_t word = 0; word < test_words; word++) {
        for (uint64_t bits = candidates[word]; bits; bits &= bits - 1) {
            uint32_t test = search->picks[depth] = (uint32_t)word * 64 + (uint32_t)__builtin_ctzll(bits);
            double total = cost + search->problem->costs[test];
            uint64_t left = 0;
            for (size_t i = 0; i < words; i++)
                left |= open[words + i] = open[i] & ~search->covers[test * words + i];
            allowed[word] &= ~(bits & -bits);
            if (!left && total < search->upper) {
                search->upper = total;
                g_array_append_vals(g_array_set_size(search->best, 0), search->picks, (guint)depth + 1);
            } else if (total + search->cheapest < search->upper) {
                memcpy(next, allowed, test_words * sizeof *next);
                extend(search, depth + 1, total);
            }
        }
    }
}

bool enumerate_covers(const Problem *problem, double upper, GArray *best, Effort *effort)
{
    uint32_t tests = problem->covers.count, count = problem->coverers.count;
    Enumeration search = {problem,        count / 64 + 1, tests / 64 + 1,  .cheapest = upper,
                          .upper = upper, .best = best,   .effort = effort};
    for (uint32_t test = 0; test < tests; test++)
        search.cheapest = MIN(search.cheapest, problem->costs[test]);
    double picks = floor((upper - 1) / search.cheapest), items = (double)sets_total(&problem->covers);
    if (!(picks <= MOST_PICKS) || (double)tests * count > MOST_BITS ||
        pow(items / count, picks - 1) > TRIALS_PER_ITEM * items)
        return false;
    g_auto(Arena) arena = {0};
    search.covers = to_bits(&problem->covers, search.requirement_words, &arena);
    search.coverers = to_bits(&problem->coverers, search.test_words, &arena);
    search.open = arena_new(&arena, uint64_t, (MOST_PICKS + 1) * search.requirement_words);
    search.allowed = arena_new(&arena, uint64_t, search.test_words * 2 * (MOST_PICKS + 1));
    for (uint32_t i = 0; i < count; i++)
        search.open[i / 64] |= UINT64_C(1) << i % 64;
    memset(search.allowed, 0xff, search.test_words * sizeof *search.allowed);
    extend(&search, 0, 0);
    return true;
}
