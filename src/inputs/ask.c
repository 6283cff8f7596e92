#include "inputs/ask.h"

#include "db/call.h"
#include "sql/domain.h"
#include "sql/format.h"

enum { DEFAULT_SECONDS = 5, HELD_VALUES = 200, FAR = 1000000, FLOAT_SCALE = 2 };

double ask_seconds(const Aux *aux)
{
    return aux->seconds > 0 ? aux->seconds : DEFAULT_SECONDS;
}

const GPtrArray *ask(Aux *aux, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!aux->results)
        aux->results = arena_name_map(aux->arena);
    GPtrArray *rows = g_hash_table_lookup(aux->results, sql);
    if (rows || aux->failure)
        return rows ? rows : arena_list(aux->arena);
    rows = arena_list(aux->arena);
    g_hash_table_insert(aux->results, arena_strdup(aux->arena, sql), rows);
    if (aux->show)
        aux->show(sql, aux->data);
    if (!db_call(aux->db, sql, ask_seconds(aux), db_keep_row, &(DbKeptRows){rows, aux->arena}, &aux->failure))
        g_ptr_array_set_size(rows, 0);
    if (error_is(aux->failure, ERROR_REJECTED))
        g_clear_error(&aux->failure);
    return rows;
}

void ask_remember(Aux *aux, const char *sql, SqlValue value)
{
    GPtrArray *rows = arena_list(aux->arena);
    g_ptr_array_add(rows, arena_copy(aux->arena, &value, sizeof value));
    g_hash_table_insert(aux->results, (void *)sql, rows);
}

const char *ask_name(const Aux *aux, const char *name)
{
    g_autoptr(GString) out = g_string_new(NULL);
    sql_append_name(out, aux->schema->dialect, name);
    return arena_strdup(aux->arena, out->str);
}

const char *ask_literal(const Aux *aux, const SqlValue *value)
{
    g_autoptr(GString) out = g_string_new(NULL);
    sql_append_literal(out, aux->schema->dialect, value);
    return arena_printf(aux->arena, *out->str == '-' ? "(%s)" : "%s", out->str);
}

void append_part(GString *out, const char *separator, const char *format, ...)
{
    if (out->len)
        g_string_append(out, separator);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(out, format, arguments);
    va_end(arguments);
}

const char *ask_bind(const Aux *aux, const SqlStatement *statement, const SqlValue *values)
{
    SqlRewrite *rewrite = sql_rewrite_new(aux->schema->dialect, statement, aux->arena);
    size_t count = sql_parameters(aux->schema->dialect, statement, aux->arena)->count;
    for (size_t i = 0; i < count; i++)
        sql_rewrite_bind(rewrite, (int)i, ask_literal(aux, &values[i]));
    return sql_rewrite_statement(rewrite);
}

static bool is_moment(const SqlType *type)
{
    return type &&
           (type->kind == SQL_TYPE_DATE || type->kind == SQL_TYPE_TIME || type->kind == SQL_TYPE_TIMESTAMP);
}

static SqlValue next_label(const SqlType *type, SqlValue value, int direction)
{
    for (size_t i = 0; i < type->label_count; i++) {
        SqlValue label = sql_text(type->labels[i]);
        size_t next = i + (size_t)direction;
        if (sql_value_compare(&label, &value) == 0 && next < type->label_count)
            return sql_text(type->labels[next]);
    }
    return sql_null();
}

static SqlValue next_uuid(SqlValue value, int direction, Arena *arena)
{
    static const char digits[] = "0123456789abcdef";
    char *text = arena_strndup(arena, value.bytes, value.length);
    for (size_t i = value.length; i-- > 0;) {
        int digit = g_ascii_xdigit_value(text[i]);
        if (digit < 0)
            continue;
        text[i] = digits[(digit + direction + 16) % 16];
        if (digit + direction >= 0 && digit + direction < 16)
            return sql_text(text);
    }
    return sql_null();
}

/* A prefix sorts before the whole under every collation. */
static SqlValue next_text(SqlValue value, int direction, Arena *arena)
{
    if (direction > 0)
        return sql_text(arena_printf(arena, "%.*s0", (int)value.length, value.bytes));
    const char *last = g_utf8_find_prev_char(value.bytes, value.bytes + value.length);
    return last ? sql_bytes(SQL_TEXT, value.bytes, (size_t)(last - value.bytes)) : sql_null();
}

static SqlValue next_number(const SqlType *type, SqlValue value, int direction, Arena *arena)
{
    bool has_scale = type && type->kind == SQL_TYPE_DECIMAL && type->precision;
    bool whole = value.kind == SQL_INT && !(type && type->kind == SQL_TYPE_FLOAT);
    SqlType steps = {.kind = SQL_TYPE_DECIMAL, .name = "numeric", .precision = 18};
    steps.scale = has_scale ? MIN(type->scale, 9) : whole ? 0 : FLOAT_SCALE;
    SqlDomain domain = sql_domain_of(&steps, arena);
    Int128 below, above;
    if (!sql_domain_count(&domain, &value, &below, &above))
        return sql_null();
    Int128 count = direction > 0 ? below + 1 : above - 1;
    if (count < INT64_MIN || count > INT64_MAX)
        return sql_null();
    return steps.scale ? sql_domain_value(&domain, (int64_t)count) : sql_int((int64_t)count);
}

