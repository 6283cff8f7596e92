#include "db/mysql/connection.h"

#include "sql/format.h"

#include <errmsg.h>
#include <errno.h>
#include <mysqld_error.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 10 };

/* The network timeouts allow for a slow producer or consumer of rows. */
static const char session_settings[] =
    "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = " MYDB_SQL_MODE ", autocommit = 1, sql_notes = 0,"
    " sql_quote_show_create = 1, sql_safe_updates = 0, sql_select_limit = 18446744073709551615,"
    " foreign_key_checks = 1, unique_checks = 1, lock_wait_timeout = 60, wait_timeout = 604800,"
    " net_read_timeout = 3600, net_write_timeout = 3600";

/* Whatever name the server asks for, it gets the rows of the load in progress or a refusal: never a file. */
static int infile_open(void **state, G_GNUC_UNUSED const char *name, void *db)
{
    *state = db;
    return ((MyDb *)db)->infile < 0;
}

static int infile_read(void *db, char *buffer, unsigned size)
{
    return (int)TEMP_FAILURE_RETRY(read(((MyDb *)db)->infile, buffer, size));
}

static void infile_close(G_GNUC_UNUSED void *db)
{
}

static int infile_error(G_GNUC_UNUSED void *db, char *message, unsigned size)
{
    g_strlcpy(message, "LOAD DATA LOCAL may not read files here; give the rows as INSERT statements", size);
    return ER_NOT_ALLOWED_COMMAND;
}

/* The first of the space-separated spellings that the URL sets. */
static const char *option(const DbUrl *login, const char *spellings)
{
    g_auto(GStrv) names = g_strsplit(spellings, " ", -1);
    for (size_t i = 0; login->options && names[i]; i++)
        if (g_hash_table_contains(login->options, names[i]))
            return g_hash_table_lookup(login->options, names[i]);
    return NULL;
}

typedef enum { TLS_OFF, TLS_PREFERRED, TLS_REQUIRED, TLS_VERIFIED } TlsMode;

static const char *authority(const DbUrl *login)
{
    /* Prisma's sslcert is the server's certificate. */
    return option(login, option(login, "sslkey") ? "ssl-ca ssl_ca sslca" : "ssl-ca ssl_ca sslca sslcert");
}

static bool read_tls_mode(const DbUrl *login, TlsMode *mode, GError **error)
{
    static const struct {
        const char *prefix;
        TlsMode mode;
    } modes[] = {{"disable", TLS_OFF},      {"false", TLS_OFF},      {"prefer", TLS_PREFERRED},
                 {"require", TLS_REQUIRED}, {"true", TLS_REQUIRED},  {"accept_invalid", TLS_REQUIRED},
                 {"verify", TLS_VERIFIED},  {"strict", TLS_VERIFIED}};
    const char *name = option(login, "ssl-mode ssl_mode sslmode sslMode sslaccept ssl");
    *mode = authority(login) ? TLS_VERIFIED : TLS_PREFERRED;
    for (size_t i = 0; name && i < G_N_ELEMENTS(modes); i++) {
        if (g_ascii_strncasecmp(name, modes[i].prefix, strlen(modes[i].prefix)) == 0) {
            *mode = modes[i].mode;
            return true;
        }
    }
    return !name || error_set(error, ERROR_INPUT,
                              "there is no TLS mode \"%s\"; choose disabled, preferred, required or "
                              "verify_identity",
                              name);
}

static void set_tls(MYSQL *mysql, const DbUrl *login, TlsMode mode)
{
    my_bool wanted = (my_bool)(mode != TLS_OFF), verified = (my_bool)(mode == TLS_VERIFIED);
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &wanted);
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verified);
    if (!wanted)
        return;
    const char *key = option(login, "ssl-key ssl_key sslkey");
    mysql_options(mysql, MYSQL_OPT_SSL_CA, authority(login));
    mysql_options(mysql, MYSQL_OPT_SSL_KEY, key);
    mysql_options(mysql, MYSQL_OPT_SSL_CERT, key ? option(login, "ssl-cert ssl_cert sslcert") : NULL);
}

