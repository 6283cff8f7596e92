/* Copies a scratch database statement by statement, as the backup API cannot run within a transaction. */
#include "db/sqlite/connection.h"
#include "sql/format.h"

typedef struct {
    Sqlite *to, *from;
    sqlite3_stmt *insert;
} Copy;

static bool insert_row(sqlite3_stmt *row, void *data, GError **error)
{
    Copy *copy = data;
    for (int i = 0; i < sqlite3_column_count(row); i++)
        sqlite3_bind_value(copy->insert, i + 1, sqlite3_column_value(row, i));
    bool done = sqlite3_step(copy->insert) == SQLITE_DONE || sqlite_fail(copy->to, error);
    sqlite3_reset(copy->insert);
    return done;
}

static bool copy_rows(Copy *copy, const char *select, const char *insert, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    int64_t any = 0;
    g_autofree char *probe = g_strdup_printf("SELECT EXISTS (%s)", select);
    if (!db_query_integer(&copy->from->db, probe, &any, error))
        return false;
    if (!any)
        return true;
    copy->insert = statement = sqlite_prepare(copy->to, insert, error);
    return statement && sqlite_each_row(copy->from, select, NULL, insert_row, copy, error);
}

/* The row has a table's name, its quoted columns, and a ? for each. */
static bool copy_table(sqlite3_stmt *row, void *data, GError **error)
{
    Copy *copy = data;
    g_autoptr(GString) name = g_string_new("main.");
    sql_append_name(name, SQL_SQLITE, sqlite_text(row, 0));
    const char *columns = sqlite_text(row, 1);
    g_autofree char *select = g_strdup_printf("SELECT %s FROM %s", columns, name->str);
    g_autofree char *insert =
        g_strdup_printf("INSERT INTO %s (%s) VALUES (%s)", name->str, columns, sqlite_text(row, 2));
    return copy_rows(copy, select, insert, error);
}

/* A rowid that no column holds is copied too: a full-text index may refer to it. */
static const char stored_columns[] =
    "WITH t AS (SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'shadow')"
    "           AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'),"
    " c AS (SELECT t.name AS owner, printf('\"%w\"', x.name) AS name FROM t, pragma_table_xinfo(t.name, "
    "'main') x"
    "       WHERE NOT x.hidden"
    "       UNION ALL SELECT name, '_rowid_' FROM t WHERE NOT wr AND ("
    "           NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(t.name, 'main') WHERE pk)"
    "           OR EXISTS (SELECT 1 FROM pragma_index_list(t.name, 'main') WHERE origin = 'pk')))"
    " SELECT owner, group_concat(name), group_concat('?') FROM c GROUP BY owner";

static bool create_object(sqlite3_stmt *row, void *data, GError **error)
{
    Copy *copy = data;
    /* Only the first statement of the text is run. */
    g_autoptr(sqlite3_stmt) statement = sqlite_prepare(copy->to, sqlite_text(row, 1), error);
    if (statement && (sqlite3_step(statement) == SQLITE_DONE || sqlite_fail(copy->to, error)))
        return true;
    g_prefix_error(error, "cannot create \"%s\": ", sqlite_text(row, 0));
    return false;
}

/* Their own tables are copied like any other, so virtual tables are entered without running the module. */
static bool copy_virtual_tables(Copy *copy, GError **error)
{
    return db_execute(&copy->to->db, "PRAGMA writable_schema = ON", error) &&
           copy_rows(copy, "SELECT * FROM main.sqlite_schema WHERE type = 'table' AND rootpage = 0",
                     "INSERT INTO main.sqlite_schema VALUES (?, ?, ?, ?, ?)", error) &&
           db_execute(&copy->to->db, "PRAGMA writable_schema = RESET", error);
}

static bool copy_sequences(Copy *copy, GError **error)
{
    static const char exists[] = "SELECT count(*) FROM sqlite_schema WHERE name = 'sqlite_sequence'";
    int64_t here = 0, there = 0;
    if (!db_query_integer(&copy->to->db, exists, &here, error) ||
        !db_query_integer(&copy->from->db, exists, &there, error))
        return false;
    return !here || !there ||
           (db_execute(&copy->to->db, "DELETE FROM sqlite_sequence", error) &&
            copy_rows(copy, "SELECT name, max(seq) FROM sqlite_sequence GROUP BY name",
                      "INSERT INTO sqlite_sequence VALUES (?, ?)", error));
}

static bool copy_setting(Copy *copy, const char *pragma, GError **error)
{
    int64_t value = 0;
    if (!db_query_integer(&copy->from->db, pragma, &value, error))
        return false;
    g_autofree char *sql = g_strdup_printf("%s = %" G_GINT64_FORMAT, pragma, value);
    return !value || db_execute(&copy->to->db, sql, error);
}

#define OBJECTS                                                                                              \
    "SELECT name, sql FROM main.sqlite_schema WHERE name NOT LIKE 'sqlite\\_%' ESCAPE '\\' AND sql LIKE "    \
    "'create %'"

bool sqlite_copy_database(Db *db, Db *scratch, GError **error)
{
    Copy copy = {(Sqlite *)db, (Sqlite *)scratch, NULL};
    if (copy.from->left_out)
        return error_set(
            error, ERROR_INPUT,
            "the schema has a virtual table that only the application can create (%s); let it create "
            "the database, then fill that",
            copy.from->left_out);
    sqlite_switch(copy.to, SQLITE_DBCONFIG_ENABLE_FKEY, false);
    /* Triggers come last, since the rows already show their work. */
    return sqlite_each_row(copy.from, OBJECTS " AND rootpage > 0 ORDER BY type = 'index', rowid", NULL,
                           create_object, &copy, error) &&
           sqlite_each_row(copy.from, stored_columns, NULL, copy_table, &copy, error) &&
           copy_sequences(&copy, error) && copy_virtual_tables(&copy, error) &&
           sqlite_each_row(copy.from, OBJECTS " AND type IN ('view', 'trigger') ORDER BY rowid", NULL,
                           create_object, &copy, error) &&
           copy_setting(&copy, "PRAGMA user_version", error) &&
           copy_setting(&copy, "PRAGMA application_id", error);
}
