/* The mutants of clauses and of writes. */
#include "rules/mutator.h"
#include "rules/proof.h"
#include "sql/format.h"

enum { MOST_SKIPPED_ROWS = 400 }; /* SQLite unites at most 500 queries */

static void change(Mutator *mutator, const char *op, int variant, SqlSpan span, const char *text)
{
    mutator_add(mutator, (Change){op, mutator->places, variant, span, text, NULL});
}

/* Whether WHERE or an inner join drops each row in which an outer join put NULLs for `source`. */
static bool rejects_nulls(const Subject *subject, const Block *block, const DbSource *source)
{
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    expr_add_conjuncts(conditions, block->query->where.expr);
    FOR_EACH(const DbSource, later, block->sources)
        if (later->syntax->join == SQL_JOIN_INNER && later->syntax->span.start > source->syntax->span.start)
            expr_add_conjuncts(conditions, later->syntax->on.expr);
    FOR_EACH(const SqlExpr, condition, conditions) {
        bool is_strict =
            condition->kind == SQL_EXPR_COMPARE || condition->kind == SQL_EXPR_BETWEEN ||
            condition->kind == SQL_EXPR_MATCH || (condition->kind == SQL_EXPR_IN && !condition->negated) ||
            (condition->kind == SQL_EXPR_IS && condition->negated && expr_is_null(condition->args[1]));
        for (size_t i = 0; is_strict && i < (condition->kind == SQL_EXPR_COMPARE ? 2 : 1); i++)
            if (block_source_of(subject, block, condition->args[i]) == source)
                return true;
    }
    return false;
}

static void mutate_joins(Mutator *mutator, const SqlFrom *from)
{
    const Subject *subject = mutator->subject;
    for (size_t i = 0; from && i < from->count; i++) {
        const SqlSource *syntax = &from->sources[i];
        const DbSource *source = db_resolved_source(subject->resolved, syntax);
        mutate_joins(mutator, syntax->group);
        mutator->places++;
        g_autoptr(GPtrArray) conditions = g_ptr_array_new();
        expr_add_conjuncts(conditions, syntax->on.expr);
        bool is_alike = source && syntax->join <= SQL_JOIN_LEFT &&
                        (proof_always_joins(subject, conditions, source) ||
                         rejects_nulls(subject, mutator->block, source));
        SqlSpan shown = {syntax->join_keyword.start,
                         (size_t)(syntax->span.start + syntax->span.length - syntax->join_keyword.start)};
        if (syntax->join && syntax->join != SQL_JOIN_CROSS && (syntax->on.span.length || syntax->natural) &&
            !is_alike)
            change(mutator, "join-type", 0, shown,
                   mutator_splice(mutator, shown, syntax->join_keyword,
                                  syntax->join == SQL_JOIN_INNER ? "LEFT JOIN" : "JOIN"));
        mutator->in_join = true;
        mutate_expr(mutator, syntax->on.expr);
        mutator->in_join = false;
    }
}

/* The list without one of its items, or nothing in place of the whole clause. */
static void drop_item(Mutator *mutator, const char *op, const SqlItemList *list, size_t index)
{
    SqlSpan gone = list->items[index].span;
    if (list->count == 1)
        gone = list->span;
    else if (index + 1 < list->count)
        gone.length = (size_t)(list->items[index + 1].span.start - gone.start);
    else {
        const char *start = list->items[index - 1].span.start + list->items[index - 1].span.length;
        gone = (SqlSpan){start, (size_t)(gone.start + gone.length - start)};
    }
    if (!mutator_has_parameter(mutator, gone))
        change(mutator, op, (int)index, list->span, mutator_splice(mutator, list->span, gone, ""));
}

static bool is_selected(const Mutator *mutator, const SqlExpr *key)
{
    const SqlQuery *query = mutator->block->query;
    for (size_t i = 0; i < query->results.count; i++) {
        g_autoptr(GPtrArray) columns = expr_columns(query->results.items[i].expr, true);
        FOR_EACH(const SqlExpr, column, columns)
            if (proof_same_value(mutator->subject, column, key))
                return true;
    }
    return key->kind != SQL_EXPR_COLUMN || block_group_key(mutator->subject, mutator->block, key) != key;
}

/* EXISTS and IN look at neither the order of rows nor how often they occur, unless there is a LIMIT. */
static bool is_only_tested(const Block *block)
{
    return block->holder && block->holder->select == block->select &&
           block->holder->kind != SQL_EXPR_SUBQUERY && block->holder->kind != SQL_EXPR_ARRAY &&
           !block->select->limit.span.length;
}

