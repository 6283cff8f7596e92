#include "sql/format.h"

#include "base/buffer.h"

#include <math.h>

const uint64_t sql_powers_of_ten[20] = {1U,
                                        10U,
                                        100U,
                                        1000U,
                                        10000U,
                                        100000U,
                                        1000000U,
                                        10000000U,
                                        100000000U,
                                        1000000000U,
                                        10000000000U,
                                        100000000000U,
                                        1000000000000U,
                                        10000000000000U,
                                        100000000000000U,
                                        1000000000000000U,
                                        10000000000000000U,
                                        100000000000000000U,
                                        1000000000000000000U,
                                        10000000000000000000U};

#define ZEROS UINT64_C(0x3030303030303030)
enum { EIGHT_DIGITS = 100000000, DAYS_FROM_YEAR_0 = 719468, DAYS_IN_400_YEARS = 146097 };

/* The four digits of each number below 10,000, one a byte from the lowest. */
#define DIGITS_4(a, b, c, d) 0x0##d##0##c##0##b##0##a
#define DIGITS_3(a, b, c)                                                                                    \
    DIGITS_4(a, b, c, 0), DIGITS_4(a, b, c, 1), DIGITS_4(a, b, c, 2), DIGITS_4(a, b, c, 3),                  \
        DIGITS_4(a, b, c, 4), DIGITS_4(a, b, c, 5), DIGITS_4(a, b, c, 6), DIGITS_4(a, b, c, 7),              \
        DIGITS_4(a, b, c, 8), DIGITS_4(a, b, c, 9)
#define DIGITS_2(a, b)                                                                                       \
    DIGITS_3(a, b, 0), DIGITS_3(a, b, 1), DIGITS_3(a, b, 2), DIGITS_3(a, b, 3), DIGITS_3(a, b, 4),           \
        DIGITS_3(a, b, 5), DIGITS_3(a, b, 6), DIGITS_3(a, b, 7), DIGITS_3(a, b, 8), DIGITS_3(a, b, 9)
#define DIGITS_1(a)                                                                                          \
    DIGITS_2(a, 0), DIGITS_2(a, 1), DIGITS_2(a, 2), DIGITS_2(a, 3), DIGITS_2(a, 4), DIGITS_2(a, 5),          \
        DIGITS_2(a, 6), DIGITS_2(a, 7), DIGITS_2(a, 8), DIGITS_2(a, 9)
static const uint32_t four_digits[10000] = {DIGITS_1(0), DIGITS_1(1), DIGITS_1(2), DIGITS_1(3), DIGITS_1(4),
                                            DIGITS_1(5), DIGITS_1(6), DIGITS_1(7), DIGITS_1(8), DIGITS_1(9)};

static inline uint64_t spread_digits(uint32_t number)
{
    return four_digits[number / 10000] | (uint64_t)four_digits[number % 10000] << 32;
}

/* The eight digits, but for the first `skipped`. */
static inline char *store_digits(char *out, uint64_t digits, unsigned skipped)
{
    uint64_t text = GUINT64_TO_LE((digits | ZEROS) >> 8 * skipped);
    memcpy(out, &text, sizeof text);
    return out + 8 - skipped;
}

