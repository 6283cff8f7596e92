/* Preloaded into a suite: leads its connections to the user's server to dbassay's proxy instead.
 *
 * $DBASSAY_REDIRECT has "SERVER_PORT PROXY_PORT PROXY_SOCKET" on its first line. Each further line is an
 * address of the server: numeric, "local" for any of this machine, or the path of a socket. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_LINES = 64 };

static int (*real_connect)(int, const struct sockaddr *, socklen_t);
static char *lines[MOST_LINES];
static struct sockaddr_un proxy_socket = {.sun_family = AF_UNIX};
static in_port_t server_port, proxy_port;

/* Before the program can change its environment. */
__attribute__((constructor)) static void start(void)
{
    static char *text;
    if (real_connect)
        return;
    *(void **)&real_connect = dlsym(RTLD_NEXT, "connect");
    const char *given = getenv("DBASSAY_REDIRECT");
    char *rest = text = given ? strdup(given) : NULL;
    if (!text)
        return;
    server_port = htons((uint16_t)strtol(rest, &rest, 10));
    proxy_port = htons((uint16_t)strtol(rest, &rest, 10));
    rest += strspn(rest, " ");
    snprintf(proxy_socket.sun_path, sizeof proxy_socket.sun_path, "%s", strsep(&rest, "\n"));
    for (size_t i = 0; rest && *rest && i + 1 < MOST_LINES; i++)
        lines[i] = strsep(&rest, "\n");
}

/* The same name in the same folder, which need not hold it; or the same file. */
static bool is_same_path(const char *first, const char *second)
{
    const char *paths[] = {first, second}, *names[2];
    struct stat files[2], folders[2];
    bool has_files = true, has_folders = true;
    for (int i = 0; i < 2; i++) {
        const char *slash = strrchr(paths[i], '/');
        names[i] = slash ? slash + 1 : paths[i];
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s.", (int)(names[i] - paths[i]), paths[i]);
        has_files &= stat(paths[i], &files[i]) == 0;
        has_folders &= stat(folder, &folders[i]) == 0;
    }
    const struct stat *pair = has_files ? files : folders;
    return (has_files || (has_folders && strcmp(names[0], names[1]) == 0)) &&
           pair[0].st_ino == pair[1].st_ino && pair[0].st_dev == pair[1].st_dev;
}

static bool is_server_socket(const struct sockaddr_un *address, socklen_t size)
{
    char path[sizeof address->sun_path + 1] = "";
    size_t length = size - offsetof(struct sockaddr_un, sun_path);
    memcpy(path, address->sun_path, length < sizeof path ? length : sizeof path - 1);
    for (char **line = lines; *path && *line; line++)
        if (**line == '/' && is_same_path(path, *line))
            return true;
    return false;
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} Address;

/* Only an address of this machine can be bound. */
static bool is_local(Address address)
{
    address.four.sin_port = 0;
    int trial = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool is_foreign = trial >= 0 && bind(trial, &address.any, sizeof address) != 0 && errno == EADDRNOTAVAIL;
    if (trial >= 0)
        close(trial);
    return !is_foreign;
}

/* A client with a hard-coded host may take the proxy's port from the environment. */
static bool is_server_address(int socket, const Address *address)
{
    int type = 0;
    if ((address->four.sin_port != server_port && address->four.sin_port != proxy_port) ||
        getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 || type != SOCK_STREAM)
        return false;
    char text[INET6_ADDRSTRLEN] = "";
    if (address->any.sa_family == AF_INET)
        inet_ntop(AF_INET, &address->four.sin_addr, text, sizeof text);
    else
        inet_ntop(AF_INET6, &address->six.sin6_addr, text, sizeof text);
    const char *plain = strchr(text, '.') && strrchr(text, ':') ? strrchr(text, ':') + 1 : text;
    for (char **line = lines; *line; line++)
        if (strcmp(*line, plain) == 0 || (strcmp(*line, "local") == 0 && is_local(*address)))
            return true;
    return false;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int connect(int socket, const struct sockaddr *given, socklen_t size)
{
    start();
    int family = given && size > sizeof(sa_family_t) ? given->sa_family : AF_UNSPEC;
    if (family == AF_UNIX && is_server_socket((const struct sockaddr_un *)given, size))
        return real_connect(socket, (struct sockaddr *)&proxy_socket, sizeof proxy_socket);
    Address address = {0};
    if (family == AF_INET || family == AF_INET6)
        memcpy(&address, given, size < sizeof address ? size : sizeof address);
    if (!address.any.sa_family || !is_server_address(socket, &address))
        return real_connect(socket, given, size);
    if (family == AF_INET) {
        address.four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    } else {
        setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &address.six.sin6_addr);
    }
    address.four.sin_port = proxy_port;
    return real_connect(socket, &address.any, sizeof address);
}
