/* JUnit XML, with a suite for each file. */
#include "report/pieces.h"
#include "report/report.h"
#include "report/tests.h"

/* XML 1.0 has no way to write most control characters, so they are spelt as in a diff. */
static void append_text(GString *out, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        row_diff_append_name(g_string_append(safe, line > lines ? "\n" : ""), *line);
    g_autofree char *escaped = g_markup_escape_text(safe->str, -1);
    g_string_append(out, escaped);
}

static void append_attribute(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, " %s=\"", name);
    append_text(out, value);
    g_string_append_c(out, '"');
}

static const char *suite_of(const StoreTest *test)
{
    return test->file ? test->file : "dbassay";
}

static void open_suite(GString *out, const char *element, const char *name, const GPtrArray *tests)
{
    Tally tally = {0};
    double seconds = 0;
    FOR_EACH(const StoreTest, test, tests) {
        tally_add(&tally, test);
        seconds += test->cost;
    }
    append_attribute(g_string_append(out, element), "name", name);
    g_string_append_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"",
                           tally.all, tally.of[OUTCOME_FAILED],
                           tally_failures(&tally) - tally.of[OUTCOME_FAILED], tally.of[OUTCOME_SKIPPED]);
    report_append_seconds(out, seconds);
    g_string_append(out, "\">\n");
}

static void append_case(GString *out, const StoreTest *test)
{
    append_attribute(g_string_append(out, "    <testcase"), "name", test->name);
    append_attribute(out, "classname", suite_of(test));
    if (test->file) {
        append_attribute(out, "file", test->file);
        g_string_append_printf(out, " line=\"%d\"", test->line);
    }
    report_append_seconds(g_string_append(out, " time=\""), test->cost);
    if (test->outcome == OUTCOME_PASSED) {
        g_string_append(out, "\"/>\n");
        return;
    }
    const char *element = test->outcome == OUTCOME_FAILED    ? "failure"
                          : test->outcome == OUTCOME_SKIPPED ? "skipped"
                                                             : "error";
    const char *message = test->message ? test->message : outcome_name(test->outcome);
    g_autofree char *first_line = g_strndup(message, strcspn(message, "\n"));
    g_string_append_printf(out, "\">\n      <%s", element);
    append_attribute(out, "message", first_line);
    g_autoptr(GString) details = g_string_new(NULL);
    if (outcome_is_failure(test->outcome)) {
        append_attribute(out, "type", outcome_name(test->outcome));
        report_test_details(details, test);
    }
    append_text(g_string_append_c(out, '>'), details->str);
    g_string_append_printf(out, "</%s>\n    </testcase>\n", element);
}

void report_junit(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    GPtrArray *tests = arena_list(&arena), *suites = arena_list(&arena);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *recorded = store_tests(store, &arena);
    FOR_EACH(StoreTest, test, recorded) {
        if (test->is_fixture && !outcome_is_failure(test->outcome))
            continue;
        GPtrArray *suite = g_hash_table_lookup(by_name, suite_of(test));
        if (!suite) {
            g_hash_table_insert(by_name, (void *)suite_of(test), suite = arena_list(&arena));
            g_ptr_array_add(suites, suite);
        }
        g_ptr_array_add(suite, test);
        g_ptr_array_add(tests, test);
    }
    open_suite(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites", "dbassay", tests);
    FOR_EACH(const GPtrArray, suite, suites) {
        open_suite(out, "  <testsuite", suite_of(suite->pdata[0]), suite);
        FOR_EACH(const StoreTest, test, suite)
            append_case(out, test);
        g_string_append(out, "  </testsuite>\n");
    }
    g_string_append(out, "</testsuites>\n");
}
