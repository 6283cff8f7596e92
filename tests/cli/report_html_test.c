/* What the page holds. tests/report/browser.py tries what it shows. */
#include "store/c_code.h"
#include "store/mutants.h"
#include "support/cli.h"

#include <jansson.h>

#define MARKUP "</script><!--<b>"

static json_t *run_of(const char *page)
{
    const char *start = strstr(page, "application/json\">");
    assert_non_null(start);
    start = strchr(start, '>') + 1;
    size_t length = strcspn(start, "<");
    assert_true(g_str_has_prefix(start + length, "</script>\n<script type="));
    json_t *run = json_loadb(start, length, 0, NULL);
    assert_non_null(run);
    return run;
}

static void assert_member(const json_t *run, const char *name, const char *part)
{
    g_autofree char *text = json_dumps(json_object_get(run, name), 0);
    assert_contains(text, part);
}

static void holds_a_recorded_run(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql",
              "CREATE TABLE owner (id INTEGER PRIMARY KEY, age INTEGER NOT NULL);"
              "CREATE TABLE apart (name TEXT);"
              "CREATE TABLE pet (id INTEGER PRIMARY KEY, owner INTEGER REFERENCES owner);");
    cli_write(cli, "cases.yaml",
              "given: {owner: {id: 1, age: 30}}\n"
              "cases:\n"
              "  - {name: reads, sql: SELECT id FROM owner WHERE age > 20}\n"
              "  - name: '" MARKUP "'\n"
              "    sql: UPDATE owner SET age = 31 WHERE id = 1\n"
              "    expect: {changes: {pet: {inserted: 1}}}\n");
    for (int shard = 1; shard <= 2; shard++)
        cli_run(cli, shard - 1, "test cases.yaml --schema schema.sql --rows 0 --shard %d/2", shard);
    cli_run(cli, 1, "merge .dbassay/run-1-of-2.db .dbassay/run-2-of-2.db");
    assert_contains(cli_run(cli, 0, "report --html out/new")->out->str, "1 passed, 1 failed");
    const char *page = cli_read(cli, "out/new/index.html");
    assert_null(strstr(page, MARKUP));
    assert_contains(page, "route();");
    json_t *run = run_of(page);
    assert_member(run, "tests", MARKUP);
    assert_member(run, "tests", "age 30 -> 31");
    assert_member(run, "columns", "{\"table\": \"pet\", \"name\": \"id\", \"isKey\": 1}");
    assert_member(run, "columns", "apart");
    assert_member(run, "references", "[{\"table\": \"pet\", \"column\": \"owner\", \"parent\": \"owner\"}]");
    assert_member(run, "uses", "\"table\": \"owner\", \"column\": \"age\", \"writes\": 1");
    assert_int_equal(json_array_size(json_object_get(run, "curves")), 2);
    json_decref(run);
    assert_string_equal(cli_run(cli, 0, "report --html -")->out->str, page);
    assert_contains(cli_run(cli, 2, "report --html schema.sql")->err->str,
                    "cannot make the folder schema.sql");
}

static void holds_sources_as_tested_and_orders_the_tests(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "a.c", "int caf\xe9;\n");
    g_autoptr(Store) store = store_create(cli_path(cli, "run.db"), NULL);
    store_set_run(store, &(StoreRun){"/", (const char *[]){"test", NULL}, "sqlite", 1, 1, 10});
    uint32_t node =
        store_add_requirement(store, &(StoreRequirement){0, "n", "node", "", cli_path(cli, "a.c"), 1});
    store_add_c_unit(store, 1);
    store_add_c_node(store, "n", "1", "main");
    store_keep_c_sources(store);
    store_add_coverage(store, store_add_test(store, &(StoreTest){.name = "slow", .cost = 9}), &node, 1);
    store_add_coverage(store, store_add_test(store, &(StoreTest){.name = "fast", .cost = 1}), &node, 1);
    g_autoptr(GPtrArray) killers = g_ptr_array_new();
    g_ptr_array_add(killers, "fast");
    store_add_mutant(store, &(StoreMutant){"m", "c", "constant", cli_path(cli, "a.c"), 1, 1, "int", "int", "",
                                           .killers = killers});
    assert_true(store_commit(store, NULL));
    cli_write(cli, "a.c", "edited since\n");
    assert_contains(cli_run(cli, 0, "report run.db --stryker -")->out->str, "\"source\":\"int caf");
    json_t *run = run_of(cli_run(cli, 0, "report run.db --html -")->out->str);
    assert_member(run, "sources", "int caf\xef\xbf\xbd;");
    assert_member(run, "mutants", "\"tests\": [], \"killers\": [2]");
    assert_member(run, "hits", "[0, 2]");
    assert_member(run, "curves",
                  "[{\"test\": \"slow\", \"seconds\": 9.0, \"tests\": 1, \"covered\": 1}]}, {");
    assert_member(run, "curves", "[{\"test\": \"fast\", \"seconds\": 1.0, \"tests\": 1, \"covered\": 1}]}]");
    json_decref(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_a_recorded_run),
        cmocka_unit_test(holds_sources_as_tested_and_orders_the_tests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
