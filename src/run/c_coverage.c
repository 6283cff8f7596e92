#include "run/c_coverage.h"

#include "../../runtime/c/coverage_format.h"
#include "base/random.h"
#include "store/c_code.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_FLAGS = 1 << 28, MUTANT_FIELDS = 9 };

typedef struct {
    uint64_t hash;
    const char *map;
    GHashTable *tests; /* a test's name to a GArray with a bit for each flag */
} CUnit;

struct CCoverage {
    bool with_flow;
    GMutex lock; /* of what follows */
    Arena arena;
    GHashTable *by_hash;
    GPtrArray *units;
};

CCoverage *c_coverage_new(bool with_flow)
{
    CCoverage *coverage = g_new(CCoverage, 1);
    *coverage = (CCoverage){with_flow, .by_hash = g_hash_table_new(g_int64_hash, g_int64_equal)};
    coverage->units = arena_list(&coverage->arena);
    g_mutex_init(&coverage->lock);
    return coverage;
}

void c_coverage_free(CCoverage *coverage)
{
    g_hash_table_unref(coverage->by_hash);
    arena_clear(&coverage->arena);
    g_mutex_clear(&coverage->lock);
    g_free(coverage);
}

GStrv c_coverage_environment(const CCoverage *coverage, Tap *tap)
{
    g_autofree char *folder = g_strconcat(COVERAGE_FOLDER_VARIABLE "=", tap_folder(tap), "/c", NULL);
    g_mkdir_with_parents(strchr(folder, '=') + 1, 0700);
    const char *flow = coverage->with_flow ? COVERAGE_FLOW_VARIABLE "=1" : COVERAGE_FLOW_VARIABLE;
    return g_strdupv((char **)(const char *[]){folder, flow, NULL});
}

static CUnit *find_unit(CCoverage *coverage, Tap *tap, uint64_t hash)
{
    CUnit *unit = g_hash_table_lookup(coverage->by_hash, &hash);
    if (unit)
        return unit;
    g_autofree char *path = g_strdup_printf("%s/c/%016" PRIx64 ".map", tap_folder(tap), hash);
    char *map;
    if (!g_file_get_contents(path, &map, NULL, NULL))
        return NULL;
    GHashTable *tests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    unit = arena_new(&coverage->arena, CUnit, 1);
    *unit = (CUnit){hash, arena_own(&coverage->arena, map, g_free),
                    arena_own(&coverage->arena, tests, (GDestroyNotify)g_hash_table_unref)};
    g_hash_table_insert(coverage->by_hash, &unit->hash, unit);
    g_ptr_array_add(coverage->units, unit);
    return unit;
}

/* The process has ended, so only the record knows its parent. */
static GArray *bits_for(CUnit *unit, Tap *tap, const CoverageRecord *record)
{
    const char *test = tap_test_at(tap, record->process, record->position);
    if (g_str_equal(test, TAP_FIXTURE))
        test = tap_test_at(tap, record->parent, record->position);
    GArray *bits = g_hash_table_lookup(unit->tests, test);
    if (!bits)
        g_hash_table_insert(unit->tests, g_strdup(test), bits = g_array_new(FALSE, TRUE, 1));
    return bits;
}

static bool has_flag(const GArray *bits, uint32_t flag)
{
    return flag / 8 < bits->len && g_array_index(bits, uint8_t, flag / 8) >> flag % 8 & 1;
}

static void set_flag(GArray *bits, uint32_t flag)
{
    if (flag / 8 >= bits->len)
        g_array_set_size(bits, flag / 8 + 1);
    g_array_index(bits, uint8_t, flag / 8) |= 1 << flag % 8;
}

static void read_flags(CUnit *unit, Tap *tap, const CoverageRecord *record, const char *data, bool is_log)
{
    GArray *bits = NULL;
    for (uint32_t i = 0; i < record->count; i++) {
        uint32_t flag = i;
        if (is_log)
            memcpy(&flag, data + i * sizeof flag, sizeof flag);
        if ((!is_log && !data[i]) || flag >= MOST_FLAGS)
            continue;
        bits = bits ? bits : bits_for(unit, tap, record);
        set_flag(bits, flag);
    }
}

