#include "support/database.h"

#include "base/text.h"
#include "db/call.h"
#include "generate/given.h"
#include "rules/mutants.h"
#include "rules/rules.h"
#include "support/orders.h"

static Db *filled[SQL_MARIADB + 1];
static DbSchema *schemas[SQL_MARIADB + 1];

static int open_all(void **state)
{
    g_autoptr(Settings) settings = settings_new();
    settings->rows = 25;
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++) {
        filled[dialect] = open_scratch_with(dialect, orders_schema);
        assert_true(generate_state(filled[dialect], settings, NULL));
        schemas[dialect] = must_read_schema(filled[dialect]);
    }
    return 0;
}

static int close_all(void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++) {
        db_schema_free(schemas[dialect]);
        db_close(filled[dialect]);
    }
    return 0;
}

static RuleSet *must_derive(const DbSchema *schema, SqlDialect dialect, const char *text)
{
    g_autoptr(GError) error = NULL;
    RuleSet *set = rules_new(schema, dialect, text, &error);
    assert_no_error(error);
    return set;
}

static const Rule *find_rule(const RuleSet *set, const char *key)
{
    for (size_t i = 0; i < rules_count(set); i++)
        if (g_str_equal(rules_at(set, i)->key, key))
            return rules_at(set, i);
    return NULL;
}

static void assert_kinds(const char *text, const char *expected)
{
    g_autoptr(RuleSet) set = must_derive(schemas[SQL_SQLITE], SQL_SQLITE, text);
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (size_t i = 0; i < rules_count(set); i++)
        g_string_append_printf(kinds, "%s%s", i ? " " : "", rules_at(set, i)->kind);
    assert_string_equal(kinds->str, expected);
}

static void each_construct_has_its_rules(void **state)
{
    assert_kinds("SELECT 1 FROM orders WHERE total > 5", "row false boundary null");
    assert_kinds("SELECT 1 FROM items WHERE line <= ?", "row false boundary near-boundary");
    assert_kinds("SELECT 1 FROM orders WHERE id = 1 OR status = 'open'", "row true false true");
    assert_kinds("SELECT 1 FROM customers c LEFT JOIN orders o ON o.customer_id = c.id",
                 "row partner no-partner");
    assert_kinds("SELECT status, sum(total) FROM orders GROUP BY status",
                 "row group-of-one group-of-many aggregate-null aggregate-duplicates");
    assert_kinds("SELECT DISTINCT city FROM customers", "row duplicates");
    assert_kinds("SELECT CASE WHEN line = 1 THEN 1 WHEN line = 2 THEN 2 END FROM items", "row arm arm arm");
    assert_kinds("DELETE FROM orders WHERE id IN (SELECT order_id FROM notes)",
                 "row false row subquery-null");
    assert_kinds("INSERT INTO notes VALUES (1, 'x')", "");
    assert_kinds("SELECT 1 FROM orders WHERE total > random()", "");
    assert_kinds("BEGIN", "");
}

static size_t count_rules(const DbSchema *schema, const char *text)
{
    g_autoptr(RuleSet) set = must_derive(schema, SQL_POSTGRES, text);
    return rules_count(set);
}

static void volatile_routines_and_views_are_not_probed(void **state)
{
    Db *db = filled[SQL_POSTGRES];
    must_execute(db, "CREATE FUNCTION claim(n int) RETURNS bool LANGUAGE plpgsql AS"
                     " 'BEGIN RETURN pg_try_advisory_lock(n); END';"
                     "CREATE FUNCTION is_odd(n int) RETURNS bool LANGUAGE sql AS 'SELECT n % 2 = 1';"
                     "CREATE VIEW claimed AS SELECT id FROM orders WHERE claim(id)");
    g_autoptr(DbSchema) schema = must_read_schema(db);
    must_execute(db, "DROP FUNCTION claim, is_odd CASCADE");
    assert_int_equal(count_rules(schema, "SELECT 1 FROM orders WHERE claim(id)"), 0);
    assert_int_equal(count_rules(schema, "DELETE FROM orders WHERE id IN (SELECT id FROM claimed)"), 0);
    assert_int_not_equal(count_rules(schema, "SELECT 1 FROM orders WHERE is_odd(id)"), 0);
}

