/* Reads only the names in a migration, so that it needs no schema and takes any dialect's DDL. */
#include "regress/changes.h"
#include "sql/script.h"
#include "store/statements.h"

#include <string.h>

/* A recorded statement. Names are in lower case, and tables without their schema. */
typedef struct {
    const StoreStatement *statement;
    GHashTable
        *names; /* of its text, which finds views and unparsed SQL too, and of the tables that it uses */
    bool has_star;
} User;

typedef struct {
    Arena arena;
    SqlDialect dialect;
    GPtrArray *users;
    bool *touched;
    guint test_count;
} Migration;

static bool is_name(SqlToken token)
{
    return token.kind == SQL_TOKEN_WORD || token.kind == SQL_TOKEN_NAME;
}

static char *lower(Migration *migration, const char *name)
{
    return arena_own(&migration->arena, g_ascii_strdown(name, -1), g_free);
}

static char *name_of(Migration *migration, SqlToken token)
{
    return lower(migration,
                 is_name(token) ? sql_token_text(migration->dialect, token, &migration->arena) : "");
}

static char *table_of(Migration *migration, const StoreColumnUse *use)
{
    const char *dot = strrchr(use->table, '.');
    return lower(migration, dot ? dot + 1 : use->table);
}

static void add_user(Migration *migration, const StoreStatement *statement)
{
    User *user = arena_new(&migration->arena, User, 1);
    user->statement = statement;
    user->names = arena_own(&migration->arena, g_hash_table_new(g_str_hash, g_str_equal),
                            (GDestroyNotify)g_hash_table_unref);
    SqlLexer lexer = sql_lexer(migration->dialect, statement->normal, strlen(statement->normal));
    for (SqlToken last = {0}, token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END; last = token) {
        user->has_star |= sql_token_is(token, "*") && sql_token_in(last, "select distinct returning , .");
        if (is_name(token))
            g_hash_table_add(user->names, name_of(migration, token));
    }
    FOR_EACH(const StoreColumnUse, use, statement->columns)
        g_hash_table_add(user->names, table_of(migration, use));
    g_ptr_array_add(migration->users, user);
}

/* A change to a column reaches whatever names it, takes all columns, or writes rows of its table. */
static bool uses_column(Migration *migration, const User *user, const char *table, const char *column)
{
    FOR_EACH(const StoreColumnUse, use, user->statement->columns)
        if (g_str_equal(table_of(migration, use), table) &&
            (use->writes || (use->column && g_ascii_strcasecmp(use->column, column) == 0)))
            return true;
    return user->has_star || !user->statement->columns->len || g_hash_table_contains(user->names, column);
}

/* NULL stands for every table, or every column. */
static void touch(Migration *migration, const char *table, const char *column)
{
    FOR_EACH(const User, user, migration->users)
        if (!table || (g_hash_table_contains(user->names, table) &&
                       (!column || uses_column(migration, user, table, column))))
            FOR_EACH(const void, test, user->statement->tests)
                migration->touched[MIN(GPOINTER_TO_UINT(test), migration->test_count)] = true;
}

static bool skip(SqlLexer *lexer, const char *words)
{
    bool skipped = false;
    for (; sql_token_in(sql_peek(lexer), words); skipped = true)
        sql_lex(lexer);
    return skipped;
}

static bool skip_to(SqlLexer *lexer, const char *words)
{
    for (SqlToken token; (token = sql_lex(lexer)).kind != SQL_TOKEN_END;)
        if (sql_token_in(token, words))
            return true;
    return false;
}

/* Its last part. */
static const char *read_name(Migration *migration, SqlLexer *lexer)
{
    skip(lexer, "if not exists only");
    SqlToken token = sql_lex(lexer);
    while (skip(lexer, "."))
        token = sql_lex(lexer);
    return name_of(migration, token);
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
                            (skip(lexer, "column") || !sql_token_in(sql_peek(lexer), not_columns));
        if (!is_of_column && skip(lexer, "to as"))
            touch(migration, read_name(migration, lexer), NULL);
        touch(migration, table, is_of_column ? read_name(migration, lexer) : NULL);
    } while (skip_item(migration, lexer));
}

/* False if it cannot tell which tables the statement changes. */
static bool read_statement(Migration *migration, SqlLexer *lexer)
{
    SqlToken verb = sql_lex(lexer);
    if (sql_token_in(
            verb,
            "begin start commit end savepoint release set pragma use lock unlock comment analyze vacuum"))
        return true;
    bool is_new = sql_token_is(verb, "create") && !sql_token_is(sql_peek(lexer), "or");
    skip(lexer, "or replace ignore abort rollback fail temp temporary unlogged virtual materialized unique "
                "constraint fulltext spatial into from");
    if (sql_token_in(verb, "create drop alter") && skip(lexer, "index trigger policy")) {
        if (!skip_to(lexer, "on"))
            return false;
        touch(migration, read_name(migration, lexer), NULL);
        return true;
    }
    bool is_of_table = skip(lexer, "table tables view");
    if (is_of_table && sql_token_is(verb, "alter")) {
        alter_table(migration, lexer);
    } else if (sql_token_in(verb, "insert replace update delete copy merge") ||
               (is_of_table && sql_token_is(verb, "create"))) {
        touch(migration, read_name(migration, lexer), NULL);
        while (skip_item(migration, lexer))
            continue;
    } else if (is_of_table || sql_token_is(verb, "truncate")) {
        do
            touch(migration, read_name(migration, lexer), NULL);
        while (skip(lexer, ", to"));
    } else {
        /* Nothing that was recorded can use what is new. */
        return is_new && skip(lexer, "type sequence schema extension domain function procedure");
    }
    return true;
}

void changes_of_migration(Store *store, SqlDialect dialect, const char *script, bool *touched, GString *notes)
{
    Migration migration = {.dialect = dialect, .touched = touched};
    const GPtrArray *tests = store_tests(store, &migration.arena),
                    *recorded = store_statements(store, &migration.arena);
    migration.users = arena_list(&migration.arena);
    migration.test_count = tests->len;
    FOR_EACH(const StoreStatement, statement, recorded)
        add_user(&migration, statement);
    g_autoptr(GArray) statements = sql_split_script(dialect, script, strlen(script));
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        SqlLexer lexer = sql_lexer(dialect, statement->text, statement->length);
        if (statement->for_client || read_statement(&migration, &lexer))
            continue;
        g_string_append_printf(
            notes, "line %d of the migration may change any table, so it selects every test with SQL\n",
            statement->line);
        touch(&migration, NULL, NULL);
        break;
    }
    arena_clear(&migration.arena);
}
