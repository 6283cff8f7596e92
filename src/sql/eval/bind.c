/* Compiles expressions into nodes. */
#include "sql/eval/node.h"

static const Node *bind_expr(const Binder *binder, SqlExpr *expr);

static SqlEvalStatus evaluate_cell(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    if (!context->row)
        return SQL_EVAL_UNKNOWN;
    *result = context->row[node->variant];
    return SQL_EVAL_OK;
}

static int find_column(const SqlScope *scope, const char *name)
{
    int found = -1;
    for (size_t i = 0; i < scope->column_count; i++) {
        if (strcmp(scope->columns[i].name, name) == 0)
            return (int)i;
        if (found < 0 && g_ascii_strcasecmp(scope->columns[i].name, name) == 0)
            found = (int)i;
    }
    return found;
}

static Collation column_collation(SqlDialect dialect, const SqlType *type)
{
    type = type->kind == SQL_TYPE_ARRAY && type->element ? type->element : type;
    if (dialect == SQL_SQLITE)
        return type->ignores_case ? BY_NOCASE : BY_BYTES;
    if (type->ignores_case && eval_type_of(dialect, type).id != TYPE_CITEXT)
        return dialect == SQL_POSTGRES ? BY_UNSURE : BY_FOLDING;
    if (type->sorts_by_bytes)
        return BY_BYTES;
    return dialect == SQL_POSTGRES ? BY_LOCALE : BY_UNSURE;
}

static const Node *bind_column(const Binder *binder, SqlExpr *expr)
{
    expr->column = find_column(binder->scope, expr->name);
    if (expr->column < 0) {
        /* SQLite reads a double-quoted name that is no column as a string. */
        bool string =
            binder->dialect == SQL_SQLITE && !expr->qualifier && expr->length && *expr->start == '"';
        return string ? eval_constant(binder, TYPE(TYPE_ANY), sql_text(expr->name))
                      : eval_unsupported(binder);
    }
    const SqlScopeColumn *column = &binder->scope->columns[expr->column];
    expr->type = column->type;
    if (!column->type || (column->generated && !column->generated->binding))
        return eval_unsupported(binder);
    Node *cell = eval_new(binder, evaluate_cell, eval_type_of(binder->dialect, column->type), NULL, 0);
    cell->variant = expr->column;
    cell->varies = true;
    Node *node = eval_store(binder, column->generated ? column->generated->binding : cell, column->type);
    node->column = column->generated || !node->supported ? -1 : expr->column;
    if (binder->dialect == SQL_SQLITE || IS_TEXT(node->type.id) || IS_TEXT(node->type.element)) {
        node->collation = column_collation(binder->dialect, column->type);
        node->source = FROM_COLUMN;
    }
    return node;
}

static const Node *bind_literal(const Binder *binder, SqlValue value)
{
    static const TypeId types[] = {
        [SQL_NULL] = TYPE_LITERAL,    [SQL_BOOL] = TYPE_BOOL,           [SQL_INT] = TYPE_INT8,
        [SQL_DECIMAL] = TYPE_NUMERIC, [SQL_REAL] = TYPE_FLOAT8,         [SQL_DATE] = TYPE_DATE,
        [SQL_TIME] = TYPE_TIME,       [SQL_TIMESTAMP] = TYPE_TIMESTAMP, [SQL_INTERVAL] = TYPE_INTERVAL,
        [SQL_NUMBER] = TYPE_NUMERIC,  [SQL_TEXT] = TYPE_LITERAL,        [SQL_BLOB] = TYPE_BYTEA};
    bool postgres = binder->dialect == SQL_POSTGRES;
    if (value.kind == SQL_BOOL && !postgres)
        value.kind = SQL_INT;
    bool small = postgres && value.kind == SQL_INT && value.integer == (int32_t)value.integer;
    const Node *node = eval_constant(binder, TYPE(small ? TYPE_INT4 : types[value.kind]), value);
    if (binder->dialect == SQL_SQLITE)
        return eval_sqlite_convert(binder, node, APPLY_AFFINITY, AFFINITY_NONE);
    return postgres && value.kind == SQL_REAL ? eval_coerce(binder, node, TYPE(TYPE_NUMERIC)) : node;
}

