#include "support/test.h"

#include "sql/lexer.h"

/* Each token's kind as a letter, and its text. */
static void assert_tokens(SqlDialect dialect, const char *sql, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(dialect, sql, strlen(sql));
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer))
        g_string_append_printf(out, "%s%c<%.*s>", out->len ? " " : "", "-wqsxnpob"[token.kind],
                               (int)token.length, token.start);
    assert_string_equal(out->str, expected);
}

static void assert_content(SqlDialect dialect, const char *sql, const char *expected, size_t length)
{
    g_auto(Arena) arena = {0};
    SqlLexer lexer = sql_lexer(dialect, sql, strlen(sql));
    SqlValue value = sql_token_content(dialect, sql_lex(&lexer), &arena);
    assert_ptr_equal(lexer.at, lexer.end);
    assert_int_equal(value.length, length);
    assert_memory_equal(value.bytes, expected, length + 1);
}
#define ASSERT_CONTENT(dialect, sql, expected) assert_content(dialect, sql, expected, sizeof(expected) - 1)

static void quotes_differ_by_dialect(G_GNUC_UNUSED void **state)
{
    assert_tokens(SQL_SQLITE, "[a b] `c` \"d\" 'e\\' x'0f'", "q<[a b]> q<`c`> q<\"d\"> s<'e\\'> x<x'0f'>");
    assert_tokens(SQL_POSTGRES, "a[1] $t$ $$ ' $t$ E'\\'' a$$",
                  "w<a> o<[> n<1> o<]> s<$t$ $$ ' $t$> s<E'\\''> w<a$$>");
    assert_tokens(SQL_MYSQL, "\"a\\\"\" _utf8mb4'b' `c\\` 0x1F",
                  "s<\"a\\\"\"> s<_utf8mb4'b'> q<`c\\`> x<0x1F>");
}

static void comments_differ_by_dialect(G_GNUC_UNUSED void **state)
{
    assert_tokens(SQL_POSTGRES, "/* /* */ */ 1 # 2 --3", "n<1> o<#> n<2>");
    assert_tokens(SQL_SQLITE, "\xEF\xBB\xBF/* /* */ 1 /* open", "n<1>");
    assert_tokens(SQL_MYSQL, "1--2 # a\n-- b\n/*!50001 c*/ /*M! d */", "n<1> o<-> o<-> n<2> w<c>");
    assert_tokens(SQL_MARIADB, "/*M!999999\\- sandbox */ /*M!100100 d */", "w<d>");
}

static void operators_numbers_and_parameters(G_GNUC_UNUSED void **state)
{
    assert_tokens(SQL_POSTGRES, "1<-1 1!=-1 a@>b::c",
                  "n<1> o<<> o<-> n<1> n<1> o<!=-> n<1> w<a> o<@>> w<b> o<::> w<c>");
    assert_tokens(SQL_SQLITE, "1!=-1", "n<1> o<!=> o<-> n<1>");
    assert_tokens(SQL_POSTGRES, "1..2 .5e-3 1_000 $2 a=?",
                  "n<1> o<..> n<2> n<.5e-3> n<1_000> p<$2> w<a> o<=> o<?>");
    assert_tokens(SQL_SQLITE, "? ?2 :a @b $c 0xff", "p<?> p<?2> p<:a> p<@b> p<$c> n<0xff>");
    assert_tokens(SQL_MYSQL, "2fa 1e3 @@x a<=>b", "w<2fa> n<1e3> p<@@x> w<a> o<<=>> w<b>");
}

static void unreadable_text_is_a_bad_token(G_GNUC_UNUSED void **state)
{
    assert_tokens(SQL_SQLITE, "x'0' x'zz' 'a''", "b<x'0'> b<x'zz'> b<'a''>");
    assert_tokens(SQL_POSTGRES, "1 /* /* */", "n<1> b</* /* */>");
    assert_tokens(SQL_POSTGRES, "$a$ b", "b<$a$ b>");
    assert_tokens(SQL_MYSQL, "'a\\", "b<'a\\>");
}

static void content_loses_quotes_and_escapes(G_GNUC_UNUSED void **state)
{
    ASSERT_CONTENT(SQL_SQLITE, "'it''s\\n'", "it's\\n");
    ASSERT_CONTENT(SQL_SQLITE, "[a\"\"b]", "a\"\"b");
    ASSERT_CONTENT(SQL_SQLITE, "Name", "Name");
    ASSERT_CONTENT(SQL_SQLITE, "x'00Ff'", "\0\xff");
    ASSERT_CONTENT(SQL_POSTGRES, "Name", "name");
    ASSERT_CONTENT(SQL_POSTGRES, "\"A\"\"b\"", "A\"b");
    ASSERT_CONTENT(SQL_POSTGRES, "E'\\n\\101\\x42\\u00e9\\ud83d\\ude00\\q'", "\nABé😀q");
    ASSERT_CONTENT(SQL_POSTGRES, "U&'\\00e9\\+01F600\\\\'", "é😀\\");
    ASSERT_CONTENT(SQL_POSTGRES, "$f$a$$b$f$", "a$$b");
    ASSERT_CONTENT(SQL_MYSQL, "_utf8mb4'\\0\\'\\%\\d'", "\0'\\%d");
    ASSERT_CONTENT(SQL_MYSQL, "0xabc", "\x0a\xbc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_differ_by_dialect),         cmocka_unit_test(comments_differ_by_dialect),
        cmocka_unit_test(operators_numbers_and_parameters), cmocka_unit_test(unreadable_text_is_a_bad_token),
        cmocka_unit_test(content_loses_quotes_and_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
