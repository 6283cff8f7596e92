/* The PostgreSQL proxy, with libpq as the application. */
#include "support/tapped.h"

#include "db/postgres/server.h"
#include "support/cli.h"
#include "support/postgres.h"

static Tapped *tapped;

static PGconn *connect_with(const DbUrl *address, const char *more)
{
    g_autofree char *settings =
        g_strdup_printf("host=%s port=%d user=%s password=%s dbname=%s sslmode=disable %s", address->host,
                        address->port, address->user, address->password, address->database, more);
    return PQconnectdb(settings);
}

static void show(GString *seen, PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    g_string_append(seen, state                  ? state
                          : *PQcmdStatus(result) ? PQcmdStatus(result)
                                                 : PQresStatus(PQresultStatus(result)));
    for (int row = 0; row < PQntuples(result); row++)
        for (int column = 0; column < PQnfields(result); column++)
            g_string_append_printf(seen, " %s", PQgetvalue(result, row, column));
    g_string_append_c(seen, ';');
    PQclear(result);
}

static void assert_result(PGresult *result, const char *expected)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    show(seen, result);
    assert_string_equal(seen->str, expected);
}

/* A binary parameter and a text one, of types that the server infers. */
static PGresult *run_prepared(PGconn *link, const char *name, uint32_t number)
{
    uint32_t bytes = GUINT32_TO_BE(number);
    return PQexecPrepared(link, name, 2, (const char *[]){(char *)&bytes, "rush"}, (int[]){4, 0},
                          (int[]){1, 0}, 0);
}

static const char big_orders[] = "SELECT id FROM orders WHERE total > $1 AND note = $2";

static void use_statements(const DbUrl *address, GString *seen)
{
    g_autoptr(PGconn) link = connect_with(address, "application_name=shop");
    show(seen,
         PQexec(link, "BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO orders VALUES (3, 0, 'rush')"));
    show(seen, PQprepare(link, "", big_orders, 0, NULL));
    show(seen, run_prepared(link, "", 50));
    show(seen, run_prepared(link, "", 49));
    show(seen,
         PQexec(link, "SELECT id FROM orders WHERE CASE WHEN id = 3 THEN false ELSE 100 / total > 3 END"));
    show(seen, PQexec(link, "SELECT id FROM orders WHERE id = 1 AND bump() > 0"));
    show(seen, PQexec(link, "DECLARE c CURSOR FOR SELECT note FROM orders WHERE id = 3"));
    show(seen, PQexec(link, "FETCH c"));
    show(seen,
         PQexec(link, "SELECT (SELECT count(*) FROM bumps), (SELECT count(*) FROM pg_prepared_statements),"
                      " current_setting('statement_timeout'), current_setting('application_name')"));
    show(seen, PQexec(link, "SELECT nothing FROM orders WHERE id = 1"));
    show(seen, PQexec(link, "SELECT id FROM orders WHERE id = 1"));
    show(seen, PQexec(link, "COMMIT"));
}

static void statements_are_probed_unnoticed(void **state)
{
    g_autofree char *seen = assert_same_through_tap(tapped, use_statements);
    assert_contains(seen, "SELECT 0;SELECT 1 2;SELECT 1 1;");
    assert_contains(seen, "42703;25P02;ROLLBACK;");
    assert_in_range(tapped_covered(tapped, "total > ? AND note = ?"), 4, 20);
    assert_in_range(tapped_covered(tapped, "SELECT note"), 1, 20); /* by a row that was never committed */
}

static void use_copy(const DbUrl *address, GString *seen)
{
    g_autoptr(PGconn) link = connect_with(address, "");
    const char *const rows[] = {"3\t1\ta\n", "bad\n", "4\t1\tb\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        show(seen, i < 2 ? PQexecParams(link, "COPY orders FROM STDIN", 0, NULL, NULL, NULL, NULL, 0)
                         : PQexec(link, "COPY orders FROM STDIN"));
        PQputCopyData(link, rows[i], (int)strlen(rows[i]));
        PQputCopyEnd(link, NULL);
        show(seen, PQgetResult(link));
        show(seen, PQexec(link, "SELECT count(*) FROM orders WHERE total < 2"));
    }
    show(seen, PQexec(link, "COPY (SELECT generate_series(1, 50000)) TO STDOUT"));
    for (char *line; PQgetCopyData(link, &line, 0) > 0;)
        PQfreemem(line);
    show(seen, PQgetResult(link));
    show(seen, PQexec(link, "LISTEN news; NOTIFY news, 'hello'"));
    PGnotify *news = PQnotifies(link);
    g_string_append(seen, news->extra);
    PQfreemem(news);
}

