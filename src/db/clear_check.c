/* Whether emptying some tables leaves all the others as they are. */
#include "db/clear.h"

#include "db/trigger_reach.h"
#include "sql/format.h"

/* `columns` must all have a value. */
static bool has_rows(Db *db, const DbTable *table, const DbColumnList *columns, bool *found, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT 1 FROM %s", table->sql_rows);
    for (size_t i = 0; i < columns->count; i++) {
        g_string_append(sql, i ? " AND " : " WHERE ");
        sql_append_name(sql, db->dialect, table->columns[columns->at[i]].name);
        g_string_append(sql, " IS NOT NULL");
    }
    int64_t one = 0;
    bool done = db_query_integer(db, g_string_append(sql, " LIMIT 1")->str, &one, error);
    *found = one != 0;
    return done;
}

/* `emptied` marks the doomed tables that hold rows. */
static bool check_references(Db *db, const DbTable *table, const bool *emptied, GError **error)
{
    for (guint i = 0; i < table->foreign_keys->len; i++) {
        const DbForeignKey *key = table->foreign_keys->pdata[i];
        bool refers = false;
        if (key->parent && emptied[key->parent->index] && !has_rows(db, table, &key->columns, &refers, error))
            return false;
        if (refers)
            return error_set(
                error, ERROR_INPUT,
                "cannot empty \"%s\": %s rows of \"%s\", which is not being filled (%s); fill that "
                "table too, or keep \"%s\"",
                key->parent->label, key->cascades ? "that would delete or change" : "it is needed by",
                table->label, key->name, key->parent->label);
    }
    return true;
}

typedef struct {
    const DbSchema *schema;
    const bool *doomed;
    unsigned *checked; /* by table: the events whose triggers have been followed */
    Arena arena;
} Walk;

static bool check_triggers(Walk *walk, const DbTable *table, unsigned events, GError **error);

static bool refuse_trigger(const DbTable *table, const DbTrigger *trigger, const char *deed, GError **error)
{
    return error_set(error, ERROR_INPUT,
                     "cannot empty \"%s\": its trigger \"%s\" %s; keep the table, or empty it yourself",
                     table->label, trigger->name, deed);
}

static bool check_write(Walk *walk, const DbTable *table, const DbTrigger *trigger, const char *name,
                        GError **error)
{
    /* What SQLite's schema leaves out are virtual tables, such as the table's own full-text index. */
    bool harmless = walk->schema->dialect == SQL_SQLITE && !db_find_source(walk->schema->views, name);
    for (guint i = 0; i < walk->schema->tables->len; i++) {
        const DbTable *written = walk->schema->tables->pdata[i];
        if (g_ascii_strcasecmp(written->name, name) != 0)
            continue;
        harmless = walk->doomed[i];
        if (!harmless)
            break;
        if (!check_triggers(walk, written, DB_ON_INSERT | DB_ON_UPDATE | DB_ON_DELETE, error))
            return false;
    }
    return harmless ||
           refuse_trigger(table, trigger,
                          arena_printf(&walk->arena, "writes to \"%s\", which is not being filled", name),
                          error);
}

static bool check_triggers(Walk *walk, const DbTable *table, unsigned events, GError **error)
{
    events &= ~walk->checked[table->index];
    walk->checked[table->index] |= events;
    for (guint i = 0; i < table->triggers->len; i++) {
        const DbTrigger *trigger = table->triggers->pdata[i];
        if (!(trigger->events & events))
            continue;
        DbTriggerReach reach = db_trigger_reach(walk->schema, trigger, &walk->arena);
        if (reach.dynamic)
            return refuse_trigger(table, trigger, "builds SQL as it runs, and so may write to any table",
                                  error);
        for (guint w = 0; w < reach.written->len; w++)
            if (!check_write(walk, table, trigger, reach.written->pdata[w], error))
                return false;
    }
    return true;
}

/* In a cycle, ON DELETE SET NULL may update rows before their own turn comes. */
static unsigned events_of_emptying(const DbTable *table, const bool *emptied)
{
    for (guint i = 0; i < table->foreign_keys->len; i++) {
        const DbForeignKey *key = table->foreign_keys->pdata[i];
        if (key->cascades && key->parent && emptied[key->parent->index])
            return DB_ON_DELETE | DB_ON_UPDATE;
    }
    return DB_ON_DELETE;
}

bool db_clear_check(Db *db, const DbSchema *schema, const bool *doomed, GError **error)
{
    guint count = schema->tables->len;
    g_autofree bool *emptied = g_new0(bool, count);
    for (guint i = 0; i < count; i++)
        if (doomed[i] && !has_rows(db, schema->tables->pdata[i], &(DbColumnList){0}, &emptied[i], error))
            return false;

    Walk walk = {.schema = schema, .doomed = doomed};
    walk.checked = arena_new(&walk.arena, unsigned, count);
    bool safe = true;
    for (guint i = 0; safe && i < count; i++) {
        const DbTable *table = schema->tables->pdata[i];
        if (!doomed[i])
            safe = check_references(db, table, emptied, error);
        else if (emptied[i])
            safe = check_triggers(&walk, table, events_of_emptying(table, emptied), error);
    }
    arena_clear(&walk.arena);
    return safe;
}
