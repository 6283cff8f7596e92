#include "config/settings.h"

#include "base/error.h"
#include "base/text.h"
#include "sql/value.h"

#include <string.h>

Settings *settings_new(void)
{
    Settings *settings = g_new(Settings, 1);
    *settings =
        (Settings){.seed = 1, .jobs = (int)g_get_num_processors(), .shard = 1, .shard_count = 1, .rows = 100};
    settings->schema = arena_list(&settings->arena);
    settings->only = arena_list(&settings->arena);
    settings->tables = arena_list(&settings->arena);
    settings->group_files = arena_list(&settings->arena);
    settings->lcov_inputs = arena_list(&settings->arena);
    settings->junit_inputs = arena_list(&settings->arena);
    settings->migrations = arena_list(&settings->arena);
    settings->requirements = arena_list(&settings->arena);
    settings->limit = 50;
    settings->examined = arena_list(&settings->arena);
    settings->invariants = arena_list(&settings->arena);
    settings->typed_options = arena_list(&settings->arena);
    settings->operands = arena_list(&settings->arena);
    settings->env = arena_list(&settings->arena);
    settings->mask = arena_list(&settings->arena);
    settings->cases = arena_list(&settings->arena);
    settings->variables = arena_list(&settings->arena);
    settings->each = arena_list(&settings->arena);
    settings->ignore = arena_list(&settings->arena);
    settings->filter = arena_list(&settings->arena);
    settings->kinds = MUTATE_SQL | MUTATE_SCHEMA | MUTATE_C;
    settings->operators = arena_list(&settings->arena);
    settings->mutant_filter = arena_list(&settings->arena);
    settings->dismissals = arena_list(&settings->arena);
    settings->explained = 20;
    settings->count = -1;
    settings->headers = arena_list(&settings->arena);
    return settings;
}

void settings_free(Settings *settings)
{
    if (settings)
        arena_clear(&settings->arena);
    g_free(settings);
}

bool settings_read_now(const Settings *settings, int64_t *now, GError **error)
{
    const SqlType timestamp = {.kind = SQL_TYPE_TIMESTAMP, .precision = 6, .with_zone = true};
    const char *text = settings->now ? settings->now : SETTINGS_DEFAULT_NOW;
    g_auto(Arena) arena = {0};
    SqlValue value = sql_int(g_get_real_time() / SQL_DAY * SQL_DAY);
    if (g_ascii_strcasecmp(text, "today") != 0 &&
        !sql_value_parse(&timestamp, text, strlen(text), &arena, &value))
        return error_set(error, ERROR_INPUT,
                         "\"%s\" is not a date; write 2026-01-31, 2026-01-31T09:30:00 or today", text);
    *now = value.integer;
    return true;
}

TableSettings *settings_add_table(Settings *settings, const char *name, const char *origin)
{
    Arena *arena = &settings->arena;
    TableSettings *table = arena_new(arena, TableSettings, 1);
    *table = (TableSettings){
        .origin = arena_strdup(arena, origin),
        .name = arena_strdup(arena, name),
        .rows = -1,
        .columns = arena_list(arena),
        .fixed_rows = arena_list(arena),
        .references = arena_list(arena),
        .unique = arena_list(arena),
        .checks = arena_list(arena),
    };
    g_ptr_array_add(settings->tables, table);
    return table;
}

ColumnSettings *settings_add_column(Settings *settings, TableSettings *table, const char *name,
                                    const char *origin)
{
    Arena *arena = &settings->arena;
    ColumnSettings *column = arena_new(arena, ColumnSettings, 1);
    *column = (ColumnSettings){.origin = arena_strdup(arena, origin),
                               .name = arena_strdup(arena, name),
                               .null_rate = -1,
                               .exponent = 1};
    g_ptr_array_add(table->columns, column);
    return column;
}

void settings_add_group_file(Settings *settings, const char *name, DataGroups *groups)
{
    GPtrArray *files = settings->group_files;
    guint at = files->len;
    while (at > 0 && strcmp(((GroupFile *)files->pdata[at - 1])->name, name) >= 0)
        at--;
    if (at == files->len || !g_str_equal(((GroupFile *)files->pdata[at])->name, name))
        g_ptr_array_insert(files, (int)at, arena_new(&settings->arena, GroupFile, 1));
    *(GroupFile *)files->pdata[at] = (GroupFile){arena_strdup(&settings->arena, name), groups};
}

bool settings_add_group_folder(Settings *settings, const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return error_set(error, ERROR_INPUT, "%s is not a folder that can be read", folder);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (name[0] != '.' && !g_str_has_suffix(name, "~"))
            g_ptr_array_add(names, g_strdup(name));
    if (names->len == 0)
        return error_set(error, ERROR_INPUT, "%s is empty; it should hold a file for each column", folder);
    g_ptr_array_sort(names, text_compare_at);
    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        DataGroups *groups = data_groups_read(path, &settings->arena, error);
        if (!groups)
            return false;
        if (g_str_has_suffix(name, ".txt"))
            *strrchr(name, '.') = '\0';
        settings_add_group_file(settings, name, groups);
    }
    return true;
}
