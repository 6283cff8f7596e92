#include "cli/gates.h"

#include "cli/terminal.h"
#include "report/mutants.h"
#include "report/report.h"

static ExitStatus check(const Settings *settings, Store *store, void (*check_min)(Store *, double, GString *),
                        GError **error)
{
    if (settings->shard_count > 1 && (settings->baseline || settings->min > 0)) {
        fflush(stdout);
        fputs("A shard sees only its part, so --min and --baseline are left to \"dbassay merge\".\n", stderr);
        return store_check(store, error) ? EXIT_CLEAN : EXIT_TROUBLE;
    }
    g_autoptr(GString) why = g_string_new(NULL);
    if (settings->baseline && !report_check_baseline(store, settings->baseline, why, error))
        return EXIT_USAGE;
    if (settings->min > 0)
        check_min(store, settings->min, why);
    fflush(stdout);
    if (why->len)
        terminal_print(stderr, STYLE_BAD, "%s", why->str);
    return !store_check(store, error) ? EXIT_TROUBLE : why->len ? EXIT_FINDINGS : EXIT_CLEAN;
}

ExitStatus gates_check(const Settings *settings, Store *store, GError **error)
{
    return check(settings, store, report_check_min, error);
}

ExitStatus gates_check_mutation(const Settings *settings, Store *store, GError **error)
{
    return check(settings, store, report_check_mutation_min, error);
}