static const Node *bind_collate(const Binder *binder, const char *name, const Node *arg)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    Node *node = eval_clone(binder, arg);
    node->source = FROM_COLLATE;
    if (binder->dialect == SQL_SQLITE) {
        node->collation = strcmp(lower, "nocase") == 0 ? BY_NOCASE : BY_BYTES;
        return node->collation == BY_NOCASE || strcmp(lower, "binary") == 0 ? node : eval_unsupported(binder);
    }
    if (g_strv_contains((const char *[]){"c", "posix", "ucs_basic", NULL}, lower) ||
        g_str_has_suffix(lower, "_bin"))
        node->collation = BY_BYTES;
    else
        node->collation =
            sql_is_mysql_family(binder->dialect) && g_str_has_suffix(lower, "_ci") ? BY_FOLDING : BY_UNSURE;
    return node;
}

static const Node *bind_cast(const Binder *binder, SqlExpr *expr, const Node *arg)
{
    /* PostgreSQL writes an encoding as 'UTF8'::name. */
    if (binder->dialect == SQL_POSTGRES && expr->args[0]->kind == SQL_EXPR_LITERAL &&
        g_str_equal(expr->name, "name"))
        return arg;
    expr->type = eval_type_named(binder, expr->name);
    if (binder->dialect != SQL_SQLITE)
        return expr->type ? eval_cast(binder, arg, expr->type) : eval_unsupported(binder);
    Node *node = eval_sqlite_convert(binder, arg, CAST_TO_AFFINITY, eval_affinity_named(expr->name));
    node->affinity = eval_affinity_named(expr->name);
    return node;
}

static const Node *bind_is(const Binder *binder, const SqlExpr *right, const Node *const *args)
{
    if (right->kind == SQL_EXPR_LITERAL && right->value.kind == SQL_NULL)
        return eval_is_null(binder, args[0]);
    if (right->kind == SQL_EXPR_IN && right->arg_count == 1) /* some SQLites read it as the word FALSE */
        return eval_unsupported(binder);
    bool truth_test = right->kind == SQL_EXPR_LITERAL && right->value.kind == SQL_BOOL;
    return eval_same(binder, truth_test ? eval_not(binder, eval_not(binder, args[0])) : args[0], args[1]);
}

static const Node *without_affinity(const Binder *binder, const Node *node)
{
    Node *copy = eval_clone(binder, node);
    copy->affinity = AFFINITY_NONE;
    return copy;
}

static bool is_built_in(const SqlExpr *call)
{
    return !call->qualifier || strcmp(call->qualifier, "pg_catalog") == 0;
}

/* The functions that do not evaluate all of their arguments, or that are other syntax in disguise. */
static const Node *bind_call(const Binder *binder, const SqlExpr *expr, const Node *const *args)
{
    const char *name = expr->name;
    size_t count = expr->arg_count;
    bool postgres = binder->dialect == SQL_POSTGRES;
    const Node *null = bind_literal(binder, sql_null());
    if (!is_built_in(expr) || expr->detail)
        return eval_unsupported(binder);
    if (count > 0 && (strcmp(name, "coalesce") == 0 || (!postgres && strcmp(name, "ifnull") == 0)))
        return eval_coalesce(binder, args, count);
    if (count == 3 && !postgres && (strcmp(name, "if") == 0 || strcmp(name, "iif") == 0))
        return eval_case(binder, args, count);
    if (count == 2 && strcmp(name, "nullif") == 0) {
        const Node *equal = eval_compare(binder, SQL_OP_EQ, without_affinity(binder, args[0]),
                                         without_affinity(binder, args[1]));
        Type type = postgres ? eval_unify(binder, args, 2, FOR_OPERATOR) : args[0]->type;
        bool promoted = IS_NUMBER(type.id) && !IS_INTEGER(type.id) && args[0]->type.id != TYPE_FLOAT4;
        return eval_case(binder, NODES(equal, null, promoted ? eval_coerce(binder, args[0], type) : args[0]));
    }
    if (count == 1 && sql_is_mysql_family(binder->dialect) && strcmp(name, "isnull") == 0)
        return eval_is_null(binder, args[0]);
    if (count == 2 && binder->dialect != SQL_SQLITE && strcmp(name, "regexp_like") == 0)
        return eval_match(binder, SQL_MATCH_REGEX, args, count);
    return eval_call(binder, name, args, count);
}

