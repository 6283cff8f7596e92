#include "db/clear.h"

#include "db/engine.h"
#include "db/trigger_reach.h"
#include "sql/format.h"

enum { MOST_PASSES = 4, RANDOM_LENGTH = 16 };

/* Sparing rows */

static const char no_row[] = "1 = 0";

typedef struct {
    Db *db, *spared;
    const DbTable *table;
    const char **kept;    /* by table: the condition of its spared rows, no_row, or NULL if all stay */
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
    sparing->columns = db_key_columns(key, sparing->arena);
    for (size_t i = 0; i < sparing->columns.count; i++) {
        int column = sparing->columns.at[i];
        if (column < 0 || !is_repeatable(&sparing->table->columns[column], twin))
            return false;
    }
    return !key->exclusion && !key->where_text;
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

static const char *take_matches(Sparing *sparing)
{
    g_autoptr(GString) any = g_string_new(sparing->matches->len ? NULL : no_row);
    if (sparing->matches->len)
        append_any(any, sparing->matches->pdata, sparing->matches->len);
    g_ptr_array_set_size(sparing->matches, 0);
    return arena_strdup(sparing->arena, any->str);
}

static bool count_rows(Db *db, const DbTable *table, const char *condition, int64_t *count, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT count(*) FROM %s WHERE %s", table->sql_rows, condition);
    return db_query_integer(db, sql, count, error);
}

typedef struct {
    SqlDialect dialect;
    GString *tests; /* a list of its values that look random */
} Probe;

static void probe_value(const SqlValue *value, G_GNUC_UNUSED size_t count, void *data)
{
    Probe *probe = data;
    if (sql_has_bytes(value) && value->length >= RANDOM_LENGTH &&
        (value->kind == SQL_BLOB || !memchr(value->bytes, ' ', value->length)))
        sql_append_literal(g_string_append(probe->tests, probe->tests->len ? ", " : ""), probe->dialect,
                           value);
}

/* Whether the files make up the column's values in their INSERTs: they look so, and the table lacks some. */
static bool find_random(const Sparing *sparing, const DbColumn *column, const DbTable *twin, bool *is_random,
                        GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) tests = g_string_new(NULL);
    sql_append_name(name, sparing->db->dialect, column->name);
    const char *sql = arena_printf(sparing->arena, "SELECT DISTINCT %s FROM %s", name->str, twin->sql_rows);
    int64_t found = 1;
    bool done =
        db_query(sparing->spared, sql, probe_value, &(Probe){sparing->db->dialect, tests}, error) &&
        (tests->len == 0 ||
         count_rows(sparing->db, sparing->table,
                    arena_printf(sparing->arena, "%s IN (%s)", name->str, tests->str), &found, error));
    *is_random = found == 0;
    return done;
}

/* A row that is known by its other values must still have spared parents. */
static const char *require_parents(const Sparing *sparing, const char *condition)
{
    g_autoptr(GString) sql = g_string_new(condition);
    SqlDialect dialect = sparing->db->dialect;
    FOR_EACH(const DbForeignKey, key, sparing->table->foreign_keys) {
        const char *kept = key->parent && !key->mismatched ? sparing->kept[key->parent->index] : NULL;
        if (!kept || db_columns_contain(&sparing->columns, key->columns.at[0]))
            continue;
        sql_append_name(g_string_append(sql, " AND ("), dialect,
                        sparing->table->columns[key->columns.at[0]].name);
        g_string_append(sql, " IS NULL");
        if (kept != no_row) {
            db_append_columns(g_string_append(sql, " OR ("), dialect, sparing->table, &key->columns);
            db_append_columns(g_string_append(sql, ") IN (SELECT "), dialect, key->parent,
                              &key->parent_columns);
            g_string_append_printf(sql, " FROM %s WHERE %s)", key->parent->sql_rows, kept);
        }
        g_string_append_c(sql, ')');
    }
    return arena_strdup(sparing->arena, sql->str);
}

/* For rows whose keys differ each time that the files run, or that have none. */
static const char *match_values(Sparing *sparing, const DbTable *twin, GError **error)
{
    const DbTable *table = sparing->table;
    sparing->by_key = false;
    sparing->columns = (DbColumnList){arena_new(sparing->arena, int, table->column_count), 0};
    for (const DbColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        bool varies =
            !is_repeatable(column, twin) || !is_comparable(column) || column->type.kind == SQL_TYPE_TIMESTAMP;
        if (!varies && !find_random(sparing, column, twin, &varies, error))
            return NULL;
        if (!varies)
            sparing->columns.at[sparing->columns.count++] = column->index;
    }
    if (sparing->columns.count && !add_matches(sparing, twin, error))
        return NULL;
    const char *values = sparing->columns.count ? take_matches(sparing) : "1 = 1";
    const char *condition = require_parents(sparing, values);
    return g_str_equal(condition, "1 = 1") ? no_row : condition;
}

/* The condition of the spared rows: one of their keys, or else their values, are those of a row in `twin`. */
static const char *find_spared(Sparing *sparing, const DbTable *twin, GError **error)
{
    int64_t wanted = 0, found = 0;
    if (twin && !count_rows(sparing->spared, twin, "1 = 1", &wanted, error))
        return NULL;
    if (wanted == 0)
        return no_row;
    sparing->by_key = true;
    FOR_EACH(const DbKey, key, sparing->table->keys)
        if (take_key(sparing, key, twin) && !add_matches(sparing, twin, error))
            return NULL;
    const char *by_key = take_matches(sparing);
    if (!count_rows(sparing->db, sparing->table, by_key, &found, error))
        return NULL;
    return found > 0 ? by_key : match_values(sparing, twin, error);
}

/* Sets the table's entry in `kept`. In a cycle, the parents that its rows must have go first. */
static bool keep_rows(const Sparing *common, const DbTable *table, const DbSchema *twins, bool *waiting,
                      GError **error)
{
    if (!table || !waiting[table->index])
        return true;
    waiting[table->index] = false;
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        if (table->columns[key->columns.at[0]].not_null &&
            !keep_rows(common, key->parent, twins, waiting, error))
            return false;
    Sparing sparing = *common;
    sparing.table = table;
    common->kept[table->index] = find_spared(&sparing, db_schema_find(twins, table->label, NULL), error);
    return common->kept[table->index] != NULL;
}

/* Sets the condition for the rows to delete of each table that has some to spare. */
static bool find_conditions(Db *db, const DbSchema *schema, Db *spared, const GPtrArray *tables,
                            const char **conditions, Arena *arena, GError **error)
{
    g_autoptr(DbSchema) twins = db_read_schema(spared, error);
    const char **kept = arena_new(arena, const char *, schema->tables->len);
    bool *waiting = arena_new(arena, bool, schema->tables->len);
    FOR_EACH(const DbTable, table, tables) {
        kept[table->index] = no_row;
        waiting[table->index] = true;
    }
    Sparing common = {.db = db, .spared = spared, .kept = kept, .matches = arena_list(arena), .arena = arena};
    for (guint i = tables->len; twins && i-- > 0;) { /* parents first */
        const DbTable *table = tables->pdata[i];
        if (!keep_rows(&common, table, twins, waiting, error))
            return false;
        if (kept[table->index] != no_row)
            conditions[i] = arena_printf(arena, "CASE WHEN %s THEN 0 ELSE 1 END = 1", kept[table->index]);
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
    if (spared && !find_conditions(db, schema, spared, tables, conditions, &arena, error))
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
