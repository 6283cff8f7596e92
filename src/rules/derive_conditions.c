/* The rules of conditions, CASE, aggregates and subqueries. */
#include "rules/derive.h"
#include "rules/proof.h"

static const char *operand(const Deriver *deriver, const SqlExpr *expr)
{
    return sql_rewrite_operand(deriver->subject->rewrite, expr);
}

static const char *brief(const Deriver *deriver, const SqlExpr *expr)
{
    Subject *subject = deriver->subject;
    if (sql_is_simple_arm(expr))
        return arena_printf(&subject->arena, "%s = %s", brief(deriver, expr->args[0]),
                            brief(deriver, expr->args[1]));
    return subject_brief(subject, sql_expr_span(expr));
}

/* Its noun is that of the first column's source. */
static Origin origin_of(Deriver *deriver, const Situation *situation, const SqlExpr *expr)
{
    const SqlExpr *first = expr;
    while (first->arg_count)
        first = first->args[expr_is_value(first->args[0]) && first->arg_count > 1];
    return derive_origin(deriver, situation, block_source_of(deriver->subject, situation->block, first));
}

void derive_null(Deriver *deriver, Situation situation, int place, int variant, const SqlExpr *value)
{
    Subject *subject = deriver->subject;
    const DbField *field = subject_field(subject, value);
    const DbSource *source = block_source_of(subject, situation.block, value);
    /* A column that only an outer join makes NULL is left to the join's rules. */
    if (!field->nullable || (field->column && field->column->not_null && source && source->table))
        return;
    situation = situation_is_null(subject, situation_without(subject, situation, value), value);
    derive_add(deriver, situation,
               (Origin){place, situation.on_groups ? "a group" : derive_noun(deriver, source)}, "null",
               variant, "whose %s is NULL",
               value->kind == SQL_EXPR_COLUMN ? value->name : brief(deriver, value));
}

/* Adds the columns and aggregates whose being NULL makes `expr` so. */
static void add_strict_operands(GPtrArray *found, const SqlExpr *expr)
{
    bool absorbs = expr->kind == SQL_EXPR_IS || expr->kind == SQL_EXPR_CASE ||
                   sql_is_call(expr, "coalesce ifnull if iif");
    if (expr->kind == SQL_EXPR_COLUMN || db_is_aggregate(expr))
        g_ptr_array_add(found, (void *)expr);
    else if (!absorbs)
        for (size_t i = 0; i < (expr->kind == SQL_EXPR_IN ? 1 : expr->arg_count); i++)
            add_strict_operands(found, expr->args[i]);
}

static void derive_nulls(Deriver *deriver, Situation situation, int place, const SqlExpr *atom)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    add_strict_operands(operands, atom);
    FOR_EACH(const SqlExpr, value, operands) {
        if (situation.on_groups)
            value = block_having_name(deriver->subject, situation.block, value);
        const DbSource *source = block_source_of(deriver->subject, situation.block, value);
        bool is_outer = source && !g_ptr_array_find(situation.block->sources, source, NULL);
        bool has_rows = value->kind == SQL_EXPR_CALL && value->arg_count &&
                        !subject_field(deriver->subject, value->args[0])->nullable;
        if (!is_outer && !has_rows && (value->kind == SQL_EXPR_COLUMN || *situation.group))
            derive_null(deriver, situation, place, (int)value_at, value);
    }
}

static bool is_integer(const Deriver *deriver, const SqlExpr *expr)
{
    const SqlType *type = subject_field(deriver->subject, expr)->type;
    return type && type->kind == SQL_TYPE_INTEGER;
}

