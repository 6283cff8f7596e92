#include "support/database.h"
#include "support/postgres.h"

static DbSchema *read_as(const char *url, const char *user)
{
    g_autofree char *own = test_postgres_as(url, user);
    g_autoptr(Db) db = must_open(own, DB_READ);
    return must_read_schema(db);
}

static DbSchema *schema_of(void **state, const char *sql)
{
    g_autofree char *url = test_postgres_database(*state, sql);
    return read_as(url, "postgres");
}

static const DbColumn *column(const DbTable *table, const char *name)
{
    const DbColumn *found = db_table_find(table, name, NULL);
    assert_non_null(found);
    return found;
}

/* Keys, foreign keys, checks and triggers all start with their name. */
static const void *named(const GPtrArray *list, const char *name)
{
    for (guint i = 0; i < list->len; i++)
        if (g_str_equal(*(const char **)list->pdata[i], name))
            return list->pdata[i];
    fail_msg("nothing is named %s", name);
    abort();
}

static void reads_types(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state,
        "CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('ok', 'glad');"
        "ALTER TYPE mood ADD VALUE 'sad' BEFORE 'ok'; CREATE TYPE pair AS (a int2, b varchar(3));"
        "CREATE COLLATION loose (provider = icu, locale = '@colStrength=secondary', deterministic = false);"
        "CREATE TABLE t (gone int, small int2, price numeric(7, 2), code char(3), at timestamptz(3), m mood,"
        " tags varchar(5)[], span daterange, p pair, ci citext, lo text COLLATE loose, c text COLLATE \"C\","
        " flags bit(4), ip inet, cash money, pt point, f float4); ALTER TABLE t DROP gone;");
    const DbTable *t = must_find_table(schema, "t");
    assert_int_equal(t->column_count, 16);
    assert_int_equal(column(t, "small")->type.max, 32767);
    assert_int_equal(column(t, "price")->type.precision, 7);
    assert_int_equal(column(t, "price")->type.scale, 2);
    assert_true(column(t, "code")->type.padded && column(t, "code")->type.length == 3);
    assert_true(column(t, "at")->type.with_zone && column(t, "at")->type.precision == 3);
    assert_int_equal(column(t, "m")->type.label_count, 3);
    assert_string_equal(column(t, "m")->type.labels[0], "sad");
    assert_int_equal(column(t, "tags")->type.element->length, 5);
    assert_int_equal(column(t, "span")->type.kind, SQL_TYPE_RANGE);
    assert_int_equal(column(t, "span")->type.element->kind, SQL_TYPE_DATE);
    assert_int_equal(column(t, "p")->type.field_count, 2);
    assert_int_equal(column(t, "p")->type.fields[1]->length, 3);
    assert_true(column(t, "ci")->type.ignores_case && column(t, "ci")->type.kind == SQL_TYPE_TEXT);
    assert_true(column(t, "lo")->type.ignores_case && !column(t, "lo")->type.sorts_by_bytes);
    assert_true(column(t, "c")->type.sorts_by_bytes);
    assert_true(column(t, "flags")->type.kind == SQL_TYPE_BITS && column(t, "flags")->type.length == 4);
    assert_string_equal(column(t, "ip")->type.name, "inet");
    assert_int_equal(column(t, "cash")->type.scale, 2);
    assert_int_equal(column(t, "pt")->type.kind, SQL_TYPE_OTHER);
    assert_int_equal(column(t, "f")->type.precision, 24);
}

static void unfolds_domains(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state,
        "CREATE DOMAIN word AS varchar(8) NOT NULL DEFAULT 'x' CONSTRAINT some_text CHECK (VALUE <> 'VALUE');"
        "CREATE DOMAIN short AS word CONSTRAINT brief CHECK (length(VALUE) < 4);"
        "CREATE DOMAIN score AS int CONSTRAINT positive CHECK (VALUE > 0);"
        "CREATE TABLE t (\"My Word\" short, scores score[])");
    const DbTable *t = must_find_table(schema, "t");
    assert_true(t->columns[0].not_null && t->columns[0].type.length == 8);
    assert_contains(t->columns[0].default_text, "'x'");
    assert_string_equal(((const DbCheck *)named(t->checks, "some_text"))->text,
                        "((\"My Word\")::text <> 'VALUE'::text)");
    assert_non_null(((const DbCheck *)named(t->checks, "brief"))->expr);
    assert_int_equal(t->columns[1].type.element->kind, SQL_TYPE_INTEGER);
    assert_contains(((const DbCheck *)named(t->checks, "positive"))->text, "unnest(\"scores\")");
}

