#include "support/database.h"

#include "base/random.h"
#include "sql/format.h"
#include "sql/rewrite.h"

static void append_tree(GString *out, const SqlExpr *expr)
{
    static const char *const kinds[] = {
        "",        "",         "",      "*",         "and", "or",     "not",     "", "is",
        "between", "in",       "any",   "all",       "",    "",       "",        "", "case",
        "cast:",   "collate:", "array", "subscript", "row", "exists", "subquery"};
    static const char *const ops[] = {"",  "=", "<>", "<",  "<=", ">", ">=", "+", "-",
                                      "*", "/", "%",  "||", "&",  "|", "<<", ">>"};
    static const char *const matches[] = {"like", "ilike", "glob", "similar", "regex", "iregex"};
    if (expr->kind == SQL_EXPR_LITERAL) {
        sql_append_literal(out, SQL_SQLITE, &expr->value);
        return;
    }
    g_string_append_printf(out, "%s%s%s%s%s%s%s", expr->negated ? "!" : "", kinds[expr->kind], ops[expr->op],
                           expr->kind == SQL_EXPR_MATCH ? matches[expr->match] : "",
                           expr->qualifier ? expr->qualifier : "", expr->qualifier ? "." : "",
                           expr->name ? expr->name : "");
    for (size_t i = 0; i < expr->arg_count; i++)
        append_tree(g_string_append(out, i ? " " : "("), expr->args[i]);
    g_string_append(out, expr->arg_count ? ")" : expr->kind == SQL_EXPR_CALL ? "()" : "");
}

static const SqlExpr *must_parse(SqlDialect dialect, const char *sql, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    const SqlExpr *expr = sql_parse_expr(dialect, sql, arena, &error);
    if (!expr)
        fail_msg("%s: %s", sql, error->message);
    return expr;
}

static void assert_tree(SqlDialect dialect, const char *sql, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    append_tree(out, must_parse(dialect, sql, &arena));
    assert_string_equal(out->str, expected);
}

static void assert_refused(SqlDialect dialect, const char *sql, const char *message)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    assert_null(sql_parse_expr(dialect, sql, &arena, &error));
    assert_true(error_is(error, ERROR_INPUT));
    assert_contains(error->message, message);
}

static void reads_what_postgres_prints(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"((s)::text = ANY ((ARRAY['a'::character varying(5)])::text[]))",
         "any=(cast:text(s) cast:text[](array(cast:character varying(5)('a'))))"},
        {"VALUE >= '1'::timestamp(3) with time zone", ">=(value cast:timestamp(3) with time zone('1'))"},
        {"a::double precision - '1'::interval day to second",
         "-(cast:double precision(a) cast:interval day to second('1'))"},
        {"a::public.\"Mood\"[]", "cast:public.\"Mood\"[](a)"},
        {"a OPERATOR(public.~~*) b OR a OPERATOR(public.<>) b", "or(ilike(a b) <>(a b))"},
        {"(a COLLATE pg_catalog.\"C\") !~* 'x'", "!iregex(collate:pg_catalog.C(a) 'x')"},
        {"(t AT TIME ZONE 'UTC') < CURRENT_DATE", "<(timezone('UTC' t) current_date())"},
        {"a ~ similar_to_escape('b') AND a !~~ like_escape('b', '!')",
         "and(similar(a 'b') !like(a 'b' '!'))"},
        {"a !~~ ALL (b) AND a NOT ILIKE ANY (b)", "and(all!~~(a b) any!~~*(a b))"},
        {"TRIM(BOTH FROM a) || TRIM(LEADING 'x' FROM a)", "||(btrim(a) ltrim(a 'x'))"},
        {"SUBSTRING(a FROM 2 FOR 3) = substring(a for 3)", "=(substring(a 2 3) substring(a 1 3))"},
        {"POSITION(('@') IN (a)) > EXTRACT(YEAR FROM b)", ">(strpos(a '@') extract('year' b))"},
        {"NOT (a IS DISTINCT FROM b) AND a IS NOT UNKNOWN", "and(not(!is(a b)) !is(a NULL))"},
        {"(a).b ? 'k' AND c[1] @> c[2:n]", "and(?(.(a 'b') 'k') @>(subscript(c 1) [:](c 2 n)))"},
        {"num_nulls(VARIADIC ARRAY[[1], [2]])", "num_nulls(variadic(array(array(1) array(2))))"},
        {"a IS NOT JSON OBJECT", "not(is_json(a 'object'))"},
        {"timestamp with time zone '1' + INTERVAL '2' DAY",
         "+(cast:timestamp with time zone('1') cast:interval day('2'))"},
        {"ROW(1, -2) < (-3::int, X'a')", "<(row(1 -2) row(-(cast:int(3)) cast:varbit('1010')))"},
        {"CASE a WHEN 'x' THEN 1 END", "case(=(a 'x') 1 NULL)"},
        {"a BETWEEN SYMMETRIC 2 AND 1", "between_symmetric(a 2 1)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_tree(SQL_POSTGRES, cases[i][0], cases[i][1]);
}

