#include "db/clear.h"

#include "db/engine.h"
#include "db/trigger_reach.h"
#include "sql/format.h"

enum { MOST_PASSES = 4 };

/* Sparing rows */

typedef struct {
    Db *spared;
    const DbTable *table;
    DbColumnList columns; /* that identify a row */
    bool by_key;
    GPtrArray *matches; /* conditions, of which a spared row meets one */
    GString *list;      /* the values of a one-column key */
    Arena *arena;
} Sparing;

static bool find_call(const SqlExpr *expr, void *found)
{
    *(bool *)found |= expr->kind == SQL_EXPR_CALL;
    return true;
}

/* Whether the schema files give the column the same value each time they run; now() and uuid() do not. */
static bool is_repeatable(const DbColumn *column, const DbTable *twin)
{
    bool calls = column->default_text && !column->default_expr;
    if (column->default_expr)
        sql_expr_walk(column->default_expr, find_call, &calls);
    return (column->serial || !calls) && db_table_find(twin, column->name, NULL);
}

static bool is_comparable(const DbColumn *column)
{
    SqlTypeKind kind = column->type.kind;
    return kind != SQL_TYPE_OTHER && kind != SQL_TYPE_JSON && kind != SQL_TYPE_FLOAT &&
           kind != SQL_TYPE_COMPOSITE && !column->generated_text;
}

static void add_match(const SqlValue *row, size_t count, void *data)
{
    Sparing *sparing = data;
    SqlDialect dialect = sparing->spared->dialect;
    if (sparing->by_key && count == 1 && row->kind != SQL_NULL) {
        g_string_append(sparing->list, sparing->list->len ? ", " : "");
        sql_append_literal(sparing->list, dialect, row);
        return;
    }
    g_autoptr(GString) match = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (sparing->by_key && row[i].kind == SQL_NULL)
            return;
        g_string_append(match, i ? " AND " : "");
        sql_append_name(match, dialect, sparing->table->columns[sparing->columns.at[i]].name);
        g_string_append(match, row[i].kind == SQL_NULL ? " IS " : " = ");
        sql_append_literal(match, dialect, &row[i]);
    }
    g_ptr_array_add(sparing->matches, arena_strdup(sparing->arena, match->str));
}

static bool add_matches(Sparing *sparing, const DbTable *twin, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    db_append_columns(names, sparing->spared->dialect, sparing->table, &sparing->columns);
    sparing->list = list;
    const char *sql = arena_printf(sparing->arena, "SELECT %s FROM %s", names->str, twin->sql_rows);
    bool done = db_query(sparing->spared, sql, add_match, sparing, error);
    if (list->len)
        g_ptr_array_add(sparing->matches, arena_printf(sparing->arena, "%s IN (%s)", names->str, list->str));
    return done;
}

static bool take_key(Sparing *sparing, const DbKey *key, const DbTable *twin)
{
    sparing->columns = (DbColumnList){arena_new(sparing->arena, int, key->part_count), key->part_count};
    for (size_t i = 0; i < key->part_count; i++) {
        int column = sparing->columns.at[i] = key->parts[i].column;
        if (column < 0 || !is_repeatable(&sparing->table->columns[column], twin))
            return false;
    }
    return !key->exclusion && !key->where_text;
}

/* A row is spared if one of its keys is that of a row in `twin`. Without such a key, its values must be. */
static bool find_matches(Sparing *sparing, const DbTable *twin, GError **error)
{
    const DbTable *table = sparing->table;
    sparing->by_key = true;
    for (guint i = 0; i < table->keys->len; i++)
        if (take_key(sparing, table->keys->pdata[i], twin) && !add_matches(sparing, twin, error))
            return false;
    if (sparing->matches->len)
        return true;
    sparing->by_key = false;
    sparing->columns = (DbColumnList){arena_new(sparing->arena, int, table->column_count), 0};
    for (size_t i = 0; i < table->column_count; i++)
        if (is_repeatable(&table->columns[i], twin) && is_comparable(&table->columns[i]))
            sparing->columns.at[sparing->columns.count++] = (int)i;
    return !sparing->columns.count || add_matches(sparing, twin, error);
}

/* A balanced tree, since engines limit an expression's depth. */
static void append_any(GString *out, void *const *matches, size_t count)
{
    g_string_append_c(out, '(');
    if (count == 1) {
        g_string_append(out, matches[0]);
    } else {
        append_any(out, matches, count / 2);
        g_string_append(out, " OR ");
        append_any(out, matches + count / 2, count - count / 2);
    }
    g_string_append_c(out, ')');
}