static void copy_and_notifications_pass(void **state)
{
    g_autofree char *seen = assert_same_through_tap(tapped, use_copy);
    assert_contains(seen, "SELECT 1 2;PGRES_COPY_OUT;COPY 50000;NOTIFY;hello");
    assert_in_range(tapped_covered(tapped, "total < ?"), 2, 20);
}

/* Without a transaction block, an error undoes all since the last Sync. */
static void use_random_pipelines(const DbUrl *address, GString *seen)
{
    static const char *const texts[] = {"INSERT INTO orders VALUES ($1, 1, NULL)",
                                        "DELETE FROM orders WHERE id = $1",
                                        "SELECT count(*) FROM orders WHERE id >= $1",
                                        "UPDATE orders SET total = 9 / (id - 3) WHERE id < $1",
                                        "BEGIN",
                                        "COMMIT",
                                        "ROLLBACK",
                                        "SAVEPOINT s",
                                        "ROLLBACK TO s",
                                        "SELEKT $1"};
    g_autoptr(PGconn) link = connect_with(address, "options=-cclient_min_messages=error");
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    PQenterPipelineMode(link);
    for (int round = 0; round < 40; round++) {
        int syncs = 1;
        for (int i = g_rand_int_range(random, 1, 9); i > 0; i--) {
            const char *text =
                texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts) + 6) % G_N_ELEMENTS(texts)];
            const char digit[] = {(char)g_rand_int_range(random, '1', '9'), 0};
            PQsendQueryParams(link, text, strchr(text, '$') != NULL, NULL, (const char *[]){digit}, NULL,
                              NULL, 0);
            if (g_rand_boolean(random))
                syncs += PQpipelineSync(link);
        }
        for (PQpipelineSync(link); syncs && PQstatus(link) == CONNECTION_OK;) {
            PGresult *result = PQgetResult(link);
            syncs -= result && PQresultStatus(result) == PGRES_PIPELINE_SYNC;
            if (result)
                show(seen, result);
        }
    }
}

static void pipelines_keep_their_transactions(void **state)
{
    g_autofree char *seen = assert_same_through_tap(tapped, use_random_pipelines);
    assert_contains(seen, "PGRES_PIPELINE_ABORTED");
    assert_in_range(tapped_covered(tapped, "id >= ?"), 3, 20);
}

