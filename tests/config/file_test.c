#include "support/test.h"

#include "base/error.h"
#include "config/file.h"

static const char *const NOTHING[] = {NULL};

static Settings *parse(const char *text, const char *const *overridden)
{
    Settings *settings = settings_new();
    g_autoptr(GError) error = NULL;
    config_file_parse(settings, text, "app/dbassay.yaml", overridden, &error);
    assert_no_error(error);
    return settings;
}

static void assert_texts(const GPtrArray *texts, const char *expected)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (guint i = 0; i < texts->len; i++)
        g_string_append_printf(joined, "%s%s", i ? "|" : "",
                               texts->pdata[i] ? (char *)texts->pdata[i] : "(null)");
    assert_string_equal(joined->str, expected);
}

static void assert_group(const DataGroups *groups, guint index, double share, const char *values)
{
    const DataGroup *group = groups->groups->pdata[index];
    assert_float_equal(group->share, share, 1e-6);
    assert_texts(group->values, values);
}

static void an_empty_file_keeps_the_defaults(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settings) settings = parse("---\n# nothing\n", NOTHING);
    assert_int_equal(settings->rows, 100);
    assert_int_equal(settings->seed, 1);
    assert_int_equal(settings->jobs, g_get_num_processors());
    assert_int_equal(settings->shard_count, 1);
    assert_null(settings->db);
}

static void reads_the_options(G_GNUC_UNUSED void **state)
{
    g_setenv("DBASSAY_TEST_NAME", "a: #b", TRUE);
    g_autoptr(Settings) settings =
        parse("schema: [a.sql, /b.sql]\n"
              "db: ${DBASSAY_TEST_NAME}-${DBASSAY_TEST_UNSET:-c}-$${d}-$e\n"
              "rows: 1_5k\nseed: 18446744073709551615\nshard: 2/3\nformat: CSV\noutput: out\n"
              "keep_going: yes\ndry-run: True\nheuristics: [boundary, all_groups]\nonly: a, b\n",
              NOTHING);
    assert_texts(settings->schema, "app/a.sql|/b.sql");
    assert_string_equal(settings->db, "a: #b-c-${d}-$e");
    assert_string_equal(settings->db_folder, "app");
    assert_string_equal(settings->format, "csv");
    assert_string_equal(settings->output, "app/out");
    assert_int_equal(settings->rows, 15000);
    assert_int_equal(settings->seed, UINT64_MAX);
    assert_true(settings->shard == 2 && settings->shard_count == 3 && settings->keep_going &&
                settings->dry_run);
    assert_int_equal(settings->heuristics, HEURISTIC_BOUNDARY | HEURISTIC_ALL_GROUPS);
    assert_texts(settings->only, "a|b");
}

static void passes_over_what_is_overridden(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settings) settings =
        parse("db: ${DBASSAY_TEST_UNSET}\nrows: 7", (const char *[]){"db", "rows", NULL});
    assert_null(settings->db);
    assert_int_equal(settings->rows, 7);
}

static void reads_tables(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settings) settings =
        parse("tables:\n"
              "  notes:\n"
              "    rows: {per: users, min: 1, max: 5}\n"
              "    fixed_rows: [{id: 007, body: null, tag: 'null'}]\n"
              "    unique: [slug, [a, b]]\n"
              "    checks: a < b\n"
              "    references:\n"
              "      a, b: app.pairs(x, y)\n"
              "      item_id: {type_column: item_type, types: {Post: posts, Pic: pics}}\n"
              "  users: 20\n"
              "  logs: skip\n"
              "keep: [countries]\n",
              NOTHING);
    TableSettings **tables = (TableSettings **)settings->tables->pdata, *notes = tables[0];
    assert_string_equal(notes->origin, "app/dbassay.yaml:2");
    assert_string_equal(notes->per_parent, "users");
    assert_true(notes->rows == -1 && notes->per_parent_min == 1 && notes->per_parent_max == 5);
    assert_texts(((FixedRow *)notes->fixed_rows->pdata[0])->values, "007|(null)|null");
    assert_texts(notes->unique->pdata[0], "slug");
    assert_texts(notes->unique->pdata[1], "a|b");
    assert_texts(notes->checks, "a < b");
    const ReferenceSettings *pair = notes->references->pdata[0], *picture = notes->references->pdata[2];
    assert_texts(pair->columns, "a|b");
    assert_string_equal(pair->parent, "app.pairs");
    assert_texts(pair->parent_columns, "x|y");
    assert_string_equal(picture->type_column, "item_type");
    assert_string_equal(picture->type_value, "Pic");
    assert_texts(picture->parent_columns, "");
    assert_true(tables[1]->rows == 20 && tables[2]->skip && tables[3]->keep && !tables[3]->skip);
}

