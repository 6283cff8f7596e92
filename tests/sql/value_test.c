#include "support/test.h"

#include "base/random.h"
#include "sql/calendar.h"

static const SqlType integer = {.kind = SQL_TYPE_INTEGER}, decimal = {.kind = SQL_TYPE_DECIMAL},
                     money = {.kind = SQL_TYPE_DECIMAL, .name = "money"}, real = {.kind = SQL_TYPE_FLOAT},
                     boolean = {.kind = SQL_TYPE_BOOLEAN}, date = {.kind = SQL_TYPE_DATE},
                     time_of_day = {.kind = SQL_TYPE_TIME}, timestamp = {.kind = SQL_TYPE_TIMESTAMP},
                     interval = {.kind = SQL_TYPE_INTERVAL}, uuid = {.kind = SQL_TYPE_UUID},
                     binary = {.kind = SQL_TYPE_BINARY}, any = {.kind = SQL_TYPE_ANY},
                     mood = {
                         .kind = SQL_TYPE_ENUM, .labels = (const char *[]){"sad", "ok"}, .label_count = 2};

static void reads_engines_and_users_forms(void **state G_GNUC_UNUSED)
{
    static const struct {
        const SqlType *type;
        const char *text, *shown; /* NULL: refused */
    } cases[] = {
        {&integer, "-9223372036854775808", "-9223372036854775808"},
        {&integer, "18446744073709551615", "18446744073709551615"},
        {&integer, "+007", "7"},
        {&integer, "1e3", "1000"},
        {&integer, "2.0", "2"},
        {&integer, "2.5", NULL},
        {&integer, "", NULL},
        {&integer, "-", NULL},
        {&integer, "1x", NULL},
        {&decimal, "-.50", "-0.50"},
        {&decimal, "1.50000000000000000000", "1.5"},
        {&decimal, "25e-3", "0.025"},
        {&decimal, "NaN", NULL},
        {&decimal, ".", NULL},
        {&money, "-$1,234.50", "-1234.50"},
        {&real, "1e+20", "1e+20"},
        {&real, "-Infinity", "-Infinity"},
        {&boolean, "Yes", "1"},
        {&boolean, "f", "0"},
        {&boolean, "2", NULL},
        {&date, "2024-02-29", "2024-02-29"},
        {&date, "2023-02-29", NULL},
        {&date, "0000-00-00", NULL},
        {&date, "2024-01-01 10:00", NULL},
        {&date, "infinity", NULL},
        {&time_of_day, "9:30", "09:30:00"},
        {&time_of_day, "00:30:00+01", "23:30:00"},
        {&time_of_day, "25:00:00", NULL},
        {&timestamp, "2024-01-01", "2024-01-01 00:00:00"},
        {&timestamp, "2024-01-01T00:30:00.25+01:00", "2023-12-31 23:30:00.25"},
        {&timestamp, "2024-01-01 10:00:00Z", "2024-01-01 10:00:00"},
        {&timestamp, "0044-03-15 00:00:00 BC", NULL},
        {&timestamp, "0001-01-01 00:00+01", NULL},
        {&interval, "1 day -01:00:00", "23:00:00"},
        {&interval, "1.5 hours ago", "-01:30:00"},
        {&interval, "1 mon", NULL},
        {&interval, "", NULL},
        {&interval, "999999999999 days", NULL},
        {&uuid, "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
        {&uuid, "a0eebc99", NULL},
        {&binary, "0x00Ff", "\\x00ff"},
        {&binary, "ab", "\\x6162"},
        {&binary, "\\x0", NULL},
        {&binary, "\\xzz", NULL},
        {&mood, "ok", "ok"},
        {&mood, "o", NULL},
        {&any, "1.50", "1.50"},
        {&any, "1st", "1st"},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SqlValue value;
        size_t length = strlen(cases[i].text);
        g_autofree char *unterminated = g_memdup2(cases[i].text, MAX(length, 1));
        g_autoptr(GString) shown = g_string_new(NULL);
        if (sql_value_parse(cases[i].type, unterminated, length, &arena, &value))
            sql_append_display(shown, &value);
        if (strcmp(shown->str, cases[i].shown ? cases[i].shown : "") != 0)
            fail_msg("'%s' was read as '%s'", cases[i].text, shown->str);
    }
}

static void reads_back_what_is_written(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    uint64_t random = 1;
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = random_next(&random);
        int64_t number = (int64_t)bits >> bits % 64;
        int64_t day = SQL_FIRST_DAY + (int64_t)random_below(bits, SQL_LAST_DAY - SQL_FIRST_DAY + 1);
        const SqlType *types[] = {&integer, &decimal, &real, &date, &timestamp, &interval};
        SqlValue values[] = {sql_int(number),
                             sql_decimal(number, i % 19),
                             sql_real((double)number / 977),
                             sql_counted(SQL_DATE, day),
                             sql_counted(SQL_TIMESTAMP, day * SQL_DAY + (int64_t)(bits % SQL_DAY)),
                             sql_counted(SQL_INTERVAL, number / 8)};
        for (size_t k = 0; k < G_N_ELEMENTS(types); k++) {
            char text[SQL_SCALAR_ROOM];
            SqlValue read;
            assert_true(sql_value_parse(types[k], text, (size_t)(sql_write_scalar(text, &values[k]) - text),
                                        &arena, &read));
            assert_int_equal(sql_value_compare(&read, &values[k]), 0);
        }
    }
}

static SqlValue long_number(const char *digits)
{
    return sql_bytes(SQL_NUMBER, digits, strlen(digits));
}

static void orders_all_kinds(void **state G_GNUC_UNUSED)
{
    SqlValue ascending[] = {sql_null(),
                            sql_real(-1e30),
                            long_number("-99999999999999999999"),
                            sql_int(INT64_MIN),
                            sql_decimal(-5, 1),
                            sql_counted(SQL_BOOL, 0),
                            long_number("0.0000000000000000000001"),
                            sql_decimal(1, 18),
                            sql_real(0.5),
                            sql_int(1),
                            sql_real(0x1p53),
                            sql_int((INT64_C(1) << 53) + 1),
                            sql_int(INT64_MAX),
                            sql_real(0x1p63),
                            long_number("18446744073709551615"),
                            sql_counted(SQL_TIMESTAMP, SQL_DAY - 1),
                            sql_counted(SQL_DATE, 1),
                            sql_counted(SQL_TIME, 0),
                            sql_counted(SQL_INTERVAL, -1),
                            sql_text(""),
                            sql_text("B"),
                            sql_text("a"),
                            sql_text("ab"),
                            sql_text("é"),
                            sql_bytes(SQL_BLOB, "", 0)};
    for (int i = 0; i < (int)G_N_ELEMENTS(ascending); i++)
        for (int k = 0; k < (int)G_N_ELEMENTS(ascending); k++)
            assert_int_equal(sql_value_compare(&ascending[i], &ascending[k]), (i > k) - (i < k));
    SqlValue tenths[] = {sql_decimal(1, 1), sql_decimal(100, 3), sql_real(0.1),
                         long_number("0.1000000000000000000000")};
    for (size_t i = 0; i < G_N_ELEMENTS(tenths); i++)
        assert_int_equal(sql_value_compare(&tenths[i], &tenths[(i + 1) % G_N_ELEMENTS(tenths)]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_engines_and_users_forms),
                                       cmocka_unit_test(reads_back_what_is_written),
                                       cmocka_unit_test(orders_all_kinds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
