#include "support/database.h"
#include "support/postgres.h"

#include "base/random.h"
#include "db/engine.h"
#include "sql/format.h"

enum { MANY = 100000 }; /* an announced row count that takes the bulk path */

/* A load into the database at `url`, directly or through a script that psql then runs. */
typedef struct {
    char *url;
    Db *db;
    DbSchema *schema;
    DbLoadSpec spec;
    DbLoad *load;
    GString *script;
    Arena arena;
} Run;

static bool keep_text(void *script, const char *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(script, bytes, (gssize)size);
    return true;
}

static Run *start(const char *url, const char *user, bool scripted, uint64_t rows, DbLoadSpec spec)
{
    g_autoptr(GError) error = NULL;
    Run *run = g_new0(Run, 1);
    run->url = test_postgres_as(url, user);
    run->db = must_open(run->url, DB_WRITE);
    run->schema = must_read_schema(run->db);
    uint64_t *counts = arena_new(&run->arena, uint64_t, run->schema->tables->len);
    for (guint i = 0; i < run->schema->tables->len; i++)
        counts[i] = rows;
    run->spec = spec;
    run->spec.schema = run->schema;
    run->spec.rows = counts;
    if (scripted)
        run->load =
            db_postgres_engine.script(&run->spec, keep_text, run->script = g_string_new(NULL), &error);
    else if (db_begin(run->db, &error))
        run->load = db_load_into(run->db, &run->spec, &error);
    assert_no_error(error);
    return run;
}

static void abandon(Run *run)
{
    db_load_free(run->load);
    db_close(run->db);
    db_schema_free(run->schema);
    if (run->script)
        g_string_free(run->script, TRUE);
    arena_clear(&run->arena);
    g_free(run->url);
    g_free(run);
}

static void commit(Run *run)
{
    g_autoptr(GError) error = NULL;
    if (run->load->finish(run->load, &error) && !run->script)
        db_commit(run->db, &error);
    assert_no_error(error);
    if (run->script)
        assert_psql(run->url, run->script->str, "");
    abandon(run);
}

static DbTarget all_columns(Run *run, const char *name, size_t rows)
{
    const DbTable *table = must_find_table(run->schema, name);
    DbTarget target = {
        table, {arena_new(&run->arena, int, table->column_count), table->column_count}, .rows = rows};
    for (size_t i = 0; i < table->column_count; i++)
        target.columns.at[i] = (int)i;
    return target;
}

/* `values` holds the cells of whole rows, between spaces; "-" is NULL. */
static bool try_insert(Run *run, const char *name, const char *values, GError **error)
{
    g_auto(GStrv) texts = g_strsplit(values, " ", -1);
    size_t count = g_strv_length(texts), width = must_find_table(run->schema, name)->column_count;
    DbTarget target = all_columns(run, name, count / width);
    SqlValue *cells = arena_new(&run->arena, SqlValue, count);
    for (size_t i = 0; i < count; i++)
        assert_true(g_str_equal(texts[i], "-") ||
                    sql_value_parse(&target.table->columns[i % width].type, texts[i], strlen(texts[i]),
                                    &run->arena, &cells[i]));
    return load_rows(run->load, &target, cells, target.rows, error);
}

static void insert(Run *run, const char *name, const char *values)
{
    g_autoptr(GError) error = NULL;
    try_insert(run, name, values, &error);
    assert_no_error(error);
}

static void assert_rejected(Run *run, const char *name, const char *values, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_false(try_insert(run, name, values, &error));
    assert_true(error_is(error, ERROR_REJECTED));
    assert_contains(error->message, cause);
}

enum { SAMPLE_ROWS = 60, SAMPLE_WIDTH = 10 };

