/* `test` and `report` as a user runs them, and the examples with faults planted in them. */
#include "support/cli.h"

#include <jansson.h>
#include <string.h>

static const char schema[] =
    "CREATE TABLE owner (id integer PRIMARY KEY, name varchar(20) NOT NULL);\n"
    "CREATE TABLE account (id integer PRIMARY KEY, owner integer NOT NULL, balance decimal(8, 2) NOT NULL,\n"
    "  opened date, seen integer, rate float(24), CONSTRAINT covered CHECK (balance >= 0), FOREIGN KEY "
    "(owner) REFERENCES "
    "owner (id));\n";

static Cli *project(const char *cases)
{
    Cli *cli = cli_new();
    cli_write(cli, "schema.sql", schema);
    cli_write(cli, "dbassay.yaml", "schema: schema.sql\nrows: 5\njobs: 2\n");
    cli_write(cli, "cases.yaml", cases);
    return cli;
}

static void assert_contains_all(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        assert_contains(text, *parts);
}

static const char sql_cases[] =
    "params: {id: 900}\n"
    "given:\n"
    "  - account: [{id: $id, owner: 901, balance: 10.5, opened: 2026-02-01, seen: 0}, {id: 902, balance: 1, "
    "seen: 0}]\n"
    "mask: seen\n"
    "cases:\n"
    "  - name: pays\n"
    "    sql: UPDATE account SET balance = balance - 0.25, seen = 1, rate = 0.1 WHERE id = :id\n"
    "    preconditions: EXISTS (SELECT 1 FROM owner WHERE id = 901)\n"
    "    postconditions: SELECT a.id FROM account a JOIN before.account b ON a.id = b.id WHERE a.balance > "
    "b.balance\n"
    "    invariants: (SELECT sum(balance) FROM before.account WHERE account.id = :id) = 10.5\n"
    "    expect: {changes: {account: {updated: {where: {id: $id}, set: {balance: 10.250, rate: 0.1}}}}}\n"
    "  - name: starts afresh\n"
    "    sql: SELECT id, balance, opened FROM account WHERE id >= :id ORDER BY id\n"
    "    expect: {rows: [[900, 10.5, 2026-02-01], {BALANCE: 1}]}\n"
    "  - {name: is refused, sql: UPDATE account SET balance = -1, expect: {error: covered}}\n"
    "  - {name: misspelt, sql: SELECT nmae FROM owner, expect: {error: true}}\n"
    "  - {name: alters, sql: CREATE TABLE extra (a integer), expect: {schema_changes: true}}\n"
    "  - {name: new rows, sql: 'SELECT id, balance, opened, seen FROM account WHERE id = :id'} # note\n"
    "  - {name: new refusal, sql: DELETE FROM owner WHERE id = 901}\n"
    "  - name: new changes\n"
    "    sql: INSERT INTO owner VALUES (903, 'it''s, 5'); DELETE FROM account WHERE id = :id\n";

static void check_engine(const char *engine, const char *odd_date, const char *endless)
{
    g_autofree char *cases = g_strdup_printf(
        "%s  - {name: endless, timeout: 200ms, sql: '%s'}\n"
        "  - {name: odd values, params: {day: '%s'}, given: {account: {id: 950, opened: $day, rate: 1e30}},\n"
        "     sql: SELECT 1 FROM account WHERE opened = :day AND rate > 1e29, expect: {rows: 1}}\n",
        sql_cases, endless, odd_date);
    g_autoptr(Cli) cli = project(cases);
    assert_contains_all(
        cli_run(cli, 1, "test --engine %s --accept", engine)->out->str,
        (const char *[]){"TIMED OUT endless", "9 passed, 1 timed out; new expectations written for 4", NULL});
    const char *accepted = cli_read(cli, "cases.yaml");
    assert_contains_all(accepted, (const char *[]){"opened: \"2026-02-01\"}]}} # note\n",
                                                   "- {id: 903, name: \"it's, 5\"}\n", NULL});
    assert_null(strstr(accepted, "dbassay"));
    if (g_str_equal(engine, "sqlite")) /* elsewhere it would cost another server */
        assert_contains(cli_run(cli, 0, "test -j1 -f new")->out->str, "3 passed (");
}

static void sql_cases_on_sqlite(void **state)
{
    check_engine("sqlite", "2026-02-01T10:00:00Z",
                 "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n");
}

static void sql_cases_on_postgres(void **state)
{
    check_engine("postgres", "infinity", "SELECT pg_sleep(600)");
}

static void sql_cases_on_mariadb(void **state)
{
    check_engine("mariadb", "0000-00-00", "SELECT sleep(600)");
}

