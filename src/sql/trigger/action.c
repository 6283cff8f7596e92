/* The statements of a body that hold no others: errors, returns, assignments and SQL. */
#include "sql/trigger/reader.h"

static void record(Reader *reader, GPtrArray *list, const char *condition)
{
    SqlExpr *expr = condition_is(condition, NEVER)
                        ? NULL
                        : sql_parse_expr(reader->dialect, condition, reader->arena, NULL);
    if (expr)
        g_ptr_array_add(list, expr);
}

static Outcome refuse(Reader *reader, Path path)
{
    record(reader, reader->facts.refusals, path.sure);
    return (Outcome){ALWAYS, true, false};
}

static const char *rest_of(Reader *reader, const SqlLexer *lexer)
{
    return reader_text(reader, span_between(lexer->at, lexer->end));
}

/* The text of the expression at the lexer, or UNREADABLE. */
static const char *take_expr(Reader *reader, SqlLexer *lexer)
{
    const char *start = lexer->at;
    return sql_parse_expr_at(lexer, &reader->scratch, NULL)
               ? reader_text(reader, span_between(start, lexer->at))
               : UNREADABLE;
}

static Outcome read_raise(Reader *reader, SqlLexer *lexer, Path path)
{
    return sql_lex_if(lexer, "debug log info notice warning") ? GOES_ON : refuse(reader, path);
}

/* States of class 01 are warnings. A named condition may be one. */
static Outcome read_signal(Reader *reader, SqlLexer *lexer, Path path)
{
    if (!sql_lex_if(lexer, "sqlstate"))
        return GOES_ON;
    sql_lex_if(lexer, "value");
    const char *state = sql_token_text(reader->dialect, sql_lex(lexer), &reader->scratch);
    return g_str_has_prefix(state, "01") ? GOES_ON : refuse(reader, path);
}

static Outcome read_assert(Reader *reader, SqlLexer *lexer, Path path)
{
    path.sure = condition_and(reader, path.sure, condition_test(reader, take_expr(reader, lexer)).fails);
    refuse(reader, path);
    return GOES_ON;
}

static Outcome read_nothing(Reader *reader, G_GNUC_UNUSED SqlLexer *lexer, Path path)
{
    record(reader, reader->facts.skips, path.sure);
    return (Outcome){NEVER, false, false};
}

static Outcome read_return(Reader *reader, SqlLexer *lexer, Path path)
{
    if (sql_lex_if(lexer, "null old") && !sql_peek(lexer).length)
        return read_nothing(reader, lexer, path);
    return (Outcome){NEVER, false, sql_token_in(sql_peek(lexer), "next query")};
}

/* Without a label it stays within its loop, where nothing is sure anyway. */
static Outcome read_jump(G_GNUC_UNUSED Reader *reader, SqlLexer *lexer, G_GNUC_UNUSED Path path)
{
    SqlToken label = sql_peek(lexer);
    return (Outcome){label.length && !sql_token_is(label, "when") ? NEVER : ALWAYS, false, true};
}

/* A variable whose type may round what it is given is not followed. */
static void assign(Reader *reader, const char *name, const char *value)
{
    variables_set(reader, name,
                  g_hash_table_contains(reader->rounding, variables_key(reader, name)) ? UNREADABLE : value);
}

static Outcome read_set(Reader *reader, SqlLexer *lexer, G_GNUC_UNUSED Path path)
{
    do {
        const char *name = variables_take_target(reader, lexer);
        if (!sql_lex_if(lexer, "= :="))
            break;
        assign(reader, name, variables_replace(reader, take_expr(reader, lexer)));
    } while (sql_lex_if(lexer, ","));
    if (sql_peek(lexer).length) /* more was assigned than we could read */
        variables_set(reader, "new", UNREADABLE);
    return GOES_ON;
}

static bool is_plain(const SqlSelect *select)
{
    const SqlQuery *query = select->queries;
    return select->query_count == 1 && query->results.count && !select->with.count && !query->group.count &&
           !query->having.expr && !query->distinct.length && !select->limit.offset;
}

/* From FROM up to LIMIT, without INTO. */
static const char *text_after_results(Reader *reader, const SqlSelect *select)
{
    const SqlQuery *query = select->queries;
    return arena_printf(&reader->scratch, "%s %s %s", reader_text(reader, query->from.span),
                        reader_text(reader, query->where.span), reader_text(reader, select->order.span));
}

static bool limit_keeps_a_row(const SqlSelect *select)
{
    const SqlExpr *count = select->limit.count;
    return !count ||
           (count->kind == SQL_EXPR_LITERAL && count->value.kind == SQL_INT && count->value.integer > 0);
}