static void draw_sample(SqlValue *row, int64_t id, uint64_t *seed, Arena *arena)
{
    static const char *const pieces[] = {"a",   "\\",      "\n", "\r", "\t", "'", "\"",
                                         "\\N", "\n\\.\n", "é",  "$$", ":x", ";"};
    const char *text = "";
    for (uint64_t n = random_next(seed) % 5; n > 0; n--)
        text = arena_printf(arena, "%s%s", text, pieces[random_next(seed) % G_N_ELEMENTS(pieces)]);
    uint64_t bits = random_next(seed);
    int64_t number = (int64_t)(bits % 2000000000) - 1000000000;
    SqlValue values[SAMPLE_WIDTH] = {sql_int(id),
                                     sql_text(text),
                                     sql_bytes(SQL_BLOB, arena_copy(arena, &bits, sizeof bits), bits % 9),
                                     sql_decimal(number, 3),
                                     sql_decimal(number, 2),
                                     sql_real((double)number / 8),
                                     sql_counted(SQL_BOOL, number & 1),
                                     sql_counted(SQL_TIMESTAMP, number * 1000003),
                                     sql_counted(SQL_DATE, number % 50000),
                                     sql_counted(SQL_INTERVAL, number * 1001)};
    for (int i = 0; i < SAMPLE_WIDTH; i++)
        row[i] = i && random_next(seed) % 8 == 0 ? sql_null() : values[i];
}

static void compare_row(const SqlValue *row, size_t count, void *data)
{
    const SqlValue **expected = data;
    for (size_t i = 0; i < count; i++, (*expected)++) {
        /* A float may come back as a decimal. */
        assert_true(row[i].kind == (*expected)->kind || (*expected)->kind == SQL_REAL);
        assert_int_equal(sql_value_compare(&row[i], *expected), 0);
    }
}

static void values_come_back_as_they_went_in(void **state)
{
    g_autofree char *url = test_postgres_database(
        *state,
        "CREATE TABLE \"a $dbassay$ 'b\\\" (id serial, t text, b bytea, n numeric(12, 3), m money, f float8,"
        " y bool, s timestamptz, d date, i interval); ALTER DATABASE :DBNAME SET TimeZone = 'Asia/Tokyo';"
        "ALTER DATABASE :DBNAME SET standard_conforming_strings = off");
    uint64_t seed = 1;
    for (int scripted = 0; scripted < 2; scripted++) {
        Run *run = start(url, "postgres", scripted, MANY, (DbLoadSpec){0});
        SqlValue cells[SAMPLE_ROWS][SAMPLE_WIDTH];
        for (int row = 0; row < SAMPLE_ROWS; row++)
            draw_sample(cells[row], row, &seed, &run->arena);
        /* A third goes in by COPY, a third by INSERT, and a third is then changed by UPDATE. */
        enum { THIRD = SAMPLE_ROWS / 3 };
        DbTarget many = all_columns(run, "a $dbassay$ 'b\\", SAMPLE_ROWS), one = many, change = many;
        one.rows = 1;
        change.key = (DbColumnList){change.columns.at++, 1};
        change.columns.count--;
        assert_true(load_rows(run->load, &many, cells[0], SAMPLE_ROWS - THIRD, NULL));
        for (int row = 0; row < THIRD; row++) {
            assert_true(load_rows(run->load, &one, cells[SAMPLE_ROWS - THIRD + row], 1, NULL));
            draw_sample(cells[row], row, &seed, &run->arena);
        }
        assert_true(load_rows(run->load, &change, cells[0], THIRD, NULL));
        g_autofree char *query = g_strdup_printf(
            "WITH r AS (DELETE FROM %s RETURNING *) SELECT * FROM r ORDER BY id", many.table->sql_name);
        g_auto(Arena) arena = run->arena;
        run->arena = (Arena){0};
        commit(run);
        g_autoptr(Db) db = must_open(url, DB_WRITE);
        const SqlValue *expected = cells[0];
        assert_true(db_query(db, query, compare_row, &expected, NULL));
        assert_ptr_equal(expected, cells + SAMPLE_ROWS);
    }
}

static const char ornate_schema[] =
    "CREATE TABLE parent (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY WITH (fillfactor = 70), code text "
    "NOT NULL,"
    " CONSTRAINT one_code UNIQUE (code) INCLUDE (id) DEFERRABLE INITIALLY DEFERRED);"
    "CREATE TABLE child (id int PRIMARY KEY, parent int CONSTRAINT \"Up's\" REFERENCES parent ON DELETE "
    "CASCADE"
    " DEFERRABLE, other int); ALTER TABLE child ADD FOREIGN KEY (other) REFERENCES child NOT VALID;"
    "CREATE UNIQUE INDEX lowered ON parent (lower(code) DESC NULLS LAST) WHERE id > 0;"
    "CREATE INDEX counted ON child ((id + 1)); ALTER INDEX counted ALTER 1 SET STATISTICS 7;"
    "CREATE TABLE viewed (id int PRIMARY KEY, a int); CREATE VIEW v AS SELECT id, a FROM viewed GROUP BY id;"
    "COMMENT ON CONSTRAINT \"Up's\" ON child IS 'it''s \\'; COMMENT ON INDEX lowered IS 'x';"
    "COMMENT ON CONSTRAINT parent_pkey ON parent IS 'y'; COMMENT ON INDEX parent_pkey IS 'z';"
    "ALTER TABLE parent CLUSTER ON parent_pkey, REPLICA IDENTITY USING INDEX parent_pkey;";