/* A program's stray write can reach a record, so none is trusted. */
static void read_records(CCoverage *coverage, Tap *tap, const char *at, size_t left, bool is_log)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&coverage->lock);
    CoverageRecord record;
    while (left >= sizeof record) {
        memcpy(&record, at, sizeof record);
        uint64_t used = sizeof record + (uint64_t)record.count * (is_log ? sizeof(uint32_t) : 1);
        uint64_t size = is_log ? used : record.size;
        if (used > size || size > left)
            return;
        CUnit *unit = find_unit(coverage, tap, record.unit);
        if (unit)
            read_flags(unit, tap, &record, at + sizeof record, is_log);
        at += size;
        left -= size;
    }
}

bool c_coverage_collect(CCoverage *coverage, Tap *tap)
{
    g_autofree char *folder = g_build_filename(tap_folder(tap), "c", NULL);
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    bool has_run = false;
    for (const char *name; names && (name = g_dir_read_name(names));) {
        bool is_log = g_str_equal(name, "log");
        g_autofree char *path = g_build_filename(folder, name, NULL), *content = NULL;
        size_t size;
        if ((is_log || g_str_has_prefix(name, "live.")) && g_file_get_contents(path, &content, &size, NULL)) {
            read_records(coverage, tap, content, size, is_log);
            remove(path);
            has_run = true;
        }
    }
    return has_run;
}

static const char *const kinds[] = {"node", "edge", "path", "def-use"};
static const char kind_letters[] = "nepd";

typedef struct {
    uint32_t flag, requirement;
} Meaning;

typedef struct {
    Store *store;
    size_t kind_count;
    const char *folder; /* ours, with a slash at its end */
    GArray *meanings;   /* of the unit's flags */
    Arena arena;        /* for the function, as is what follows */
    const char *file, *function, *prefix;
    bool is_test_code;
    unsigned counts[G_N_ELEMENTS(kinds)];
} Saving;

static const char *unescape(Saving *saving, const char *field)
{
    g_autofree char *text = g_strcompress(field);
    return arena_own(&saving->arena, g_utf8_make_valid(text, -1), g_free);
}

static void begin_function(Saving *saving, char **fields)
{
    arena_reset(&saving->arena);
    const char *path = unescape(saving, fields[1]);
    bool is_within = g_str_has_prefix(path, saving->folder);
    saving->file = is_within ? path + strlen(saving->folder) : path;
    saving->function = unescape(saving, fields[2]);
    saving->prefix =
        g_strdelimit(arena_printf(&saving->arena, "%s:%s", saving->file, saving->function), " \t\r\n", '_');
    /* Of a file elsewhere, the folders above its own say nothing. */
    static GRegex *test_code;
    if (g_once_init_enter(&test_code))
        g_once_init_leave(&test_code,
                          g_regex_new("(?i)^(?!/)(.*/)?tests?/|(^|/)(tests?/[^/]*|tests?([-_][^/]*)?\\.c|"
                                      "check_[^/]*\\.c|[^/]*[-_]tests?\\.c)$",
                                      0, 0, NULL));
    saving->is_test_code = g_regex_match(test_code, saving->file, 0, NULL);
    memset(saving->counts, 0, sizeof saving->counts);
}

static uint32_t number(const char *field)
{
    return (uint32_t)strtoul(field, NULL, 10);
}

static const char *key_of(Saving *saving, size_t kind, unsigned ordinal)
{
    return arena_printf(&saving->arena, "%s:%s:%u", kinds[kind], saving->prefix, ordinal);
}

static void save_requirement(Saving *saving, size_t kind, char **fields)
{
    unsigned ordinal = saving->counts[kind]++;
    const char *description =
        kind ? unescape(saving, fields[3]) : arena_printf(&saving->arena, "code in %s", saving->function);
    StoreRequirement requirement = {
        0, key_of(saving, kind, ordinal), kinds[kind], description, saving->file, (int)number(fields[2])};
    Meaning meaning = {number(fields[1]), store_add_requirement(saving->store, &requirement)};
    g_array_append_val(saving->meanings, meaning);
    if (!kind)
        store_add_c_node(saving->store, requirement.key, fields[3], ordinal ? NULL : saving->function);
}

