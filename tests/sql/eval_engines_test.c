/* Random expressions over random rows, evaluated by us and by each real engine. The files in grammars/ give
 * the columns with their values, and the forms of expression. SEED and ROUNDS in the environment widen a run.
 */
#include "support/database.h"

#include "base/random.h"
#include "sql/format.h"

enum { ROWS = 40, REPORTED = 40 };

typedef struct {
    char sort;        /* stands for a type; a capital if the engine prints it otherwise than we do */
    const char *text; /* in which #x is any expression of the sort x */
} Form;

typedef struct {
    Arena arena;
    uint64_t random;
    Db *db;
    DbSchema *schema;
    const DbTable *table;
    GArray *forms;
    GPtrArray *pools; /* for each column but the first, its values as text */
    SqlValue *rows;
    int answers, unknowns, faults;
} Trial;

static uint64_t pick(Trial *trial, uint64_t bound)
{
    return random_below(random_next(&trial->random), bound);
}

static uint64_t setting(const char *name, uint64_t fallback)
{
    return g_getenv(name) ? g_ascii_strtoull(g_getenv(name), NULL, 10) : fallback;
}

/* Returns the SQL that makes the table. */
static char *read_grammar(Trial *trial, const char *name)
{
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/tests/sql/grammars/%s.txt", name);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *sql = g_string_new("CREATE TABLE t (id integer");
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "setup ")) {
            g_string_prepend(sql, *line + strlen("setup "));
        } else if (g_str_has_prefix(*line, "column ")) {
            g_auto(GStrv) parts = g_strsplit(*line + strlen("column "), " = ", 2);
            g_string_append_printf(sql, ", %s", parts[0]);
            g_ptr_array_add(trial->pools,
                            arena_own(&trial->arena, g_strsplit(parts[1] ? parts[1] : "", "|", -1),
                                      (GDestroyNotify)g_strfreev));
        } else if (**line && (*line)[1] == ':') {
            g_auto(GStrv) texts = g_strsplit(*line + 3, " ; ", -1);
            for (char **form = texts; *form; form++)
                g_array_append_val(trial->forms, ((Form){**line, arena_strdup(&trial->arena, *form)}));
        }
    }
    return g_string_free(g_string_append(sql, ");"), false);
}

static SqlValue draw_value(Trial *trial, const DbColumn *column)
{
    char **pool = trial->pools->pdata[column->index - 1];
    const char *text = pool[pick(trial, g_strv_length(pool))];
    SqlValue value = sql_null();
    if (pick(trial, 10) > 0 && !sql_value_parse(&column->type, text, strlen(text), &trial->arena, &value))
        value = sql_text(text); /* SQLite takes it anyway */
    return value;
}

static void fill_table(Trial *trial)
{
    size_t width = trial->table->column_count;
    trial->rows = arena_new(&trial->arena, SqlValue, ROWS * width);
    g_autoptr(GString) names = g_string_new("INSERT INTO t (id");
    g_autoptr(GString) values = g_string_new(") VALUES ");
    for (int row = 0; row < ROWS; row++) {
        trial->rows[row * width] = sql_int(row);
        g_string_append_printf(values, "%s(%d", row ? ", " : "", row);
        for (size_t i = 1; i < width; i++) {
            const DbColumn *column = &trial->table->columns[i];
            if (column->generated_text)
                continue;
            if (row == 0)
                g_string_append_printf(names, ", %s", column->name);
            trial->rows[row * width + i] = draw_value(trial, column);
            sql_append_literal(g_string_append(values, ", "), trial->db->dialect,
                               &trial->rows[row * width + i]);
        }
        g_string_append_c(values, ')');
    }
    must_execute(trial->db, g_string_append(names, values->str)->str);
}

static const char *find_slot(const char *text)
{
    while ((text = strchr(text, '#')) && !g_ascii_isalpha(text[1]))
        text++;
    return text;
}

