#include "store/c_code.h"

#include "store/schema.h"

#include <glib/gstdio.h>

#define ADD_NODE "INSERT OR IGNORE INTO c_node VALUES (?, ?, ?)"
#define ADD_MUTANT "INSERT OR IGNORE INTO c_mutant VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

enum { MOST_SOURCE_BYTES = 4 << 20 };

void store_add_c_unit(Store *store, uint64_t hash)
{
    store_execute(
        store, "CREATE TABLE IF NOT EXISTS c_unit (hash INTEGER PRIMARY KEY);"
               "CREATE TABLE IF NOT EXISTS c_node (key TEXT PRIMARY KEY, lines TEXT NOT NULL, function TEXT)"
               "  WITHOUT ROWID;"
               "CREATE TABLE IF NOT EXISTS c_source (file TEXT PRIMARY KEY, text TEXT NOT NULL);"
               "CREATE TABLE IF NOT EXISTS c_mutant (id TEXT PRIMARY KEY, op TEXT, setting TEXT, file TEXT,"
               "  line INTEGER, column INTEGER, before TEXT, after TEXT, source TEXT, node TEXT)");
    store_write(store, "INSERT OR IGNORE INTO c_unit VALUES (?)", STORE_VALUES(sql_int((int64_t)hash)));
}

static void add_hash(const SqlValue *row, void *sum)
{
    *(uint64_t *)sum += (uint64_t)row->integer;
}

uint64_t store_c_version(Store *store)
{
    uint64_t sum = 0;
    if (store_has_table(store, "c_unit"))
        store_read(store, "SELECT hash FROM c_unit", NULL, 0, add_hash, &sum);
    return sum;
}

void store_add_c_node(Store *store, const char *key, const char *lines, const char *function)
{
    store_write(store, ADD_NODE, STORE_VALUES(sql_text(key), sql_text(lines), store_text(function)));
}

/* Its file and its text. */
static void add_source(const SqlValue *row, void *store)
{
    store_write(store, "INSERT OR IGNORE INTO c_source VALUES (?, ?)", row, 2);
}

static void keep_source(const SqlValue *file, void *store)
{
    GStatBuf status;
    g_autofree char *text = NULL;
    if (file->bytes && g_stat(file->bytes, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size <= MOST_SOURCE_BYTES && g_file_get_contents(file->bytes, &text, NULL, NULL))
        add_source((SqlValue[]){*file, sql_text(text)}, store);
}

void store_keep_c_sources(Store *store)
{
    if (store_has_table(store, "c_source"))
        store_read(store, "SELECT DISTINCT file FROM requirement WHERE kind = 'node'", NULL, 0, keep_source,
                   store);
}

void store_add_c_mutant(Store *store, const StoreCMutant *mutant)
{
    store_write(store, ADD_MUTANT,
                STORE_VALUES(sql_text(mutant->id), sql_text(mutant->op), sql_text(mutant->setting),
                             sql_text(mutant->file), sql_int(mutant->line), sql_int(mutant->column),
                             sql_text(mutant->before), sql_text(mutant->after), sql_text(mutant->source),
                             sql_text(mutant->node)));
}

static void copy_unit(const SqlValue *row, void *to)
{
    store_add_c_unit(to, (uint64_t)row->integer);
}

static void copy_node(const SqlValue *row, void *to)
{
    store_write(to, ADD_NODE, row, 3);
}

static void copy_mutant(const SqlValue *row, void *to)
{
    store_write(to, ADD_MUTANT, row, 10);
}

void store_copy_c_code(Store *from, Store *to)
{
    if (!store_has_table(from, "c_unit"))
        return;
    store_read(from, "SELECT hash FROM c_unit", NULL, 0, copy_unit, to);
    store_read(from, "SELECT * FROM c_node", NULL, 0, copy_node, to);
    store_read(from, "SELECT * FROM c_mutant", NULL, 0, copy_mutant, to);
    if (store_has_table(from, "c_source"))
        store_read(from, "SELECT * FROM c_source", NULL, 0, add_source, to);
}

typedef struct {
    Listing mutants;
    GHashTable *tests; /* for the id of each node that has mutants */
} Reading;

static void read_mutant(const SqlValue *row, void *data)
{
    Reading *reading = data;
    Listing *listing = &reading->mutants;
    void *node = GUINT_TO_POINTER(row[10].integer);
    if (!g_hash_table_contains(reading->tests, node))
        g_hash_table_insert(reading->tests, node, arena_list(listing->arena));
    StoreCMutant mutant = {listing_text(listing, &row[0]),
                           listing_text(listing, &row[1]),
                           listing_text(listing, &row[2]),
                           listing_text(listing, &row[3]),
                           (int)row[4].integer,
                           (int)row[5].integer,
                           listing_text(listing, &row[6]),
                           listing_text(listing, &row[7]),
                           listing_text(listing, &row[8]),
                           listing_text(listing, &row[9]),
                           g_hash_table_lookup(reading->tests, node)};
    listing_add(listing, &mutant, sizeof mutant);
}

GPtrArray *store_c_mutants(Store *store, Arena *arena)
{
    g_autoptr(GHashTable) by_node = g_hash_table_new(NULL, NULL);
    Reading reading = {{arena, arena_list(arena)}, by_node};
    if (!store_has_table(store, "c_mutant"))
        return reading.mutants.list;
    store_read(store,
               "SELECT m.*, r.id FROM c_mutant m JOIN requirement r ON r.key = m.node"
               " ORDER BY m.file, m.line, m.column, m.id",
               NULL, 0, read_mutant, &reading);
    const GPtrArray *tests = store_tests(store, arena);
    FOR_EACH(const StoreTest, test, tests) {
        g_autoptr(GArray) ids = store_coverage(store, test->id);
        for (guint i = 0; i < ids->len; i++) {
            GPtrArray *list = g_hash_table_lookup(by_node, GUINT_TO_POINTER(g_array_index(ids, uint32_t, i)));
            if (list)
                g_ptr_array_add(list, GUINT_TO_POINTER(test->id));
        }
    }
    return reading.mutants.list;
}
