#include "base/text.h"
#include "db/copy.h"
#include "db/postgres/mirror.h"
#include "db/sqlite/connection.h"
#include "sql/format.h"
#include "support/database.h"
#include "support/mysql.h"
#include "support/postgres.h"
#include "support/scenario.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    DbPristine *pristine;
    DbCopy *copy;
    char *start;       /* the pristine state */
    const char *probe; /* a query for what rows do not show: definitions, counters, settings */
    GBytes *bytes;     /* of the pristine file, in SQLite */
} Fixture;

static GBytes *read_file(const DbCopy *copy)
{
    char *bytes = NULL;
    size_t size = 0;
    const char *path = db_copy_address(copy)->path;
    return path && g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size) : NULL;
}

static char *url_of(const DbCopy *copy)
{
    g_auto(GStrv) variables = db_address_environment(db_copy_address(copy), NULL, NULL, NULL);
    return g_strdup(g_environ_getenv(variables, "DATABASE_URL"));
}

static Db *connect_as_application(const DbCopy *copy)
{
    g_autofree char *url = url_of(copy);
    Db *db = must_open(url, DB_WRITE);
    if (db->dialect == SQL_SQLITE)
        sqlite3_limit(((Sqlite *)db)->handle, SQLITE_LIMIT_ATTACHED, 1); /* for VACUUM */
    return db;
}

static void run(const Fixture *fixture, const char *sql)
{
    assert_true(db_copy_mark(fixture->copy, NULL));
    g_autoptr(Db) db = connect_as_application(fixture->copy);
    must_execute(db, sql);
}

static char *show_row(const char *label, const SqlValue *row, size_t count)
{
    GString *out = g_string_new(label);
    for (size_t i = 0; i < count; i++)
        sql_append_literal(g_string_append_c(out, ' '), SQL_SQLITE, &row[i]);
    return g_string_free(out, FALSE);
}

typedef struct {
    GPtrArray *lines;
    const char *label;
} Listing;

static void list_row(const SqlValue *row, size_t count, void *data)
{
    Listing *listing = data;
    g_ptr_array_add(listing->lines, show_row(listing->label, row, count));
}

static char *join_sorted(GPtrArray *lines)
{
    g_ptr_array_sort(lines, text_compare_at);
    g_ptr_array_add(lines, NULL);
    char *text = g_strjoinv("\n", (char **)lines->pdata);
    g_ptr_array_unref(lines);
    return text;
}

/* Every row, by plain SELECTs: as it is now, or from db_copy_table_before. */
static GPtrArray *list_rows(const Fixture *fixture, bool before)
{
    Listing listing = {g_ptr_array_new_with_free_func(g_free)};
    const GPtrArray *tables = db_copy_schema(fixture->copy)->tables;
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < tables->len; i++) {
        const DbTable *table = tables->pdata[i];
        g_autofree char *rows =
            before ? db_copy_table_before(fixture->copy, table, &error) : g_strdup(table->sql_rows);
        assert_no_error(error);
        g_autofree char *sql = g_strdup_printf("SELECT * FROM %s x", rows);
        Db *db = db_copy_connection(fixture->copy, &error);
        assert_no_error(error);
        listing.label = table->label;
        db_query(db, sql, list_row, &listing, &error);
        assert_no_error(error);
    }
    return listing.lines;
}

static char *read_state(const Fixture *fixture)
{
    GPtrArray *lines = list_rows(fixture, false);
    g_autoptr(Db) db = connect_as_application(fixture->copy);
    g_ptr_array_add(lines, query_text(db, fixture->probe));
    return join_sorted(lines);
}

/* Takes over `pristine`. */
static Fixture start(DbPristine *pristine, const char *probe)
{
    g_autoptr(GError) error = NULL;
    Fixture fixture = {pristine, db_copy_new(pristine, &error), NULL, probe};
    assert_no_error(error);
    fixture.bytes = read_file(fixture.copy);
    fixture.start = read_state(&fixture);
    return fixture;
}

