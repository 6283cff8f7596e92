/* Comparisons: = and its kin, IS, IN, ANY and ALL. */
#include "sql/eval/json.h"

static size_t label_position(const SqlType *type, const SqlValue *label)
{
    size_t i = 0;
    while (i < type->label_count && (strlen(type->labels[i]) != label->length ||
                                     memcmp(type->labels[i], label->bytes, label->length) != 0))
        i++;
    return i;
}

static unsigned order_lists(const Node *node, Type element, const SqlValue *a, const SqlValue *b)
{
    for (uint32_t i = 0; i < MIN(a->length, b->length); i++) {
        const SqlValue *x = &eval_items(a)[i], *y = &eval_items(b)[i];
        unsigned orders = x->kind == SQL_NULL || y->kind == SQL_NULL
                              ? order_of(x->kind == SQL_NULL, y->kind == SQL_NULL)
                              : eval_order(node, element, x, y);
        if (orders != ORDER_EQUAL)
            return orders & ORDER_EQUAL ? ORDER_ANY : orders;
    }
    return order_of(a->length, b->length);
}

static Int128 interval_span(const SqlValue *interval)
{
    int64_t month = 30 * SQL_DAY;
    return (Int128)(int32_t)interval->length * month + interval->integer;
}

static unsigned only_equality(unsigned orders)
{
    return orders & ORDER_UNEQUAL ? orders | ORDER_UNEQUAL : orders;
}

unsigned eval_order(const Node *node, Type type, const SqlValue *a, const SqlValue *b)
{
    switch (type.id) {
    case TYPE_OTHER:
    case TYPE_JSON:
        return ORDER_ANY;
    case TYPE_JSONB:
        return eval_json_order(node, a, b);
    case TYPE_INTERVAL:
        return order_of(interval_span(a), interval_span(b));
    case TYPE_ENUM:
        if (node->variant == ORDER_EQUAL || node->variant == ORDER_UNEQUAL)
            return only_equality(order_of(sql_value_compare(a, b), 0));
        return order_of(label_position(type.labels, a), label_position(type.labels, b));
    case TYPE_ARRAY:
        return order_lists(node, eval_element_type(type), a, b);
    case TYPE_RANGE:
        return a->scale != b->scale ? ORDER_UNEQUAL
                                    : only_equality(order_lists(node, eval_element_type(type), a, b));
    case TYPE_UUID: /* MariaDB reorders their parts */
        if (node->dialect != SQL_POSTGRES)
            return only_equality(order_of(sql_value_compare(a, b), 0));
        return order_of(sql_value_compare(a, b), 0);
    default:
        if (a->kind == SQL_TEXT && b->kind == SQL_TEXT)
            return eval_order_text(node, type.id == TYPE_CITEXT ? BY_CITEXT : node->comparison, a, b);
        return order_of(sql_value_compare(a, b), 0);
    }
}

SqlEvalStatus eval_decide(unsigned orders, unsigned wanted, bool *holds)
{
    *holds = orders & wanted;
    return eval_known_if(!*holds || !(orders & ~wanted));
}

/* Whether two values that are not NULL are in one of the orders in `variant`. */
static inline SqlEvalStatus decide(const Node *node, const SqlValue *a, const SqlValue *b, bool *holds)
{
    if (G_LIKELY(a->kind == b->kind && a->scale == b->scale && a->kind <= SQL_TIMESTAMP &&
                 a->kind != SQL_REAL)) {
        *holds = node->variant >> ((a->integer >= b->integer) + (a->integer > b->integer)) & 1;
        return SQL_EVAL_OK;
    }
    return eval_decide(eval_order(node, node->args[0]->type, a, b), (unsigned)node->variant, holds);
}

static inline SqlEvalStatus evaluate_both(const Node *node, const SqlEvalContext *context, SqlValue *a,
                                          SqlValue *b)
{
    TRY(eval_operand(node, 0, false, context, a));
    return eval_operand(node, 1, a->kind == SQL_NULL, context, b);
}

