/* Requirements of every kind: the matrix, the baseline, and the gates. */
#include "base/text.h"
#include "report/pieces.h"
#include "report/report.h"
#include "report/xml.h"

enum { MOST_BASELINE_BYTES = 256 << 20, FINDINGS_SHOWN = 50 };

void report_matrix(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *tests = store_tests(store, &arena), *requirements = store_requirements(store, &arena);
    FOR_EACH(const StoreTest, test, tests) {
        if (test->is_fixture || test->outcome == OUTCOME_SKIPPED)
            continue;
        g_string_append(out, g_strdelimit(arena_strdup(&arena, test->name), "\t\r\n", ' '));
        report_append_seconds(g_string_append_c(out, '\t'), test->cost);
        g_string_append_c(out, '\t');
        g_autoptr(GArray) ids = store_coverage(store, test->id);
        for (guint i = 0; i < ids->len; i++) {
            guint index = g_array_index(ids, uint32_t, i) - 1;
            if (index < requirements->len)
                g_string_append(g_string_append(out, i ? " " : ""),
                                ((StoreRequirement *)requirements->pdata[index])->key);
        }
        g_string_append_c(out, '\n');
    }
}

static void add_line(GPtrArray *lines, const char *key, const char *message, Arena *arena)
{
    g_autoptr(GString) line = g_string_new(key);
    row_diff_append_name(g_string_append_c(line, '\t'), message ? message : "");
    g_ptr_array_add(lines, arena_strdup(arena, line->str));
}

/* The key, a tab and the message of each uncovered requirement and each finding, sorted. */
static GPtrArray *baseline_lines(Store *store, Arena *arena)
{
    const GPtrArray *requirements = store_requirements(store, arena),
                    *findings = store_findings(store, arena);
    const bool *is_covered = store_covered(store, arena);
    GPtrArray *lines = arena_list(arena);
    FOR_EACH(const StoreRequirement, requirement, requirements)
        if (!is_covered[requirement_at + 1])
            add_line(lines, requirement->key, requirement->description, arena);
    FOR_EACH(const StoreFinding, finding, findings)
        add_line(lines, finding->key, finding->message, arena);
    g_ptr_array_sort(lines, text_compare_at);
    return lines;
}

void report_baseline(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *lines = baseline_lines(store, &arena);
    g_string_append(out,
                    "# Known findings, for dbassay's --baseline. Only the first word of a line counts.\n");
    FOR_EACH(const char, line, lines)
        g_string_append_c(g_string_append(out, line), '\n');
}

static char *key_of(const char *line, Arena *arena)
{
    line += strspn(line, " \t");
    return arena_strndup(arena, line, strcspn(line, " \t"));
}

bool report_check_baseline(Store *store, const char *path, GString *why, GError **error)
{
    g_autofree char *text = text_read_file(path, MOST_BASELINE_BYTES, error);
    if (!text) {
        g_prefix_error(error, "--baseline, which \"dbassay report --save-baseline\" writes: ");
        return false;
    }
    g_auto(Arena) arena = {0};
    g_auto(GStrv) saved = g_strsplit(text, "\n", -1);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = saved; *line; line++)
        g_hash_table_add(known, key_of(*line, &arena));
    const GPtrArray *lines = baseline_lines(store, &arena);
    size_t count = 0;
    FOR_EACH(const char, line, lines)
        if (!g_hash_table_contains(known, key_of(line, &arena)) && count++ < FINDINGS_SHOWN)
            g_string_append_printf(why, "new: %s\n", line);
    if (count)
        g_string_append_printf(why, "%zu finding%s not in %s\n", count, count == 1 ? " is" : "s are", path);
    return true;
}

void report_check_min(Store *store, double least, GString *why)
{
    double percent;
    bool is_xml = report_xml_percent(store, &percent);
    if (!is_xml && !report_sql_percent(store, &percent))
        g_string_append(why, "no SQL rules were measured, so --min is not met\n");
    else if (percent < least)
        g_string_append_printf(why, "%s is under --min %g%%\n",
                               is_xml ? "the share of killed mutants" : "SQL coverage", least);
}
