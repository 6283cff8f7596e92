#include "support/database.h"

#include "cover/cover.h"
#include "generate/given.h"
#include "rules/mutants.h"
#include "rules/rules.h"
#include "store/statements.h"
#include "support/orders.h"
#include "support/scenario.h"

typedef struct {
    Db *db;
    DbSchema *schema;
    Settings *settings;
    Cover *cover;
} Bench;

/* Within a transaction. */
static Bench bench_open(SqlDialect dialect, int rows)
{
    Bench bench = {open_scratch_with(dialect, orders_schema), NULL, settings_new(), NULL};
    bench.settings->rows = rows;
    assert_true(!rows || generate_state(bench.db, bench.settings, NULL));
    bench.schema = must_read_schema(bench.db);
    bench.cover = cover_new(bench.db, bench.schema, bench.settings);
    assert_true(db_begin(bench.db, NULL));
    return bench;
}

static void bench_close(Bench *bench)
{
    cover_free(bench->cover);
    settings_free(bench->settings);
    db_schema_free(bench->schema);
    db_close(bench->db);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_close)

static void assert_adds(const Bench *bench, const char *select)
{
    g_autoptr(GError) error = NULL;
    must_execute(bench->db, "SAVEPOINT test");
    CoverOutcome outcome = cover_select(bench->cover, select, NULL, &error);
    assert_no_error(error);
    if (outcome < COVER_ALREADY || !returns_row(bench->db, select))
        fail_msg("no rows for %s", select);
    must_execute(bench->db, "ROLLBACK TO SAVEPOINT test");
}

static void each_statement_gets_a_row_on_each_engine(void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++) {
        g_auto(Bench) bench = bench_open(dialect, 0);
        for (const char *const *text = orders_statements; *text; text++) {
            g_autoptr(RuleSet) set = rules_new(bench.schema, dialect, *text, NULL);
            for (size_t i = 0; i < rules_count(set); i++)
                if (g_str_equal(rules_at(set, i)->kind, "row") ||
                    g_str_equal(rules_at(set, i)->kind, "boundary"))
                    assert_adds(&bench, rule_query(set, rules_at(set, i)).text);
        }
    }
}

static void stored_rows_are_taken_into_account(void **state)
{
    g_auto(Bench) bench = bench_open(SQL_SQLITE, 300);
    assert_adds(&bench,
                "SELECT 1 FROM orders WHERE total > 2 * (SELECT max(total) FROM orders WHERE id <= 300)");
    assert_adds(
        &bench,
        "SELECT 1 FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.id = 250 AND total = 7.77");
    assert_adds(&bench, "SELECT count(*) FROM notes HAVING count(*) = 302");
    assert_adds(&bench, "SELECT city FROM customers GROUP BY city HAVING count(*) = 40");
    assert_adds(&bench, "SELECT 1 FROM customers a JOIN customers b ON b.id = a.referrer WHERE a.name = 'x' "
                        "AND b.name = 'y'");
}

static void what_cannot_be_leaves_no_trace(void **state)
{
    g_auto(Bench) bench = bench_open(SQL_SQLITE, 0);
    g_autoptr(GError) error = NULL;
    assert_int_equal(cover_select(bench.cover, "SELECT 1 FROM orders WHERE shipped_at < placed", NULL, NULL),
                     COVER_NOT_FOUND);
    assert_int_equal(cover_select(bench.cover, "SELECT 1 FROM orders WHERE hex(total) = 'z'", NULL, NULL),
                     COVER_NOT_FOUND);
    assert_int_equal(cover_select(bench.cover, "SELECT count(*) FROM orders;", NULL, NULL), COVER_ALREADY);
    assert_int_equal(cover_select(bench.cover, "SELECT absent FROM orders", NULL, &error), COVER_FAILED);
    assert_true(error_is(error, ERROR_REJECTED));
    assert_query(bench.db, "SELECT count(*) FROM customers", "0");
}

