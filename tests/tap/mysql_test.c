/* The MariaDB and MySQL proxy, with Connector/C as the application. */
#include "support/tapped.h"

#include "support/cli.h"
#include "support/mysql.h"

#include <mysql.h>
#include <mysqld_error.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MYSQL, mysql_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MYSQL_STMT, mysql_stmt_close)

static MYSQL *connect_with(const DbUrl *address, const char *password, my_bool uses_tls)
{
    MYSQL *link = mysql_init(NULL);
    mysql_options(link, MYSQL_OPT_SSL_ENFORCE, &uses_tls);
    mysql_options(link, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){0});
    mysql_options(link, MYSQL_OPT_LOCAL_INFILE, &(unsigned){1});
    mysql_real_connect(link, address->host, address->user, password, address->database,
                       (unsigned)address->port, NULL, CLIENT_MULTI_STATEMENTS);
    return link;
}

static void show(GString *seen, MYSQL *link, const char *sql)
{
    for (int status = mysql_query(link, sql); status == 0; status = mysql_next_result(link)) {
        MYSQL_RES *result = mysql_store_result(link);
        for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));)
            g_string_append_printf(seen, "%.40s ", row[0] ? row[0] : "NULL");
        g_string_append_printf(seen, "#%d ", (int)mysql_affected_rows(link));
        mysql_free_result(result);
    }
    g_string_append_printf(seen, "%u;", mysql_errno(link));
}

static const char big_orders[] = "SELECT id FROM orders WHERE total > ? AND note = ?";

/* The note goes as long data if `in_parts`. Gives the sum of the ids. */
static int run_prepared(MYSQL_STMT *statement, int total, bool in_parts)
{
    int id = 0, sum = 0;
    MYSQL_BIND parameters[] = {
        {.buffer_type = MYSQL_TYPE_LONG, .buffer = &total},
        {.buffer_type = MYSQL_TYPE_STRING, .buffer = "rush", .buffer_length = in_parts ? 0 : 4}};
    mysql_stmt_bind_param(statement, parameters);
    for (int i = 0; in_parts && i < 4; i += 2)
        mysql_stmt_send_long_data(statement, 1, &"rush"[i], 2);
    assert_int_equal(mysql_stmt_execute(statement), 0);
    mysql_stmt_bind_result(statement, &(MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONG, .buffer = &id});
    while (mysql_stmt_fetch(statement) == 0)
        sum += id;
    return sum;
}

static void use_statements(const DbUrl *address, GString *seen)
{
    g_autoptr(MYSQL) link = connect_with(address, address->password, false);
    g_autoptr(MYSQL) other = connect_with(address, address->password, false);
    show(seen, link, "BEGIN; INSERT INTO orders VALUES (3, 0, 'rush'); SELECT LAST_INSERT_ID(7)");
    show(seen, link, "UPDATE orders SET total = 1 WHERE id = 3");
    show(seen, other, "UPDATE orders SET total = 6 WHERE id = 1");
    show(seen, link, "SELECT total FROM orders WHERE id = 1"); /* its snapshot starts only here */
    show(seen, link, "SELECT note FROM orders WHERE id = 3");
    show(seen, link, "SELECT id FROM orders WHERE id = 1 AND bump() > 0");
    show(seen, link, "SELECT count(*) FROM bumps; SELECT LAST_INSERT_ID(); SELECT nothing FROM orders");
    g_autoptr(MYSQL_STMT) statement = mysql_stmt_init(link);
    mysql_stmt_prepare(statement, big_orders, strlen(big_orders));
    g_string_append_printf(seen, "=%d", run_prepared(statement, 50, true));
    mysql_stmt_attr_set(statement, STMT_ATTR_CURSOR_TYPE, &(unsigned long){CURSOR_TYPE_READ_ONLY});
    g_string_append_printf(seen, "=%d", run_prepared(statement, 0, false));
    show(seen, link,
         "ROLLBACK; CREATE PROCEDURE two() BEGIN SELECT 1; SELECT id FROM orders WHERE id > 1; END");
    show(seen, link, "CALL two()");
    show(seen, link, "SET TRANSACTION READ ONLY");
    show(seen, link, "DELETE FROM orders WHERE id = 1");

    g_autoptr(Cli) files = cli_new();
    cli_write(files, "rows", "8\t8\tx\n");
    g_autofree char *load =
        g_strdup_printf("LOAD DATA LOCAL INFILE '%s' INTO TABLE orders", cli_path(files, "rows"));
    show(seen, other, load);
    g_string_append_printf(seen, "%d",
                           mysql_change_user(other, address->user, address->password, address->database));
    g_string_append_printf(seen, "%d%d%d", mysql_ping(other), !mysql_stat(other),
                           mysql_reset_connection(other));
    show(seen, other, "SELECT max(id) FROM orders");
}