static void read_into(Reader *reader, const SqlSelect *select)
{
    const SqlItemList *results = &select->queries->results;
    const char *rest = arena_printf(&reader->scratch, "%s LIMIT 1", text_after_results(reader, select));
    GPtrArray *values = arena_list(&reader->scratch);
    for (size_t i = 0; i < results->count; i++) {
        const char *result = reader_text(reader, sql_expr_span(results->items[i].expr));
        g_ptr_array_add(values, (char *)variables_replace(
                                    reader, arena_printf(&reader->scratch, "SELECT %s %s", result, rest)));
    }
    const char *found =
        arena_printf(&reader->scratch, "EXISTS (SELECT %s %s)", reader_text(reader, results->span), rest);
    found = variables_replace(reader, found);
    bool is_row = results->count == 1 && results->items->expr->kind == SQL_EXPR_STAR &&
                  !results->items->expr->qualifier;
    rest = variables_replace(reader, rest);
    for (size_t i = 0; i < select->into_names.count; i++) {
        const char *name = select->into_names.items[i];
        const char *before = g_hash_table_lookup(reader->variables, variables_key(reader, name));
        /* Without a row, MySQL leaves the variable as it was. */
        bool follows = !is_row && select->into_names.count == results->count &&
                       results->items[i].expr->kind != SQL_EXPR_STAR &&
                       (reader->dialect == SQL_POSTGRES || g_strcmp0(before, "NULL") == 0 ||
                        is_count(results->items[i].expr));
        if (is_row && select->into_names.count == 1 && !strchr(name, '.'))
            variables_set(reader, arena_printf(&reader->scratch, "%s.", name), rest);
        else
            assign(reader, name, follows ? values->pdata[i] : UNREADABLE);
    }
    if (reader->dialect == SQL_POSTGRES)
        variables_set(reader, "found", found);
}

static bool is_raise(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_CALL && strcmp(expr->name, "raise") == 0 && expr->arg_count &&
           expr->args[0]->kind == SQL_EXPR_LITERAL && expr->args[0]->value.kind == SQL_TEXT;
}

static bool is_ignore(const SqlExpr *expr)
{
    return is_raise(expr) && strcmp(expr->args[0]->value.bytes, "ignore") == 0;
}

/* The arm of CASE x WHEN v has no text of its own. */
static const char *arm_text(Reader *reader, const SqlExpr *arm)
{
    if (!sql_is_simple_arm(arm))
        return reader_text(reader, sql_expr_span(arm));
    return arena_printf(&reader->scratch, "(%s) = (%s)", reader_text(reader, sql_expr_span(arm->args[0])),
                        reader_text(reader, sql_expr_span(arm->args[1])));
}

/* Finds SQLite's RAISE in a result of `query`, which is evaluated when `guard` is true. */
static void read_raises(Reader *reader, const SqlQuery *query, const SqlExpr *result, const char *guard,
                        Path path)
{
    if (is_raise(result)) {
        if (query->from.count)
            guard = arena_printf(&reader->scratch, "EXISTS (SELECT 1 %s WHERE %s)",
                                 reader_text(reader, query->from.span), guard);
        record(reader, is_ignore(result) ? reader->facts.skips : reader->facts.refusals,
               condition_and(reader, path.sure, condition_test(reader, guard).holds));
    }
    for (size_t i = 0; result->kind == SQL_EXPR_CASE && i < result->arg_count; i += 2) {
        if (i + 1 == result->arg_count) {
            read_raises(reader, query, result->args[i], guard, path);
            return;
        }
        const char *arm = arena_printf(&reader->scratch, "(%s)", arm_text(reader, result->args[i]));
        const SqlExpr *value = result->args[i + 1];
        read_raises(reader, query, value, condition_and(reader, guard, arm), path);
        if (!is_raise(value) || is_ignore(value))
            guard = condition_and(reader, guard, arena_printf(&reader->scratch, "%s IS NOT TRUE", arm));
    }
}

static void read_sqlite_select(Reader *reader, const SqlSelect *select, Path path)
{
    const SqlQuery *query = select->queries;
    const char *guard = ALWAYS;
    if (query->where.expr)
        guard = arena_printf(&reader->scratch, "(%s)", reader_text(reader, sql_expr_span(query->where.expr)));
    read_raises(reader, query, query->results.items->expr, guard, path);
}

