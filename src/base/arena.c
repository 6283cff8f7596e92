#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

/* The fuzzers' build leaves a gap after each allocation, in which AddressSanitizer sees an overrun. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#include <sanitizer/asan_interface.h>
enum { GAP = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

enum { FIRST_BLOCK = 4096, LARGEST_STEP = 4 << 20 };

struct ArenaBlock {
    ArenaBlock *previous;
    size_t size;
    char bytes[];
};

struct ArenaCleanup {
    ArenaCleanup *previous;
    void *object;
    GDestroyNotify destroy;
};

void arena_grow(Arena *arena, size_t size)
{
    size_t step = arena->blocks ? MIN(2 * arena->blocks->size, LARGEST_STEP) : FIRST_BLOCK;
    size = MAX(size + 1, step);
    ArenaBlock *block = g_malloc(sizeof *block + size);
    block->previous = arena->blocks;
    block->size = size;
    arena->blocks = block;
    arena->next = block->bytes;
    arena->room = size;
}

static void commit_with_gap(Arena *arena, char *end)
{
    ASAN_POISON_MEMORY_REGION(end, GAP);
    arena_commit(arena, end + GAP);
}

void *arena_alloc(Arena *arena, size_t size)
{
    char *start = arena_reserve(arena, size + alignof(max_align_t) + GAP);
    start += -(uintptr_t)start & (alignof(max_align_t) - 1);
    commit_with_gap(arena, start + size);
    return memset(start, 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

/* The capacity is the next power of two, so it need not be stored. */
void *arena_extend(Arena *arena, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *larger = arena_alloc(arena, MAX(2 * count, 1) * size);
    return count ? memcpy(larger, items, count * size) : larger;
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_reserve(arena, length + 1 + GAP);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    commit_with_gap(arena, copy + length + 1);
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

void *arena_own(Arena *arena, void *object, GDestroyNotify destroy)
{
    ArenaCleanup *cleanup = arena_new(arena, ArenaCleanup, 1);
    *cleanup = (ArenaCleanup){arena->cleanups, object, destroy};
    arena->cleanups = cleanup;
    return object;
}

GPtrArray *arena_list(Arena *arena)
{
    return arena_own(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

void arena_reset(Arena *arena)
{
    for (ArenaCleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->previous)
        if (cleanup->object)
            cleanup->destroy(cleanup->object);
    arena->cleanups = NULL;
    ArenaBlock *kept = arena->blocks;
    if (!kept)
        return;
    while (kept->previous) {
        ArenaBlock *block = kept->previous;
        kept->previous = block->previous;
        g_free(block);
    }
    ASAN_UNPOISON_MEMORY_REGION(kept->bytes, kept->size);
    arena->next = kept->bytes;
    arena->room = kept->size;
}

void arena_clear(Arena *arena)
{
    arena_reset(arena);
    g_free(arena->blocks);
    *arena = (Arena){0};
}

GHashTable *arena_name_map(Arena *arena)
{
    return arena_own(arena, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}
