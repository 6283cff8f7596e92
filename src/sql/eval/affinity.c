/* SQLite's conversions between its storage classes. */
#include "sql/eval/node.h"

#include <math.h>

Affinity eval_affinity_named(const char *type_name)
{
    static const struct {
        const char *part;
        Affinity affinity;
    } rules[] = {{"int", AFFINITY_INTEGER}, {"char", AFFINITY_TEXT}, {"clob", AFFINITY_TEXT},
                 {"text", AFFINITY_TEXT},   {"blob", AFFINITY_BLOB}, {"real", AFFINITY_REAL},
                 {"floa", AFFINITY_REAL},   {"doub", AFFINITY_REAL}};
    g_autofree char *name = g_ascii_strdown(type_name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (strstr(name, rules[i].part))
            return rules[i].affinity;
    return *name ? AFFINITY_NUMERIC : AFFINITY_BLOB;
}

/* What SQLite makes of the literal that sql_append_literal writes. */
static SqlEvalStatus to_storage_class(const Node *node, Arena *arena, SqlValue *value)
{
    if (value->kind >= SQL_DATE && value->kind <= SQL_INTERVAL) {
        value->kind = value->kind == SQL_INTERVAL ? SQL_TIME : value->kind;
        return eval_write(node, TYPE_ANY, arena, value);
    }
    if (value->kind == SQL_BOOL || (value->kind == SQL_DECIMAL && value->scale == 0))
        value->kind = SQL_INT;
    else if (value->kind == SQL_DECIMAL || value->kind == SQL_NUMBER)
        *value = sql_real(sql_value_to_real(value));
    return eval_known_if(value->kind != SQL_REAL || !isnan(value->real));
}

/* Unlike g_ascii_isspace, it takes a vertical tab. */
static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* The number that the text starts with, or 0. Returns whether nothing but spaces is around it. */
static bool read_number(SqlValue text, bool whole_part_only, SqlValue *number)
{
    const char *at = text.bytes, *end = at + text.length;
    while (at < end && is_space(*at))
        at++;
    const char *stop = whole_part_only ? at + (at < end && (*at == '-' || *at == '+')) : end;
    while (stop < end && g_ascii_isdigit(*stop))
        stop++;
    *number = sql_int(0);
    size_t length = sql_scan_number(at, (size_t)(stop - at), number);
    if (number->kind != SQL_INT)
        *number = sql_real(sql_value_to_real(number));
    for (at += length; at < end && is_space(*at);)
        at++;
    return length > 0 && at == end;
}

static void prefer_integer(SqlValue *value, double limit)
{
    if (value->kind == SQL_REAL && fabs(value->real) < limit && value->real == trunc(value->real))
        *value = sql_int((int64_t)value->real);
}

static SqlEvalStatus apply(const Node *node, Affinity affinity, Arena *arena, SqlValue *value)
{
    if (affinity == AFFINITY_TEXT && value->kind != SQL_BLOB)
        return eval_write(node, TYPE_ANY, arena, value);
    if (affinity < AFFINITY_NUMERIC)
        return SQL_EVAL_OK;
    SqlValue number;
    if (value->kind == SQL_TEXT && read_number(*value, false, &number))
        *value = number;
    prefer_integer(value, 0x1p63);
    if (affinity == AFFINITY_REAL && value->kind == SQL_INT)
        *value = sql_real((double)value->integer);
    return SQL_EVAL_OK;
}

static SqlEvalStatus cast(const Node *node, Affinity affinity, Arena *arena, SqlValue *value)
{
    if (affinity <= AFFINITY_TEXT) {
        if (value->kind != SQL_BLOB)
            TRY(eval_write(node, TYPE_ANY, arena, value));
        bool was_blob = value->kind == SQL_BLOB;
        value->kind = affinity == AFFINITY_TEXT ? SQL_TEXT : SQL_BLOB;
        return eval_known_if(!was_blob || affinity == AFFINITY_BLOB ||
                             g_utf8_validate_len(value->bytes, value->length, NULL));
    }
    if (sql_has_bytes(value)) {
        read_number(*value, affinity == AFFINITY_INTEGER, value);
        prefer_integer(value, 0x1p51);
    }
    if (affinity == AFFINITY_REAL)
        *value = sql_real(sql_value_to_real(value));
    else if (affinity == AFFINITY_INTEGER && value->kind == SQL_REAL)
        *value = sql_int(value->real >= 0x1p63    ? INT64_MAX
                         : value->real <= -0x1p63 ? INT64_MIN
                                                  : (int64_t)value->real);
    return SQL_EVAL_OK;
}

static SqlEvalStatus evaluate_affinity(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    TRY(eval_node(node->args[0], context, result));
    if (result->kind == SQL_NULL)
        return SQL_EVAL_OK;
    TRY(to_storage_class(node, context->scratch, result));
    return apply(node, (Affinity)node->variant, context->scratch, result);
}

static SqlEvalStatus evaluate_cast(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    TRY(eval_node(node->args[0], context, result));
    return result->kind == SQL_NULL ? SQL_EVAL_OK
                                    : cast(node, (Affinity)node->variant, context->scratch, result);
}

/* As arithmetic reads a number, or a function reads text, which some of them end at a NUL. */
static SqlEvalStatus evaluate_operand(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    TRY(eval_node(node->args[0], context, result));
    if (node->variant != AFFINITY_TEXT && sql_has_bytes(result)) {
        SqlValue text = *result, whole;
        read_number(text, false, result);
        read_number(text, true, &whole);
        /* % reads no exponent, so '1e2' is 1 there and 100 elsewhere. */
        return eval_known_if(trunc(sql_value_to_real(result)) == sql_value_to_real(&whole));
    }
    if (node->variant != AFFINITY_TEXT || result->kind == SQL_NULL)
        return SQL_EVAL_OK;
    TRY(eval_write(node, TYPE_ANY, context->scratch, result));
    return eval_known_if(result->plain || !memchr(result->bytes, '\0', result->length));
}

Node *eval_sqlite_convert(const Binder *binder, const Node *arg, SqliteConversion how, Affinity affinity)
{
    static Evaluate *const evaluators[] = {[APPLY_AFFINITY] = evaluate_affinity,
                                           [CAST_TO_AFFINITY] = evaluate_cast,
                                           [READ_AS_OPERAND] = evaluate_operand};
    Node *node = eval_new(binder, evaluators[how], TYPE(TYPE_ANY), &arg, 1);
    node->variant = (int)affinity;
    node->collation = arg->collation;
    node->source = arg->source;
    if (arg->ready_kind == SQL_INT && (affinity == AFFINITY_NUMERIC || affinity == AFFINITY_INTEGER)) {
        node->column = arg->column;
        node->ready_kind = SQL_INT;
    }
    return eval_finish(binder, node);
}