static void reads_what_mysql_prints(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"(`s` in (_utf8mb4'a',_utf8mb4 'b' \"c\",_binary'd'))", "in(s 'a' 'bc' x'64')"},
        {"!(`a` MOD 2) || `a` DIV 2 && b xor c", "or(not(%(a 2)) xor(and(div(a 2) b) c))"},
        {"cast(`a` as char charset binary) not regexp '^a'", "!regex(cast:char charset binary(a) '^a')"},
        {"convert(a using UTF8MB4) <=> BINARY b", "is(cast:char charset utf8mb4(a) cast:binary(b))"},
        {"a + interval 1 + 1 DAY > current_timestamp(6)",
         ">(+(a interval(+(1 1) 'day')) current_timestamp(6))"},
        {"TIMESTAMPDIFF(YEAR,a,DATE'2020-01-01')", "timestampdiff('year' a cast:date('2020-01-01'))"},
        {"a member of (b->>'$.c') = b'101' + 0b1", "=(member(a ->>(b '$.c')) +(5 1))"},
        {"next value for s", "nextval(s)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_tree(SQL_MYSQL, cases[i][0], cases[i][1]);
}

static void reads_what_sqlite_stores(G_GNUC_UNUSED void **state)
{
    assert_tree(SQL_SQLITE, "start < end AND [A b] NOT NULL /* c */ AND c ISNULL",
                "and(<(start end) !is(A b NULL) is(c NULL))");
    assert_tree(SQL_SQLITE, "a NOT GLOB 'x' OR a IS NOT b OR a NOT IN ()",
                "or(!glob(a 'x') !is(a b) !in(a))");
    assert_tree(SQL_SQLITE, "TYPEOF(main.t.a) == CAST(?1 AS UNSIGNED BIG INT)",
                "=(typeof(t.a) cast:unsigned big int(?1))");
    assert_tree(SQL_SQLITE, "a NOT MATCH b", "not(match(a b))");
}

static void numbers_have_the_kinds_that_engines_give_them(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *sql;
        SqlDialect dialect;
        SqlValue value;
    } cases[] = {
        {"-9223372036854775808", SQL_POSTGRES, sql_int(INT64_MIN)},
        {"9223372036854775808", SQL_POSTGRES, sql_bytes(SQL_NUMBER, "9223372036854775808", 19)},
        {"9223372036854775808", SQL_SQLITE, sql_real(0x1p63)},
        {"0xffffffffffffffff", SQL_SQLITE, sql_int(-1)},
        {"-.50", SQL_MYSQL, sql_decimal(-50, 2)},
        {"0.5", SQL_SQLITE, sql_real(0.5)},
        {"1.5e3", SQL_POSTGRES, sql_decimal(1500, 0)},
        {"1.5e3", SQL_MARIADB, sql_real(1500)},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const SqlValue *value = &must_parse(cases[i].dialect, cases[i].sql, &arena)->value;
        assert_int_equal(value->kind, cases[i].value.kind);
        assert_int_equal(sql_value_compare(value, &cases[i].value), 0);
    }
}

static void parses_from_a_position(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const char *sql = " (a) NOT  LIKE b NOT DEFERRABLE";
    SqlLexer lexer = sql_lexer(SQL_SQLITE, sql, strlen(sql));
    const SqlExpr *expr = sql_parse_expr_at(&lexer, &arena, NULL);
    assert_string_equal(arena_strndup(&arena, expr->start, expr->length), "(a) NOT  LIKE b");
    assert_string_equal(arena_strndup(&arena, expr->keyword.start, expr->keyword.length), "NOT  LIKE");
    assert_string_equal(lexer.at, " NOT DEFERRABLE");
}

static void errors_give_the_place_and_the_cause(G_GNUC_UNUSED void **state)
{
    assert_refused(SQL_SQLITE, "a >\n  'é' b", "line 2, column 7, at \"b\": expected an operator or the end");
    assert_refused(SQL_POSTGRES, "f(a", "at the end of the SQL: expected )");
    assert_refused(SQL_POSTGRES, "a AND OR b", "at \"OR\": expected an expression");
    assert_refused(SQL_MYSQL, "a = 'b", "never closed");
    assert_refused(SQL_MYSQL, "", "expected an expression");
}

