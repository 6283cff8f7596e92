/* Values out of SQLite's results, and into its parameters. */
#pragma once

#include "sql/value.h"

#include <sqlite3.h>

/* It has the cell's storage class, and lasts until the statement's next step. Text ends in NUL. */
static inline SqlValue sqlite_column_value(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL)
        return sql_null();
    if (type == SQLITE_INTEGER)
        return sql_int(sqlite3_column_int64(row, column));
    if (type == SQLITE_FLOAT)
        return sql_real(sqlite3_column_double(row, column));
    const void *bytes =
        type == SQLITE_TEXT ? sqlite3_column_text(row, column) : sqlite3_column_blob(row, column);
    return sql_bytes(type == SQLITE_TEXT ? SQL_TEXT : SQL_BLOB, bytes ? bytes : "",
                     (size_t)sqlite3_column_bytes(row, column));
}

/* Its bytes are not copied. */
static inline void sqlite_bind_value(sqlite3_stmt *statement, int at, const SqlValue *value)
{
    const char *bytes = sql_has_bytes(value) && value->bytes ? value->bytes : "";
    if (value->kind == SQL_NULL)
        sqlite3_bind_null(statement, at);
    else if (value->kind == SQL_BLOB)
        sqlite3_bind_blob64(statement, at, bytes, value->length, SQLITE_STATIC);
    else if (sql_has_bytes(value))
        sqlite3_bind_text64(statement, at, bytes, value->length, SQLITE_STATIC, SQLITE_UTF8);
    else if (value->kind == SQL_REAL || value->kind == SQL_DECIMAL)
        sqlite3_bind_double(statement, at, sql_value_to_real(value));
    else
        sqlite3_bind_int64(statement, at, value->integer);
}

/* As sqlite3_errmsg, whose "disk I/O error" names no cause. A full disk has a code of its own. */
static inline const char *sqlite_message(sqlite3 *handle)
{
    return sqlite3_errcode(handle) == SQLITE_IOERR
               ? "a read or write failed: over a quota, file too large, or a faulty disk"
               : sqlite3_errmsg(handle);
}
