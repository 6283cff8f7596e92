/* What stands between operators: names, CASE, arrays, and whatever is in parentheses. */
#include "sql/parse/parser.h"

static SqlExpr *parse_case(Parser *parser)
{
    SqlExpr *node = node_new(parser, SQL_EXPR_CASE, parser->token.start);
    parser_advance(parser);
    size_t before = parser->nodes;
    SqlExpr *subject = parser_at(parser, "when") ? NULL : parse_expr(parser);
    size_t subject_nodes = parser->nodes - before;
    parser_expect(parser, "when");
    do {
        const char *start = parser->token.start;
        SqlExpr *condition = parse_expr(parser);
        if (subject) {
            SqlExpr *equal = node_add(parser, node_new(parser, SQL_EXPR_COMPARE, start), subject);
            equal->op = SQL_OP_EQ;
            condition = node_finish(parser, node_add(parser, equal, condition));
            parser->nodes += subject_nodes; /* whoever walks the tree meets them in each arm */
        }
        parser_expect(parser, "then");
        node_add(parser, node_add(parser, node, condition), parse_expr(parser));
    } while (parser_accept(parser, "when"));
    bool has_else = parser_accept(parser, "else");
    node_add(parser, node,
             has_else ? parse_expr(parser) : node_literal(parser, parser->token.start, sql_null()));
    parser_expect(parser, "end");
    return node_finish(parser, node);
}

static SqlExpr *parse_subquery_as(Parser *parser, SqlExprKind kind, const char *start)
{
    SqlExpr *node = node_new(parser, kind, start);
    node->keyword = parser_span(parser, start);
    parse_subquery(parser, node);
    return node_finish(parser, node);
}

static SqlExpr *parse_parentheses(Parser *parser)
{
    const char *start = parser->token.start;
    if (parser_at_select(parser))
        return parse_subquery_as(parser, SQL_EXPR_SUBQUERY, start);
    parser_advance(parser);
    SqlExpr *first = parse_expr(parser);
    if (!parser_at(parser, ",")) {
        parser_expect(parser, ")");
        return first;
    }
    SqlExpr *row = node_add(parser, node_new(parser, SQL_EXPR_ROW, start), first);
    while (parser_accept(parser, ","))
        node_add(parser, row, parse_expr(parser));
    parser_expect(parser, ")");
    return node_finish(parser, row);
}

static SqlExpr *parse_elements(Parser *parser, const char *start)
{
    SqlExpr *array = node_new(parser, SQL_EXPR_ARRAY, start);
    parser_enter(parser);
    parser_expect(parser, "[");
    if (!parser_at(parser, "]")) {
        do
            node_add(parser, array,
                     parser_at(parser, "[") ? parse_elements(parser, parser->token.start)
                                            : parse_expr(parser));
        while (parser_accept(parser, ","));
    }
    parser_expect(parser, "]");
    parser_leave(parser);
    return node_finish(parser, array);
}

static SqlExpr *parse_array(Parser *parser)
{
    const char *start = parser->token.start;
    parser_advance(parser);
    if (!parser_at(parser, "("))
        return parse_elements(parser, start);
    SqlExpr *call = node_named(parser, SQL_EXPR_CALL, start, "array");
    return node_finish(
        parser, node_add(parser, call, parse_subquery_as(parser, SQL_EXPR_SUBQUERY, parser->token.start)));
}

/* INTERVAL 1 DAY, or the function INTERVAL(n, a, b). */
static SqlExpr *parse_mysql_interval(Parser *parser)
{
    SqlExpr *call = node_named(parser, SQL_EXPR_CALL, parser->token.start, "interval");
    parser_advance(parser);
    SqlExpr *amount = parse_expr(parser);
    if (amount->kind != SQL_EXPR_ROW) {
        node_add(parser, node_add(parser, call, amount), parse_word_as_text(parser));
        return node_finish(parser, call);
    }
    call->name = "interval_index";
    for (size_t i = 0; i < amount->arg_count; i++)
        node_add(parser, call, amount->args[i]);
    return node_finish(parser, call);
}

static SqlExpr *parse_named(Parser *parser)
{
    static const char mysql_niladic[] =
        "current_date current_time current_timestamp localtime localtimestamp "
        "current_user current_role utc_date utc_time utc_timestamp default";
    static const char *const niladic[] = {
        [SQL_SQLITE] = "current_date current_time current_timestamp",
        [SQL_POSTGRES] = "current_date current_time current_timestamp localtime localtimestamp current_user "
                         "current_role current_catalog current_schema session_user system_user user default",
        [SQL_MARIADB] = mysql_niladic,
        [SQL_MYSQL] = mysql_niladic};
    SqlExpr *node = node_new(parser, SQL_EXPR_COLUMN, parser->token.start);
    bool needs_no_arguments = parser_at(parser, niladic[parser->dialect]);
    node->name = parser_qualified_name(parser, &node->qualifier);
    if (parser_accept_pair(parser, ".", "*")) {
        node->kind = SQL_EXPR_STAR;
        node->qualifier = g_steal_pointer(&node->name);
    } else if (parser_at(parser, "(") || (needs_no_arguments && !node->qualifier)) {
        g_autofree char *lower = g_ascii_strdown(node->name, -1);
        node->kind = SQL_EXPR_CALL;
        node->name = arena_strdup(parser->arena, lower);
        node->keyword = parser_span(parser, node->start);
        if (parser_at(parser, "("))
            return parse_call(parser, node);
    }
    return node_finish(parser, node);
}

static SqlExpr *parse_parameter(Parser *parser)
{
    SqlExpr *node = node_new(parser, SQL_EXPR_PARAMETER, parser->token.start);
    parser_advance(parser);
    while (parser->mysql && *node->start == '@' && parser_accept(parser, ".")) /* @@session.sql_mode */
        parser_name(parser);
    node_finish(parser, node);
    node->name = arena_strndup(parser->arena, node->start, node->length);
    return node;
}

SqlExpr *parse_operand(Parser *parser)
{
    static const char reserved[] =
        "select from where group order having union and or when then else as on in is "
        "between limit join distinct into";
    const char *start = parser->token.start;
    if (parser_at(parser, "("))
        return parse_parentheses(parser);
    if (parser->token.kind == SQL_TOKEN_PARAMETER || parser_at(parser, "?"))
        return parse_parameter(parser);
    SqlExpr *literal = parse_literal(parser);
    if (literal)
        return literal;
    if (parser_accept(parser, "*"))
        return node_finish(parser, node_new(parser, SQL_EXPR_STAR, start));
    if (parser_at(parser, "case"))
        return parse_case(parser);
    if (parser_at(parser, "exists") && parser_next_is(parser, "(")) {
        parser_advance(parser);
        return parse_subquery_as(parser, SQL_EXPR_EXISTS, start);
    }
    if (parser->dialect == SQL_POSTGRES && parser_at(parser, "array"))
        return parse_array(parser);
    if (parser->mysql && parser_at(parser, "interval"))
        return parse_mysql_interval(parser);
    if (parser->mysql && parser_accept_pair(parser, "next", "value")) {
        parser_expect(parser, "for");
        SqlExpr *call = node_named(parser, SQL_EXPR_CALL, start, "nextval");
        return node_finish(parser, node_add(parser, call, parse_expr_from(parser, LEVEL_POSTFIX)));
    }
    if (parser_at_name(parser) && !parser_at(parser, reserved))
        return parse_named(parser);
    parser_fail_expecting(parser, "an expression");
    return node_literal(parser, start, sql_null());
}
