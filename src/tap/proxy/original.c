/* Keeps an application from the user's server, and notices if it got there anyway. */
#include "tap/proxy/proxy.h"

#include <netdb.h>
#include <unistd.h>

enum { STATISTICS_DELAY_MILLISECONDS = 100 };

struct ProxyOriginal {
    const DbUrl *url;
    int users;
    Db *db;
    ProxyPlace place;
    GString *addresses;   /* a line each; "local" stands for all of this machine */
    int64_t logins, work; /* as last read */
};

/* A connection for each proxy would count as a stranger's with the others. */
static GMutex lock;
static ProxyOriginal *shared;

static void find_addresses(ProxyOriginal *original)
{
    const char *host = original->place.host;
    struct addrinfo *found = NULL;
    if (!host || db_url_is_local(original->url)) {
        g_string_append(original->addresses, "local\n");
        return;
    }
    g_ptr_array_set_size(original->place.sockets, 0);
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return;
    for (const struct addrinfo *address = found; address; address = address->ai_next) {
        char text[NI_MAXHOST];
        if (getnameinfo(address->ai_addr, address->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST) ==
            0)
            g_string_append_printf(original->addresses, "%s\n", text);
    }
    freeaddrinfo(found);
}

ProxyOriginal *proxy_original_open(const DbUrl *url, const ProxyProtocol *protocol, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!shared || shared->url != url) {
        Db *db = db_open(url, DB_READ, error);
        if (!db)
            return NULL;
        shared = g_new(ProxyOriginal, 1);
        *shared = (ProxyOriginal){url, .db = db, .addresses = g_string_new(NULL), .logins = -1};
        shared->place.sockets = arena_list(&shared->place.arena);
        protocol->locate(db, &shared->place);
        find_addresses(shared);
    }
    shared->users++;
    return shared;
}

void proxy_original_close(ProxyOriginal *original)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (--original->users)
        return;
    if (shared == original)
        shared = NULL;
    db_close(original->db);
    arena_clear(&original->place.arena);
    g_string_free(original->addresses, TRUE);
    g_free(original);
}

const char *proxy_original_database(const Proxy *proxy)
{
    return proxy->original ? proxy->original->place.database : NULL;
}

static void add_last(const SqlValue *row, size_t count, void *total)
{
    SqlValue number = row[count - 1];
    if (sql_has_bytes(&number))
        sql_scan_number(row[count - 1].bytes, row[count - 1].length, &number);
    *(int64_t *)total += number.kind == SQL_INT ? number.integer : 0;
}

/* -1 if it cannot be read, as when the database is gone. */
static int64_t read_count(ProxyOriginal *original, const char *sql)
{
    int64_t total = 0;
    return db_query(original->db, sql, add_last, &total, NULL) ? total : -1;
}

/* The work is the dearer to count, and matters only with a new login. */
static void read_counts(Proxy *proxy, int64_t *logins, int64_t *work)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    ProxyOriginal *original = proxy->original;
    *logins = read_count(original, proxy->protocol->count_logins);
    if (*logins != original->logins) {
        /* A session reports its work as it ends, a moment after its client. */
        if (original->logins >= 0)
            g_usleep(STATISTICS_DELAY_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
        original->work = read_count(original, proxy->protocol->count_work);
    }
    original->logins = *logins;
    *work = original->work;
}

bool proxy_original_guard(Proxy *proxy, GPtrArray *environment, GError **error)
{
    if (!tap_preload(proxy->base.tap, "redirect.so", environment, error))
        return false;
    const ProxyPlace *place = &proxy->original->place;
    const char *prefix = proxy->protocol->socket_prefix;
    GString *routes = g_string_new(NULL);
    g_string_printf(routes, "DBASSAY_REDIRECT=%d %d %s\n%s", place->port, proxy->address.port,
                    proxy->socket_path, proxy->original->addresses->str);
    FOR_EACH(const char, path, place->sockets)
        if (prefix) /* a client with a hard-coded folder may take its port from the environment */
            g_string_append_printf(routes, "%s%s%d\n%s%s%d\n", path, prefix, place->port, path, prefix,
                                   proxy->address.port);
        else
            g_string_append_printf(routes, "%s\n", path);
    g_ptr_array_add(environment, g_string_free(routes, FALSE));
    read_counts(proxy, &proxy->logins, &proxy->work);
    return true;
}

static bool holds_copy(const Proxy *proxy)
{
    const DbUrl *copy = proxy->copy, *url = proxy->original_url;
    bool is_local = db_url_is_local(copy);
    return (!copy->port || copy->port == proxy->original->place.port) && is_local == db_url_is_local(url) &&
           (is_local || g_strcmp0(copy->host, url->host) == 0);
}

/* A health check logs in and does no work. A program that was running already works without logging in. */
bool proxy_original_was_used(Proxy *proxy)
{
    if (proxy->protocol->counts_whole_server && holds_copy(proxy))
        return false;
    int64_t logins, work;
    read_counts(proxy, &logins, &work);
    return logins != proxy->logins && work != proxy->work;
}
