#include "cases/edit.h"

#include "cases/scalar.h"
#include "cases/tree.h"

typedef struct {
    size_t start, end, order;
    const char *text;
} Edit;

struct YamlEditor {
    const char *text;
    uint32_t *offsets; /* of each character, since nodes count in those */
    bool literal;
    GPtrArray *edits;
    Arena *arena;
};

YamlEditor *yaml_editor_new(const char *text, bool literal, Arena *arena)
{
    YamlEditor editor = {text, arena_new(arena, uint32_t, strlen(text) + 2), literal, arena_list(arena),
                         arena};
    size_t count = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        editor.offsets[count++] = (uint32_t)(at - text);
    editor.offsets[count] = editor.offsets[count + 1] = (uint32_t)strlen(text);
    return arena_copy(arena, &editor, sizeof editor);
}

bool yaml_same(const YamlNode *a, const YamlNode *b)
{
    if (a->kind != b->kind || a->count != b->count)
        return false;
    g_auto(Arena) arena = {0};
    if (a->kind == YAML_TEXT)
        return g_str_equal(a->text, b->text) &&
               (a->plain == b->plain ||
                (scalar_value(a->text, &arena).kind == SQL_TEXT && !g_str_equal(a->text, "any")));
    for (size_t i = 0; i < a->count; i++) {
        const YamlNode *other = a->kind == YAML_MAP ? yaml_get(b, a->keys[i]->text) : b->items[i];
        if (!other || !yaml_same(a->items[i], other))
            return false;
    }
    return true;
}

static void add_edit(YamlEditor *editor, size_t start, size_t end, const char *text)
{
    Edit edit = {start, end, editor->edits->len, arena_strdup(editor->arena, text)};
    g_ptr_array_add(editor->edits, arena_copy(editor->arena, &edit, sizeof edit));
}

static size_t start_of(const YamlEditor *editor, const YamlNode *node)
{
    return editor->offsets[node->start];
}

/* Text after a | ends, for the parser, with the blank lines that follow it. */
static size_t end_of(const YamlEditor *editor, const YamlNode *node)
{
    size_t end = editor->offsets[node->end];
    while (end > start_of(editor, node) && g_ascii_isspace(editor->text[end - 1]))
        end--;
    return end;
}

static size_t line_start(const YamlEditor *editor, size_t at)
{
    while (at > 0 && editor->text[at - 1] != '\n')
        at--;
    return at;
}

static size_t line_end(const YamlEditor *editor, size_t at)
{
    return at + strcspn(editor->text + at, "\r\n");
}

static bool is_collection(const YamlNode *node)
{
    return node->kind == YAML_MAP || node->kind == YAML_LIST;
}

/* What << brings in is written elsewhere. */
static bool is_within(const YamlNode *node, const YamlNode *parent)
{
    return node->start >= parent->start;
}

/* Collects the comments from *at up to `end`, where no value is. */
static void scan_gap(YamlEditor *editor, size_t *at, size_t end, GArray *comments)
{
    for (; *at < end; ++*at) {
        if (editor->text[*at] == '#') {
            g_array_append_val(comments, *at);
            *at = line_end(editor, *at) - 1;
        }
    }
}

static void scan_node(YamlEditor *editor, const YamlNode *node, size_t *at, GArray *comments)
{
    size_t start = start_of(editor, node);
    if (start < *at)
        return;
    for (size_t i = 0; !node->alias && i < node->count; i++) {
        if (node->kind == YAML_MAP)
            scan_node(editor, node->keys[i], at, comments);
        scan_node(editor, node->items[i], at, comments);
    }
    if (is_collection(node) && !node->alias)
        return;
    bool has_header = !node->plain && (editor->text[start] == '|' || editor->text[start] == '>');
    scan_gap(editor, at, has_header ? line_end(editor, start) : start, comments);
    *at = MAX(*at, end_of(editor, node));
}

/* Replaces a key's whole value. A comment on the key's line stays there, and others move above it. */
static void replace_value(YamlEditor *editor, const YamlNode *key, const YamlNode *old, const YamlNode *value,
                          bool in_flow)
{
    size_t key_start = start_of(editor, key), first_line = line_start(editor, key_start);
    size_t start = end_of(editor, key) + strspn(editor->text + end_of(editor, key), " \t");
    bool has_colon = editor->text[start] == ':';
    start = has_colon ? start + 1 : end_of(editor, key);
    size_t end = has_colon ? MAX(start, end_of(editor, old)) : start, at = start;
    end = in_flow ? end : line_end(editor, end);
    g_autoptr(GArray) comments = g_array_new(FALSE, FALSE, sizeof(size_t));
    scan_node(editor, old, &at, comments);
    scan_gap(editor, &at, end, comments);

    int indent = (int)(in_flow ? strspn(editor->text + first_line, " ") : key_start - first_line);
    g_autoptr(GString) out = g_string_new(has_colon ? "" : ":");
    if (in_flow || (old->flow && old->count && value->count))
        tree_append_flow(g_string_append_c(out, ' '), value);
    else
        tree_append_value(out, value, indent, editor->literal);
    /* Values that were lined up stay so. */
    size_t spaces = strspn(editor->text + start, " ");
    if (out->str[0] == ' ' && spaces > 1 && start + spaces == start_of(editor, old))
        g_string_insert_len(out, 0, editor->text + start, (gssize)spaces - 1);
    for (guint i = 0; i < comments->len; i++) {
        size_t from = g_array_index(comments, size_t, i), to = line_end(editor, from);
        if (in_flow || line_start(editor, from) != first_line) {
            add_edit(
                editor, first_line, first_line,
                arena_printf(editor->arena, "%*s%.*s\n", indent, "", (int)(to - from), editor->text + from));
            continue;
        }
        while (from > start && g_ascii_isspace(editor->text[from - 1]))
            from--;
        g_string_insert_len(out, (gssize)strcspn(out->str, "\n"), editor->text + from, (gssize)(to - from));
    }
    add_edit(editor, start, end, out->str);
}

