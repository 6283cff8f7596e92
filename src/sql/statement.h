/* Queries and writes as trees. They live in the arena that they were parsed into, and a rewrite replaces
 * their spans. Names that were not written are NULL. */
#pragma once

#include "sql/expr.h"

typedef struct {
    SqlExpr **items;
    size_t count;
} SqlExprList;

typedef struct {
    const char **items;
    size_t count;
} SqlNameList;

/* A keyword and its expression, such as WHERE or ON. `expr` is NULL if it is absent. */
typedef struct {
    SqlSpan span;
    SqlExpr *expr;
} SqlClause;

/* An element of a select list, RETURNING, GROUP BY or ORDER BY. */
typedef struct {
    SqlSpan span;
    SqlExpr *expr;
    const char *alias;
    SqlSpan direction, nulls; /* ASC or DESC; NULLS FIRST or NULLS LAST */
    bool descending;
} SqlItem;

typedef struct {
    SqlSpan span; /* with its keywords, except for a select list */
    SqlItem *items;
    size_t count;
} SqlItemList;

typedef struct {
    SqlSpan span;
    const char *name; /* what a WINDOW clause defines */
    const char *base; /* the window that it refers to */
    SqlItemList partition, order;
    SqlSpan frame;
    SqlExprList offsets; /* those in the frame */
} SqlWindow;

struct SqlCallDetail {
    SqlSpan distinct;
    SqlItemList order; /* among the arguments, or WITHIN GROUP */
    SqlExpr *separator;
    SqlSpan options; /* left unread, such as RETURNING text NULL ON ERROR */
    SqlClause filter;
    SqlWindow *window;
};

typedef enum {
    SQL_JOIN_NONE, /* the first source, or one after a comma */
    SQL_JOIN_INNER,
    SQL_JOIN_LEFT,
    SQL_JOIN_RIGHT,
    SQL_JOIN_FULL,
    SQL_JOIN_CROSS,
} SqlJoin;

typedef struct SqlSource SqlSource;

/* Sources in the order written, each joined to those before it. */
typedef struct {
    SqlSpan span; /* with FROM or USING */
    SqlSource *sources;
    size_t count;
} SqlFrom;

/* It has one of `name`, `select`, `call` and `group`. */
struct SqlSource {
    SqlSpan span; /* with its alias, without the join and its condition */
    const char *schema, *name;
    SqlSelect *select;
    SqlExpr *call;
    SqlFrom *group; /* joins in parentheses */
    bool lateral;
    const char *alias;
    SqlNameList columns; /* after the alias */

    SqlJoin join;
    bool natural;
    SqlSpan join_keyword; /* LEFT OUTER JOIN, without NATURAL; or the comma */
    SqlClause on;         /* its span also serves USING */
    SqlNameList using_columns;
};

typedef enum { SQL_SET_NONE, SQL_SET_UNION, SQL_SET_INTERSECT, SQL_SET_EXCEPT } SqlSetOp;

/* One operand of the set operations. It has one of `results`, `rows` and `nested`. */
typedef struct {
    SqlSpan span;
    SqlSetOp set_op; /* between it and the one before. INTERSECT binds tighter, except in SQLite */
    bool set_all;
    SqlSpan set_keyword; /* UNION ALL */

    SqlSpan distinct; /* DISTINCT, with its ON (...) */
    SqlExprList distinct_on;
    SqlItemList results;
    SqlFrom from;
    SqlClause where;
    SqlItemList group;
    SqlClause having;
    SqlWindow *windows;
    size_t window_count;

    SqlExprList rows;  /* VALUES: each a SQL_EXPR_ROW */
    SqlSelect *nested; /* in parentheses, unless they hold the whole SELECT */
} SqlQuery;

typedef struct SqlStatement SqlStatement;

typedef struct {
    SqlSpan span;
    const char *name;
    SqlNameList columns;
    SqlStatement *statement;
} SqlCommonTable;

typedef struct {
    SqlSpan span;
    bool recursive;
    SqlCommonTable *tables;
    size_t count;
} SqlWith;

/* LIMIT, OFFSET and FETCH FIRST. Either expression may be NULL. */
typedef struct {
    SqlSpan span;
    SqlExpr *count, *offset;
} SqlLimit;

struct SqlSelect {
    SqlSpan span;
    SqlWith with;
    SqlQuery *queries;
    size_t query_count;
    SqlItemList order;
    SqlLimit limit;
    SqlSpan locking; /* FOR UPDATE and its kin */
    SqlSpan into;
    SqlNameList into_names; /* variables, or a new table; parts are joined by dots */
};

typedef struct {
    SqlSpan span;
    SqlExpr *target; /* a column, an element of one, or a row of columns */
    SqlExpr *value;
} SqlAssignment;

typedef struct {
    SqlSpan span; /* with SET */
    SqlAssignment *items;
    size_t count;
} SqlAssignments;

/* ON CONFLICT, or ON DUPLICATE KEY UPDATE. Without assignments it is DO NOTHING. */
typedef struct {
    SqlSpan span;
    const char *constraint;
    SqlItemList target;
    SqlClause target_where;
    SqlAssignments set;
    SqlClause where;
} SqlConflict;

typedef enum {
    SQL_STATEMENT_SELECT,
    SQL_STATEMENT_INSERT, /* also REPLACE */
    SQL_STATEMENT_UPDATE,
    SQL_STATEMENT_DELETE,
} SqlStatementKind;

struct SqlStatement {
    SqlStatementKind kind;
    SqlSpan span;
    SqlSelect *select; /* the query, or an INSERT's VALUES or SELECT; else NULL */

    /* Of writes alone. */
    SqlWith with;
    SqlSpan verb;        /* with its modifiers: INSERT OR IGNORE, REPLACE, DELETE QUICK */
    SqlFrom target;      /* one table; several only in MySQL */
    SqlNameList columns; /* that INSERT lists */
    SqlAssignments set;  /* also MySQL's INSERT ... SET */
    SqlFrom from;        /* UPDATE ... FROM, DELETE ... USING, and MySQL's DELETE t FROM ... */
    SqlClause where;
    SqlItemList order;
    SqlLimit limit;
    SqlConflict *conflicts;
    size_t conflict_count;
    SqlItemList returning;
};

/* One SELECT, VALUES, INSERT, UPDATE or DELETE, and perhaps a semicolon. The text is copied into `arena`.
 * Anything else is an ERROR_INPUT with the position. */
SqlStatement *sql_parse_statement(SqlDialect dialect, const char *text, Arena *arena, GError **error);

/* sql_expr_walk on each of its expressions. */
void sql_select_walk(const SqlSelect *select, bool (*visit)(const SqlExpr *, void *), void *data);
void sql_statement_walk(const SqlStatement *statement, bool (*visit)(const SqlExpr *, void *), void *data);

GPtrArray *sql_statement_selects(const SqlStatement *statement, Arena *arena); /* SqlSelect, at any depth */