static void expand(Trial *trial, GString *out, const char *text, int depth)
{
    for (const char *slot = NULL; (slot = find_slot(text)); text = slot + 2) {
        bool leaf = depth == 0 || pick(trial, 3) == 0;
        const Form *form = NULL;
        do
            form = &g_array_index(trial->forms, Form, pick(trial, trial->forms->len));
        while (form->sort != slot[1] || (leaf && find_slot(form->text)));
        g_string_append_c(g_string_append_len(out, text, slot - text), '(');
        expand(trial, out, form->text, depth - 1);
        g_string_append_c(out, ')');
    }
    g_string_append(out, text);
}

typedef struct {
    Trial *trial;
    const char *text;
    const SqlExpr *expr;
    SqlValue ours[ROWS];
    bool failed;
} Comparison;

static bool report_columns(const SqlExpr *expr, void *row)
{
    if (expr->kind == SQL_EXPR_COLUMN && expr->column >= 0) {
        g_autoptr(GString) value = g_string_new(NULL);
        sql_append_literal(value, SQL_POSTGRES, (const SqlValue *)row + expr->column);
        print_error(" %s=%s", expr->name, value->str);
    }
    return true;
}

static void report(Comparison *comparison, int64_t row, const char *fault)
{
    Trial *trial = comparison->trial;
    if (!comparison->failed && trial->faults++ < REPORTED) {
        print_error("%s\n    %s;", comparison->text, fault);
        sql_expr_walk(comparison->expr, report_columns,
                      &trial->rows[row * (int64_t)trial->table->column_count]);
        print_error("\n");
    }
    comparison->failed = true;
}

static bool agree(SqlDialect dialect, const SqlValue *ours, const SqlValue *theirs)
{
    /* An interval with days is read as text. In comparisons a day has 24 hours. */
    if (dialect == SQL_POSTGRES && ours->kind == SQL_INTERVAL && theirs->kind == SQL_TEXT) {
        g_auto(Arena) arena = {0};
        SqlValue interval;
        return sql_value_parse(&(SqlType){.kind = SQL_TYPE_INTERVAL}, theirs->bytes, theirs->length, &arena,
                               &interval) &&
               sql_value_compare(ours, &interval) == 0;
    }
    if (dialect == SQL_SQLITE || ours->kind != SQL_REAL || theirs->kind == SQL_NULL ||
        theirs->kind > SQL_REAL)
        return sql_value_compare(ours, theirs) == 0 && (dialect != SQL_SQLITE || ours->kind == theirs->kind);
    double printed = sql_value_to_real(theirs); /* a float4 is printed with fewer digits */
    return ours->real == printed || ours->real == (float)printed;
}

static void compare_row(const SqlValue *row, size_t count G_GNUC_UNUSED, void *data)
{
    Comparison *comparison = data;
    const SqlValue *ours = &comparison->ours[row[0].integer];
    if (agree(comparison->trial->db->dialect, ours, &row[1]))
        return;
    g_autoptr(GString) fault = g_string_new("we give ");
    sql_append_literal(fault, SQL_POSTGRES, ours);
    sql_append_literal(g_string_append(fault, ", the engine "), SQL_POSTGRES, &row[1]);
    report(comparison, row[0].integer, fault->str);
}

static void ignore_row(const SqlValue *row G_GNUC_UNUSED, size_t count G_GNUC_UNUSED,
                       void *data G_GNUC_UNUSED)
{
}

static bool ask_engine(Comparison *comparison, const char *ids, DbRowCallback callback, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT id, (%s) FROM t WHERE id IN (%s)", comparison->text, ids);
    return db_query(comparison->trial->db, sql, callback, comparison, error);
}

