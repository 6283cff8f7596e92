/* Runs a user's schema file in a scratch database. */
#include "db/sqlite/connection.h"
#include "sql/script.h"

enum { STEPS_PER_TICK = 1000000, MOST_TICKS = 200 };

typedef struct {
    Sqlite *sqlite;
    GPtrArray *functions, *collations; /* the names that have a stand-in */
    int ticks;                         /* of the running statement */
} Sandbox;

/* Other settings are about files and speed, and some are shared by the whole process. */
static int authorize(G_GNUC_UNUSED void *data, int action, const char *name, const char *argument,
                     G_GNUC_UNUSED const char *database, G_GNUC_UNUSED const char *trigger)
{
    static const char *const pragmas[] = {
        "application_id",     "defer_foreign_keys", "foreign_keys",     "legacy_alter_table",
        "recursive_triggers", "user_version",       "writable_schema",  "table_info",
        "table_xinfo",        "foreign_key_check",  "foreign_key_list", "index_list",
        "index_info",         "index_xinfo",        "quick_check",      NULL};
    if (action == SQLITE_ATTACH)
        return SQLITE_DENY;
    if (action != SQLITE_PRAGMA || !argument)
        return SQLITE_OK;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains(pragmas, lower) ? SQLITE_OK : SQLITE_IGNORE;
}

static int stop_if_endless(void *data)
{
    return ++((Sandbox *)data)->ticks > MOST_TICKS;
}

/* Definitions may name the application's own functions and collations. Stand-ins let SQLite accept them, and
 * go away after the file, so that the tables then behave as they do in the application's database. */
static void refuse_call(sqlite3_context *context, G_GNUC_UNUSED int count,
                        G_GNUC_UNUSED sqlite3_value **values)
{
    g_autofree char *message =
        g_strdup_printf("only the application has the function %s()", (char *)sqlite3_user_data(context));
    sqlite3_result_error(context, message, -1);
}

static bool stand_in_for_function(Sandbox *sandbox, const char *message)
{
    static const char mark[] = "no such function: ";
    const char *found = strstr(message, mark);
    if (!found ||
        g_ptr_array_find_with_equal_func(sandbox->functions, found + strlen(mark), g_str_equal, NULL))
        return false;
    char *name = g_strdup(found + strlen(mark));
    g_ptr_array_add(sandbox->functions, name);
    return sqlite3_create_function(sandbox->sqlite->handle, name, -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   name, refuse_call, NULL, NULL) == SQLITE_OK;
}

static int compare_bytes(G_GNUC_UNUSED void *data, int a_length, const void *a, int b_length, const void *b)
{
    SqlValue left = sql_bytes(SQL_TEXT, a, (size_t)a_length),
             right = sql_bytes(SQL_TEXT, b, (size_t)b_length);
    return sql_value_compare(&left, &right);
}

static void stand_in_for_collation(void *data, sqlite3 *handle, G_GNUC_UNUSED int encoding, const char *name)
{
    g_ptr_array_add(((Sandbox *)data)->collations, g_strdup(name));
    sqlite3_create_collation(handle, name, SQLITE_UTF8, NULL, compare_bytes);
}

static bool starts_with(const SqlScriptStatement *statement, const char *first, const char *second)
{
    SqlLexer lexer = sql_lexer(SQL_SQLITE, statement->text, statement->length);
    return sql_token_is(sql_lex(&lexer), first) && (!second || sql_token_is(sql_lex(&lexer), second));
}

static bool has_word(const SqlScriptStatement *statement, const char *word)
{
    SqlLexer lexer = sql_lexer(SQL_SQLITE, statement->text, statement->length);
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
        if (sql_token_is(token, word))
            return true;
    return false;
}

static bool note_row(G_GNUC_UNUSED sqlite3_stmt *row, void *found, G_GNUC_UNUSED GError **error)
{
    return *(bool *)found = true;
}

/* A listing of the schema has both a virtual table and the tables that it makes for itself. */
static bool repeats_shadow_table(Sqlite *sqlite, const char *message)
{
    bool found = false;
    sqlite_each_row(sqlite,
                    "SELECT 1 FROM pragma_table_list WHERE type = 'shadow'"
                    " AND trim(substr(?1, 7, length(?1) - 21), '''\"') = name",
                    message, note_row, &found, NULL);
    return found;
}

static bool drop_if_empty(sqlite3_stmt *row, void *db, G_GNUC_UNUSED GError **error)
{
    int64_t rows = 0;
    if (db_query_integer(db, sqlite_text(row, 0), &rows, NULL) && !rows)
        db_execute(db, sqlite_text(row, 1), NULL);
    return true;
}

/* After a VACUUM, the listing has those tables first. Making the virtual table elsewhere shows which they
 * are. */
static void drop_early_shadow_tables(Sqlite *sqlite, const char *create)
{
    g_autoptr(Db) trial = db_sqlite_engine.open_scratch(SQL_SQLITE, NULL, NULL);
    g_autoptr(sqlite3_stmt) statement = trial ? sqlite_prepare((Sqlite *)trial, create, NULL) : NULL;
    if (statement && sqlite3_step(statement) == SQLITE_DONE)
        sqlite_each_row(
            (Sqlite *)trial,
            "SELECT printf('SELECT count(*) FROM main.\"%w\"', name),"
            " printf('DROP TABLE main.\"%w\"', name) FROM pragma_table_list WHERE type = 'shadow'",
            NULL, drop_if_empty, &sqlite->db, NULL);
}

