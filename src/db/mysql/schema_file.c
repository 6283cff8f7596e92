/* Runs a user's schema file as the engine's client would, but within the scratch database. */
#include "db/mysql/scratch.h"
#include "sql/script.h"

#include <mysqld_error.h>

typedef struct {
    MyScratch *scratch;
    MyDb *session;     /* the file's own, so that its settings end with it */
    GPtrArray *others; /* without an account of our own: the databases that a statement must not name */
    Arena arena;       /* lasts for a statement */
} Runner;

/* The index of the name in CREATE, DROP or ALTER of one of `kinds`, or 0. */
static size_t object_at(const MyStatement *statement, const char *verbs, const char *kinds)
{
    size_t at = mydb_token_in(statement, 1, "or") ? 3 : 1;
    if (!mydb_token_in(statement, 0, verbs) || !mydb_token_in(statement, at++, kinds))
        return 0;
    while (mydb_token_in(statement, at, "if not exists"))
        at++;
    return at;
}

static size_t database_at(const MyStatement *statement)
{
    return mydb_token_in(statement, 0, "use") ? 1
                                              : object_at(statement, "create drop alter", "database schema");
}

static bool sets_server_state(const MyStatement *statement)
{
    bool found = mydb_token_in(statement, 1, "password role default");
    for (size_t i = 1; i < statement->count; i++)
        found |=
            mydb_token_in(statement, i, "global persist persist_only @@global @@persist @@persist_only") &&
            mydb_token_in(statement, i - 1, "set ,");
    return found && mydb_token_in(statement, 0, "set");
}

/* Accounts, replication, locks and the server's own settings say nothing about the schema. */
static bool is_noise(const MyStatement *statement)
{
    return statement->count == 0 ||
           mydb_token_in(statement, 0,
                         "grant revoke flush reset change stop lock unlock install uninstall purge") ||
           (mydb_token_in(statement, 0, "start") && !mydb_token_in(statement, 1, "transaction")) ||
           object_at(statement, "create drop alter rename", "user role") || sets_server_state(statement);
}

/* Notes a name that the statement gives to the file's database. */
static void learn_name(Runner *runner, const MyStatement *statement)
{
    size_t at = database_at(statement), table = object_at(statement, "create", "table");
    if (table && mydb_token_in(statement, table + 1, "."))
        at = table;
    const char *name = at ? mydb_token_name(statement, at, &runner->arena) : NULL;
    GPtrArray *names = runner->scratch->rewrite.databases;
    if (name && !mydb_list_has(names, name))
        g_ptr_array_add(names, arena_strdup(&runner->scratch->admin->arena, name));
}

static bool keep_to_one_database(Runner *runner, const MyStatement *statement, GError **error)
{
    MyScratch *scratch = runner->scratch;
    size_t at = object_at(statement, "create", "table");
    const char *name = mydb_token_in(statement, at + 1, ".") ? mydb_token_name(statement, at, &runner->arena)
                                                             : scratch->current;
    if (!at || !name)
        return true;
    if (!scratch->home)
        scratch->home = arena_strdup(&scratch->admin->arena, name);
    return g_str_equal(name, scratch->home) ||
           error_set(error, ERROR_INPUT, "tables are created in two databases, %s and %s; give one at a time",
                     scratch->home, name);
}

static bool run_database_statement(Runner *runner, const MyStatement *statement, size_t at, GError **error)
{
    MyScratch *scratch = runner->scratch;
    const char *own = runner->session->login.database;
    bool unnamed = mydb_token_in(statement, at, "default character charset collate");
    const char *name = unnamed ? NULL : mydb_token_name(statement, at++, &runner->arena);
    if (mydb_token_in(statement, 0, "use")) {
        scratch->current = arena_strdup(&scratch->admin->arena, name);
        return true;
    }
    if (name && scratch->home && !g_str_equal(name, scratch->home))
        return true;
    if (mydb_token_in(statement, 0, "drop"))
        return !scratch->home ||
               (mydb_runf(runner->session, error, "DROP DATABASE %s", own) &&
                mydb_runf(runner->session, error, "CREATE DATABASE %s CHARACTER SET utf8mb4", own) &&
                mydb_runf(runner->session, error, "USE %s", own));
    /* Only its character set matters. Other options may be those of another server. */
    bool has_charset = false;
    for (size_t i = at; i < statement->count; i++)
        has_charset |= mydb_token_in(statement, i, "character charset collate");
    return !has_charset || mydb_runf(runner->session, error, "ALTER DATABASE %s %s", own,
                                     mydb_rewrite(&scratch->rewrite, statement, at, &runner->arena));
}

