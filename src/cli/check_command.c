#include "check/audit.h"
#include "cli/command.h"
#include "cli/database.h"

static ExitStatus run(const Settings *settings, GError **error)
{
    if (!settings->db || settings->operands->len) {
        error_set(error, ERROR_INPUT, "name the database in --db");
        return EXIT_USAGE;
    }
    g_autoptr(Db) db = database_open_to_read(settings->db, error);
    g_autoptr(Audit) audit = db ? audit_database(db, settings, error) : NULL;
    if (!audit)
        return EXIT_TROUBLE;
    g_autoptr(GString) text = g_string_new(NULL);
    (settings->json ? audit_append_json : audit_append_text)(text, audit);
    fputs(text->str, stdout);
    size_t broken = 0;
    FOR_EACH(const AuditFinding, finding, audit->findings)
        broken += !finding->trouble;
    if (!settings->json && fflush(stdout) == 0)
        fprintf(stderr, "Constraints and invariants: %zu checked, %zu broken.\n", audit->checked, broken);
    if (!settings->json && audit->skipped)
        fprintf(stderr, "Left to \"dbassay test\", as they need a state before: %zu.\n", audit->skipped);
    return broken ? EXIT_FINDINGS : audit->findings->len ? EXIT_TROUBLE : EXIT_CLEAN;
}

static const char *const examples[] = {"--db app.db", "--db postgresql://localhost/shop --only orders --json",
                                       NULL};

const Command check_command = {
    .name = "check",
    .operands = "--db URL",
    .summary = "Find the rows that break constraints or invariants",
    .description =
        "Finds the rows that break declared constraints which the engine did not enforce, the keys\n"
        "and checks that dbassay.yaml adds, and its invariants. It only reads.",
    .examples = examples,
    .option_sets = OPTIONS_EXAMINE,
    .other_options = (const char *const[]){"db", "json", NULL},
    .run = run,
};
