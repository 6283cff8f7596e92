#include "cases/tree.h"

#include "cases/scalar.h"

YamlNode *tree_new(YamlKind kind, bool flow, Arena *arena)
{
    return arena_copy(arena, &(YamlNode){.kind = kind, .text = "", .flow = flow}, sizeof(YamlNode));
}

void tree_add(YamlNode *parent, const char *key, const YamlNode *child, Arena *arena)
{
    parent->items = arena_extend(arena, parent->items, parent->count, sizeof(void *));
    if (parent->kind == YAML_MAP) {
        YamlNode *name = tree_new(YAML_TEXT, false, arena);
        name->text = key;
        parent->keys = arena_extend(arena, parent->keys, parent->count, sizeof(void *));
        parent->keys[parent->count] = name;
    }
    parent->items[parent->count++] = child;
}

static bool needs_escape(gunichar character)
{
    return !g_unichar_isprint(character) || (character != ' ' && g_unichar_isspace(character));
}

/* Whether it reads back as this text without quotes, also for readers that take yes for true. */
static bool can_be_plain(const char *text, bool in_flow)
{
    static const char *const special[] = {"null", "true", "false", "yes",  "no",
                                          "on",   "off",  "any",   "none", NULL};
    size_t length = strlen(text);
    if (!length ||
        !(g_unichar_isalpha(g_utf8_get_char(text)) || strchr("_/(", *text) || g_str_has_prefix(text, "./")) ||
        strchr(" :", text[length - 1]) || strstr(text, ": ") || strstr(text, " #") ||
        g_str_has_prefix(text, "x'") || (in_flow && strpbrk(text, ",[]{}:?")))
        return false;
    for (const char *const *word = special; *word; word++)
        if (g_ascii_strcasecmp(text, *word) == 0)
            return false;
    for (; *text; text = g_utf8_next_char(text))
        if (needs_escape(g_utf8_get_char(text)))
            return false;
    return true;
}

static void append_scalar(GString *out, const YamlNode *node, bool in_flow)
{
    g_autofree char *text = g_utf8_make_valid(node->kind == YAML_NULL ? "null" : node->text, -1);
    g_auto(Arena) arena = {0};
    bool is_word = g_str_equal(text, "any") || g_str_equal(text, "none");
    if (node->kind == YAML_NULL || can_be_plain(text, in_flow) ||
        (node->plain && (is_word || scalar_value(text, &arena).kind != SQL_TEXT))) {
        g_string_append(out, text);
        return;
    }
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        const char *special = character < 0x80 ? strchr("\n\t\r\"\\", (int)character) : NULL;
        if (special)
            g_string_append_printf(out, "\\%c",
                                   *at == '\n'   ? 'n'
                                   : *at == '\t' ? 't'
                                   : *at == '\r' ? 'r'
                                                 : *at);
        else if (needs_escape(character))
            g_string_append_printf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
    g_string_append_c(out, '"');
}

void tree_append_flow(GString *out, const YamlNode *node)
{
    if (node->kind != YAML_MAP && node->kind != YAML_LIST) {
        append_scalar(out, node, true);
        return;
    }
    g_string_append_c(out, node->kind == YAML_MAP ? '{' : '[');
    for (size_t i = 0; i < node->count; i++) {
        g_string_append(out, i ? ", " : "");
        if (node->kind == YAML_MAP) {
            append_scalar(out, node->keys[i], true);
            g_string_append(out, ": ");
        }
        tree_append_flow(out, node->items[i]);
    }
    g_string_append_c(out, node->kind == YAML_MAP ? '}' : ']');
}

/* Editors strip spaces from the ends of lines, so text that has them goes in quotes. */
static bool suits_literal(const char *text)
{
    const char *first_end = strchr(text, '\n');
    if (!first_end || !first_end[1] || g_ascii_isspace(*text) || g_str_has_suffix(text, "\n\n") ||
        g_str_has_suffix(text, " ") || strstr(text, " \n") || !g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (*text != '\n' && needs_escape(g_utf8_get_char(text)))
            return false;
    return true;
}

void tree_append_value(GString *out, const YamlNode *node, int indent, bool literal)
{
    if (node->count && !node->flow) {
        for (size_t i = 0; i < node->count; i++)
            tree_append_entry(out, node, i, indent + 2, literal);
    } else if (literal && suits_literal(node->text)) {
        g_string_append(out, g_str_has_suffix(node->text, "\n") ? " |" : " |-");
        for (const char *line = node->text; *line;) {
            int length = (int)strcspn(line, "\n");
            g_string_append_printf(out, "\n%*s%.*s", length ? indent + 2 : 0, "", length, line);
            line += length + (line[length] == '\n');
        }
    } else if (node->kind == YAML_TEXT) {
        append_scalar(g_string_append_c(out, ' '), node, false);
    } else {
        tree_append_flow(g_string_append_c(out, ' '), node);
    }
}

void tree_append_entry(GString *out, const YamlNode *node, size_t index, int indent, bool literal)
{
    const YamlNode *item = node->items[index];
    g_string_append_printf(out, "\n%*s", indent, "");
    if (node->kind == YAML_MAP)
        append_scalar(out, node->keys[index], false);
    size_t mark = g_string_append_c(out, node->kind == YAML_MAP ? ':' : '-')->len;
    tree_append_value(out, item, indent, literal);
    /* A map in a list starts on the line of its dash. */
    if (node->kind == YAML_LIST && out->str[mark] == '\n')
        g_string_erase(out, (gssize)mark, indent + 2);
}
