#include "db/sqlite/types.h"
#include "support/database.h"

static DbSchema *read_sql(const char *sql)
{
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, sql);
    return must_read_schema(db);
}

static void reads_types_as_they_are_meant(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *declared;
        SqlTypeKind kind;
        int size, scale;
    } cases[] = {
        {"", SQL_TYPE_ANY, 0, 0},
        {"Boolean", SQL_TYPE_BOOLEAN, 0, 0},
        {"tinyint(1)", SQL_TYPE_BOOLEAN, 0, 0},
        {"UNSIGNED BIG INT", SQL_TYPE_INTEGER, 0, 0},
        {"NUMERIC (10, 2)", SQL_TYPE_DECIMAL, 10, 2},
        {"decimal", SQL_TYPE_DECIMAL, 0, 0},
        {"NVARCHAR(20)", SQL_TYPE_TEXT, 20, 0},
        {"BLOB SUB_TYPE TEXT", SQL_TYPE_TEXT, 0, 0},
        {"varbinary(16)", SQL_TYPE_BINARY, 16, 0},
        {"DATETIME", SQL_TYPE_TIMESTAMP, 6, 0},
        {"timestamp(3)", SQL_TYPE_TIMESTAMP, 3, 0},
        {"date", SQL_TYPE_DATE, 0, 0},
        {"time", SQL_TYPE_TIME, 6, 0},
        {"JSONB", SQL_TYPE_JSON, 0, 0},
        {"UUID", SQL_TYPE_UUID, 0, 0},
        {"DOUBLE PRECISION", SQL_TYPE_FLOAT, 53, 0},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        SqlType type = sqlite_read_type(cases[i].declared, NULL, &arena);
        assert_int_equal(type.kind, cases[i].kind);
        assert_int_equal(type.length + type.precision, cases[i].size);
        assert_int_equal(type.scale, cases[i].scale);
    }
    assert_int_equal(sqlite_read_type("SMALLINT UNSIGNED", NULL, &arena).max, 65535);
    assert_int_equal(sqlite_read_type("tinyint", NULL, &arena).min, -128);
}

static void reads_columns_and_checks(G_GNUC_UNUSED void **state)
{
    g_autoptr(DbSchema) schema = read_sql(
        "CREATE TABLE \"a (b\" ( -- CHECK (no), \n"
        " id INTEGER CONSTRAINT pk PRIMARY KEY CHECK (id > 0),\n"
        " [check] TEXT DEFAULT \"it's\" COLLATE NoCase CONSTRAINT `known` CHECK ([check] IN (',', ')') -- "
        "why\n),\n"
        " twice NUMERIC(4,1) GENERATED ALWAYS AS (CAST(id AS REAL) * 2) STORED, at DEFAULT CURRENT_DATE,\n"
        " CHECK (id <\n 9) CHECK (id <> 5));\n"
        "ALTER TABLE \"a (b\" ADD late TEXT DEFAULT NULL COLLATE NOCASE;");
    const DbTable *table = must_find_table(schema, "a (b");
    const DbColumn *columns = table->columns;
    assert_true(columns[0].serial && columns[0].not_null && !columns[1].not_null);
    assert_string_equal(columns[1].default_text, "'it''s'");
    assert_true(columns[1].type.ignores_case && !columns[3].type.ignores_case &&
                columns[4].type.ignores_case);
    assert_string_equal(columns[2].generated_text, "CAST(id AS REAL) * 2");
    assert_int_equal(columns[2].type.precision, 4);
    assert_string_equal(columns[3].default_text, "CURRENT_DATE");
    assert_null(columns[4].default_text);
    assert_null(table->unfillable);

    static const char *const names[] = {"CHECK (id < 9)", "CHECK (id <> 5)", "CHECK (id > 0)", "known"};
    assert_int_equal(table->checks->len, G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_string_equal(((DbCheck *)table->checks->pdata[i])->name, names[i]);
    assert_string_equal(((DbCheck *)table->checks->pdata[3])->text, "[check] IN (',', ')')");
}

static void reads_keys(G_GNUC_UNUSED void **state)
{
    g_autoptr(DbSchema) schema = read_sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, b ANY, UNIQUE (b, a COLLATE NOCASE)) STRICT, "
        "WITHOUT ROWID;"
        "CREATE UNIQUE INDEX live ON t (b DESC, substr(a, 1, 2) COLLATE NOCASE DESC) WHERE a <> '' /* why */;"
        "CREATE INDEX plain ON t (a); CREATE TABLE u (id INT PRIMARY KEY)");
    const DbTable *table = must_find_table(schema, "t");
    assert_false(table->columns[0].serial || must_find_table(schema, "u")->columns[0].serial);
    assert_int_equal(table->keys->len, 3);
    const DbKey *primary = table->keys->pdata[0], *pair = table->keys->pdata[1],
                *live = table->keys->pdata[2];
    assert_true(primary->primary && primary->part_count == 1);
    assert_string_equal(pair->name, "UNIQUE (b, a)");
    assert_true(!pair->parts[0].ignores_case && pair->parts[1].ignores_case && pair->part_count == 2);
    assert_true(live->parts[0].column == 2 && live->parts[1].column == -1 && live->parts[1].ignores_case);
    assert_string_equal(live->parts[1].text, "substr(a, 1, 2)");
    assert_string_equal(live->where_text, "a <> ''");
    assert_true(live->where_expr && live->parts[1].expr);
}

