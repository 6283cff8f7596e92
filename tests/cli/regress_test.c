/* reduce, prioritize and score, as users run them. */
#include "support/cli.h"

#define PYTHON "/usr/bin/python3"

static const char slides[] = "\xef\xbb\xbfT1\t5\tR1 R2\r\n\r\nT2\t10\tR1 R2 R3 R4 R1\r\nT3\t4\tR1  R3 R5";

static const char *out_of(Cli *cli, const char *arguments)
{
    return cli_run(cli, 0, "%s", arguments)->out->str;
}

/* Runs a script in the folder, with the built programs at hand. It lasts until the next call. */
static const char *shell(Cli *cli, const char *script)
{
    static char output[8192];
    g_autofree char *path = g_strconcat("PATH=" BUILD_DIR ":", g_getenv("PATH"), NULL);
    ProcessSpec spec = {(const char *[]){"sh", "-ec", script, NULL},
                        (const char *[]){path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "GIT_DIR",
                                         "GIT_INDEX_FILE", "GIT_CONFIG_GLOBAL=/dev/null", NULL},
                        cli_path(cli, ".")};
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&spec, &result, NULL));
    if (result.status)
        fail_msg("%s\n%s%s", script, result.out->str, result.err->str);
    g_strlcpy(output, result.out->str, sizeof output);
    return output;
}

static void the_slides_table_is_reproduced(void **state)
{
    /* They misprint 7/15 as .4557. */
    static const char *const rows[][2] = {
        {"T1\nT2\nT3", "CE 0.378947, CEu 0.400000"}, {"T1\nT3\nT2", "CE 0.505263, CEu 0.400000"},
        {"T2\nT1\nT3", "CE 0.378947, CEu 0.533333"}, {"T2\nT3\nT1", "CE 0.431579, CEu 0.600000"},
        {"T3\nT1\nT2", "CE 0.578947, CEu 0.466667"}, {"T3\nT2\nT1", "CE 0.578947, CEu 0.533333"},
    };
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "m.tsv", slides);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        cli_write(cli, "order", rows[i][0]);
        assert_contains(out_of(cli, "score m.tsv order"), rows[i][1]);
    }
    cli_write(cli, "faults", "T1\t1\tlate\nT3\t1\tearly\nT9\t1\tunseen\n");
    assert_contains(out_of(cli, "score m.tsv order --faults faults --json"), "\"apfd\": 0.5}");
    const ProcessResult *reduced = cli_run(cli, 0, "reduce m.tsv --faults faults");
    assert_string_equal(reduced->out->str, "T2\nT3\n");
    assert_string_equal(reduced->err->str,
                        "note: tests of --faults that are not among these, and do not count: 1, such as T9\n"
                        "2 of 3 tests, cost 14 of 19, 5 of 5 requirements, 1 of 2 faults\nproven optimal\n");
    assert_string_equal(out_of(cli, "prioritize m.tsv"), "T3\nT1\nT2\n");
    assert_string_equal(out_of(cli, "prioritize m.tsv --budget 14"), "T3\nT2\n");
    assert_string_equal(out_of(cli, "prioritize m.tsv --budget 1"), "");
    cli_set_input(cli, "a\t1\t1 2\nb\t1\t1\nc\t1\t1\nd\t1\t3\ne\t2\t2\nf\t0\n");
    assert_string_equal(out_of(cli, "prioritize -"), "a\nd\nb\ne\nc\nf\n");
    cli_write(cli, "m.tsv",
              "never\t1e15\t1\nbig\t3.9\t1 2 4 5\nleft\t3\t1 2 3\nright\t3\t4 5 6\n"
              "x\t1.2\t3\ny\t1.2\t6\n");
    assert_string_equal(out_of(cli, "reduce m.tsv"), "left\nright\n");
}

static void classic_methods_differ(void **state)
{
    static const char *const rows[][2] = {
        {"greedy --by coverage", "big\nleft\nright\n"},
        {"greedy --by cost", "big\nleft\nright\ncheap\n"},
        {"2-optimal --by coverage", "left\nright\n"},
        {"hgs", "left\nright\n"},
        {"delayed-greedy", "left\nright\n"},
    };
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "m.tsv", "big\t2\t1 2 4 5\nleft\t3\t1 2 3\nright\t3\t4 5 6\ncheap\t1\t1\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(cli_run(cli, 0, "reduce m.tsv --method %s", rows[i][0])->out->str, rows[i][1]);
}

