/* Values suit their column's name, agree within a row, and follow the user's settings. */
#include "support/test.h"

#include "base/error.h"
#include "base/random.h"
#include "support/column.h"

#include <math.h>

static void assert_near(double actual, double expected, double margin)
{
    if (fabs(actual - expected) > margin)
        fail_msg("%g is not within %g of %g", actual, margin, expected);
}

static void kinds_are_guessed(void **state)
{
    static const struct {
        const char *table, *name;
        const SqlType *type;
        const char *kind;
    } cases[] = {
        {"customers", "name", &column_text, "full_name"},
        {"customer", "c_name", &column_text, "full_name"},
        {"products", "name", &column_text, "product"},
        {"Countries", "Name", &column_text, "country"},
        {"user_roles", "name", &column_text, "role"},
        {"orders", "CompanyName", &column_text, "company"},
        {"t", "user_name", &column_text, "username"},
        {"t", "firstName", &column_text, "first_name"},
        {"t", "BILLINGPOSTALCODE", &column_text, "postcode"},
        {"t", "emailaddress", &column_text, "email"},
        {"t", "IPAddress", &column_text, "ip"},
        {"t", "email_count", &column_int, "count"},
        {"t", "email_verified", &column_int, "mostly_true"},
        {"t", "unitprice", &column_money, "price"},
        {"t", "price_usd", &column_money, "price"},
        {"t", "capacity", &column_int, "count"},
        {"t", "message", &column_text, "sentence"},
        {"t", "address_line2", &column_text, "address_2"},
        {"orders", "status", &column_text, "order_status"},
        {"t", "state", &column_text, "status"},
        {"t", "created_at", &column_int, "created"},
        {"t", "date_created", &column_text, "created"},
        {"t", "created_by", &column_text, "full_name"},
        {"t", "last_order_date", &column_date, "updated"},
        {"t", "deleted", &column_int, "mostly_false"},
        {"t", "deleted", &column_timestamp, "deleted"},
        {"t", "is_admin", &column_int, "mostly_false"},
        {"t", "hasPhone", &column_int, "flag"},
        {"t", "expiresAt", &column_bigint, "deadline"},
        {"t", "response_time", &column_int, "duration"},
        {"t", "model_name", &column_text, "name"},
        {"t", "TotalDue", &column_money, "amount"},
        {"t", "page_is_redirect", &column_int, "flag"},
        {"t", "expiry_time_ms", &column_bigint, "deadline"},
        {"t", "banned_members", &column_int, "number"},
        {"", "", &column_text, "word"},
        {"s", "名前", &column_int, "number"},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Column *column = column_new(&arena, cases[i].table, cases[i].name, cases[i].type);
        const char *kind = values_guess_kind(&column->table, &column->column);
        if (!g_str_equal(kind, cases[i].kind))
            fail_msg("%s.%s is taken for %s", cases[i].table, cases[i].name, kind);
    }
}

static const char *text_at(Arena *arena, const char *name, uint64_t row)
{
    Column *column = column_new(arena, "users", name, &column_text);
    return column_show(column, column_draw(column, row));
}

static void a_row_is_about_one_person(void **state)
{
    g_auto(Arena) arena = {0};
    for (uint64_t row = 0; row < 50; row++) {
        const char *first = text_at(&arena, "first_name", row), *last = text_at(&arena, "surname", row);
        assert_string_equal(text_at(&arena, "name", row), arena_printf(&arena, "%s %s", first, last));
        g_autofree char *start = g_ascii_strdown(arena_printf(&arena, "%s.%s", first, last), -1);
        assert_contains(text_at(&arena, "email", row), arena_printf(&arena, "%s@example.", start));
        if (row == 0) {
            Column *unique = column_new(&arena, "users", "email", &column_text);
            unique->spec.distinct = true;
            assert_contains(column_show(unique, column_nth(unique, 123456789012)), start);
        }
    }
}

