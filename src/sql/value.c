#include "sql/value.h"

#include "base/random.h"
#include "sql/calendar.h"

#include <math.h>

enum { LONGEST_REAL = 400 };

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

SqlValue sql_value_copy(const SqlValue *value, Arena *arena)
{
    SqlValue copy = *value;
    if (sql_has_bytes(value))
        copy.bytes = arena_strndup(arena, value->bytes, value->length);
    return copy;
}

static double read_real(const char *text, size_t length)
{
    char buffer[LONGEST_REAL + 1];
    g_autofree char *long_copy = length > LONGEST_REAL ? g_strndup(text, length) : NULL;
    if (!long_copy)
        *(char *)mempcpy(buffer, text, length) = '\0';
    return g_ascii_strtod(long_copy ? long_copy : buffer, NULL);
}

/* Appends digits to *number, which sticks at UINT64_MAX once it is beyond any int64_t. */
static inline const char *scan_digits(const char *at, const char *end, uint64_t *number)
{
    uint64_t sum = *number;
    for (; at < end && (unsigned)(*at - '0') < 10; at++)
        sum = G_LIKELY(sum <= INT64_MAX / 10) ? sum * 10 + (uint64_t)(*at - '0') : UINT64_MAX;
    *number = sum;
    return at;
}

static const char *skip_exponent(const char *at, const char *end)
{
    if (end - at < 2 || (*at | 0x20) != 'e')
        return at;
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    const char *stop = scan_digits(digits, end, &(uint64_t){0});
    return stop > digits ? stop : at;
}

size_t sql_scan_number(const char *text, size_t length, SqlValue *value)
{
    if (length == 0)
        return 0;
    const char *end = text + length;
    bool negative = *text == '-', plus = *text == '+';
    uint64_t digits = 0;
    const char *point = scan_digits(text + (negative || plus), end, &digits);
    bool has_point = point < end && *point == '.';
    const char *stop = has_point ? scan_digits(point + 1, end, &digits) : point;
    if (stop - text == (negative || plus) + has_point)
        return 0;
    ptrdiff_t scale = stop - point - has_point;
    size_t used = (size_t)(skip_exponent(stop, end) - text);
    if (text + used > stop)
        *value = sql_real(read_real(text, used));
    else if (scale > SQL_MAX_SCALE || digits > (uint64_t)INT64_MAX + negative)
        *value = sql_bytes(SQL_NUMBER, text + plus, used - plus);
    else
        *value = (SqlValue){.kind = has_point ? SQL_DECIMAL : SQL_INT,
                            .scale = (uint8_t)scale,
                            .integer = (int64_t)(negative ? -digits : digits)};
    return used;
}

double sql_value_to_real(const SqlValue *number)
{
    if (number->kind == SQL_REAL)
        return number->real;
    if (number->kind == SQL_NUMBER)
        return read_real(number->bytes, number->length);
    /* One division of exact operands is correctly rounded. */
    if (number->scale == 0 || (number->integer > -(INT64_C(1) << 53) && number->integer < INT64_C(1) << 53))
        return (double)number->integer / (double)sql_powers_of_ten[number->scale];
    char text[SQL_SCALAR_ROOM];
    return read_real(text, (size_t)(sql_write_scalar(text, number) - text));
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && g_ascii_strncasecmp(text, word, length) == 0;
}

static bool parse_boolean(const char *text, size_t length, SqlValue *value)
{
    static const char *const words[] = {"f",  "t",   "0", "1", "false", "true",
                                        "no", "yes", "n", "y", "off",   "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (is_word(text, length, words[i])) {
            *value = sql_counted(SQL_BOOL, (int64_t)(i % 2));
            return true;
        }
    }
    return false;
}

static bool parse_number(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    if (length == 0 || sql_scan_number(text, length, value) != length)
        return false;
    if (G_LIKELY(value->kind != SQL_NUMBER))
        return true;
    /* numeric(40,20) pads 1.5 with more zeros than we hold. */
    size_t shorter = memchr(text, '.', length) ? length : 0;
    while (shorter > 1 && text[shorter - 1] == '0')
        shorter--;
    SqlValue reduced;
    if (sql_scan_number(text, shorter, &reduced) && reduced.kind != SQL_NUMBER)
        *value = reduced;
    *value = sql_value_copy(value, arena);
    return true;
}

/* 1e3 as 1000, if few decimals give back the same double. */
static bool real_to_decimal(SqlValue *value)
{
    for (int scale = 0; scale <= SQL_MAX_SCALE; scale++) {
        double digits = round(value->real * (double)sql_powers_of_ten[scale]);
        if (fabs(digits) < 0x1p63 && digits / (double)sql_powers_of_ten[scale] == value->real) {
            *value = sql_decimal((int64_t)digits, scale);
            return true;
        }
    }
    return false;
}

static bool parse_decimal(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    if (!parse_number(text, length, arena, value))
        return false;
    if (value->kind == SQL_INT)
        value->kind = SQL_DECIMAL;
    return value->kind != SQL_REAL || real_to_decimal(value);
}