static void impossible_rules_are_left_out(void **state)
{
    assert_kinds("SELECT 1 FROM items WHERE quantity > 0", "row near-boundary");
    assert_kinds("SELECT 1 FROM orders WHERE status = 'lost'", "false");
    assert_kinds("SELECT 1 FROM orders WHERE placed IS NOT NULL AND 1 = 1", "row");
    assert_kinds("SELECT 1 FROM orders o JOIN customers c ON c.id = o.customer_id", "row no-partner");
    assert_kinds("SELECT DISTINCT id, city FROM customers", "row");
    assert_kinds("SELECT o.id, count(*) FROM orders o JOIN customers c ON c.id = customer_id GROUP BY o.id",
                 "row no-partner");
    assert_kinds("SELECT 1 FROM orders GROUP BY status HAVING count(*) > 0",
                 "row group-of-one group-of-many near-boundary");
}

static void rules_are_told_in_words(void **state)
{
    g_autoptr(RuleSet) set = must_derive(
        NULL, SQL_POSTGRES, "SELECT 1 FROM \"orders\" WHERE \"orders\".\"shipped_at\" > 'secret'");
    assert_string_equal(rule_description(set, rules_at(set, 2)),
                        "no test has an order exactly on the boundary of orders.shipped_at > ?");
    assert_string_equal(rule_description(set, rules_at(set, 3)),
                        "no test has an order whose shipped_at is NULL");
}

static void keys_hold_for_all_texts_of_a_shape(void **state)
{
    g_autoptr(RuleSet) first = must_derive(schemas[SQL_SQLITE], SQL_SQLITE,
                                           "SELECT 1 FROM orders WHERE id IN (1, 2, 3) AND total < -5");
    g_autoptr(RuleSet) second =
        must_derive(NULL, SQL_SQLITE, "select 1 from orders where id in (?) and total < :t");
    for (size_t i = 0; i < rules_count(first); i++)
        assert_non_null(find_rule(second, rules_at(first, i)->key));
}

static void queries_take_the_parameters_that_they_need(void **state)
{
    g_autoptr(RuleSet) set =
        must_derive(NULL, SQL_POSTGRES, "SELECT $1 FROM t WHERE a = $3 LIMIT $2 FOR UPDATE");
    DerivedSql query = rule_query(set, rules_at(set, 1));
    assert_string_equal(query.text, "SELECT 1 FROM t WHERE NOT (a = $1)");
    assert_int_equal(query.parameter_count, 1);
    assert_int_equal(query.parameters[0], 3);
}

static void assert_probe(Db *db, RuleSet *set, ProbeStyle style)
{
    const Probe *probe = rules_probe(set, NULL, style);
    g_autofree char *row = query_text(db, probe->sql.text);
    g_auto(GStrv) cells = g_strsplit(row, "|", 0);
    assert_int_equal(g_strv_length(cells), rules_count(set) + 1);
    assert_string_not_equal(cells[probe->rule_count], "1");
    for (size_t i = 0; i < probe->rule_count; i++)
        if (returns_row(db, rule_query(set, probe->rules[i]).text) != g_str_equal(cells[i], "1"))
            fail_msg("the probe disagrees with %s", rule_query(set, probe->rules[i]).text);
}

static void probes_agree_with_queries_on_each_engine(void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++) {
        for (const char *const *text = orders_statements; *text; text++) {
            g_autoptr(RuleSet) set = must_derive(schemas[dialect], dialect, *text);
            g_autoptr(RuleSet) blind = must_derive(NULL, dialect, *text);
            assert_probe(filled[dialect], set, PROBE_SCAN);
            assert_probe(filled[dialect], set, PROBE_SEEK);
            assert_probe(filled[dialect], blind, PROBE_SCAN);
        }
    }
}

