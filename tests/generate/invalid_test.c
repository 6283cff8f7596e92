#include "support/database.h"
#include "support/scenario.h"

static const char SCHEMA[] =
    "CREATE TABLE teams (id INT NOT NULL, region INT NOT NULL, name VARCHAR(30) NOT NULL,"
    " PRIMARY KEY (id, region), UNIQUE (name));\n"
    "CREATE TABLE users (id INT NOT NULL, team INT NOT NULL, region INT NOT NULL, email VARCHAR(60) NOT NULL,"
    " role VARCHAR(9), age INT, price DECIMAL(6,2), lo INT, hi INT, size INT, mentor INT, born DATE,"
    " PRIMARY KEY (id), UNIQUE (team, email), UNIQUE (size, mentor),"
    " FOREIGN KEY (team, region) REFERENCES teams (id, region), FOREIGN KEY (mentor) REFERENCES users (id),"
    " CHECK (role IN ('a', 'b', 'c')), CHECK (age BETWEEN 13 AND 120), CHECK (price > 0), CHECK (lo <= hi),"
    " CHECK (length(email) <= 40 AND email LIKE '%@%'), CHECK (role <> 'a' OR age >= 18),"
    " CHECK (size IN (1, 5, 9)), CHECK (born >= '1900-01-01'));\n";

typedef struct {
    const char *from, *to;
} Mutant;

static const Mutant MUTANTS[] = {
    {"email VARCHAR(60) NOT NULL", "email VARCHAR(60)"},
    {", UNIQUE (name)", ""},
    {"UNIQUE (name)", "UNIQUE (name, region)"},
    {"UNIQUE (team, email)", "UNIQUE (team, email, role)"},
    {"UNIQUE (size, mentor)", "UNIQUE (size, mentor, team)"},
    {" FOREIGN KEY (team, region) REFERENCES teams (id, region),", ""},
    {" FOREIGN KEY (mentor) REFERENCES users (id),", ""},
    {"'b', 'c'", "'b', 'd'"},
    {"BETWEEN 13", "BETWEEN 12"},
    {"AND 120", "AND 121"},
    {"price > 0", "price >= 0"},
    {"lo <= hi", "lo <= hi + 1"},
    {"<= 40", "<= 41"},
    {" AND email LIKE '%@%'", ""},
    {"age >= 18", "age >= 17"},
    {"(1, 5, 9)", "(1, 5, 6, 9)"},
    {"1900-01-01", "1899-12-31"},
};

static const char *const DROP = "DROP TABLE users; DROP TABLE teams;";

/* The script, without the lines that are for the client alone. */
static char *script_for(SqlDialect dialect, const char *schema, const char *summary)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql", schema);
    const ProcessResult *result =
        cli_run(cli, 0, "generate schema.sql --invalid --engine %s -o test.sql", db_dialect_name(dialect));
    assert_contains(result->err->str, summary);
    g_autoptr(GRegex) commands = g_regex_new("^[.\\\\].*", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(commands, cli_read(cli, "test.sql"), -1, 0, "", 0, NULL);
}

static char *mutate(const char *schema, const Mutant *mutant)
{
    GString *text = g_string_new(schema);
    assert_int_equal(g_string_replace(text, mutant->from, mutant->to, 1), 1);
    return g_string_free(text, FALSE);
}

static void assert_kills(SqlDialect dialect, const char *schema, const char *summary, const Mutant *mutants,
                         size_t count)
{
    g_autofree char *script = script_for(dialect, schema, summary);
    g_autoptr(Db) db = open_scratch_with(dialect, schema);
    must_execute(db, script);
    assert_query(db, "SELECT (SELECT count(*) FROM users), count(*) FROM teams", "0|0");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *mutant = mutate(schema, &mutants[i]);
        g_autoptr(GError) error = NULL;
        must_execute(db, DROP);
        must_execute(db, mutant);
        if (db_execute(db, script, &error))
            fail_msg("%s survives as \"%s\"", mutants[i].from, mutants[i].to);
        if (!strstr(mutants[i].to, "'d'"))
            assert_contains(error->message, "FAILED: ");
        must_execute(db, "ROLLBACK");
    }
}

static void weaker_constraints_fail_the_script(void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++)
        assert_kills(dialect, SCHEMA, "Broke 22 of 22", MUTANTS, G_N_ELEMENTS(MUTANTS));
}

