#include "base/process.h"
#include "base/random.h"
#include "db/engine.h"
#include "support/database.h"

typedef struct {
    Db *db;
    DbSchema *schema;
    uint64_t rows[8];
    DbLoadSpec spec;
    DbLoad *load;
    GString *script;
    GError *error; /* of the last step */
} Fixture;

static void fixture_clear(Fixture *fixture)
{
    g_clear_pointer(&fixture->load, db_load_free);
    db_close(fixture->db);
    db_schema_free(fixture->schema);
    g_string_free(fixture->script, TRUE);
    g_clear_error(&fixture->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

static bool emit(void *script, const char *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    return g_string_append_len(script, bytes, (gssize)size) != NULL;
}

typedef enum { CAUTIOUS = 1, NO_TRIGGERS = 2, SCRIPT = 4 } Mode;

static void start(Fixture *fixture, const char *sql, unsigned mode)
{
    fixture->db = open_scratch_with(SQL_SQLITE, sql);
    fixture->schema = must_read_schema(fixture->db);
    fixture->script = g_string_new(sql);
    g_string_append(fixture->script, ";\nPRAGMA foreign_keys = ON;\n");
    for (size_t i = 0; i < G_N_ELEMENTS(fixture->rows); i++)
        fixture->rows[i] = 1000;
    fixture->spec = (DbLoadSpec){fixture->schema, fixture->rows, mode & NO_TRIGGERS, mode & CAUTIOUS, false};
    assert_true(db_begin(fixture->db, NULL));
    fixture->load = mode & SCRIPT
                        ? db_sqlite_engine.script(&fixture->spec, emit, fixture->script, &fixture->error)
                        : db_load_into(fixture->db, &fixture->spec, &fixture->error);
    assert_no_error(fixture->error);
}

/* Writes the first `columns` of two-column rows; with a `key`, updates the second column by the first. */
static bool send(Fixture *fixture, const char *table, size_t columns, size_t key, const SqlValue *cells,
                 size_t rows)
{
    int order[] = {0, 1};
    DbTarget target = {must_find_table(fixture->schema, table), {order + key, columns}, {order, key}, rows};
    g_clear_error(&fixture->error);
    return load_rows(fixture->load, &target, cells, rows, &fixture->error);
}

/* Two rows: (a, b) and (a + 1, b). */
static bool insert(Fixture *fixture, const char *table, int a, int b)
{
    return send(fixture, table, 2, 0, (SqlValue[]){sql_int(a), sql_int(b), sql_int(a + 1), sql_int(b)}, 2);
}

static void assert_rejected(Fixture *fixture, const char *table, int a, int b, const char *part)
{
    assert_false(insert(fixture, table, a, b));
    assert_contains(fixture->error->message, part);
    assert_true(error_is(fixture->error, ERROR_REJECTED));
}

static void commit(Fixture *fixture)
{
    g_clear_error(&fixture->error);
    if (fixture->load->finish(fixture->load, &fixture->error))
        db_commit(fixture->db, &fixture->error);
    assert_no_error(fixture->error);
}

/* Ends the script, and gives it and a query to the shell. */
static void assert_shell_prints(Fixture *fixture, const char *query, const char *expected)
{
    commit(fixture);
    g_string_append_printf(fixture->script, "SELECT 'result:';\n%s;\n", query);
    g_auto(ProcessResult) result = {0};
    ProcessSpec shell = {.argv = (const char *[]){"sqlite3", "-bail", "-batch", "-init", "/dev/null", NULL},
                         .input = fixture->script->str};
    process_run(&shell, &result, &fixture->error);
    assert_no_error(fixture->error);
    assert_string_equal(result.err->str, "");
    assert_string_equal(g_strchomp(strstr(result.out->str, "result:\n") + strlen("result:\n")), expected);
}

static SqlValue random_value(uint64_t *seed)
{
    static const char bytes[] = "it's \"a\";\r\n\\\0.x";
    int64_t number = (int64_t)random_below(random_next(seed), 2000000) - 700000;
    size_t length = random_below(random_next(seed), sizeof bytes);
    SqlValue values[] = {sql_null(),
                         sql_counted(SQL_BOOL, number & 1),
                         sql_int(number * 1000000007),
                         sql_decimal(number * 25, 2),
                         sql_decimal(number, 0),
                         sql_real((double)number / 8),
                         sql_counted(SQL_DATE, number),
                         sql_counted(SQL_TIMESTAMP, number * 1000000007),
                         sql_bytes(SQL_NUMBER, "9223372036854775807", 19),
                         sql_bytes(SQL_TEXT, bytes, length),
                         sql_bytes(SQL_BLOB, bytes, length)};
    return values[random_below(random_next(seed), G_N_ELEMENTS(values))];
}

static void a_load_and_its_script_give_the_same_rows(G_GNUC_UNUSED void **state)
{
    enum { ROWS = 1001 };
    SqlValue cells[2 * ROWS];
    uint64_t seed = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        cells[i] = random_value(&seed);
    g_auto(Fixture) direct = {0}, scripted = {0};
    Fixture *both[] = {&direct, &scripted};
    for (size_t i = 0; i < 2; i++) {
        start(both[i], "CREATE TABLE t (a, \"b\"\"\" TEXT DEFAULT 'd')", i ? SCRIPT : 0);
        assert_true(send(both[i], "t", 2, 0, cells, ROWS) && send(both[i], "t", 0, 0, cells, 2));
        assert_true(send(both[i], "t", 1, 1, cells + 2, 5));
    }
    commit(&direct);
    assert_query(direct.db, "SELECT count(*) FROM t", "1003");
    const char *query = "SELECT typeof(a), hex(a), typeof([b\"]), hex([b\"]) FROM t";
    g_autofree char *rows = query_text(direct.db, query);
    assert_shell_prints(&scripted, query, rows);
}

static void a_rejected_sink_leaves_nothing(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"CREATE TABLE t (a CHECK (a <> 4), b)", "CHECK"},
        {"CREATE TABLE t (a UNIQUE ON CONFLICT REPLACE, b); INSERT INTO t VALUES (4, 0)", "UNIQUE"},
        {"CREATE TABLE t (a UNIQUE ON CONFLICT IGNORE, b); INSERT INTO t VALUES (4, 0)", "UNIQUE"},
        {"CREATE TABLE t (a UNIQUE ON CONFLICT ROLLBACK, b); INSERT INTO t VALUES (4, 0);"
         "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END",
         "UNIQUE"},
        {"CREATE TABLE t (a UNIQUE ON CONFLICT IGNORE, b); INSERT INTO t VALUES (4, 0);"
         "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END",
         "skipped"},
        {"CREATE TABLE t (a, b); CREATE TRIGGER g BEFORE INSERT ON t WHEN NEW.a = 4 BEGIN SELECT "
         "RAISE(IGNORE); END",
         "skipped"},
        {"CREATE TABLE t (a, b); CREATE TRIGGER g AFTER INSERT ON t WHEN NEW.a = 4 BEGIN SELECT RAISE(FAIL, "
         "'no'); END",
         "no"},
        {"CREATE TABLE t (a, b); CREATE TRIGGER main.g BEFORE INSERT ON t WHEN NEW.a = 4 BEGIN SELECT "
         "RAISE(ROLLBACK, 'no'); END",
         "no"},
        {"CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3), (5), (6);"
         "CREATE TABLE t (a REFERENCES p DEFERRABLE INITIALLY DEFERRED, b)",
         "FOREIGN KEY"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Fixture) fixture = {0};
        start(&fixture, cases[i][0], CAUTIOUS);
        assert_true(insert(&fixture, "t", 1, 1));
        assert_rejected(&fixture, "t", 3, 1, cases[i][1]);
        assert_true(insert(&fixture, "t", 5, 1));
        commit(&fixture);
        assert_query(fixture.db, "SELECT group_concat(a) FROM t WHERE b = 1", "1,2,5,6");
        assert_query(fixture.db, "SELECT count(*) FROM temp.sqlite_schema", "0");
    }
}

