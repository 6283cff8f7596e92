/* What the parts of the parser share. The first failure is kept and turns the rest of the text into
 * SQL_TOKEN_END, so no function returns NULL and callers need not check. */
#pragma once

#include "sql/statement.h"

typedef struct {
    SqlDialect dialect;
    bool mysql; /* or MariaDB */
    Arena *arena;
    SqlToken token;
    SqlLexer lexer;    /* after `token` */
    SqlLexer consumed; /* after the token before it */
    const char *text;  /* where positions count from */
    int depth;
    int tallest;  /* the greatest height so far in the current subquery */
    size_t nodes; /* so far, a shared node counting each time that a walk would meet it */
    const char *problem;
    SqlToken culprit;
} Parser;

/* Binding strengths, weakest first. Each dialect uses some of them. */
typedef enum {
    LEVEL_NONE,
    LEVEL_ASSIGN,
    LEVEL_OR,
    LEVEL_XOR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_PREDICATE,
    LEVEL_OTHER,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_POWER,
    LEVEL_ZONE,
    LEVEL_COLLATE,
    LEVEL_UNARY,
    LEVEL_POSTFIX,
} Level;

void parser_advance(Parser *parser);
void parser_fail(Parser *parser, const char *problem);
void parser_fail_expecting(Parser *parser, const char *what);

/* `choices` is as for sql_token_in. */
bool parser_at(const Parser *parser, const char *choices);
bool parser_next_is(const Parser *parser, const char *choices);
bool parser_accept(Parser *parser, const char *choices);
void parser_expect(Parser *parser, const char *choices);

/* Takes both tokens or neither. */
bool parser_accept_pair(Parser *parser, const char *first, const char *second);

/* Moves up to the parenthesis that closes the current one. */
void parser_skip_to_close(Parser *parser);

/* Moves past a part in parentheses, if one is next. */
void parser_skip_parentheses(Parser *parser);

bool parser_at_name(const Parser *parser);
const char *parser_name(Parser *parser);

/* The last part of a dotted name. The one before it, if any, goes to `qualifier`. */
const char *parser_qualified_name(Parser *parser, const char **qualifier);

/* From `start` to the end of the last token taken; empty if none was taken since. */
SqlSpan parser_span(const Parser *parser, const char *start);

/* Every recursion passes between these two. */
void parser_enter(Parser *parser);
void parser_leave(Parser *parser);

#define parser_append(parser, Type, items, count, item)                                                      \
    do {                                                                                                     \
        (items) = arena_extend((parser)->arena, (items), (count), sizeof(Type));                             \
        (items)[count] = (item);                                                                             \
        (count)++;                                                                                           \
    } while (0)

/* A node is made, given its arguments, and finished once its last token is taken. */
SqlExpr *node_new(Parser *parser, SqlExprKind kind, const char *start);
SqlExpr *node_named(Parser *parser, SqlExprKind kind, const char *start, const char *name);
SqlExpr *node_add(Parser *parser, SqlExpr *node, SqlExpr *arg);
SqlExpr *node_finish(Parser *parser, SqlExpr *node);
SqlExpr *node_literal(Parser *parser, const char *start, SqlValue value);

/* operator.c */
SqlExpr *parse_expr(Parser *parser);
SqlExpr *parse_expr_from(Parser *parser, Level weakest);
void parse_args(Parser *parser, SqlExpr *node, const char *close);

/* operand.c */
SqlExpr *parse_operand(Parser *parser);

/* literal.c */
SqlExpr *parse_literal(Parser *parser); /* NULL if there is none */
SqlValue parser_number(Parser *parser, SqlToken token, bool negative);
SqlExpr *parse_word_as_text(Parser *parser);
const char *parse_type(Parser *parser);
const char *parse_type_to_close(Parser *parser);

/* call.c: the opening parenthesis is next. */
SqlExpr *parse_call(Parser *parser, SqlExpr *call);
SqlWindow parse_window(Parser *parser);

/* clause.c */
SqlClause parse_clause(Parser *parser, const char *keyword);
SqlItemList parse_results(Parser *parser);
SqlItemList parse_sort_items(Parser *parser);
SqlItemList parse_by(Parser *parser, const char *keyword);
SqlLimit parse_limit(Parser *parser);
SqlNameList parse_name_list(Parser *parser);
const char *parse_alias(Parser *parser);

/* from.c */
SqlFrom parse_sources(Parser *parser);
SqlFrom parse_from(Parser *parser, const char *keyword);

/* select.c */
bool parser_at_select(const Parser *parser);
void parse_subquery(Parser *parser, SqlExpr *node); /* with its parentheses */
SqlWith parse_with(Parser *parser);
SqlSelect *parse_select(Parser *parser);
SqlSelect *parse_select_after(Parser *parser, const char *start, SqlWith with);

/* write.c */
SqlStatement *parse_statement(Parser *parser);