static void logins_are_checked_and_statements_cancelled(void **state)
{
    const DbUrl *address = tapped_begin(tapped, TAP_RULES);
    g_autoptr(PGconn) wrong = connect_with(address, "password=wrong"),
                      lost = connect_with(address, "dbname=none");
    assert_contains(PQerrorMessage(wrong), "password authentication failed");
    assert_contains(PQerrorMessage(lost), "database \"none\" does not exist");
    g_autoptr(PGconn) link = connect_with(address, "sslmode=require"), other = connect_with(address, "");
    assert_true(PQsslInUse(link));
    PQsendQuery(link, "SELECT pg_sleep(200)");
    for (bool is_asleep = false; !is_asleep; g_usleep(1000)) {
        g_autoptr(PGresult) found =
            PQexec(other, "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
        is_asleep = PQntuples(found);
    }
    PGcancel *cancel = PQgetCancel(link);
    assert_true(PQcancel(cancel, (char[256]){0}, 256));
    PQfreeCancel(cancel);
    assert_result(PQgetResult(link), "57014;");
    g_autofree char *large = g_strnfill(3 << 20, 'x');
    g_autoptr(PGresult) echo =
        PQexecParams(link, "SELECT $1", 1, NULL, (const char *[]){large}, NULL, NULL, 0);
    assert_true(g_str_equal(PQgetvalue(echo, 0, 0), large));
}

static void mutants_come_and_go_under_a_prepared_statement(void **state)
{
    g_autoptr(PGconn) link = connect_with(tapped_begin(tapped, TAP_MUTANTS), "");
    const char *script = "SELECT 1; SELECT count(*) FROM orders WHERE id < 2 -- done";
    PQclear(PQprepare(link, "big", big_orders, 0, NULL));
    assert_result(run_prepared(link, "big", 50), "SELECT 0;");
    assert_result(PQexec(link, script), "SELECT 1 1;");
    tapped_mutate(tapped, "total >= ?");
    assert_result(run_prepared(link, "big", 50), "SELECT 1 2;");
    tapped_mutate(tapped, "id <= ?");
    assert_result(run_prepared(link, "big", 50), "SELECT 0;");
    assert_result(PQexec(link, script), "SELECT 1 2;");
    assert_null(tap_end(tapped->tap)->invalid);
}

static void hard_coded_connections_reach_the_copy(void **state)
{
    g_autofree char *psql = pg_find_program("psql");
    g_autofree char *script = g_strdup_printf("run() { %s -XqAt -v ON_ERROR_STOP=1 \"$@\"; }\n"
                                              "run '%s' -c 'DELETE FROM orders WHERE id = 1'\n"
                                              "run -h 127.0.0.1 -U someone %s -c 'CREATE DATABASE own'\n"
                                              "for i in 1 2 3 4; do run own -c \"CREATE TABLE t$i (n int)\" "
                                              "-c \"SELECT n FROM t$i WHERE n > 1\" & done\n"
                                              "wait; run -c \"SELECT 'left ' || count(*) FROM orders\"\n",
                                              psql, tapped->url, tapped->original->database);
    assert_suite(tapped, script, "left 1\n", false);
    assert_psql(tapped->url,
                "SELECT count(*), (SELECT count(*) FROM pg_database WHERE datname = 'own') FROM orders",
                "2|0");
    g_autofree char *past =
        g_strdup_printf("env -i %s -X '%s' -c 'TABLE orders'; %s -Xc 'SELECT 1'", psql, tapped->url, psql);
    assert_suite(tapped, past, "rush", true);
}

static void a_table_is_found_once_it_is_committed(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    g_autofree char *psql = pg_find_program("psql");
    cli_write(cli, "run.sql",
              "BEGIN; CREATE TABLE late (n int); SELECT n FROM late; COMMIT; SELECT n FROM late;");
    cli_run(cli, 0, "test --db '%s' -- %s -Xf run.sql", tapped->url, psql);
    assert_contains(cli_run(cli, 0, "report --tables-used -")->out->str, "reads\tlate\tn\n");
}

static void sqlite_files_are_copied_too(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    const char *count[] = {
        "sqlite3", cli_path(cli, "own.db"),
        "CREATE TABLE IF NOT EXISTS t (n); INSERT INTO t VALUES (1); SELECT count(*) FROM t", NULL};
    g_auto(ProcessResult) before = {0}, after = {0};
    assert_true(process_run(&(ProcessSpec){count}, &before, NULL));
    assert_contains(
        cli_run(cli, 3, "test --db '%s' -- sqlite3 own.db 'DELETE FROM t'", tapped->url)->err->str,
        "own.db in a run on another engine");
    assert_true(process_run(&(ProcessSpec){count}, &after, NULL));
    assert_string_equal(after.out->str, "2\n");
}

static int start(void **state)
{
    test_postgres_start(state);
    tapped = tapped_new(test_postgres_database(
        *state, TAPPED_ORDERS "CREATE TABLE bumps (n int); CREATE FUNCTION bump() RETURNS int LANGUAGE sql"
                              " AS 'INSERT INTO bumps VALUES (1) RETURNING n'"));
    return 0;
}

static int stop(void **state)
{
    tapped_free(tapped);
    return test_postgres_stop(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(statements_are_probed_unnoticed),
                                       cmocka_unit_test(copy_and_notifications_pass),
                                       cmocka_unit_test(pipelines_keep_their_transactions),
                                       cmocka_unit_test(logins_are_checked_and_statements_cancelled),
                                       cmocka_unit_test(mutants_come_and_go_under_a_prepared_statement),
                                       cmocka_unit_test(hard_coded_connections_reach_the_copy),
                                       cmocka_unit_test(a_table_is_found_once_it_is_committed),
                                       cmocka_unit_test(sqlite_files_are_copied_too)};
    return cmocka_run_group_tests(tests, start, stop);
}
