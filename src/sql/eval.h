/* Evaluates expressions over one row as the engine would, or says that it cannot. */
#pragma once

#include "sql/expr.h"

typedef struct {
    const char *name;
    const SqlType *type;
    const SqlExpr *generated; /* if set, it is evaluated in place of reading the row; bind it first */
} SqlScopeColumn;

typedef struct {
    SqlDialect dialect;
    const SqlScopeColumn *columns;
    size_t column_count;
} SqlScope;

/* Resolves columns, types and functions, and compiles patterns, into `arena`. Qualifiers are ignored, as in
 * NEW.price, and so are subqueries. It never fails: what it does not know is left unsupported. */
void sql_bind(SqlExpr *expr, const SqlScope *scope, Arena *arena);

/* Whether sql_eval knows everything in a bound expression or any of its parts. Even then it may leave a row
 * unknown, as when a collation decides over accented letters. */
bool sql_is_supported(const SqlExpr *expr);

typedef enum {
    SQL_EVAL_OK,
    SQL_EVAL_ERROR,   /* the engine would raise an error: division by zero, overflow, a bad cast */
    SQL_EVAL_UNKNOWN, /* only the engine can tell */
} SqlEvalStatus;

typedef struct {
    const SqlValue *row; /* may be NULL for an expression without columns */
    int64_t now;         /* microseconds, for now() and its kin */
    Arena *scratch;      /* holds the results' bytes */
} SqlEvalContext;

/* Thread-safe, given a scratch arena for each thread, which the caller resets. The result is the value as the
 * engine holds it: in SQLite NULL, INT, REAL, TEXT or BLOB; a truth is a BOOL only in PostgreSQL; char(n)
 * comes without its padding, and an array or a range as its text. An interval with months is
 * SQL_EVAL_UNKNOWN. */
SqlEvalStatus sql_eval(const SqlExpr *expr, const SqlEvalContext *context, SqlValue *result);

/* Bits, so that a set of outcomes is a mask. A CHECK passes on SQL_TRUE | SQL_UNKNOWN. */
typedef enum { SQL_TRUE = 1, SQL_FALSE = 2, SQL_UNKNOWN = 4, SQL_RAISES = 8, SQL_UNDECIDED = 16 } SqlTruth;

SqlTruth sql_eval_truth(const SqlExpr *expr, const SqlEvalContext *context);

/* The PCRE pattern (UTF mode; a search, so with its own anchors and flags) that a bound SQL_EXPR_MATCH with a
 * constant pattern amounts to, ignoring `negated`. NULL if there is none. */
const char *sql_match_regex(const SqlExpr *match);