static void reads_columns(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settings) settings = parse("tables:\n  t:\n    columns:\n"
                                         "      a: NO\n"
                                         "      b: null\n"
                                         "      c: [x, y]\n"
                                         "      d: {values: {x: 3, y: 1}, null_rate: 20%}\n"
                                         "      e: {groups: {low: {share: 0.9, values: [1, 2]}, high: [9]}}\n"
                                         "      f: &bell {min: 1, max: 9.50, mean: 5}\n"
                                         "      g: {<<: *bell, max: 20, unique: true}\n"
                                         "      h: {default: true}\n"
                                         "      i: {references: users, distribution: Zipf, exponent: 1.5}\n",
                                         NOTHING);
    const TableSettings *table = settings->tables->pdata[0];
    ColumnSettings **columns = (ColumnSettings **)table->columns->pdata;
    assert_group(columns[0]->groups, 0, 1, "NO");
    assert_true(columns[0]->null_rate == 0 && columns[1]->null_rate == 1 && columns[2]->null_rate == -1);
    assert_group(columns[2]->groups, 0, 1, "x|y");
    assert_group(columns[3]->groups, 1, 0.25, "y");
    assert_float_equal(columns[3]->null_rate, 0.2, 1e-6);
    assert_group(columns[4]->groups, 1, 0.1, "9");
    assert_string_equal(columns[5]->max, "9.50");
    assert_string_equal(columns[6]->max, "20");
    assert_int_equal(columns[6]->distribution, DISTRIBUTION_NORMAL);
    assert_texts(table->unique->pdata[0], "g");
    assert_true(columns[7]->use_default);
    assert_true(columns[8]->distribution == DISTRIBUTION_ZIPF && columns[8]->exponent == 1.5);
    assert_texts(((ReferenceSettings *)table->references->pdata[0])->columns, "i");
}

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(GError) error = NULL;
    assert_false(config_file_parse(settings, text, "f", NOTHING, &error));
    assert_true(error_is(error, ERROR_INPUT));
    assert_contains(error->message, message);
    assert_null(g_strrstr(error->message, "secret"));
}

#define COLUMN(text) "tables:\n  t:\n    columns:\n      c: " text

static void names_the_line_and_the_cause(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"seed: 1\ntabels:", "f:2: unknown key \"tabels\"; did you mean \"tables\"?"},
        {"db=mysql://me:secret@host/db:", "f:1: unknown key \"db\""},
        {"rows: many", "f:1: rows: \"many\" is not a number from 0"},
        {"seed: 1\nseed: 2", "f:2: \"seed\" is given twice"},
        {"db: ${DBASSAY_TEST_UNSET}", "f:1: the variable DBASSAY_TEST_UNSET is not set"},
        {"db: mysql://me:${secret@host", "f:1: write a variable as"},
        {"tables:\n\tt: 1", "f:2: YAML does not allow a tab"},
        {"seed: 1\nonly: [a", "not valid YAML"},
        {"seed: 1\n\n\x01", "f:3: not valid YAML"},
        {"seed: 1\n---\nseed: 2", "f:3: a second document"},
        {"- a", "f:1: expected lines of"},
        {"only: &a [*a]", "no anchor before it"},
        {"groups: /no/such/folder", "f:1: groups: /no/such/folder is not a folder"},
        {"tables: {t: {rows: {per: p, min: 2, max: 1}}}", "min no greater than max"},
        {"tables: {t: {rows: 5, keep: true}}", "t is to be kept"},
        {"tables: {t: {references: {a: 'p(x, y)'}}}", "has 1 columns but its parent has 2"},
        {COLUMN("{patern: a}"), "f:4: unknown key \"patern\"; did you mean \"pattern\"?"},
        {COLUMN("{pattern: '('}"), "f:4: \"(\" is not a regular expression"},
        {COLUMN("{null_rate: 50}"), "write 0.25 or 25%"},
        {COLUMN("{value: a, default: true}"), "only one of"},
        {COLUMN("{distribution: zipf, mean: 1}"), "go with the normal"},
        {COLUMN("[a, null]"), "set null_rate"},
        {COLUMN("[]"), "has no values"},
        {COLUMN("!unusable"), "starts with ! in quotes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void refuses_what_passes_a_limit(G_GNUC_UNUSED void **state)
{
    g_autofree char *nested = g_strnfill(100000, '[');
    assert_refused(nested, "nested deeper than the limit");
    g_autoptr(GString) doubling = g_string_new("- &a0 x\n");
    g_autoptr(GString) deepening = g_string_new("- &a0 x\n");
    for (int i = 0; i < 100; i++) {
        g_string_append_printf(doubling, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
        g_string_append_printf(deepening, "- &a%d [*a%d]\n", i + 1, i);
    }
    assert_refused(doubling->str, "with its aliases expanded");
    assert_refused(deepening->str, "nested deeper than the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_file_keeps_the_defaults),
        cmocka_unit_test(reads_the_options),
        cmocka_unit_test(passes_over_what_is_overridden),
        cmocka_unit_test(reads_tables),
        cmocka_unit_test(reads_columns),
        cmocka_unit_test(names_the_line_and_the_cause),
        cmocka_unit_test(refuses_what_passes_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
