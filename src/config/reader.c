#include "config/reader.h"

#include "config/options.h"

bool config_text(ConfigReader *reader, const YamlNode *node, const char **text)
{
    if (node)
        *text = yaml_text(node, reader->arena, reader->error);
    return !node || *text;
}

bool config_path(ConfigReader *reader, const YamlNode *node, const char **path)
{
    if (!config_text(reader, node, path))
        return false;
    if (node && **path && !g_path_is_absolute(*path) && !g_str_equal(*path, "-") &&
        !g_str_equal(reader->folder, "."))
        *path = arena_own(reader->arena, g_build_filename(reader->folder, *path, NULL), g_free);
    return true;
}

bool config_switch(ConfigReader *reader, const YamlNode *node, bool *on)
{
    const char *text = NULL;
    return config_text(reader, node, &text) &&
           (!text || option_parse_switch(text, on, reader->error) || yaml_blame(node, reader->error));
}

bool config_count(ConfigReader *reader, const YamlNode *node, int64_t *count)
{
    const char *text = NULL;
    return config_text(reader, node, &text) &&
           (!text || option_parse_count(text, count, reader->error) || yaml_blame(node, reader->error));
}

bool config_texts(ConfigReader *reader, const YamlNode *node, GPtrArray *texts)
{
    for (size_t i = 0; node && i < yaml_list_length(node); i++) {
        const char *text = NULL;
        if (!config_text(reader, yaml_list_item(node, i), &text))
            return false;
        g_ptr_array_add(texts, (void *)text);
    }
    return true;
}
