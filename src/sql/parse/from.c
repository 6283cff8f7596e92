/* Tables, subqueries and functions as sources of rows, and their joins. */
#include "sql/parse/parser.h"

static void skip_hints(Parser *parser)
{
    while (parser_accept_pair(parser, "use ignore force", "index key")) {
        if (parser_accept(parser, "for") && !parser_accept_pair(parser, "order group", "by"))
            parser_expect(parser, "join");
        parser_skip_parentheses(parser);
    }
    if (parser_accept_pair(parser, "indexed", "by"))
        parser_name(parser);
    parser_accept_pair(parser, "not", "indexed");
    if (parser_accept(parser, "tablesample")) {
        parser_qualified_name(parser, NULL);
        parser_skip_parentheses(parser);
        if (parser_accept(parser, "repeatable"))
            parser_skip_parentheses(parser);
    }
}

static void parse_table_or_call(Parser *parser, SqlSource *source)
{
    bool postgres = parser->dialect == SQL_POSTGRES;
    if (postgres)
        parser_accept(parser, "only");
    Parser at_name = *parser;
    source->name = parser_qualified_name(parser, &source->schema);
    if (parser_at(parser, "(")) {
        *parser = at_name;
        source->name = source->schema = NULL;
        source->call = parse_expr_from(parser, LEVEL_POSTFIX);
        parser_accept_pair(parser, "with", "ordinality");
    } else if (postgres) {
        parser_accept(parser, "*");
    } else if (parser->mysql) {
        parser_accept_pair(parser, ".", "*"); /* DELETE t.* FROM */
        if (parser_accept(parser, "partition"))
            parser_skip_parentheses(parser);
    }
}

static void parse_source(Parser *parser, SqlSource *source)
{
    const char *start = parser->token.start;
    parser_enter(parser);
    source->lateral = parser->dialect != SQL_SQLITE && parser_accept(parser, "lateral");
    bool is_select = parser_at_select(parser);
    if (parser_accept(parser, "(")) {
        if (is_select) {
            source->select = parse_select(parser);
        } else {
            SqlFrom group = parse_sources(parser);
            source->group = arena_copy(parser->arena, &group, sizeof group);
        }
        parser_expect(parser, ")");
    } else {
        parse_table_or_call(parser, source);
    }
    if (!parser_at(parser, "as") || !parser_next_is(parser, "("))
        source->alias = parse_alias(parser);
    if (source->alias || parser_accept(parser, "as"))
        source->columns = parse_name_list(parser);
    skip_hints(parser);
    source->span = parser_span(parser, start);
    parser_leave(parser);
}

static bool accept_join(Parser *parser, SqlSource *source)
{
    static const struct {
        const char *word;
        SqlJoin join;
    } kinds[] = {{"join inner straight_join", SQL_JOIN_INNER},
                 {"left", SQL_JOIN_LEFT},
                 {"right", SQL_JOIN_RIGHT},
                 {"full", SQL_JOIN_FULL},
                 {"cross", SQL_JOIN_CROSS}};
    source->natural = parser_accept(parser, "natural");
    const char *start = parser->token.start;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (parser_at(parser, kinds[i].word))
            source->join = kinds[i].join;
    if (source->join || source->natural) {
        if (parser_accept(parser, "inner left right full cross"))
            parser_accept(parser, "outer");
        parser_expect(parser, parser_at(parser, "straight_join") ? "straight_join" : "join");
    } else if (!parser_accept(parser, ",")) {
        return false;
    }
    source->join_keyword = parser_span(parser, start);
    return true;
}

static bool at_upsert(const Parser *parser)
{
    if (!parser_at(parser, "on"))
        return false;
    SqlLexer lexer = parser->lexer;
    SqlToken word = sql_lex(&lexer);
    return sql_token_in(word, "conflict duplicate") && sql_token_in(sql_lex(&lexer), "( on do key");
}

static void parse_condition(Parser *parser, SqlSource *source)
{
    const char *start = parser->token.start;
    bool may_have_one = source->join || (parser->dialect == SQL_SQLITE && source->join_keyword.length);
    if (may_have_one && parser_accept(parser, "using"))
        source->using_columns = parse_name_list(parser);
    else if (may_have_one && !at_upsert(parser))
        source->on = parse_clause(parser, "on");
    source->on.span = parser_span(parser, start);
}

SqlFrom parse_sources(Parser *parser)
{
    const char *start = parser->token.start;
    SqlFrom from = {0};
    SqlSource source = {0};
    do {
        parse_source(parser, &source);
        parse_condition(parser, &source);
        parser_append(parser, SqlSource, from.sources, from.count, source);
        source = (SqlSource){0};
    } while (accept_join(parser, &source));
    from.span = parser_span(parser, start);
    return from;
}

SqlFrom parse_from(Parser *parser, const char *keyword)
{
    const char *start = parser->token.start;
    SqlFrom from = parser_accept(parser, keyword) ? parse_sources(parser) : (SqlFrom){0};
    from.span = parser_span(parser, start);
    return from;
}