static Fixture start_at(const char *address, const char *scratch, const char *probe)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DbUrl) url = db_url_parse(address, NULL), server = scratch ? db_url_parse(scratch, NULL) : NULL;
    DbPristine *pristine = db_pristine_of_url(url, server, &error);
    assert_no_error(error);
    return start(pristine, probe);
}

static void finish(Fixture *fixture)
{
    db_copy_free(fixture->copy);
    db_pristine_free(fixture->pristine);
    g_free(fixture->start);
    g_bytes_unref(fixture->bytes);
}

static void assert_resets(const Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    db_copy_reset(fixture->copy, &error);
    assert_no_error(error);
    if (fixture->bytes) {
        g_autoptr(GBytes) bytes = read_file(fixture->copy);
        assert_true(g_bytes_equal(bytes, fixture->bytes));
    }
    g_autofree char *state = read_state(fixture);
    assert_string_equal(state, fixture->start);
}

static void describe_change(const DbTable *table, const SqlValue *before, const SqlValue *after, void *out)
{
    g_autofree char *line = show_row(table->label, after ? after : before, table->column_count);
    g_string_append_printf(out, "%s%s;", !before ? "+" : !after ? "-" : "~", line);
}

/* `expected` ends with DDL if the schema changes. */
static void assert_changes(const Fixture *fixture, const char *sql, const char *expected)
{
    if (sql)
        run(fixture, sql);
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool schema_changed = false;
    db_copy_changes(fixture->copy, describe_change, found, &schema_changed, &error);
    assert_no_error(error);
    assert_string_equal(g_string_append(found, schema_changed ? "DDL" : "")->str, expected);
    assert_resets(fixture);
}

static void apply_change(const DbTable *table, const SqlValue *before, const SqlValue *after, void *lines)
{
    g_autofree char *old_row = before ? show_row(table->label, before, table->column_count) : NULL;
    guint index = 0;
    if (before) {
        assert_true(g_ptr_array_find_with_equal_func(lines, old_row, g_str_equal, &index));
        g_ptr_array_remove_index_fast(lines, index);
    }
    if (after) {
        char *new_row = show_row(table->label, after, table->column_count);
        assert_string_not_equal(new_row, before ? old_row : "");
        g_ptr_array_add(lines, new_row);
    }
}

/* Each # becomes a random number. The engine may refuse the statement. */
static void run_at_random(Db *db, const char *const *statements, GRand *random)
{
    g_autoptr(GString) sql =
        g_string_new(statements[g_rand_int_range(random, 0, (int)g_strv_length((char **)statements))]);
    for (bool more = true; more;) {
        g_autofree char *number = g_strdup_printf("%d", g_rand_int_range(random, 1, 300));
        more = g_string_replace(sql, "#", number, 1);
    }
    g_autoptr(GError) error = NULL;
    if (!db_execute(db, sql->str, &error) &&
        !g_regex_match_simple("(?i)constraint|duplicate", error->message, 0, 0))
        fail_msg("%s: %s", sql->str, error->message);
}

/* The changes turn the rows at the mark into the rows at the end, and a reset brings back the start. Some
 * cases start from an earlier one's snapshot. */
