#include "cli/invalid_summary.h"

#include "report/pieces.h"

static bool shares_reason(const GPtrArray *constraints, guint at)
{
    if (at == 0 || at == constraints->len)
        return false;
    const ConstraintReport *a = constraints->pdata[at - 1], *b = constraints->pdata[at];
    return g_str_equal(a->table, b->table) && g_strcmp0(a->reason, b->reason) == 0;
}

void invalid_summary_print(FILE *out, const InvalidReport *report)
{
    size_t unbroken = 0, rows = 0;
    FOR_EACH(const ConstraintReport, constraint, report->constraints) {
        rows += constraint->rows;
        if (!constraint->reason)
            continue;
        if (unbroken++ == 0)
            fputs("Not broken alone:\n", out);
        if (shares_reason(report->constraints, constraint_at))
            fprintf(out, ", %s", constraint->name);
        else
            fprintf(out, "  %s: %s", constraint->table, constraint->name);
        if (!shares_reason(report->constraints, constraint_at + 1))
            fprintf(out, ": %s\n", constraint->reason);
    }
    FOR_EACH(const MissingConstraint, missing, report->missing) {
        fprintf(out, "%s  %s%s%s: %s\n", missing_at ? "" : "Likely missing:\n", missing->table,
                missing->column ? "." : "", missing->column ? missing->column : "", missing->advice);
    }
    fprintf(out, "Broke %zu of %u constraints alone, with %zu %s. The script went to %s.\n",
            report->constraints->len - unbroken, report->constraints->len, rows, rows == 1 ? "row" : "rows",
            report->destination);
}

void invalid_summary_print_json(FILE *out, const InvalidReport *report)
{
    static const char *const kinds[] = {[DB_NOT_NULL] = "not-null",
                                        [DB_CHECK] = "check",
                                        [DB_UNIQUE] = "unique",
                                        [DB_EXCLUSION] = "exclusion",
                                        [DB_FOREIGN_KEY] = "foreign-key"};
    json_t *constraints = json_array(), *advice = json_array();
    FOR_EACH(const ConstraintReport, constraint, report->constraints)
        json_array_append_new(constraints,
                              json_pack("{so so ss sI so}", "table", report_json_text(constraint->table),
                                        "name", report_json_text(constraint->name), "kind",
                                        kinds[constraint->kind], "rows", (json_int_t)constraint->rows,
                                        "reason", report_json_text(constraint->reason)));
    FOR_EACH(const MissingConstraint, missing, report->missing)
        json_array_append_new(advice, json_pack("{so so so}", "table", report_json_text(missing->table),
                                                "column", report_json_text(missing->column), "advice",
                                                report_json_text(missing->advice)));
    json_t *root = json_pack("{so so so}", "destination", report_json_text(report->destination),
                             "constraints", constraints, "missing", advice);
    json_dumpf(root, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(root);
}
