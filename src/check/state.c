#include "check/state.h"

#include "check/mask.h"
#include "check/match.h"
#include "check/row_diff.h"
#include "db/diff.h"

typedef struct {
    const SqlValue *before, *after;
} Actual;

/* By column: the value that it must have, or NULL. */
typedef struct {
    const CaseChange *written;
    const SqlValue **before, **after;
} Wanted;

/* The changes of one kind to one table. */
typedef struct {
    GPtrArray *actual, *wanted; /* Actual, Wanted */
    size_t count;
    const CaseChanges *expected; /* NULL if the case does not name the table */
    bool met;
} Group;

typedef struct {
    const DbTable *table;
    bool *masked; /* by column; NULL with no mask */
    bool ignored;
    Group groups[CASE_CHANGE_KINDS];
} TableChanges;

struct Changes {
    TableChanges *tables;
    size_t table_count;
    bool any;
    RowDiff *diff;
    Arena *arena;
};

static const SqlValue anything;
static const char *const verbs[] = {"inserted", "updated", "deleted"}, *const marks[] = {"+", "~", "-"};

static bool is_masked(const TableChanges *changes, size_t column)
{
    return changes->masked && changes->masked[column];
}

/* For a value that says which row is meant. No mask lets another row stand in for it. */
static bool is_masked_before(const TableChanges *changes, size_t column)
{
    return is_masked(changes, column) && !db_key_contains(db_table_primary_key(changes->table), (int)column);
}

static const SqlValue **by_column(const DbTable *table, const GPtrArray *row, Arena *arena, GError **error)
{
    const SqlValue **values = arena_new(arena, const SqlValue *, table->column_count);
    CASE_EACH(const CaseField, field, row) {
        const DbColumn *column = db_table_find(table, field->name, error);
        if (!column)
            return NULL;
        values[column->index] = field->any ? &anything : &field->value;
    }
    return values;
}

static bool expect_table(Changes *changes, const DbSchema *schema, const CaseTableChanges *expected,
                         GError **error)
{
    Arena *arena = changes->arena;
    const DbTable *table = db_schema_find(schema, expected->table, error);
    if (table && changes->tables[table->index].groups->expected)
        return error_set(error, ERROR_INPUT, "%s is named twice; keep one", table->label);
    for (int kind = 0; table && kind < CASE_CHANGE_KINDS; kind++) {
        Group *group = &changes->tables[table->index].groups[kind];
        group->expected = &expected->kinds[kind];
        if (changes->tables[table->index].ignored && group->expected->count > 0)
            return error_set(error, ERROR_INPUT,
                             "all of %s is masked, so this would not be checked; remove it or the mask",
                             table->label);
        group->wanted = arena_list(arena);
        CASE_EACH(const CaseChange, change, group->expected->rows) {
            Wanted wanted = {change, by_column(table, change->before, arena, error), NULL};
            if (!wanted.before || !(wanted.after = by_column(table, change->after, arena, error)))
                return false;
            g_ptr_array_add(group->wanted, arena_copy(arena, &wanted, sizeof wanted));
        }
    }
    return table != NULL;
}

Changes *changes_new(const DbSchema *schema, const CaseExpect *expect, const GPtrArray *mask,
                     bool masks_results, Arena *arena, GError **error)
{
    Changes *changes = arena_new(arena, Changes, 1);
    *changes = (Changes){arena_new(arena, TableChanges, schema->tables->len + 1), schema->tables->len,
                         expect->any_changes,
                         arena_own(arena, row_diff_new(ROWS_SHOWN), (GDestroyNotify)row_diff_free), arena};
    FOR_EACH(const char, name, mask)
        if (!(masks_results && !strchr(name, '.')) && !mask_check(name, schema, error))
            return NULL;
    FOR_EACH(const DbTable, table, schema->tables) {
        TableChanges *own = &changes->tables[table->index];
        own->table = table;
        own->masked = mask->len ? arena_new(arena, bool, table->column_count + 1) : NULL;
        own->ignored = mask->len && mask_columns(mask, table, own->masked) == table->column_count;
    }
    CASE_EACH(const CaseTableChanges, expected, expect->changes) {
        if (!expect_table(changes, schema, expected, error)) {
            g_prefix_error(error, "%s: ", expected->origin ? expected->origin : "changes");
            return NULL;
        }
    }
    return changes;
}

static const SqlValue *copy_row(const DbTable *table, const SqlValue *row, Arena *arena)
{
    SqlValue *copy = row ? arena_new(arena, SqlValue, table->column_count) : NULL;
    for (size_t i = 0; row && i < table->column_count; i++)
        copy[i] = sql_value_copy(&row[i], arena);
    return copy;
}

