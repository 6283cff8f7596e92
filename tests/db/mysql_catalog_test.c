#include "support/database.h"
#include "support/mysql.h"

static bool on_mariadb(void **state)
{
    return test_mysql_dialect(*state) == SQL_MARIADB;
}

static DbSchema *schema_at(const char *url)
{
    g_autoptr(Db) db = test_mysql_open(url, DB_READ);
    return must_read_schema(db);
}

static DbSchema *schema_of(void **state, const char *sql)
{
    g_autofree char *url = test_mysql_database(*state, sql);
    return schema_at(url);
}

static const DbColumn *column(const DbSchema *schema, const char *name)
{
    const DbColumn *found = db_table_find(must_find_table(schema, "t"), name, NULL);
    assert_non_null(found);
    return found;
}

static void numbers_have_their_ranges(void **state)
{
    static const struct {
        const char *name;
        SqlTypeKind kind;
        int64_t min, max;
    } expected[] = {{"a", SQL_TYPE_INTEGER, -128, 127},
                    {"b", SQL_TYPE_INTEGER, 0, 16777215},
                    {"c", SQL_TYPE_INTEGER, INT64_MIN, INT64_MAX},
                    {"d", SQL_TYPE_INTEGER, 0, INT64_MAX},
                    {"e", SQL_TYPE_BOOLEAN, -128, 127},
                    {"f", SQL_TYPE_BOOLEAN, 0, 1},
                    {"g", SQL_TYPE_INTEGER, 0, 31},
                    {"h", SQL_TYPE_INTEGER, 1901, 2155},
                    {"i", SQL_TYPE_TIMESTAMP, SQL_SECOND, INT32_MAX * SQL_SECOND},
                    {"j", SQL_TYPE_DECIMAL, 0, 0},
                    {"k", SQL_TYPE_FLOAT, 0, 0}};
    g_autoptr(DbSchema) schema = schema_of(
        state, "CREATE TABLE t (a tinyint, b mediumint unsigned, c bigint, d serial, e bool, f bit(1),"
               " g bit(5), h year, i timestamp(3) NULL, j double(7, 2) unsigned, k float)");
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const SqlType *type = &column(schema, expected[i].name)->type;
        assert_int_equal(type->kind, expected[i].kind);
        assert_int_equal(type->min, expected[i].min);
        assert_int_equal(type->max, expected[i].max);
    }
    assert_true(column(schema, "d")->serial && column(schema, "d")->not_null);
    assert_int_equal(column(schema, "i")->type.precision, 3);
    const SqlType *fixed = &column(schema, "j")->type;
    assert_true(fixed->is_unsigned && fixed->precision == 7 && fixed->scale == 2);
}

static void texts_have_their_limits_and_labels(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state,
        "CREATE TABLE t (a char(3), b tinytext COLLATE utf8mb4_bin, c varchar(9) CHARSET latin1, d binary(4),"
        " e enum('it''s', 'a\\\\b', 'é,', '😀', ''), f set('x', 'y'), g json, h tinytext CHARSET utf16)");
    const SqlType *a = &column(schema, "a")->type, *b = &column(schema, "b")->type;
    assert_true(a->length == 3 && a->padded && a->ignores_case && !a->ascii_only && !a->length_in_bytes);
    assert_true(b->length == 255 && b->length_in_bytes && b->sorts_by_bytes && !b->ignores_case);
    assert_true(column(schema, "c")->type.ascii_only);
    assert_int_equal(column(schema, "d")->type.kind, SQL_TYPE_BINARY);
    assert_int_equal(column(schema, "d")->type.length, 4);
    static const char *const labels[] = {"it's", "a\\b", "é,", ""};
    assert_int_equal(column(schema, "e")->type.label_count, G_N_ELEMENTS(labels));
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        assert_string_equal(column(schema, "e")->type.labels[i], labels[i]);
    assert_int_equal(column(schema, "f")->type.kind, SQL_TYPE_SET);
    assert_int_equal(column(schema, "g")->type.kind, SQL_TYPE_JSON);
    assert_int_equal(column(schema, "h")->type.length, 63);
}

