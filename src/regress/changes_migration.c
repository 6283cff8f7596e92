/* Reads only the names in a migration, so that it needs no schema and takes any dialect's DDL. */
#include "regress/changes.h"
#include "regress/reach.h"
#include "sql/script.h"
#include "store/statements.h"

#include <string.h>

/* SQL that tests ran. */
typedef struct {
    const GPtrArray *tests, *columns; /* as a StoreStatement has them */
    Reach reach;
} User;

typedef struct {
    Reacher reacher;
    GPtrArray *users;
    bool *touched;
    guint test_count;
    bool is_lost; /* a name could not be read */
} Migration;

static void add_user(Migration *migration, const char *sql, const GPtrArray *tests, const GPtrArray *columns)
{
    User user = {tests, columns, reach_of(&migration->reacher, sql, strlen(sql))};
    g_ptr_array_add(migration->users, arena_copy(migration->reacher.arena, &user, sizeof user));
    FOR_EACH(const StoreColumnUse, use, columns)
        g_hash_table_add(user.reach.named, (void *)reach_fold(&migration->reacher, use->table));
}

static void add_users(Migration *migration, Store *store, const GPtrArray *tests, const GPtrArray *mentions)
{
    Arena *arena = migration->reacher.arena;
    const GPtrArray *statements = store_statements(store, arena), *none = arena_list(arena);
    FOR_EACH(const StoreStatement, statement, statements)
        add_user(migration, statement->normal, statement->tests, statement->columns);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const StoreTest, test, tests)
        g_hash_table_insert(ids, (void *)test->name, GUINT_TO_POINTER(test->id));
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const StoreMention, mention, mentions) {
        if (mention->kind != MENTION_TEST)
            continue;
        GPtrArray *runners = g_hash_table_lookup(by_text, mention->text);
        if (!runners) {
            g_hash_table_insert(by_text, (void *)mention->text, runners = arena_list(arena));
            add_user(migration, mention->text, runners, none);
        }
        g_ptr_array_add(runners, g_hash_table_lookup(ids, mention->name));
    }
}

/* A change to a column reaches whatever names it, takes all columns, or writes rows of its table. */
static bool uses(const User *user, const char *table, const char *column)
{
    const Reach *reach = &user->reach;
    if (reach->is_opaque || g_hash_table_contains(reach->hidden, table) ||
        g_hash_table_contains(reach->written, table) ||
        (!column && g_hash_table_contains(reach->checked, table)))
        return true;
    if (!g_hash_table_contains(reach->named, table))
        return false;
    if (!column || reach->has_star || !user->columns->len || g_hash_table_contains(reach->named, column))
        return true;
    FOR_EACH(const StoreColumnUse, use, user->columns)
        if (use->column && g_ascii_strcasecmp(use->column, column) == 0)
            return true;
    return false;
}

/* NULL stands for every table, or every column. */
static void touch(Migration *migration, const char *table, const char *column)
{
    migration->is_lost |= table && !*table;
    FOR_EACH(const User, user, migration->users)
        if (!table || uses(user, table, column))
            FOR_EACH(const void, test, user->tests)
                migration->touched[MIN(GPOINTER_TO_UINT(test), migration->test_count)] = true;
}

static bool skip_to(SqlLexer *lexer, const char *words)
{
    for (SqlToken token; (token = sql_lex(lexer)).kind != SQL_TOKEN_END;)
        if (sql_token_in(token, words))
            return true;
    return false;
}

static const char *read_name(Migration *migration, SqlLexer *lexer)
{
    return reach_read_name(&migration->reacher, lexer);
}

/* Up to the next comma outside parentheses. A table that it refers to gets a new child. */
static bool skip_item(Migration *migration, SqlLexer *lexer)
{
    int depth = 0;
    for (SqlToken token; (token = sql_lex(lexer)).kind != SQL_TOKEN_END;) {
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
        if (sql_token_in(token, "references of"))
            touch(migration, read_name(migration, lexer), "");
        if (depth == 0 && sql_token_is(token, ","))
            return true;
    }
    return false;
}