static void reads_foreign_keys(G_GNUC_UNUSED void **state)
{
    g_autoptr(DbSchema) schema = read_sql(
        "CREATE TABLE p (x, y, z, PRIMARY KEY (y, x));"
        "CREATE TABLE c (a CONSTRAINT k3 REFERENCES gone, b CONSTRAINT k2 REFERENCES p (Z) NOT DEFERRABLE,"
        " CONSTRAINT k1 FOREIGN KEY (B, a) REFERENCES P ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED,"
        " CONSTRAINT k4 FOREIGN KEY (a) REFERENCES p, FOREIGN KEY (a, b) REFERENCES p (x, y));"
        "ALTER TABLE c ADD d CONSTRAINT k5 REFERENCES p (none)");
    DbForeignKey **keys = (DbForeignKey **)must_find_table(schema, "c")->foreign_keys->pdata;
    assert_string_equal(keys[0]->name, "FOREIGN KEY (a, b) REFERENCES p");
    assert_false(keys[0]->mismatched || keys[0]->cascades || keys[0]->deferrable);
    assert_ptr_equal(keys[1]->parent, must_find_table(schema, "p"));
    assert_true(keys[1]->deferrable && keys[1]->cascades && !keys[1]->mismatched);
    assert_true(keys[1]->columns.at[0] == 1 && keys[1]->parent_columns.at[0] == 1 &&
                keys[1]->parent_columns.at[1] == 0);
    assert_true(keys[2]->mismatched && keys[2]->parent && !keys[2]->deferrable);
    assert_string_equal(keys[3]->parent_name, "gone");
    for (int i = 3; i <= 5; i++)
        assert_true(keys[i]->mismatched && !keys[i]->parent);
}

static void reads_triggers_and_views_but_no_virtual_tables(G_GNUC_UNUSED void **state)
{
    g_autoptr(DbSchema) schema = read_sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, begin); CREATE VIEW v (a) AS SELECT id AS a "
        "FROM t;"
        "CREATE VIRTUAL TABLE f USING fts5(a); CREATE TABLE f_notes (a);"
        "CREATE TRIGGER g BEFORE UPDATE OF id ON T FOR EACH ROW WHEN NEW.begin > 0 BEGIN SELECT 1; END;"
        "CREATE TRIGGER h INSTEAD OF INSERT ON v BEGIN SELECT 1; END;");
    assert_int_equal(schema->tables->len, 2);
    assert_string_equal(g_hash_table_lookup(schema->views, "v"), "SELECT id AS a FROM t");
    const DbTrigger *trigger = must_find_table(schema, "t")->triggers->pdata[0];
    assert_int_equal(trigger->events, DB_ON_UPDATE);
    assert_string_equal(trigger->when, "NEW.begin > 0");
    assert_string_equal(trigger->body, "BEGIN SELECT 1; END");
}

static void names_what_only_the_application_has(G_GNUC_UNUSED void **state)
{
    g_autoptr(DbSchema) schema = read_sql(
        "CREATE TABLE triggered (a); CREATE TRIGGER g AFTER INSERT ON triggered BEGIN SELECT "
        "title_sort(NEW.a); END;"
        "CREATE TABLE checked (a CHECK (is_isbn(a))); CREATE TABLE sorted (a UNIQUE COLLATE unicase);"
        "CREATE TABLE matched (a CHECK (a REGEXP '^x'))");
    const DbTable *triggered = must_find_table(schema, "triggered"),
                  *checked = must_find_table(schema, "checked");
    assert_contains(triggered->unfillable, "title_sort); --no-triggers");
    assert_true(triggered->unfillable_by_trigger && !checked->unfillable_by_trigger);
    assert_contains(checked->unfillable, "is_isbn");
    assert_contains(must_find_table(schema, "sorted")->unfillable, "unicase");
    assert_null(must_find_table(schema, "matched")->unfillable);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_types_as_they_are_meant),
        cmocka_unit_test(reads_columns_and_checks),
        cmocka_unit_test(reads_keys),
        cmocka_unit_test(reads_foreign_keys),
        cmocka_unit_test(reads_triggers_and_views_but_no_virtual_tables),
        cmocka_unit_test(names_what_only_the_application_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
