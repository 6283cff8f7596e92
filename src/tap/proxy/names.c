/* The user's database has another name on the copy's server. On MySQL so have those that the suite makes,
 * since its account reaches only names that hold the copy's. */
#include "sql/lexer.h"
#include "tap/proxy/proxy.h"

char *proxy_database(ProxyLink *link, const char *name)
{
    Proxy *proxy = link->proxy;
    const char *copy = proxy->copy->database;
    if (g_strcmp0(name, proxy_original_database(proxy)) == 0) {
        link->has_renamed = true;
        return g_strdup(copy);
    }
    if (!sql_is_mysql_family(proxy->copy->dialect) || !*name || strstr(name, copy) ||
        sql_token_in((SqlToken){SQL_TOKEN_WORD, name, strlen(name)},
                     "information_schema performance_schema mysql sys"))
        return g_strdup(name);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    g_hash_table_add(proxy->databases, g_strdup(name));
    link->has_renamed = true;
    return g_strconcat(copy, "_", name, NULL);
}

void proxy_restore_database(const ProxyLink *link, GString *text)
{
    const char *copy = link->proxy->copy->database, *original = proxy_original_database(link->proxy);
    g_autofree char *prefix = g_strconcat(copy, "_", NULL);
    if (!g_string_replace(text, prefix, "", 1) && original)
        g_string_replace(text, copy, original, 1);
}

static gboolean is_within(void *name, G_GNUC_UNUSED void *value, void *text)
{
    return strstr(text, name) != NULL;
}

static bool may_qualify(Proxy *proxy, const char *text)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    return g_hash_table_find(proxy->databases, is_within, (void *)text);
}

static bool is_renamed(Proxy *proxy, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    return g_hash_table_contains(proxy->databases, name);
}

typedef struct {
    SqlLexer lexer;
    SqlToken verb, last; /* `last` passes over IF NOT EXISTS */
    int place;           /* of the token in its statement, likewise */
    bool lists_tables;
} Scan;

/* In MySQL's a.b, only the place tells whether a is a database or a table of the same name. */
static bool qualifies(const Scan *scan)
{
    SqlLexer ahead = scan->lexer;
    if (!sql_is_mysql_family(ahead.dialect) || !sql_token_is(sql_lex(&ahead), "."))
        return false;
    sql_lex(&ahead);
    return sql_token_in(sql_lex(&ahead), ". (") || (scan->lists_tables && sql_token_is(scan->last, ",")) ||
           (scan->place == 1 && sql_token_in(scan->last, "update describe desc truncate insert call")) ||
           sql_token_in(scan->last, "from join into table tables view references like to");
}

static bool names_database(const Scan *scan, SqlToken token)
{
    if (scan->lexer.dialect == SQL_POSTGRES)
        return sql_token_in(scan->last, "database template");
    return (scan->place == 1 && sql_token_is(scan->verb, "use")) ||
           (sql_token_in(scan->verb, "create drop alter show") && scan->place <= 4 &&
            sql_token_in(scan->last, "database schema") &&
            !sql_token_in(token, "character charset default collate"));
}

/* As in a query on MySQL's information_schema. */
static bool is_compared_with_database(const Scan *scan, SqlToken token)
{
    return token.kind == SQL_TOKEN_STRING && sql_is_mysql_family(scan->lexer.dialect) &&
           sql_token_in(scan->last,
                        "table_schema schema_name constraint_schema trigger_schema routine_schema "
                        "referenced_table_schema");
}

static void advance(Scan *scan, SqlToken token)
{
    if (sql_token_in(token, "if not exists ="))
        return;
    scan->last = token;
    if (!scan->place++)
        scan->verb = token;
    if (sql_token_in(token, "from where set on select group order ;"))
        scan->lists_tables = sql_token_is(token, "from");
    if (sql_token_is(token, ";"))
        scan->place = 0;
}

char *proxy_rename(ProxyLink *link, const char *text)
{
    Proxy *proxy = link->proxy;
    SqlDialect dialect = proxy->copy->dialect;
    Scan scan = {.lexer = sql_lexer(dialect, text, strlen(text))};
    bool is_mysql = sql_is_mysql_family(dialect);
    if (!sql_token_in(sql_peek(&scan.lexer), "create drop alter use show grant revoke comment") &&
        !(is_mysql && (strchr(text, ';') || may_qualify(proxy, text))))
        return NULL;
    g_auto(Arena) arena = {0};
    g_autoptr(GString) changed = g_string_new(NULL);
    const char *rest = text;
    for (SqlToken token; (token = sql_lex(&scan.lexer)).kind != SQL_TOKEN_END; advance(&scan, token)) {
        bool is_value = is_compared_with_database(&scan, token);
        if ((!sql_token_is_name(token) && !is_value) || sql_token_in(token, "if not exists"))
            continue;
        bool is_plain = names_database(&scan, token);
        const char *name =
            is_plain || is_value || qualifies(&scan) ? sql_token_text(dialect, token, &arena) : NULL;
        if (!name || (!is_plain && !is_renamed(proxy, name)))
            continue;
        g_autoptr(GString) other = g_string_new(arena_own(&arena, proxy_database(link, name), g_free));
        if (is_mysql && sql_token_is(scan.verb, "use")) {
            g_free(link->database);
            link->database = g_strdup(other->str);
        }
        if (g_str_equal(other->str, name))
            continue;
        g_string_replace(other, is_value ? "'" : "`", is_value ? "''" : "``", 0);
        g_string_append_len(changed, rest, token.start - rest);
        g_string_append_printf(changed, is_value ? "'%s'" : is_mysql ? "`%s`" : "\"%s\"", other->str);
        rest = token.start + token.length;
    }
    return rest == text ? NULL : g_strconcat(changed->str, rest, NULL);
}
