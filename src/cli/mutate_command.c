#include "base/cleanup.h"
#include "base/staging.h"
#include "cli/arguments.h"
#include "cli/gates.h"
#include "cli/shard_facts.h"
#include "cli/test_cases.h"
#include "mutate/mutate.h"
#include "report/mutants.h"

#include <errno.h>
#include <stdio.h>

static const char *const overrides[] = {"db", "scratch", "env", "timeout", "ignore", NULL};

/* The recorded command line, and then what was typed now. */
static Settings *settings_of_run(const Settings *settings, const StoreRun *run, GError **error)
{
    g_autoptr(Settings) tested = settings_new();
    int count = (int)g_strv_length((char **)run->arguments);
    const Option *request = NULL;
    if (!count || !g_str_equal(run->arguments[0], test_command.name)) {
        error_set(error, ERROR_INPUT, "the recorded run is not of \"dbassay test\"; run that first");
        return NULL;
    }
    if (!arguments_read(&test_command, count, (char **)run->arguments, tested, &request, error)) {
        g_prefix_error(error, "in the recorded run: ");
        return NULL;
    }
    FOR_EACH(const char, typed, settings->typed_options) {
        g_autofree char *name = g_strndup(typed + 2, strcspn(typed + 2, "="));
        const Option *option = g_strv_contains(overrides, name) ? option_find(name) : NULL;
        if (option && !option->apply(option, tested, strchr(typed, '=') + 1, typed, error))
            return NULL;
    }
    tested->jobs = settings->jobs;
    tested->shard = tested->shard_count = 1;
    return g_steal_pointer(&tested);
}

static char *draft_path(const TempFolder *draft)
{
    return g_build_filename(temp_folder_path(draft), "run.db", NULL);
}

/* Each shard needs all the tests, so its store starts as a copy of the whole run's, in `*draft`. */
static Store *open_store(const Settings *settings, TempFolder **draft, GError **error)
{
    g_autofree char *whole = store_path(1, 1), *folder = g_path_get_dirname(whole);
    g_autoptr(Store) store = store_open(whole, true, error);
    if (!store || settings->shard_count == 1)
        return g_steal_pointer(&store);
    if (!(*draft = temp_folder_new_in(folder, error)))
        return NULL;
    g_autofree char *bytes = NULL, *copy = draft_path(*draft);
    size_t size;
    return g_file_get_contents(whole, &bytes, &size, error) && staging_save(copy, bytes, size, error)
               ? store_open(copy, true, error)
               : NULL;
}

static bool publish_shard(const Settings *settings, const TempFolder *draft, GError **error)
{
    g_autofree char *copy = draft_path(draft), *own = store_path(settings->shard, settings->shard_count);
    return rename(copy, own) == 0 ||
           error_set(error, ERROR_FAILURE, "cannot write %s: %s", own, g_strerror(errno));
}

static void print_summary(const Settings *settings, Store *store, size_t reused, double seconds)
{
    g_autoptr(GString) text = g_string_new(settings->json ? "{" : "");
    if (settings->json)
        report_mutants_json(store, text);
    else
        report_mutants_up_to(store, (size_t)settings->explained, text);
    if (settings->json)
        g_string_append_printf(text, ", \"reused\": %zu}\n", reused);
    else if (reused)
        g_string_append_printf(text, "%zu verdicts were reused (%.2f s)\n", reused, seconds);
    else
        g_string_append_printf(text, "(%.2f s)\n", seconds);
    fputs(text->str, stdout);
}

static ExitStatus explain_refused_login(const Settings *settings, GError **error)
{
    const char *message = (*error)->message;
    if (g_str_has_prefix(message, "cannot connect") && strstr(message, "password") && !settings->db)
        g_prefix_error(error, "the recorded run keeps no password, so give --db or --scratch again: ");
    return EXIT_TROUBLE;
}

static ExitStatus run_mutate(const Settings *settings, GError **error)
{
    if (settings->operands->len) {
        error_set(error, ERROR_INPUT,
                  "mutate takes no operands; it runs the tests that \"dbassay test\" ran last");
        return EXIT_USAGE;
    }
    g_autoptr(GTimer) timer = g_timer_new();
    g_auto(Arena) arena = {0};
    g_autoptr(TempFolder) draft = NULL;
    g_autoptr(Store) store = open_store(settings, &draft, error);
    if (!store)
        return EXIT_TROUBLE;
    StoreRun run = store_run(store, &arena);
    g_autoptr(Settings) tested = settings_of_run(settings, &run, error);
    MutateSpec spec = {
        settings, tested, NULL, store,
        arena_printf(&arena, ".dbassay/verdicts-%d-of-%d.db", settings->shard, settings->shard_count)};
    size_t reused;
    if (!tested || (!tested->command && !(spec.cases = test_cases_select(tested, &arena, error))) ||
        !mutate(&spec, &reused, error))
        return explain_refused_login(settings, error);
    run.shard = settings->shard;
    run.shard_count = settings->shard_count;
    store_set_run(store, &run);
    shard_note_command(settings, store);
    if (!store_commit(store, error) || (draft && !publish_shard(settings, draft, error)))
        return EXIT_TROUBLE;
    print_summary(settings, store, reused, g_timer_elapsed(timer, NULL));
    return gates_check_mutation(settings, store, error);
}

static const char *const examples[] = {"--min 80", "--kinds sql --filter billing.py",
                                       "--operators all --shard 2/4", NULL};

const Command mutate_command = {
    .name = "mutate",
    .operands = "",
    .summary = "Put small faults into SQL, the schema and C, and see whether the tests notice",
    .description =
        "Runs the tests of the recorded run against mutants, on private copies. Nothing is edited or\n"
        "rebuilt. Shows the mutants that no test noticed, with rows that would tell them apart.",
    .examples = examples,
    .option_sets = OPTIONS_MUTATE | OPTIONS_GATE | OPTIONS_COMMON,
    .other_options = overrides,
    .run = run_mutate,
};