static void mutate_distinct(Mutator *mutator)
{
    const Block *block = mutator->block;
    const SqlQuery *query = block->query;
    mutator->places++;
    bool is_united = block->select->query_count > 1 && !block->select->queries[1].set_all;
    if (is_only_tested(block) || is_united || !query->results.count || block->aggregated ||
        mutator_has_parameter(mutator, query->distinct) ||
        (!query->distinct_on.count &&
         proof_unique(mutator->subject, block, false, query->results.items, query->results.count)))
        return;
    if (query->distinct.length)
        change(mutator, "distinct", 0, query->distinct, "");
    else if (query->results.items->expr->kind != SQL_EXPR_STAR && !block->select->order.count)
        change(mutator, "add-distinct", 0, query->distinct, "DISTINCT");
}

static void mutate_order(Mutator *mutator, const SqlItemList *order, const SqlLimit *limit, bool is_seen)
{
    mutator->places++;
    for (size_t i = 0; i < order->count && (is_seen || limit->span.length); i++) {
        const SqlItem *item = &order->items[i];
        if (expr_is_null(item->expr))
            continue;
        change(mutator, "order", (int)i, item->span,
               mutator_splice(mutator, item->span, item->direction, item->descending ? "ASC" : "DESC"));
        drop_item(mutator, "order-key", order, i);
    }
    const SqlExpr *parts[] = {limit->count, limit->offset};
    for (int i = 0; i < 2; i++) {
        const SqlExpr *part = parts[i];
        Arena *arena = &mutator->subject->arena;
        if (!part || !part->length)
            continue;
        const char *next = NULL;
        if (part->value.kind == SQL_INT && part->value.integer >= 0 && part->value.integer < INT64_MAX)
            next = arena_printf(arena, "%" G_GINT64_FORMAT, part->value.integer + 1);
        const char *sum = arena_printf(arena, "(%s + 1)", mutator_operand(mutator, part));
        if (next || (part->kind != SQL_EXPR_LITERAL && !sql_is_mysql_family(mutator->subject->dialect)))
            mutator_add(mutator,
                        (Change){"limit", mutator->places, i, limit->span,
                                 mutator_splice(mutator, limit->span, sql_expr_span(part), next ? next : sum),
                                 mutator_splice(mutator, limit->span, sql_expr_span(part), sum)});
    }
}

static void mutate_select(Mutator *mutator)
{
    const Block *block = mutator->block;
    const SqlQuery *query = block->query;
    const SqlSelect *select = block->select;
    mutate_distinct(mutator);
    for (size_t i = 0; query->group.count > 1 && i < query->group.count; i++)
        if (!is_selected(mutator, query->group.items[i].expr))
            drop_item(mutator, "group-key", &query->group, i);
    /* Django writes a list of new rows so. */
    bool is_new_row = !query->from.count && mutator->subject->statement->kind == SQL_STATEMENT_INSERT;
    if (query->set_op == SQL_SET_UNION && !is_only_tested(block) && !is_new_row)
        change(mutator, "union-all", 0, query->set_keyword, query->set_all ? "UNION" : "UNION ALL");
    if (query->set_op && !block->recursive)
        change(mutator, "set-operation", 0, query->set_keyword,
               query->set_op == SQL_SET_UNION ? "EXCEPT" : "UNION");
    bool is_one_row = select->query_count == 1 && proof_unique(mutator->subject, block, false, NULL, 0);
    bool is_tested = block->holder && block->holder->kind == SQL_EXPR_EXISTS;
    if (query == select->queries && !is_one_row && !is_tested)
        mutate_order(mutator, &select->order, &select->limit, select == mutator->subject->statement->select);
    else
        mutator->places++;
}

static void mutate_results(Mutator *mutator, const SqlItemList *results, bool are_returned)
{
    for (size_t i = 0; i < results->count; i++) {
        const SqlExpr *result = results->items[i].expr;
        const DbField *field = subject_field(mutator->subject, result);
        SqlTypeKind kind = field->type ? field->type->kind : SQL_TYPE_OTHER;
        mutator->places++;
        if (are_returned && field->nullable && kind >= SQL_TYPE_INTEGER && kind <= SQL_TYPE_TEXT &&
            (result->kind == SQL_EXPR_COLUMN || db_is_aggregate(result)))
            change(mutator, "null-result", 0, sql_expr_span(result),
                   arena_printf(&mutator->subject->arena, "coalesce(%s, %s)",
                                mutator_operand(mutator, result), kind == SQL_TYPE_TEXT ? "''" : "0"));
        mutate_expr(mutator, result);
    }
}

