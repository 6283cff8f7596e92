#include "support/database.h"
#include "support/postgres.h"

#include "db/engine.h"

static Db *open_scratch_as(void **state, const char *user)
{
    g_autofree char *text = test_postgres_url(*state, user, "postgres");
    g_autoptr(DbUrl) url = db_url_parse(text, NULL);
    g_autoptr(GError) error = NULL;
    Db *db = db_postgres_engine.open_scratch(SQL_POSTGRES, url, &error);
    assert_no_error(error);
    return db;
}

static void run_file(Db *db, const char *text)
{
    g_autoptr(GError) error = NULL;
    db_postgres_engine.run_script(db, &(DbScript){"schema.sql", text}, &error);
    assert_no_error(error);
}

static void assert_file_fails(Db *db, const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_false(db_postgres_engine.run_script(db, &(DbScript){"schema.sql", text}, &error));
    assert_true(error_is(error, ERROR_INPUT));
    assert_contains(error->message, message);
}

static const char dump[] =
    "\\restrict abc\n"
    "SET transaction_timeout = 0; SET no_such_setting = 1; SET client_encoding = 'LATIN1';\n"
    "DROP DATABASE postgres; CREATE DATABASE shop; ALTER DATABASE shop SET search_path TO app, public;\n"
    "\\connect shop\n"
    "SELECT pg_catalog.set_config('search_path', '', false);\n"
    "ALTER TABLE ONLY app.item DROP CONSTRAINT item_pkey; DROP TABLE app.item; DROP SCHEMA app;\n"
    "BEGIN; SET ROLE shopkeeper; SET default_tablespace = fast; CREATE SCHEMA public;\n"
    "CREATE SCHEMA app AUTHORIZATION shopkeeper; CREATE SCHEMA AUTHORIZATION clerk;\n"
    "DO $$ BEGIN CREATE ROLE reader; END $$; DO $$ BEGIN GRANT USAGE ON SCHEMA app TO reader; END $$;\n"
    "CREATE EXTENSION IF NOT EXISTS earthdistance WITH SCHEMA app CASCADE;\n"
    "COMMENT ON EXTENSION plpgsql IS 'PL/pgSQL'; CREATE OR REPLACE PROCEDURAL LANGUAGE plpgsql;\n"
    "CREATE TABLE app.item (id serial PRIMARY KEY, name text, owner text); ALTER TABLE app.item OWNER TO "
    "shopkeeper;\n"
    "ALTER TABLE app.item RENAME owner TO seller; CREATE TABLE app.sale (item int REFERENCES app.item);\n"
    "GRANT ALL ON app.item TO reader; CREATE POLICY own ON app.item TO reader USING (true); COMMIT;\n"
    "ALTER TABLE app.sale DISABLE TRIGGER ALL; ALTER TABLE app.sale ENABLE TRIGGER ALL;\n"
    "COPY app.item (id, name, seller) FROM stdin;\n1\tcafé;\t\\N\n\\.\n"
    "SELECT 'INSERT INTO app.sale VALUES (1)' \\gexec\n"
    "\\unrestrict abc\n";

static void a_private_server_takes_dumps_as_they_come(G_GNUC_UNUSED void **state)
{
    g_autoptr(Db) db = open_scratch_with(SQL_POSTGRES, dump);
    run_file(db, "BEGIN; CREATE TABLE later (spot earth); INSERT INTO later DEFAULT VALUES");
    run_file(db, "DROP EXTENSION earthdistance CASCADE");
    assert_query(db, "SELECT * FROM item, sale, app.later, to_regnamespace('clerk')", "1|café;|NULL|1|clerk");
    g_autoptr(DbSchema) schema = must_read_schema(db);
    assert_int_equal(schema->tables->len, 3);
    assert_query(db, "SELECT current_setting('listen_addresses') = ''", "1");
}

static void files_run_without_privileges(void **state)
{
    g_autoptr(Db) db = open_scratch_as(state, "postgres");
    assert_file_fails(db,
                      "CREATE TABLE t (a text);\nRESET SESSION AUTHORIZATION;\nCOPY t FROM PROGRAM 'true';",
                      "schema.sql:3: ");
    assert_file_fails(db, "SELECT pg_read_file('PG_VERSION')", "permission denied");
    run_file(db, "CREATE EXTENSION dblink; ALTER SYSTEM SET work_mem = '1MB';");
    assert_query(db, "SELECT has_function_privilege('dblink_connect(text)', 'EXECUTE')", "0");
}

