/* Values stay within their domain, and distinct ones do not repeat. */
#include "support/test.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/random.h"
#include "support/column.h"

#include <jansson.h>

static Column *distinct(Column *column, uint64_t rows)
{
    column->spec.distinct = true;
    column->spec.rows = rows;
    return column;
}

static Column *varchar(Arena *arena, const char *name, int64_t length)
{
    SqlType type = column_text;
    type.length = length;
    return column_new(arena, "things", name, &type);
}

static void every_kind_fits_any_length(void **state)
{
    static const int64_t lengths[] = {1, 3, 5, 8, 12, 16, 20, 30, 50, 0};
    static const uint64_t rows[] = {0, 0, 100, 300000, 3000000000};
    g_auto(Arena) names = {0};
    uint64_t bits = 1;
    for (const char **kind = values_kind_names(&names); *kind; kind++)
        for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
            g_auto(Arena) arena = {0};
            Column *column = varchar(&arena, *kind, lengths[i]);
            column_settings(column)->kind = *kind;
            column->spec.rows = rows[random_next(&bits) % G_N_ELEMENTS(rows)];
            column->spec.distinct = column->spec.rows;
            if (random_next(&bits) % 4 == 0)
                column->domain.letter_case = random_next(&bits) % 2 ? SQL_CASE_LOWER : SQL_CASE_UPPER;
            if (random_next(&bits) % 4 == 0)
                column->domain.min_length = lengths[i] / 2;
            column_check(column, 60);
            if ((!lengths[i] || lengths[i] >= 8) && column->drawer->capacity < column->spec.rows)
                fail_msg("%s(%d) has only %" G_GUINT64_FORMAT " values", *kind, (int)lengths[i],
                         column->drawer->capacity);
        }
}

static void counted_domains_are_kept(void **state)
{
    static const SqlType single = {.kind = SQL_TYPE_FLOAT, .name = "float4", .precision = 24};
    static const SqlType time = {.kind = SQL_TYPE_TIME, .name = "time"};
    static const SqlType interval = {.kind = SQL_TYPE_INTERVAL, .name = "interval"};
    const SqlType *types[] = {&column_int,       &column_bigint, &column_money, &column_date,
                              &column_timestamp, &single,        &time,         &interval};
    static const char *const names[] = {"x",        "price",     "created_at", "due_on",
                                        "latitude", "is_active", "rate"};
    for (uint64_t seed = 0; seed < 3000; seed++) {
        g_auto(Arena) arena = {0};
        uint64_t bits = random_at(seed, 0);
        Column *column =
            column_new(&arena, "t", names[seed % G_N_ELEMENTS(names)], types[seed % G_N_ELEMENTS(types)]);
        for (uint64_t cuts = random_next(&bits) % 5; cuts > 0; cuts--) {
            int64_t count = (int64_t)random_next(&bits);
            SqlValue value =
                sql_domain_value(&column->domain, count / (INT64_C(1) << random_next(&bits) % 63));
            uint64_t cut = random_next(&bits) % 4;
            if (cut == 0)
                sql_domain_keep_from(&column->domain, &value, true, &arena);
            else if (cut == 1)
                sql_domain_keep_to(&column->domain, &value, false, &arena);
            else if (cut == 2)
                sql_domain_exclude(&column->domain, &value, &arena);
            else
                sql_domain_keep_step(&column->domain, 7, (int64_t)(seed % 7), &arena);
        }
        if (!column->domain.allows_values)
            continue;
        column->spec.distinct = random_next(&bits) % 2;
        column->spec.counter = random_next(&bits) % 4 == 0;
        column_settings(column)->distribution = (Distribution)(random_next(&bits) % 8 < 4 ? 0 : bits % 4);
        column_check(column, 12);
        assert_true(column->drawer->exact);
        GArray *limits = drawer_boundaries(&column->spec, &arena);
        assert_int_equal(g_array_index(limits, SqlValue, 0).integer, sql_domain_span(&column->domain).low);
    }
}