static void mutate_block(Mutator *mutator, const Block *block)
{
    const SqlQuery *query = block->query;
    mutator->block = block;
    mutator->places = 0;
    mutator->keeps_columns = false;
    mutate_condition(mutator, query->where.expr);
    mutate_joins(mutator, block->target);
    mutate_joins(mutator, &query->from);
    mutator->keeps_columns = block->aggregated || (query->distinct.length && block->select->order.count);
    mutate_condition(mutator, query->having.expr);
    if (block->select)
        mutate_select(mutator);
    if (!block->holder || block->holder->kind != SQL_EXPR_EXISTS || block->holder->select != block->select)
        mutate_results(mutator, &query->results,
                       block->select && block->select == mutator->subject->statement->select &&
                           mutator->subject->statement->kind == SQL_STATEMENT_SELECT);
}

static void drop_assignments(Mutator *mutator, const SqlAssignments *set)
{
    Subject *subject = mutator->subject;
    const SqlSource *table = subject->statement->target.sources;
    mutator->places++;
    for (size_t i = 0; i < set->count; i++) {
        const SqlAssignment *assignment = &set->items[i];
        if (assignment->target->kind != SQL_EXPR_COLUMN ||
            proof_same_value(subject, assignment->target, assignment->value))
            continue;
        g_autoptr(GString) old = g_string_new(NULL);
        if (!assignment->target->qualifier && subject->statement->target.count == 1 && table->name) {
            sql_append_name(old, subject->dialect, table->alias ? table->alias : table->name);
            g_string_append_c(old, '.');
        }
        g_string_append(old, mutator_text(mutator, sql_expr_span(assignment->target)));
        SqlSpan value = sql_expr_span(assignment->value);
        const char *kept = old->str;
        if (mutator_has_parameter(mutator, value))
            kept = arena_printf(&subject->arena, "CASE WHEN 1 = 0 THEN %s ELSE %s END",
                                mutator_text(mutator, value), kept);
        mutator_add(mutator, (Change){"drop-assignment", mutator->places, (int)i, assignment->span,
                                      mutator_splice(mutator, assignment->span, value, kept), "(not set)"});
    }
}

/* VALUES as a query that gives no row; NULL if its parameters would lose their types. */
static const char *no_rows(Mutator *mutator, const SqlQuery *values)
{
    Subject *subject = mutator->subject;
    size_t count = mutator_has_parameter(mutator, values->span) ? values->rows.count : 1;
    if (count > (subject->dialect == SQL_POSTGRES ? 1 : MOST_SKIPPED_ROWS) ||
        !values->rows.items[0]->arg_count)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t r = 0; r < count; r++) {
        const SqlExpr *row = values->rows.items[r];
        for (size_t i = 0; i < row->arg_count; i++)
            g_string_append_printf(text, "%s%s",
                                   i   ? ", "
                                   : r ? " UNION ALL SELECT "
                                       : "SELECT ",
                                   sql_is_call(row->args[i], "default")
                                       ? "NULL"
                                       : mutator_text(mutator, sql_expr_span(row->args[i])));
        g_string_append(text,
                        sql_is_mysql_family(subject->dialect) ? " FROM DUAL WHERE 1 = 0" : " WHERE 1 = 0");
    }
    return arena_strdup(&subject->arena, text->str);
}

static void skip_statement(Mutator *mutator)
{
    Subject *subject = mutator->subject;
    const SqlStatement *statement = subject->statement;
    const SqlSelect *select = statement->select;
    Change skip = {"skip-statement", 0, 0, statement->where.span, "WHERE 1 = 0", "(skipped)"};
    if (statement->where.expr)
        skip.text = arena_printf(&subject->arena, "WHERE 1 = 0 AND %s",
                                 mutator_operand(mutator, statement->where.expr));
    if (statement->kind == SQL_STATEMENT_INSERT) {
        bool has_rows = select && select->query_count == 1 && select->queries->rows.count;
        if (!select || (!has_rows && select->limit.span.length))
            return;
        skip.span = has_rows ? select->queries->span : select->limit.span;
        skip.text = has_rows ? no_rows(mutator, select->queries) : "LIMIT 0";
    }
    if (!skip.text)
        return;
    mutator_add(mutator, skip);
    ((SqlMutant *)mutator->mutants->pdata[0])->before = subject_brief(subject, statement->span);
}

void mutate_statement(Mutator *mutator)
{
    const SqlStatement *statement = mutator->subject->statement;
    if (statement->kind != SQL_STATEMENT_SELECT)
        skip_statement(mutator);
    if (statement->kind == SQL_STATEMENT_UPDATE)
        drop_assignments(mutator, &statement->set);
    for (size_t i = 0; i < statement->conflict_count; i++) {
        drop_assignments(mutator, &statement->conflicts[i].set);
        mutate_condition(mutator, statement->conflicts[i].where.expr);
    }
    mutate_order(mutator, &statement->order, &statement->limit, false);
    FOR_EACH(const Block, block, mutator->subject->blocks)
        mutate_block(mutator, block);
}