/* -$1,234.50 */
static bool parse_money(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    char bare[SQL_SCALAR_ROOM];
    size_t count = 0;
    for (size_t i = 0; i < length && count < sizeof bare; i++)
        if (text[i] != '$' && text[i] != ',')
            bare[count++] = text[i];
    return count < sizeof bare && parse_decimal(bare, count, arena, value);
}

static bool parse_integer(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    if (!parse_number(text, length, arena, value) || (value->kind == SQL_REAL && !real_to_decimal(value)))
        return false;
    if (value->kind != SQL_DECIMAL)
        return value->kind == SQL_INT || !memchr(value->bytes, '.', value->length);
    int64_t unit = (int64_t)sql_powers_of_ten[value->scale];
    bool whole = value->integer % unit == 0;
    *value = sql_int(value->integer / unit);
    return whole;
}

static bool parse_float(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    if (parse_number(text, length, arena, value)) {
        if (value->kind == SQL_NUMBER)
            *value = sql_real(sql_value_to_real(value));
        if (value->kind == SQL_INT)
            value->kind = SQL_DECIMAL;
        return true;
    }
    size_t sign = length > 0 && (*text == '-' || *text == '+');
    if (!is_word(text + sign, length - sign, "infinity") && !is_word(text + sign, length - sign, "inf") &&
        !is_word(text, length, "nan"))
        return false;
    *value = sql_real(read_real(text, length));
    return true;
}

static bool parse_interval(const char *text, size_t length, SqlValue *value)
{
    SqlInterval interval;
    if (!sql_interval_parse(text, length, &interval) || interval.months != 0)
        return false;
    *value = sql_counted(SQL_INTERVAL, interval.microseconds);
    return true;
}

static bool parse_moment(SqlTypeKind kind, const char *text, size_t length, SqlValue *value)
{
    SqlMoment moment;
    if (!sql_moment_parse(text, length, &moment) || moment.has_date == (kind == SQL_TYPE_TIME))
        return false;
    int64_t utc = moment.days * SQL_DAY + moment.clock - moment.offset;
    int64_t day = sql_floor_divide(utc, SQL_DAY);
    if (kind == SQL_TYPE_TIME)
        *value = sql_counted(SQL_TIME, moment.offset ? utc - day * SQL_DAY : utc);
    else
        *value = kind == SQL_TYPE_DATE ? sql_counted(SQL_DATE, moment.days) : sql_counted(SQL_TIMESTAMP, utc);
    return kind == SQL_TYPE_DATE ? moment.clock == 0 : day >= SQL_FIRST_DAY && day <= SQL_LAST_DAY;
}

static bool parse_uuid(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    size_t brace = length > 2 && text[0] == '{' && text[length - 1] == '}';
    char *out = arena_reserve(arena, SQL_UUID_LENGTH + 1);
    size_t count = 0;
    for (size_t i = brace; i < length - brace; i++) {
        if (text[i] == '-')
            continue;
        if (count == SQL_UUID_LENGTH || !g_ascii_isxdigit(text[i]))
            return false;
        if (count == 8 || count == 13 || count == 18 || count == 23)
            out[count++] = '-';
        out[count++] = (char)(text[i] | 0x20);
    }
    out[count] = '\0';
    arena_commit(arena, out + count + 1);
    *value = sql_bytes(SQL_TEXT, out, count);
    value->plain = true;
    return count == SQL_UUID_LENGTH;
}

static bool parse_binary(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    bool hex = length >= 2 && (text[0] == '\\' || text[0] == '0') && text[1] == 'x';
    char *out = arena_strndup(arena, text, hex ? length / 2 - 1 : length);
    *value = sql_bytes(SQL_BLOB, out, hex ? length / 2 - 1 : length);
    for (size_t i = 2; hex && i + 1 < length; i += 2) {
        int high = g_ascii_xdigit_value(text[i]), low = g_ascii_xdigit_value(text[i + 1]);
        if (high < 0 || low < 0)
            return false;
        *out++ = (char)(high << 4 | low);
    }
    return !hex || length % 2 == 0;
}

static bool parse_text(const char *text, size_t length, Arena *arena, SqlValue *value)
{
    bool special = false;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        special |= ((uint8_t)(c - ' ') > '~' - ' ') | (c == '"') | (c == '\'') | (c == '\\') | (c == ',');
    }
    *value = sql_bytes(SQL_TEXT, arena_strndup(arena, text, length), length);
    value->plain = !special;
    return true;
}

static bool is_label(const SqlType *type, const char *text, size_t length)
{
    for (size_t i = 0; i < type->label_count; i++)
        if (strlen(type->labels[i]) == length && memcmp(type->labels[i], text, length) == 0)
            return true;
    return type->label_count == 0;
}