static void check_random_cases(const Fixture *fixture, const char *const *statements, int cases)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) snapshots = g_ptr_array_new_with_free_func((GDestroyNotify)db_snapshot_free);
    g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < cases; i++) {
        int earlier = i % 3 && snapshots->len ? g_rand_int_range(random, 0, (int)snapshots->len) : -1;
        DbSnapshot *snapshot = NULL;
        if (earlier >= 0) {
            db_copy_restore(fixture->copy, snapshots->pdata[earlier], &error);
            assert_no_error(error);
        } else if (g_rand_boolean(random)) {
            Db *db = connect_as_application(fixture->copy);
            run_at_random(db, statements, random);
            db_close(db);
            db_copy_mark(fixture->copy, &error);
            assert_no_error(error);
            snapshot = db_copy_snapshot(fixture->copy);
        }
        GPtrArray *rows = list_rows(fixture, false);
        g_autofree char *marked = join_sorted(list_rows(fixture, false));
        if (earlier >= 0)
            assert_string_equal(marked, states->pdata[earlier]);
        if (snapshot) {
            g_ptr_array_add(snapshots, snapshot);
            g_ptr_array_add(states, g_strdup(marked));
        }
        for (int sessions = g_rand_int_range(random, 1, 3); sessions > 0; sessions--) {
            g_autoptr(Db) db = connect_as_application(fixture->copy);
            for (int steps = g_rand_int_range(random, 0, 4); steps > 0; steps--)
                run_at_random(db, statements, random);
        }
        db_copy_changes(fixture->copy, apply_change, rows, NULL, &error);
        assert_no_error(error);
        g_autofree char *derived = join_sorted(rows), *now = join_sorted(list_rows(fixture, false));
        assert_string_equal(derived, now);
        g_autofree char *before = join_sorted(list_rows(fixture, true));
        assert_string_equal(before, marked);
        if (i % 3 == 2 || !snapshots->len)
            assert_resets(fixture);
    }
    assert_resets(fixture);
}

static const char sqlite_probe[] =
    "SELECT sql FROM sqlite_schema UNION ALL SELECT seq FROM sqlite_sequence"
    " UNION ALL SELECT * FROM pragma_journal_mode UNION ALL SELECT * FROM pragma_user_version"
    " UNION ALL SELECT * FROM pragma_integrity_check";

static const char sqlite_tables[] =
    "PRAGMA user_version = 7;"
    "CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, v TEXT); CREATE INDEX a_v ON a (v);"
    "CREATE TABLE bag (rowid, y); CREATE TABLE named (k TEXT PRIMARY KEY, v);"
    "CREATE TABLE bare (v, s TEXT COLLATE NOCASE, n INT, PRIMARY KEY (n DESC, s)) WITHOUT ROWID;"
    "CREATE TRIGGER t AFTER DELETE ON a BEGIN INSERT INTO bag VALUES (old.id % 3, NULL); END;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)"
    " INSERT INTO a SELECT i, printf('%.*c', iif(i % 50, 40, 1500), 'x') FROM n;"
    "INSERT INTO bag SELECT id % 5, id % 7 FROM a; INSERT INTO named SELECT 'k' || id, v FROM a;"
    "INSERT INTO bare SELECT v, 'é' || id, id % 9 * 1000 - 4000 FROM a; DELETE FROM named WHERE k > 'k7'";

static const char *const sqlite_statements[] = {
    "INSERT INTO a (v) VALUES (printf('%.*c', # * 9, 'n'))",
    "UPDATE a SET v = # WHERE id = #",
    "UPDATE a SET id = # WHERE id = #",
    "UPDATE named SET v = substr(v, 1, 1499) || (# % 10) WHERE length(v) = 1500",
    "DELETE FROM a WHERE id BETWEEN # AND #",
    "DELETE FROM bag",
    "UPDATE bag SET y = # WHERE _rowid_ = #",
    "REPLACE INTO named VALUES ('k#', #), (NULL, 1)",
    "INSERT INTO named SELECT 'n#' || id, v FROM a WHERE id < #",
    "UPDATE bare SET v = # WHERE s = 'é#'",
    "UPDATE bare SET s = s || 'A', n = 1 WHERE s LIKE 'é1_'",
    "DELETE FROM bare WHERE n > # * 20 - 4000",
    "BEGIN; DELETE FROM a; ROLLBACK",
    "VACUUM",
    "PRAGMA secure_delete = OFF; DELETE FROM named; INSERT INTO bag SELECT v, # FROM a",
    "PRAGMA cache_size = 1; UPDATE a SET v = v || #",
    "PRAGMA synchronous = OFF",
    "PRAGMA wal_checkpoint(RESTART)",
    NULL};

