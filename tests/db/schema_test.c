#include "db/statements.h"
#include "support/database.h"

static void finds_tables_by_any_unambiguous_name(G_GNUC_UNUSED void **state)
{
    g_autoptr(DbSchema) schema = db_schema_new(SQL_POSTGRES);
    DbTable *users = db_schema_add_table(schema, "public", "users");
    DbTable *auth_users = db_schema_add_table(schema, "auth", "users");
    DbTable *orders = db_schema_add_table(schema, "sales", "Orders");
    db_schema_add_table(schema, "auth", "log");
    db_schema_add_table(schema, "sales", "log");
    db_schema_finish(schema);
    assert_int_equal(auth_users->index, 1);
    assert_string_equal(orders->sql_rows, "ONLY \"sales\".\"Orders\"");
    assert_ptr_equal(must_find_table(schema, "users"), users);
    assert_ptr_equal(must_find_table(schema, "public.users"), users);
    assert_ptr_equal(must_find_table(schema, "auth.users"), auth_users);
    assert_ptr_equal(must_find_table(schema, "orders"), orders);

    g_autoptr(GError) ambiguous = NULL, misspelt = NULL;
    assert_null(db_schema_find(schema, "log", &ambiguous));
    assert_contains(ambiguous->message, "\"auth.log\" or \"sales.log\"");
    assert_null(db_schema_find(schema, "usres", &misspelt));
    assert_contains(misspelt->message, "did you mean \"users\"");
}

static void marks_bookkeeping_tables(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *table;
        bool bookkeeping;
    } cases[] = {{"schema_migrations (version)", true},
                 {"__EFMigrationsHistory (a)", true},
                 {"migrations (batch, id, migration)", true},
                 {"migrations (id, bird, departed_on)", false},
                 {"migrations (id, name)", false},
                 {"alembic_version_audit (version_num)", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *sql = g_strconcat("CREATE TABLE ", cases[i].table, NULL);
        g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, sql);
        g_autoptr(DbSchema) schema = must_read_schema(db);
        assert_int_equal(((DbTable *)schema->tables->pdata[0])->bookkeeping, cases[i].bookkeeping);
    }
}

static void binds_computed_columns_in_any_order(G_GNUC_UNUSED void **state)
{
    g_autoptr(Db) db =
        open_scratch_with(SQL_SQLITE, "CREATE TABLE t (c AS (b + 1), b AS (a * 2), a INT, CHECK (c = 7))");
    g_autoptr(DbSchema) schema = must_read_schema(db);
    const DbCheck *check = must_find_table(schema, "t")->checks->pdata[0];
    SqlValue row[] = {sql_null(), sql_null(), sql_int(3)};
    assert_int_equal(sql_eval_truth(check->expr, &(SqlEvalContext){row, 0, &schema->arena}), SQL_TRUE);
}

static void assert_statements(SqlDialect dialect, size_t columns, size_t keys, const char *expected)
{
    g_autoptr(DbSchema) schema = db_schema_new(dialect);
    DbTable *table = db_schema_add_table(schema, NULL, "t");
    table->columns = (DbColumn[]){
        {.name = "id", .identity_always = dialect == SQL_POSTGRES}, {.name = "a"}, {.name = "b"}};
    table->column_count = 3;
    SqlValue cells[] = {sql_int(1),           sql_text("x"),    sql_counted(SQL_DATE, 1),
                        sql_decimal(-250, 2), sql_text("it's"), sql_null()};
    cells[1].plain = true;
    DbTarget target = {.table = table, .columns = {(int[]){0, 1, 2}, columns}, .key = {(int[]){2}, keys}};
    g_autoptr(GString) out = g_string_new(NULL);
    db_append_statements(out, dialect, &target, cells, 2);
    assert_string_equal(out->str, expected);
}

static void writes_statements(G_GNUC_UNUSED void **state)
{
    assert_statements(
        SQL_MYSQL, 3, 0,
        "INSERT INTO `t` (`id`, `a`, `b`) VALUES\n(1, 'x', '1970-01-02'),\n(-2.50, 'it''s', NULL);\n");
    assert_statements(SQL_POSTGRES, 1, 0,
                      "INSERT INTO \"t\" (\"id\") OVERRIDING SYSTEM VALUE VALUES\n(1),\n(-2.50);\n");
    assert_statements(SQL_MARIADB, 0, 0, "INSERT INTO `t` () VALUES\n(),\n();\n");
    assert_statements(SQL_SQLITE, 0, 0,
                      "INSERT INTO \"t\" DEFAULT VALUES;\nINSERT INTO \"t\" DEFAULT VALUES;\n");
    assert_statements(SQL_SQLITE, 2, 1,
                      "UPDATE \"t\" SET \"id\" = 1, \"a\" = 'x' WHERE \"b\" = '1970-01-02';\n"
                      "UPDATE \"t\" SET \"id\" = -2.50, \"a\" = 'it''s' WHERE \"b\" IS NULL;\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_tables_by_any_unambiguous_name),
        cmocka_unit_test(marks_bookkeeping_tables),
        cmocka_unit_test(binds_computed_columns_in_any_order),
        cmocka_unit_test(writes_statements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
