/* Private to the readers of dbassay.yaml's parts. */
#pragma once

#include "config/settings.h"
#include "config/yaml.h"

typedef struct {
    Settings *settings;
    Arena *arena; /* the settings' */
    const char *folder;
    GError **error;
} ConfigReader;

/* Each leaves its result alone if `node` is NULL, as for a key that was not given. */
bool config_text(ConfigReader *reader, const YamlNode *node, const char **text);
bool config_path(ConfigReader *reader, const YamlNode *node, const char **path);
bool config_switch(ConfigReader *reader, const YamlNode *node, bool *on);
bool config_count(ConfigReader *reader, const YamlNode *node, int64_t *count);
bool config_texts(ConfigReader *reader, const YamlNode *node, GPtrArray *texts); /* one, or a list */

/* A file's path, a list of values, or named groups. */
DataGroups *config_groups(ConfigReader *reader, const YamlNode *node);

bool config_column(ConfigReader *reader, TableSettings *table, const YamlNode *name, const YamlNode *node);
bool config_reference(ConfigReader *reader, TableSettings *table, GPtrArray *columns, const YamlNode *node);
bool config_table(ConfigReader *reader, const YamlNode *name, const YamlNode *node);
