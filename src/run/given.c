/* A case's own part of its starting state. */
#include "generate/given.h"

#include "db/call.h"
#include "run/worker.h"

static bool read_cell(SqlDialect dialect, const DbColumn *column, const SqlValue *written, Arena *arena,
                      SqlValue *value, GError **error)
{
    *value = *written;
    if (written->kind == SQL_NULL || written->kind == SQL_BLOB || column->type.kind == SQL_TYPE_ANY)
        return true;
    const char *text = case_value_text(written, arena);
    if (written->kind == SQL_BOOL && column->type.kind == SQL_TYPE_INTEGER)
        text = written->integer ? "1" : "0";
    SqlTypeKind kind = column->type.kind;
    bool has_spellings = kind == SQL_TYPE_DATE || kind == SQL_TYPE_TIME || kind == SQL_TYPE_TIMESTAMP ||
                         kind == SQL_TYPE_INTERVAL || kind == SQL_TYPE_UUID;
    /* Parsing would turn days into hours, and drop a time's zone. */
    bool loses = kind == SQL_TYPE_INTERVAL || (kind == SQL_TYPE_TIME && column->type.with_zone);
    if ((has_spellings && db_keeps_spelling(dialect)) || (loses && written->kind == SQL_TEXT))
        return true;
    if (sql_value_parse(&column->type, text, strlen(text), arena, value))
        return true;
    *value = sql_text(text); /* the engine may know it, as PostgreSQL does "infinity" and "now" */
    return has_spellings ||
           (!db_keeps_spelling(dialect) && kind != SQL_TYPE_INTEGER && kind != SQL_TYPE_ENUM) ||
           error_set(error, ERROR_INPUT, "%s: \"%s\" is not a value of type %s", column->name, text,
                     column->type.declared);
}

static bool read_row(const DbSchema *schema, const CaseGiven *given, Arena *arena, GivenRow *row,
                     GError **error)
{
    size_t count = case_list(given->row)->len;
    SqlValue *values = arena_new(arena, SqlValue, count + 1);
    *row = (GivenRow){given->origin ? given->origin : "given",
                      db_schema_find(schema, given->table, error),
                      {arena_new(arena, int, count + 1), count},
                      values};
    if (!row->table)
        return false;
    CASE_EACH(const CaseField, field, given->row) {
        const DbColumn *column = db_table_find(row->table, field->name, error);
        if (!column || !read_cell(schema->dialect, column, &field->value, arena, &values[field_at], error))
            return false;
        row->columns.at[field_at] = column->index;
    }
    return true;
}

static bool add_rows(Worker *worker, GArray *rows, GError **error)
{
    if (rows->len == 0)
        return true;
    Db *db = db_copy_connection(worker->copy, error);
    if (!db || !db_begin(db, error))
        return false;
    bool added = generate_given_verbatim(db, db_copy_schema(worker->copy), worker->settings,
                                         (GivenRow *)(void *)rows->data, rows->len, error) &&
                 db_commit(db, error);
    if (!added)
        db_execute(db, "ROLLBACK", NULL);
    g_array_set_size(rows, 0);
    return added;
}

static bool run_sql(Worker *worker, const char *sql, const GPtrArray *params, double seconds, GError **error)
{
    g_autoptr(Db) db = db_open_as_application(db_copy_address(worker->copy), error);
    g_autofree char *bound = db ? case_bind(db->dialect, sql, params, error) : NULL;
    return bound && db_call(db, bound, seconds, NULL, NULL, error);
}

bool worker_give(Worker *worker, const Case *test, double seconds, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(GivenRow));
    CASE_EACH(const CaseGiven, given, test->given) {
        GivenRow row;
        if (given->sql && !add_rows(worker, rows, error))
            return false;
        if (given->sql ? !run_sql(worker, given->sql, test->params, seconds, error)
                       : !read_row(db_copy_schema(worker->copy), given, &arena, &row, error)) {
            g_prefix_error(error, "%s: ", given->origin ? given->origin : "given");
            return false;
        }
        if (!given->sql)
            g_array_append_val(rows, row);
    }
    return add_rows(worker, rows, error);
}
