#include "db/clear.h"
#include "support/database.h"

/* Runs `schema_sql` and `rows_sql`, and empties the tables that `names` lists, sparing the schema's own rows.
 */
static Db *clear(const char *schema_sql, const char *rows_sql, const char *names, GError **error)
{
    g_autoptr(Db) spared = open_scratch_with(SQL_SQLITE, schema_sql);
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, schema_sql);
    must_execute(db, rows_sql);
    g_autoptr(DbSchema) schema = must_read_schema(db);
    g_autofree bool *doomed = g_new0(bool, schema->tables->len);
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++)
        doomed[must_find_table(schema, *name)->index] = true;
    bool done = db_clear_check(db, schema, doomed, error) && db_begin(db, error) &&
                db_clear(db, schema, doomed, spared, error) && db_commit(db, error);
    return done ? g_steal_pointer(&db) : NULL;
}

static void assert_left(const char *schema, const char *rows, const char *names, const char *query,
                        const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = clear(schema, rows, names, &error);
    assert_no_error(error);
    assert_query(db, query, expected);
}

static void assert_refused(const char *schema, const char *rows, const char *names, const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(clear(schema, rows, names, &error));
    assert_contains(error->message, part);
}

static void respects_the_rows_of_other_tables(G_GNUC_UNUSED void **state)
{
    const char *schema =
        "CREATE TABLE p (id INTEGER PRIMARY KEY, best REFERENCES c);"
        "CREATE TABLE c (id INTEGER PRIMARY KEY, p CONSTRAINT owner REFERENCES p ON DELETE CASCADE)";
    const char *linked = "INSERT INTO p VALUES (1, 1); INSERT INTO c VALUES (1, 1)";
    const char *count = "SELECT (SELECT count(*) FROM p), (SELECT count(*) FROM c)";
    assert_refused(schema, linked, "p", "delete or change rows of \"c\", which is not being filled (owner)");
    assert_refused(schema, linked, "c", "needed by rows of \"p\"");
    assert_left(schema, linked, "p c", count, "0|0");
    assert_left(schema, "INSERT INTO p VALUES (1, NULL); INSERT INTO c VALUES (1, NULL)", "p", count, "0|1");
}

static void follows_triggers(G_GNUC_UNUSED void **state)
{
    const char *schema =
        "CREATE TABLE t (a); CREATE TABLE audit (a); CREATE TABLE totals (n);"
        "CREATE VIRTUAL TABLE search USING fts5(a);"
        "CREATE TRIGGER gone AFTER DELETE ON t WHEN OLD.a IS NOT NULL BEGIN"
        " INSERT INTO Audit VALUES (OLD.a); DELETE FROM search WHERE a = OLD.a; END;"
        "CREATE TRIGGER counted AFTER INSERT ON audit BEGIN UPDATE totals SET n = n + 1; END;";
    const char *rows = "INSERT INTO t VALUES ('x'); INSERT INTO search VALUES ('x')";
    assert_refused(schema, rows, "t", "\"gone\" writes to \"Audit\"");
    assert_refused(schema, rows, "t audit", "\"counted\" writes to \"totals\"");
    assert_left(schema, rows, "t audit totals", "SELECT * FROM audit UNION SELECT * FROM search", "");
    assert_left(schema, "INSERT INTO audit VALUES (1)", "t", "SELECT * FROM audit", "1");
}

static void obeys_triggers_that_guard_rows(G_GNUC_UNUSED void **state)
{
    const char *rows = "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)";
    assert_left("CREATE TABLE a (id); CREATE TABLE b (a); CREATE TRIGGER used BEFORE DELETE ON a BEGIN"
                " SELECT RAISE(ABORT, 'in use') WHERE EXISTS (SELECT 1 FROM b WHERE a = OLD.id); END",
                rows, "a b", "SELECT count(*) FROM a", "0");
    assert_refused("CREATE TABLE a (id); CREATE TABLE b (a);"
                   "CREATE TRIGGER never BEFORE DELETE ON a BEGIN SELECT RAISE(IGNORE); END",
                   rows, "a", "triggers keep its rows");
}

