/* Reading and writing the fields of a protocol's messages. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reading past the end gives zeros and empty strings, and sets `is_short`. */
typedef struct {
    const char *at;
    size_t left;
    bool is_short;
} Bytes;

static inline Bytes bytes_of(const GString *message)
{
    return (Bytes){message->str, message->len, false};
}

static inline Bytes bytes_take(Bytes *bytes, size_t size)
{
    bytes->is_short |= size > bytes->left;
    Bytes part = {bytes->at, bytes->is_short ? 0 : size, bytes->is_short};
    bytes->at += part.left;
    bytes->left = bytes->is_short ? 0 : bytes->left - size;
    return part;
}

/* Up to a NUL, which it skips. */
static inline const char *bytes_string(Bytes *bytes)
{
    Bytes part = bytes_take(bytes, strnlen(bytes->at, bytes->left) + 1);
    return part.is_short ? "" : part.at;
}

static inline uint64_t bytes_big(Bytes *bytes, size_t size)
{
    Bytes part = bytes_take(bytes, size);
    uint64_t number = 0;
    for (size_t i = 0; i < part.left; i++)
        number = number << 8 | (uint8_t)part.at[i];
    return number;
}

static inline uint64_t bytes_little(Bytes *bytes, size_t size)
{
    Bytes part = bytes_take(bytes, size);
    uint64_t number = 0;
    for (size_t i = part.left; i > 0; i--)
        number = number << 8 | (uint8_t)part.at[i - 1];
    return number;
}

/* `bits` holds an integer, or a float, of `size` bytes. */
static inline int64_t bits_as_signed(uint64_t bits, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

static inline double bits_as_real(uint64_t bits, size_t size)
{
    union {
        uint32_t narrow_bits;
        float narrow;
    } single = {(uint32_t)bits};
    union {
        uint64_t wide_bits;
        double wide;
    } full = {bits};
    return size == sizeof(float) ? single.narrow : full.wide;
}

/* Whether a number in digits is other than 0. */
static inline bool bytes_count_as_true(Bytes digits)
{
    for (size_t i = 0; i < digits.left; i++)
        if (digits.at[i] >= '1' && digits.at[i] <= '9')
            return true;
    return false;
}

static inline void put_bytes(GString *out, Bytes bytes)
{
    g_string_append_len(out, bytes.at, (gssize)bytes.left);
}

static inline void put_string(GString *out, const char *text)
{
    g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

static inline void put_big(GString *out, uint64_t number, size_t size)
{
    for (size_t i = size; i > 0; i--)
        g_string_append_c(out, (char)(number >> 8 * (i - 1)));
}

static inline void put_little(GString *out, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        g_string_append_c(out, (char)(number >> 8 * i));
}
