#include "db/postgres/link.h"

#include "sql/format.h"

/* Connection trouble, lack of disk or memory, a shutdown or a timeout, damaged files, and a read-only server.
 */
#define OPERATIONAL_STATES "08 53 57 58 XX001 XX002 25006 25P03 25P04"

static void append_setting(GString *settings, const char *keyword, const char *value)
{
    g_string_append_printf(settings, "%s='", keyword);
    for (; *value; value++) {
        if (*value == '\'' || *value == '\\')
            g_string_append_c(settings, '\\');
        g_string_append_c(settings, *value);
    }
    g_string_append(settings, "' ");
}

/* libpq takes the last of a repeated keyword. */
void pg_address_set(PgAddress *address, const char *keyword, const char *value)
{
    if (value && g_str_equal(keyword, "password")) {
        g_free(address->password);
        address->password = g_strdup(value);
    } else if (value) {
        append_setting(address->settings, keyword, value);
    }
}

PgAddress *pg_address_new(const DbUrl *url)
{
    PgAddress *address = g_new0(PgAddress, 1);
    address->settings = g_string_new("fallback_application_name=dbassay ");
    if (!g_getenv("PGCONNECT_TIMEOUT"))
        pg_address_set(address, "connect_timeout", "15");
    if (!url)
        return address;
    g_autofree char *port = url->port ? g_strdup_printf("%d", url->port) : NULL;
    pg_address_set(address, "host", url->host);
    pg_address_set(address, "port", port);
    pg_address_set(address, "user", url->user);
    pg_address_set(address, "password", url->password);
    pg_address_set(address, "dbname", url->database);
    /* Frameworks add options of their own, such as connection_limit and pool, which libpq would refuse. */
    PQconninfoOption *known = PQconninfoParse("", NULL);
    for (const PQconninfoOption *option = known; option && option->keyword; option++)
        pg_address_set(address, option->keyword, g_hash_table_lookup(url->options, option->keyword));
    PQconninfoFree(known);
    return address;
}

PgAddress *pg_address_with(const PgAddress *address, const char *keyword, const char *value)
{
    PgAddress *copy = g_new(PgAddress, 1);
    *copy = (PgAddress){g_string_new(address->settings->str), g_strdup(address->password)};
    pg_address_set(copy, keyword, value);
    return copy;
}

void pg_address_free(PgAddress *address)
{
    if (!address)
        return;
    g_string_free(address->settings, TRUE);
    g_free(address->password);
    g_free(address);
}

static bool link_failed(PGconn *link, const char *what, GError **error)
{
    g_autoptr(GRegex) breaks = g_regex_new("\\s*\\n\\s*", G_REGEX_RAW, 0, NULL);
    g_autofree char *cause = g_regex_replace_literal(breaks, PQerrorMessage(link), -1, 0, " ", 0, NULL);
    return error_set(error, ERROR_FAILURE, "%s: %s", what, g_strchomp(cause));
}

static void ignore_notice(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const PGresult *notice)
{
}

PGconn *pg_connect(const PgAddress *address, GError **error)
{
    g_autoptr(GString) settings = g_string_new(address->settings->str);
    append_setting(settings, "client_encoding", "UTF8");
    if (address->password)
        append_setting(settings, "password", address->password);
    g_autoptr(PGconn) link = PQconnectdb(settings->str);
    if (PQstatus(link) != CONNECTION_OK) {
        link_failed(link, "cannot connect to PostgreSQL", error);
        return NULL;
    }
    PQsetNoticeReceiver(link, ignore_notice, NULL);
    return g_steal_pointer(&link);
}

bool pg_failed_with(const PGresult *result, const char *states)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    for (const char *at = states; state && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (strncmp(state, at, length) == 0)
            return true;
        at += length;
    }
    return false;
}

