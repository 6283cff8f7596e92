/* The one SQL lexer. It never fails: what it cannot read becomes SQL_TOKEN_BAD. */
#pragma once

#include "sql/value.h"

typedef enum {
    SQL_TOKEN_END,
    SQL_TOKEN_WORD,   /* a keyword or a bare name */
    SQL_TOKEN_NAME,   /* a quoted name */
    SQL_TOKEN_STRING, /* any form: '...', E'...', $tag$...$tag$, _utf8mb4'...' */
    SQL_TOKEN_BLOB,   /* x'...', and MySQL's 0x... */
    SQL_TOKEN_NUMBER,
    SQL_TOKEN_PARAMETER, /* ?, ?1, $1, :name, @name */
    SQL_TOKEN_SYMBOL,    /* an operator or punctuation */
    SQL_TOKEN_BAD,
} SqlTokenKind;

typedef struct {
    SqlTokenKind kind;
    const char *start; /* within the lexer's text, quotes included */
    size_t length;
} SqlToken;

/* Copy it to look ahead. */
typedef struct {
    SqlDialect dialect;
    const char *at, *end;
    bool in_versioned;    /* within one of MySQL's versioned comments, whose content is read as SQL */
    bool shows_versioned; /* set it to be given both ends of such a comment, as symbols */
} SqlLexer;

SqlLexer sql_lexer(SqlDialect dialect, const char *text, size_t length);

/* Skips space and comments. */
SqlToken sql_lex(SqlLexer *lexer);

/* The next token, without moving on. */
SqlToken sql_peek(const SqlLexer *lexer);

/* Whether a word (in any case) or a symbol is `text`. */
bool sql_token_is(SqlToken token, const char *text);

/* Whether it is one of `choices`, which single spaces separate. */
bool sql_token_in(SqlToken token, const char *choices);

/* Takes the next token if it is one of `choices`. */
bool sql_lex_if(SqlLexer *lexer, const char *choices);

/* Bare or quoted. */
static inline bool sql_token_is_name(SqlToken token)
{
    return token.kind == SQL_TOKEN_WORD || token.kind == SQL_TOKEN_NAME;
}

/* The content of a name or a string, without quotes and escapes. PostgreSQL's bare names are folded. */
char *sql_token_text(SqlDialect dialect, SqlToken token, Arena *arena);

/* The same as SQL_TEXT, which may hold NUL; or a blob's bytes as SQL_BLOB. */
SqlValue sql_token_content(SqlDialect dialect, SqlToken token, Arena *arena);
