/* jansson refuses large integers and rounds long decimals, so it is given numbers as marked strings. */
#include "check/match.h"
#include "check/row_diff.h"

#include <jansson.h>

#define NUMBER_MARK "\x01number "

static json_t *parse(const SqlValue *text, json_error_t *problem)
{
    g_autoptr(GString) marked = g_string_sized_new(text->length);
    bool quoted = false;
    for (size_t at = 0, length; at < text->length; at += length) {
        const char *start = text->bytes + at;
        SqlValue number;
        length = !quoted && (*start == '-' || g_ascii_isdigit(*start))
                     ? sql_scan_number(start, text->length - at, &number)
                     : 0;
        if (length) {
            g_string_append_printf(marked, "\"\\u0001%s%.*s\"", &NUMBER_MARK[1], (int)length, start);
            continue;
        }
        quoted ^= *start == '"';
        length = quoted && *start == '\\' && at + 1 < text->length ? 2 : 1;
        g_string_append_len(marked, start, (gssize)length);
    }
    return json_loadb(marked->str, marked->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, problem);
}

static bool read_number(const json_t *json, SqlValue *number)
{
    const char *text = json_string_value(json);
    return text && g_str_has_prefix(text, NUMBER_MARK) &&
           sql_scan_number(text + strlen(NUMBER_MARK), json_string_length(json) - strlen(NUMBER_MARK),
                           number);
}

static void describe(GString *out, const json_t *json)
{
    SqlValue value;
    if (!json || json_is_object(json) || json_is_null(json) || json_is_boolean(json)) {
        g_string_append(out, !json                  ? "nothing"
                             : json_is_object(json) ? "an object"
                             : json_is_null(json)   ? "null"
                             : json_is_true(json)   ? "true"
                                                    : "false");
    } else if (json_is_array(json)) {
        g_string_append_printf(out, "a list of %zu", json_array_size(json));
    } else {
        if (!read_number(json, &value))
            value = sql_bytes(SQL_TEXT, json_string_value(json), json_string_length(json));
        row_diff_append_value(out, &value);
    }
}

/* `path` leads to the two, and after a difference it also describes that. */
static bool same(json_t *expected, json_t *actual, GString *path)
{
    size_t length = path->len;
    SqlValue a, b;
    if (json_is_object(expected) && json_is_object(actual)) {
        for (int side = 0; side < 2; side++) {
            const char *key;
            json_t *member;
            json_object_foreach(side ? actual : expected, key, member)
            {
                row_diff_append_name(g_string_append_c(g_string_truncate(path, length), '.'), key);
                json_t *other = json_object_get(side ? expected : actual, key);
                if (side ? !other && !same(NULL, member, path) : !same(member, other, path))
                    return false;
            }
        }
        return true;
    }
    if (json_is_array(expected) && json_is_array(actual)) {
        for (size_t i = 0; i < MAX(json_array_size(expected), json_array_size(actual)); i++) {
            g_string_append_printf(g_string_truncate(path, length), "[%zu]", i);
            if (!same(json_array_get(expected, i), json_array_get(actual, i), path))
                return false;
        }
        return true;
    }
    if (read_number(expected, &a) && read_number(actual, &b) ? sql_value_compare(&a, &b) == 0
                                                             : json_equal(expected, actual))
        return true;
    describe(g_string_append(path, ": expected "), expected);
    describe(g_string_append(path, ", got "), actual);
    return false;
}

bool json_texts_equal(const SqlValue *expected, const SqlValue *actual, GString *why)
{
    json_error_t problem;
    json_auto_t *first = parse(expected, &problem);
    json_auto_t *second = first ? parse(actual, &problem) : NULL;
    g_autoptr(GString) path = g_string_new("$");
    if (second && same(first, second, path))
        return true;
    if (why && second)
        g_string_append(why, path->str);
    else if (why)
        g_string_append_printf(why, "line %d is not JSON", problem.line);
    return false;
}
