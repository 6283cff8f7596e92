#include "report/mutants.h"
#include "report/pieces.h"
#include "report/report.h"
#include "report/tests.h"
#include "report/xml.h"

/* A section that has nothing to tell appends nothing. Its JSON is members of the one object. */
static const struct {
    void (*text)(Store *store, GString *out);
    void (*json)(Store *store, GString *out);
} sections[] = {
    {report_tests, report_tests_json},     {report_sql, report_sql_json}, {report_c, report_c_json},
    {report_mutants, report_mutants_json}, {report_xml, report_xml_json},
};

void report_summary(Store *store, GString *out)
{
    g_autoptr(GString) section = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        sections[i].text(store, g_string_truncate(section, 0));
        g_string_append(g_string_append(out, i && section->len ? "\n" : ""), section->str);
    }
}

void report_summary_json(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    StoreRun run = store_run(store, &arena);
    records_append_json_text(g_string_append(out, "{\"engine\": "), run.engine);
    report_append_seconds(g_string_append(out, ", \"seconds\": "), run.seconds);
    g_autoptr(GString) section = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        sections[i].json(store, g_string_truncate(section, 0));
        g_string_append(g_string_append(out, section->len ? ", " : ""), section->str);
    }
    g_string_append(out, "}\n");
}