static void bad_input_names_its_cause(void **state)
{
    static const char *const rows[][3] = {
        {"a 1 x", "reduce bad", "bad:1: expected a name, a tab"},
        {"a\t1\tx\n\nb\t-1\tx", "reduce bad", "bad:3: the cost \"-1\""},
        {"a\tnan\tx", "prioritize bad", "is not a number"},
        {"a\t1\tx\na\t1\ty", "reduce bad", "\"a\" is there twice"},
        {"a\t1\tx\rb\t1\ty", "reduce bad", "carriage return"},
        {"\"a\"\t1\t\"x y\"", "reduce bad", "bad:1: the fields are in quotes"},
        {"\n", "reduce bad", "holds no test"},
        {"T1\nT4", "score m.tsv bad", "bad:2: \"T4\" is not a test"},
        {"T1\nT1", "score m.tsv bad", "twice"},
        {"t\t1\tf", "reduce m.tsv --faults bad", "names agree"},
        {"T1", "reduce --lcov bad", "not an LCOV tracefile"},
        {"<testsuite>", "reduce --lcov m.tsv --junit bad", "not JUnit XML"},
        {"", "reduce m.tsv --since HEAD", "need the recorded run"},
        {"", "reduce m.tsv --by cost", "--method"},
        {"", "reduce", "dbassay test"},
    };
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "m.tsv", slides);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        cli_write(cli, "bad", rows[i][0]);
        assert_contains(cli_run(cli, 2, "%s", rows[i][1])->err->str, rows[i][2]);
    }
}

static void imported_tests_go_back_to_their_runners(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "t/test_a.py",
              "import unittest\nclass A(unittest.TestCase):\n"
              "    def test_all(self): pass\n    def test_part(self): pass\n    def test_dark(self): pass\n");
    shell(cli, PYTHON " -m pytest -q --junit-xml results.xml");
    cli_write(cli, "lcov/test_all.info", "TN:\nSF:a.py\nDA:1,1\nDA:2,3,hash\nBRDA:2,0,0,1\nend_of_record\n");
    cli_write(cli, "lcov/rest.info",
              "TN:t_test_a_py__A__test_part\r\nSF:a.py\r\nFNDA:0,f\r\nDA:1,1\r\nDA:3,0\r\n"
              "BRDA:2,0,1,-\r\nend_of_record\r\n");
#define REDUCE "dbassay reduce --lcov lcov --junit results.xml "
    assert_string_equal(shell(cli, REDUCE "| sort"), "t.test_a.A.test_all\nt.test_a.A.test_dark\n");
    assert_contains(shell(cli, PYTHON " -m pytest $(" REDUCE "--format pytest)"), " 2 passed");
    assert_contains(shell(cli, PYTHON " -m unittest $(" REDUCE "--format unittest) 2>&1"), "Ran 2 tests");
    cli_write(cli, "m.tsv", "t/test_a.py::A::test_all\t1\tx\n");
    assert_string_equal(out_of(cli, "reduce m.tsv --format unittest"), "t.test_a.A.test_all\n");

    cli_write(cli, "CTestTestfile.cmake",
              "add_test(a+b true)\nadd_test(\"c (d)\" true)\nadd_test(a+bb false)\n");
    cli_write(cli, "m.tsv", "a+b\t1\tx\nc (d)\t1\ty\na+bb\t2\tx\n");
    assert_contains(shell(cli, "ctest -R \"$(dbassay reduce m.tsv --format ctest)\""),
                    "0 tests failed out of 2");
    shell(cli, "seq 9000 | sed 's/.*/t&\t1\t&/' >m.tsv");
    assert_string_equal(cli_run(cli, 2, "reduce m.tsv --format ctest")->out->str, "");

    cli_write(cli, "each/one/lcov.info", "SF:a.c\nFNA:0,1,f\n");
    cli_write(cli, "each/two/lcov.info", "SF:a.c\nFNA:0,0,f\nDA:1,1\n");
    cli_write(cli, "each/idle/lcov.info", "");
    assert_string_equal(out_of(cli, "reduce --lcov each"), "one\ntwo\n");
}

