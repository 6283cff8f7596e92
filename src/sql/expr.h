/* Expression trees. Nodes live in the arena that they were parsed into. Parentheses leave no node. */
#pragma once

#include "sql/lexer.h"

typedef enum {
    SQL_EXPR_LITERAL,   /* value: NULL, BOOL, INT, DECIMAL, REAL, NUMBER, TEXT or BLOB; -1 is one literal */
    SQL_EXPR_COLUMN,    /* qualifier.name; `column` once bound */
    SQL_EXPR_PARAMETER, /* name: as written */
    SQL_EXPR_STAR,      /* qualifier.* */
    SQL_EXPR_AND,       /* two or more args */
    SQL_EXPR_OR,        /* two or more args */
    SQL_EXPR_NOT,       /* args[0] */
    SQL_EXPR_COMPARE,   /* args[0] op args[1] */
    SQL_EXPR_IS,        /* args[0] IS args[1]: IS NULL, IS TRUE, IS NOT DISTINCT FROM, <=>; may be negated */
    SQL_EXPR_BETWEEN,   /* args[0] BETWEEN args[1] AND args[2]; may be negated */
    SQL_EXPR_IN,        /* args[0] IN (args[1]...), or IN (select); may be negated */
    SQL_EXPR_ANY,       /* args[0] op ANY (args[1] or select); with op SQL_OP_OTHER, `name` is the operator */
    SQL_EXPR_ALL,       /* likewise */
    SQL_EXPR_MATCH,     /* args[0] against the pattern args[1], ESCAPE args[2], by `match`; may be negated */
    SQL_EXPR_BINARY,    /* args[0] op args[1]; with SQL_OP_OTHER, `name` is the operator: ->>, @>, xor */
    SQL_EXPR_UNARY,     /* name args[0]: - + ~ */
    SQL_EXPR_CALL,      /* qualifier.name(args), name in lower case. Keyword forms become plain calls:
                         * current_date(), extract('year', x), btrim(x), substring(x, 1, 2), timezone(z, x),
                         * strpos(x, part), nextval(s), raise('abort', m), is_json(x, 'object'), default() */
    SQL_EXPR_CASE,    /* WHEN args[0] THEN args[1] ... ELSE the last arg, which is a NULL literal if none was
                       * written. In CASE x WHEN v each condition is x = v, and they share the node x */
    SQL_EXPR_CAST,    /* args[0] as the type `name`, in lower case as written: "numeric(5,2)", "text[]".
                       * Also DATE '...' and INTERVAL '...'; MySQL's INTERVAL 1 DAY is interval(1, 'day') */
    SQL_EXPR_COLLATE, /* args[0] COLLATE name */
    SQL_EXPR_ARRAY,   /* ARRAY[args] */
    SQL_EXPR_SUBSCRIPT, /* args[0][args[1]]; a slice is a call named "[:]", and (x).f the operator "." */
    SQL_EXPR_ROW,       /* (args) */
    SQL_EXPR_EXISTS,    /* select */
    SQL_EXPR_SUBQUERY,  /* select */
} SqlExprKind;

typedef enum {
    SQL_OP_OTHER,
    SQL_OP_EQ,
    SQL_OP_NE,
    SQL_OP_LT,
    SQL_OP_LE,
    SQL_OP_GT,
    SQL_OP_GE,
    SQL_OP_ADD,
    SQL_OP_SUBTRACT,
    SQL_OP_MULTIPLY,
    SQL_OP_DIVIDE,
    SQL_OP_MODULO,
    SQL_OP_CONCAT,
    SQL_OP_BIT_AND,
    SQL_OP_BIT_OR,
    SQL_OP_SHIFT_LEFT,
    SQL_OP_SHIFT_RIGHT,
} SqlOp;

/* PostgreSQL's ~~, ~~*, ~ and ~* and their negations are these too. */
typedef enum {
    SQL_MATCH_LIKE,
    SQL_MATCH_ILIKE,
    SQL_MATCH_GLOB,
    SQL_MATCH_SIMILAR,
    SQL_MATCH_REGEX,
    SQL_MATCH_IREGEX
} SqlMatch;

typedef struct SqlSelect SqlSelect;
typedef struct SqlCallDetail SqlCallDetail;
typedef struct SqlBinding SqlBinding;

/* A stretch of the source text. That of an optional part which is absent is empty, and starts where the part
 * would go. */
typedef struct {
    const char *start;
    size_t length;
} SqlSpan;

typedef struct SqlExpr SqlExpr;
struct SqlExpr {
    SqlExprKind kind;
    SqlOp op;
    SqlMatch match;
    bool negated;
    const char *start; /* its span in the source text, which must outlive it */
    size_t length;
    SqlSpan keyword; /* its (first) operator, such as <=, NOT LIKE or IS NOT; or the function's name */
    int height;      /* the levels of the tree below it, subqueries included */
    const char *qualifier, *name;
    SqlValue value;
    SqlExpr **args;
    size_t arg_count;
    SqlSelect *select;
    SqlCallDetail
        *detail; /* of a call that has more than arguments: DISTINCT, OVER, RETURNING...; else NULL */

    /* Set by sql_bind. */
    int column;          /* the index in the row, or -1 */
    const SqlType *type; /* of a column or a cast; NULL where it is not known */
    SqlBinding *binding; /* the evaluator's own */
};

/* Text that nests deeper, makes a higher tree (as a long sum does) or has more nodes is refused. */
enum { SQL_MAX_NESTING = 250, SQL_MAX_HEIGHT = 1000, SQL_MAX_TERMS = 1000000 };

/* One whole expression. The text is copied into `arena`. Failure is an ERROR_INPUT with the position. */
SqlExpr *sql_parse_expr(SqlDialect dialect, const char *text, Arena *arena, GError **error);

/* The longest expression at the lexer's position, which moves past it unless it fails. Spans point into the
 * lexer's text. */
SqlExpr *sql_parse_expr_at(SqlLexer *lexer, Arena *arena, GError **error);

/* Calls `visit` on each node, parents first, also within subqueries. Returning false skips its children. */
void sql_expr_walk(const SqlExpr *expr, bool (*visit)(const SqlExpr *, void *), void *data);

/* The comparison that says the same with its operands swapped, and the one that says the opposite. */
SqlOp sql_op_mirrored(SqlOp op);
SqlOp sql_op_negated(SqlOp op);
