/* Expressions as formulas. */
#include "cover/model.h"

#include "sql/format.h"

static bool find_variable(const SqlExpr *expr, void *found)
{
    *(bool *)found |= expr->kind == SQL_EXPR_COLUMN || expr->kind == SQL_EXPR_STAR || expr->select ||
                      expr->kind == SQL_EXPR_PARAMETER || db_is_aggregate(expr) || expr->detail;
    return !*(bool *)found;
}

static bool is_constant(const SqlExpr *expr)
{
    bool varies = false;
    sql_expr_walk(expr, find_variable, &varies);
    return !varies;
}

/* The engine computes it, since it may depend on the clock. NULL if it is no value that we can hold. */
static const SqlValue *constant_value(Model *model, const SqlExpr *expr)
{
    if (expr->kind == SQL_EXPR_LITERAL)
        return &expr->value;
    if (!is_constant(expr) || sql_is_simple_arm(expr) || sql_is_call(expr, "interval"))
        return NULL;
    const GPtrArray *rows = search_ask(model->search, "SELECT %.*s", (int)expr->length, expr->start);
    const SqlValue *value = rows && rows->len ? rows->pdata[0] : NULL;
    bool has_months =
        value && value->kind == SQL_TEXT && expr->kind == SQL_EXPR_CAST && strstr(expr->name, "interval");
    return has_months ? NULL : value;
}

static bool is_comparison(const SqlExpr *expr)
{
    return expr->kind >= SQL_EXPR_AND && expr->kind <= SQL_EXPR_IN;
}

/* Whether Z3 can follow the node, given its operands. */
static bool is_native(Model *model, const SqlExpr *expr)
{
    if (expr->kind == SQL_EXPR_BINARY)
        return expr->op >= SQL_OP_ADD && expr->op <= SQL_OP_MODULO &&
               (!is_constant(expr->args[0]) || constant_value(model, expr->args[0])) &&
               (!is_constant(expr->args[1]) || constant_value(model, expr->args[1]));
    if (expr->kind == SQL_EXPR_COMPARE || expr->kind == SQL_EXPR_BETWEEN) {
        const SqlType *type = subject_field(model->subject, expr->args[0])->type;
        return !type || type->kind != SQL_TYPE_ENUM ||
               (expr->kind == SQL_EXPR_COMPARE && expr->op <= SQL_OP_NE);
    }
    return is_comparison(expr) || expr->kind == SQL_EXPR_COLUMN || expr->kind == SQL_EXPR_CASE ||
           expr->select || expr->kind == SQL_EXPR_ROW ||
           (expr->kind == SQL_EXPR_UNARY && *expr->name != '~') || db_is_aggregate(expr) ||
           (sql_is_call(expr, "coalesce ifnull nullif abs greatest least") && expr->arg_count);
}

static bool is_all_native(Model *model, const SqlExpr *expr)
{
    if (is_constant(expr))
        return true;
    bool native = is_native(model, expr);
    for (size_t i = 0; native && i < expr->arg_count; i++)
        native = is_all_native(model, expr->args[i]);
    return native;
}

static Truth truth_not(Truth truth)
{
    return (Truth){truth.is_false, truth.is_true};
}

static Truth truth_and(const Model *model, Truth a, Truth b)
{
    return (Truth){f_and(model, a.is_true, b.is_true), f_or(model, a.is_false, b.is_false)};
}

static Truth truth_or(const Model *model, Truth a, Truth b)
{
    return truth_not(truth_and(model, truth_not(a), truth_not(b)));
}

static Truth truth_of(Model *model, Symbol symbol)
{
    SqlValue zero = sql_int(0);
    return symbol_compare(model, symbol_beside(model, symbol, SQL_BOOL), SQL_OP_NE,
                          symbol_constant(model, &zero));
}

/* A text that is compared by order needs others on both of its sides. */
static void offer_neighbours(Model *model, Symbol symbol)
{
    const SqlValue *text = symbol.constant;
    if (!text || text->kind != SQL_TEXT || !text->length)
        return;
    SqlValue above = sql_text(arena_printf(model->arena, "%sa", text->bytes));
    SqlValue below = sql_bytes(SQL_TEXT, text->bytes,
                               (size_t)(g_utf8_prev_char(text->bytes + text->length) - text->bytes));
    f_value(model, &above);
    f_value(model, &below);
}