/* `value` equals `bound`, and for whole numbers, is the nearest on the other side of `value op bound`. */
static void derive_boundary(Deriver *deriver, Situation situation, Origin origin, int variant,
                            const SqlExpr *value, SqlOp op, const SqlExpr *bound)
{
    Subject *subject = deriver->subject;
    Arena *arena = &subject->arena;
    const char *left = operand(deriver, value), *right = operand(deriver, bound);
    const char *limit =
        arena_printf(arena, "%s %s %s", brief(deriver, value),
                     (const char *[]){"<", "<=", ">", ">="}[op - SQL_OP_LT], brief(deriver, bound));
    derive_add(deriver,
               situation_with_text(subject, situation, arena_printf(arena, "%s = %s", left, right), SQL_TRUE,
                                   expr_pair(arena, SQL_EXPR_COMPARE, value, bound)),
               origin, "boundary", variant, "exactly on the boundary of %s", limit);
    if (!is_integer(deriver, value) || !is_integer(deriver, bound))
        return;
    bool above = op == SQL_OP_GT || op == SQL_OP_LE;
    SqlExpr *next = arena_new(arena, SqlExpr, 1);
    bool known = bound->kind == SQL_EXPR_LITERAL && bound->value.kind == SQL_INT &&
                 !__builtin_add_overflow(bound->value.integer, above ? 1 : -1, &next->value.integer);
    next->value.kind = SQL_INT;
    /* Nothing is subtracted, since that fails for an unsigned 0. */
    const char *text =
        arena_printf(arena, "%s%s = %s%s", left, above ? "" : " + 1", right, above ? " + 1" : "");
    derive_add(deriver,
               situation_with_text(subject, situation, text, SQL_TRUE,
                                   known ? expr_pair(arena, SQL_EXPR_COMPARE, value, next) : NULL),
               origin, "near-boundary", variant, "one %s the boundary of %s", above ? "above" : "below",
               limit);
}

static void derive_boundaries(Deriver *deriver, Situation situation, Origin origin, const SqlExpr *atom)
{
    if (atom->kind == SQL_EXPR_BETWEEN) {
        derive_boundary(deriver, situation, origin, 0, atom->args[0], SQL_OP_GE, atom->args[1]);
        derive_boundary(deriver, situation, origin, 1, atom->args[0], SQL_OP_LE, atom->args[2]);
    } else if (atom->kind == SQL_EXPR_COMPARE && atom->op >= SQL_OP_LT) {
        bool mirrored = expr_is_value(atom->args[0]);
        derive_boundary(deriver, situation, origin, 0, atom->args[mirrored],
                        mirrored ? sql_op_mirrored(atom->op) : atom->op, atom->args[!mirrored]);
    }
}

static void derive_parts(Deriver *deriver, Situation situation, const SqlExpr *expr);

static void derive_atom(Deriver *deriver, Situation situation, const SqlExpr *atom, bool is_arm)
{
    Subject *subject = deriver->subject;
    Origin origin = origin_of(deriver, &situation, atom);
    if (expr_has_window(atom))
        return;
    bool is_constant = atom->kind == SQL_EXPR_LITERAL ||
                       (atom->kind == SQL_EXPR_COMPARE && atom->args[0]->kind == SQL_EXPR_LITERAL &&
                        atom->args[1]->kind == SQL_EXPR_LITERAL);
    if (!is_arm && !is_constant) {
        const char *text = brief(deriver, atom);
        derive_add(deriver, situation_with(subject, situation, atom, SQL_TRUE), origin, "true", 0,
                   "for which %s is true and decides", text);
        derive_add(deriver, situation_with(subject, situation, atom, SQL_FALSE), origin, "false", 0,
                   "for which %s is false and decides", text);
    }
    if (!is_constant)
        derive_boundaries(deriver, situation, origin, atom);
    derive_nulls(deriver, situation, origin.place, atom);
    derive_parts(deriver, situation, atom);
}

/* Follows each condition down to its atoms, with the others set so that it decides. `negated`: under an odd
 * number of NOTs. Where links are `joins`, they have no rules here. */
