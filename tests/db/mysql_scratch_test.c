#include "base/cleanup.h"
#include "db/engine.h"
#include "support/database.h"
#include "support/mysql.h"

static const char dump[] =
    "/*M!999999\\- enable the sandbox mode */\n"
    "/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;\n"
    "/*!40014 SET FOREIGN_KEY_CHECKS=0 */;\n"
    "SET @@SESSION.SQL_LOG_BIN= 0;\n"
    "SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '3E11FA47-71CA-11E1-9E33-C80AA9429562:1-5';\n"
    "/*!40000 DROP DATABASE IF EXISTS `shop`*/;\n"
    "CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET utf8mb4"
    " COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;\n"
    "USE `shop`;\n"
    "CREATE USER app; GRANT ALL ON shop.* TO app; FLUSH PRIVILEGES;\n"
    "CREATE TABLE shop.shop (id int PRIMARY KEY, name varchar(20) COLLATE utf8mb4_0900_as_cs, twice int AS "
    "(id * 2),"
    " note varchar(20) COLLATE utf8mb4_uca1400_ai_ci DEFAULT 'shop.name') COLLATE=utf8mb4_0900_ai_ci;\n"
    "CREATE TABLE log (id int) ENGINE=MyISAM;\n"
    "LOCK TABLES `shop` WRITE;\n"
    "INSERT INTO `shop`.`shop` (id, name) VALUES (1, 'a;\\'b');\n"
    "UNLOCK TABLES;\n"
    "/*!50003 SET sql_mode = 'STRICT_TRANS_TABLES,NO_AUTO_CREATE_USER' */ ;\n"
    "DELIMITER ;;\n"
    "/*!50003 CREATE*/ /*!50017 DEFINER=`gone`@`%`*/ /*!50003 TRIGGER logs AFTER INSERT ON shop FOR EACH ROW "
    "BEGIN\n"
    "  INSERT INTO shop.log VALUES (shop.plus(NEW.id)); END */;;\n"
    "DROP FUNCTION IF EXISTS shop.plus;\n"
    "CREATE DEFINER=gone@127.0.0.1 FUNCTION plus(n int) RETURNS int DETERMINISTIC BEGIN RETURN n + 1; END;;\n"
    "DELIMITER ;\n"
    "/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER='gone'@'h' SQL SECURITY DEFINER */\n"
    "/*!50001 VIEW names AS SELECT shop.name, `shop`.`shop`.`note` FROM shop.shop */;\n"
    "CREATE VIEW first AS SELECT name FROM names;\n";

static const char use_dump[] =
    "INSERT INTO shop (id) VALUES (5); SELECT * FROM log; SELECT * FROM first LIMIT 1";
static const char scratch_databases[] =
    "SELECT count(*) FROM information_schema.schemata WHERE schema_name LIKE 'dbassay%'";

static Db *open_on(void **state, const char *user, const char *sql, GError **error)
{
    g_autofree char *url = test_mysql_url(*state, user, "");
    g_autoptr(DbUrl) server = db_url_parse(url, NULL);
    g_autoptr(Db) db = db_mysql_engine.open_scratch(SQL_MYSQL, server, error);
    return db && db->engine->run_script(db, &(DbScript){"schema.sql", sql}, error) ? g_steal_pointer(&db)
                                                                                   : NULL;
}

static Db *must_open_on(void **state, const char *user, const char *sql)
{
    g_autoptr(GError) error = NULL;
    Db *db = open_on(state, user, sql, &error);
    assert_no_error(error);
    return db;
}

static void assert_refused(void **state, const char *user, const char *sql, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = open_on(state, user, sql, &error);
    assert_true(error_is(error, ERROR_INPUT));
    assert_contains(error->message, message);
}

static void a_dump_loads_on_a_private_server(void **state)
{
    g_autoptr(Db) db = open_scratch_with(test_mysql_dialect(*state), dump);
    assert_int_equal(db->dialect, test_mysql_dialect(*state));
    assert_query(db, use_dump, "6\na;'b");
    assert_query(db, "SELECT note FROM names LIMIT 1", "shop.name");
    g_autofree char *socket = query_text(db, "SELECT @@socket");
    g_autofree char *folder = g_path_get_dirname(socket);
    g_clear_pointer(&db, db_close);
    assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
}

