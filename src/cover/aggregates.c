/* Aggregates and subqueries. Where they do not depend on an outer row, the engine tells what the stored rows
 * contribute. */
#include "cover/model.h"

enum { MOST_STORED_GROUPS = 40, MOST_STORED_MEMBERS = 200 };

static const char *text_of(const Model *model, SqlSpan span)
{
    return sql_rewrite_text(model->subject->rewrite, span);
}

static const SqlExpr *key_at(const Model *model, const Block *block, size_t index)
{
    return block_group_key(model->subject, block, block->query->group.items[index].expr);
}

/* For each stored group: its count, then `more`, then its keys. NULL if it cannot be asked. */
static const GPtrArray *stored_groups(Model *model, const Block *block, const char *more)
{
    Subject *subject = model->subject;
    if (block_is_correlated(subject, block) || !block->sources->len)
        return NULL;
    const char *keys = "";
    for (size_t i = 0; i < block->query->group.count; i++)
        keys = arena_printf(model->arena, "%s, %s", keys,
                            text_of(model, sql_expr_span(key_at(model, block, i))));
    return search_ask(model->search, "%sSELECT count(*), %s%s FROM %s %s%s%s ORDER BY 1 LIMIT %d",
                      block_with_text(subject, block), more, keys, block_from_text(subject, block),
                      text_of(model, block->query->where.span), *keys ? " GROUP BY" : "",
                      *keys ? keys + 1 : "", MOST_STORED_GROUPS);
}

static Z3_ast is_group(Model *model, const Scope *group, const SqlValue *keys)
{
    Z3_ast same = f_bool(model, true);
    for (size_t i = 0; i < group->block->query->group.count; i++)
        same = f_and(model, same,
                     symbol_same(model, encode_value(model, group, key_at(model, group->block, i)),
                                 symbol_constant(model, &keys[i])));
    return same;
}

void encode_fresh_group(Model *model, const Scope *group)
{
    const GPtrArray *stored =
        group->block->query->group.count ? stored_groups(model, group->block, "0") : NULL;
    Z3_ast any = f_bool(model, false);
    for (guint i = 0; stored && i < stored->len; i++)
        any = f_or(model, any, is_group(model, group, (const SqlValue *)stored->pdata[i] + 2));
    f_wish(model, WISH_NOT_NULL, NULL, f_not(model, any));
}

/* What an aggregate gives for the group's stored rows, or `none`. */
static Symbol stored_aggregate(Model *model, const Scope *group, const char *call, SqlValue none)
{
    Symbol result = symbol_constant(model, &none);
    const GPtrArray *stored = stored_groups(model, group->block, call);
    for (guint i = 0; stored && i < stored->len; i++) {
        const SqlValue *row = stored->pdata[i];
        result = symbol_if(model, is_group(model, group, row + 2), symbol_constant(model, &row[1]), result);
    }
    return result;
}

/* The call's text with another function. */
static const char *call_as(const Model *model, const SqlExpr *call, const char *name)
{
    SqlSpan rest = {call->keyword.start + call->keyword.length, 0};
    rest.length = (size_t)(call->start + call->length - rest.start);
    return arena_printf(model->arena, "%s%s", name, text_of(model, rest));
}

/* Each row's value, which is NULL where it does not count. */
static Symbol *member_values(Model *model, const GPtrArray *scopes, const SqlExpr *call)
{
    const SqlCallDetail *detail = call->detail;
    const SqlExpr *operand = call->arg_count && call->args[0]->kind != SQL_EXPR_STAR ? call->args[0] : NULL;
    Symbol *values = arena_new(model->arena, Symbol, scopes->len);
    SqlValue one = sql_int(1);
    FOR_EACH(const Scope, scope, scopes) {
        Symbol value = operand ? encode_value(model, scope, operand) : symbol_constant(model, &one);
        Z3_ast counts = f_and(model, scope->active,
                              encode_truth(model, scope, detail ? detail->filter.expr : NULL).is_true);
        value.null = f_or(model, value.null, f_not(model, counts));
        for (guint i = 0; detail && detail->distinct.length && i < scope_at; i++)
            value.null = f_or(model, value.null, symbol_compare(model, value, SQL_OP_EQ, values[i]).is_true);
        value.constant = NULL;
        values[scope_at] = value;
    }
    return values;
}

/* Of the values that are not NULL: their sum, or with `counts` how many they are. */
static Z3_ast total_of(const Model *model, const Symbol *values, guint count, bool counts)
{
    Z3_ast *terms = arena_new(model->arena, Z3_ast, count);
    for (guint i = 0; i < count; i++)
        terms[i] =
            f_if(model, values[i].null, f_number(model, 0), counts ? f_number(model, 1) : values[i].value);
    return Z3_mk_add(model->z3, count, terms);
}

/* The sum over the count, which is spelled out for each count there can be, to stay linear. */
static Z3_ast average(Model *model, const Scope *group, const SqlExpr *call, Z3_ast sum, Z3_ast count)
{
    const GPtrArray *stored = stored_groups(model, group->block, call_as(model, call, "count"));
    g_autoptr(GHashTable) divisors = g_hash_table_new(NULL, NULL);
    Z3_ast result = f_fresh_real(model);
    for (guint i = 0; i <= (stored ? stored->len : 0); i++) {
        int64_t base = i ? ((const SqlValue *)stored->pdata[i - 1])[1].integer : 0;
        for (int64_t divisor = MAX(base, 1); divisor <= base + group->group->len; divisor++)
            if (g_hash_table_add(divisors, GSIZE_TO_POINTER(divisor)))
                f_require(
                    model, f_eq(model, count, f_number(model, divisor)),
                    f_eq(model, sum, f_apply(model, SQL_OP_MULTIPLY, f_number(model, divisor), result)));
    }
    return result;
}

