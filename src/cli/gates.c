#include "cli/gates.h"

#include "cli/terminal.h"
#include "report/mutants.h"
#include "report/report.h"

ExitStatus gates_check(const Settings *settings, Store *store, GError **error)
{
    g_autoptr(GString) why = g_string_new(NULL);
    if (settings->baseline && !report_check_baseline(store, settings->baseline, why, error))
        return EXIT_USAGE;
    if (settings->min > 0)
        report_check_min(store, settings->min, why);
    fflush(stdout);
    if (why->len)
        terminal_print(stderr, STYLE_BAD, "%s", why->str);
    return !store_check(store, error) ? EXIT_TROUBLE : why->len ? EXIT_FINDINGS : EXIT_CLEAN;
}

ExitStatus gates_check_mutation(const Settings *settings, Store *store, GError **error)
{
    Settings baseline_only = {.baseline = settings->baseline};
    ExitStatus status = gates_check(&baseline_only, store, error);
    g_autoptr(GString) why = g_string_new(NULL);
    if (settings->min > 0)
        report_check_mutation_min(store, settings->min, why);
    if (why->len)
        terminal_print(stderr, STYLE_BAD, "%s", why->str);
    return status == EXIT_CLEAN && why->len ? EXIT_FINDINGS : status;
}
