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

typedef struct {
    DbCursor base;
    MyDb *db;
    MYSQL_RES *result; /* NULL for a statement that has none */
    bool ended;
    Arena arena;
} Cursor;

/* Several statements give their rows one after the other. */
static MYSQL_ROW fetch_row(Cursor *cursor)
{
    MYSQL *mysql = cursor->db->mysql;
    while (!cursor->ended) {
        MYSQL_ROW row = cursor->result ? mysql_fetch_row(cursor->result) : NULL;
        if (row)
            return row;
        g_clear_pointer(&cursor->result, mysql_free_result);
        cursor->ended = mysql_errno(mysql) || mysql_next_result(mysql) != 0;
        if (!cursor->ended)
            cursor->result = mysql_use_result(mysql);
    }
    return NULL;
}

static bool next_row(DbCursor *base)
{
    Cursor *cursor = (Cursor *)base;
    MYSQL_ROW row = fetch_row(cursor);
    if (!row)
        return false;
    const MYSQL_FIELD *fields = mysql_fetch_fields(cursor->result);
    const unsigned long *lengths = mysql_fetch_lengths(cursor->result);
    base->count = mysql_num_fields(cursor->result);
    arena_reset(&cursor->arena);
    SqlValue *values = arena_new(&cursor->arena, SqlValue, base->count);
    for (size_t i = 0; i < base->count; i++)
        if (row[i])
            values[i] = read_value(&fields[i], row[i], lengths[i], &cursor->arena);
    base->row = values;
    return true;
}

static const char *column_name(DbCursor *cursor, size_t column)
{
    return mysql_fetch_fields(((Cursor *)cursor)->result)[column].name;
}

static bool close_cursor(DbCursor *base, GError **error)
{
    g_autofree Cursor *cursor = (Cursor *)base;
    while (fetch_row(cursor))
        continue;
    arena_clear(&cursor->arena);
    return !mysql_errno(cursor->db->mysql) || mydb_fail(cursor->db, error);
}

DbCursor *mydb_open_cursor(Db *base, const char *sql, GError **error)
{
    MyDb *db = (MyDb *)base;
    if (mysql_query(db->mysql, sql) != 0) {
        mydb_fail(db, error);
        return NULL;
    }
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){{.next = next_row, .close = close_cursor, .name = column_name},
                       db,
                       .result = mysql_use_result(db->mysql)};
    return &cursor->base;
}
