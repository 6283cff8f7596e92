/* PCRE has accepted the expression, which bounds its nesting, and PCRE says what each class matches. This
 * finds only the structure. */
#include "base/pattern_parts.h"

#include <string.h>

enum { SHORTEST_UNPADDED = 3 };

typedef struct {
    const char *at;
    uint32_t options;
    bool quoting; /* between \Q and \E */
    bool exact;
    bool varied; /* it has a class, and not literals alone */
    int groups;
    Alphabet *alphabet;
    Arena *arena;
} Parser;

static PatternNode *parse_choice(Parser *parser);

static int64_t bounded(int64_t length)
{
    return MIN(length, PATTERN_ENDLESS);
}

static PatternNode *new_node(Parser *parser, NodeKind kind, PatternNode *const *children, size_t count)
{
    PatternNode *node = arena_new(parser->arena, PatternNode, 1);
    node->kind = kind;
    node->children = arena_copy(parser->arena, children, count * sizeof(PatternNode *));
    node->child_count = count;
    node->starts = kind == NODE_START;
    node->ends = kind == NODE_END;
    return node;
}

/* Stands for what walks cannot follow. */
static PatternNode *new_unknown(Parser *parser)
{
    parser->exact = false;
    return new_node(parser, NODE_SEQUENCE, NULL, 0);
}

static PatternNode *new_set(Parser *parser, const CharSet *set)
{
    if (!set)
        return new_unknown(parser);
    PatternNode *node = new_node(parser, NODE_SET, NULL, 0);
    parser->varied |= set->count > 1;
    node->set = set;
    node->length = (Span){1, 1};
    return node;
}

static PatternNode *new_repeat(Parser *parser, PatternNode *child, Span times)
{
    PatternNode *node = new_node(parser, NODE_REPEAT, &child, 1);
    node->times = times;
    node->length = (Span){bounded(child->length.min * times.min), bounded(child->length.max * times.max)};
    return node;
}

static PatternNode *new_sequence(Parser *parser, PatternNode *const *children, size_t count)
{
    PatternNode *node = new_node(parser, NODE_SEQUENCE, children, count);
    for (size_t i = count; i-- > 0;) {
        PatternNode *child = children[i];
        if (child->ends)
            node->length.max = node->length.min;
        child->after = node->length;
        node->length = (Span){bounded(node->length.min + child->length.min),
                              bounded(node->length.max + child->length.max)};
        node->starts |= child->starts;
        node->ends |= child->ends;
    }
    return node;
}

static bool accept(Parser *parser, const char *text)
{
    if (!g_str_has_prefix(parser->at, text))
        return false;
    parser->at += strlen(text);
    return true;
}

static bool accept_one_of(Parser *parser, const char *characters)
{
    if (!*parser->at || !strchr(characters, *parser->at))
        return false;
    parser->at++;
    return true;
}

static void skip_past(Parser *parser, const char *ends)
{
    parser->at += strcspn(parser->at, ends);
    parser->at += *parser->at != '\0';
}

static void skip_up_to(Parser *parser, size_t most, const char *characters)
{
    while (most-- > 0 && accept_one_of(parser, characters))
        continue;
}

static void skip_ignored(Parser *parser)
{
    for (;;) {
        bool extended = parser->options & PCRE2_EXTENDED;
        if (accept(parser, "\\E"))
            parser->quoting = false;
        else if (!parser->quoting && accept(parser, "\\Q"))
            parser->quoting = true;
        else if (!parser->quoting && accept(parser, "(?#"))
            skip_past(parser, ")");
        else if (!parser->quoting && extended && accept(parser, "#"))
            skip_past(parser, "\n");
        else if (parser->quoting || !extended || !accept_one_of(parser, " \t\n\v\f\r"))
            return;
    }
}

static const CharSet *set_since(Parser *parser, const char *start)
{
    return char_set_matching(parser->alphabet, start, (size_t)(parser->at - start), parser->options);
}

/* A class ends at the first bracket with which it compiles. */
static PatternNode *parse_class(Parser *parser, const char *start)
{
    const CharSet *set = NULL;
    while (!set && *parser->at) {
        skip_past(parser, "]");
        set = set_since(parser, start);
    }
    return new_set(parser, set);
}