static void a_file_stays_within_its_database(void **state)
{
    g_autofree char *url = test_mysql_database(
        *state,
        "CREATE DATABASE shop; CREATE TABLE shop.kept (a int); INSERT INTO shop.kept VALUES (1);"
        "CREATE USER plain@localhost; GRANT ALL ON `dbassay\\_%`.* TO plain@localhost;"
        "CREATE DATABASE other; CREATE TABLE other.kept SELECT 2 a; GRANT ALL ON other.* TO plain@localhost");
    g_autoptr(TempFolder) folder = temp_folder_new(NULL);
    g_autofree char *file = g_build_filename(temp_folder_path(folder), "rows", NULL);
    g_autofree char *reads =
        g_strdup_printf("CREATE TABLE t (a int); LOAD DATA LOCAL INFILE '%s' INTO TABLE t", file);
    assert_true(g_file_set_contents(file, "1\n", -1, NULL));
    static const char *const users[] = {"root", "plain"};
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        g_autoptr(Db) db = must_open_on(state, users[i], dump);
        assert_query(db, use_dump, "6\na;'b");
        const char *refusal = i ? "may reach beyond" : "denied";
        assert_refused(state, users[i], "DELETE FROM other.kept", refusal);
        assert_refused(state, users[i], "PREPARE s FROM 'DELETE FROM other.kept'; EXECUTE s", refusal);
        assert_refused(state, users[i], reads, i ? refusal : "may not read files");
        assert_mysql(url, scratch_databases, "1");
    }
    assert_mysql(url,
                 "SELECT * FROM shop.kept, other.kept; SELECT count(*) FROM mysql.user WHERE user RLIKE "
                 "'^(dbassay|app)'",
                 "1|2\n0");
    assert_mysql(url, scratch_databases, "0");
}

static void errors_give_the_line(void **state)
{
    assert_refused(state, "root", "CREATE TABLE a (x int);\n\nCREATE TABLE a (y int);",
                   "schema.sql:3: Table 'a'");
    assert_refused(state, "root", "USE a; CREATE TABLE t (x int);\nUSE b; CREATE TABLE u (x int);",
                   ":2: tables are created in two");
    assert_refused(state, "root", "source other.sql\n", "cannot include");
}

static void the_next_run_drops_what_a_killed_one_left(void **state)
{
    g_autoptr(Db) db = must_open_on(state, "root", "");
    g_autofree char *name = query_text(db, "SELECT DATABASE()");
    g_clear_pointer(&db, db_close);
    g_autofree char *leave =
        g_strdup_printf("CREATE DATABASE %s; CREATE DATABASE dbassay_0123456789abcdef0123", name);
    g_autofree char *url = test_mysql_database(*state, leave);
    db_close(must_open_on(state, "root", ""));
    assert_mysql(url, "SHOW DATABASES LIKE 'dbassay%'; DROP DATABASE dbassay_0123456789abcdef0123",
                 "dbassay_0123456789abcdef0123");
}

static Db *copy_to(const char *url, Db *scratch)
{
    g_autoptr(GError) error = NULL;
    Db *db = test_mysql_open(url, DB_CREATE);
    if (db_begin(db, &error))
        db_copy_database(db, scratch, &error);
    assert_no_error(error);
    return db;
}

static void a_copy_stays_only_if_committed(void **state)
{
    g_autoptr(Db) scratch = must_open_on(state, "root", dump);
    g_autofree char *empty = test_mysql_database(*state, NULL);
    g_autofree char *missing = test_mysql_url(*state, "root", "missing");
    db_close(copy_to(empty, scratch));
    db_close(copy_to(missing, scratch));
    assert_mysql(
        empty, "SHOW TABLES; SHOW FUNCTION STATUS WHERE db = DATABASE(); SHOW DATABASES LIKE 'missing'", "");
    g_autoptr(Db) db = copy_to(missing, scratch);
    assert_true(db_commit(db, NULL));
    g_clear_pointer(&db, db_close);
    g_clear_pointer(&scratch, db_close);
    assert_mysql(missing, use_dump, "6\na;'b");
}

static void a_new_database_can_be_filled_before_its_triggers(void **state)
{
    g_autoptr(Db) scratch = must_open_on(state, "root", dump);
    g_autofree char *url = test_mysql_database(*state, NULL);
    g_autoptr(Db) db = copy_to(url, scratch);
    g_autoptr(DbSchema) schema = must_read_schema(db);
    const DbLoadSpec spec = {schema, (uint64_t[]){0, 1}, .no_triggers = true};
    g_autoptr(DbLoad) load = db_load_into(db, &spec, NULL);
    const DbTarget target = {must_find_table(schema, "shop"), {(int[]){0}, 1}, .rows = 1};
    assert_true(load_rows(load, &target, (SqlValue[4]){sql_int(2)}, 1, NULL));
    assert_true(load->finish(load, NULL) && db_commit(db, NULL));
    assert_mysql(url, use_dump, "6\na;'b");
    assert_mysql(url, "SELECT id FROM shop ORDER BY id", "1\n2\n5");
}

static void failing_to_connect_hides_the_password(void **state)
{
    g_autofree char *text = test_mysql_url(*state, "nobody:secret", "mysql");
    g_autoptr(DbUrl) url = db_url_parse(text, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(db_open(url, DB_READ, &error));
    assert_contains(error->message, "Access denied");
    assert_null(strstr(error->message, "secret"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_dump_loads_on_a_private_server),
                                       cmocka_unit_test(a_file_stays_within_its_database),
                                       cmocka_unit_test(errors_give_the_line),
                                       cmocka_unit_test(the_next_run_drops_what_a_killed_one_left),
                                       cmocka_unit_test(a_copy_stays_only_if_committed),
                                       cmocka_unit_test(a_new_database_can_be_filled_before_its_triggers),
                                       cmocka_unit_test(failing_to_connect_hides_the_password)};
    return test_mysql_run(tests, G_N_ELEMENTS(tests));
}
