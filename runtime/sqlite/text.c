/* Hashes of a statement's text. */
#include "standin.h"

#include <strings.h>

static uint64_t add(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t text_hash(const char *text)
{
    return add(0, text, strlen(text));
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Of a name or a parameter. */
static bool is_in_word(char c)
{
    return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c & 0x80 || c == '_' || c == '$' ||
           c == '?' || c == ':' || c == '@';
}

static const char *past(const char *at, const char *closer)
{
    const char *found = strstr(at, closer);
    return found ? found + strlen(closer) : strchr(at, '\0');
}

static const char *token_end(const char *at)
{
    if (*at == '\'' || *at == '"' || *at == '`')
        return past(at + 1, (char[]){*at, '\0'});
    if (*at == '[')
        return past(at + 1, "]");
    if ((at[0] == '-' && at[1] == '-') || (at[0] == '/' && at[1] == '*'))
        return past(at + 2, *at == '-' ? "\n" : "*/");
    const char *end = at + 1;
    while (is_in_word(*at) && is_in_word(*end))
        end++;
    return end;
}

/* After BY a number may be a position, which belongs to the shape. */
uint64_t text_skeleton(const char *text)
{
    uint64_t hash = 1;
    bool is_sorting = false;
    for (const char *at = text, *end; *at; at = end) {
        end = token_end(at);
        is_sorting |= end - at == 2 && strncasecmp(at, "by", 2) == 0;
        hash = is_digit(*at) && !is_sorting ? add(hash, "0", 1)
                                            : add(hash, at, *at == '\'' ? 1 : (size_t)(end - at));
    }
    return (hash ^ hash >> 32) << 1;
}