static void a_migration_selects_and_a_saved_order_lasts(void **state)
{
    static const char *const rows[][2] = {
        {"ALTER TABLE main.Orders DROP COLUMN \"note\";", "add\nnotes\nstar\n"},
        {"BEGIN; ALTER TABLE orders ADD tax numeric(5, 2); COMMIT", "add\nstar\n"},
        {"ALTER TABLE users RENAME name TO label", "names\n"},
        {"CREATE UNIQUE INDEX IF NOT EXISTS i ON users (name)", "names\n"},
        {"-- migrate:up\nCREATE TABLE tags (id int);\n-- migrate:down\nDROP TABLE users;", ""},
        {"DROP TABLE IF EXISTS tags, users", "names\n"},
        {"DROP INDEX i", "add\nnames\nnotes\nstar\ntotals\n"},
    };
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "dbassay.yaml", "schema: schema.sql\nrows: 5\n");
    cli_write(
        cli, "schema.sql",
        "CREATE TABLE users (name text); CREATE TABLE orders (total int NOT NULL, note text DEFAULT '')");
    cli_write(
        cli, "cases.yaml",
        "- {name: totals, sql: SELECT count(*) FROM orders WHERE total IS NULL, expect: {rows: [[0]]}}\n"
        "- {name: notes, sql: SELECT note FROM orders}\n- {name: star, sql: SELECT * FROM orders}\n"
        "- {name: add, sql: INSERT INTO orders (total) VALUES (1), mask: orders.*}\n"
        "- {name: names, sql: SELECT name FROM users}\n");
    cli_run(cli, 0, "test");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        cli_write(cli, "up.sql", rows[i][0]);
        assert_string_equal(shell(cli, "dbassay prioritize --migration up.sql >chosen; sort chosen"),
                            rows[i][1]);
    }
    assert_contains(out_of(cli, "reduce --requirements sql"), "totals\n");
    assert_contains(cli_run(cli, 2, "reduce --requirements mutant")->err->str, "it has sql");
    cli_run(cli, 0, "mutate --kinds sql");
    assert_contains(out_of(cli, "reduce --requirements mutant"), "totals\n");

    cli_write(cli, "order", "names\ngone\ntotals\nstar\n");
    assert_string_equal(shell(cli, "dbassay test --order order >log; dbassay report --matrix - | cut -f1"),
                        "notes\nadd\nnames\ntotals\nstar\n");
    assert_contains(cli_run(cli, 2, "test --tests order")->err->str, "no case named \"gone\"");
}

static void a_migration_selects_through_triggers_views_and_keys(void **state)
{
    static const char *const rows[][2] = {
        {"ALTER TABLE audit ADD at int NOT NULL", "leave\norder\n"},
        {"ALTER TABLE rates DROP COLUMN tax", "leave\norder\n"},
        {"DROP VIEW inner_view", "view\n"},
        {"ALTER TABLE tables ADD seats int", "checks\ngiven\n"},
        {"DELETE FROM users", "leave\norder\nview\n"},
        {"ALTER TABLE users ADD age int", "leave\n"},
        {"ALTER TABLE 'rates' RENAME TO x", "checks\ngiven\nleave\norder\nview\n"},
        {".read more.sql", "checks\ngiven\nleave\norder\nview\n"},
    };
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql",
              "CREATE TABLE users (id integer PRIMARY KEY); CREATE TABLE rates (tax int);"
              "CREATE TABLE orders (buyer int REFERENCES users ON DELETE CASCADE);"
              "CREATE TABLE audit (what text); CREATE TABLE tables (n int);"
              "CREATE VIEW inner_view AS SELECT buyer FROM orders;"
              "CREATE VIEW outer_view AS SELECT buyer FROM inner_view;"
              "CREATE TRIGGER a AFTER DELETE ON orders BEGIN INSERT INTO audit VALUES ('gone'); END;"
              "CREATE TRIGGER b AFTER INSERT ON orders BEGIN SELECT tax FROM rates; END;");
    cli_write(cli, "cases.yaml",
              "- {name: leave, sql: DELETE FROM users WHERE id < 0}\n"
              "- {name: order, sql: INSERT INTO orders SELECT 1 WHERE 0}\n"
              "- {name: view, sql: SELECT buyer FROM outer_view}\n"
              "- {name: given, sql: SELECT 1, given: {tables: [{n: 1}]}}\n"
              "- {name: checks, sql: SELECT 2, postconditions: SELECT n FROM tables WHERE n < 0}\n");
    cli_run(cli, 0, "test --schema schema.sql --rows 0");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        cli_write(cli, "up.sql", rows[i][0]);
        assert_string_equal(shell(cli, "dbassay prioritize --migration up.sql >chosen; sort chosen"),
                            rows[i][1]);
    }
}

