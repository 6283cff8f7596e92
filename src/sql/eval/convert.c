/* The casts of PostgreSQL and MySQL, and what their columns make of the values that they are given. */
#include "sql/eval/decimal.h"
#include "sql/eval/json.h"
#include "sql/eval/text.h"

#include <float.h>
#include <math.h>

typedef enum { IMPLICIT, EXPLICIT, STORING } Occasion;

SqlEvalStatus eval_fit_integer(const Node *node, TypeId id, Int128 number, SqlValue *result)
{
    const SqlType *type = eval_type_described(id);
    *result = sql_int((int64_t)number);
    return number >= type->min && number <= type->max ? SQL_EVAL_OK : eval_refusal(node);
}

/* Engines read more forms of numbers than we do, but none that starts with a letter, save NaN and Infinity.
 */
static SqlEvalStatus read_number(const Node *node, TypeId id, Arena *arena, SqlValue *value)
{
    SqlValue text = *value;
    if (text.length == 0 || (g_ascii_isalpha(text.bytes[0]) && !strchr("nNiI", text.bytes[0])))
        return id == TYPE_MONEY ? SQL_EVAL_UNKNOWN : eval_refusal(node);
    bool whole_text = sql_scan_number(text.bytes, text.length, value) == text.length;
    if (IS_INTEGER(id))
        return !whole_text ? SQL_EVAL_UNKNOWN : value->kind == SQL_INT ? SQL_EVAL_OK : eval_refusal(node);
    if (whole_text)
        return eval_known_if(value->kind != SQL_REAL || (IS_FLOAT(id) && isnormal(value->real)));
    return eval_known_if(node->dialect == SQL_POSTGRES && id != TYPE_NUMERIC &&
                         sql_value_parse(eval_type_described(id), text.bytes, text.length, arena, value));
}

static SqlEvalStatus read_moment(const Node *node, TypeId id, SqlValue *value)
{
    SqlMoment moment;
    if (!sql_moment_parse(value->bytes, value->length, &moment) || moment.has_date == (id == TYPE_TIME) ||
        (node->dialect != SQL_POSTGRES && (moment.has_zone || moment.clock == SQL_DAY)))
        return SQL_EVAL_UNKNOWN;
    if (id == TYPE_DATE) {
        *value = sql_counted(SQL_DATE, moment.days);
        return SQL_EVAL_OK;
    }
    int64_t time = moment.days * SQL_DAY + moment.clock - (id == TYPE_TIMESTAMPTZ ? moment.offset : 0);
    *value = sql_counted(id == TYPE_TIME ? SQL_TIME : SQL_TIMESTAMP, time);
    return eval_known_if(time >= SQL_FIRST_DAY * SQL_DAY && time < (SQL_LAST_DAY + 1) * SQL_DAY);
}

static SqlEvalStatus read_text(const Node *node, Type type, Arena *arena, SqlValue *value)
{
    SqlValue text = *value;
    SqlInterval interval;
    if (IS_NUMBER(type.id) || type.id == TYPE_MONEY)
        return read_number(node, type.id, arena, value);
    if (IS_MOMENT(type.id) || type.id == TYPE_TIME)
        return read_moment(node, type.id, value);
    switch (type.id) {
    case TYPE_INTERVAL:
        if (node->dialect != SQL_POSTGRES || !sql_interval_parse(text.bytes, text.length, &interval))
            return SQL_EVAL_UNKNOWN;
        *value = eval_interval(interval.months, interval.microseconds);
        return SQL_EVAL_OK;
    case TYPE_JSON:
    case TYPE_JSONB:
        return eval_json_read(node, &text, &(Json){0});
    case TYPE_ARRAY:
        return eval_read_array(node, eval_element_type(type), arena, value);
    case TYPE_RANGE:
        return eval_read_range(node, eval_element_type(type), arena, value);
    case TYPE_ENUM:
        return sql_value_parse(type.labels, text.bytes, text.length, arena, value) ? SQL_EVAL_OK
                                                                                   : SQL_EVAL_ERROR;
    case TYPE_BYTEA:
        value->kind = SQL_BLOB;
        if (node->dialect != SQL_POSTGRES || !memchr(text.bytes, '\\', text.length))
            return SQL_EVAL_OK;
        if (text.length < 2 || memcmp(text.bytes, "\\x", 2) != 0)
            return SQL_EVAL_UNKNOWN;
        break;
    case TYPE_UUID:
    case TYPE_BOOL:
        break;
    default:
        return SQL_EVAL_OK;
    }
    return eval_known_if(
        sql_value_parse(eval_type_described(type.id), text.bytes, text.length, arena, value));
}