static void nothing_commits_after_sqlite_rolls_back(G_GNUC_UNUSED void **state)
{
    g_auto(Fixture) fixture = {0};
    start(&fixture,
          "CREATE TABLE t (a, b); CREATE TABLE u (a, b); CREATE TABLE log (b UNIQUE ON CONFLICT ROLLBACK);"
          "CREATE TRIGGER g AFTER INSERT ON u BEGIN INSERT INTO log VALUES (NEW.b); END",
          CAUTIOUS);
    assert_true(insert(&fixture, "t", 1, 1));
    assert_false(insert(&fixture, "u", 1, 1));
    assert_true(error_is(fixture.error, ERROR_FAILURE));
    assert_false(insert(&fixture, "t", 3, 1));
    assert_false(db_execute(fixture.db, "INSERT INTO t VALUES (9, 9)", NULL));
    assert_false(db_commit(fixture.db, NULL));
    assert_query(fixture.db, "SELECT count(*) FROM t", "0");
}

static void triggers_fire_once_or_not_at_all(G_GNUC_UNUSED void **state)
{
    const char *sql =
        "CREATE TABLE t (a, b); CREATE TABLE seen (b UNIQUE, n DEFAULT 0);"
        "CREATE TRIGGER g AFTER INSERT ON t BEGIN INSERT OR IGNORE INTO seen (b) VALUES (NEW.b);"
        " UPDATE seen SET n = n + 1; SELECT RAISE(ROLLBACK, 'no') WHERE NEW.a < 0; END";
    for (unsigned mode = CAUTIOUS; mode <= NO_TRIGGERS; mode++) {
        g_auto(Fixture) direct = {0}, scripted = {0};
        start(&direct, sql, mode);
        start(&scripted, sql, mode | SCRIPT);
        assert_true(insert(&direct, "t", 1, 1) && insert(&scripted, "t", 1, 1));
        commit(&direct);
        must_execute(direct.db, "INSERT INTO t VALUES (3, 1)");
        assert_query(direct.db, "SELECT n FROM seen", mode == CAUTIOUS ? "3" : "1");
        assert_shell_prints(&scripted, "SELECT total(n) FROM seen", mode == CAUTIOUS ? "2.0" : "0.0");
    }
}

