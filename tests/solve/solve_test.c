/* The shape of solutions, contradictions, and random conditions judged by SQLite. */
#include "support/solving.h"

static int open_database(void **state)
{
    *state = open_scratch_with(SQL_SQLITE, "");
    return 0;
}

static int close_database(void **state)
{
    db_close(*state);
    return 0;
}

static Solving *must_solve(Db *db, const char *definition)
{
    g_autoptr(GError) error = NULL;
    Solving *solving = solving_new(db, definition);
    solving_solve(solving, &error);
    assert_no_error(error);
    return solving;
}

static void names_only_the_conditions_that_contradict(void **state)
{
    static const char *const contradictions[][2] = {
        {"a > 5", "a < 3"},
        {"a < b", "b <= a"},
        {"a < b AND b < c", "c < a + 2"},
        {"a + b = 10", "a > 8 AND b > 8"},
        {"a = b", "a <> b"},
        {"s = u", "s = '' AND u <> ''"},
        {"a = 1 OR b = 1", "a = 2 AND b = 3 OR a = 4 AND b = 4"},
        {"a % 4 = 1", "a % 2 = 0"},
        {"a IN (1, 2) AND b IN (1, 2)", "max(a, b) = 3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(contradictions); i++) {
        g_autofree char *definition = g_strdup_printf(
            "a int NOT NULL, b int NOT NULL, c int NOT NULL, s text NOT NULL, u text NOT NULL, "
            "CONSTRAINT bystander CHECK (a < 1000 OR c < 1000),"
            "CONSTRAINT one CHECK (%s), CONSTRAINT two CHECK (%s)",
            contradictions[i][0], contradictions[i][1]);
        g_autoptr(Solving) solving = solving_new(*state, definition);
        g_autoptr(GError) error = NULL;
        if (solving_solve(solving, &error))
            fail_msg("solved %s", definition);
        assert_true(error_is(error, ERROR_UNFILLED));
        assert_string_equal(error->message, "no row can meet one and two together");
    }
}

static void null_is_the_way_out_of_a_contradiction(void **state)
{
    g_autoptr(Solving) solving = must_solve(*state, "a int NOT NULL, b int, CHECK (a < b), CHECK (b < a)");
    assert_int_equal(solving->solution->cluster_count, 0);
    assert_false(solving->solution->domains[1].allows_values);
}

static void nullability_makes_no_branch(void **state)
{
    g_autoptr(Solving) solving =
        must_solve(*state, "a int, b int, c text CHECK (c IS NULL OR length(c) > 2), "
                           "CHECK (a IS NULL OR b IS NULL OR a < b)");
    const Solution *solution = solving->solution;
    assert_int_equal(solution->cluster_count, 1);
    assert_int_equal(solution->clusters[0].columns.count, 2);
    assert_int_equal(solution->clusters[0].branch_count, 1);
    for (int i = 0; i < 3; i++)
        assert_true(solution->domains[i].allows_null && solution->domains[i].allows_values);
}

static void keys_are_overwritten_last(void **state)
{
    g_autoptr(Solving) solving = must_solve(*state, "a int, key_b int, key_c int, fixed_d int, "
                                                    "CHECK (key_b = a + 1), CHECK (key_c > fixed_d)");
    const SolveCluster *clusters = solving->solution->clusters;
    assert_true(clusters[0].branches[0].overwritten[0]);
    assert_false(clusters[0].branches[0].overwritten[1]);
    assert_true(clusters[1].branches[0].overwritten[0]);
    assert_true(sql_domain_same_values(&solving->solution->domains[3], &solving->problem.domains[3]));
}

static void many_alternatives_need_few_branches(void **state)
{
    enum { PAIRS = 40 };
    g_autoptr(GString) definition = g_string_new("c0 int NOT NULL");
    for (int i = 1; i <= PAIRS; i++)
        g_string_append_printf(definition, ", c%d int NOT NULL CHECK (c%d = 1 OR c%d = 2 OR c%d < 0)", i, i,
                               i - 1, i);
    g_autoptr(Solving) solving = must_solve(*state, definition->str);
    assert_in_range(solving->solution->clusters[0].branch_count, 2, 12);
    for (uint64_t number = 0; number < 12; number++)
        assert_true(solving_insert(solving, solving_row(solving, number), NULL));
}

static void nested_equivalences_stay_cheap(void **state)
{
    g_autoptr(GString) definition = g_string_new("c0 int"), condition = g_string_new("c0 IS NULL");
    for (int i = 1; i < 40; i++) {
        g_string_append_printf(definition, ", c%d int", i);
        g_string_append_printf(g_string_prepend(condition, "("), ") = (c%d IS NULL)", i);
    }
    g_string_append_printf(definition, ", CHECK (%s)", condition->str);
    g_autoptr(Solving) solving = must_solve(*state, definition->str);
    for (uint64_t number = 0; number < 64; number++)
        assert_true(solving_insert(solving, solving_row(solving, number), NULL));
}

static void a_refusal_with_a_subquery_is_left_to_the_engine(void **state)
{
    g_autoptr(Solving) solving = solving_new(*state, "a int NOT NULL, b int NOT NULL");
    SolveCondition refusal = {
        "trigger",
        db_table_parse(solving->schema, solving->table,
                       "NEW.b < 0 OR NEW.a > 0 AND EXISTS (SELECT 1 FROM u WHERE b = NEW.a)", NULL),
        SQL_FALSE | SQL_UNKNOWN};
    solving->problem.conditions = &refusal;
    solving->problem.condition_count = 1;
    assert_true(solving_solve(solving, NULL));
    const Solution *solution = solving->solution;
    assert_true(solution->needs_engine);
    assert_int_equal(sql_domain_span(&solution->domains[1]).low, 0);
    assert_int_equal(solution->clusters[0].branch_count, 2);
    assert_false(solution->clusters[0].branches[0].unproven);
    assert_true(solution->clusters[0].branches[1].unproven);
}

static void a_window_that_moves_with_the_clock_needs_the_engine(void **state)
{
    g_autoptr(Solving) solving = solving_new(*state, "seen datetime NOT NULL");
    const char *recent = "seen BETWEEN datetime('now', '-1 day') AND datetime('now')";
    SolveCondition condition = {"recent", db_table_parse(solving->schema, solving->table, recent, NULL),
                                SQL_TRUE};
    solving->problem.conditions = &condition;
    solving->problem.condition_count = 1;
    assert_true(solving_solve(solving, NULL));
    assert_true(solving->solution->needs_engine);
    assert_int_equal(sql_domain_span(&solving->solution->domains[0]).low, SOLVING_NOW - SQL_DAY);
}

/* Each # is a condition, @ a column, and $ a small number. */
static void append_condition(GString *out, uint64_t *state, int depth)
{
    static const char *const forms[] = {"@ ~ $",
                                        "@ ~ @",
                                        "@ IS NULL",
                                        "@ IS NOT NULL",
                                        "@ IN ($, $)",
                                        "@ NOT IN ($, NULL)",
                                        "@ NOT BETWEEN $ AND @",
                                        "@ + @ ~ $",
                                        "@ IS @",
                                        "coalesce(@, $) ~ @",
                                        "@ % 2 = 0",
                                        "@ * @ ~ @",
                                        "(@, @) ~ ($, $)",
                                        "abs(@ - @) ~ $",
                                        "@",
                                        "(#) AND (#)",
                                        "(#) OR (#)",
                                        "(#) OR (#) OR (#)",
                                        "NOT (#)",
                                        "(#) ~ (#)",
                                        "(#) IS NOT TRUE",
                                        "(#) IS NULL",
                                        "CASE WHEN # THEN # ELSE # END",
                                        "CASE @ WHEN $ THEN # END",
                                        "(@ IS NULL) + (@ IS NULL) + (@ IS NULL) ~ $"};
    static const char *const comparisons[] = {"=", "<>", "<", "<=", ">", ">="};
    enum { ATOMS = 15 };
    uint64_t bits = random_next(state);
    size_t form =
        depth == 0 ? random_take(&bits, ATOMS) : ATOMS + random_take(&bits, G_N_ELEMENTS(forms) - ATOMS);
    for (const char *at = forms[form]; *at; at++) {
        if (*at == '#')
            append_condition(out, state, (int)random_take(&bits, (uint64_t)depth));
        else if (*at == '@' || *at == '$')
            g_string_append_c(out, (char)((*at == '@' ? 'a' : '0') + random_take(&bits, 3)));
        else if (*at == '~')
            g_string_append(out, comparisons[random_take(&bits, G_N_ELEMENTS(comparisons))]);
        else
            g_string_append_c(out, *at);
    }
}

static int64_t count_rows(Solving *solving, const char *table, const char *condition, unsigned outcomes)
{
    const char *sql = arena_printf(
        &solving->arena,
        "SELECT count(*) FROM %s WHERE CASE WHEN (%s) IS NULL THEN %d WHEN %s THEN %d ELSE %d END & %u",
        table, condition, SQL_UNKNOWN, condition, SQL_TRUE, SQL_FALSE, outcomes);
    int64_t count = 0;
    assert_true(db_query_integer(solving->db, sql, &count, NULL));
    return count;
}

/* Every row made has a wanted outcome, and rows are made if any exist. */
static void random_conditions_agree_with_sqlite(void **state)
{
    enum { CONDITIONS = 500, ROWS = 16 };
    must_execute(
        *state,
        "CREATE TABLE n (n); INSERT INTO n VALUES (NULL), (0), (1), (2), (3), (4), (5), (6), (7), (8);"
        "CREATE TABLE every AS SELECT a.n a, b.n b, c.n c FROM n a, n b, n c WHERE a.n NOTNULL");
    uint64_t seed = 1;
    int failures = 0;
    for (int i = 0; i < CONDITIONS; i++) {
        g_autoptr(Solving) solving =
            solving_new(*state, "a int NOT NULL CHECK (a BETWEEN 0 AND 8), "
                                "b int CHECK (b BETWEEN 0 AND 8), c int CHECK (c BETWEEN 0 AND 8)");
        g_autoptr(GString) text = g_string_new(NULL);
        append_condition(text, &seed, i % 4);
        unsigned outcomes = 1 + (unsigned)random_below(random_next(&seed), 6);
        SolveCondition conditions[4] = {
            {"random", db_table_parse(solving->schema, solving->table, text->str, NULL), outcomes}};
        memcpy(conditions + 1, solving->conditions, 3 * sizeof *conditions);
        solving->problem.conditions = conditions;
        solving->problem.condition_count = 4;
        if (solving_solve(solving, NULL) && solving->solution->needs_engine)
            continue;
        int64_t made = 0;
        for (uint64_t number = 0; number < ROWS && solving->solution; number++) {
            const SqlValue *row = solving_row(solving, number);
            made += row && solving_insert(solving, row, NULL);
        }
        if (count_rows(solving, "t", text->str, outcomes) != made ||
            (made == 0 && count_rows(solving, "every", text->str, outcomes) > 0)) {
            print_error("%d rows for outcomes %u of %s\n", (int)made, outcomes, text->str);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_only_the_conditions_that_contradict),
        cmocka_unit_test(null_is_the_way_out_of_a_contradiction),
        cmocka_unit_test(nullability_makes_no_branch),
        cmocka_unit_test(keys_are_overwritten_last),
        cmocka_unit_test(many_alternatives_need_few_branches),
        cmocka_unit_test(nested_equivalences_stay_cheap),
        cmocka_unit_test(a_refusal_with_a_subquery_is_left_to_the_engine),
        cmocka_unit_test(a_window_that_moves_with_the_clock_needs_the_engine),
        cmocka_unit_test(random_conditions_agree_with_sqlite),
    };
    return cmocka_run_group_tests(tests, open_database, close_database);
}
