#include "base/text.h"
#include "cli/gates.h"
#include "report/report.h"
#include "report/tests.h"
#include "store/mutants.h"
#include "store/shards.h"
#include "store/whole.h"

/* As the command that the shards ran would end. */
static ExitStatus judge(const Settings *settings, Store *store, GError **error)
{
    if (store_was_mutated(store))
        return gates_check_mutation(settings, store, error);
    g_auto(Arena) arena = {0};
    const GPtrArray *tests = store_tests(store, &arena);
    Tally tally = {0};
    FOR_EACH(const StoreTest, test, tests)
        tally_add(&tally, test);
    ExitStatus status = gates_check(settings, store, error);
    return status == EXIT_CLEAN && tally_failures(&tally) ? EXIT_FINDINGS : status;
}

static ExitStatus run(const Settings *settings, GError **error)
{
    if (!settings->operands->len) {
        error_set(error, ERROR_INPUT, "name the shards' stores, as in: dbassay merge .dbassay/run-*-of-4.db");
        return EXIT_USAGE;
    }
    g_autofree char *path = store_path(1, 1);
    g_autoptr(Store) store = store_create(path, error);
    if (!store || !store_merge(store, settings->operands, error) || !store_commit_run(store, path, error))
        return EXIT_TROUBLE;
    g_autoptr(GString) text = g_string_new(NULL);
    (settings->json ? report_summary_json : report_summary)(store, text);
    return text_write_file("-", text->str, error) ? judge(settings, store, error) : EXIT_TROUBLE;
}

const Command merge_command = {
    .name = "merge",
    .operands = "STORE...",
    .summary = "Join the shards of test or mutate into one recorded run",
    .description =
        "Joins the stores that \"test --shard\" or \"mutate --shard\" wrote into .dbassay/run.db, and shows\n"
        "the run. Refuses if a shard is missing, is given twice, or is of another run.",
    .examples = (const char *const[]){".dbassay/run-*-of-4.db", "shards/*.db --min 80", NULL},
    .option_sets = OPTIONS_GATE,
    .other_options = (const char *const[]){"json", NULL},
    .run = run,
};
