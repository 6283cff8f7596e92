/* The searches, against trying everything on small random matrices. */
#include "support/test.h"

#include "base/random.h"
#include "regress/matrix.h"
#include "regress/search.h"

#include <math.h>

enum { TESTS = 13, SUBSETS = 1 << TESTS };

typedef struct {
    Matrix *matrix;
    uint64_t covers[SUBSETS]; /* of each subset */
    double costs[SUBSETS];
} Sample;

/* Each requirement has a few tests, so that presolve leaves work. Some tests are free, and some useless. */
static Sample *sample_new(uint64_t seed)
{
    Sample *sample = g_new0(Sample, 1);
    uint64_t random = seed, sets[TESTS] = {0};
    for (uint64_t requirement = 0; requirement < 8 + seed % 50; requirement++)
        for (uint64_t i = 0; i < 3 + seed % 4; i++)
            sets[random_below(random_next(&random), TESTS - seed % 2)] |= UINT64_C(1) << requirement;
    sample->matrix = matrix_new();
    for (uint32_t test = 0; test < TESTS; test++) {
        uint64_t keys[64], count = 0, bits = random_next(&random);
        for (uint64_t key = 0; key < 64; key++)
            if (sets[test] >> key & 1)
                keys[count++] = key;
        double cost = seed % 3 == 0   ? 1
                      : seed % 3 == 1 ? (double)random_below(bits, 9)
                                      : (double)(500 + random_below(bits, 2000)) / 1000;
        matrix_add(sample->matrix, "test", cost, keys, count);
        for (uint32_t subset = 0; subset < 1U << test; subset++) {
            sample->covers[subset | 1U << test] = sample->covers[subset] | sets[test];
            sample->costs[subset | 1U << test] = sample->costs[subset] + cost;
        }
    }
    return sample;
}

static void sample_free(Sample *sample)
{
    matrix_free(sample->matrix);
    g_free(sample);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

static uint32_t subset_of(const GArray *tests)
{
    uint32_t subset = 0;
    for (guint i = 0; i < tests->len; i++)
        subset |= 1U << list_at(tests, i);
    assert_int_equal(__builtin_popcount(subset), tests->len);
    return subset;
}

static int covered_by(const Sample *sample, uint32_t subset)
{
    return __builtin_popcountll(sample->covers[subset]);
}

static const Strategy best = {.seconds = 1000, .seed = 1};

static void reduction_is_the_cheapest(void **state)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        g_autoptr(Sample) sample = sample_new(seed);
        double least = INFINITY;
        for (uint32_t subset = 0; subset < SUBSETS; subset++)
            if (sample->covers[subset] == sample->covers[SUBSETS - 1])
                least = MIN(least, sample->costs[subset]);
        Reduction result = regress_reduce(&sample->matrix->problem, &best);
        g_autoptr(GArray) tests = result.tests;
        uint32_t subset = subset_of(tests);
        assert_true(result.optimal && fabs(result.cost - least) < 1e-9);
        assert_int_equal(sample->covers[subset], sample->covers[SUBSETS - 1]);
        for (guint i = 0; i < tests->len; i++)
            assert_true(sample->covers[subset ^ 1U << list_at(tests, i)] != sample->covers[subset]);

        /* Local search finds these optima first, so the steps of the proof are checked by themselves. */
        g_autoptr(Problem) part = problem_part(&sample->matrix->problem, NULL, NULL, NULL);
        Effort effort = {INFINITY, INT64_MAX};
        relaxation_start_prices(part);
        g_auto(Relaxation) relaxation = relaxation_solve(part, least + 5, 5, &effort);
        assert_true(relaxation.bound <= least + 1e-9);
        if (seed % 3 == 0 && enumerate_covers(part, least + 2, g_array_set_size(tests, 0), &effort))
            assert_true(problem_cost(part, tests) == least);
    }
}

