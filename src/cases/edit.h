/* Private: edits to a YAML text that keep every comment, and the bytes of all that stays the same. */
#pragma once

#include "config/yaml.h"

typedef struct YamlEditor YamlEditor;

/* `literal` is as in tree_append_value. It all lives in `arena`. */
YamlEditor *yaml_editor_new(const char *text, bool literal, Arena *arena);

/* Makes `key` of `map`, a node that was parsed from the text, hold `value`. */
void yaml_editor_set(YamlEditor *editor, const YamlNode *map, const char *key, const YamlNode *value);

char *yaml_editor_finish(YamlEditor *editor); /* the caller frees it */

/* Whether two trees say the same, however they are laid out. */
bool yaml_same(const YamlNode *a, const YamlNode *b);