static SqlEvalStatus evaluate_compare(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    SqlValue a, b;
    bool holds = false;
    TRY(evaluate_both(node, context, &a, &b));
    if (a.kind == SQL_NULL || b.kind == SQL_NULL) {
        *result = sql_null();
        return SQL_EVAL_OK;
    }
    TRY(decide(node, &a, &b, &holds));
    *result = eval_boolean(node, holds);
    return SQL_EVAL_OK;
}

/* SQLite holds dates as text, which sorts as they do, so there is no need to write them out. */
static SqlEvalStatus evaluate_sqlite_columns(const Node *node, const SqlEvalContext *context,
                                             SqlValue *result)
{
    if (!context->row)
        return SQL_EVAL_UNKNOWN;
    const SqlValue *a = &context->row[node->args[0]->column], *b = &context->row[node->args[1]->column];
    if (a->kind != b->kind || (a->kind != SQL_DATE && a->kind != SQL_TIMESTAMP))
        return evaluate_compare(node, context, result);
    *result = eval_boolean(node, order_of(a->integer, b->integer) & (unsigned)node->variant);
    return SQL_EVAL_OK;
}

static SqlEvalStatus evaluate_same(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    SqlValue a, b;
    TRY(evaluate_both(node, context, &a, &b));
    bool holds = a.kind == b.kind;
    if (a.kind != SQL_NULL && b.kind != SQL_NULL)
        TRY(decide(node, &a, &b, &holds));
    *result = eval_boolean(node, holds);
    return SQL_EVAL_OK;
}

static SqlEvalStatus evaluate_any(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    SqlValue value, array;
    TRY(evaluate_both(node, context, &value, &array));
    *result = sql_null();
    if (array.kind == SQL_NULL || (value.kind == SQL_NULL && array.length > 0))
        return SQL_EVAL_OK;
    bool holds = false, saw_null = false, undecided = false;
    for (uint32_t i = 0; i < array.length && !holds; i++) {
        const SqlValue *item = &eval_items(&array)[i];
        if (item->kind == SQL_NULL) {
            saw_null = true;
        } else if (decide(node, &value, item, &holds) != SQL_EVAL_OK) {
            undecided = true;
            holds = false;
        }
    }
    if (holds || !saw_null)
        *result = eval_boolean(node, holds);
    return eval_known_if(holds || !undecided);
}

static int orders_of(SqlOp op)
{
    static const int orders[] = {[SQL_OP_EQ] = ORDER_EQUAL,   [SQL_OP_NE] = ORDER_UNEQUAL,
                                 [SQL_OP_LT] = ORDER_LESS,    [SQL_OP_LE] = ORDER_LESS | ORDER_EQUAL,
                                 [SQL_OP_GT] = ORDER_GREATER, [SQL_OP_GE] = ORDER_GREATER | ORDER_EQUAL};
    return op <= SQL_OP_GE ? orders[op] : 0;
}

static bool is_empty_text(const Node *node)
{
    return node->constant && node->value.kind == SQL_TEXT && node->value.length == 0;
}

/* Whether most pairs of values can be told apart or put in order, as the node needs. */
static bool is_decidable(const Node *node)
{
    Type type = node->args[0]->type;
    TypeId id = type.id == TYPE_ARRAY ? type.element : type.id;
    if (node->variant == 0 || id == TYPE_OTHER || id == TYPE_JSON)
        return false;
    if (node->variant == ORDER_EQUAL || node->variant == ORDER_UNEQUAL)
        return true;
    if (IS_TEXT(id))
        return ((node->comparison == BY_BYTES || node->comparison == BY_FOLDING) && id != TYPE_CITEXT) ||
               is_empty_text(node->args[0]) || is_empty_text(node->args[1]);
    return id != TYPE_JSONB && id != TYPE_RANGE && (id != TYPE_UUID || node->dialect == SQL_POSTGRES);
}

static const Node *comparison(const Binder *binder, Evaluate *evaluate, int orders, const Node *left,
                              const Node *right)
{
    Node *node = eval_new_condition(binder, evaluate, NODES(left, right));
    node->variant = orders;
    node->supported &= is_decidable(node);
    return eval_finish(binder, node);
}