static size_t next_line(const YamlEditor *editor, size_t at)
{
    at += strcspn(editor->text + at, "\n");
    return at + (editor->text[at] == '\n');
}

/* In a list or a map without brackets: where the entry's dash or key stands. */
static size_t entry_start(const YamlEditor *editor, const YamlNode *node, size_t index)
{
    size_t at = start_of(editor, node->kind == YAML_MAP ? node->keys[index] : node->items[index]);
    while (node->kind == YAML_LIST && at > 0 && editor->text[--at] != '-')
        continue;
    return at;
}

static bool starts_line(const YamlEditor *editor, size_t at)
{
    size_t line = line_start(editor, at);
    return line + strspn(editor->text + line, " ") == at;
}

static void add_in_brackets(YamlEditor *editor, const YamlNode *node, const YamlNode *source, size_t index)
{
    g_autoptr(GString) out = g_string_new(NULL);
    YamlNode one = {source->kind, .items = source->items + index,
                    .keys = source->keys ? source->keys + index : NULL, .count = 1};
    tree_append_flow(out, &one);
    size_t last = node->count;
    while (last > 0 && !is_within(node->items[last - 1], node))
        last--;
    size_t at = last ? end_of(editor, node->items[last - 1]) : end_of(editor, node) - 1;
    add_edit(editor, at, at,
             arena_printf(editor->arena, "%s%.*s", node->count ? ", " : "", (int)out->len - 2, out->str + 1));
}

/* Adds the entry `index` of `source` to `node`, after the first `position` of its entries. */
static void add_entry(YamlEditor *editor, const YamlNode *node, size_t position, const YamlNode *source,
                      size_t index)
{
    if (node->flow) {
        add_in_brackets(editor, node, source, index);
        return;
    }
    const char *text = editor->text;
    size_t first = start_of(editor, node);
    if (node->kind == YAML_LIST || text[first] == '&')
        first = entry_start(editor, node, 0);
    size_t indent = first - line_start(editor, first), at = line_start(editor, first);
    g_autoptr(GString) out = g_string_new(NULL);
    tree_append_entry(out, source, index, (int)indent, editor->literal);
    if (position == 0) {
        add_edit(editor, at, at, g_string_append_c(out, '\n')->str + 1);
        return;
    }
    at = line_end(editor, end_of(editor, position < node->count ? node->items[position - 1] : node));
    /* Comments that are indented further belong to the entry before. */
    for (size_t next; text[at]; at = line_end(editor, next)) {
        next = next_line(editor, at);
        size_t spaces = strspn(text + next, " ");
        if (spaces <= indent || text[next + spaces] != '#')
            break;
    }
    add_edit(editor, at, at, out->str);
}

static bool can_remove(const YamlEditor *editor, const YamlNode *node, size_t index)
{
    return !node->flow && is_within(node->items[index], node) &&
           starts_line(editor, entry_start(editor, node, index));
}

/* Its comments stay, on lines of their own. */
static void remove_entry(YamlEditor *editor, const YamlNode *node, size_t index)
{
    size_t at = entry_start(editor, node, index), line = line_start(editor, at), indent = at - line;
    size_t end = line_end(editor, end_of(editor, node->items[index]));
    g_autoptr(GArray) comments = g_array_new(FALSE, FALSE, sizeof(size_t));
    if (node->kind == YAML_MAP)
        scan_node(editor, node->keys[index], &at, comments);
    scan_node(editor, node->items[index], &at, comments);
    scan_gap(editor, &at, end, comments);
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < comments->len; i++) {
        size_t from = g_array_index(comments, size_t, i);
        g_string_append_printf(out, "\n%*s%.*s", (int)indent, "", (int)(line_end(editor, from) - from),
                               editor->text + from);
    }
    /* As with additions, an entry takes the line end before it. */
    line -= line > 1 && editor->text[line - 2] == '\r' ? 2 : line > 0;
    add_edit(editor, line, end, out->str);
}