static void sqlite_changes_match_a_full_diff(void **state)
{
    const char *const modes[] = {"PRAGMA secure_delete = OFF", "PRAGMA journal_mode = WAL",
                                 "PRAGMA auto_vacuum = FULL; PRAGMA encoding = 'UTF-16le'"};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        g_autoptr(Cli) cli = cli_new();
        g_autofree char *sql = g_strdup_printf("PRAGMA page_size = 512; %s; %s", modes[i], sqlite_tables);
        Fixture fixture = start_at(sqlite_file_with(cli, "app.db", sql), NULL, sqlite_probe);
        assert_false(cli_exists(cli, "app.db-wal"));
        if (i == 1)
            assert_contains(fixture.start, "wal\n7\nok");
        check_random_cases(&fixture, sqlite_statements, 25);
        finish(&fixture);
    }
}

static void sqlite_survives_what_applications_do(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    const char *path = sqlite_file_with(cli, "app.db",
                                        "PRAGMA journal_mode = WAL;"
                                        "CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, v)");
    g_autoptr(Db) user = must_open(path, DB_WRITE);
    must_execute(user, "INSERT INTO a VALUES (1, 'only in the log')");
    Fixture fixture = start_at(path, NULL, sqlite_probe);
    assert_changes(&fixture, "INSERT INTO a (v) VALUES (1); UPDATE a SET v = 2", "~a 1 2;+a 2 2;");
    assert_changes(&fixture, "ALTER TABLE a ADD w; UPDATE a SET v = 2", "~a 1 2;DDL");
    assert_changes(&fixture, "CREATE TABLE b (x); DROP TABLE b; ANALYZE", "");
    assert_changes(&fixture, "PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM", "");
    unlink(db_copy_address(fixture.copy)->path);
    assert_changes(&fixture, NULL, "-a 1 'only in the log';DDL");
    g_autoptr(Db) stray = connect_as_application(fixture.copy);
    must_execute(stray, "UPDATE a SET v = 3");
    assert_changes(&fixture, NULL, "~a 1 3;");
    assert_query(user, "SELECT v FROM a", "only in the log");
    finish(&fixture);
}

static void sqlite_reports_full_text_tables(void **state)
{
    Db *scratch = open_scratch_with(
        SQL_SQLITE, "CREATE VIRTUAL TABLE docs USING fts5(body); CREATE VIRTUAL TABLE old USING fts4(a, b);"
                    "CREATE TABLE t (x); CREATE VIRTUAL TABLE mirror USING fts5(x, content = t);"
                    "INSERT INTO docs VALUES ('one'), ('two'); INSERT INTO old VALUES ('a', 'b')");
    Fixture fixture = start(db_pristine_of_scratch(scratch, NULL), "SELECT body FROM docs");
    assert_changes(
        &fixture,
        "DELETE FROM docs WHERE docs MATCH 'one'; INSERT INTO docs VALUES ('new'); UPDATE old SET b = 'c';"
        "INSERT INTO t VALUES ('x'); INSERT INTO mirror (mirror) VALUES ('rebuild')",
        "-docs 1 'one';+docs 3 'new';~old 1 'a' 'c';+t 'x';");
    assert_changes(&fixture, "INSERT INTO docs (docs) VALUES ('optimize')", "");
    assert_changes(&fixture, "DROP TABLE old", "-old 1 'a' 'b';DDL");
    finish(&fixture);
}

