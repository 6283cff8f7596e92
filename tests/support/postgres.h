/* A private PostgreSQL server for a test program. These functions fail the test if they cannot do their job.
 */
#pragma once

#include "db/db.h"

typedef struct TestPostgres TestPostgres;

/* A cmocka group's set-up and tear-down. Each test then finds the TestPostgres in its *state. */
int test_postgres_start(void **state);
int test_postgres_stop(void **state);

/* Makes a fresh database, runs `sql` (or NULL) in it as the superuser "postgres", and returns its URL. The
 * caller frees it. Roles belong to the whole server, and log in without a password. */
char *test_postgres_database(TestPostgres *server, const char *sql);

/* The URL of any database, which need not exist, for any role. */
char *test_postgres_url(const TestPostgres *server, const char *user, const char *database);

/* The same database's URL for another role. */
char *test_postgres_as(const char *url, const char *user);

/* Runs a script with psql, stopping at the first error. Returns what it printed, without the last line end: a
 * line for each row, with | between its values. */
char *test_postgres_psql(const char *url, const char *script);

/* Asserts what test_postgres_psql returns. */
void assert_psql(const char *url, const char *script, const char *expected);

/* The output of pg_dump --schema-only, to compare catalogs by. */
char *test_postgres_catalog(const char *url);
