#include "sql/parse/parser.h"

/* MySQL's VALUES(x) is a function. */
static bool starts_query(const SqlLexer *after, SqlToken token)
{
    if (sql_token_is(token, "values"))
        return after->dialect == SQL_MYSQL ? sql_token_is(sql_peek(after), "row")
                                           : after->dialect != SQL_MARIADB;
    return sql_token_in(token, "select with");
}

/* Whether the parenthesis here holds a query. In ((SELECT 1) + 1) and ((SELECT 1) UNION SELECT 2), only what
 * follows the inner one tells. */
bool parser_at_select(const Parser *parser)
{
    SqlLexer lexer = parser->lexer;
    SqlToken token = parser->token;
    int leading = 0;
    for (; sql_token_is(token, "(") && leading <= SQL_MAX_NESTING; token = sql_lex(&lexer))
        leading++;
    if (!leading || !starts_query(&lexer, token))
        return false;
    for (int open = leading; leading > 1 && token.kind != SQL_TOKEN_END;) {
        token = sql_lex(&lexer);
        open += sql_token_is(token, "(") - sql_token_is(token, ")");
        if (open < leading &&
            !sql_token_in(sql_peek(&lexer), ") union intersect except order limit offset fetch"))
            return false;
        leading = MIN(leading, open);
    }
    return true;
}

void parse_subquery(Parser *parser, SqlExpr *node)
{
    int outer = parser->tallest;
    parser->tallest = 0;
    parser_expect(parser, "(");
    node->select = parse_select(parser);
    parser_expect(parser, ")");
    node->height = MAX(node->height, parser->tallest + 1);
    parser->tallest = outer;
}

static SqlCommonTable parse_common_table(Parser *parser)
{
    const char *start = parser->token.start;
    SqlCommonTable table = {.name = parser_name(parser)};
    table.columns = parse_name_list(parser);
    parser_expect(parser, "as");
    parser_accept(parser, "not");
    parser_accept(parser, "materialized");
    parser_expect(parser, "(");
    table.statement = parse_statement(parser);
    parser_expect(parser, ")");
    table.span = parser_span(parser, start);
    return table;
}

SqlWith parse_with(Parser *parser)
{
    const char *start = parser->token.start;
    SqlWith with = {0};
    if (parser_accept(parser, "with")) {
        parser_enter(parser);
        with.recursive = parser_accept(parser, "recursive");
        do {
            SqlCommonTable table = parse_common_table(parser);
            parser_append(parser, SqlCommonTable, with.tables, with.count, table);
        } while (parser_accept(parser, ","));
        parser_leave(parser);
    }
    with.span = parser_span(parser, start);
    return with;
}

static void parse_into(Parser *parser, SqlSelect *select)
{
    const char *start = parser->token.start;
    if (select->into.length || !parser_accept(parser, "into"))
        return;
    parser_accept(parser, "strict temp temporary unlogged");
    parser_accept(parser, "table");
    do {
        SqlExpr *target = parse_expr_from(parser, LEVEL_POSTFIX);
        const char *name = target->name ? target->name : "";
        if (target->qualifier)
            name = arena_printf(parser->arena, "%s.%s", target->qualifier, name);
        parser_append(parser, const char *, select->into_names.items, select->into_names.count, name);
    } while (parser_accept(parser, ","));
    select->into = parser_span(parser, start);
}

static void parse_distinct(Parser *parser, SqlQuery *query)
{
    static const char mysql_options[] = "high_priority straight_join sql_small_result sql_big_result "
                                        "sql_buffer_result sql_cache sql_no_cache sql_calc_found_rows";
    while (parser->mysql && parser_accept(parser, mysql_options))
        continue;
    parser_accept(parser, "all");
    const char *start = parser->token.start;
    if (parser_accept(parser, "distinct distinctrow") && parser_accept_pair(parser, "on", "(")) {
        SqlExpr list = {0};
        parse_args(parser, &list, ")");
        query->distinct_on = (SqlExprList){list.args, list.arg_count};
    }
    query->distinct = parser_span(parser, start);
    while (parser->mysql && parser_accept(parser, mysql_options))
        continue;
}