static Truth compare(Model *model, const Scope *scope, const SqlExpr *left, SqlOp op, const SqlExpr *right)
{
    if (left->kind == SQL_EXPR_ROW && right->kind == SQL_EXPR_ROW && left->arg_count == right->arg_count) {
        /* From the last element to the first, each deciding unless it is equal. */
        Truth rest = {f_bool(model, true), f_bool(model, false)};
        rest = op == SQL_OP_EQ || op == SQL_OP_LE || op == SQL_OP_GE ? rest : truth_not(rest);
        for (size_t i = left->arg_count; i-- > 0;) {
            Z3_ast equal = compare(model, scope, left->args[i], SQL_OP_EQ, right->args[i]).is_true;
            Truth own = compare(model, scope, left->args[i], op, right->args[i]);
            rest = (Truth){f_if(model, equal, rest.is_true, own.is_true),
                           f_if(model, equal, rest.is_false, own.is_false)};
        }
        return rest;
    }
    Symbol a = encode_value(model, scope, left), b = encode_value(model, scope, right);
    if (op >= SQL_OP_LT && a.kind == SQL_TEXT && b.kind == SQL_TEXT) {
        offer_neighbours(model, a);
        offer_neighbours(model, b);
    }
    return symbol_compare(model, a, op, b);
}

static Truth encode_is(Model *model, const Scope *scope, const SqlExpr *expr)
{
    const SqlValue *right = expr->args[1]->kind == SQL_EXPR_LITERAL ? &expr->args[1]->value : NULL;
    Z3_ast holds;
    if (right && right->kind == SQL_BOOL) {
        Truth truth = encode_truth(model, scope, expr->args[0]);
        holds = right->integer ? truth.is_true : truth.is_false;
    } else {
        holds = symbol_same(model, encode_value(model, scope, expr->args[0]),
                            encode_value(model, scope, expr->args[1]));
    }
    return (Truth){holds, f_not(model, holds)};
}

/* Leaves `negated` aside. */
static Truth encode_predicate(Model *model, const Scope *scope, const SqlExpr *expr)
{
    SqlExpr **args = expr->args;
    if (expr->select)
        return encode_membership(model, scope, expr);
    if (expr->kind == SQL_EXPR_COMPARE)
        return compare(model, scope, args[0], expr->op, args[1]);
    if (expr->kind == SQL_EXPR_IS)
        return encode_is(model, scope, expr);
    if (expr->kind == SQL_EXPR_BETWEEN)
        return truth_and(model, compare(model, scope, args[0], SQL_OP_GE, args[1]),
                         compare(model, scope, args[0], SQL_OP_LE, args[2]));
    Truth any = {f_bool(model, false), f_bool(model, true)};
    for (size_t i = 1; i < expr->arg_count; i++)
        any = truth_or(model, any, compare(model, scope, args[0], SQL_OP_EQ, args[i]));
    return any;
}

static bool is_condition(const SqlExpr *expr)
{
    return is_comparison(expr) ||
           (expr->select && expr->kind != SQL_EXPR_SUBQUERY && expr->kind != SQL_EXPR_ARRAY);
}

Truth encode_truth(Model *model, const Scope *scope, const SqlExpr *expr)
{
    Truth truth = {f_bool(model, true), f_bool(model, false)};
    if (!expr)
        return truth;
    if (expr->kind == SQL_EXPR_NOT)
        return truth_not(encode_truth(model, scope, expr->args[0]));
    if (expr->kind == SQL_EXPR_AND || expr->kind == SQL_EXPR_OR) {
        truth = encode_truth(model, scope, expr->args[0]);
        for (size_t i = 1; i < expr->arg_count; i++)
            truth = (expr->kind == SQL_EXPR_AND ? truth_and : truth_or)(
                model, truth, encode_truth(model, scope, expr->args[i]));
        return truth;
    }
    if (!is_condition(expr))
        return truth_of(model, encode_value(model, scope, expr));
    bool wraps_truth = expr->kind == SQL_EXPR_IS && expr->args[1]->value.kind == SQL_BOOL;
    Sample *sample = wraps_truth || is_all_native(model, expr) ? NULL : sample_new(model, scope, expr);
    if (sample)
        return truth_of(model, sample_use(model, sample));
    truth = encode_predicate(model, scope, expr);
    return expr->negated ? truth_not(truth) : truth;
}

Z3_ast encode_filter(Model *model, const Scope *scope, const SqlExpr *expr)
{
    g_autoptr(GPtrArray) conjuncts = g_ptr_array_new();
    expr_add_conjuncts(conjuncts, model->is_closing ? NULL : expr);
    FOR_EACH(const SqlExpr, conjunct, conjuncts) {
        Sample *hint = sample_new(model, scope, conjunct);
        if (hint && hint->table->column_count == 1)
            g_ptr_array_add(hint->inputs->cell->hints, hint);
    }
    return encode_truth(model, scope, expr).is_true;
}

