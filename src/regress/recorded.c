#include "regress/matrix.h"

#include <math.h>

static void add_kind(const SqlValue *row, void *kinds)
{
    g_ptr_array_add(kinds, g_strdup(row->bytes));
}

static GStrv kinds_of(Store *store)
{
    GPtrArray *kinds = g_ptr_array_new();
    store_read(store, "SELECT DISTINCT kind FROM requirement ORDER BY 1", NULL, 0, add_kind, kinds);
    g_ptr_array_add(kinds, NULL);
    return (GStrv)g_ptr_array_free(kinds, FALSE);
}

/* A flag for each requirement, by id. */
static bool *flag_kinds(Store *store, const GPtrArray *kinds, Arena *arena, GError **error)
{
    const GPtrArray *requirements = store_requirements(store, arena);
    bool *counts = arena_new(arena, bool, requirements->len + 1);
    FOR_EACH(const char, kind, kinds) {
        bool found = false;
        FOR_EACH(const StoreRequirement, requirement, requirements)
            if (g_ascii_strcasecmp(requirement->kind, kind) == 0)
                found = counts[requirement_at + 1] = true;
        if (!found) {
            g_auto(GStrv) known = kinds_of(store);
            g_autofree char *list = g_strjoinv(", ", known);
            error_set(error, ERROR_INPUT, "--requirements: the run has none of kind \"%s\"; it has %s", kind,
                      *list ? list : "none at all");
            return NULL;
        }
    }
    return counts;
}

Matrix *matrix_of_run(Store *store, const bool *wanted, const GPtrArray *kinds, GError **error)
{
    g_auto(Arena) arena = {0};
    const bool *counts = NULL;
    if (kinds->len && !(counts = flag_kinds(store, kinds, &arena, error)))
        return NULL;
    g_autoptr(Matrix) matrix = matrix_new();
    const GPtrArray *tests = store_tests(store, &arena);
    FOR_EACH(const StoreTest, test, tests) {
        if (test->is_fixture || (wanted && !wanted[test_at + 1]))
            continue;
        g_autoptr(GArray) ids = store_coverage(store, test->id);
        g_autofree uint64_t *keys = g_new(uint64_t, ids->len + 1);
        size_t count = 0;
        for (guint i = 0; i < ids->len && test->outcome != OUTCOME_SKIPPED; i++)
            if (!counts || counts[list_at(ids, i)])
                keys[count++] = list_at(ids, i);
        matrix_add(matrix, test->name, test->cost > 0 ? round(test->cost * 1e6) / 1e6 : 0, keys, count);
    }
    return store_check(store, error) ? g_steal_pointer(&matrix) : NULL;
}
