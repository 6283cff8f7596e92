#include "report/pieces.h"

/* The end of a long statement has its conditions, so more of it is kept. */
enum { HEAD_SHOWN = 50, TAIL_SHOWN = 150, TESTS_SHOWN = 3 };

void report_append_seconds(GString *out, double seconds)
{
    g_string_append_printf(out, "%.6f", seconds);
}

double report_percent(size_t some, size_t all)
{
    size_t tenths = all ? some * 1000 / all : 0;
    return (double)tenths / 10;
}

void report_append_line(GString *out, const char *text, bool is_whole)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    glong length = g_utf8_strlen(valid, -1);
    if (!is_whole && length > HEAD_SHOWN + TAIL_SHOWN) {
        text = g_utf8_offset_to_pointer(valid, length - TAIL_SHOWN);
        *g_utf8_offset_to_pointer(valid, HEAD_SHOWN) = '\0';
        row_diff_append_name(out, valid);
        g_string_append(out, " ... ");
    }
    row_diff_append_name(out, text);
    g_string_append_c(out, '\n');
}

void report_append_lines(GString *out, const char *prefix, const char *text, bool is_whole)
{
    while (text && *text) {
        g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
        text += strlen(line);
        text += *text == '\n';
        report_append_line(g_string_append(out, prefix), line, is_whole);
    }
}

void report_append_run_by(GString *out, const GPtrArray *tests)
{
    for (guint i = 0; i < MIN(tests->len, TESTS_SHOWN); i++)
        row_diff_append_name(g_string_append(out, i ? ", " : "  run by "), tests->pdata[i]);
    if (tests->len > TESTS_SHOWN)
        g_string_append_printf(out, " and %u more", tests->len - TESTS_SHOWN);
    g_string_append(out, tests->len ? "\n" : "");
}

void report_append_json_texts(GString *out, const GPtrArray *texts)
{
    g_string_append_c(out, '[');
    FOR_EACH(const char, text, texts)
        records_append_json_text(g_string_append(out, text_at ? ", " : ""), text);
    g_string_append_c(out, ']');
}

json_t *report_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *report_json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; texts && i < texts->len; i++)
        json_array_append_new(array, report_json_text(texts->pdata[i]));
    return array;
}