/* The points that meet every line of the affine space of order 3: the bound is 9, and the optimum 18. */
static void branching_closes_a_wide_gap(void **state)
{
    g_autoptr(Matrix) matrix = matrix_new();
    for (uint64_t point = 0; point < 27; point++) {
        uint64_t keys[27], count = 0;
        for (uint64_t other = 0; other < 27; other++) {
            uint64_t third = 0;
            for (uint64_t digit = 1; digit < 27; digit *= 3)
                third += (6 - point / digit % 3 - other / digit % 3) % 3 * digit;
            if (other != point)
                keys[count++] = UINT64_C(1) << point | UINT64_C(1) << other | UINT64_C(1) << third;
        }
        matrix_add(matrix, "point", 1, keys, count);
    }
    Reduction proven = regress_reduce(&matrix->problem, &best),
              hurried = regress_reduce(&matrix->problem, &(Strategy){.seconds = 0});
    assert_true(proven.optimal && proven.cost == 18);
    assert_true(!hurried.optimal && hurried.bound <= 18);
    assert_int_equal(regress_score(&matrix->problem, hurried.tests).covered, 117);
    g_array_unref(proven.tests);
    g_array_unref(hurried.tests);
}

static double best_ce(const Sample *sample)
{
    g_autofree double *delays = g_new0(double, SUBSETS);
    int all = covered_by(sample, SUBSETS - 1);
    for (uint32_t subset = 1; subset < SUBSETS; subset++) {
        delays[subset] = INFINITY;
        for (uint32_t rest = subset; rest; rest &= rest - 1) {
            uint32_t last = rest & -rest, before = subset ^ last;
            double delay = delays[before] + sample->costs[last] * (all - covered_by(sample, before));
            delays[subset] = MIN(delays[subset], delay);
        }
    }
    return 1 - delays[SUBSETS - 1] / (all * sample->costs[SUBSETS - 1]);
}

static void the_order_is_the_best_and_a_budget_covers_most(void **state)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        g_autoptr(Sample) sample = sample_new(seed);
        const Problem *problem = &sample->matrix->problem;
        g_autoptr(GArray) order = regress_prioritize(problem, &best, 0);
        assert_int_equal(subset_of(order), SUBSETS - 1);
        assert_true(fabs(regress_score(problem, order).ce - best_ce(sample)) < 1e-9);

        double budget = sample->costs[SUBSETS - 1] / (double)(4 + seed % 5);
        int most = 0;
        for (uint32_t subset = 0; subset < SUBSETS; subset++)
            if (sample->costs[subset] <= budget)
                most = MAX(most, covered_by(sample, subset));
        g_autoptr(GArray) chosen = regress_prioritize(problem, &best, budget);
        assert_true(sample->costs[subset_of(chosen)] <= budget + 1e-6);
        assert_int_equal(covered_by(sample, subset_of(chosen)), most);
    }
}

static void classic_methods_cover_everything(void **state)
{
    for (uint64_t seed = 0; seed < 240; seed++) {
        g_autoptr(Sample) sample = sample_new(seed / 12);
        Strategy strategy = {.method = METHOD_GREEDY + seed % 4, .metric = seed % 3};
        g_autoptr(GArray) tests = regress_reduce(&sample->matrix->problem, &strategy).tests;
        g_autoptr(GArray) order = regress_prioritize(&sample->matrix->problem, &strategy, 0);
        assert_int_equal(sample->covers[subset_of(tests)], sample->covers[SUBSETS - 1]);
        assert_int_equal(subset_of(order), SUBSETS - 1);
        assert_int_equal(subset_of(g_array_set_size(order, tests->len)), subset_of(tests));
    }
}

static void a_large_suite_is_covered_again_and_again(void **state)
{
    enum { COUNT = 3000, KINDS = 10, SIZE = 100 };
    g_autoptr(Matrix) matrix = matrix_new();
    for (uint64_t test = 0; test < COUNT; test++) {
        uint64_t keys[SIZE];
        for (uint64_t i = 0; i < SIZE; i++)
            keys[i] = test % KINDS * SIZE + i;
        matrix_add(matrix, "test", 1, keys, test >= KINDS ? SIZE : 0);
    }
    g_autoptr(GArray) order = regress_prioritize(&matrix->problem, &(Strategy){.method = METHOD_GREEDY}, 0);
    assert_int_equal(order->len, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(list_at(order, i), (i + KINDS) % COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reduction_is_the_cheapest),
        cmocka_unit_test(branching_closes_a_wide_gap),
        cmocka_unit_test(the_order_is_the_best_and_a_budget_covers_most),
        cmocka_unit_test(a_large_suite_is_covered_again_and_again),
        cmocka_unit_test(classic_methods_cover_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
