/* Splits a script into statements as the engine's own client would. */
#pragma once

#include "sql/lexer.h"

typedef struct {
    const char *text; /* from its first token, without the delimiter; points into the script */
    size_t length;
    int line;
    bool for_client;       /* a line such as \restrict or .mode, which no server understands */
    const char *copy_data; /* the lines after COPY ... FROM stdin, without the closing \. ; else NULL */
    size_t copy_length;
} SqlScriptStatement;

/* An array of SqlScriptStatement. It knows trigger bodies, BEGIN ATOMIC, rules in parentheses, DELIMITER
 * (which it consumes), and MySQL's versioned comments (which it keeps). */
GArray *sql_split_script(SqlDialect dialect, const char *script, size_t length);

/* Fails on a no-break space outside quotes. Text pasted from a web page has them, and engines take them for
 * letters. */
bool sql_check_spaces(SqlDialect dialect, const SqlScriptStatement *statement, GError **error);
