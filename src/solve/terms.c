#include "solve/terms.h"

#include "db/names.h"

#include <stdlib.h>

enum { MOST_ELEMENTS = 256 };

/* Functions and operators that give NULL for any NULL argument, on every engine that has them. */
static const char strict_names[] =
    " abs age array_length btrim cardinality ceil ceiling char_length character_length date date_add "
    "date_part "
    "date_sub date_trunc datediff datetime extract floor instr json_array_length json_extract json_length "
    "json_type json_typeof json_unquote jsonb_array_length jsonb_typeof julianday lcase left length locate "
    "convert_to encode sha sha1 sha2 sha256 sha384 sha512 "
    "lower ltrim md5 mod month octet_length position power replace right round rtrim sign sqrt starts_with "
    "strftime strpos substr substring time timestampdiff timezone trim trunc ucase unixepoch upper year "
    "-> ->> #> #>> ? ?& ?| @> <@ && div xor - + ~ ";

bool term_is(const SqlExpr *expr, const char *names)
{
    bool is_operator =
        expr->kind == SQL_EXPR_UNARY || (expr->kind == SQL_EXPR_BINARY && expr->op == SQL_OP_OTHER);
    return (is_operator || expr->kind == SQL_EXPR_CALL) && word_is_in(expr->name, names);
}

static bool cast_keeps_value(const SqlType *to, const SqlType *from)
{
    if (!to || !from)
        return false;
    bool from_exact = from->kind == SQL_TYPE_INTEGER || from->kind == SQL_TYPE_DECIMAL;
    switch (to->kind) {
    case SQL_TYPE_TEXT:
        return from->kind == SQL_TYPE_TEXT && to->length == 0;
    case SQL_TYPE_DECIMAL:
        return from_exact && to->precision == 0;
    case SQL_TYPE_FLOAT:
        return from_exact || from->kind == SQL_TYPE_FLOAT;
    case SQL_TYPE_TIMESTAMP:
        return from->kind == SQL_TYPE_DATE || from->kind == SQL_TYPE_TIMESTAMP;
    case SQL_TYPE_INTEGER:
    case SQL_TYPE_JSON:
    case SQL_TYPE_ARRAY:
    case SQL_TYPE_BOOLEAN:
        return from->kind == to->kind;
    default:
        return false;
    }
}

static const DbColumn *column_of(const Solver *solver, const SqlExpr *expr)
{
    bool is_column = expr->kind == SQL_EXPR_COLUMN && expr->column >= 0;
    return is_column ? &solver->problem->table->columns[expr->column] : NULL;
}

static bool is_generated(const DbColumn *column)
{
    return column->generated_text || column->generated_expr;
}

/* A generated column that the evaluator supports is not defined by itself, so following it ends. */
static const SqlExpr *definition_of(const Solver *solver, const SqlExpr *expr)
{
    const DbColumn *column = column_of(solver, expr);
    return column && column->generated_expr && sql_is_supported(expr) ? column->generated_expr : NULL;
}

const SqlExpr *term_bare(const Solver *solver, const SqlExpr *expr)
{
    for (;;) {
        if (definition_of(solver, expr))
            expr = definition_of(solver, expr);
        else if (expr->kind == SQL_EXPR_CAST && cast_keeps_value(expr->type, expr->args[0]->type))
            expr = expr->args[0];
        else
            return expr;
    }
}

int term_column(const Solver *solver, const SqlExpr *expr)
{
    expr = term_bare(solver, expr);
    const DbColumn *column = column_of(solver, expr);
    return column && !is_generated(column) ? expr->column : -1;
}

static void collect_columns(const Solver *solver, const SqlExpr *expr, GHashTable *seen)
{
    const DbColumn *column = column_of(solver, expr);
    if (column && g_hash_table_add(seen, (void *)column) && definition_of(solver, expr))
        collect_columns(solver, column->generated_expr, seen);
    for (size_t i = 0; i < expr->arg_count; i++)
        if (expr->args[i]->arg_count == 0 || g_hash_table_add(seen, expr->args[i]))
            collect_columns(solver, expr->args[i], seen);
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

DbColumnList term_columns(Solver *solver, const SqlExpr *expr)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    collect_columns(solver, expr, seen);
    const DbTable *table = solver->problem->table;
    DbColumnList list = {arena_new(solver->arena, int, g_hash_table_size(seen)), 0};
    GHashTableIter iterator;
    void *key;
    for (g_hash_table_iter_init(&iterator, seen); g_hash_table_iter_next(&iterator, &key, NULL);) {
        size_t index = ((uintptr_t)key - (uintptr_t)table->columns) / sizeof(DbColumn);
        if (index < table->column_count && !is_generated(&table->columns[index]))
            list.at[list.count++] = (int)index;
    }
    qsort(list.at, list.count, sizeof *list.at, compare_ints);
    return list;
}

