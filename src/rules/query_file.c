#include "rules/query_file.h"

#include "base/text.h"
#include "sql/script.h"

enum { LARGEST_FILE = 16 << 20 };

void statements_add(GPtrArray *statements, GHashTable *taken, const char *name, const char *sql, Arena *arena)
{
    NamedStatement statement = {name, sql};
    unsigned copies = GPOINTER_TO_UINT(g_hash_table_lookup(taken, name));
    while (g_hash_table_contains(taken, statement.name))
        statement.name = arena_printf(arena, "%s (%u)", name, ++copies);
    g_hash_table_insert(taken, (void *)name, GUINT_TO_POINTER(copies));
    g_hash_table_insert(taken, (void *)statement.name, GUINT_TO_POINTER(1));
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
    GHashTable *taken = arena_name_map(arena);
    FOR_EACH(const NamedStatement, earlier, statements)
        g_hash_table_insert(taken, (void *)earlier->name, GUINT_TO_POINTER(1));
    const char *after = text;
    for (guint i = 0; i < parts->len; i++) {
        const SqlScriptStatement *part = &g_array_index(parts, SqlScriptStatement, i);
        const char *name = given_name(after, part->text, arena);
        after = part->text + part->length;
        if (!sql_check_spaces(dialect, part, error)) {
            g_prefix_error(error, "%s:%d: ", path, part->line);
            return false;
        }
        if (!part->for_client)
            statements_add(statements, taken, name ? name : arena_printf(arena, "%s:%d", path, part->line),
                           g_strchomp(arena_strndup(arena, part->text, part->length)), arena);
    }
    return true;
}
