#include "support/test.h"

#include "sql/statement.h"

static const SqlStatement *must_parse(SqlDialect dialect, const char *sql, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    const SqlStatement *statement = sql_parse_statement(dialect, sql, arena, &error);
    if (!statement)
        fail_msg("%s: %s", sql, error->message);
    return statement;
}

static void assert_span(SqlSpan span, const char *expected)
{
    g_autofree char *text = g_strndup(span.start, span.length);
    assert_string_equal(text, expected);
}

static void a_query_has_a_span_for_each_clause(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const SqlSelect *select =
        must_parse(
            SQL_POSTGRES,
            "WITH RECURSIVE w(n) AS (SELECT 1) SELECT DISTINCT a.x y, count(DISTINCT z) FILTER (WHERE z > 0) "
            "FROM s.a LEFT OUTER JOIN (SELECT 2) AS b ON (a.x = b.x), c NATURAL JOIN d WHERE (p) GROUP BY 1 "
            "HAVING q "
            "UNION ALL VALUES (1, 2) ORDER BY 1 DESC NULLS LAST, 2 LIMIT 5 OFFSET $1 FOR UPDATE OF a SKIP "
            "LOCKED;",
            &arena)
            ->select;
    const SqlQuery *query = select->queries;
    const SqlSource *sources = query->from.sources;
    assert_span(select->with.span, "WITH RECURSIVE w(n) AS (SELECT 1)");
    assert_span(query->distinct, "DISTINCT");
    assert_span(query->results.items[0].span, "a.x y");
    assert_span(query->results.items[1].expr->keyword, "count");
    assert_span(query->results.items[1].expr->detail->distinct, "DISTINCT");
    assert_span(query->results.items[1].expr->detail->filter.span, "FILTER (WHERE z > 0)");
    assert_int_equal(query->from.count, 4);
    assert_string_equal(sources[0].schema, "s");
    assert_int_equal(sources[1].join, SQL_JOIN_LEFT);
    assert_span(sources[1].join_keyword, "LEFT OUTER JOIN");
    assert_span(sources[1].span, "(SELECT 2) AS b");
    assert_span(sources[1].on.span, "ON (a.x = b.x)");
    assert_true(sources[2].join == SQL_JOIN_NONE && sources[3].natural);
    assert_span(query->where.span, "WHERE (p)");
    assert_span(query->group.span, "GROUP BY 1");
    assert_span(query->having.span, "HAVING q");
    assert_span(query[1].set_keyword, "UNION ALL");
    assert_true(query[1].set_op == SQL_SET_UNION && query[1].set_all && query[1].rows.count == 1);
    assert_span(select->order.items[0].direction, "DESC");
    assert_span(select->order.items[0].nulls, "NULLS LAST");
    assert_span(select->limit.span, "LIMIT 5 OFFSET $1");
    assert_span(select->locking, "FOR UPDATE OF a SKIP LOCKED");
}

static void an_absent_clause_marks_its_place(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const SqlSelect *select = must_parse(SQL_SQLITE, "SELECT a FROM t ORDER BY a LIMIT 1, 2", &arena)->select;
    assert_string_equal(select->queries->distinct.start, " a FROM t ORDER BY a LIMIT 1, 2");
    assert_string_equal(select->queries->where.span.start, " ORDER BY a LIMIT 1, 2");
    assert_int_equal(select->queries->where.span.length, 0);
    assert_string_equal(select->order.items->direction.start, " LIMIT 1, 2");
    assert_int_equal(select->limit.count->value.integer, 2);
}

static void writes_have_their_parts(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const SqlStatement *insert = must_parse(SQL_SQLITE,
                                            "INSERT OR IGNORE INTO t (a, b) VALUES (?, 1), (?, 2) ON "
                                            "CONFLICT (a) WHERE b DO UPDATE SET b = excluded.b RETURNING *",
                                            &arena);
    assert_span(insert->verb, "INSERT OR IGNORE");
    assert_string_equal(insert->columns.items[1], "b");
    assert_int_equal(insert->select->queries->rows.count, 2);
    assert_span(insert->conflicts->set.span, "SET b = excluded.b");
    assert_span(insert->returning.span, "RETURNING *");
    const SqlStatement *update =
        must_parse(SQL_POSTGRES, "UPDATE t u SET a = b = c, (d, e) = (1, 2) FROM v WHERE f", &arena);
    assert_string_equal(update->target.sources->alias, "u");
    assert_span(update->set.items[0].span, "a = b = c");
    assert_int_equal(update->set.items[1].target->kind, SQL_EXPR_ROW);
    assert_span(update->from.span, "FROM v");
    const SqlStatement *removal = must_parse(SQL_MYSQL, "DELETE a FROM a JOIN b USING (id) WHERE c", &arena);
    assert_int_equal(removal->kind, SQL_STATEMENT_DELETE);
    assert_string_equal(removal->from.sources[1].using_columns.items[0], "id");
}