static void errors_give_the_line(void **state)
{
    g_autoptr(Db) db = open_scratch_as(state, "postgres");
    assert_file_fails(db, "-- é\nCREATE TABLE t (\n a text DEFAULT 'éé',\n b nothing);",
                      "schema.sql:4: type \"nothing\" does not exist");
    assert_file_fails(db, "\n\\i other.sql\n", "schema.sql:2: dbassay does not follow psql's \\i;");
    assert_file_fails(db, "CREATE TABLE c (a int);\nCOPY c FROM stdin;\nx\n\\.\n",
                      "schema.sql:2: invalid input");
    assert_file_fails(db, "ALTER TABLE c ADD b numeric(5, 2), OWNER TO clerk",
                      "role \"clerk\" does not exist");
    assert_file_fails(db, "CREATE EXTENSION not_installed;\nCREATE TABLE t (a its_type)",
                      "could not run CREATE EXTENSION IF NOT EXISTS \"not_installed\"; install");
}

static const char leftovers[] = "SELECT count(*) FROM (SELECT datname FROM pg_database UNION ALL"
                                " SELECT rolname FROM pg_roles) n(name) WHERE name ~ '^dbassay_scratch_'";

static void a_shared_server_is_left_as_it_was(void **state)
{
    g_autofree char *url = test_postgres_database(
        *state, "CREATE ROLE maker LOGIN CREATEDB; CREATE ROLE manager LOGIN CREATEDB CREATEROLE;"
                "CREATE DATABASE dbassay_scratch_notes OWNER maker;"
                "CREATE DATABASE dbassay_scratch_0123456789abcdef0123456789abcdef OWNER maker;");
    static const char *const users[] = {"maker", "manager", "postgres"};
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        Db *first = open_scratch_as(state, users[i]), *second = open_scratch_as(state, users[i]);
        run_file(first,
                 "DROP DATABASE dbassay_scratch_notes; CREATE TABLE t (a int); INSERT INTO t VALUES (4)");
        db_close(second);
        assert_query(first, "TABLE t", "4");
        db_close(first);
        assert_psql(url, leftovers, "1");
    }
    assert_psql(url, "DROP DATABASE dbassay_scratch_notes", "");
}

static void copies_into_a_new_database_or_leaves_none(void **state)
{
    g_autoptr(Db) scratch = open_scratch_as(state, "postgres");
    run_file(scratch, dump);
    g_autofree char *url = test_postgres_url(*state, "postgres", "New%20one");
    g_autofree char *other = test_postgres_url(*state, "postgres", "postgres");
    for (int commits = 0; commits < 2; commits++) {
        assert_psql(other, "SELECT count(*) FROM pg_database WHERE datname = 'New one'", "0");
        g_autoptr(Db) db = must_open(url, DB_CREATE);
        g_autoptr(GError) error = NULL;
        if (db_begin(db, &error) && db_copy_database(db, scratch, &error) && commits)
            db_commit(db, &error);
        assert_no_error(error);
        assert_query(db, "SELECT name FROM item", "café;");
    }
    assert_psql(url, "SELECT count(*), to_regnamespace('dbassay_scratch') FROM app.sale", "1|");
}

static void takes_the_urls_of_frameworks(void **state)
{
    g_autofree char *plain = test_postgres_database(*state, "CREATE SCHEMA \"It's\"");
    g_autofree char *url = g_strconcat(plain, "&schema=It%27s&connection_limit=5&application_name=x", NULL);
    g_autoptr(Db) db = must_open(url, DB_READ);
    assert_query(db, "SELECT current_schema, current_setting('application_name')", "It's|x");
    assert_false(db_execute(db, "CREATE TABLE t ()", NULL));

    g_autofree char *missing = test_postgres_url(*state, "postgres:secret", "missing");
    g_autoptr(DbUrl) parsed = db_url_parse(missing, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(db_open(parsed, DB_WRITE, &error));
    assert_contains(error->message, "database \"missing\" does not exist");
    assert_true(error_is(error, ERROR_INPUT));
    assert_null(strstr(error->message, "secret"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_private_server_takes_dumps_as_they_come),
        cmocka_unit_test(files_run_without_privileges),
        cmocka_unit_test(errors_give_the_line),
        cmocka_unit_test(a_shared_server_is_left_as_it_was),
        cmocka_unit_test(copies_into_a_new_database_or_leaves_none),
        cmocka_unit_test(takes_the_urls_of_frameworks),
    };
    return cmocka_run_group_tests(tests, test_postgres_start, test_postgres_stop);
}
