/* Runs a probe on the application's connection, between two of its commands. */
#include "sql/lexer.h"
#include "tap/mysql/session.h"

#include <mysqld_error.h>

enum { MARIADB_TIMEOUT = 1969, MYSQL_TIMEOUT = 3024 };
G_STATIC_ASSERT(TAP_PROBE_SECONDS == 1);

static const char writers_query[] =
    "SELECT GROUP_CONCAT(routine_name SEPARATOR '/') FROM information_schema.routines"
    " WHERE routine_schema = DATABASE() AND routine_type = 'FUNCTION' AND (routine_definition IS NULL OR"
    " LOWER(routine_definition) REGEXP 'insert|update|delete|replace|call|nextval|@') LIMIT 1";

static SqlDialect dialect_of(const MySession *session)
{
    return session->link->proxy->copy->dialect;
}

static bool is_plain_read(const MySession *session, const char *text)
{
    SqlLexer lexer = sql_lexer(dialect_of(session), text, strlen(text));
    return sql_token_in(sql_lex(&lexer), "select with (") && strcasestr(text, "from") &&
           !strcasestr(text, "for update") && !strcasestr(text, "for share") && !strcasestr(text, "lock in");
}

void my_note_statement(MySession *session, const char *text)
{
    SqlLexer lexer = sql_lexer(dialect_of(session), text, strlen(text));
    SqlToken verb = sql_lex(&lexer), next = sql_lex(&lexer);
    bool is_open = session->status & SERVER_STATUS_IN_TRANS;
    session->has_next_options =
        sql_token_is(verb, "set") && (sql_token_is(next, "transaction") || session->has_next_options);
    session->has_snapshot = is_open && !sql_token_in(verb, "begin start commit") &&
                            (session->has_snapshot || is_plain_read(session, text));
    if (sql_token_is(verb, "use") || (!sql_token_in(verb, "select insert") && strcasestr(text, "function")))
        g_clear_pointer(&session->writers, g_strfreev);
}

static char *ask_text(MySession *session, const char *sql)
{
    MyAnswer answer = {true, true, .row = &(uint8_t){0}, .width = 1, .first_value = g_string_new(NULL)};
    my_send_command(session, COM_QUERY, (Bytes){sql, strlen(sql), false});
    my_take_results(session, &answer);
    return g_string_free(answer.first_value, FALSE);
}

/* No setting makes one statement read-only. */
static bool calls_writer(MySession *session, const char *text)
{
    if (!session->writers) {
        g_autofree char *names = ask_text(session, writers_query);
        session->writers = g_strsplit(names, "/", -1);
    }
    for (char **name = session->writers; *name; name++)
        if (strcasestr(text, *name))
            return true;
    return false;
}

/* REPEATABLE READ takes its snapshot at the first plain read. A probe before a write would take it early, and
 * hide what other connections commit in between. */
static bool would_take_snapshot(MySession *session)
{
    Proxy *proxy = session->link->proxy;
    bool is_alone =
        (session->status & SERVER_STATUS_AUTOCOMMIT) && !(session->status & SERVER_STATUS_IN_TRANS);
    g_mutex_lock(&proxy->lock);
    is_alone |= proxy->links->len == 1;
    g_mutex_unlock(&proxy->lock);
    if (is_alone || session->has_snapshot || is_plain_read(session, session->link->text))
        return false;
    g_autofree char *level =
        ask_text(session, dialect_of(session) == SQL_MARIADB ? "SELECT @@tx_isolation"
                                                             : "SELECT @@transaction_isolation");
    return !g_str_has_prefix(level, "READ");
}

/* MySQL takes the limit as a hint after the outermost SELECT. */
static char *with_time_limit(SqlDialect dialect, const char *text)
{
    if (dialect == SQL_MARIADB)
        return g_strconcat(
            "SET STATEMENT max_statement_time = 1, lock_wait_timeout = 0, innodb_lock_wait_timeout = 0,"
            " sql_select_limit = 1 FOR ",
            text, NULL);
    SqlLexer lexer = sql_lexer(dialect, text, strlen(text));
    int depth = 0;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
        if (!depth && sql_token_is(token, "select"))
            return g_strdup_printf("%.*s /*+ MAX_EXECUTION_TIME(1000) */%s", (int)(lexer.at - text), text,
                                   lexer.at);
    }
    return g_strdup(text);
}

static bool has_parameters(const MySession *session, const DerivedSql *sql)
{
    for (size_t i = 0; i < sql->parameter_count; i++)
        if (!session->statement || sql->parameters[i] < 1 ||
            (uint32_t)sql->parameters[i] > session->statement->count)
            return false;
    return true;
}

static bool run(MySession *session, const DerivedSql *sql, MyAnswer *answer)
{
    g_autofree char *renamed = proxy_rename(session->link, sql->text);
    g_autofree char *text = with_time_limit(dialect_of(session), renamed ? renamed : sql->text);
    if (!sql->parameter_count) {
        my_send_command(session, COM_QUERY, (Bytes){text, strlen(text), false});
        return my_take_results(session, answer);
    }
    uint32_t count = 0, id = my_prepare(session, (Bytes){text, strlen(text), false}, answer, &count);
    if (!id)
        return answer->error;
    answer->is_binary = true;
    my_send_execute(session, id, CURSOR_TYPE_NO_CURSOR, sql->parameters, sql->parameter_count);
    bool is_answered = my_take_results(session, answer);
    my_send_about(session, COM_STMT_CLOSE, id);
    return is_answered;
}

enum TapProbeResult my_probe(TapLink *link, const DerivedSql *sql, uint8_t *row, size_t width)
{
    MySession *session = ((ProxyLink *)link)->session;
    if (session->link->is_early || session->has_next_options || !has_parameters(session, sql) ||
        would_take_snapshot(session))
        return TAP_PROBE_NOT_NOW;
    if (calls_writer(session, sql->text))
        return TAP_PROBE_FAILED;
    MyAnswer answer = {.is_secret = true, .hides_error = true, .width = width};
    answer.row = row;
    if (!run(session, sql, &answer))
        return TAP_PROBE_NOT_NOW;
    switch (answer.error) {
    case 0:
        return answer.has_row ? TAP_PROBE_ROW : TAP_PROBE_EMPTY;
    case MARIADB_TIMEOUT:
    case MYSQL_TIMEOUT:
        return TAP_PROBE_SLOW;
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_QUERY_INTERRUPTED:
    case ER_TABLE_NOT_LOCKED:
        return TAP_PROBE_NOT_NOW;
    default:
        return TAP_PROBE_FAILED;
    }
}