void changes_add(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data)
{
    Changes *changes = data;
    TableChanges *own = &changes->tables[table->index];
    bool shows = !before || !after;
    for (size_t i = 0; !shows && i < table->column_count; i++)
        shows = !is_masked(own, i) && !db_values_identical(&before[i], &after[i]);
    if (own->ignored || !shows)
        return;
    row_diff_add(table, before, after, changes->diff);
    Group *group = &own->groups[!before ? CASE_INSERTED : after ? CASE_UPDATED : CASE_DELETED];
    if (group->count++ >=
        (group->wanted && group->wanted->len ? MAX(ROWS_KEPT, group->wanted->len) : ROWS_RECORDED))
        return;
    if (!group->actual)
        group->actual = arena_list(changes->arena);
    Actual actual = {copy_row(table, before, changes->arena), copy_row(table, after, changes->arena)};
    g_ptr_array_add(group->actual, arena_copy(changes->arena, &actual, sizeof actual));
}

size_t changes_count(const Changes *changes)
{
    return row_diff_count(changes->diff);
}

const char *changes_diff(Changes *changes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    row_diff_take(changes->diff, "", text);
    return text->len ? arena_strdup(changes->arena, text->str) : NULL;
}

/* The value that a column should have had in the changed row, if it has another; else NULL. */
static const SqlValue *missed_value(const TableChanges *own, const Wanted *wanted, const Actual *actual,
                                    size_t i)
{
    const DbColumn *column = &own->table->columns[i];
    const SqlValue *value = actual->after ? wanted->after[i] : wanted->before[i];
    if ((actual->after ? is_masked(own, i) : is_masked_before(own, i)) || value == &anything)
        return NULL;
    if (value)
        return cell_matches(value, actual->after ? &actual->after[i] : &actual->before[i], &column->type)
                   ? NULL
                   : value;
    bool strays = actual->before && actual->after && !column->generated_text &&
                  !db_values_identical(&actual->before[i], &actual->after[i]);
    return strays ? &actual->before[i] : NULL;
}

/* In how many columns they differ, counting up to `enough`. An update of another row differs in all. */
static size_t distance(const TableChanges *own, const Wanted *wanted, const Actual *actual, size_t enough)
{
    size_t count = 0, width = own->table->column_count;
    for (size_t i = 0; i < width && count < enough; i++) {
        if (actual->before && actual->after && wanted->before[i] && wanted->before[i] != &anything &&
            !is_masked_before(own, i) &&
            !cell_matches(wanted->before[i], &actual->before[i], &own->table->columns[i].type))
            return width + 1;
        count += missed_value(own, wanted, actual, i) != NULL;
    }
    return count;
}

typedef struct {
    const TableChanges *own;
    const Group *group;
} Place;

static bool change_fits(size_t expected, size_t actual, const void *data)
{
    const Place *place = data;
    return distance(place->own, place->group->wanted->pdata[expected], place->group->actual->pdata[actual],
                    1) == 0;
}

/* Names the columns in which the nearest of the unexpected rows differs. */
static void append_near_miss(GString *why, const Place *place, const Wanted *wanted, const Pairing *pairing)
{
    const DbTable *table = place->own->table;
    const Actual *nearest = NULL;
    size_t least = MAX(table->column_count, 2);
    CASE_EACH(const Actual, actual, place->group->actual) {
        size_t own =
            pairing->of_actual[actual_at] == UNPAIRED ? distance(place->own, wanted, actual, least) : least;
        nearest = own < least ? actual : nearest;
        least = MIN(own, least);
    }
    for (size_t i = 0; nearest && i < table->column_count; i++) {
        const SqlValue *value = missed_value(place->own, wanted, nearest, i);
        if (!value)
            continue;
        row_diff_append_name(g_string_append(why, "      "), table->columns[i].name);
        row_diff_append_value(g_string_append(why, ": expected "), value);
        row_diff_append_value(g_string_append(why, ", got "),
                              nearest->after ? &nearest->after[i] : &nearest->before[i]);
        g_string_append_c(why, '\n');
    }
}

static void append_missing(GString *why, const Place *place, int kind, const Pairing *pairing)
{
    size_t count = 0;
    CASE_EACH(const Wanted, wanted, place->group->wanted) {
        if (pairing->of_expected[wanted_at] != UNPAIRED || ++count > ROWS_SHOWN)
            continue;
        if (count == 1) {
            row_diff_append_name(why, place->own->table->label);
            g_string_append_printf(why, ": expected, but not %s:\n", verbs[kind]);
        }
        g_string_append_printf(why, "  %s ", marks[kind]);
        append_fields(why, wanted->written->before);
        append_fields(g_string_append(why, kind == CASE_UPDATED ? ": set " : ""), wanted->written->after);
        append_near_miss(g_string_append_c(why, '\n'), place, wanted, pairing);
    }
    append_rest(why, count);
}