bool sql_value_parse(const SqlType *type, const char *text, size_t length, Arena *arena, SqlValue *value)
{
    if (length > UINT32_MAX)
        return false;
    switch (type->kind) {
    case SQL_TYPE_INTEGER:
        return parse_integer(text, length, arena, value);
    case SQL_TYPE_BOOLEAN:
        return parse_boolean(text, length, value);
    case SQL_TYPE_DECIMAL:
        return parse_decimal(text, length, arena, value) ||
               (g_strcmp0(type->name, "money") == 0 && parse_money(text, length, arena, value));
    case SQL_TYPE_FLOAT:
        return parse_float(text, length, arena, value);
    case SQL_TYPE_DATE:
    case SQL_TYPE_TIME:
    case SQL_TYPE_TIMESTAMP:
        return parse_moment(type->kind, text, length, value);
    case SQL_TYPE_INTERVAL:
        return parse_interval(text, length, value);
    case SQL_TYPE_UUID:
        return parse_uuid(text, length, arena, value);
    case SQL_TYPE_BINARY:
        return parse_binary(text, length, arena, value);
    case SQL_TYPE_ENUM:
        return is_label(type, text, length) && parse_text(text, length, arena, value);
    case SQL_TYPE_ANY:
        return parse_number(text, length, arena, value) || parse_text(text, length, arena, value);
    default:
        return parse_text(text, length, arena, value);
    }
}

/* A number's significant digits on each side of its point. */
typedef struct {
    int sign;
    SqlValue whole, fraction;
} Digits;

static Digits split_digits(const SqlValue *number, char buffer[SQL_SCALAR_ROOM])
{
    const char *at = number->kind == SQL_NUMBER ? number->bytes : buffer;
    const char *end = number->kind == SQL_NUMBER ? at + number->length : sql_write_scalar(buffer, number);
    int sign = at < end && *at == '-' ? -1 : 1;
    while (at < end && (*at == '-' || *at == '+' || *at == '0'))
        at++;
    const char *point = scan_digits(at, end, &(uint64_t){0});
    const char *fraction = point + (point < end);
    while (end > fraction && end[-1] == '0')
        end--;
    return (Digits){at == point && fraction == end ? 0 : sign, sql_bytes(SQL_TEXT, at, (size_t)(point - at)),
                    sql_bytes(SQL_TEXT, fraction, (size_t)(end - fraction))};
}

static int compare_bytes(const SqlValue *a, const SqlValue *b)
{
    size_t common = MIN(a->length, b->length);
    int order = common ? memcmp(a->bytes, b->bytes, common) : 0;
    return order ? ORDER(order, 0) : ORDER(a->length, b->length);
}

static int compare_digits(const SqlValue *a, const SqlValue *b)
{
    char buffers[2][SQL_SCALAR_ROOM];
    Digits x = split_digits(a, buffers[0]), y = split_digits(b, buffers[1]);
    if (x.sign != y.sign)
        return ORDER(x.sign, y.sign);
    if (x.whole.length != y.whole.length)
        return x.sign * ORDER(x.whole.length, y.whole.length);
    int order = compare_bytes(&x.whole, &y.whole);
    return x.sign * (order ? order : compare_bytes(&x.fraction, &y.fraction));
}

/* A whole number keeps all of its digits; 0.1 equals the double that is written so. NaN is the greatest. */
static int compare_with_real(const SqlValue *number, double real)
{
    double nearest = sql_value_to_real(number);
    if (isnan(nearest) || isnan(real))
        return (isnan(nearest) != 0) - (isnan(real) != 0);
    if (nearest != real || number->kind > SQL_DECIMAL || number->scale != 0)
        return ORDER(nearest, real);
    return ORDER((Int128)number->integer, (Int128)real);
}

static int compare_numbers(const SqlValue *a, const SqlValue *b)
{
    if (a->kind <= SQL_DECIMAL && b->kind <= SQL_DECIMAL)
        return ORDER((Int128)a->integer * sql_powers_of_ten[b->scale],
                     (Int128)b->integer * sql_powers_of_ten[a->scale]);
    if (b->kind == SQL_REAL)
        return compare_with_real(a, b->real);
    return a->kind == SQL_REAL ? -compare_with_real(b, a->real) : compare_digits(a, b);
}

int sql_value_compare(const SqlValue *a, const SqlValue *b)
{
    enum { NOTHING, NUMBERS, MOMENTS, TIMES, INTERVALS, TEXTS, BLOBS };
    static const uint8_t ranks[] = {
        [SQL_NULL] = NOTHING,    [SQL_BOOL] = NUMBERS,       [SQL_INT] = NUMBERS,
        [SQL_DECIMAL] = NUMBERS, [SQL_REAL] = NUMBERS,       [SQL_NUMBER] = NUMBERS,
        [SQL_DATE] = MOMENTS,    [SQL_TIME] = TIMES,         [SQL_TIMESTAMP] = MOMENTS,
        [SQL_TEXT] = TEXTS,      [SQL_INTERVAL] = INTERVALS, [SQL_BLOB] = BLOBS};
    int rank = ranks[a->kind];
    if (rank != ranks[b->kind] || rank == NOTHING)
        return ORDER(rank, ranks[b->kind]);
    if (rank == NUMBERS)
        return compare_numbers(a, b);
    if (rank >= TEXTS)
        return compare_bytes(a, b);
    return ORDER((Int128)a->integer * (a->kind == SQL_DATE ? SQL_DAY : 1),
                 (Int128)b->integer * (b->kind == SQL_DATE ? SQL_DAY : 1));
}
