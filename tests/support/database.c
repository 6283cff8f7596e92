#include "support/database.h"

#include "db/engine.h"
#include "sql/format.h"

Db *open_scratch_with(SqlDialect dialect, const char *sql)
{
    g_autoptr(GError) error = NULL;
    Db *db = db_engine_for(dialect)->open_scratch(dialect, NULL, &error);
    if (db && !db->engine->run_script(db, &(DbScript){"schema.sql", sql}, &error))
        g_clear_pointer(&db, db_close);
    assert_no_error(error);
    return db;
}

DbSchema *must_read_schema(Db *db)
{
    g_autoptr(GError) error = NULL;
    DbSchema *schema = db_read_schema(db, &error);
    assert_no_error(error);
    return schema;
}

DbTable *must_find_table(const DbSchema *schema, const char *name)
{
    g_autoptr(GError) error = NULL;
    DbTable *table = db_schema_find(schema, name, &error);
    assert_no_error(error);
    return table;
}

void must_execute(Db *db, const char *sql)
{
    g_autoptr(GError) error = NULL;
    db_execute(db, sql, &error);
    assert_no_error(error);
}

static void append_row(const SqlValue *row, size_t count, void *text)
{
    for (size_t i = 0; i < count; i++) {
        sql_append_display(text, &row[i]);
        g_string_append_c(text, i + 1 < count ? '|' : '\n');
    }
}

char *query_text(Db *db, const char *sql)
{
    g_autoptr(GError) error = NULL;
    GString *text = g_string_new(NULL);
    db_query(db, sql, append_row, text, &error);
    assert_no_error(error);
    return g_string_free(g_string_truncate(text, text->len - (text->len > 0)), FALSE);
}

void assert_query(Db *db, const char *sql, const char *expected)
{
    g_autofree char *text = query_text(db, sql);
    assert_string_equal(text, expected);
}

bool load_rows(DbLoad *load, const DbTarget *target, const SqlValue *cells, size_t rows, GError **error)
{
    DbSink *sink = load->open(load, target, error);
    if (!sink)
        return false;
    g_autoptr(GString) block = g_string_new(NULL);
    sink->encode(sink, cells, rows, block);
    if (sink->write(sink, block->str, block->len, error))
        return sink->close(sink, true, error);
    sink->close(sink, false, NULL);
    return false;
}

Db *must_open(const char *url, DbAccess access)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DbUrl) parsed = db_url_parse(url, &error);
    assert_no_error(error);
    Db *db = db_open(parsed, access, &error);
    assert_no_error(error);
    return db;
}

bool returns_row(Db *db, const char *select)
{
    g_autofree char *rows = query_text(db, select);
    return *rows;
}
