/* Builds new SQL from a statement by replacing stretches of its text. Everything lives in the arena. */
#pragma once

#include "sql/statement.h"

typedef struct {
    const char *name; /* without its sigil; NULL for ?, ?1 and $1 */
    GPtrArray *uses;  /* SqlExpr, in the order of the text; empty for a number that is skipped */
} SqlParameter;

/* Numbered as SQLite does: ?3 and $3 have index 2, and each ? and each new name comes after the highest so
 * far. MySQL's variables are not parameters, nor is a number above SQL_MAX_PARAMETERS. */
typedef struct {
    SqlParameter *items;
    size_t count;
    GPtrArray *uses;     /* those of all, in the order of the text */
    GHashTable *indexes; /* for sql_parameter_index */
} SqlParameters;

enum { SQL_MAX_PARAMETERS = 65535 };

const SqlParameters *sql_parameters(SqlDialect dialect, const SqlStatement *statement, Arena *arena);

/* From 0; or -1 if `expr` is not one of them. */
int sql_parameter_index(const SqlParameters *parameters, const SqlExpr *expr);

static inline SqlSpan sql_expr_span(const SqlExpr *expr)
{
    return (SqlSpan){expr->start, expr->length};
}

static inline bool sql_span_contains(SqlSpan outer, SqlSpan inner)
{
    return outer.start <= inner.start && inner.start + inner.length <= outer.start + outer.length;
}

/* Whether it calls one of `names`, which single spaces separate. */
static inline bool sql_is_call(const SqlExpr *expr, const char *names)
{
    return expr->kind == SQL_EXPR_CALL &&
           sql_token_in((SqlToken){SQL_TOKEN_WORD, expr->name, strlen(expr->name)}, names);
}

/* The condition of an arm in CASE x WHEN v. Its span is only v, so replace the whole CASE to change it. */
bool sql_is_simple_arm(const SqlExpr *expr);

typedef struct SqlRewrite SqlRewrite;

SqlRewrite *sql_rewrite_new(SqlDialect dialect, const SqlStatement *statement, Arena *arena);

/* Puts `text` in place of a span; an empty span inserts it. Spaces keep it apart from its neighbours. Of two
 * edits that overlap, the one that starts first wins, then the longer, then the later. */
void sql_rewrite_replace(SqlRewrite *rewrite, SqlSpan span, const char *text);

/* The same in parentheses, so that `text` may be any expression. */
void sql_rewrite_replace_expr(SqlRewrite *rewrite, const SqlExpr *expr, const char *text);

/* From now on a parameter is written as `text`, which must stand alone as a literal does; NULL undoes it. */
void sql_rewrite_bind(SqlRewrite *rewrite, int index, const char *text);

/* A stretch of the statement, with the edits within it and the insertions at its ends. Each unbound parameter
 * carries its number ($2 in PostgreSQL, else ?2), so pieces may be moved, repeated and dropped. SQLite and
 * PostgreSQL take such text as it is, and MySQL takes it after sql_number_parameters. */
const char *sql_rewrite_text(const SqlRewrite *rewrite, SqlSpan span);

/* An expression's text, in parentheses unless it needs none anywhere. A simple arm gives x = v. */
const char *sql_rewrite_operand(const SqlRewrite *rewrite, const SqlExpr *expr);

/* The whole statement, without its semicolon. */
const char *sql_rewrite_statement(const SqlRewrite *rewrite);

/* Text from the functions above, with parameters as the engine wants them and none left out: $1, $2... in
 * PostgreSQL, else ?. To `order` (of int) goes the original index of each new parameter. */
const char *sql_number_parameters(SqlDialect dialect, const char *text, GArray *order, Arena *arena);
