/* Private: YAML trees that we build, and their text. */
#pragma once

#include "cases/case.h"

YamlNode *tree_new(YamlKind kind, bool flow, Arena *arena);
void tree_add(YamlNode *parent, const char *key, const YamlNode *child,
              Arena *arena); /* a list takes no key */

/* The keys of `expect` for the CasePart bits in `parts`, even where they say what goes without saying. */
YamlNode *tree_of_expect(const CaseExpect *expect, unsigned parts, const GPtrArray *params, Arena *arena);
unsigned tree_telling_parts(const CaseExpect *expect); /* those that say more than that */

/* On one line. */
void tree_append_flow(GString *out, const YamlNode *node);

/* What follows "key:" or "-" at column `indent`, without a last line end. Text of several lines is written
 * after a | if `literal`. */
void tree_append_value(GString *out, const YamlNode *node, int indent, bool literal);

/* A line end, and the entry `index` of a map or a list at column `indent`. */
void tree_append_entry(GString *out, const YamlNode *node, size_t index, int indent, bool literal);