static char *repeat(const char *before, const char *after, int times)
{
    GString *out = g_string_new(NULL);
    for (int i = 0; i < times; i++)
        g_string_append(out, before);
    g_string_append(out, "a");
    for (int i = 0; i < times; i++)
        g_string_append(out, after);
    return g_string_free(out, FALSE);
}

static void depth_is_limited_but_width_is_not(G_GNUC_UNUSED void **state)
{
    static const char *const deep[][2] = {{"(", ")"},        {"NOT ", ""},         {"", "+1"},
                                          {"", "::int"},     {"f(", ")"},          {"ARRAY[", "]"},
                                          {"(SELECT ", ")"}, {"(WITH t AS ", ")"}, {"(SELECT 1 FROM ", ")"}};
    for (size_t i = 0; i < G_N_ELEMENTS(deep); i++) {
        g_autofree char *sql = repeat(deep[i][0], deep[i][1], 5000);
        assert_refused(SQL_POSTGRES, sql, "levels deep");
    }
    g_autofree char *shared = repeat("CASE ", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 60);
    assert_refused(SQL_POSTGRES, shared, "more than 1000000 terms");
    g_auto(Arena) arena = {0};
    g_autofree char *wide = repeat("", " OR a", 5000);
    assert_int_equal(must_parse(SQL_SQLITE, wide, &arena)->arg_count, 5001);
}

/* The source, with parentheses around every argument but the NULL or TRUE after IS. */
static void append_bracketed(GString *out, const SqlExpr *expr)
{
    const char *copied = expr->start;
    for (size_t i = 0; i < expr->arg_count; i++) {
        const SqlExpr *arg = expr->args[i];
        if (arg->kind == SQL_EXPR_LITERAL && (arg->value.kind != SQL_INT || arg->value.integer >= 0))
            continue;
        g_string_append_len(out, copied, arg->start - copied);
        append_bracketed(g_string_append_c(out, '('), arg);
        g_string_append_c(out, ')');
        copied = arg->start + arg->length;
    }
    g_string_append_len(out, copied, expr->start + expr->length - copied);
}

/* Replaces each # by one of `forms`, or by a number once `budget` is spent. */
static void append_random(GString *out, char **forms, int budget, uint64_t *random)
{
    if (budget <= 0) {
        g_string_append_printf(out, "%d", (int)random_below(random_next(random), 4));
        return;
    }
    for (const char *at = forms[random_below(random_next(random), g_strv_length(forms))]; *at; at++) {
        if (*at == '#')
            append_random(out, forms, budget - 1 - (int)random_below(random_next(random), 2), random);
        else
            g_string_append_c(out, *at);
    }
}

static void show_value(const SqlValue *row, G_GNUC_UNUSED size_t count, void *out)
{
    sql_append_display(out, row);
}

static void assert_engine_agrees(SqlDialect dialect, const char *own_forms, int tries)
{
    g_autofree char *all = g_strconcat(
        "# + #,# - #,# * #,# % #,- #,~ #,# & #,# | #,# << #,# = #,# <> #,# < #,# >= #,# AND #,# OR #,"
        "NOT #,# IS NULL,# IS NOT TRUE,# BETWEEN # AND #,# NOT IN (#),",
        own_forms, NULL);
    g_auto(GStrv) forms = g_strsplit(all, ",", 0);
    g_autoptr(Db) db = open_scratch_with(dialect, "");
    uint64_t random = 1;
    int compared = 0;
    for (int i = 0; i < tries; i++) {
        g_auto(Arena) arena = {0};
        g_autoptr(GString) sql = g_string_new("SELECT "), bracketed = g_string_new("SELECT ");
        g_autoptr(GString) expected = g_string_new(NULL), actual = g_string_new(NULL);
        append_random(sql, forms, 2 + i % 2, &random);
        if (!db_query(db, sql->str, show_value, expected, NULL))
            continue;
        append_bracketed(bracketed, must_parse(dialect, sql->str + strlen("SELECT "), &arena));
        if (!db_query(db, bracketed->str, show_value, actual, NULL) || !g_string_equal(expected, actual))
            fail_msg("%s gives %s, but %s gives %s", sql->str, expected->str, bracketed->str, actual->str);
        compared++;
    }
    assert_true(compared > tries / 10);
}

static bool find_operator(const SqlExpr *expr, void *seen)
{
    bool is_operator = expr->arg_count && expr->kind != SQL_EXPR_ROW && expr->kind != SQL_EXPR_CALL &&
                       !sql_is_simple_arm(expr);
    if (is_operator)
        g_hash_table_add(seen, (void *)expr);
    return true;
}

