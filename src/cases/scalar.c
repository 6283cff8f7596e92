#include "cases/scalar.h"

const char *const case_change_keys[] = {"inserted", "updated", "deleted", NULL};

SqlValue scalar_value(const char *text, Arena *arena)
{
    size_t length = strlen(text);
    SqlValue value;
    if (g_str_equal(text, "true") || g_str_equal(text, "false"))
        return sql_counted(SQL_BOOL, *text == 't');
    if (length && sql_scan_number(text, length, &value) == length &&
        g_str_equal(case_value_text(&value, arena), text))
        return value;
    if (length >= 3 && g_str_has_prefix(text, "x'") && text[length - 1] == '\'' &&
        sql_value_parse(&(SqlType){.kind = SQL_TYPE_BINARY}, arena_printf(arena, "0x%s", text + 2),
                        length - 1, arena, &value))
        return value;
    return sql_text(text);
}

const SqlValue *scalar_parameter(const char *dollar, const GPtrArray *params, const char **end)
{
    size_t length = *dollar == '$' ? strspn(dollar + 1, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_") : 0;
    if (!length)
        return NULL;
    g_autofree char *name = g_strndup(dollar + 1, length);
    *end = dollar + 1 + length;
    return case_find_field(params, name);
}

static const char *rewrite(const char *text, const GPtrArray *params, bool escapes, Arena *arena)
{
    if (!params || !strchr(text, '$'))
        return text;
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = text, *end = NULL; *at && out->len <= CASES_MOST_TEXT; at++) {
        const SqlValue *value = scalar_parameter(at, params, &end);
        if (!value || escapes) {
            g_string_append_c(g_string_append(out, value ? "$" : ""), *at);
        } else if (at == text || at[-1] != '$') {
            g_auto(Arena) scratch = {0};
            g_string_append(out, value->kind == SQL_NULL ? "" : case_value_text(value, &scratch));
            at = end - 1;
        }
    }
    return arena_strdup(arena, out->str);
}

const char *scalar_expand(const char *text, const GPtrArray *params, Arena *arena)
{
    return rewrite(text, params, false, arena);
}

const char *scalar_escape(const char *text, const GPtrArray *params, Arena *arena)
{
    return rewrite(text, params, true, arena);
}
