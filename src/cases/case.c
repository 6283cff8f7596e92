/* Fields, and the parameters that they fill in. */
#include "cases/case.h"

#include "sql/format.h"
#include "sql/lexer.h"

void case_add_field(GPtrArray *row, const char *name, SqlValue value, Arena *arena)
{
    CaseField field = {arena_strdup(arena, name), sql_value_copy(&value, arena), false};
    g_ptr_array_add(row, arena_copy(arena, &field, sizeof field));
}

const SqlValue *case_find_field(const GPtrArray *row, const char *name)
{
    CASE_EACH(const CaseField, field, row)
        if (field->name && g_str_equal(field->name, name))
            return &field->value;
    return NULL;
}

const char *case_value_text(const SqlValue *value, Arena *arena)
{
    if (value->kind == SQL_BOOL)
        return value->integer ? "true" : "false";
    g_autoptr(GString) text = g_string_new(NULL);
    sql_append_display(text, value);
    return arena_strdup(arena, text->str);
}

/* By name; a number also counts among the fields that have none. */
static const SqlValue *find_parameter(const GPtrArray *params, const char *name)
{
    guint64 position = 0;
    g_ascii_string_to_unsigned(name, 10, 1, G_MAXUINT, &position, NULL);
    CASE_EACH(const CaseField, field, params)
        if (!field->name && position && --position == 0)
            return &field->value;
    return case_find_field(params, name);
}

static bool has_parameter_token(SqlLexer lexer)
{
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
        if (token.kind == SQL_TOKEN_PARAMETER)
            return true;
    return false;
}

static void append_argument(GString *out, SqlDialect dialect, const SqlValue *value, char next)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    sql_append_literal(literal, dialect, value);
    bool touches = out->len && (g_ascii_isalnum(out->str[out->len - 1]) || out->str[out->len - 1] == '\'');
    /* After a minus, a negative number would start a comment. */
    bool negative = literal->str[0] == '-';
    g_string_append(out, negative ? "(" : touches ? " " : "");
    g_string_append_len(out, literal->str, (gssize)literal->len);
    g_string_append(out, negative ? ")" : g_ascii_isalpha(next) ? " " : "");
}

char *case_bind(SqlDialect dialect, const char *sql, const GPtrArray *params, GError **error)
{
    SqlLexer lexer = sql_lexer(dialect, sql, strlen(sql));
    /* PostgreSQL has operators with ?, so it is a parameter there only if nothing else takes the values. */
    bool splits_operators = find_parameter(params, "1") && !has_parameter_token(lexer);
    g_autoptr(GString) out = g_string_new(NULL);
    const char *copied = sql;
    guint64 highest = 0;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        const char *mark = token.kind == SQL_TOKEN_SYMBOL ? memchr(token.start, '?', token.length) : NULL;
        if (mark && splits_operators) {
            token = (SqlToken){SQL_TOKEN_PARAMETER, mark, 1};
            lexer.at = mark + 1;
        }
        if (token.kind != SQL_TOKEN_PARAMETER)
            continue;
        g_autofree char *name = token.length > 1 ? g_strndup(token.start + 1, token.length - 1)
                                                 : g_strdup_printf("%" G_GUINT64_FORMAT, highest + 1);
        if (*token.start == '?')
            highest = MAX(highest, g_ascii_strtoull(name, NULL, 10));
        const SqlValue *value = find_parameter(params, name);
        bool is_variable = *token.start == '@' && sql_is_mysql_family(dialect);
        bool is_slice = *token.start == ':' && token.start > sql && g_ascii_isalnum(token.start[-1]);
        if (is_variable || (!value && is_slice))
            continue;
        if (!value) {
            error_set(error, ERROR_INPUT, "the parameter %c%s has no value; add it to params", *token.start,
                      name);
            return NULL;
        }
        g_string_append_len(out, copied, token.start - copied);
        copied = token.start + token.length;
        append_argument(out, dialect, value, *copied);
    }
    return g_string_free(g_string_append(g_steal_pointer(&out), copied), FALSE);
}
