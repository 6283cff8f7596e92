/* Visits the expressions of a tree, in the order of its clauses. Parts that are absent are NULL. */
#include "sql/statement.h"

typedef struct {
    bool (*visit)(const SqlExpr *, void *);
    void *data;
    GPtrArray *selects; /* gets them all; or NULL */
} Walker;

static void walk_expr(const Walker *walker, const SqlExpr *expr);
static void walk_select(const Walker *walker, const SqlSelect *select);
static void walk_statement(const Walker *walker, const SqlStatement *statement);

static void walk_list(const Walker *walker, SqlExprList list)
{
    for (size_t i = 0; i < list.count; i++)
        walk_expr(walker, list.items[i]);
}

static void walk_items(const Walker *walker, const SqlItemList *list)
{
    for (size_t i = 0; i < list->count; i++)
        walk_expr(walker, list->items[i].expr);
}

static void walk_window(const Walker *walker, const SqlWindow *window)
{
    walk_items(walker, &window->partition);
    walk_items(walker, &window->order);
    walk_list(walker, window->offsets);
}

static void walk_expr(const Walker *walker, const SqlExpr *expr)
{
    if (!expr || !walker->visit(expr, walker->data))
        return;
    walk_list(walker, (SqlExprList){expr->args, expr->arg_count});
    walk_select(walker, expr->select);
    if (!expr->detail)
        return;
    walk_items(walker, &expr->detail->order);
    walk_expr(walker, expr->detail->separator);
    walk_expr(walker, expr->detail->filter.expr);
    if (expr->detail->window)
        walk_window(walker, expr->detail->window);
}

static void walk_from(const Walker *walker, const SqlFrom *from)
{
    for (size_t i = 0; from && i < from->count; i++) {
        walk_select(walker, from->sources[i].select);
        walk_expr(walker, from->sources[i].call);
        walk_from(walker, from->sources[i].group);
        walk_expr(walker, from->sources[i].on.expr);
    }
}

static void walk_with(const Walker *walker, const SqlWith *with)
{
    for (size_t i = 0; i < with->count; i++)
        walk_statement(walker, with->tables[i].statement);
}

static void walk_query(const Walker *walker, const SqlQuery *query)
{
    walk_list(walker, query->distinct_on);
    walk_items(walker, &query->results);
    walk_from(walker, &query->from);
    walk_expr(walker, query->where.expr);
    walk_items(walker, &query->group);
    walk_expr(walker, query->having.expr);
    for (size_t i = 0; i < query->window_count; i++)
        walk_window(walker, &query->windows[i]);
    walk_list(walker, query->rows);
    walk_select(walker, query->nested);
}

static void walk_ending(const Walker *walker, const SqlItemList *order, const SqlLimit *limit)
{
    walk_items(walker, order);
    walk_expr(walker, limit->count);
    walk_expr(walker, limit->offset);
}

static void walk_select(const Walker *walker, const SqlSelect *select)
{
    if (!select)
        return;
    if (walker->selects)
        g_ptr_array_add(walker->selects, (void *)select);
    walk_with(walker, &select->with);
    for (size_t i = 0; i < select->query_count; i++)
        walk_query(walker, &select->queries[i]);
    walk_ending(walker, &select->order, &select->limit);
}

static void walk_assignments(const Walker *walker, const SqlAssignments *list)
{
    for (size_t i = 0; i < list->count; i++) {
        walk_expr(walker, list->items[i].target);
        walk_expr(walker, list->items[i].value);
    }
}

static void walk_statement(const Walker *walker, const SqlStatement *statement)
{
    walk_with(walker, &statement->with);
    walk_from(walker, &statement->target);
    walk_select(walker, statement->select);
    walk_assignments(walker, &statement->set);
    walk_from(walker, &statement->from);
    walk_expr(walker, statement->where.expr);
    walk_ending(walker, &statement->order, &statement->limit);
    for (size_t i = 0; i < statement->conflict_count; i++) {
        const SqlConflict *conflict = &statement->conflicts[i];
        walk_items(walker, &conflict->target);
        walk_expr(walker, conflict->target_where.expr);
        walk_assignments(walker, &conflict->set);
        walk_expr(walker, conflict->where.expr);
    }
    walk_items(walker, &statement->returning);
}

void sql_expr_walk(const SqlExpr *expr, bool (*visit)(const SqlExpr *, void *), void *data)
{
    walk_expr(&(Walker){visit, data, NULL}, expr);
}

void sql_select_walk(const SqlSelect *select, bool (*visit)(const SqlExpr *, void *), void *data)
{
    walk_select(&(Walker){visit, data, NULL}, select);
}

void sql_statement_walk(const SqlStatement *statement, bool (*visit)(const SqlExpr *, void *), void *data)
{
    walk_statement(&(Walker){visit, data, NULL}, statement);
}

static bool enter(G_GNUC_UNUSED const SqlExpr *expr, G_GNUC_UNUSED void *data)
{
    return true;
}

GPtrArray *sql_statement_selects(const SqlStatement *statement, Arena *arena)
{
    Walker walker = {enter, NULL, arena_list(arena)};
    walk_statement(&walker, statement);
    return walker.selects;
}

SqlOp sql_op_mirrored(SqlOp op)
{
    static const SqlOp mirrored[] = {SQL_OP_GT, SQL_OP_GE, SQL_OP_LT, SQL_OP_LE};
    return op >= SQL_OP_LT && op <= SQL_OP_GE ? mirrored[op - SQL_OP_LT] : op;
}

SqlOp sql_op_negated(SqlOp op)
{
    static const SqlOp negated[] = {SQL_OP_NE, SQL_OP_EQ, SQL_OP_GE, SQL_OP_GT, SQL_OP_LE, SQL_OP_LT};
    return op >= SQL_OP_EQ && op <= SQL_OP_GE ? negated[op - SQL_OP_EQ] : op;
}
