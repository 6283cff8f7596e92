#include "regress/reach.h"

#include <string.h>

/* What one text says. */
typedef struct {
    GPtrArray *names, *written;
    bool removes; /* it may change or delete rows, not only add them */
    bool has_star, is_opaque;
} Words;

typedef enum { ON_USE, ON_WRITE, ON_REMOVE } Occasion;

/* What a name leads to: more SQL, or else a table that is checked. */
typedef struct {
    Occasion occasion;
    const Words *words;
    const char *checked;
} Way;

const char *reach_fold(Reacher *reacher, const char *name)
{
    const char *dot = strrchr(name, '.');
    return arena_own(reacher->arena, g_ascii_strdown(dot ? dot + 1 : name, -1), g_free);
}

static const char *name_of(Reacher *reacher, SqlToken token)
{
    return sql_token_is_name(token)
               ? reach_fold(reacher, sql_token_text(reacher->dialect, token, reacher->arena))
               : "";
}

bool reach_skip(SqlLexer *lexer, const char *words)
{
    bool skipped = false;
    while (sql_lex_if(lexer, words))
        skipped = true;
    return skipped;
}

const char *reach_read_name(Reacher *reacher, SqlLexer *lexer)
{
    reach_skip(lexer, "if not exists only");
    SqlToken token = sql_lex(lexer);
    while (reach_skip(lexer, "."))
        token = sql_lex(lexer);
    return name_of(reacher, token);
}

/* What follows a verb that writes. MySQL's may join several tables. */
static void read_targets(Reacher *reacher, SqlLexer lexer, Words *words)
{
    static const char *const ends = "set where of on values select returning ; ( )";
    reach_skip(&lexer, "or replace ignore abort rollback fail low_priority high_priority delayed quick into "
                       "from table");
    for (bool is_next = true;
         sql_peek(&lexer).kind != SQL_TOKEN_END && !sql_token_in(sql_peek(&lexer), ends);) {
        const char *name = is_next ? reach_read_name(reacher, &lexer) : "";
        if (*name)
            g_ptr_array_add(words->written, (void *)name);
        is_next = !is_next && sql_token_in(sql_lex(&lexer), ", join from using");
    }
}

static Words *words_of(Reacher *reacher, const char *sql, size_t length)
{
    Words *words = arena_new(reacher->arena, Words, 1);
    *words = (Words){arena_list(reacher->arena), .written = arena_list(reacher->arena)};
    SqlLexer lexer = sql_lexer(reacher->dialect, sql, length);
    words->is_opaque = sql_token_in(sql_peek(&lexer), "call do");
    for (SqlToken last = {0}, token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END; last = token) {
        words->has_star |=
            sql_token_is(token, "*") && sql_token_in(last, "select distinct all returning , . )");
        words->has_star |= sql_token_in(token, "natural table copy");
        words->is_opaque |= reacher->dialect != SQL_SQLITE && sql_token_is(token, "execute");
        words->removes |= sql_token_in(token, "replace update delete merge truncate");
        if (sql_token_in(token, "insert replace update delete merge truncate copy"))
            read_targets(reacher, lexer, words);
        const char *name = name_of(reacher, token);
        if (*name)
            g_ptr_array_add(words->names, (void *)name);
    }
    return words;
}

static void add_way(Reacher *reacher, const char *name, Way way)
{
    if (!g_hash_table_contains(reacher->ways, name))
        g_hash_table_insert(reacher->ways, (void *)name, arena_list(reacher->arena));
    g_ptr_array_add(g_hash_table_lookup(reacher->ways, name), arena_copy(reacher->arena, &way, sizeof way));
}

static void add_foreign_key(Reacher *reacher, const char *child, const char *parent, bool cascades)
{
    add_way(reacher, child, (Way){ON_WRITE, .checked = parent});
    add_way(reacher, parent, (Way){ON_REMOVE, .checked = child});
    if (!cascades)
        return;
    GPtrArray *tables = arena_list(reacher->arena);
    g_ptr_array_add(tables, (void *)child);
    Words words = {tables, tables, .removes = true};
    add_way(reacher, parent, (Way){ON_REMOVE, .words = arena_copy(reacher->arena, &words, sizeof words)});
}

Reacher reacher_new(SqlDialect dialect, const GPtrArray *mentions, Arena *arena)
{
    Reacher reacher = {arena, dialect, arena_name_map(arena)};
    FOR_EACH(const StoreMention, mention, mentions) {
        const char *name = reach_fold(&reacher, mention->name);
        if (mention->kind == MENTION_SOURCE || mention->kind == MENTION_TRIGGER)
            add_way(&reacher, name,
                    (Way){mention->kind == MENTION_SOURCE ? ON_USE : ON_WRITE,
                          .words = words_of(&reacher, mention->text, strlen(mention->text))});
        else if (mention->kind != MENTION_TEST)
            add_foreign_key(&reacher, name, reach_fold(&reacher, mention->text),
                            mention->kind == MENTION_CASCADE);
    }
    return reacher;
}

/* Queues the SQL that the name leads to on that occasion. */
static void follow(Reacher *reacher, const char *name, Occasion occasion, Reach *reach, GPtrArray *queue)
{
    const GPtrArray *ways = g_hash_table_lookup(reacher->ways, name);
    for (guint i = 0; ways && i < ways->len; i++) {
        const Way *way = ways->pdata[i];
        /* The triggers of a view are not known. */
        reach->is_opaque |= way->occasion == ON_USE && occasion != ON_USE;
        if (way->occasion > occasion)
            continue;
        if (way->checked)
            g_hash_table_add(reach->checked, (void *)way->checked);
        else if (!g_ptr_array_find(queue, way->words, NULL))
            g_ptr_array_add(queue, (void *)way->words);
    }
}

Reach reach_of(Reacher *reacher, const char *sql, size_t length)
{
    Arena *arena = reacher->arena;
    const Words *own = words_of(reacher, sql, length);
    Reach reach = {arena_name_map(arena), arena_name_map(arena), arena_name_map(arena), arena_name_map(arena),
                   .has_star = own->has_star};
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, (void *)own);
    for (guint i = 0; i < queue->len; i++) {
        const Words *words = queue->pdata[i];
        reach.is_opaque |= words->is_opaque;
        FOR_EACH(char, name, words->names)
            if (g_hash_table_add(i ? reach.hidden : reach.named, name))
                follow(reacher, name, ON_USE, &reach, queue);
        FOR_EACH(char, name, words->written) {
            g_hash_table_add(reach.written, name);
            follow(reacher, name, words->removes ? ON_REMOVE : ON_WRITE, &reach, queue);
        }
    }
    return reach;
}