static void finds_sequences_and_generated_columns(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state, "CREATE SCHEMA app; CREATE SEQUENCE app.loose; CREATE TABLE app.t (a serial,"
               " b int GENERATED ALWAYS AS IDENTITY, c bigint DEFAULT nextval('app.loose'),"
               " d int DEFAULT nextval('app.loose'::text), e text DEFAULT 'N' || nextval('app.loose'),"
               " f int GENERATED ALWAYS AS (a * 2) STORED)");
    const DbTable *t = must_find_table(schema, "app.t");
    assert_string_equal(column(t, "a")->sequence, "\"app\".\"t_a_seq\"");
    assert_true(column(t, "b")->serial && column(t, "b")->identity_always && !column(t, "b")->engine_fills);
    assert_string_equal(column(t, "c")->sequence, "\"app\".\"loose\"");
    assert_string_equal(column(t, "d")->sequence, "\"app\".\"loose\"");
    assert_false(column(t, "e")->serial);
    assert_string_equal(column(t, "f")->generated_text, "(a * 2)");
    assert_null(column(t, "f")->default_text);
}

static void reads_keys(void **state)
{
    g_autofree char *url = test_postgres_database(
        *state,
        "CREATE EXTENSION btree_gist; CREATE TABLE p (a int, b int, PRIMARY KEY (b, a));"
        "CREATE TABLE t (x int, y int, name text, span int4range, CONSTRAINT covering UNIQUE (x) INCLUDE (y),"
        " CONSTRAINT apart EXCLUDE USING gist (x WITH =, span WITH &&), CONSTRAINT up FOREIGN KEY (x, y)"
        " REFERENCES p MATCH FULL ON DELETE SET NULL DEFERRABLE); CREATE INDEX ON t (y);"
        "CREATE UNIQUE INDEX partial ON t (y, lower(name) DESC) WHERE x > 0;"
        "ALTER TABLE t ADD CONSTRAINT late CHECK (x < 9) NOT VALID; CREATE TABLE heir () INHERITS (t);"
        "SELECT current_setting('server_version_num')::int >= 150000 AS recent \\gset\n"
        "\\if :recent\nCREATE UNIQUE INDEX once ON p (a) NULLS NOT DISTINCT;\n\\endif\n");
    g_autoptr(DbSchema) schema = read_as(url, "postgres");
    const DbTable *t = must_find_table(schema, "t"), *p = must_find_table(schema, "p");
    assert_int_equal(t->keys->len, 3);
    assert_int_equal(((const DbKey *)named(t->keys, "covering"))->part_count, 1);
    const DbKey *apart = named(t->keys, "apart"), *partial = named(t->keys, "partial");
    assert_true(apart->exclusion);
    assert_string_equal(apart->parts[1].operator, "&&");
    assert_int_equal(partial->parts[0].column, 1);
    assert_string_equal(partial->parts[1].text, "lower(name)");
    assert_string_equal(partial->where_text, "(x > 0)");
    assert_false(partial->nulls_equal);
    assert_true(p->keys->len == 1 || ((const DbKey *)named(p->keys, "once"))->nulls_equal);
    assert_int_equal(db_table_primary_key(p)->parts[0].column, 1);
    const DbForeignKey *up = named(t->foreign_keys, "up");
    assert_true(up->parent == p && up->match_full && up->deferrable && up->cascades);
    assert_true(up->columns.at[0] == 0 && up->parent_columns.at[0] == 1);
    assert_string_equal(((const DbCheck *)named(must_find_table(schema, "heir")->checks, "late"))->text,
                        "(x < 9)");
}

/* The check must accept exactly the rows that the server does. */
static void assert_routes(Db *db, const DbTable *table)
{
    assert_int_equal(table->checks->len, 1);
    const DbCheck *check = table->checks->pdata[0];
    assert_true(check->routes);
    for (int k = 0; k < 40; k += 3) {
        for (int v = 0; v < 3; v++) {
            g_autofree char *row = g_strdup_printf("%d, nullif(%d, 0)", k, v);
            g_autofree char *insert =
                g_strdup_printf("INSERT INTO %s (k, v) VALUES (%s)", table->sql_name, row);
            g_autofree char *query =
                g_strdup_printf("SELECT (%s) IS NOT FALSE FROM (SELECT %s) r(k, v)", check->text, row);
            assert_query(db, query, db_execute(db, insert, NULL) ? "1" : "0");
        }
    }
}

