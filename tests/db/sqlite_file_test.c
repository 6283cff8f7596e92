#include "base/cleanup.h"
#include "support/database.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static Db *open_in(const char *folder, DbAccess access, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "app.db", NULL);
    g_autoptr(DbUrl) url = db_url_parse(path, NULL);
    return db_open(url, access, error);
}

static Db *begin_with_table(const char *folder)
{
    Db *db = open_in(folder, DB_CREATE, NULL);
    assert_true(db && db_begin(db, NULL));
    must_execute(db, "CREATE TABLE t (a); INSERT INTO t VALUES (1)");
    return db;
}

static void assert_only_file(const char *folder, const char *expected)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (expected)
        assert_string_equal(g_dir_read_name(entries), expected);
    assert_null(g_dir_read_name(entries));
}

static void a_new_file_appears_only_at_commit(G_GNUC_UNUSED void **state)
{
    g_autoptr(TempFolder) temporary = temp_folder_new(NULL);
    const char *folder = temp_folder_path(temporary);
    g_autoptr(GError) missing = NULL, busy = NULL;
    assert_null(open_in(folder, DB_WRITE, &missing));
    assert_true(error_is(missing, ERROR_INPUT));
    db_close(begin_with_table(folder));
    assert_only_file(folder, NULL);

    g_autoptr(Db) db = begin_with_table(folder);
    assert_null(open_in(folder, DB_CREATE, &busy));
    assert_contains(busy->message, "another run");
    assert_true(db_commit(db, NULL) && db_begin(db, NULL));
    must_execute(db, "DELETE FROM t");
    g_clear_pointer(&db, db_close);
    assert_only_file(folder, "app.db");
    db = open_in(folder, DB_READ, NULL);
    assert_query(db, "SELECT a FROM t", "1");
    assert_false(db_execute(db, "DELETE FROM t", NULL));
}

static void die_while_creating(const char *folder, int signal_number)
{
    pid_t child = fork();
    if (child == 0) {
        cleanup_watch_signals();
        begin_with_table(folder);
        kill(getpid(), signal_number);
        for (;;)
            pause();
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status));
}

static void a_signal_leaves_no_database(G_GNUC_UNUSED void **state)
{
    /* Not a TempFolder, which the child would remove as its own. */
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    die_while_creating(folder, SIGTERM);
    assert_only_file(folder, NULL);
    die_while_creating(folder, SIGKILL);
    assert_only_file(folder, "app.db-dbassay-draft");
    db_close(begin_with_table(folder));
    assert_int_equal(rmdir(folder), 0);
}

static void refuses_a_file_that_is_no_database(G_GNUC_UNUSED void **state)
{
    g_autoptr(TempFolder) temporary = temp_folder_new(NULL);
    const char *folder = temp_folder_path(temporary);
    g_autofree char *path = g_build_filename(folder, "app.db", NULL);
    assert_true(g_file_set_contents(path, "CREATE TABLE t (a);", -1, NULL));
    g_autoptr(GError) error = NULL;
    assert_null(open_in(folder, DB_CREATE, &error));
    assert_true(error_is(error, ERROR_INPUT));
    assert_contains(error->message, "app.db is not a SQLite database");
}

static void copies_definitions_and_rows(G_GNUC_UNUSED void **state)
{
    g_autoptr(Db) scratch = open_scratch_with(
        SQL_SQLITE,
        "PRAGMA user_version = 27; CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, twice AS (id * "
        "2));"
        "CREATE TABLE \"no\"\"tes\" (body TEXT PRIMARY KEY); CREATE INDEX by_twice ON log (twice);"
        "CREATE VIRTUAL TABLE search USING fts5(body, content = 'no\"tes'); CREATE VIEW v AS SELECT 1;"
        "CREATE TRIGGER g AFTER INSERT ON \"no\"\"tes\" BEGIN INSERT INTO log (id) VALUES (NULL);"
        " INSERT INTO search (rowid, body) VALUES (NEW.rowid, NEW.body); END;"
        "INSERT INTO \"no\"\"tes\" (rowid, body) VALUES (7, 'red fox'), (9, 'hen'); DELETE FROM log WHERE id "
        "= 2");
    g_autoptr(TempFolder) temporary = temp_folder_new(NULL);
    const char *folder = temp_folder_path(temporary);
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = open_in(folder, DB_CREATE, NULL);
    if (db_begin(db, &error))
        db_copy_database(db, scratch, &error);
    assert_no_error(error);
    must_execute(db, "INSERT INTO \"no\"\"tes\" VALUES ('grey fox')");
    assert_true(db_commit(db, NULL));

    const char *catalog = "SELECT type, name, sql FROM sqlite_schema ORDER BY name";
    g_autofree char *expected = query_text(scratch, catalog);
    assert_query(db, catalog, expected);
    assert_query(db, "SELECT rowid, body FROM search('fox')", "7|red fox\n10|grey fox");
    assert_query(db, "SELECT * FROM log", "1|2\n3|6");
    assert_query(db, "PRAGMA user_version", "27");
    assert_query(db, "PRAGMA integrity_check", "ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_file_appears_only_at_commit),
        cmocka_unit_test(a_signal_leaves_no_database),
        cmocka_unit_test(refuses_a_file_that_is_no_database),
        cmocka_unit_test(copies_definitions_and_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
