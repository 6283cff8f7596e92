#include "check/match.h"
#include "check/output.h"
#include "check/row_diff.h"
#include "check/state.h"
#include "db/call.h"
#include "sql/format.h"
#include "sql/script.h"

static bool is_alias(SqlToken token)
{
    return sql_token_is_name(token) &&
           !sql_token_in(token, "where join inner left right full cross natural on using group order "
                                "having limit offset fetch window union except intersect straight_join");
}

/* `lexer` follows "before.", and moves past the table's name. */
static bool append_table_before(GString *out, DbCopy *copy, SqlLexer *lexer, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *name = sql_token_text(lexer->dialect, sql_lex(lexer), &arena);
    if (sql_token_is(sql_peek(lexer), ".")) {
        sql_lex(lexer);
        name = arena_printf(&arena, "%s.%s", name, sql_token_text(lexer->dialect, sql_lex(lexer), &arena));
    }
    const DbTable *table = db_schema_find(db_copy_compared_schema(copy), name, error);
    g_autofree char *rows = table ? db_copy_table_before(copy, table, error) : NULL;
    if (rows)
        g_string_append(out, rows);
    if (rows && !is_alias(sql_peek(lexer)))
        sql_append_name(g_string_append(out, " AS "), lexer->dialect, table->name);
    return rows != NULL;
}

/* Moves past "before." if `token` starts that and a name follows. */
static bool take_before(SqlToken token, SqlLexer *lexer)
{
    SqlLexer ahead = *lexer;
    if (!sql_token_is(token, "before") || !sql_token_is(sql_lex(&ahead), ".") ||
        !sql_token_is_name(sql_peek(&ahead)))
        return false;
    *lexer = ahead;
    return true;
}

bool condition_needs_before(SqlDialect dialect, const char *sql)
{
    SqlLexer lexer = sql_lexer(dialect, sql, strlen(sql));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
        if (take_before(token, &lexer))
            return true;
    return false;
}

static char *with_tables_before(DbCopy *copy, SqlLexer lexer, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *copied = lexer.at;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        if (!take_before(token, &lexer))
            continue;
        g_string_append_len(out, copied, token.start - copied);
        if (!append_table_before(out, copy, &lexer, error))
            return NULL;
        copied = lexer.at;
    }
    g_string_append_len(out, copied, lexer.end - copied);
    return g_string_free(g_steal_pointer(&out), FALSE);
}

char *condition_as_query(SqlDialect dialect, const char *sql, bool *was_query, GError **error)
{
    g_autoptr(GArray) statements = sql_split_script(dialect, sql, strlen(sql));
    if (statements->len != 1) {
        error_set(error, ERROR_INPUT, "write one query or one condition here");
        return NULL;
    }
    const SqlScriptStatement *statement = (SqlScriptStatement *)statements->data;
    SqlLexer lexer = sql_lexer(dialect, statement->text, statement->length);
    *was_query = sql_token_in(sql_peek(&lexer), "select with");
    g_autofree char *query =
        g_strdup_printf(*was_query ? "%.*s" : "SELECT 1 FROM (SELECT 1) AS one WHERE (%.*s\n) IS NOT TRUE",
                        (int)statement->length, statement->text);
    return db_with_strict_names(dialect, query);
}

static bool find_offenders(DbCopy *copy, const char *sql, const GPtrArray *params, double seconds,
                           ResultRows *rows, bool *is_query, GError **error)
{
    SqlDialect dialect = db_copy_schema(copy)->dialect;
    g_autofree char *bound = case_bind(dialect, sql, params, error);
    g_autofree char *query = bound ? condition_as_query(dialect, bound, is_query, error) : NULL;
    g_autofree char *whole =
        query ? with_tables_before(copy, sql_lexer(dialect, query, strlen(query)), error) : NULL;
    Db *db = whole ? db_copy_connection(copy, error) : NULL;
    return db && db_call(db, whole, seconds, result_rows_add, rows, error);
}

bool check_condition(DbCopy *copy, const char *what, const CaseCondition *condition, const GPtrArray *params,
                     double seconds, GString *why, GError **error)
{
    g_auto(Arena) arena = {0};
    ResultRows rows = {.arena = &arena};
    bool is_query = false;
    const char *origin = condition->origin ? condition->origin : "SQL";
    if (!find_offenders(copy, condition->sql, params, seconds, &rows, &is_query, error)) {
        g_prefix_error(error, "%s: %s: ", origin, what);
        return false;
    }
    if (rows.count == 0)
        return true;
    row_diff_append_name(why, what);
    g_string_append_printf(why, " does not hold (%s):\n", origin);
    check_append_text(why, condition->sql);
    if (is_query)
        g_string_append_printf(why, "this query must give no row, but gave %zu:\n", rows.count);
    for (guint i = 0; is_query && i < MIN(rows.count, ROWS_SHOWN); i++) {
        append_fields(g_string_append(why, "  "), rows.rows->pdata[i]);
        g_string_append_c(why, '\n');
    }
    append_rest(why, rows.count);
    return true;
}
