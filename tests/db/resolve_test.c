#include "db/resolve.h"
#include "support/database.h"

static int read_schema(void **state)
{
    g_autoptr(Db) db = open_scratch_with(
        SQL_SQLITE, "CREATE TABLE p (id INTEGER PRIMARY KEY NOT NULL, name TEXT NOT NULL, born DATE);"
                    "CREATE TABLE c (id INT NOT NULL, p_id INT NOT NULL, price DECIMAL(5,2) NOT NULL);"
                    "CREATE VIEW v AS SELECT name AS label FROM p WHERE born IS NULL;");
    *state = must_read_schema(db);
    return 0;
}

static int free_schema(void **state)
{
    db_schema_free(*state);
    return 0;
}

static const DbResolved *resolve(const DbSchema *schema, const char *text, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    const SqlStatement *statement = sql_parse_statement(SQL_SQLITE, text, arena, &error);
    assert_no_error(error);
    return db_resolve(schema, statement, arena);
}

static void append_field(GString *out, const DbField *field, bool with_null)
{
    g_string_append(out, out->len ? " " : "");
    if (field->column)
        g_string_append_printf(out, "%s.%s", field->table->name, field->column->name);
    else
        g_string_append(out, field->type ? field->type->name : "-");
    g_string_append(out, with_null && field->nullable ? "?" : "");
}

static void follows_results_to_their_columns(void **state)
{
    static const char *const cases[][2] = {
        {"SELECT x.NAME, price, born FROM p x JOIN c ON p_id = x.id", "p.name c.price p.born?"},
        {"SELECT name, price, coalesce(price, 0) FROM p LEFT JOIN c ON p_id = p.id",
         "p.name c.price? decimal"},
        {"SELECT id, name FROM p RIGHT JOIN c USING (id)", "c.id p.name?"},
        {"SELECT * FROM p JOIN c USING (id)", "p.id p.name p.born? c.p_id c.price"},
        {"WITH c(a, n) AS (SELECT name, count(*) FROM p) SELECT a, n FROM (SELECT * FROM c)",
         "p.name bigint"},
        {"SELECT label FROM v", "p.name"},
        {"SELECT name FROM p UNION SELECT NULL", "text?"},
        {"WITH r(n) AS (SELECT id FROM p UNION SELECT n + 1 FROM r) SELECT n FROM r", "integer"},
        {"SELECT value, nothing FROM json_each('[]')", "-? -?"},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const DbResolved *resolved = resolve(*state, cases[i][0], &arena);
        g_autoptr(GString) out = g_string_new(NULL);
        for (guint r = 0; r < resolved->results->len; r++)
            append_field(out, resolved->results->pdata[r], true);
        assert_string_equal(out->str, cases[i][1]);
    }
}

static void types_parameters(void **state)
{
    static const char *const cases[][2] = {
        {"SELECT 1 FROM p WHERE id = ? + 1 AND born BETWEEN ? AND ? LIMIT ?", "p.id p.born p.born bigint"},
        {"SELECT 1 FROM p WHERE EXISTS (SELECT 1 FROM c WHERE id IN (?, ?) AND name LIKE ? || '%')",
         "c.id c.id p.name"},
        {"SELECT 1 FROM c WHERE (id, price) > (?, ?) GROUP BY id HAVING count(*) > ?", "c.id c.price bigint"},
        {"INSERT INTO c (price, id) VALUES (?, ?), (1, ?) ON CONFLICT DO UPDATE SET p_id = ?",
         "c.price c.id c.id c.p_id"},
        {"UPDATE p SET (name, born) = (:a, :b) WHERE :c IN (SELECT price FROM c) OR :d IS NULL",
         "p.name p.born c.price -"},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const DbResolved *resolved = resolve(*state, cases[i][0], &arena);
        g_autoptr(GString) out = g_string_new(NULL);
        for (size_t p = 0; p < resolved->parameters->count; p++)
            append_field(out, &resolved->parameter_fields[p], false);
        assert_string_equal(out->str, cases[i][1]);
    }
}

static void assert_uses(const GPtrArray *uses, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < uses->len; i++) {
        const DbTableUse *use = uses->pdata[i];
        g_string_append_printf(out, "%s:", use->table->name);
        for (size_t c = 0; c < use->table->column_count; c++)
            g_string_append_c(out, use->columns[c] ? 'x' : '.');
    }
    assert_string_equal(out->str, expected);
}

static void lists_reads_and_writes(void **state)
{
    static const char *const cases[][3] = {
        {"UPDATE c SET price = 1 WHERE id IN (SELECT 1 FROM v)", "c:x..p:.xx", "c:..x"},
        {"INSERT INTO p (name) SELECT count(*) FROM c", "c:...", "p:.x."},
        {"DELETE FROM p WHERE born IS NULL", "p:..x", "p:xxx"},
        {"SELECT 1 FROM p NATURAL JOIN c", "p:x..c:x..", ""},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const DbResolved *resolved = resolve(*state, cases[i][0], &arena);
        assert_uses(resolved->reads, cases[i][1]);
        assert_uses(resolved->writes, cases[i][2]);
        assert_false(resolved->incomplete);
    }
    assert_true(resolve(*state, "SELECT 1 FROM elsewhere", &arena)->incomplete);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_results_to_their_columns),
        cmocka_unit_test(types_parameters),
        cmocka_unit_test(lists_reads_and_writes),
    };
    return cmocka_run_group_tests(tests, read_schema, free_schema);
}