static bool reaches_out_at(Runner *runner, const MyStatement *statement, size_t at)
{
    if (mydb_token_in(statement, at + 1, "."))
        return mydb_list_has(runner->others, mydb_token_name(statement, at, &runner->arena));
    if (mydb_token_in(statement, at, "database schema user role server tablespace"))
        return mydb_token_in(statement, at - 1, "create drop alter replace");
    if (mydb_token_in(statement, at, "global persist persist_only @@global @@persist password"))
        return mydb_token_in(statement, at - 1, "set") && !mydb_token_in(statement, at + 1, "=");
    if (mydb_token_in(statement, at, "prepare shutdown"))
        return at == 0 || mydb_token_in(statement, at - 1, "; begin then else do loop");
    return mydb_token_in(statement, at, "outfile infile kill grant revoke") ||
           (mydb_token_in(statement, at, "dumpfile immediate") &&
            mydb_token_in(statement, at - 1, "into execute"));
}

/* For a statement that runs with the rights of the user in --scratch. */
static bool check_reach(Runner *runner, const char *sql, GError **error)
{
    MyStatement statement = mydb_statement(&runner->scratch->rewrite, sql, strlen(sql), &runner->arena);
    for (size_t i = 0; i < statement.count; i++)
        if (reaches_out_at(runner, &statement, i))
            return error_set(
                error, ERROR_INPUT,
                "%.*s may reach beyond the scratch database; leave out --scratch, or give its user "
                "the right to create accounts, so that the server can confine the file",
                (int)statement.tokens[i].length, statement.tokens[i].start);
    return true;
}

static bool allow_single_statements(MyDb *db, GError **error)
{
    return mysql_set_server_option(db->mysql, MYSQL_OPTION_MULTI_STATEMENTS_OFF) == 0 || mydb_fail(db, error);
}

/* A server that keeps a binary log lets only an administrator create triggers and functions. Their bodies
 * still run with our account's rights. */
static bool create_as_admin(Runner *runner, const char *sql, GError **error)
{
    Arena *arena = &runner->arena;
    MyStatement statement = mydb_statement(&runner->scratch->rewrite, sql, strlen(sql), arena);
    size_t kind = mydb_token_in(&statement, 1, "or") ? 3 : 1;
    if (!mydb_token_in(&statement, 0, "create") || !mydb_token_in(&statement, kind, "trigger function"))
        return mydb_fail(runner->session, error);
    DbUrl login = runner->scratch->admin->login;
    login.database = runner->session->login.database;
    GPtrArray *mode = mydb_select_list(runner->session, arena, error, "SELECT @@sql_mode");
    g_autoptr(MyDb) admin = mode && check_reach(runner, sql, error) ? mydb_connect(&login, error) : NULL;
    const char *rest = statement.tokens[kind].start;
    return admin && allow_single_statements(admin, error) &&
           mydb_runf(admin, error, "SET sql_mode = %s", mydb_string(arena, mode->pdata[0])) &&
           mydb_runf(admin, error, "%.*s DEFINER = %s %s", (int)(rest - statement.text), statement.text,
                     runner->scratch->account, rest);
}

