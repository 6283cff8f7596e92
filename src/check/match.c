#include "check/match.h"

#include "check/row_diff.h"
#include "db/diff.h"

#include <float.h>

static size_t unpadded_length(const SqlValue *text)
{
    size_t length = text->length;
    while (length && text->bytes[length - 1] == ' ')
        length--;
    return length;
}

static bool text_matches(SqlValue expected, SqlValue actual, const SqlType *type, Arena *arena)
{
    if (type && type->kind == SQL_TYPE_JSON && json_texts_equal(&expected, &actual, NULL))
        return true;
    if (type && type->kind == SQL_TYPE_UUID &&
        !sql_value_parse(type, expected.bytes, expected.length, arena, &expected))
        return false;
    if (type && type->padded && actual.kind == SQL_TEXT) {
        expected.length = (uint32_t)unpadded_length(&expected);
        actual.length = (uint32_t)unpadded_length(&actual);
    }
    expected.kind = actual.kind;
    return db_values_identical(&expected, &actual);
}

static bool is_number(const SqlValue *value)
{
    return (value->kind >= SQL_BOOL && value->kind <= SQL_REAL) || value->kind == SQL_NUMBER;
}

bool cell_matches(const SqlValue *expected, const SqlValue *actual, const SqlType *type)
{
    static const SqlTypeKind types[] = {
        [SQL_BOOL] = SQL_TYPE_BOOLEAN,        [SQL_INT] = SQL_TYPE_DECIMAL,
        [SQL_DECIMAL] = SQL_TYPE_DECIMAL,     [SQL_REAL] = SQL_TYPE_FLOAT,
        [SQL_DATE] = SQL_TYPE_DATE,           [SQL_TIME] = SQL_TYPE_TIME,
        [SQL_TIMESTAMP] = SQL_TYPE_TIMESTAMP, [SQL_INTERVAL] = SQL_TYPE_INTERVAL,
        [SQL_NUMBER] = SQL_TYPE_DECIMAL};
    if (expected->kind == SQL_NULL || actual->kind == SQL_NULL)
        return expected->kind == actual->kind;
    if (db_values_identical(expected, actual))
        return true;
    g_auto(Arena) arena = {0};
    SqlValue value = *expected;
    bool wants_text = actual->kind == SQL_TEXT || actual->kind == SQL_BLOB;
    if (wants_text || !is_number(&value) || !is_number(actual)) {
        value = sql_has_bytes(&value) ? value : sql_text(case_value_text(&value, &arena));
        if (wants_text)
            return text_matches(value, *actual, type, &arena);
        if (!sql_value_parse(&(SqlType){.kind = types[actual->kind]}, value.bytes, value.length, &arena,
                             &value))
            return false;
    }
    if (actual->kind == SQL_REAL)
        value = sql_real(sql_value_to_real(&value));
    /* MySQL gives a FLOAT's 0.1 as 0.10000000149011612. */
    if (is_number(actual) && type && type->kind == SQL_TYPE_FLOAT && type->precision == FLT_MANT_DIG &&
        (float)sql_value_to_real(&value) == (float)sql_value_to_real(actual))
        return true;
    return sql_value_compare(&value, actual) == 0;
}

static bool is_recent(SqlValue value, int64_t since)
{
    enum {
        SLACK = 2 * SQL_SECOND,
        DATE_LENGTH = 10,
        LONGEST = 40,
        ZONE_STEP = SQL_SECOND * 15 * 60,
        ZONES = 14 * 4
    };
    int64_t now = g_get_real_time();
    if (value.kind == SQL_INT || value.kind == SQL_REAL) {
        double seconds = sql_value_to_real(&value);
        for (int64_t unit = SQL_SECOND; unit >= 1; unit /= 1000)
            if (seconds * (double)unit > (double)(since - SLACK) &&
                seconds * (double)unit < (double)(now + SLACK))
                return true;
    }
    g_auto(Arena) arena = {0};
    SqlType type = {.kind = value.length == DATE_LENGTH ? SQL_TYPE_DATE : SQL_TYPE_TIMESTAMP};
    if (value.kind == SQL_TEXT &&
        (value.length > LONGEST || !sql_value_parse(&type, value.bytes, value.length, &arena, &value)))
        return false;
    if (value.kind != SQL_DATE && value.kind != SQL_TIMESTAMP)
        return false;
    /* The application or its server may be in any time zone. */
    for (int64_t zone = -ZONES; value.kind == SQL_TIMESTAMP && zone <= ZONES; zone++)
        if (value.integer + zone * ZONE_STEP > since - SLACK &&
            value.integer + zone * ZONE_STEP < now + SLACK)
            return true;
    if (value.kind == SQL_TIMESTAMP)
        return false;
    g_autoptr(GDateTime) local = g_date_time_new_now_local();
    int64_t start = value.integer * SQL_DAY, end = start + SQL_DAY;
    int64_t offset = g_date_time_get_utc_offset(local);
    return (end > since - SLACK && start < now + SLACK) ||
           (end - offset > since - SLACK && start - offset < now + SLACK);
}

