#include "config/yaml.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

/* How much a node holds once its aliases are expanded. */
typedef struct {
    size_t nodes, bytes, depth;
} Bulk;

typedef struct {
    const YamlNode *node;
    Bulk bulk;
} Anchor;

typedef struct {
    yaml_parser_t parser;
    const char *text, *file;
    GHashTable *anchors;
    Bulk bulk; /* so far; its depth is the greatest within the node being read */
    Arena *arena;
} Reader;

const char *yaml_origin(const YamlNode *node, Arena *arena)
{
    return arena_printf(arena, "%s:%zu", node->file, node->line);
}

bool yaml_blame(const YamlNode *node, GError **error)
{
    g_prefix_error(error, "%s:%zu: ", node->file, node->line);
    return false;
}

bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(DBASSAY_ERROR, ERROR_INPUT, format, arguments));
    va_end(arguments);
    return yaml_blame(node, error);
}

static bool next_event(Reader *reader, yaml_event_t *event, GError **error)
{
    const yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(&reader->parser, event))
        return true;
    YamlNode place = {.file = reader->file, .line = parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR)
        place.line = text_line_at(reader->text, reader->text + parser->problem_offset);
    if (parser->error == YAML_SCANNER_ERROR && parser->buffer.pointer[0] == '\t')
        return yaml_fail(&place, error, "YAML does not allow a tab here; indent with spaces");
    const char *space = strstr(reader->text, ":\xc2\xa0");
    size_t line = space ? text_line_at(reader->text, space) : 0;
    if (space && (line == place.line || line + 1 == place.line)) {
        place.line = line;
        return yaml_fail(&place, error, "a no-break space (U+00A0) follows a colon; make it a plain one");
    }
    if (!parser->context)
        return yaml_fail(&place, error, "not valid YAML: %s", parser->problem);
    return yaml_fail(&place, error, "not valid YAML: %s %s that starts on line %zu", parser->problem,
                     parser->context, parser->context_mark.line + 1);
}

static bool add_bulk(Reader *reader, const YamlNode *node, Bulk bulk, GError **error)
{
    reader->bulk = (Bulk){reader->bulk.nodes + bulk.nodes, reader->bulk.bytes + bulk.bytes,
                          MAX(reader->bulk.depth, bulk.depth)};
    if (bulk.depth > YAML_DEEPEST)
        return yaml_fail(node, error, "this is nested deeper than the limit of %d levels", YAML_DEEPEST);
    if (reader->bulk.nodes > YAML_MOST_NODES || reader->bulk.bytes > YAML_LARGEST_FILE)
        return yaml_fail(node, error,
                         "with its aliases expanded, the file passes the limit of %d values or %d MiB",
                         YAML_MOST_NODES, YAML_LARGEST_FILE >> 20);
    return true;
}

static bool read_scalar(Reader *reader, const yaml_event_t *event, YamlNode *node, GError **error)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    size_t length = event->data.scalar.length;
    node->text = arena_strndup(reader->arena, (const char *)event->data.scalar.value, length);
    if (strlen(node->text) != length)
        return yaml_fail(node, error, "a value cannot hold the character NUL");
    /* YAML drops an unquoted "!word", as a tag. */
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && !g_str_has_prefix(tag, "tag:yaml.org,"))
        return yaml_fail(node, error, "put a value that starts with ! in quotes");
    node->plain = event->data.scalar.plain_implicit;
    node->kind =
        event->data.scalar.plain_implicit && g_strv_contains(nulls, node->text) ? YAML_NULL : YAML_TEXT;
    return add_bulk(reader, node, (Bulk){.bytes = length}, error);
}

static void add_pair(YamlNode *map, const YamlNode *key, const YamlNode *value)
{
    map->keys[map->count] = key;
    map->items[map->count++] = value;
}

static bool merge_into(YamlNode *map, const YamlNode *sources, GHashTable *seen, GError **error)
{
    for (size_t i = 0; i < yaml_list_length(sources); i++) {
        const YamlNode *source = yaml_list_item(sources, i);
        if (!yaml_expect_map(source, error))
            return false;
        for (size_t j = 0; j < source->count; j++)
            if (g_hash_table_add(seen, (void *)source->keys[j]->text))
                add_pair(map, source->keys[j], source->items[j]);
    }
    return true;
}