static void a_scan_says_when_it_was_cut_short(void **state)
{
    g_autoptr(RuleSet) set =
        must_derive(NULL, SQL_SQLITE, "SELECT 1 FROM items a, items b, items c WHERE a.line < 0");
    bool wanted[RULES_MOST] = {true};
    assert_query(filled[SQL_SQLITE], rules_probe(set, wanted, PROBE_SCAN)->sql.text, "NULL|1");
    assert_ptr_equal(rules_probe(set, wanted, PROBE_SCAN), rules_probe(set, wanted, PROBE_SCAN));
    assert_null(rules_probe(set, (bool[RULES_MOST]){false}, PROBE_SEEK));
}

static void long_conditions_are_bounded(void **state)
{
    g_autoptr(GString) text = g_string_new("SELECT 1 FROM orders WHERE id = 0");
    for (int i = 1; i < 900; i++)
        g_string_append_printf(text, " OR id = %d", i);
    g_autoptr(RuleSet) set = must_derive(schemas[SQL_SQLITE], SQL_SQLITE, text->str);
    assert_in_range(rules_count(set), 2, RULES_MOST);
    assert_probe(filled[SQL_SQLITE], set, PROBE_SCAN);
}

static MutantSet *must_mutate(SqlDialect dialect, const char *text)
{
    g_autoptr(GError) error = NULL;
    MutantSet *set = mutants_new(schemas[dialect], dialect, text, &error);
    assert_no_error(error);
    return set;
}

static void assert_default_mutants(const char *text, const char *expected)
{
    g_autoptr(MutantSet) set = must_mutate(SQL_SQLITE, text);
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < mutants_count(set); i++)
        if (mutants_at(set, i)->op->by_default)
            g_string_append_printf(found, "[%s]", mutants_at(set, i)->after);
    assert_string_equal(found->str, expected);
}

static void each_construct_has_its_mutants(void **state)
{
    assert_default_mutants("SELECT id FROM orders WHERE total > 5 ORDER BY id",
                           "[(always)][total <= ?][total >= ?][id DESC]");
    assert_default_mutants("SELECT max(total) * 2 FROM customers c JOIN orders o ON o.customer_id = c.id",
                           "[LEFT JOIN orders o][o.customer_id <> c.id][max(total) / ?][min(total)]");
    assert_default_mutants("UPDATE notes SET body = ?", "[(skipped)][(not set)]");
    assert_default_mutants("commit;", "[ROLLBACK]");
    assert_default_mutants("BEGIN", "");
}

static void equivalent_mutants_are_dropped(void **state)
{
    assert_default_mutants("SELECT DISTINCT id FROM orders", "");
    assert_default_mutants("SELECT line FROM items WHERE quantity > 0", "[quantity <= ?]");
    assert_default_mutants("SELECT coalesce(name, '') FROM orders o JOIN customers c ON c.id = customer_id",
                           "[c.id <> customer_id]");
}

static void mutants_keep_their_parameters(void **state)
{
    const char *const texts[] = {
        "UPDATE orders SET total = ? + 1, status = ? WHERE id BETWEEN ? AND ? OR status LIKE ?",
        "SELECT coalesce(total, ?) t FROM orders WHERE id > ? ORDER BY id, total = ? LIMIT ?",
        "INSERT INTO notes VALUES (?, ?), (?, ?)",
    };
    for (size_t t = 0; t < G_N_ELEMENTS(texts); t++) {
        g_autoptr(MutantSet) set = must_mutate(SQL_SQLITE, texts[t]);
        g_auto(GStrv) expected = g_strsplit(texts[t], "?", 0);
        assert_int_not_equal(mutants_count(set), 0);
        for (size_t i = 0; i < mutants_count(set); i++) {
            g_auto(GStrv) parts = g_strsplit(mutant_text(set, mutants_at(set, i)), "?", 0);
            if (g_strv_length(parts) != g_strv_length(expected))
                fail_msg("other parameters in %s", mutant_text(set, mutants_at(set, i)));
        }
    }
}

static void note_names(DbCursor *cursor, void *names)
{
    g_string_truncate(names, 0);
    for (size_t i = 0; i < cursor->count; i++)
        g_string_append_printf(names, "%s|", cursor->name(cursor, i));
}

