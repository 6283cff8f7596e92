#include "db/mysql/checkpoint.h"

#include "db/mysql/undo.h"
#include "sql/format.h"

/* Their digests fit into a packet of 4 MB, the smallest default. */
enum { MOST_KNOWN_ROWS = 100000 };

/* Identifies a row whatever its types: by its primary key, or else by all of it. */
static char *row_digest(const DbTable *table)
{
    const DbKey *key = db_table_primary_key(table);
    GString *digest = g_string_new("LEFT(SHA2(CONCAT_WS(','");
    for (size_t i = 0; i < (key ? key->part_count : table->column_count); i++) {
        g_string_append(digest, ", IFNULL(HEX(CAST(");
        sql_append_name(digest, SQL_MYSQL, table->columns[key ? (size_t)key->parts[i].column : i].name);
        g_string_append(digest, " AS BINARY)), 'N')");
    }
    return g_string_free(g_string_append(digest, "), 256), 16)"), FALSE);
}

char *mydb_removal_of_new_rows(MyDb *db, const DbTable *table, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autofree char *digest = row_digest(table);
    GPtrArray *known = mydb_select_list(db, &arena, error, "SELECT %s FROM %s LIMIT %d", digest,
                                        table->sql_rows, MOST_KNOWN_ROWS + 1);
    if (!known)
        return NULL;
    if (known->len > MOST_KNOWN_ROWS) {
        error_set(error, ERROR_REJECTED,
                  "%s cannot roll back, and holds over %d rows, too many to tell new ones apart; skip it, or "
                  "change its engine to InnoDB",
                  table->label, MOST_KNOWN_ROWS);
        return NULL;
    }
    if (known->len == 0)
        return g_strdup_printf("DELETE FROM %s", table->sql_rows);
    g_ptr_array_add(known, NULL);
    g_autofree char *list = g_strjoinv("','", (char **)known->pdata);
    return g_strdup_printf("DELETE FROM %s WHERE %s NOT IN ('%s')", table->sql_rows, digest, list);
}

bool mydb_checkpoint_set(MyCheckpoint *checkpoint, GError **error)
{
    mydb_checkpoint_clear(checkpoint);
    if (!mydb_runf(checkpoint->db, error, "SAVEPOINT %s", checkpoint->name))
        return false;
    checkpoint->removals = g_ptr_array_new_with_free_func(g_free);
    return true;
}

void mydb_checkpoint_cover(MyCheckpoint *checkpoint, const DbTable *table)
{
    char *removal = mydb_removal_of_new_rows(checkpoint->db, table, NULL);
    if (removal)
        g_ptr_array_add(checkpoint->removals, removal);
    checkpoint->partial |= !removal;
}

bool mydb_checkpoint_restore(MyCheckpoint *checkpoint, GError **error)
{
    MyDb *db = checkpoint->db;
    if (!checkpoint->removals)
        return true;
    /* A duplicate in MariaDB's bulk insert rolls everything back, and the savepoint's absence shows it. */
    bool restored = !checkpoint->partial && mydb_runf(db, NULL, "ROLLBACK TO %s", checkpoint->name);
    for (guint i = 0; restored && i < checkpoint->removals->len; i++)
        restored = mydb_write(db, checkpoint->removals->pdata[i], NULL);
    mydb_checkpoint_clear(checkpoint);
    db->spoiled |= !restored;
    if (restored || !error)
        return restored;
    if (!*error)
        return error_set(error, ERROR_FAILURE, "the server could not take back the last rows");
    (*error)->code = ERROR_FAILURE;
    return false;
}

void mydb_checkpoint_clear(MyCheckpoint *checkpoint)
{
    g_clear_pointer(&checkpoint->removals, g_ptr_array_unref);
    checkpoint->partial = false;
}
