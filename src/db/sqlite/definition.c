#include "db/sqlite/definition.h"

#include "sql/format.h"
#include "sql/lexer.h"

/* Steps through one level of a statement, taking a parenthesised group as a single token. */
typedef struct {
    SqlLexer lexer;
    SqlToken token, previous; /* of a group, its "(" */
    SqlLexer inside;          /* of a group, what is between the parentheses */
} Cursor;

static Cursor cursor_over(const char *sql)
{
    return (Cursor){.lexer = sql_lexer(SQL_SQLITE, sql, strlen(sql))};
}

static bool at(const Cursor *cursor, const char *text)
{
    return sql_token_is(cursor->token, text);
}

static bool after(const Cursor *cursor, const char *text)
{
    return sql_token_is(cursor->previous, text);
}

static bool step(Cursor *cursor)
{
    cursor->previous = cursor->token;
    cursor->token = sql_lex(&cursor->lexer);
    cursor->inside = cursor->lexer;
    cursor->inside.end = cursor->lexer.at;
    for (int depth = at(cursor, "("); depth > 0;) {
        cursor->inside.end = cursor->lexer.at;
        SqlToken token = sql_lex(&cursor->lexer);
        depth += sql_token_is(token, "(") - (sql_token_is(token, ")") || token.kind == SQL_TOKEN_END);
    }
    return cursor->token.kind != SQL_TOKEN_END;
}

static bool step_to(Cursor *cursor, const char *text)
{
    while (step(cursor))
        if (at(cursor, text))
            return true;
    return false;
}

/* What a lexer has left, from its first token to its last, so without a comment at either end. */
static const char *remaining_text(SqlLexer lexer, Arena *arena)
{
    SqlToken first = sql_lex(&lexer);
    if (first.kind == SQL_TOKEN_END)
        return "";
    const char *end = lexer.at;
    while (sql_lex(&lexer).kind != SQL_TOKEN_END)
        end = lexer.at;
    return arena_strndup(arena, first.start, (size_t)(end - first.start));
}

static const char *step_to_name(Cursor *cursor, Arena *arena)
{
    return step(cursor) ? sql_token_text(SQL_SQLITE, cursor->token, arena) : NULL;
}

/* The text on one line, for messages. */
static const char *describe_check(const char *text, Arena *arena)
{
    g_autoptr(GString) name = g_string_new("CHECK (");
    SqlLexer lexer = sql_lexer(SQL_SQLITE, text, strlen(text));
    const char *end = text;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END; end = lexer.at) {
        if (token.start != end)
            g_string_append_c(name, ' ');
        g_string_append_len(name, token.start, (gssize)token.length);
    }
    return arena_printf(arena, "%s)", name->str);
}

static void add_check(TableDefinition *table, const char *name, const Cursor *group, Arena *arena)
{
    DbCheck *check = arena_new(arena, DbCheck, 1);
    check->text = remaining_text(group->inside, arena);
    check->name = name ? name : describe_check(check->text, arena);
    g_ptr_array_add(table->checks, check);
}

/* Reads a column or a table constraint, to the next comma. The words that it looks for are reserved, or
 * follow one that is, so they cannot be names. */
static bool read_item(Cursor *cursor, TableDefinition *table, ColumnDefinition *column, Arena *arena)
{
    const char *name = NULL;
    while (step(cursor) && !at(cursor, ",")) {
        if (at(cursor, "constraint")) {
            name = step_to_name(cursor, arena);
        } else if (at(cursor, "collate")) {
            column->collation = step_to_name(cursor, arena);
        } else if (after(cursor, "as") && at(cursor, "(")) {
            column->generated = remaining_text(cursor->inside, arena);
        } else if (after(cursor, "check") && at(cursor, "(")) {
            add_check(table, g_steal_pointer(&name), cursor, arena);
        } else if (at(cursor, "references")) {
            ReferenceDefinition reference = {.name = g_steal_pointer(&name)};
            g_ptr_array_add(table->references, arena_copy(arena, &reference, sizeof reference));
        } else if (at(cursor, "deferrable") && table->references->len) {
            ReferenceDefinition *last = table->references->pdata[table->references->len - 1];
            last->deferrable = !after(cursor, "not");
        } else if (after(cursor, "on") && at(cursor, "conflict") && step(cursor)) {
            table->conflict_ignores |= at(cursor, "ignore");
            table->conflict_destroys |= at(cursor, "replace") || at(cursor, "rollback");
        } else if (at(cursor, "primary") || at(cursor, "unique") || at(cursor, "null") ||
                   at(cursor, "default")) {
            name = NULL; /* it was this constraint's */
        }
    }
    return at(cursor, ",");
}