static void what_a_query_writes_is_undone(void **state)
{
    g_auto(Bench) bench = bench_open(SQL_POSTGRES, 0);
    must_execute(bench.db, "CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE sql"
                           " AS $$ INSERT INTO notes VALUES (n, 'called'); SELECT n * 2 $$");
    assert_int_equal(cover_select(bench.cover, "SELECT 1 WHERE 1 / 0 = 1", NULL, NULL), COVER_FAILED);
    assert_int_equal(cover_select(bench.cover, "SELECT 1 FROM items WHERE noisy(quantity) > 20", NULL, NULL),
                     COVER_ADDED);
    assert_query(bench.db, "SELECT count(*) FROM notes", "0");
}

static void the_script_adds_the_same_rows(void **state)
{
    g_auto(Bench) bench = bench_open(SQL_SQLITE, 0);
    g_autoptr(Db) twin = open_scratch_with(SQL_SQLITE, orders_schema);
    g_autoptr(GString) script = g_string_new(NULL);
    assert_int_equal(cover_select(bench.cover, "SELECT 1 FROM items WHERE price = 1.25", script, NULL),
                     COVER_ADDED);
    must_execute(twin, script->str);
    g_autofree char *rows = query_text(bench.db, "SELECT * FROM items, orders, customers");
    assert_query(twin, "SELECT * FROM items, orders, customers", rows);
}

static void mutants_are_told_from_their_originals(void **state)
{
    const char *const texts[] = {orders_statements[0], orders_statements[3], orders_statements[7],
                                 orders_statements[9]};
    g_auto(Bench) bench = bench_open(SQL_SQLITE, 0);
    for (size_t t = 0; t < G_N_ELEMENTS(texts); t++) {
        g_autoptr(MutantSet) set = mutants_new(bench.schema, SQL_SQLITE, texts[t], NULL);
        for (size_t i = 0; i < mutants_count(set); i++) {
            const SqlMutant *mutant = mutants_at(set, i);
            const char *difference = mutant_difference(set, mutant).text;
            if (!mutant->op->by_default || g_str_equal(mutant->after, "id DESC"))
                continue;
            must_execute(bench.db, "SAVEPOINT test");
            if (cover_difference(bench.cover, texts[t], mutant_text(set, mutant), difference, NULL, NULL) !=
                    COVER_ADDED ||
                !returns_row(bench.db, difference))
                fail_msg("no rows for %s", mutant_text(set, mutant));
            must_execute(bench.db, "ROLLBACK TO SAVEPOINT test");
        }
    }
}

static Cli *cli_with(const char *queries)
{
    Cli *cli = cli_new();
    cli_write(cli, "schema.sql", orders_schema);
    cli_write(cli, "queries.sql", queries);
    return cli;
}

static const char QUERIES[] =
    "-- name: idle\n"
    "SELECT id FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id);\n"
    "SELECT customer_id FROM orders WHERE total > ? GROUP BY customer_id HAVING count(*) = 3;\n";
static const char PROOF[] =
    "SELECT (SELECT count(*) > 0 FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)),"
    " (SELECT count(*) > 0 FROM orders WHERE total IS NULL)";

static void the_command_fills_a_database_or_files_alike(void **state)
{
    g_autoptr(Cli) cli = cli_with(QUERIES);
    assert_contains(cli_run(cli, 0, "generate schema.sql --cover queries.sql --db a.db")->err->str,
                    "Covered 12 of 12 rules");
    assert_query_at(cli_path(cli, "a.db"), PROOF, "1|1");
    const char *script = cli_run(cli, 0, "generate schema.sql --cover queries.sql")->out->str;
    assert_string_equal(cli_run(cli, 0, "generate --cover=queries.sql schema.sql")->out->str, script);
    g_autoptr(Db) twin = open_scratch_with(SQL_SQLITE, orders_schema);
    must_execute(twin, script);
    assert_query(twin, PROOF, "1|1");
    cli_run(cli, 0, "generate schema.sql --cover queries.sql --format csv -o data");
    assert_true(g_str_has_prefix(cli_read(cli, "data/orders.csv"), "id,customer_id,"));
    assert_null(strstr(cli_read(cli, "data/orders.csv"), "\nid,"));
}

