/* A table's entry in dbassay.yaml. */
#include "config/reader.h"

#include <string.h>

/* "a, b" as a list. */
static GPtrArray *split_names(const char *text, Arena *arena)
{
    GPtrArray *names = arena_list(arena);
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(names, arena_strdup(arena, g_strstrip(*part)));
    return names;
}

/* Reads TABLE or TABLE(COLUMN, ...), and adds the finished reference. */
static bool add_reference(ConfigReader *reader, TableSettings *table, ReferenceSettings reference,
                          const YamlNode *node)
{
    const char *text = NULL;
    if (!config_text(reader, node, &text))
        return false;
    size_t length = g_str_has_suffix(text, ")") ? strcspn(text, "(") : strlen(text);
    g_autofree char *columns =
        text[length] ? g_strndup(text + length + 1, strlen(text) - length - 2) : g_strdup("");
    reference.origin = yaml_origin(node, reader->arena);
    reference.parent = g_strstrip(arena_strndup(reader->arena, text, length));
    reference.parent_columns = split_names(columns, reader->arena);
    if (reference.columns->len == 0 || (*columns && reference.parent_columns->len != reference.columns->len))
        return yaml_fail(node, reader->error, "the key has %u columns but its parent has %u",
                         reference.columns->len, reference.parent_columns->len);
    g_ptr_array_add(table->references, arena_copy(reader->arena, &reference, sizeof reference));
    return true;
}

bool config_reference(ConfigReader *reader, TableSettings *table, GPtrArray *columns, const YamlNode *node)
{
    static const char *const keys[] = {"type_column", "types", NULL};
    ReferenceSettings reference = {.columns = columns};
    if (node->kind != YAML_MAP)
        return add_reference(reader, table, reference, node);
    const YamlNode *types = yaml_get(node, "types");
    if (!yaml_expect_keys(node, keys, reader->error) ||
        !config_text(reader, yaml_get(node, "type_column"), &reference.type_column))
        return false;
    if (!reference.type_column || !types || types->kind != YAML_MAP || types->count == 0)
        return yaml_fail(
            node, reader->error,
            "a polymorphic key needs a type_column, and types such as {Post: posts, Photo: photos}");
    for (size_t i = 0; i < types->count; i++)
        if (!config_text(reader, types->keys[i], &reference.type_value) ||
            !add_reference(reader, table, reference, types->items[i]))
            return false;
    return true;
}

static bool read_references(ConfigReader *reader, const YamlNode *node, TableSettings *table)
{
    if (node && !yaml_expect_map(node, reader->error))
        return false;
    for (size_t i = 0; node && i < node->count; i++)
        if (!config_reference(reader, table, split_names(node->keys[i]->text, reader->arena), node->items[i]))
            return false;
    return true;
}

static bool read_unique(ConfigReader *reader, const YamlNode *node, TableSettings *table)
{
    for (size_t i = 0; node && i < yaml_list_length(node); i++) {
        const YamlNode *item = yaml_list_item(node, i);
        GPtrArray *columns = arena_list(reader->arena);
        if (!config_texts(reader, item, columns))
            return false;
        if (item->kind == YAML_TEXT)
            columns = split_names(columns->pdata[0], reader->arena);
        if (columns->len == 0)
            return yaml_fail(item, reader->error, "a unique key needs a column");
        g_ptr_array_add(table->unique, columns);
    }
    return true;
}

static bool read_fixed_row(ConfigReader *reader, const YamlNode *node, TableSettings *table)
{
    if (!yaml_expect_map(node, reader->error))
        return false;
    FixedRow row = {yaml_origin(node, reader->arena), arena_list(reader->arena), arena_list(reader->arena)};
    for (size_t i = 0; i < node->count; i++) {
        const char *value = NULL;
        if (node->items[i]->kind != YAML_NULL && !config_text(reader, node->items[i], &value))
            return false;
        g_ptr_array_add(row.columns, arena_strdup(reader->arena, node->keys[i]->text));
        g_ptr_array_add(row.values, (void *)value);
    }
    g_ptr_array_add(table->fixed_rows, arena_copy(reader->arena, &row, sizeof row));
    return true;
}

static bool read_fixed_rows(ConfigReader *reader, const YamlNode *node, TableSettings *table)
{
    for (size_t i = 0; node && i < yaml_list_length(node); i++)
        if (!read_fixed_row(reader, yaml_list_item(node, i), table))
            return false;
    return true;
}

static bool read_rows(ConfigReader *reader, const YamlNode *node, TableSettings *table)
{
    static const char *const keys[] = {"per", "min", "max", NULL};
    if (node && node->kind == YAML_LIST)
        return yaml_fail(node, reader->error, "rows is a number; list given rows under fixed_rows");
    if (!node || node->kind != YAML_MAP)
        return config_count(reader, node, &table->rows);
    table->per_parent_max = -1;
    if (!yaml_expect_keys(node, keys, reader->error) ||
        !config_text(reader, yaml_get(node, "per"), &table->per_parent) ||
        !config_count(reader, yaml_get(node, "min"), &table->per_parent_min) ||
        !config_count(reader, yaml_get(node, "max"), &table->per_parent_max))
        return false;
    return (table->per_parent && table->per_parent_min <= table->per_parent_max) ||
           yaml_fail(node, reader->error,
                     "write rows per parent as {per: PARENT, min: 1, max: 5}, with min no greater than max");
}

static bool read_columns(ConfigReader *reader, const YamlNode *node, TableSettings *table)
{
    if (node && !yaml_expect_map(node, reader->error))
        return false;
    for (size_t i = 0; node && i < node->count; i++)
        if (!config_column(reader, table, node->keys[i], node->items[i]))
            return false;
    return true;
}

bool config_table(ConfigReader *reader, const YamlNode *name, const YamlNode *node)
{
    static const char *const keys[] = {"rows",       "skip",   "keep",   "columns", "fixed_rows",
                                       "references", "unique", "checks", NULL};
    TableSettings *table = settings_add_table(reader->settings, name->text, yaml_origin(name, reader->arena));
    if (node->kind == YAML_TEXT) {
        table->skip = g_str_equal(node->text, "skip");
        table->keep = g_str_equal(node->text, "keep");
        return table->skip || table->keep || config_count(reader, node, &table->rows);
    }
    if (!yaml_expect_keys(node, keys, reader->error) || !read_rows(reader, yaml_get(node, "rows"), table) ||
        !config_switch(reader, yaml_get(node, "skip"), &table->skip) ||
        !config_switch(reader, yaml_get(node, "keep"), &table->keep) ||
        !read_columns(reader, yaml_get(node, "columns"), table) ||
        !read_fixed_rows(reader, yaml_get(node, "fixed_rows"), table) ||
        !read_references(reader, yaml_get(node, "references"), table) ||
        !read_unique(reader, yaml_get(node, "unique"), table) ||
        !config_texts(reader, yaml_get(node, "checks"), table->checks))
        return false;
    if ((table->skip || table->keep) && (table->rows > 0 || table->per_parent || table->fixed_rows->len > 0))
        return yaml_fail(name, reader->error, "%s is to be %s, so it cannot get rows", table->name,
                         table->keep ? "kept" : "skipped");
    return true;
}
