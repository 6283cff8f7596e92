/* Follows control through a body: blocks, branches and loops. */
#include "sql/trigger/reader.h"

static Outcome read_statements(Reader *reader, Path path);

static bool take(Reader *reader, const char *choices)
{
    return sql_lex_if(&reader->lexer, choices);
}

static void expect(Reader *reader, const char *choices)
{
    reader->lost = reader->lost || !take(reader, choices);
}

/* The text before the first of `stops` that is in no parentheses and no CASE. */
static SqlSpan take_until(Reader *reader, const char *stops)
{
    const char *start = reader->lexer.at;
    size_t open = 0;
    for (SqlToken token = sql_peek(&reader->lexer); token.length && !reader->lost;
         token = sql_peek(&reader->lexer)) {
        if (sql_token_is(token, ";") || (!open && sql_token_in(token, stops)))
            break;
        sql_lex(&reader->lexer);
        if (sql_token_is(token, ".") && sql_token_is_name(sql_peek(&reader->lexer))) /* NEW.end */
            sql_lex(&reader->lexer);
        else if (sql_token_in(token, "( case"))
            open++;
        else if (open && sql_token_in(token, ") end"))
            open--;
    }
    return span_between(start, reader->lexer.at);
}

static const char *take_text_until(Reader *reader, const char *stops, Path path)
{
    SqlSpan span = take_until(reader, stops);
    if (path.reachable)
        names_collect(reader, span);
    return reader_text(reader, span);
}

/* Statements that control may or may not enter, so what they assign is unreadable afterwards. */
static Outcome read_optional(Reader *reader, Path path)
{
    guint first_change = reader->changes->len;
    Outcome outcome = read_statements(reader, path);
    variables_forget_since(reader, first_change);
    return outcome;
}

static Path narrow(Reader *reader, Path path, const char *if_true, const char *if_false)
{
    return (Path){condition_and(reader, path.sure, if_true),
                  path.reachable && !condition_is(if_false, ALWAYS)};
}

static Outcome merge(Reader *reader, Test test, Outcome then, Outcome otherwise)
{
    if (condition_is(test.holds, ALWAYS) || condition_is(test.fails, ALWAYS))
        return condition_is(test.holds, ALWAYS) ? then : otherwise;
    /* A side that always passes needs no test to get past the other. */
    const char *first = condition_is(otherwise.passes, ALWAYS) ? ALWAYS : test.holds;
    const char *second = condition_is(then.passes, ALWAYS) ? ALWAYS : test.fails;
    return (Outcome){condition_or(reader, condition_and(reader, first, then.passes),
                                  condition_and(reader, second, otherwise.passes)),
                     then.refuses && otherwise.refuses, then.goes_on || otherwise.goes_on};
}

/* The arms of IF or CASE, from a test on. `subject` is that of CASE x, or NULL. */
static Outcome read_arms(Reader *reader, Path path, const char *subject)
{
    const char *sql = take_text_until(reader, "then", path);
    Test test =
        condition_test(reader, subject ? arena_printf(&reader->scratch, "(%s) IN (%s)", subject, sql) : sql);
    expect(reader, "then");
    bool certain = condition_is(test.holds, ALWAYS);
    Outcome then =
        (certain ? read_statements : read_optional)(reader, narrow(reader, path, test.holds, test.fails));
    Path rest = narrow(reader, path, then.refuses && !certain ? ALWAYS : test.fails, test.holds);
    Outcome otherwise = GOES_ON;
    guint first_change = reader->changes->len;
    reader->lost |= ++reader->depth > SQL_MAX_NESTING;
    if (!reader->lost && take(reader, "elsif elseif when"))
        otherwise = read_arms(reader, rest, subject);
    else if (!reader->lost && take(reader, "else"))
        otherwise = read_statements(reader, rest);
    reader->depth--;
    if (!condition_is(test.fails, ALWAYS))
        variables_forget_since(reader, first_change);
    return merge(reader, test, then, otherwise);
}

/* END, and the keyword or label after it. */
static void read_end(Reader *reader)
{
    expect(reader, "end");
    take_until(reader, ";");
}

static Outcome read_branch(Reader *reader, Path path)
{
    const char *subject = NULL;
    if (!take(reader, "if")) {
        expect(reader, "case");
        if (!sql_token_is(sql_peek(&reader->lexer), "when"))
            subject = take_text_until(reader, "when", path);
        expect(reader, "when");
    }
    Outcome outcome = read_arms(reader, path, subject);
    read_end(reader);
    return outcome;
}

/* Statements that run at times that we cannot tell: a loop's, or a handler's. */
static Outcome read_unsure(Reader *reader, Path path)
{
    variables_forget_all(reader);
    Outcome outcome = read_optional(reader, (Path){NEVER, path.reachable});
    return (Outcome){condition_is(outcome.passes, ALWAYS) ? ALWAYS : NEVER, false, true};
}

static Outcome read_loop(Reader *reader, Path path)
{
    if (!take(reader, "repeat")) {
        take_text_until(reader, "loop do", path);
        expect(reader, "loop do");
    }
    Outcome outcome = read_unsure(reader, path);
    if (take(reader, "until"))
        take_text_until(reader, "end", path);
    read_end(reader);
    return outcome;
}

static void read_declaration(Reader *reader, Path path)
{
    SqlSpan declaration = take_until(reader, ";");
    if (path.reachable) {
        action_declare(reader, declaration);
        names_collect(reader, declaration);
    }
}

