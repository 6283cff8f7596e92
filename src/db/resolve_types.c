#include "db/resolve_types.h"

const SqlType resolve_integer_type = {.kind = SQL_TYPE_INTEGER, .name = "bigint", .declared = "bigint"};
static const SqlType boolean_type = {.kind = SQL_TYPE_BOOLEAN, .name = "bool", .declared = "boolean"};
static const SqlType decimal_type = {.kind = SQL_TYPE_DECIMAL, .name = "numeric", .declared = "numeric"};
static const SqlType text_type = {.kind = SQL_TYPE_TEXT, .name = "text", .declared = "text"};
static const SqlType blob_type = {.kind = SQL_TYPE_BINARY, .name = "bytea", .declared = "bytea"};
static const SqlType date_type = {.kind = SQL_TYPE_DATE, .name = "date", .declared = "date"};
static const SqlType timestamp_type = {
    .kind = SQL_TYPE_TIMESTAMP, .name = "timestamp", .declared = "timestamp"};

static const struct {
    const char *names;
    const SqlType *result; /* NULL: that of its arguments */
    const SqlType *first;  /* of its first argument, or NULL */
    bool never_null;
} functions[] = {
    {"count row_number rank dense_rank", &resolve_integer_type, NULL, true},
    {"length char_length character_length octet_length instr strpos", &resolve_integer_type, &text_type,
     false},
    {"year month day hour minute second extract datediff unixepoch", &resolve_integer_type, NULL, false},
    {"lower upper trim btrim ltrim rtrim substr substring replace left right concat concat_ws", &text_type,
     &text_type, false},
    {"strftime to_char date_format group_concat string_agg hex md5", &text_type, NULL, false},
    {"avg total julianday", &decimal_type, NULL, false},
    {"date", &date_type, &date_type, false},
    {"datetime date_trunc", &timestamp_type, NULL, false},
    {"current_date curdate", &date_type, NULL, true},
    {"now current_timestamp localtimestamp", &timestamp_type, NULL, true},
    {"coalesce ifnull nullif min max sum abs round floor ceil ceiling greatest least", NULL, NULL, false},
};

bool db_is_aggregate(const SqlExpr *expr)
{
    static const char names[] =
        "count sum avg total group_concat string_agg array_agg json_agg jsonb_agg json_object_agg "
        "jsonb_object_agg json_group_array json_group_object json_arrayagg json_objectagg bool_and bool_or "
        "every "
        "bit_and bit_or bit_xor std stddev stddev_pop stddev_samp variance var_pop var_samp any_value "
        "percentile_cont percentile_disc mode";
    return !(expr->detail && expr->detail->window) &&
           (sql_is_call(expr, names) || (expr->arg_count == 1 && sql_is_call(expr, "min max")));
}

static bool is_moment(const SqlType *type)
{
    return type && (type->kind == SQL_TYPE_DATE || type->kind == SQL_TYPE_TIMESTAMP);
}

void resolve_expect(DbResolved *resolved, const SqlExpr *expr, const DbField *field, Arena *arena)
{
    if (!expr || !field->type)
        return;
    int index = sql_parameter_index(resolved->parameters, expr);
    if (index >= 0) {
        DbField *own = &resolved->parameter_fields[index];
        own->type = own->type ? own->type : field->type;
        if (!own->column) {
            own->table = field->table;
            own->column = field->column;
        }
        return;
    }
    bool arithmetic = expr->kind == SQL_EXPR_BINARY && expr->op != SQL_OP_OTHER && !is_moment(field->type);
    bool passes = arithmetic || expr->kind == SQL_EXPR_UNARY || expr->kind == SQL_EXPR_COLLATE ||
                  expr->kind == SQL_EXPR_CAST ||
                  sql_is_call(expr, "coalesce ifnull nullif lower upper trim btrim");
    for (size_t i = 0; i < expr->arg_count; i++)
        if (passes || (expr->kind == SQL_EXPR_CASE && (i % 2 || i + 1 == expr->arg_count)))
            resolve_expect(resolved, expr->args[i], field, arena);
}

/* Two sides of a comparison. */
static void match(DbResolved *resolved, const SqlExpr *a, const SqlExpr *b, Arena *arena)
{
    if (a->kind == SQL_EXPR_ROW && b->kind == SQL_EXPR_ROW) {
        for (size_t i = 0; i < MIN(a->arg_count, b->arg_count); i++)
            match(resolved, a->args[i], b->args[i], arena);
        return;
    }
    resolve_expect(resolved, b, db_resolved_field(resolved, a), arena);
    resolve_expect(resolved, a, db_resolved_field(resolved, b), arena);
}

static void match_elements(DbResolved *resolved, const SqlExpr *subject, const SqlExpr *array, Arena *arena)
{
    const SqlType *known = db_resolved_field(resolved, array)->type;
    resolve_expect(resolved, subject, &(DbField){.type = known ? known->element : NULL}, arena);
    DbField field = *db_resolved_field(resolved, subject);
    for (size_t i = 0; array->kind == SQL_EXPR_ARRAY && i < array->arg_count; i++)
        resolve_expect(resolved, array->args[i], &field, arena);
    SqlType list = {.kind = SQL_TYPE_ARRAY, .name = "array", .element = field.type};
    field.type = field.type ? arena_copy(arena, &list, sizeof list) : NULL;
    resolve_expect(resolved, array, &field, arena);
}

