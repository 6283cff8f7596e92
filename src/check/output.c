#include "check/output.h"

#include "base/pattern.h"
#include "check/match.h"
#include "check/row_diff.h"

enum { LONGEST_LINE = 200, LEAD = 40 };

static size_t line_length(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    return (size_t)((newline ? newline + 1 : end) - line);
}

/* Shows whole lines, but the first from near the byte `focus` if it is long. */
static void append_lines(GString *out, const char *mark, const char *text, const char *end, size_t focus)
{
    size_t count = 0;
    for (size_t length; text < end; text += length, focus = 0) {
        length = line_length(text, end);
        if (++count > ROWS_SHOWN)
            continue;
        size_t from = focus > LONGEST_LINE - LEAD ? focus - LEAD : 0,
               visible = length - (text[length - 1] == '\n');
        g_autofree char *line = g_utf8_make_valid(text + from, (gssize)MIN(visible - from, LONGEST_LINE));
        g_string_append_printf(out, "  %s%s", mark, from ? "..." : "");
        row_diff_append_name(out, line);
        g_string_append(out, visible - from > LONGEST_LINE ? "...\n"
                             : g_str_has_suffix(line, " ") ? "$\n"
                                                           : "\n");
    }
    append_rest(out, count);
}

static bool check_equal(const char *what, const char *expected, const char *actual, GString *why)
{
    size_t same = 0, line = 1, start = 0;
    for (; expected[same] && expected[same] == actual[same]; same++) {
        line += expected[same] == '\n';
        start = expected[same] == '\n' ? same + 1 : start;
    }
    /* A text of YAML that fits on its line has no line end, while a program's output has. */
    if (!expected[same] && (!actual[same] || (same > start && g_str_equal(actual + same, "\n"))))
        return true;
    const char *expected_end = expected + strlen(expected), *actual_end = actual + strlen(actual);
    size_t common = 0;
    for (size_t i = 1;
         i < MIN((size_t)(expected_end - expected), (size_t)(actual_end - actual)) - start + 1 &&
         *(expected_end - i) == *(actual_end - i);
         i++)
        common = *(expected_end - i) == '\n' ? i - 1 : common;
    g_string_append_printf(why, "%s differs at line %zu (- expected, + actual)%s:\n", what, line,
                           !actual[same] && g_str_equal(expected + same, "\n") ? ", which has no line end"
                                                                               : "");
    append_lines(why, "- ", expected + start, expected_end - common, same - start);
    append_lines(why, "+ ", actual + start, actual_end - common, same - start);
    return false;
}

static char *as_search(const char *pattern)
{
    return g_strconcat("(?m)", pattern, NULL);
}

static bool lacks(GString *why, const char *what, const char *verb, const char *wanted)
{
    g_string_append_printf(why, "%s does not %s \"", what, verb);
    row_diff_append_name(why, wanted);
    g_string_append(why, "\"\n");
    return true;
}

bool check_text(const char *what, const CaseText *expected, const char *actual, GString *why)
{
    bool misses = false;
    CASE_EACH(const char, part, expected->contains)
        misses |= !strstr(actual, part) && lacks(why, what, "contain", part);
    CASE_EACH(const char, pattern, expected->matches) {
        g_autofree char *search = as_search(pattern);
        misses |= !pattern_matches(search, actual, strlen(actual)) && lacks(why, what, "match", pattern);
    }
    if (expected->json) {
        g_autoptr(GString) difference = g_string_new(NULL);
        SqlValue wanted = sql_text(expected->json), given = sql_text(actual);
        if (!json_texts_equal(&wanted, &given, difference)) {
            g_string_append_printf(why, "%s differs as JSON: %s\n", what, difference->str);
            misses = true;
        }
    }
    if (misses) {
        g_string_append_printf(why, *actual ? "%s was:\n" : "%s was empty\n", what);
        append_lines(why, "", actual, actual + strlen(actual), 0);
    }
    return (!expected->equals || check_equal(what, expected->equals, actual, why)) && !misses;
}

void check_append_text(GString *why, const char *text)
{
    append_lines(why, "", text, text + strlen(text), 0);
}

bool check_text_is_sound(const CaseText *expected, GError **error)
{
    CASE_EACH(const char, pattern, expected->matches)
        if (!pattern_check(pattern, error))
            return false;
    g_autoptr(GString) problem = g_string_new(NULL);
    SqlValue json = sql_text(expected->json ? expected->json : "null");
    return json_texts_equal(&json, &json, problem) || error_set(error, ERROR_INPUT, "json: %s", problem->str);
}
