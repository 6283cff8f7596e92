/* A column's entry in dbassay.yaml. */
#include "base/pattern.h"
#include "config/options.h"
#include "config/reader.h"

#include <math.h>

static bool read_share(ConfigReader *reader, const YamlNode *node, double *share)
{
    const char *text = NULL;
    return config_text(reader, node, &text) &&
           (!text || data_share_parse(text, 1, share) ||
            yaml_fail(node, reader->error, "\"%s\" is not a share from 0 to 1; write 0.25 or 25%%", text));
}

static bool read_amount(ConfigReader *reader, const YamlNode *node, double *amount)
{
    const char *text = NULL;
    if (!config_text(reader, node, &text))
        return false;
    if (!text)
        return true;
    char *end;
    *amount = g_ascii_strtod(text, &end);
    return (end != text && end[*end == '%'] == '\0' && isfinite(*amount) && *amount >= 0) ||
           yaml_fail(node, reader->error, "\"%s\" is not a number of 0 or more", text);
}

static bool read_group_values(ConfigReader *reader, const YamlNode *node, DataGroup *group)
{
    for (size_t i = 0; node && node->kind == YAML_LIST && i < node->count; i++)
        if (node->items[i]->kind == YAML_NULL)
            return yaml_fail(node->items[i], reader->error,
                             "a list of values cannot hold null; set null_rate instead");
    return config_texts(reader, node, group->values);
}

/* Each value is a group of its own, with its weight's share. */
static bool read_weighted_values(ConfigReader *reader, const YamlNode *node, DataGroups *groups)
{
    double total = 0;
    for (size_t i = 0; i < node->count; i++) {
        DataGroup *group = data_groups_add(groups, node->keys[i]->text, reader->arena);
        if (node->keys[i]->kind == YAML_NULL)
            return yaml_fail(node->keys[i], reader->error, "null takes no weight; set null_rate instead");
        if (!config_texts(reader, node->keys[i], group->values) ||
            !read_amount(reader, node->items[i], &group->share))
            return false;
        total += group->share;
    }
    if (total == 0 || !isfinite(total))
        return yaml_fail(node, reader->error, "the weights must add up to a number above 0");
    for (size_t i = 0; i < node->count; i++)
        ((DataGroup *)groups->groups->pdata[i])->share /= total;
    return true;
}

static DataGroups *read_values(ConfigReader *reader, const YamlNode *node)
{
    DataGroups *groups = data_groups_new(yaml_origin(node, reader->arena), reader->arena);
    bool read = node->kind == YAML_MAP
                    ? read_weighted_values(reader, node, groups)
                    : read_group_values(reader, node, data_groups_add(groups, "values", reader->arena));
    return read && data_groups_finish(groups, reader->error) ? groups : NULL;
}

static bool read_group(ConfigReader *reader, const YamlNode *node, DataGroup *group)
{
    static const char *const keys[] = {"values", "share", NULL};
    if (node->kind != YAML_MAP)
        return read_group_values(reader, node, group);
    return yaml_expect_keys(node, keys, reader->error) &&
           read_share(reader, yaml_get(node, "share"), &group->share) &&
           read_group_values(reader, yaml_get(node, "values"), group);
}

DataGroups *config_groups(ConfigReader *reader, const YamlNode *node)
{
    if (node->kind == YAML_TEXT) {
        const char *path = NULL;
        if (!config_path(reader, node, &path))
            return NULL;
        DataGroups *groups = data_groups_read(path, reader->arena, reader->error);
        if (!groups)
            yaml_blame(node, reader->error);
        return groups;
    }
    if (node->kind != YAML_MAP)
        return read_values(reader, node);
    DataGroups *groups = data_groups_new(yaml_origin(node, reader->arena), reader->arena);
    for (size_t i = 0; i < node->count; i++)
        if (!read_group(reader, node->items[i], data_groups_add(groups, node->keys[i]->text, reader->arena)))
            return NULL;
    return data_groups_finish(groups, reader->error) ? groups : NULL;
}

/* A constant fills every row, unless a null rate says otherwise. */
static bool read_constant(ConfigReader *reader, const YamlNode *node, ColumnSettings *column)
{
    column->null_rate = node->kind == YAML_NULL;
    if (node->kind == YAML_NULL)
        return true;
    const char *text = NULL;
    return config_text(reader, node, &text) && (column->groups = read_values(reader, node)) != NULL;
}