typedef struct {
    bool (*matches)(const SqlExpr *);
    bool found;
} Finder;

static bool visit_finder(const SqlExpr *expr, void *data)
{
    Finder *finder = data;
    finder->found = finder->found || finder->matches(expr);
    return !finder->found;
}

static bool has_node(const SqlExpr *expr, bool (*matches)(const SqlExpr *))
{
    Finder finder = {matches, false};
    sql_expr_walk(expr, visit_finder, &finder);
    return finder.found;
}

static bool is_column_node(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_COLUMN && expr->column >= 0;
}

bool term_constant(Solver *solver, const SqlExpr *expr, SqlValue *value)
{
    SqlEvalContext context = {solver->row, solver->now, solver->arena};
    return !has_node(expr, is_column_node) && sql_is_supported(expr) &&
           sql_eval(expr, &context, value) == SQL_EVAL_OK;
}

const char *term_text(Solver *solver, const SqlExpr *expr)
{
    SqlValue value;
    bool is_text = term_constant(solver, expr, &value) && value.kind == SQL_TEXT;
    return is_text ? arena_strndup(solver->arena, value.bytes, value.length) : NULL;
}

/* Lets the evaluator read an array literal, by asking for one element after another. */
static GPtrArray *subscripts_of(Solver *solver, const SqlExpr *array)
{
    GPtrArray *items = arena_list(&solver->scratch);
    for (int i = 1; i <= MOST_ELEMENTS; i++) {
        SqlExpr index = {.kind = SQL_EXPR_LITERAL, .value = sql_int(i), .start = ""};
        SqlExpr *args[] = {(SqlExpr *)array, &index};
        SqlExpr subscript = {.kind = SQL_EXPR_SUBSCRIPT, .args = args, .arg_count = 2, .start = ""};
        const SqlExpr *item = term_rewrite(solver, &subscript, NULL, NULL);
        SqlValue value;
        if (!term_constant(solver, item, &value))
            return NULL;
        if (value.kind == SQL_NULL)
            return items;
        g_ptr_array_add(items, (void *)item);
    }
    return NULL;
}

GPtrArray *term_items(Solver *solver, const SqlExpr *expr)
{
    if (expr->select)
        return NULL;
    if (expr->kind == SQL_EXPR_ANY || expr->kind == SQL_EXPR_ALL)
        return term_items(solver, expr->args[1]);
    const SqlExpr *list = expr;
    while (list->kind == SQL_EXPR_CAST)
        list = list->args[0];
    if (list->kind == SQL_EXPR_LITERAL)
        return subscripts_of(solver, expr);
    if (list->kind != SQL_EXPR_ARRAY && list->kind != SQL_EXPR_IN)
        return NULL;
    GPtrArray *items = arena_list(&solver->scratch);
    for (size_t i = list->kind == SQL_EXPR_IN; i < list->arg_count; i++)
        g_ptr_array_add(items, list->args[i]);
    return items;
}

bool term_is_strict(const Solver *solver, const SqlExpr *expr, int column)
{
    expr = term_bare(solver, expr);
    size_t strict_args = expr->arg_count;
    switch (expr->kind) {
    case SQL_EXPR_LITERAL:
        return expr->value.kind == SQL_NULL;
    case SQL_EXPR_COLUMN:
        return column >= 0 && expr->column == column;
    case SQL_EXPR_IN:
    case SQL_EXPR_BETWEEN:
        strict_args = !expr->select;
        break;
    case SQL_EXPR_ANY:
    case SQL_EXPR_ALL:
        return !expr->select && term_is_strict(solver, expr->args[1], column);
    case SQL_EXPR_NOT:
    case SQL_EXPR_COMPARE:
    case SQL_EXPR_MATCH:
    case SQL_EXPR_CAST:
    case SQL_EXPR_COLLATE:
    case SQL_EXPR_SUBSCRIPT:
        break;
    default:
        if (!(expr->kind == SQL_EXPR_BINARY && expr->op != SQL_OP_OTHER) && !term_is(expr, strict_names))
            return false;
    }
    for (size_t i = 0; i < strict_args; i++)
        if (term_is_strict(solver, expr->args[i], column))
            return true;
    return false;
}