static void bulk_loading_leaves_the_catalog_as_it_was(void **state)
{
    for (int scripted = 0; scripted < 2; scripted++) {
        g_autofree char *url = test_postgres_database(*state, ornate_schema);
        g_autofree char *before = test_postgres_catalog(url);
        g_free(
            test_postgres_psql(url, "CREATE MATERIALIZED VIEW old AS SELECT indexrelid::int8 FROM pg_index"));
        Run *run = start(url, "postgres", scripted, MANY, (DbLoadSpec){0});
        insert(run, "parent", "1 a 2 b");
        insert(run, "child", "1 2 - 2 1 1");
        commit(run);
        assert_psql(url,
                    "SELECT indexrelid::regclass::text FROM pg_index WHERE indexrelid::int8 NOT IN (TABLE "
                    "old) ORDER BY 1;"
                    "DROP MATERIALIZED VIEW old; INSERT INTO parent (code) VALUES ('c') RETURNING id",
                    "lowered\none_code\nparent_pkey\n3");
        g_autofree char *after = test_postgres_catalog(url);
        assert_string_equal(after, before);
    }
}

static void bulk_loading_still_checks_keys(void **state)
{
    g_autofree char *url = test_postgres_database(*state, ornate_schema);
    Run *run = start(url, "postgres", false, MANY, (DbLoadSpec){0});
    insert(run, "child", "1 7 - 2 7 -");
    g_autoptr(GError) error = NULL;
    assert_false(run->load->finish(run->load, &error));
    assert_contains(error->message, "Up's");
    abandon(run);

    /* Without ownership, it loads row by row. */
    g_free(
        test_postgres_psql(url, "CREATE ROLE writer LOGIN; GRANT SELECT, INSERT ON parent, child TO writer"));
    run = start(url, "writer", false, MANY, (DbLoadSpec){0});
    assert_rejected(run, "child", "1 7 - 2 7 -", "Up's");
    insert(run, "child", "1 - - 2 - 1");
    commit(run);
    assert_psql(url, "SELECT count(*) FROM child", "2");
}

static void a_rejected_sink_leaves_nothing(void **state)
{
    g_autofree char *url =
        test_postgres_database(*state, "CREATE TABLE p (id serial PRIMARY KEY, t text); CREATE TABLE c (p "
                                       "int REFERENCES p INITIALLY DEFERRED)");
    Run *run = start(url, "postgres", false, 10, (DbLoadSpec){.cautious = true});
    insert(run, "p", "5 a");
    assert_query(run->db, "SELECT last_value FROM p_id_seq", "5");
    assert_rejected(run, "p", "6 a 5 b", "p_pkey");
    assert_rejected(run, "p", "6 \xff", "encoding");
    assert_rejected(run, "c", "6", "c_p_fkey");
    assert_false(db_execute(run->db, "SELECT 1 / 0", NULL));
    for (size_t rows = 1; rows <= 2; rows++) {
        DbTarget target = all_columns(run, "p", rows);
        SqlValue cells[] = {sql_int(7), sql_bytes(SQL_TEXT, "a\0b", 3), sql_int(8), sql_null()};
        assert_false(load_rows(run->load, &target, cells, rows, NULL));
        DbSink *sink = run->load->open(run->load, &target, NULL);
        g_autoptr(GString) block = g_string_new(NULL);
        sink->encode(sink, cells + 2, 1, block);
        assert_true(sink->write(sink, block->str, block->len, NULL) && sink->close(sink, false, NULL));
    }
    insert(run, "c", "5 5");
    commit(run);
    assert_psql(url, "SELECT id FROM p; SELECT count(*) FROM c", "5\n2");
}

