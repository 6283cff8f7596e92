/* What tokens say: keywords, and the content of quoted text. */
#include "sql/lexer.h"

static bool spells(SqlToken token, const char *text, size_t length)
{
    return (token.kind == SQL_TOKEN_WORD || token.kind == SQL_TOKEN_SYMBOL) && token.length == length &&
           g_ascii_strncasecmp(token.start, text, length) == 0;
}

bool sql_token_is(SqlToken token, const char *text)
{
    return spells(token, text, strlen(text));
}

bool sql_token_in(SqlToken token, const char *choices)
{
    for (;;) {
        const char *end = strchrnul(choices, ' ');
        if (spells(token, choices, (size_t)(end - choices)))
            return true;
        if (!*end)
            return false;
        choices = end + 1;
    }
}

/* No escape is shorter than what it stands for, so the token's length is room enough for `out`. */
typedef struct {
    const char *at, *end;
    char *out;
} Decoder;

static gunichar read_digits(Decoder *decoder, int base, int most)
{
    gunichar number = 0;
    for (; most && decoder->at < decoder->end; most--, decoder->at++) {
        int digit = g_ascii_xdigit_value(*decoder->at);
        if (digit < 0 || digit >= base)
            break;
        number = number * (gunichar)base + (gunichar)digit;
    }
    return number;
}

/* A high surrogate takes its partner from the next escape, which starts with `prefix`. */
static void decode_code_point(Decoder *decoder, int digits, const char *prefix)
{
    gunichar point = read_digits(decoder, 16, digits);
    size_t skip = strlen(prefix);
    if (point >> 10 == 0xD800 >> 10 && (size_t)(decoder->end - decoder->at) > skip &&
        memcmp(decoder->at, prefix, skip) == 0) {
        decoder->at += skip;
        point = 0x10000 + ((point & 0x3FF) << 10) + (read_digits(decoder, 16, 4) & 0x3FF);
    }
    decoder->out += g_unichar_to_utf8(point, decoder->out);
}

static void decode_letter(Decoder *decoder, const char *letters, const char *meanings)
{
    const char *letter = *decoder->at ? strchr(letters, *decoder->at) : NULL;
    *decoder->out++ = *(letter ? meanings + (letter - letters) : decoder->at);
    decoder->at++;
}

static void decode_mysql_escape(Decoder *decoder)
{
    if (*decoder->at == '%' || *decoder->at == '_') /* left for LIKE */
        *decoder->out++ = '\\';
    decode_letter(decoder, "0bnrtZ", "\0\b\n\r\t\x1a");
}

static void decode_postgres_escape(Decoder *decoder)
{
    char letter = *decoder->at;
    bool before_hex = g_ascii_isxdigit(decoder->at[1]);
    if (letter >= '0' && letter <= '7') {
        *decoder->out++ = (char)read_digits(decoder, 8, 3);
    } else if (letter == 'x' && before_hex) {
        decoder->at++;
        *decoder->out++ = (char)read_digits(decoder, 16, 2);
    } else if (g_ascii_tolower(letter) == 'u' && before_hex) {
        decoder->at++;
        decode_code_point(decoder, letter == 'u' ? 4 : 8, "\\u");
    } else {
        decode_letter(decoder, "bfnrtv", "\b\f\n\r\t\v");
    }
}

static void decode_unicode_escape(Decoder *decoder)
{
    bool is_long = *decoder->at == '+';
    if (!is_long && !g_ascii_isxdigit(*decoder->at)) {
        *decoder->out++ = *decoder->at++;
        return;
    }
    decoder->at += is_long;
    decode_code_point(decoder, is_long ? 6 : 4, "\\");
}

static void decode_quoted(SqlDialect dialect, SqlToken token, Decoder *decoder)
{
    void (*decode_escape)(Decoder *) = NULL;
    char prefix = g_ascii_tolower(*token.start);
    if (sql_is_mysql_family(dialect) && token.kind == SQL_TOKEN_STRING)
        decode_escape = decode_mysql_escape;
    else if (prefix == 'e' || prefix == 'u')
        decode_escape = prefix == 'e' ? decode_postgres_escape : decode_unicode_escape;
    char quote = *--decoder->end;
    decoder->at = (const char *)memchr(token.start, quote == ']' ? '[' : quote, token.length) + 1;
    while (decoder->at < decoder->end) {
        char c = *decoder->at++;
        if (c == '\\' && decode_escape && decoder->at < decoder->end) {
            decode_escape(decoder);
        } else {
            decoder->at += c == quote;
            *decoder->out++ = c;
        }
    }
}

static void decode_blob(Decoder *decoder)
{
    decoder->end -= *decoder->at != '0';
    decoder->at += 2;
    for (int digits = (decoder->end - decoder->at) % 2 ? 1 : 2; decoder->at < decoder->end; digits = 2)
        *decoder->out++ = (char)read_digits(decoder, 16, digits);
}

SqlValue sql_token_content(SqlDialect dialect, SqlToken token, Arena *arena)
{
    char *content = arena_reserve(arena, token.length + 1);
    Decoder decoder = {token.start, token.start + token.length, content};
    if (token.kind == SQL_TOKEN_BLOB) {
        decode_blob(&decoder);
    } else if (token.kind == SQL_TOKEN_STRING && *token.start == '$') {
        size_t tag = (size_t)((const char *)memchr(token.start + 1, '$', token.length - 1) - token.start) + 1;
        decoder.out = mempcpy(content, token.start + tag, token.length - 2 * tag);
    } else if (token.kind == SQL_TOKEN_STRING || token.kind == SQL_TOKEN_NAME) {
        decode_quoted(dialect, token, &decoder);
    } else if (token.kind == SQL_TOKEN_WORD && dialect == SQL_POSTGRES) {
        while (decoder.at < decoder.end)
            *decoder.out++ = g_ascii_tolower(*decoder.at++);
    } else {
        decoder.out = mempcpy(content, token.start, token.length);
    }
    *decoder.out = '\0';
    arena_commit(arena, decoder.out + 1);
    return sql_bytes(token.kind == SQL_TOKEN_BLOB ? SQL_BLOB : SQL_TEXT, content,
                     (size_t)(decoder.out - content));
}

char *sql_token_text(SqlDialect dialect, SqlToken token, Arena *arena)
{
    return (char *)sql_token_content(dialect, token, arena).bytes;
}