static void each_engine_has_features_of_its_own(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state, on_mariadb(state)
                   ? "CREATE SEQUENCE s; CREATE TABLE t (p point REF_SYSTEM_ID = 4326, u uuid, i inet6,"
                     " n int DEFAULT nextval(s), a date, b date, PERIOD FOR stay (a, b),"
                     " UNIQUE (n, stay WITHOUT OVERLAPS)) WITH SYSTEM VERSIONING"
                   : "CREATE TABLE t (p point SRID 4326, a varchar(9), UNIQUE ((lower(a))), CHECK (a > '') "
                     "NOT ENFORCED)");
    const DbTable *table = must_find_table(schema, "t");
    const DbKey *key = table->keys->pdata[0];
    assert_int_equal(schema->tables->len, 1);
    assert_string_equal(column(schema, "p")->type.shape, "point");
    assert_int_equal(column(schema, "p")->type.srid, 4326);
    assert_int_equal(key->part_count, 1);
    if (on_mariadb(state)) {
        assert_int_equal(column(schema, "u")->type.kind, SQL_TYPE_UUID);
        assert_string_equal(column(schema, "i")->type.name, "inet6");
        assert_string_equal(column(schema, "n")->sequence, "`s`");
    } else {
        assert_string_equal(key->parts[0].text, "lower(`a`)");
        assert_int_equal(table->checks->len, 0);
    }
}

static void expressions_read_back_as_sql(void **state)
{
    g_autofree char *url = test_mysql_database(
        *state, "CREATE TABLE t (`é` varchar(20) DEFAULT 'it''s\\\\', n varchar(5) DEFAULT 'NULL', plain int,"
                " x varchar(9) DEFAULT (concat('€', '''')), g varchar(30) AS (concat(`é`, '\\\\€')),"
                " CONSTRAINT c CHECK (`é` IN ('it''s\\\\', 'a\\n€')));"
                "INSERT INTO t () VALUES (); INSERT INTO t (`é`) VALUES ('a\\n€')");
    g_autoptr(Db) db = test_mysql_open(url, DB_READ);
    g_autoptr(DbSchema) schema = must_read_schema(db);
    const DbCheck *check = must_find_table(schema, "t")->checks->pdata[0];
    g_autofree char *query =
        g_strdup_printf("SELECT %s, %s, %s, g = %s, %s FROM t", column(schema, "é")->default_text,
                        column(schema, "n")->default_text, column(schema, "x")->default_text,
                        column(schema, "g")->generated_text, check->text);
    assert_query(db, query, "it's\\|NULL|€'|1|1\nit's\\|NULL|€'|1|1");
    assert_null(column(schema, "plain")->default_text);
    assert_non_null(check->expr);
}

static void keys_reach_any_column_and_database(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state,
        "/*!80400 SET restrict_fk_on_non_standard_key = 0 */;"
        "CREATE DATABASE far; CREATE TABLE far.p (id int PRIMARY KEY); CREATE TABLE far.unused (id int);"
        "CREATE TABLE p (a int, b int, KEY (b, a)); SET foreign_key_checks = 0;"
        "CREATE TABLE t (x int, y int, s varchar(30), PRIMARY KEY (y, x), UNIQUE KEY u (s(4)),"
        " CONSTRAINT f1 FOREIGN KEY (y, x) REFERENCES p (b, a) ON DELETE CASCADE,"
        " CONSTRAINT f2 FOREIGN KEY (x) REFERENCES far.p (id),"
        " CONSTRAINT f3 FOREIGN KEY (x) REFERENCES missing (id))");
    const DbTable *table = must_find_table(schema, "t");
    const DbKey *primary = db_table_primary_key(table), *unique = table->keys->pdata[1];
    assert_true(primary->part_count == 2 && primary->parts[0].column == 1);
    assert_true(unique->parts[0].prefix == 4 && unique->parts[0].ignores_case);
    DbForeignKey **keys = (DbForeignKey **)table->foreign_keys->pdata;
    assert_true(keys[0]->cascades && keys[0]->columns.at[0] == 1 && keys[0]->parent_columns.at[1] == 0);
    assert_string_equal(keys[1]->parent->sql_name, "`far`.`p`");
    assert_true(keys[1]->parent->bookkeeping && !keys[1]->cascades);
    assert_null(keys[2]->parent);
    assert_int_equal(schema->tables->len, 3);
}