static void type_predicate(DbResolved *resolved, const SqlExpr *expr, const GPtrArray *results, Arena *arena)
{
    const SqlExpr *subject = expr->args[0];
    bool is_row = subject->kind == SQL_EXPR_ROW;
    for (guint i = 0; results && i < MIN(results->len, is_row ? subject->arg_count : 1); i++)
        resolve_expect(resolved, is_row ? subject->args[i] : subject, results->pdata[i], arena);
    for (size_t i = 1; i < expr->arg_count; i++) {
        DbField pattern = *db_resolved_field(resolved, subject);
        pattern.type = &text_type;
        if (expr->kind == SQL_EXPR_MATCH)
            resolve_expect(resolved, expr->args[i], &pattern, arena);
        if (expr->kind == SQL_EXPR_ANY || expr->kind == SQL_EXPR_ALL)
            match_elements(resolved, subject, expr->args[i], arena);
        else
            match(resolved, subject, expr->args[i], arena);
    }
}

/* The first type among some arguments, which the others are then expected to have. */
static const SqlType *unify(DbResolved *resolved, const SqlExpr *expr, Arena *arena)
{
    for (size_t i = 0; i < expr->arg_count; i++) {
        bool is_condition = expr->kind == SQL_EXPR_CASE && i % 2 == 0 && i + 1 < expr->arg_count;
        const DbField *field = db_resolved_field(resolved, expr->args[i]);
        if (is_condition || !field->type)
            continue;
        if (expr->args[i]->kind != SQL_EXPR_LITERAL)
            resolve_expect(resolved, expr, field, arena);
        return field->type;
    }
    return NULL;
}

static DbField type_call(DbResolved *resolved, const SqlExpr *expr, Arena *arena)
{
    DbField field = {.nullable = true};
    if (sql_is_call(expr, "interval") && expr->arg_count)
        resolve_expect(resolved, expr->args[0], &(DbField){.type = &resolve_integer_type}, arena);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (!sql_is_call(expr, functions[i].names))
            continue;
        field.type = functions[i].result ? functions[i].result : unify(resolved, expr, arena);
        field.nullable = !functions[i].never_null;
        if (expr->arg_count)
            resolve_expect(resolved, expr->args[0], &(DbField){.type = functions[i].first}, arena);
    }
    for (size_t i = 0; sql_is_call(expr, "coalesce ifnull") && i < expr->arg_count; i++)
        field.nullable &= db_resolved_field(resolved, expr->args[i])->nullable;
    return field;
}

static const SqlType *type_of_literal(const SqlValue *value)
{
    static const SqlType *const types[SQL_BLOB + 1] = {
        [SQL_BOOL] = &boolean_type, [SQL_INT] = &resolve_integer_type, [SQL_DECIMAL] = &decimal_type,
        [SQL_REAL] = &decimal_type, [SQL_NUMBER] = &decimal_type,      [SQL_TEXT] = &text_type,
        [SQL_BLOB] = &blob_type};
    return types[value->kind];
}

static const SqlType *type_of_cast(SqlDialect dialect, const SqlExpr *expr, Arena *arena)
{
    SqlExpr *null = arena_new(arena, SqlExpr, 1);
    SqlExpr cast = {.kind = SQL_EXPR_CAST, .name = expr->name, .args = &null, .arg_count = 1};
    sql_bind(&cast, &(SqlScope){.dialect = dialect}, arena);
    return cast.type;
}

DbField resolve_type_of(DbResolved *resolved, SqlDialect dialect, const SqlExpr *expr,
                        const GPtrArray *results, Arena *arena)
{
    DbField field = {.type = &boolean_type, .nullable = expr->select != NULL};
    for (size_t i = 0; i < expr->arg_count; i++)
        field.nullable |= db_resolved_field(resolved, expr->args[i])->nullable;
    switch (expr->kind) {
    case SQL_EXPR_LITERAL:
        return (DbField){.type = type_of_literal(&expr->value), .nullable = expr->value.kind == SQL_NULL};
    case SQL_EXPR_AND:
    case SQL_EXPR_OR:
    case SQL_EXPR_NOT:
        for (size_t i = 0; i < expr->arg_count; i++)
            if (expr->args[i]->kind == SQL_EXPR_PARAMETER)
                resolve_expect(resolved, expr->args[i], &field, arena);
        return field;
    case SQL_EXPR_COMPARE:
    case SQL_EXPR_IS:
    case SQL_EXPR_BETWEEN:
    case SQL_EXPR_IN:
    case SQL_EXPR_ANY:
    case SQL_EXPR_ALL:
    case SQL_EXPR_MATCH:
        type_predicate(resolved, expr, results, arena);
        field.nullable &= expr->kind != SQL_EXPR_IS;
        return field;
    case SQL_EXPR_EXISTS:
        return (DbField){.type = &boolean_type};
    case SQL_EXPR_SUBQUERY:
        field.type = results && results->len ? ((DbField *)results->pdata[0])->type : NULL;
        return field;
    case SQL_EXPR_CALL:
        return type_call(resolved, expr, arena);
    case SQL_EXPR_CAST:
        field.type = type_of_cast(dialect, expr, arena);
        resolve_expect(resolved, expr->args[0], &field, arena);
        return field;
    case SQL_EXPR_BINARY:
        field.type = expr->op == SQL_OP_CONCAT  ? &text_type
                     : expr->op == SQL_OP_OTHER ? NULL
                                                : unify(resolved, expr, arena);
        if (expr->op == SQL_OP_CONCAT)
            resolve_expect(resolved, expr, &field, arena);
        field.nullable |= expr->op == SQL_OP_OTHER || expr->op == SQL_OP_DIVIDE || expr->op == SQL_OP_MODULO;
        return field;
    case SQL_EXPR_UNARY:
    case SQL_EXPR_COLLATE:
    case SQL_EXPR_CASE:
        field.type = unify(resolved, expr, arena);
        return field;
    default:
        return (DbField){.nullable = true};
    }
}
