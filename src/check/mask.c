#include "check/mask.h"

#include "base/error.h"
#include "base/text.h"

static bool covers(const char *mask, const DbTable *table, const DbColumn *column)
{
    if (g_ascii_strcasecmp(mask, column->name) == 0)
        return true;
    const char *const names[] = {table->label, table->name};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        size_t length = strlen(names[i]);
        if (g_ascii_strncasecmp(mask, names[i], length) == 0 && mask[length] == '.' &&
            (g_str_equal(mask + length, ".*") || g_ascii_strcasecmp(mask + length + 1, column->name) == 0))
            return true;
    }
    return false;
}

size_t mask_columns(const GPtrArray *masks, const DbTable *table, bool *masked)
{
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        FOR_EACH(const char, mask, masks)
            masked[i] |= covers(mask, table, &table->columns[i]);
        count += masked[i];
    }
    return count;
}

bool mask_check(const char *mask, const DbSchema *schema, GError **error)
{
    g_auto(Arena) arena = {0};
    GPtrArray *names = arena_list(&arena);
    FOR_EACH(const DbTable, table, schema->tables) {
        g_ptr_array_add(names, arena_printf(&arena, "%s.*", table->label));
        for (size_t i = 0; i < table->column_count; i++) {
            const char *name = table->columns[i].name;
            if (covers(mask, table, &table->columns[i]))
                return true;
            g_ptr_array_add(names, strchr(mask, '.') ? arena_printf(&arena, "%s.%s", table->label, name)
                                                     : (char *)name);
        }
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *suggestion = text_suggest(mask, (const char *const *)names->pdata);
    return error_set(error, ERROR_INPUT, "the mask \"%s\" names no column%s", mask, suggestion);
}