static void sqlite_starts_from_schema_files(void **state)
{
    Fixture fixture =
        start(db_pristine_of_scratch(open_scratch_with(SQL_SQLITE, sqlite_tables), NULL), sqlite_probe);
    const char *const modes[] = {"journal_mode = PERSIST", "journal_mode = TRUNCATE", "journal_mode = OFF",
                                 "journal_mode = WAL", "locking_mode = EXCLUSIVE"};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        g_autofree char *sql = g_strdup_printf(
            "PRAGMA %s; UPDATE a SET v = 1 WHERE id = 1; UPDATE bare SET v = 2 WHERE s = 'é9'", modes[i]);
        g_autoptr(Db) first = connect_as_application(fixture.copy);
        must_execute(first, sql);
        g_clear_pointer(&first, db_close);
        g_autoptr(Db) second = connect_as_application(fixture.copy);
        must_execute(second, "INSERT INTO a (v) VALUES ('new')");
        g_clear_pointer(&second, db_close);
        assert_changes(&fixture, NULL, "~a 1 '1';+a 201 'new';~bare 2 'é9' -4000;");
    }
    finish(&fixture);
    fixture = start(db_pristine_of_scratch(open_scratch_with(SQL_SQLITE, ""), NULL),
                    "SELECT sql FROM sqlite_schema");
    assert_changes(&fixture, "CREATE TABLE a (x)", "DDL");
    finish(&fixture);
}

static const char postgres_probe[] =
    "SELECT concat(sequencename, last_value) FROM pg_sequences"
    " UNION ALL SELECT string_agg(concat(ctid, id), '') FROM a"
    " UNION ALL SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE oid > 16383"
    " UNION ALL SELECT concat_ws(' ', current_setting('app.x', true), current_setting('work_mem'), "
    "datcollate)"
    "  FROM pg_database WHERE datname = current_database()"
    " UNION ALL SELECT count(*)::text FROM pg_largeobject_metadata UNION ALL TABLE stale";

static const char postgres_tables[] =
    "CREATE TABLE a (id int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, v text);"
    "CREATE TABLE bag (x int, y json); CREATE TABLE heir (z point) INHERITS (bag);"
    "CREATE SCHEMA s; CREATE TABLE s.\"P\" (k int PRIMARY KEY, a int REFERENCES a DEFERRABLE INITIALLY "
    "DEFERRED)"
    " PARTITION BY RANGE (k);"
    "CREATE TABLE s.low PARTITION OF s.\"P\" FOR VALUES FROM (0) TO (150);"
    "CREATE TABLE s.rest PARTITION OF s.\"P\" DEFAULT;"
    "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS"
    " 'BEGIN INSERT INTO bag VALUES (old.id % 3, ''[]''); RETURN NULL; END';"
    "CREATE TRIGGER t AFTER DELETE ON a FOR EACH ROW EXECUTE FUNCTION f();"
    "CREATE MATERIALIZED VIEW stale AS SELECT 'stale ' || count(*) AS line FROM a;"
    "INSERT INTO a (v) SELECT repeat('x', 200) FROM generate_series(1, 200);"
    "INSERT INTO bag SELECT id % 5, '{}' FROM a; INSERT INTO heir VALUES (1, NULL, '1,2');"
    "INSERT INTO s.\"P\" SELECT id * 10, id FROM a WHERE id < 30;"
    "CREATE ROLE readers; CREATE ROLE \"Ann\" IN ROLE readers; CREATE ROLE boss SUPERUSER;"
    "GRANT SELECT (id) ON a TO readers; ALTER TABLE a ENABLE ROW LEVEL SECURITY;"
    "CREATE POLICY few ON a TO readers USING (id < 4);";

static const char *const postgres_statements[] = {
    "INSERT INTO a (v) SELECT string_agg(md5(i::text), '') FROM generate_series(1, #) i",
    "UPDATE a SET v = # WHERE id = #",
    "UPDATE a SET id = # WHERE id = #",
    "DELETE FROM a WHERE id BETWEEN # AND #",
    "TRUNCATE bag",
    "UPDATE bag SET x = # WHERE x = # % 5",
    "UPDATE s.\"P\" SET k = # WHERE a = # % 30",
    "INSERT INTO s.rest VALUES (# + 150, #)",
    "BEGIN; INSERT INTO a (v) VALUES ('gone'); ROLLBACK",
    "VACUUM a",
    "SELECT lo_create(0)",
    NULL};

