#include "store/mentions.h"

#include "store/schema.h"

void store_add_mention(Store *store, MentionKind kind, const char *name, const char *text)
{
    store_write(store, "INSERT OR IGNORE INTO mention VALUES (?, ?, ?)",
                STORE_VALUES(sql_int(kind), sql_text(name), sql_text(text)));
}

static void read_mention(const SqlValue *row, void *listing)
{
    StoreMention mention = {(MentionKind)row[0].integer, listing_text(listing, &row[1]),
                            listing_text(listing, &row[2])};
    listing_add(listing, &mention, sizeof mention);
}

GPtrArray *store_mentions(Store *store, Arena *arena)
{
    return store_list(store, "SELECT kind, name, text FROM mention", read_mention, arena);
}