/* Returns whether we gave a value other than NULL for some row. */
static bool try_expression(Trial *trial, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_auto(Arena) scratch = {0};
    Comparison comparison = {
        trial, text, db_table_parse(trial->schema, trial->table, text, &error), {{0}}, false};
    assert_no_error(error);
    g_autoptr(GString) ids = g_string_new("-1");
    int raising = -1;
    bool gave_value = false;
    for (int row = 0; row < ROWS; row++) {
        SqlEvalContext context = {&trial->rows[row * trial->table->column_count], g_get_real_time(),
                                  &scratch};
        SqlEvalStatus status = sql_eval(comparison.expr, &context, &comparison.ours[row]);
        ++*(status == SQL_EVAL_UNKNOWN ? &trial->unknowns : &trial->answers);
        raising = status == SQL_EVAL_ERROR ? row : raising;
        gave_value |= status == SQL_EVAL_OK && comparison.ours[row].kind != SQL_NULL;
        if (status == SQL_EVAL_OK)
            g_string_append_printf(ids, ",%d", row);
    }
    if (strchr(ids->str, ',') && !ask_engine(&comparison, ids->str, compare_row, &error))
        report(&comparison, 0, error->message);
    g_string_printf(ids, "%d", raising);
    if (raising >= 0 && ask_engine(&comparison, ids->str, ignore_row, NULL))
        report(&comparison, raising, "we raise an error, and the engine does not");
    return gave_value;
}

static void try_form(Trial *trial, const Form *form)
{
    enum { MOST_TRIES = 100 };
    bool gave_value = strstr(form->text, "NULL") != NULL;
    int rounds = find_slot(form->text) ? (int)setting("ROUNDS", 6) : 1;
    for (int round = 0; round < rounds || (!gave_value && round < MOST_TRIES); round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        expand(trial, text, form->text, round % 3);
        gave_value |= try_expression(trial, text->str);
    }
    if (!gave_value) {
        print_error("%s\n    is never evaluated\n", form->text);
        trial->faults++;
    }
}

static void run_trial(SqlDialect dialect, const char *grammar, int most_unknown_percent)
{
    Trial trial = {.random = setting("SEED", 1), .forms = g_array_new(false, false, sizeof(Form))};
    trial.pools = arena_list(&trial.arena);
    g_autofree char *sql = read_grammar(&trial, grammar);
    trial.db = open_scratch_with(dialect, sql);
    trial.schema = must_read_schema(trial.db);
    trial.table = must_find_table(trial.schema, "t");
    fill_table(&trial);
    for (guint i = 0; i < trial.forms->len; i++)
        if (g_ascii_islower(g_array_index(trial.forms, Form, i).sort))
            try_form(&trial, &g_array_index(trial.forms, Form, i));
    print_message("%d answers, %d unknown\n", trial.answers, trial.unknowns);
    db_schema_free(trial.schema);
    db_close(trial.db);
    g_array_unref(trial.forms);
    arena_clear(&trial.arena);
    assert_int_equal(trial.faults, 0);
    assert_in_range(100 * trial.unknowns / (trial.answers + trial.unknowns), 0, most_unknown_percent);
}

static void agrees_with_sqlite(void **state G_GNUC_UNUSED)
{
    run_trial(SQL_SQLITE, "sqlite", 10);
}

static void agrees_with_postgres(void **state G_GNUC_UNUSED)
{
    run_trial(SQL_POSTGRES, "postgres", 10);
}

static void agrees_with_mariadb(void **state G_GNUC_UNUSED)
{
    run_trial(SQL_MARIADB, "mysql", 10);
}

/* MariaDB installs a mysqld too, so this runs only where MySQL's comes first in PATH. */
static void agrees_with_mysql(void **state G_GNUC_UNUSED)
{
    g_autofree char *version = NULL;
    if (!g_spawn_command_line_sync("mysqld --version", &version, NULL, NULL, NULL) ||
        strstr(version, "MariaDB")) {
        g_clear_pointer(&version, g_free);
        skip();
    }
    run_trial(SQL_MYSQL, "mysql", 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_sqlite),
        cmocka_unit_test(agrees_with_postgres),
        cmocka_unit_test(agrees_with_mariadb),
        cmocka_unit_test(agrees_with_mysql),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