static bool is_noise(Sqlite *sqlite, const SqlScriptStatement *statement, const char *message)
{
    static const char *const harmless[] = {
        "object name reserved for internal use: sqlite_s*",
        "no such table: *sqlite_sequence",
        "no such table: *sqlite_stat?",
        "table sqlite_s* may not be dropped",
        "cannot commit - no transaction is active",
        "cannot start a transaction within a transaction",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (g_pattern_match_simple(harmless[i], message))
            return true;
    if (g_str_has_prefix(message, "no such module") || g_str_has_prefix(message, "no such tokenizer")) {
        if (!sqlite->left_out)
            sqlite->left_out = g_strdup(message);
        return starts_with(statement, "create", "virtual");
    }
    if (g_pattern_match_simple("table * already exists", message))
        return repeats_shadow_table(sqlite, message);
    return starts_with(statement, "drop", NULL) && g_str_has_prefix(message, "no such ");
}

/* The shell's commands are skipped, unless the database would then lack what the file meant it to hold. */
static bool skip_command(const char *command, GError **error)
{
    if (g_regex_match_simple("^\\.(read|import|restore)\\s", command, 0, 0))
        return error_set(error, ERROR_INPUT,
                         "a schema file may not read other files; name each SQL file on the command line");
    return true;
}

static bool run_statement(Sandbox *sandbox, const SqlScriptStatement *statement, GError **error)
{
    g_autofree char *sql = g_strndup(statement->text, statement->length);
    if (statement->for_client)
        return skip_command(sql, error);
    if (!sql_check_spaces(SQL_SQLITE, statement, error))
        return false;
    bool vacuum = starts_with(statement, "vacuum", NULL);
    if (starts_with(statement, "attach", NULL) || (vacuum && has_word(statement, "into")))
        return error_set(error, ERROR_INPUT,
                         "a schema file may not open other databases; remove this statement");
    if (vacuum)
        return true;

    g_autoptr(GError) cause = NULL;
    do {
        g_clear_error(&cause);
        sandbox->ticks = 0;
        if (db_execute(&sandbox->sqlite->db, sql, &cause))
            return true;
    } while (stand_in_for_function(sandbox, cause->message));
    if (starts_with(statement, "create", "virtual")) {
        drop_early_shadow_tables(sandbox->sqlite, sql);
        if (db_execute(&sandbox->sqlite->db, sql, NULL))
            return true;
    }
    if (sandbox->ticks > MOST_TICKS)
        return error_set(error, ERROR_INPUT, "the statement did not end within %d million steps", MOST_TICKS);
    return is_noise(sandbox->sqlite, statement, cause->message) ||
           error_set(error, error_is(cause, ERROR_REJECTED) ? ERROR_INPUT : ERROR_FAILURE, "%s",
                     cause->message);
}

static bool run_statements(Sandbox *sandbox, const DbScript *script, GError **error)
{
    g_autoptr(GArray) statements = sql_split_script(SQL_SQLITE, script->text, strlen(script->text));
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        if (!run_statement(sandbox, statement, error)) {
            g_prefix_error(error, "%s:%d: ", script->path, statement->line);
            return false;
        }
    }
    Sqlite *sqlite = sandbox->sqlite;
    /* A dump writes its virtual tables straight into the catalog, which must then be read again. */
    if ((sqlite3_get_autocommit(sqlite->handle) || db_execute(&sqlite->db, "COMMIT", error)) &&
        db_execute(&sqlite->db, "PRAGMA writable_schema = RESET; PRAGMA foreign_keys = OFF", error))
        return true;
    if (error)
        (*error)->code = ERROR_INPUT;
    g_prefix_error(error, "%s: at its end: ", script->path);
    return false;
}

bool sqlite_run_script(Db *scratch, const DbScript *script, GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) collations = g_ptr_array_new_with_free_func(g_free);
    Sandbox sandbox = {(Sqlite *)scratch, functions, collations, 0};
    sqlite3 *handle = sandbox.sqlite->handle;
    sqlite3_set_authorizer(handle, authorize, NULL);
    sqlite3_progress_handler(handle, STEPS_PER_TICK, stop_if_endless, &sandbox);
    sqlite3_collation_needed(handle, &sandbox, stand_in_for_collation);

    bool done = run_statements(&sandbox, script, error);

    sqlite3_set_authorizer(handle, NULL, NULL);
    sqlite3_progress_handler(handle, 0, NULL, NULL);
    sqlite3_collation_needed(handle, NULL, NULL);
    for (guint i = 0; i < functions->len; i++)
        sqlite3_create_function(handle, functions->pdata[i], -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    for (guint i = 0; i < collations->len; i++)
        sqlite3_create_collation(handle, collations->pdata[i], SQLITE_UTF8, NULL, NULL);
    return done;
}