static void unites_partitions(void **state)
{
    g_autofree char *url = test_postgres_database(
        *state,
        "CREATE TABLE r (k int, v int) PARTITION BY RANGE (k);"
        "CREATE TABLE r1 PARTITION OF r (CHECK (v > 1)) FOR VALUES FROM (1) TO (10);"
        "CREATE TABLE r2 (v int NOT NULL, k int); ALTER TABLE r ATTACH PARTITION r2 FOR VALUES FROM (10) TO "
        "(20);"
        "CREATE TABLE r3 PARTITION OF r FOR VALUES FROM (20) TO (30) PARTITION BY HASH (v);"
        "CREATE TABLE r3a PARTITION OF r3 FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
        "CREATE TABLE r3b PARTITION OF r3 FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
        "CREATE TABLE r4 PARTITION OF r FOR VALUES FROM (30) TO (35) PARTITION BY LIST (v);"
        "CREATE TABLE half (k int, v int) PARTITION BY HASH (k);"
        "CREATE TABLE half0 PARTITION OF half FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
        "CREATE TABLE bare (k int) PARTITION BY LIST (k);"
        "CREATE TABLE whole (k int, v int) PARTITION BY LIST (k);"
        "CREATE TABLE w1 PARTITION OF whole (UNIQUE (v)) FOR VALUES IN (1);"
        "CREATE TABLE w2 PARTITION OF whole (UNIQUE (v)) DEFAULT; CREATE TABLE owner (id int PRIMARY KEY);"
        "ALTER TABLE w1 ADD FOREIGN KEY (v) REFERENCES owner; ALTER TABLE w2 ADD FOREIGN KEY (v) REFERENCES "
        "owner;"
        "CREATE TABLE child (v int REFERENCES w1 (v))");
    g_autoptr(Db) db = must_open(url, DB_WRITE);
    g_autoptr(DbSchema) schema = must_read_schema(db);
    assert_int_equal(schema->tables->len, 6);
    const DbTable *ranged = must_find_table(schema, "r"), *whole = must_find_table(schema, "whole");
    assert_routes(db, ranged);
    assert_null(strstr(((const DbCheck *)ranged->checks->pdata[0])->text, "hash"));
    assert_routes(db, must_find_table(schema, "half"));
    assert_contains(must_find_table(schema, "bare")->unfillable, "PARTITION OF \"public\".\"bare\"");
    assert_string_equal(whole->sql_rows, whole->sql_name);
    assert_true(whole->checks->len == 0 && whole->keys->len == 1 && whole->foreign_keys->len == 1);
    const DbTable *child = must_find_table(schema, "child");
    assert_ptr_equal(((const DbForeignKey *)child->foreign_keys->pdata[0])->parent, whole);
    assert_contains(((const DbCheck *)child->checks->pdata[0])->text, "FROM w1");
}

static void reads_triggers_rules_and_sources(void **state)
{
    g_autoptr(DbSchema) schema = schema_of(
        state,
        "CREATE TABLE t (a int); CREATE TABLE log (a int); CREATE VIEW v AS SELECT a FROM t;"
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';"
        "CREATE TRIGGER early BEFORE INSERT OR UPDATE ON t FOR EACH ROW WHEN (NEW.a > 1) EXECUTE FUNCTION "
        "f();"
        "CREATE CONSTRAINT TRIGGER late AFTER DELETE ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION "
        "f();"
        "CREATE TRIGGER idle AFTER INSERT ON t EXECUTE FUNCTION f(); ALTER TABLE t DISABLE TRIGGER idle;"
        "CREATE RULE aside AS ON INSERT TO t WHERE NEW.a < 0 DO INSTEAD INSERT INTO log VALUES (NEW.a);"
        "CREATE RULE along AS ON DELETE TO t DO ALSO DELETE FROM log WHERE a = OLD.a");
    const DbTable *t = must_find_table(schema, "t");
    assert_int_equal(t->triggers->len, 4);
    const DbTrigger *early = named(t->triggers, "early"), *late = named(t->triggers, "late");
    assert_int_equal(early->events, DB_ON_INSERT | DB_ON_UPDATE);
    assert_string_equal(early->when, "(new.a > 1)");
    assert_string_equal(early->body, "BEGIN RETURN NEW; END");
    assert_true(late->deferred && late->events == DB_ON_DELETE);
    const DbTrigger *aside = named(t->triggers, "rule aside"), *along = named(t->triggers, "rule along");
    assert_string_equal(aside->when, "(new.a < 0)");
    assert_true(aside->events == DB_ON_INSERT && g_str_has_prefix(aside->body, "INSERT INTO log"));
    assert_true(along->events == DB_ON_DELETE && !along->when &&
                g_str_has_prefix(along->body, "DELETE FROM log"));
    assert_string_equal(g_hash_table_lookup(schema->routines, "f"), early->body);
    assert_contains(g_hash_table_lookup(schema->views, "v"), "FROM t");
}

