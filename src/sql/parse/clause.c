/* The clauses that queries, writes and windows share. */
#include "sql/parse/parser.h"

SqlClause parse_clause(Parser *parser, const char *keyword)
{
    const char *start = parser->token.start;
    SqlExpr *expr = parser_accept(parser, keyword) ? parse_expr(parser) : NULL;
    return (SqlClause){parser_span(parser, start), expr};
}

/* Whether the word here goes on with the statement, and so is no alias. */
static bool at_keyword(const Parser *parser)
{
    static const char common[] =
        "from where group having order limit union intersect except on using join inner "
        "left right cross natural set returning into select values when then else not";
    static const char mysql[] = "for lock straight_join use ignore force partition with";
    static const char *const own[] = {[SQL_SQLITE] = "full indexed default",
                                      [SQL_POSTGRES] = "full offset fetch for with tablesample do default",
                                      [SQL_MARIADB] = mysql,
                                      [SQL_MYSQL] = mysql};
    if (parser_at(parser, "window")) {
        SqlLexer lexer = parser->lexer;
        sql_lex(&lexer);
        return sql_token_is(sql_lex(&lexer), "as");
    }
    return parser_at(parser, common) || parser_at(parser, own[parser->dialect]) ||
           (parser->dialect == SQL_MARIADB && parser_at(parser, "offset fetch"));
}

const char *parse_alias(Parser *parser)
{
    bool is_string = parser->token.kind == SQL_TOKEN_STRING && parser->dialect != SQL_POSTGRES;
    if (parser_accept(parser, "as") || is_string || (parser_at_name(parser) && !at_keyword(parser)))
        return parser_name(parser);
    return NULL;
}

SqlNameList parse_name_list(Parser *parser)
{
    SqlNameList names = {0};
    if (!parser_accept(parser, "(") || parser_accept(parser, ")"))
        return names;
    do {
        const char *name = parser_qualified_name(parser, NULL);
        parser_append(parser, const char *, names.items, names.count, name);
        if (parser->dialect == SQL_POSTGRES && !parser_at(parser, ", )")) /* a function's column */
            parse_type(parser);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return names;
}

static SqlItemList parse_items(Parser *parser, void (*parse_item)(Parser *, SqlItem *))
{
    const char *list_start = parser->token.start;
    SqlItemList list = {0};
    do {
        const char *start = parser->token.start;
        SqlItem item = {0};
        parse_item(parser, &item);
        item.span = parser_span(parser, start);
        parser_append(parser, SqlItem, list.items, list.count, item);
    } while (parser_accept(parser, ","));
    list.span = parser_span(parser, list_start);
    return list;
}

static void parse_result(Parser *parser, SqlItem *item)
{
    item->expr = parse_expr(parser);
    item->alias = parse_alias(parser);
}

SqlItemList parse_results(Parser *parser)
{
    return parse_items(parser, parse_result);
}

/* An expression, (), or GROUPING SETS (...) as a call. ROLLUP and CUBE look like calls already. */
static SqlExpr *parse_grouping(Parser *parser)
{
    const char *start = parser->token.start;
    if (parser_accept_pair(parser, "(", ")"))
        return node_finish(parser, node_new(parser, SQL_EXPR_ROW, start));
    if (!parser_accept_pair(parser, "grouping", "sets"))
        return parse_expr(parser);
    SqlExpr *call = node_named(parser, SQL_EXPR_CALL, start, "grouping sets");
    parser_enter(parser);
    parser_expect(parser, "(");
    do
        node_add(parser, call, parse_grouping(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    parser_leave(parser);
    return node_finish(parser, call);
}

static void parse_sort_item(Parser *parser, SqlItem *item)
{
    item->expr = parse_grouping(parser);
    const char *start = parser->token.start;
    if (parser_accept(parser, "using")) {
        item->descending = parser_at(parser, ">");
        parser_advance(parser);
    } else {
        item->descending = parser_at(parser, "desc");
        parser_accept(parser, "asc desc");
    }
    item->direction = parser_span(parser, start);
    start = parser->token.start;
    parser_accept_pair(parser, "nulls", "first last");
    item->nulls = parser_span(parser, start);
}

SqlItemList parse_sort_items(Parser *parser)
{
    return parse_items(parser, parse_sort_item);
}

SqlItemList parse_by(Parser *parser, const char *keyword)
{
    const char *start = parser->token.start;
    SqlItemList list = {0};
    if (parser_accept_pair(parser, keyword, "by")) {
        parser_accept(parser, "all distinct");
        list = parse_sort_items(parser);
        parser_accept_pair(parser, "with", "rollup");
    }
    list.span = parser_span(parser, start);
    return list;
}

static void parse_fetch(Parser *parser, SqlLimit *limit)
{
    bool has_count = !parser_at(parser, "row rows");
    limit->count = has_count ? parse_expr(parser) : node_literal(parser, parser->token.start, sql_int(1));
    parser_expect(parser, "row rows");
    if (!parser_accept_pair(parser, "with", "ties"))
        parser_expect(parser, "only");
}

SqlLimit parse_limit(Parser *parser)
{
    const char *start = parser->token.start;
    SqlLimit limit = {0};
    for (;;) {
        if (!limit.count && parser_accept(parser, "limit")) {
            limit.count = parser_accept(parser, "all") ? NULL : parse_expr(parser);
            if (!limit.offset && parser_accept(parser, ",")) {
                limit.offset = limit.count;
                limit.count = parse_expr(parser);
            }
        } else if (!limit.offset && parser_accept(parser, "offset")) {
            limit.offset = parse_expr(parser);
            parser_accept(parser, "row rows");
        } else if (!limit.count && parser_accept_pair(parser, "fetch", "first next")) {
            parse_fetch(parser, &limit);
        } else {
            limit.span = parser_span(parser, start);
            return limit;
        }
    }
}