/* SQLite compares moments as text, so the neighbour is written as the original is. */
static SqlValue next_written_moment(const SqlType *type, SqlValue written, int direction, Arena *arena)
{
    SqlValue moment;
    if (!sql_value_parse(type, written.bytes, written.length, arena, &moment) || sql_has_bytes(&moment))
        return next_text(written, direction, arena);
    moment = value_next(type, moment, direction, arena);
    char *text = arena_alloc(arena, SQL_SCALAR_ROOM + 1);
    *sql_write_scalar(text, &moment) = '\0';
    if (memchr(written.bytes, 'T', written.length))
        g_strdelimit(text, " ", 'T');
    return sql_text(text);
}

SqlValue value_next(const SqlType *type, SqlValue value, int direction, Arena *arena)
{
    switch (value.kind) {
    case SQL_BOOL:
        return value.integer == (direction < 0) ? sql_counted(SQL_BOOL, direction > 0) : sql_null();
    case SQL_DATE:
        return sql_counted(SQL_DATE, value.integer + direction);
    case SQL_TIME:
    case SQL_TIMESTAMP:
    case SQL_INTERVAL:
        return sql_counted(value.kind, value.integer + direction * SQL_SECOND);
    case SQL_TEXT:
        return is_moment(type)                       ? next_written_moment(type, value, direction, arena)
               : type && type->kind == SQL_TYPE_ENUM ? next_label(type, value, direction)
               : type && type->kind == SQL_TYPE_UUID ? next_uuid(value, direction, arena)
                                                     : next_text(value, direction, arena);
    case SQL_NULL:
    case SQL_BLOB:
        return sql_null();
    default:
        return next_number(type, value, direction, arena);
    }
}

static SqlValue value_far(const SqlType *type, int direction, Arena *arena)
{
    static const char *const texts[SQL_TYPE_COMPOSITE + 1][3] = {
        [SQL_TYPE_BOOLEAN] = {"false", "true", "true"},
        [SQL_TYPE_TEXT] = {"", "a", "zzz"},
        [SQL_TYPE_BINARY] = {"\\x", "\\x61", "\\xffffffff"},
        [SQL_TYPE_DATE] = {"1900-01-01", "2025-01-01", "2999-12-31"},
        [SQL_TYPE_TIME] = {"00:00:00", "12:00:00", "23:59:59"},
        [SQL_TYPE_TIMESTAMP] = {"1971-01-01 00:00:00", "2025-01-01 12:00:00", "2037-12-31 00:00:00"},
        [SQL_TYPE_INTERVAL] = {"00:00:00", "24:00:00", "876000:00:00"},
        [SQL_TYPE_UUID] = {"00000000-0000-0000-0000-000000000000", "00000000-0000-4000-8000-000000000001",
                           "ffffffff-ffff-4fff-bfff-ffffffffffff"},
        [SQL_TYPE_JSON] = {"[]", "{}", "{\"zzz\": 0}"},
        [SQL_TYPE_ARRAY] = {"{}", "{}", "{}"},
    };
    if (type && type->label_count)
        return sql_text(type->labels[direction > 0 ? type->label_count - 1 : 0]);
    const char *text = type ? texts[type->kind][direction + 1] : NULL;
    SqlValue value;
    if (text && sql_value_parse(type, text, strlen(text), arena, &value))
        return value;
    return sql_int(direction ? (int64_t)direction * FAR : 1);
}

SqlValue value_plain(const SqlType *type, Arena *arena)
{
    return value_far(type, 0, arena);
}

static bool is_stored_as_typed(const DbField *field)
{
    return field->column && field->type && field->type->kind == field->column->type.kind;
}

SqlValue value_beyond(Aux *aux, const DbField *field, int direction)
{
    SqlValue far = value_far(field->type, direction, aux->arena);
    if (!is_stored_as_typed(field) || sql_has_bytes(&far)) {
        if (field->type && field->type->kind == SQL_TYPE_TEXT && field->type->length)
            far.length = (uint32_t)MIN(far.length, field->type->length);
        return far;
    }
    const GPtrArray *rows = ask(aux, "SELECT %s(%s) FROM %s", direction > 0 ? "max" : "min",
                                ask_name(aux, field->column->name), field->table->sql_name);
    SqlValue end = rows->len ? *(SqlValue *)rows->pdata[0] : sql_null();
    SqlValue next = value_next(field->type, end, direction, aux->arena);
    return next.kind != SQL_NULL ? next : rows->len ? value_plain(field->type, aux->arena) : far;
}

SqlValue value_held(Aux *aux, const DbField *field, size_t which)
{
    if (!is_stored_as_typed(field))
        return value_plain(field->type, aux->arena);
    const char *name = ask_name(aux, field->column->name);
    const GPtrArray *rows =
        ask(aux, "SELECT DISTINCT * FROM (SELECT %s FROM %s WHERE %s IS NOT NULL LIMIT %d) AS held", name,
            field->table->sql_name, name, HELD_VALUES);
    return rows->len ? *(SqlValue *)rows->pdata[which % rows->len] : value_plain(field->type, aux->arena);
}