static void decide(Deriver *deriver, Situation situation, const SqlExpr *expr, bool negated, bool joins)
{
    if (expr->kind == SQL_EXPR_NOT) {
        decide(deriver, situation, expr->args[0], !negated, false);
        return;
    }
    if (expr->kind != SQL_EXPR_AND && expr->kind != SQL_EXPR_OR) {
        if (joins && derive_is_link(deriver->subject, situation.block, expr))
            deriver->places++; /* without a schema, it may be taken for an atom */
        else
            derive_atom(deriver, situation, expr, false);
        return;
    }
    unsigned neutral =
        expr->kind == SQL_EXPR_AND ? (negated ? NOT_FALSE : SQL_TRUE) : (negated ? SQL_FALSE : NOT_TRUE);
    for (size_t i = 0; i < expr->arg_count && !derive_is_full(deriver); i++) {
        Situation deciding = situation;
        for (size_t other = 0; other < expr->arg_count; other++)
            if (other != i)
                deciding = situation_with(deriver->subject, deciding, expr->args[other], neutral);
        deriver->size++;
        decide(deriver, deciding, expr->args[i], negated, joins && expr->kind == SQL_EXPR_AND);
    }
}

void derive_condition(Deriver *deriver, Situation situation, const SqlExpr *condition)
{
    if (condition)
        decide(deriver, situation, condition, false, !situation.on_groups);
}

static void derive_case(Deriver *deriver, Situation situation, const SqlExpr *expr)
{
    Subject *subject = deriver->subject;
    for (size_t i = 0; i + 1 < expr->arg_count && !derive_is_full(deriver); i += 2) {
        const SqlExpr *when = expr->args[i];
        Situation taken = situation_with(subject, situation, when, SQL_TRUE);
        derive_add(deriver, taken, origin_of(deriver, &situation, when), "arm", 0, "that takes WHEN %s",
                   brief(deriver, when));
        if (when->kind >= SQL_EXPR_AND && when->kind <= SQL_EXPR_NOT)
            decide(deriver, situation, when, false, false);
        else
            derive_atom(deriver, situation, when, true);
        derive_value(deriver, taken, expr->args[i + 1]);
        situation = situation_with(subject, situation, when, NOT_TRUE);
    }
    derive_add(deriver, situation, origin_of(deriver, &situation, expr), "arm", 0, "that takes no WHEN of %s",
               brief(deriver, expr));
    derive_value(deriver, situation, expr->args[expr->arg_count - 1]);
}

/* The rows behind a situation on groups. */
static Situation rows_of(Subject *subject, Situation groups)
{
    Situation rows = groups;
    rows.terms = NULL;
    rows.on_groups = false;
    return situation_with(subject, rows, groups.block->query->where.expr, SQL_TRUE);
}

static void derive_aggregate(Deriver *deriver, Situation situation, const SqlExpr *call)
{
    Subject *subject = deriver->subject;
    Arena *arena = &subject->arena;
    Situation rows = rows_of(subject, situation), groups = rows;
    groups.on_groups = true;
    Origin origin = {++deriver->places, *groups.group ? "a group with" : "rows with"};
    const SqlExpr *filter = call->detail ? call->detail->filter.expr : NULL;
    if (filter)
        decide(deriver, rows, filter, false, false);
    SqlExpr *value = call->arg_count ? call->args[0] : NULL;
    if (!value || value->kind == SQL_EXPR_STAR || expr_is_value(value))
        return;
    derive_value(deriver, rows, value);
    if (filter || value->kind == SQL_EXPR_CASE || proof_unique(subject, groups.block, true, NULL, 0))
        return;
    const DbField *field = subject_field(subject, value);
    const char *text = operand(deriver, value), *name = brief(deriver, call);
    Situation with_null = situation_is_null(subject, rows, value);
    if (field->nullable && !(field->column && field->column->not_null) &&
        !proof_impossible(subject, &with_null))
        derive_add(
            deriver,
            situation_with_text(subject, groups,
                                arena_printf(arena, "count(*) > count(%s) AND count(%s) > 0", text, text),
                                SQL_TRUE, NULL),
            origin, "aggregate-null", 0, "both NULLs and values for %s", name);
    bool compares =
        !field->type || (field->type->kind > SQL_TYPE_OTHER && field->type->kind != SQL_TYPE_JSON);
    if (sql_is_call(call, "min max") && compares && !proof_determined(subject, groups.block, value))
        derive_add(deriver,
                   situation_with_text(subject, groups, arena_printf(arena, "count(DISTINCT %s) > 1", text),
                                       SQL_TRUE, NULL),
                   origin, "aggregate-values", 0, "several different values for %s", name);
    if (sql_is_call(call, "count sum avg total") && compares && !proof_distinct(subject, groups.block, value))
        derive_add(deriver,
                   situation_with_text(subject, groups,
                                       arena_printf(arena, "count(%s) > count(DISTINCT %s)", text, text),
                                       SQL_TRUE, NULL),
                   origin, "aggregate-duplicates", 0, "the same value twice for %s", name);
}