/* A row passes the check exactly if the engine finds it a partition. */
static void partition_bounds_agree_with_the_engine(void **state)
{
    static const char *const ways[] = {
        "RANGE (a) (PARTITION p VALUES LESS THAN (1), PARTITION q VALUES LESS THAN (3))",
        "RANGE (year(d)) (PARTITION p VALUES LESS THAN (2020))",
        "RANGE (to_days(d)) (PARTITION p VALUES LESS THAN (to_days('2020-01-01')))",
        "RANGE (to_seconds(d)) (PARTITION p VALUES LESS THAN (to_seconds('2020-01-01 00:00:01')))",
        "RANGE COLUMNS (a, d) (PARTITION p VALUES LESS THAN (2, '2020-01-01'))",
        "RANGE COLUMNS (a, d) (PARTITION p VALUES LESS THAN (2, MAXVALUE))",
        "LIST (a) SUBPARTITION BY HASH (a) SUBPARTITIONS 2 (PARTITION p VALUES IN (1, 3))",
        "LIST (a) (PARTITION p VALUES IN (1), PARTITION q VALUES IN (3))",
        "LIST (a % 3) (PARTITION p VALUES IN (NULL, 1))",
        "LIST COLUMNS (a, d) (PARTITION p VALUES IN ((1, '2020-01-01'), (NULL, '2019-12-31')))"};
    static const char *const numbers[] = {"NULL", "1", "2", "3"};
    static const char *const dates[] = {"2019-12-31", "2020-01-01", "2020-01-02"};
    g_autofree char *url = test_mysql_database(*state, NULL);
    g_autoptr(Db) db = test_mysql_open(url, DB_WRITE);
    g_auto(Arena) arena = {0};
    for (size_t w = 0; w < G_N_ELEMENTS(ways); w++) {
        must_execute(
            db, arena_printf(&arena, "DROP TABLE IF EXISTS t; CREATE TABLE t (a int, d date) PARTITION BY %s",
                             ways[w]));
        g_autoptr(DbSchema) schema = must_read_schema(db);
        const DbCheck *check = must_find_table(schema, "t")->checks->pdata[0];
        assert_true(check->routes && check->expr);
        for (size_t i = 0; i < G_N_ELEMENTS(numbers) * G_N_ELEMENTS(dates); i++) {
            const char *row = arena_printf(&arena, "SELECT %s a, DATE '%s' d", numbers[i % 4], dates[i / 4]);
            bool taken = db_execute(db, arena_printf(&arena, "INSERT INTO t %s", row), NULL);
            assert_query(db, arena_printf(&arena, "SELECT (%s) IS NOT FALSE FROM (%s) r", check->text, row),
                         taken ? "1" : "0");
        }
    }
}

static void stored_programs_and_engines_are_known(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state, "CREATE TABLE t (a varchar(9)) PARTITION BY KEY (a); CREATE TABLE m (a int) ENGINE = MyISAM;"
               "CREATE TRIGGER tr BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 'it''s\\\\';"
               "CREATE FUNCTION f() RETURNS int DETERMINISTIC RETURN 7; CREATE VIEW v AS SELECT a FROM m");
    const DbTable *table = must_find_table(schema, "t");
    const DbTrigger *trigger = table->triggers->pdata[0];
    assert_int_equal(trigger->events, DB_ON_INSERT);
    assert_string_equal(trigger->body, "SET NEW.a = 'it''s\\\\'");
    assert_true(!table->lacks_rollback && table->checks->len == 0 && !table->unfillable);
    assert_true(must_find_table(schema, "m")->lacks_rollback);
    assert_string_equal(g_hash_table_lookup(schema->routines, "f"), "RETURN 7");
    assert_contains(g_hash_table_lookup(schema->views, "v"), "`m`");
    assert_int_equal(schema->tables->len, 2);
}