Symbol encode_aggregate(Model *model, const Scope *scope, const SqlExpr *call)
{
    while (scope && !scope->group)
        scope = scope->outer;
    if (!scope || call->qualifier)
        return symbol_fresh(model, SQL_NULL);
    guint size = scope->group->len;
    const Symbol *values = member_values(model, scope->group, call);
    if (sql_is_call(call, "min max bool_and bool_or every")) {
        Symbol best =
            symbol_beside(model, stored_aggregate(model, scope, call_as(model, call, call->name), sql_null()),
                          values->kind);
        SqlOp better = sql_is_call(call, "max bool_or") ? SQL_OP_GT : SQL_OP_LT;
        for (guint i = 0; i < size; i++)
            best = symbol_if(model,
                             f_or(model, best.null, symbol_compare(model, values[i], better, best).is_true),
                             values[i], best);
        best.cell = NULL;
        return best;
    }
    Z3_ast count = f_apply(model, SQL_OP_ADD, total_of(model, values, size, true),
                           stored_aggregate(model, scope, call_as(model, call, "count"), sql_int(0)).value);
    if (sql_is_call(call, "count"))
        return (Symbol){f_bool(model, false), count, SQL_INT, NULL, NULL};
    Symbol result = {f_eq(model, count, f_number(model, 0)), values->value, values->kind, NULL, NULL};
    if (sql_is_call(call, "sum total avg"))
        result.value = f_apply(model, SQL_OP_ADD, total_of(model, values, size, false),
                               stored_aggregate(model, scope, call_as(model, call, "sum"), sql_int(0)).value);
    if (sql_is_call(call, "avg"))
        result =
            (Symbol){result.null, average(model, scope, call, result.value, count), SQL_DECIMAL, NULL, NULL};
    return result;
}

/* The stored rows of a subquery that is neither correlated nor one aggregate; else NULL. */
static const GPtrArray *stored_members(Model *model, const SqlExpr *holder, int most)
{
    FOR_EACH(const Block, block, model->subject->blocks) {
        if (block->select != holder->select)
            continue;
        if (block_is_correlated(model->subject, block) || (block->aggregated && !block->query->group.count))
            return NULL;
        return search_ask(model->search, "%sSELECT * FROM (%s) dbassay_members LIMIT %d",
                          block_with_text(model->subject, block->outer), text_of(model, holder->select->span),
                          most);
    }
    return NULL;
}

Symbol encode_subquery(Model *model, const Scope *scope, const SqlExpr *expr)
{
    const GPtrArray *stored = stored_members(model, expr, 1);
    SqlValue none = sql_null();
    if (stored && stored->len)
        return symbol_constant(model, stored->pdata[0]);
    const GPtrArray *outputs = encode_select(model, scope, expr->select, false);
    Symbol result = symbol_constant(model, &none);
    for (guint i = outputs->len; i-- > 0;) {
        const Scope *output = outputs->pdata[i];
        result = symbol_if(model, output->active, encode_result(model, output, 0), result);
    }
    return result;
}

Truth encode_membership(Model *model, const Scope *scope, const SqlExpr *expr)
{
    const SqlExpr *left = expr->arg_count ? expr->args[0] : NULL;
    size_t width = !left ? 0 : left->kind == SQL_EXPR_ROW ? left->arg_count : 1;
    Symbol *operands = arena_new(model->arena, Symbol, width);
    for (size_t i = 0; i < width; i++)
        operands[i] = encode_value(model, scope, left->kind == SQL_EXPR_ROW ? left->args[i] : left);
    SqlOp op = expr->kind == SQL_EXPR_IN || !expr->op ? SQL_OP_EQ
               : expr->kind == SQL_EXPR_ALL           ? sql_op_negated(expr->op)
                                                      : expr->op;
    const GPtrArray *stored = stored_members(model, expr, left ? MOST_STORED_MEMBERS : 1);
    const GPtrArray *outputs = encode_select(model, scope, expr->select, false);
    Truth any = {f_bool(model, false), f_bool(model, true)};
    for (guint m = 0; m < outputs->len + (stored ? stored->len : 0); m++) {
        const Scope *output = m < outputs->len ? outputs->pdata[m] : NULL;
        Truth member = {output ? output->active : f_bool(model, true), NULL};
        member.is_false = f_not(model, member.is_true);
        for (size_t i = 0; i < width; i++) {
            Symbol value =
                output ? encode_result(model, output, i)
                       : symbol_constant(model, (const SqlValue *)stored->pdata[m - outputs->len] + i);
            Truth part = symbol_compare(model, operands[i], op, value);
            member = (Truth){f_and(model, member.is_true, part.is_true),
                             f_or(model, member.is_false, part.is_false)};
        }
        any = (Truth){f_or(model, any.is_true, member.is_true), f_and(model, any.is_false, member.is_false)};
    }
    return expr->kind == SQL_EXPR_ALL ? (Truth){any.is_false, any.is_true} : any;
}