static bool add_factor(const SqlExpr *expr, void *factors)
{
    enum { MOST_FACTORS = 12 };
    if (expr->kind == SQL_EXPR_LITERAL && (expr->value.kind == SQL_INT || expr->value.kind == SQL_DECIMAL) &&
        ((GArray *)factors)->len < MOST_FACTORS)
        g_array_append_val(factors, expr->value);
    return true;
}

/* A product or a quotient of two unknowns. To keep the formula linear, one of them is a small number or one
 * of the statement's own. */
static Z3_ast scale(Model *model, Symbol a, SqlOp op, Symbol b)
{
    g_autoptr(GArray) factors = g_array_new(FALSE, FALSE, sizeof(SqlValue));
    g_array_append_vals(factors, (SqlValue[]){sql_int(1), sql_int(0), sql_int(2), sql_int(10)}, 4);
    sql_statement_walk(model->subject->statement, add_factor, factors);
    Z3_ast result = f_fresh_real(model), any = f_or(model, a.null, b.null);
    for (guint i = 0; i < factors->len; i++) {
        const SqlValue *value = &g_array_index(factors, SqlValue, i);
        Z3_ast factor = f_value(model, value);
        if (op == SQL_OP_MULTIPLY || value->integer)
            any = f_or(model, any,
                       f_and(model, f_eq(model, b.value, factor),
                             f_eq(model, result, f_apply(model, op, a.value, factor))));
        if (op == SQL_OP_MULTIPLY)
            any = f_or(model, any,
                       f_and(model, f_eq(model, a.value, factor),
                             f_eq(model, result, f_apply(model, op, factor, b.value))));
    }
    f_require(model, NULL, any);
    return result;
}

static Z3_ast rounded_down(const Model *model, Z3_ast value)
{
    return Z3_mk_int2real(model->z3, Z3_mk_real2int(model->z3, value));
}

static Symbol encode_arithmetic(Model *model, const Scope *scope, const SqlExpr *expr)
{
    Symbol a = encode_value(model, scope, expr->args[0]), b = encode_value(model, scope, expr->args[1]);
    a = symbol_beside(model, a, b.kind == SQL_TEXT ? SQL_DECIMAL : b.kind);
    b = symbol_beside(model, b, a.kind >= SQL_DATE ? SQL_INTERVAL : SQL_DECIMAL);
    Z3_ast day = f_number(model, SQL_DAY / SQL_SECOND);
    Symbol result = {f_or(model, a.null, b.null), NULL, MAX(a.kind, b.kind), NULL, NULL};
    SqlOp op = expr->op == SQL_OP_MODULO ? SQL_OP_DIVIDE : expr->op;
    if (a.kind == SQL_DATE && b.kind == SQL_INT)
        b.value = f_apply(model, SQL_OP_MULTIPLY, b.value, day);
    bool is_linear = op <= SQL_OP_SUBTRACT || b.constant || (op == SQL_OP_MULTIPLY && a.constant);
    result.value = is_linear ? f_apply(model, op, a.value, b.value) : scale(model, a, op, b);
    if (expr->op == SQL_OP_MODULO) {
        Z3_ast whole = f_apply(model, SQL_OP_MULTIPLY, rounded_down(model, result.value), b.value);
        result.value = b.constant ? f_apply(model, SQL_OP_SUBTRACT, a.value, whole) : f_fresh_real(model);
        f_require(model, NULL, f_apply(model, SQL_OP_GE, a.value, f_number(model, 0)));
    } else if (op == SQL_OP_DIVIDE && result.kind == SQL_INT &&
               !sql_is_mysql_family(model->subject->dialect)) {
        result.value = rounded_down(model, result.value);
    } else if (a.kind == SQL_DATE && b.kind == SQL_DATE) {
        result = (Symbol){result.null, f_apply(model, SQL_OP_DIVIDE, result.value, day), SQL_INT, NULL, NULL};
    } else if (b.kind == SQL_INTERVAL && a.kind != SQL_INTERVAL) {
        result.kind = SQL_TIMESTAMP;
    } else if (a.kind == SQL_TIMESTAMP && b.kind >= SQL_DATE) {
        result.kind = SQL_INTERVAL;
    }
    return result;
}