static void small_domains_have_their_true_size(void **state)
{
    static const SqlType small = {SQL_TYPE_INTEGER, "int2", .min = INT16_MIN, .max = INT16_MAX};
    static const SqlType bits = {.kind = SQL_TYPE_BITS, .name = "varbit", .length = 3};
    static const SqlType byte = {.kind = SQL_TYPE_BINARY, .name = "binary", .length = 1, .padded = true};
    static const char *labels[] = {"a", "A", "é", "e ", "b"};
    static const SqlType labeled = {
        .kind = SQL_TYPE_ENUM, .name = "mood", .labels = labels, .label_count = 5};
    g_auto(Arena) arena = {0};
    struct {
        Column *column;
        uint64_t size;
    } cases[] = {{varchar(&arena, "code", 1), 68},
                 {varchar(&arena, "country", 2), 68 * 68 + 68},
                 {column_new(&arena, "t", "x", &small), 65536},
                 {column_new(&arena, "t", "x", &bits), 14},
                 {column_new(&arena, "t", "x", &byte), 256},
                 {column_new(&arena, "t", "x", &labeled), 3},
                 {column_new(&arena, "t", "x", &column_bool), 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        column_check(distinct(cases[i].column, 10), 2000);
        assert_int_equal(cases[i].column->drawer->capacity, cases[i].size);
    }
    assert_string_equal(column_show(cases[1].column, column_nth(cases[1].column, 1)), "CA");
}

static void counters_count_from_one(void **state)
{
    g_auto(Arena) arena = {0};
    Column *id = distinct(column_new(&arena, "t", "id", &column_int), 100);
    id->spec.counter = true;
    assert_true(column_drawer(id)->sequential);
    assert_int_equal(id->drawer->first, 1);
    assert_int_equal(id->drawer->capacity, INT32_MAX);
    assert_int_equal(column_nth(id, 41).integer, 42);

    Column *number = distinct(column_new(&arena, "t", "number", &column_int), 100);
    assert_false(column_drawer(number)->sequential);
    assert_in_range(column_nth(number, 99).integer, 1, 1000);
}

static void distinct_floats_differ_when_stored(void **state)
{
    static const SqlType single = {.kind = SQL_TYPE_FLOAT, .name = "float4", .precision = 24};
    g_auto(Arena) arena = {0};
    Column *column = distinct(column_new(&arena, "t", "weight", &single), 1000000);
    for (uint64_t i = 0; i < 1000; i++) {
        SqlValue value = column_nth(column, random_below(random_at(3, i), column_drawer(column)->capacity));
        SqlValue next = sql_decimal(value.integer + 100, value.scale);
        assert_true((float)sql_value_to_real(&value) != (float)sql_value_to_real(&next));
    }
    column = distinct(column_new(&arena, "t", "weight", &single), 1000);
    sql_domain_keep_from(&column->domain, &(SqlValue){.kind = SQL_INT, .integer = 5000000}, true, &arena);
    column_check(column, 100);
    assert_true(column->drawer->capacity >= 1000);
}

static void every_range_of_a_domain_occurs(void **state)
{
    static const SqlRange ranges[] = {{-900, -500}, {1, 50}, {100000, INT32_MAX}};
    g_auto(Arena) arena = {0};
    Column *column = column_new(&arena, "t", "quantity", &column_int);
    column->domain.ranges = ranges;
    column->domain.range_count = 3;
    assert_true(column_share(column, "-500") > 0.02 && column_share(column, "100000") > 0.02);

    column = column_new(&arena, "t", "price", &column_money);
    sql_domain_exclude(&column->domain, &(SqlValue){.kind = SQL_INT}, &arena);
    for (uint64_t row = 0; row < 2000; row++)
        assert_true(column_draw(column, row).integer > 0);
}

static void patterns_get_real_values_where_they_can(void **state)
{
    static const struct {
        const char *name, *pattern, *second, *looks;
    } cases[] = {
        {"email", "^[^@\\s]+@[^@\\s]+\\.[a-z]{2,}$", NULL, "@example\\.(com|org|net)$"},
        {"reach", "@", "\\.", "@example\\.(com|org|net)$"},
        {"phone", "^\\+[1-9][0-9]{7,14}$", NULL, "^\\+1\\d{3}55501|^\\+999"},
        {"name", "^[a-z0-9]+(-[a-z0-9]+)*$", NULL, "^[a-z]{3,}"},
        {"city", "^[A-Z ]+[0-9]*$", NULL, "^[A-Z]{3}"},
        {"title", "^[A-Z]{2}-\\d{6}$", NULL, "^..-"},
        {"x", "^q[a-z]*$", "z$", "^q.*z$"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        Column *column = varchar(&arena, cases[i / 2].name, 0);
        column->spec.distinct = i % 2;
        sql_domain_keep_matching(&column->domain, cases[i / 2].pattern, &arena);
        if (cases[i / 2].second)
            sql_domain_keep_matching(&column->domain, cases[i / 2].second, &arena);
        column_check(column, 100);
        assert_true(!column->spec.distinct || column->drawer->capacity >= column->spec.rows);
        SqlValue value = column_draw(column, 0);
        if (!pattern_matches(cases[i / 2].looks, value.bytes, value.length))
            fail_msg("%s: %s", cases[i / 2].name, column_show(column, value));
    }
}

static void excluded_text_is_avoided(void **state)
{
    g_auto(Arena) arena = {0};
    Column *column = varchar(&arena, "status", 0);
    SqlValue active = sql_text("active");
    sql_domain_exclude(&column->domain, &active, &arena);
    sql_domain_exclude_matching(&column->domain, "^arch", &arena);
    assert_true(column_share(column, "pending") + column_share(column, "inactive") == 1);
}

static void long_minimums_are_met(void **state)
{
    g_auto(Arena) arena = {0};
    for (int64_t least = 10; least < 20000; least *= 3) {
        Column *column = varchar(&arena, "description", 0);
        column->domain.min_length = least;
        column_check(column, 20);
        assert_true(least > 300 || strchr(column_show(column, column_draw(column, 0)), ' '));
    }
}

static void impossible_columns_are_named(void **state)
{
    static const SqlType unknown = {.kind = SQL_TYPE_OTHER, .name = "gtrgm"};
    g_auto(Arena) arena = {0};
    Column *columns[] = {column_new(&arena, "things", "x", &unknown), varchar(&arena, "x", 3),
                         varchar(&arena, "x", 0)};
    sql_domain_keep_matching(&columns[1]->domain, "^a{5}$", &arena);
    columns[2]->domain.min_length = 1 << 30;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(drawer_new(&columns[i]->spec, &arena, &error));
        assert_true(error_is(error, ERROR_UNFILLED));
        assert_contains(error->message, "things.x");
    }
}

static json_t *draw_json(Column *column, uint64_t row)
{
    SqlValue value = column_draw(column, row);
    json_t *json = json_loadb(value.bytes, value.length, JSON_DECODE_ANY, NULL);
    if (!json)
        fail_msg("%s is no JSON", column_show(column, value));
    return arena_own(column->arena, json, (GDestroyNotify)json_delete);
}

static void json_follows_its_default_and_domain(void **state)
{
    g_auto(Arena) arena = {0};
    Column *shaped = varchar(&arena, "prefs", 0), *strict = column_new(&arena, "t", "x", &column_json);
    Column *list = column_new(&arena, "t", "x", &column_json), *cramped = varchar(&arena, "metadata", 5);
    column_set_default(shaped, "'{\"theme\": \"dark\", \"a\\\"b\": {\"count\": 1, \"on\": true}}'::text");
    SqlDomain quoted = sql_domain_of(&column_text, &arena), age = sql_domain_of(&column_int, &arena);
    SqlValue awkward = sql_text("a\"\\\n");
    sql_domain_keep_only(&quoted, &awkward, 1, &arena);
    strict->domain.members = (SqlJsonMember[]){{"kind", &quoted}, {"age", &age}, {"any", NULL}};
    strict->domain.member_count = 3;
    column_set_default(strict, "'{}'");
    list->domain.json_kinds = SQL_JSON_ARRAY;
    sql_domain_keep_lengths(&list->domain, 4, 5, &arena);
    for (uint64_t row = 0; row < 100; row++) {
        const char *theme, *kind;
        int number, on;
        json_t *any;
        assert_int_equal(json_unpack(draw_json(shaped, row), "{ss s{si sb!}!}", "theme", &theme, "a\"b",
                                     "count", &number, "on", &on),
                         0);
        assert_string_equal(theme, "dark");
        assert_int_equal(
            json_unpack(draw_json(strict, row), "{ss si so}", "kind", &kind, "age", &number, "any", &any), 0);
        assert_string_equal(kind, "a\"\\\n");
        assert_in_range(json_array_size(draw_json(list, row)), 4, 5);
        assert_true(json_is_object(draw_json(cramped, row)));
    }
    column_check(cramped, 20);
}

static void arrays_hold_what_they_must(void **state)
{
    static const SqlType array = {.kind = SQL_TYPE_ARRAY, .name = "_text", .element = &column_text};
    g_auto(Arena) arena = {0};
    for (int64_t longest = 1; longest < 4; longest++) {
        Column *column = column_new(&arena, "t", "emails", &array);
        SqlValue required = sql_text("a\"b");
        column->domain.required = &required;
        column->domain.required_count = 1;
        sql_domain_keep_lengths(&column->domain, longest, longest, &arena);
        const char *looks =
            arena_printf(&arena, "^\\{\"a\\\\\"b\"(,\"[^\"]+@[^\"]+\"){%d}\\}$", (int)longest - 1);
        SqlValue value = column_draw(column, 0);
        assert_true(pattern_matches(looks, value.bytes, value.length));
    }
}

static bool has_text(const GArray *values, const char *text)
{
    SqlValue wanted = sql_text(text);
    for (size_t i = 0; i < values->len; i++)
        if (sql_value_compare(&g_array_index(values, SqlValue, i), &wanted) == 0)
            return true;
    return false;
}

static void boundaries_of_text(void **state)
{
    g_auto(Arena) arena = {0};
    Column *column = varchar(&arena, "x", 4);
    const GArray *values = drawer_boundaries(&column->spec, &arena);
    assert_true(has_text(values, "") && has_text(values, "xxxx") && has_text(values, "éééé") &&
                has_text(values, "'"));
    assert_false(has_text(values, "O'Neil"));

    sql_domain_keep_matching(&column->domain, "^7+$", &arena);
    values = drawer_boundaries(&column->spec, &arena);
    assert_true(has_text(values, "7777") && !has_text(values, ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_fits_any_length),
        cmocka_unit_test(counted_domains_are_kept),
        cmocka_unit_test(small_domains_have_their_true_size),
        cmocka_unit_test(counters_count_from_one),
        cmocka_unit_test(distinct_floats_differ_when_stored),
        cmocka_unit_test(every_range_of_a_domain_occurs),
        cmocka_unit_test(patterns_get_real_values_where_they_can),
        cmocka_unit_test(excluded_text_is_avoided),
        cmocka_unit_test(long_minimums_are_met),
        cmocka_unit_test(impossible_columns_are_named),
        cmocka_unit_test(json_follows_its_default_and_domain),
        cmocka_unit_test(arrays_hold_what_they_must),
        cmocka_unit_test(boundaries_of_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
