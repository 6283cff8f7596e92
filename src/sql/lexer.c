#include "sql/lexer.h"

SqlLexer sql_lexer(SqlDialect dialect, const char *text, size_t length)
{
    return (SqlLexer){.dialect = dialect, .at = text, .end = text + length};
}

/* NUL past the end. */
static char ahead(const SqlLexer *lexer, size_t offset)
{
    if (offset >= (size_t)(lexer->end - lexer->at))
        return '\0';
    return lexer->at[offset];
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool looking_at(const SqlLexer *lexer, const char *text)
{
    for (size_t i = 0; text[i]; i++)
        if (ahead(lexer, i) != text[i])
            return false;
    return true;
}

static bool starts_word(char c)
{
    return g_ascii_isalpha(c) || c == '_' || (unsigned char)c >= 0x80;
}

static bool continues_word(char c)
{
    return starts_word(c) || g_ascii_isdigit(c) || c == '$';
}

static bool is_digit(char c)
{
    return g_ascii_isdigit(c);
}

static bool is_hex_digit(char c)
{
    return g_ascii_isxdigit(c);
}

/* The offset of the first character from `offset` on that is not in the class. */
static size_t run_end(const SqlLexer *lexer, size_t offset, bool (*in_class)(char))
{
    while (in_class(ahead(lexer, offset)))
        offset++;
    return offset;
}

static SqlToken take(SqlLexer *lexer, SqlTokenKind kind, size_t length)
{
    lexer->at += length;
    return (SqlToken){kind, lexer->at - length, length};
}

static SqlToken take_rest_as_bad(SqlLexer *lexer)
{
    return take(lexer, SQL_TOKEN_BAD, (size_t)(lexer->end - lexer->at));
}

static bool at_line_comment(const SqlLexer *lexer)
{
    if (!sql_is_mysql_family(lexer->dialect))
        return looking_at(lexer, "--");
    return *lexer->at == '#' || (looking_at(lexer, "--") && (unsigned char)ahead(lexer, 2) <= ' ');
}

/* The length of the mark that opens or closes a versioned comment here, or 0. */
static size_t versioned_mark(const SqlLexer *lexer)
{
    if (lexer->in_versioned)
        return looking_at(lexer, "*/") ? 2 : 0;
    size_t mark = 0;
    if (sql_is_mysql_family(lexer->dialect) && looking_at(lexer, "/*!"))
        mark = 3;
    else if (lexer->dialect == SQL_MARIADB && looking_at(lexer, "/*M!"))
        mark = 4;
    if (!mark)
        return 0;
    size_t digits = run_end(lexer, mark, is_digit) - mark;
    /* No server is that new: mariadb-dump hides a command for the client behind this version. */
    if (digits == 6 && memcmp(lexer->at + mark, "999999", digits) == 0)
        return 0;
    return mark + (digits < 5 ? 0 : MIN(digits, 6));
}

/* False if it is never closed, which only SQLite allows. */
static bool skip_block_comment(SqlLexer *lexer)
{
    SqlLexer scan = *lexer;
    size_t depth = 1;
    for (scan.at += 2; depth && scan.at < scan.end; scan.at++) {
        if (looking_at(&scan, "*/")) {
            depth--;
            scan.at++;
        } else if (scan.dialect == SQL_POSTGRES && looking_at(&scan, "/*")) {
            depth++;
            scan.at++;
        }
    }
    if (depth && lexer->dialect != SQL_SQLITE)
        return false;
    lexer->at = scan.at;
    return true;
}

/* The opening quote is at `offset`. */
static SqlToken lex_quoted(SqlLexer *lexer, SqlTokenKind kind, size_t offset, bool backslashes)
{
    bool bracket = lexer->at[offset] == '[';
    int quote = bracket ? ']' : lexer->at[offset];
    size_t left = (size_t)(lexer->end - lexer->at);
    for (size_t i = offset + 1; i < left; i++) {
        if (lexer->at[i] == quote && (bracket || ahead(lexer, i + 1) != quote))
            return take(lexer, kind, i + 1);
        i += lexer->at[i] == quote || (backslashes && lexer->at[i] == '\\');
    }
    return take_rest_as_bad(lexer);
}

static SqlToken lex_blob(SqlLexer *lexer)
{
    size_t digits = run_end(lexer, 2, is_hex_digit) - 2;
    SqlToken token = lex_quoted(lexer, SQL_TOKEN_BLOB, 1, false);
    if (token.length != digits + 3 || (digits % 2 && lexer->dialect != SQL_POSTGRES))
        token.kind = SQL_TOKEN_BAD;
    return token;
}

/* A word, or the quoted text that it is a prefix of. */
static SqlToken lex_word(SqlLexer *lexer)
{
    size_t length = run_end(lexer, 0, continues_word);
    char first = g_ascii_tolower(*lexer->at), next = ahead(lexer, length);
    bool mysql = sql_is_mysql_family(lexer->dialect), postgres = lexer->dialect == SQL_POSTGRES;
    if (next == '\'' && length == 1 && first == 'x')
        return lex_blob(lexer);
    if (next == '\'' && length == 1 && is_one_of(first, postgres ? "ben" : mysql ? "bn" : ""))
        return lex_quoted(lexer, SQL_TOKEN_STRING, 1, mysql || first == 'e');
    if (next == '\'' && mysql && first == '_')
        return lex_quoted(lexer, SQL_TOKEN_STRING, length, true);
    if (next == '&' && postgres && length == 1 && first == 'u' && is_one_of(ahead(lexer, 2), "'\""))
        return lex_quoted(lexer, ahead(lexer, 2) == '"' ? SQL_TOKEN_NAME : SQL_TOKEN_STRING, 2, false);
    return take(lexer, SQL_TOKEN_WORD, length);
}

/* Digits, which newer SQLite and PostgreSQL let underscores group. */
static size_t digits_end(const SqlLexer *lexer, size_t offset)
{
    size_t end = run_end(lexer, offset, is_digit);
    while (end > offset && !sql_is_mysql_family(lexer->dialect) && ahead(lexer, end) == '_' &&
           is_digit(ahead(lexer, end + 1)))
        end = run_end(lexer, end + 1, is_digit);
    return end;
}

static SqlToken lex_number(SqlLexer *lexer)
{
    bool mysql = sql_is_mysql_family(lexer->dialect);
    size_t word = run_end(lexer, 0, continues_word);
    if (word > 2 && *lexer->at == '0' && is_one_of(lexer->at[1], mysql ? "x" : "xX") &&
        run_end(lexer, 2, is_hex_digit) == word)
        return take(lexer, mysql ? SQL_TOKEN_BLOB : SQL_TOKEN_NUMBER, word);
    size_t end = digits_end(lexer, 0);
    if (ahead(lexer, end) == '.' && ahead(lexer, end + 1) != '.')
        end = digits_end(lexer, end + 1);
    size_t exponent = end + 1 + is_one_of(ahead(lexer, end + 1), "+-");
    if (is_one_of(ahead(lexer, end), "eE") && is_digit(ahead(lexer, exponent)))
        end = run_end(lexer, exponent, is_digit);
    if (mysql && word > end) /* 2fa_secret */
        return take(lexer, SQL_TOKEN_WORD, word);
    return take(lexer, SQL_TOKEN_NUMBER, end);
}

static bool continues_tag(char c)
{
    return c != '$' && continues_word(c);
}

static SqlToken lex_postgres_dollar(SqlLexer *lexer)
{
    if (is_digit(ahead(lexer, 1)))
        return take(lexer, SQL_TOKEN_PARAMETER, run_end(lexer, 1, is_digit));
    size_t tag = run_end(lexer, 1, continues_tag) + 1;
    if (ahead(lexer, tag - 1) != '$')
        return take(lexer, SQL_TOKEN_BAD, 1);
    const char *close = memmem(lexer->at + tag, (size_t)(lexer->end - lexer->at) - tag, lexer->at, tag);
    return close ? take(lexer, SQL_TOKEN_STRING, (size_t)(close - lexer->at) + tag) : take_rest_as_bad(lexer);
}

/* The length of the parameter or variable here, or 0. */
static size_t parameter_length(const SqlLexer *lexer)
{
    char first = *lexer->at;
    if (lexer->dialect == SQL_POSTGRES)
        return first == ':' && starts_word(ahead(lexer, 1)) ? run_end(lexer, 1, continues_word) : 0;
    if (first == '?')
        return run_end(lexer, 1, is_digit);
    size_t sigil = looking_at(lexer, "@@") ? 2 : 1;
    if (!is_one_of(first, ":@$") || !continues_word(ahead(lexer, sigil)))
        return 0;
    return run_end(lexer, sigil, continues_word);
}

/* PostgreSQL's operators are any run of these characters. One ends in + or - only if it holds a character
 * that no standard operator has, so that 1<-1 is a comparison. */
static size_t postgres_operator_length(const SqlLexer *lexer)
{
    enum { LONGEST_NAME = 63 };
    SqlLexer scan = *lexer;
    size_t length = 0;
    bool unusual = false;
    for (; length < LONGEST_NAME && is_one_of(ahead(&scan, 0), "+-*/<>=~!@#%^&|`?"); scan.at++, length++) {
        bool placeholder = *scan.at == '?' && length && is_one_of(scan.at[-1], "=<>+-*/");
        if (length && (placeholder || looking_at(&scan, "--") || looking_at(&scan, "/*")))
            break;
        unusual |= is_one_of(*scan.at, "~!@#%^&|`?");
    }
    while (length > 1 && !unusual && is_one_of(lexer->at[length - 1], "+-"))
        length--;
    return length;
}

static SqlToken lex_symbol(SqlLexer *lexer)
{
    static const char *const sqlite[] = {"->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>", NULL};
    static const char *const postgres[] = {"::", ":=", "..", NULL};
    static const char *const mysql[] = {
        "->>", "<=>", "->", "||", "&&", "<=", ">=", "<>", "!=", ":=", "<<", ">>", NULL};
    static const char *const *const long_symbols[] = {
        [SQL_SQLITE] = sqlite, [SQL_POSTGRES] = postgres, [SQL_MARIADB] = mysql, [SQL_MYSQL] = mysql};
    for (const char *const *symbol = long_symbols[lexer->dialect]; *symbol; symbol++)
        if (looking_at(lexer, *symbol))
            return take(lexer, SQL_TOKEN_SYMBOL, strlen(*symbol));
    size_t length = lexer->dialect == SQL_POSTGRES ? postgres_operator_length(lexer) : 0;
    if (length)
        return take(lexer, SQL_TOKEN_SYMBOL, length);
    length = parameter_length(lexer);
    if (length)
        return take(lexer, SQL_TOKEN_PARAMETER, length);
    return take(lexer, g_ascii_ispunct(*lexer->at) ? SQL_TOKEN_SYMBOL : SQL_TOKEN_BAD, 1);
}

static SqlToken lex_token(SqlLexer *lexer)
{
    char first = *lexer->at;
    bool mysql = sql_is_mysql_family(lexer->dialect);
    if (starts_word(first) || (mysql && first == '$'))
        return lex_word(lexer);
    if (is_digit(first) || (first == '.' && is_digit(ahead(lexer, 1))))
        return lex_number(lexer);
    if (first == '\'' || (mysql && first == '"'))
        return lex_quoted(lexer, SQL_TOKEN_STRING, 0, mysql);
    if (is_one_of(first, mysql ? "`" : lexer->dialect == SQL_SQLITE ? "\"`[" : "\""))
        return lex_quoted(lexer, SQL_TOKEN_NAME, 0, false);
    if (first == '$' && lexer->dialect == SQL_POSTGRES)
        return lex_postgres_dollar(lexer);
    return lex_symbol(lexer);
}

SqlToken sql_lex(SqlLexer *lexer)
{
    while (lexer->at < lexer->end) {
        size_t mark = versioned_mark(lexer);
        if (mark) {
            lexer->in_versioned = !lexer->in_versioned;
            SqlToken token = take(lexer, SQL_TOKEN_SYMBOL, mark);
            if (lexer->shows_versioned)
                return token;
        } else if (is_one_of(*lexer->at, " \t\n\r\f\v")) {
            lexer->at++;
        } else if (looking_at(lexer, "\xEF\xBB\xBF")) { /* a byte-order mark, also where files were joined */
            lexer->at += 3;
        } else if (at_line_comment(lexer)) {
            const char *newline = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
            lexer->at = newline ? newline : lexer->end;
        } else if (!looking_at(lexer, "/*")) {
            return lex_token(lexer);
        } else if (!skip_block_comment(lexer)) {
            return take_rest_as_bad(lexer);
        }
    }
    return take(lexer, SQL_TOKEN_END, 0);
}

SqlToken sql_peek(const SqlLexer *lexer)
{
    SqlLexer copy = *lexer;
    return sql_lex(&copy);
}

bool sql_lex_if(SqlLexer *lexer, const char *choices)
{
    SqlLexer after = *lexer;
    if (!sql_token_in(sql_lex(&after), choices))
        return false;
    *lexer = after;
    return true;
}
