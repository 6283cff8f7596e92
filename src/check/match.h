/* Private: compares what a case file says with what an engine gave. */
#pragma once

#include "cases/case.h"

enum {
    ROWS_KEPT = 100000,   /* of a result, or of one kind of change to a table; more are only counted */
    ROWS_RECORDED = 1000, /* by --accept, which writes a count for more */
    ROWS_SHOWN = 10,
    UNPAIRED = -1,
};

/* `expected` is read as a value of `actual`'s kind. `type` is its column's, or NULL. */
bool cell_matches(const SqlValue *expected, const SqlValue *actual, const SqlType *type);

/* Adds a cell to an expectation. It becomes `any` if it is `unsteady`, or seems to be read from the clock at
 * some moment from `since` on, since the next run would then have another. */
void cell_record(GPtrArray *row, const char *name, const SqlValue *value, bool unsteady, int64_t since,
                 Arena *arena);

/* Pairs each expected row with an actual row of its own that fits, if that can be done, and else most. */
typedef struct {
    size_t expected_count, actual_count;
    bool (*fits)(size_t expected, size_t actual, const void *data);
    const void *data;
    int *of_expected, *of_actual; /* set to each row's partner, or UNPAIRED */
} Pairing;

bool pair_rows(Pairing *pairing, Arena *arena); /* true if no row is left over */

/* a=1, b='x' */
void append_fields(GString *out, const GPtrArray *row);

/* Ends a list of which only the first ROWS_SHOWN were shown. */
void append_rest(GString *out, size_t count);

/* Whether two JSON texts are equal, in any order of keys and with numbers compared exactly. If not, and `why`
 * is not NULL, it gets the first difference, or what is malformed. */
bool json_texts_equal(const SqlValue *expected, const SqlValue *actual, GString *why);
