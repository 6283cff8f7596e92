/* Finds the rows of a table that lie on changed pages, without reading the rest of its b-tree. */
#pragma once

#include "db/pages.h"

/* Adds each page of the table with that root to `parents`, with the page that points to it. The root points
 * to itself. False if the tree is damaged. */
bool sqlite_map_parents(const PageFile *file, uint32_t root, GHashTable *parents);

/* The dirty pages and their ancestors. */
GHashTable *sqlite_touched_pages(GHashTable *parents, GHashTable *dirty);

/* A table in two files that differ from the mapped one only in touched pages. */
typedef struct {
    const PageFile *files[2];
    uint32_t root;
    size_t key_width; /* of a table WITHOUT ROWID; else 0 */
    GHashTable *parents, *touched;
} SqliteTrees;

/* The keys on the pages that the two trees do not share, as the rows of a VALUES list: disjoint ranges of
 * rowids, or primary keys. NULL if they are too many or cannot be read. */
char *sqlite_unshared_keys(const SqliteTrees *trees);