static void a_limited_user_sees_what_binds_it(void **state)
{
    g_free(test_mysql_database(
        *state,
        "CREATE DATABASE limited; USE limited; CREATE TABLE p (id int PRIMARY KEY); CREATE USER u@localhost;"
        "CREATE TABLE t (a int CHECK (a > 0), b int, FOREIGN KEY (a) REFERENCES p (id));"
        "CREATE TABLE c (a int, b int); GRANT SELECT ON limited.* TO u@localhost;"
        "GRANT INSERT ON t TO u@localhost; GRANT INSERT (a) ON c TO u@localhost"));
    g_autofree char *url = test_mysql_url(*state, "u", "limited");
    g_autoptr(DbSchema) schema = schema_at(url);
    const DbTable *table = must_find_table(schema, "t"), *partly = must_find_table(schema, "c");
    assert_contains(must_find_table(schema, "p")->unfillable, "GRANT INSERT ON `p`");
    assert_null(table->unfillable);
    assert_int_equal(table->checks->len, 1);
    assert_int_equal(table->foreign_keys->len, 1);
    assert_true(!partly->unfillable && !partly->columns[0].engine_fills && partly->columns[1].engine_fills);
}

static void note_kinds(const SqlValue *row, size_t count, void *kinds)
{
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)kinds)[i] = row[i].kind;
}

static void results_have_their_types_kinds(void **state)
{
    static const uint8_t expected[] = {SQL_BOOL,      SQL_INT,  SQL_INT,  SQL_NUMBER, SQL_DECIMAL, SQL_DATE,
                                       SQL_TIMESTAMP, SQL_TEXT, SQL_BLOB, SQL_TEXT,   SQL_TEXT,    SQL_NULL};
    g_autofree char *url = test_mysql_database(
        *state,
        "CREATE TABLE t (a bool, b bool, c bit(9), d bigint unsigned, e decimal(5, 2), f date, g datetime,"
        " h date, i blob, j varchar(3) COLLATE utf8mb4_bin, k json, l int); SET sql_mode = '';"
        "INSERT INTO t VALUES (1, 5, 300, ~0, 1.5, '2020-02-29', '2020-02-29 01:02:03', 0, 'a', 'é', '1', "
        "NULL)");
    g_autoptr(Db) db = test_mysql_open(url, DB_READ);
    uint8_t kinds[sizeof expected];
    assert_true(db_query(db, "SELECT * FROM t", note_kinds, kinds, NULL));
    assert_memory_equal(kinds, expected, sizeof expected);
    assert_query(
        db, "SELECT * FROM t",
        "1|5|300|18446744073709551615|1.50|2020-02-29|2020-02-29 01:02:03|0000-00-00|\\x61|é|1|NULL");
    assert_false(db_execute(db, "DELETE FROM t", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_have_their_ranges),
                                       cmocka_unit_test(texts_have_their_limits_and_labels),
                                       cmocka_unit_test(each_engine_has_features_of_its_own),
                                       cmocka_unit_test(expressions_read_back_as_sql),
                                       cmocka_unit_test(keys_reach_any_column_and_database),
                                       cmocka_unit_test(partition_bounds_agree_with_the_engine),
                                       cmocka_unit_test(stored_programs_and_engines_are_known),
                                       cmocka_unit_test(a_limited_user_sees_what_binds_it),
                                       cmocka_unit_test(results_have_their_types_kinds)};
    return test_mysql_run(tests, G_N_ELEMENTS(tests));
}