static void sequences_only_move_forward(void **state)
{
    g_autofree char *url = test_postgres_database(
        *state,
        "CREATE SEQUENCE high START 100; CREATE SEQUENCE down INCREMENT -1; CREATE TABLE t (found serial,"
        " b int DEFAULT nextval('high'), c int DEFAULT nextval('down'))");
    Run *run = start(url, "postgres", false, 2, (DbLoadSpec){.cautious = true, .rehearsal = true});
    insert(run, "t", "900 900 -900");
    assert_true(run->load->finish(run->load, NULL));
    abandon(run);
    run = start(url, "postgres", true, 2, (DbLoadSpec){0});
    insert(run, "t", "1 7 -3 0 8 -9");
    commit(run);
    assert_psql(url, "INSERT INTO t DEFAULT VALUES RETURNING *", "2|100|-10");
}

static void cycles_need_no_privilege(void **state)
{
    g_autofree char *url =
        test_postgres_database(*state, "CREATE TABLE a (id int PRIMARY KEY, b int NOT NULL); CREATE TABLE b "
                                       "(id int PRIMARY KEY, a int NOT NULL REFERENCES a);"
                                       "ALTER TABLE a ADD CONSTRAINT back FOREIGN KEY (b) REFERENCES b;"
                                       "CREATE ROLE cyclist LOGIN; GRANT SELECT, INSERT ON a, b TO cyclist");
    for (int way = 0; way < 8; way++) {
        bool scripted = way & 1, bulk = way & 2;
        if (way == 4)
            g_free(test_postgres_psql(url, "ALTER TABLE a ALTER CONSTRAINT back DEFERRABLE"));
        Run *run = start(url, bulk ? "postgres" : "cyclist", scripted, bulk ? MANY : 2,
                         (DbLoadSpec){.cautious = !bulk});
        if (!scripted && !bulk) {
            assert_true(run->load->begin_cycle(run->load, NULL));
            insert(run, "a", "9 9");
            g_autoptr(GError) error = NULL;
            assert_false(run->load->end_cycle(run->load, true, &error));
            assert_true(error_is(error, ERROR_REJECTED) && run->load->end_cycle(run->load, false, NULL));
        }
        assert_true(run->load->begin_cycle(run->load, NULL));
        insert(run, "a", "1 2 2 1");
        insert(run, "b", "1 1");
        insert(run, "b", "2 2");
        assert_true(run->load->end_cycle(run->load, true, NULL));
        commit(run);
        assert_psql(url, "SELECT count(*) FROM a, b; TRUNCATE a, b", "4");
    }
}

static const char reactive_schema[] =
    "CREATE SCHEMA app; SET search_path = app; CREATE TABLE tag (id int PRIMARY KEY);"
    "CREATE TABLE meta (tag int REFERENCES tag ON DELETE CASCADE INITIALLY DEFERRED); CREATE TABLE aside (id "
    "int);"
    "CREATE FUNCTION add_meta() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO meta VALUES (NEW.id); "
    "RETURN NEW; END';"
    "CREATE FUNCTION prune() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM tag WHERE id = 2; RETURN "
    "NULL; END';"
    "CREATE TRIGGER first BEFORE INSERT ON tag FOR EACH ROW EXECUTE FUNCTION add_meta();"
    "CREATE CONSTRAINT TRIGGER last AFTER INSERT ON tag INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION "
    "prune();"
    "CREATE RULE divert AS ON INSERT TO tag WHERE NEW.id < 0 DO INSTEAD INSERT INTO aside VALUES (NEW.id);"
    "CREATE TABLE parted (id int) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF parted FOR VALUES IN "
    "(1);"
    "CREATE TABLE rest PARTITION OF parted DEFAULT;"
    "CREATE TRIGGER spread AFTER INSERT ON parted FOR EACH ROW EXECUTE FUNCTION add_meta();"
    "ALTER TABLE tag ENABLE ALWAYS TRIGGER first; ALTER TABLE rest DISABLE TRIGGER spread;";
static const char reactive_counts[] = "SELECT (SELECT count(*) FROM app.tag), (SELECT count(*) FROM "
                                      "app.meta), (SELECT count(*) FROM app.aside)";

static void triggers_and_rules_fire_unless_switched_off(void **state)
{
    for (int way = 0; way < 4; way++) {
        bool scripted = way & 1, silent = way & 2;
        g_autofree char *url = test_postgres_database(*state, reactive_schema);
        g_autofree char *before = test_postgres_catalog(url);
        Run *run =
            start(url, "postgres", scripted, 3, (DbLoadSpec){.cautious = !silent, .no_triggers = silent});
        insert(run, "app.tag", "1 2 -1");
        insert(run, "app.parted", "1 5");
        if (!scripted)
            assert_query(run->db, reactive_counts, silent ? "3|0|0" : "2|3|1");
        commit(run);
        assert_psql(url, reactive_counts, silent ? "3|0|0" : "1|2|1");
        g_autofree char *after = test_postgres_catalog(url);
        assert_string_equal(after, before);
    }
}

