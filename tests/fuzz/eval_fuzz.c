/* The first byte picks the dialect. Then come an expression, a line end, and the text of every column. */
#include "sql/eval.h"

static const SqlType number = {
    .kind = SQL_TYPE_INTEGER, .declared = "integer", .min = INT64_MIN, .max = INT64_MAX};
static const SqlType text = {.kind = SQL_TYPE_TEXT, .declared = "text"};

static const SqlScopeColumn columns[] = {
    {"i", &number, NULL},
    {"t", &text, NULL},
    {"n", &(const SqlType){.kind = SQL_TYPE_DECIMAL, .declared = "numeric"}, NULL},
    {"f", &(const SqlType){.kind = SQL_TYPE_FLOAT, .declared = "real"}, NULL},
    {"d", &(const SqlType){.kind = SQL_TYPE_DATE, .declared = "date"}, NULL},
    {"s", &(const SqlType){.kind = SQL_TYPE_TIMESTAMP, .declared = "timestamp"}, NULL},
    {"v", &(const SqlType){.kind = SQL_TYPE_INTERVAL, .declared = "interval"}, NULL},
    {"j", &(const SqlType){.kind = SQL_TYPE_JSON, .name = "jsonb"}, NULL},
    {"l", &(const SqlType){.kind = SQL_TYPE_ARRAY, .element = &text}, NULL},
    {"b", &(const SqlType){.kind = SQL_TYPE_BOOLEAN, .declared = "boolean"}, NULL},
    {"c", &(const SqlType){.kind = SQL_TYPE_TIME, .declared = "time", .precision = 6}, NULL},
    {"z", &(const SqlType){.kind = SQL_TYPE_TIMESTAMP, .declared = "timestamptz", .with_zone = true}, NULL},
    {"o", &(const SqlType){.kind = SQL_TYPE_TEXT, .declared = "char(4)", .length = 4, .padded = true}, NULL},
    {"e", &(const SqlType){.kind = SQL_TYPE_ENUM, .labels = (const char *[]){"1", "a"}, .label_count = 2},
     NULL},
    {"a", &(const SqlType){.kind = SQL_TYPE_ARRAY, .element = &number}, NULL},
    {"q", &(const SqlType){.kind = SQL_TYPE_RANGE, .element = &(const SqlType){.kind = SQL_TYPE_DATE}}, NULL},
    {"r", &(const SqlType){.kind = SQL_TYPE_RANGE, .element = &number}, NULL},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *start = (const char *)data + 1, *line_end = size > 1 ? memchr(start, '\n', size - 1) : NULL;
    if (!line_end)
        return 0;
    g_auto(Arena) arena = {0};
    SqlDialect dialect = (SqlDialect)(data[0] % (SQL_MYSQL + 1));
    SqlValue row[G_N_ELEMENTS(columns)], result;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (!sql_value_parse(columns[i].type, line_end + 1, size - 2 - (size_t)(line_end - start), &arena,
                             &row[i]))
            row[i] = sql_null();
    SqlExpr *expr =
        sql_parse_expr(dialect, arena_strndup(&arena, start, (size_t)(line_end - start)), &arena, NULL);
    if (expr) {
        sql_bind(expr, &(SqlScope){dialect, columns, G_N_ELEMENTS(columns)}, &arena);
        sql_eval(expr, &(SqlEvalContext){row, 0, &arena}, &result);
    }
    return 0;
}
