/* Literals, and the names of types. */
#include "sql/parse/parser.h"

static const char interval_fields[] = "year month day hour minute second";

/* `digits` times 10^-scale, if a SQL_DECIMAL can hold it. */
static bool to_decimal(GString *digits, int64_t scale, SqlValue *value)
{
    if (scale < -SQL_MAX_SCALE || scale > SQL_MAX_SCALE)
        return false;
    for (; scale < 0; scale++)
        g_string_append_c(digits, '0');
    gint64 number = 0;
    if (!g_ascii_string_to_signed(digits->str, 10, INT64_MIN, INT64_MAX, &number, NULL))
        return false;
    *value = sql_decimal(number, (int)scale);
    return true;
}

static SqlValue hex_number(Parser *parser, const char *digits, bool negative)
{
    guint64 bits = 0;
    /* SQLite reads 64 bits as two's complement. */
    if (!g_ascii_string_to_unsigned(digits, 16, 0, parser->dialect == SQL_SQLITE ? UINT64_MAX : INT64_MAX,
                                    &bits, NULL))
        parser_fail(parser, "the hexadecimal number before this is too large");
    return sql_int((int64_t)(negative ? -bits : bits));
}

SqlValue parser_number(Parser *parser, SqlToken token, bool negative)
{
    g_autoptr(GString) text = g_string_new(negative ? "-" : "");
    for (size_t i = 0; i < token.length; i++)
        if (token.start[i] != '_')
            g_string_append_c(text, g_ascii_tolower(token.start[i]));
    const char *hex = strchr(text->str, 'x'), *point = strchr(text->str, '.');
    if (hex)
        return hex_number(parser, hex + 1, negative);
    const char *exponent = strchrnul(text->str, 'e');
    g_autoptr(GString) digits = g_string_new_len(text->str, exponent - text->str);
    int64_t scale = point ? exponent - point - 1 : 0;
    if (point)
        g_string_erase(digits, point - text->str, 1);
    if (*exponent)
        scale -= CLAMP(g_ascii_strtoll(exponent + 1, NULL, 10), INT32_MIN, INT32_MAX);
    bool whole = !point && !*exponent;
    bool exact = parser->dialect == SQL_POSTGRES || (parser->mysql && !*exponent);
    SqlValue value;
    if ((whole || exact) && to_decimal(digits, scale, &value))
        return whole ? sql_int(value.integer) : value;
    if (exact && !*exponent)
        return sql_bytes(SQL_NUMBER, arena_strdup(parser->arena, text->str), text->len);
    return sql_real(g_ascii_strtod(text->str, NULL));
}

SqlExpr *parse_word_as_text(Parser *parser)
{
    SqlToken token = parser->token;
    if (!parser_at_name(parser) && token.kind != SQL_TOKEN_STRING) {
        parser_fail_expecting(parser, "a word");
        return node_literal(parser, token.start, sql_text(""));
    }
    g_autofree char *lower = g_ascii_strdown(sql_token_text(parser->dialect, token, parser->arena), -1);
    parser_advance(parser);
    return node_literal(parser, token.start, sql_text(arena_strdup(parser->arena, lower)));
}

/* The tokens taken since `start`, in lower case unless quoted, with a space only before a word. */
static const char *type_text(Parser *parser, const char *start)
{
    SqlSpan span = parser_span(parser, start);
    SqlLexer lexer = sql_lexer(parser->dialect, span.start, span.length);
    g_autoptr(GString) text = g_string_new(NULL);
    bool joined = true;
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer)) {
        if (!joined && token.kind != SQL_TOKEN_SYMBOL)
            g_string_append_c(text, ' ');
        for (size_t i = 0; i < token.length; i++)
            g_string_append_c(text, token.kind == SQL_TOKEN_WORD ? g_ascii_tolower(token.start[i])
                                                                 : token.start[i]);
        joined = token.kind == SQL_TOKEN_SYMBOL && !sql_token_in(token, ") ]");
    }
    return arena_strdup(parser->arena, text->str);
}

static void skip_interval_fields(Parser *parser)
{
    if (!parser_accept(parser, interval_fields))
        return;
    if (parser_accept(parser, "to"))
        parser_expect(parser, interval_fields);
    parser_skip_parentheses(parser);
}

const char *parse_type(Parser *parser)
{
    parser_accept_pair(parser, "pg_catalog", ".");
    SqlToken first = parser->token;
    parser_accept(parser, "national");
    if (parser_accept(parser, "character char nchar bit"))
        parser_accept(parser, "varying");
    else if (!parser_accept_pair(parser, "double", "precision"))
        parser_qualified_name(parser, NULL);
    parser_skip_parentheses(parser);
    if (sql_token_in(first, "time timestamp") && parser_accept_pair(parser, "with without", "time"))
        parser_expect(parser, "zone");
    if (sql_token_is(first, "interval"))
        skip_interval_fields(parser);
    parser_accept(parser, "array");
    while (parser_accept(parser, "[")) {
        if (parser->token.kind == SQL_TOKEN_NUMBER)
            parser_advance(parser);
        parser_expect(parser, "]");
    }
    return type_text(parser, first.start);
}

const char *parse_type_to_close(Parser *parser)
{
    if (parser->dialect == SQL_POSTGRES)
        return parse_type(parser);
    const char *start = parser->token.start;
    if (!parser_at_name(parser))
        parser_fail_expecting(parser, "a type");
    parser_skip_to_close(parser);
    return type_text(parser, start);
}

/* MySQL joins strings that follow each other, and PostgreSQL those on separate lines. */
static bool string_continues(const Parser *parser)
{
    const char *gap = parser->consumed.at;
    return parser->token.kind == SQL_TOKEN_STRING &&
           (parser->mysql ||
            (parser->dialect == SQL_POSTGRES && memchr(gap, '\n', (size_t)(parser->token.start - gap))));
}

