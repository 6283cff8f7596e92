#include "support/test.h"

#include "sql/script.h"

/* line<text>, with ! for the client and {data} after COPY. */
static char *describe(SqlDialect dialect, const char *script)
{
    g_autoptr(GArray) statements = sql_split_script(dialect, script, strlen(script));
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        g_string_append_printf(out, "%s%d<%.*s>", statement->for_client ? "!" : "", statement->line,
                               (int)statement->length, statement->text);
        if (statement->copy_data)
            g_string_append_printf(out, "{%.*s}", (int)statement->copy_length, statement->copy_data);
    }
    g_string_replace(out, "\r\n", "\n", 0);
    return g_string_free(out, FALSE);
}

/* Also as an editor on Windows would save it. */
static void assert_split(SqlDialect dialect, const char *script, const char *expected)
{
    g_autoptr(GString) saved = g_string_prepend(g_string_new(script), "\xEF\xBB\xBF");
    g_string_replace(saved, "\n", "\r\n", 0);
    g_autofree char *clean = describe(dialect, script), *windows = describe(dialect, saved->str);
    assert_string_equal(clean, expected);
    assert_string_equal(windows, expected);
}

static void semicolons_in_quotes_and_comments_do_not_split(G_GNUC_UNUSED void **state)
{
    for (SqlDialect dialect = SQL_SQLITE; dialect <= SQL_MYSQL; dialect++) {
        assert_split(dialect, "-- a;\nSELECT ';' /* ; */ ;;\n\nBEGIN; SELECT \";\" -- b",
                     "2<SELECT ';'>4<BEGIN>4<SELECT \";\">");
        assert_split(dialect, " -- nothing\n;", "");
        assert_split(dialect, "SELECT 'a; b", "1<SELECT 'a; b>");
    }
}

static void sqlite_triggers_and_shell_lines(G_GNUC_UNUSED void **state)
{
    assert_split(SQL_SQLITE,
                 "create temp trigger t after insert on a begin select case when 1 then 2 end; end; END;",
                 "1<create temp trigger t after insert on a begin select case when 1 then 2 end; end>1<END>");
    assert_split(SQL_SQLITE, ".print it's\n# it's\nCREATE TABLE trigger(a)\nGO\nSELECT 4 / 2;",
                 "!1<.print it's>3<CREATE TABLE trigger(a)>5<SELECT 4 / 2>");
}

static void postgres_bodies_and_rules(G_GNUC_UNUSED void **state)
{
    assert_split(SQL_POSTGRES, "DO $$a; b$$; CREATE RULE r AS ON INSERT TO t DO (a; b); c",
                 "1<DO $$a; b$$>1<CREATE RULE r AS ON INSERT TO t DO (a; b)>1<c>");
    assert_split(SQL_POSTGRES,
                 "CREATE OR REPLACE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; b; END; c",
                 "1<CREATE OR REPLACE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; b; END>1<c>");
}

static void psql_lines_and_copy_data(G_GNUC_UNUSED void **state)
{
    assert_split(SQL_POSTGRES, "\\restrict it's\nSELECT 1 \\gset\nb;",
                 "!1<\\restrict it's>2<SELECT 1>!2<\\gset>3<b>");
    assert_split(SQL_POSTGRES,
                 "COPY t (a) FROM stdin; b;\nit's;\n\\N\n\\.\nCOPY t FROM 'f'; SELECT a FROM stdin;\nc",
                 "1<COPY t (a) FROM stdin>{it's;\n\\N\n}1<b>5<COPY t FROM 'f'>5<SELECT a FROM stdin>6<c>");
    assert_split(SQL_POSTGRES, "\\copy t from stdin\n1\n\\.\nCOPY t FROM STDIN;\n2",
                 "!1<\\copy t from stdin>{1\n}4<COPY t FROM STDIN>{2}");
}

static void mysql_delimiters_and_versioned_comments(G_GNUC_UNUSED void **state)
{
    assert_split(SQL_MYSQL, "DELIMITER $$\nBEGIN a; '$$'; END$$\ndelimiter ;;\nb; c;;\nDELIMITER ;\nd\\G e;",
                 "2<BEGIN a; '$$'; END>4<b; c>6<d>6<e>");
    assert_split(SQL_MARIADB,
                 "/*M!999999\\- enable the sandbox mode */\n/*!40101 SET a=';' */;\nb /*!50100 c */;",
                 "2</*!40101 SET a=';' */>3<b /*!50100 c */>");
    assert_split(SQL_MYSQL, "use shop\nsource a.sql\nUSE b;\nc", "1<use shop>!2<source a.sql>3<USE b>4<c>");
}

static void mysql_bodies_need_no_delimiter(G_GNUC_UNUSED void **state)
{
    assert_split(
        SQL_MYSQL,
        "CREATE DEFINER=a@b TRIGGER t BEGIN IF NEW.end THEN CASE x WHEN 1 THEN a; END CASE; END IF; END; b",
        "1<CREATE DEFINER=a@b TRIGGER t BEGIN IF NEW.end THEN CASE x WHEN 1 THEN a; END CASE; END IF; "
        "END>1<b>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(semicolons_in_quotes_and_comments_do_not_split),
        cmocka_unit_test(sqlite_triggers_and_shell_lines),
        cmocka_unit_test(postgres_bodies_and_rules),
        cmocka_unit_test(psql_lines_and_copy_data),
        cmocka_unit_test(mysql_delimiters_and_versioned_comments),
        cmocka_unit_test(mysql_bodies_need_no_delimiter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
