/* A value and a domain: conversion and membership. */
#include "sql/domain_private.h"

#include "base/pattern.h"
#include "sql/eval/decimal.h"

#include <math.h>

static const SqlType any_number = {.kind = SQL_TYPE_DECIMAL, .name = "numeric"};
static const SqlType any_timestamp = {.kind = SQL_TYPE_TIMESTAMP, .name = "timestamp", .precision = 6};

static bool count_real(double real, int scale, Int128 *below, Int128 *above)
{
    if (isnan(real))
        return false;
    double units = CLAMP(real * (double)power_of_ten(scale), -1e30, 1e30);
    if (fabs(units - round(units)) <= fabs(units) * 0x1p-51)
        units = round(units);
    *below = (Int128)floor(units);
    *above = (Int128)ceil(units);
    return true;
}

static bool count_text(const SqlDomain *domain, const SqlValue *text, Int128 *below, Int128 *above)
{
    g_auto(Arena) scratch = {0};
    const SqlType *wider = is_number(domain->kind) ? &any_number : &any_timestamp;
    SqlValue value;
    if (!sql_value_parse(wider, text->bytes, text->length, &scratch, &value) &&
        !sql_value_parse(domain->type, text->bytes, text->length, &scratch, &value))
        return false;
    return value.kind != SQL_TEXT && sql_domain_count(domain, &value, below, above);
}

bool sql_domain_count(const SqlDomain *domain, const SqlValue *value, Int128 *below, Int128 *above)
{
    SqlValueKind from = value->kind, to = domain->kind;
    if (!sql_domain_is_counted(domain))
        return false;
    if (from == SQL_TEXT)
        return count_text(domain, value, below, above);
    if (is_number(from) && is_number(to)) {
        if (from == SQL_REAL || from == SQL_NUMBER)
            return count_real(sql_value_to_real(value), domain->scale, below, above);
        int shift = domain->scale - (from == SQL_DECIMAL ? value->scale : 0);
        return count_quotient((Int128)value->integer * power_of_ten(shift), power_of_ten(-shift), below,
                              above);
    }
    if (from == SQL_DATE && to == SQL_TIMESTAMP)
        return count_quotient((Int128)value->integer * 86400 * SQL_SECOND, 1, below, above);
    if (from == SQL_TIMESTAMP && to == SQL_DATE)
        return count_quotient(value->integer, SQL_DAY, below, above);
    bool durations = (from == SQL_TIME && to == SQL_INTERVAL) || (from == SQL_INTERVAL && to == SQL_TIME);
    return (from == to || durations) && count_quotient(value->integer, 1, below, above);
}

/* `room` holds SQL_SCALAR_ROOM bytes. */
static SqlValue as_bytes(const SqlDomain *domain, const SqlValue *value, char *room)
{
    if (!sql_has_bytes(value))
        return sql_bytes(domain->kind, room, (size_t)(sql_write_scalar(room, value) - room));
    return value->kind == domain->kind ? *value : sql_bytes(domain->kind, value->bytes, value->length);
}

bool sql_domain_convert(const SqlDomain *domain, const SqlValue *value, Arena *arena, SqlValue *converted)
{
    if (value->kind == SQL_NULL)
        return false;
    if (sql_domain_is_counted(domain)) {
        Int128 below, above;
        if (!sql_domain_count(domain, value, &below, &above) || below != above || below != (int64_t)below)
            return false;
        *converted = sql_domain_value(domain, (int64_t)below);
        return true;
    }
    if (domain->type->kind == SQL_TYPE_UUID && value->kind == SQL_TEXT)
        return sql_value_parse(domain->type, value->bytes, value->length, arena, converted);
    char room[SQL_SCALAR_ROOM];
    SqlValue bytes = domain->type->kind == SQL_TYPE_ANY ? *value : as_bytes(domain, value, room);
    *converted = sql_value_copy(&bytes, arena);
    return true;
}

static bool holds_count(const SqlDomain *domain, Int128 count)
{
    if (is_open(domain->type))
        count = CLAMP(count, -LARGEST_DECIMAL, LARGEST_DECIMAL);
    size_t low = 0, high = domain->range_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (count > domain->ranges[middle].high)
            low = middle + 1;
        else if (count < domain->ranges[middle].low)
            high = middle;
        else
            return domain->step == 1 || (count - domain->remainder) % domain->step == 0;
    }
    return false;
}

bool sql_domain_holds_uncounted(const SqlDomain *domain, const SqlValue *value)
{
    Decimal down, up;
    if (!domain->ceiling || domain->step > 1 || !is_number(value->kind) || !decimal_read(value, &down))
        return false;
    up = down;
    return decimal_rescale(&down, 0, ROUND_DOWN) && decimal_rescale(&up, 0, ROUND_UP) &&
           down.digits == up.digits && down.digits <= domain->ceiling &&
           down.digits > largest_counted_whole(domain);
}

