#include "support/test.h"

#include "base/random.h"
#include "generate/spread.h"

static void check_spread(const SpreadSpec *spec)
{
    g_auto(Arena) arena = {0};
    Spread spread = spread_new(spec, &arena);
    uint64_t *sizes = arena_new(&arena, uint64_t, spec->groups);
    for (uint64_t row = 0, previous = 0; row < spec->rows; row++) {
        uint64_t rank, group = spread_locate(&spread, row, &rank);
        assert_in_range(group, previous, spec->groups - 1);
        assert_int_equal(rank, sizes[group]++);
        previous = group;
    }
    for (uint64_t group = 0; group < spec->groups; group++)
        assert_in_range(sizes[group], spec->min, MIN(spec->max, spread.largest));
}

static void rows_go_to_groups_in_order_and_within_bounds(void **state)
{
    uint64_t random = 1;
    for (int i = 0; i < 200; i++) {
        SpreadSpec spec = {.groups = 1 + random_next(&random) % (i % 2 ? 20 : 6000), .seed = (uint64_t)i};
        spec.min = random_next(&random) % 3;
        spec.max = spec.min + random_next(&random) % (i % 10 == 1 ? 9000 : 7);
        uint64_t slack = spec.groups * (spec.max - spec.min);
        spec.rows = spec.groups * spec.min + (i % 7 == 0 ? slack : random_next(&random) % (slack + 1));
        check_spread(&spec);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_go_to_groups_in_order_and_within_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
