#include "generate/fingerprint.h"

#include "base/random.h"
#include "sql/format.h"

enum { CHUNK = 64 };

uint64_t fingerprint_add(uint64_t fingerprint, const SqlValue *value, bool ignores_case)
{
    if (value->kind == SQL_NULL)
        return random_at(fingerprint, 0);

    char scalar[SQL_SCALAR_ROOM];
    const char *text = sql_has_bytes(value) ? value->bytes : scalar;
    size_t length = sql_has_bytes(value) ? value->length : (size_t)(sql_write_scalar(scalar, value) - scalar);
    bool is_number = value->kind == SQL_DECIMAL || value->kind == SQL_REAL || value->kind == SQL_NUMBER;
    if (is_number && memchr(text, '.', length) && !memchr(text, 'e', length)) {
        while (text[length - 1] == '0')
            length--;
        length -= text[length - 1] == '.';
    }
    while (value->kind == SQL_TEXT && length > 0 && text[length - 1] == ' ')
        length--;

    fingerprint = random_at(fingerprint, length + 1);
    for (size_t at = 0; at < length; at += CHUNK) {
        char folded[CHUNK];
        size_t size = MIN(length - at, CHUNK);
        for (size_t i = 0; ignores_case && i < size; i++)
            folded[i] = g_ascii_tolower(text[at + i]);
        fingerprint = random_hash(fingerprint, ignores_case ? folded : text + at, size);
    }
    return fingerprint;
}
