/* Memory that is freed all at once. A zeroed Arena is ready for use. Not thread-safe. */
#pragma once

#include <glib.h>
#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;
typedef struct ArenaCleanup ArenaCleanup;

typedef struct Arena {
    char *next;
    size_t room;
    ArenaBlock *blocks;
    ArenaCleanup *cleanups;
} Arena;

void arena_grow(Arena *arena, size_t size);

/* Room for at least `size` unaligned bytes. Write into it, then call arena_commit with the end. */
static inline char *arena_reserve(Arena *arena, size_t size)
{
    if (G_UNLIKELY(arena->room <= size))
        arena_grow(arena, size);
    return arena->next;
}

static inline void arena_commit(Arena *arena, char *end)
{
    arena->room -= (size_t)(end - arena->next);
    arena->next = end;
}

/* Zeroed and aligned for any type. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
#define arena_new(arena, Type, count) ((Type *)arena_alloc((arena), sizeof(Type) * (size_t)(count)))

void *arena_copy(Arena *arena, const void *bytes, size_t size);

/* `items`, or a copy, with room for one more. Only for arrays that grew from nothing by this function. */
void *arena_extend(Arena *arena, void *items, size_t count, size_t size);

char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_strdup(Arena *arena, const char *text); /* NULL stays NULL */
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Hands `object` to the arena, which destroys it when reset or cleared. Returns `object`. */
void *arena_own(Arena *arena, void *object, GDestroyNotify destroy);

/* An empty array that the arena owns. */
GPtrArray *arena_list(Arena *arena);

/* An empty table with strings for keys, which the arena owns. */
GHashTable *arena_name_map(Arena *arena);

/* Declares `item` for each element of a GPtrArray. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(Type, item, array)                                                                          \
    for (guint item##_at = 0, item##_go = 1; item##_go && item##_at < (array)->len; item##_at++)             \
        for (Type *item = (item##_go = 0, (array)->pdata[item##_at]); !item##_go; item##_go = 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Forgets all allocations but keeps the largest block, so a steady loop stops allocating. */
void arena_reset(Arena *arena);
void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
