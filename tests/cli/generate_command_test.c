/* How options and the configuration reach generate, and how its results reach the user. */
#include "support/cli.h"

#include <jansson.h>

static const char SCHEMA[] = "CREATE TABLE a (id INTEGER PRIMARY KEY);"
                             "CREATE TABLE b (flag INTEGER NOT NULL UNIQUE CHECK (flag IN (0, 1)));";

static void assert_table(const GString *report, const char *name, const char *outcome, json_int_t added)
{
    json_auto_t *root = json_loads(report->str, 0, NULL);
    size_t index;
    json_t *table;
    json_array_foreach(json_object_get(root, "tables"), index, table)
    {
        if (g_str_equal(json_string_value(json_object_get(table, "name")), name)) {
            assert_string_equal(json_string_value(json_object_get(table, "outcome")), outcome);
            assert_int_equal(json_integer_value(json_object_get(table, "added")), added);
            return;
        }
    }
    fail_msg("%s is not in %s", name, report->str);
}

static void the_summary_stays_out_of_the_rows(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "s.sql", SCHEMA);
    const ProcessResult *plain = cli_run(cli, 0, "generate s.sql --rows 1k");
    assert_contains(plain->out->str, "INSERT INTO");
    assert_contains(plain->err->str, "Wrote 1,002 rows in 2 tables to standard output");
    assert_contains(plain->err->str, "2  capped: ");
    cli_set_input(cli, SCHEMA);
    const ProcessResult *json = cli_run(cli, 0, "generate --json --rows=1000 -- -");
    assert_string_equal(json->out->str, plain->out->str);
    assert_table(json->err, "a", "filled", 1000);
    assert_table(cli_run(cli, 0, "generate s.sql --json -o out.sql")->out, "b", "capped", 2);
}

static void a_dry_run_prints_the_plan(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "s.sql", SCHEMA);
    const char *plan = cli_run(cli, 0, "generate s.sql --db new.db -n")->out->str;
    assert_contains(plan, "    flag");
    assert_contains(plan, "Would write 102 rows");
    assert_contains(cli_run(cli, 0, "generate s.sql --dry-run --json")->out->str, "\"columns\": [\"");
    assert_false(cli_exists(cli, "new.db"));
}

static void options_override_the_file(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "app/s.sql", SCHEMA);
    cli_write(cli, "app/c.yaml",
              "schema: s.sql\ndb: sqlite:${NAME}.db\nreplace: true\njson: true\nrows: {a: 7, b: 1}");
    assert_table(cli_run(cli, 0, "generate -c app/c.yaml --db here.db")->out, "a", "filled", 7);
    assert_true(cli_exists(cli, "here.db"));
    cli_set_variable(cli, "NAME=there");
    cli_run(cli, 0, "generate -c app/c.yaml");
    assert_true(cli_exists(cli, "app/there.db"));
    const GString *report = cli_run(cli, 0, "generate -c app/c.yaml --append --rows a=3")->out;
    assert_table(report, "a", "filled", 3);
    assert_table(report, "b", "filled", 1);
    assert_contains(report->str, "\"existing\": 7, \"deleted\": 0");
    cli_write(cli, "dbassay.yml", "schema: app/s.sql\nrows: 5\njson: true");
    assert_contains(cli_run(cli, 0, "generate --json=false")->err->str, "Wrote 7 rows");
}

static void replace_says_what_it_deletes(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "s.sql", SCHEMA);
    cli_run(cli, 0, "generate s.sql --db t.db");
    assert_contains(cli_run(cli, 0, "generate --db t.db --replace")->err->str,
                    "--replace will empty a (100 rows), b (2 rows).");
}

static void the_status_tells_the_kind_of_failure(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "s.sql", SCHEMA);
    cli_write(cli, "never.sql", "CREATE TABLE c (n INTEGER NOT NULL CHECK (n > 1 AND n < 1));");
    assert_string_equal(cli_run(cli, 1, "generate s.sql never.sql")->out->str, "");
    assert_contains(cli_run(cli, 1, "generate s.sql never.sql -k")->err->str, "1 table could not be filled");
    cli_run(cli, 2, "generate");
    cli_run(cli, 2, "generate s.sql --rows b=3");
    cli_run(cli, 3, "generate --db 'postgresql://me@/shop?host=%s'", cli_path(cli, "no-server"));
}

static void the_examples_fill(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    g_autofree char *examples = g_shell_quote(SOURCE_DIR "/examples");
    assert_table(cli_run(cli, 0, "generate -c %s/shop/dbassay.yaml --db shop.db --json", examples)->out,
                 "orders", "filled", 5000);
    const ProcessResult *parts =
        cli_run(cli, 0, "generate -c %s/parts-supplier/dbassay.yaml --json", examples);
    assert_table(parts->err, "sp", "filled", 10);
    assert_contains(parts->out->str, "'S1'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_stays_out_of_the_rows),
        cmocka_unit_test(a_dry_run_prints_the_plan),
        cmocka_unit_test(options_override_the_file),
        cmocka_unit_test(replace_says_what_it_deletes),
        cmocka_unit_test(the_status_tells_the_kind_of_failure),
        cmocka_unit_test(the_examples_fill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
