#include "base/random.h"

#include <glib.h>
#include <string.h>
#include <sys/random.h>

uint64_t random_threshold(double probability)
{
    if (probability >= 1)
        return UINT64_MAX;
    return probability > 0 ? (uint64_t)(probability * 0x1p64) : 0;
}

uint64_t random_hash(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = random_at(seed, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MIN(sizeof word, size - at));
        hash = random_at(hash, GUINT64_FROM_LE(word));
    }
    return hash;
}

uint64_t random_stream(uint64_t seed, const char *name)
{
    return random_hash(seed, name, strlen(name));
}

uint64_t random_permute(uint64_t seed, uint64_t index, uint64_t size)
{
    if (size <= 1)
        return 0;
    int width = 64 - __builtin_clzll(size - 1);
    uint64_t mask = UINT64_MAX >> (64 - width);
    int shift = (width + 1) / 2;
    /* Each round is a bijection of [0, mask]; walking its cycle until it is back in range keeps it one. */
    do {
        index = ((index + seed) * 0x9e3779b97f4a7c15U) & mask;
        index ^= index >> shift;
        index = ((index + (seed >> 24)) * 0xbf58476d1ce4e5b9U) & mask;
        index ^= index >> shift;
        index = (index + (seed >> 44)) & mask;
    } while (index >= size);
    return index;
}

char *random_secret(void)
{
    uint64_t bits[2] = {0};
    if (getentropy(bits, sizeof bits) != 0)
        g_error("the system gives no random bytes");
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", bits[0], bits[1]);
}