bool pg_check(PGconn *link, const PGresult *result, GError **error)
{
    if (result && PQresultStatus(result) != PGRES_FATAL_ERROR && PQresultStatus(result) != PGRES_BAD_RESPONSE)
        return true;
    const char *fact = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!fact || PQstatus(link) != CONNECTION_OK)
        return link_failed(link, "lost the connection to PostgreSQL", error);
    bool operational = pg_failed_with(result, OPERATIONAL_STATES);
    const char *more =
        PQresultErrorField(result, operational ? PG_DIAG_MESSAGE_HINT : PG_DIAG_MESSAGE_DETAIL);
    ErrorCode code = operational ? ERROR_FAILURE : ERROR_REJECTED;
    return more ? error_set(error, code, "%s (%s)", fact, more) : error_set(error, code, "%s", fact);
}

PGresult *pg_fetch(PGconn *link, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = PQexec(link, sql);
    return pg_check(link, result, error) ? g_steal_pointer(&result) : NULL;
}

bool pg_run(PGconn *link, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = pg_fetch(link, sql, error);
    return result != NULL;
}

bool pg_runf(PGconn *link, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pg_run(link, sql, error);
}

/* DROP DATABASE would wait too, but a tenth of a second at a time. */
bool pg_end_sessions(PGconn *link, const char *condition, GError **error)
{
    enum { PATIENCE_SECONDS = 30, POLL_MICROSECONDS = 200 };
    g_autofree char *sql = g_strconcat(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL) WHERE ", condition, NULL);
    int64_t deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    for (; g_get_monotonic_time() < deadline; g_usleep(POLL_MICROSECONDS)) {
        g_autoptr(PGresult) left = pg_fetch(link, sql, error);
        if (!PQntuples(left))
            return left != NULL;
    }
    return error_set(error, ERROR_FAILURE, "a session that was left open does not end");
}

bool pg_copy_put(PGconn *link, const char *bytes, size_t size, GError **error)
{
    /* Small messages stay in the server's cache, and libpq moves less of its buffer around. */
    enum { PIECE = 64 * 1024 };
    for (size_t at = 0; at < size; at += PIECE)
        if (PQputCopyData(link, bytes + at, (int)MIN(size - at, (size_t)PIECE)) != 1)
            return link_failed(link, "lost the connection to PostgreSQL", error);
    return true;
}

bool pg_copy_end(PGconn *link, bool complete, GError **error)
{
    if (PQputCopyEnd(link, complete ? NULL : "abandoned") != 1)
        return link_failed(link, "lost the connection to PostgreSQL", error);
    bool done = true;
    for (PGresult *result; (result = PQgetResult(link)); PQclear(result))
        done = done && pg_check(link, result, error);
    return done;
}

bool pg_copy_across(PGconn *from, const char *select, PGconn *to, const char *table, GError **error)
{
    if (!pg_runf(to, error, "COPY %s FROM STDIN", table))
        return false;
    bool done = pg_runf(from, error, "COPY (%s) TO STDOUT", select);
    char *line = NULL;
    for (int size; (size = PQgetCopyData(from, &line, 0)) > 0; PQfreemem(line))
        done = done && pg_copy_put(to, line, (size_t)size, error);
    for (PGresult *result; (result = PQgetResult(from)); PQclear(result))
        done = done && pg_check(from, result, error);
    return pg_copy_end(to, done, done ? error : NULL) && done;
}

char *pg_name(const char *name)
{
    GString *out = g_string_new(NULL);
    sql_append_name(out, SQL_POSTGRES, name);
    return g_string_free(out, FALSE);
}

char *pg_literal(const char *text)
{
    GString *out = g_string_new(NULL);
    SqlValue value = text ? sql_text(text) : sql_null();
    sql_append_literal(out, SQL_POSTGRES, &value);
    if (g_string_replace(out, "\\", "\\\\", 0))
        g_string_prepend_c(out, 'E');
    return g_string_free(out, FALSE);
}

const char *pg_text(const PGresult *result, int row, const char *column)
{
    int field = PQfnumber(result, column);
    return PQgetisnull(result, row, field) ? NULL : PQgetvalue(result, row, field);
}

int64_t pg_integer(const PGresult *result, int row, const char *column)
{
    const char *text = pg_text(result, row, column);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

bool pg_flag(const PGresult *result, int row, const char *column)
{
    return g_strcmp0(pg_text(result, row, column), "t") == 0;
}
