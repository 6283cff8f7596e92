#include "instrument/source.h"

#include <string.h>

static bool is_name_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

static char *end_of_quote(char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == quote);
}

static void mask(char *at)
{
    while (*at) {
        char *end = NULL, filler = *at == '/' ? ' ' : '_';
        if (*at == '"' || *at == '\'')
            end = end_of_quote(at);
        else if (at[0] == '/' && at[1] == '/')
            end = strchrnul(at, '\n');
        else if (at[0] == '/' && at[1] == '*' && (end = strstr(at + 2, "*/")))
            end += 2;
        if (end)
            memset(at, filler, (size_t)(end - at));
        at = end ? end : at + 1;
    }
}

Source *source_read(const char *path, Arena *arena)
{
    g_autofree char *content = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &content, NULL, NULL);
    /* A line end on each side lets scans look one character past the text. */
    const char *text = arena_printf(arena, "\n%s\n", content ? content : "");
    char *code = arena_strdup(arena, text);
    mask(code);
    Source source = {text, code,
                     arena_own(arena, g_array_new(FALSE, FALSE, sizeof code), (GDestroyNotify)g_array_unref)};
    for (const char *end = text; end; end = strchr(end + 1, '\n'))
        g_array_append_vals(source.lines, &(const char *){code + (end - text) + 1}, 1);
    return arena_copy(arena, &source, sizeof source);
}

static const char *line_start(const Source *source, unsigned line)
{
    return g_array_index(source->lines, const char *, line - 1);
}

const char *source_at(const Source *source, unsigned line, unsigned column)
{
    bool exists = line && column && line < source->lines->len &&
                  column <= line_start(source, line + 1) - line_start(source, line);
    return exists ? line_start(source, line) + column - 1 : NULL;
}

unsigned source_line_of(const Source *source, const char *at)
{
    unsigned low = 1, high = source->lines->len;
    while (low + 1 < high) {
        unsigned middle = (low + high) / 2;
        *(line_start(source, middle) <= at ? &low : &high) = middle;
    }
    return low;
}

Span source_whole_lines(const Source *source, Span span)
{
    const char *end = line_start(source, source_line_of(source, span.end - 1) + 1) - 1;
    return (Span){line_start(source, source_line_of(source, span.start)), end - (end[-1] == '\r')};
}

char *source_text(const Source *source, Span span, Arena *arena)
{
    return arena_strndup(arena, source->text + (span.start - source->code), (size_t)(span.end - span.start));
}

const char *code_skip_space(const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

const char *code_skip_name(const char *at)
{
    while (is_name_part(*at))
        at++;
    return at;
}

bool code_is_word(const char *at, const char *word)
{
    size_t length = strlen(word);
    return at && strncmp(at, word, length) == 0 && !is_name_part(at[length]) && !is_name_part(at[-1]);
}

const char *code_previous_end(const Source *source, const char *at)
{
    while (at > source->code + 1 && g_ascii_isspace(at[-1]))
        at--;
    return at;
}

bool code_follows_word(const Source *source, const char *at, const char *word)
{
    at = code_previous_end(source, at);
    return (size_t)(at - source->code) > strlen(word) && code_is_word(at - strlen(word), word);
}

const char *code_find(const char *at, const char *stops)
{
    for (int depth = 0; *at && (depth || !strchr(stops, *at)); at++)
        if ((depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL)) < 0)
            break;
    return at;
}

static bool ends_operand_before(const char *at)
{
    bool assigns = at[-1] == '=' && at[0] != '=' && !strchr("=<>!", at[-2]);
    return assigns || strchr("([{}?:;,#", at[-1]) || (strchr("&|", at[-1]) && at[-2] == at[-1]);
}

const char *code_operand_start(const Source *source, const char *at)
{
    for (int depth = 0; at > source->code + 1; at--) {
        if (!depth && (ends_operand_before(at) || code_follows_word(source, at, "return")))
            break;
        depth += (strchr(")]", at[-1]) != NULL) - (strchr("([", at[-1]) != NULL);
    }
    return code_skip_space(at);
}

const char *code_operand_end(const Source *source, const char *at)
{
    at = code_find(at, "&|?:;,#");
    while ((*at == '&' || *at == '|') && at[1] != at[0])
        at = code_find(at + 1, "&|?:;,#");
    return code_previous_end(source, at);
}
