/* Calls: plain ones, those with keywords between their arguments, aggregates and windows. */
#include "sql/parse/parser.h"

static void parse_cast(Parser *parser, SqlExpr *call)
{
    call->kind = SQL_EXPR_CAST;
    node_add(parser, call, parse_expr(parser));
    parser_expect(parser, "as");
    call->name = parse_type_to_close(parser);
}

static void parse_convert(Parser *parser, SqlExpr *call)
{
    call->kind = SQL_EXPR_CAST;
    node_add(parser, call, parse_expr(parser));
    if (parser_accept(parser, "using")) {
        call->name = arena_printf(parser->arena, "char charset %s", parse_type_to_close(parser));
    } else {
        parser_expect(parser, ",");
        call->name = parse_type_to_close(parser);
    }
}

static void parse_more_args(Parser *parser, SqlExpr *call, const char *separators)
{
    while (parser_accept(parser, separators))
        node_add(parser, call, parse_expr(parser));
}

/* EXTRACT(YEAR FROM x), TIMESTAMPDIFF(DAY, a, b), RAISE(ABORT, m) */
static void parse_word_first(Parser *parser, SqlExpr *call)
{
    node_add(parser, call, parse_word_as_text(parser));
    parse_more_args(parser, call, "from ,");
}

static void parse_position(Parser *parser, SqlExpr *call)
{
    SqlExpr *first = parse_expr_from(parser, LEVEL_OTHER);
    call->name = parser->mysql ? "instr" : "strpos";
    if (parser_accept(parser, "in"))
        node_add(parser, call, parse_expr(parser));
    node_add(parser, call, first);
    parse_more_args(parser, call, ",");
}

static void parse_substring(Parser *parser, SqlExpr *call)
{
    node_add(parser, call, parse_expr(parser));
    if (!parser_accept(parser, "for")) {
        parse_more_args(parser, call, ", from for similar escape placing");
        return;
    }
    SqlExpr *count = parse_expr(parser);
    bool has_start = parser_accept(parser, "from");
    node_add(parser, call,
             has_start ? parse_expr(parser) : node_literal(parser, parser->token.start, sql_int(1)));
    node_add(parser, call, count);
}

static void parse_trim(Parser *parser, SqlExpr *call)
{
    call->name = parser_at(parser, "leading") ? "ltrim" : parser_at(parser, "trailing") ? "rtrim" : "btrim";
    parser_accept(parser, "leading trailing both");
    SqlExpr *first = parser_at(parser, "from") ? NULL : parse_expr(parser);
    if (parser_accept(parser, "from"))
        node_add(parser, call, parse_expr(parser));
    if (first)
        node_add(parser, call, first);
    parse_more_args(parser, call, ",");
}

static void parse_row(Parser *parser, SqlExpr *call)
{
    call->kind = SQL_EXPR_ROW;
    call->name = NULL;
    if (!parser_at(parser, ")"))
        node_add(parser, call, parse_expr(parser));
    parse_more_args(parser, call, ",");
}

enum {
    SQLITE = 1 << SQL_SQLITE,
    POSTGRES = 1 << SQL_POSTGRES,
    MYSQL = 1 << SQL_MARIADB | 1 << SQL_MYSQL,
};

static const struct {
    const char *names;
    unsigned dialects;
    void (*parse)(Parser *, SqlExpr *);
} special_forms[] = {
    {"cast", SQLITE | POSTGRES | MYSQL, parse_cast},
    {"convert", MYSQL, parse_convert},
    {"extract", POSTGRES | MYSQL, parse_word_first},
    {"timestampdiff timestampadd get_format", MYSQL, parse_word_first},
    {"raise", SQLITE, parse_word_first},
    {"position", POSTGRES | MYSQL, parse_position},
    {"substring substr mid overlay", POSTGRES | MYSQL, parse_substring},
    {"trim", POSTGRES | MYSQL, parse_trim},
    {"row", POSTGRES | MYSQL, parse_row},
};

static void parse_frame_bound(Parser *parser, SqlWindow *window)
{
    if (parser_accept_pair(parser, "current", "row"))
        return;
    if (!parser_accept(parser, "unbounded")) {
        SqlExpr *offset = parse_expr_from(parser, LEVEL_NOT);
        parser_append(parser, SqlExpr *, window->offsets.items, window->offsets.count, offset);
    }
    parser_expect(parser, "preceding following");
}

