/* Sorts any number of rows in bounded memory. What does not fit goes to nameless temporary files. */
#pragma once

#include "db/cursor.h"

#include <stdio.h>

typedef struct DbSorter DbSorter;
typedef int (*DbRowOrder)(const SqlValue *a, const SqlValue *b, const void *data);

enum { DB_SORTER_MEMORY = 16 << 20 };

/* Rows have `width` values. It holds about `memory` bytes of them. */
DbSorter *db_sorter_new(size_t width, size_t memory, DbRowOrder order, const void *data);
void db_sorter_add(DbSorter *sorter, const SqlValue *row);

/* The rows in order. Closing the cursor frees the sorter, and reports a failure of any step. */
DbCursor *db_sorter_finish(DbSorter *sorter);

/* A temporary file that goes away when it is closed; or NULL, with errno. */
FILE *db_nameless_file(void);