static bool run_statement(Runner *runner, const MyStatement *statement, GError **error)
{
    MyScratch *scratch = runner->scratch;
    if (is_noise(statement))
        return true;
    size_t database = database_at(statement);
    if (database)
        return run_database_statement(runner, statement, database, error);
    const char *sql = mydb_rewrite(&scratch->rewrite, statement, 0, &runner->arena);
    if (!keep_to_one_database(runner, statement, error) ||
        (!scratch->account && !check_reach(runner, sql, error)))
        return false;
    if (mydb_run(runner->session, sql, NULL))
        return true;
    unsigned failure = mysql_errno(runner->session->mysql);
    if (failure == ER_BINLOG_CREATE_ROUTINE_NEED_SUPER && scratch->account)
        return create_as_admin(runner, sql, error);
    bool foreign_setting = failure == ER_UNKNOWN_SYSTEM_VARIABLE || failure == ER_WRONG_VALUE_FOR_VAR ||
                           failure == ER_SPECIFIC_ACCESS_DENIED_ERROR || failure == ER_WRONG_TYPE_FOR_VAR;
    return (foreign_setting && mydb_token_in(statement, 0, "set")) || mydb_fail(runner->session, error);
}

/* Under a DELIMITER of its own, a routine often follows a DROP or a USE that ends in a plain semicolon. */
static bool run_statements(Runner *runner, MyStatement rest, GError **error)
{
    for (size_t i = 0; i < rest.count; i++) {
        if (!mydb_token_in(&rest, i, ";"))
            continue;
        if (!mydb_token_in(&rest, 0, "drop use set") && !database_at(&rest) && !is_noise(&rest))
            break;
        const char *start = rest.tokens[0].start;
        MyStatement first = mydb_statement(&runner->scratch->rewrite, start,
                                           (size_t)(rest.tokens[i].start - start), &runner->arena);
        if (!run_statement(runner, &first, error))
            return false;
        rest.tokens += i + 1;
        rest.count -= i + 1;
        i = (size_t)-1;
    }
    return run_statement(runner, &rest, error);
}

static bool run_item(Runner *runner, const SqlScriptStatement *item, GError **error)
{
    MyStatement statement =
        mydb_statement(&runner->scratch->rewrite, item->text, item->length, &runner->arena);
    if (!item->for_client)
        return run_statements(runner, statement, error);
    if (mydb_token_in(&statement, 0, "source") || g_str_has_prefix(statement.text, "\\."))
        return error_set(error, ERROR_INPUT,
                         "a schema file cannot include others; name each of them in order");
    return true;
}

static bool run_items(Runner *runner, const DbScript *script, GError **error)
{
    enum { HEAD = 400 }; /* holds any database's name, so that rows need not be read twice */
    g_autoptr(GArray) items =
        sql_split_script(runner->session->base.dialect, script->text, strlen(script->text));
    for (guint i = 0; i < items->len; i++, arena_reset(&runner->arena)) {
        const SqlScriptStatement *item = &g_array_index(items, SqlScriptStatement, i);
        MyStatement head = mydb_statement(&runner->scratch->rewrite, item->text,
                                          MIN(item->length, (size_t)HEAD), &runner->arena);
        learn_name(runner, &head);
    }
    for (guint i = 0; i < items->len; i++, arena_reset(&runner->arena)) {
        const SqlScriptStatement *item = &g_array_index(items, SqlScriptStatement, i);
        g_autoptr(GError) cause = NULL;
        if (!run_item(runner, item, &cause))
            return error_set(error, error_is(cause, ERROR_FAILURE) ? ERROR_FAILURE : ERROR_INPUT, "%s:%d: %s",
                             script->path, item->line, cause->message);
    }
    return true;
}

bool mydb_run_script(Db *scratch, const DbScript *script, GError **error)
{
    const MyDb *db = (MyDb *)scratch;
    g_autoptr(MyDb) session = mydb_connect(&db->login, error);
    if (!session || !mydb_run(session, "SET sql_mode = DEFAULT", error))
        return false;
    g_auto(Arena) arena = {0};
    Runner runner = {.scratch = db->scratch, .session = session};
    runner.others = mydb_select_list(db->scratch->admin, &arena, error,
                                     "SELECT schema_name FROM information_schema.schemata"
                                     " WHERE schema_name <> 'information_schema'");
    if (!runner.others || (!db->scratch->account && !allow_single_statements(session, error)))
        return false;
    bool done = run_items(&runner, script, error) && mydb_run(session, "COMMIT", error);
    arena_clear(&runner.arena);
    return done;
}