/* The setting depends on where the source was compiled; its lower half and the id do not. */
static void save_mutant(Saving *saving, char **fields)
{
    uint32_t own = (uint32_t)strtoull(fields[5], NULL, 16);
    StoreCMutant mutant = {arena_printf(&saving->arena, "c:%s:%s:%08" PRIx32, saving->function, fields[2],
                                        (uint32_t)random_stream(own, saving->file)),
                           fields[2],
                           arena_printf(&saving->arena, MUTANT_VARIABLE "=%s", fields[5]),
                           saving->file,
                           (int)number(fields[3]),
                           (int)number(fields[4]),
                           unescape(saving, fields[6]),
                           unescape(saving, fields[7]),
                           unescape(saving, fields[8]),
                           .node = key_of(saving, 0, number(fields[1]))};
    store_add_c_mutant(saving->store, &mutant);
}

static void imply(const CUnit *unit, uint32_t flag, uint32_t other)
{
    GHashTableIter tests;
    g_hash_table_iter_init(&tests, unit->tests);
    for (void *bits; g_hash_table_iter_next(&tests, NULL, &bits);)
        if (has_flag(bits, other))
            set_flag(bits, flag);
}

static void save_map(Saving *saving, const CUnit *unit)
{
    g_autofree char *map = g_strdup(unit->map);
    store_add_c_unit(saving->store, unit->hash);
    g_array_set_size(saving->meanings, 0);
    for (char *rest = map, *line; (line = strsep(&rest, "\n"));) {
        char *fields[MUTANT_FIELDS];
        size_t count = 0;
        while (count < MUTANT_FIELDS && line)
            fields[count++] = strsep(&line, "\t");
        const char *letter = count == 4 ? memchr(kind_letters, *fields[0], saving->kind_count) : NULL;
        if (count == 4 && *fields[0] == 'f')
            begin_function(saving, fields);
        else if (count == 3)
            imply(unit, number(fields[1]), number(fields[2]));
        else if (letter && saving->file)
            save_requirement(saving, (size_t)(letter - kind_letters), fields);
        else if (count == MUTANT_FIELDS && saving->file && !saving->is_test_code)
            save_mutant(saving, fields);
    }
}

static void add_covered(const GArray *meanings, const GArray *bits, GArray *requirements)
{
    for (guint i = 0; bits && i < meanings->len; i++) {
        Meaning meaning = g_array_index(meanings, Meaning, i);
        if (has_flag(bits, meaning.flag))
            g_array_append_val(requirements, meaning.requirement);
    }
}

static int by_map(const void *a, const void *b)
{
    return strcmp((*(CUnit *const *)a)->map, (*(CUnit *const *)b)->map);
}

void c_coverage_save(CCoverage *coverage, Store *store)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&coverage->lock);
    g_auto(Arena) arena = {0};
    g_autofree char *folder = g_get_current_dir();
    Saving saving = {store, coverage->with_flow ? G_N_ELEMENTS(kinds) : 2,
                     .folder = arena_printf(&arena, "%s/", folder)};
    g_autoptr(GPtrArray) meanings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    /* The order of first sight changes with threads. */
    g_ptr_array_sort(coverage->units, by_map);
    FOR_EACH(const CUnit, unit, coverage->units) {
        g_ptr_array_add(meanings, saving.meanings = g_array_new(FALSE, FALSE, sizeof(Meaning)));
        save_map(&saving, unit);
    }
    arena_clear(&saving.arena);
    const GPtrArray *tests = store_tests(store, &arena);
    FOR_EACH(const StoreTest, test, tests) {
        g_autoptr(GArray) covered = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        FOR_EACH(const CUnit, unit, coverage->units)
            add_covered(meanings->pdata[unit_at], g_hash_table_lookup(unit->tests, test->name), covered);
        if (covered->len)
            store_add_coverage(store, test->id, (const uint32_t *)covered->data, covered->len);
    }
}
