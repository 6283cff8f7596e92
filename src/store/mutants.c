#include "store/mutants.h"

#include "store/schema.h"

#define NAME_SEPARATOR "\x1f"

static const char *const verdict_names[] = {"killed",      "timed out", "survived",
                                            "not covered", "invalid",   "dismissed"};

const char *mutant_verdict_name(MutantVerdict verdict)
{
    return verdict_names[verdict];
}

static void create_tables(Store *store)
{
    if (!store_was_mutated(store))
        store_execute(store,
                      "CREATE TABLE IF NOT EXISTS mutant (id TEXT PRIMARY KEY, kind TEXT, op TEXT, file TEXT,"
                      "  line INTEGER, column INTEGER, subject TEXT, before TEXT, after TEXT, verdict TEXT,"
                      "  note TEXT, rows TEXT, tests TEXT, killers TEXT, version INTEGER);"
                      "CREATE TABLE IF NOT EXISTS mutation_note (text TEXT PRIMARY KEY)");
}

static char *join_names(const GPtrArray *names)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; names && i < names->len; i++)
        g_string_append(g_string_append(out, i ? NAME_SEPARATOR : ""), names->pdata[i]);
    return g_string_free(out, FALSE);
}

void store_add_mutant(Store *store, const StoreMutant *mutant)
{
    g_autofree char *tests = join_names(mutant->tests), *killers = join_names(mutant->killers);
    create_tables(store);
    store_write(store, "REPLACE INTO mutant VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                STORE_VALUES(sql_text(mutant->id), sql_text(mutant->kind), sql_text(mutant->op),
                             store_text(mutant->file), sql_int(mutant->line), sql_int(mutant->column),
                             sql_text(mutant->subject), sql_text(mutant->before), sql_text(mutant->after),
                             sql_text(verdict_names[mutant->verdict]), store_text(mutant->note),
                             store_text(mutant->rows), sql_text(tests), sql_text(killers),
                             sql_int((int64_t)mutant->version)));
}

static GPtrArray *split_names(Listing *listing, const SqlValue *value)
{
    GPtrArray *names = arena_list(listing->arena);
    g_auto(GStrv) parts = g_strsplit(cell_text(value), NAME_SEPARATOR, -1);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(names, arena_strdup(listing->arena, *part));
    return names;
}

static void read_mutant(const SqlValue *row, void *data)
{
    Listing *listing = data;
    MutantVerdict verdict = MUTANT_INVALID;
    for (int i = 0; i < MUTANT_VERDICTS; i++)
        verdict = g_str_equal(cell_text(&row[9]), verdict_names[i]) ? (MutantVerdict)i : verdict;
    StoreMutant mutant = {listing_text(listing, &row[0]),
                          listing_text(listing, &row[1]),
                          listing_text(listing, &row[2]),
                          listing_text_or_null(listing, &row[3]),
                          (int)row[4].integer,
                          (int)row[5].integer,
                          listing_text(listing, &row[6]),
                          listing_text(listing, &row[7]),
                          listing_text(listing, &row[8]),
                          verdict,
                          listing_text_or_null(listing, &row[10]),
                          listing_text_or_null(listing, &row[11]),
                          split_names(listing, &row[12]),
                          split_names(listing, &row[13]),
                          (uint64_t)row[14].integer};
    listing_add(listing, &mutant, sizeof mutant);
}

static GPtrArray *list_all(Store *store, const char *sql, StoreRowCallback callback, Arena *arena)
{
    return store_was_mutated(store) ? store_list(store, sql, callback, arena) : arena_list(arena);
}

GPtrArray *store_mutants(Store *store, Arena *arena)
{
    return list_all(store, "SELECT * FROM mutant ORDER BY kind DESC, file IS NULL, file, line, column, id",
                    read_mutant, arena);
}

GPtrArray *store_mutation_notes(Store *store, Arena *arena)
{
    return list_all(store, "SELECT text FROM mutation_note ORDER BY 1", listing_add_text, arena);
}

/* Ids have no gaps, so this counts on ours being the last. */
static void forget_requirements(Store *store, const GPtrArray *tests)
{
    int64_t kept = store_integer(store, "SELECT max(id) FROM requirement WHERE kind <> 'mutant'", NULL, 0);
    FOR_EACH(const StoreTest, test, tests) {
        g_autoptr(GArray) ids = store_coverage(store, test->id);
        guint count = ids->len;
        while (count && g_array_index(ids, uint32_t, count - 1) > kept)
            count--;
        if (count == ids->len)
            continue;
        store_write(store, "DELETE FROM coverage WHERE test = ?", STORE_VALUES(sql_int(test->id)));
        store_add_coverage(store, test->id, (uint32_t *)ids->data, count);
    }
    store_write(store, "DELETE FROM requirement WHERE id > ?", STORE_VALUES(sql_int(kept)));
}

void store_set_mutants(Store *store, const GPtrArray *mutants, const GPtrArray *notes)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *tests = store_tests(store, &arena);
    create_tables(store);
    store_execute(store,
                  "DELETE FROM mutant; DELETE FROM mutation_note; DELETE FROM finding WHERE kind = 'mutant'");
    forget_requirements(store, tests);
    FOR_EACH(const char, note, notes)
        store_write(store, "REPLACE INTO mutation_note VALUES (?)", STORE_VALUES(sql_text(note)));
    g_autoptr(GHashTable) kills =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    FOR_EACH(const StoreMutant, mutant, mutants)
        store_add_mutant(store, mutant);
    /* In an order that is the same however they were sharded. */
    const GPtrArray *ordered = store_mutants(store, &arena);
    FOR_EACH(const StoreMutant, mutant, ordered) {
        const char *change =
            arena_printf(&arena, "%s -> %s", mutant->before, *mutant->after ? mutant->after : "nothing");
        if (mutant_was_missed(mutant->verdict))
            store_add_finding(
                store, &(StoreFinding){0, mutant->id, "mutant",
                                       arena_printf(&arena, "%s: %s", verdict_names[mutant->verdict], change),
                                       mutant->subject, mutant->file, mutant->line, 0});
        if (!mutant->killers->len)
            continue;
        uint32_t id = store_add_requirement(
            store, &(StoreRequirement){0, mutant->id, "mutant", change, mutant->file, mutant->line});
        FOR_EACH(char, name, mutant->killers) {
            if (!g_hash_table_contains(kills, name))
                g_hash_table_insert(kills, name, g_array_new(FALSE, FALSE, sizeof id));
            g_array_append_val(g_hash_table_lookup(kills, name), id);
        }
    }
    FOR_EACH(const StoreTest, test, tests) {
        const GArray *ids = g_hash_table_lookup(kills, test->name);
        if (ids)
            store_add_coverage(store, test->id, (uint32_t *)ids->data, ids->len);
    }
}
