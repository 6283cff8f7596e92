/* What the stand-in keeps for its process and threads. */
#include "standin.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

enum { BUCKETS = 4093 };

RealLibrary real;

static char folder[PATH_MAX];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *entries[BUCKETS];
static pthread_key_t channel_key;
static atomic_int marks = -1;
static _Atomic ino_t marks_inode;

static Entry **place_of(const void *handle)
{
    Entry **place = &entries[(uintptr_t)handle % BUCKETS];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

void *entry_find(const void *handle, size_t size)
{
    pthread_mutex_lock(&lock);
    Entry **place = place_of(handle);
    if (!*place && size && (*place = calloc(1, size)))
        (*place)->handle = handle;
    Entry *entry = *place;
    pthread_mutex_unlock(&lock);
    return entry;
}

void *entry_remove(const void *handle)
{
    pthread_mutex_lock(&lock);
    Entry **place = place_of(handle), *entry = *place;
    if (entry)
        *place = entry->next;
    pthread_mutex_unlock(&lock);
    return entry;
}

/* A daemon closes every file, and the number then goes to another. */
static bool is_still(int file, ino_t inode, struct stat *status)
{
    return file >= 0 && fstat(file, status) == 0 && status->st_ino == inode;
}

int64_t marks_position(void)
{
    struct stat status;
    if (is_still(marks, marks_inode, &status))
        return status.st_size;
    char path[sizeof folder + sizeof WIRE_MARKS + 1];
    snprintf(path, sizeof path, "%s/" WIRE_MARKS, folder);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        return -1;
    marks_inode = status.st_ino;
    marks = file;
    return status.st_size;
}

static void hang_up(Channel *channel)
{
    struct stat status;
    if (is_still(channel->socket, channel->inode, &status))
        close(channel->socket);
    channel->socket = -1;
}

static void channel_free(void *data)
{
    Channel *channel = data;
    hang_up(channel);
    free(channel->in.bytes);
    free(channel->out.bytes);
    free(channel);
}

Channel *channel_get(void)
{
    Channel *channel = pthread_getspecific(channel_key);
    if (!channel && (channel = calloc(1, sizeof *channel))) {
        channel->socket = -1;
        pthread_setspecific(channel_key, channel);
    }
    return channel;
}

bool channel_is_busy(void)
{
    const Channel *channel = pthread_getspecific(channel_key);
    return channel && channel->is_busy;
}

int channel_ask(Channel *channel, WireKind kind)
{
    struct stat status;
    if (kind != WIRE_RESULT && !is_still(channel->socket, channel->inode, &status)) {
        channel->socket = wire_socket(folder, false);
        if (channel->socket < 0 || fstat(channel->socket, &status) != 0)
            return -1;
        channel->inode = status.st_ino;
    }
    int answer =
        wire_send(channel->socket, &channel->out, kind) ? wire_receive(channel->socket, &channel->in) : -1;
    if (answer < 0)
        hang_up(channel);
    return answer;
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    pthread_mutex_unlock(&lock);
    Channel *channel = pthread_getspecific(channel_key);
    if (channel)
        hang_up(channel);
}

/* The tap is found from our own path, which unlike a variable survives tox and its kind. */
__attribute__((constructor)) static void start(void)
{
    void *library = dlopen(WIRE_REAL_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map;
    Dl_info self;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0 || !dladdr(folder, &self) ||
        pthread_key_create(&channel_key, channel_free) != 0) {
        fputs("dbassay: cannot load the real SQLite library\n", stderr);
        abort();
    }
#define LOAD(name) *(void **)&real.name = dlsym(library, "sqlite3_" #name);
    WRAPPED(LOAD)
    real.start = map->l_addr;
    real.end = (uintptr_t)map->l_ld;
    const char *name = strrchr(self.dli_fname, '/');
    snprintf(folder, sizeof folder, "%.*s/..", name ? (int)(name - self.dli_fname) : 0, self.dli_fname);
    pthread_atfork(before_fork, in_parent, in_child);
}
