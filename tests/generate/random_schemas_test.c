/* Whatever the graph of keys, the rows obey it. SQLite does not check foreign keys during a bulk load, so a
 * fault in the plan is not repaired on the way. */
#include "support/database.h"
#include "support/scenario.h"

#include "base/random.h"
#include "generate/generate.h"

enum { TABLES = 5, SCHEMAS = 150 };

static const char *const key_types[] = {"INT", "INTEGER", "VARCHAR(12)", "UUID", "DATE", "CHAR(1)"};

typedef struct {
    bool has_tenant; /* its key is (tenant, id) */
    const char *type;
} Shape;

static unsigned below(uint64_t *random, unsigned bound)
{
    return (unsigned)random_below(random_next(random), bound);
}

static void append_table(GString *sql, const Shape *shapes, unsigned table, uint64_t *random)
{
    g_autoptr(GString) constraints = g_string_new(NULL);
    unsigned keys = below(random, 4);
    g_string_append_printf(sql, "CREATE TABLE t%u (tenant INT NOT NULL, id %s NOT NULL, n INT", table,
                           shapes[table].type);
    for (unsigned i = 0; i < keys; i++) {
        unsigned parent = below(random, TABLES);
        bool required = below(random, parent < table ? 2 : 6) == 0;
        bool composite = shapes[parent].has_tenant;
        g_string_append_printf(sql, ", k%u %s%s%s", i, shapes[parent].type, required ? " NOT NULL" : "",
                               below(random, 6) ? "" : " UNIQUE");
        g_string_append_printf(constraints, ", FOREIGN KEY (%sk%u) REFERENCES t%u",
                               composite ? "tenant, " : "", i, parent);
    }
    if (keys >= 2 && below(random, 2))
        g_string_append(constraints, ", UNIQUE (k0, k1)");
    if (keys >= 1 && below(random, 3) == 0)
        g_string_append(constraints,
                        below(random, 2) ? ", UNIQUE (k0, n)" : ", CHECK ((k0 IS NULL) = (n IS NULL))");
    g_string_append_printf(sql, ", PRIMARY KEY (%sid)%s);\n", shapes[table].has_tenant ? "tenant, " : "",
                           constraints->str);
}

static void rows_obey_any_graph_of_keys(void **state)
{
    unsigned filled = 0;
    for (uint64_t seed = 0, random = 1; seed < SCHEMAS; seed++) {
        g_autoptr(Cli) cli = cli_new();
        g_autoptr(GString) sql = g_string_new(NULL);
        Shape shapes[TABLES];
        for (unsigned i = 0; i < TABLES; i++)
            shapes[i] = (Shape){below(&random, 3) == 0, key_types[below(&random, G_N_ELEMENTS(key_types))]};
        for (unsigned i = 0; i < TABLES; i++)
            append_table(sql, shapes, i, &random);
        g_autoptr(Settings) settings = settings_new();
        settings->db = sqlite_file_with(cli, "a.db", sql->str);
        settings->rows = 1 + below(&random, 40);
        settings->heuristics = seed % 4 ? 0 : below(&random, 16);
        settings->keep_going = settings->append = true;
        for (int round = 0; round < 2; round++) {
            g_autoptr(GError) error = NULL;
            g_autoptr(GenerateReport) report = generate(settings, NULL, &error);
            g_autoptr(Db) db = must_open(settings->db, DB_READ);
            int64_t dangling = -1;
            if (!report ||
                !db_query_integer(db, "SELECT count(*) FROM pragma_foreign_key_check", &dangling, &error) ||
                dangling)
                fail_msg("round %d of %d rows: %s\n%s", round, (int)settings->rows,
                         error ? error->message : "dangling keys", sql->str);
            for (guint i = 0; report && round == 0 && i < report->tables->len; i++)
                filled += ((const TableReport *)report->tables->pdata[i])->added > 0;
        }
    }
    assert_in_range(filled, TABLES * SCHEMAS * 97 / 100, TABLES * SCHEMAS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_obey_any_graph_of_keys)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
