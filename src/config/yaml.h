/* A YAML document as a tree of text that remembers its lines. Aliases and << merges are resolved. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

enum { YAML_LARGEST_FILE = 8 << 20, YAML_DEEPEST = 64, YAML_MOST_NODES = 1000000 };

typedef enum { YAML_NULL, YAML_TEXT, YAML_LIST, YAML_MAP } YamlKind;

typedef struct YamlNode YamlNode;
struct YamlNode {
    YamlKind kind;
    const char *file;
    size_t line;
    const char *text;       /* as written, also of a null; "" in a list or a map */
    const YamlNode **items; /* of a list, or a map's values */
    const YamlNode **keys;  /* of a map; no two are the same */
    size_t count;
    size_t start, end; /* in characters; a list or a map without brackets ends with its last item */
    bool plain;        /* a value without quotes, | or > */
    bool flow;         /* a list or a map in brackets */
    bool alias;        /* it stands, here, for a node that is written elsewhere */
};

/* An empty document is a null. The limits count what aliases repeat. Everything lives in `arena`. */
const YamlNode *yaml_parse(const char *text, const char *file, Arena *arena, GError **error);

/* A map's value, or NULL. */
const YamlNode *yaml_get(const YamlNode *map, const char *key);

/* Lets one value stand for a list of one, and a null for an empty list. */
size_t yaml_list_length(const YamlNode *node);
const YamlNode *yaml_list_item(const YamlNode *node, size_t index);

/* "FILE:LINE". */
const char *yaml_origin(const YamlNode *node, Arena *arena);

/* Each of these fails with an ERROR_INPUT that starts with the node's file and line. */
bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool yaml_blame(const YamlNode *node, GError **error);      /* puts them before the error's message; false */
bool yaml_expect_map(const YamlNode *node, GError **error); /* a null counts as an empty map */
bool yaml_expect_keys(const YamlNode *node, const char *const *known, GError **error); /* ends with NULL */
bool yaml_unknown_key(const YamlNode *key, const char *const *known, GError **error);

/* A single value, with ${NAME} and ${NAME:-DEFAULT} taken from the environment, and $${ as ${. */
const char *yaml_text(const YamlNode *node, Arena *arena, GError **error);
