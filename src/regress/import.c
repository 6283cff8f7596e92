/* Other tools' per-test coverage. Tools spell one test's name in different ways, and lcov allows only
 * letters, digits and _ in one, so names are compared by their words. */
#include "base/random.h"
#include "base/text.h"
#include "regress/matrix.h"

#include <math.h>
#include <string.h>

enum { MOST_FILE_BYTES = 1 << 30 };

typedef struct {
    const char *name;
    double cost;
    GArray *keys;
    bool is_traced, was_skipped;
} Imported;

struct Import {
    Arena arena;
    GPtrArray *tests;
    Imported *current; /* the testcase that is being read */
    GHashTable *by_name;
    GHashTable *by_words[2]; /* of whole names, and of their ends. To NULL where several tests agree */
    bool has_junit;
    size_t strangers; /* names of tracefiles that no JUnit file has */
    const char *stranger;
};

Import *import_new(void)
{
    Import *import = g_new0(Import, 1);
    import->tests = arena_list(&import->arena);
    import->by_name = arena_name_map(&import->arena);
    import->by_words[0] = arena_name_map(&import->arena);
    import->by_words[1] = arena_name_map(&import->arena);
    return import;
}

void import_free(Import *import)
{
    arena_clear(&import->arena);
    g_free(import);
}

/* tests/a.py::B::c[1] and tests.a.B.c[1] both give tests_a_B_c_1. */
static char *words_of(const char *name, Arena *arena)
{
    char *words = arena_strdup(arena, name), *to = words;
    for (const char *at = name; *at; at++) {
        if (g_ascii_isalnum(*at) || *at & 0x80)
            *to++ = *at;
        else if (g_str_has_prefix(at, ".py::") || g_str_has_prefix(at, "_py__"))
            at += 2;
        else if (to > words && to[-1] != '_')
            *to++ = '_';
    }
    to[to > words && to[-1] == '_' ? -1 : 0] = '\0';
    return words;
}

static void index_words(GHashTable *table, char *words, Imported *test)
{
    g_hash_table_insert(table, words, g_hash_table_contains(table, words) ? NULL : test);
}

static Imported *test_named(Import *import, const char *name)
{
    Imported *test = g_hash_table_lookup(import->by_name, name);
    if (test)
        return test;
    test = arena_new(&import->arena, Imported, 1);
    test->name = g_strdelimit(arena_strdup(&import->arena, name), "\t\r\n", ' ');
    test->keys =
        arena_own(&import->arena, g_array_new(FALSE, FALSE, sizeof(uint64_t)), (GDestroyNotify)g_array_unref);
    g_ptr_array_add(import->tests, test);
    g_hash_table_insert(import->by_name, arena_strdup(&import->arena, name), test);
    char *words = words_of(name, &import->arena);
    index_words(import->by_words[0], words, test);
    while ((words = strchr(words, '_')))
        index_words(import->by_words[1], ++words, test);
    return test;
}

static const char *attribute(const char **names, const char **values, const char *name)
{
    for (; *names; names++, values++)
        if (g_str_equal(*names, name))
            return *values;
    return "";
}

static void read_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, const char **names,
                         const char **values, void *data, GError **error)
{
    Import *import = data;
    if (g_str_equal(element, "skipped") && import->current)
        import->current->was_skipped = true;
    if (!g_str_equal(element, "testcase"))
        return;
    const char *name = attribute(names, values, "name"), *owner = attribute(names, values, "classname");
    g_autoptr(GString) time = g_string_new(attribute(names, values, "time"));
    /* Surefire writes 1,234.5, and some locales 0,5. */
    g_string_replace(time, ",", strchr(time->str, '.') ? "" : ".", 0);
    double cost = 0;
    if (!*name || (time->len && !matrix_parse_cost(g_strstrip(time->str), &cost))) {
        error_set(error, ERROR_INPUT, "the testcase \"%s\" lacks a name, or its time is not in seconds",
                  name);
        return;
    }
    bool is_whole = !*owner || g_str_equal(owner, name);
    import->current =
        test_named(import, is_whole ? name : arena_printf(&import->arena, "%s.%s", owner, name));
    import->current->cost += cost;
    import->current->was_skipped = false;
    import->has_junit = true;
}

bool import_junit(Import *import, const char *text, GError **error)
{
    static const GMarkupParser parser = {.start_element = read_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, import, NULL);
    g_autoptr(GError) failure = NULL;
    return (g_markup_parse_context_parse(context, text, -1, &failure) &&
            g_markup_parse_context_end_parse(context, &failure)) ||
           error_set(error, ERROR_INPUT, "this is not JUnit XML: %s", failure->message);
}

static Imported *traced_test(Import *import, const char *name)
{
    Imported *test = g_hash_table_lookup(import->by_name, name);
    const char *words = test || !import->has_junit ? NULL : words_of(name, &import->arena);
    for (size_t i = 0; words && !test && i < G_N_ELEMENTS(import->by_words); i++)
        test = g_hash_table_lookup(import->by_words[i], words);
    if (!test) {
        test = test_named(import, name);
        test->cost = -1;
        import->strangers++;
        import->stranger = test->name;
    }
    test->is_traced = true;
    return test;
}

/* The text that names what a record says was run, or NULL. It cuts `line`. */
static const char *covered_by(char *line)
{
    if (g_str_has_prefix(line, "FNA:") && strchr(line, ',')) /* lcov 2.2: index, count, name */
        return g_ascii_strtod(strchr(line, ',') + 1, NULL) > 0 ? strchr(strchr(line, ',') + 1, ',') : NULL;
    if (g_str_has_prefix(line, "FNDA:"))
        return g_ascii_strtod(line + strlen("FNDA:"), NULL) > 0 ? strchr(line, ',') : NULL;
    char *comma = g_str_has_prefix(line, "BRDA:") ? strrchr(line, ',')
                  : g_str_has_prefix(line, "DA:") ? strchr(line, ',')
                                                  : NULL;
    if (!comma)
        return NULL;
    *comma = '\0';
    return g_ascii_strtod(comma + 1, NULL) > 0 ? line : NULL;
}

