#include "fuzz.h"

#include "cases/accept.h"

/* What can be read can be saved and read again, bound, and edited. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_auto(Arena) arena = {0};
    GPtrArray *cases = arena_list(&arena), *acceptances = arena_list(&arena);
    if (!cases_parse(text, "cases.yaml", cases, &arena, NULL))
        return 0;
    g_autofree char *saved = cases_format(cases);
    cases_parse(saved, "saved.yaml", arena_list(&arena), &arena, NULL);
    CaseExpect seen = {.exit = 1, .out.equals = "a\nb\n", .refused = true};
    FOR_EACH(const Case, test, cases) {
        g_free(test->sql ? case_bind((SqlDialect)(size % 4), test->sql, test->params, NULL) : NULL);
        CaseAcceptance acceptance = {test, &seen,
                                     CASE_CHANGES | (test->sql ? CASE_ERROR : CASE_EXIT | CASE_STDOUT)};
        g_ptr_array_add(acceptances, arena_copy(&arena, &acceptance, sizeof acceptance));
    }
    g_free(cases_accept_text(text, "cases.yaml", acceptances, NULL));
    return 0;
}
