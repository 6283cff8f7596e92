#include "db/mysql/restore.h"

#include "db/diff.h"
#include "db/mysql/load.h"
#include "sql/format.h"

enum { MAX_KEYS = 2000 };

DbTable mydb_table_in(const DbTable *table, const char *database, Arena *arena)
{
    DbTable other = *table;
    other.sql_name = other.sql_rows = arena_printf(arena, "%s.%s", database, mydb_name(arena, table->name));
    return other;
}

const char *mydb_column_names(const DbTable *table, bool all, Arena *arena)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++)
        if (all || !table->columns[i].generated_text)
            sql_append_name(g_string_append(names, names->len ? ", " : ""), SQL_MYSQL,
                            table->columns[i].name);
    return arena_own(arena, g_string_free(names, FALSE), g_free);
}

typedef struct {
    const DbKey *key; /* NULL if the whole table is to be replaced */
    GString *condition;
    size_t count;
} Differences;

static void note_key(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data)
{
    Differences *found = data;
    if (++found->count > MAX_KEYS)
        found->key = NULL;
    for (size_t i = 0; found->key && i < found->key->part_count; i++) {
        int column = found->key->parts[i].column;
        g_string_append(found->condition, i ? " AND " : " OR ");
        sql_append_name(found->condition, SQL_MYSQL, table->columns[column].name);
        sql_append_literal(g_string_append(found->condition, " = "), SQL_MYSQL,
                           &(after ? after : before)[column]);
    }
}

/* Only InnoDB keeps rows in the order of their key, so that they come back where they were. */
static const DbKey *usable_key(const DbTable *table)
{
    const DbKey *key = table->lacks_rollback ? NULL : db_table_primary_key(table);
    for (size_t i = 0; key && i < key->part_count; i++)
        if (key->parts[i].column < 0 || table->columns[key->parts[i].column].type.kind == SQL_TYPE_FLOAT)
            return NULL;
    return key;
}

static bool restore_table(MyDb *db, MyDb *reader, const DbTable *table, const char *database, GError **error)
{
    g_auto(Arena) arena = {0};
    DbTable original = mydb_table_in(table, database, &arena);
    g_autoptr(GString) condition = g_string_new("FALSE");
    Differences found = {usable_key(table), condition, 0};
    if (found.key && !db_diff_table(&reader->base, &original, &db->base, table, note_key, &found, error))
        return false;
    if (found.key && !found.count)
        return true;
    const char *columns = mydb_column_names(table, false, &arena),
               *where = found.key ? condition->str : "TRUE";
    return (found.key ? mydb_runf(db, error, "DELETE FROM %s WHERE %s", table->sql_name, where)
                      : mydb_runf(db, error, "TRUNCATE %s", table->sql_name)) &&
           mydb_runf(db, error, "INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s", table->sql_name, columns,
                     columns, original.sql_name, where);
}

bool mydb_restore_tables(MyDb *db, MyDb *reader, const DbSchema *schema, const bool *written,
                         const char *database, GError **error)
{
    if (!mydb_set_triggers_aside(db, schema, written, error) ||
        !mydb_run(db, "SET foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'", error))
        return false;
    for (guint i = 0; i < schema->tables->len; i++)
        if (written[i] && !restore_table(db, reader, schema->tables->pdata[i], database, error))
            return false;
    return db_commit(&db->base, error);
}