static void append_unexpected(GString *why, const Place *place, int kind, const Pairing *pairing)
{
    g_autoptr(RowDiff) diff = row_diff_new(ROWS_SHOWN);
    size_t count = place->group->count - pairing->actual_count;
    CASE_EACH(const Actual, actual, place->group->actual)
        if (pairing->of_actual[actual_at] == UNPAIRED && ++count && row_diff_count(diff) < ROWS_SHOWN)
            row_diff_add(place->own->table, actual->before, actual->after, diff);
    g_autoptr(GString) rows = g_string_new(NULL);
    row_diff_take(diff, "", rows);
    if (!rows->len)
        return;
    row_diff_append_name(why, place->own->table->label);
    g_string_append_printf(why, ": %s, but not expected:%s", verbs[kind],
                           rows->str + strcspn(rows->str, "\n"));
    append_rest(why, count);
}

static bool check_group(const Changes *changes, const TableChanges *own, int kind, GString *why)
{
    const Group *group = &own->groups[kind];
    int64_t wanted = group->expected ? group->expected->count : changes->any ? CASE_ANY : 0;
    if (group->expected && group->expected->rows)
        wanted = group->expected->rows->len;
    if (own->ignored || wanted == CASE_ANY || (wanted == 0 && group->count == 0))
        return true;
    if (wanted && !group->expected->rows) {
        if ((size_t)wanted == group->count)
            return true;
        row_diff_append_name(why, own->table->label);
        g_string_append_printf(why, ": expected %zu %s, got %zu\n", (size_t)wanted, verbs[kind],
                               group->count);
        return false;
    }
    Place place = {own, group};
    Pairing pairing = {(size_t)wanted, case_list(group->actual)->len, change_fits, &place, NULL, NULL};
    if (pair_rows(&pairing, changes->arena) && (size_t)wanted == group->count)
        return true;
    append_missing(why, &place, kind, &pairing);
    append_unexpected(why, &place, kind, &pairing);
    return false;
}

bool changes_check(Changes *changes, GString *why)
{
    bool all = true;
    for (TableChanges *own = changes->tables; own < changes->tables + changes->table_count; own++)
        for (int kind = 0; kind < CASE_CHANGE_KINDS; kind++)
            all &= own->groups[kind].met = check_group(changes, own, kind, why);
    return all;
}

static bool is_random(const DbColumn *column)
{
    return column->default_text && g_regex_match_simple("(rand|uuid)\\w*\\(", column->default_text,
                                                        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static CaseChange *record_change(const TableChanges *own, const Actual *actual, int64_t since, Arena *arena)
{
    const DbKey *key = db_table_primary_key(own->table);
    for (size_t i = 0; key && i < own->table->column_count; i++)
        if (is_masked(own, i) && db_key_contains(key, (int)i))
            key = NULL; /* the other columns must tell the row */
    CaseChange change = {actual->before ? arena_list(arena) : NULL, actual->after ? arena_list(arena) : NULL};
    for (size_t i = 0; i < own->table->column_count; i++) {
        const char *name = own->table->columns[i].name;
        if (is_masked(own, i))
            continue;
        if (actual->before && (!actual->after || !key || db_key_contains(key, (int)i)))
            cell_record(change.before, name, &actual->before[i], false, since, arena);
        if (actual->after && (!actual->before || !db_values_identical(&actual->before[i], &actual->after[i])))
            cell_record(change.after, name, &actual->after[i],
                        !actual->before && is_random(&own->table->columns[i]), since, arena);
    }
    return arena_copy(arena, &change, sizeof change);
}

void changes_record(const Changes *changes, bool keeps_met, int64_t since, CaseExpect *seen, Arena *arena)
{
    seen->changes = arena_list(arena);
    seen->any_changes = keeps_met && changes->any;
    for (const TableChanges *own = changes->tables; own < changes->tables + changes->table_count; own++) {
        CaseTableChanges table = {.table = arena_strdup(arena, own->table->label)};
        bool tells = seen->any_changes && own->groups->expected;
        for (int kind = 0; kind < CASE_CHANGE_KINDS; kind++) {
            const Group *group = &own->groups[kind];
            CaseChanges *recorded = &table.kinds[kind];
            bool counts = keeps_met && group->expected && !group->expected->rows && group->expected->count;
            if (keeps_met && group->met) {
                *recorded = group->expected ? *group->expected : (CaseChanges){0};
            } else if ((recorded->count = (int64_t)group->count) && group->count <= ROWS_RECORDED &&
                       !counts) {
                recorded->rows = arena_list(arena);
                CASE_EACH(const Actual, actual, group->actual)
                    g_ptr_array_add(recorded->rows, record_change(own, actual, since, arena));
            }
            tells |= recorded->count != 0;
        }
        if (tells)
            g_ptr_array_add(seen->changes, arena_copy(arena, &table, sizeof table));
    }
}