static bool read_source(ConfigReader *reader, const YamlNode *node, ColumnSettings *column)
{
    const YamlNode *value = yaml_get(node, "value"), *values = yaml_get(node, "values"),
                   *groups = yaml_get(node, "groups");
    if (!config_switch(reader, yaml_get(node, "default"), &column->use_default))
        return false;
    if ((value != NULL) + (values != NULL) + (groups != NULL) + column->use_default > 1)
        return yaml_fail(node, reader->error, "give only one of value, values, groups and default");
    if (value)
        return read_constant(reader, value, column);
    if (values || groups)
        return (column->groups = values ? read_values(reader, values) : config_groups(reader, groups)) !=
               NULL;
    return true;
}

static bool read_distribution(ConfigReader *reader, const YamlNode *node, ColumnSettings *column)
{
    /* In the order of Distribution. */
    static const char *const names[] = {"natural", "uniform", "normal", "zipf", NULL};
    const YamlNode *given = yaml_get(node, "distribution"), *exponent = yaml_get(node, "exponent");
    if (!config_text(reader, yaml_get(node, "mean"), &column->mean) ||
        !config_text(reader, yaml_get(node, "stddev"), &column->stddev) ||
        !read_amount(reader, exponent, &column->exponent))
        return false;
    bool bell = column->mean || column->stddev;
    const char *name = names[bell       ? DISTRIBUTION_NORMAL
                             : exponent ? DISTRIBUTION_ZIPF
                                        : DISTRIBUTION_NATURAL];
    if (!config_text(reader, given, &name))
        return false;
    int index = option_parse_choice(name, names, reader->error);
    if (index < 0)
        return yaml_blame(given, reader->error);
    column->distribution = (Distribution)index;
    if ((bell && index != DISTRIBUTION_NORMAL) || (exponent && index != DISTRIBUTION_ZIPF))
        return yaml_fail(node, reader->error,
                         "mean and stddev go with the normal distribution, and exponent with zipf");
    return true;
}

static bool read_pattern(ConfigReader *reader, const YamlNode *node, ColumnSettings *column)
{
    return config_text(reader, node, &column->pattern) &&
           (!node || pattern_check(column->pattern, reader->error) || yaml_blame(node, reader->error));
}

/* A column's entry may also declare the table's keys over that column alone. */
static bool read_keys(ConfigReader *reader, const YamlNode *node, TableSettings *table, const char *name)
{
    GPtrArray *columns = arena_list(reader->arena);
    g_ptr_array_add(columns, (void *)name);
    bool unique = false;
    if (!config_switch(reader, yaml_get(node, "unique"), &unique))
        return false;
    if (unique)
        g_ptr_array_add(table->unique, columns);
    const YamlNode *parent = yaml_get(node, "references");
    return !parent || config_reference(reader, table, columns, parent);
}

bool config_column(ConfigReader *reader, TableSettings *table, const YamlNode *name, const YamlNode *node)
{
    static const char *const keys[] = {
        "kind",    "value",        "values", "groups", "min",      "max",    "pattern",    "null_rate",
        "default", "distribution", "mean",   "stddev", "exponent", "unique", "references", NULL};
    ColumnSettings *column =
        settings_add_column(reader->settings, table, name->text, yaml_origin(name, reader->arena));
    if (node->kind == YAML_NULL && !*node->text)
        return true;
    if (node->kind == YAML_LIST)
        return (column->groups = read_values(reader, node)) != NULL;
    if (node->kind != YAML_MAP)
        return read_constant(reader, node, column);
    return yaml_expect_keys(node, keys, reader->error) && read_source(reader, node, column) &&
           config_text(reader, yaml_get(node, "kind"), &column->kind) &&
           config_text(reader, yaml_get(node, "min"), &column->min) &&
           config_text(reader, yaml_get(node, "max"), &column->max) &&
           read_pattern(reader, yaml_get(node, "pattern"), column) &&
           read_share(reader, yaml_get(node, "null_rate"), &column->null_rate) &&
           read_distribution(reader, node, column) && read_keys(reader, node, table, column->name);
}
