#include "generate/replace.h"

#include "db/clear.h"

static bool is_doomed(const Fill *fill)
{
    return fill->chosen && !fill->keep && !fill->table->bookkeeping && fill->initial > 0;
}

bool replace_rows(Run *run, Db *spared, const GenerateHooks *hooks, bool ask, GError **error)
{
    g_autofree bool *doomed = g_new0(bool, run->fills->len);
    g_autoptr(GString) deletions = g_string_new(NULL);
    g_autoptr(GPtrArray) emptied = g_ptr_array_new();
    FOR_EACH(Fill, fill, run->fills) {
        doomed[fill_at] = is_doomed(fill);
        if (!doomed[fill_at])
            continue;
        g_ptr_array_add(emptied, fill);
        g_string_append_printf(deletions, "%s%s (%" G_GUINT64_FORMAT " row%s)", deletions->len ? ", " : "",
                               fill->table->label, fill->initial, fill->initial == 1 ? "" : "s");
    }
    if (deletions->len == 0)
        return true;
    if (spared)
        g_string_append(deletions, ", except the rows that the schema files insert");
    if (!db_clear_check(run->db, run->schema, doomed, error))
        return false;
    bool dry_run = run->settings->dry_run;
    if (!dry_run && ((hooks && !hooks->confirm(deletions->str, ask, error)) ||
                     !db_clear(run->db, run->schema, doomed, spared, error)))
        return false;
    if (!dry_run && !fills_count(emptied, error))
        return false;
    FOR_EACH(Fill, fill, emptied) {
        if (dry_run)
            fill->stored = 0;
        fill->deleted = fill->initial - MIN(fill->initial, fill->stored);
        fill->initial = fill->stored;
    }
    return true;
}