static void postgres_changes_match_a_full_diff(void **state)
{
    g_autofree char *server = test_postgres_database(
        *state,
        "CREATE DATABASE app TEMPLATE template0 LC_COLLATE 'C'; ALTER DATABASE app SET app.x = 'it''s';"
        "ALTER DATABASE app SET work_mem = '5MB'");
    g_autofree char *url = test_postgres_url(*state, "postgres", "app");
    g_free(test_postgres_psql(url, postgres_tables));
    Fixture fixture = start_at(url, NULL, postgres_probe);
    assert_contains(fixture.start, "it's 5MB C\n0\nstale 0");
    assert_changes(&fixture, "REFRESH MATERIALIZED VIEW stale", "");
    check_random_cases(&fixture, postgres_statements, 14);
    assert_changes(&fixture, "ALTER TABLE a ADD w int; UPDATE a SET v = 'y' WHERE id = 1", "~a 1 'y';DDL");
    assert_changes(&fixture, "CREATE TEMP TABLE x (); ALTER ROLE CURRENT_USER SET work_mem = '1MB'", "");

    g_autoptr(Db) loader = connect_as_application(fixture.copy);
    must_execute(
        loader,
        "ALTER TABLE \"s\".\"P\" DISABLE TRIGGER ALL;ALTER TABLE s.low DISABLE TRIGGER ALL /*rails*/");
    must_execute(loader, "INSERT INTO s.low VALUES (1, 999)");
    assert_query(loader, "SELECT count(*) FROM pg_roles WHERE rolname = session_user AND rolsuper", "0");
    assert_false(db_execute(loader, "ALTER TABLE a DISABLE TRIGGER ALL, ADD other int", NULL));
    must_execute(loader, "ALTER TABLE s.\"P\" ENABLE TRIGGER ALL; ALTER TABLE s.low ENABLE TRIGGER ALL");
    g_autofree char *copy_url = url_of(fixture.copy), *dump = test_postgres_catalog(copy_url);
    assert_null(strstr(dump, "dbassay_switch"));
    assert_changes(&fixture, NULL, "+s.P 1 999;");

    g_autoptr(Db) stray = connect_as_application(fixture.copy);
    must_execute(stray, "SET ROLE \"Ann\"");
    assert_query(stray, "SELECT count(id) FROM a", "3");
    assert_false(db_execute(stray, "SELECT v FROM a", NULL));
    must_execute(stray, "SET ROLE boss");
    assert_query(stray, "SELECT count(v), current_setting('is_superuser') FROM a", "200|off");
    must_execute(stray, "RESET ROLE");
    must_execute(stray, "CREATE DATABASE suite");
    must_execute(stray, "BEGIN; DELETE FROM bag");
    assert_false(db_execute(stray, "COPY a TO PROGRAM 'true'", NULL));
    assert_resets(&fixture);
    assert_query(db_copy_connection(fixture.copy, NULL),
                 "SELECT count(*) FROM pg_database WHERE datname = 'suite'", "0");

    DbCopy *other = db_copy_new(fixture.pristine, NULL);
    DbUrl across = *db_copy_address(other);
    across.database = db_copy_address(fixture.copy)->database;
    assert_null(db_open(&across, DB_READ, NULL));
    db_copy_free(other);
    finish(&fixture);

    fixture = start_at(url, server, postgres_probe);
    check_random_cases(&fixture, postgres_statements, 2);
    finish(&fixture);
    assert_psql(url, "SELECT count(*) FROM pg_database, pg_roles WHERE datname || rolname ~ 'dbassay'", "0");
}

