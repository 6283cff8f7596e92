/* What the evaluator promises beyond agreeing with the engines. */
#include "support/test.h"

#include "sql/eval.h"

static const SqlType number = {
    .kind = SQL_TYPE_INTEGER, .name = "int4", .declared = "integer", .min = INT32_MIN, .max = INT32_MAX};
static const SqlType text = {.kind = SQL_TYPE_TEXT, .name = "text", .declared = "text"};
static const SqlType address = {.kind = SQL_TYPE_OTHER, .name = "inet", .declared = "inet"};
static const SqlScopeColumn columns[] = {{"n", &number, NULL}, {"t", &text, NULL}, {"ip", &address, NULL}};

static SqlExpr *bound(SqlDialect dialect, const char *sql, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    SqlExpr *expr = sql_parse_expr(dialect, sql, arena, &error);
    assert_no_error(error);
    sql_bind(expr, &(SqlScope){dialect, columns, G_N_ELEMENTS(columns)}, arena);
    return expr;
}

static SqlTruth truth_of(const SqlExpr *expr, Arena *scratch)
{
    SqlValue row[] = {sql_int(5), sql_text("abc"), sql_text("192.0.2.1")};
    return sql_eval_truth(expr, &(SqlEvalContext){row, 86400 * SQL_SECOND + 1, scratch});
}

static void tells_what_it_cannot_decide(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *sql;
        bool supported;
        SqlTruth truth;
    } cases[] = {
        {"NEW.n > 4", true, SQL_TRUE},
        {"n > NULL", true, SQL_UNKNOWN},
        {"1 / (n - 5) > 0", true, SQL_RAISES},
        {"n * 2147483647 > 0", true, SQL_RAISES},
        {"current_date = '1970-01-02'", true, SQL_TRUE},
        {"ip IS NOT NULL", true, SQL_TRUE},
        {"ip = '192.0.2.1'", false, SQL_UNDECIDED},
        {"mine(n)", false, SQL_UNDECIDED},
        {"app.length(t) = 3", false, SQL_UNDECIDED},
        {"n < 0 AND mine(n)", false, SQL_FALSE},
        {"n > 0 AND mine(n)", false, SQL_UNDECIDED},
        {"missing > 0", false, SQL_UNDECIDED},
        {"n IN (SELECT 5)", false, SQL_UNDECIDED},
        {"t < 'b'", false, SQL_UNDECIDED},
        {"t ~ '(a)\\1'", false, SQL_UNDECIDED},
        {"n::positive_int > 0", false, SQL_UNDECIDED},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const SqlExpr *expr = bound(SQL_POSTGRES, cases[i].sql, &arena);
        if (sql_is_supported(expr) != cases[i].supported || truth_of(expr, &arena) != cases[i].truth)
            fail_msg("%s: supported %d, truth %d", cases[i].sql, sql_is_supported(expr),
                     truth_of(expr, &arena));
    }
}

static void resolves_columns_and_casts(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    const SqlExpr *cast = bound(SQL_POSTGRES, "t::numeric(5,2)", &arena);
    assert_int_equal(cast->type->precision, 5);
    assert_int_equal(cast->type->scale, 2);
    assert_int_equal(cast->args[0]->column, 1);
    assert_ptr_equal(cast->args[0]->type, &text);
    assert_int_equal(bound(SQL_SQLITE, "N", &arena)->column, 0);
    SqlValue value;
    assert_int_equal(sql_eval(cast, &(SqlEvalContext){.scratch = &arena}, &value), SQL_EVAL_UNKNOWN);
}

static void a_nul_does_not_end_an_array_item(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    SqlValue row[] = {sql_null(), sql_bytes(SQL_TEXT, "{a\0b\0c}", 7), sql_null()}, value;
    const SqlExpr *expr = bound(SQL_POSTGRES, "cardinality(t::text[])", &arena);
    assert_int_equal(sql_eval(expr, &(SqlEvalContext){row, 0, &arena}, &value), SQL_EVAL_UNKNOWN);
}

static void gives_patterns_as_pcre(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    assert_string_equal(sql_match_regex(bound(SQL_POSTGRES, "t NOT LIKE '$2_%'", &arena)), "(?s)^\\$2..*\\z");
    assert_string_equal(sql_match_regex(bound(SQL_POSTGRES, "t ~* '^\\d{3}$'", &arena)),
                        "(?i)(?s)^\\d{3}\\z");
    assert_string_equal(sql_match_regex(bound(SQL_SQLITE, "t GLOB '[A-Z]?'", &arena)), "(?s)^[A-Z].\\z");
    assert_string_equal(sql_match_regex(bound(SQL_POSTGRES, "mine(t) ~ 'a'", &arena)), "(?s)a");
    assert_null(sql_match_regex(bound(SQL_POSTGRES, "t LIKE t", &arena)));
    assert_null(sql_match_regex(bound(SQL_SQLITE, "t REGEXP 'a'", &arena)));
}

static void gives_up_on_exponential_trees(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    const char *sql = "n";
    for (int i = 0; i < 60; i++)
        sql = arena_printf(&arena, "(%s) BETWEEN 0 AND 9", sql);
    assert_int_equal(truth_of(bound(SQL_SQLITE, sql, &arena), &arena), SQL_UNDECIDED);
}

static void *match_often(void *expr)
{
    g_auto(Arena) scratch = {0};
    for (int i = 0; i < 2000; i++, arena_reset(&scratch))
        if (truth_of(expr, &scratch) != SQL_TRUE)
            return NULL;
    return expr;
}

static void threads_share_an_expression(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    SqlExpr *expr = bound(SQL_POSTGRES, "upper(t) ~ '^\\w+C$' AND t LIKE left(t, 1) || '%'", &arena);
    GThread *threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("eval", match_often, expr);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_ptr_equal(g_thread_join(threads[i]), expr);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_what_it_cannot_decide),      cmocka_unit_test(resolves_columns_and_casts),
        cmocka_unit_test(a_nul_does_not_end_an_array_item), cmocka_unit_test(gives_patterns_as_pcre),
        cmocka_unit_test(gives_up_on_exponential_trees),    cmocka_unit_test(threads_share_an_expression)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