SqlEvalStatus eval_write(const Node *node, TypeId from, Arena *arena, SqlValue *value)
{
    bool postgres = node->dialect == SQL_POSTGRES;
    if (value->kind == SQL_BOOL)
        *value = sql_text(value->integer ? "true" : "false");
    if (value->kind == SQL_TEXT || value->kind == SQL_NUMBER) {
        value->kind = SQL_TEXT;
        return SQL_EVAL_OK;
    }
    /* MySQL prints these by the precision that it gave their expression. */
    bool varies = sql_is_mysql_family(node->dialect) && value->kind != SQL_INT && value->kind != SQL_DATE;
    if (varies || value->kind >= SQL_INTERVAL || from == TYPE_FLOAT4)
        return SQL_EVAL_UNKNOWN;
    char *start = arena_reserve(arena, SQL_SCALAR_ROOM), *end = sql_write_scalar(start, value);
    if (value->kind == SQL_REAL) {
        /* Engines and their versions agree on numbers that 15 digits hold without an exponent. */
        bool tiny = value->real == 0 ? signbit(value->real) : fabs(value->real) < 1e-4;
        if (tiny || !(fabs(value->real) < 1e15) || end - start > 16)
            return SQL_EVAL_UNKNOWN;
        end -= postgres && end[-2] == '.' && end[-1] == '0' ? 2 : 0;
    }
    end = from == TYPE_TIMESTAMPTZ ? stpcpy(end, "+00") : end;
    arena_commit(arena, end);
    *value = sql_bytes(SQL_TEXT, start, (size_t)(end - start));
    value->plain = true;
    return SQL_EVAL_OK;
}

/* What a conversion must reach. */
typedef struct {
    const Node *node;
    Type type;
    const SqlType *limits;
    Occasion occasion;
    Arena *arena;
} Target;

static SqlEvalStatus to_integer(const Target *target, SqlValue *value)
{
    Decimal decimal;
    /* How MySQL rounds a double depends on the expression that it came from. */
    if (value->kind == SQL_REAL && target->node->dialect == SQL_MYSQL &&
        (value->real < 0 || fmod(value->real, 1) == 0.5))
        return SQL_EVAL_UNKNOWN;
    if (value->kind == SQL_REAL)
        decimal.digits = fabs(value->real) < 0x1p64 ? (Int128)rint(value->real) : (Int128)UINT64_MAX;
    else if (!decimal_read(value, &decimal) || !decimal_rescale(&decimal, 0, ROUND_NEAREST))
        return SQL_EVAL_UNKNOWN;
    return eval_fit_integer(target->node, target->type.id, decimal.digits, value);
}

static SqlEvalStatus to_decimal(const Target *target, TypeId from, SqlValue *value)
{
    if (value->kind == SQL_REAL) {
        char text[SQL_SCALAR_ROOM];
        g_ascii_formatd(text, sizeof text, from == TYPE_FLOAT4 ? "%.6g" : "%.15g", value->real);
        if (target->node->dialect != SQL_POSTGRES ||
            !sql_value_parse(eval_type_described(TYPE_NUMERIC), text, strlen(text), target->arena, value))
            return SQL_EVAL_UNKNOWN;
    }
    const SqlType *limits = target->type.id == TYPE_MONEY ? eval_type_described(TYPE_MONEY) : target->limits;
    Decimal decimal;
    if (!decimal_read(value, &decimal) ||
        (limits->precision && !decimal_rescale(&decimal, limits->scale, ROUND_NEAREST)))
        return SQL_EVAL_UNKNOWN;
    *value = decimal_value(decimal, target->arena);
    if (target->type.id == TYPE_MONEY)
        return eval_known_if(value->kind == SQL_DECIMAL);
    bool fits =
        !limits->precision || decimal_digit_count(decimal) <= limits->precision - MIN(limits->scale, 0);
    return fits ? SQL_EVAL_OK : eval_refusal(target->node);
}

static SqlEvalStatus to_float(const Target *target, SqlValue *value)
{
    double real = sql_value_to_real(value);
    bool narrow = target->type.id == TYPE_FLOAT4;
    if (narrow && isnormal(real) && (fabs(real) > FLT_MAX || fabs(real) < FLT_MIN))
        return SQL_EVAL_UNKNOWN;
    *value = sql_real(narrow ? (float)real : real);
    return SQL_EVAL_OK;
}

static SqlEvalStatus to_text(const Target *target, TypeId from, SqlValue *value)
{
    TRY(eval_write(target->node, from, target->arena, value));
    const SqlType *limits = target->limits;
    if (limits->length > 0 && value->length > limits->length) {
        uint32_t kept = (uint32_t)(eval_skip_characters(value, limits->length) - value->bytes);
        if (target->occasion == STORING && eval_without_padding(*value).length > kept)
            return eval_refusal(target->node);
        value->length = kept;
    }
    if (limits->padded)
        *value = eval_without_padding(*value);
    return SQL_EVAL_OK;
}

