#include "generate/invalid/subject.h"

#include "generate/given.h"
#include "sql/format.h"

enum { PARENT_ROWS = 3, MOST_PARENTS = 30, BASE_ATTEMPTS = 24, MOST_DEPTH = 2 };

static bool absorb(Subject *subject, GError *error)
{
    if (error_is(error, ERROR_FAILURE)) {
        subject->failure = error;
        return false;
    }
    subject->refusal = arena_strdup(&subject->arena, error->message);
    g_error_free(error);
    return false;
}

bool subject_execute(Subject *subject, const char *sql)
{
    GError *error = NULL;
    return !subject->failure &&
           (!*sql || db_execute(subject->run->db, sql, &error) || absorb(subject, error));
}

static void control(Subject *subject, const char *sql, GString *script)
{
    if (!subject->failure)
        db_execute(subject->run->db, sql, &subject->failure);
    if (script)
        g_string_append(script, sql);
}

void subject_save(Subject *subject, const char *savepoint, GString *script)
{
    control(subject, arena_printf(&subject->arena, "SAVEPOINT %s;\n", savepoint), script);
}

void subject_release(Subject *subject, const char *savepoint, GString *script)
{
    control(subject, arena_printf(&subject->arena, "RELEASE SAVEPOINT %s;\n", savepoint), script);
}

void subject_restore(Subject *subject, const char *savepoint, GString *script)
{
    control(subject,
            arena_printf(&subject->arena, "ROLLBACK TO %s; RELEASE SAVEPOINT %s;\n", savepoint, savepoint),
            script);
}

const SqlExpr *subject_condition(Subject *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return db_table_parse(subject->run->schema, subject->table, text, NULL);
}

const char *subject_name(Subject *subject, int column)
{
    g_autoptr(GString) name = g_string_new(NULL);
    sql_append_name(name, subject->run->schema->dialect, subject->table->columns[column].name);
    return arena_strdup(&subject->arena, name->str);
}

SqlValue *subject_copy(Subject *subject, const SqlValue *row)
{
    return arena_copy(&subject->arena, row, subject->table->column_count * sizeof *row);
}

bool *subject_marks(Subject *subject, const SqlExpr *expr)
{
    bool *marks = arena_new(&subject->arena, bool, subject->table->column_count);
    fill_mark_columns(subject->fill, expr, marks);
    return marks;
}

typedef struct {
    Subject *subject;
    const DbColumnList *into;
    GPtrArray *rows;
} Reading;

static void keep_row(const SqlValue *values, size_t count, void *data)
{
    const Reading *reading = data;
    Arena *arena = &reading->subject->arena;
    SqlValue *row = arena_new(arena, SqlValue, reading->subject->table->column_count);
    for (size_t i = 0; i < count; i++)
        row[reading->into->at[i]] = sql_value_copy(&values[i], arena);
    g_ptr_array_add(reading->rows, row);
}

/* Columns of `table`, as the columns `into` of the subject's rows. */
static GPtrArray *read_rows(Subject *subject, const DbTable *table, const DbColumnList *columns,
                            const DbColumnList *into, const char *ending)
{
    Reading reading = {subject, into, arena_list(&subject->arena)};
    g_autoptr(GString) sql = g_string_new("SELECT ");
    db_append_columns(sql, subject->run->schema->dialect, table, columns);
    g_string_append_printf(sql, " FROM %s %s", table->sql_name, ending);
    GError *error = NULL;
    if (!subject->failure && !db_query(subject->run->db, sql->str, keep_row, &reading, &error))
        absorb(subject, error);
    return reading.rows;
}

static GPtrArray *read_own_rows(Subject *subject)
{
    return read_rows(subject, subject->table, &subject->written, &subject->written,
                     arena_printf(&subject->arena, "LIMIT %d", SPARING_ROWS));
}

static bool generate_rows(Subject *subject, const GivenRow *rows, size_t count, GString *statements)
{
    const Run *run = subject->run;
    GError *error = NULL;
    return !subject->failure &&
           (generate_given(run->db, run->schema, run->settings, rows, count, statements, &error) ||
            absorb(subject, error));
}

