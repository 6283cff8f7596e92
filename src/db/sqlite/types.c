#include "db/sqlite/types.h"

#include <string.h>

/* The first match holds. SQLite's own rules look for int, then char, clob and text, then blob. */
static const struct {
    const char *pattern;
    SqlTypeKind kind;
    int bits; /* of an integer that is meant to be narrower than SQLite's 64 */
} meanings[] = {
    {"bool*", SQL_TYPE_BOOLEAN, 0},
    {"bit", SQL_TYPE_BOOLEAN, 0},
    {"tinyint*", SQL_TYPE_INTEGER, 8},
    {"smallint*", SQL_TYPE_INTEGER, 16},
    {"int2", SQL_TYPE_INTEGER, 16},
    {"mediumint*", SQL_TYPE_INTEGER, 24},
    {"*int*", SQL_TYPE_INTEGER, 0},
    {"*serial", SQL_TYPE_INTEGER, 0},
    {"long", SQL_TYPE_INTEGER, 0},
    {"year", SQL_TYPE_INTEGER, 16},
    {"unsigned", SQL_TYPE_INTEGER, 0},
    {"*json*", SQL_TYPE_JSON, 0},
    {"*datetime*", SQL_TYPE_TIMESTAMP, 0},
    {"timestamp*", SQL_TYPE_TIMESTAMP, 0},
    {"date*", SQL_TYPE_DATE, 0},
    {"time*", SQL_TYPE_TIME, 0},
    {"uuid", SQL_TYPE_UUID, 0},
    {"uuid_text", SQL_TYPE_UUID, 0},
    {"guid", SQL_TYPE_UUID, 0},
    {"uniqueidentifier", SQL_TYPE_UUID, 0},
    {"*char*", SQL_TYPE_TEXT, 0},
    {"*clob*", SQL_TYPE_TEXT, 0},
    {"*text*", SQL_TYPE_TEXT, 0},
    {"string", SQL_TYPE_TEXT, 0},
    {"*blob*", SQL_TYPE_BINARY, 0},
    {"*binary", SQL_TYPE_BINARY, 0},
    {"bytea", SQL_TYPE_BINARY, 0},
    {"image", SQL_TYPE_BINARY, 0},
    {"*real*", SQL_TYPE_FLOAT, 0},
    {"*floa*", SQL_TYPE_FLOAT, 0},
    {"*doub*", SQL_TYPE_FLOAT, 0},
    {"dec*", SQL_TYPE_DECIMAL, 0},
    {"num*", SQL_TYPE_DECIMAL, 0},
    {"*money", SQL_TYPE_DECIMAL, 0},
    {"currency", SQL_TYPE_DECIMAL, 0},
    {"*", SQL_TYPE_ANY, 0},
};

enum { DOUBLE_BITS = 53, SECOND_DIGITS = 6, MOST_DIGITS = 1000 };

/* The number after the first `mark`, or -1. */
static int64_t argument_after(const char *declared, char mark)
{
    const char *at = strchr(declared, mark);
    char *end = NULL;
    int64_t number = at ? g_ascii_strtoll(at + 1, &end, 10) : -1;
    return at && end != at + 1 && number >= 0 ? number : -1;
}

static void set_integer_range(SqlType *type, int bits)
{
    type->is_unsigned = strstr(type->name, "unsigned") != NULL;
    type->max = bits ? (INT64_C(1) << (bits - !type->is_unsigned)) - 1 : INT64_MAX;
    type->min = type->is_unsigned ? 0 : -type->max - 1;
}

SqlType sqlite_read_type(const char *declared, const char *collation, Arena *arena)
{
    g_autofree char *name = g_strstrip(g_ascii_strdown(declared, (gssize)strcspn(declared, "(")));
    size_t meaning = 0;
    while (!g_pattern_match_simple(meanings[meaning].pattern, name))
        meaning++;
    SqlType type = {.kind = meanings[meaning].kind,
                    .name = arena_strdup(arena, name),
                    .declared = arena_strdup(arena, declared),
                    .ignores_case = collation && g_ascii_strcasecmp(collation, "nocase") == 0,
                    .sorts_by_bytes = !collation || g_ascii_strcasecmp(collation, "binary") == 0};
    int64_t size = argument_after(declared, '(');
    if (size == 1 && g_str_equal(name, "tinyint"))
        type.kind = SQL_TYPE_BOOLEAN;

    if (type.kind == SQL_TYPE_INTEGER) {
        set_integer_range(&type, meanings[meaning].bits);
    } else if (type.kind == SQL_TYPE_TEXT || type.kind == SQL_TYPE_BINARY) {
        type.length = MAX(size, 0);
    } else if (type.kind == SQL_TYPE_FLOAT) {
        type.precision = DOUBLE_BITS;
    } else if (type.kind == SQL_TYPE_TIME || type.kind == SQL_TYPE_TIMESTAMP) {
        type.precision = size >= 0 && size < SECOND_DIGITS ? (int)size : SECOND_DIGITS;
    } else if (type.kind == SQL_TYPE_DECIMAL && size > 0 && size <= MOST_DIGITS) {
        int64_t scale = argument_after(declared, ',');
        type.precision = (int)size;
        type.scale = (int)CLAMP(scale, 0, size);
    }
    return type;
}
