#include "support/mysql.h"

#include "base/process.h"
#include "db/mysql/server.h"

struct TestMysql {
    MyServer *server;
    SqlDialect dialect;
    int databases;
};

static int start(void **state, SqlDialect dialect)
{
    g_unsetenv("MYSQL_PWD");
    g_autoptr(GError) error = NULL;
    TestMysql *server = *state = g_new0(TestMysql, 1);
    server->dialect = mydb_server_is_installed(dialect) ? dialect : SQL_MYSQL;
    server->server = mydb_server_start(dialect, &error);
    assert_no_error(error);
    return 0;
}

static int start_mariadb(void **state)
{
    return start(state, SQL_MARIADB);
}

static int start_mysql(void **state)
{
    return start(state, SQL_MYSQL);
}

static int stop(void **state)
{
    TestMysql *server = *state;
    mydb_server_stop(server->server);
    g_free(server);
    return 0;
}

int test_mysql_run(const struct CMUnitTest *tests, size_t count)
{
    int failures = _cmocka_run_group_tests("MariaDB", tests, count, start_mariadb, stop);
    if (mydb_server_is_installed(SQL_MYSQL))
        failures += _cmocka_run_group_tests("MySQL", tests, count, start_mysql, stop);
    return failures;
}

SqlDialect test_mysql_dialect(const TestMysql *server)
{
    return server->dialect;
}

char *test_mysql_url(const TestMysql *server, const char *user, const char *database)
{
    g_autofree char *socket = g_uri_escape_string(mydb_server_socket(server->server), "/", FALSE);
    return g_strdup_printf("mysql://%s@localhost/%s?socket=%s", user, database, socket);
}

char *test_mysql_database(TestMysql *server, const char *sql)
{
    g_autofree char *name = g_strdup_printf("test_%d", ++server->databases);
    g_autofree char *admin = test_mysql_url(server, "root", "mysql");
    g_autofree char *script =
        g_strdup_printf("CREATE DATABASE %s CHARACTER SET utf8mb4;\nUSE %s;\n%s", name, name, sql ? sql : "");
    g_free(test_mysql_client(admin, script));
    return test_mysql_url(server, "root", name);
}

char *test_mysql_client(const char *url, const char *script)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DbUrl) parts = db_url_parse(url, &error);
    assert_no_error(error);
    const char *argv[] = {"mariadb",
                          "--no-defaults",
                          "--default-character-set=utf8mb4",
                          "--protocol=socket",
                          "-NBr",
                          "-S",
                          g_hash_table_lookup(parts->options, "socket"),
                          "-u",
                          parts->user,
                          parts->database,
                          NULL};
    g_auto(ProcessResult) result = {0};
    process_run(&(ProcessSpec){.argv = argv, .input = script}, &result, &error);
    assert_no_error(error);
    if (result.status != 0)
        fail_msg("the client failed: %.2000s", result.err->str);
    bool ended = g_str_has_suffix(result.out->str, "\n");
    return g_strdelimit(g_strndup(result.out->str, result.out->len - ended), "\t", '|');
}

void assert_mysql(const char *url, const char *script, const char *expected)
{
    g_autofree char *output = test_mysql_client(url, script);
    assert_string_equal(output, expected);
}

Db *test_mysql_open(const char *url, DbAccess access)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DbUrl) parsed = db_url_parse(url, &error);
    Db *db = parsed ? db_open(parsed, access, &error) : NULL;
    assert_no_error(error);
    return db;
}
