/* What the stand-in libsqlite3 and dbassay say to each other: a header, and a list of values. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The stand-in is loaded through a link in lib/ of a tap's folder. These are in that folder. */
#define WIRE_SOCKET "sqlite"
#define WIRE_MARKS "marks"
#define WIRE_TALLY "tally"

/* Shortcuts for runs with a mutant: the path of the copy, which may be opened without asking; and if set,
 * that no statement need be reported. */
#define WIRE_COPY "DBASSAY_COPY"
#define WIRE_UNWATCHED "DBASSAY_UNWATCHED"

/* The real library, which the stand-in depends on by this name. It is a link too. */
#define WIRE_REAL_LIBRARY "libdbassay-real-sqlite.so"

/* SQLite, since 3.31, opens its files by absolute paths, with the first flags and none of the second. Few
 * other programs do. The third means nothing for a file, and tells dbassay's guard that the path is already
 * checked. */
#define WIRE_SQLITE_FLAGS (O_NOFOLLOW | O_CLOEXEC)
#define WIRE_FOREIGN_FLAGS (O_WRONLY | O_TRUNC | O_EXCL | O_NONBLOCK | O_DIRECTORY | O_PATH)
#define WIRE_ROUTED_FLAG O_NOCTTY

typedef enum {
    /* From the application. */
    WIRE_OPEN,        /* a path. DONE gives the one to open instead, or nothing to refuse it */
    WIRE_OPEN_UNSEEN, /* the same from runtime/redirect, for a file that need not be a database */
    WIRE_RUN, /* a connection's number, a text's skeleton, the text, its parameters. DONE gives how many of
                 its next executions need no report, WireGrant bits, and perhaps a text to run instead */
    WIRE_INVALID, /* why that text cannot be compiled */
    WIRE_RESULT,  /* the answer to QUERY: a result code, and the first row */
    /* From dbassay. */
    WIRE_QUERY, /* before DONE: a time limit in seconds, a text, and the number of each parameter that it
                   takes */
    WIRE_DONE,
} WireKind;

/* Waiting for an answer costs more than most statements do. So where none is needed, the stand-in only
 * appends a WireTally to the file WIRE_TALLY. That starts with WIRE_SKELETONS numbers, which all processes
 * map: the skeletons that may be tallied. A skeleton is a hash of a text without its values, and is even. */
typedef struct {
    uint64_t skeleton;
    int64_t position, process;
} WireTally;

enum { WIRE_SKELETONS = 16381, WIRE_FIRST_TALLY = WIRE_SKELETONS * sizeof(uint64_t) };

typedef enum { WIRE_MAY_TALLY_SKELETON = 1, WIRE_PROCESS_MAY_TALLY = 2 } WireGrant;

typedef enum { WIRE_NULL, WIRE_INTEGER, WIRE_REAL, WIRE_TEXT, WIRE_BLOB } WireType;

/* Its bytes follow it, and then a NUL. */
typedef struct {
    uint32_t type, length;
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
} WireValue;

typedef struct {
    uint32_t kind, size;
} WireHeader;

enum { WIRE_MOST_BYTES = 1 << 30, WIRE_FIRST_READ = 1 << 14 };

/* Start with a zeroed one, and free its bytes. */
typedef struct {
    char *bytes;
    size_t size, room, at;
    bool failed;
} WireMessage;

static inline bool wire_reserve(WireMessage *message, size_t size)
{
    if (size > message->room && !message->failed) {
        char *bytes = size <= WIRE_MOST_BYTES ? realloc(message->bytes, size * 2) : NULL;
        message->failed = !bytes;
        message->bytes = bytes ? bytes : message->bytes;
        message->room = bytes ? size * 2 : message->room;
    }
    return !message->failed;
}

static inline void wire_start(WireMessage *message)
{
    message->size = sizeof(WireHeader);
    message->failed = false;
}

