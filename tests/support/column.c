#include "support/column.h"

#include "base/random.h"
#include "sql/format.h"
#include "support/test.h"

const SqlType column_text = {.kind = SQL_TYPE_TEXT, .name = "text", .declared = "text"};
const SqlType column_int = {SQL_TYPE_INTEGER, "int4", "integer", .min = INT32_MIN, .max = INT32_MAX};
const SqlType column_bigint = {.kind = SQL_TYPE_INTEGER, .name = "int8", .declared = "bigint"};
const SqlType column_money = {SQL_TYPE_DECIMAL, "numeric", "numeric(10,2)", .precision = 10, .scale = 2};
const SqlType column_bool = {.kind = SQL_TYPE_BOOLEAN, .name = "bool", .declared = "boolean"};
const SqlType column_date = {.kind = SQL_TYPE_DATE, .name = "date", .declared = "date"};
const SqlType column_timestamp = {SQL_TYPE_TIMESTAMP, "timestamp", "timestamp", .precision = 6};
const SqlType column_json = {.kind = SQL_TYPE_JSON, .name = "jsonb", .declared = "jsonb"};

Column *column_new(Arena *arena, const char *table, const char *name, const SqlType *type)
{
    Column *column = arena_new(arena, Column, 1);
    column->arena = arena;
    column->column = (DbColumn){.name = name, .type = *type};
    column->table = (DbTable){.name = table,
                              .label = table,
                              .columns = &column->column,
                              .column_count = 1,
                              .checks = arena_list(arena)};
    column->domain = sql_domain_of(&column->column.type, arena);
    column->spec = (DrawerSpec){.dialect = SQL_POSTGRES,
                                .table = &column->table,
                                .column = &column->column,
                                .domain = &column->domain,
                                .now = COLUMN_NOW,
                                .seed = random_stream(1, name),
                                .rows = 100};
    return column;
}

void column_set_default(Column *column, const char *sql)
{
    column->column.default_expr = sql_parse_expr(SQL_POSTGRES, sql, column->arena, NULL);
    assert_non_null(column->column.default_expr);
}

ColumnSettings *column_settings(Column *column)
{
    ColumnSettings *settings = arena_new(column->arena, ColumnSettings, 1);
    *settings = (ColumnSettings){.origin = "dbassay.yaml:3", .null_rate = -1, .exponent = 1};
    column->spec.settings = settings;
    return settings;
}

const Drawer *column_drawer(Column *column)
{
    g_autoptr(GError) error = NULL;
    if (!column->drawer)
        column->drawer = drawer_new(&column->spec, column->arena, &error);
    assert_no_error(error);
    return column->drawer;
}

SqlValue column_draw(Column *column, uint64_t row)
{
    SqlValue value;
    const Drawer *drawer = column_drawer(column);
    drawer->draw(drawer, &(Draw){random_at(column->spec.seed, row), random_at(7, row), column->arena},
                 &value);
    return value;
}

/* Every index gets the same bits, which is the hardest case for distinctness. */
SqlValue column_nth(Column *column, uint64_t index)
{
    SqlValue value;
    const Drawer *drawer = column_drawer(column);
    drawer->nth(drawer, index, &(Draw){column->spec.seed, random_at(7, 0), column->arena}, &value);
    return value;
}

const char *column_show(const Column *column, SqlValue value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    sql_append_display(text, &value);
    return arena_strdup(column->arena, text->str);
}

/* Returns 1 for a value outside the domain, which an inexact drawer may give. */
static int check_value(const Column *column, SqlValue value)
{
    for (size_t i = 0; value.plain && i < value.length; i++)
        if (!g_ascii_isprint(value.bytes[i]) || strchr("\"'\\,", value.bytes[i]))
            fail_msg("%s: %s is not plain", column->column.name, column_show(column, value));
    bool inside = value.kind != SQL_NULL && sql_domain_contains(&column->domain, &value);
    if (!inside && column->drawer->exact)
        fail_msg("%s: %s is outside the domain", column->column.name, column_show(column, value));
    return !inside;
}

void column_check(Column *column, uint64_t count)
{
    uint64_t misses = 0, capacity = column_drawer(column)->capacity;
    for (uint64_t row = 0; row < count; row++)
        misses += (uint64_t)check_value(column, column_draw(column, row));
    assert_true(misses <= count / 4);
    if (!column->spec.distinct)
        return;
    assert_true(capacity >= 1 && capacity <= INT64_MAX);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint64_t i = 0; i < MIN(3 * count, capacity); i++) {
        uint64_t index = i;
        if (capacity > 3 * count && i >= count)
            index = i < 2 * count ? count + random_permute(1, i - count, capacity - 2 * count)
                                  : capacity - 3 * count + i;
        SqlValue value = column_nth(column, index);
        check_value(column, value);
        const char *text = column_show(column, value);
        if (!g_hash_table_add(seen, g_strchomp(g_ascii_strdown(text, -1))) && column->drawer->exact)
            fail_msg("%s: %s is repeated", column->column.name, text);
    }
}

double column_share(Column *column, const char *text)
{
    enum { DRAWS = 4000 };
    int count = 0;
    for (uint64_t row = 0; row < DRAWS; row++)
        count += g_str_equal(column_show(column, column_draw(column, row)), text);
    return (double)count / DRAWS;
}
