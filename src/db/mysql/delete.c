/* Emptying tables. TRUNCATE would commit, so this uses DELETE. */
#include "db/mysql/load.h"
#include "db/mysql/undo.h"

enum { MOST_SAVED_BYTES = 256 << 20 };

typedef struct {
    const DbTable *table;
    GPtrArray *statements;
    size_t bytes;
} Saved;

static bool save(void *data, const char *sql, size_t length, GError **error)
{
    Saved *saved = data;
    saved->bytes += length;
    bool fires = false;
    for (guint i = 0; i < saved->table->triggers->len; i++)
        fires |=
            (((DbTrigger *)saved->table->triggers->pdata[i])->events & (DB_ON_INSERT | DB_ON_DELETE)) != 0;
    if (fires || saved->bytes > MOST_SAVED_BYTES)
        return error_set(
            error, ERROR_INPUT,
            "%s cannot roll back, and we could not put its rows back after a failure, because it has "
            "%s; empty it yourself",
            saved->table->label, fires ? "triggers" : "over 256 MB of them");
    g_ptr_array_add(saved->statements, g_strdup(sql));
    return true;
}

/* The undo log runs backwards: it first removes what an interrupted DELETE left. */
static bool save_rows(MyDb *db, const DbTable *table, const char *condition, GError **error)
{
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(g_free);
    if (!mydb_dump_rows(db, table, condition, save, &(Saved){table, statements, 0}, error))
        return false;
    g_ptr_array_add(statements, g_strdup_printf("DELETE FROM %s WHERE %s", table->sql_rows, condition));
    mydb_undo_add(db, (char **)statements->pdata, statements->len);
    return true;
}

/* The schema knows only the keys of its own database. */
static bool check_outside_children(MyDb *db, const DbTable *const *tables, size_t count, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(MYSQL_RES) keys =
        mydb_select(db, error,
                    "SELECT referenced_table_name, table_schema, table_name, column_name, constraint_name"
                    " FROM information_schema.key_column_usage"
                    " WHERE referenced_table_schema = DATABASE() AND table_schema <> DATABASE()");
    for (MYSQL_ROW key; keys && (key = mysql_fetch_row(keys));) {
        for (size_t i = 0; i < count; i++) {
            if (!g_str_equal(tables[i]->name, key[0]))
                continue;
            g_autoptr(MYSQL_RES) rows =
                mydb_select(db, NULL, "SELECT 1 FROM %s.%s WHERE %s IS NOT NULL LIMIT 1",
                            mydb_name(&arena, key[1]), mydb_name(&arena, key[2]), mydb_name(&arena, key[3]));
            if (!rows || mysql_num_rows(rows))
                return error_set(
                    error, ERROR_INPUT,
                    "cannot empty %s: rows of %s.%s refer to it through %s; delete those, or keep it",
                    tables[i]->label, key[1], key[2], key[4]);
        }
    }
    return keys != NULL;
}

/* InnoDB checks keys row by row, which no order satisfies in a cycle, so they are off. */
bool mydb_delete_rows(Db *base, const DbTable *const *tables, const char *const *conditions, size_t count,
                      GError **error)
{
    MyDb *db = (MyDb *)base;
    bool done =
        check_outside_children(db, tables, count, error) && mydb_run(db, "SET foreign_key_checks = 0", error);
    for (size_t i = 0; done && i < count; i++) {
        const char *condition = conditions && conditions[i] ? conditions[i] : "TRUE";
        g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE %s", tables[i]->sql_rows, condition);
        done = (!tables[i]->lacks_rollback || save_rows(db, tables[i], condition, error)) &&
               mydb_write(db, sql, error);
    }
    return mydb_run(db, "SET foreign_key_checks = 1", done ? error : NULL) && done;
}
