#include "base/error.h"
#include "base/runtime.h"
#include "cli/command.h"
#include "cli/generate_summary.h"
#include "cli/invalid_summary.h"
#include "cli/terminal.h"

static bool confirm(const char *deletions, bool ask, GError **error)
{
    fprintf(stderr, "--replace will empty %s.\n", deletions);
    return !ask || terminal_ask("The server is not on this machine. Delete these rows?") ||
           error_set(error, ERROR_INPUT,
                     "nothing was deleted: --replace on a server that is not local needs a yes at the "
                     "terminal, or --yes");
}

static bool rows_take_stdout(const Settings *settings)
{
    if (settings->dry_run)
        return false;
    if (settings->output)
        return g_str_equal(settings->output, "-");
    return !settings->db || settings->format || settings->invalid;
}

static ExitStatus run_invalid(const Settings *settings, GError **error)
{
    g_autoptr(InvalidReport) report = generate_invalid(settings, error);
    if (!report)
        return EXIT_TROUBLE;
    if (settings->json)
        invalid_summary_print_json(rows_take_stdout(settings) ? stderr : stdout, report);
    else
        invalid_summary_print(stderr, report);
    return EXIT_CLEAN;
}

static ExitStatus run_cover(const Settings *settings, GError **error)
{
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(CoverReport) report =
        FROM_MODULE("solver", cover_state)(settings, &(GenerateHooks){.confirm = confirm}, error);
    if (!report)
        return EXIT_TROUBLE;
    if (settings->json)
        cover_summary_print_json(rows_take_stdout(settings) ? stderr : stdout, report, settings->dry_run);
    else
        cover_summary_print(settings->dry_run ? stdout : stderr, report, settings->dry_run,
                            g_timer_elapsed(timer, NULL));
    return report->skipped ? EXIT_FINDINGS : EXIT_CLEAN;
}

static ExitStatus run(const Settings *settings, GError **error)
{
    if (settings->invalid)
        return run_invalid(settings, error);
    if (settings->cover)
        return run_cover(settings, error);
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(GenerateReport) report = generate(settings, &(GenerateHooks){.confirm = confirm}, error);
    if (!report)
        return EXIT_TROUBLE;
    if (settings->json)
        generate_summary_print_json(rows_take_stdout(settings) ? stderr : stdout, report, settings->dry_run);
    else
        generate_summary_print(settings->dry_run ? stdout : stderr, report, settings->dry_run,
                               g_timer_elapsed(timer, NULL));
    return generate_summary_count(report, TABLE_UNFILLED) ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const char *const examples[] = {
    "--db postgresql://localhost/shop --rows 1000",
    "schema.sql --db demo.db",
    "migrations/ --engine postgres --rows orders=50k > seed.sql",
    "schema.sql --cover queries.sql --db test.db",
    "schema.sql --format csv -o data/",
    NULL,
};

const Command generate_command = {
    .name = "generate",
    .operands = "[SCHEMA...]",
    .summary = "Fill a database with believable rows that obey its schema",
    .description =
        "Makes believable rows that obey a schema. SCHEMA is an SQL file or a folder of migrations.\n"
        "With --db, fills that database's empty tables in one transaction, creating them from SCHEMA\n"
        "if it has none. Without --db, prints an SQL script.",
    .examples = examples,
    .operands_are_schema = true,
    .option_sets = OPTIONS_DATABASE | OPTIONS_STATE | OPTIONS_GENERATE | OPTIONS_COMMON,
    .run = run,
};
