/* Private to the store. */
#pragma once

#include "store/store.h"

/* Raise the version when a table changes. A new table that readers can do without needs no new one. */
enum { STORE_VERSION = 1, STORE_APPLICATION_ID = 0x64626173 };

extern const char store_schema[];

/* Keeps other threads out, for several statements that belong together. */
GRecMutexLocker *store_lock(Store *store);

/* What a query's callback adds records to. */
typedef struct {
    Arena *arena;
    GPtrArray *list;
} Listing;

GPtrArray *store_list(Store *store, const char *sql, StoreRowCallback callback, Arena *arena);

static inline void listing_add(Listing *listing, const void *record, size_t size)
{
    g_ptr_array_add(listing->list, arena_copy(listing->arena, record, size));
}

/* These take any value, as a damaged file may hold one. */
static inline const char *cell_text(const SqlValue *value)
{
    return sql_has_bytes(value) ? value->bytes : "";
}

static inline const char *listing_text(Listing *listing, const SqlValue *value)
{
    return arena_strdup(listing->arena, cell_text(value));
}

static inline const char *listing_text_or_null(Listing *listing, const SqlValue *value)
{
    return sql_has_bytes(value) ? listing_text(listing, value) : NULL;
}

/* A callback that lists the texts of the first column. */
void listing_add_text(const SqlValue *row, void *listing);

/* Notes that the file holds what no dbassay wrote. */
void store_damaged(Store *store);
