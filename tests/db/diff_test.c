/* Row diffs on every engine, seen through their text. */
#include "check/row_diff.h"
#include "db/diff.h"
#include "support/database.h"

static void assert_diff(Db *a, const char *name_a, Db *b, const char *name_b, const char *expected)
{
    g_autoptr(DbSchema) schema_a = must_read_schema(a), schema_b = must_read_schema(b);
    g_autoptr(RowDiff) diff = row_diff_new(10);
    g_autoptr(GError) error = NULL;
    db_diff_table(a, name_a ? must_find_table(schema_a, name_a) : NULL, b,
                  name_b ? must_find_table(schema_b, name_b) : NULL, row_diff_add, diff, &error);
    assert_no_error(error);
    g_autoptr(GString) text = g_string_new(NULL);
    row_diff_take(diff, "", text);
    assert_string_equal(text->str, expected);
}

/* One connection holds both sides, which spares a second server. */
static void assert_common_cases(Db *db)
{
    must_execute(db, "CREATE TABLE k1 (id varchar(9) PRIMARY KEY, v varchar(9));"
                     "CREATE TABLE k2 (v varchar(9), id varchar(9) PRIMARY KEY, extra int);"
                     "INSERT INTO k1 VALUES ('a', NULL), ('B', 'x'), ('c', ''), ('d', 'x');"
                     "INSERT INTO k2 VALUES ('x', 'D', 1), (NULL, 'c', 2), ('x ', 'B', 3), (NULL, 'a', 4);"
                     "CREATE TABLE m1 (n int); INSERT INTO m1 VALUES (1), (NULL), (1), (2), (1);"
                     "CREATE TABLE m2 (n int); INSERT INTO m2 VALUES (2), (NULL), (1), (NULL)");
    assert_diff(
        db, "k1", db, "k2",
        "k2: 1 inserted, 1 deleted, 2 updated\n  ~ id='B': v 'x' -> 'x '\n  + v='x', id='D', extra=1\n"
        "  ~ id='c': v '' -> NULL\n  - v='x', id='d', extra=NULL\n");
    assert_diff(db, "m1", db, "m2", "m2: 1 inserted, 2 deleted\n  + n=NULL\n  - n=1\n  - n=1\n");
    assert_diff(db, "m1", db, "m1", "");
    assert_diff(db, NULL, db, "m2", "m2: 4 inserted\n  + n=NULL\n  + n=NULL\n  + n=1\n  + n=2\n");
    assert_diff(db, "m2", db, NULL, "m2: 4 deleted\n  - n=NULL\n  - n=NULL\n  - n=1\n  - n=2\n");
}

static void tells_storage_classes_apart(void **state)
{
    (void)state;
    g_autoptr(Db) a = open_scratch_with(
        SQL_SQLITE, "CREATE TABLE t (id INTEGER PRIMARY KEY, v); CREATE TABLE n (k TEXT PRIMARY KEY, v);"
                    "INSERT INTO t VALUES (-1, 1), (2, 'a'), (3, 0.1 + 0.2), (4, x'00'), (5, 5);"
                    "INSERT INTO n VALUES (NULL, 1), (NULL, 2)");
    g_autoptr(Db) b = open_scratch_with(
        SQL_SQLITE, "CREATE TABLE t (id INTEGER PRIMARY KEY, v); CREATE TABLE n (k TEXT PRIMARY KEY, v);"
                    "INSERT INTO t VALUES (-1, 1.0), (2, x'61'), (3, 0.3), (4, x'0000'), (6, 5);"
                    "INSERT INTO n VALUES (NULL, 2), (NULL, 3)");
    assert_diff(a, "t", b, "t",
                "t: 1 inserted, 1 deleted, 4 updated\n  ~ id=-1: v 1 -> 1.0\n  ~ id=2: v 'a' -> x'61'\n"
                "  ~ id=3: v 0.30000000000000004 -> 0.3\n  ~ id=4: v x'00' -> x'0000'\n  - id=5, v=5\n"
                "  + id=6, v=5\n");
    assert_diff(a, "n", b, "n", "n: 1 inserted, 1 deleted\n  - k=NULL, v=1\n  + k=NULL, v=3\n");
    assert_common_cases(a);
}

static void is_exact_on_postgres(void **state)
{
    (void)state;
    g_autoptr(Db) db = open_scratch_with(
        SQL_POSTGRES,
        "CREATE TABLE a (id date PRIMARY KEY, n numeric, f float8, j json); CREATE TABLE b (LIKE a "
        "INCLUDING ALL); INSERT INTO a VALUES ('-infinity', 1.0, 'NaN', '{}'),"
        " ('2020-01-01', 0.1234567890123456789012345, 0.3, '[]');"
        "INSERT INTO b VALUES ('-infinity', 1.00, 'NaN', '{}'),"
        " ('2020-01-01', 0.1234567890123456789012346, 0.30000000000000004, '[]')");
    assert_diff(
        db, "a", db, "b",
        "b: 2 updated\n  ~ id=2020-01-01: n 0.1234567890123456789012345 -> 0.1234567890123456789012346,"
        " f 0.3 -> 0.30000000000000004\n  ~ id='-infinity': n 1.0 -> 1.00\n");
    must_execute(db, "CREATE TABLE days (id int PRIMARY KEY, i interval, t timetz); CREATE TABLE hours (LIKE "
                     "days INCLUDING ALL);"
                     "INSERT INTO days VALUES (1, '1 day', '10:00+02'); INSERT INTO hours VALUES (1, '24 "
                     "hours', '08:00+00')");
    assert_diff(db, "days", db, "hours",
                "hours: 1 updated\n  ~ id=1: i '1 day' -> 24:00:00, t '10:00:00+02' -> 08:00:00\n");
    assert_common_cases(db);
}

static void is_exact_on_mariadb(void **state)
{
    (void)state;
    g_autoptr(Db) db = open_scratch_with(
        SQL_MARIADB, "CREATE TABLE a (id bigint unsigned PRIMARY KEY, f float); CREATE TABLE b LIKE a;"
                     "INSERT INTO a VALUES (18446744073709551615, 16777214);"
                     "INSERT INTO b VALUES (18446744073709551615, 16777215)");
    assert_diff(db, "a", db, "b", "b: 1 updated\n  ~ id=18446744073709551615: f 16777214 -> 16777215\n");
    assert_common_cases(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_storage_classes_apart),
        cmocka_unit_test(is_exact_on_postgres),
        cmocka_unit_test(is_exact_on_mariadb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