/* The rows go in as the script will put them in, so that what follows is tried on the same state. */
static bool give(Subject *subject, const GivenRow *rows, size_t count, GString *script)
{
    g_autoptr(GString) statements = g_string_new(NULL);
    subject_save(subject, "dbassay_given", NULL);
    bool made = generate_rows(subject, rows, count, statements);
    subject_restore(subject, "dbassay_given", NULL);
    for (int at_once = 0; made && at_once < 2; at_once++) {
        g_autoptr(GString) setup = g_string_new(NULL);
        db_expect_setup(setup, subject->run->schema->dialect, statements->str, at_once);
        subject_save(subject, "dbassay_given", NULL);
        if (subject_execute(subject, setup->str)) {
            subject_release(subject, "dbassay_given", NULL);
            g_string_append(script, setup->str);
            return true;
        }
        subject_restore(subject, "dbassay_given", NULL);
    }
    return false;
}

static bool is_enforced(const DbForeignKey *key)
{
    return key->parent && !key->mismatched && !key->assumed;
}

static bool matches(const SqlValue *a, const DbColumnList *in_a, const SqlValue *b, const DbColumnList *in_b)
{
    for (size_t i = 0; i < in_a->count; i++)
        if (!same_value(&a[in_a->at[i]], &b[in_b->at[i]]))
            return false;
    return true;
}

static bool give_parent(Subject *subject, const SqlValue *row, const DbForeignKey *key,
                        const GPtrArray *known, GString *script)
{
    SqlValue *values = arena_new(&subject->arena, SqlValue, key->columns.count);
    for (size_t i = 0; i < key->columns.count; i++)
        if ((values[i] = row[key->columns.at[i]]).kind == SQL_NULL)
            return true;
    FOR_EACH(const SqlValue, parent, known)
        if (matches(row, &key->columns, parent, &key->columns))
            return true;
    if (key->parent == subject->table && matches(row, &key->columns, row, &key->parent_columns))
        return true;
    g_autoptr(GString) match = g_string_new(NULL);
    fill_append_match(match, run_fill(subject->run, key->parent), &key->parent_columns, values);
    if (read_rows(subject, key->parent, &key->parent_columns, &key->columns, match->str)->len > 0)
        return true;
    return subject->parents_left-- > 0 &&
           give(subject, &(GivenRow){key->name, key->parent, key->parent_columns, values}, 1, script);
}

bool subject_give_parents(Subject *subject, const SqlValue *row, const DbForeignKey *except, GString *script)
{
    for (guint i = 0; i < subject->table->foreign_keys->len; i++) {
        const DbForeignKey *key = subject->table->foreign_keys->pdata[i];
        if (key != except && is_enforced(key) && !give_parent(subject, row, key, subject->parents[i], script))
            return false;
    }
    return true;
}

/* As many rows as the generator can make, or else one of our own. */
static void add_rows(Subject *subject, const DbTable *table)
{
    GivenRow rows[PARENT_ROWS];
    for (int i = 0; i < PARENT_ROWS; i++)
        rows[i] = (GivenRow){.origin = "a parent", .table = table};
    if (give(subject, rows, PARENT_ROWS, subject->script) || give(subject, rows, 1, subject->script) ||
        subject->failure || table == subject->table || subject->depth == MOST_DEPTH)
        return;
    Subject parent = {.run = subject->run,
                      .fill = run_fill(subject->run, table),
                      .table = table,
                      .script = subject->script,
                      .random = subject->random,
                      .supplied = subject->supplied,
                      .depth = subject->depth + 1};
    if (subject_prepare(&parent))
        case_keep_base(&parent);
    subject->failure = parent.failure;
    arena_clear(&parent.arena);
}

