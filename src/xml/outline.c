#include "xml/outline.h"

#include "xml/document.h"

#include <string.h>

enum { NARROW = 1, WIDE = 2, LONGEST_CODE = 5 };

static char *replace(GRegex **compiled, const char *pattern, const char *text, const char *replacement)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *result = g_regex_replace(*compiled, text, -1, 0, replacement, 0, NULL);
    return result ? result : g_strdup(text);
}

const char *outline_of_reply(const XmlExchange *exchange, Arena *arena)
{
    static GRegex *empty_tags, *clocks;
    g_autoptr(GString) text = g_string_new(*exchange->body ? exchange->body : exchange->log);
    g_autofree char *sent = xml_patch_text(&exchange->request);
    const char *request = g_strstrip((char *)xml_skip_prolog(sent));
    if (strlen(request) <= text->len) {
        g_autofree char *escaped = g_markup_escape_text(request, -1);
        g_string_replace(text, request, "(request)", 0);
        g_string_replace(text, escaped, "(request)", 0);
    }
    g_autofree char *paired = replace(&empty_tags, "<([\\w:.-]++)([^<>]*)/>",
                                      g_strdelimit(text->str, OUTLINE_GAPS, '?'), "<\\1\\2></\\1>");
    return arena_own(arena,
                     replace(&clocks,
                             "(\\d{4}-?\\d\\d-?\\d\\d[T ])?\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?|\\b[12]\\d{9}\\b",
                             paired, "\x01"),
                     g_free);
}

static bool is_in_word(char byte)
{
    return g_ascii_isalnum(byte) || byte & 0x80 || (byte && strchr("._:+-" OUTLINE_GAPS, byte));
}

/* Into words, or else into lines and tags with the text after them. */
static GPtrArray *split(const char *text, bool into_words, Arena *arena)
{
    GPtrArray *pieces = arena_list(arena);
    for (const char *end = text; *text; text = end) {
        for (end++;
             *end && (into_words ? is_in_word(*text) && is_in_word(*end) : *end != '<' && *end != '\n');)
            end++;
        g_ptr_array_add(pieces, arena_strndup(arena, text, (size_t)(end - text)));
    }
    return pieces;
}

static void merge(const char *a, const char *b, int level, GString *out, Arena *arena)
{
    if (g_str_equal(a, b)) {
        g_string_append(out, a);
        return;
    }
    const GPtrArray *x = split(a, level > 0, arena), *y = split(b, level > 0, arena);
    for (guint i = 0; level < 2 && x->len == y->len && i < x->len; i++)
        merge(x->pdata[i], y->pdata[i], level + 1, out, arena);
    if (level < 2 && x->len == y->len)
        return;
    x = split(a, true, arena);
    y = split(b, true, arena);
    guint shortest = MIN(x->len, y->len), head = 0, tail = 0;
    for (; head < shortest && g_str_equal(x->pdata[head], y->pdata[head]); head++)
        g_string_append(out, x->pdata[head]);
    while (head + tail < shortest && g_str_equal(x->pdata[x->len - 1 - tail], y->pdata[y->len - 1 - tail]))
        tail++;
    g_string_append_c(out, level == 0 || strchr(a, WIDE) || strchr(b, WIDE) ? WIDE : NARROW);
    for (; tail > 0; tail--)
        g_string_append(out, x->pdata[x->len - tail]);
}

const char *outline_merge(const char *a, const char *b, Arena *arena)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(GString) merged = g_string_new(NULL);
    merge(a, b, 0, merged, &scratch);
    return arena_strdup(arena, merged->str);
}

bool outline_fits(const char *outline, const char *other)
{
    size_t length = strcspn(outline, OUTLINE_GAPS);
    const char *end = other + strlen(other);
    if (strncmp(outline, other, length) != 0)
        return false;
    for (outline += length, other += length; *outline; outline += length) {
        size_t gaps = strspn(outline, OUTLINE_GAPS), left = (size_t)(end - other);
        bool wide = memchr(outline, WIDE, gaps);
        outline += gaps;
        length = strcspn(outline, OUTLINE_GAPS);
        const char *found = outline[length]  ? memmem(other, left, outline, length)
                            : length <= left ? end - length
                                             : NULL;
        if (!found || memcmp(found, outline, length) != 0 || (!wide && other + strcspn(other, "<\n") < found))
            return false;
        other = found + length;
    }
    return !*other;
}

static size_t occurrences(const char *text, const char *word)
{
    size_t count = 0;
    for (; (text = strcasestr(text, word)); text++)
        count++;
    return count;
}

bool outline_complains(const char *text, const char *usual)
{
    static const char *const words[] = {"error",  "fault", "fail",      "denied",    "invalid",  "reject",
                                        "refuse", "wrong", "forbidden", "not found", "malformed"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (occurrences(text, words[i]) > occurrences(usual, words[i]))
            return true;
    return false;
}

const char *outline_telling_word(const char *text, const char *usual, Arena *arena)
{
    const GPtrArray *words = split(text, true, arena);
    const char *code = NULL;
    FOR_EACH(const char, word, words) {
        if (!is_in_word(*word) || strstr(usual, word))
            continue;
        if (!strpbrk(word, G_CSET_DIGITS))
            return word;
        code = code || strlen(word) > LONGEST_CODE ? code : word;
    }
    return code;
}