/* Two lists are the same but for a stretch of each. */
typedef struct {
    size_t start, old_end, new_end;
} Stretch;

static Stretch differing_stretch(const YamlNode *old, const YamlNode *value)
{
    Stretch stretch = {0, old->count, value->count};
    while (stretch.start < MIN(old->count, value->count) &&
           yaml_same(old->items[stretch.start], value->items[stretch.start]))
        stretch.start++;
    while (stretch.start < MIN(stretch.old_end, stretch.new_end) &&
           yaml_same(old->items[stretch.old_end - 1], value->items[stretch.new_end - 1])) {
        stretch.old_end--;
        stretch.new_end--;
    }
    return stretch;
}

/* Whether `old` can become `value` entry by entry. */
static bool can_merge(const YamlEditor *editor, const YamlNode *old, const YamlNode *value)
{
    if (!is_collection(old))
        return !is_collection(value) && end_of(editor, old) > start_of(editor, old) &&
               end_of(editor, old) <= line_end(editor, start_of(editor, old));
    if (old->kind != value->kind || old->alias || old->count == 0 || value->count == 0)
        return false;
    for (size_t i = 0; i < old->count; i++)
        if (old->kind == YAML_MAP
                ? !yaml_get(value, old->keys[i]->text) && !can_remove(editor, old, i)
                : !can_remove(editor, old, i) &&
                      !(old->count == value->count && can_merge(editor, old->items[i], value->items[i])))
            return false;
    return true;
}

static void set_entry(YamlEditor *editor, const YamlNode *map, const YamlNode *source, size_t index);
static void merge(YamlEditor *editor, const YamlNode *old, const YamlNode *value);

static void merge_list(YamlEditor *editor, const YamlNode *old, const YamlNode *value)
{
    Stretch stretch = differing_stretch(old, value);
    for (size_t i = stretch.start; i < MAX(stretch.old_end, stretch.new_end); i++) {
        bool is_old = i < stretch.old_end, is_new = i < stretch.new_end;
        if (is_old && is_new && can_merge(editor, old->items[i], value->items[i])) {
            merge(editor, old->items[i], value->items[i]);
            continue;
        }
        if (is_old)
            remove_entry(editor, old, i);
        if (is_new)
            add_entry(editor, old, MIN(i + 1, stretch.old_end), value, i);
    }
}

static void merge(YamlEditor *editor, const YamlNode *old, const YamlNode *value)
{
    if (old->kind == YAML_LIST) {
        merge_list(editor, old, value);
    } else if (old->kind == YAML_MAP) {
        for (size_t i = 0; i < old->count; i++)
            if (!yaml_get(value, old->keys[i]->text))
                remove_entry(editor, old, i);
        /* Additions come last, so that they follow what is added to the last entry. */
        for (int adding = 0; adding < 2; adding++)
            for (size_t i = 0; i < value->count; i++)
                if (adding == !yaml_get(old, value->keys[i]->text))
                    set_entry(editor, old, value, i);
    } else if (!yaml_same(old, value)) {
        g_autoptr(GString) out = g_string_new(NULL);
        tree_append_flow(out, value);
        add_edit(editor, start_of(editor, old), end_of(editor, old), out->str);
    }
}

static void set_entry(YamlEditor *editor, const YamlNode *map, const YamlNode *source, size_t index)
{
    const YamlNode *value = source->items[index];
    for (size_t i = 0; i < map->count; i++) {
        if (!g_str_equal(map->keys[i]->text, source->keys[index]->text))
            continue;
        if (yaml_same(map->items[i], value))
            return;
        if (!is_within(map->keys[i], map))
            break;
        if (is_collection(map->items[i]) && can_merge(editor, map->items[i], value))
            merge(editor, map->items[i], value);
        else
            replace_value(editor, map->keys[i], map->items[i], value, map->flow);
        return;
    }
    add_entry(editor, map, map->count, source, index);
}

void yaml_editor_set(YamlEditor *editor, const YamlNode *map, const char *key, const YamlNode *value)
{
    YamlNode *source = tree_new(YAML_MAP, false, editor->arena);
    tree_add(source, key, value, editor->arena);
    set_entry(editor, map, source, 0);
}

static int compare_edits(const void *left, const void *right)
{
    const Edit *a = *(const Edit *const *)left, *b = *(const Edit *const *)right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

char *yaml_editor_finish(YamlEditor *editor)
{
    GString *out = g_string_new(NULL);
    bool crlf = editor->text[line_end(editor, 0)] == '\r';
    size_t copied = 0;
    g_ptr_array_sort(editor->edits, compare_edits);
    FOR_EACH(const Edit, edit, editor->edits) {
        if (edit->start > copied)
            g_string_append_len(out, editor->text + copied, (gssize)(edit->start - copied));
        for (const char *at = edit->text; *at; at++)
            g_string_append_c(g_string_append(out, crlf && *at == '\n' ? "\r" : ""), *at);
        copied = MAX(copied, edit->end);
    }
    return g_string_free(g_string_append(out, editor->text + copied), FALSE);
}
