/* Counting in UTF-8 text. Bytes that are not UTF-8 never take these beyond the text's end. */
#pragma once

#include "sql/eval/node.h"

static inline bool eval_starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static inline int64_t eval_count_characters(const char *bytes, size_t length)
{
    int64_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += eval_starts_character(bytes[i]);
    return count;
}

/* The place after `count` characters, or the end. */
static inline const char *eval_skip_characters(const SqlValue *text, int64_t count)
{
    const char *at = text->bytes, *end = at + text->length;
    if (text->plain || text->kind == SQL_BLOB)
        return at + CLAMP(count, 0, text->length);
    while (at < end && (!eval_starts_character(*at) || count-- > 0))
        at++;
    return at;
}

static inline SqlValue eval_without_padding(SqlValue text)
{
    while (text.length > 0 && text.bytes[text.length - 1] == ' ')
        text.length--;
    return text;
}

static inline bool eval_is_ascii(const SqlValue *text)
{
    uint8_t bits = 0;
    for (uint32_t i = 0; !text->plain && i < text->length; i++)
        bits |= (uint8_t)text->bytes[i];
    return bits < 0x80;
}