static void the_command_obeys_the_safety_rules(void **state)
{
    g_autoptr(Cli) cli = cli_with("SELECT 1 FROM orders WHERE total = 12345.67;");
    const char *counts = "SELECT (SELECT count(*) FROM customers), (SELECT count(*) FROM orders)";
    cli_run(cli, 0, "generate schema.sql --db a.db --only customers --rows 5");
    cli_run(cli, 0, "generate --db a.db --cover queries.sql --dry-run");
    cli_run(cli, 0, "generate --db a.db --cover queries.sql -o rows.sql");
    assert_query_at(cli_path(cli, "a.db"), counts, "5|0");
    cli_run(cli, 0, "generate --db a.db --cover queries.sql");
    assert_query_at(cli_path(cli, "a.db"), counts, "5|3");
    cli_write(cli, "queries.sql", "SELECT 1 FROM orders WHERE total = 0.01;");
    assert_contains(cli_run(cli, 2, "generate --db a.db --cover queries.sql")->err->str, "--append");
    cli_run(cli, 0, "generate --db a.db --cover queries.sql --append");
    assert_query_at(cli_path(cli, "a.db"), counts, "5|4");
    cli_run(cli, 0, "generate --db a.db --cover queries.sql --replace");
    assert_query_at(cli_path(cli, "a.db"), counts, "1|3");
}

static void bad_input_is_named(void **state)
{
    g_autoptr(Cli) cli = cli_with("SELECT 1 FROM notes;\nSELECT 1 FROM orders WHERE cost > 1;");
    assert_contains(cli_run(cli, 2, "generate schema.sql --cover queries.sql --db a.db")->err->str,
                    "queries.sql:2: no such column");
    assert_false(cli_exists(cli, "a.db"));
    assert_contains(cli_run(cli, 1, "generate schema.sql --cover queries.sql -k")->out->str,
                    "INSERT INTO \"notes\"");
    assert_contains(cli_run(cli, 2, "generate schema.sql --cover schema.sql")->err->str, "has no SELECT");
    assert_contains(cli_run(cli, 2, "generate schema.sql --cover queries.sql --rows 5")->err->str,
                    "takes no --rows");
}

static void without_a_file_it_closes_the_recorded_gaps(void **state)
{
    g_autoptr(Cli) cli = cli_with("");
    cli_run(cli, 2, "generate schema.sql --cover");
    const char *text = "SELECT id FROM orders WHERE total = ?";
    g_autoptr(RuleSet) set = rules_new(NULL, SQL_SQLITE, text, NULL);
    g_autoptr(Store) store = store_create(cli_path(cli, ".dbassay/run.db"), NULL);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new();
    SqlValue total = sql_int(987);
    g_ptr_array_add(parameters, &total);
    uint32_t test = store_add_test(store, &(StoreTest){.name = "test"});
    for (size_t i = 0; i < rules_count(set); i++) {
        uint32_t id = store_add_requirement(
            store, &(StoreRequirement){.key = rules_at(set, i)->key, .kind = "sql", .description = ""});
        store_add_coverage(store, test, &id, i > 0);
    }
    store_add_statement(store, &(StoreStatement){.key = "k",
                                                 .kind = "query",
                                                 .normal = text,
                                                 .text = text,
                                                 .parameters = parameters,
                                                 .scored = true});
    assert_true(store_commit(store, NULL));
    assert_contains(cli_run(cli, 0, "generate schema.sql --cover --db a.db")->err->str,
                    "Covered 1 of 1 rule.");
    assert_query_at(cli_path(cli, "a.db"), "SELECT total FROM orders", "987");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_statement_gets_a_row_on_each_engine),
        cmocka_unit_test(stored_rows_are_taken_into_account),
        cmocka_unit_test(what_cannot_be_leaves_no_trace),
        cmocka_unit_test(what_a_query_writes_is_undone),
        cmocka_unit_test(the_script_adds_the_same_rows),
        cmocka_unit_test(mutants_are_told_from_their_originals),
        cmocka_unit_test(the_command_fills_a_database_or_files_alike),
        cmocka_unit_test(the_command_obeys_the_safety_rules),
        cmocka_unit_test(bad_input_is_named),
        cmocka_unit_test(without_a_file_it_closes_the_recorded_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
