#include "tap/sqlite/definitions.h"

#include "base/random.h"
#include "sql/lexer.h"

#define SEPARATOR "\x1e"

enum { MOST_IN_PART = 200 };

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
    /* A leader's, for its group: */
    uint64_t digest;
    guint size;
    guint needed_by; /* a choice */
};

struct Definitions {
    Arena arena;
    GPtrArray *all;
    GHashTable *by_name;
    const char *listing;
    guint choice; /* counts the calls of definitions_schema_for */
    uint64_t digest;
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
    definitions->by_name = arena_name_map(arena);
    definitions->listing = arena_strdup(arena, listing);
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
    FOR_EACH(Definition, definition, definitions->all) {
        uint64_t digest = random_stream(0, definition->sql);
        leader_of(definition)->size++;
        leader_of(definition)->digest += digest;
        definitions->digest += digest;
    }
    return definitions;
}

void definitions_free(Definitions *definitions)
{
    arena_clear(&definitions->arena);
    g_free(definitions);
}

bool definitions_are(const Definitions *definitions, const char *listing)
{
    return g_str_equal(definitions->listing, listing);
}

static char *join(const Definitions *definitions, bool takes_all)
{
    GString *part = g_string_new(NULL);
    FOR_EACH(Definition, definition, definitions->all)
        if ((takes_all || leader_of(definition)->needed_by == definitions->choice) && !definition->trigger_of)
            g_string_append(g_string_append(part, definition->sql), SEPARATOR);
    return g_string_free(part, FALSE);
}

static DbSchema *read_text(void *text)
{
    g_auto(GStrv) statements = g_strsplit(text, SEPARATOR, -1);
    return db_schema_of_definitions(SQL_SQLITE, (const char *const *)statements);
}

static char *key_of(uint64_t digest)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x", digest);
}

void definitions_tell(const Definitions *definitions, Tap *tap)
{
    FOR_EACH(const Definition, definition, definitions->all)
        if (definition->trigger_of)
            tap_note_trigger(tap, definition->trigger_of, definition->sql);
    tap_keep_whole_schema(tap, key_of(definitions->digest), read_text, join(definitions, true));
}

typedef struct {
    const Definitions *definitions;
    bool takes_all;
} Part;

static DbSchema *read_part(void *data)
{
    const Part *part = data;
    g_autofree char *text = join(part->definitions, part->takes_all);
    return read_text(text);
}

const DbSchema *definitions_schema_for(Definitions *definitions, const char *statement, Tap *tap)
{
    g_auto(Arena) arena = {0};
    uint64_t digest = 0;
    guint size = 0, choice = ++definitions->choice;
    SqlLexer lexer = sql_lexer(SQL_SQLITE, statement, strlen(statement));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        Definition *named = named_by(definitions, token, &arena), *leader = named ? leader_of(named) : NULL;
        if (!leader || leader->needed_by == choice)
            continue;
        leader->needed_by = choice;
        digest += leader->digest;
        size += leader->size;
    }
    /* A large group would otherwise be read again with each small one that is joined to it. */
    Part part = {definitions, size > MOST_IN_PART && size > definitions->all->len / 2};
    g_autofree char *key = key_of(part.takes_all ? definitions->digest : digest);
    return tap_schema(tap, key, read_part, &part);
}
