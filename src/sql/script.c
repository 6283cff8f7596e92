#include "sql/script.h"

#include "base/error.h"

typedef struct {
    SqlLexer lexer; /* on the line of a COPY ... FROM stdin, it ends with that line */
    const char *start, *end;
    const char *after_copy; /* where SQL goes on after the data, or NULL */
    const char *delimiter;
    size_t delimiter_length;
    const char *counted; /* `line` is the line of this position */
    int line;
    GArray *statements;
} Splitter;

/* What the tokens of the current statement have shown. */
typedef struct {
    SqlToken first, previous, before_previous;
    bool in_header; /* between CREATE and the word that says what is created */
    bool has_body;  /* a trigger or a routine */
    bool reads_stdin;
    int parentheses, blocks;
} Progress;

static const char *line_end(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

static const char *next_line(const char *at, const char *end)
{
    at = line_end(at, end);
    return at + (at < end);
}

static const char *trim_end(const char *start, const char *end)
{
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    return end;
}

static SqlScriptStatement *add(Splitter *splitter, const char *start, const char *end)
{
    for (; splitter->counted < start; splitter->counted++)
        splitter->line += *splitter->counted == '\n';
    SqlScriptStatement statement = {.text = start, .length = (size_t)(end - start), .line = splitter->line};
    g_array_append_val(splitter->statements, statement);
    return &g_array_index(splitter->statements, SqlScriptStatement, splitter->statements->len - 1);
}

static void read_copy_data(Splitter *splitter, SqlScriptStatement *statement)
{
    if (!splitter->after_copy)
        splitter->after_copy = splitter->lexer.end = next_line(splitter->lexer.at, splitter->end);
    const char *line = statement->copy_data = splitter->after_copy;
    for (; line < splitter->end; line = next_line(line, splitter->end))
        if (*line == '\\' && trim_end(line, line_end(line, splitter->end)) == line + 2 && line[1] == '.')
            break;
    statement->copy_length = (size_t)(line - statement->copy_data);
    splitter->after_copy = next_line(line, splitter->end);
}

static void note_header(SqlDialect dialect, Progress *progress, SqlToken token)
{
    static const char mysql_bodies[] = "trigger function procedure event";
    static const char *const with_bodies[] = {[SQL_SQLITE] = "trigger",
                                              [SQL_POSTGRES] = "function procedure",
                                              [SQL_MARIADB] = mysql_bodies,
                                              [SQL_MYSQL] = mysql_bodies};
    if (token.start == progress->first.start) {
        progress->in_header = sql_token_is(token, "create");
    } else if (progress->in_header && token.kind == SQL_TOKEN_WORD) {
        progress->has_body = sql_token_in(token, with_bodies[dialect]);
        bool names_definer = sql_token_in(progress->previous, "= @");
        progress->in_header =
            names_definer || sql_token_in(token, "or replace temp temporary definer aggregate");
    }
}

/* MySQL's client needs a DELIMITER around a body, but migration tools leave it out, so blocks are counted
 * there as psql counts them. */
static void note_block(const SqlLexer *lexer, Progress *progress, SqlToken token)
{
    if (progress->parentheses || sql_token_is(progress->previous, "."))
        return;
    bool opens_case =
        progress->blocks && sql_token_is(token, "case") && !sql_token_is(progress->previous, "end");
    if (opens_case || sql_token_is(token, "begin"))
        progress->blocks++;
    else if (progress->blocks && sql_token_is(token, "end"))
        progress->blocks -= !sql_token_in(sql_peek(lexer), "if loop while repeat for");
}

static void note(const SqlLexer *lexer, Progress *progress, SqlToken token)
{
    note_header(lexer->dialect, progress, token);
    if (sql_token_is(token, "("))
        progress->parentheses++;
    else if (progress->parentheses && sql_token_is(token, ")"))
        progress->parentheses--;
    else if (progress->has_body)
        note_block(lexer, progress, token);
    else if (lexer->dialect == SQL_POSTGRES && !progress->parentheses && sql_token_is(token, "stdin"))
        progress->reads_stdin =
            sql_token_is(progress->first, "copy") && sql_token_is(progress->previous, "from");
    progress->before_previous = progress->previous;
    progress->previous = token;
}

static bool is_open(const Splitter *splitter, const Progress *progress)
{
    switch (splitter->lexer.dialect) {
    case SQL_SQLITE:
        return progress->has_body &&
               !(sql_token_is(progress->previous, "end") && sql_token_is(progress->before_previous, ";"));
    case SQL_POSTGRES:
        return progress->parentheses || progress->blocks;
    default:
        return progress->blocks && splitter->delimiter_length == 1 && *splitter->delimiter == ';';
    }
}

static bool is_alone_on_line(const Splitter *splitter, SqlToken token)
{
    const char *before = token.start, *after = token.start + token.length;
    while (before > splitter->start && (before[-1] == ' ' || before[-1] == '\t'))
        before--;
    while (after < splitter->end && *after != '\n' && g_ascii_isspace(*after))
        after++;
    return (before == splitter->start || before[-1] == '\n') && (after == splitter->end || *after == '\n');
}

/* Where in `token` the statement ends, or NULL. MySQL's delimiter may start within a word, as in END$$. */
static const char *take_delimiter(Splitter *splitter, const Progress *progress, SqlToken token)
{
    SqlLexer *lexer = &splitter->lexer;
    bool before_g = sql_token_is(token, "\\") && lexer->at < lexer->end && g_ascii_tolower(*lexer->at) == 'g';
    if (before_g && lexer->dialect != SQL_SQLITE) {
        /* psql's \gset and \gexec also do something of their own, so they stay as a line for the client. */
        lexer->at = lexer->dialect == SQL_POSTGRES ? token.start : lexer->at + 1;
        return token.start;
    }
    if (token.kind == SQL_TOKEN_STRING || token.kind == SQL_TOKEN_NAME || token.kind == SQL_TOKEN_BAD ||
        is_open(splitter, progress))
        return NULL;
    if (lexer->dialect == SQL_SQLITE && sql_token_in(token, "go /") && is_alone_on_line(splitter, token))
        return token.start;
    for (const char *at = token.start; at < token.start + token.length; at++) {
        if (*at == *splitter->delimiter && (size_t)(lexer->end - at) >= splitter->delimiter_length &&
            memcmp(at, splitter->delimiter, splitter->delimiter_length) == 0) {
            lexer->at = at + splitter->delimiter_length;
            return at;
        }
    }
    return NULL;
}

static void read_statement(Splitter *splitter, SqlToken token)
{
    Progress progress = {.first = token};
    const char *end = token.start;
    for (; token.kind != SQL_TOKEN_END; token = sql_lex(&splitter->lexer)) {
        const char *delimiter = take_delimiter(splitter, &progress, token);
        if (delimiter) {
            end = delimiter > token.start ? delimiter : end;
            break;
        }
        note(&splitter->lexer, &progress, token);
        end = token.start + token.length;
    }
    if (end == progress.first.start)
        return;
    SqlScriptStatement *statement = add(splitter, progress.first.start, end);
    if (progress.reads_stdin)
        read_copy_data(splitter, statement);
}

/* Moves to the end of the line, and returns the end of its text. */
static const char *take_line(Splitter *splitter, SqlToken token)
{
    splitter->lexer.at = line_end(token.start, splitter->lexer.end);
    return trim_end(token.start, splitter->lexer.at);
}

static void read_client_line(Splitter *splitter, SqlToken token)
{
    SqlLexer words = splitter->lexer;
    words.end = take_line(splitter, token);
    SqlScriptStatement *statement = add(splitter, token.start, words.end);
    statement->for_client = true;
    Progress progress = {.first = sql_lex(&words)};
    for (token = sql_lex(&words); token.kind != SQL_TOKEN_END; token = sql_lex(&words))
        note(&words, &progress, token);
    if (progress.reads_stdin)
        read_copy_data(splitter, statement);
}

static void read_delimiter_line(Splitter *splitter, SqlToken token)
{
    const char *start = token.start + token.length, *line = take_line(splitter, token);
    while (start < line && g_ascii_isspace(*start))
        start++;
    const char *end = start;
    while (end < line && !g_ascii_isspace(*end))
        end++;
    if (end - start > 2 && *start == end[-1] && (*start == '\'' || *start == '"' || *start == '`')) {
        start++;
        end--;
    }
    if (start < end) {
        splitter->delimiter = start;
        splitter->delimiter_length = (size_t)(end - start);
    }
}

/* MySQL's client needs no delimiter after USE and a name. */
static bool is_bare_use(const Splitter *splitter, SqlToken token)
{
    if (!sql_token_is(token, "use"))
        return false;
    SqlLexer rest = splitter->lexer;
    SqlToken name = sql_lex(&rest), next = sql_lex(&rest);
    return name.length && !memmem(name.start, name.length, splitter->delimiter, splitter->delimiter_length) &&
           next.length && *next.start != *splitter->delimiter &&
           memchr(name.start, '\n', (size_t)(next.start - name.start));
}

static void read_item(Splitter *splitter, SqlToken token)
{
    static const char mysql_commands[] = "\\ source system tee notee warnings nowarning charset prompt pager";
    static const char *const commands[] = {[SQL_SQLITE] = ".",
                                           [SQL_POSTGRES] = "\\",
                                           [SQL_MARIADB] = mysql_commands,
                                           [SQL_MYSQL] = mysql_commands};
    SqlDialect dialect = splitter->lexer.dialect;
    if (sql_token_in(token, commands[dialect])) {
        read_client_line(splitter, token);
    } else if (dialect == SQL_SQLITE && sql_token_is(token, "#")) {
        take_line(splitter, token);
    } else if (sql_is_mysql_family(dialect) && sql_token_is(token, "delimiter")) {
        read_delimiter_line(splitter, token);
    } else if (sql_is_mysql_family(dialect) && is_bare_use(splitter, token)) {
        sql_lex(&splitter->lexer);
        add(splitter, token.start, splitter->lexer.at);
    } else {
        read_statement(splitter, token);
    }
}

GArray *sql_split_script(SqlDialect dialect, const char *script, size_t length)
{
    Splitter splitter = {.lexer = sql_lexer(dialect, script, length),
                         .start = script,
                         .end = script + length,
                         .delimiter = ";",
                         .delimiter_length = 1,
                         .counted = script,
                         .line = 1,
                         .statements = g_array_new(FALSE, FALSE, sizeof(SqlScriptStatement))};
    splitter.lexer.shows_versioned = true;
    for (;;) {
        SqlToken token = sql_lex(&splitter.lexer);
        if (token.kind != SQL_TOKEN_END) {
            read_item(&splitter, token);
        } else if (splitter.after_copy) {
            splitter.lexer.at = g_steal_pointer(&splitter.after_copy);
            splitter.lexer.end = splitter.end;
        } else {
            return splitter.statements;
        }
    }
}

bool sql_check_spaces(SqlDialect dialect, const SqlScriptStatement *statement, GError **error)
{
    static const char space[] = "\xc2\xa0";
    if (!memmem(statement->text, statement->length, space, 2))
        return true;
    SqlLexer lexer = sql_lexer(dialect, statement->text, statement->length);
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
        if (token.kind == SQL_TOKEN_WORD && memmem(token.start, token.length, space, 2))
            return error_set(error, ERROR_INPUT,
                             "the statement has a no-break space (U+00A0); make it a plain one");
    return true;
}