TableDefinition sqlite_read_table(const char *sql, size_t column_count, Arena *arena)
{
    /* The columns come first. One more entry takes whatever the table's constraints would set. */
    TableDefinition table = {.columns = arena_new(arena, ColumnDefinition, column_count + 1),
                             .checks = arena_list(arena),
                             .references = arena_list(arena)};
    Cursor statement = cursor_over(sql);
    step_to(&statement, "(");
    Cursor items = {.lexer = statement.inside};
    size_t item = 0;
    while (read_item(&items, &table, &table.columns[item], arena))
        item += item < column_count;
    return table;
}

static bool starts_clause(const Cursor *cursor)
{
    if (at(cursor, "not"))
        return sql_token_is(sql_peek(&cursor->lexer), "null");
    if (at(cursor, "null") || at(cursor, "default"))
        return !sql_token_in(cursor->previous, "not set default");
    return sql_token_in(cursor->token,
                        ", constraint primary unique check foreign references collate generated as");
}

static void read_constraint_part(const Cursor *cursor, WrittenConstraint *open, Arena *arena)
{
    if (after(cursor, "references"))
        open->text = sql_token_text(SQL_SQLITE, cursor->token, arena);
    else if (after(cursor, "check"))
        open->text = remaining_text(cursor->inside, arena);
    else if (at(cursor, "(") && sql_token_in(cursor->previous, "key unique"))
        for (Cursor list = {.lexer = cursor->inside}; step(&list); step_to(&list, ","))
            g_ptr_array_add(open->columns, sql_token_text(SQL_SQLITE, list.token, arena));
}

WrittenTable sqlite_list_constraints(const char *sql, Arena *arena)
{
    WrittenTable table = {arena_list(arena), arena_list(arena)};
    Cursor statement = cursor_over(sql);
    step_to(&statement, "(");
    WrittenConstraint *open = NULL;
    for (Cursor cursor = {.lexer = statement.inside}; step(&cursor);) {
        bool awaits_parent = open && open->kind == DB_FOREIGN_KEY && !open->text;
        if (!starts_clause(&cursor) || awaits_parent) {
            if (open)
                read_constraint_part(&cursor, open, arena);
            continue;
        }
        if (open)
            open->end = cursor.token.start;
        if (at(&cursor, ","))
            g_ptr_array_add(table.item_ends, (void *)cursor.token.start);
        open = NULL;
        if (!sql_token_in(cursor.token, "not check primary unique foreign references"))
            continue;
        DbConstraintKind kind = at(&cursor, "not")                             ? DB_NOT_NULL
                                : at(&cursor, "check")                         ? DB_CHECK
                                : sql_token_in(cursor.token, "primary unique") ? DB_UNIQUE
                                                                               : DB_FOREIGN_KEY;
        open = arena_new(arena, WrittenConstraint, 1);
        *open = (WrittenConstraint){
            kind, cursor.token.start, statement.inside.end, table.item_ends->len, arena_list(arena), NULL};
        g_ptr_array_add(table.constraints, open);
    }
    g_ptr_array_add(table.item_ends, (void *)statement.inside.end);
    return table;
}

