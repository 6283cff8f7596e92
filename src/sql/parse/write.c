/* INSERT, UPDATE and DELETE. */
#include "sql/parse/parser.h"

static void parse_verb(Parser *parser, SqlStatement *statement)
{
    const char *start = parser->token.start;
    parser_advance(parser);
    parser_accept_pair(parser, "or", "replace ignore abort fail rollback");
    while (parser->mysql && parser_accept(parser, "low_priority high_priority delayed quick ignore"))
        continue;
    statement->verb = parser_span(parser, start);
}

static SqlAssignments parse_assignments(Parser *parser, const char *keyword)
{
    const char *list_start = parser->token.start;
    SqlAssignments list = {0};
    parser_expect(parser, keyword);
    do {
        const char *start = parser->token.start;
        SqlAssignment assignment = {.target = parse_expr_from(parser, LEVEL_POSTFIX)};
        parser_expect(parser, "=");
        assignment.value = parse_expr(parser);
        assignment.span = parser_span(parser, start);
        parser_append(parser, SqlAssignment, list.items, list.count, assignment);
    } while (parser_accept(parser, ","));
    list.span = parser_span(parser, list_start);
    return list;
}

/* After ON. */
static void parse_conflict(Parser *parser, SqlConflict *conflict)
{
    if (parser_accept_pair(parser, "duplicate", "key")) {
        conflict->set = parse_assignments(parser, "update");
        return;
    }
    parser_expect(parser, "conflict");
    if (parser_accept_pair(parser, "on", "constraint")) {
        conflict->constraint = parser_name(parser);
    } else if (parser_accept(parser, "(")) {
        conflict->target = parse_sort_items(parser);
        parser_expect(parser, ")");
        conflict->target_where = parse_clause(parser, "where");
    }
    parser_expect(parser, "do");
    if (parser_accept(parser, "nothing"))
        return;
    parser_expect(parser, "update");
    conflict->set = parse_assignments(parser, "set");
    conflict->where = parse_clause(parser, "where");
}

static void parse_insert_target(Parser *parser, SqlStatement *statement)
{
    const char *start = parser->token.start;
    SqlSource *table = arena_new(parser->arena, SqlSource, 1);
    table->name = parser_qualified_name(parser, &table->schema);
    if (parser_accept(parser, "as"))
        table->alias = parser_name(parser);
    else if (parser_accept(parser, "partition"))
        parser_skip_parentheses(parser);
    table->span = parser_span(parser, start);
    statement->target = (SqlFrom){table->span, table, 1};
}

static void parse_insert(Parser *parser, SqlStatement *statement)
{
    if (!parser_accept(parser, "into") && !parser->mysql)
        parser_fail_expecting(parser, "INTO");
    parse_insert_target(parser, statement);
    if (!parser_at_select(parser))
        statement->columns = parse_name_list(parser);
    if (parser_accept_pair(parser, "overriding", "system user"))
        parser_expect(parser, "value");
    if (parser_at(parser, "set"))
        statement->set = parse_assignments(parser, "set");
    else if (!parser_accept_pair(parser, "default", "values"))
        statement->select = parse_select(parser);
    if (parser->mysql && parser_accept(parser, "as")) { /* a name for the new row */
        parser_name(parser);
        parse_name_list(parser);
    }
    while (parser_at(parser, "on")) {
        const char *start = parser->token.start;
        SqlConflict conflict = {0};
        parser_advance(parser);
        parse_conflict(parser, &conflict);
        conflict.span = parser_span(parser, start);
        parser_append(parser, SqlConflict, statement->conflicts, statement->conflict_count, conflict);
    }
}

static void parse_update(Parser *parser, SqlStatement *statement)
{
    statement->target = parse_sources(parser);
    statement->set = parse_assignments(parser, "set");
    statement->from = parse_from(parser, "from");
    statement->where = parse_clause(parser, "where");
}

static void parse_delete(Parser *parser, SqlStatement *statement)
{
    bool targets_first = parser->mysql && !parser_at(parser, "from");
    if (!targets_first)
        parser_expect(parser, "from");
    statement->target = parse_sources(parser);
    statement->from = parse_from(parser, targets_first ? "from" : "using");
    statement->where = parse_clause(parser, "where");
}

static void parse_returning(Parser *parser, SqlStatement *statement)
{
    const char *start = parser->token.start;
    if (parser_accept(parser, "returning"))
        statement->returning = parse_results(parser);
    statement->returning.span = parser_span(parser, start);
}

static void parse_write_ending(Parser *parser, SqlStatement *statement)
{
    if (parser->dialect == SQL_SQLITE)
        parse_returning(parser, statement);
    statement->order = parse_by(parser, "order");
    statement->limit = parse_limit(parser);
    if (parser->dialect != SQL_SQLITE)
        parse_returning(parser, statement);
}

SqlStatement *parse_statement(Parser *parser)
{
    static const struct {
        const char *verbs;
        SqlStatementKind kind;
        void (*parse)(Parser *, SqlStatement *);
    } writes[] = {{"insert replace", SQL_STATEMENT_INSERT, parse_insert},
                  {"update", SQL_STATEMENT_UPDATE, parse_update},
                  {"delete", SQL_STATEMENT_DELETE, parse_delete}};
    const char *start = parser->token.start;
    SqlStatement *statement = arena_new(parser->arena, SqlStatement, 1);
    SqlWith with = parse_with(parser);
    for (size_t i = 0; i < G_N_ELEMENTS(writes) && statement->kind == SQL_STATEMENT_SELECT; i++) {
        if (parser_at(parser, writes[i].verbs)) {
            statement->kind = writes[i].kind;
            statement->with = with;
            parse_verb(parser, statement);
            writes[i].parse(parser, statement);
            parse_write_ending(parser, statement);
        }
    }
    if (statement->kind == SQL_STATEMENT_SELECT) {
        if (!parser_at(parser, "select values ("))
            parser_fail_expecting(parser, "SELECT, INSERT, UPDATE or DELETE");
        statement->select = parse_select_after(parser, start, with);
    }
    statement->span = parser_span(parser, start);
    return statement;
}
