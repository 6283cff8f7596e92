/* A unit's map, "||", and the flags that a program left. They are also read as a test's coverage in the
 * recorded run. */
#include "fuzz.h"

#include "run/c_coverage.h"

static void leave(Tap *tap, const char *name, const uint8_t *bytes, size_t size)
{
    g_autofree char *path = g_build_filename(tap_folder(tap), "c", name, NULL);
    g_assert(g_file_set_contents_full(path, (const char *)bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                      NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *flags = size ? memmem(data, size, "||", 2) : NULL;
    if (!flags)
        return 0;
    size_t flag_size = (size_t)(data + size - flags) - 2;
    g_autoptr(TapLog) log = tap_log_new(&(TapLogSpec){0});
    g_autoptr(Tap) tap = tap_new(&(TapSpec){log, SQL_SQLITE}, NULL);
    g_autoptr(CCoverage) coverage = c_coverage_new(true);
    g_autofree char *copy_path = fuzz_file("copy.db", "", 0), *store_path = fuzz_file("run.db", "", 0);
    g_autoptr(DbUrl) copy = db_url_parse(copy_path, NULL);
    g_assert(tap && tap_begin(tap, &(TapRun){copy, .test = "test"}, NULL));
    g_strfreev(c_coverage_environment(coverage, tap));
    leave(tap, "0000000000000001.map", data, (size_t)(flags - data));
    leave(tap, "log", flags + 2, flag_size);
    leave(tap, "live.1", flags + 2, flag_size);
    c_coverage_collect(coverage, tap);
    tap_end(tap);
    g_autoptr(Store) store = store_create(store_path, NULL);
    store_add_test(store, &(StoreTest){.name = "test"});
    c_coverage_save(coverage, store);
    store_write(store, "REPLACE INTO coverage VALUES (1, ?)",
                STORE_VALUES(sql_bytes(SQL_BLOB, (const char *)flags + 2, flag_size)));
    g_array_unref(store_coverage(store, 1));
    return 0;
}