static void each_failure_says_what_differs(void **state)
{
    static const char *const cases[][2] = {
        {"command: [printf, 'a\\nb\\nc\\n'], expect: {stdout: \"a\\nx\\nc\\n\"}",
         "line 2 (- expected, + actual):\n    - x\n    + b\n  rerun"},
        {"command: [printf, '\\33[2J'], expect: {stdout: {contains: z, matches: ^y$}}",
         "match \"^y$\"\n  stdout was:\n    \\x1b[2J\n"},
        {"command: [echo, '{\"b\": 1.0, \"a\": [90071992547409931]}'], expect: {stdout: {json: {a: "
         "[90071992547409930], b: 1}}}",
         "$.a[0]: expected 90071992547409930, got 90071992547409931"},
        {"command: [sh, -c, 'echo $A $(cat) >&2; exit 3'], env: {A: b}, stdin: c",
         "expected 0, got 3\n  stderr was:\n    b c\n"},
        {"command: [sh, -c, 'sleep 600 & wait'], timeout: 100ms", "time limit of 0.1 s"},
        {"command: ./missing", "cannot start ./missing"},
        {"sql: SELECT 1 AS a UNION SELECT 2 ORDER BY 1, expect: {rows: [2, 1]}", "another order, from row 1"},
        {"sql: SELECT NULL AS a, expect: {rows: [{a: 'NULL'}]}", "    - a='NULL'\n    + a=NULL\n"},
        {"sql: SELECT 1, expect: {error: true}", "but the statement succeeded"},
        {"sql: DELETE FROM acount, expect: {error: true}", "the statement is faulty"},
        {"sql: SELECT 1, postconditions: 'SELECT 1 FROM owner WHERE \"nmae\" = 1'", "no such column: nmae"},
        {"sql: SELECT 1, skip: False, expect: {rows: 2}", "expected 2, got 1"},
        {"sql: SELECT 1, mask: owner.*, expect: {changes: {owner: {inserted: 1}}}", "all of owner is masked"},
        {"sql: DELETE FROM account WHERE id = 1, mask: id, expect: {changes: {account: {deleted: {id: 2}}}}",
         "id: expected 2, got 1"},
        {"sql: UPDATE owner SET name = 'x' WHERE id = 1, mask: id,"
         " expect: {changes: {owner: {updated: {where: {id: 2}, set: {name: x}}}}}",
         "updated, but not expected"},
        {"sql: DROP TABLE account, expect: {changes: any}", "it changed the schema"},
        {"sql: 'UPDATE account SET seen = 1, balance = 2 WHERE id = 77', given: {account: {id: 77, balance: "
         "1, seen: 0}},"
         " expect: {changes: {account: {updated: {where: {id: 77}, set: {seen: 1}}}}}",
         "balance: expected 1, got 2"},
        {"sql: SELECT 1, given: {acount: {id: 1}}", "did you mean \"account\"?"},
        {"sql: SELECT 1, given: {account: {balance: -1}}", "no row can meet covered"},
        {"sql: SELECT 1, expect: {changes: {owner: {deleted: {nmae: x}}}}", "did you mean \"name\"?"},
        {"sql: SELECT 1, preconditions: NULL = 1", "a precondition does not hold"},
        {"sql: SELECT 1, invariants: SELECT id FROM owner", "in the starting state already"},
        {"sql: DELETE FROM account, expect: {changes: any}, invariants: EXISTS (SELECT 1 FROM account)",
         "account: 5 deleted"},
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_string_append_printf(text, "- {%s}\n", cases[i][0]);
    g_autoptr(Cli) cli = project(text->str);
    g_auto(GStrv) failures = g_strsplit(cli_run(cli, 1, "test")->out->str, "\n\n", -1);
    assert_int_equal(g_strv_length(failures), G_N_ELEMENTS(cases) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(failures[i], cases[i][1]);
}

static void checks_that_would_do_nothing_are_refused(void **state)
{
    g_autoptr(Cli) cli = project("- command: echo a | grep b\n");
    assert_contains(cli_run(cli, 2, "test")->err->str, "no shell");
    cli_write(cli, "cases.yaml", "- command: echo\n  expect:\n    stdout:\n      contains: #1\n");
    assert_contains(cli_run(cli, 2, "test")->err->str, "cases.yaml:4: \"contains\" needs a value");
    cli_write(cli, "cases.yaml", "- command: echo 'a | b' \\| \"c; > d\" x&y\n");
    cli_run(cli, 0, "test");
}

static void outputs_replace_no_file_of_the_user(void **state)
{
    static const char *const slips[] = {"inputs q.sql -o app.db",     "inputs q.sql -o ./q.sql",
                                        "inputs q.sql -o cases.yaml", "report --junit app.db",
                                        "generate -o schema.sql",     "report --matrix schema.sql"};
    g_autoptr(Cli) cli = project("- sql: SELECT 1\n");
    cli_write(cli, "q.sql", "SELECT 1 FROM owner WHERE id = ?");
    cli_run(cli, 0, "generate --db app.db");
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++)
        assert_contains(cli_run(cli, 2, "%s", slips[i])->err->str, "would replace");
    for (int again = 0; again < 2; again++)
        cli_run(cli, 0, "inputs q.sql --db app.db -o found.yaml");
}

static void a_case_that_reaches_the_real_database_stops_the_run(void **state)
{
    g_autoptr(Cli) cli = project("- command: [sh, -c, ': >> app.db']\n- sql: SELECT 1\n");
    cli_run(cli, 0, "generate --db app.db");
    assert_contains_all(cli_run(cli, 1, "test --db app.db -j1 --accept")->out->str,
                        (const char *[]){"your own database", "1 broken, 1 not run", NULL});
}

static void partial_rows_each_find_a_row_of_their_own(void **state)
{
    g_autoptr(Cli) cli = project("- sql: INSERT INTO owner VALUES (71, 'a'), (72, 'a')\n"
                                 "  expect: {changes: {owner: {inserted: [{name: a}, {id: 71}]}}}\n");
    assert_contains(cli_run(cli, 0, "test")->out->str, "1 passed");
}

static void selection_reruns_and_reports(void **state)
{
    g_autoptr(Cli) cli =
        project("- {name: one, sql: SELECT 1}\n- {name: \"it's <two>\", sql: DELETE FROM account}\n"
                "- {name: three, sql: SELECT 1, skip: later}\n- {name: four, sql: SELECT 1}\n");
    assert_contains(cli_run(cli, 2, "report")->err->str, "dbassay test");
    cli_run(cli, 0, "generate --db app.db");
    const char *out = cli_run(cli, 1, "test --db app.db -xj1")->out->str;
    assert_contains(out, "1 passed, 1 failed, 2 not run");
    const char *rerun = strstr(out, "rerun: dbassay ") + strlen("rerun: dbassay ");
    assert_contains_all(cli_run(cli, 1, "%.*s", (int)strcspn(rerun, "\n"), rerun)->out->str,
                        (const char *[]){"--db=app.db", "account: 5 deleted", "0 passed, 1 failed (", NULL});
    assert_contains(cli_run(cli, 0, "test --shard 1/2")->out->str, "1 passed, 1 skipped (");
    assert_contains(cli_run(cli, 0, "report --shard 1/2")->out->str, "Tests: 1 passed, 1 skipped\n");
    assert_contains(cli_run(cli, 0, "test -f 'O*E' -f =four")->out->str, "2 passed (");
    assert_contains(cli_run(cli, 2, "test -f fuor")->err->str, "did you mean \"four\"?");

    out = cli_run(cli, 1, "test --json")->out->str;
    json_auto_t *run = json_loads(out, 0, NULL);
    assert_int_equal(json_integer_value(json_object_get(run, "passed")), 2);
    assert_string_equal(
        json_string_value(json_object_get(json_array_get(json_object_get(run, "tests"), 1), "outcome")),
        "failed");
    assert_string_equal(cli_run(cli, 0, "report --json")->out->str, out);
    cli_run(cli, 0, "report --junit out.xml");
    assert_contains_all(cli_read(cli, "out.xml"),
                        (const char *[]){"tests=\"4\" failures=\"1\" errors=\"0\" skipped=\"1\"",
                                         "name=\"it&apos;s &lt;two&gt;\"", "<skipped message=\"later\">",
                                         "account: 5 deleted", NULL});
    cli_write(cli, "cases/more.yaml", "- {name: one, sql: SELECT 1}\n");
    assert_contains(cli_run(cli, 2, "test")->err->str, "the name \"one\" is taken");
}

static void accepting_keeps_what_held_and_refuses_false_conditions(void **state)
{
    static const char before[] = "- sql: INSERT INTO owner VALUES (71, 'a'); DELETE FROM account\n"
                                 "  expect:\n    changes:\n      owner: {inserted: {name: a}} # any id\n"
                                 "      account: {deleted: 4}\n"
                                 "- {sql: DELETE FROM account, postconditions: 1 = 2}\n";
    g_autoptr(Cli) cli = project(before);
    assert_contains(cli_run(cli, 1, "test --accept")->out->str, "not accepted: a condition does not hold");
    g_autoptr(GString) after = g_string_new(before);
    g_string_replace(after, "deleted: 4", "deleted: 5", 1);
    assert_string_equal(cli_read(cli, "cases.yaml"), after->str);
}

static void accepting_leaves_the_clock_and_random_defaults_open(void **state)
{
    g_autoptr(Cli) cli = project("- sql: >\n    UPDATE log SET at = unixepoch() * 1000;\n"
                                 "    INSERT INTO log (id, note) VALUES (9, 'any'), (10, '2020-01-01') "
                                 "RETURNING date(), datetime('now', '-330 minutes') AS there\n");
    cli_write(cli, "schema.sql",
              "CREATE TABLE log (id INTEGER PRIMARY KEY, at DEFAULT CURRENT_TIMESTAMP,"
              " token DEFAULT (hex(randomblob(8))), note TEXT)");
    cli_run(cli, 0, "test --accept");
    assert_contains_all(cli_read(cli, "cases.yaml"),
                        (const char *[]){"{id: 9, at: any, token: any, note: \"any\"}",
                                         "note: \"2020-01-01\"}", "set: {at: any}}",
                                         "{date(): any, there: any}", NULL});
    cli_run(cli, 0, "test");
}

static void shell(Cli *cli, const char *script)
{
    g_autofree char *path = g_strconcat("PATH=" BUILD_DIR ":", g_getenv("PATH"), NULL);
    g_auto(ProcessResult) result = {0};
    ProcessSpec spec = {(const char *[]){"sh", "-ec", script, NULL},
                        (const char *[]){path, "SOURCE=" SOURCE_DIR, NULL}, cli_path(cli, ".")};
    assert_true(process_run(&spec, &result, NULL));
    if (result.status != 0)
        fail_msg("%s\n%s%s", script, result.out->str, result.err->str);
}

static Cli *example(const char *name)
{
    Cli *cli = cli_new();
    g_autofree char *script = g_strdup_printf("cp \"$SOURCE\"/examples/%s/*.* .; rm -f *.db", name);
    shell(cli, script);
    return cli;
}

static void plant(Cli *cli, const char *file, const char *original, const char *correct, const char *faulty)
{
    g_autoptr(GString) text = g_string_new(original);
    assert_int_equal(g_string_replace(text, correct, faulty, 0), 1);
    cli_write(cli, file, text->str);
}

static void faults_in_the_phone_example_are_found(void **state)
{
    static const char *const faults[][3] = {
        {"monthly + ?2", "monthly + 0 * ?2",
         "  billing: expected, but not updated:\n    ~ customer='ann': set monthly=1800\n"},
        {"in area\", 2", "in area\", 3", "  exit status: expected 2, got 3\n"},
        {"\"COMMIT\"", "\"DELETE FROM availability WHERE feature = 'voicemail'; COMMIT\"",
         "  availability: deleted, but not expected:\n    - feature='voicemail', area=11201\n"},
    };
    g_autoptr(Cli) cli = example("phone");
    cli_write(cli, "rows.yaml", "cases: {sql: SELECT * FROM feature, expect: {rows: 12}}");
    cli_run(cli, 0, "test rows.yaml --schema schema.sql"); /* and not the file's db, which is still missing */
    cli_run(cli, 0, "generate");
    const char *original = cli_read(cli, "phone.c");
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        plant(cli, "phone.c", original, faults[i][0], faults[i][1]);
        shell(cli, "cc -o phone phone.c -lsqlite3");
        assert_contains(cli_run(cli, 1, "test -x")->out->str, faults[i][2]);
    }
}

