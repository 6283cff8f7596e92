/* Random bits as pure functions. They are ours so that output never changes with a library's version. */
#pragma once

#include <stddef.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 Uint128;
__extension__ typedef __int128 Int128;

/* The bits at position `index` of the stream `seed`. */
static inline uint64_t random_at(uint64_t seed, uint64_t index)
{
    uint64_t state = seed + (index + 1) * 0x9e3779b97f4a7c15U;
    Uint128 product = (Uint128)state * (state ^ 0xe7037ed1a0b428dbU);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* Advances *state and returns fresh bits. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = random_at(*state, 0);
    *state += 0x9e3779b97f4a7c15U;
    return bits;
}

/* Maps bits onto [0, bound). */
static inline uint64_t random_below(uint64_t bits, uint64_t bound)
{
    return (uint64_t)(((Uint128)bits * bound) >> 64);
}

/* Like random_below, and leaves the unused bits in *bits for further small choices. */
static inline uint64_t random_take(uint64_t *bits, uint64_t bound)
{
    Uint128 product = (Uint128)*bits * bound;
    *bits = (uint64_t)product;
    return (uint64_t)(product >> 64);
}

/* Maps bits onto [0, 1). */
static inline double random_unit(uint64_t bits)
{
    return (double)(bits >> 11) * 0x1p-53;
}

/* The threshold that random bits fall below with the given probability. */
uint64_t random_threshold(double probability);

uint64_t random_hash(uint64_t seed, const void *bytes, size_t size);

/* The seed of a named stream within `seed`. */
uint64_t random_stream(uint64_t seed, const char *name);

/* A bijection of [0, size) that `seed` picks. */
uint64_t random_permute(uint64_t seed, uint64_t index, uint64_t size);

/* 32 hex digits from the system, for passwords and names. The caller frees them. */
char *random_secret(void);
