#include "db/sqlite/cells.h"

#include "base/buffer.h"
#include "sql/format.h"

/* A cell is its storage class in one byte, then eight bytes of number, or a length and that many bytes. */
enum { HEAD = 1 + sizeof(uint32_t), CELL_ROOM = HEAD + SQL_SCALAR_ROOM };

static inline char *put_integer(char *at, int64_t integer)
{
    *at = SQLITE_INTEGER;
    return mempcpy(at + 1, &integer, sizeof integer);
}

static inline char *put_real(char *at, double real)
{
    *at = SQLITE_FLOAT;
    return mempcpy(at + 1, &real, sizeof real);
}

/* The bytes are already in place. */
static inline char *put_head(char *at, char storage, uint32_t length)
{
    *at = storage;
    memcpy(at + 1, &length, sizeof length);
    return at + HEAD + length;
}

static char *put_long_number(char *at, const SqlValue *value)
{
    g_autofree char *digits = g_strndup(value->bytes, value->length);
    gint64 integer;
    return g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, &integer, NULL)
               ? put_integer(at, integer)
               : put_real(at, g_ascii_strtod(digits, NULL));
}

/* A value gets the class that its literal would have. */
static inline char *put_cell(char *at, const SqlValue *value)
{
    switch (value->kind) {
    case SQL_NULL:
        *at = SQLITE_NULL;
        return at + 1;
    case SQL_BOOL:
    case SQL_INT:
        return put_integer(at, value->integer);
    case SQL_DECIMAL:
        return value->scale ? put_real(at, (double)value->integer / (double)sql_powers_of_ten[value->scale])
                            : put_integer(at, value->integer);
    case SQL_REAL:
        return put_real(at, value->real);
    case SQL_NUMBER:
        return put_long_number(at, value);
    case SQL_TEXT:
    case SQL_BLOB:
        if (value->length)
            memcpy(at + HEAD, value->bytes, value->length);
        return put_head(at, value->kind == SQL_TEXT ? SQLITE_TEXT : SQLITE_BLOB, value->length);
    default:
        return put_head(at, SQLITE_TEXT, (uint32_t)(sql_write_scalar(at + HEAD, value) - (at + HEAD)));
    }
}

static inline void append_cells(GString *out, DbColumnList columns, const SqlValue *row)
{
    for (size_t i = 0; i < columns.count; i++) {
        const SqlValue *value = &row[columns.at[i]];
        size_t room = CELL_ROOM + (sql_has_bytes(value) ? value->length : 0);
        buffer_commit(out, put_cell(buffer_reserve(out, room), value));
    }
}

void sqlite_encode_block(const DbTarget *target, const SqlValue *cells, size_t rows, GString *out)
{
    g_string_append_len(out, (const char *)&rows, sizeof rows);
    for (size_t row = 0; row < rows; row++, cells += target->table->column_count) {
        append_cells(out, target->columns, cells);
        append_cells(out, target->key, cells);
    }
}

static inline void take(const char **at, void *field, size_t size)
{
    memcpy(field, *at, size);
    *at += size;
}

size_t sqlite_start_block(const char **at)
{
    size_t rows;
    take(at, &rows, sizeof rows);
    return rows;
}

void sqlite_bind_cells(sqlite3_stmt *statement, int count, const char **at)
{
    const char *next = *at;
    for (int parameter = 1; parameter <= count; parameter++) {
        char storage = *next++;
        if (storage == SQLITE_INTEGER) {
            int64_t integer;
            take(&next, &integer, sizeof integer);
            sqlite3_bind_int64(statement, parameter, integer);
        } else if (storage == SQLITE_FLOAT) {
            double real;
            take(&next, &real, sizeof real);
            sqlite3_bind_double(statement, parameter, real);
        } else if (storage == SQLITE_NULL) {
            sqlite3_bind_null(statement, parameter);
        } else {
            uint32_t length;
            take(&next, &length, sizeof length);
            if (storage == SQLITE_TEXT)
                sqlite3_bind_text(statement, parameter, next, (int)length, SQLITE_STATIC);
            else
                sqlite3_bind_blob(statement, parameter, next, (int)length, SQLITE_STATIC);
            next += length;
        }
    }
    *at = next;
}