static void alter_table(Migration *migration, SqlLexer *lexer)
{
    static const char *const not_columns =
        "constraint primary unique foreign check exclude index key partition to "
        "as fulltext spatial period system (";
    const char *table = read_name(migration, lexer);
    do {
        bool is_of_column = sql_token_in(sql_lex(lexer), "add drop alter modify change rename") &&
                            (reach_skip(lexer, "column") || !sql_token_in(sql_peek(lexer), not_columns));
        if (!is_of_column && reach_skip(lexer, "to as"))
            touch(migration, read_name(migration, lexer), NULL);
        const char *column = is_of_column ? read_name(migration, lexer) : "";
        touch(migration, table, *column ? column : NULL);
        if (is_of_column && reach_skip(lexer, "to"))
            touch(migration, table, read_name(migration, lexer));
    } while (skip_item(migration, lexer));
}

static bool change_rows(Migration *migration, const SqlScriptStatement *statement)
{
    Reach reach = reach_of(&migration->reacher, statement->text, statement->length);
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, reach.written);
    for (void *table; g_hash_table_iter_next(&tables, &table, NULL);)
        touch(migration, table, NULL);
    return g_hash_table_size(reach.written) && !reach.is_opaque;
}

/* False if it cannot tell which tables the statement changes. */
static bool read_statement(Migration *migration, const SqlScriptStatement *statement, SqlLexer *lexer)
{
    if (statement->for_client) /* only these run other SQL */
        return !g_regex_match_simple(
            "^(\\\\(i|ir|include\\w*|copy|gexec|\\.)|\\.read|\\.import|source)(\\s|$)",
            arena_strndup(migration->reacher.arena, statement->text, statement->length),
            G_REGEX_CASELESS | G_REGEX_RAW, 0);
    SqlToken verb = sql_lex(lexer);
    if (sql_token_in(
            verb,
            "begin start commit end savepoint release set pragma use lock unlock comment analyze vacuum"))
        return true;
    if (sql_token_in(verb, "insert replace update delete copy merge truncate"))
        return change_rows(migration, statement);
    bool is_new = sql_token_is(verb, "create") && !sql_token_is(sql_peek(lexer), "or");
    reach_skip(lexer,
               "or replace temp temporary unlogged virtual materialized unique constraint fulltext spatial");
    SqlToken kind = sql_lex(lexer);
    if (sql_token_in(verb, "create drop alter") && sql_token_in(kind, "index trigger policy")) {
        if (!skip_to(lexer, "on"))
            return false;
        touch(migration, read_name(migration, lexer), NULL);
    } else if (!sql_token_in(kind, "table tables view")) {
        /* Nothing that was recorded can use what is new. */
        return is_new && sql_token_in(kind, "type sequence schema extension domain function procedure");
    } else if (sql_token_is(verb, "alter")) {
        alter_table(migration, lexer);
    } else if (sql_token_is(verb, "create")) {
        touch(migration, read_name(migration, lexer), NULL);
        while (skip_item(migration, lexer))
            continue;
    } else {
        do
            touch(migration, read_name(migration, lexer), NULL);
        while (reach_skip(lexer, ", to"));
    }
    return !migration->is_lost;
}

void changes_of_migration(Store *store, SqlDialect dialect, const char *script, bool *touched, GString *notes)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *tests = store_tests(store, &arena), *mentions = store_mentions(store, &arena);
    Migration migration = {reacher_new(dialect, mentions, &arena), arena_list(&arena), touched,
                           .test_count = tests->len};
    add_users(&migration, store, tests, mentions);
    g_autoptr(GArray) statements = sql_split_script(dialect, script, strlen(script));
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        SqlLexer lexer = sql_lexer(dialect, statement->text, statement->length);
        if (read_statement(&migration, statement, &lexer))
            continue;
        g_string_append_printf(
            notes, "line %d of the migration may change any table, so it selects every test with SQL\n",
            statement->line);
        touch(&migration, NULL, NULL);
        break;
    }
}