/* Sets the condition for the rows to delete of each table that has some to spare. */
static bool find_conditions(Db *spared, const GPtrArray *tables, const char **conditions, Arena *arena,
                            GError **error)
{
    g_autoptr(DbSchema) twins = db_read_schema(spared, error);
    for (guint i = 0; twins && i < tables->len; i++) {
        Sparing sparing = {
            .spared = spared, .table = tables->pdata[i], .matches = arena_list(arena), .arena = arena};
        const DbTable *twin = db_schema_find(twins, sparing.table->label, NULL);
        if (twin && !find_matches(&sparing, twin, error))
            return false;
        if (sparing.matches->len) {
            g_autoptr(GString) any = g_string_new(NULL);
            append_any(any, sparing.matches->pdata, sparing.matches->len);
            conditions[i] = arena_printf(arena, "CASE WHEN %s THEN 0 ELSE 1 END = 1", any->str);
        }
    }
    return twins != NULL;
}

/* Ordering */

typedef struct {
    const DbSchema *schema;
    bool *waiting;        /* by table: doomed, and not yet placed */
    GPtrArray **children; /* by table: those that refer to it */
    GPtrArray *tables;    /* the result */
    bool has_triggers;
    Arena *arena;
} Order;

static void place(Order *order, const DbTable *table);

static void place_named(Order *order, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        const DbTable *table = db_schema_find(order->schema, names->pdata[i], NULL);
        if (table)
            place(order, table);
    }
}

/* A table follows its children, and those that its triggers read: a trigger may stand for a foreign key. */
static void place(Order *order, const DbTable *table)
{
    if (!order->waiting[table->index])
        return;
    order->waiting[table->index] = false;
    const GPtrArray *children = order->children[table->index];
    for (guint i = 0; i < children->len; i++)
        place(order, children->pdata[i]);
    for (guint i = 0; i < table->triggers->len; i++) {
        const DbTrigger *trigger = table->triggers->pdata[i];
        if (trigger->events & DB_ON_DELETE) {
            order->has_triggers = true;
            place_named(order, db_trigger_reach(order->schema, trigger, order->arena).read);
        }
    }
    g_ptr_array_add(order->tables, (void *)table);
}

static Order order_tables(const DbSchema *schema, const bool *doomed, Arena *arena)
{
    guint count = schema->tables->len;
    Order order = {
        schema, arena_new(arena, bool, count), arena_new(arena, GPtrArray *, count), arena_list(arena), false,
        arena};
    for (guint i = 0; i < count; i++) {
        order.waiting[i] = doomed[i];
        order.children[i] = arena_list(arena);
    }
    for (guint i = 0; i < count; i++) {
        DbTable *table = schema->tables->pdata[i];
        for (guint k = 0; k < table->foreign_keys->len; k++) {
            const DbForeignKey *key = table->foreign_keys->pdata[k];
            if (key->parent)
                g_ptr_array_add(order.children[key->parent->index], table);
        }
    }
    for (guint i = 0; i < count; i++)
        place(&order, schema->tables->pdata[i]);
    return order;
}

/* Deleting */

/* Sets *table to one that still holds rows to delete, or to NULL. */
static bool find_leftover(Db *db, const GPtrArray *tables, const char *const *conditions,
                          const DbTable **table, GError **error)
{
    int64_t found = 0;
    for (guint i = 0; !found && i < tables->len; i++) {
        *table = tables->pdata[i];
        g_autofree char *sql = g_strdup_printf("SELECT 1 FROM %s WHERE %s LIMIT 1", (*table)->sql_rows,
                                               conditions[i] ? conditions[i] : "1 = 1");
        if (!db_query_integer(db, sql, &found, error))
            return false;
    }
    if (!found)
        *table = NULL;
    return true;
}

bool db_clear(Db *db, const DbSchema *schema, const bool *doomed, Db *spared, GError **error)
{
    g_auto(Arena) arena = {0};
    Order order = order_tables(schema, doomed, &arena);
    GPtrArray *tables = order.tables;
    if (tables->len == 0)
        return true;
    const char **conditions = arena_new(&arena, const char *, tables->len);
    if (spared && !find_conditions(spared, tables, conditions, &arena, error))
        return false;

    /* Triggers may log the deletions in a table that has already been emptied. */
    const DbTable *leftover = NULL;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (!db->engine->delete_rows(db, (const DbTable *const *)tables->pdata, conditions, tables->len,
                                     error)) {
            g_prefix_error(error, "cannot empty the tables: ");
            return false;
        }
        if (order.has_triggers && !find_leftover(db, tables, conditions, &leftover, error))
            return false;
        if (!leftover)
            return true;
    }
    return error_set(error, ERROR_INPUT,
                     "cannot empty \"%s\": triggers keep its rows or put them back; keep the table",
                     leftover->label);
}
