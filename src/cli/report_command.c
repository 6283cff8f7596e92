#include "base/text.h"
#include "cli/gates.h"
#include "report/html.h"
#include "report/mutants.h"
#include "report/report.h"
#include "store/mutants.h"

#include <errno.h>

/* Each is written to the file that its option names. */
static const struct {
    size_t path; /* an offset within Settings */
    void (*write)(Store *store, GString *out);
} formats[] = {
    {offsetof(Settings, junit), report_junit},         {offsetof(Settings, lcov), report_lcov},
    {offsetof(Settings, uncovered), report_uncovered}, {offsetof(Settings, tables_used), report_tables},
    {offsetof(Settings, stryker), report_stryker},     {offsetof(Settings, survivors), report_survivors},
    {offsetof(Settings, matrix), report_matrix},       {offsetof(Settings, save_baseline), report_baseline},
};

static bool write_page(const char *folder, Store *store, GError **error)
{
    g_autoptr(GString) page = g_string_new(NULL);
    if (!report_html(store, page, error) || !store_check(store, error))
        return false;
    if (g_str_equal(folder, "-"))
        return text_write_file("-", page->str, error);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set(error, errno == ENOSPC ? ERROR_FAILURE : ERROR_INPUT,
                         "--html: cannot make the folder %s: %s", folder, g_strerror(errno));
    g_autofree char *path = g_build_filename(folder, "index.html", NULL);
    return text_write_file(path, page->str, error);
}

static bool report(const Settings *settings, Store *store, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool summarises = g_strcmp0(settings->html, "-") != 0;
    if ((settings->stryker || settings->survivors) && !store_was_mutated(store))
        return error_set(error, ERROR_INPUT, "the recorded run has no mutants; run \"dbassay mutate\" first");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *path = G_STRUCT_MEMBER(const char *, settings, formats[i].path);
        if (!path)
            continue;
        summarises &= !g_str_equal(path, "-");
        formats[i].write(store, g_string_truncate(text, 0));
        if (formats[i].write == report_lcov && !text->len && store_check(store, NULL))
            return error_set(error, ERROR_INPUT,
                             "--lcov: the run has no C coverage; build with CC=dbassay-cc, and test again");
        if (!store_check(store, error) || !text_write_file(path, text->str, error))
            return false;
    }
    if (settings->html && !write_page(settings->html, store, error))
        return false;
    if (!summarises)
        return true;
    (settings->json ? report_summary_json : report_summary)(store, g_string_truncate(text, 0));
    return store_check(store, error) && text_write_file("-", text->str, error);
}

static ExitStatus run(const Settings *settings, GError **error)
{
    if (settings->operands->len > 1) {
        error_set(error, ERROR_INPUT, "name one recorded run at most");
        return EXIT_USAGE;
    }
    g_autofree char *source = settings->operands->len ? g_strdup(settings->operands->pdata[0])
                                                      : store_path(settings->shard, settings->shard_count);
    g_autoptr(Store) store = store_open(source, false, error);
    return store && report(settings, store, error) ? gates_check(settings, store, error) : EXIT_TROUBLE;
}

static const char *const examples[] = {"--html report",         "--json", "--min 80", "--junit results.xml",
                                       "--shard 2/4 --junit -", NULL};

const Command report_command = {
    .name = "report",
    .operands = "[STORE]",
    .summary = "Show the recorded run, or write it to files",
    .description = "Shows the run that \"dbassay test\" recorded in .dbassay/run.db, or the one in STORE.",
    .examples = examples,
    .option_sets = OPTIONS_REPORT | OPTIONS_GATE,
    .other_options = (const char *const[]){"shard", "json", NULL},
    .run = run,
};
