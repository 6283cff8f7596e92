/* A matrix, "||" and an order; or JUnit XML, "||" and an LCOV tracefile; or SQL that a test ran. */
#include "fuzz.h"

#include "regress/matrix.h"
#include "regress/reach.h"
#include "regress/regress.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_auto(Arena) arena = {0};
    GPtrArray *mentions = arena_list(&arena);
    StoreMention trigger = {MENTION_TRIGGER, "t", text};
    g_ptr_array_add(mentions, &trigger);
    Reacher reacher = reacher_new(size % 2 ? SQL_SQLITE : SQL_POSTGRES, mentions, &arena);
    reach_of(&reacher, text, strlen(text));

    g_autoptr(Import) import = import_new();
    char *second = fuzz_split(text);
    g_autofree char *order_path = fuzz_file("order.txt", second, strlen(second));
    size_t matrix_size = MIN(strlen(text), size);
    import_junit(import, text, NULL);
    import_lcov(import, second, "test.info", NULL);

    FILE *file = matrix_size ? fmemopen((void *)data, matrix_size, "r") : NULL;
    if (!file)
        return 0;
    g_autoptr(Matrix) matrix = matrix_parse(file, "matrix", NULL);
    fclose(file);
    if (!matrix)
        return 0;
    g_autoptr(GArray) given = matrix_read_order(matrix, order_path, NULL);
    if (given)
        regress_score(&matrix->problem, given);
    Strategy strategy = {.method = size % 5, .seconds = 0.01};
    g_autoptr(GArray) tests = regress_reduce(&matrix->problem, &strategy).tests;
    g_autoptr(GArray) order = regress_prioritize(&matrix->problem, &strategy, (double)(size % 3));
    g_assert(regress_score(&matrix->problem, tests).covered == matrix->problem.coverers.count);
    g_assert(size % 3 || order->len == matrix->names->len);
    return 0;
}
