#include "base/cleanup.h"
#include "support/database.h"

#define LOG(name) "CREATE TABLE IF NOT EXISTS log (name); INSERT INTO log VALUES ('" name "');\n"
#define DOWN "DROP TABLE log;\n"
#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})
// NOLINTBEGIN(bugprone-suspicious-missing-comma): the files' texts are joined from parts

/* `files` has a path, then its text, and so on. */
static Db *open_folder(const char *const *files, const SqlDialect *dialect, GError **error)
{
    g_autoptr(TempFolder) folder = temp_folder_new(NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(temp_folder_path(folder), files[0], NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        g_mkdir_with_parents(parent, 0700);
        assert_true(g_file_set_contents_full(path, files[1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    }
    return db_open_files(FILES(temp_folder_path(folder)), dialect, NULL, error);
}

static void assert_order(const char *const *files, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = open_folder(files, NULL, &error);
    assert_no_error(error);
    assert_query(db, "SELECT group_concat(name, '') FROM log", expected);
}

static void assert_refused(const char *const *files, const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(open_folder(files, NULL, &error));
    assert_true(error_is(error, ERROR_INPUT));
    assert_contains(error->message, part);
}

static void runs_up_migrations_in_order(G_GNUC_UNUSED void **state)
{
    assert_order(FILES("migrations/20240102_b/migration.sql", LOG("b"), "migrations/0_init/migration.sql",
                       LOG("a"), "migrations/20240102_b/down.sql", DOWN, "migrations/migration_lock.toml",
                       "provider", "sql/query.sql", "SELECT * FROM missing"),
                 "ab");
    assert_order(FILES("10_c.up.sql", LOG("c"), "10_c.down.sql", DOWN, "2_b.UP.SQL", LOG("b"), "01_a.up.sql",
                       LOG("a")),
                 "abc");
    assert_order(FILES("1_up.sql", LOG("a"), "1_down.sql", DOWN, "2_shut_down.sql", LOG("b")), "ab");
}

static void follows_flyway(G_GNUC_UNUSED void **state)
{
    assert_order(FILES("R__views.sql", LOG("f"), "V10__x.sql", LOG("e"), "old/V2__x.sql", LOG("d"),
                       "V1.10__x.sql", LOG("c"), "V1_2__x.sql", LOG("b"), "V1__9.sql", LOG("a"), "U2__x.sql",
                       DOWN, "afterClean.sql", DOWN),
                 "abcdef");
    assert_order(
        FILES("V1__x.sql", LOG("a"), "V2__x.sql", LOG("b"), "B2__x.sql", LOG("B"), "V3__x.sql", LOG("c")),
        "Bc");
}

static void leaves_out_down_parts(G_GNUC_UNUSED void **state)
{
    assert_order(FILES("1.sql", "\xef\xbb\xbf-- +goose Up\r\n" LOG("a") "-- +goose Down\r\n" DOWN, "2.sql",
                       "-- migrate:down transaction:false\n" DOWN "-- migrate:up\n" LOG("b"), "3.sql",
                       LOG("c") "---- create above / drop below ----\n" DOWN, "4.sql",
                       "# --- !Ups\n" LOG("d") "# --- !Downs\n" DOWN, "5.sql",
                       "-- Up Migration\n" LOG("e") "-- Down Migration\n" DOWN, "6.sql",
                       "-- down\n" LOG("f")),
                 "abcdef");
    assert_refused(FILES("1.sql", "-- +goose Down\n" DOWN "-- +goose Up\nCREATE TABLE t (a, a);"),
                   "1.sql:4: duplicate column");
}

static void names_the_likely_engine(G_GNUC_UNUSED void **state)
{
    assert_refused(FILES("a.sql", "CREATE TABLE t (id serial PRIMARY KEY)"), "--engine postgres");
    assert_refused(FILES("a.sql", "CREATE TABLE t (id int, tags text[])"), "--engine postgres");
    assert_refused(FILES("a.sql", "CREATE TYPE mood AS ENUM ('ok')"), "PostgreSQL schema");
    assert_refused(FILES("a.sql", "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)"), "--engine mysql");
    assert_refused(FILES("a.sql", "CREATE TABLE `t` (`id` int) ENGINE=InnoDB"), "--engine mysql");
    assert_refused(FILES("a.sql", "CREATE TABLE t (a int); ALTER TABLE t ADD PRIMARY KEY (a)"),
                   "for another engine");
    assert_refused(FILES("0001_initial.py", "pass"), "--db");

    assert_order(FILES("a.sql", LOG("a") "CREATE TABLE t (serial TEXT, body JSONB)"), "a");
    assert_order(
        FILES("a.sql", LOG("a") "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, at TIMESTAMPTZ)"),
        "a");
    g_autoptr(Db) db =
        open_folder(FILES("a.sql", "CREATE TABLE t (id serial)"), &(SqlDialect){SQL_SQLITE}, NULL);
    assert_non_null(db);
}

static void tolerates_the_noise_of_dumps(G_GNUC_UNUSED void **state)
{
    assert_order(FILES("a.sql",
                       ".headers on\nPRAGMA journal_mode = WAL;\nDROP TABLE log;\nVACUUM;\nBEGIN;\n"
                       "CREATE TABLE sqlite_sequence(name,seq);\nDELETE FROM sqlite_sequence;\n"
                       "CREATE TABLE sqlite_stat1(tbl,idx,stat);\nINSERT INTO sqlite_stat4 VALUES (1);\n"
                       "CREATE VIRTUAL TABLE f USING fts5(a);\nCREATE TABLE 'f_data'(id INTEGER PRIMARY KEY, "
                       "block BLOB);\n"
                       "CREATE VIRTUAL TABLE v USING vec0(a float[3]);\n" LOG("a")),
                 "a");
    assert_refused(FILES("a.sql", "CREATE TABLE t (a);\nCREATE TABLE t (b);"),
                   "a.sql:2: table t already exists");
}

static void reads_a_listing_of_virtual_tables_in_either_order(G_GNUC_UNUSED void **state)
{
    g_autoptr(Db) source = open_scratch_with(
        SQL_SQLITE, "CREATE VIRTUAL TABLE a USING fts5(x); CREATE VIRTUAL TABLE b USING fts4(x);"
                    "CREATE VIRTUAL TABLE c USING rtree(id, x, y); CREATE TABLE t (x)");
    for (int last = 0; last <= 1; last++) {
        g_autofree char *query = g_strdup_printf(
            "SELECT sql || ';' FROM sqlite_schema WHERE sql NOTNULL ORDER BY (rootpage = 0) = %d", last);
        g_autofree char *listing = query_text(source, query);
        g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, listing);
        must_execute(db,
                     "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); INSERT INTO c VALUES (1, 1, 1)");
        g_autoptr(DbSchema) schema = must_read_schema(db);
        assert_int_equal(schema->tables->len, 1);
    }
}

static void reads_files_as_they_are_saved(G_GNUC_UNUSED void **state)
{
    assert_order(FILES("a.sql", "-- old line ends\rCREATE TABLE log (name);\rINSERT INTO log VALUES ('a');"),
                 "a");
    assert_order(FILES("a.sql", LOG("a\u00a0b")), "a\u00a0b");
    assert_refused(FILES("a.sql", "CREATE TABLE t (a\u00a0TEXT)"),
                   "a.sql:1: the statement has a no-break space");
}

static void keeps_a_file_within_its_database(G_GNUC_UNUSED void **state)
{
    g_autoptr(TempFolder) folder = temp_folder_new(NULL);
    g_autofree char *other = g_build_filename(temp_folder_path(folder), "other.db", NULL);
    static const char *const commands[] = {"ATTACH '@' AS other", "VACUUM INTO '@'", ".read @",
                                           "SELECT writefile('@', 'x')"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(GString) text = g_string_new(commands[i]);
        g_string_replace(text, "@", other, 0);
        assert_refused(FILES("a.sql", text->str), "a.sql:1: ");
        assert_false(g_file_test(other, G_FILE_TEST_EXISTS));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_up_migrations_in_order),
        cmocka_unit_test(follows_flyway),
        cmocka_unit_test(reads_a_listing_of_virtual_tables_in_either_order),
        cmocka_unit_test(reads_files_as_they_are_saved),
        cmocka_unit_test(leaves_out_down_parts),
        cmocka_unit_test(names_the_likely_engine),
        cmocka_unit_test(tolerates_the_noise_of_dumps),
        cmocka_unit_test(keeps_a_file_within_its_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
// NOLINTEND(bugprone-suspicious-missing-comma)
