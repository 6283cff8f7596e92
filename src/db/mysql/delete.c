/* Emptying tables. TRUNCATE would commit, so this uses DELETE. */
#include "db/mysql/load.h"
#include "db/mysql/undo.h"

#include <mysqld_error.h>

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
    bool fires = db_table_has_trigger(saved->table, DB_ON_INSERT | DB_ON_DELETE);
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

typedef struct {
    MyDb *db;
    const DbTable *const *tables;
    const char *const *conditions;
    size_t count;
} Deletion;

static const char *condition_of(const Deletion *deletion, size_t i)
{
    return deletion->conditions && deletion->conditions[i] ? deletion->conditions[i] : "TRUE";
}

static bool try_delete(const Deletion *deletion, size_t i, bool checked)
{
    return mydb_runf(deletion->db, NULL, "SET foreign_key_checks = %d; DELETE FROM %s WHERE %s", checked,
                     deletion->tables[i]->sql_rows, condition_of(deletion, i));
}

/* Frees a table from the rows of its cycles, whose turn has not come. False if that cannot be done. */
static bool cut_cycles(const Deletion *deletion, size_t parent)
{
    g_auto(Arena) arena = {0};
    for (size_t i = parent; i < deletion->count; i++) {
        const DbTable *child = deletion->tables[i];
        FOR_EACH(const DbForeignKey, key, child->foreign_keys) {
            if (key->parent != deletion->tables[parent] || key->assumed)
                continue;
            const char *column =
                mydb_name(&arena, child->columns[key->columns.at[key->columns.count - 1]].name);
            if (!(i > parent
                      ? try_delete(deletion, i, false)
                      : mydb_runf(deletion->db, NULL, "SET foreign_key_checks = 0; UPDATE %s SET %s = NULL",
                                  child->sql_rows, column)))
                return false;
        }
    }
    return true;
}

/* The catalog hides the tables that a user has no right to, and their keys. Only deleting with the keys
 * checked shows that such rows depend on ours. That is a rehearsal, since it may also cascade to them. */
static bool check_hidden_children(const Deletion *deletion, GError **error)
{
    MyDb *db = deletion->db;
    int64_t sees_all = 0;
    if (!db_query_integer(
            &db->base,
            "SELECT 1 FROM information_schema.user_privileges WHERE privilege_type = 'REFERENCES'"
            " AND REPLACE(grantee, '\\'', '') = CURRENT_USER()",
            &sees_all, error))
        return false;
    if (sees_all)
        return true;
    if (!mydb_run(db, "SAVEPOINT dbassay_rehearsal", error))
        return false;
    const DbTable *needed = NULL;
    for (size_t i = 0; !needed && !db->spoiled && i < deletion->count; i++) {
        if (deletion->tables[i]->lacks_rollback)
            continue;
        bool deleted = try_delete(deletion, i, cut_cycles(deletion, i));
        unsigned failure = deleted ? 0 : mysql_errno(db->mysql);
        if (failure == ER_ROW_IS_REFERENCED || failure == ER_ROW_IS_REFERENCED_2)
            needed = deletion->tables[i];
    }
    return mydb_run(db, "ROLLBACK TO dbassay_rehearsal", error) &&
           (!needed || error_set(error, ERROR_INPUT,
                                 "cannot empty %s: rows of a table that this user may not see refer to it; "
                                 "keep it, or connect as another user",
                                 needed->label));
}

/* InnoDB checks keys row by row, which no order satisfies in a cycle, so they are off. */
bool mydb_delete_rows(Db *base, const DbTable *const *tables, const char *const *conditions, size_t count,
                      GError **error)
{
    MyDb *db = (MyDb *)base;
    Deletion deletion = {db, tables, conditions, count};
    bool done = check_outside_children(db, tables, count, error) && check_hidden_children(&deletion, error) &&
                mydb_run(db, "SET foreign_key_checks = 0", error);
    for (size_t i = 0; done && i < count; i++) {
        const char *condition = condition_of(&deletion, i);
        g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE %s", tables[i]->sql_rows, condition);
        done = (!tables[i]->lacks_rollback || save_rows(db, tables[i], condition, error)) &&
               mydb_write(db, sql, error);
    }
    return mydb_run(db, "SET foreign_key_checks = 1", done ? error : NULL) && done;
}