static void a_city_lies_in_its_country(void **state)
{
    g_auto(Arena) arena = {0};
    DbColumn columns[] = {
        {"city", 0, column_text}, {"country", 1, column_text}, {"other_city", 2, column_text}};
    Column *drawn[3];
    for (size_t i = 0; i < 3; i++) {
        drawn[i] = column_new(&arena, "t", columns[i].name, &column_text);
        drawn[i]->table.columns = columns;
        drawn[i]->table.column_count = 3;
        drawn[i]->spec.column = &columns[i];
    }
    int french = 0, same = 0;
    for (uint64_t row = 0; row < 1000; row++) {
        const char *city = column_show(drawn[0], column_draw(drawn[0], row));
        bool france = g_str_equal(column_show(drawn[1], column_draw(drawn[1], row)), "France");
        assert_int_equal(france, g_str_equal(city, "Paris"));
        french += france;
        same += g_str_equal(city, column_show(drawn[2], column_draw(drawn[2], row)));
    }
    assert_true(french > 0 && same < 50);
}

static void moments_are_in_order(void **state)
{
    static const char *const names[] = {"birth_time", "created_at", "started_at", "paid_at",
                                        "ended_at",   "updated_at", "deleted_at", "expires_at"};
    const SqlType *types[] = {&column_timestamp, &column_date, &column_bigint, &column_text};
    g_auto(Arena) arena = {0};
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++)
        for (size_t i = 1; i < G_N_ELEMENTS(names); i++) {
            Column *before = column_new(&arena, "t", names[i - 1], types[type]);
            Column *after = column_new(&arena, "t", names[i], types[type]);
            for (uint64_t row = 0; row < 200; row++) {
                SqlValue first = column_draw(before, row), second = column_draw(after, row);
                assert_true(sql_value_compare(&first, &second) <= 0);
                if (type == 0)
                    assert_int_equal(second.integer > COLUMN_NOW, i == G_N_ELEMENTS(names) - 1);
            }
        }
    assert_int_equal(column_draw(column_new(&arena, "t", "created_at_ms", &column_bigint), 0).integer,
                     column_draw(column_new(&arena, "t", "created_at", &column_timestamp), 0).integer / 1000);
}

static void the_application_can_start(void **state)
{
    g_auto(Arena) arena = {0};
    assert_near(column_share(column_new(&arena, "t", "is_active", &column_bool), "1"), 0.9, 0.03);
    assert_near(column_share(column_new(&arena, "t", "is_deleted", &column_int), "0"), 0.96, 0.02);
    assert_true(column_drawer(column_new(&arena, "t", "deleted_at", &column_timestamp))->null_rate > 0.9);
    Column *status = column_new(&arena, "t", "status", &column_text);
    column_set_default(status, "'draft'::text");
    assert_near(column_share(status, "draft"), 0.55, 0.05);
    Column *flag = column_new(&arena, "t", "enabled", &column_text);
    column_set_default(flag, "'no'");
    assert_true(column_share(flag, "yes") + column_share(flag, "no") == 1);
}

static void add_group(Column *column, DataGroups *groups, double share, const char *values)
{
    DataGroup *group = arena_new(column->arena, DataGroup, 1);
    *group = (DataGroup){"group", share, arena_list(column->arena)};
    for (char **value = arena_own(column->arena, g_strsplit(values, " ", 0), (GDestroyNotify)g_strfreev);
         *value; value++)
        g_ptr_array_add(group->values, *value);
    g_ptr_array_add(groups->groups, group);
    column->spec.groups = groups;
}

static void groups_have_their_shares(void **state)
{
    g_auto(Arena) arena = {0};
    Column *column = column_new(&arena, "sp", "qty", &column_int);
    DataGroups groups = {"qty", arena_list(&arena), 0.25};
    add_group(column, &groups, 0.6, "10 20 -1");
    add_group(column, &groups, 0.2, "-5");
    add_group(column, &groups, 0.2, "5000 10");
    sql_domain_keep_from(&column->domain, &(SqlValue){.kind = SQL_INT}, true, &arena);
    column->spec.distinct = true;
    column_check(column, 100);
    assert_int_equal(column->drawer->capacity, 3);
    assert_near(column->drawer->null_rate, 0.25, 0);
    assert_near(column_share(column, "20"), 0.375, 0.03);
    assert_near(column_share(column, "5000"), 0.125, 0.02);
    GArray *samples = drawer_group_samples(&column->spec, &arena);
    assert_int_equal(samples->len, 2);
    assert_int_equal(g_array_index(samples, SqlValue, 1).integer, 5000);

    g_autoptr(GError) error = NULL;
    add_group(column, &groups, 0, "many");
    assert_null(drawer_new(&column->spec, &arena, &error));
    assert_true(error_is(error, ERROR_INPUT));
    assert_contains(error->message, "\"many\" is no value for sp.qty");
}

