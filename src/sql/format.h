/* Values as text. The output does not depend on the locale. */
#pragma once

#include "sql/value.h"

/* The room that the sql_write functions need. They may touch all of it, and return the end of the text. */
enum { SQL_SCALAR_ROOM = 48 };

extern const uint64_t sql_powers_of_ten[20];

char *sql_write_unsigned(char *out, uint64_t number);

/* `number` with leading zeros, in `width` digits. */
char *sql_write_padded(char *out, uint64_t number, int width);

/* A value that is neither NULL nor made of bytes, in a form that every engine reads: 1 and 0 for booleans,
 * 2024-02-29 13:05:00 with a fraction only if there is one, 36:00:00 for an interval. */
char *sql_write_scalar(char *out, const SqlValue *value);

/* Two lower-case digits a byte. */
char *sql_write_hex(char *out, const char *bytes, size_t length);

/* Any value, bare: NULL as NULL, and a blob as \x and its hex digits. */
void sql_append_display(GString *out, const SqlValue *value);

/* A literal that reads back as `value`. MySQL's assumes backslash escapes, and PostgreSQL's assumes
 * standard_conforming_strings; both assume that the session is in UTC. */
void sql_append_literal(GString *out, SqlDialect dialect, const SqlValue *value);

/* A quoted identifier. */
void sql_append_name(GString *out, SqlDialect dialect, const char *name);

typedef struct {
    int year, month, day;
} SqlCivilDate;

SqlCivilDate sql_civil_from_days(int64_t days);
int64_t sql_days_from_civil(SqlCivilDate date);

/* Division that rounds down, as dates before 1970 need. */
static inline int64_t sql_floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}
