/* Turns the bounds of RANGE and LIST partitions into a check. HASH and KEY partitions take any row. */
#include "db/mysql/catalog.h"
#include "sql/format.h"
#include "sql/lexer.h"

/* Splits at the commas outside parentheses. */
static GPtrArray *split_list(const char *text, Arena *arena)
{
    GPtrArray *items = arena_list(arena);
    SqlLexer lexer = sql_lexer(SQL_MYSQL, text, strlen(text));
    int depth = 0;
    for (const char *start = text;;) {
        SqlToken token = sql_lex(&lexer);
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
        if (token.kind == SQL_TOKEN_END || (depth == 0 && sql_token_is(token, ","))) {
            g_ptr_array_add(items, g_strstrip(arena_strndup(arena, start, (size_t)(token.start - start))));
            start = lexer.at;
        }
        if (token.kind == SQL_TOKEN_END)
            return items;
    }
}

/* The usual functions of a date only grow, so their bound is one on the column, which narrows its values. */
static const char *below(const char *expression, const char *bound, Arena *arena)
{
    enum { DAYS_TO_1970 = 719528 };
    g_autoptr(GRegex) call =
        g_regex_new("^(year|to_days|to_seconds|unix_timestamp)\\((`[^`]+`)\\)$", 0, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(call, expression, 0);
    int64_t number;
    if (!parts[1] || !g_ascii_string_to_signed(bound, 10, 1, 3652424 * INT64_C(86400), &number, NULL))
        return arena_printf(arena, "%s < %s", expression, bound);
    int64_t seconds = number;
    if (g_str_equal(parts[1], "year"))
        seconds = sql_days_from_civil((SqlCivilDate){(int)MIN(number, 9999), 1, 1}) * 86400;
    else if (g_str_equal(parts[1], "to_days"))
        seconds = (MIN(number, 3652424) - DAYS_TO_1970) * 86400;
    else if (g_str_equal(parts[1], "to_seconds"))
        seconds = number - DAYS_TO_1970 * INT64_C(86400);
    SqlValue moment = seconds % 86400 ? sql_counted(SQL_TIMESTAMP, seconds * SQL_SECOND)
                                      : sql_counted(SQL_DATE, seconds / 86400);
    char text[SQL_SCALAR_ROOM];
    *sql_write_scalar(text, &moment) = '\0';
    return arena_printf(arena, "%s < '%s'", parts[2], text);
}

/* The row comes before the last partition's bound, column by column from `at`. NULL if any row does. */
static const char *range_check(const GPtrArray *columns, const GPtrArray *bounds, guint at, Arena *arena)
{
    const char *column = columns->pdata[at], *bound = bounds->pdata[at];
    if (g_str_equal(bound, "MAXVALUE"))
        return NULL;
    if (at + 1 == MIN(columns->len, bounds->len))
        return below(column, bound, arena);
    const char *rest = range_check(columns, bounds, at + 1, arena);
    return rest ? arena_printf(arena, "%s < %s OR %s = %s AND (%s)", column, bound, column, bound, rest)
                : arena_printf(arena, "%s <= %s", column, bound);
}

static const char *list_check(const char *column, const GPtrArray *values, Arena *arena)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    bool takes_null = false;
    for (guint i = 0; i < values->len; i++) {
        if (g_str_equal(values->pdata[i], "NULL"))
            takes_null = true;
        else
            g_string_append_printf(listed, "%s%s", listed->len ? ", " : "", (char *)values->pdata[i]);
    }
    if (listed->len == 0)
        return arena_printf(arena, "(%s) IS NULL", column);
    const char *check = arena_printf(arena, "(%s) IN (%s)", column, listed->str);
    return takes_null ? check : arena_printf(arena, "%s AND (%s) IS NOT NULL", check, column);
}

static const char *tuples_check(const GPtrArray *columns, const GPtrArray *tuples, Arena *arena)
{
    g_autoptr(GString) check = g_string_new(NULL);
    for (guint t = 0; t < tuples->len; t++) {
        const char *tuple = tuples->pdata[t];
        const GPtrArray *values = split_list(arena_strndup(arena, tuple + 1, strlen(tuple) - 2), arena);
        for (guint i = 0; i < MIN(columns->len, values->len); i++)
            g_string_append_printf(check, "%s%s <=> %s",
                                   i   ? " AND "
                                   : t ? " OR "
                                       : "",
                                   (char *)columns->pdata[i], (char *)values->pdata[i]);
    }
    return arena_strdup(arena, check->str);
}

typedef struct {
    bool by_range;
    const char *expression;
    GPtrArray *values; /* the last bound of a range, or all of the lists */
} Routes;

static const char *routes_check(const Routes *routes, Arena *arena)
{
    const GPtrArray *columns = split_list(routes->expression, arena);
    if (routes->by_range)
        return range_check(columns, routes->values, 0, arena);
    if (g_ptr_array_find_with_equal_func(routes->values, "DEFAULT", g_str_equal, NULL))
        return NULL;
    return columns->len == 1 ? list_check(routes->expression, routes->values, arena)
                             : tuples_check(columns, routes->values, arena);
}

static void add_check(void *table, void *routes, void *arena)
{
    DbCheck *check = arena_new(arena, DbCheck, 1);
    *check = (DbCheck){.name = "partition bounds", .text = routes_check(routes, arena), .routes = true};
    if (check->text)
        g_ptr_array_add(((DbTable *)table)->checks, check);
}

bool mydb_read_partitions(MyCatalog *catalog, GError **error)
{
    g_autoptr(MYSQL_RES) result =
        mydb_select(catalog->db, error,
                    "SELECT table_name, partition_method, partition_expression, partition_description"
                    " FROM information_schema.partitions WHERE table_schema = %s"
                    " AND (partition_method LIKE 'RANGE%%' OR partition_method LIKE 'LIST%%')"
                    " AND IFNULL(subpartition_ordinal_position, 1) = 1 ORDER BY partition_ordinal_position",
                    catalog->literal);
    Arena *arena = catalog->arena;
    g_autoptr(GHashTable) by_table = g_hash_table_new(NULL, NULL);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        DbTable *table = g_hash_table_lookup(catalog->tables, row[0]);
        if (!table)
            continue;
        Routes *routes = g_hash_table_lookup(by_table, table);
        if (!routes) {
            routes = arena_new(arena, Routes, 1);
            *routes = (Routes){*row[1] == 'R', mydb_catalog_expression(catalog, row[2]), arena_list(arena)};
            g_hash_table_insert(by_table, table, routes);
        }
        if (routes->by_range)
            g_ptr_array_set_size(routes->values, 0);
        g_ptr_array_extend(routes->values, split_list(row[3] ? row[3] : "DEFAULT", arena), NULL, NULL);
    }
    g_hash_table_foreach(by_table, add_check, arena);
    return result != NULL;
}
