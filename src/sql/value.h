/* One SQL value. It never owns its bytes, and they need not end in NUL. */
#pragma once

#include "base/arena.h"
#include "sql/type.h"

#include <string.h>

typedef enum {
    SQL_NULL,
    SQL_BOOL,      /* integer: 0 or 1 */
    SQL_INT,       /* integer */
    SQL_DECIMAL,   /* integer / 10^scale, with scale from 0 to SQL_MAX_SCALE */
    SQL_REAL,      /* real */
    SQL_DATE,      /* integer: days since 1970-01-01, in the years 1 to 9999 */
    SQL_TIME,      /* integer: microseconds since midnight */
    SQL_TIMESTAMP, /* integer: microseconds since 1970-01-01, in the years 1 to 9999 */
    SQL_INTERVAL,  /* integer: microseconds */
    SQL_NUMBER,    /* bytes: the digits of a number too long for the kinds above */
    SQL_TEXT,      /* bytes: UTF-8 */
    SQL_BLOB,      /* bytes */
} SqlValueKind;

enum { SQL_MAX_SCALE = 18, SQL_UUID_LENGTH = 36 };

#define SQL_SECOND INT64_C(1000000)
#define SQL_DAY (86400 * SQL_SECOND)

typedef struct {
    uint8_t kind;
    uint8_t scale;
    bool plain; /* SQL_TEXT known to be printable ASCII without " ' \ or a comma, so no format escapes it */
    uint32_t length;
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
} SqlValue;

static inline SqlValue sql_null(void)
{
    return (SqlValue){.kind = SQL_NULL};
}

/* A value of any kind that `integer` holds. */
static inline SqlValue sql_counted(SqlValueKind kind, int64_t integer)
{
    return (SqlValue){.kind = (uint8_t)kind, .integer = integer};
}

static inline SqlValue sql_int(int64_t integer)
{
    return sql_counted(SQL_INT, integer);
}

static inline SqlValue sql_decimal(int64_t digits, int scale)
{
    return (SqlValue){.kind = SQL_DECIMAL, .scale = (uint8_t)scale, .integer = digits};
}

static inline SqlValue sql_real(double real)
{
    return (SqlValue){.kind = SQL_REAL, .real = real};
}

/* A value of any kind that `bytes` holds. */
static inline SqlValue sql_bytes(SqlValueKind kind, const char *bytes, size_t length)
{
    return (SqlValue){.kind = (uint8_t)kind, .length = (uint32_t)length, .bytes = bytes};
}

static inline SqlValue sql_text(const char *text)
{
    return sql_bytes(SQL_TEXT, text, strlen(text));
}

static inline bool sql_has_bytes(const SqlValue *value)
{
    return value->kind >= SQL_NUMBER;
}

/* A copy whose bytes live in `arena` and end in NUL. */
SqlValue sql_value_copy(const SqlValue *value, Arena *arena);

/* Reads the engine's text form of a `type`, or what a user would type for one (ISO dates with T or a zone,
 * yes and no, \x and 0x for bytes). Bytes go into `arena`. False if the text is no such value or ours cannot
 * hold it, as with 'infinity'. It checks no length or range, and does not look inside JSON, arrays and the
 * like. A decimal keeps the scale that it is written with; a number too long for its kind is a SQL_NUMBER. */
bool sql_value_parse(const SqlType *type, const char *text, size_t length, Arena *arena, SqlValue *value);

/* Reads the number that `text` starts with, and returns its length, or 0. It is a SQL_INT, a SQL_DECIMAL if
 * it has a point, a SQL_REAL if it has an exponent, or a SQL_NUMBER that points into `text`. */
size_t sql_scan_number(const char *text, size_t length, SqlValue *value);

/* The double nearest to a number of any kind. */
double sql_value_to_real(const SqlValue *number);

/* A total order: NULL, numbers of any kind by value, dates and times, text by bytes, blobs. */
int sql_value_compare(const SqlValue *a, const SqlValue *b);