/* 0, or the error's number. */
static unsigned attempt(MyDb *db, const char *socket, bool by_tcp, TlsMode tls)
{
    const DbUrl *login = &db->login;
    unsigned seconds = CONNECT_SECONDS, protocol = by_tcp ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    mysql_close(db->mysql);
    db->mysql = mysql_init(NULL);
    mysql_options(db->mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(db->mysql, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    mysql_options(db->mysql, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(db->mysql, MYSQL_OPT_LOCAL_INFILE, &(unsigned){1});
    mysql_set_local_infile_handler(db->mysql, infile_open, infile_read, infile_close, infile_error, db);
    set_tls(db->mysql, login, by_tcp ? tls : TLS_OFF);
    mysql_real_connect(db->mysql, by_tcp && login->host ? login->host : "localhost", login->user,
                       login->password, login->database, (unsigned)login->port, socket,
                       CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS);
    return mysql_errno(db->mysql);
}

static bool reach_server(MyDb *db, GError **error)
{
    const DbUrl *login = &db->login;
    TlsMode tls;
    if (!read_tls_mode(login, &tls, error))
        return false;
    const char *socket =
        login->host && *login->host == '/' ? login->host : option(login, "socket unix_socket");
    /* As for the engine's own client, a bare localhost is the usual socket. A container has only the port. */
    bool bare = !login->port && (!login->host || g_str_equal(login->host, "localhost"));
    unsigned failure = socket || bare ? attempt(db, socket, false, tls) : CR_CONNECTION_ERROR;
    bool by_tcp = failure == CR_CONNECTION_ERROR && !socket;
    if (by_tcp)
        failure = attempt(db, NULL, true, tls);
    if (failure == CR_SSL_CONNECTION_ERROR && tls == TLS_PREFERRED)
        failure = attempt(db, NULL, true, TLS_OFF);
    if (failure)
        return error_set(error, failure == ER_BAD_DB_ERROR ? ERROR_INPUT : ERROR_FAILURE,
                         "cannot connect to %s: %s", login->display, mysql_error(db->mysql));
    if (by_tcp && tls >= TLS_REQUIRED && !mysql_get_ssl_cipher(db->mysql))
        return error_set(error, ERROR_FAILURE, "cannot connect to %s: the server does not offer TLS",
                         login->display);
    return true;
}

static DbUrl copy_login(const DbUrl *login, Arena *arena)
{
    DbUrl copy = *login;
    char **texts[] = {&copy.user, &copy.password, &copy.host, &copy.database, &copy.display};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = arena_strdup(arena, *texts[i]);
    if (copy.options)
        arena_own(arena, g_hash_table_ref(copy.options), (GDestroyNotify)g_hash_table_unref);
    return copy;
}

MyDb *mydb_connect(const DbUrl *login, GError **error)
{
    g_autoptr(MyDb) db = g_new0(MyDb, 1);
    db->base.engine = &db_mysql_engine;
    db->login = copy_login(login, &db->arena);
    db->infile = -1;
    db->at_commit = arena_list(&db->arena);
    if (!reach_server(db, error) || !mydb_run(db, session_settings, error))
        return NULL;
    db->base.dialect = mariadb_connection(db->mysql) ? SQL_MARIADB : SQL_MYSQL;
    return g_steal_pointer(&db);
}

void mydb_disconnect(MyDb *db)
{
    if (!db)
        return;
    mysql_close(db->mysql);
    arena_clear(&db->arena);
    g_free(db);
}

/* Whether the error is the fault of the machine or of another session, and not of the statement. */
static bool is_operational(MYSQL *mysql)
{
    static const unsigned numbers[] = {ER_DISK_FULL,
                                       ER_ERROR_ON_WRITE,
                                       ER_GET_ERRNO,
                                       ER_OUTOFMEMORY,
                                       ER_OUT_OF_RESOURCES,
                                       ER_RECORD_FILE_FULL,
                                       ER_LOCK_WAIT_TIMEOUT,
                                       ER_LOCK_DEADLOCK,
                                       ER_LOCK_TABLE_FULL,
                                       ER_QUERY_INTERRUPTED,
                                       ER_CONNECTION_KILLED,
                                       ER_TRANS_CACHE_FULL,
                                       ER_OPTION_PREVENTS_STATEMENT};
    unsigned number = mysql_errno(mysql);
    /* A trigger may signal any number, with a state of its own. */
    if (g_str_has_prefix(mysql_sqlstate(mysql), "45"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (number == numbers[i])
            return true;
    return (number >= CR_MIN_ERROR && number <= CR_MAX_ERROR) ||
           g_str_has_prefix(mysql_sqlstate(mysql), "08");
}

bool mydb_fail(MyDb *db, GError **error)
{
    bool operational = is_operational(db->mysql);
    db->spoiled |= operational && db->in_transaction;
    g_autofree char *message = g_utf8_make_valid(mysql_error(db->mysql), -1);
    return error_set(error, operational ? ERROR_FAILURE : ERROR_REJECTED, "%s", message);
}

bool mydb_run(MyDb *db, const char *sql, GError **error)
{
    int status = mysql_query(db->mysql, sql);
    for (; status == 0; status = mysql_next_result(db->mysql)) {
        mysql_free_result(mysql_store_result(db->mysql));
        if (mysql_errno(db->mysql))
            break;
    }
    return !mysql_errno(db->mysql) || mydb_fail(db, error);
}

bool mydb_runf(MyDb *db, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return mydb_run(db, sql, error);
}

static G_GNUC_PRINTF(3, 0) MYSQL_RES *select_with(MyDb *db, GError **error, const char *format,
                                                  va_list arguments)
{
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    MYSQL_RES *result = mysql_query(db->mysql, sql) == 0 ? mysql_store_result(db->mysql) : NULL;
    if (!result)
        mydb_fail(db, error);
    return result;
}

MYSQL_RES *mydb_select(MyDb *db, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    MYSQL_RES *result = select_with(db, error, format, arguments);
    va_end(arguments);
    return result;
}

GPtrArray *mydb_select_list(MyDb *db, Arena *arena, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(MYSQL_RES) result = select_with(db, error, format, arguments);
    va_end(arguments);
    GPtrArray *list = result ? arena_list(arena) : NULL;
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));)
        if (row[0])
            g_ptr_array_add(list, arena_strdup(arena, row[0]));
    return list;
}

const char *mydb_name(Arena *arena, const char *name)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    sql_append_name(quoted, SQL_MYSQL, name);
    return arena_strdup(arena, quoted->str);
}

const char *mydb_string(Arena *arena, const char *text)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    SqlValue value = sql_text(text);
    sql_append_literal(quoted, SQL_MYSQL, &value);
    return arena_strdup(arena, quoted->str);
}
