#include "support/database.h"

#include "generate/given.h"

static const char SCHEMA[] =
    "CREATE TABLE teams (id INTEGER PRIMARY KEY, name VARCHAR(30) NOT NULL UNIQUE);"
    "CREATE TABLE users (id INTEGER PRIMARY KEY, team INT NOT NULL REFERENCES teams (id), email VARCHAR(60) "
    "NOT NULL UNIQUE,"
    " role VARCHAR(9) NOT NULL DEFAULT 'guest', age INT CHECK (age > 12), mentor INT REFERENCES users (id));"
    "CREATE TABLE cards (owner INT NOT NULL UNIQUE REFERENCES users (id), points INT NOT NULL);";

/* Gives `count` rows of the table whose column has that value. */
static bool give(Db *db, const char *table_name, const char *column_name, int64_t number, size_t count,
                 GString *script, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(DbSchema) schema = must_read_schema(db);
    const DbTable *table = must_find_table(schema, table_name);
    int column = db_table_find(table, column_name, NULL)->index;
    SqlValue value = sql_int(number);
    GivenRow row = {"here", table, {&column, 1}, &value};
    return db_begin(db, error) &&
           generate_given(db, schema, settings, (GivenRow[]){row, row, row}, count, script, error) &&
           db_commit(db, error);
}

static void rows_get_only_what_they_need(void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++) {
        g_autoptr(Db) db = open_scratch_with(dialect, SCHEMA);
        g_autoptr(GError) error = NULL;
        give(db, "cards", "points", 5, 3, NULL, &error);
        give(db, "cards", "owner", 77, 1, NULL, &error);
        assert_no_error(error);
        assert_query(
            db,
            "SELECT count(*), max(users.id), max(role), count(age), count(mentor), count(DISTINCT team)"
            " FROM cards JOIN users ON users.id = owner",
            "4|77|guest|0|0|1");
        assert_query(db, "SELECT count(*) FROM teams", "1");
    }
}

static void the_script_adds_the_same_rows(void **state)
{
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, SCHEMA);
    g_autoptr(Db) twin = open_scratch_with(SQL_SQLITE, SCHEMA);
    g_autoptr(GString) script = g_string_new(NULL);
    assert_true(give(db, "cards", "points", 5, 2, script, NULL));
    must_execute(twin, script->str);
    g_autofree char *rows = query_text(db, "SELECT * FROM cards, users, teams");
    assert_query(twin, "SELECT * FROM cards, users, teams", rows);
}

static void a_deep_chain_gets_every_ancestor(void **state)
{
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, "CREATE TABLE t0 (id INTEGER PRIMARY KEY)");
    for (int i = 1; i <= 40; i++) {
        g_autofree char *sql = g_strdup_printf(
            "CREATE TABLE t%d (id INTEGER PRIMARY KEY, up INT NOT NULL REFERENCES t%d)", i, i - 1);
        must_execute(db, sql);
    }
    assert_true(give(db, "t40", "id", 5, 1, NULL, NULL));
    assert_true(give(db, "t40", "up", 9, 1, NULL, NULL));
    assert_query(db, "SELECT (SELECT count(*) FROM t0), count(*), max(id) FROM t39", "1|2|9");
}

static void a_large_state_serves_as_parents(void **state)
{
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, SCHEMA);
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(GError) error = NULL;
    settings->rows = 3000;
    assert_true(generate_state(db, settings, NULL));
    give(db, "cards", "points", -1, 2, NULL, &error);
    give(db, "users", "team", 2999, 1, NULL, &error);
    assert_no_error(error);
    assert_query(db, "SELECT (SELECT count(*) FROM teams), (SELECT count(*) FROM users), count(*) FROM cards",
                 "3000|3003|3002");
    assert_false(give(db, "users", "age", 3, 1, NULL, &error));
    assert_contains(error->message, "here: this row cannot go into users");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_get_only_what_they_need),
        cmocka_unit_test(the_script_adds_the_same_rows),
        cmocka_unit_test(a_deep_chain_gets_every_ancestor),
        cmocka_unit_test(a_large_state_serves_as_parents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