static void parse_frame(Parser *parser, SqlWindow *window)
{
    if (parser_accept(parser, "between")) {
        parse_frame_bound(parser, window);
        parser_expect(parser, "and");
    }
    parse_frame_bound(parser, window);
    if (parser_accept(parser, "exclude") && !parser_accept_pair(parser, "current no", "row others"))
        parser_expect(parser, "group ties");
}

SqlWindow parse_window(Parser *parser)
{
    const char *start = parser->token.start;
    SqlWindow window = {0};
    bool in_parentheses = parser_accept(parser, "(");
    if (!in_parentheses || !parser_at(parser, "partition order rows range groups )"))
        window.base = parser_name(parser);
    if (in_parentheses) {
        window.partition = parse_by(parser, "partition");
        window.order = parse_by(parser, "order");
        const char *frame = parser->token.start;
        if (parser_accept(parser, "rows range groups"))
            parse_frame(parser, &window);
        window.frame = parser_span(parser, frame);
        parser_expect(parser, ")");
    }
    window.span = parser_span(parser, start);
    return window;
}

static void parse_plain_args(Parser *parser, SqlExpr *call, SqlCallDetail *detail)
{
    static const char options[] =
        "returning null absent error default with without format as using limit passing "
        "columns ignore respect value : true false unknown empty keep omit";
    parser_accept(parser, "all");
    const char *start = parser->token.start;
    parser_accept(parser, "distinct");
    detail->distinct = parser_span(parser, start);
    if (!parser_at(parser, ")")) {
        node_add(parser, call, parse_expr(parser));
        parse_more_args(parser, call, ",");
    }
    detail->order = parse_by(parser, "order");
    if (parser_accept(parser, "separator"))
        detail->separator = parse_expr(parser);
    start = parser->token.start;
    if (parser_at(parser, options))
        parser_skip_to_close(parser);
    detail->options = parser_span(parser, start);
}

/* MySQL's MATCH (columns) AGAINST (text mode). */
static void parse_against(Parser *parser, SqlExpr *call, SqlCallDetail *detail)
{
    node_add(parser, call, parse_expr_from(parser, LEVEL_OTHER));
    const char *start = parser->token.start;
    parser_skip_to_close(parser);
    detail->options = parser_span(parser, start);
    parser_expect(parser, ")");
}

static void parse_trailers(Parser *parser, SqlExpr *call, SqlCallDetail *detail)
{
    if (parser->mysql && parser_accept_pair(parser, "against", "("))
        parse_against(parser, call, detail);
    if (parser_accept_pair(parser, "within", "group")) {
        parser_expect(parser, "(");
        detail->order = parse_by(parser, "order");
        parser_expect(parser, ")");
    }
    const char *start = parser->token.start;
    if (parser_accept_pair(parser, "filter", "(")) {
        parser_expect(parser, "where");
        detail->filter.expr = parse_expr(parser);
        parser_expect(parser, ")");
    }
    detail->filter.span = parser_span(parser, start);
    parser_accept_pair(parser, "respect", "nulls");
    if (parser_accept(parser, "over")) {
        SqlWindow window = parse_window(parser);
        detail->window = arena_copy(parser->arena, &window, sizeof window);
    }
}

static void parse_ordinary(Parser *parser, SqlExpr *call)
{
    int outer = parser->tallest;
    parser->tallest = -1;
    SqlCallDetail detail = {0};
    parse_plain_args(parser, call, &detail);
    parser_expect(parser, ")");
    parse_trailers(parser, call, &detail);
    if (detail.distinct.length || detail.order.count || detail.separator || detail.options.length ||
        detail.filter.expr || detail.window)
        call->detail = arena_copy(parser->arena, &detail, sizeof detail);
    call->height = parser->tallest + 1;
    parser->tallest = outer;
}

SqlExpr *parse_call(Parser *parser, SqlExpr *call)
{
    SqlToken name = {SQL_TOKEN_WORD, call->name, strlen(call->name)};
    bool is_built_in = !call->qualifier || strcmp(call->qualifier, "pg_catalog") == 0;
    parser_advance(parser);
    for (size_t i = 0; is_built_in && i < G_N_ELEMENTS(special_forms); i++) {
        if ((special_forms[i].dialects >> parser->dialect & 1) &&
            sql_token_in(name, special_forms[i].names)) {
            special_forms[i].parse(parser, call);
            parser_expect(parser, ")");
            return node_finish(parser, call);
        }
    }
    parse_ordinary(parser, call);
    return node_finish(parser, call);
}