static SqlEvalStatus to_moment(const Target *target, SqlValue *value)
{
    int64_t time = value->kind == SQL_DATE ? value->integer * SQL_DAY : value->integer;
    int64_t day = sql_floor_divide(time, SQL_DAY);
    if (target->type.id == TYPE_DATE)
        *value = sql_counted(SQL_DATE, day);
    else if (target->type.id == TYPE_TIME)
        *value = sql_counted(SQL_TIME, value->kind == SQL_TIME ? time : time - day * SQL_DAY);
    else
        *value = sql_counted(SQL_TIMESTAMP, time);
    /* Some round a fraction of a second that is too fine, and some cut it. */
    int64_t unit = (int64_t)sql_powers_of_ten[6 - CLAMP(target->limits->precision, 0, 6)];
    return eval_known_if(value->kind == SQL_DATE || time % unit == 0);
}

static SqlEvalStatus convert(const Target *target, Type from, SqlValue *value);

static SqlEvalStatus to_array(const Target *target, Type from, SqlValue *value)
{
    Target each = *target;
    each.type = eval_element_type(target->type);
    each.limits = target->limits->element ? target->limits->element : eval_type_described(each.type.id);
    SqlValue *items = arena_copy(target->arena, eval_items(value), value->length * sizeof *items);
    value->bytes = (const char *)items;
    for (uint32_t i = 0; i < value->length; i++)
        TRY(convert(&each, eval_element_type(from), &items[i]));
    return SQL_EVAL_OK;
}

static SqlEvalStatus convert(const Target *target, Type from, SqlValue *value)
{
    TypeId id = target->type.id;
    if (value->kind == SQL_NULL || id == TYPE_OTHER)
        return SQL_EVAL_OK;
    if (value->kind == SQL_TEXT) {
        TRY(read_text(target->node, target->type, target->arena, value));
        from = id == TYPE_ARRAY ? target->type : from;
    }
    bool number = value->kind <= SQL_REAL || value->kind == SQL_NUMBER;
    if (IS_TEXT(id))
        return to_text(target, from.id, value);
    if (number && IS_INTEGER(id))
        return to_integer(target, value);
    if (number && (id == TYPE_NUMERIC || id == TYPE_MONEY))
        return to_decimal(target, from.id, value);
    if (number && IS_FLOAT(id))
        return to_float(target, value);
    if (value->kind <= SQL_INT && id == TYPE_BOOL) {
        *value = sql_counted(SQL_BOOL, value->integer != 0);
        return SQL_EVAL_OK;
    }
    if (value->kind >= SQL_DATE && value->kind <= SQL_TIMESTAMP && (IS_MOMENT(id) || id == TYPE_TIME))
        return to_moment(target, value);
    if (value->kind == KIND_ARRAY)
        return to_array(target, from, value);
    if (value->kind == SQL_BLOB)
        return eval_known_if(id == TYPE_BYTEA &&
                             (!target->limits->padded || value->length == target->limits->length));
    return eval_known_if(id == TYPE_INTERVAL ? value->kind == SQL_INTERVAL
                                             : id >= TYPE_UUID && sql_has_bytes(value));
}

SqlEvalStatus eval_read(const Node *node, Type type, Arena *arena, SqlValue *text)
{
    return convert(&(Target){node, type, eval_type_described(type.id), IMPLICIT, arena}, TYPE(TYPE_TEXT),
                   text);
}

static SqlEvalStatus evaluate_conversion(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    TRY(eval_node(node->args[0], context, result));
    Target target = {node, node->type, node->data, (Occasion)node->variant, context->scratch};
    return convert(&target, node->args[0]->type, result);
}

static bool can_convert(SqlDialect dialect, Type from, Type to)
{
    TypeId a = from.id, b = to.id;
    if (a == TYPE_ARRAY && b == TYPE_ARRAY)
        return from.element == to.element ||
               can_convert(dialect, eval_element_type(from), eval_element_type(to));
    if (a == TYPE_OTHER || b == TYPE_OTHER)
        return false;
    if (a == TYPE_LITERAL || (a == b && from.element == to.element) || (IS_JSON(a) && b == TYPE_JSONB))
        return true;
    if (IS_TEXT(a))
        return b != TYPE_BYTEA || dialect == SQL_POSTGRES;
    if (IS_TEXT(b))
        return sql_is_mysql_family(dialect)
                   ? IS_INTEGER(a) || a == TYPE_DATE || a == TYPE_UUID
                   : (a <= TYPE_FLOAT8 && a != TYPE_FLOAT4) || (a >= TYPE_DATE && a <= TYPE_TIME) ||
                         a == TYPE_UUID || a == TYPE_JSON || a == TYPE_ENUM;
    if (IS_MOMENT(a))
        return IS_MOMENT(b) || b == TYPE_TIME;
    return a >= TYPE_BOOL && a <= TYPE_MONEY && b >= TYPE_BOOL && b <= TYPE_MONEY;
}

