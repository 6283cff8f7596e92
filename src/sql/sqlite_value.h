/* A cell of a SQLite result. */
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