static Outcome read_block(Reader *reader, Path path)
{
    guint first_change = reader->changes->len, first_refusal = reader->facts.refusals->len;
    while (!reader->lost && !take(reader, "begin")) {
        if (!take(reader, "declare")) {
            read_declaration(reader, path);
            expect(reader, ";");
        }
    }
    if (sql_token_in(sql_peek(&reader->lexer), "not atomic"))
        take_until(reader, "atomic");
    take(reader, "atomic");
    Outcome outcome = read_statements(reader, path);
    if (!reader->lost && take(reader, "exception")) {
        g_ptr_array_set_size(reader->facts.refusals, (int)first_refusal);
        outcome = (Outcome){condition_is(outcome.passes, ALWAYS) ? ALWAYS : NEVER, false, true};
        while (!reader->lost && take(reader, "when")) {
            take_until(reader, "then");
            expect(reader, "then");
            outcome.passes = condition_and(reader, outcome.passes, read_unsure(reader, path).passes);
        }
    }
    read_end(reader);
    variables_forget_since(reader, first_change);
    /* A jump within may have left the block just before a statement that never goes on. */
    outcome.goes_on |= reader->jumps;
    return outcome;
}

/* <<label>>, MySQL's label:, and PL/pgSQL's #variable_conflict option. */
static void skip_labels(Reader *reader)
{
    while (take(reader, "<< #")) {
        sql_lex(&reader->lexer);
        sql_lex(&reader->lexer);
    }
    SqlLexer after = reader->lexer;
    if (!sql_token_is_name(sql_lex(&after)))
        return;
    SqlToken colon = sql_lex(&after);
    if (sql_token_is(colon, ":") || (colon.kind == SQL_TOKEN_PARAMETER && *colon.start == ':'))
        reader->lexer.at = colon.start + 1;
}

static Outcome read_statement(Reader *reader, Path path);

static void read_mysql_declaration(Reader *reader, Path path)
{
    if (!take(reader, "continue exit undo")) {
        read_declaration(reader, path);
        return;
    }
    reader->has_handler = true;
    expect(reader, "handler");
    expect(reader, "for");
    do {
        take(reader, "sqlstate not");
        take(reader, "value");
        sql_lex(&reader->lexer);
    } while (take(reader, ","));
    variables_forget_all(reader);
    reader->lost |= ++reader->depth > SQL_MAX_NESTING;
    if (!reader->lost)
        read_statement(reader, (Path){NEVER, path.reachable});
    reader->depth--;
}

static Outcome read_statement(Reader *reader, Path path)
{
    skip_labels(reader);
    SqlToken first = sql_peek(&reader->lexer);
    if (sql_is_mysql_family(reader->dialect) && take(reader, "declare")) {
        read_mysql_declaration(reader, path);
        return GOES_ON;
    }
    if (sql_token_in(first, "declare begin"))
        return read_block(reader, path);
    if (sql_token_in(first, "if case"))
        return read_branch(reader, path);
    if (sql_token_in(first, "loop while for foreach repeat"))
        return read_loop(reader, path);
    SqlSpan statement = take_until(reader, ";");
    if (!path.reachable)
        return GOES_ON;
    reader->jumps |= sql_token_in(first, "exit leave");
    Outcome outcome = action_read(reader, statement, path);
    names_collect(reader, statement);
    return outcome;
}

static Outcome read_statements(Reader *reader, Path path)
{
    Outcome all = GOES_ON;
    reader->lost |= ++reader->depth > SQL_MAX_NESTING;
    while (!reader->lost) {
        SqlToken next = sql_peek(&reader->lexer);
        if (!next.length || sql_token_in(next, "end else elsif elseif when exception until"))
            break;
        if (take(reader, ";"))
            continue;
        Outcome outcome =
            read_statement(reader, (Path){condition_and(reader, path.sure, all.goes_on ? all.passes : NEVER),
                                          path.reachable && all.goes_on});
        if (all.goes_on) {
            all.refuses = outcome.refuses && condition_is(all.passes, ALWAYS);
            all.passes = condition_and(reader, all.passes, outcome.passes);
            all.goes_on = outcome.goes_on;
        }
    }
    reader->depth--;
    return all;
}

static void read_body(Reader *reader, const char *when)
{
    Path path = {ALWAYS, true};
    if (when) {
        Test test = condition_test(reader, when);
        path = narrow(reader, path, test.holds, test.fails);
        names_collect(reader, (SqlSpan){when, strlen(when)});
    }
    const char *start = reader->lexer.at;
    read_statements(reader, path);
    if (reader->lost || reader->has_handler || sql_peek(&reader->lexer).length) {
        /* A handler, or what we did not understand, may catch the errors, and name anything. */
        g_ptr_array_set_size(reader->facts.refusals, 0);
        g_ptr_array_set_size(reader->facts.skips, 0);
        names_collect(reader, span_between(start, reader->lexer.end));
    }
}

SqlTriggerFacts sql_read_trigger(SqlDialect dialect, const char *when, const char *body, Arena *arena)
{
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) rounding = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    Reader reader = {.dialect = dialect,
                     .arena = arena,
                     .lexer = sql_lexer(dialect, body, strlen(body)),
                     .variables = variables,
                     .rounding = rounding,
                     .changes = changes};
    SqlTriggerFacts *facts = &reader.facts;
    GPtrArray **lists[] = {&facts->refusals, &facts->skips,   &facts->lookups, &facts->remedies,
                           &facts->assigned, &facts->written, &facts->read,    &facts->called};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = arena_list(arena);
    read_body(&reader, when);
    for (guint i = 0; i < facts->refusals->len; i++)
        lookups_read(&reader, facts->refusals->pdata[i]);
    arena_clear(&reader.scratch);
    return reader.facts;
}
