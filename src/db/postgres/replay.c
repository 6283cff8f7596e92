/* Runs SQL files as psql would, but for what belongs to another server: its roles, databases and settings. */
#include "db/postgres/postgres.h"
#include "db/postgres/scratch.h"
#include "sql/format.h"
#include "sql/script.h"

typedef enum {
    RUN,
    SKIP,
    REFUSE,
    QUIT,
    RECONNECT,
    RUN_RESULT,
    CREATE_EXTENSION,
    CREATE_SCHEMA,
    SWITCH_TRIGGERS,
    SET_DEFAULT,
} Action;

/* The pattern is matched against the statement's outline: its tokens in lower case, each followed by a space,
 * with "name" for a quoted name and 'text' for a string. The first match counts. */
typedef struct {
    const char *pattern;
    Action action;
    const char *forgiven; /* SQLSTATEs, or their classes, of failures that do not matter */
} Rule;

#define MISSING "42P01 42704 42883 3F000"
#define ANY_REFUSAL "0 2 3 4 55 P"

static const Rule statement_rules[] = {
    {"alter (database|role|user) .* set search_path ", SET_DEFAULT, NULL},
    {"(create|alter|drop) (database|role|user|group|tablespace|system|subscription) ", SKIP, NULL},
    {"comment on (database|role|tablespace|subscription) |security label ", SKIP, NULL},
    {"(grant|revoke|reassign owned|drop owned|alter default privileges) ", SKIP, NULL},
    {"alter (?!.* rename )[^,(]*(\\( .*\\) )?owner to \\S+ $", SKIP, NULL},
    {"set (session |local )?(client_encoding|names|role|authorization|session authorization) ", SKIP, NULL},
    {"copy (?!.* from stdin ).* to stdout ", SKIP, NULL},
    {"(set|reset|load|checkpoint|vacuum|lock) ", RUN, ANY_REFUSAL},
    {"select (pg_catalog . )?set_config \\( [^(]*\\) $", RUN, ANY_REFUSAL},
    {"create extension ", CREATE_EXTENSION, NULL},
    {"(comment on|alter) (extension|schema|(procedural )?language) ", RUN, "42501 42704"},
    {"create (or replace )?(trusted )?(procedural )?language ", RUN, "42501 42710"},
    {"create schema ", CREATE_SCHEMA, "42P06"},
    /* These need a superuser or the roles that were left out, and no row depends on them. */
    {"(create|alter|comment on) (policy|event trigger|publication|server|foreign (table|data)) ", RUN,
     "42501 " MISSING},
    {"alter table .* (disable|enable) trigger all $", SWITCH_TRIGGERS, NULL},
    /* pg_dump --clean starts by dropping what is not there. */
    {"drop (extension|language) ", RUN, "42501 " MISSING},
    {"drop ", RUN, MISSING},
    {"alter table (only )?\\S+ (\\. \\S+ )?(alter column \\S+ )?drop (constraint \\S+|default) $", RUN,
     "42P01 3F000"},
    {"", RUN, NULL},
};

static const Rule client_rules[] = {
    {"\\\\(c|connect)\\b", RECONNECT, NULL},
    {"\\\\(q|quit)\\b", QUIT, NULL},
    {"\\\\gexec\\b", RUN_RESULT, NULL},
    {"\\\\(i|ir|include|include_relative|copy|if)\\b", REFUSE, NULL},
    {"", SKIP, NULL},
};

typedef struct {
    PgDb *db;
    Arena arena;
    GRegex *statement_patterns[G_N_ELEMENTS(statement_rules)], *client_patterns[G_N_ELEMENTS(client_rules)];
    PGresult *last;
    bool ended;
} Replay;

static void compile_rules(Replay *replay, const Rule *rules, size_t count, GRegex **patterns)
{
    for (size_t i = 0; i < count; i++)
        patterns[i] =
            arena_own(&replay->arena, g_regex_new(rules[i].pattern, G_REGEX_ANCHORED | G_REGEX_RAW, 0, NULL),
                      (GDestroyNotify)g_regex_unref);
}