static PatternNode *parse_back_reference(Parser *parser)
{
    PatternNode *node = new_unknown(parser);
    const char *number = parser->at + strspn(parser->at, "g{");
    uint64_t group = g_ascii_strtoull(number, NULL, 10);
    if (accept_one_of(parser, "gk") && accept_one_of(parser, "{<'"))
        skip_past(parser, "}>'");
    else
        parser->at += strspn(parser->at, "0123456789");
    if (group > 0 && group < PATTERN_GROUPS) {
        node->kind = NODE_BACK_REFERENCE;
        node->group = (int)group;
        node->length.max = PATTERN_ENDLESS;
    }
    return node;
}

static PatternNode *parse_escape(Parser *parser, const char *start)
{
    char letter = *parser->at;
    if (accept_one_of(parser, "AG"))
        return new_node(parser, NODE_START, NULL, 0);
    if (accept_one_of(parser, "zZ"))
        return new_node(parser, NODE_END, NULL, 0);
    if (!letter || accept_one_of(parser, "bBK"))
        return new_unknown(parser);
    if (strchr("gk", letter) || (strchr("123456789", letter) && !g_ascii_isdigit(parser->at[1])))
        return parse_back_reference(parser);
    parser->at = g_utf8_next_char(parser->at);
    if ((strchr("xopP", letter) && accept(parser, "{")) || (letter == 'N' && accept(parser, "{U+")))
        skip_past(parser, "}");
    else if (letter == 'x')
        skip_up_to(parser, 2, "0123456789abcdefABCDEF");
    else if (g_ascii_isdigit(letter))
        skip_up_to(parser, 2, "01234567");
    else if (strchr("cpP", letter) && *parser->at)
        parser->at = g_utf8_next_char(parser->at);
    /* These may take several characters and never give one back. */
    parser->exact &= !strchr("RXC123456789", letter);
    return new_set(parser, set_since(parser, start));
}

static void parse_flags(Parser *parser)
{
    bool on = true;
    while (accept_one_of(parser, "imnsxJU^-")) {
        char flag = parser->at[-1];
        uint32_t option = flag == 'i'   ? PCRE2_CASELESS
                          : flag == 's' ? PCRE2_DOTALL
                          : flag == 'x' ? PCRE2_EXTENDED
                                        : 0;
        on &= flag != '-';
        parser->options = on ? parser->options | option : parser->options & ~option;
        if (flag == '^')
            parser->options &= PCRE2_UCP;
    }
}

/* Parses to the closing parenthesis, then goes back to the `outer` options. */
static PatternNode *parse_body(Parser *parser, uint32_t outer)
{
    PatternNode *body = parse_choice(parser);
    accept(parser, ")");
    parser->options = outer;
    return body;
}

static PatternNode *parse_capture(Parser *parser)
{
    int group = ++parser->groups;
    PatternNode *body = parse_body(parser, parser->options);
    body->group = group < PATTERN_GROUPS ? group : 0;
    return body;
}

static PatternNode *parse_group(Parser *parser)
{
    uint32_t outer = parser->options;
    if (accept(parser, "*UTF)") || accept(parser, "*UCP)"))
        return new_sequence(parser, NULL, 0);
    if (!accept_one_of(parser, "?*"))
        return parse_capture(parser);
    if (accept_one_of(parser, "=!")) {
        NodeKind kind = parser->at[-1] == '=' ? NODE_AHEAD : NODE_NOT_AHEAD;
        parser->exact &= kind == NODE_AHEAD;
        PatternNode *body = parse_body(parser, outer);
        return new_node(parser, kind, &body, 1);
    }
    if (accept_one_of(parser, ">|")) {
        parser->exact = false;
        return parse_body(parser, outer);
    }
    bool behind = accept(parser, "<=") || accept(parser, "<!");
    if (!behind && (accept(parser, "P<") || accept_one_of(parser, "<'"))) {
        skip_past(parser, ">'");
        return parse_capture(parser);
    }
    if (!behind) {
        parse_flags(parser);
        if (accept(parser, ")"))
            return new_sequence(parser, NULL, 0);
        if (accept(parser, ":"))
            return parse_body(parser, outer);
    }
    /* A lookbehind, a condition, a recursion or a verb. */
    parse_body(parser, outer);
    return new_unknown(parser);
}

