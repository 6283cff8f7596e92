#include "check/database_diff.h"
#include "cli/command.h"
#include "cli/database.h"

static ExitStatus run(const Settings *settings, GError **error)
{
    if (settings->operands->len != 2) {
        error_set(error, ERROR_INPUT, "name two databases: dbassay diff A B");
        return EXIT_USAGE;
    }
    g_autoptr(Db) a = database_open_to_read(settings->operands->pdata[0], error);
    g_autoptr(Db) b = a ? database_open_to_read(settings->operands->pdata[1], error) : NULL;
    bool differ = false;
    if (!b || !database_diff(a, b, settings, stdout, stderr, &differ, error))
        return EXIT_TROUBLE;
    return differ ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const char *const examples[] = {
    "before.db after.db",
    "postgresql://localhost/shop postgresql://localhost/shop_new --mask updated_at",
    "before.db after.db --format sql > patch.sql",
    NULL,
};

const Command diff_command = {
    .name = "diff",
    .operands = "A B",
    .summary = "Show the rows in which two databases differ",
    .description =
        "Shows the rows to insert, delete and update so that A becomes B. Each is a URL or a SQLite\n"
        "file, and is only read. Exits with 1 if they differ.",
    .examples = examples,
    .option_sets = OPTIONS_EXAMINE | OPTIONS_DIFF,
    .other_options = (const char *const[]){"mask", "json", NULL},
    .run = run,
};
