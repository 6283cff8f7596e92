#include "generate/survey.h"

#include "sql/format.h"
#include "sql/trigger.h"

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

static void add_lookup(Fill *fill, const DbTrigger *trigger, const SqlTriggerLookup *lookup)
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

    Link *link = arena_new(&run->arena, Link, 1);
    *link = (Link){.name = trigger->name,
                   .target = lookup->source,
                   .kind = LINK_LOOKUP,
                   .columns = columns,
                   .query = arena_strdup(&run->arena, query->str)};
    g_ptr_array_add(fill->links, link);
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
            db_table_bind(fill->run->schema, fill->table, refusal);
            SolveCondition condition = {trigger->name, refusal, SQL_FALSE | SQL_UNKNOWN};
            g_array_append_val(fill->conditions, condition);
        }
        FOR_EACH(const SqlTriggerLookup, lookup, facts.lookups)
            add_lookup(fill, trigger, lookup);
    }
}