static void postgres_has_more_kinds(void **state)
{
    static const Mutant mutants[] = {
        {"VALUE < 10", "VALUE < 11"},
        {"lower(email)", "email"},
        {"WHERE level > 3", "WHERE level > 4"},
        {"WITH &&", "WITH ="},
        {" NULLS NOT DISTINCT", ""},
        {" MATCH FULL", ""},
        {"THEN b > 5", "THEN b > 4"},
        {"(note IS NULL) = (level IS NULL)", "note IS NULL OR level IS NOT NULL"},
    };
    assert_kills(SQL_POSTGRES,
                 "DROP DOMAIN IF EXISTS digit; CREATE DOMAIN digit AS int CHECK (VALUE < 10);"
                 "CREATE TABLE teams (a int, b int, UNIQUE NULLS NOT DISTINCT (a, b),"
                 " CHECK (CASE WHEN a = 1 THEN b > 5 ELSE true END));"
                 "CREATE TABLE users (email text, level digit, note text, stay int4range, a int, b int,"
                 " EXCLUDE USING gist (stay WITH &&), CHECK ((note IS NULL) = (level IS NULL)),"
                 " FOREIGN KEY (a, b) REFERENCES teams (a, b) MATCH FULL DEFERRABLE INITIALLY DEFERRED);"
                 "CREATE UNIQUE INDEX ON users (lower(email)) WHERE level > 3;",
                 "Broke 7 of 7", mutants, G_N_ELEMENTS(mutants));
}

static void it_says_what_cannot_be_broken_and_what_is_missing(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql",
              "CREATE TABLE users (id INTEGER PRIMARY KEY, age INT CONSTRAINT adult CHECK (age > 17)"
              " CONSTRAINT born CHECK (age > 0), nick TEXT, CONSTRAINT wide UNIQUE (id, nick));"
              "CREATE TABLE posts (user_id INT, slug TEXT);");
    const char *summary = cli_run(cli, 0, "generate schema.sql --invalid")->err->str;
    assert_contains(summary, "users: born: every row that breaks it also breaks adult");
    assert_contains(summary, "the rows that break it also break PRIMARY KEY (id)");
    assert_contains(summary, "posts.user_id: a foreign key to users (id)");
    assert_contains(summary, "posts.slug: a unique key");
    assert_contains(summary, "posts: a primary key");
    assert_contains(summary, "users.nick: NOT NULL");
    assert_contains(cli_run(cli, 0, "generate schema.sql --invalid --json -o t.sql")->out->str,
                    "\"kind\": \"check\"");
    assert_contains(cli_run(cli, 2, "generate schema.sql --invalid --replace")->err->str, "drop --replace");
}

static void equal_keys_and_full_tables_are_tested(void **state)
{
    static const Mutant mutants[] = {
        {"CREATE UNIQUE INDEX a ON users (n); CREATE UNIQUE INDEX b ON users (n);", ""},
        {"id INT UNIQUE", "id INT"},
    };
    assert_kills(SQL_SQLITE,
                 "CREATE TABLE teams (id INT UNIQUE NOT NULL CHECK (id = 1)); CREATE TABLE users (n INT);"
                 "CREATE UNIQUE INDEX a ON users (n); CREATE UNIQUE INDEX b ON users (n);",
                 "Broke 3 of 5", mutants, G_N_ELEMENTS(mutants));
    g_free(script_for(SQL_SQLITE,
                      "CREATE TABLE t (id INT UNIQUE NOT NULL CHECK (id = 1)); INSERT INTO t VALUES (1)",
                      "Broke 3 of 3"));
}

static void a_deep_chain_is_tested_to_its_end(void **state)
{
    g_autoptr(GString) schema = g_string_new("CREATE TABLE t0 (id INT UNIQUE);");
    for (int i = 1; i <= 20; i++)
        g_string_append_printf(
            schema, "CREATE TABLE t%d (id INT UNIQUE, up INT NOT NULL REFERENCES t%d (id));", i, i - 1);
    g_autofree char *script = script_for(SQL_SQLITE, schema->str, "Broke 61 of 61");
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, schema->str);
    must_execute(db, script);
    assert_query(db, "SELECT count(*) FROM t0", "0");
}

static void the_users_database_is_only_read(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    const char *path = sqlite_file_with(cli, "app.db", SCHEMA);
    cli_run(cli, 0, "generate --db app.db --rows 200");
    g_autofree char *before = NULL, *after = NULL;
    size_t size, later_size;
    assert_true(g_file_get_contents(path, &before, &size, NULL));
    assert_contains(cli_run(cli, 0, "generate --db app.db --invalid")->err->str, "Broke 22 of 22");
    assert_true(g_file_get_contents(path, &after, &later_size, NULL));
    assert_int_equal(size, later_size);
    assert_memory_equal(before, after, size);
}

static void an_orphan_is_found_beside_many_parents(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "app.db",
                     "CREATE TABLE p (id INT UNIQUE); CREATE TABLE c (p INT REFERENCES p (id));"
                     "WITH n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 5000)"
                     " INSERT INTO p SELECT i FROM n");
    assert_contains(cli_run(cli, 0, "generate --db app.db --invalid")->err->str, "Broke 2 of 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weaker_constraints_fail_the_script),
        cmocka_unit_test(postgres_has_more_kinds),
        cmocka_unit_test(it_says_what_cannot_be_broken_and_what_is_missing),
        cmocka_unit_test(equal_keys_and_full_tables_are_tested),
        cmocka_unit_test(a_deep_chain_is_tested_to_its_end),
        cmocka_unit_test(the_users_database_is_only_read),
        cmocka_unit_test(an_orphan_is_found_beside_many_parents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
