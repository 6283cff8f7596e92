#include "report/xml.h"

#include "report/pieces.h"

enum { MOST_SHOWN = 50 };

typedef struct {
    size_t mutants;
    GPtrArray *survivors, *findings;
} Results;

static Results read_results(Store *store, Arena *arena)
{
    Results results = {0, arena_list(arena), arena_list(arena)};
    if (!store_integer(store, "SELECT EXISTS (SELECT 1 FROM requirement WHERE kind = 'xml')", NULL, 0))
        return results;
    const GPtrArray *requirements = store_requirements(store, arena),
                    *findings = store_findings(store, arena);
    const bool *killed = store_covered(store, arena);
    FOR_EACH(StoreRequirement, mutant, requirements) {
        results.mutants += g_str_equal(mutant->kind, "xml");
        if (g_str_equal(mutant->kind, "xml") && !killed[mutant->id])
            g_ptr_array_add(results.survivors, mutant);
    }
    FOR_EACH(StoreFinding, finding, findings)
        if (g_str_has_prefix(finding->kind, "xml-"))
            g_ptr_array_add(results.findings, finding);
    return results;
}

static double percent_of(const Results *results)
{
    return 100.0 * (double)(results->mutants - results->survivors->len) / (double)MAX(results->mutants, 1);
}

bool report_xml_percent(Store *store, double *percent)
{
    g_auto(Arena) arena = {0};
    Results results = read_results(store, &arena);
    *percent = percent_of(&results);
    return results.mutants > 0;
}

static void append_item(GString *out, const char *text, const char *file, Arena *arena)
{
    report_append_line(g_string_append(out, "  "), file ? arena_printf(arena, "%s (%s)", text, file) : text,
                       true);
}

static void append_rest(GString *out, const GPtrArray *list)
{
    if (list->len > MOST_SHOWN)
        g_string_append_printf(out, "  ... and %u more, which --json lists\n", list->len - MOST_SHOWN);
}

void report_xml(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    Results results = read_results(store, &arena);
    if (!results.mutants)
        return;
    g_string_append(out, results.survivors->len
                             ? "Survivors, each a constraint that the service does not enforce:\n"
                             : "");
    FOR_EACH(const StoreRequirement, mutant, results.survivors)
        if (mutant_at < MOST_SHOWN)
            append_item(out, mutant->description, mutant->file, &arena);
    append_rest(out, results.survivors);
    g_string_append(out, results.findings->len ? "Other findings:\n" : "");
    FOR_EACH(const StoreFinding, finding, results.findings) {
        if (finding_at >= MOST_SHOWN)
            break;
        append_item(out, finding->message, finding->file, &arena);
        report_append_lines(out, "      ", finding->detail, true);
    }
    append_rest(out, results.findings);
    g_string_append_printf(out, "XML mutants: %zu of %zu killed (%d%%), %u survived; %u other finding%s\n",
                           results.mutants - results.survivors->len, results.mutants,
                           (int)percent_of(&results), results.survivors->len, results.findings->len,
                           results.findings->len == 1 ? "" : "s");
}

void report_xml_json(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    Results results = read_results(store, &arena);
    if (!results.mutants)
        return;
    g_string_append_printf(out, "\"xml\": {\"mutants\": %zu, \"killed\": %zu, \"survivors\": [",
                           results.mutants, results.mutants - results.survivors->len);
    FOR_EACH(const StoreRequirement, mutant, results.survivors) {
        records_append_json_text(g_string_append(out, mutant_at ? "}, {\"key\": " : "{\"key\": "),
                                 mutant->key);
        records_append_json_text(g_string_append(out, ", \"mutant\": "), mutant->description);
        records_append_json_text(g_string_append(out, ", \"file\": "), mutant->file);
    }
    g_string_append(g_string_append(out, results.survivors->len ? "}" : ""), "], \"findings\": [");
    FOR_EACH(const StoreFinding, finding, results.findings) {
        records_append_json_text(g_string_append(out, finding_at ? "}, {\"kind\": " : "{\"kind\": "),
                                 finding->kind);
        records_append_json_text(g_string_append(out, ", \"message\": "), finding->message);
        records_append_json_text(g_string_append(out, ", \"detail\": "), finding->detail);
        records_append_json_text(g_string_append(out, ", \"file\": "), finding->file);
    }
    g_string_append(g_string_append(out, results.findings->len ? "}" : ""), "]}");
}
