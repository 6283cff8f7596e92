/* Shards, merged, say what one process says. */
#include "support/scenario.h"

#include <stdio.h>

static const char COMPILER[] = BUILD_DIR "/dbassay-cc";

static Cli *project(void)
{
    Cli *cli = cli_new();
    sqlite_file_with(cli, "app.db",
                     "CREATE TABLE orders (id INTEGER PRIMARY KEY, total INT NOT NULL CHECK (total >= 0));"
                     "INSERT INTO orders VALUES (1, 5), (2, 50)");
    cli_write(cli, "dbassay.yaml", "db: app.db\njobs: 1\n");
    cli_write(cli, "cases.yaml",
              "- {name: a, sql: DELETE FROM orders WHERE id = 9}\n"
              "- {name: b, sql: SELECT id FROM orders WHERE total > 10, expect: {rows: [{id: 2}]}}\n"
              "- {name: c, sql: SELECT id FROM orders WHERE total > 5, expect: {rows: [{id: 2}]}}\n"
              "- {name: d, sql: 'INSERT INTO orders VALUES (4, -1)', expect: {error: CHECK}}\n");
    cli_set_variable(cli, "DATABASE_URL");
    return cli;
}

/* All that the run tells, less its times. */
static char *everything(Cli *cli, const char *more)
{
    g_autoptr(GRegex) times = g_regex_new("\"seconds\": [-+.e\\d]+|\t[-+.e\\d]+\t", 0, 0, NULL);
    const char *json =
        cli_run(cli, 0, "report --json --matrix m --uncovered u --tables-used w %s", more)->out->str;
    g_autofree char *all = g_strconcat(json, cli_read(cli, "m"), cli_read(cli, "u"), cli_read(cli, "w"),
                                       *more ? cli_read(cli, "more") : "", NULL);
    return g_regex_replace_literal(times, all, -1, 0, "", 0, NULL);
}

static void assert_shards_make_the_whole(Cli *cli, const char *command, const char *arguments, int status,
                                         const char *more)
{
    for (int i = 1; i <= 2; i++)
        cli_run(cli, i == 2 ? status : 0, "%s --shard %d/2 %s", command, i, arguments);
    cli_run(cli, status, "%s %s", command, arguments);
    g_autofree char *whole = everything(cli, more);
    assert_int_equal(remove(cli_path(cli, ".dbassay/run.db")), 0);
    cli_run(cli, status, "merge .dbassay/run-2-of-2.db .dbassay/run-1-of-2.db");
    g_autofree char *merged = everything(cli, more);
    assert_string_equal(merged, whole);
}

static void cases_and_their_mutants(void **state)
{
    g_autoptr(Cli) cli = project();
    bool has_c = g_file_test(COMPILER, G_FILE_TEST_EXISTS);
    if (has_c) {
        cli_write(cli, "few.c",
                  "int main(int count, char **words)\n{\n    if (count > 1)\n        return 1;\n"
                  "    return 0;\n}\n");
        g_auto(ProcessResult) built = {0};
        ProcessSpec compiler = {(const char *[]){COMPILER, "few.c", "-o", "few", NULL},
                                .folder = cli_path(cli, ".")};
        assert_true(process_run(&compiler, &built, NULL) && built.status == 0);
        cli_write(cli, "cases/c.yaml",
                  "- {name: none, command: [../few]}\n"
                  "- {name: one, command: [../few, x], expect: {exit: 1}}\n");
    }
    assert_shards_make_the_whole(cli, "test", "", 0, has_c ? "--lcov more" : "");
    assert_shards_make_the_whole(cli, "mutate", "--all-killers --show 0 --sample 12", 0, "--survivors more");
    assert_contains(
        cli_run(cli, 1, "merge .dbassay/run-1-of-2.db .dbassay/run-2-of-2.db --min 100")->err->str,
        "mutation score");
    cli_run(cli, 0, "test --shard 2/2");
    assert_contains(cli_run(cli, 2, "merge .dbassay/run-1-of-2.db .dbassay/run-2-of-2.db")->err->str,
                    "run-1-of-2.db is a shard of \"mutate\"");
}

static void suites_are_divided(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "t/1.sh", "sqlite3 app.db 'SELECT id FROM orders WHERE total > 99'");
    cli_write(cli, "t/2.sh", "sqlite3 app.db 'SELECT id FROM orders WHERE total > 1'");
    cli_write(cli, "t/3.sh", "exit 0");
    assert_shards_make_the_whole(cli, "test", "--each 't/*.sh' -- sh", 0, "");
    assert_contains(cli_run(cli, 2, "test --shard 1/4 --each 't/*.sh' -- sh")->err->str, "only 3 tests");
    cli_write(cli, "test_it.py",
              "import sqlite3, unittest\ndb = sqlite3.connect('app.db')\n"
              "db.execute('SELECT count(*) FROM orders')\nclass T(unittest.TestCase):\n"
              "    def test_a(self): db.execute('SELECT id FROM orders WHERE total = 5')\n"
              "    def test_b(self): self.fail('no')\n    def test_c(self): pass\n");
    assert_shards_make_the_whole(cli, "test", "-- /usr/bin/python3 -m unittest", 1, "");
}

static void assert_refused(Cli *cli, const char *others, const char *why)
{
    assert_contains(cli_run(cli, 2, "merge .dbassay/run-1-of-2.db %s", others)->err->str, why);
    assert_false(cli_exists(cli, ".dbassay/run.db"));
}

static void shards_that_make_no_whole_are_refused(void **state)
{
    g_autoptr(Cli) cli = project();
    const char *second = ".dbassay/run-2-of-2.db";
    assert_contains(cli_run(cli, 2, "test --shard 1/2 --accept")->err->str, "without --shard");
    assert_contains(cli_run(cli, 0, "test --shard 1/2 --min 100")->err->str, "left to \"dbassay merge\"");
    assert_refused(cli, "", "a shard is missing: 2/2");
    assert_refused(cli, ".dbassay/run-1-of-2.db", "shard 1/2 is given twice");
    assert_refused(cli, "app.db", "not a recorded run");
    cli_run(cli, 0, "test --shard 2/3");
    assert_refused(cli, ".dbassay/run-2-of-3.db", "one of 3");
    cli_run(cli, 0, "test --shard 2/2 --no-rules");
    assert_refused(cli, second, "differ in the options");
    sqlite_file_with(cli, "app.db", "CREATE TABLE more (id INT)");
    cli_run(cli, 0, "test --shard 2/2");
    assert_refused(cli, second, "differ in the schema");
    cli_write(cli, "cases.yaml", "- {name: a, sql: SELECT 1}\n- {name: b, sql: SELECT 2}\n");
    cli_run(cli, 0, "test --shard 2/2");
    assert_refused(cli, second, "differ in cases.yaml");
    cli_run(cli, 2, "test --shard 2/2 missing.yaml");
    assert_refused(cli, second, "there is no recorded run");
    for (int i = 1; i <= 2; i++)
        cli_run(cli, 0, "test --shard %d/2 -- sqlite3 app.db 'SELECT * FROM orders'", i);
    assert_refused(cli, second, "the test \"sqlite3\" is in both");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_and_their_mutants),
        cmocka_unit_test(suites_are_divided),
        cmocka_unit_test(shards_that_make_no_whole_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
