#include "sql/parse/parser.h"

#include "base/error.h"

void parser_advance(Parser *parser)
{
    if (parser->token.kind == SQL_TOKEN_END)
        return;
    parser->consumed = parser->lexer;
    parser->token = sql_lex(&parser->lexer);
}

void parser_fail(Parser *parser, const char *problem)
{
    if (parser->problem)
        return;
    parser->problem = problem;
    parser->culprit = parser->token;
    parser->lexer.at = parser->lexer.end;
    parser->token = sql_lex(&parser->lexer);
}

void parser_fail_expecting(Parser *parser, const char *what)
{
    if (!parser->problem)
        parser_fail(parser, arena_printf(parser->arena, "expected %s", what));
}

bool parser_at(const Parser *parser, const char *choices)
{
    return sql_token_in(parser->token, choices);
}

bool parser_next_is(const Parser *parser, const char *choices)
{
    return sql_token_in(sql_peek(&parser->lexer), choices);
}

bool parser_accept(Parser *parser, const char *choices)
{
    if (!parser_at(parser, choices))
        return false;
    parser_advance(parser);
    return true;
}

void parser_expect(Parser *parser, const char *choices)
{
    if (parser_accept(parser, choices))
        return;
    g_autoptr(GString) what = g_string_ascii_up(g_string_new(choices));
    g_string_replace(what, " ", " or ", 0);
    parser_fail_expecting(parser, what->str);
}

bool parser_accept_pair(Parser *parser, const char *first, const char *second)
{
    if (!parser_at(parser, first) || !parser_next_is(parser, second))
        return false;
    parser_advance(parser);
    parser_advance(parser);
    return true;
}

void parser_skip_to_close(Parser *parser)
{
    for (size_t open = 0; parser->token.kind != SQL_TOKEN_END; parser_advance(parser)) {
        open += parser_at(parser, "(");
        if (parser_at(parser, ")") && open-- == 0)
            return;
    }
}

void parser_skip_parentheses(Parser *parser)
{
    if (parser_accept(parser, "(")) {
        parser_skip_to_close(parser);
        parser_expect(parser, ")");
    }
}

bool parser_at_name(const Parser *parser)
{
    return sql_token_is_name(parser->token);
}

const char *parser_name(Parser *parser)
{
    /* SQLite and MySQL take a string for some names, such as an alias or a collation. */
    bool is_string = parser->token.kind == SQL_TOKEN_STRING && parser->dialect != SQL_POSTGRES;
    if (!parser_at_name(parser) && !is_string) {
        parser_fail_expecting(parser, "a name");
        return "";
    }
    const char *name = sql_token_text(parser->dialect, parser->token, parser->arena);
    parser_advance(parser);
    return name;
}

const char *parser_qualified_name(Parser *parser, const char **qualifier)
{
    const char *name = parser_name(parser);
    while (parser_at(parser, ".") && !parser_next_is(parser, "*")) {
        parser_advance(parser);
        if (qualifier)
            *qualifier = name;
        name = parser_name(parser);
    }
    return name;
}

SqlSpan parser_span(const Parser *parser, const char *start)
{
    const char *end = parser->consumed.at;
    return start < end ? (SqlSpan){start, (size_t)(end - start)} : (SqlSpan){end, 0};
}

static void check_limit(Parser *parser, int levels, int limit)
{
    if (levels > limit && !parser->problem)
        parser_fail(parser, arena_printf(parser->arena, "the SQL is more than %d levels deep", limit));
}

void parser_enter(Parser *parser)
{
    check_limit(parser, ++parser->depth, SQL_MAX_NESTING);
}

void parser_leave(Parser *parser)
{
    parser->depth--;
}

SqlExpr *node_new(Parser *parser, SqlExprKind kind, const char *start)
{
    SqlExpr *node = arena_new(parser->arena, SqlExpr, 1);
    *node = (SqlExpr){.kind = kind, .start = start, .keyword = {start, 0}, .column = -1};
    if (++parser->nodes > SQL_MAX_TERMS && !parser->problem)
        parser_fail(parser, arena_printf(parser->arena, "the SQL has more than %d terms", SQL_MAX_TERMS));
    return node;
}

