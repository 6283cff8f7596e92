#include "db/db.h"

#include <arpa/inet.h>

static const struct {
    const char *name;
    SqlDialect dialect;
} schemes[] = {
    {"sqlite", SQL_SQLITE},       {"sqlite3", SQL_SQLITE},    {"file", SQL_SQLITE},
    {"postgresql", SQL_POSTGRES}, {"postgres", SQL_POSTGRES}, {"postgis", SQL_POSTGRES},
    {"pgsql", SQL_POSTGRES},      {"psql", SQL_POSTGRES},     {"mysql", SQL_MYSQL},
    {"mysql2", SQL_MYSQL},        {"trilogy", SQL_MYSQL},     {"mariadb", SQL_MARIADB},
};

#define FORMS "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, the same with mysql://, or a SQLite file's path"

void db_url_free(DbUrl *url)
{
    if (!url)
        return;
    char *texts[] = {url->path,     url->user,    url->password, url->host,
                     url->database, url->display, url->shortcut};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_hash_table_unref(url->options);
    g_free(url);
}

/* A % that starts no escape stands for itself. */
static char *unescape(const char *text, const char *end)
{
    char *plain = g_uri_unescape_segment(text, end, NULL);
    return plain ? plain : g_strndup(text, end ? (size_t)(end - text) : strlen(text));
}

