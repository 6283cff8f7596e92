#include "regress/names.h"

#include <string.h>

/* tests.a.B.c[1.5] is tests/a.py::B::c[1.5], if that file is here. */
static void append_node_id(GString *out, const char *name)
{
    size_t length = strstr(name, "::") ? 0 : strcspn(name, "[");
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

void names_append(GString *out, const Matrix *matrix, const GArray *tests, NameFormat format)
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
}
