#include "generate/survey.h"

#include "sql/format.h"
#include "sql/trigger.h"

enum { MOST_PAIRED_PARENTS = 1000 };

/* One table's insert triggers, followed through routines, views and other tables' triggers. */
typedef struct {
    Fill *fill;
    GHashTable *seen; /* the bodies already followed */
} Trail;

static void add_once(GPtrArray *list, Fill *fill)
{
    if (!g_ptr_array_find(list, fill, NULL))
        g_ptr_array_add(list, fill);
}

static SqlTriggerFacts read_body(Run *run, const char *when, const char *body)
{
    return sql_read_trigger(run->schema->dialect, when, body, &run->arena);
}

static void follow(Trail *trail, const SqlTriggerFacts *facts);

static void follow_body(Trail *trail, const char *body)
{
    if (!body || !g_hash_table_add(trail->seen, (char *)body))
        return;
    SqlTriggerFacts facts = read_body(trail->fill->run, NULL, body);
    follow(trail, &facts);
}

static void follow(Trail *trail, const SqlTriggerFacts *facts)
{
    Run *run = trail->fill->run;
    FOR_EACH(const char, name, facts->called)
        follow_body(trail, g_hash_table_lookup(run->schema->routines, name));
    FOR_EACH(const char, name, facts->read) {
        Fill *read = run_find(run, name, NULL);
        if (read)
            add_once(trail->fill->trigger_reads, read);
        follow_body(trail, g_hash_table_lookup(run->schema->views, name));
    }
    FOR_EACH(const char, name, facts->written) {
        Fill *written = run_find(run, name, NULL);
        if (!written)
            continue;
        add_once(trail->fill->trigger_writes, written);
        FOR_EACH(const DbTrigger, trigger, written->table->triggers)
            follow_body(trail, trigger->body);
    }
}

static Link *add_query(Fill *fill, const DbTrigger *trigger, DbColumnList columns, const char *query)
{
    Link *link = arena_new(&fill->run->arena, Link, 1);
    *link = (Link){.name = trigger->name,
                   .target = "what the trigger looks up",
                   .kind = LINK_LOOKUP,
                   .columns = columns,
                   .query = arena_strdup(&fill->run->arena, query)};
    g_ptr_array_add(fill->links, link);
    return link;
}

static void add_lookup(Fill *fill, const DbTrigger *trigger, const SqlTriggerLookup *lookup, bool last_resort)
{
    Run *run = fill->run;
    SqlDialect dialect = run->schema->dialect;
    const Fill *source = run_find(run, lookup->source, NULL);
    if (source == fill || (!source && !g_hash_table_contains(run->schema->views, lookup->source)))
        return;
    DbColumnList columns = {arena_new(&run->arena, int, lookup->columns->len), 0};
    FOR_EACH(const char, name, lookup->columns) {
        const DbColumn *column = db_table_find(fill->table, name, NULL);
        if (!column || column->generated_text || db_columns_contain(&columns, column->index))
            return;
        columns.at[columns.count++] = column->index;
    }

    g_autoptr(GString) query = g_string_new("SELECT DISTINCT ");
    FOR_EACH(const char, name, lookup->source_columns) {
        g_string_append(query, name_at ? ", " : "");
        sql_append_name(query, dialect, name);
    }
    g_string_append(query, " FROM ");
    if (source)
        g_string_append(query, source->table->sql_name);
    else
        sql_append_name(query, dialect, lookup->source);
    if (lookup->filter)
        g_string_append_printf(query, " WHERE %s", lookup->filter);

    Link *link = add_query(fill, trigger, columns, query->str);
    link->target = lookup->source;
    link->last_resort = last_resort;
}

/* The new row's columns in a refusal. */
typedef struct {
    const DbTable *table;
    bool *used;
    bool has_subquery, has_stranger;
} NewColumns;

static bool mark_new_column(const SqlExpr *expr, void *data)
{
    NewColumns *found = data;
    found->has_subquery |= expr->select != NULL;
    if (expr->kind != SQL_EXPR_COLUMN || !expr->qualifier || g_ascii_strcasecmp(expr->qualifier, "new") != 0)
        return true;
    const DbColumn *column = db_table_find(found->table, expr->name, NULL);
    found->has_stranger |= !column;
    if (column)
        found->used[column->index] = true;
    return true;
}

