/* Rows in SQLite's storage classes, converted on any thread so that binding them costs the least. */
#pragma once

#include "db/load.h"

#include <sqlite3.h>

/* Appends a block: the number of rows, then each row's cells for the target's columns and key. */
void sqlite_encode_block(const DbTarget *target, const SqlValue *cells, size_t rows, GString *out);

/* Each of these moves *at past what it has read. */
size_t sqlite_start_block(const char **at);
void sqlite_bind_cells(sqlite3_stmt *statement, int count, const char **at); /* without copying the bytes */
