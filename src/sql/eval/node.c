/* Making nodes, and folding the constant ones. */
#include "sql/eval/node.h"

/* Nested BETWEENs and CASEs share operands, so a short text can stand for a vast tree. */
enum { HIGHEST_COST = 1000000 };

static SqlEvalStatus evaluate_unknown(const Node *node G_GNUC_UNUSED,
                                      const SqlEvalContext *context G_GNUC_UNUSED,
                                      SqlValue *result G_GNUC_UNUSED)
{
    return SQL_EVAL_UNKNOWN;
}

static Collation default_collation(SqlDialect dialect)
{
    return dialect == SQL_SQLITE ? BY_BYTES : dialect == SQL_POSTGRES ? BY_LOCALE : BY_UNSURE;
}

/* The strongest collation among the args decides. Among equals SQLite takes the first. */
static void derive_collation(Node *node)
{
    Collation fallback = default_collation(node->dialect);
    CollationSource source = FROM_DEFAULT;
    node->comparison = fallback;
    for (size_t i = 0; i < node->count; i++) {
        const Node *arg = node->args[i];
        if (arg->source > source) {
            source = arg->source;
            node->comparison = arg->collation;
        } else if (arg->source == source && arg->collation != node->comparison &&
                   node->dialect != SQL_SQLITE) {
            node->comparison =
                arg->collation == BY_UNSURE || node->comparison == BY_UNSURE ? BY_UNSURE : fallback;
        }
    }
    bool passes = node->dialect == SQL_SQLITE ? source == FROM_COLLATE
                                              : IS_TEXT(node->type.id) || IS_TEXT(node->type.element);
    node->collation = passes ? node->comparison : fallback;
    node->source = passes ? source : FROM_DEFAULT;
}

Node *eval_new(const Binder *binder, Evaluate *evaluate, Type type, const Node *const *args, size_t count)
{
    Node *node = arena_new(binder->arena, Node, 1);
    *node = (Node){.evaluate = evaluate,
                   .column = -1,
                   .args = arena_copy(binder->arena, args, count * sizeof(const Node *)),
                   .count = count,
                   .dialect = binder->dialect,
                   .type = binder->dialect == SQL_SQLITE ? TYPE(TYPE_ANY) : type,
                   .supported = true,
                   .cost = 1};
    for (size_t i = 0; i < count; i++) {
        node->supported &= args[i]->supported && !args[i]->doomed;
        node->varies |= args[i]->varies;
        node->doomed |= args[i]->doomed;
        node->may_fold |= args[i]->may_fold || (args[i]->constant && args[i]->value.kind == SQL_NULL);
        node->rounded |= args[i]->rounded;
        node->cost = MIN(node->cost + args[i]->cost, HIGHEST_COST);
    }
    derive_collation(node);
    return node;
}

static Node *give_up(Node *node)
{
    node->evaluate = evaluate_unknown;
    node->supported = false;
    node->column = -1;
    return node;
}

Node *eval_finish(const Binder *binder, Node *node)
{
    /* Engines differ in whether they fold a failing constant that the row would never reach. */
    if ((!node->supported && !node->lazy) || node->doomed || node->cost == HIGHEST_COST)
        return give_up(node);
    if (node->varies || !node->supported)
        return node;
    SqlEvalStatus status = node->evaluate(node, &(SqlEvalContext){.scratch = binder->arena}, &node->value);
    node->constant = status == SQL_EVAL_OK;
    node->doomed = status == SQL_EVAL_ERROR;
    return status == SQL_EVAL_UNKNOWN ? give_up(node) : node;
}

Node *eval_constant(const Binder *binder, Type type, SqlValue value)
{
    Node *node = eval_new(binder, evaluate_unknown, type, NULL, 0);
    node->constant = true;
    node->value = value;
    return node;
}

Node *eval_unsupported(const Binder *binder)
{
    return give_up(eval_new(binder, evaluate_unknown, TYPE(TYPE_OTHER), NULL, 0));
}

Node *eval_clone(const Binder *binder, const Node *node)
{
    return arena_copy(binder->arena, node, sizeof *node);
}

Node *eval_new_condition(const Binder *binder, Evaluate *evaluate, const Node *const *args, size_t count)
{
    Node *node = eval_new(binder, evaluate, TYPE(binder->dialect == SQL_POSTGRES ? TYPE_BOOL : TYPE_INT8),
                          args, count);
    node->is_condition = true;
    return node;
}
