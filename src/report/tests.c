#include "report/tests.h"

#include "report/pieces.h"

enum { SLOWEST_SHOWN = 3 };

void tally_add(Tally *tally, const StoreTest *test)
{
    bool counts = !test->is_fixture || outcome_is_failure(test->outcome);
    tally->of[test->outcome] += counts;
    tally->all += counts;
}

size_t tally_failures(const Tally *tally)
{
    return tally->all - tally->of[OUTCOME_PASSED] - tally->of[OUTCOME_SKIPPED];
}

void tally_append(GString *out, const Tally *tally)
{
    for (Outcome outcome = 0; outcome <= OUTCOME_SKIPPED; outcome++)
        if (outcome == OUTCOME_PASSED || tally->of[outcome])
            g_string_append_printf(out, "%s%zu %s", outcome ? ", " : "", tally->of[outcome],
                                   outcome_name(outcome));
}

void tally_append_json(GString *out, const Tally *tally)
{
    for (Outcome outcome = 0; outcome <= OUTCOME_SKIPPED; outcome++) {
        g_autofree char *key = g_strdelimit(g_strdup(outcome_name(outcome)), " ", '_');
        g_string_append_printf(out, "%s\"%s\": %zu", outcome ? ", " : "", key, tally->of[outcome]);
    }
}

void report_test_heading(GString *out, const StoreTest *test)
{
    g_autofree char *outcome = g_ascii_strup(outcome_name(test->outcome), -1);
    row_diff_append_name(g_string_append_c(g_string_append(out, outcome), ' '), test->name);
    if (test->file) {
        row_diff_append_name(g_string_append(out, " ("), test->file);
        g_string_append_printf(out, test->line ? ":%d)" : ")", test->line);
    }
    g_string_append_c(out, '\n');
}

void report_test_details(GString *out, const StoreTest *test)
{
    report_append_lines(out, "  ", test->message, true);
    g_string_append(out, test->diff ? "  all that it changed:\n" : "");
    report_append_lines(out, "    ", test->diff, true);
}

void report_test_json(GString *out, const StoreTest *test)
{
    records_append_json_text(g_string_append(out, "{\"name\": "), test->name);
    records_append_json_text(g_string_append(out, ", \"file\": "), test->file);
    g_string_append_printf(out, ", \"line\": %d, \"outcome\": \"%s\"", test->line,
                           outcome_name(test->outcome));
    report_append_seconds(g_string_append(out, ", \"seconds\": "), test->cost);
    records_append_json_text(g_string_append(out, ", \"message\": "), test->message);
    records_append_json_text(g_string_append(out, ", \"diff\": "), test->diff);
    g_string_append_c(out, '}');
}

static int slower_first(const void *left, const void *right)
{
    const StoreTest *a = *(const StoreTest *const *)left, *b = *(const StoreTest *const *)right;
    return (a->cost < b->cost) - (a->cost > b->cost);
}

void report_tests(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    GPtrArray *tests = store_tests(store, &arena);
    Tally tally = {0};
    FOR_EACH(const StoreTest, test, tests) {
        tally_add(&tally, test);
        if (!outcome_is_failure(test->outcome))
            continue;
        report_test_heading(out, test);
        report_test_details(out, test);
        g_string_append_c(out, '\n');
    }
    tally_append(g_string_append(out, "Tests: "), &tally);
    g_string_append_c(out, '\n');
    g_ptr_array_sort(tests, slower_first);
    for (guint i = 0; tests->len > SLOWEST_SHOWN && i < SLOWEST_SHOWN; i++) {
        const StoreTest *test = tests->pdata[i];
        g_string_append_printf(out, "  %-8s %7.3f s  ", i ? "" : "slowest:", test->cost);
        report_append_line(out, test->name, true);
    }
}

void report_tests_json(Store *store, GString *out)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *tests = store_tests(store, &arena);
    Tally tally = {0};
    g_string_append(out, "\"tests\": [");
    FOR_EACH(const StoreTest, test, tests) {
        size_t before = tally.all;
        tally_add(&tally, test);
        if (tally.all > before)
            report_test_json(g_string_append(out, before ? ", " : ""), test);
    }
    tally_append_json(g_string_append(out, "], "), &tally);
}
