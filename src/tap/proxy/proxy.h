/* Private: what the proxies of PostgreSQL and MySQL share. Each client has a thread, and a connection of its
 * own to the private copy. */
#pragma once

#include "tap/listener.h"
#include "tap/proxy/channel.h"

typedef struct Proxy Proxy;

typedef struct {
    TapLink base; /* the protocol sets `probe` */
    Proxy *proxy;
    void *session; /* the protocol's */
    Channel client, server;
    char *database;   /* by its name on the copy's server; or NULL */
    bool has_renamed; /* the client calls some database by another name than the server does */
    const char *text; /* the statement being observed */
    bool is_early;    /* statements that may write come before it, and have not run yet */
    int process;
    uint64_t key; /* by which the client cancels a statement */
    bool is_busy; /* with a statement that the server does not have yet; this and `key` take the lock */
} ProxyLink;

/* Where the user's server listens. */
typedef struct {
    Arena arena;
    const char *host; /* NULL for this machine */
    int port;
    GPtrArray *sockets; /* the paths that may lead to it on this machine */
    const char *database;
} ProxyPlace;

typedef struct {
    int default_port;
    const char *socket_prefix; /* a socket is named by it and the port, in a folder; NULL: by a path */
    const char *variable;      /* for the application's environment; {socket} is the proxy's */
    void (*serve)(ProxyLink *link);
    void (*locate)(Db *original, ProxyPlace *place);
    /* Their last columns add up to how often the user's database was connected to, and its tables used. */
    const char *count_logins, *count_work;
    bool counts_whole_server;
} ProxyProtocol;

typedef struct ProxyOriginal ProxyOriginal;

struct Proxy {
    TapListener base;
    const ProxyProtocol *protocol;
    const DbUrl *original_url, *copy;
    ProxyOriginal *original; /* or NULL */
    int64_t logins, work;    /* its counts when the run began */
    DbUrl address;
    char *socket_path;
    int sockets[2];
    GThread *acceptor;

    GMutex lock; /* of what follows */
    GCond changed;
    GPtrArray *links;
    GHashTable *databases; /* the names that clients know for databases that have others */
    bool is_running, was_called;
    char *refusal; /* why the last client could not log in */
};

/* listener.c: a TapEngine's functions */
TapListener *proxy_open(Tap *tap, const DbUrl *original, const ProxyProtocol *protocol, GError **error);
const DbUrl *proxy_begin(TapListener *listener, const DbUrl *copy, GPtrArray *environment, GError **error);
void proxy_end(TapListener *listener, TapResult *result, Arena *arena);
void proxy_close(TapListener *listener);

/* link.c */

ProxyLink *proxy_link_new(Proxy *proxy, int socket);
void proxy_link_free(ProxyLink *link);

const char *proxy_copy_socket(const DbUrl *copy); /* its path or folder; NULL for TCP */

/* Opens `server`, unless a fuzzer has filled it. *is_remote tells whether it is worth TLS. */
bool proxy_connect(ProxyLink *link, bool *is_remote);

/* A hard-coded login means nothing to the copy. Our own user's processes may use any, with no password. */
bool proxy_trusts(const ProxyLink *link, const char *user);

/* Those that let any other client in; the list ends with NULL. */
typedef struct {
    const char *list[3];
} ProxyPasswords;
ProxyPasswords proxy_passwords(const ProxyLink *link);

void proxy_note_refusal(ProxyLink *link, const char *message);

/* Observes one statement, and returns the mutant to run instead (free it) or NULL. */
char *proxy_observe(ProxyLink *link, const char *text, const SqlValue *parameters, size_t count);

/* The same for a text of any number of statements. */
char *proxy_observe_script(ProxyLink *link, const char *script);

/* names.c */

/* The name on the copy's server of a database that a client names. The caller frees it. */
char *proxy_database(ProxyLink *link, const char *name);
void proxy_restore_database(const ProxyLink *link, GString *text); /* the reverse, within a text */

/* `text` with such names, or NULL if it needs none. A USE also sets the link's database. */
char *proxy_rename(ProxyLink *link, const char *text);

/* original.c: the user's server. All proxies share one connection to it, which only reads its counters. */
ProxyOriginal *proxy_original_open(const DbUrl *url, const ProxyProtocol *protocol, GError **error);
void proxy_original_close(ProxyOriginal *original);
const char *proxy_original_database(const Proxy *proxy); /* or NULL */

/* Adds what leads the application's connections to that server to the proxy, and notes its counters. */
bool proxy_original_guard(Proxy *proxy, GPtrArray *environment, GError **error);
bool proxy_original_was_used(Proxy *proxy);