static void row_security_holds(void **state)
{
    g_autofree char *url =
        test_postgres_database(*state, "CREATE TABLE t (a int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; "
                                       "CREATE POLICY small ON t USING (a < 5);"
                                       "CREATE TRIGGER same BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION "
                                       "suppress_redundant_updates_trigger();"
                                       "CREATE ROLE tenant LOGIN; GRANT SELECT, INSERT ON t TO tenant");
    Run *run = start(url, "tenant", false, 3, (DbLoadSpec){.cautious = true});
    assert_rejected(run, "t", "1 7", "row-level security");
    insert(run, "t", "1 2");
    DbLoadSpec silent = run->spec;
    silent.no_triggers = true;
    g_autoptr(GError) error = NULL;
    assert_null(db_load_into(run->db, &silent, &error));
    assert_contains(error->message, "--no-triggers");
    commit(run);
    assert_psql(url, "SELECT sum(a) FROM t", "3");
}

static void deletes_through_cycles_and_can_go_back(void **state)
{
    g_autofree char *url = test_postgres_database(
        *state,
        "CREATE TABLE a (id int PRIMARY KEY, b int); CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a);"
        "CREATE TABLE c (a int REFERENCES a); CREATE TABLE heir () INHERITS (c); INSERT INTO heir VALUES (1);"
        "INSERT INTO a VALUES (1, 1), (2, NULL); INSERT INTO b VALUES (1, 1); INSERT INTO c VALUES (1);"
        "ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b ON DELETE RESTRICT;"
        "CREATE ROLE sweeper LOGIN; GRANT SELECT, DELETE ON a, b, c TO sweeper");
    const char *counts =
        "SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), (SELECT count(*) FROM c)";
    for (int way = 0; way < 4; way++) {
        Run *run = start(url, way & 1 ? "sweeper" : "postgres", false, 0, (DbLoadSpec){0});
        const DbTable *tables[] = {must_find_table(run->schema, "c"), must_find_table(run->schema, "b"),
                                   must_find_table(run->schema, "a")};
        const char *conditions[] = {NULL, NULL, way & 2 ? "id <> 2" : NULL};
        g_autoptr(GError) error = NULL;
        db_postgres_engine.delete_rows(run->db, tables, conditions, 3, &error);
        assert_no_error(error);
        assert_query(run->db, counts, way & 2 ? "1|0|1" : "0|0|1");
        abandon(run);
        assert_psql(url, counts, "2|1|2");
    }
}

static void a_lost_connection_is_a_failure(void **state)
{
    g_autofree char *url = test_postgres_database(*state, ornate_schema);
    g_autofree char *before = test_postgres_catalog(url);
    Run *run = start(url, "postgres", false, MANY, (DbLoadSpec){0});
    insert(run, "parent", "1 a 2 b");
    assert_false(db_execute(run->db, "SELECT pg_terminate_backend(pg_backend_pid())", NULL));
    g_autoptr(GError) error = NULL;
    assert_false(try_insert(run, "parent", "3 c 4 d", &error));
    assert_true(error_is(error, ERROR_FAILURE));
    abandon(run);
    assert_psql(url, "SELECT count(*) FROM parent", "0");
    g_autofree char *after = test_postgres_catalog(url);
    assert_string_equal(after, before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back_as_they_went_in),
        cmocka_unit_test(bulk_loading_leaves_the_catalog_as_it_was),
        cmocka_unit_test(bulk_loading_still_checks_keys),
        cmocka_unit_test(a_rejected_sink_leaves_nothing),
        cmocka_unit_test(sequences_only_move_forward),
        cmocka_unit_test(cycles_need_no_privilege),
        cmocka_unit_test(triggers_and_rules_fire_unless_switched_off),
        cmocka_unit_test(row_security_holds),
        cmocka_unit_test(deletes_through_cycles_and_can_go_back),
        cmocka_unit_test(a_lost_connection_is_a_failure),
    };
    return cmocka_run_group_tests(tests, test_postgres_start, test_postgres_stop);
}