/* Gives `node` the affinity that it takes from what it is compared with. */
static const Node *with_affinity(const Binder *binder, const Node *node, Affinity own, Affinity other)
{
    if (other >= AFFINITY_NUMERIC && own < AFFINITY_NUMERIC)
        return eval_sqlite_convert(binder, node, APPLY_AFFINITY, AFFINITY_NUMERIC);
    if (other == AFFINITY_TEXT && own == AFFINITY_NONE)
        return eval_sqlite_convert(binder, node, APPLY_AFFINITY, AFFINITY_TEXT);
    return node;
}

/* Exact numbers, and dates and timestamps, compare as they are. */
static const Node *as_operand(const Binder *binder, const Node *node, Type type)
{
    TypeId id = node->type.id;
    bool comparable =
        (IS_INTEGER(id) && IS_NUMBER(type.id) && !IS_FLOAT(type.id)) || (IS_MOMENT(id) && IS_MOMENT(type.id));
    return comparable ? node : eval_coerce(binder, node, type);
}

static const Node *pair(const Binder *binder, Evaluate *evaluate, SqlOp op, const Node *left,
                        const Node *right)
{
    if (binder->dialect == SQL_SQLITE)
        return comparison(binder, evaluate, orders_of(op),
                          with_affinity(binder, left, left->affinity, right->affinity),
                          with_affinity(binder, right, right->affinity, left->affinity));
    Type type = eval_unify(binder, NODES(left, right), FOR_OPERATOR);
    return comparison(binder, evaluate, orders_of(op), as_operand(binder, left, type),
                      as_operand(binder, right, type));
}

const Node *eval_compare(const Binder *binder, SqlOp op, const Node *left, const Node *right)
{
    bool columns = binder->dialect == SQL_SQLITE && left->column >= 0 && right->column >= 0 &&
                   left->affinity == right->affinity && left->affinity != AFFINITY_NONE;
    return pair(binder, columns ? evaluate_sqlite_columns : evaluate_compare, op, left, right);
}

const Node *eval_same(const Binder *binder, const Node *left, const Node *right)
{
    return pair(binder, evaluate_same, SQL_OP_EQ, left, right);
}

const Node *eval_in(const Binder *binder, const Node *const *args, size_t count)
{
    const Node *left = args[0];
    Type type = eval_unify(binder, args, count, FOR_OPERATOR);
    /* PostgreSQL reads a list of constants as an array, whose type may be narrower than an operator's. */
    if (binder->dialect == SQL_POSTGRES && count > 2 &&
        eval_unify(binder, args, count, FOR_RESULT).id != type.id)
        return eval_unsupported(binder);
    const Node **items = arena_new(binder->arena, const Node *, count);
    for (size_t i = 1; i < count; i++)
        items[i - 1] = with_affinity(binder, args[i], AFFINITY_NONE, left->affinity);
    Node *array = eval_clone(binder, eval_array(binder, type, items, count - 1));
    /* In SQLite the left side alone gives the collation, unless there is one item. */
    if (binder->dialect == SQL_SQLITE) {
        array->supported &= count != 2 || array->source != FROM_COLLATE;
        array->source = FROM_DEFAULT;
    }
    return comparison(binder, evaluate_any, ORDER_EQUAL, as_operand(binder, left, type), array);
}

const Node *eval_quantified(const Binder *binder, SqlOp op, bool all, const Node *left, const Node *array)
{
    if ((array->type.id != TYPE_ARRAY && array->type.id != TYPE_LITERAL) || orders_of(op) == 0)
        return eval_unsupported(binder);
    Node *item = eval_clone(binder, array);
    item->type = array->type.id == TYPE_ARRAY ? eval_element_type(array->type) : array->type;
    Type type = eval_unify(binder, NODES(left, item), FOR_OPERATOR);
    if (type.id >= TYPE_ARRAY)
        return eval_unsupported(binder);
    array = eval_coerce(binder, array, (Type){TYPE_ARRAY, type.id, type.labels});
    const Node *any = comparison(binder, evaluate_any, all ? ORDER_ANY ^ orders_of(op) : orders_of(op),
                                 as_operand(binder, left, type), array);
    return all ? eval_not(binder, any) : any;
}
