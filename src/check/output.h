/* The output checker. A function that returns false has added lines to `why` that say how things differ. */
#pragma once

#include "cases/case.h"
#include "db/cursor.h"

/* `actual` is UTF-8, and `what` names it, as "stdout". */
bool check_text(const char *what, const CaseText *expected, const char *actual, GString *why);

/* Shows the first lines of a text, indented. */
void check_append_text(GString *why, const char *text);

/* Fails with ERROR_INPUT if a pattern or the JSON is malformed. */
bool check_text_is_sound(const CaseText *expected, GError **error);

/* The rows that a statement gave. Start with only `arena` set. */
typedef struct {
    Arena *arena;
    GPtrArray *rows; /* the first ones; each a GPtrArray of CaseField */
    size_t count;
} ResultRows;

void result_rows_add(DbCursor *cursor, void *data); /* a DbCallVisit */

/* Columns that are named in `mask` are not compared. */
bool check_rows(const CaseExpect *expect, const ResultRows *result, bool ordered, const GPtrArray *mask,
                GString *why);
void result_rows_record(const ResultRows *result, const GPtrArray *mask, int64_t since, CaseExpect *seen,
                        Arena *arena);