static void spares_the_rows_of_the_schema_files(G_GNUC_UNUSED void **state)
{
    assert_left("CREATE TABLE t (id INTEGER PRIMARY KEY, name); INSERT INTO t VALUES (1, 'admin')",
                "UPDATE t SET name = 'root'; INSERT INTO t VALUES (2, 'admin')", "t", "SELECT * FROM t",
                "1|root");
    assert_left("CREATE TABLE t (id TEXT PRIMARY KEY DEFAULT (hex(randomblob(8))), name UNIQUE);"
                "INSERT INTO t (name) VALUES ('it''s')",
                "INSERT INTO t (name) VALUES ('x'), (NULL)", "t", "SELECT name FROM t", "it's");
    assert_left("CREATE TABLE t (a, b, at DEFAULT (random())); INSERT INTO t (a) VALUES (1)",
                "INSERT INTO t (a, b) VALUES (1, 1), (NULL, NULL)", "t", "SELECT a, b FROM t", "1|NULL");
    assert_left(
        "CREATE TABLE t (a, b, PRIMARY KEY (a, b));"
        "INSERT INTO t WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 1200) SELECT i, i FROM n",
        "INSERT INTO t VALUES (1, 2)", "t", "SELECT count(*) FROM t", "1200");
    assert_left(
        "CREATE TABLE p (id TEXT PRIMARY KEY, name, at DATETIME); CREATE TABLE c (p REFERENCES p, role);"
        "INSERT INTO p VALUES (hex(randomblob(16)), 'staff', datetime('now', random() % 9999 || ' days'));"
        "INSERT INTO c SELECT id, 'admin' FROM p",
        "INSERT INTO p VALUES ('x', 'other', NULL); INSERT INTO c VALUES ('x', 'admin')", "p c",
        "SELECT name, role FROM c LEFT JOIN p ON id = p", "staff|admin");
    assert_left("CREATE TABLE a (id TEXT PRIMARY KEY, name, b NOT NULL REFERENCES b);"
                "CREATE TABLE b (id TEXT PRIMARY KEY, name, a REFERENCES a);"
                "INSERT INTO b VALUES (hex(randomblob(16)), 'b', NULL);"
                "INSERT INTO a SELECT hex(randomblob(16)), 'a', id FROM b",
                "INSERT INTO b VALUES ('x', 'x', NULL)", "a b",
                "SELECT a.name, b.name FROM b LEFT JOIN a ON b = b.id", "a|b");
    assert_left("CREATE TABLE t (code TEXT PRIMARY KEY, active); INSERT INTO t VALUES ('US', 1)",
                "UPDATE t SET code = 'FR'", "t", "SELECT count(*) FROM t", "0");
    assert_refused(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, boss REFERENCES t); INSERT INTO t VALUES (1, NULL)",
        "INSERT INTO t VALUES (2, NULL); UPDATE t SET boss = 2", "t", "refers to a deleted row");
}

static void assert_clears_on(SqlDialect dialect, const char *trigger)
{
    const char *sql = "CREATE TABLE audit (id int); CREATE TABLE p (id int PRIMARY KEY);"
                      "CREATE TABLE q (p int, day date, note varchar(9), FOREIGN KEY (p) REFERENCES p (id));"
                      "INSERT INTO p VALUES (1); INSERT INTO q VALUES (1, '2024-02-29', NULL);";
    g_autoptr(Db) spared = open_scratch_with(dialect, sql);
    g_autofree char *whole = g_strconcat(sql, trigger, NULL);
    g_autoptr(Db) db = open_scratch_with(dialect, whole);
    must_execute(db,
                 "INSERT INTO p VALUES (2); INSERT INTO q VALUES (2, NULL, NULL), (1, '2024-02-29', 'x')");
    g_autoptr(DbSchema) schema = must_read_schema(db);

    g_autoptr(GError) refusal = NULL, error = NULL;
    assert_false(db_clear_check(db, schema, (bool[]){false, true, true}, &refusal));
    assert_contains(refusal->message, "writes to \"audit\"");
    const bool all[] = {true, true, true};
    if (db_clear_check(db, schema, all, &error) && db_begin(db, &error))
        db_clear(db, schema, all, spared, &error);
    assert_no_error(error);
    assert_query(db, "SELECT id FROM p UNION ALL SELECT p FROM q UNION ALL SELECT id FROM audit", "1\n1");
}

static void works_on_the_servers(G_GNUC_UNUSED void **state)
{
    assert_clears_on(
        SQL_POSTGRES,
        "CREATE FUNCTION note(n int) RETURNS void LANGUAGE sql AS 'INSERT INTO audit VALUES (n)';"
        "CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " IF TG_OP = 'DELETE' THEN PERFORM note(OLD.id); END IF; RETURN NULL; END $$;"
        "CREATE TRIGGER gone AFTER INSERT OR DELETE ON p FOR EACH ROW EXECUTE FUNCTION log()");
    assert_clears_on(SQL_MARIADB,
                     "CREATE TRIGGER gone AFTER DELETE ON p FOR EACH ROW INSERT INTO audit VALUES (OLD.id)");
}

static void empties_small_tables_that_refuse_delete(G_GNUC_UNUSED void **state)
{
    g_autoptr(Db) db = open_scratch_with(SQL_POSTGRES, "CREATE TABLE t (a int); INSERT INTO t VALUES (1)");
    must_execute(db, "CREATE PUBLICATION feed FOR TABLE t");
    g_autoptr(DbSchema) schema = must_read_schema(db);
    assert_true(db_begin(db, NULL) && db_clear(db, schema, (const bool[]){true}, NULL, NULL));
    assert_query(db, "SELECT count(*) FROM t", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(respects_the_rows_of_other_tables),
        cmocka_unit_test(follows_triggers),
        cmocka_unit_test(works_on_the_servers),
        cmocka_unit_test(empties_small_tables_that_refuse_delete),
        cmocka_unit_test(obeys_triggers_that_guard_rows),
        cmocka_unit_test(spares_the_rows_of_the_schema_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