static void read_options(DbUrl *url, const char *query)
{
    g_auto(GStrv) pairs = g_strsplit(query ? query : "", "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        const char *equals = strchr(*pair, '=');
        if (**pair)
            g_hash_table_replace(url->options, unescape(*pair, equals),
                                 unescape(equals ? equals + 1 : "", NULL));
    }
}

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* sqlite:///a/b.db is /a/b.db to Rails and Go, but a/b.db to SQLAlchemy and Django. */
static char *choose_root(const char *absolute, GError **error)
{
    const char *relative = absolute + 1;
    g_autofree char *here = g_get_current_dir();
    if (exists(absolute) && exists(relative) && !g_str_equal(here, "/")) {
        error_set(error, ERROR_INPUT, "the URL could mean %s or ./%s; give one of these paths instead",
                  absolute, relative);
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(absolute);
    bool rooted = exists(absolute) || (!exists(relative) && !g_str_equal(folder, "/") && exists(folder));
    return g_strdup(rooted ? absolute : relative);
}

/* Prisma reads file:./dev.db from the folder of its schema. */
static char *find_prisma_file(const char *path)
{
    g_autofree char *beside_schema = g_build_filename("prisma", path, NULL);
    bool prisma = !g_path_is_absolute(path) && !exists(path) && exists(beside_schema);
    return g_strdup(prisma ? beside_schema : path);
}

/* `rest` follows the scheme's colon. */
static bool read_file_url(DbUrl *url, bool file_scheme, const char *rest, GError **error)
{
    const char *query = strchr(rest, '?');
    read_options(url, query ? query + 1 : NULL);
    g_autofree char *text = unescape(rest, query);
    const char *path = text;
    if (file_scheme && g_str_has_prefix(text, "//localhost/"))
        path += strlen("//localhost");
    else if (g_str_has_prefix(text, "//"))
        path += 2;

    if (path != text && memchr(path, '@', strcspn(path, "/")))
        return error_set(error, ERROR_INPUT, "a SQLite URL has no user or host; write sqlite:PATH");
    if (file_scheme)
        url->path = find_prisma_file(path);
    else if (path == text || path[0] != '/')
        url->path = g_strdup(path);
    else
        url->path = path[1] == '/' ? g_strdup(path + 1) : choose_root(path, error);
    return url->path != NULL;
}

static bool finish_file(DbUrl *url, GError **error)
{
    if (!*url->path || g_str_has_suffix(url->path, ":memory:"))
        return error_set(error, ERROR_INPUT, "the database URL names no file; write " FORMS);
    url->display = g_strdup(url->path);
    return true;
}

/* Sets a field from its part of the URL, or from the option that overrides that part. */
static char *take_part(DbUrl *url, const char *option, const char *escaped)
{
    char *value = g_strdup(g_hash_table_lookup(url->options, option));
    g_hash_table_remove(url->options, option);
    if (!value && escaped)
        value = unescape(escaped, NULL);
    if (value && !*value)
        g_clear_pointer(&value, g_free);
    return value;
}

static char *describe_server(const DbUrl *url, const char *scheme)
{
    GString *out = g_string_new(scheme);
    g_string_append(out, "://");
    if (url->user)
        g_string_append_printf(out, "%s@", url->user);
    bool socket = url->host && url->host[0] == '/';
    if (url->host && !socket)
        g_string_append_printf(out, strchr(url->host, ':') ? "[%s]" : "%s", url->host);
    if (url->port)
        g_string_append_printf(out, ":%d", url->port);
    g_string_append_printf(out, "/%s", url->database ? url->database : "");
    if (socket)
        g_string_append_printf(out, "?host=%s", url->host);
    return g_string_free(out, FALSE);
}

/* No message quotes the text: in a malformed URL, any part may be the password. */
static bool read_server_url(DbUrl *url, const char *scheme, const char *text, GError **error)
{
    g_autofree char *user = NULL, *password = NULL, *host = NULL, *path = NULL, *query = NULL,
                    *fragment = NULL;
    int port = -1;
    GUriFlags flags =
        G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_NON_DNS | G_URI_FLAGS_ENCODED;
    bool split = g_uri_split_with_user(text, flags, NULL, &user, &password, NULL, &host, &port, &path, &query,
                                       &fragment, NULL);
    if (!split || !host || fragment || strchr(path, '@') ||
        (*path && (*path != '/' || strchr(path + 1, '/'))) || (!*path && query && strchr(query, '@')))
        return error_set(
            error, ERROR_INPUT,
            "the database URL is malformed; write %s://USER:PASSWORD@HOST:PORT/DATABASE, with any "
            "/ ? # or @ in the password as %%2F %%3F %%23 or %%40",
            scheme);
    read_options(url, query);
    url->user = take_part(url, "user", user);
    url->password = take_part(url, "password", password);
    url->host = take_part(url, "host", host);
    url->database = take_part(url, "dbname", *path ? path + 1 : NULL);

    g_autofree char *port_option = take_part(url, "port", NULL);
    guint64 number = (guint64)MAX(port, 0);
    if (port_option && !g_ascii_string_to_unsigned(port_option, 10, 1, G_MAXUINT16, &number, NULL))
        return error_set(error, ERROR_INPUT, "the port in the database URL must be a number from 1 to 65535");
    url->port = (int)number;
    url->display = describe_server(url, scheme);
    return true;
}

static bool read_url(DbUrl *url, const char *text, GError **error)
{
    if (g_str_has_prefix(text, "jdbc:"))
        text += strlen("jdbc:");
    g_autofree char *scheme = g_uri_parse_scheme(text);
    if (scheme)
        scheme[strcspn(scheme, "+")] = '\0'; /* SQLAlchemy adds the driver: postgresql+psycopg */
    for (size_t i = 0; scheme && i < G_N_ELEMENTS(schemes); i++) {
        if (g_ascii_strcasecmp(scheme, schemes[i].name) != 0)
            continue;
        url->dialect = schemes[i].dialect;
        if (url->dialect != SQL_SQLITE)
            return read_server_url(url, schemes[i].name, text, error);
        return read_file_url(url, g_str_equal(schemes[i].name, "file"), strchr(text, ':') + 1, error) &&
               finish_file(url, error);
    }
    if (scheme && g_str_has_prefix(strchr(text, ':'), "://"))
        return error_set(error, ERROR_INPUT, "%s:// is not a supported kind of database; write " FORMS,
                         scheme);
    /* Another form of connection string must not become a file's name, which messages show. */
    if (g_regex_match_simple("://|:[^/]*@|(^|[ ;])(password|pwd|host|server|dbname) *=", text,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return error_set(error, ERROR_INPUT, "the database is not given as a URL; write " FORMS);
    url->dialect = SQL_SQLITE;
    url->path = g_strdup(text);
    return finish_file(url, error);
}

DbUrl *db_url_parse(const char *text, GError **error)
{
    g_autoptr(DbUrl) url = g_new0(DbUrl, 1);
    url->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return read_url(url, text, error) ? g_steal_pointer(&url) : NULL;
}

static bool host_is_local(const char *host)
{
    struct in_addr address;
    if (!host || !*host)
        return true;
    if (strchr(host, ','))
        return false;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return host[0] == '/' || g_str_equal(host, "::1") || g_ascii_strcasecmp(host, "localhost") == 0;
}

static const char *option_or_variable(const DbUrl *url, const char *option, const char *variable)
{
    const char *value = g_hash_table_lookup(url->options, option);
    return value ? value : g_getenv(variable);
}

/* The client libraries take what the URL leaves out from the environment. */
bool db_url_is_local(const DbUrl *url)
{
    if (url->dialect == SQL_SQLITE)
        return true;
    if (url->dialect != SQL_POSTGRES)
        return host_is_local(url->host ? url->host : g_getenv("MYSQL_HOST"));
    return !option_or_variable(url, "service", "PGSERVICE") &&
           host_is_local(option_or_variable(url, "hostaddr", "PGHOSTADDR")) &&
           host_is_local(url->host ? url->host : g_getenv("PGHOST"));
}
