/* Rows that the caller pulls one at a time, so that it can read two results in step. */
#pragma once

#include "db/db.h"

typedef struct DbCursor DbCursor;
struct DbCursor {
    bool (*next)(DbCursor *cursor); /* false at the end, and on a failure; do not call it again then */
    bool (*close)(DbCursor *cursor, GError **error); /* frees it, and tells whether anything failed */
    const SqlValue *row;                             /* as db_query gives it, until the next call */
    size_t count;
    const char *(*name)(DbCursor *cursor, size_t column); /* from db_cursor_open: of a value of `row` */
    void (*complete)(DbCursor *cursor); /* of a lazy scan, or NULL: fills in the rest of `row` */
};

/* The connection serves nothing else until the cursor is closed. */
DbCursor *db_cursor_open(Db *db, const char *sql, GError **error);