static void postgres_files_of_one_checkpoint_may_differ(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    const struct timespec times[] = {{time(NULL)}, {time(NULL)}};
    const char *const names[] = {"a/1", "b/1"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        cli_write(cli, names[i], names[i]);
        assert_int_equal(utimensat(AT_FDCWD, cli_path(cli, names[i]), times, 0), 0);
    }
    assert_true(pg_mirror_update(cli_path(cli, "b"), cli_path(cli, "a"), NULL));
    assert_string_equal(cli_read(cli, "b/1"), "a/1");
    g_autoptr(GPtrArray) left = pg_mirror_differences(cli_path(cli, "a"), cli_path(cli, "b"));
    assert_int_equal(left->len, 0);
}

static void postgres_starts_from_schema_files(void **state)
{
    Db *scratch =
        open_scratch_with(SQL_POSTGRES, "CREATE SCHEMA s; ALTER DATABASE d SET search_path = s;"
                                        "CREATE UNLOGGED TABLE s.u (id serial); INSERT INTO s.u VALUES (7)");
    Fixture fixture = start(db_pristine_of_scratch(scratch, NULL),
                            "SELECT last_value, is_called, current_schema FROM u_id_seq");
    assert_contains(fixture.start, "|s");
    assert_changes(&fixture, "INSERT INTO u DEFAULT VALUES", "+s.u 1;");
    finish(&fixture);
}

static const char mysql_probe[] =
    "SET sql_notes = 0 /*!80003 , information_schema_stats_expiry = 0 */; SELECT "
    "@@collation_database, @@group_concat_max_len;"
    "SELECT table_name, auto_increment FROM information_schema.tables WHERE "
    "table_schema = DATABASE() ORDER BY 1;"
    "SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema "
    "= DATABASE(); SELECT * FROM bag";

static const char mysql_tables[] =
    "ALTER DATABASE COLLATE utf8mb4_bin; SET GLOBAL group_concat_max_len = 7777;"
    "CREATE TABLE a (id int AUTO_INCREMENT PRIMARY KEY, v text, twice int AS (length(v) * 2));"
    "CREATE TABLE bag (x int, y double) ENGINE = MyISAM;"
    "CREATE TABLE child (k varchar(9), a int, PRIMARY KEY (k, a),"
    " FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE ON UPDATE CASCADE);"
    "CREATE TRIGGER t AFTER DELETE ON a FOR EACH ROW INSERT INTO bag VALUES (old.id % 3, 0.1);"
    "INSERT INTO a (id, v) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)"
    " SELECT i, 'x' FROM n; INSERT INTO child SELECT 'k', id FROM a; INSERT INTO bag SELECT id % 5, 1 FROM "
    "a;";

static const char *const mysql_statements[] = {"INSERT INTO a (v) VALUES (#)",
                                               "UPDATE a SET v = # WHERE id = #",
                                               "UPDATE a SET id = # + 200 WHERE id = #",
                                               "DELETE FROM a WHERE id BETWEEN # AND #",
                                               "TRUNCATE child",
                                               "DELETE FROM bag WHERE x = # % 5",
                                               "UPDATE child SET k = 'K' WHERE a < #",
                                               "BEGIN; INSERT INTO a (v) VALUES ('gone'); ROLLBACK",
                                               NULL};