static char *outline(const SqlScriptStatement *statement)
{
    enum { LONGEST = 4096 }; /* every pattern is decided by then */
    GString *out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, statement->text, statement->length);
    for (SqlToken token; out->len < LONGEST && (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        if (token.kind == SQL_TOKEN_NAME || token.kind == SQL_TOKEN_STRING)
            g_string_append(out, token.kind == SQL_TOKEN_NAME ? "\"name\"" : "'text'");
        else
            g_string_append_len(out, token.start, (gssize)token.length);
        g_string_append_c(out, ' ');
    }
    return g_string_free(g_string_ascii_down(out), FALSE);
}

static const Rule *find_rule(const Replay *replay, const SqlScriptStatement *statement)
{
    bool client = statement->for_client;
    g_autofree char *text = client ? g_strndup(statement->text, statement->length) : outline(statement);
    GRegex *const *patterns = client ? replay->client_patterns : replay->statement_patterns;
    size_t i = 0;
    while (!g_regex_match(patterns[i], text, 0, NULL))
        i++;
    return client ? &client_rules[i] : &statement_rules[i];
}

/* Moves past the first such word, which it returns; or to the end. */
static SqlToken skip_past(SqlLexer *lexer, const char *word)
{
    SqlToken token;
    do
        token = sql_lex(lexer);
    while (token.kind != SQL_TOKEN_END && !sql_token_is(token, word));
    return token;
}

/* The name that follows the word, or NULL. */
static const char *name_after(Replay *replay, const char *sql, const char *word)
{
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, sql, strlen(sql));
    skip_past(&lexer, word);
    SqlToken name = sql_lex(&lexer);
    if (sql_token_is(name, "if") && skip_past(&lexer, "exists").kind != SQL_TOKEN_END)
        name = sql_lex(&lexer);
    return name.kind == SQL_TOKEN_END ? NULL : sql_token_text(SQL_POSTGRES, name, &replay->arena);
}

/* DO blocks that set up roles fail in these functions of the server. One that also makes tables matters. */
static bool only_concerns_roles(const PGresult *result, const char *sql)
{
    static const char *const functions[] = {"get_role_oid",
                                            "get_rolespec_tuple",
                                            "CreateRole",
                                            "AlterRole",
                                            "check_is_member_of_role",
                                            "check_can_set_role",
                                            NULL};
    const char *function = PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION);
    return function && g_strv_contains(functions, function) && g_ascii_strncasecmp(sql, "do", 2) == 0 &&
           !g_regex_match_simple("create\\s+table", sql, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Sets replay->last to the result, also if that is a failure. */
static bool attempt(Replay *replay, const char *sql, const char *forgiven, GError **error)
{
    PGconn *link = replay->db->link;
    bool guarded =
        PQtransactionStatus(link) == PQTRANS_INTRANS && (forgiven || !g_ascii_strncasecmp(sql, "do", 2));
    /* SET TRANSACTION is refused within a savepoint, and then forgiven. */
    if (guarded && !pg_run(link, "SAVEPOINT dbassay_replay", error))
        return false;
    PQclear(replay->last);
    replay->last = PQexec(link, sql);
    if (pg_check(link, replay->last, NULL))
        return !guarded || pg_run(link, "RELEASE dbassay_replay", error);
    if (!(forgiven && pg_failed_with(replay->last, forgiven)) && !only_concerns_roles(replay->last, sql))
        return pg_check(link, replay->last, error);
    return !guarded || pg_run(link, "ROLLBACK TO dbassay_replay; RELEASE dbassay_replay", error);
}

static void note_missing_extension(GString *out, const char *name, const char *schema, bool cascade)
{
    sql_append_name(g_string_append(out, "CREATE EXTENSION IF NOT EXISTS "), SQL_POSTGRES, name);
    if (schema)
        sql_append_name(g_string_append(out, " SCHEMA "), SQL_POSTGRES, schema);
    g_string_append(out, cascade ? " CASCADE; " : "; ");
}

/* One that is not installed may serve no table, so the file goes on. The installed version is taken. */
static bool create_extension(Replay *replay, const char *sql, GError **error)
{
    const char *name = name_after(replay, sql, "extension"), *schema = name_after(replay, sql, "schema");
    if (!replay->db->scratch || !name)
        return attempt(replay, sql, NULL, error);
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, sql, strlen(sql));
    bool cascade = skip_past(&lexer, "cascade").kind != SQL_TOKEN_END;
    g_autofree char *wanted = pg_literal(name), *place = pg_literal(schema);
    g_autofree char *call = g_strdup_printf("SELECT " PG_CREATE_EXTENSION "(name, %s, %s)"
                                            " FROM pg_catalog.pg_available_extensions WHERE name = %s",
                                            place, cascade ? "true" : "false", wanted);
    if (!attempt(replay, call, "42501", error))
        return false;
    if (PQntuples(replay->last) == 0)
        note_missing_extension(replay->db->missing_extensions, name, schema, cascade);
    return true;
}

