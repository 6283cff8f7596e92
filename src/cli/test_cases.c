#include "cli/test_cases.h"

#include "base/text.h"
#include "cli/arguments.h"
#include "cli/terminal.h"
#include "run/suite.h"
#include "store/store.h"

enum { MOST_ORDER_BYTES = 64 << 20 };

static bool name_matches(const char *name, const char *filter)
{
    return *filter == '=' ? g_str_equal(name, filter + 1) : text_holds(name, filter);
}

static bool fail_unmatched(const GPtrArray *cases, const char *filter, GError **error)
{
    g_autofree const char **names = g_new0(const char *, cases->len + 1);
    FOR_EACH(const Case, test, cases)
        names[test_at] = test->name;
    g_autofree char *suggestion = text_suggest(filter + (*filter == '='), names);
    return error_set(error, ERROR_INPUT, "--filter: no case's name matches \"%s\"%s", filter, suggestion);
}

static const GPtrArray *paths_of(const Settings *settings, Arena *arena, GError **error)
{
    static const char *const usual[] = {"cases", "cases.yaml", "cases.yml"};
    const GPtrArray *named = settings->operands->len ? settings->operands : settings->cases;
    FOR_EACH(const char, path, named) {
        if (strstr(path, "://") || g_str_has_suffix(path, ".sql")) {
            error_set(error, ERROR_INPUT,
                      "operands are case files; put --db before a URL, and --schema before SQL");
            return NULL;
        }
    }
    GPtrArray *found = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (g_file_test(usual[i], G_FILE_TEST_EXISTS))
            g_ptr_array_add(found, (void *)usual[i]);
    return named->len ? named : found;
}

static GPtrArray *read_names(const char *path, bool may_be_empty, Arena *arena, GError **error)
{
    g_autofree char *text = text_read_file(path, MOST_ORDER_BYTES, error);
    if (!text)
        return NULL;
    GPtrArray *names = arena_list(arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strchomp(*line) && g_hash_table_add(seen, *line))
            g_ptr_array_add(names, arena_strdup(arena, *line));
    return names->len || may_be_empty || error_set(error, ERROR_INPUT, "%s names no test", path) ? names
                                                                                                 : NULL;
}

bool test_read_choice(const Settings *settings, SuiteSpec *spec, Arena *arena, GError **error)
{
    spec->runs_others_first = settings->order;
    const GPtrArray *known = settings->order ? read_names(settings->order, false, arena, error) : NULL;
    if (settings->order && !known)
        return false;
    spec->tests = settings->tests ? read_names(settings->tests, known, arena, error) : known;
    if (!known || !settings->tests || !spec->tests)
        return spec->tests || !settings->tests;
    g_autoptr(GHashTable) chosen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(char, name, spec->tests)
        g_hash_table_add(chosen, name);
    GPtrArray *skipped = arena_list(arena);
    FOR_EACH(char, name, known)
        if (!g_hash_table_contains(chosen, name))
            g_ptr_array_add(skipped, name);
    spec->skipped = skipped;
    return true;
}

static GPtrArray *in_order(const Settings *settings, const GPtrArray *cases, Arena *arena, GError **error)
{
    SuiteSpec spec = {0};
    if (!test_read_choice(settings, &spec, arena, error))
        return NULL;
    GPtrArray *ordered = suite_choose(cases, offsetof(Case, name), &spec, arena);
    FOR_EACH(const char, name, spec.tests) {
        const Case *test = name_at < ordered->len ? ordered->pdata[name_at] : NULL;
        if (!settings->order && !(test && g_str_equal(test->name, name))) {
            error_set(error, ERROR_INPUT, "%s: there is no case named \"%s\"", settings->tests, name);
            return NULL;
        }
    }
    return ordered;
}

GPtrArray *test_cases_select(const Settings *settings, Arena *arena, GError **error)
{
    const GPtrArray *paths = paths_of(settings, arena, error);
    const GPtrArray *cases = paths ? cases_collect(paths, arena, error) : NULL;
    if (!cases)
        return NULL;
    if (cases->len == 0) {
        error_set(error, ERROR_INPUT,
                  "there are no cases; name their files, write cases.yaml or a folder \"cases\", or give "
                  "your suite's command, as in \"dbassay test -- pytest\"");
        return NULL;
    }
    if ((settings->order || settings->tests) && !(cases = in_order(settings, cases, arena, error)))
        return NULL;
    GPtrArray *chosen = arena_list(arena);
    bool *used = arena_new(arena, bool, settings->filter->len + 1);
    int matched = 0;
    FOR_EACH(Case, test, cases) {
        bool wanted = settings->filter->len == 0;
        FOR_EACH(const char, filter, settings->filter)
            if (name_matches(test->name, filter))
                wanted = used[filter_at] = true;
        if (wanted && matched++ % settings->shard_count == settings->shard - 1)
            g_ptr_array_add(chosen, test);
    }
    FOR_EACH(const char, filter, settings->filter)
        if (!used[filter_at] && !fail_unmatched(cases, filter, error))
            return NULL;
    return chosen;
}

char *test_cases_rerun(const Settings *settings, const Case *test)
{
    static const char *const dropped[] = {"filter", "shard", "accept", "fail-fast", "json",     "jobs",
                                          "cases",  "order", "tests",  "min",       "baseline", NULL};
    GString *out = g_string_new("dbassay test ");
    g_autofree char *file = g_strconcat(*test->file == '-' && test->file[1] ? "./" : "", test->file, NULL);
    terminal_append_word(out, file);
    FOR_EACH(const char, option, settings->typed_options) {
        g_autofree char *safe = store_without_passwords(option);
        if (!arguments_is_among(option, dropped))
            terminal_append_word(g_string_append_c(out, ' '), safe);
    }
    g_autofree char *filter = g_strconcat("=", test->name, NULL);
    terminal_append_word(g_string_append(out, " --filter "), filter);
    return g_string_free(out, FALSE);
}