static void mysql_changes_match_a_full_diff(void **state)
{
    g_autofree char *url = test_mysql_database(*state, mysql_tables);
    Fixture fixture = start_at(url, NULL, mysql_probe);
    assert_contains(fixture.start, "utf8mb4_bin|7777");
    check_random_cases(&fixture, mysql_statements, 14);
    assert_changes(&fixture, "ALTER TABLE a ADD w int; UPDATE a SET v = 'y' WHERE id = 1", "~a 1 'y' 2;DDL");
    run(&fixture, "ALTER TABLE a ADD w int");
    assert_changes(&fixture, "UPDATE a SET v = 'y' WHERE id = 1", "~a 1 'y' 2;");

    g_autoptr(Db) stray = connect_as_application(fixture.copy);
    g_autofree char *create =
        g_strconcat("CREATE DATABASE test_", db_copy_address(fixture.copy)->database, NULL);
    must_execute(stray, create);
    must_execute(stray, "BEGIN; DELETE FROM child");
    assert_false(db_execute(stray, "SELECT * FROM mysql.db", NULL));
    assert_resets(&fixture);
    run(&fixture, create);
    DbUrl root = *db_copy_address(fixture.copy);
    root.user = "root";
    root.password = "";
    assert_null(db_open(&root, DB_READ, NULL));
    finish(&fixture);

    g_autoptr(DbUrl) server = db_url_parse(url, NULL);
    Db *scratch = db_open_files((const char *[]){NULL}, &server->dialect, server, NULL);
    must_execute(scratch, "CREATE TABLE bag (x int); INSERT INTO bag VALUES (1); /*M! CREATE SEQUENCE s */");
    fixture = start(db_pristine_of_scratch(scratch, NULL), "SELECT 0 /*M! + NEXTVAL(s) */");
    assert_changes(&fixture, "INSERT INTO bag VALUES (1)", "+bag 1;");
    finish(&fixture);
    assert_mysql(url, "SHOW DATABASES LIKE 'dbassay%'", "");
}

static void assert_variable(const char *address, const char *given, const char *name, const char *expected)
{
    g_autoptr(DbUrl) url = db_url_parse(address, NULL);
    g_autoptr(GPtrArray) mappings = g_ptr_array_new();
    g_ptr_array_add(mappings, "AT={user}@{host}:{port} {\"a\": 1}");
    g_auto(GStrv) variables = db_address_environment(url, given, mappings, NULL);
    assert_string_equal(g_environ_getenv(variables, name), expected);
    g_ptr_array_add(mappings, "X={prot}");
    assert_null(db_address_environment(url, given, mappings, NULL));
}

static void addresses_keep_the_given_form(void **state)
{
    const char *server = "postgres://u:p%2F@127.0.0.1:7/d";
    assert_variable("/t/a.db", "x.db", "DATABASE_URL", "/t/a.db");
    assert_variable("/t/a b.db", "sqlite:///x.db", "DATABASE_URL", "sqlite:////t/a%20b.db");
    assert_variable(server, "postgresql+psycopg://me@db/x?sslmode=require&schema=s", "DATABASE_URL",
                    "postgresql+psycopg://u:p%2F@127.0.0.1:7/d?schema=s");
    assert_variable(server, "jdbc:postgresql://db/x?user=me", "DATABASE_URL",
                    "jdbc:postgresql://127.0.0.1:7/d?user=u&password=p%2F");
    assert_variable(server, NULL, "PGPASSWORD", "p/");
    assert_variable(server, NULL, "AT", "u@127.0.0.1:7 {\"a\": 1}");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(sqlite_changes_match_a_full_diff),
                                       cmocka_unit_test(sqlite_survives_what_applications_do),
                                       cmocka_unit_test(sqlite_reports_full_text_tables),
                                       cmocka_unit_test(sqlite_starts_from_schema_files),
                                       cmocka_unit_test(addresses_keep_the_given_form)};
    const struct CMUnitTest postgres[] = {cmocka_unit_test(postgres_changes_match_a_full_diff),
                                          cmocka_unit_test(postgres_files_of_one_checkpoint_may_differ),
                                          cmocka_unit_test(postgres_starts_from_schema_files)};
    const struct CMUnitTest mysql[] = {cmocka_unit_test(mysql_changes_match_a_full_diff)};
    return cmocka_run_group_tests(tests, NULL, NULL) +
           cmocka_run_group_tests(postgres, test_postgres_start, test_postgres_stop) +
           test_mysql_run(mysql, G_N_ELEMENTS(mysql));
}
