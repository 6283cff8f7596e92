/* Three-valued logic, and choosing among values. */
#include "sql/eval/function.h"

const Node *eval_condition(const Binder *binder, const Node *node)
{
    if (node->is_condition || !node->supported)
        return node;
    if (binder->dialect == SQL_POSTGRES)
        return eval_coerce(binder, node, TYPE(TYPE_BOOL));
    if (binder->dialect == SQL_SQLITE)
        node = eval_sqlite_convert(binder, node, READ_AS_OPERAND, AFFINITY_NUMERIC);
    return eval_compare(binder, SQL_OP_NE, node, eval_constant(binder, TYPE(TYPE_INT8), sql_int(0)));
}

/* `variant` is the truth that settles it. */
static SqlEvalStatus evaluate_connective(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    bool saw_null = false;
    for (size_t i = 0; i < node->count; i++) {
        TRY(eval_operand(node, i, saw_null, context, result));
        if (result->kind == SQL_NULL)
            saw_null = true;
        else if (result->integer == node->variant)
            return SQL_EVAL_OK;
    }
    *result = saw_null ? sql_null() : eval_boolean(node, !node->variant);
    return SQL_EVAL_OK;
}

const Node *eval_connective(const Binder *binder, bool is_or, const Node *const *args, size_t count)
{
    const Node **conditions = arena_new(binder->arena, const Node *, count);
    for (size_t i = 0; i < count; i++)
        conditions[i] = eval_condition(binder, args[i]);
    Node *node = eval_new_condition(binder, evaluate_connective, conditions, count);
    for (size_t i = 0; i < count; i++)
        node->may_fold |= conditions[i]->constant;
    node->variant = is_or;
    node->lazy = true;
    return eval_finish(binder, node);
}

static SqlEvalStatus evaluate_not(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    TRY(eval_node(node->args[0], context, result));
    if (result->kind != SQL_NULL)
        result->integer = !result->integer;
    return SQL_EVAL_OK;
}

const Node *eval_not(const Binder *binder, const Node *arg)
{
    Node *node = eval_new_condition(binder, evaluate_not, NODES(eval_condition(binder, arg)));
    node->lazy = true;
    return eval_finish(binder, node);
}

static SqlEvalStatus evaluate_is_null(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    const Node *arg = node->args[0];
    if (arg->column >= 0 && context->row)
        result->kind = context->row[arg->column].kind;
    else
        TRY(eval_node(arg, context, result));
    *result = eval_boolean(node, result->kind == SQL_NULL);
    return SQL_EVAL_OK;
}

const Node *eval_is_null(const Binder *binder, const Node *arg)
{
    return eval_finish(binder, eval_new_condition(binder, evaluate_is_null, &arg, 1));
}

static SqlEvalStatus evaluate_case(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    for (size_t i = 0; i + 1 < node->count; i += 2) {
        TRY(eval_node(node->args[i], context, result));
        if (result->kind != SQL_NULL && result->integer)
            return eval_node(node->args[i + 1], context, result);
    }
    return eval_node(node->args[node->count - 1], context, result);
}

const Node *eval_case(const Binder *binder, const Node *const *args, size_t count)
{
    const Node **parts = arena_new(binder->arena, const Node *, count);
    size_t result_count = 0;
    for (size_t i = 0; i < count; i++)
        if (i % 2 == 1 || i == count - 1)
            parts[result_count++] = args[i];
    Type type = eval_unify(binder, parts, result_count, FOR_RESULT);
    for (size_t i = 0; i < count; i++)
        parts[i] = i % 2 == 1 || i == count - 1 ? eval_coerce(binder, args[i], type)
                                                : eval_condition(binder, args[i]);
    Node *node = eval_new(binder, evaluate_case, type, parts, count);
    node->lazy = true;
    return eval_finish(binder, node);
}

static SqlEvalStatus evaluate_coalesce(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    *result = sql_null();
    for (size_t i = 0; i < node->count && result->kind == SQL_NULL; i++)
        TRY(eval_node(node->args[i], context, result));
    return SQL_EVAL_OK;
}

const Node *eval_coalesce(const Binder *binder, const Node *const *args, size_t count)
{
    Type type = eval_unify(binder, args, count, FOR_RESULT);
    const Node **parts = arena_new(binder->arena, const Node *, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = eval_coerce(binder, args[i], type);
    return eval_finish(binder, eval_new(binder, evaluate_coalesce, type, parts, count));
}

/* Which of two equal values an engine takes is its own affair, so it must make no difference. */
static SqlEvalStatus extreme(const Call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        const SqlValue *next = &call->args[i], *best = call->result;
        if (next->kind == SQL_NULL)
            continue;
        unsigned orders = best->kind == SQL_NULL ? (unsigned)call->variant
                                                 : eval_order(call->node, call->node->type, next, best);
        bool better = false;
        TRY(eval_decide(orders, (unsigned)call->variant, &better));
        if (orders == ORDER_EQUAL && (next->kind != best->kind || sql_value_compare(next, best) != 0))
            return SQL_EVAL_UNKNOWN;
        if (better)
            *call->result = *next;
    }
    return SQL_EVAL_OK;
}

static SqlEvalStatus count_nulls(const Call *call)
{
    int64_t count = 0;
    for (size_t i = 0; i < call->count; i++)
        count += (call->args[i].kind == SQL_NULL) == call->variant;
    return give(call, sql_int(count));
}

static SqlEvalStatus exclusive_or(const Call *call)
{
    return give_boolean(call, call->args[0].integer != call->args[1].integer);
}

static SqlEvalStatus storage_class(const Call *call)
{
    static const char *const names[] = {[SQL_NULL] = "null",
                                        [SQL_INT] = "integer",
                                        [SQL_REAL] = "real",
                                        [SQL_TEXT] = "text",
                                        [SQL_BLOB] = "blob"};
    return give(call, sql_text(names[call->args[0].kind]));
}

const Function eval_logic_functions[] = {
    {"greatest", PG | TAKES_NULL, "M*:0", extreme, ORDER_GREATER},
    {"least", PG | TAKES_NULL, "M*:0", extreme, ORDER_LESS},
    {"greatest", MY, "MM*:0", extreme, ORDER_GREATER},
    {"least", MY, "MM*:0", extreme, ORDER_LESS},
    {"max", LITE, "xx*:x", extreme, ORDER_GREATER},
    {"min", LITE, "xx*:x", extreme, ORDER_LESS},
    {"num_nulls", PG | TAKES_NULL, "x*:i", count_nulls, true},
    {"num_nonnulls", PG | TAKES_NULL, "x*:i", count_nulls, false},
    {"xor", MY, "BB:B", exclusive_or, 0},
    {"typeof", LITE | TAKES_NULL, "x:t", storage_class, 0},
    {"likely unlikely", LITE, "x:x", give_first, 0},
    {0},
};