/* What a statement that we do not follow may have changed. */
static void read_unknown(Reader *reader, SqlLexer lexer)
{
    SqlToken first = sql_peek(&lexer), previous = first;
    if (reader->dialect == SQL_POSTGRES)
        variables_set(reader, "found", UNREADABLE);
    if (sql_token_in(first, "call get"))
        variables_forget_all(reader);
    if (sql_token_is(first, "call"))
        variables_set(reader, "new", UNREADABLE);
    for (SqlToken token = sql_lex(&lexer); token.length; previous = token, token = sql_lex(&lexer)) {
        if (!sql_token_is(token, "into") || sql_token_in(previous, "insert replace merge ignore"))
            continue;
        sql_lex_if(&lexer, "strict");
        do
            variables_set(reader, variables_take_target(reader, &lexer), UNREADABLE);
        while (sql_lex_if(&lexer, ","));
    }
}

static bool has_ignore(Reader *reader, SqlSpan statement)
{
    SqlLexer lexer = reader_lexer(reader, statement);
    for (SqlToken token = sql_lex(&lexer); token.length; token = sql_lex(&lexer))
        if (sql_token_is(token, "raise") && sql_lex_if(&lexer, "(") && sql_lex_if(&lexer, "ignore"))
            return true;
    return false;
}

static void read_sql(Reader *reader, SqlSpan statement, Path path)
{
    SqlLexer lexer = reader_lexer(reader, statement), rest = lexer;
    SqlToken first = sql_lex(&rest);
    const SqlStatement *parsed = NULL;
    if (sql_token_in(first, "select perform"))
        parsed = sql_parse_statement(reader->dialect,
                                     arena_printf(&reader->scratch, "SELECT %s", rest_of(reader, &rest)),
                                     &reader->scratch, NULL);
    if (!parsed || !is_plain(parsed->select) || !limit_keeps_a_row(parsed->select))
        read_unknown(reader, lexer);
    else if (reader->dialect == SQL_SQLITE)
        read_sqlite_select(reader, parsed->select, path);
    else
        read_into(reader, parsed->select);
    bool only_calls = sql_token_is(first, "perform") && (!parsed || !parsed->select->queries->from.count);
    reader->state_changed |= only_calls || sql_token_in(first, "call execute");
}

/* PL/pgSQL's target := value. An element or a field of the target makes all of it unreadable. */
static bool read_assignment(Reader *reader, SqlLexer lexer)
{
    const char *name = variables_take_target(reader, &lexer);
    if (sql_lex_if(&lexer, "= :="))
        assign(reader, name, variables_replace(reader, rest_of(reader, &lexer)));
    else if (sql_lex_if(&lexer, "[ ."))
        variables_set(reader, name, UNREADABLE);
    else
        return false;
    return true;
}

Outcome action_read(Reader *reader, SqlSpan statement, Path path)
{
    static const struct {
        const char *keywords;
        Outcome (*read)(Reader *, SqlLexer *, Path);
    } actions[] = {{"raise", read_raise},     {"signal", read_signal},
                   {"assert", read_assert},   {"return", read_return},
                   {"nothing", read_nothing}, {"exit continue leave iterate", read_jump},
                   {"set", read_set}};
    SqlLexer lexer = reader_lexer(reader, statement);
    if (reader->dialect == SQL_POSTGRES && read_assignment(reader, lexer))
        return GOES_ON;
    sql_lex_if(&lexer, "instead");
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (sql_lex_if(&lexer, actions[i].keywords))
            return actions[i].read(reader, &lexer, path);
    read_sql(reader, statement, path);
    return (Outcome){has_ignore(reader, statement) ? NEVER : ALWAYS, false, true};
}

void action_declare(Reader *reader, SqlSpan declaration)
{
    SqlLexer lexer = reader_lexer(reader, declaration);
    GPtrArray *names = arena_list(&reader->scratch);
    do
        g_ptr_array_add(names, (char *)variables_take_target(reader, &lexer));
    while (sql_lex_if(&lexer, ","));
    bool rounds = false;
    const char *value = "NULL";
    for (SqlToken token = sql_lex(&lexer); token.length; token = sql_lex(&lexer)) {
        if (sql_token_in(token, "default := =")) {
            value = variables_replace(reader, rest_of(reader, &lexer));
            break;
        }
        rounds |= sql_token_in(token, "date time real float decimal alias cursor") ||
                  (sql_token_is(token, "numeric") && sql_token_is(sql_peek(&lexer), "("));
        if (sql_token_is(token, "alias")) /* another name for NEW, perhaps */
            variables_set(reader, "new", UNREADABLE);
    }
    for (guint i = 0; i < names->len; i++) {
        if (rounds)
            g_hash_table_add(reader->rounding, (char *)variables_key(reader, names->pdata[i]));
        assign(reader, names->pdata[i], value);
    }
}