static SqlValue take_content(Parser *parser)
{
    SqlValue value = sql_token_content(parser->dialect, parser->token, parser->arena);
    parser_advance(parser);
    if (value.kind != SQL_TEXT || !string_continues(parser))
        return value;
    g_autoptr(GString) text = g_string_new_len(value.bytes, value.length);
    for (; string_continues(parser); parser_advance(parser)) {
        value = sql_token_content(parser->dialect, parser->token, parser->arena);
        g_string_append_len(text, value.bytes, value.length);
    }
    return sql_bytes(SQL_TEXT, arena_strndup(parser->arena, text->str, text->len), text->len);
}

static SqlExpr *cast_of(Parser *parser, const char *start, const char *type, SqlExpr *operand)
{
    return node_finish(parser, node_add(parser, node_named(parser, SQL_EXPR_CAST, start, type), operand));
}

/* PostgreSQL's X'1f' is a string of bits. */
static SqlExpr *parse_hex_bits(Parser *parser)
{
    SqlToken token = parser->token;
    size_t count = 4 * (token.length - strlen("x''"));
    char *bits = arena_alloc(parser->arena, count + 1);
    for (size_t i = 0; i < count; i++)
        bits[i] = (g_ascii_xdigit_value(token.start[2 + i / 4]) >> (3 - i % 4) & 1) ? '1' : '0';
    parser_advance(parser);
    return cast_of(parser, token.start, "varbit", node_literal(parser, token.start, sql_text(bits)));
}

/* MySQL's b'101' and 0b101, as the number that a bit column holds. */
static SqlValue binary_number(Parser *parser, const char *digits)
{
    guint64 bits = 0;
    if (*digits && !g_ascii_string_to_unsigned(digits, 2, 0, UINT64_MAX, &bits, NULL))
        parser_fail(parser, "expected at most 64 binary digits before this");
    if (bits <= INT64_MAX)
        return sql_int((int64_t)bits);
    const char *text = arena_printf(parser->arena, "%" G_GUINT64_FORMAT, bits);
    return sql_bytes(SQL_NUMBER, text, strlen(text));
}

static bool has_prefix(SqlToken token, const char *prefix)
{
    return token.length >= strlen(prefix) && g_ascii_strncasecmp(token.start, prefix, strlen(prefix)) == 0;
}

/* `first` is the string or blob that is next, or the introducer that was before it. */
static SqlExpr *parse_quoted(Parser *parser, SqlToken first)
{
    if (parser->dialect == SQL_POSTGRES && first.kind == SQL_TOKEN_BLOB)
        return parse_hex_bits(parser);
    SqlValue value = take_content(parser);
    if (has_prefix(first, "b'") && !parser->mysql)
        return cast_of(parser, first.start, "varbit", node_literal(parser, first.start, value));
    if (has_prefix(first, "b'"))
        value = binary_number(parser, value.bytes);
    else if (has_prefix(first, "_"))
        value.kind = has_prefix(first, "_binary") ? SQL_BLOB : SQL_TEXT;
    return node_literal(parser, first.start, value);
}

/* Whether a type's name and a string are next, as in DATE '2024-02-29'. */
static bool at_typed_string(const Parser *parser)
{
    if (parser->dialect != SQL_POSTGRES)
        return parser->mysql && parser_at(parser, "date time timestamp") &&
               sql_peek(&parser->lexer).kind == SQL_TOKEN_STRING;
    if (!parser_at_name(parser) || parser_at(parser, "case when then else and or"))
        return false;
    if (sql_peek(&parser->lexer).kind == SQL_TOKEN_STRING)
        return true;
    if (!parser_at(parser, "time timestamp double character char varchar bit numeric decimal interval"))
        return false;
    Parser trial = *parser;
    parse_type(&trial);
    return trial.token.kind == SQL_TOKEN_STRING;
}

static SqlExpr *parse_typed_string(Parser *parser)
{
    const char *start = parser->token.start, *type = parse_type(parser), *string = parser->token.start;
    if (parser->token.kind != SQL_TOKEN_STRING)
        parser_fail_expecting(parser, "a string");
    SqlExpr *operand = node_literal(parser, string, take_content(parser));
    if (strcmp(type, "interval") == 0 && parser_at(parser, interval_fields)) {
        const char *fields = parser->token.start;
        skip_interval_fields(parser);
        type = arena_printf(parser->arena, "interval %s", type_text(parser, fields));
    }
    return cast_of(parser, start, type, operand);
}

static bool is_quoted(SqlToken token)
{
    return token.kind == SQL_TOKEN_STRING || token.kind == SQL_TOKEN_BLOB;
}

SqlExpr *parse_literal(Parser *parser)
{
    SqlToken token = parser->token;
    bool mysql_word = parser->mysql && token.kind == SQL_TOKEN_WORD;
    if (mysql_word && *token.start == '_' && is_quoted(sql_peek(&parser->lexer)))
        parser_advance(parser);
    if (is_quoted(parser->token))
        return parse_quoted(parser, token);
    if (parser_accept(parser, "null"))
        return node_literal(parser, token.start, sql_null());
    if (parser_accept(parser, "true false"))
        return node_literal(parser, token.start, sql_counted(SQL_BOOL, sql_token_is(token, "true")));
    if (token.kind == SQL_TOKEN_NUMBER) {
        parser_advance(parser);
        return node_literal(parser, token.start, parser_number(parser, token, false));
    }
    if (mysql_word && (has_prefix(token, "0b0") || has_prefix(token, "0b1")))
        return node_literal(parser, token.start, binary_number(parser, parser_name(parser) + 2));
    return at_typed_string(parser) ? parse_typed_string(parser) : NULL;
}
