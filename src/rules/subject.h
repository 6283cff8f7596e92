/* A statement that was parsed, resolved and split into its queries: what rules and mutants start from. */
#pragma once

#include "db/resolve.h"
#include "rules/derived.h"
#include "rules/shape.h"

/* One SELECT ... FROM, or the rows that an UPDATE or a DELETE reads. */
typedef struct Block Block;
struct Block {
    int number;              /* from 1; a block comes before those within it */
    const Block *outer;      /* the nearest whose columns it can see, or NULL */
    const SqlExpr *holder;   /* the subquery of `outer` that it is part of; NULL in a lateral source */
    const SqlSelect *select; /* NULL for a write */
    const SqlQuery *query;   /* a write's is made up, with the values of SET as its results */
    const SqlFrom *target;   /* of a write, where that is read beside its FROM; else NULL */
    GPtrArray *commons;      /* the SqlCommonTable that it can see */
    bool recursive;
    GPtrArray *sources; /* DbSource */
    bool aggregated;
};

typedef struct {
    Arena arena;
    SqlDialect dialect;
    Shape shape;
    const SqlStatement *statement;
    const DbResolved *resolved;
    SqlRewrite *rewrite;
    GPtrArray *blocks;
    bool nests_write; /* in a WITH */
} Subject;

/* Finds the shape. The caller clears the arena. */
void subject_init(Subject *subject, SqlDialect dialect, const char *text);

/* Fills in the rest. `schema` may be NULL. */
bool subject_parse(Subject *subject, const DbSchema *schema, const char *text, GError **error);

static inline const DbField *subject_field(const Subject *subject, const SqlExpr *expr)
{
    return db_resolved_field(subject->resolved, expr);
}

/* For people: on one line, without quotes around plain names, with ? for values, and cut short if long. */
const char *subject_brief(Subject *subject, SqlSpan span);

/* Renumbers the parameters of a text that was put together from the subject's rewrite. */
DerivedSql subject_derive(const Subject *subject, const char *text, Arena *arena);

/* The FROM item that a column of `block` names, also where no schema tells; or NULL. */
const DbSource *block_source_of(const Subject *subject, const Block *block, const SqlExpr *column);

/* Its sources, without the keyword; and "WITH ... " for all that it can see. Either may be empty. */
const char *block_from_text(Subject *subject, const Block *block);
const char *block_with_text(Subject *subject, const Block *block);

/* Whether it may read a column of a block around it. */
bool block_is_correlated(const Subject *subject, const Block *block);

/* The result that an alias or a position in GROUP BY stands for; else `expr`. */
const SqlExpr *block_group_key(const Subject *subject, const Block *block, const SqlExpr *expr);

/* The result that a name in HAVING stands for; else `expr`. */
const SqlExpr *block_having_name(const Subject *subject, const Block *block, const SqlExpr *expr);

/* Adds the operands of nested ANDs, or `expr` itself unless it is NULL. */
void expr_add_conjuncts(GPtrArray *conjuncts, const SqlExpr *expr);

/* The columns in it, with those of its subqueries if `deep`. The caller frees the array. */
GPtrArray *expr_columns(const SqlExpr *expr, bool deep);

/* These two leave subqueries aside. */
bool expr_has_aggregate(const SqlExpr *expr);
bool expr_has_window(const SqlExpr *expr);

static inline bool expr_is_null(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_LITERAL && expr->value.kind == SQL_NULL;
}

static inline bool expr_is_value(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_LITERAL || expr->kind == SQL_EXPR_PARAMETER;
}

/* A made-up `left` = `right`, or with SQL_EXPR_IS, `left` IS `right`. It has no span. */
SqlExpr *expr_pair(Arena *arena, SqlExprKind kind, const SqlExpr *left, const SqlExpr *right);

/* A made-up equality of two sources' columns of one name, as USING means it. */
SqlExpr *subject_equate(Subject *subject, const DbSource *left, const DbSource *right, const char *name);
