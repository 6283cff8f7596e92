/* libpq connections: where they go, and what their failures mean. */
#pragma once

#include "db/db.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* The password is kept apart, so that `settings` can be shown and go on a command line. */
typedef struct {
    GString *settings; /* libpq's keyword='value' form */
    char *password;
} PgAddress;

PgAddress *pg_address_new(const DbUrl *url); /* a NULL URL gives libpq's defaults */
PgAddress *pg_address_with(const PgAddress *address, const char *keyword, const char *value);
void pg_address_set(PgAddress *address, const char *keyword, const char *value); /* NULL changes nothing */
void pg_address_free(PgAddress *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PgAddress, pg_address_free)

PGconn *pg_connect(const PgAddress *address, GError **error);

/* Whether `result` is a success. Otherwise an ERROR_REJECTED or an ERROR_FAILURE, as db/db.h says. */
bool pg_check(PGconn *link, const PGresult *result, GError **error);

/* Whether `result` is an error whose SQLSTATE starts with one of the space-separated `states`. */
bool pg_failed_with(const PGresult *result, const char *states);

/* The last statement's result, or NULL. A failure aborts the open transaction. */
PGresult *pg_fetch(PGconn *link, const char *sql, GError **error);
bool pg_run(PGconn *link, const char *sql, GError **error);
bool pg_runf(PGconn *link, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Ends the sessions that meet the condition, and waits until they are gone. It has the columns of
 * pg_stat_activity, but for datname and usename, whose joins would cost more than the rest. */
bool pg_end_sessions(PGconn *link, const char *condition, GError **error);

/* Data for the COPY FROM STDIN in progress, and its end. An incomplete one fails the statement. */
bool pg_copy_put(PGconn *link, const char *bytes, size_t size, GError **error);
bool pg_copy_end(PGconn *link, bool complete, GError **error);

/* Adds the rows of a SELECT on one connection to a table on another. */
bool pg_copy_across(PGconn *from, const char *select, PGconn *to, const char *table, GError **error);

/* Quoted forms, which the caller frees. The literal, which may be NULL, suits any
 * standard_conforming_strings. */
char *pg_name(const char *name);
char *pg_literal(const char *text);

/* Cells by their column's name. */
const char *pg_text(const PGresult *result, int row, const char *column); /* NULL for NULL */
int64_t pg_integer(const PGresult *result, int row, const char *column);  /* 0 for NULL */
bool pg_flag(const PGresult *result, int row, const char *column);
