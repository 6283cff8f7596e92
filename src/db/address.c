/* Tells a child process where its copy is. */
#include "db/copier.h"

DbUrl *db_address_new(SqlDialect dialect)
{
    DbUrl *url = g_new0(DbUrl, 1);
    url->dialect = dialect;
    url->disposable = true;
    url->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return url;
}

/* These say how to reach the user's server, and would lead past the copy or be refused by it. */
static const char routing_options[] =
    "^(host(addr)?|port|user(name)?|password|passfile|db(name)?|database|service|(unix_?)?socket|"
    "target_session_attrs|channel_binding|gssencmode|require_auth|(use|require)?(ssl|tls)[^=]*)(=|$)";

static void append_escaped(GString *out, const char *prefix, const char *text)
{
    if (text)
        g_string_append_uri_escaped(g_string_append(out, prefix), text, "/", FALSE);
}

/* An option of the address replaces the given one. */
static void append_options(GString *out, const DbUrl *address, const char *query, const char *separator)
{
    g_auto(GStrv) pairs = g_strsplit(query ? query + 1 : "", "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_autofree char *name = g_strndup(*pair, strcspn(*pair, "="));
        if (**pair && !g_hash_table_contains(address->options, name) &&
            !g_regex_match_simple(routing_options, *pair, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
            g_string_append_printf(out, "%s%s", separator, *pair);
            separator = "&";
        }
    }
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(address->options), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next, separator = "&") {
        append_escaped(out, separator, name->data);
        append_escaped(out, "=", g_hash_table_lookup(address->options, name->data));
    }
}

/* The length of "postgresql+psycopg:" or "jdbc:sqlite:", or 0 for a path. */
static size_t scheme_length(const DbUrl *address, const char *given)
{
    size_t skipped = given && g_str_has_prefix(given, "jdbc:") ? strlen("jdbc:") : 0;
    g_autofree char *scheme = given ? g_uri_parse_scheme(given + skipped) : NULL;
    bool named = scheme && (address->dialect != SQL_SQLITE || g_str_has_prefix(scheme, "sqlite") ||
                            g_str_equal(scheme, "file"));
    return named ? skipped + strlen(scheme) + 1 : 0;
}

static char *file_url(const DbUrl *address, const char *given)
{
    size_t length = scheme_length(address, given);
    if (!length)
        return g_strdup(address->path);
    GString *out = g_string_new_len(given, (gssize)length);
    /* After sqlite:/// some libraries read a relative path and some an absolute one. All take four slashes.
     */
    size_t slashes = strspn(given + length, "/");
    bool is_file = g_ascii_strncasecmp(given, "file:", length) == 0;
    append_escaped(out, slashes < 2 ? "" : slashes == 2 || is_file ? "//" : "///", address->path);
    append_options(out, address, strchr(given, '?'), "?");
    return g_string_free(out, FALSE);
}

static void append_part(GString *out, const char *prefix, const char *text)
{
    if (text)
        g_string_append_uri_escaped(g_string_append(out, prefix), text, NULL, FALSE);
}

static char *server_url(const DbUrl *address, const char *given)
{
    size_t length = scheme_length(address, given);
    GString *out = length ? g_string_new_len(given, (gssize)length)
                          : g_string_new(address->dialect == SQL_POSTGRES ? "postgresql:" : "mysql:");
    bool jdbc = g_str_has_prefix(out->str, "jdbc:"); /* takes the login only as options */
    g_string_append(out, "//");
    if (!jdbc && address->user) {
        append_part(out, "", address->user);
        append_part(out, ":", address->password);
        g_string_append_c(out, '@');
    }
    if (address->host && address->host[0] != '/' && strchr(address->host, ':'))
        g_string_append_printf(out, "[%s]", address->host);
    else
        append_part(out, "", address->host);
    if (address->port)
        g_string_append_printf(out, ":%d", address->port);
    append_part(out, "/", address->database);
    if (jdbc) {
        append_part(out, "?user=", address->user);
        append_part(out, "&password=", address->password);
    }
    append_options(out, address, given ? strchr(given, '?') : NULL, jdbc ? "&" : "?");
    return g_string_free(out, FALSE);
}

/* Mappings of the engines' own variables. A bare name removes one. */
static const char *const postgres_variables[] = {
    "PGHOST={host}",         "PGPORT={port}",        "PGUSER={user}",    "PGPASSWORD={password}",
    "PGDATABASE={database}", "PGHOSTADDR",           "PGSERVICE",        "PGSSLMODE",
    "PGREQUIRESSL",          "PGSSLROOTCERT",        "PGGSSENCMODE",     "PGREQUIREAUTH",
    "PGCHANNELBINDING",      "PGTARGETSESSIONATTRS", "PGSSLNEGOTIATION", NULL};
static const char *const mysql_variables[] = {"MYSQL_HOST={host}",         "MYSQL_TCP_PORT={port}",
                                              "MYSQL_PWD={password}",      "MYSQL_UNIX_PORT",
                                              "MARIADB_HOST={host}",       "MYSQL_PORT={port}",
                                              "MYSQL_USER={user}",         "MYSQL_PASSWORD={password}",
                                              "MYSQL_DATABASE={database}", NULL};
static const char *const sqlite_variables[] = {NULL};

static bool add_mapping(GStrvBuilder *out, const char *mapping, const DbUrl *address, const char *url,
                        GError **error)
{
    g_autofree char *port = address->port ? g_strdup_printf("%d", address->port) : NULL;
    const struct {
        const char *name, *value;
    } fields[] = {{"{url}", url},
                  {"{path}", address->path},
                  {"{host}", address->host},
                  {"{port}", port},
                  {"{user}", address->user},
                  {"{password}", address->password},
                  {"{database}", address->path ? address->path : address->database}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = mapping; *at;) {
        size_t word = *at == '{' ? strspn(at + 1, G_CSET_a_2_z) : 0, field = 0;
        if (!word || at[word + 1] != '}') {
            g_string_append_c(text, *at++);
            continue;
        }
        while (field < G_N_ELEMENTS(fields) && !g_str_has_prefix(at, fields[field].name))
            field++;
        if (field == G_N_ELEMENTS(fields))
            return error_set(
                error, ERROR_INPUT,
                "%.*s in the variable %.*s is unknown; use {url}, {path}, {host}, {port}, {user}, "
                "{password} or {database}",
                (int)word + 2, at, (int)strcspn(mapping, "="), mapping);
        g_string_append(text, fields[field].value ? fields[field].value : "");
        at += word + 2;
    }
    g_strv_builder_add(out, text->str);
    return true;
}

GStrv db_address_environment(const DbUrl *address, const char *given, const GPtrArray *mappings,
                             GError **error)
{
    g_autofree char *url = (address->dialect == SQL_SQLITE ? file_url : server_url)(address, given);
    g_autoptr(GStrvBuilder) out = g_strv_builder_new();
    add_mapping(out, "DATABASE_URL={url}", address, url, NULL);
    for (const char *const *variable = address->dialect == SQL_SQLITE     ? sqlite_variables
                                       : address->dialect == SQL_POSTGRES ? postgres_variables
                                                                          : mysql_variables;
         *variable; variable++)
        add_mapping(out, *variable, address, url, NULL);
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const char *mapping = mappings->pdata[i];
        if (mapping[0] == '=' || !strchr(mapping, '=')) {
            error_set(error, ERROR_INPUT, "a variable is written as NAME=value, such as DB_PORT={port}");
            return NULL;
        }
        if (!add_mapping(out, mapping, address, url, error))
            return NULL;
    }
    return g_strv_builder_end(out);
}