static Node *conversion(const Binder *binder, const Node *arg, Type type, const SqlType *limits,
                        Occasion occasion)
{
    bool opaque = occasion == STORING && type.id == TYPE_OTHER && arg->type.id == TYPE_OTHER;
    if (!opaque && !can_convert(binder->dialect, arg->type, type))
        return eval_unsupported(binder);
    Node *node = eval_new(binder, evaluate_conversion, type, &arg, 1);
    if (occasion == EXPLICIT && sql_is_mysql_family(binder->dialect)) /* that of the connection */
        node->collation = BY_UNSURE;
    node->data = limits;
    node->variant = (int)occasion;
    node->padding = type.id == TYPE_BPCHAR ? limits->length : 0;
    return eval_finish(binder, node);
}

static SqlEvalStatus evaluate_same(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    return eval_node(node->args[0], context, result);
}

const Node *eval_coerce(const Binder *binder, const Node *node, Type type)
{
    Type from = node->type;
    if (binder->dialect == SQL_SQLITE ||
        (from.id == type.id && from.element == type.element && type.id != TYPE_OTHER))
        return node;
    bool same_values = (IS_INTEGER(from.id) && IS_INTEGER(type.id) && from.id <= type.id) ||
                       (IS_TEXT(from.id) && IS_TEXT(type.id) && type.id != TYPE_BPCHAR) ||
                       (from.id == TYPE_TIMESTAMP && type.id == TYPE_TIMESTAMPTZ);
    if (!same_values)
        return conversion(binder, node, type, eval_type_described(type.id), IMPLICIT);
    Node *copy = eval_new(binder, evaluate_same, type, &node, 1);
    copy->column = node->column;
    copy->ready_kind = node->ready_kind;
    return eval_finish(binder, copy);
}

Node *eval_cast(const Binder *binder, const Node *node, const SqlType *type)
{
    Type target = eval_type_of(binder->dialect, type);
    if (binder->dialect == SQL_POSTGRES && IS_TEXT(node->type.id) && target.id == TYPE_TEXT && !node->doomed)
        return eval_clone(binder, eval_coerce(binder, node, target));
    return conversion(binder, node, target, type, EXPLICIT);
}

static Node *store_in_sqlite(const Binder *binder, const Node *arg, const SqlType *type)
{
    const char *declared = type->declared ? type->declared : type->name;
    Affinity affinity =
        type->kind == SQL_TYPE_ANY || !declared ? AFFINITY_BLOB : eval_affinity_named(declared);
    Node *node = eval_sqlite_convert(binder, arg, APPLY_AFFINITY, affinity);
    node->affinity = affinity;
    node->ready_kind = affinity == AFFINITY_TEXT ? SQL_TEXT : affinity == AFFINITY_REAL ? SQL_REAL : SQL_INT;
    return node;
}

Node *eval_store(const Binder *binder, const Node *arg, const SqlType *type)
{
    static const uint8_t kinds[] = {[SQL_TYPE_INTEGER] = SQL_INT,         [SQL_TYPE_DECIMAL] = SQL_DECIMAL,
                                    [SQL_TYPE_DATE] = SQL_DATE,           [SQL_TYPE_TIME] = SQL_TIME,
                                    [SQL_TYPE_TIMESTAMP] = SQL_TIMESTAMP, [SQL_TYPE_INTERVAL] = SQL_INTERVAL,
                                    [SQL_TYPE_TEXT] = SQL_TEXT,           [SQL_TYPE_BINARY] = SQL_BLOB,
                                    [SQL_TYPE_ENUM] = SQL_TEXT,           [SQL_TYPE_UUID] = SQL_TEXT,
                                    [SQL_TYPE_JSON] = SQL_TEXT,           [SQL_TYPE_COMPOSITE] = SQL_NULL};
    if (binder->dialect == SQL_SQLITE)
        return store_in_sqlite(binder, arg, type);
    Node *node = conversion(binder, arg, eval_type_of(binder->dialect, type), type, STORING);
    node->ready_kind = node->type.id == TYPE_BOOL     ? SQL_BOOL
                       : node->type.id == TYPE_FLOAT8 ? SQL_REAL
                       : type->padded                 ? SQL_NULL
                                                      : kinds[type->kind];
    node->ready_scale = type->kind == SQL_TYPE_DECIMAL ? (uint8_t)type->scale : 0;
    return node;
}

const Node *eval_padded(const Binder *binder, const Node *node)
{
    if (node->type.id != TYPE_BPCHAR)
        return node;
    if (node->padding == 0)
        return eval_unsupported(binder);
    return eval_call(binder, "rpad",
                     NODES(node, eval_constant(binder, TYPE(TYPE_INT4), sql_int(node->padding))));
}