static bool create_schema(Replay *replay, const char *sql, const char *forgiven, GError **error)
{
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, sql, strlen(sql));
    SqlToken word = skip_past(&lexer, "authorization"), role = sql_lex(&lexer);
    if (role.kind == SQL_TOKEN_END)
        return attempt(replay, sql, forgiven, error);
    /* A schema without a name takes its owner's. */
    g_autofree char *head = g_strndup(sql, (size_t)(word.start - sql));
    g_autofree char *ours =
        g_strconcat(head, name_after(replay, head, "schema") ? lexer.at : role.start, NULL);
    return attempt(replay, ours, forgiven, error);
}

/* ALL includes the triggers of foreign keys, which only a superuser may switch. */
static bool switch_triggers(Replay *replay, const char *sql, GError **error)
{
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, sql, strlen(sql));
    const char *all = skip_past(&lexer, "all").start;
    g_autofree char *ours = g_strdup_printf("%.*sUSER", (int)(all - sql), sql);
    return attempt(replay, ours, NULL, error);
}

static bool set_default(Replay *replay, const char *sql, GError **error)
{
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, sql, strlen(sql));
    const char *set = skip_past(&lexer, "set").start;
    if (!attempt(replay, "SELECT pg_catalog.current_setting('search_path') AS path", NULL, error))
        return false;
    g_autofree char *path = pg_literal(pg_text(replay->last, 0, "path"));
    /* It is tried now, for the sake of an error with a line, but holds only for later sessions. */
    if (!attempt(replay, set, NULL, error))
        return false;
    g_string_append_printf(replay->db->defaults, "%s\n;", set);
    return pg_runf(replay->db->link, error, "SELECT pg_catalog.set_config('search_path', %s, false)", path);
}

static bool run_plain(Replay *replay, const SqlScriptStatement *statement, const char *sql,
                      const char *forgiven, GError **error)
{
    PGconn *link = replay->db->link;
    if (!attempt(replay, sql, forgiven, error))
        return false;
    if (PQresultStatus(replay->last) != PGRES_COPY_IN)
        return true;
    return pg_copy_put(link, statement->copy_data, statement->copy_length, error) &&
           pg_copy_end(link, true, error);
}

static bool run_text(Replay *replay, const char *path, const char *text, GError **error);

static bool run_result(Replay *replay, GError **error)
{
    g_autoptr(PGresult) result = g_steal_pointer(&replay->last);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++) {
            const char *sql = PQgetvalue(result, row, column);
            /* As in psql, a result holds only SQL. It could otherwise repeat itself for ever. */
            if (strstr(sql, "\\gexec"))
                return error_set(error, ERROR_INPUT, "the result of a query cannot hold \\gexec");
            if (!run_text(replay, "\\gexec", sql, error))
                return false;
        }
    }
    return true;
}

