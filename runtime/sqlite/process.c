/* What the stand-in keeps for its process and threads. */
#include "standin.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { BUCKETS = 4093 };

typedef struct {
    const char *name;
    int flags;
    atomic_int file;
    _Atomic ino_t inode;
} KeptFile;

RealLibrary real;
const char *known_copy;
bool is_unwatched, may_always_tally;

static char folder[PATH_MAX];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *entries[BUCKETS];
static pthread_key_t channel_key;
static KeptFile marks = {WIRE_MARKS, O_RDONLY, -1, 0}, tally = {WIRE_TALLY, O_WRONLY | O_APPEND, -1, 0};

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

static int open_in_folder(const char *name, int flags)
{
    char path[sizeof folder + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return open(path, flags | O_CLOEXEC);
}

static int kept_file(KeptFile *kept, struct stat *status)
{
    if (is_still(kept->file, kept->inode, status))
        return kept->file;
    int file = open_in_folder(kept->name, kept->flags);
    if (file < 0 || fstat(file, status) != 0)
        return -1;
    kept->inode = status->st_ino;
    kept->file = file;
    return file;
}

int64_t marks_position(void)
{
    struct stat status;
    return kept_file(&marks, &status) < 0 ? -1 : status.st_size;
}

_Atomic uint64_t *tally_slot(uint64_t skeleton)
{
    static _Atomic uint64_t *_Atomic slots;
    if (!slots) {
        /* The hook that forks Python takes a file that stays open like this for a database. */
        int file = open_in_folder(WIRE_TALLY, O_RDWR | WIRE_ROUTED_FLAG);
        slots = mmap(NULL, WIRE_FIRST_TALLY, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    }
    return slots == MAP_FAILED ? NULL : &slots[skeleton % WIRE_SKELETONS];
}

bool tally_add(uint64_t skeleton, int64_t position)
{
    struct stat status;
    return write(kept_file(&tally, &status), &(WireTally){skeleton, position, getpid()}, sizeof(WireTally)) ==
           sizeof(WireTally);
}

static void hang_up(Channel *channel)
{
    struct stat status;
    if (is_still(channel->socket, channel->inode, &status))
        close(channel->socket);
    channel->socket = -1;
    channel->may_tally = false;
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
    /* Under a mutant no statement is placed in a test. Only SQL before a fork must be known at once. */
    may_always_tally = known_copy;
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
    known_copy = getenv(WIRE_COPY);
    is_unwatched = getenv(WIRE_UNWATCHED);
    pthread_atfork(before_fork, in_parent, in_child);
}