/* `children` holds keys and values in turn. */
static bool finish_map(Reader *reader, YamlNode *map, const GPtrArray *children, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const YamlNode *merged = NULL;
    size_t room = children->len / 2;
    for (guint i = 0; i < children->len; i += 2) {
        const YamlNode *key = children->pdata[i];
        if (key->kind == YAML_LIST || key->kind == YAML_MAP)
            return yaml_fail(key, error, "a key must be a name");
        if (!g_hash_table_add(seen, (void *)key->text))
            return yaml_fail(key, error, "\"%s\" is given twice; keep one", key->text);
        if (g_str_equal(key->text, "<<"))
            merged = children->pdata[i + 1];
    }
    for (size_t i = 0; merged && i < yaml_list_length(merged); i++)
        room += yaml_list_item(merged, i)->count;
    map->keys = arena_new(reader->arena, const YamlNode *, room);
    map->items = arena_new(reader->arena, const YamlNode *, room);
    for (guint i = 0; i < children->len; i += 2)
        if (!g_str_equal(((const YamlNode *)children->pdata[i])->text, "<<"))
            add_pair(map, children->pdata[i], children->pdata[i + 1]);
    return !merged || merge_into(map, merged, seen, error);
}

static const YamlNode *read_node(Reader *reader, const yaml_event_t *event, size_t depth, GError **error);

static bool read_collection(Reader *reader, YamlNode *node, size_t depth, GError **error)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!next_event(reader, &event, error))
            return false;
        if (node->flow)
            node->end = event.end_mark.index;
        if (event.type == YAML_MAPPING_END_EVENT)
            return finish_map(reader, node, children, error);
        if (event.type == YAML_SEQUENCE_END_EVENT)
            break;
        const YamlNode *child = read_node(reader, &event, depth + 1, error);
        if (!child)
            return false;
        g_ptr_array_add(children, (void *)child);
        node->end = child->end;
    }
    node->count = children->len;
    node->items = arena_copy(reader->arena, children->pdata, children->len * sizeof(void *));
    return true;
}

static const YamlNode *read_alias(Reader *reader, const YamlNode *place, const char *name, size_t depth,
                                  GError **error)
{
    const Anchor *anchor = g_hash_table_lookup(reader->anchors, name);
    if (!anchor) {
        yaml_fail(place, error,
                  "this alias has no anchor before it; put a value that starts with * in quotes");
        return NULL;
    }
    Bulk bulk = anchor->bulk;
    bulk.depth += depth;
    YamlNode *node = arena_copy(reader->arena, anchor->node, sizeof *node);
    node->start = place->start;
    node->end = place->end;
    node->alias = true;
    return add_bulk(reader, place, bulk, error) ? node : NULL;
}

static const YamlNode *read_node(Reader *reader, const yaml_event_t *event, size_t depth, GError **error)
{
    YamlNode *node = arena_new(reader->arena, YamlNode, 1);
    *node = (YamlNode){.kind = event->type == YAML_MAPPING_START_EVENT ? YAML_MAP : YAML_LIST,
                       .file = reader->file,
                       .line = event->start_mark.line + 1,
                       .text = "",
                       .start = event->start_mark.index,
                       .end = event->end_mark.index};
    if (event->type == YAML_MAPPING_START_EVENT)
        node->flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        node->flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, (const char *)event->data.alias.anchor, depth, error);
    Bulk before = reader->bulk;
    reader->bulk.depth = 0;
    bool scalar = event->type == YAML_SCALAR_EVENT;
    if (!add_bulk(reader, node, (Bulk){.nodes = 1, .depth = depth}, error) ||
        !(scalar ? read_scalar(reader, event, node, error) : read_collection(reader, node, depth, error)))
        return NULL;
    const yaml_char_t *name = scalar                   ? event->data.scalar.anchor
                              : node->kind == YAML_MAP ? event->data.mapping_start.anchor
                                                       : event->data.sequence_start.anchor;
    if (name) {
        Anchor anchor = {node,
                         {reader->bulk.nodes - before.nodes, reader->bulk.bytes - before.bytes,
                          reader->bulk.depth - depth}};
        g_hash_table_insert(reader->anchors, arena_strdup(reader->arena, (const char *)name),
                            arena_copy(reader->arena, &anchor, sizeof anchor));
    }
    reader->bulk.depth = MAX(reader->bulk.depth, before.depth);
    return node;
}