/* Many tools write lcov.info or coverage.dat, so that only the folder can name the test. */
static const char *stem_of(const char *path, Arena *arena)
{
    char *stem = arena_own(arena, g_path_get_basename(path), g_free), *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    g_autofree char *folder = g_path_get_dirname(path);
    bool is_common = g_str_equal(stem, "lcov") || g_str_equal(stem, "coverage");
    return is_common && !g_str_equal(folder, ".") ? arena_own(arena, g_path_get_basename(folder), g_free)
                                                  : stem;
}

bool import_lcov(Import *import, char *text, const char *path, GError **error)
{
    const char *stem = stem_of(path, &import->arena), *name = stem, *source = NULL;
    bool is_blank = true; /* as that of a test which ran none of the measured code */
    Imported *test = NULL;
    uint64_t seed = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *covered = covered_by(line = g_strstrip(line));
        is_blank &= !*line || g_str_has_prefix(line, "TN:");
        if (g_str_has_prefix(line, "TN:")) {
            name = line[3] ? g_strchug(line + 3) : stem;
            test = NULL;
        } else if (g_str_has_prefix(line, "SF:")) {
            seed = random_stream(0, source = line + 3);
            test = test ? test : traced_test(import, name);
        } else if (covered && test) {
            g_array_append_vals(test->keys, &(uint64_t){random_stream(seed, covered)}, 1);
        }
    }
    if (is_blank)
        traced_test(import, name);
    return source || is_blank ||
           error_set(error, ERROR_INPUT, "this is not an LCOV tracefile: no line starts with SF:");
}

/* False if it is no folder. */
static bool add_files(const char *path, bool is_junit, GPtrArray *files, Arena *arena)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        char *file = arena_own(arena, g_build_filename(path, name, NULL), g_free);
        bool is_folder =
            !g_file_test(file, G_FILE_TEST_IS_SYMLINK) && add_files(file, is_junit, files, arena);
        if (!is_folder && g_regex_match_simple(is_junit ? "\\.xml$" : "\\.(info|lcov|dat)$", name,
                                               G_REGEX_CASELESS | G_REGEX_RAW, 0))
            g_ptr_array_add(files, file);
    }
    return folder;
}

static GPtrArray *files_at(const char *path, bool is_junit, Arena *arena)
{
    GPtrArray *files = arena_list(arena);
    if (!add_files(path, is_junit, files, arena))
        g_ptr_array_add(files, (void *)path);
    g_ptr_array_sort(files, text_compare_at);
    return files;
}

static bool read_all(Import *import, const GPtrArray *paths, bool is_junit, GError **error)
{
    FOR_EACH(const char, path, paths) {
        const GPtrArray *files = files_at(path, is_junit, &import->arena);
        if (!files->len)
            return error_set(error, ERROR_INPUT, "%s holds no file that ends in %s", path,
                             is_junit ? ".xml" : ".info, .lcov or .dat");
        FOR_EACH(const char, file, files) {
            g_autofree char *text = text_read_file(file, MOST_FILE_BYTES, error);
            if (!text)
                return false;
            if (!(is_junit ? import_junit(import, text, error) : import_lcov(import, text, file, error))) {
                g_prefix_error(error, "%s: ", file);
                return false;
            }
        }
    }
    return true;
}

static Matrix *to_matrix(const Import *import, GString *notes)
{
    double sum = 0, timed = 0;
    FOR_EACH(const Imported, test, import->tests) {
        sum += MAX(test->cost, 0);
        timed += test->cost >= 0;
    }
    double usual = timed > 0 ? round(sum / timed * 1e6) / 1e6 : 1;
    Matrix *matrix = matrix_new();
    size_t untraced = 0;
    FOR_EACH(const Imported, test, import->tests) {
        /* With a requirement of its own, no reduction drops it unseen. */
        if (!test->is_traced && !test->was_skipped)
            g_array_append_vals(test->keys, &(uint64_t){++untraced}, 1);
        matrix_add(matrix, test->name, test->cost < 0 ? usual : test->cost,
                   (const uint64_t *)test->keys->data, test->keys->len);
    }
    if (import->tests->len == 1)
        g_string_append(notes, "there is only one test; give each its own tracefile, or its own TN\n");
    if (untraced)
        g_string_append_printf(notes, "tests with a time but no tracefile, which are kept: %zu\n", untraced);
    if (import->has_junit && import->strangers)
        g_string_append_printf(notes,
                               "tracefiles of no one JUnit test, which get the mean time: %zu, such as %s\n",
                               import->strangers, import->stranger);
    return matrix;
}

Matrix *matrix_import(const GPtrArray *lcov_paths, const GPtrArray *junit_paths, GString *notes,
                      GError **error)
{
    g_autoptr(Import) import = import_new();
    if (!read_all(import, junit_paths, true, error) || !read_all(import, lcov_paths, false, error))
        return NULL;
    FOR_EACH(const Imported, test, import->tests)
        if (test->is_traced && (test->cost >= 0 || !junit_paths->len))
            return to_matrix(import, notes);
    error_set(
        error, ERROR_INPUT,
        "no tracefile belongs to a JUnit test, and \"%s\" is none; name each file, or its TN, as its test",
        import->stranger);
    return NULL;
}