static void statements_are_probed_unnoticed(Tapped *tapped)
{
    g_autofree char *seen = assert_same_through_tap(tapped, use_statements);
    assert_contains(seen, ";6 #1 0;rush #1 0;");
    assert_contains(seen, "1054;=0=5");
    assert_contains(seen, "1792;#1 0;00008 #1 0;");
    assert_in_range(tapped_covered(tapped, "total > ? AND note = ?"), 4, 20);
    assert_in_range(tapped_covered(tapped, "SELECT note"), 1, 20); /* by a row that was never committed */
}

static void logins_are_checked_and_large_packets_pass(Tapped *tapped)
{
    const DbUrl *address = tapped_begin(tapped, TAP_STATEMENTS);
    g_autoptr(MYSQL) wrong = connect_with(address, "wrong", false), none = connect_with(address, "", false);
    assert_int_equal(mysql_errno(wrong), ER_ACCESS_DENIED_ERROR);
    assert_int_equal(mysql_errno(none), ER_ACCESS_DENIED_ERROR);
    g_autoptr(MYSQL) link = connect_with(address, address->password, true);
    assert_non_null(mysql_get_ssl_cipher(link));
    g_autoptr(GString) seen = g_string_new(NULL);
    show(seen, link,
         "SELECT 'a', REPEAT('x', 0xFFFFFF - 6) UNION ALL SELECT 'b', ''"); /* exactly one full packet */
    assert_string_equal(seen->str, "a b #2 0;");
}

static void mutants_come_and_go_under_a_prepared_statement(Tapped *tapped)
{
    const DbUrl *address = tapped_begin(tapped, TAP_MUTANTS);
    g_autoptr(MYSQL) link = connect_with(address, address->password, false);
    g_autoptr(MYSQL_STMT) statement = mysql_stmt_init(link);
    g_autoptr(GString) seen = g_string_new(NULL);
    const char *script = "SELECT 7; SELECT count(*) FROM orders WHERE id < 2";
    mysql_stmt_prepare(statement, big_orders, strlen(big_orders));
    assert_int_equal(run_prepared(statement, 50, false), 0);
    show(seen, link, script);
    tapped_mutate(tapped, "total >= ?");
    assert_int_equal(run_prepared(statement, 50, true), 2);
    tapped_mutate(tapped, "id <= ?");
    assert_int_equal(run_prepared(statement, 50, false), 0);
    show(seen, link, script);
    assert_string_equal(seen->str, "7 #1 1 #1 0;7 #1 2 #1 0;");
}

static void hard_coded_connections_reach_the_copy(Tapped *tapped)
{
    const char *name = tapped->original->database;
    g_autofree char *script = g_strdup_printf(
        "run() { mariadb --no-defaults -N -S '%s' -u root \"$@\"; }\n"
        "run %s -e 'DELETE FROM orders WHERE id = 1'\n"
        "run -e 'CREATE DATABASE IF NOT EXISTS own; CREATE TABLE own.own AS SELECT id FROM `%s`.orders'\n"
        "run -e \"USE own; SELECT CONCAT('left ', own.id) FROM own\"\n"
        "run own -e \"SELECT table_name FROM information_schema.tables WHERE table_schema = 'own'\"\n"
        "run %s --column-names -e 'SHOW TABLES' | grep -x Tables_in_%s | cut -c 1-9\n",
        (char *)g_hash_table_lookup(tapped->original->options, "socket"), name, name, name, name);
    assert_suite(tapped, script, "left 2\nown\nTables_in\n", false);
    assert_mysql(tapped->url, "SELECT count(*) FROM orders; SHOW DATABASES LIKE 'own'", "2");
}

/* One case, since each copy takes a server. */
static void the_proxy_is_transparent(void **state)
{
    Tapped *tapped = tapped_new(test_mysql_database(
        *state, TAPPED_ORDERS
        "CREATE TABLE bumps (n int);\nDELIMITER //\n"
        "CREATE FUNCTION bump() RETURNS int BEGIN INSERT INTO bumps VALUES (1); RETURN 1; END//"));
    statements_are_probed_unnoticed(tapped);
    logins_are_checked_and_large_packets_pass(tapped);
    mutants_come_and_go_under_a_prepared_statement(tapped);
    hard_coded_connections_reach_the_copy(tapped);
    tapped_free(tapped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_proxy_is_transparent)};
    return test_mysql_run(tests, G_N_ELEMENTS(tests));
}