/* The foreign keys that supply all of the marked columns, or none. */
static GPtrArray *keys_supplying(const Fill *fill, bool *used, DbColumnList *columns)
{
    GPtrArray *keys = arena_list(&fill->run->arena);
    FOR_EACH(Link, link, fill->links) {
        bool needed = false, overlaps = false;
        for (size_t i = 0; i < link->columns.count; i++) {
            needed |= used[link->columns.at[i]];
            overlaps |= db_columns_contain(columns, link->columns.at[i]);
        }
        if (!needed || overlaps || !link_parent(link) || link_parent(link) == fill)
            continue;
        g_ptr_array_add(keys, link);
        for (size_t i = 0; i < link->columns.count; i++) {
            used[link->columns.at[i]] = false;
            columns->at[columns->count++] = link->columns.at[i];
        }
    }
    if (memchr(used, true, fill->table->column_count))
        g_ptr_array_set_size(keys, 0);
    return keys;
}

/* For a refusal that depends on the row's parents alone, has the engine list the parents, or pairs of them,
 * that pass: they pose as a table named NEW. */
static void add_sieve(Fill *fill, const DbTrigger *trigger, const SqlExpr *refusal)
{
    SqlDialect dialect = fill->run->schema->dialect;
    const DbTable *table = fill->table;
    g_autofree bool *used = g_new0(bool, table->column_count);
    NewColumns found = {.table = table, .used = used};
    sql_expr_walk(refusal, mark_new_column, &found);
    DbColumnList columns = {arena_new(&fill->run->arena, int, table->column_count), 0};
    const GPtrArray *keys = keys_supplying(fill, used, &columns);
    if (!found.has_subquery || found.has_stranger || keys->len == 0 || keys->len > 2)
        return;

    g_autoptr(GString) query = g_string_new("SELECT DISTINCT * FROM (SELECT * FROM ");
    FOR_EACH(const Link, key, keys) {
        const DbTable *parent = link_parent(key)->table;
        g_string_append(query, key_at ? ", (SELECT " : "(SELECT ");
        for (size_t i = 0; i < key->columns.count; i++) {
            g_string_append(query, i ? ", " : "");
            sql_append_name(query, dialect, parent->columns[key->origins[0].columns.at[i]].name);
            g_string_append(query, " AS ");
            sql_append_name(query, dialect, table->columns[key->columns.at[i]].name);
        }
        g_string_append_printf(query, " FROM %s", parent->sql_rows);
        if (keys->len > 1)
            g_string_append_printf(query, " ORDER BY 1 LIMIT %d", MOST_PAIRED_PARENTS);
        g_string_append_printf(query, ") parent%u", key_at);
    }
    g_string_append_printf(query, ") NEW WHERE (%.*s\n) IS NOT TRUE", (int)refusal->length, refusal->start);
    add_query(fill, trigger, columns, query->str)->last_resort = true;
}

void survey_triggers(Fill *fill)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH(const DbTrigger, trigger, fill->table->triggers) {
        if (!(trigger->events & DB_ON_INSERT))
            continue;
        fill->fires_triggers = fill->needs_engine = fill->read_back = true;
        SqlTriggerFacts facts = read_body(fill->run, trigger->when, trigger->body);
        follow(&(Trail){fill, seen}, &facts);
        FOR_EACH(SqlExpr, refusal, facts.refusals) {
            add_sieve(fill, trigger, refusal);
            db_table_bind(fill->run->schema, fill->table, refusal);
            SolveCondition condition = {trigger->name, refusal, SQL_FALSE | SQL_UNKNOWN};
            g_array_append_val(fill->conditions, condition);
        }
        FOR_EACH(const SqlTriggerLookup, lookup, facts.lookups)
            add_lookup(fill, trigger, lookup, false);
        FOR_EACH(const SqlTriggerLookup, remedy, facts.remedies)
            add_lookup(fill, trigger, remedy, true);
    }
}
