#include "db/sqlite/trees.h"

#include "db/sqlite/btree.h"
#include "sql/format.h"

enum { MAX_KEYS = 20000 };

typedef struct Walk Walk;
struct Walk {
    const PageFile *file;
    uint32_t usable;
    bool (*enters)(Walk *walk, uint32_t page, uint32_t parent);
    bool (*takes)(Walk *walk, const Cell *cell, uint32_t page); /* false ends the walk */
    int64_t budget;                                             /* of pages, against cycles */
    void *data;
};

static bool walk_page(Walk *walk, uint32_t number, uint32_t parent, int depth)
{
    if (!walk->enters(walk, number, parent))
        return true;
    size_t size = walk->file->page_size;
    g_autofree uint8_t *page = g_malloc(size + SLACK);
    memset(page + size, 0, SLACK);
    if (number < 2 || depth > MAX_DEPTH || walk->budget-- <= 0 ||
        !page_file_read(walk->file, (int64_t)(number - 1) * (int64_t)size, page, size))
        return false;
    if (!is_tree_page(page, size))
        return false;
    bool interior = is_interior(page);
    for (size_t i = 0; i < count_cells(page); i++) {
        Cell cell = {0};
        if (!read_cell(page, walk->usable, i, &cell) ||
            (interior && !walk_page(walk, cell.child, number, depth + 1)) ||
            (cell.payload && !walk->takes(walk, &cell, number)))
            return false;
    }
    return !interior || walk_page(walk, big_endian_32(page + 8), number, depth + 1);
}

static bool walk_tree(Walk walk, uint32_t root)
{
    uint8_t reserved = 0;
    if (!page_file_read(walk.file, RESERVED_OFFSET, &reserved, 1))
        return false;
    walk.usable = walk.file->page_size - reserved;
    walk.budget = page_file_size(walk.file) / walk.file->page_size;
    return walk_page(&walk, root, root, 0);
}

static bool map_page(Walk *walk, uint32_t page, uint32_t parent)
{
    g_hash_table_insert(walk->data, GUINT_TO_POINTER(page), GUINT_TO_POINTER(parent));
    return true;
}

/* SQLite can overwrite the tail of a long row and leave its page alone. */
static bool map_overflow(Walk *walk, const Cell *cell, uint32_t page)
{
    uint8_t link[4];
    for (uint32_t next = cell->overflow; next; next = big_endian_32(link)) {
        map_page(walk, next, page);
        if (walk->budget-- <= 0 ||
            !page_file_read(walk->file, (int64_t)(next - 1) * walk->file->page_size, link, sizeof link))
            return false;
    }
    return true;
}

bool sqlite_map_parents(const PageFile *file, uint32_t root, GHashTable *parents)
{
    return walk_tree((Walk){.file = file, .enters = map_page, .takes = map_overflow, .data = parents}, root);
}

GHashTable *sqlite_touched_pages(GHashTable *parents, GHashTable *dirty)
{
    GHashTable *touched = page_set_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, dirty);
    for (void *page; g_hash_table_iter_next(&each, &page, NULL);)
        while (page && g_hash_table_add(touched, page))
            page = g_hash_table_lookup(parents, page);
    return touched;
}

typedef struct {
    int64_t first, last;
} Range;

typedef struct {
    const SqliteTrees *trees;
    GHashTable *intact; /* gets the subtrees that are as they were mapped; if NULL, they are entered */
    GArray *ranges;
    uint32_t last_page; /* of the last range */
    GString *keys;
    size_t count;
} Listing;

static bool enter_unless_intact(Walk *walk, uint32_t page, G_GNUC_UNUSED uint32_t parent)
{
    Listing *listing = walk->data;
    listing->last_page = 0;
    if (!listing->intact || page_set_has(listing->trees->touched, page) ||
        !page_set_has(listing->trees->parents, page))
        return true;
    page_set_add(listing->intact, page);
    return false;
}

/* Appends the record's field of that serial type, and moves past it. */
static bool append_field(GString *out, uint64_t type, const uint8_t **at, const uint8_t *end)
{
    SqlValue value;
    if (!read_field(type, at, end, &value))
        return false;
    /* The cast reads the bytes in the database's encoding. */
    bool text = value.kind == SQL_TEXT;
    value.kind = text ? SQL_BLOB : value.kind;
    sql_append_literal(g_string_append(out, text ? "CAST(" : ""), SQL_SQLITE, &value);
    g_string_append(out, text ? " AS TEXT)" : "");
    return value.kind != SQL_REAL; /* SQLite does not read every literal back as the same double */
}

static bool list_key(Walk *walk, const Cell *cell, G_GNUC_UNUSED uint32_t page)
{
    Listing *listing = walk->data;
    const uint8_t *types = cell->payload;
    uint64_t header = read_varint(&types);
    if (header > cell->size)
        return false;
    const uint8_t *field = cell->payload + header;
    for (size_t i = 0; i < listing->trees->key_width; i++) {
        g_string_append(listing->keys, i ? ", " : listing->keys->len ? ", (" : "(");
        if (types >= cell->payload + header ||
            !append_field(listing->keys, read_varint(&types), &field, cell->payload + cell->size))
            return false;
    }
    g_string_append_c(listing->keys, ')');
    return ++listing->count < MAX_KEYS;
}

static bool list_rowid(Walk *walk, const Cell *cell, uint32_t page)
{
    Listing *listing = walk->data;
    if (listing->last_page == page)
        g_array_index(listing->ranges, Range, listing->ranges->len - 1).last = cell->rowid;
    else
        g_array_append_vals(listing->ranges, &(Range){cell->rowid, cell->rowid}, 1);
    listing->last_page = page;
    return listing->ranges->len < MAX_KEYS;
}

static int compare_ranges(const void *a, const void *b)
{
    int64_t one = ((const Range *)a)->first, other = ((const Range *)b)->first;
    return (one > other) - (one < other);
}

static void append_ranges(GString *out, GArray *ranges)
{
    g_array_sort(ranges, compare_ranges);
    for (guint i = 0; i < ranges->len;) {
        Range range = g_array_index(ranges, Range, i);
        for (i++; i < ranges->len && g_array_index(ranges, Range, i).first <= range.last; i++)
            range.last = MAX(range.last, g_array_index(ranges, Range, i).last);
        g_string_append_printf(out, "%s(%" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ")", out->len ? ", " : "",
                               range.first, range.last);
    }
}

char *sqlite_unshared_keys(const SqliteTrees *trees)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    g_autoptr(GString) keys = g_string_new(NULL);
    g_autoptr(GHashTable) first = page_set_new(), second = page_set_new();
    GHashTable *intact[] = {first, second};
    Listing listing = {.trees = trees, .ranges = ranges, .keys = keys};
    Walk walk = {
        .enters = enter_unless_intact, .takes = trees->key_width ? list_key : list_rowid, .data = &listing};
    for (int side = 0; side < 2; side++) {
        listing.intact = intact[side];
        walk.file = trees->files[side];
        if (!walk_tree(walk, trees->root))
            return NULL;
    }
    /* A page can leave a tree without being written. */
    listing.intact = NULL;
    for (int side = 0; side < 2; side++) {
        walk.file = trees->files[side];
        GHashTableIter each;
        g_hash_table_iter_init(&each, intact[side]);
        for (void *page; g_hash_table_iter_next(&each, &page, NULL);)
            if (!g_hash_table_contains(intact[!side], page) && !walk_tree(walk, GPOINTER_TO_UINT(page)))
                return NULL;
    }
    append_ranges(keys, ranges);
    return g_string_free(g_steal_pointer(&keys), FALSE);
}
