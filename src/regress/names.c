#include "regress/names.h"

#include <string.h>

/* tests.a.B.c[1.5] is tests/a.py::B::c[1.5], if that file is here. */
static void append_node_id(GString *out, const char *name)
{
    size_t length = strcspn(name, "[");
    length = memchr(name, ':', length) ? 0 : length;
    for (size_t end = length; end-- > 0;) {
        if (name[end] != '.')
            continue;
        g_autofree char *module = g_strdelimit(g_strndup(name, end), ".", '/');
        g_autofree char *file = g_strconcat(module, ".py", NULL);
        if (!g_file_test(file, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autoptr(GString) rest = g_string_new_len(name + end, (gssize)(length - end));
        g_string_replace(rest, ".", "::", 0);
        g_string_append_printf(out, "%s%s%s", file, rest->str, name + length);
        return;
    }
    g_string_append(out, name);
}

static void append_dotted(GString *out, const char *name)
{
    g_autoptr(GString) dotted = g_string_new(name);
    if (g_string_replace(dotted, ".py::", ".", 1)) {
        g_string_replace(dotted, "::", ".", 0);
        g_string_replace(dotted, "/", ".", 0);
    }
    g_string_append(out, dotted->str);
}

/* CTest runs no test, and succeeds, if the compiled expression is too large. */
static bool fits_ctest(const GString *pattern, GError **error)
{
    enum { MOST_BYTES = 65000, BRANCH_BYTES = 7, ESCAPE_BYTES = 8 };
    size_t size = 0;
    for (const char *at = pattern->str; *at; at++)
        size += *at == '|' ? BRANCH_BYTES : *at == '\\' ? ESCAPE_BYTES : 1;
    return size <= MOST_BYTES ||
           error_set(error, ERROR_INPUT,
                     "these are more names than ctest -R takes; leave out --format, and give the list to "
                     "\"dbassay test --tests\" or \"ctest --tests-from-file\"");
}

bool names_append(GString *out, const Matrix *matrix, const GArray *tests, NameFormat format, GError **error)
{
    g_string_append(out, format == NAMES_CTEST ? "^(" : "");
    for (guint i = 0; i < tests->len; i++) {
        const char *name = matrix->names->pdata[list_at(tests, i)];
        if (format == NAMES_CTEST) {
            g_autofree char *literal = g_regex_escape_string(name, -1);
            g_string_append(g_string_append(out, i ? "|" : ""), literal);
            continue;
        }
        if (format == NAMES_PLAIN)
            g_string_append(out, name);
        else
            (format == NAMES_PYTEST ? append_node_id : append_dotted)(out, name);
        g_string_append_c(out, '\n');
    }
    g_string_append(out, format == NAMES_CTEST ? ")$\n" : "");
    return format != NAMES_CTEST || fits_ctest(out, error);
}