static bool count_parameter(const SqlExpr *expr, void *count)
{
    *(size_t *)count += expr->kind == SQL_EXPR_PARAMETER;
    return true;
}

static void the_walk_reaches_every_parameter(G_GNUC_UNUSED void **state)
{
    static const struct {
        SqlDialect dialect;
        const char *sql;
    } cases[] = {
        {SQL_POSTGRES,
         "SELECT DISTINCT ON (?) sum(?) OVER (PARTITION BY ? ORDER BY ? ROWS BETWEEN ? PRECEDING AND CURRENT "
         "ROW EXCLUDE TIES), rank() OVER w FROM t WINDOW w AS (ORDER BY ?)"},
        {SQL_POSTGRES,
         "SELECT percentile_cont(?) WITHIN GROUP (ORDER BY ?), string_agg(a, ? ORDER BY ?) FILTER (WHERE ?)"},
        {SQL_POSTGRES, "((SELECT ?) UNION (SELECT ? LIMIT ?)) EXCEPT SELECT ((SELECT ?) + 1) OFFSET ? ROWS "
                       "FETCH FIRST ? ROWS ONLY"},
        {SQL_POSTGRES, "SELECT FROM ONLY a TABLESAMPLE system (1), LATERAL unnest(?) WITH ORDINALITY u(a, "
                       "b), f(?) AS (a int) GROUP BY GROUPING SETS ((), (a, ?)), ROLLUP (?)"},
        {SQL_POSTGRES, "WITH d AS NOT MATERIALIZED (DELETE FROM t USING u WHERE ? RETURNING ?) INSERT INTO t "
                       "AS n (SELECT ?) ON CONFLICT ON CONSTRAINT c DO NOTHING"},
        {SQL_POSTGRES, "INSERT INTO t OVERRIDING SYSTEM VALUE VALUES (DEFAULT, ?) ON CONFLICT (lower(?)) DO "
                       "UPDATE SET a[?] = ? WHERE ?"},
        {SQL_POSTGRES, "SELECT ARRAY(SELECT ?) FROM ((a JOIN b ON ?) FULL JOIN (VALUES (?)) v(x) ON ? = ANY "
                       "(SELECT ?)) FOR NO KEY UPDATE NOWAIT LIMIT ?"},
        {SQL_SQLITE, "SELECT ? 'a', t.* FROM t INDEXED BY i, json_each(?) ON ? WHERE (a, b) IN (VALUES (?, "
                     "?)) AND NOT EXISTS (SELECT ?)"},
        {SQL_SQLITE, "REPLACE INTO t DEFAULT VALUES RETURNING ?"},
        {SQL_SQLITE, "UPDATE OR FAIL t SET a = ? RETURNING ? ORDER BY ? LIMIT ?"},
        {SQL_MYSQL, "SELECT SQL_NO_CACHE group_concat(DISTINCT ? ORDER BY ? SEPARATOR ','), json_value(?, "
                    "'$' RETURNING char) FROM t FORCE INDEX (i) STRAIGHT_JOIN u WHERE MATCH (a) AGAINST (? "
                    "IN BOOLEAN MODE) GROUP BY ? WITH ROLLUP LOCK IN SHARE MODE"},
        {SQL_MYSQL, "INSERT IGNORE t () VALUES (?) AS n ON DUPLICATE KEY UPDATE a = (VALUES(a) + ?)"},
        {SQL_MARIADB, "INSERT INTO t SELECT ? FROM a JOIN b ON DUPLICATE KEY UPDATE a = ? RETURNING ?"},
        {SQL_MARIADB, "UPDATE a LEFT JOIN b ON ? SET a.x = ? ORDER BY ? LIMIT ?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        size_t expected = 0, count = 0;
        for (const char *at = cases[i].sql; *at; at++)
            expected += *at == '?';
        sql_statement_walk(must_parse(cases[i].dialect, cases[i].sql, &arena), count_parameter, &count);
        assert_int_equal(count, expected);
    }
}

static void other_statements_are_refused(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {{"DROP TABLE t", "expected SELECT, INSERT, UPDATE or DELETE"},
                                           {"SELECT 1; SELECT 2", "column 11"},
                                           {"SELECT a FROM t LEFT u", "expected JOIN"},
                                           {"UPDATE t WHERE a", "expected SET"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        g_autoptr(GError) error = NULL;
        assert_null(sql_parse_statement(SQL_SQLITE, cases[i][0], &arena, &error));
        assert_contains(error->message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_query_has_a_span_for_each_clause),
        cmocka_unit_test(an_absent_clause_marks_its_place),
        cmocka_unit_test(writes_have_their_parts),
        cmocka_unit_test(the_walk_reaches_every_parameter),
        cmocka_unit_test(other_statements_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
