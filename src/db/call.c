#include "db/call.h"

#include "db/engine.h"
#include "sql/format.h"
#include "sql/script.h"

Db *db_open_as_application(const DbUrl *url, GError **error)
{
    g_autoptr(Db) db = db_open(url, DB_WRITE, error);
    if (db && db->dialect == SQL_SQLITE && !db_execute(db, "PRAGMA foreign_keys = ON", error))
        return NULL;
    return g_steal_pointer(&db);
}

Db *db_open_to_search(const DbUrl *url, GError **error)
{
    g_autoptr(Db) db = db_open(url, DB_READ, error);
    if (db && db->dialect == SQL_SQLITE && !db_execute(db, "PRAGMA mmap_size = 2000000000", error))
        return NULL;
    return g_steal_pointer(&db);
}

bool db_keeps_spelling(SqlDialect dialect)
{
    return dialect == SQL_SQLITE;
}

bool db_refusal_is_of_text(const char *message)
{
    return g_regex_match_simple(
        "(near .*: )?syntax error|incomplete input|unrecognized token|no such (table|column|function):|"
        "table .* has no column named|(relation|column|function|procedure) [\"\\w].*[\")] does not exist|"
        "You have an error in your SQL syntax|Unknown column '|Table '.*' doesn't exist|"
        "(FUNCTION|PROCEDURE) \\S+ does not exist|column \\S+ does not exist",
        message, G_REGEX_ANCHORED | G_REGEX_RAW, 0);
}

const char *db_refusal_text(const char *message, const DbUrl *address, Arena *arena)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autoptr(GString) text = g_string_new(valid);
    for (int quoted = 0; address->database && quoted < 2; quoted++)
        g_string_replace(text, arena_printf(arena, quoted ? "`%s`." : "%s.", address->database), "", 0);
    return arena_strdup(arena, text->str);
}

char *db_with_strict_names(SqlDialect dialect, const char *sql)
{
    g_auto(Arena) arena = {0};
    GString *out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(dialect, sql, strlen(sql));
    for (SqlToken token; dialect == SQL_SQLITE && (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        if (token.kind != SQL_TOKEN_NAME || *token.start != '"')
            continue;
        g_string_append_len(out, sql, token.start - sql);
        sql_append_name(out, SQL_MYSQL, sql_token_text(dialect, token, &arena));
        sql = lexer.at;
    }
    return g_string_free(g_string_append(out, sql), FALSE);
}

typedef struct {
    Db *db;
    int64_t deadline;
    GMutex lock;
    GCond changed;
    bool finished, fired;
} Watch;

static void *watch_call(void *data)
{
    Watch *watch = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    while (!watch->finished) {
        if (g_cond_wait_until(&watch->changed, &watch->lock, watch->deadline) || watch->finished)
            continue;
        watch->fired = true;
        watch->db->engine->interrupt(watch->db);
        /* SQLite forgets an interrupt that falls between two statements. */
        watch->deadline = g_get_monotonic_time() + G_TIME_SPAN_MILLISECOND;
    }
    return NULL;
}

typedef struct {
    Db *db;
    const char *sql;
    DbCallVisit visit;
    void *data;
} Call;

static bool run_statements(void *data, GError **error)
{
    const Call *call = data;
    g_autoptr(GArray) statements = sql_split_script(call->db->dialect, call->sql, strlen(call->sql));
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        g_autofree char *text = g_strndup(statement->text, statement->length);
        DbCursor *cursor = db_cursor_open(call->db, text, error);
        while (cursor && cursor->next(cursor))
            if (call->visit)
                call->visit(cursor, call->data);
        if (!cursor || !cursor->close(cursor, error))
            return false;
    }
    return true;
}

bool db_within(Db *db, double seconds, bool (*work)(void *data, GError **error), void *data, GError **error)
{
    Watch watch = {db, g_get_monotonic_time() + (int64_t)(seconds * G_TIME_SPAN_SECOND), .finished = false};
    g_mutex_init(&watch.lock);
    g_cond_init(&watch.changed);
    GThread *watcher = g_thread_new("time limit", watch_call, &watch);
    bool done = work(data, error);
    g_mutex_lock(&watch.lock);
    watch.finished = true;
    g_cond_signal(&watch.changed);
    g_mutex_unlock(&watch.lock);
    g_thread_join(watcher);
    g_cond_clear(&watch.changed);
    g_mutex_clear(&watch.lock);
    if (!watch.fired)
        return done;
    g_clear_error(error);
    return error_set(error, ERROR_TIMEOUT, "it was stopped at the time limit of %g s", seconds);
}

void db_keep_row(DbCursor *cursor, void *kept)
{
    const DbKeptRows *into = kept;
    SqlValue *row = arena_new(into->arena, SqlValue, cursor->count);
    for (size_t i = 0; i < cursor->count; i++)
        row[i] = sql_value_copy(&cursor->row[i], into->arena);
    g_ptr_array_add(into->rows, row);
}

bool db_call(Db *db, const char *sql, double seconds, DbCallVisit visit, void *data, GError **error)
{
    return db_within(db, seconds, run_statements, &(Call){db, sql, visit, data}, error);
}