static Symbol negative(const Model *model, Symbol symbol)
{
    return (Symbol){symbol.null, Z3_mk_unary_minus(model->z3, symbol.value), symbol.kind, NULL, NULL};
}

static Symbol encode_call(Model *model, const Scope *scope, const SqlExpr *call)
{
    Symbol result = encode_value(model, scope, call->args[0]);
    if (sql_is_call(call, "abs"))
        return symbol_if(model, f_apply(model, SQL_OP_LT, result.value, f_number(model, 0)),
                         negative(model, result), result);
    for (size_t i = 1; i < call->arg_count; i++) {
        Symbol next = symbol_beside(model, encode_value(model, scope, call->args[i]), result.kind);
        if (sql_is_call(call, "nullif"))
            result.null = f_or(model, result.null, symbol_compare(model, result, SQL_OP_EQ, next).is_true);
        else if (sql_is_call(call, "coalesce ifnull"))
            result = symbol_if(model, result.null, next, result);
        else
            result = symbol_if(
                model,
                symbol_compare(model, next, *call->name == 'g' ? SQL_OP_GT : SQL_OP_LT, result).is_true, next,
                result);
    }
    return result;
}

/* A guess: most functions are NULL if an operand is, and some hardly change theirs. */
static Symbol encode_unknown(Model *model, const Scope *scope, const SqlExpr *expr)
{
    Symbol result = symbol_fresh(model, SQL_NULL);
    if (expr->arg_count &&
        (expr->kind == SQL_EXPR_CAST || expr->kind == SQL_EXPR_COLLATE ||
         sql_is_call(expr, "round floor ceil ceiling trunc lower upper trim btrim date datetime")))
        return encode_value(model, scope, expr->args[0]);
    result.null = f_bool(model, false);
    if (expr->detail && expr->detail->window) { /* copies share a partition, and are taken to be in order */
        const SqlItemList *partition = &expr->detail->window->partition;
        for (size_t i = 0; scope->first && i < partition->count; i++)
            f_require(model, scope->present,
                      symbol_same(model, encode_value(model, scope, partition->items[i].expr),
                                  encode_value(model, scope->first, partition->items[i].expr)));
        const SqlItemList *order = &expr->detail->window->order;
        if (scope->first && order->count)
            f_require(model, scope->present,
                      symbol_compare(model, encode_value(model, scope, order->items->expr), SQL_OP_NE,
                                     encode_value(model, scope->first, order->items->expr))
                          .is_true);
        result.value = f_number(model, scope->copy + 1);
        return sql_is_call(expr, "sum avg min max first_value last_value") && expr->arg_count
                   ? encode_value(model, scope, expr->args[0])
                   : result;
    }
    for (size_t i = 0; i < expr->arg_count; i++)
        result.null = f_or(model, result.null, encode_value(model, scope, expr->args[i]).null);
    return result;
}

Symbol encode_value(Model *model, const Scope *scope, const SqlExpr *expr)
{
    const SqlValue *constant = constant_value(model, expr);
    if (constant)
        return symbol_constant(model, constant);
    if (expr->kind == SQL_EXPR_COLUMN)
        return encode_column(model, scope, expr);
    if (is_condition(expr)) {
        Truth truth = encode_truth(model, scope, expr);
        return (Symbol){f_not(model, f_or(model, truth.is_true, truth.is_false)),
                        f_if(model, truth.is_true, f_number(model, 1), f_number(model, 0)), SQL_BOOL, NULL,
                        NULL};
    }
    if (!is_native(model, expr) || expr->kind == SQL_EXPR_ROW || expr->kind == SQL_EXPR_ARRAY) {
        Sample *sample = sample_new(model, scope, expr);
        return sample ? sample_use(model, sample) : encode_unknown(model, scope, expr);
    }
    if (expr->select)
        return encode_subquery(model, scope, expr);
    if (db_is_aggregate(expr))
        return encode_aggregate(model, scope, expr);
    if (expr->kind == SQL_EXPR_BINARY)
        return encode_arithmetic(model, scope, expr);
    if (expr->kind == SQL_EXPR_CALL)
        return encode_call(model, scope, expr);
    Symbol result = encode_value(model, scope, expr->args[expr->arg_count - 1]);
    for (size_t i = expr->arg_count - 1; expr->kind == SQL_EXPR_CASE && i >= 2; i -= 2)
        result = symbol_if(model, encode_truth(model, scope, expr->args[i - 2]).is_true,
                           encode_value(model, scope, expr->args[i - 1]), result);
    return expr->kind == SQL_EXPR_UNARY && *expr->name == '-' ? negative(model, result) : result;
}
