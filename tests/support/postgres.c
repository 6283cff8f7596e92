#include "support/test.h"

#include "support/postgres.h"

#include "base/process.h"
#include "db/postgres/server.h"

struct TestPostgres {
    PgServer *server;
    PGconn *link;
    int databases;
};

int test_postgres_start(void **state)
{
    /* The URLs name a private socket, which these would override. */
    g_unsetenv("PGHOSTADDR");
    g_unsetenv("PGSERVICE");
    g_autoptr(GError) error = NULL;
    TestPostgres *server = *state = g_new0(TestPostgres, 1);
    server->server = pg_server_start(&error);
    assert_no_error(error);
    server->link = pg_connect(pg_server_address(server->server), &error);
    assert_no_error(error);
    return 0;
}

int test_postgres_stop(void **state)
{
    TestPostgres *server = *state;
    PQfinish(server->link);
    pg_server_stop(server->server);
    g_free(server);
    return 0;
}

char *test_postgres_url(const TestPostgres *server, const char *user, const char *database)
{
    g_autofree char *folder = g_uri_escape_string(pg_server_socket_folder(server->server), "/", FALSE);
    return g_strdup_printf("postgresql://%s@localhost:%d/%s?host=%s", user, PG_SERVER_PORT, database, folder);
}

char *test_postgres_as(const char *url, const char *user)
{
    return g_strdup_printf("postgresql://%s%s", user, strchr(url, '@'));
}

char *test_postgres_database(TestPostgres *server, const char *sql)
{
    g_autofree char *name = g_strdup_printf("test_%d", ++server->databases);
    g_autoptr(GError) error = NULL;
    pg_runf(server->link, &error, "CREATE DATABASE %s", name);
    assert_no_error(error);
    char *url = test_postgres_url(server, "postgres", name);
    if (sql)
        g_free(test_postgres_psql(url, sql));
    return url;
}

/* `argv[0]` is the program's bare name. */
static char *run_client(const char **argv, const char *input)
{
    g_autofree char *program = pg_find_program(argv[0]);
    assert_non_null(program);
    argv[0] = program;
    g_auto(ProcessResult) result = {0};
    g_autoptr(GError) error = NULL;
    const char *environment[] = {"PGCLIENTENCODING=UTF8", NULL};
    process_run(&(ProcessSpec){.argv = argv, .input = input, .environment = environment}, &result, &error);
    assert_no_error(error);
    if (result.status != 0)
        fail_msg("%s failed: %s", program, result.err->str);
    bool ended = g_str_has_suffix(result.out->str, "\n");
    return g_strndup(result.out->str, result.out->len - ended);
}

char *test_postgres_psql(const char *url, const char *script)
{
    return run_client((const char *[]){"psql", "-XqAt", "-v", "ON_ERROR_STOP=1", url, NULL}, script);
}

void assert_psql(const char *url, const char *script, const char *expected)
{
    g_autofree char *output = test_postgres_psql(url, script);
    assert_string_equal(output, expected);
}

char *test_postgres_catalog(const char *url)
{
    g_autofree char *dump = run_client((const char *[]){"pg_dump", "--schema-only", url, NULL}, NULL);
    g_autoptr(GRegex) random_keys = g_regex_new("^\\\\(un)?restrict .*$", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(random_keys, dump, -1, 0, "", 0, NULL);
}
