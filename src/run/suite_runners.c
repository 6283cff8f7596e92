#include "run/suite_runners.h"

#include "base/runtime.h"

#include <glob.h>
#include <jansson.h>

static void prepend(GPtrArray *environment, const char *name, const char *value, const char *separator,
                    Arena *arena)
{
    const char *others = g_getenv(name);
    bool has_others = others && *others;
    g_ptr_array_add(environment, arena_printf(arena, "%s=%s%s%s", name, value, has_others ? separator : "",
                                              has_others ? others : ""));
}

bool suite_add_hooks(GPtrArray *environment, Arena *arena, GError **error)
{
    g_autofree char *folder = runtime_path("runners", error);
    if (!folder)
        return false;
    prepend(environment, "PYTHONPATH", folder, ":", arena);
    prepend(environment, "NODE_OPTIONS",
            arena_printf(arena, "--require \"%s/jest.cjs\" --require \"%s/mocha.cjs\"", folder, folder), " ",
            arena);
    /* RUBYOPT has no quotes. */
    if (strchr(folder, ' '))
        prepend(environment, "RUBYLIB", folder, ":", arena);
    prepend(environment, "RUBYOPT",
            strchr(folder, ' ') ? "-rdbassay_minitest"
                                : arena_printf(arena, "-r%s/dbassay_minitest.rb", folder),
            " ", arena);
    return true;
}

/* The command, with `extra` before its argument number `at`, or at its end. */
static const char *const *with_arguments(const char *const *command, size_t at, const char *const *extra,
                                         Arena *arena)
{
    GPtrArray *argv = arena_list(arena);
    for (; *command && at > 0; at--)
        g_ptr_array_add(argv, (void *)*command++);
    for (; *extra; extra++)
        g_ptr_array_add(argv, (void *)*extra);
    do
        g_ptr_array_add(argv, (void *)*command);
    while (*command++);
    return (const char *const *)argv->pdata;
}

static void add_step(GPtrArray *steps, SuiteStep step, Arena *arena)
{
    g_ptr_array_add(steps, arena_copy(arena, &step, sizeof step));
}

static void add_file(const SuiteSpec *spec, const char *path, GPtrArray *steps, Arena *arena)
{
    GPtrArray *argv = arena_list(arena);
    guint places = 0;
    for (const char *const *argument = spec->command; *argument; argument++) {
        g_autoptr(GString) text = g_string_new(*argument);
        places += g_string_replace(text, "{}", path, 0);
        g_ptr_array_add(argv, arena_strdup(arena, text->str));
    }
    if (!places)
        g_ptr_array_add(argv, (void *)path);
    g_ptr_array_add(argv, NULL);
    add_step(steps, (SuiteStep){path, path, (const char *const *)argv->pdata, NULL}, arena);
}

static bool list_files(const SuiteSpec *spec, GPtrArray *steps, Arena *arena, GError **error)
{
    FOR_EACH(const char, pattern, spec->each) {
        const char *prefix =
            spec->folder && !g_path_is_absolute(pattern) ? arena_printf(arena, "%s/", spec->folder) : "";
        glob_t found;
        if (glob(arena_printf(arena, "%s%s", prefix, pattern), GLOB_BRACE, NULL, &found) != 0)
            return error_set(error, ERROR_INPUT, "--each: no file matches %s", pattern);
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_file(spec, arena_strdup(arena, found.gl_pathv[i] + strlen(prefix)), steps, arena);
        globfree(&found);
    }
    return true;
}

/* CTest itself runs each, so that its properties and fixtures hold. */
static bool list_ctest(const SuiteSpec *spec, GPtrArray *steps, Arena *arena, GError **error)
{
    ProcessSpec lister = {
        with_arguments(spec->command, SIZE_MAX, (const char *[]){"--show-only=json-v1", NULL}, arena),
        .folder = spec->folder};
    g_auto(ProcessResult) listed = {0};
    if (!process_run(&lister, &listed, error))
        return false;
    const char *start = strchr(listed.out->str, '{');
    json_t *listing = json_loads(start ? start : "", JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *tests = json_object_get(listing, "tests");
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const char *name =
            arena_strdup(arena, json_string_value(json_object_get(json_array_get(tests, i), "name")));
        g_autofree char *literal = g_regex_escape_string(name ? name : "", -1);
        const char *choice[] = {"--output-on-failure", "-R", arena_printf(arena, "^%s$", literal), NULL};
        add_step(steps,
                 (SuiteStep){name, NULL, with_arguments(spec->command, SIZE_MAX, choice, arena),
                             "\\*\\*\\*(Skipped|Not Run \\(Disabled\\))"},
                 arena);
    }
    json_decref(listing);
    return steps->len || error_set(error, ERROR_INPUT,
                                   "ctest lists no tests; run it in the build folder, or give it "
                                   "--test-dir\n%s",
                                   listed.err->str);
}

static bool add_go_test(const SuiteSpec *spec, GPtrArray *steps, Arena *arena, GError **error)
{
    g_autofree char *script = runtime_path("runners/go-test.sh", error);
    g_autofree char *folder = g_canonicalize_filename(spec->folder ? spec->folder : ".", NULL);
    if (!script)
        return false;
    const char *through[] = {"-exec", arena_printf(arena, "sh \"%s\" \"%s\"", script, folder), NULL};
    add_step(steps, (SuiteStep){.argv = with_arguments(spec->command, 2, through, arena)}, arena);
    return true;
}

GPtrArray *suite_choose(const GPtrArray *items, size_t name_offset, const SuiteSpec *spec, Arena *arena)
{
    const GPtrArray *names = spec->tests;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(char, name, names)
        g_hash_table_insert(by_name, name, NULL);
    for (guint i = 0; spec->skipped && i < spec->skipped->len; i++)
        g_hash_table_insert(by_name, spec->skipped->pdata[i], NULL);
    GPtrArray *chosen = arena_list(arena);
    FOR_EACH(void, item, items) {
        char *name = G_STRUCT_MEMBER(char *, item, name_offset);
        if (name && g_hash_table_contains(by_name, name))
            g_hash_table_insert(by_name, name, item);
        else if (spec->runs_others_first)
            g_ptr_array_add(chosen, item);
    }
    FOR_EACH(const char, name, names)
        if (g_hash_table_lookup(by_name, name))
            g_ptr_array_add(chosen, g_hash_table_lookup(by_name, name));
    return chosen;
}

GPtrArray *suite_steps(const SuiteSpec *spec, Arena *arena, GError **error)
{
    GPtrArray *steps = arena_list(arena);
    g_autofree char *program = g_path_get_basename(spec->command[0]);
    bool has_files = spec->each && spec->each->len;
    if (has_files || g_str_equal(program, "ctest")) {
        if (!(has_files ? list_files : list_ctest)(spec, steps, arena, error))
            return NULL;
        return spec->tests ? suite_choose(steps, offsetof(SuiteStep, name), spec, arena) : steps;
    }
    if (g_str_equal(program, "go") && g_strcmp0(spec->command[1], "test") == 0)
        return add_go_test(spec, steps, arena, error) ? steps : NULL;
    add_step(steps, (SuiteStep){.argv = spec->command}, arena);
    return steps;
}