static inline char *write_short(char *out, uint32_t number)
{
    uint64_t digits = spread_digits(number);
    return store_digits(out, digits, (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

char *sql_write_padded(char *out, uint64_t number, int width)
{
    if (width > 8) {
        out = sql_write_padded(out, number / EIGHT_DIGITS, width - 8);
        width = 8;
    }
    return width > 0
               ? store_digits(out, spread_digits((uint32_t)(number % EIGHT_DIGITS)), 8 - (unsigned)width)
               : out;
}

static inline char *write_unsigned(char *out, uint64_t number)
{
    if (G_LIKELY(number < EIGHT_DIGITS))
        return write_short(out, (uint32_t)number);
    return sql_write_padded(sql_write_unsigned(out, number / EIGHT_DIGITS), number, 8);
}

char *sql_write_unsigned(char *out, uint64_t number)
{
    return write_unsigned(out, number);
}

/* Writes the sign, if any, and returns the magnitude. */
static inline uint64_t write_sign(char **out, int64_t number)
{
    if (G_LIKELY(number >= 0))
        return (uint64_t)number;
    *(*out)++ = '-';
    return -(uint64_t)number;
}

static inline char *write_pair(char *out, uint32_t number)
{
    uint16_t text = GUINT16_TO_LE((uint16_t)(four_digits[number] >> 16 | ZEROS));
    memcpy(out, &text, sizeof text);
    return out + sizeof text;
}

static inline char *write_decimal(char *out, int64_t digits, int scale)
{
    uint64_t magnitude = write_sign(&out, digits);
    if (scale == 2) { /* money, and a constant divisor is much cheaper */
        out = write_unsigned(out, magnitude / 100);
        *out++ = '.';
        return write_pair(out, (uint32_t)(magnitude % 100));
    }
    out = sql_write_unsigned(out, magnitude / sql_powers_of_ten[scale]);
    if (scale == 0)
        return out;
    *out++ = '.';
    return sql_write_padded(out, magnitude % sql_powers_of_ten[scale], scale);
}

/* The shortest of 15 and 17 digits that reads back the same. */
static char *write_real(char *out, double real)
{
    if (!isfinite(real))
        return stpcpy(out, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
    g_ascii_formatd(out, SQL_SCALAR_ROOM, "%.15g", real);
    if (g_ascii_strtod(out, NULL) != real)
        g_ascii_formatd(out, SQL_SCALAR_ROOM, "%.17g", real);
    char *end = out + strlen(out);
    return strpbrk(out, ".e") ? end : stpcpy(end, ".0");
}

/* Neri and Schneider's calendar arithmetic, on years that start in March. */
static inline SqlCivilDate civil_from_days(int64_t days)
{
    uint32_t quarters = 4 * (uint32_t)(days + DAYS_FROM_YEAR_0) + 3;
    uint32_t century = quarters / DAYS_IN_400_YEARS;
    uint32_t in_century = quarters % DAYS_IN_400_YEARS | 3;
    uint32_t day_of_year = in_century % 1461 / 4;
    uint32_t month_and_day = 2141 * day_of_year + 197913;
    uint32_t next_year = day_of_year >= 306;
    return (SqlCivilDate){(int)(100 * century + in_century / 1461 + next_year),
                          (int)((month_and_day >> 16) - 12 * next_year),
                          (int)((month_and_day & 0xffff) / 2141 + 1)};
}

SqlCivilDate sql_civil_from_days(int64_t days)
{
    return civil_from_days(days);
}

int64_t sql_days_from_civil(SqlCivilDate date)
{
    int64_t year = date.year - (date.month <= 2);
    int64_t month = (date.month + 9) % 12;
    return year * 365 + sql_floor_divide(year, 4) - sql_floor_divide(year, 100) +
           sql_floor_divide(year, 400) + (153 * month + 2) / 5 + date.day - 1 - DAYS_FROM_YEAR_0;
}

static inline char *write_date(char *out, int64_t days)
{
    SqlCivilDate date = civil_from_days(days);
    out = write_pair(write_pair(out, (uint32_t)date.year / 100 % 100), (uint32_t)date.year % 100);
    *out++ = '-';
    out = write_pair(out, (uint32_t)date.month);
    *out++ = '-';
    return write_pair(out, (uint32_t)date.day);
}

static inline char *write_clock(char *out, uint64_t microseconds)
{
    uint64_t seconds = microseconds / SQL_SECOND;
    uint64_t hours = seconds / 3600;
    uint32_t rest = (uint32_t)(seconds % 3600);
    out = hours < 100 ? write_pair(out, (uint32_t)hours) : sql_write_unsigned(out, hours);
    *out++ = ':';
    out = write_pair(out, rest / 60);
    *out++ = ':';
    out = write_pair(out, rest % 60);
    if (G_LIKELY(microseconds % SQL_SECOND == 0))
        return out;
    *out++ = '.';
    out = sql_write_padded(out, microseconds % SQL_SECOND, 6);
    while (out[-1] == '0')
        out--;
    return out;
}

G_GNUC_NO_INLINE static char *write_other(char *out, const SqlValue *value)
{
    if (value->kind == SQL_TIMESTAMP) {
        int64_t days = sql_floor_divide(value->integer, SQL_DAY);
        out = write_date(out, days);
        *out++ = ' ';
        return write_clock(out, (uint64_t)(value->integer - days * SQL_DAY));
    }
    if (value->kind == SQL_DATE)
        return write_date(out, value->integer);
    if (value->kind == SQL_REAL)
        return write_real(out, value->real);
    uint64_t magnitude = write_sign(&out, value->integer);
    return write_clock(out, magnitude);
}

/* Small enough for link-time optimisation to inline into the encoders' loops. */
__attribute__((always_inline)) inline char *sql_write_scalar(char *out, const SqlValue *value)
{
    if (value->kind <= SQL_INT) {
        uint64_t magnitude = write_sign(&out, value->integer);
        return write_unsigned(out, magnitude);
    }
    return value->kind == SQL_DECIMAL ? write_decimal(out, value->integer, value->scale)
                                      : write_other(out, value);
}

char *sql_write_hex(char *out, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        *out++ = "0123456789abcdef"[(uint8_t)bytes[i] >> 4];
        *out++ = "0123456789abcdef"[(uint8_t)bytes[i] & 15];
    }
    return out;
}

static void append_hex(GString *out, const char *before, const SqlValue *value, const char *after)
{
    char *at = stpcpy(buffer_reserve(out, 2 * (size_t)value->length + SQL_SCALAR_ROOM), before);
    buffer_commit(out, stpcpy(sql_write_hex(at, value->bytes, value->length), after));
}

void sql_append_display(GString *out, const SqlValue *value)
{
    if (value->kind == SQL_NULL)
        g_string_append(out, "NULL");
    else if (value->kind == SQL_BLOB)
        append_hex(out, "\\x", value, "");
    else if (sql_has_bytes(value))
        g_string_append_len(out, value->bytes, value->length);
    else
        buffer_commit(out, sql_write_scalar(buffer_reserve(out, SQL_SCALAR_ROOM), value));
}

static void append_string(GString *out, SqlDialect dialect, const SqlValue *value)
{
    bool backslashes = sql_is_mysql_family(dialect);
    /* The SQLite and MySQL clients drop a CR before a line end, and no client passes NUL. */
    if (!value->plain && dialect == SQL_SQLITE && value->length &&
        (memchr(value->bytes, '\0', value->length) || memchr(value->bytes, '\r', value->length))) {
        append_hex(out, "CAST(x'", value, "' AS TEXT)");
        return;
    }
    char *at = buffer_reserve(out, 2 * (size_t)value->length + 2);
    *at++ = '\'';
    if (value->plain)
        at = mempcpy(at, value->bytes, value->length);
    for (size_t i = 0; !value->plain && i < value->length; i++) {
        char c = value->bytes[i];
        if (backslashes && (c == '\0' || c == '\r'))
            at = stpcpy(at, c ? "\\r" : "\\0");
        else if (c == '\'' || (backslashes && c == '\\'))
            at = (char *)memset(at, c, 2) + 2;
        else
            *at++ = c;
    }
    *at++ = '\'';
    buffer_commit(out, at);
}

void sql_append_literal(GString *out, SqlDialect dialect, const SqlValue *value)
{
    bool postgres = dialect == SQL_POSTGRES;
    bool infinite = value->kind == SQL_REAL && !isfinite(value->real);
    if (value->kind == SQL_TEXT) {
        append_string(out, dialect, value);
    } else if (value->kind == SQL_BLOB) {
        append_hex(out, postgres ? "'\\x" : "x'", value, "'");
    } else if (value->kind == SQL_BOOL && postgres) {
        g_string_append(out, value->integer ? "true" : "false");
    } else if (infinite && !postgres) {
        g_string_append(out, value->real < 0 ? "-9e999" : "9e999");
    } else if (infinite || (value->kind >= SQL_DATE && value->kind <= SQL_INTERVAL)) {
        char *at = buffer_reserve(out, SQL_SCALAR_ROOM + 2);
        *at++ = '\'';
        at = sql_write_scalar(at, value);
        *at++ = '\'';
        buffer_commit(out, at);
    } else {
        sql_append_display(out, value);
    }
}

void sql_append_name(GString *out, SqlDialect dialect, const char *name)
{
    char quote = sql_is_mysql_family(dialect) ? '`' : '"';
    g_string_append_c(out, quote);
    for (; *name; name++) {
        if (*name == quote)
            g_string_append_c(out, quote);
        g_string_append_c(out, *name);
    }
    g_string_append_c(out, quote);
}
