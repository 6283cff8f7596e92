#include "base/pattern.h"
#include "base/random.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    int64_t min = data[0] % 8, max = min + data[0] / 8;
    g_autofree char *pcre = g_strndup((const char *)data + 1, size - 1);
    g_auto(Arena) arena = {0};
    const Pattern *pattern = pattern_new(pcre, min, max, &arena, NULL);
    const char *previous = NULL;
    for (uint64_t i = 0; pattern && i < MIN(pattern_capacity(pattern), 8); i++) {
        size_t length;
        const char *drawn = pattern_draw(pattern, random_at(1, i), &arena, &length);
        g_assert(g_utf8_strlen(drawn, -1) >= min && g_utf8_strlen(drawn, -1) <= max);
        const char *numbered = pattern_nth(pattern, i, &arena, &length);
        g_assert(!pattern_is_exact(pattern) || pattern_matches(pcre, numbered, length));
        g_assert(g_strcmp0(previous, numbered) != 0);
        previous = numbered;
    }
    return 0;
}
