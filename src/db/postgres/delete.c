/* Emptying tables. */
#include "db/postgres/postgres.h"

/* Deleting a parent searches each child table, dead rows and all, which is quadratic without an index. So
 * tables are truncated where that does the same: nothing fires, and all that refer to them are truncated too.
 * That makes new files, which costs more than deleting a few pages of rows; but DELETE may be forbidden, by
 * the user's rights or for a published table without a replica identity. */
static const char truncatable_format[] =
    "WITH RECURSIVE doomed AS (SELECT oid::oid, place - 1 AS place"
    "  FROM unnest(ARRAY[%s]::regclass[]) WITH ORDINALITY t(oid, place) WHERE oid IS NOT NULL),"
    " links AS (SELECT coalesce(pg_partition_root(conrelid)::oid, conrelid) AS child,"
    "  coalesce(pg_partition_root(confrelid)::oid, confrelid) AS parent FROM pg_constraint WHERE contype = "
    "'f'),"
    " worthy(oid) AS ("
    "  SELECT oid FROM doomed JOIN pg_class USING (oid) WHERE relkind = 'p' OR pg_relation_size(oid) > 32768"
    "   OR NOT has_table_privilege(oid, 'DELETE')"
    "   OR (relnamespace::regnamespace::text, relname) IN"
    "    (SELECT quote_ident(schemaname), tablename FROM pg_publication_tables)"
    "  UNION SELECT child FROM links JOIN worthy ON oid = parent),"
    " blocked(oid) AS ("
    "  SELECT child FROM links WHERE child NOT IN (SELECT oid FROM doomed)"
    "  UNION SELECT oid FROM doomed WHERE NOT has_table_privilege(oid, 'TRUNCATE')"
    "   OR EXISTS (SELECT FROM pg_partition_tree(doomed.oid) JOIN pg_class c ON c.oid = relid WHERE relkind "
    "= 'f')"
    "  UNION SELECT coalesce(pg_partition_root(tgrelid)::oid, tgrelid) FROM pg_trigger WHERE tgtype & 32 <> 0"
    "  UNION SELECT parent FROM links JOIN blocked ON oid = child)"
    " SELECT place FROM doomed JOIN worthy USING (oid) WHERE oid NOT IN (SELECT oid FROM blocked)";

typedef struct {
    const DbTable *const *tables;
    const char *const *conditions;
    size_t count;
    bool *truncated;
} Deletion;

static void mark_truncated(const SqlValue *row, G_GNUC_UNUSED size_t count, void *truncated)
{
    ((bool *)truncated)[row[0].integer] = true;
}

static const char *condition_of(const Deletion *deletion, size_t i)
{
    return deletion->conditions ? deletion->conditions[i] : NULL;
}

/* False if nothing was truncated. It does not wait long for readers, whom DELETE leaves alone. */
static bool truncate_some(Db *db, const Deletion *deletion)
{
    g_autoptr(GString) names = g_string_new(NULL), targets = g_string_new(NULL);
    for (size_t i = 0; i < deletion->count; i++) {
        bool whole = !condition_of(deletion, i) && !db_table_has_trigger(deletion->tables[i], DB_ON_DELETE);
        g_autofree char *name = pg_literal(whole ? deletion->tables[i]->sql_name : NULL);
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
    }
    g_autofree char *query = g_strdup_printf(truncatable_format, names->str);
    if (!db_query(db, query, mark_truncated, deletion->truncated, NULL))
        return false;
    for (size_t i = 0; i < deletion->count; i++)
        if (deletion->truncated[i])
            g_string_append_printf(targets, "%s%s", targets->len ? ", " : "", deletion->tables[i]->sql_rows);
    g_autofree char *sql = g_strdup_printf(
        "SET LOCAL lock_timeout = '1s'; TRUNCATE %s; SET LOCAL lock_timeout TO DEFAULT", targets->str);
    return targets->len && pg_execute(db, sql, NULL);
}

/* Keys are checked at the end of a statement, so deleting `together`, in one, gets through any cycle. */
static bool delete_rest(Db *db, const Deletion *deletion, bool together, GError **error)
{
    g_autoptr(GString) sql = g_string_new("SET CONSTRAINTS ALL DEFERRED;\n");
    if (together)
        g_string_append(sql, "WITH start AS (SELECT)");
    for (size_t i = 0; i < deletion->count; i++) {
        const char *condition = condition_of(deletion, i);
        if (deletion->truncated[i])
            continue;
        if (together)
            g_string_append_printf(sql, ", deleted_%zu AS (", i);
        g_string_append_printf(sql, "DELETE FROM %s WHERE %s%s\n", deletion->tables[i]->sql_rows,
                               condition ? condition : "true", together ? ")" : ";");
    }
    g_string_append_printf(sql, "%s SET CONSTRAINTS ALL IMMEDIATE", together ? "SELECT;" : "");
    return pg_execute(db, sql->str, error);
}

bool pg_delete_rows(Db *db, const DbTable *const *tables, const char *const *conditions, size_t count,
                    GError **error)
{
    g_autofree bool *truncated = g_new0(bool, count + 1);
    Deletion deletion = {tables, conditions, count, truncated};
    if (!truncate_some(db, &deletion))
        memset(truncated, 0, count * sizeof *truncated);
    /* One by one is the way that rules and triggers expect, and its error is the one to show. */
    g_autoptr(GError) cause = NULL;
    if (delete_rest(db, &deletion, false, &cause) ||
        (error_is(cause, ERROR_REJECTED) && delete_rest(db, &deletion, true, NULL)))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
