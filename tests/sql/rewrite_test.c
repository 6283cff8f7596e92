#include "sql/rewrite.h"
#include "support/test.h"

static const SqlStatement *parse(SqlDialect dialect, const char *text, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    const SqlStatement *statement = sql_parse_statement(dialect, text, arena, &error);
    assert_no_error(error);
    return statement;
}

static void numbers_parameters(G_GNUC_UNUSED void **state)
{
    static const struct {
        SqlDialect dialect;
        const char *text, *expected;
        size_t count;
    } cases[] = {
        {SQL_SQLITE, "SELECT ?, :a, ?5, ?, :a", "SELECT ?1, ?2, ?5, ?6, ?2", 6},
        {SQL_SQLITE, "SELECT CASE ? WHEN 1 THEN ? WHEN 2 THEN '?' END",
         "SELECT CASE ?1 WHEN 1 THEN ?2 WHEN 2 THEN '?' END", 2},
        {SQL_POSTGRES, "SELECT $2, $1 LIMIT :n;", "SELECT $2, $1 LIMIT $3", 3},
        {SQL_MARIADB, "SELECT @a FROM t LIMIT ?, ?", "SELECT @a FROM t LIMIT ?1, ?2", 2},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const SqlStatement *statement = parse(cases[i].dialect, cases[i].text, &arena);
        assert_string_equal(sql_rewrite_statement(sql_rewrite_new(cases[i].dialect, statement, &arena)),
                            cases[i].expected);
        assert_int_equal(sql_parameters(cases[i].dialect, statement, &arena)->count, cases[i].count);
    }
}

static void moves_parameters_with_their_numbers(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const SqlStatement *statement = parse(SQL_MARIADB, "SELECT a FROM t WHERE b=? AND(c<? OR d)", &arena);
    SqlRewrite *rewrite = sql_rewrite_new(SQL_MARIADB, statement, &arena);
    const SqlExpr *where = statement->select->queries->where.expr;
    const char *second = sql_rewrite_operand(rewrite, where->args[1]);
    sql_rewrite_replace_expr(rewrite, where->args[0], arena_printf(&arena, "NOT %s", second));
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    assert_string_equal(sql_number_parameters(SQL_MARIADB, sql_rewrite_statement(rewrite), order, &arena),
                        "SELECT a FROM t WHERE (NOT (c< ? OR d)) AND(c< ? OR d)");
    assert_int_equal(order->len, 2);
    assert_memory_equal(order->data, ((int[]){1, 1}), 2 * sizeof(int));

    g_array_set_size(order, 0);
    assert_string_equal(sql_number_parameters(SQL_POSTGRES, "SELECT $3, '$1', $2, $3", order, &arena),
                        "SELECT $1, '$1', $2, $1");
    assert_memory_equal(order->data, ((int[]){2, 1}), 2 * sizeof(int));
}

static void edits_form_no_new_tokens(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const SqlStatement *statement = parse(SQL_SQLITE, "SELECT a-? FROM t -- note\n;", &arena);
    SqlRewrite *rewrite = sql_rewrite_new(SQL_SQLITE, statement, &arena);
    const SqlQuery *query = statement->select->queries;
    sql_rewrite_bind(rewrite, 0, "-1");
    sql_rewrite_replace(rewrite, query->where.span, "WHERE b");
    sql_rewrite_replace(rewrite, statement->select->limit.span, "LIMIT 1");
    assert_string_equal(sql_rewrite_statement(rewrite), "SELECT a- -1 FROM t WHERE b LIMIT 1");

    rewrite = sql_rewrite_new(SQL_SQLITE, statement, &arena);
    sql_rewrite_replace(rewrite, sql_expr_span(query->results.items->expr->args[0]), "inner");
    sql_rewrite_replace(rewrite, query->results.span, "c");
    assert_string_equal(sql_rewrite_statement(rewrite), "SELECT c FROM t");
}

static void spells_out_a_simple_arm(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const SqlStatement *statement = parse(SQL_SQLITE, "SELECT CASE a+1 WHEN 2 THEN f(b) END", &arena);
    SqlRewrite *rewrite = sql_rewrite_new(SQL_SQLITE, statement, &arena);
    const SqlExpr *choice = statement->select->queries->results.items->expr;
    assert_string_equal(sql_rewrite_operand(rewrite, choice->args[0]), "((a+1) = 2)");
    assert_string_equal(sql_rewrite_operand(rewrite, choice->args[1]), "f(b)");
    assert_string_equal(sql_rewrite_operand(rewrite, choice->args[2]), "NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_parameters),
        cmocka_unit_test(moves_parameters_with_their_numbers),
        cmocka_unit_test(edits_form_no_new_tokens),
        cmocka_unit_test(spells_out_a_simple_arm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