static const YamlNode *read_stream(Reader *reader, GError **error)
{
    YamlNode nothing = {.kind = YAML_NULL, .file = reader->file, .line = 1, .text = ""};
    const YamlNode *root = arena_copy(reader->arena, &nothing, sizeof nothing);
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!next_event(reader, &event, error))
            return NULL;
        if (event.type == YAML_STREAM_END_EVENT)
            return root;
        if (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT ||
            event.type == YAML_DOCUMENT_END_EVENT)
            continue;
        const YamlNode *node = read_node(reader, &event, 1, error);
        if (!node)
            return NULL;
        if (root->kind == YAML_NULL) {
            root = node;
        } else if (node->kind != YAML_NULL) {
            yaml_fail(node, error, "a second document starts here; remove the --- before it");
            return NULL;
        }
    }
}

const YamlNode *yaml_parse(const char *text, const char *file, Arena *arena, GError **error)
{
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {.text = text, .file = arena_strdup(arena, file), .anchors = anchors, .arena = arena};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    const YamlNode *root = read_stream(&reader, error);
    yaml_parser_delete(&reader.parser);
    return root;
}

const YamlNode *yaml_get(const YamlNode *map, const char *key)
{
    for (size_t i = 0; map->kind == YAML_MAP && i < map->count; i++)
        if (g_str_equal(map->keys[i]->text, key))
            return map->items[i];
    return NULL;
}

size_t yaml_list_length(const YamlNode *node)
{
    return node->kind == YAML_LIST ? node->count : node->kind != YAML_NULL;
}

const YamlNode *yaml_list_item(const YamlNode *node, size_t index)
{
    return node->kind == YAML_LIST ? node->items[index] : node;
}

bool yaml_expect_map(const YamlNode *node, GError **error)
{
    return node->kind == YAML_MAP || node->kind == YAML_NULL ||
           yaml_fail(node, error, "expected lines of \"name: value\" here, not %s",
                     node->kind == YAML_LIST ? "a list" : "a single value");
}

bool yaml_unknown_key(const YamlNode *key, const char *const *known, GError **error)
{
    /* A line such as "db:postgresql://user:password@host" must not be shown whole. */
    g_autofree char *name = g_strndup(key->text, strcspn(key->text, ":="));
    g_autofree char *suggestion = text_suggest(name, known);
    if (*suggestion)
        return yaml_fail(key, error, "unknown key \"%s\"%s", name, suggestion);
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    return yaml_fail(key, error, "unknown key \"%s\"; the keys here are %s", name, list);
}

bool yaml_expect_keys(const YamlNode *node, const char *const *known, GError **error)
{
    if (!yaml_expect_map(node, error))
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (!g_strv_contains(known, node->keys[i]->text))
            return yaml_unknown_key(node->keys[i], known, error);
    return true;
}

/* `*at` follows "${", and moves past the "}". */
static bool append_variable(GString *out, const char **at, const YamlNode *node, GError **error)
{
    size_t length = strspn(*at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    const char *rest = *at + length, *end = strchr(rest, '}');
    bool has_default = g_str_has_prefix(rest, ":-");
    if (length == 0 || !end || (end != rest && !has_default))
        return yaml_fail(node, error,
                         "write a variable as ${NAME} or ${NAME:-DEFAULT}, and a plain ${ as $${");
    g_autofree char *name = g_strndup(*at, length);
    const char *value = g_getenv(name);
    *at = end + 1;
    if (has_default && (!value || !*value))
        g_string_append_len(out, rest + 2, end - rest - 2);
    else if (value)
        g_string_append(out, value);
    else
        return yaml_fail(node, error, "the variable %s is not set; set it, or write ${%s:-DEFAULT}", name,
                         name);
    return g_utf8_validate(value ? value : "", -1, NULL) ||
           yaml_fail(node, error, "the variable %s is not UTF-8 text", name);
}

const char *yaml_text(const YamlNode *node, Arena *arena, GError **error)
{
    if (node->kind != YAML_TEXT) {
        yaml_fail(node, error,
                  node->kind == YAML_NULL
                      ? "a value is missing"
                      : "expected a single value; put one that starts with [ or { in quotes");
        return NULL;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    const char *at = node->text;
    for (const char *start; (start = strstr(at, "${"));) {
        bool escaped = start > at && start[-1] == '$';
        g_string_append_len(out, at, start - at);
        at = start + 2;
        if (escaped)
            g_string_append_c(out, '{');
        else if (!append_variable(out, &at, node, error))
            return NULL;
    }
    return arena_strdup(arena, g_string_append(out, at)->str);
}
