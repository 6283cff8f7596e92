/* One GError domain. A message gives the place (file and line, or table, column and constraint), then the
 * cause, then what to do. It never holds a password. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DBASSAY_ERROR (dbassay_error_quark())
GQuark dbassay_error_quark(void);

typedef enum {
    ERROR_INPUT,    /* bad usage or input */
    ERROR_FAILURE,  /* operational: a lost connection, a full disk, a missing program */
    ERROR_REJECTED, /* the engine refused a statement or a row; the connection is still good */
    ERROR_UNFILLED, /* a table cannot be given the rows that were asked for */
    ERROR_TIMEOUT,  /* a user's statement was stopped at its time limit */
} ErrorCode;

/* Sets *error and returns false, so that callers can `return error_set(...)`. */
bool error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Hands `failure`, which may be NULL, to the caller. True if there is none. */
static inline bool error_pass(GError **error, GError *failure)
{
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static inline bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, DBASSAY_ERROR, (int)code);
}