SqlExpr *node_named(Parser *parser, SqlExprKind kind, const char *start, const char *name)
{
    SqlExpr *node = node_new(parser, kind, start);
    node->name = name;
    return node;
}

SqlExpr *node_add(Parser *parser, SqlExpr *node, SqlExpr *arg)
{
    parser_append(parser, SqlExpr *, node->args, node->arg_count, arg);
    node->height = MAX(node->height, arg->height + 1);
    return node;
}

SqlExpr *node_finish(Parser *parser, SqlExpr *node)
{
    SqlSpan span = parser_span(parser, node->start);
    node->start = span.start;
    node->length = span.length;
    parser->tallest = MAX(parser->tallest, node->height);
    check_limit(parser, node->height, SQL_MAX_HEIGHT);
    return node;
}

SqlExpr *node_literal(Parser *parser, const char *start, SqlValue value)
{
    SqlExpr *node = node_new(parser, SQL_EXPR_LITERAL, start);
    node->value = value;
    return node_finish(parser, node);
}

static Parser parser_at_lexer(const SqlLexer *lexer, Arena *arena)
{
    Parser parser = {.dialect = lexer->dialect,
                     .mysql = sql_is_mysql_family(lexer->dialect),
                     .arena = arena,
                     .lexer = *lexer,
                     .consumed = *lexer,
                     .text = lexer->at};
    parser.token = sql_lex(&parser.lexer);
    return parser;
}

static Parser parser_of_copy(SqlDialect dialect, const char *text, Arena *arena)
{
    SqlLexer lexer = sql_lexer(dialect, arena_strdup(arena, text), strlen(text));
    return parser_at_lexer(&lexer, arena);
}

static void report(const Parser *parser, GError **error)
{
    enum { LONGEST_QUOTE = 30 };
    SqlToken culprit = parser->culprit;
    if (culprit.kind == SQL_TOKEN_END) {
        error_set(error, ERROR_INPUT, "at the end of the SQL: %s", parser->problem);
        return;
    }
    size_t line = 1, column = 1;
    for (const char *at = parser->text; at < culprit.start; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xC0) != 0x80);
    }
    g_autofree char *quote = g_utf8_make_valid(culprit.start, (gssize)MIN(culprit.length, LONGEST_QUOTE));
    bool unclosed = culprit.kind == SQL_TOKEN_BAD && culprit.length > 1;
    error_set(error, ERROR_INPUT, "line %zu, column %zu, at \"%s\": %s", line, column, quote,
              unclosed ? "this quoted text or comment is malformed or never closed" : parser->problem);
}

/* Without a lexer to move on, the text must end here. */
static void *conclude(Parser *parser, void *result, SqlLexer *lexer, GError **error)
{
    if (!lexer && parser->token.kind != SQL_TOKEN_END)
        parser_fail_expecting(parser, "an operator or the end");
    if (parser->problem) {
        report(parser, error);
        return NULL;
    }
    if (lexer)
        *lexer = parser->consumed;
    return result;
}

SqlExpr *sql_parse_expr(SqlDialect dialect, const char *text, Arena *arena, GError **error)
{
    Parser parser = parser_of_copy(dialect, text, arena);
    return conclude(&parser, parse_expr(&parser), NULL, error);
}

SqlExpr *sql_parse_expr_at(SqlLexer *lexer, Arena *arena, GError **error)
{
    Parser parser = parser_at_lexer(lexer, arena);
    return conclude(&parser, parse_expr(&parser), lexer, error);
}

SqlStatement *sql_parse_statement(SqlDialect dialect, const char *text, Arena *arena, GError **error)
{
    Parser parser = parser_of_copy(dialect, text, arena);
    SqlStatement *statement = parse_statement(&parser);
    parser_accept(&parser, ";");
    return conclude(&parser, statement, NULL, error);
}