static void loads_cycles(G_GNUC_UNUSED void **state)
{
    const char *sql = "CREATE TABLE a (id INTEGER PRIMARY KEY, b NOT NULL REFERENCES b);"
                      "CREATE TABLE b (id INTEGER PRIMARY KEY, a NOT NULL REFERENCES a)";
    const char *query = "SELECT count(*) FROM a UNION ALL SELECT count(*) FROM b";
    static const unsigned modes[] = {0, CAUTIOUS, SCRIPT};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        g_auto(Fixture) fixture = {0};
        start(&fixture, sql, modes[i]);
        DbLoad *load = fixture.load;
        if (modes[i] == CAUTIOUS) {
            assert_rejected(&fixture, "a", 1, 1, "FOREIGN KEY");
            assert_true(load->begin_cycle(load, NULL) && insert(&fixture, "a", 1, 7) &&
                        insert(&fixture, "b", 1, 1));
            assert_false(load->end_cycle(load, true, NULL));
            assert_true(load->end_cycle(load, false, NULL));
        }
        assert_true(load->begin_cycle(load, NULL) && insert(&fixture, "a", 1, 2) &&
                    insert(&fixture, "b", 1, 1));
        assert_true(load->end_cycle(load, true, NULL));
        if (modes[i] == SCRIPT) {
            assert_shell_prints(&fixture, query, "2\n2");
        } else {
            commit(&fixture);
            assert_query(fixture.db, query, "2\n2");
        }
    }
}

static void fills_tables_whose_keys_sqlite_cannot_enforce(G_GNUC_UNUSED void **state)
{
    const char *sql =
        "CREATE TABLE p (a INTEGER PRIMARY KEY, b); CREATE TABLE c (a, b REFERENCES p (b));"
        "CREATE TABLE sound (a, b REFERENCES sound_parent); CREATE TABLE sound_parent (a PRIMARY KEY)";
    g_auto(Fixture) direct = {0}, scripted = {0};
    start(&direct, sql, CAUTIOUS);
    start(&scripted, sql, SCRIPT);
    assert_true(insert(&direct, "p", 1, 1) && insert(&direct, "c", 1, 1));
    assert_rejected(&direct, "sound", 1, 1, "FOREIGN KEY");
    commit(&direct);
    assert_true(insert(&scripted, "p", 1, 1) && insert(&scripted, "c", 1, 1));
    assert_shell_prints(&scripted, "SELECT count(*) FROM c", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_and_its_script_give_the_same_rows),
        cmocka_unit_test(a_rejected_sink_leaves_nothing),
        cmocka_unit_test(nothing_commits_after_sqlite_rolls_back),
        cmocka_unit_test(triggers_fire_once_or_not_at_all),
        cmocka_unit_test(loads_cycles),
        cmocka_unit_test(fills_tables_whose_keys_sqlite_cannot_enforce),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