void cell_record(GPtrArray *row, const char *name, const SqlValue *value, bool unsteady, int64_t since,
                 Arena *arena)
{
    bool any = (unsteady && value->kind != SQL_NULL) || is_recent(*value, since);
    case_add_field(row, name, any ? sql_text("any") : *value, arena);
    ((CaseField *)row->pdata[row->len - 1])->any = any;
}

/* Searches breadth first for a chain of rows that can each take the next one's partner. */
static bool make_room(Pairing *pairing, int row)
{
    g_autofree int *queue = g_new(int, pairing->expected_count + 1);
    g_autofree int *reached_from = g_new0(int, pairing->actual_count + 1); /* the expected row, plus 1 */
    size_t length = 0;
    queue[length++] = row;
    for (size_t next = 0; next < length; next++) {
        for (int actual = 0; actual < (int)pairing->actual_count; actual++) {
            if (reached_from[actual] || !pairing->fits((size_t)queue[next], (size_t)actual, pairing->data))
                continue;
            reached_from[actual] = queue[next] + 1;
            if (pairing->of_actual[actual] != UNPAIRED) {
                queue[length++] = pairing->of_actual[actual];
                continue;
            }
            while (actual != UNPAIRED) {
                int expected = reached_from[actual] - 1, freed = pairing->of_expected[expected];
                pairing->of_expected[expected] = actual;
                pairing->of_actual[actual] = expected;
                actual = freed;
            }
            return true;
        }
    }
    return false;
}

static int *unpaired(size_t count, Arena *arena)
{
    return memset(arena_new(arena, int, count + 1), UNPAIRED, count * sizeof(int));
}

bool pair_rows(Pairing *pairing, Arena *arena)
{
    /* Once a row has no partner the verdict is known, and the rest only improves the message. */
    enum { SPARE_TRIES = 10000000 };
    size_t count = pairing->actual_count, start = 0, spent = 0;
    pairing->of_expected = unpaired(pairing->expected_count, arena);
    pairing->of_actual = unpaired(count, arena);
    bool all = true;
    for (size_t row = 0; row < pairing->expected_count; row++) {
        size_t tries = all || spent < SPARE_TRIES ? count : MIN(count, ROWS_SHOWN);
        for (size_t i = 0; i < tries && pairing->of_expected[row] == UNPAIRED; i++, spent += !all) {
            size_t actual = (start + i) % count;
            if (pairing->of_actual[actual] == UNPAIRED && pairing->fits(row, actual, pairing->data)) {
                pairing->of_expected[row] = (int)actual;
                pairing->of_actual[actual] = (int)row;
                start = actual + 1;
            }
        }
        all = all && (pairing->of_expected[row] != UNPAIRED || make_room(pairing, (int)row));
    }
    return all && pairing->expected_count == count;
}

void append_fields(GString *out, const GPtrArray *row)
{
    CASE_EACH(const CaseField, field, row) {
        row_diff_append_name(g_string_append(out, field_at ? ", " : ""), field->name ? field->name : "");
        g_string_append(out, field->name ? "=" : "");
        if (field->any)
            g_string_append(out, "any");
        else
            row_diff_append_value(out, &field->value);
    }
}

void append_rest(GString *out, size_t count)
{
    if (count > ROWS_SHOWN)
        g_string_append_printf(out, "  ... and %zu more\n", count - ROWS_SHOWN);
}
