#include "support/test.h"

#include "sql/domain.h"

static const SqlType integer = {.kind = SQL_TYPE_INTEGER, .min = -32, .max = 31};
static const SqlType money = {.kind = SQL_TYPE_DECIMAL, .precision = 5, .scale = 2};
static const SqlType text = {.kind = SQL_TYPE_TEXT, .length = 5};

static void assert_span(const SqlDomain *domain, int64_t low, int64_t high)
{
    assert_true(domain->allows_values);
    assert_int_equal(sql_domain_span(domain).low, low);
    assert_int_equal(sql_domain_span(domain).high, high);
}

static bool holds(const SqlDomain *domain, SqlValue value)
{
    return sql_domain_contains(domain, &value);
}

static void bounds_are_rounded_inward(void **state)
{
    (void)state;
    g_auto(Arena) arena = {0};
    SqlDomain prices = sql_domain_of(&money, &arena);
    assert_span(&prices, -99999, 99999);
    SqlValue low = sql_decimal(-1005, 3), high = sql_text("7");
    sql_domain_keep_from(&prices, &low, true, &arena);
    sql_domain_keep_to(&prices, &high, false, &arena);
    assert_span(&prices, -100, 699);

    SqlDomain days = sql_domain_of(&(SqlType){.kind = SQL_TYPE_DATE}, &arena);
    SqlValue noon = sql_text("1970-01-02 12:00:00"), midnight = sql_counted(SQL_TIMESTAMP, 5 * SQL_DAY);
    sql_domain_keep_from(&days, &noon, true, &arena);
    sql_domain_keep_to(&days, &midnight, false, &arena);
    assert_span(&days, 2, 4);
}

static void floats_count_in_a_scale_that_suits_their_bounds(void **state)
{
    (void)state;
    g_auto(Arena) arena = {0};
    SqlType real = {.kind = SQL_TYPE_FLOAT, .precision = 53};
    SqlDomain tiny = sql_domain_of(&real, &arena), huge = tiny;
    SqlValue zero = sql_int(0), small = sql_real(1e-9), large = sql_real(1e15);
    assert_true(holds(&huge, sql_real(1e300)));
    sql_domain_keep_from(&tiny, &zero, false, &arena);
    sql_domain_keep_to(&tiny, &small, false, &arena);
    assert_true(holds(&tiny, sql_real(5e-10)));
    assert_false(holds(&tiny, zero) || holds(&tiny, small));
    sql_domain_keep_from(&huge, &large, false, &arena);
    assert_true(holds(&huge, sql_real(2e15)));
    assert_false(holds(&huge, large));
}

static void a_union_keeps_numbers_too_large_to_count(void **state)
{
    (void)state;
    g_auto(Arena) arena = {0};
    SqlType wide = {.kind = SQL_TYPE_DECIMAL, .precision = 30};
    SqlDomain either = sql_domain_of(&wide, &arena), above = either;
    SqlValue five = sql_int(5), huge = sql_bytes(SQL_NUMBER, "100000000000000000000", 21);
    sql_domain_keep_to(&either, &five, false, &arena);
    sql_domain_keep_from(&above, &five, false, &arena);
    assert_true(holds(&above, huge) && !holds(&either, huge));
    assert_true(sql_domain_unite(&either, &above, &arena));
    assert_true(holds(&either, huge));
}

static void text_fields_apply_to_lists(void **state)
{
    (void)state;
    g_auto(Arena) arena = {0};
    SqlDomain words = sql_domain_of(&text, &arena);
    SqlValue values[] = {sql_text("ééééé"), sql_text("longer"), sql_text("Ab"), sql_text("ab"),
                         sql_text("ab"),    sql_text("a1"),     sql_text("")};
    sql_domain_keep_only(&words, values, G_N_ELEMENTS(values), &arena);
    assert_int_equal(words.value_count, 5);
    words.letter_case = SQL_CASE_LOWER;
    sql_domain_exclude_matching(&words, "\\d", &arena);
    sql_domain_exclude(&words, &values[6], &arena);
    assert_int_equal(words.value_count, 2);
    assert_true(holds(&words, values[0]) && holds(&words, values[3]));
    sql_domain_keep_lengths(&words, 3, 4, &arena);
    assert_false(words.allows_values);
    assert_true(words.allows_null);
}