static bool holds_counted(const SqlDomain *domain, const SqlValue *value)
{
    Int128 below, above;
    if (sql_domain_holds_uncounted(domain, value))
        return true;
    if (!sql_domain_count(domain, value, &below, &above))
        return false;
    if (below == above)
        return holds_count(domain, below);
    const SqlType *type = domain->type;
    bool has_finer_values = is_open(type) || (type->kind == SQL_TYPE_DECIMAL && type->scale > domain->scale);
    return has_finer_values && !domain->listed && holds_count(domain, below) && holds_count(domain, above);
}

int sql_domain_order(const void *a, const void *b, void *type)
{
    const SqlValue *left = a, *right = b;
    if (!((const SqlType *)type)->ignores_case || left->kind != SQL_TEXT || right->kind != SQL_TEXT)
        return sql_value_compare(left, right);
    if (left->length != right->length)
        return left->length < right->length ? -1 : 1;
    return left->length ? g_ascii_strncasecmp(left->bytes, right->bytes, left->length) : 0;
}

static bool same_bytes(const SqlType *type, const SqlValue *a, const SqlValue *b)
{
    return sql_domain_order(a, b, (void *)type) == 0;
}

static bool is_among_sorted(const SqlDomain *domain, const SqlValue *sought)
{
    size_t low = 0;
    for (size_t high = domain->value_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sql_domain_order(&domain->sorted[middle], sought, (void *)domain->type) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < domain->value_count && same_bytes(domain->type, &domain->sorted[low], sought);
}

static bool holds_letters(const SqlDomain *domain, const SqlValue *text)
{
    if (domain->trimmed && text->length && (text->bytes[0] == ' ' || text->bytes[text->length - 1] == ' '))
        return false;
    if (!domain->ascii_only && domain->letter_case == SQL_CASE_ANY)
        return true;
    for (size_t at = 0; at < text->length; at += (size_t)g_utf8_skip[(guchar)text->bytes[at]]) {
        gunichar letter = g_utf8_get_char_validated(text->bytes + at, (gssize)(text->length - at));
        if ((domain->ascii_only && letter > 127) ||
            (domain->letter_case == SQL_CASE_LOWER && g_unichar_isupper(letter)) ||
            (domain->letter_case == SQL_CASE_UPPER && g_unichar_islower(letter)))
            return false;
    }
    return true;
}

static bool holds_length(const SqlDomain *domain, const SqlValue *value)
{
    const SqlType *type = domain->type;
    if (type->kind == SQL_TYPE_ARRAY || type->kind == SQL_TYPE_JSON || domain->json_kinds == SQL_JSON_ARRAY)
        return true;
    int64_t length = value->length;
    if (type->length_in_bytes && type->length > 0 && length > type->length)
        return false;
    if (value->kind == SQL_TEXT && !value->plain && (length > domain->max_length || domain->min_length > 1))
        length = g_utf8_strlen(value->bytes, length);
    return length >= domain->min_length && length <= domain->max_length;
}

bool sql_domain_fields_allow(const SqlDomain *domain, const SqlValue *value)
{
    if (sql_domain_is_counted(domain))
        return holds_counted(domain, value);
    char room[SQL_SCALAR_ROOM];
    SqlValue bytes = as_bytes(domain, value, room);
    if (!holds_length(domain, &bytes) || (bytes.kind == SQL_TEXT && !holds_letters(domain, &bytes)))
        return false;
    for (size_t i = 0; i < domain->excluded_count; i++)
        if (same_bytes(domain->type, &domain->excluded[i],
                       domain->type->kind == SQL_TYPE_ANY ? value : &bytes))
            return false;
    for (size_t i = 0; i < domain->pattern_count; i++)
        if (!pattern_matches(domain->patterns[i], bytes.bytes, bytes.length))
            return false;
    for (size_t i = 0; i < domain->banned_pattern_count; i++)
        if (pattern_matches(domain->banned_patterns[i], bytes.bytes, bytes.length))
            return false;
    return true;
}

bool sql_domain_contains(const SqlDomain *domain, const SqlValue *value)
{
    if (value->kind == SQL_NULL)
        return domain->allows_null;
    if (!domain->allows_values)
        return false;
    if (!domain->listed || sql_domain_is_counted(domain))
        return sql_domain_fields_allow(domain, value);
    char room[SQL_SCALAR_ROOM];
    SqlValue sought = domain->type->kind == SQL_TYPE_ANY ? *value : as_bytes(domain, value, room);
    if (domain->sorted)
        return is_among_sorted(domain, &sought);
    for (size_t i = 0; i < domain->value_count; i++)
        if (same_bytes(domain->type, &domain->values[i], &sought))
            return true;
    return false;
}
