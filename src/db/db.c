#include "base/runtime.h"
#include "db/engine.h"
#include "sql/format.h"

/* A dialect's first name is the one that we print. */
static const struct {
    const char *name;
    SqlDialect dialect;
} dialect_names[] = {{"sqlite", SQL_SQLITE}, {"postgres", SQL_POSTGRES},   {"mariadb", SQL_MARIADB},
                     {"mysql", SQL_MYSQL},   {"postgresql", SQL_POSTGRES}, {"sqlite3", SQL_SQLITE}};

bool db_dialect_parse(const char *name, SqlDialect *dialect, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialect_names); i++) {
        if (g_ascii_strcasecmp(name, dialect_names[i].name) == 0) {
            *dialect = dialect_names[i].dialect;
            return true;
        }
    }
    return error_set(error, ERROR_INPUT,
                     "there is no engine \"%s\"; choose sqlite, postgres, mariadb or mysql", name);
}

const char *db_dialect_name(SqlDialect dialect)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(dialect_names) && dialect_names[i].dialect != dialect)
        i++;
    return dialect_names[i].name;
}

const DbEngine *db_engine_for(SqlDialect dialect)
{
    return dialect == SQL_SQLITE     ? &db_sqlite_engine
           : dialect == SQL_POSTGRES ? FROM_MODULE("postgres", db_postgres_engine)
                                     : FROM_MODULE("mysql", db_mysql_engine);
}

Db *db_open(const DbUrl *url, DbAccess access, GError **error)
{
    return db_engine_for(url->dialect)->open(url, access, error);
}

void db_close(Db *db)
{
    if (db)
        db->engine->close(db);
}

DbSchema *db_read_schema(Db *db, GError **error)
{
    return db->engine->read_schema(db, error);
}

DbSchema *db_read_compared_schema(Db *db, GError **error)
{
    return (db->engine->read_compared_schema ? db->engine->read_compared_schema : db_read_schema)(db, error);
}

bool db_execute(Db *db, const char *sql, GError **error)
{
    return db->engine->execute(db, sql, error);
}

DbCursor *db_cursor_open(Db *db, const char *sql, GError **error)
{
    return db->engine->open_cursor(db, sql, error);
}

bool db_query(Db *db, const char *sql, DbRowCallback callback, void *data, GError **error)
{
    DbCursor *cursor = db_cursor_open(db, sql, error);
    if (!cursor)
        return false;
    while (cursor->next(cursor))
        callback(cursor->row, cursor->count, data);
    return cursor->close(cursor, error);
}

typedef struct {
    int64_t integer;
    bool seen;
} FirstInteger;

static void keep_first_integer(const SqlValue *row, size_t count, void *data)
{
    FirstInteger *first = data;
    if (first->seen || count == 0)
        return;
    first->seen = true;
    /* Sums and counts come as decimals, and some results as text. */
    g_autoptr(GString) text = g_string_new(NULL);
    sql_append_display(text, &row[0]);
    first->integer = g_ascii_strtoll(text->str, NULL, 10);
}

bool db_query_integer(Db *db, const char *sql, int64_t *result, GError **error)
{
    FirstInteger first = {0};
    bool done = db_query(db, sql, keep_first_integer, &first, error);
    *result = first.integer;
    return done;
}

bool db_begin(Db *db, GError **error)
{
    return db->engine->begin(db, error);
}

bool db_commit(Db *db, GError **error)
{
    return db->engine->commit(db, error);
}

bool db_copy_database(Db *db, Db *scratch, GError **error)
{
    if (db->engine != scratch->engine)
        return error_set(error, ERROR_INPUT, "the schema is for %s, but the database is %s",
                         db_dialect_name(scratch->dialect), db_dialect_name(db->dialect));
    return db->engine->copy_database(db, scratch, error);
}

DbLoad *db_load_into(Db *db, const DbLoadSpec *spec, GError **error)
{
    return db->engine->load(db, spec, error);
}

bool db_save_sequences(Db *db, const DbTable *table, GString *restore, GError **error)
{
    return !db->engine->save_sequences || db->engine->save_sequences(db, table, restore, error);
}
