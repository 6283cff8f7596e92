/* The first byte picks the dialect. The rest is a migration, and also a file of queries. */
#include "fuzz.h"

#include "regress/changes.h"
#include "rules/query_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    SqlDialect dialect = data[0] % 4;
    g_autofree char *text = fuzz_text(data + 1, size - 1),
                    *path = fuzz_file("migration.sql", text, strlen(text));
    g_auto(Arena) arena = {0};
    statements_read(path, dialect, arena_list(&arena), &arena, NULL);
    static Store *store;
    if (!store) {
        g_autofree char *place = fuzz_file("run.db", "", 0);
        store = store_create(place, NULL);
        store_add_test(store, &(StoreTest){.name = "test"});
    }
    g_autoptr(GString) notes = g_string_new(NULL);
    changes_of_migration(store, dialect, text, (bool[2]){0}, notes);
    return 0;
}