static char *result_of(Db *db, const char *sql, bool sorted)
{
    g_autofree char *text = query_text(db, sql);
    g_auto(GStrv) rows = g_strsplit(text, "\n", 0);
    if (sorted)
        qsort(rows, g_strv_length(rows), sizeof *rows, text_compare_at);
    return g_strjoinv("\n", rows);
}

static void assert_query_mutant(Db *db, const char *original, const char *mutant, const char *difference)
{
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (!db_call(db, original, 60, note_names, before, &error) ||
        !db_call(db, mutant, 60, note_names, after, &error))
        fail_msg("%s: %s", mutant, error->message);
    if (before->len && after->len)
        assert_string_equal(after->str, before->str);
    bool is_ordered = strstr(original, "ORDER BY");
    g_autofree char *expected = result_of(db, original, !is_ordered),
                    *found = result_of(db, mutant, !is_ordered);
    if (!is_ordered && returns_row(db, difference) == g_str_equal(expected, found))
        fail_msg("the wrong answer from %s", difference);
}

static void assert_compared_together(Db *db, MutantSet *set, guint index)
{
    g_auto(Arena) arena = {0};
    bool differs = returns_row(db, mutant_difference(set, mutants_at(set, index)).text);
    assert_query(db, mutants_differences(set, (guint[]){index, index}, 2, &arena).text,
                 differs ? "1|1" : "NULL|NULL");
}

static void mutants_run_on_each_engine(void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++) {
        Db *db = filled[dialect];
        for (const char *const *text = orders_statements; *text; text++) {
            g_autoptr(MutantSet) set = must_mutate(dialect, *text);
            for (size_t i = 0; i < mutants_count(set); i++) {
                const SqlMutant *mutant = mutants_at(set, i);
                const char *difference = mutant_difference(set, mutant).text;
                g_autofree char *plan = g_strconcat("EXPLAIN ", mutant_text(set, mutant), NULL);
                assert_ptr_equal(mutants_find(set, mutant->id), mutant);
                if (difference)
                    assert_query_mutant(db, *text, mutant_text(set, mutant), difference);
                else
                    g_free(query_text(db, plan));
                if (difference)
                    assert_compared_together(db, set, (guint)i);
            }
        }
    }
}

static void another_order_is_a_difference_and_a_skipped_insert_adds_nothing(void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MARIADB; dialect++) {
        g_autoptr(MutantSet) sorted = must_mutate(dialect, "SELECT 1 AS one, id FROM orders ORDER BY id");
        assert_string_equal(mutants_at(sorted, 0)->op->name, "order");
        assert_true(returns_row(filled[dialect], mutant_difference(sorted, mutants_at(sorted, 0)).text));
        g_autoptr(MutantSet) insert = must_mutate(dialect, "INSERT INTO notes VALUES (1, 'new'), (2, 'new')");
        must_execute(filled[dialect], mutant_text(insert, mutants_at(insert, 0)));
        assert_query(filled[dialect], "SELECT count(*) FROM notes WHERE body = 'new'", "0");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_construct_has_its_rules),
        cmocka_unit_test(volatile_routines_and_views_are_not_probed),
        cmocka_unit_test(impossible_rules_are_left_out),
        cmocka_unit_test(rules_are_told_in_words),
        cmocka_unit_test(keys_hold_for_all_texts_of_a_shape),
        cmocka_unit_test(queries_take_the_parameters_that_they_need),
        cmocka_unit_test(probes_agree_with_queries_on_each_engine),
        cmocka_unit_test(a_scan_says_when_it_was_cut_short),
        cmocka_unit_test(long_conditions_are_bounded),
        cmocka_unit_test(each_construct_has_its_mutants),
        cmocka_unit_test(equivalent_mutants_are_dropped),
        cmocka_unit_test(mutants_keep_their_parameters),
        cmocka_unit_test(mutants_run_on_each_engine),
        cmocka_unit_test(another_order_is_a_difference_and_a_skipped_insert_adds_nothing),
    };
    return cmocka_run_group_tests(tests, open_all, close_all);
}
