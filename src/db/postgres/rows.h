/* Blocks of rows, in the forms that PostgreSQL loads. All are thread-safe. */
#pragma once

#include "db/load.h"

/* Lines of COPY's text format. */
void pg_append_copy_rows(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows);

/* One UPDATE statement for the block. */
void pg_append_update(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows);
