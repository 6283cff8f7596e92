#include "support/test.h"

#include "base/random.h"
#include "sql/calendar.h"

static void writes_numbers_as_printf_does(void **state G_GNUC_UNUSED)
{
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t number = i < 40 ? sql_powers_of_ten[i / 2] - i % 2 : random_at(1, i) >> i % 64;
        char ours[SQL_SCALAR_ROOM], expected[SQL_SCALAR_ROOM];
        *sql_write_unsigned(ours, number) = '\0';
        g_snprintf(expected, sizeof expected, "%" G_GUINT64_FORMAT, number);
        assert_string_equal(ours, expected);
        int width = 1 + (int)(i % 19);
        *sql_write_padded(ours, number % sql_powers_of_ten[width], width) = '\0';
        g_snprintf(expected, sizeof expected, "%0*" G_GUINT64_FORMAT, width,
                   number % sql_powers_of_ten[width]);
        assert_string_equal(ours, expected);
    }
}

static void counts_days_as_glib_does(void **state G_GNUC_UNUSED)
{
    for (int64_t day = SQL_FIRST_DAY; day <= SQL_LAST_DAY; day += day > -30000 && day < 50000 ? 1 : 37) {
        GDate expected = {0};
        g_date_set_julian(&expected, (guint32)(day - SQL_FIRST_DAY + 1));
        SqlCivilDate date = sql_civil_from_days(day);
        assert_int_equal(date.year, g_date_get_year(&expected));
        assert_int_equal(date.month, g_date_get_month(&expected));
        assert_int_equal(date.day, g_date_get_day(&expected));
        assert_int_equal(sql_days_from_civil(date), day);
        assert_int_equal(sql_days_in_month(date.year, date.month),
                         g_date_get_days_in_month(date.month, date.year));
    }
}

static void assert_literal(SqlDialect dialect, SqlValue value, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    sql_append_literal(out, dialect, &value);
    assert_string_equal(out->str, expected);
}

static void writes_literals(void **state G_GNUC_UNUSED)
{
    assert_literal(SQL_SQLITE, sql_null(), "NULL");
    assert_literal(SQL_SQLITE, sql_int(INT64_MIN), "-9223372036854775808");
    assert_literal(SQL_SQLITE, sql_decimal(-5, 2), "-0.05");
    assert_literal(SQL_SQLITE, sql_decimal(1205, 3), "1.205");
    assert_literal(SQL_SQLITE, sql_real(3), "3.0");
    assert_literal(SQL_SQLITE, sql_real(0.1 + 0.2), "0.30000000000000004");
    assert_literal(SQL_SQLITE, sql_counted(SQL_BOOL, 1), "1");
    assert_literal(SQL_POSTGRES, sql_counted(SQL_BOOL, 1), "true");
    assert_literal(SQL_POSTGRES, sql_counted(SQL_TIMESTAMP, -500000), "'1969-12-31 23:59:59.5'");
    assert_literal(SQL_POSTGRES, sql_counted(SQL_INTERVAL, -5 * SQL_DAY), "'-120:00:00'");
    assert_literal(SQL_POSTGRES, sql_text("it's \\"), "'it''s \\'");
    assert_literal(SQL_MARIADB, sql_bytes(SQL_TEXT, "'\\\r\0", 4), "'''\\\\\\r\\0'");
    assert_literal(SQL_SQLITE, sql_text("a\r"), "CAST(x'610d' AS TEXT)");
    assert_literal(SQL_POSTGRES, sql_bytes(SQL_BLOB, "\0\xff", 2), "'\\x00ff'");
    assert_literal(SQL_MYSQL, sql_bytes(SQL_BLOB, "\0\xff", 2), "x'00ff'");
}

static void quotes_names(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new(NULL);
    sql_append_name(out, SQL_POSTGRES, "a\"b`");
    sql_append_name(out, SQL_MYSQL, "a\"b`");
    assert_string_equal(out->str, "\"a\"\"b`\"`a\"b```");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(writes_numbers_as_printf_does),
                                       cmocka_unit_test(counts_days_as_glib_does),
                                       cmocka_unit_test(writes_literals), cmocka_unit_test(quotes_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