static void faults_in_the_library_example_are_found(void **state)
{
    g_autoptr(Cli) cli = example("library");
    plant(cli, "library.rb", cli_read(cli, "library.rb"), "0.25 *", "0 *");
    plant(cli, "library.rb", cli_read(cli, "library.rb"), "exit 1\n", "exit 0\n");
    plant(cli, "library.rb", cli_read(cli, "library.rb"), "AND book_id = $2", "AND $2::int > 0");
    assert_contains_all(
        cli_run(cli, 1, "test -f fine")->out->str,
        (const char *[]){"members: expected, but not updated:\n    ~ id=9001: set fines=0.75\n",
                         "exit status: expected 1, got 0\n",
                         "loans: deleted, but not expected:\n    - member_id=9001, book_id=9002,", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sql_cases_on_sqlite),
        cmocka_unit_test(sql_cases_on_postgres),
        cmocka_unit_test(sql_cases_on_mariadb),
        cmocka_unit_test(each_failure_says_what_differs),
        cmocka_unit_test(checks_that_would_do_nothing_are_refused),
        cmocka_unit_test(outputs_replace_no_file_of_the_user),
        cmocka_unit_test(a_case_that_reaches_the_real_database_stops_the_run),
        cmocka_unit_test(partial_rows_each_find_a_row_of_their_own),
        cmocka_unit_test(selection_reruns_and_reports),
        cmocka_unit_test(accepting_keeps_what_held_and_refuses_false_conditions),
        cmocka_unit_test(accepting_leaves_the_clock_and_random_defaults_open),
        cmocka_unit_test(faults_in_the_phone_example_are_found),
        cmocka_unit_test(faults_in_the_library_example_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
