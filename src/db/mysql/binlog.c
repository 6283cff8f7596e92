#include "db/mysql/binlog.h"

#include "db/copier.h"

enum { TYPE_FIELD = 2, INFO_FIELD = 5, RENAMED_IN_VERSION = 80200 };

bool mydb_log_position(MyDb *admin, MyPosition *position, GError **error)
{
    bool renamed = !mydb_is_mariadb(admin) && mysql_get_server_version(admin->mysql) >= RENAMED_IN_VERSION;
    g_autoptr(MYSQL_RES) result =
        mydb_select(admin, error, "SHOW %s STATUS", renamed ? "BINARY LOG" : "MASTER");
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    *position = (MyPosition){.offset = row ? g_ascii_strtoull(row[1], NULL, 10) : 0};
    g_strlcpy(position->file, row ? row[0] : "", sizeof position->file);
    return result != NULL;
}

/* The log does not have what foreign keys did. */
static void follow_cascades(const DbSchema *schema, bool *written)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = 0; i < schema->tables->len; i++) {
            const GPtrArray *keys = ((const DbTable *)schema->tables->pdata[i])->foreign_keys;
            for (guint j = 0; !written[i] && j < keys->len; j++) {
                const DbForeignKey *key = keys->pdata[j];
                grew |= written[i] = key->cascades && key->parent && written[key->parent->index];
            }
        }
    }
}

static bool controls_transaction(const char *sql)
{
    return g_regex_match_simple("^(use \\S+ )?(BEGIN|COMMIT|ROLLBACK|SAVEPOINT|XA)\\b", sql, G_REGEX_RAW, 0);
}

bool mydb_log_read(MyDb *admin, const MyPosition *start, const char *database, const DbSchema *schema,
                   bool *written, bool *unknown, GError **error)
{
    MyPosition now = {0};
    if (*start->file && !mydb_log_position(admin, &now, error))
        return false;
    if (!*now.file || !g_str_equal(now.file, start->file)) {
        *unknown = true;
        return !*now.file || mydb_runf(admin, error, "PURGE BINARY LOGS TO '%s'", now.file);
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(MYSQL_RES) events = mydb_select(
        admin, &cause, "SHOW BINLOG EVENTS IN '%s' FROM %" G_GUINT64_FORMAT, start->file, start->offset);
    *unknown |= !events; /* another worker has just purged the file */
    g_autofree char *prefix = g_strdup_printf("(%s.", database);
    bool ours = false, cascades = false;
    for (MYSQL_ROW row; events && (row = mysql_fetch_row(events));) {
        const char *type = row[TYPE_FIELD], *info = row[INFO_FIELD] ? row[INFO_FIELD] : "";
        if (g_str_equal(type, "Table_map")) {
            const char *found = strstr(info, prefix);
            g_autofree char *name =
                found ? g_strndup(found + strlen(prefix), strlen(found) - strlen(prefix) - strlen(")"))
                      : NULL;
            const DbTable *table = name ? db_find_namesake(schema, name) : NULL;
            if (table)
                written[table->index] = true;
            ours |= table != NULL;
        } else if (g_str_has_prefix(type, "Query")) {
            *unknown |= strstr(info, database) && !controls_transaction(info);
        } else if (g_str_has_prefix(type, "Update_rows") || g_str_has_prefix(type, "Delete_rows")) {
            cascades |= ours;
        }
    }
    if (cascades)
        follow_cascades(schema, written);
    return true;
}