bool term_is_boolean(const Solver *solver, const SqlExpr *expr)
{
    expr = term_bare(solver, expr);
    if (expr->kind == SQL_EXPR_LITERAL)
        return expr->value.kind == SQL_BOOL;
    return (expr->kind >= SQL_EXPR_AND && expr->kind <= SQL_EXPR_MATCH) || expr->kind == SQL_EXPR_EXISTS ||
           term_is(expr, " xor ") || (expr->type && expr->type->kind == SQL_TYPE_BOOLEAN);
}

static bool is_clock_node(const SqlExpr *expr)
{
    if (expr->kind == SQL_EXPR_LITERAL)
        return expr->value.kind == SQL_TEXT && expr->value.length == 3 &&
               g_ascii_strncasecmp(expr->value.bytes, "now", 3) == 0;
    return expr->kind == SQL_EXPR_CALL &&
           (expr->arg_count == 0 ||
            (expr->arg_count == 1 &&
             term_is(expr, " age current_time current_timestamp localtime localtimestamp "
                           "now strftime sysdate utc_timestamp ")));
}

bool term_reads_clock(const SqlExpr *expr)
{
    return has_node(expr, is_clock_node);
}

static bool is_raising_node(const SqlExpr *expr)
{
    if (expr->kind == SQL_EXPR_BINARY && (expr->op == SQL_OP_DIVIDE || expr->op == SQL_OP_MODULO))
        return has_node(expr->args[1], is_column_node);
    if (expr->kind == SQL_EXPR_CAST && expr->type && expr->type->kind != SQL_TYPE_TEXT) {
        const SqlExpr *source = expr->args[0];
        return term_is(source, " ->> #>> ") ||
               (source->type && source->type->kind == SQL_TYPE_TEXT && has_node(source, is_column_node));
    }
    return term_is(expr, " json_array_length jsonb_array_length json_extract json_type ln log sqrt ");
}

bool term_may_raise(const SqlExpr *expr)
{
    return has_node(expr, is_raising_node);
}

/* `copies` keeps shared nodes shared. */
static SqlExpr *copy_tree(const SqlExpr *expr, GHashTable *copies, Arena *arena)
{
    SqlExpr *copy = g_hash_table_lookup(copies, expr);
    if (copy)
        return copy;
    copy = arena_copy(arena, expr, sizeof *expr);
    copy->column = -1;
    copy->type = NULL;
    copy->binding = NULL;
    copy->args = arena_new(arena, SqlExpr *, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++)
        copy->args[i] = copy_tree(expr->args[i], copies, arena);
    g_hash_table_insert(copies, (void *)expr, copy);
    return copy;
}

static const SqlScope *scope_of(Solver *solver)
{
    const DbTable *table = solver->problem->table;
    if (!solver->scope.columns) {
        SqlScopeColumn *columns = arena_new(solver->arena, SqlScopeColumn, table->column_count);
        for (size_t i = 0; i < table->column_count; i++) {
            const DbColumn *column = &table->columns[i];
            columns[i] = (SqlScopeColumn){column->name, &column->type, column->generated_expr};
        }
        solver->scope = (SqlScope){solver->problem->dialect, columns, table->column_count};
    }
    return &solver->scope;
}

const SqlExpr *term_rewrite(Solver *solver, const SqlExpr *expr, const SqlExpr *replaced,
                            const SqlExpr *replacement)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    if (replaced)
        g_hash_table_insert(copies, (void *)replaced, copy_tree(replacement, copies, solver->arena));
    SqlExpr *copy = copy_tree(expr, copies, solver->arena);
    sql_bind(copy, scope_of(solver), solver->arena);
    return copy;
}

const SqlExpr *term_compare(Solver *solver, const SqlExpr *left, SqlOp op, const SqlExpr *right)
{
    SqlExpr *args[] = {(SqlExpr *)left, (SqlExpr *)right};
    SqlExpr compare = {.kind = SQL_EXPR_COMPARE, .op = op, .args = args, .arg_count = 2, .start = ""};
    return term_rewrite(solver, &compare, NULL, NULL);
}

bool term_op_holds(SqlOp op, int order)
{
    if (order == 0)
        return op == SQL_OP_EQ || op == SQL_OP_LE || op == SQL_OP_GE;
    return op == SQL_OP_NE ||
           (order < 0 ? op == SQL_OP_LT || op == SQL_OP_LE : op == SQL_OP_GT || op == SQL_OP_GE);
}
