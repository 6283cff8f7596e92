#include "store/mentions.h"

void store_add_mention(Store *store, MentionKind kind, const char *name, const char *text)
{
    store_write(store, "INSERT OR IGNORE INTO mention VALUES (?, ?, ?)",
                STORE_VALUES(sql_int(kind), sql_text(name), sql_text(text)));
}

typedef struct {
    Arena *arena;
    GPtrArray *mentions;
} Reading;

static void read_mention(const SqlValue *row, void *data)
{
    Reading *reading = data;
    if (!sql_has_bytes(&row[1]) || !sql_has_bytes(&row[2]))
        return;
    StoreMention mention = {(MentionKind)row[0].integer, arena_strdup(reading->arena, row[1].bytes),
                            arena_strdup(reading->arena, row[2].bytes)};
    g_ptr_array_add(reading->mentions, arena_copy(reading->arena, &mention, sizeof mention));
}

GPtrArray *store_mentions(Store *store, Arena *arena)
{
    Reading reading = {arena, arena_list(arena)};
    if (store_has_table(store, "mention"))
        store_read(store, "SELECT kind, name, text FROM mention", NULL, 0, read_mention, &reading);
    return reading.mentions;
}
