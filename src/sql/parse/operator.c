/* Operators, by precedence climbing. */
#include "sql/parse/precedence.h"

/* An operator that was seen but not yet taken. */
typedef struct {
    const Operator *meaning;
    Level level;
    SqlToken token; /* the word or symbol that gives the meaning */
    bool after_not;
} Infix;

/* The symbol in OPERATOR(schema.symbol), whose opening parenthesis is next. */
static SqlToken wrapped_symbol(SqlLexer lexer)
{
    sql_lex(&lexer);
    SqlToken token = sql_lex(&lexer);
    while (token.kind != SQL_TOKEN_SYMBOL && sql_token_is(sql_lex(&lexer), "."))
        token = sql_lex(&lexer);
    return token;
}

static bool at_wrapped(const Parser *parser)
{
    return parser->dialect == SQL_POSTGRES && parser_at(parser, "operator") && parser_next_is(parser, "(");
}

/* The word that completes an operator of two words, or NULL. Without it, the first is an alias. */
static const char *second_word(SqlToken token)
{
    static const char *const pairs[][2] = {
        {"similar", "to"}, {"member", "of ("}, {"sounds", "like"}, {"at", "time local"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (sql_token_is(token, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

static Infix peek_infix(const Parser *parser)
{
    SqlLexer lexer = parser->lexer;
    Infix infix = {.token = parser->token, .after_not = parser_at(parser, "not")};
    bool wrapped = at_wrapped(parser);
    if (wrapped)
        infix.token = wrapped_symbol(lexer);
    if (infix.after_not) {
        infix.token = sql_lex(&lexer);
        if (parser->dialect == SQL_SQLITE && sql_token_is(infix.token, "null"))
            infix.token = (SqlToken){SQL_TOKEN_WORD, "isnull", strlen("isnull")};
        else if (!sql_token_in(infix.token, "between in like ilike similar glob regexp rlike match"))
            return infix;
    }
    infix.meaning = operator_find(parser->dialect, infix.token);
    const char *second = infix.meaning ? second_word(infix.token) : NULL;
    if (infix.meaning && (!second || sql_token_in(sql_peek(&lexer), second)))
        infix.level = wrapped ? LEVEL_OTHER : operator_level(parser->dialect, infix.meaning);
    return infix;
}

void parse_args(Parser *parser, SqlExpr *node, const char *close)
{
    if (parser_accept(parser, close))
        return;
    do
        node_add(parser, node, parse_expr(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, close);
}

static SqlExpr *negate(Parser *parser, SqlExpr *operand)
{
    node_finish(parser, operand);
    return node_add(parser, node_new(parser, SQL_EXPR_NOT, operand->start), operand);
}

/* PostgreSQL's IS JSON, IS DOCUMENT and IS NORMALIZED. */
static SqlExpr *parse_is_call(Parser *parser, SqlExpr *node)
{
    node->kind = SQL_EXPR_CALL;
    if (parser_at(parser, "nfc nfd nfkc nfkd"))
        node_add(parser, node, parse_word_as_text(parser));
    node->name = arena_printf(parser->arena, "is_%s", parser_name(parser));
    if (parser_at(parser, "value scalar array object"))
        node_add(parser, node, parse_word_as_text(parser));
    if (parser_at(parser, "with without") && parser_next_is(parser, "unique")) {
        node_add(parser, node, parse_word_as_text(parser));
        parser_advance(parser);
        parser_accept(parser, "keys");
    }
    bool negated = node->negated;
    node->negated = false;
    return negated ? negate(parser, node) : node;
}

static SqlExpr *parse_is(Parser *parser, SqlExpr *node, const Infix *infix)
{
    if (sql_token_in(infix->token, "isnull notnull"))
        return node_add(parser, node, node_literal(parser, parser->token.start, sql_null()));
    bool takes_any = parser->dialect == SQL_SQLITE || sql_token_is(infix->token, "<=>");
    if (sql_token_is(infix->token, "is")) {
        node->negated = parser_accept(parser, "not");
        if (parser_accept_pair(parser, "distinct", "from")) {
            node->negated = !node->negated;
            takes_any = true;
        }
        node->keyword = parser_span(parser, node->keyword.start);
    }
    if (takes_any)
        return node_add(parser, node, parse_expr_from(parser, infix->level + 1));
    if (parser_at(parser, "json document normalized nfc nfd nfkc nfkd"))
        return parse_is_call(parser, node);
    const char *start = parser->token.start;
    SqlValue value =
        parser_at(parser, "true false") ? sql_counted(SQL_BOOL, parser_at(parser, "true")) : sql_null();
    parser_expect(parser, "null true false unknown");
    return node_add(parser, node, node_literal(parser, start, value));
}

static SqlExpr *parse_between(Parser *parser, SqlExpr *node, const Infix *infix)
{
    bool postgres = parser->dialect == SQL_POSTGRES;
    bool symmetric = postgres && parser_accept(parser, "symmetric");
    if (postgres)
        parser_accept(parser, "asymmetric");
    node_add(parser, node, parse_expr_from(parser, LEVEL_NOT));
    parser_expect(parser, "and");
    node_add(parser, node, parse_expr_from(parser, parser->mysql ? infix->level : infix->level + 1));
    if (!symmetric)
        return node;
    bool negated = node->negated;
    node->kind = SQL_EXPR_CALL;
    node->name = "between_symmetric";
    node->negated = false;
    return negated ? negate(parser, node) : node;
}

static void parse_list_or_subquery(Parser *parser, SqlExpr *node)
{
    if (parser_at_select(parser)) {
        parse_subquery(parser, node);
    } else {
        parser_expect(parser, "(");
        parse_args(parser, node, ")");
    }
}

static bool accept_quantifier(Parser *parser, SqlExpr *node, const Infix *infix)
{
    static const char *const like_symbols[2][2] = {{"~~", "!~~"}, {"~~*", "!~~*"}};
    if (parser->dialect == SQL_SQLITE || !parser_at(parser, "any some all") || !parser_next_is(parser, "("))
        return false;
    if (sql_token_in(infix->token, "like ilike")) {
        node->name = like_symbols[node->match == SQL_MATCH_ILIKE][node->negated];
    } else if (node->kind != SQL_EXPR_COMPARE) {
        node->name = sql_token_text(parser->dialect, infix->token, parser->arena);
    }
    node->op = node->kind == SQL_EXPR_COMPARE ? node->op : SQL_OP_OTHER;
    node->kind = parser_at(parser, "all") ? SQL_EXPR_ALL : SQL_EXPR_ANY;
    node->negated = false;
    parser_advance(parser);
    parse_list_or_subquery(parser, node);
    if (node->arg_count != (node->select ? 1 : 2))
        parser_fail(parser, "ANY and ALL take one array or subquery");
    return true;
}

/* PostgreSQL stores SIMILAR TO and ESCAPE as calls around the pattern. */
static void add_pattern(Parser *parser, SqlExpr *node, SqlExpr *pattern)
{
    bool call = parser->dialect == SQL_POSTGRES && pattern->kind == SQL_EXPR_CALL && pattern->arg_count > 0 &&
                pattern->arg_count <= 2;
    if (call && node->match == SQL_MATCH_REGEX && strcmp(pattern->name, "similar_to_escape") == 0) {
        node->match = SQL_MATCH_SIMILAR;
    } else if (!call || node->match > SQL_MATCH_ILIKE || strcmp(pattern->name, "like_escape") != 0) {
        node_add(parser, node, pattern);
        return;
    }
    for (size_t i = 0; i < pattern->arg_count; i++)
        node_add(parser, node, pattern->args[i]);
}

static SqlExpr *parse_binary(Parser *parser, SqlExpr *node, const Infix *infix)
{
    if (accept_quantifier(parser, node, infix))
        return node;
    SqlExpr *right = parse_expr_from(parser, infix->level + 1);
    if (node->kind == SQL_EXPR_MATCH) {
        add_pattern(parser, node, right);
        if (infix->token.kind == SQL_TOKEN_WORD && node->arg_count == 2 && parser_accept(parser, "escape"))
            node_add(parser, node, parse_expr_from(parser, infix->level + 1));
        return node;
    }
    node_add(parser, node, right);
    if (node->op == SQL_OP_OTHER) /* PostgreSQL's rule folds words */
        node->name = sql_token_text(SQL_POSTGRES, infix->token, parser->arena);
    node->negated = false;
    return infix->after_not ? negate(parser, node) : node;
}

static SqlExpr *parse_zone(Parser *parser, SqlExpr *node)
{
    node->name = "timezone";
    if (!parser_accept(parser, "zone")) /* AT LOCAL */
        return node;
    SqlExpr *time = node->args[0], *zone = parse_expr_from(parser, LEVEL_ZONE + 1);
    node_add(parser, node, zone);
    node->args[0] = zone;
    node->args[1] = time;
    return node;
}

/* The lexer takes the :n of a[1:n] for a parameter. */
static bool accept_slice_colon(Parser *parser)
{
    if (parser->token.kind == SQL_TOKEN_PARAMETER && *parser->token.start == ':') {
        parser->lexer.at = parser->token.start + 1;
        parser_advance(parser);
        return true;
    }
    return parser_accept(parser, ":");
}

static SqlExpr *parse_bound(Parser *parser)
{
    return parser_at(parser, ": ]") ? node_literal(parser, parser->token.start, sql_null())
                                    : parse_expr(parser);
}

static SqlExpr *parse_subscript(Parser *parser, SqlExpr *node)
{
    node_add(parser, node, parser_at(parser, ":") ? parse_bound(parser) : parse_expr(parser));
    if (accept_slice_colon(parser)) {
        node->kind = SQL_EXPR_CALL;
        node->name = "[:]";
        node_add(parser, node, parse_bound(parser));
    }
    parser_expect(parser, "]");
    return node;
}

static SqlExpr *parse_field(Parser *parser, SqlExpr *node)
{
    const char *start = parser->token.start;
    const char *field = parser_accept(parser, "*") ? "*" : parser_name(parser);
    node->kind = SQL_EXPR_BINARY;
    node->name = ".";
    return node_add(parser, node, node_literal(parser, start, sql_text(field)));
}

static SqlExpr *parse_junction(Parser *parser, SqlExpr *node, const Infix *infix)
{
    for (;; parser_advance(parser)) {
        node_add(parser, node, parse_expr_from(parser, infix->level + 1));
        if (peek_infix(parser).level != infix->level)
            return node;
    }
}

static SqlSpan take_infix(Parser *parser, const Infix *infix)
{
    const char *start = parser->token.start, *second = second_word(infix->token);
    bool wrapped = at_wrapped(parser);
    parser_advance(parser);
    if (wrapped)
        parser_skip_parentheses(parser);
    if (infix->after_not)
        parser_advance(parser);
    if (second && !parser_at(parser, "("))
        parser_advance(parser);
    return parser_span(parser, start);
}

static SqlExpr *parse_infix(Parser *parser, const char *start, SqlExpr *left, const Infix *infix)
{
    SqlExpr *node = node_add(parser, node_new(parser, infix->meaning->kind, start), left);
    node->op = infix->meaning->op;
    node->match = infix->meaning->match;
    node->negated = infix->meaning->negated || infix->after_not;
    node->keyword = take_infix(parser, infix);
    switch (node->kind) {
    case SQL_EXPR_AND:
    case SQL_EXPR_OR:
        return parse_junction(parser, node, infix);
    case SQL_EXPR_IS:
        return parse_is(parser, node, infix);
    case SQL_EXPR_BETWEEN:
        return parse_between(parser, node, infix);
    case SQL_EXPR_IN:
        parse_list_or_subquery(parser, node);
        return node;
    case SQL_EXPR_CALL:
        return parse_zone(parser, node);
    case SQL_EXPR_COLLATE:
        node->name = parser_qualified_name(parser, &node->qualifier);
        return node;
    case SQL_EXPR_CAST:
        node->name = parse_type(parser);
        return node;
    case SQL_EXPR_SUBSCRIPT:
        return parse_subscript(parser, node);
    case SQL_EXPR_COLUMN:
        return parse_field(parser, node);
    default:
        return parse_binary(parser, node, infix);
    }
}

/* The kind and the binding strength of the prefix operator here; LEVEL_NONE if there is none. */
static Level peek_prefix(const Parser *parser, SqlExprKind *kind)
{
    bool postgres = parser->dialect == SQL_POSTGRES;
    *kind = SQL_EXPR_UNARY;
    if (parser_at(parser, parser->mysql ? "not !" : "not")) {
        *kind = SQL_EXPR_NOT;
        return parser_at(parser, "!") ? LEVEL_UNARY : LEVEL_NOT;
    }
    if (parser->mysql && parser_at(parser, "binary")) {
        *kind = SQL_EXPR_CAST;
        return LEVEL_UNARY;
    }
    if (parser_at(parser, postgres ? "- +" : "- + ~"))
        return LEVEL_UNARY;
    if (!postgres || parser_at(parser, "?"))
        return LEVEL_NONE;
    if (parser_at(parser, "variadic"))
        return LEVEL_OR;
    Infix infix = peek_infix(parser);
    return infix.level == LEVEL_OTHER ? LEVEL_OTHER + 1 : LEVEL_NONE;
}

static SqlExpr *parse_prefixed(Parser *parser)
{
    SqlExprKind kind = SQL_EXPR_UNARY;
    Level level = peek_prefix(parser, &kind);
    if (!level)
        return parse_operand(parser);
    SqlExpr *node = node_new(parser, kind, parser->token.start);
    Infix prefix = {.token = at_wrapped(parser) ? wrapped_symbol(parser->lexer) : parser->token};
    node->keyword = take_infix(parser, &prefix);
    if (kind != SQL_EXPR_NOT)
        node->name = sql_token_text(SQL_POSTGRES, prefix.token, parser->arena);
    SqlToken first = parser->token;
    SqlExpr *operand = parse_expr_from(parser, level);
    if (sql_token_is(prefix.token, "-") && first.kind == SQL_TOKEN_NUMBER &&
        operand->kind == SQL_EXPR_LITERAL)
        return node_literal(parser, node->start, parser_number(parser, first, true));
    return node_finish(parser, node_add(parser, node, operand));
}

/* MariaDB reads a LIKE b NOT IN (c) as a LIKE (b NOT IN (c)). */
static bool binds(const Parser *parser, const Infix *infix, Level weakest)
{
    return infix->level && infix->level + (parser->dialect == SQL_MARIADB && infix->after_not) >= weakest;
}

SqlExpr *parse_expr_from(Parser *parser, Level weakest)
{
    parser_enter(parser);
    const char *start = parser->token.start;
    SqlExpr *expr = parse_prefixed(parser);
    for (Infix infix = peek_infix(parser); binds(parser, &infix, weakest); infix = peek_infix(parser))
        expr = node_finish(parser, parse_infix(parser, start, expr, &infix));
    parser_leave(parser);
    return expr;
}

SqlExpr *parse_expr(Parser *parser)
{
    return parse_expr_from(parser, LEVEL_ASSIGN);
}
