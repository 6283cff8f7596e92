#include "check/match.h"
#include "check/output.h"

void result_rows_add(DbCursor *cursor, void *data)
{
    ResultRows *result = data;
    if (result->count++ >= ROWS_KEPT)
        return;
    if (!result->rows)
        result->rows = arena_list(result->arena);
    GPtrArray *row = arena_list(result->arena);
    for (size_t i = 0; i < cursor->count; i++)
        case_add_field(row, cursor->name(cursor, i), cursor->row[i], result->arena);
    g_ptr_array_add(result->rows, row);
}

static bool is_masked(const GPtrArray *mask, const char *column)
{
    CASE_EACH(const char, name, mask)
        if (g_ascii_strcasecmp(name, column) == 0)
            return true;
    return false;
}

static const CaseField *find_column(const GPtrArray *row, const char *name)
{
    const CaseField *found = NULL;
    CASE_EACH(const CaseField, field, row)
        if (g_str_equal(field->name, name) || (!found && g_ascii_strcasecmp(field->name, name) == 0))
            found = field;
    return found;
}

typedef struct {
    const GPtrArray *expected, *actual, *mask;
} Comparison;

static bool row_fits(size_t expected, size_t actual, const void *data)
{
    const Comparison *comparison = data;
    const GPtrArray *wanted = comparison->expected->pdata[expected], *row = comparison->actual->pdata[actual];
    CASE_EACH(const CaseField, field, wanted) {
        const CaseField *cell = field->name               ? find_column(row, field->name)
                                : wanted->len == row->len ? row->pdata[field_at]
                                                          : NULL;
        if (!cell || !(field->any || is_masked(comparison->mask, cell->name) ||
                       cell_matches(&field->value, &cell->value, NULL)))
            return false;
    }
    return true;
}

static void append_unpaired(GString *why, const char *mark, const GPtrArray *rows, const int *partners)
{
    size_t count = 0;
    CASE_EACH(const GPtrArray, row, rows) {
        if (partners[row_at] == UNPAIRED && ++count <= ROWS_SHOWN) {
            append_fields(g_string_append(why, mark), row);
            g_string_append_c(why, '\n');
        }
    }
    append_rest(why, count);
}

bool check_rows(const CaseExpect *expect, const ResultRows *result, bool ordered, const GPtrArray *mask,
                GString *why)
{
    if (!expect->rows && !expect->counts_rows)
        return true;
    size_t wanted = expect->rows ? expect->rows->len : (size_t)expect->row_count;
    if (wanted != result->count)
        g_string_append_printf(why, "rows: expected %zu, got %zu\n", wanted, result->count);
    if (!expect->rows)
        return wanted == result->count;
    Comparison comparison = {expect->rows, case_list(result->rows), mask};
    Pairing pairing = {wanted, comparison.actual->len, row_fits, &comparison, NULL, NULL};
    if (!pair_rows(&pairing, result->arena)) {
        g_string_append(why, "the result differs (- expected, + actual):\n");
        append_unpaired(why, "  - ", expect->rows, pairing.of_expected);
        append_unpaired(why, "  + ", result->rows, pairing.of_actual);
        return false;
    }
    for (size_t i = 0; ordered && i < wanted; i++) {
        if (row_fits(i, i, &comparison))
            continue;
        g_string_append_printf(
            why, "the rows come in another order, from row %zu (- expected, + actual):\n  - ", i + 1);
        append_fields(why, expect->rows->pdata[i]);
        append_fields(g_string_append(why, "\n  + "), comparison.actual->pdata[i]);
        g_string_append_c(why, '\n');
        return false;
    }
    return wanted == result->count;
}

void result_rows_record(const ResultRows *result, const GPtrArray *mask, int64_t since, CaseExpect *seen,
                        Arena *arena)
{
    seen->row_count = (int64_t)result->count;
    seen->counts_rows = result->count > ROWS_RECORDED;
    if (seen->counts_rows)
        return;
    seen->rows = arena_list(arena);
    CASE_EACH(const GPtrArray, row, result->rows) {
        bool named = true;
        CASE_EACH(const CaseField, field, row)
            named &= find_column(row, field->name) == field;
        GPtrArray *copy = arena_list(arena);
        CASE_EACH(const CaseField, field, row)
            if (!named || !is_masked(mask, field->name))
                cell_record(copy, named ? field->name : NULL, &field->value, is_masked(mask, field->name),
                            since, arena);
        g_ptr_array_add(seen->rows, copy);
    }
}
