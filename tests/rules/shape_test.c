#include "rules/shape.h"
#include "support/test.h"

static Shape shape(SqlDialect dialect, const char *text)
{
    return shape_of(dialect, text, strlen(text), NULL);
}

static void texts_are_normalised(void **state)
{
    static const struct {
        SqlDialect dialect;
        const char *text, *normal;
    } cases[] = {
        {SQL_SQLITE, "select  a , count( * )\r\nFROM t -- why\n WHERE b=-1.5 AND c - 2 > :low;",
         "select a, count(*) FROM t WHERE b = ? AND c - ? > ?"},
        {SQL_SQLITE, "SELECT 1 FROM t WHERE a IN (1, 'x', ?, -4) AND (b, c) IN ((1, 2), (3, 4))",
         "SELECT ? FROM t WHERE a IN (?) AND (b, c) IN ((?, ?))"},
        {SQL_SQLITE, "SELECT a FROM t WHERE a NOT IN (1, 2, NULL) OR a IN () OR a IN (SELECT b, b FROM u)",
         "SELECT a FROM t WHERE a NOT IN (?, NULL) OR a IN () OR a IN (SELECT b, b FROM u)"},
        {SQL_SQLITE, "SELECT a, 5 FROM t GROUP BY 1, 2 ORDER BY 2 DESC, a + 1 LIMIT 3, 4",
         "SELECT a, ? FROM t GROUP BY 1, 2 ORDER BY 2 DESC, a + ? LIMIT ?, ?"},
        {SQL_POSTGRES,
         "INSERT INTO t (a, b) VALUES ($1::int, NULL), (2::int, true), (3::int, 'x') RETURNING a, a",
         "INSERT INTO t(a, b) VALUES (?::int, ?) RETURNING a, a"},
        {SQL_POSTGRES, "UPDATE t SET a = false WHERE b = ANY(ARRAY[1,2,3]) AND c IS NOT TRUE",
         "UPDATE t SET a = ? WHERE b = ANY(ARRAY[?]) AND c IS NOT TRUE"},
        {SQL_MARIADB, "INSERT INTO t VALUES (1, \"a\"), (2, 0x1f)", "INSERT INTO t VALUES (?, ?)"},
        {SQL_MYSQL, "INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = VALUES(a), b = VALUES(b)",
         "INSERT INTO t VALUES (?) ON DUPLICATE KEY UPDATE a = VALUES (a), b = VALUES (b)"},
        {SQL_POSTGRES, "ROLLBACK TO SAVEPOINT \"s1403_x7\"", "ROLLBACK TO SAVEPOINT ?"},
        {SQL_SQLITE, "release sp_2", "release ?"},
        {SQL_SQLITE, ")) values , ) 'open", ")) values,) 'open"},
    };
    g_autoptr(GString) normal = g_string_new("stale");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        shape_of(cases[i].dialect, cases[i].text, strlen(cases[i].text), normal);
        assert_string_equal(normal->str, cases[i].normal);
    }
}

static void keys_tell_shapes_apart(void **state)
{
    Shape first = shape(SQL_POSTGRES, "SELECT a FROM t WHERE b IN (1, 2)");
    Shape same = shape(SQL_POSTGRES, "select a\nfrom T /* hint */ where b in($1);");
    Shape other = shape(SQL_POSTGRES, "SELECT a FROM t WHERE c IN (1, 2)");
    assert_int_equal(strlen(first.key), SHAPE_KEY_SIZE - 1);
    assert_string_equal(first.key, same.key);
    assert_string_not_equal(first.key, other.key);
}

static void statements_are_classified(void **state)
{
    static const struct {
        SqlDialect dialect;
        const char *text, *expected;
    } cases[] = {
        {SQL_SQLITE, "(SELECT replace(a, 'x', 'y'), random FROM t);", "query read-only"},
        {SQL_POSTGRES, "SELECT pg_catalog.lower(a) FROM t FOR NO KEY UPDATE", "query read-only"},
        {SQL_SQLITE, "SELECT a FROM t ORDER BY RANDOM()", "query read-only volatile"},
        {SQL_MYSQL, "SELECT @n := @n + 1 FROM t", "query read-only volatile"},
        {SQL_MARIADB, "INSERT INTO t VALUES (NEXT VALUE FOR s)", "write volatile"},
        {SQL_POSTGRES, "SELECT pg_try_advisory_lock(1)", "other read-only volatile"},
        {SQL_POSTGRES, "WITH d AS (DELETE FROM t RETURNING a) SELECT a FROM d", "write"},
        {SQL_SQLITE, "WITH c AS (SELECT 1) UPDATE t SET a = 1", "write"},
        {SQL_POSTGRES, "SELECT a INTO u FROM t", "write"},
        {SQL_MYSQL, "replace into t values (1)", "write"},
        {SQL_MYSQL, "START TRANSACTION", "transaction"},
        {SQL_POSTGRES, "SET TIME ZONE 'UTC'", "other"},
        {SQL_SQLITE, "CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM u; END", "ddl"},
        {SQL_SQLITE, "SELECT name FROM sqlite_master", "catalog read-only"},
        {SQL_SQLITE, "PRAGMA foreign_keys = ON", "catalog"},
        {SQL_POSTGRES, "SELECT 1 FROM pg_catalog.pg_class c", "catalog read-only"},
        {SQL_MYSQL, "SELECT 1 FROM information_schema.tables", "catalog read-only"},
        {SQL_MYSQL, "SELECT 1 FROM pg_rated_films", "query read-only"},
        {SQL_POSTGRES, "INSERT INTO \"django_migrations\" (\"app\") VALUES ('a')", "catalog"},
        {SQL_POSTGRES, "UPDATE public.alembic_version SET version_num = 'a'", "catalog"},
        {SQL_SQLITE, "SELECT bird FROM migrations", "query read-only"},
        {SQL_POSTGRES, "SELECT a FROM t; DELETE FROM t", "other"},
        {SQL_SQLITE, "", "other"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Shape found = shape(cases[i].dialect, cases[i].text);
        g_autofree char *actual =
            g_strconcat(shape_class_name(found.kind), found.read_only ? " read-only" : "",
                        found.is_volatile ? " volatile" : "", NULL);
        if (strcmp(actual, cases[i].expected) != 0)
            fail_msg("%s: %s", cases[i].text, actual);
    }
}

static void deep_nesting_is_harmless(void **state)
{
    g_autofree char *open = g_strnfill(5000, '('), *close = g_strnfill(5000, ')');
    g_autofree char *text = g_strconcat("SELECT a FROM t WHERE a IN ", open, "1, 2", close, NULL);
    assert_int_equal(shape(SQL_SQLITE, text).kind, SHAPE_QUERY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_are_normalised), cmocka_unit_test(keys_tell_shapes_apart),
        cmocka_unit_test(statements_are_classified), cmocka_unit_test(deep_nesting_is_harmless)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