static const Node *bind_operator(const Binder *binder, const SqlExpr *expr, const Node *const *args)
{
    static const char *const spellings[] = {
        [SQL_OP_ADD] = "+",         [SQL_OP_SUBTRACT] = "-", [SQL_OP_MULTIPLY] = "*",
        [SQL_OP_DIVIDE] = "/",      [SQL_OP_MODULO] = "%",   [SQL_OP_CONCAT] = "||",
        [SQL_OP_BIT_AND] = "&",     [SQL_OP_BIT_OR] = "|",   [SQL_OP_SHIFT_LEFT] = "<<",
        [SQL_OP_SHIFT_RIGHT] = ">>"};
    const char *name =
        expr->kind == SQL_EXPR_BINARY && spellings[expr->op] ? spellings[expr->op] : expr->name;
    if (expr->kind == SQL_EXPR_UNARY && g_strcmp0(name, "+") == 0)
        return without_affinity(binder, args[0]);
    return name ? eval_call(binder, name, args, expr->arg_count) : eval_unsupported(binder);
}

static const Node *bind_kind(const Binder *binder, SqlExpr *expr, const Node *const *args)
{
    size_t count = expr->arg_count;
    switch (expr->kind) {
    case SQL_EXPR_LITERAL:
        return bind_literal(binder, expr->value);
    case SQL_EXPR_COLUMN:
        return bind_column(binder, expr);
    case SQL_EXPR_AND:
    case SQL_EXPR_OR:
        return eval_connective(binder, expr->kind == SQL_EXPR_OR, args, count);
    case SQL_EXPR_NOT:
        return eval_not(binder, args[0]);
    case SQL_EXPR_COMPARE:
        return eval_compare(binder, expr->op, args[0], args[1]);
    case SQL_EXPR_IS:
        return bind_is(binder, expr->args[1], args);
    case SQL_EXPR_BETWEEN:
        return eval_connective(binder, false,
                               NODES(eval_compare(binder, SQL_OP_GE, args[0], args[1]),
                                     eval_compare(binder, SQL_OP_LE, args[0], args[2])));
    case SQL_EXPR_IN:
        return eval_in(binder, args, count);
    case SQL_EXPR_ANY:
    case SQL_EXPR_ALL:
        return eval_quantified(binder, expr->op, expr->kind == SQL_EXPR_ALL, args[0], args[1]);
    case SQL_EXPR_MATCH:
        return eval_match(binder, expr->match, args, count);
    case SQL_EXPR_BINARY:
    case SQL_EXPR_UNARY:
        return bind_operator(binder, expr, args);
    case SQL_EXPR_CALL:
        return bind_call(binder, expr, args);
    case SQL_EXPR_CASE:
        return eval_case(binder, args, count);
    case SQL_EXPR_CAST:
        return bind_cast(binder, expr, args[0]);
    case SQL_EXPR_COLLATE:
        return bind_collate(binder, expr->name, args[0]);
    case SQL_EXPR_ARRAY:
        return eval_array(binder, eval_unify(binder, args, count, FOR_RESULT), args, count);
    case SQL_EXPR_SUBSCRIPT:
        return eval_call(binder, "[]", args, count);
    default:
        return eval_unsupported(binder);
    }
}

static const Node *bind_expr(const Binder *binder, SqlExpr *expr)
{
    if (!g_hash_table_add(binder->bound, expr))
        return expr->binding;
    const Node **args = arena_new(binder->arena, const Node *, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++)
        args[i] = bind_expr(binder, expr->args[i]);
    expr->column = -1;
    expr->type = NULL;
    const Node *node = expr->select ? eval_unsupported(binder) : bind_kind(binder, expr, args);
    expr->binding = (Node *)(expr->negated ? eval_not(binder, node) : node);
    return expr->binding;
}

void sql_bind(SqlExpr *expr, const SqlScope *scope, Arena *arena)
{
    g_autoptr(GHashTable) bound = g_hash_table_new(NULL, NULL);
    bind_expr(&(Binder){scope, scope->dialect, arena, bound}, expr);
}
