#include "support/test.h"

#include "base/random.h"

enum { CELLS = 64, DRAWS = 64000 };

/* Chi-squared with 63 degrees of freedom is above 130 once in a million times. */
static void assert_even(const int counts[CELLS])
{
    double sum = 0, expected = (double)DRAWS / CELLS;
    for (int i = 0; i < CELLS; i++)
        sum += (counts[i] - expected) * (counts[i] - expected) / expected;
    assert_in_range((int)sum, 0, 130);
}

static void draws_are_even_and_streams_unrelated(void **state G_GNUC_UNUSED)
{
    int high[CELLS] = {0}, low[CELLS] = {0}, taken[CELLS] = {0}, across[CELLS] = {0};
    uint64_t first = random_stream(0, "a"), second = random_stream(0, "b");
    for (uint64_t i = 0; i < DRAWS; i++) {
        uint64_t bits = random_at(first, i);
        high[random_below(bits, CELLS)]++;
        low[bits % CELLS]++;
        across[random_below(bits, 8) * 8 + random_below(random_at(second, i), 8)]++;
        random_take(&bits, 1000);
        taken[random_take(&bits, CELLS)]++;
    }
    assert_even(high);
    assert_even(low);
    assert_even(taken);
    assert_even(across);
}

static void permutations_hit_each_index_once(void **state G_GNUC_UNUSED)
{
    for (uint64_t size = 1; size < 5000; size += 1 + size / 8) {
        g_autofree uint8_t *seen = g_malloc0(size);
        for (uint64_t i = 0; i < size; i++) {
            uint64_t index = random_permute(random_at(2, size), i, size);
            assert_in_range(index, 0, size - 1);
            assert_int_equal(seen[index]++, 0);
        }
    }
}

static void thresholds_span_all_probabilities(void **state G_GNUC_UNUSED)
{
    assert_int_equal(random_threshold(0), 0);
    assert_int_equal(random_threshold(0.5), UINT64_C(1) << 63);
    assert_int_equal(random_threshold(1), UINT64_MAX);
    assert_true(random_unit(UINT64_MAX) < 1);
}

static void hashes_see_every_byte(void **state G_GNUC_UNUSED)
{
    assert_int_not_equal(random_hash(1, "a\0", 2), random_hash(1, "a", 1));
    assert_int_not_equal(random_stream(1, "customers.a"), random_stream(1, "customers.b"));
    assert_int_not_equal(random_stream(1, "a"), random_stream(2, "a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(draws_are_even_and_streams_unrelated),
                                       cmocka_unit_test(permutations_hit_each_index_once),
                                       cmocka_unit_test(thresholds_span_all_probabilities),
                                       cmocka_unit_test(hashes_see_every_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
