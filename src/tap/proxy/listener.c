/* Accepts clients on a loopback port, and on a socket in the tap's private folder. */
#include "tap/proxy/proxy.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/un.h>
#include <unistd.h>

enum { LAST_WORDS_MILLISECONDS = 500 };

static void *serve(void *data)
{
    ProxyLink *link = data;
    Proxy *proxy = link->proxy;
    proxy->protocol->serve(link);
    channel_flush(&link->server);
    channel_flush(&link->client);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    g_ptr_array_remove_fast(proxy->links, link);
    proxy_link_free(link);
    g_cond_broadcast(&proxy->changed);
    return NULL;
}

static void admit(Proxy *proxy, int socket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    ProxyLink *link = proxy_link_new(proxy, socket);
    GThread *thread = proxy->is_running ? g_thread_try_new("proxy", serve, link, NULL) : NULL;
    if (!thread) {
        proxy_link_free(link);
        return;
    }
    g_thread_unref(thread);
    g_ptr_array_add(proxy->links, link);
    proxy->was_called = true;
}

static void *accept_clients(void *data)
{
    Proxy *proxy = data;
    sigset_t broken_pipe; /* OpenSSL would raise it; the clients' threads inherit the mask */
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    for (;;) {
        struct pollfd wanted[] = {{proxy->sockets[0], POLLIN, 0}, {proxy->sockets[1], POLLIN, 0}};
        poll(wanted, G_N_ELEMENTS(wanted), -1);
        if (wanted[0].revents & POLLHUP)
            return NULL;
        int socket = accept4(proxy->sockets[wanted[1].revents != 0], NULL, NULL, SOCK_CLOEXEC);
        if (socket >= 0)
            admit(proxy, socket);
        else
            g_usleep(G_TIME_SPAN_MILLISECOND);
    }
}

static bool listen_at(int *listener, void *address, socklen_t size)
{
    *listener =
        socket(((struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return *listener >= 0 && bind(*listener, address, size) == 0 && listen(*listener, SOMAXCONN) == 0 &&
           getsockname(*listener, address, &size) == 0;
}

TapListener *proxy_open(Tap *tap, const DbUrl *original, const ProxyProtocol *protocol, GError **error)
{
    Proxy *proxy = g_new(Proxy, 1);
    *proxy = (Proxy){.base = {tap},
                     .protocol = protocol,
                     .original_url = original,
                     .socket_path = g_build_filename(tap_folder(tap), "proxy", NULL),
                     .sockets = {-1, -1},
                     .links = g_ptr_array_new(),
                     .databases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_mutex_init(&proxy->lock);
    g_cond_init(&proxy->changed);
    struct sockaddr_in port = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    if (g_strlcpy(path.sun_path, proxy->socket_path, sizeof path.sun_path) >= sizeof path.sun_path)
        error_set(error, ERROR_FAILURE, "%s is too long for a socket; set TMPDIR to a shorter path",
                  proxy->socket_path);
    else if (!listen_at(&proxy->sockets[0], &port, sizeof port) ||
             !listen_at(&proxy->sockets[1], &path, sizeof path))
        error_set(error, ERROR_FAILURE, "cannot listen for the application's connections: %s",
                  g_strerror(errno));
    else if (!original || (proxy->original = proxy_original_open(original, protocol, error)))
        proxy->acceptor = g_thread_new("proxy", accept_clients, proxy);
    if (!proxy->acceptor) {
        proxy_close(&proxy->base);
        return NULL;
    }
    proxy->address = (DbUrl){.host = (char *)"127.0.0.1",
                             .port = ntohs(port.sin_port),
                             .options = g_hash_table_new(g_str_hash, g_str_equal)};
    return &proxy->base;
}

void proxy_close(TapListener *listener)
{
    Proxy *proxy = (Proxy *)listener;
    if (proxy->acceptor) {
        shutdown(proxy->sockets[0], SHUT_RDWR);
        g_thread_join(proxy->acceptor);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(proxy->sockets); i++)
        if (proxy->sockets[i] >= 0)
            close(proxy->sockets[i]);
    g_clear_pointer(&proxy->original, proxy_original_close);
    g_clear_pointer(&proxy->address.options, g_hash_table_unref);
    g_hash_table_unref(proxy->databases);
    g_ptr_array_unref(proxy->links);
    g_cond_clear(&proxy->changed);
    g_mutex_clear(&proxy->lock);
    g_free(proxy->socket_path);
    g_free(proxy->refusal);
    g_free(proxy);
}

const DbUrl *proxy_begin(TapListener *listener, const DbUrl *copy, GPtrArray *environment, GError **error)
{
    Proxy *proxy = (Proxy *)listener;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    DbUrl own = proxy->address, *address = &proxy->address;
    *address = *(proxy->copy = copy);
    address->host = own.host;
    address->port = own.port;
    address->options = own.options;
    g_hash_table_remove_all(address->options);
    char *schema = g_hash_table_lookup(copy->options, "schema");
    if (schema)
        g_hash_table_insert(address->options, (void *)"schema", schema);
    GString *variable = g_string_new(proxy->protocol->variable);
    g_string_replace(variable, "{socket}", proxy->socket_path, 1);
    g_ptr_array_add(environment, g_string_free(variable, FALSE));
    g_hash_table_remove_all(proxy->databases);
    if (proxy_original_database(proxy))
        g_hash_table_add(proxy->databases, g_strdup(proxy_original_database(proxy)));
    g_clear_pointer(&proxy->refusal, g_free);
    proxy->was_called = false;
    proxy->is_running = !proxy->original || proxy_original_guard(proxy, environment, error);
    return proxy->is_running ? address : NULL;
}

/* What a client wrote before it ended still goes to the server. */
static void end_links(Proxy *proxy)
{
    int64_t deadline = g_get_monotonic_time() + LAST_WORDS_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
    FOR_EACH(ProxyLink, link, proxy->links)
        shutdown(link->client.socket, SHUT_RD);
    while (proxy->links->len) {
        if (g_cond_wait_until(&proxy->changed, &proxy->lock, deadline))
            continue;
        FOR_EACH(ProxyLink, link, proxy->links) {
            shutdown(link->client.socket, SHUT_RDWR);
            shutdown(link->server.socket, SHUT_RDWR);
        }
        deadline += LAST_WORDS_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
    }
}

void proxy_end(TapListener *listener, TapResult *result, Arena *arena)
{
    Proxy *proxy = (Proxy *)listener;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    proxy->is_running = false;
    end_links(proxy);
    if (proxy->original && proxy_original_was_used(proxy))
        result->bypass = arena_printf(
            arena,
            "%s was used past the tap: by something other than the suite, or by a part of it with a "
            "hard-coded address that is linked statically, is written in Go or drops LD_PRELOAD. It may have "
            "been changed",
            proxy->original_url->display);
    if (proxy->refusal)
        result->silence = arena_printf(arena, "the application could not log in: %s", proxy->refusal);
    else if (proxy->was_called)
        result->silence = "the application connected, and ran no statement";
    else
        result->silence =
            "nothing connected to the private copy. Have the suite read DATABASE_URL, map its own "
            "variables with --env 'DB_PORT={port}', or name the server that it uses in --db";
}