static void normal_has_its_mean_and_deviation(void **state)
{
    enum { DRAWS = 100000 };
    g_auto(Arena) arena = {0};
    Column *column = column_new(&arena, "t", "price", &column_money);
    ColumnSettings *settings = column_settings(column);
    settings->distribution = DISTRIBUTION_NORMAL;
    settings->mean = "5000";
    settings->stddev = "12.5";
    double sum = 0, squares = 0;
    for (uint64_t row = 0; row < DRAWS; row++) {
        double offset = (double)column_draw(column, row).integer / 100 - 5000;
        sum += offset;
        squares += offset * offset;
    }
    assert_near(sum / DRAWS, 0, 0.3);
    assert_near(sqrt(squares / DRAWS), 12.5, 0.3);
}

static void zipf_follows_its_law(void **state)
{
    enum { DRAWS = 40000, COUNT = 20 };
    static const double exponents[] = {0, 0.5, 1, 2.5};
    for (size_t i = 0; i < G_N_ELEMENTS(exponents); i++) {
        ColumnSettings settings = {.distribution = DISTRIBUTION_ZIPF, .exponent = exponents[i]};
        double seen[COUNT] = {0}, total = 0;
        for (uint64_t row = 0; row < DRAWS; row++)
            seen[distribution_pick(&settings, random_at(5, row), COUNT)] += 1.0 / DRAWS;
        for (int rank = 1; rank <= COUNT; rank++)
            total += pow(rank, -exponents[i]);
        for (int rank = 1; rank <= COUNT; rank++)
            assert_near(seen[rank - 1], pow(rank, -exponents[i]) / total, 0.008);
    }
}

static void few_values_repeat(void **state)
{
    g_auto(Arena) arena = {0};
    Column *column = column_new(&arena, "t", "email", &column_text);
    column->spec.few = true;
    assert_near(column_share(column, column_show(column, column_draw(column, 0))), 0.2, 0.03);
}

static void bad_settings_are_explained(void **state)
{
    static const struct {
        const char *kind, *mean, *message;
    } cases[] = {{"prise", NULL, "did you mean price?"},
                 {"qqqqqqqq", NULL, "the kinds are full_name, "},
                 {"email", NULL, "cannot hold the kind \"email\""},
                 {NULL, "12 euros", "the mean of t.x must be"}};
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        Column *column = column_new(&arena, "t", "x", &column_int);
        ColumnSettings *settings = column_settings(column);
        settings->kind = cases[i].kind;
        settings->mean = cases[i].mean;
        settings->distribution = DISTRIBUTION_NORMAL;
        assert_null(drawer_new(&column->spec, &arena, &error));
        assert_true(error_is(error, ERROR_INPUT));
        assert_contains(error->message, "dbassay.yaml:3");
        assert_contains(error->message, cases[i].message);
    }
}

static void the_manual_lists_every_kind(void **state)
{
    g_auto(Arena) arena = {0};
    g_autofree char *manual = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/docs/values.md", &manual, NULL, NULL));
    for (const char **kind = values_kind_names(&arena); *kind; kind++)
        assert_contains(manual, arena_printf(&arena, "`%s`", *kind));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_are_guessed),
        cmocka_unit_test(a_row_is_about_one_person),
        cmocka_unit_test(a_city_lies_in_its_country),
        cmocka_unit_test(moments_are_in_order),
        cmocka_unit_test(the_application_can_start),
        cmocka_unit_test(groups_have_their_shares),
        cmocka_unit_test(normal_has_its_mean_and_deviation),
        cmocka_unit_test(zipf_follows_its_law),
        cmocka_unit_test(few_values_repeat),
        cmocka_unit_test(bad_settings_are_explained),
        cmocka_unit_test(the_manual_lists_every_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