/* Several of each, so that two rows can differ in every column. */
static void add_parents(Subject *subject)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(GivenRow));
    FOR_EACH(const DbForeignKey, key, subject->table->foreign_keys) {
        if (!is_enforced(key) || g_ptr_array_find(subject->supplied, key->parent, NULL))
            continue;
        g_ptr_array_add(subject->supplied, key->parent);
        g_ptr_array_add(tables, key->parent);
        for (int i = 0; i < PARENT_ROWS; i++)
            g_array_append_vals(rows, &(GivenRow){.origin = key->name, .table = key->parent}, 1);
    }
    if (rows->len == 0 || give(subject, &g_array_index(rows, GivenRow, 0), rows->len, subject->script))
        return;
    FOR_EACH(const DbTable, table, tables)
        add_rows(subject, table);
}

static void read_parents(Subject *subject)
{
    const GPtrArray *keys = subject->table->foreign_keys;
    subject->parents = arena_new(&subject->arena, GPtrArray *, keys->len);
    for (guint i = 0; i < keys->len; i++) {
        const DbForeignKey *key = keys->pdata[i];
        subject->parents[i] =
            key->parent && key->parent_columns.count == key->columns.count
                ? read_rows(subject, key->parent, &key->parent_columns, &key->columns,
                            arena_printf(&subject->arena, "ORDER BY 1 DESC LIMIT %d", MOST_PARENTS))
                : arena_list(&subject->arena);
    }
}

static bool try_base(Subject *subject, const SqlValue *row)
{
    if (row && case_confirm(subject, NULL, &(Case){.twin = row}))
        subject->base = row;
    return subject->base != NULL;
}

/* The generator also knows what triggers demand. */
static bool borrow_base(Subject *subject)
{
    subject_save(subject, "dbassay_given", NULL);
    bool made =
        generate_rows(subject, &(GivenRow){.origin = "a valid row", .table = subject->table}, 1, NULL);
    const GPtrArray *rows = made ? read_own_rows(subject) : arena_list(&subject->arena);
    subject_restore(subject, "dbassay_given", NULL);
    FOR_EACH(const SqlValue, row, rows)
        if (try_base(subject, row))
            return true;
    return false;
}

static bool draw_base(Subject *subject)
{
    subject->stored = read_own_rows(subject);
    subject->parents_left = PARENT_ROWS * (int)subject->table->foreign_keys->len;
    Sampler *sampler = sampler_new(subject, &(Wish){.goal = goal_with_checks(subject, NULL, NULL)});
    for (int attempt = 0; sampler && attempt < BASE_ATTEMPTS; attempt++)
        if (try_base(subject, sampler_draw(sampler, attempt)))
            return true;
    subject->parents_left = PARENT_ROWS * (int)subject->table->foreign_keys->len;
    return borrow_base(subject);
}

/* A table may have room for only the row that it holds. */
static bool make_room(Subject *subject)
{
    const char *sql = arena_printf(&subject->arena, "DELETE FROM %s;\n", subject->table->sql_rows);
    if (subject->stored->len != 1 || subject->table->triggers->len > 0 || !subject_execute(subject, sql))
        return false;
    g_string_append(subject->script, sql);
    return true;
}

static bool feed_triggers(Subject *subject)
{
    FOR_EACH(const Fill, read, subject->fill->trigger_reads)
        if (read != subject->fill)
            add_rows(subject, read->table);
    read_parents(subject);
    return subject->fill->trigger_reads->len > 0;
}

bool subject_prepare(Subject *subject)
{
    const DbTable *table = subject->table;
    subject->written.at = arena_new(&subject->arena, int, table->column_count);
    subject->columns = arena_new(&subject->arena, SqlExpr *, table->column_count);
    for (int i = 0; i < (int)table->column_count; i++) {
        subject->columns[i] = db_table_parse(subject->run->schema, table, subject_name(subject, i), NULL);
        if (!table->columns[i].generated_text && !table->columns[i].engine_fills)
            subject->written.at[subject->written.count++] = i;
    }
    add_parents(subject);
    read_parents(subject);
    return draw_base(subject) ||
           (subject->depth == 0 && (make_room(subject) || feed_triggers(subject)) && draw_base(subject));
}