static void a_long_list_is_searched_as_its_type_compares(void **state)
{
    g_auto(Arena) arena = {0};
    SqlValue words[100];
    for (int i = 0; i < 100; i++)
        words[i] = sql_text(arena_printf(&arena, i % 2 ? "w%d" : "W%d", i * 37 % 100));
    for (int folds = 0; folds <= 1; folds++) {
        SqlType type = {.kind = SQL_TYPE_TEXT, .ignores_case = folds};
        SqlDomain domain = sql_domain_of(&type, &arena);
        sql_domain_keep_only(&domain, words, G_N_ELEMENTS(words), &arena);
        for (int i = 0; i <= 100; i++)
            assert_int_equal(holds(&domain, sql_text(arena_printf(&arena, "w%d", i))),
                             i < 100 && (folds || i % 2));
    }
}

static void the_ends_of_a_key_may_differ_in_type(void **state)
{
    (void)state;
    g_auto(Arena) arena = {0};
    SqlDomain whole = sql_domain_of(&integer, &arena), prices = sql_domain_of(&money, &arena);
    assert_true(sql_domain_covers(&prices, &whole));
    assert_false(sql_domain_covers(&whole, &prices));
    sql_domain_intersect(&prices, &whole, &arena);
    assert_span(&prices, -3200, 3100);
    assert_false(holds(&prices, sql_decimal(150, 2)));

    SqlDomain untyped = sql_domain_of(&(SqlType){.kind = SQL_TYPE_ANY}, &arena);
    assert_true(sql_domain_covers(&untyped, &whole));
    sql_domain_intersect(&untyped, &whole, &arena);
    assert_span(&untyped, -32, 31);
}

/* A bit for each value of `integer`. */
static uint64_t members_of(const SqlDomain *domain)
{
    uint64_t members = 0;
    for (int i = 0; i < 64; i++)
        members |= (uint64_t)holds(domain, sql_int(i - 32)) << i;
    assert_int_equal(domain->allows_values, members != 0);
    return members;
}

static SqlDomain random_domain(uint64_t *state, Arena *arena)
{
    SqlDomain domain = sql_domain_of(&integer, arena);
    uint64_t expected = UINT64_MAX;
    for (int round = 0; round < 3; round++) {
        uint64_t bits = random_next(state), kept = 0, action = random_take(&bits, 5);
        int64_t x = (int64_t)random_take(&bits, 64) - 32, step = 1 + (int64_t)random_take(&bits, 6);
        SqlValue values[] = {sql_int(x), sql_int(x + step), sql_int(0)};
        for (int64_t i = -32; i < 32; i++) {
            bool keeps[] = {i > x, i <= x, i != x, (i - x) % step == 0, i == x || i == x + step || i == 0};
            kept |= (uint64_t)keeps[action] << (i + 32);
        }
        expected &= kept;
        if (action < 2)
            (action ? sql_domain_keep_to : sql_domain_keep_from)(&domain, values, action, arena);
        else if (action == 2)
            sql_domain_exclude(&domain, values, arena);
        else if (action == 3)
            sql_domain_keep_step(&domain, step, x, arena);
        else
            sql_domain_keep_only(&domain, values, G_N_ELEMENTS(values), arena);
        assert_int_equal(members_of(&domain), expected);
    }
    return domain;
}

static void operations_agree_with_sets(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        g_auto(Arena) arena = {0};
        SqlDomain a = random_domain(&seed, &arena), b = random_domain(&seed, &arena), both = a, either = a;
        uint64_t in_a = members_of(&a), in_b = members_of(&b);
        sql_domain_intersect(&both, &b, &arena);
        assert_int_equal(members_of(&both), in_a & in_b);
        bool exact = sql_domain_unite(&either, &b, &arena);
        assert_int_equal(members_of(&either) & (exact ? UINT64_MAX : in_a | in_b), in_a | in_b);
        assert_true(!sql_domain_covers(&a, &b) || (in_b & ~in_a) == 0);
        assert_true(sql_domain_same_values(&a, &a));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_are_rounded_inward),
        cmocka_unit_test(floats_count_in_a_scale_that_suits_their_bounds),
        cmocka_unit_test(a_union_keeps_numbers_too_large_to_count),
        cmocka_unit_test(text_fields_apply_to_lists),
        cmocka_unit_test(a_long_list_is_searched_as_its_type_compares),
        cmocka_unit_test(the_ends_of_a_key_may_differ_in_type),
        cmocka_unit_test(operations_agree_with_sets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
