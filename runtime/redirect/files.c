/* Preloaded into a suite: leads a SQLite that the stand-in does not replace, as one linked statically, to the
 * private copies of the user's files. */
#include "../sqlite/wire.h"

#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/stat.h>

/* Newest first. It only grows, so that it needs no lock. */
typedef struct Route {
    const struct Route *next;
    char from[PATH_MAX], to[PATH_MAX];
} Route;

static const Route *_Atomic routes;
static char folder[PATH_MAX];
static const char *known_copy;

__attribute__((constructor)) static void start(void)
{
    const char *marks = getenv("DBASSAY_MARKS"), *name = marks ? strrchr(marks, '/') : NULL;
    known_copy = getenv(WIRE_COPY);
    if (name)
        snprintf(folder, sizeof folder, "%.*s", (int)(name - marks), marks);
}

/* That of a file which SQLite keeps beside a database, or the empty end of `path`. */
static const char *suffix_of(const char *path)
{
    const char *dash = strrchr(path, '-');
    return dash && (!strcmp(dash, "-journal") || !strcmp(dash, "-wal") || !strcmp(dash, "-shm"))
               ? dash
               : strchr(path, '\0');
}

static const char *routed(const char *path, char other[PATH_MAX])
{
    const char *suffix = routes && path ? suffix_of(path) : NULL;
    for (const Route *route = routes; suffix && route; route = route->next)
        if (strncmp(route->from, path, (size_t)(suffix - path)) == 0 && !route->from[suffix - path])
            return snprintf(other, PATH_MAX, "%s%s", route->to, suffix) < PATH_MAX ? other : "";
    return path;
}

/* False if dbassay refuses. Any program may come here, so where dbassay is out of reach it goes on. */
static bool learn_route(const char *path)
{
    int saved = errno, socket = wire_socket(folder, false);
    WireMessage message = {0};
    wire_start(&message);
    wire_put(&message, wire_text(path));
    bool is_answered =
        socket >= 0 && wire_send(socket, &message, WIRE_OPEN_UNSEEN) && wire_receive(socket, &message) >= 0;
    const char *to = is_answered ? wire_take_text(&message) : path;
    char known[PATH_MAX];
    bool is_known = to && strcmp(to, routed(path, known)) == 0;
    Route *route = to && !is_known ? calloc(1, sizeof *route) : NULL;
    if (route) {
        snprintf(route->from, PATH_MAX, "%s", path);
        snprintf(route->to, PATH_MAX, "%s", to);
        while (!atomic_compare_exchange_weak(&routes, &route->next, route))
            continue;
    }
    free(message.bytes);
    if (socket >= 0)
        close(socket);
    errno = is_known || route ? saved : EACCES;
    return is_known || route;
}

static bool is_like_sqlite(const char *path, int flags)
{
    return (flags & (WIRE_SQLITE_FLAGS | WIRE_FOREIGN_FLAGS)) == WIRE_SQLITE_FLAGS && *folder && path &&
           *path == '/';
}

static int open_routed(const char *path, int flags, va_list rest)
{
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    if (!is_like_sqlite(path, flags))
        return openat(AT_FDCWD, path, flags, mode);
    char other[PATH_MAX];
    return *suffix_of(path) || (known_copy && strcmp(path, known_copy) == 0) || learn_route(path)
               ? openat(AT_FDCWD, routed(path, other), flags | WIRE_ROUTED_FLAG, mode)
               : -1;
}

/* A database that the suite has deleted is gone, though its copy is not. */
static int stat_routed(const char *path, struct stat64 *status)
{
    int result = fstatat64(AT_FDCWD, path, status, 0);
    if (!routes || !path || (result != 0 && !*suffix_of(path)))
        return result;
    char other[PATH_MAX];
    return routed(path, other) == path ? result : fstatat64(AT_FDCWD, routed(path, other), status, 0);
}

/* Each has libc's name only for the linker, as libc's headers declare and rename theirs. */
#define REPLACE(name, ...)                                                                                   \
    int replaced_##name(__VA_ARGS__) __asm__(#name);                                                         \
    int replaced_##name(__VA_ARGS__)

#define REPLACE_OPEN(name, extra)                                                                            \
    REPLACE(name, const char *path, int flags, ...)                                                          \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, flags);                                                                               \
        int file = open_routed(path, flags | (extra), rest);                                                 \
        va_end(rest);                                                                                        \
        return file;                                                                                         \
    }

REPLACE_OPEN(open, 0)
REPLACE_OPEN(open64, O_LARGEFILE)

REPLACE(stat64, const char *path, struct stat64 *status)
{
    return stat_routed(path, status);
}

/* Programs built for glibc before 2.33 call this instead. */
REPLACE(__xstat64, int version, const char *path, struct stat64 *status)
{
    (void)version;
    return stat_routed(path, status);
}

#ifdef __LP64__ /* elsewhere their struct differs, and SQLite does not use them */
int replaced_stat(const char *, struct stat64 *) __asm__("stat") __attribute__((alias("stat64")));
int replaced_xstat(int, const char *, struct stat64 *) __asm__("__xstat") __attribute__((alias("__xstat64")));
#endif

REPLACE(unlink, const char *path)
{
    char other[PATH_MAX];
    return unlinkat(AT_FDCWD, routes && *suffix_of(path) ? routed(path, other) : path, 0);
}
