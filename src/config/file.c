/* The top level of dbassay.yaml. */
#include "config/file.h"

#include "base/text.h"
#include "config/options.h"
#include "config/reader.h"

static bool read_option(ConfigReader *reader, const Option *option, const YamlNode *node)
{
    for (size_t i = 0; i < (option->is_list ? yaml_list_length(node) : 1); i++) {
        const YamlNode *item = option->is_list ? yaml_list_item(node, i) : node;
        const char *value = NULL;
        if (!(option->is_path ? config_path : config_text)(reader, item, &value))
            return false;
        if (!option->apply(option, reader->settings, value, yaml_origin(item, reader->arena),
                           reader->error)) {
            g_prefix_error(reader->error, "%s: ", option->name);
            return yaml_blame(item, reader->error);
        }
    }
    return true;
}

static bool read_schema(ConfigReader *reader, const YamlNode *node)
{
    for (size_t i = 0; i < yaml_list_length(node); i++) {
        const char *path = NULL;
        if (!config_path(reader, yaml_list_item(node, i), &path))
            return false;
        g_ptr_array_add(reader->settings->schema, (void *)path);
    }
    return true;
}

static bool read_db(ConfigReader *reader, const YamlNode *node)
{
    if (!g_str_equal(reader->folder, "."))
        reader->settings->db_folder = reader->folder;
    return read_option(reader, option_find("db"), node);
}

static bool read_tables(ConfigReader *reader, const YamlNode *node)
{
    if (!yaml_expect_map(node, reader->error))
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (!config_table(reader, node->keys[i], node->items[i]))
            return false;
    return true;
}

static bool read_rows(ConfigReader *reader, const YamlNode *node)
{
    return node->kind == YAML_MAP ? read_tables(reader, node)
                                  : read_option(reader, option_find("rows"), node);
}

static bool read_groups(ConfigReader *reader, const YamlNode *node)
{
    if (node->kind != YAML_MAP)
        return read_option(reader, option_find("groups"), node);
    for (size_t i = 0; i < node->count; i++) {
        DataGroups *groups = config_groups(reader, node->items[i]);
        if (!groups)
            return false;
        settings_add_group_file(reader->settings, node->keys[i]->text, groups);
    }
    return true;
}

static bool mark_tables(ConfigReader *reader, const YamlNode *node, bool keep)
{
    for (size_t i = 0; i < yaml_list_length(node); i++) {
        const YamlNode *item = yaml_list_item(node, i);
        const char *name = NULL;
        if (!config_text(reader, item, &name))
            return false;
        TableSettings *table = settings_add_table(reader->settings, name, yaml_origin(item, reader->arena));
        table->keep = keep;
        table->skip = !keep;
    }
    return true;
}

static bool read_skip(ConfigReader *reader, const YamlNode *node)
{
    return mark_tables(reader, node, false);
}

static bool read_keep(ConfigReader *reader, const YamlNode *node)
{
    return mark_tables(reader, node, true);
}

/* A list of them, or a map from their names. */
static bool read_invariants(ConfigReader *reader, const YamlNode *node)
{
    bool named = node->kind == YAML_MAP;
    for (size_t i = 0; i < (named ? node->count : yaml_list_length(node)); i++) {
        const YamlNode *item = named ? node->items[i] : yaml_list_item(node, i);
        Invariant *invariant = arena_new(reader->arena, Invariant, 1);
        invariant->origin = yaml_origin(item, reader->arena);
        if (!config_text(reader, named ? node->keys[i] : NULL, &invariant->name) ||
            !config_text(reader, item, &invariant->sql))
            return false;
        g_ptr_array_add(reader->settings->invariants, invariant);
    }
    return true;
}

/* A map from mutants' ids to reasons. */
static bool read_dismissals(ConfigReader *reader, const YamlNode *node)
{
    if (!yaml_expect_map(node, reader->error))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        Dismissal *dismissal = arena_new(reader->arena, Dismissal, 1);
        if (!config_text(reader, node->keys[i], &dismissal->id) ||
            !config_text(reader, node->items[i], &dismissal->reason))
            return false;
        g_ptr_array_add(reader->settings->dismissals, dismissal);
    }
    return true;
}

/* The keys that are not options, or that take more than their option does. */
static const struct {
    const char *key;
    bool (*read)(ConfigReader *reader, const YamlNode *node);
} sections[] = {
    {"schema", read_schema},      {"db", read_db},     {"rows", read_rows}, {"groups", read_groups},
    {"tables", read_tables},      {"skip", read_skip}, {"keep", read_keep}, {"invariants", read_invariants},
    {"dismiss", read_dismissals},
};

static bool fail_unknown(ConfigReader *reader, const YamlNode *key)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!option_find(sections[i].key))
            g_ptr_array_add(known, (void *)sections[i].key);
    for (const Option *option = options; option->name; option++)
        g_ptr_array_add(known, g_strdelimit(arena_strdup(reader->arena, option->name), "-", '_'));
    g_ptr_array_add(known, NULL);
    return yaml_unknown_key(key, (const char *const *)known->pdata, reader->error);
}

static bool read_entry(ConfigReader *reader, const YamlNode *key, const YamlNode *node,
                       const char *const *overridden)
{
    const Option *option = option_find(key->text);
    g_autofree char *name = g_ascii_strdown(option ? option->name : key->text, -1);
    /* --rows and --groups add to what the file says of other tables and columns. */
    bool adds = g_str_equal(name, "rows") || g_str_equal(name, "groups");
    if ((g_strv_contains(overridden, name) && !adds) || (option && node->kind == YAML_NULL))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (g_str_equal(name, sections[i].key))
            return sections[i].read(reader, node);
    return option ? read_option(reader, option, node) : fail_unknown(reader, key);
}

bool config_file_parse(Settings *settings, const char *text, const char *path, const char *const *overridden,
                       GError **error)
{
    g_auto(Arena) nodes = {0};
    const YamlNode *root = yaml_parse(text, path, &nodes, error);
    if (!root || !yaml_expect_map(root, error))
        return false;
    ConfigReader reader = {settings, &settings->arena,
                           arena_own(&settings->arena, g_path_get_dirname(path), g_free), error};
    for (size_t i = 0; i < root->count; i++)
        if (!read_entry(&reader, root->keys[i], root->items[i], overridden))
            return false;
    return true;
}

bool config_file_read(Settings *settings, const char *path, const char *const *overridden, GError **error)
{
    g_autofree char *text = text_read_file(path, YAML_LARGEST_FILE, error);
    return text && config_file_parse(settings, text, path, overridden, error);
}
