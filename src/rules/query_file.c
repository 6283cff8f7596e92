#include "rules/query_file.h"

#include "base/text.h"
#include "sql/script.h"

enum { LARGEST_FILE = 16 << 20 };

static bool is_taken(const GPtrArray *statements, const char *name)
{
    FOR_EACH(const NamedStatement, statement, statements)
        if (g_str_equal(statement->name, name))
            return true;
    return false;
}

void statements_add(GPtrArray *statements, const char *name, const char *sql, Arena *arena)
{
    NamedStatement statement = {name, sql};
    for (int copy = 2; is_taken(statements, statement.name); copy++)
        statement.name = arena_printf(arena, "%s (%d)", name, copy);
    g_ptr_array_add(statements, arena_copy(arena, &statement, sizeof statement));
}

/* As sqlc, aiosql and Yesql write it. */
static const char *given_name(const char *from, const char *to, Arena *arena)
{
    const char *mark = g_strrstr_len(from, to - from, "-- name:");
    const char *name = mark ? mark + strlen("-- name:") : "";
    name += strspn(name, " \t");
    size_t length = strcspn(name, " \t\n(");
    return length ? arena_strndup(arena, name, length) : NULL;
}

bool statements_read(const char *path, SqlDialect dialect, GPtrArray *statements, Arena *arena,
                     GError **error)
{
    g_autofree char *text = text_read_file(path, LARGEST_FILE, error);
    if (!text)
        return false;
    g_autoptr(GArray) parts = sql_split_script(dialect, text, strlen(text));
    const char *after = text;
    for (guint i = 0; i < parts->len; i++) {
        const SqlScriptStatement *part = &g_array_index(parts, SqlScriptStatement, i);
        const char *name = given_name(after, part->text, arena);
        after = part->text + part->length;
        if (!part->for_client)
            statements_add(statements, name ? name : arena_printf(arena, "%s:%d", path, part->line),
                           g_strchomp(arena_strndup(arena, part->text, part->length)), arena);
    }
    return true;
}
