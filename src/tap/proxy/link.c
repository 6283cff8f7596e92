/* One client: who may log in, and what the core learns of its statements. */
#include "sql/script.h"
#include "tap/proxy/peer.h"
#include "tap/proxy/proxy.h"

#include <netdb.h>
#include <sys/un.h>
#include <unistd.h>

/* On another connection, which must not wait for locks that the application holds while it waits for us. */
static DbSchema *read_schema(void *data)
{
    const ProxyLink *link = data;
    DbUrl url = *link->proxy->copy;
    url.database = link->database;
    g_autoptr(Db) db = db_open(&url, DB_READ, NULL);
    const char *impatience =
        url.dialect == SQL_POSTGRES ? "SET lock_timeout = 100" : "SET lock_wait_timeout = 1";
    return db && db_execute(db, impatience, NULL) ? db_read_schema(db, NULL) : NULL;
}

/* Every worker's copy has the same pristine schema, under another name. */
static const DbSchema *schema(TapLink *base, uint64_t generation)
{
    ProxyLink *link = (ProxyLink *)base;
    if (!link->database)
        return NULL;
    bool is_copy = g_str_equal(link->database, link->proxy->copy->database);
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %d %s", generation,
                                           generation && link->is_early, is_copy ? "" : link->database);
    return tap_schema(base->tap, key, read_schema, link);
}

static int process(TapLink *base)
{
    ProxyLink *link = (ProxyLink *)base;
    if (!link->process && !(link->process = peer_process(link->client.socket)))
        link->process = -1;
    return MAX(link->process, 0);
}

ProxyLink *proxy_link_new(Proxy *proxy, int socket)
{
    ProxyLink *link = g_new(ProxyLink, 1);
    *link = (ProxyLink){.base = {.tap = proxy->base.tap, .schema = schema, .process = process},
                        .proxy = proxy,
                        .client = channel_on(socket),
                        .server = channel_on(-1)};
    return link;
}

void proxy_link_free(ProxyLink *link)
{
    channel_clear(&link->client);
    channel_clear(&link->server);
    g_free(link->database);
    g_free(link);
}

static bool connect_to(ProxyLink *link, const void *address, socklen_t size)
{
    int server = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0)
        return false;
    if (connect(server, address, size) != 0) {
        close(server);
        return false;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->proxy->lock);
    channel_clear(&link->server);
    link->server = channel_on(server);
    return true;
}

const char *proxy_copy_socket(const DbUrl *copy)
{
    if (copy->shortcut)
        return copy->shortcut;
    return copy->host && *copy->host == '/' ? copy->host : g_hash_table_lookup(copy->options, "socket");
}

bool proxy_connect(ProxyLink *link, bool *is_remote)
{
    const ProxyProtocol *protocol = link->proxy->protocol;
    const DbUrl *copy = link->proxy->copy;
    g_autofree char *port = g_strdup_printf("%d", copy->port ? copy->port : protocol->default_port);
    const char *path = proxy_copy_socket(copy);
    *is_remote = !path && !db_url_is_local(copy);
    if (channel_unread(&link->server).left)
        return true;
    if (path) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        g_autofree char *whole = g_strconcat(path, protocol->socket_prefix, port, NULL);
        g_strlcpy(address.sun_path, whole, sizeof address.sun_path);
        return connect_to(link, &address, sizeof address);
    }
    struct addrinfo *found = NULL;
    bool is_connected = false;
    if (getaddrinfo(copy->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return false;
    for (const struct addrinfo *address = found; address && !is_connected; address = address->ai_next)
        is_connected = connect_to(link, address->ai_addr, address->ai_addrlen);
    freeaddrinfo(found);
    return is_connected;
}

bool proxy_trusts(const ProxyLink *link, const char *user)
{
    const Proxy *proxy = link->proxy;
    return proxy->original && !g_str_equal(user, proxy->copy->user) && peer_is_our_user(link->client.socket);
}

ProxyPasswords proxy_passwords(const ProxyLink *link)
{
    const DbUrl *original = link->proxy->original_url;
    const char *theirs = original && original->password && *original->password ? original->password : NULL;
    return (ProxyPasswords){{link->proxy->copy->password, theirs}};
}

void proxy_note_refusal(ProxyLink *link, const char *message)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->proxy->lock);
    g_free(link->proxy->refusal);
    link->proxy->refusal = g_utf8_make_valid(message, -1);
}

/* The query in DECLARE name ... CURSOR ... FOR query, else the whole text. */
static const char *query_of(SqlDialect dialect, const char *text)
{
    SqlLexer lexer = sql_lexer(dialect, text, strlen(text));
    if (dialect != SQL_POSTGRES || !sql_token_is(sql_lex(&lexer), "declare"))
        return text;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
        if (sql_token_is(token, "for"))
            return lexer.at + strspn(lexer.at, " \n");
    return text;
}

char *proxy_observe(ProxyLink *link, const char *text, const SqlValue *parameters, size_t count)
{
    const char *query = link->text = query_of(link->proxy->copy->dialect, text);
    bool is_quiet = tap_link_observe(&link->base, query, parameters, count) > 0;
    g_autofree char *mutant = is_quiet ? NULL : tap_link_rewrite(&link->base, query);
    return mutant ? g_strdup_printf("%.*s %s", (int)(query - text), text, mutant) : NULL;
}

/* MySQL's server finds the end of a routine's body by parsing it, which we cannot. */
static bool opens_body(SqlDialect dialect, const SqlScriptStatement *statement)
{
    SqlLexer lexer = sql_lexer(dialect, statement->text, statement->length);
    SqlToken verb = sql_lex(&lexer);
    if (!sql_is_mysql_family(dialect) ||
        !sql_token_in(verb, "create alter begin if while repeat for loop case"))
        return false;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
        if (sql_token_in(token, "begin atomic then do loop"))
            return true;
    return false;
}

char *proxy_observe_script(ProxyLink *link, const char *script)
{
    if (!strchr(script, ';'))
        return proxy_observe(link, script, NULL, 0);
    SqlDialect dialect = link->proxy->copy->dialect;
    g_autoptr(GArray) statements = sql_split_script(dialect, script, strlen(script));
    g_autoptr(GString) changed = g_string_new(NULL);
    const char *rest = script;
    bool is_last = false;
    for (guint i = 0; i < statements->len && !is_last; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        is_last = opens_body(dialect, statement);
        size_t length = is_last ? strlen(statement->text) : statement->length;
        g_autofree char *text = g_strndup(statement->text, length);
        g_autofree char *mutant = proxy_observe(link, text, NULL, 0);
        if (mutant) {
            g_string_append_len(changed, rest, statement->text - rest);
            g_string_append_printf(changed, "%s\n", mutant);
            rest = statement->text + length;
        }
        if (!link->is_early && i + 1 < statements->len) {
            Shape shape = shape_of(dialect, text, length, NULL);
            link->is_early =
                (!shape.read_only || shape.is_volatile) && g_ascii_strcasecmp(text, "begin") != 0;
        }
    }
    link->is_early = false;
    return rest == script ? NULL : g_strconcat(changed->str, rest, NULL);
}