static void new_tests_join_the_chosen_and_the_whole_run_lasts(void **state)
{
#define SUITE                                                                                                \
    "import sqlite3, unittest\ndb = sqlite3.connect(':memory:')\n"                                           \
    "db.executescript('''CREATE TABLE a (n); CREATE TABLE b (n); CREATE TABLE c (n); CREATE TABLE d (n);"    \
    "CREATE TRIGGER t AFTER DELETE ON a BEGIN DELETE FROM d; END; INSERT INTO c VALUES (1)''')\n"            \
    "class T(unittest.TestCase):\n    def test_a(self): db.execute('DELETE FROM a')\n"                       \
    "    def test_b(self): db.execute('SELECT n FROM b')\n"
#define CHOSEN                                                                                               \
    "dbassay test --order order --tests chosen -- " PYTHON                                                   \
    " -m unittest >log; dbassay report --matrix - | cut -f1"
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "test_x.py", SUITE);
    shell(cli, "dbassay test -- " PYTHON " -m unittest; dbassay prioritize >order");
    cli_write(cli, "test_x.py", SUITE "    def test_new(self): pass\n");
    cli_write(cli, "up.sql", "DROP TABLE d");
    assert_string_equal(shell(cli, "dbassay prioritize --migration up.sql >chosen;" CHOSEN),
                        "test_x.T.test_new\ntest_x.T.test_a\n");
    cli_write(cli, "up.sql", "DROP TABLE b");
    assert_string_equal(out_of(cli, "prioritize --migration up.sql"), "test_x.T.test_b\n");
    assert_string_equal(shell(cli, ": >chosen;" CHOSEN), "test_x.T.test_new\n");
    cli_write(cli, "up.sql", "DROP TABLE c");
    assert_string_equal(shell(cli, "dbassay prioritize --migration up.sql | sort"),
                        "test_x.T.test_a\ntest_x.T.test_b\n");
    shell(cli, "rm .dbassay/run.db.whole");
    assert_contains(cli_run(cli, 2, "prioritize --migration up.sql")->err->str, "whole suite");
}

static void changed_lines_select_their_tests(void **state)
{
    static const char *const rows[][2] = {
        {"", ""},
        {"s/n + 1/n + 2/", "up\n"},
        {"s/n - 1/n - 2/; s/n \\* 2/n * 3/", "down\ntwice\n"},
        {"/n + 1/a\\\nn++;", "down\nup\n"},
        {"s/return n + 1;/n++;\\\nreturn n;/", "down\nup\n"},
        {"s/LIMIT 5/LIMIT 6/", "down\ntwice\nup\n"},
    };
    if (!g_file_test(BUILD_DIR "/dbassay-cc", G_FILE_TEST_EXISTS))
        skip();
    g_autoptr(Cli) cli = cli_new();
    cli_write(
        cli, "app.c",
        "#include <stdlib.h>\n#define LIMIT 5\nstatic int step(int n)\n{\n    if (n < LIMIT)\n"
        "        return n + 1;\n    return n - 1;\n}\nstatic int twice(int n)\n{\n    return n * 2;\n}\n"
        "int main(int argc, char **argv)\n{\n    return !(argc > 2 ? twice : step)(atoi(argv[1]));\n}\n");
    cli_write(cli, "schema.sql", "CREATE TABLE t (n int)");
    cli_write(cli, "cases.yaml",
              "- {name: up, command: [./app, '1']}\n- {name: down, command: [./app, '9']}\n"
              "- {name: twice, command: [./app, '1', x]}\n");
    shell(cli, "git init -q; git add app.c; git -c user.name=a -c user.email=a@example.com commit -qm first;"
               "dbassay-cc app.c -o app; dbassay test --schema schema.sql");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        cli_write(cli, "edit", rows[i][0]);
        assert_string_equal(shell(cli, "git show HEAD:app.c | sed -f edit >app.c;"
                                       "dbassay prioritize --since HEAD >chosen; sort chosen"),
                            rows[i][1]);
    }
    assert_string_equal(shell(cli, "git checkout -q app.c; : >README.md; git add README.md;"
                                   "dbassay prioritize --since HEAD"),
                        "");
    assert_string_equal(shell(cli, "git add schema.sql; dbassay prioritize --since HEAD | sort"),
                        "down\ntwice\nup\n");
    assert_contains(cli_run(cli, 2, "prioritize --since nothing")->err->str, "no revision \"nothing\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slides_table_is_reproduced),
        cmocka_unit_test(classic_methods_differ),
        cmocka_unit_test(bad_input_names_its_cause),
        cmocka_unit_test(imported_tests_go_back_to_their_runners),
        cmocka_unit_test(a_migration_selects_and_a_saved_order_lasts),
        cmocka_unit_test(a_migration_selects_through_triggers_views_and_keys),
        cmocka_unit_test(new_tests_join_the_chosen_and_the_whole_run_lasts),
        cmocka_unit_test(changed_lines_select_their_tests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