static inline void wire_put(WireMessage *message, WireValue value)
{
    size_t size = message->size + sizeof value + value.length + 1;
    if (!wire_reserve(message, size))
        return;
    memcpy(message->bytes + message->size, &value, sizeof value);
    if (value.length)
        memcpy(message->bytes + message->size + sizeof value, value.bytes, value.length);
    message->bytes[size - 1] = '\0';
    message->size = size;
}

static inline WireValue wire_integer(int64_t integer)
{
    return (WireValue){WIRE_INTEGER, .integer = integer};
}

static inline WireValue wire_text(const char *text)
{
    return (WireValue){WIRE_TEXT, (uint32_t)strlen(text), .bytes = text};
}

static inline bool wire_send(int socket, WireMessage *message, WireKind kind)
{
    if (!wire_reserve(message, sizeof(WireHeader)))
        return false;
    memcpy(message->bytes, &(WireHeader){kind, (uint32_t)message->size}, sizeof(WireHeader));
    for (size_t sent = 0; sent < message->size;) {
        ssize_t count = send(socket, message->bytes + sent, message->size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

/* Its kind, or -1. The sides take turns, so nothing follows it in the socket. */
static inline int wire_receive(int socket, WireMessage *message)
{
    WireHeader header = {0, WIRE_FIRST_READ};
    *message = (WireMessage){message->bytes, 0, message->room, sizeof header, false};
    while (message->size < header.size) {
        if (!wire_reserve(message, header.size))
            return -1;
        /* A waiting recv is also woken, at some cost, when the other side reads. */
        poll(&(struct pollfd){socket, POLLIN, 0}, 1, -1);
        ssize_t count = recv(socket, message->bytes + message->size, header.size - message->size, 0);
        if (count == 0 || (count < 0 && errno != EINTR))
            return -1;
        message->size += count > 0 ? (size_t)count : 0;
        if (message->size >= sizeof header)
            memcpy(&header, message->bytes, sizeof header);
    }
    return (int)header.kind;
}

static inline bool wire_has_more(const WireMessage *message)
{
    return message->at + sizeof(WireValue) < message->size;
}

/* A NULL past the end. Its bytes are the message's. */
static inline WireValue wire_take(WireMessage *message)
{
    WireValue value = {0};
    if (!wire_has_more(message))
        return value;
    memcpy(&value, message->bytes + message->at, sizeof value);
    char *bytes = message->bytes + message->at + sizeof value;
    message->at += sizeof value + value.length + 1;
    if (message->at > message->size)
        return (WireValue){0};
    bytes[value.length] = '\0';
    if (value.type >= WIRE_TEXT)
        value.bytes = bytes;
    return value;
}

static inline const char *wire_take_text(WireMessage *message)
{
    WireValue value = wire_take(message);
    return value.type == WIRE_TEXT ? value.bytes : NULL;
}

/* coverage.py and pytest-testmon keep their notes in SQLite. Those are neither watched nor redirected. */
static inline bool wire_is_tool_file(const char *path)
{
    const char *name = path ? strrchr(path, '/') : NULL;
    return name &&
           (strncmp(name, "/.coverage", strlen("/.coverage")) == 0 || strcmp(name, "/.testmondata") == 0);
}

/* The listening or the connected socket, or -1. An address is short, and `folder` need not be. */
static inline int wire_socket(const char *folder, bool listens)
{
    int place = open(folder, O_PATH | O_CLOEXEC);
    int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" WIRE_SOCKET, place);
    const struct sockaddr *name = (const struct sockaddr *)&address;
    int status = -1;
    do
        if (place >= 0 && end >= 0)
            status = listens ? bind(end, name, sizeof address) || listen(end, SOMAXCONN)
                             : connect(end, name, sizeof address);
    while (status != 0 && errno == EINTR);
    if (place >= 0)
        close(place);
    if (status != 0 && end >= 0)
        close(end);
    return status == 0 ? end : -1;
}