static bool read_index_part(Cursor *cursor, GPtrArray *parts, Arena *arena)
{
    SqlLexer part = cursor->lexer;
    part.end = part.at;
    while (step(cursor) && !at(cursor, ",")) {
        Cursor ahead = *cursor;
        bool last = !step(&ahead) || at(&ahead, ",");
        if (at(cursor, "collate"))
            step(cursor);
        else if (!last || !(at(cursor, "asc") || at(cursor, "desc")))
            part.end = cursor->lexer.at;
    }
    g_ptr_array_add(parts, (void *)remaining_text(part, arena));
    return at(cursor, ",");
}

IndexDefinition sqlite_read_index(const char *sql, Arena *arena)
{
    IndexDefinition index = {.parts = arena_list(arena)};
    Cursor statement = cursor_over(sql);
    step_to(&statement, "(");
    Cursor parts = {.lexer = statement.inside};
    while (read_index_part(&parts, index.parts, arena))
        continue;
    if (step_to(&statement, "where"))
        index.where = remaining_text(statement.lexer, arena);
    return index;
}

DbTrigger sqlite_read_trigger(const char *sql, Arena *arena)
{
    DbTrigger trigger = {.body = ""};
    Cursor cursor = cursor_over(sql);
    while (!trigger.events && step(&cursor))
        trigger.events = at(&cursor, "insert")   ? DB_ON_INSERT
                         : at(&cursor, "update") ? DB_ON_UPDATE
                         : at(&cursor, "delete") ? DB_ON_DELETE
                                                 : 0;
    step_to(&cursor, "on");
    SqlLexer when = {0};
    /* BEGIN is not reserved: it may name the table or a column. */
    while (step(&cursor) && (!at(&cursor, "begin") || after(&cursor, "on") || after(&cursor, ".")))
        if (at(&cursor, "when") && !when.at)
            when = cursor.lexer;
    if (cursor.token.kind == SQL_TOKEN_END)
        return trigger;
    trigger.body = arena_strdup(arena, cursor.token.start);
    if (when.at) {
        when.end = cursor.token.start;
        trigger.when = remaining_text(when, arena);
    }
    return trigger;
}

const char *sqlite_read_view(const char *sql, Arena *arena)
{
    Cursor cursor = cursor_over(sql);
    step_to(&cursor, "as");
    return remaining_text(cursor.lexer, arena);
}

const char *sqlite_read_default(const char *text, Arena *arena)
{
    static const char *const keywords[] = {"true", "false", "current_date", "current_time",
                                           "current_timestamp"};
    Cursor cursor = cursor_over(text);
    step(&cursor);
    bool named = sql_token_is_name(cursor.token);
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        named &= !at(&cursor, keywords[i]);
    if (!named || step(&cursor))
        return arena_strdup(arena, text);
    if (after(&cursor, "null"))
        return NULL;
    g_autoptr(GString) literal = g_string_new(NULL);
    SqlValue value = sql_text(sql_token_text(SQL_SQLITE, cursor.previous, arena));
    sql_append_literal(literal, SQL_SQLITE, &value);
    return arena_strdup(arena, literal->str);
}

const char *sqlite_soften_trigger(const char *sql, bool *softened, Arena *arena)
{
    g_autoptr(GString) twin = g_string_new("CREATE TEMP");
    SqlLexer lexer = sql_lexer(SQL_SQLITE, sql, strlen(sql));
    SqlToken before[2] = {sql_lex(&lexer)};
    const char *copied = lexer.at;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        bool action = sql_token_is(before[1], "raise") ||
                      (sql_token_is(before[0], "or") &&
                       (sql_token_is(before[1], "insert") || sql_token_is(before[1], "update")));
        if (action && sql_token_is(token, "rollback")) {
            g_string_append_len(twin, copied, token.start - copied);
            g_string_append(twin, "ABORT");
            copied = lexer.at;
            *softened = true;
        }
        before[1] = before[0];
        before[0] = token;
    }
    return arena_printf(arena, "%s%s", twin->str, copied);
}