static void parse_windows(Parser *parser, SqlQuery *query)
{
    do {
        const char *name = parser_name(parser);
        parser_expect(parser, "as");
        SqlWindow window = parse_window(parser);
        window.name = name;
        parser_append(parser, SqlWindow, query->windows, query->window_count, window);
    } while (parser_accept(parser, ","));
}

static void parse_plain_query(Parser *parser, SqlSelect *select, SqlQuery *query)
{
    parser_expect(parser, "select");
    parse_into(parser, select);
    parse_distinct(parser, query);
    if (parser->dialect == SQL_POSTGRES && parser_at(parser, "from where )"))
        query->results.span = parser_span(parser, parser->token.start);
    else
        query->results = parse_results(parser);
    parse_into(parser, select);
    query->from = parse_from(parser, "from");
    query->where = parse_clause(parser, "where");
    query->group = parse_by(parser, "group");
    query->having = parse_clause(parser, "having");
    if (parser_accept(parser, "window"))
        parse_windows(parser, query);
}

static void parse_rows(Parser *parser, SqlQuery *query)
{
    do {
        SqlExpr *row = node_new(parser, SQL_EXPR_ROW, parser->token.start);
        parser_accept(parser, "row");
        parser_expect(parser, "(");
        parse_args(parser, row, ")");
        node_finish(parser, row);
        parser_append(parser, SqlExpr *, query->rows.items, query->rows.count, row);
    } while (parser_accept(parser, ","));
}

static void parse_query(Parser *parser, SqlSelect *select, SqlQuery *query)
{
    const char *start = parser->token.start;
    if (parser_accept(parser, "(")) {
        query->nested = parse_select(parser);
        parser_expect(parser, ")");
    } else if (parser_accept(parser, "values value")) {
        parse_rows(parser, query);
    } else {
        parse_plain_query(parser, select, query);
    }
    query->span = parser_span(parser, start);
}

static bool accept_set_op(Parser *parser, SqlQuery *query)
{
    SqlToken token = parser->token;
    if (!parser_accept(parser, "union intersect except"))
        return false;
    query->set_op = sql_token_is(token, "union")    ? SQL_SET_UNION
                    : sql_token_is(token, "except") ? SQL_SET_EXCEPT
                                                    : SQL_SET_INTERSECT;
    query->set_all = parser_at(parser, "all");
    parser_accept(parser, "all distinct");
    query->set_keyword = parser_span(parser, token.start);
    return true;
}

static SqlSpan parse_locking(Parser *parser)
{
    const char *start = parser->token.start;
    while (parser_accept_pair(parser, "for lock", "update share no key read in")) {
        while (parser_accept(parser, "key update share only mode"))
            continue;
        for (const char *separator = "of"; parser_accept(parser, separator); separator = ",")
            parser_qualified_name(parser, NULL);
        if (parser_accept(parser, "wait"))
            parser_advance(parser);
        else if (!parser_accept(parser, "nowait"))
            parser_accept_pair(parser, "skip", "locked");
    }
    return parser_span(parser, start);
}

SqlSelect *parse_select_after(Parser *parser, const char *start, SqlWith with)
{
    SqlSelect *select = arena_new(parser->arena, SqlSelect, 1);
    parser_enter(parser);
    select->with = with;
    SqlQuery query = {0};
    do {
        parse_query(parser, select, &query);
        parser_append(parser, SqlQuery, select->queries, select->query_count, query);
        query = (SqlQuery){0};
    } while (accept_set_op(parser, &query));
    select->order = parse_by(parser, "order");
    select->limit = parse_limit(parser);
    parse_into(parser, select);
    select->locking = parse_locking(parser);
    if (!select->limit.span.length &&
        parser_at(parser, "limit offset fetch")) /* PostgreSQL takes either order */
        select->limit = parse_limit(parser);
    parse_into(parser, select);
    select->span = parser_span(parser, start);
    parser_leave(parser);
    const SqlQuery *first = select->queries;
    return first->nested && first->span.length == select->span.length ? first->nested : select;
}

SqlSelect *parse_select(Parser *parser)
{
    const char *start = parser->token.start;
    return parse_select_after(parser, start, parse_with(parser));
}
