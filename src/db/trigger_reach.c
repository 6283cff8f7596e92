#include "db/trigger_reach.h"

#include "sql/lexer.h"
#include "sql/trigger.h"

static gboolean has_name(void *key, G_GNUC_UNUSED void *value, void *name)
{
    return g_ascii_strcasecmp(key, name) == 0;
}

const char *db_find_source(GHashTable *sources, const char *name)
{
    const char *source = g_hash_table_lookup(sources, name);
    return source ? source : g_hash_table_find(sources, has_name, (void *)name);
}

void db_add_sources(GPtrArray *bodies, GHashTable *sources, const GPtrArray *names)
{
    FOR_EACH(const char, name, names) {
        const char *source = db_find_source(sources, name);
        if (source && !g_ptr_array_find(bodies, source, NULL))
            g_ptr_array_add(bodies, (void *)source);
    }
}

/* sql_read_trigger drops the branches that an INSERT cannot take. Under other names, TG_OP and OLD give
 * nothing away, and every branch counts. */
static const char *hide_event(SqlDialect dialect, const char *body, bool *dynamic, Arena *arena)
{
    char *copy = arena_strdup(arena, body);
    SqlLexer lexer = sql_lexer(dialect, body, strlen(body));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        if (sql_token_is(token, "tg_op") || sql_token_is(token, "old"))
            copy[token.start - body] = '_';
        *dynamic |= dialect != SQL_SQLITE && sql_token_is(token, "execute");
    }
    return copy;
}

DbTriggerReach db_trigger_reach(const DbSchema *schema, const DbTrigger *trigger, Arena *arena)
{
    DbTriggerReach reach = {arena_list(arena), arena_list(arena), false};
    GPtrArray *bodies = arena_list(arena);
    g_ptr_array_add(bodies, (void *)trigger->body);
    for (guint i = 0; i < bodies->len; i++) {
        const char *body = hide_event(schema->dialect, bodies->pdata[i], &reach.dynamic, arena);
        const char *when = i == 0 && trigger->when
                               ? hide_event(schema->dialect, trigger->when, &reach.dynamic, arena)
                               : NULL;
        SqlTriggerFacts facts = sql_read_trigger(schema->dialect, when, body, arena);
        g_ptr_array_extend(reach.written, facts.written, NULL, NULL);
        g_ptr_array_extend(reach.read, facts.read, NULL, NULL);
        db_add_sources(bodies, schema->routines, facts.called);
    }
    return reach;
}
