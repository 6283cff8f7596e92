#include "tap/sqlite/definitions.h"

#include "sql/lexer.h"

#define SEPARATOR "\x1e"

/* Views, triggers, tables, then indexes; each behind the name of its table. */
const char definitions_query[] =
    "SELECT group_concat(lower(tbl_name) || '" SEPARATOR "' || sql, '" SEPARATOR "') FROM (SELECT * FROM ("
    "SELECT * FROM main.sqlite_master UNION ALL SELECT * FROM temp.sqlite_master) WHERE name NOT GLOB "
    "'sqlite_*'"
    " AND (type IN ('table', 'view', 'trigger') OR sql GLOB 'CREATE UNIQUE*') ORDER BY type DESC, name)";

typedef struct Definition Definition;
struct Definition {
    const char *sql;
    const char *trigger_of; /* a trigger only ties tables together, and is in no part */
    Definition *leader;     /* of its group, or a step towards that; NULL in the leader */
    bool is_needed;
};

struct Definitions {
    Arena arena;
    GPtrArray *all;
    GHashTable *by_name;
};

static Definition *leader_of(Definition *definition)
{
    for (; definition->leader; definition = definition->leader)
        if (definition->leader->leader)
            definition->leader = definition->leader->leader;
    return definition;
}

static void tie(Definition *definition, Definition *other)
{
    if (other && leader_of(other) != leader_of(definition))
        leader_of(definition)->leader = leader_of(other);
}

/* SQLite also takes a string for a name. */
static Definition *named_by(const Definitions *definitions, SqlToken token, Arena *arena)
{
    if (token.kind != SQL_TOKEN_WORD && token.kind != SQL_TOKEN_NAME && token.kind != SQL_TOKEN_STRING)
        return NULL;
    g_autofree char *name = g_ascii_strdown(sql_token_text(SQL_SQLITE, token, arena), -1);
    return g_hash_table_lookup(definitions->by_name, name);
}

static void tie_to_named(Definitions *definitions, Definition *definition)
{
    bool names_any = definition->trigger_of || g_str_has_prefix(definition->sql, "CREATE VIEW");
    SqlLexer lexer = sql_lexer(SQL_SQLITE, definition->sql, strlen(definition->sql));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
        if (names_any || sql_token_is(token, "references"))
            tie(definition, named_by(definitions, names_any ? token : sql_lex(&lexer), &definitions->arena));
}

Definitions *definitions_new(const char *listing)
{
    Definitions *definitions = g_new0(Definitions, 1);
    Arena *arena = &definitions->arena;
    definitions->all = arena_list(arena);
    definitions->by_name =
        arena_own(arena, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    char *rest = arena_strdup(arena, listing);
    for (char *name; (name = strsep(&rest, SEPARATOR)) && rest;) {
        Definition *definition = arena_new(arena, Definition, 1);
        definition->sql = strsep(&rest, SEPARATOR);
        definition->trigger_of = g_str_has_prefix(definition->sql, "CREATE TRIGGER") ? name : NULL;
        tie(definition, g_hash_table_lookup(definitions->by_name, name));
        g_hash_table_insert(definitions->by_name, name, definition);
        g_ptr_array_add(definitions->all, definition);
    }
    FOR_EACH(Definition, definition, definitions->all)
        tie_to_named(definitions, definition);
    return definitions;
}

void definitions_free(Definitions *definitions)
{
    arena_clear(&definitions->arena);
    g_free(definitions);
}

void definitions_tell_triggers(const Definitions *definitions, Tap *tap)
{
    FOR_EACH(const Definition, definition, definitions->all)
        if (definition->trigger_of)
            tap_note_trigger(tap, definition->trigger_of, definition->sql);
}

static char *join(const Definitions *definitions, bool takes_all)
{
    GString *part = g_string_new(NULL);
    FOR_EACH(Definition, definition, definitions->all)
        if ((takes_all || leader_of(definition)->is_needed) && !definition->trigger_of)
            g_string_append(g_string_append(part, definition->sql), SEPARATOR);
    return g_string_free(part, FALSE);
}

char *definitions_for(Definitions *definitions, const char *statement)
{
    g_auto(Arena) arena = {0};
    FOR_EACH(Definition, definition, definitions->all)
        definition->is_needed = false;
    SqlLexer lexer = sql_lexer(SQL_SQLITE, statement, strlen(statement));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        Definition *named = named_by(definitions, token, &arena);
        if (named)
            leader_of(named)->is_needed = true;
    }
    return join(definitions, false);
}

char *definitions_all(const Definitions *definitions)
{
    return join(definitions, true);
}

DbSchema *definitions_read(void *part)
{
    g_auto(GStrv) statements = g_strsplit(part, SEPARATOR, -1);
    return db_schema_of_definitions(SQL_SQLITE, (const char *const *)statements);
}
