/* Query results as values. */
#include "db/mysql/connection.h"

enum { BINARY_CHARSET = 63 };

static SqlTypeKind field_kind(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_BIT:
        return field->length == 1 ? SQL_TYPE_BOOLEAN : SQL_TYPE_INTEGER;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
        return SQL_TYPE_INTEGER;
    case MYSQL_TYPE_NEWDECIMAL:
        return SQL_TYPE_DECIMAL;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return SQL_TYPE_FLOAT;
    case MYSQL_TYPE_DATE:
        return SQL_TYPE_DATE;
    case MYSQL_TYPE_TIME:
        return SQL_TYPE_TIME;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return SQL_TYPE_TIMESTAMP;
    case MYSQL_TYPE_JSON:
        return SQL_TYPE_TEXT;
    default:
        return field->charsetnr == BINARY_CHARSET ? SQL_TYPE_BINARY : SQL_TYPE_TEXT;
    }
}

static SqlValue read_bits(const char *bytes, size_t length, Arena *arena)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits = bits << 8 | (uint8_t)bytes[i];
    if (bits <= INT64_MAX)
        return sql_int((int64_t)bits);
    const char *digits = arena_printf(arena, "%" G_GUINT64_FORMAT, bits);
    return sql_bytes(SQL_NUMBER, digits, strlen(digits));
}

static SqlValue read_value(const MYSQL_FIELD *field, const char *text, size_t length, Arena *arena)
{
    SqlTypeKind kind = field_kind(field);
    if (kind == SQL_TYPE_TEXT || kind == SQL_TYPE_BINARY)
        return sql_bytes(kind == SQL_TYPE_TEXT ? SQL_TEXT : SQL_BLOB, text, length);
    SqlValue value;
    const SqlType type = {.kind = kind == SQL_TYPE_BOOLEAN ? SQL_TYPE_INTEGER : kind, .name = ""};
    if (field->type == MYSQL_TYPE_BIT)
        value = read_bits(text, length, arena);
    else if (!sql_value_parse(&type, text, length, arena, &value))
        return sql_bytes(SQL_TEXT, text, length);
    /* A tinyint(1) may hold other numbers too. */
    if (kind == SQL_TYPE_BOOLEAN && (value.integer == 0 || value.integer == 1))
        value.kind = SQL_BOOL;
    return value;
}

static void stream_rows(MYSQL_RES *result, DbRowCallback callback, void *data)
{
    g_auto(Arena) arena = {0};
    size_t count = mysql_num_fields(result);
    const MYSQL_FIELD *fields = mysql_fetch_fields(result);
    g_autofree SqlValue *values = g_new(SqlValue, count);
    for (MYSQL_ROW row; (row = mysql_fetch_row(result)); arena_reset(&arena)) {
        const unsigned long *lengths = mysql_fetch_lengths(result);
        for (size_t i = 0; i < count; i++)
            values[i] = row[i] ? read_value(&fields[i], row[i], lengths[i], &arena) : sql_null();
        callback(values, count, data);
    }
}

bool mydb_query(Db *db, const char *sql, DbRowCallback callback, void *data, GError **error)
{
    MYSQL *mysql = ((MyDb *)db)->mysql;
    for (int status = mysql_query(mysql, sql); status == 0; status = mysql_next_result(mysql)) {
        g_autoptr(MYSQL_RES) result = mysql_use_result(mysql);
        if (result)
            stream_rows(result, callback, data);
        if (mysql_errno(mysql))
            break;
    }
    return !mysql_errno(mysql) || mydb_fail((MyDb *)db, error);
}