/* A subquery that gives one value gives NULL if it finds no row. */
static void derive_no_row(Deriver *deriver, Situation situation, const SqlExpr *subquery)
{
    Subject *subject = deriver->subject;
    Origin origin = derive_origin(deriver, &situation, NULL);
    FOR_EACH(const Block, block, subject->blocks) {
        if (!block->select || block->select != subquery->select || block->select->query_count > 1 ||
            !block->sources->len || !block_is_correlated(subject, block))
            continue;
        g_autoptr(GPtrArray) conditions = g_ptr_array_new();
        expr_add_conjuncts(conditions, block->query->where.expr);
        if (block->sources->len == 1 && proof_always_joins(subject, conditions, block->sources->pdata[0]))
            return;
        Situation rows =
            situation_with(subject, derive_all_rows(deriver, block), block->query->where.expr, SQL_TRUE);
        const char *exists = arena_printf(&subject->arena, "EXISTS (%s)", situation_select(subject, &rows));
        derive_add(deriver, situation_with_text(subject, situation, exists, SQL_FALSE, NULL), origin,
                   "no-row", 0, "for which %s finds no row", brief(deriver, subquery));
    }
}

/* The elements of lists are left aside, since their number differs between the texts of a shape. */
static void derive_parts(Deriver *deriver, Situation situation, const SqlExpr *expr)
{
    if (expr->select)
        g_hash_table_insert(deriver->contexts, (void *)expr,
                            arena_copy(&deriver->subject->arena, &situation, sizeof situation));
    if (expr->kind == SQL_EXPR_SUBQUERY)
        derive_no_row(deriver, situation, expr);
    if (sql_is_call(expr, "coalesce ifnull") && expr->arg_count && expr->args[0]->kind == SQL_EXPR_COLUMN)
        derive_null(deriver, situation, ++deriver->places, 0, expr->args[0]);
    if (db_is_aggregate(expr))
        derive_aggregate(deriver, situation, expr);
    else if (expr->kind == SQL_EXPR_CASE && !expr_has_window(expr))
        derive_case(deriver, situation, expr);
    else if (expr->kind != SQL_EXPR_ARRAY)
        for (size_t i = 0; i < (expr->kind == SQL_EXPR_IN ? 1 : expr->arg_count); i++)
            derive_value(deriver, situation, expr->args[i]);
}

void derive_value(Deriver *deriver, Situation situation, const SqlExpr *expr)
{
    bool is_condition =
        (expr->kind >= SQL_EXPR_AND && expr->kind <= SQL_EXPR_MATCH) || expr->kind == SQL_EXPR_EXISTS;
    if (is_condition && !expr_has_window(expr))
        decide(deriver, situation, expr, false, false);
    else
        derive_parts(deriver, situation, expr);
}
