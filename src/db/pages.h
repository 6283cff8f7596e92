/* A database file as numbered pages. The first page is 1. */
#pragma once

#include "base/error.h"
#include "sql/value.h"

typedef struct {
    int descriptor; /* -1 if there is no file */
    char *path;
    uint32_t page_size;
} PageFile;

/* A set of page numbers. */
GHashTable *page_set_new(void);

static inline void page_set_add(GHashTable *set, uint32_t page)
{
    g_hash_table_add(set, GUINT_TO_POINTER(page));
}

static inline bool page_set_has(GHashTable *set, uint32_t page)
{
    return g_hash_table_contains(set, GUINT_TO_POINTER(page));
}

void page_set_add_all(GHashTable *set, GHashTable *others);
void page_set_remove_all(GHashTable *set, GHashTable *others);

static inline uint32_t big_endian_32(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

int64_t page_file_size(const PageFile *file);

/* What lies past the end reads as zeros. */
bool page_file_read(const PageFile *file, int64_t offset, void *bytes, size_t size);

/* Puts a new file with the bytes of `from` in the place of `to`. */
bool page_file_replace(PageFile *to, const PageFile *from, GError **error);

/* Makes `to` equal to `from`, given the pages in which they may differ. */
bool page_file_patch(const PageFile *to, const PageFile *from, GHashTable *pages, GError **error);

/* These add to `pages`: those that differ, and those that only one file has. */
bool page_file_compare(const PageFile *a, const PageFile *b, GHashTable *pages, GError **error);
void page_file_add_tail(const PageFile *a, const PageFile *b, GHashTable *pages);

void page_file_close(PageFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageFile, page_file_close)
