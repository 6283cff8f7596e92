#include "xml/patch.h"

#include <string.h>

XmlPatch xml_patch_new(const char *original, const char *text, Arena *arena)
{
    size_t head = 0, tail = strlen(original), end = strlen(text);
    while (text[head] && text[head] == original[head])
        head++;
    for (; tail > head && end > head && original[tail - 1] == text[end - 1]; tail--)
        end--;
    return (XmlPatch){original, head, arena_strndup(arena, text + head, end - head), original + tail};
}

char *xml_patch_text(const XmlPatch *patch)
{
    GString *text = g_string_new_len(patch->head, (gssize)patch->head_length);
    return g_string_free(g_string_append(g_string_append(text, patch->middle), patch->tail), FALSE);
}
