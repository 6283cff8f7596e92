#include "db/rehearsal.h"

#include "db/call.h"
#include "db/load.h"

struct DbRehearsal {
    Db *db;
    GString *rewind; /* sets the table's sequences back */
};

/* Of the table, and those that a cascade from it reaches. SQLite checks deferred keys only at a commit. */
static bool is_plain(const DbSchema *schema, const DbTable *table, bool *seen)
{
    seen[table->index] = true;
    FOR_EACH(const DbTable, child, schema->tables)
        FOR_EACH(const DbForeignKey, link, child->foreign_keys) {
            if (link->deferrable && schema->dialect == SQL_SQLITE &&
                (child == table || link->parent == table))
                return false;
            if (link->parent == table && !seen[child_at] && link->cascades && !is_plain(schema, child, seen))
                return false;
        }
    return !table->triggers->len && !table->lacks_rollback;
}

bool db_can_rehearse(const DbSchema *schema, const DbTable *table, unsigned events)
{
    /* Only DDL sets AUTO_INCREMENT back. */
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].serial && events & DB_ON_INSERT && sql_is_mysql_family(schema->dialect))
            return false;
    g_autofree bool *seen = g_new0(bool, schema->tables->len);
    return is_plain(schema, table, seen);
}

DbRehearsal *db_rehearsal_new(const DbUrl *copy, const DbTable *table, GError **error)
{
    g_autoptr(DbRehearsal) rehearsal = g_new(DbRehearsal, 1);
    *rehearsal = (DbRehearsal){db_open_as_application(copy, error), g_string_new(NULL)};
    return rehearsal->db && db_save_sequences(rehearsal->db, table, rehearsal->rewind, error)
               ? g_steal_pointer(&rehearsal)
               : NULL;
}

void db_rehearsal_free(DbRehearsal *rehearsal)
{
    g_clear_pointer(&rehearsal->db, db_close);
    g_string_free(rehearsal->rewind, TRUE);
    g_free(rehearsal);
}

bool db_rehearse(DbRehearsal *rehearsal, const char *sql, double seconds, GError **error)
{
    Db *db = rehearsal->db;
    g_autofree char *script = g_strconcat(
        "BEGIN;\n", sql, db->dialect == SQL_POSTGRES ? "\n; SET CONSTRAINTS ALL IMMEDIATE" : NULL, NULL);
    g_autofree char *undo = g_strconcat("ROLLBACK; ", rehearsal->rewind->str, NULL);
    g_autoptr(GError) failure = NULL;
    bool has_ended = db_call(db, script, seconds, NULL, NULL, &failure) || error_is(failure, ERROR_REJECTED);
    if (has_ended && !db_execute(db, undo, NULL))
        return error_set(error, ERROR_FAILURE, "a write could not be rolled back");
    return error_pass(error, g_steal_pointer(&failure));
}