static bool run_statement(Replay *replay, const SqlScriptStatement *statement, GError **error)
{
    const Rule *rule = find_rule(replay, statement);
    g_autofree char *sql = g_strndup(statement->text, statement->length);
    switch (rule->action) {
    case RUN:
        return run_plain(replay, statement, sql, rule->forgiven, error);
    case REFUSE:
        return error_set(
            error, ERROR_INPUT,
            "dbassay does not follow psql's %.*s; name each SQL file on the command line, or load "
            "the file with psql and use --db",
            (int)strcspn(sql, " \t("), sql);
    case RECONNECT:
        return pg_reset_session(replay->db, error);
    case RUN_RESULT:
        return run_result(replay, error);
    case CREATE_EXTENSION:
        return create_extension(replay, sql, error);
    case CREATE_SCHEMA:
        return create_schema(replay, sql, rule->forgiven, error);
    case SWITCH_TRIGGERS:
        return switch_triggers(replay, sql, error);
    case SET_DEFAULT:
        return set_default(replay, sql, error);
    default:
        replay->ended = rule->action == QUIT;
        return true;
    }
}

/* The line that the server points at, where it ran the statement as written. */
static int failing_line(const Replay *replay, const SqlScriptStatement *statement)
{
    const char *position = PQresultErrorField(replay->last, PG_DIAG_STATEMENT_POSITION);
    int64_t characters = position ? g_ascii_strtoll(position, NULL, 10) - 1 : 0;
    int line = statement->line;
    for (const char *at = statement->text; characters-- > 0 && at < statement->text + statement->length;
         at = g_utf8_next_char(at))
        line += *at == '\n';
    return line;
}

static bool fail_at(const Replay *replay, const char *path, int line, const GError *cause, GError **error)
{
    g_autoptr(GString) message = g_string_new(path);
    if (line)
        g_string_append_printf(message, ":%d", line);
    g_string_append_printf(message, ": %s", cause->message);
    if (replay->db->missing_extensions->len && pg_failed_with(replay->last, MISSING))
        g_string_append_printf(message,
                               "; the scratch server could not run %sinstall the extension, or name a server "
                               "that has it with --scratch URL",
                               replay->db->missing_extensions->str);
    return error_set(error, error_is(cause, ERROR_FAILURE) ? ERROR_FAILURE : ERROR_INPUT, "%s", message->str);
}

static bool run_text(Replay *replay, const char *path, const char *text, GError **error)
{
    g_autoptr(GArray) statements = sql_split_script(SQL_POSTGRES, text, strlen(text));
    for (size_t i = 0; i < statements->len && !replay->ended; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        g_autoptr(GError) cause = NULL;
        if (!run_statement(replay, statement, &cause))
            return fail_at(replay, path, replay->db->scratch ? failing_line(replay, statement) : 0, cause,
                           error);
    }
    return true;
}

static bool replay_text(PgDb *db, const char *path, const char *text, GError **error)
{
    Replay replay = {.db = db};
    compile_rules(&replay, statement_rules, G_N_ELEMENTS(statement_rules), replay.statement_patterns);
    compile_rules(&replay, client_rules, G_N_ELEMENTS(client_rules), replay.client_patterns);
    bool done = pg_reset_session(db, error) && run_text(&replay, path, text, error);
    PQclear(replay.last);
    arena_clear(&replay.arena);
    return done;
}

/* Each file starts as a new session would. */
bool pg_run_script(Db *scratch, const DbScript *script, GError **error)
{
    PgDb *db = (PgDb *)scratch;
    if (!replay_text(db, script->path, script->text, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (PQtransactionStatus(db->link) != PQTRANS_IDLE && !pg_run(db->link, "COMMIT", &cause))
        return error_set(error, ERROR_INPUT, "%s: %s", script->path, cause->message);
    return pg_run(db->link, "DISCARD TEMP", error) && pg_reset_session(db, error) &&
           pg_configure_session(db, error);
}

bool pg_copy_database(Db *base, Db *scratch, GError **error)
{
    PgDb *db = (PgDb *)base;
    const PgDb *source = (const PgDb *)scratch;
    g_autoptr(GMappedFile) dump = pg_dump(source->scratch->owner, error);
    return dump && replay_text(db, "cannot create the schema", g_mapped_file_get_contents(dump), error) &&
           replay_text(db, "cannot create the schema", source->missing_extensions->str, error) &&
           pg_reset_session(db, error) && pg_configure_session(db, error);
}