static PatternNode *parse_atom(Parser *parser)
{
    const char *start = parser->at;
    parser->at = g_utf8_next_char(start);
    switch (parser->quoting ? '\0' : *start) {
    case '(':
        return parse_group(parser);
    case '[':
        return parse_class(parser, start);
    case '\\':
        return parse_escape(parser, start);
    case '.':
        return new_set(parser, set_since(parser, start));
    case '^':
        return new_node(parser, NODE_START, NULL, 0);
    case '$':
        return new_node(parser, NODE_END, NULL, 0);
    default:
        return new_set(parser, char_set_of(parser->alphabet, g_utf8_get_char(start)));
    }
}

static int64_t parse_count(char **at)
{
    uint64_t count = g_ascii_strtoull(*at, at, 10);
    return (int64_t)MIN(count, PATTERN_ENDLESS);
}

static bool parse_times(Parser *parser, Span *times)
{
    if (accept_one_of(parser, "*+?")) {
        *times = (Span){parser->at[-1] == '+', parser->at[-1] == '?' ? 1 : PATTERN_ENDLESS};
        return true;
    }
    if (parser->at[0] != '{' || !g_ascii_isdigit(parser->at[1]))
        return false;
    char *at = (char *)parser->at + 1;
    times->min = times->max = parse_count(&at);
    if (*at == ',')
        times->max = g_ascii_isdigit(*++at) ? parse_count(&at) : PATTERN_ENDLESS;
    if (*at != '}')
        return false;
    parser->at = at + 1;
    return true;
}

static PatternNode *parse_sequence(Parser *parser)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    skip_ignored(parser);
    while (*parser->at && (parser->quoting || !strchr("|)", *parser->at))) {
        PatternNode *item = parse_atom(parser);
        skip_ignored(parser);
        Span times;
        if (!parser->quoting && parse_times(parser, &times)) {
            item = new_repeat(parser, item, times);
            skip_ignored(parser);
            if (!parser->quoting && accept_one_of(parser, "+?"))
                parser->exact &= parser->at[-1] == '?';
            skip_ignored(parser);
        }
        g_ptr_array_add(items, item);
    }
    return new_sequence(parser, (PatternNode **)items->pdata, items->len);
}

static PatternNode *parse_choice(Parser *parser)
{
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    do
        g_ptr_array_add(branches, parse_sequence(parser));
    while (accept(parser, "|"));
    PatternNode *node = new_node(parser, NODE_CHOICE, (PatternNode **)branches->pdata, branches->len);
    node->length.min = PATTERN_ENDLESS;
    node->starts = node->ends = true;
    for (size_t i = 0; i < node->child_count; i++) {
        const PatternNode *branch = node->children[i];
        node->length =
            (Span){MIN(node->length.min, branch->length.min), MAX(node->length.max, branch->length.max)};
        node->starts &= branch->starts;
        node->ends &= branch->ends;
    }
    return node;
}

/* What a search allows beside an end that has no anchor. */
static PatternNode *new_padding(Parser *parser, bool anchored, bool reluctant)
{
    PatternNode *any = new_set(parser, char_set_matching(parser->alphabet, ".", 1, PCRE2_DOTALL));
    PatternNode *padding = new_repeat(parser, any, (Span){0, anchored ? 0 : PATTERN_ENDLESS});
    padding->reluctant = reluctant;
    return padding;
}

const PatternNode *pattern_parse(const char *pcre, const pcre2_code *code, Alphabet *alphabet, bool *exact,
                                 Arena *arena)
{
    Parser parser = {.at = pcre, .exact = true, .alphabet = alphabet, .arena = arena};
    pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &parser.options);
    parser.options &= PCRE2_UCP;
    PatternNode *body = parse_choice(&parser);
    *exact &= parser.exact && !*parser.at;
    /* [A-Z]{3} is a value by itself, but ^https:// is only the start of one. */
    bool whole = parser.varied && body->length.min >= SHORTEST_UNPADDED;
    PatternNode *parts[] = {new_padding(&parser, body->starts, whole), body,
                            new_padding(&parser, body->ends, whole)};
    return new_sequence(&parser, parts, G_N_ELEMENTS(parts));
}