/* The statement, with parentheses around every operator and its operands. */
static char *bracket_statement(const SqlStatement *statement)
{
    g_autoptr(GHashTable) operators = g_hash_table_new(NULL, NULL);
    sql_statement_walk(statement, find_operator, operators);
    SqlSpan text = statement->span;
    g_autofree int *opened = g_new0(int, text.length + 1), *closed = g_new0(int, text.length + 1);
    g_autoptr(GList) all = g_hash_table_get_keys(operators);
    for (const GList *item = all; item; item = item->next) {
        const SqlExpr *expr = item->data;
        opened[expr->start - text.start]++;
        closed[expr->start + expr->length - text.start]++;
    }
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i <= text.length; i++) {
        while (closed[i]--)
            g_string_append_c(out, ')');
        while (opened[i]--)
            g_string_append_c(out, '(');
        g_string_append_len(out, text.start + i, i < text.length);
    }
    return g_string_free(out, FALSE);
}

static void full_parentheses_change_no_statement(G_GNUC_UNUSED void **state)
{
    static const char *const statements[] = {
        "SELECT a + b * 2 - 1 FROM t WHERE NOT a = 1 OR b BETWEEN 1 AND 2 AND a <> 3 ORDER BY - a + b, a",
        "SELECT sum(t.a - u.b - 1) FROM t LEFT JOIN t u ON t.a = u.b OR t.b < 2 AND u.a > 1 GROUP BY t.a "
        "HAVING NOT count(*) * 2 > 3 + 1 ORDER BY t.a",
        "SELECT CASE a + 1 WHEN 1 + 1 THEN b * 2 ELSE a - b END FROM t WHERE a NOT IN (SELECT b + 1 FROM t "
        "WHERE b IS NOT NULL AND a > 2) ORDER BY a",
        "WITH w AS (SELECT a % 2 + 1 AS n FROM t) SELECT n FROM w UNION ALL SELECT 7 - 2 - 1 ORDER BY 1",
    };
    static const SqlDialect dialects[] = {SQL_SQLITE, SQL_POSTGRES, SQL_MARIADB};
    for (size_t engine = 0; engine < G_N_ELEMENTS(dialects); engine++) {
        SqlDialect dialect = dialects[engine];
        g_autoptr(Db) db = open_scratch_with(
            dialect, "CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2), (2, 1), (3, 1), (4, NULL)");
        for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
            g_auto(Arena) arena = {0};
            g_autoptr(GString) expected = g_string_new(NULL), actual = g_string_new(NULL);
            g_autofree char *bracketed =
                bracket_statement(sql_parse_statement(dialect, statements[i], &arena, NULL));
            assert_true(strlen(bracketed) > strlen(statements[i]));
            assert_true(db_query(db, statements[i], show_value, expected, NULL) && expected->len);
            assert_true(db_query(db, bracketed, show_value, actual, NULL));
            assert_string_equal(actual->str, expected->str);
        }
    }
}

static void precedence_is_that_of_sqlite(G_GNUC_UNUSED void **state)
{
    assert_engine_agrees(
        SQL_SQLITE, "# || #,# IS #,# IS NOT #,# LIKE #,# NOT GLOB #,# NOTNULL,# NOT NULL,# COLLATE nocase",
        5000);
}

static void precedence_is_that_of_postgres(G_GNUC_UNUSED void **state)
{
    assert_engine_agrees(
        SQL_POSTGRES,
        "# ^ #,@ #,#::bool,#::int,#::text || #,# IS DISTINCT FROM #,# ISNULL,# = TRUE,# = ANY (ARRAY[#])",
        3000);
}

static void precedence_is_that_of_mariadb(G_GNUC_UNUSED void **state)
{
    assert_engine_agrees(SQL_MARIADB,
                         "# || #,# && #,# XOR #,# ^ #,# DIV #,! #,# <=> #,# LIKE #,# NOT REGEXP #,BINARY #",
                         3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_postgres_prints),
        cmocka_unit_test(reads_what_mysql_prints),
        cmocka_unit_test(reads_what_sqlite_stores),
        cmocka_unit_test(numbers_have_the_kinds_that_engines_give_them),
        cmocka_unit_test(parses_from_a_position),
        cmocka_unit_test(errors_give_the_place_and_the_cause),
        cmocka_unit_test(depth_is_limited_but_width_is_not),
        cmocka_unit_test(full_parentheses_change_no_statement),
        cmocka_unit_test(precedence_is_that_of_sqlite),
        cmocka_unit_test(precedence_is_that_of_postgres),
        cmocka_unit_test(precedence_is_that_of_mariadb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