static void knows_what_a_plain_user_may_do(void **state)
{
    g_autofree char *url = test_postgres_database(
        *state, "CREATE ROLE app LOGIN; CREATE SCHEMA hidden; CREATE TABLE hidden.t (id serial);"
                "CREATE TABLE closed (a int); CREATE TABLE drawn (id serial); CREATE TABLE stuck (id serial);"
                "CREATE TABLE free (id serial); CREATE TABLE part (a int, b int); CREATE TABLE lacking (a "
                "int, b int NOT NULL);"
                "CREATE TABLE walled (a int); CREATE TABLE fenced (a int);"
                "ALTER TABLE walled ENABLE ROW LEVEL SECURITY; ALTER TABLE fenced ENABLE ROW LEVEL SECURITY;"
                "CREATE POLICY small ON fenced TO app USING (a < 5);"
                "GRANT SELECT, INSERT ON drawn, stuck, free, walled, fenced TO app; GRANT SELECT, INSERT (a) "
                "ON part, lacking TO app;"
                "GRANT USAGE ON drawn_id_seq TO app; GRANT ALL ON free_id_seq TO app");
    g_autoptr(DbSchema) schema = read_as(url, "app");
    static const char *const refusals[][2] = {
        {"hidden.t", "GRANT USAGE ON SCHEMA hidden TO app"},
        {"closed", "GRANT SELECT, INSERT ON public.closed TO app"},
        {"stuck", "GRANT USAGE ON SEQUENCE \"public\".\"stuck_id_seq\" TO app"},
        {"lacking", "GRANT INSERT (\"b\") ON \"public\".\"lacking\" TO app"},
        {"walled", "row security"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        assert_contains(must_find_table(schema, refusals[i][0])->unfillable, refusals[i][1]);
    const DbTable *drawn = must_find_table(schema, "drawn"), *part = must_find_table(schema, "part");
    assert_true(!drawn->unfillable && drawn->columns[0].engine_fills);
    assert_false(must_find_table(schema, "free")->columns[0].engine_fills);
    assert_true(!part->unfillable && !part->columns[0].engine_fills && part->columns[1].engine_fills);
    const DbTable *fenced = must_find_table(schema, "fenced");
    assert_string_equal(((const DbTrigger *)named(fenced->triggers, "row security"))->body, "");
    assert_contains(((const DbCheck *)named(fenced->checks, "row security"))->text, "a < 5");
}

static void spells_a_wide_tables_checks_as_the_server_does(void **state)
{
    static const char *const names[] = {"text",  "a",          "length", "\"B \"\"b\"",
                                        "\"C\"", "\"select\"", "c9",     "\"é\""};
    static const char *const forms[] = {"@ < #",
                                        "@ < @ || #",
                                        "# < @ || #",
                                        "length(@) > 1",
                                        "@ <> 'a ''a'' c9\n'",
                                        "@ COLLATE \"C\" > #",
                                        "t IS NOT NULL OR @ = #",
                                        "CASE @ WHEN 'x' THEN true ELSE # IN ('y', 'z') END"};
    size_t count = G_N_ELEMENTS(names);
    g_autoptr(GString) sql = g_string_new("CREATE TABLE t (CHECK (true), CHECK (1 < 2)");
    for (int i = 0; i < 200; i++)
        g_string_append_printf(sql, ", pad%d int", i);
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(sql, ", %s text", names[i]);
        for (size_t form = 0; form < G_N_ELEMENTS(forms); form++) {
            g_string_append_printf(sql, ", CHECK (%s)", forms[form]);
            g_string_replace(sql, "@", names[(i + form) % count], 0);
            g_string_replace(sql, "#", names[(3 * i + 1) % count], 0);
        }
    }
    g_autofree char *url = test_postgres_database(*state, g_string_append(sql, ")")->str);
    g_autoptr(Db) db = must_open(url, DB_READ);
    g_autoptr(DbSchema) schema = must_read_schema(db);
    const GPtrArray *checks = must_find_table(schema, "t")->checks;
    assert_int_equal(checks->len, 2 + count * G_N_ELEMENTS(forms));
    FOR_EACH(const DbCheck, check, checks) {
        g_string_printf(sql, "SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conname = '%s'",
                        check->name);
        assert_query(db, sql->str, check->text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_types),
        cmocka_unit_test(unfolds_domains),
        cmocka_unit_test(finds_sequences_and_generated_columns),
        cmocka_unit_test(reads_keys),
        cmocka_unit_test(unites_partitions),
        cmocka_unit_test(spells_a_wide_tables_checks_as_the_server_does),
        cmocka_unit_test(reads_triggers_rules_and_sources),
        cmocka_unit_test(knows_what_a_plain_user_may_do),
    };
    return cmocka_run_group_tests(tests, test_postgres_start, test_postgres_stop);
}
