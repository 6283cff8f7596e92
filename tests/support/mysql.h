/* A private MariaDB or MySQL server for a test program. These functions fail the test if they cannot do their
 * job. */
#pragma once

#include "db/db.h"
#include "support/test.h"

typedef struct TestMysql TestMysql;

/* Runs a cmocka group on MariaDB, and again on MySQL if its mysqld is on PATH. Each test finds the TestMysql
 * in its *state. Returns the number of failures. */
int test_mysql_run(const struct CMUnitTest *tests, size_t count);

SqlDialect test_mysql_dialect(const TestMysql *server);

/* Makes a fresh utf8mb4 database, runs `sql` (or NULL) in it as root, and returns its URL. The caller frees
 * it. */
char *test_mysql_database(TestMysql *server, const char *sql);

/* The URL of any database, which need not exist, for any account without a password. */
char *test_mysql_url(const TestMysql *server, const char *user, const char *database);

/* Runs a script with the mariadb client, stopping at the first error. Returns what it printed, without the
 * last line end: a line for each row, with | between its values. */
char *test_mysql_client(const char *url, const char *script);

/* Asserts what test_mysql_client returns. */
void assert_mysql(const char *url, const char *script, const char *expected);

Db *test_mysql_open(const char *url, DbAccess access);
