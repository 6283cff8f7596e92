/* Each constraint that a write can break, as a query that has rows or has none. */
#include "explore/statement.h"

#include "inputs/rows_query.h"

/* The ends of their SQLSTATEs, which start with 23. */
enum { ANY_KIND = 0, FOREIGN_KEY = 503, DUPLICATE = 505, CHECK = 514 };

typedef struct {
    const Aux *aux;
    const Query *query;
    const Statement *write;
    const DbSource *target;
    SqlRewrite *rewrite;
    GPtrArray *conditions;
    uint32_t kind;
} Refuser;

static void add_refusal(const Refuser *refuser, const char *select, uint32_t kind, bool if_rows)
{
    if (refuser->kind != ANY_KIND && refuser->kind != kind)
        return;
    Arena *arena = refuser->aux->arena;
    Statement *statement = select ? statement_variant(refuser->aux, refuser->write, select) : NULL;
    if (!statement)
        return;
    Query *query = arena_new(arena, Query, 1);
    Term *term = arena_copy(arena, refuser->query->term, sizeof *term);
    term->query = query;
    term->hash = random_at(term->hash, g_str_hash(select));
    *query = (Query){.term = term, .statements = arena_list(arena)};
    g_ptr_array_add(query->statements, statement);
    Condition condition = {term_new((Term){TRACE_HAS_ROW, 1, term, .query = query}, arena), .holds = if_rows};
    g_ptr_array_add(refuser->conditions, arena_copy(arena, &condition, sizeof condition));
}

/* NULL unless the write gives the column a value that does not depend on the row. */
static const char *stored_text(const Refuser *refuser, int column)
{
    const SqlExpr *value =
        column < 0 ? NULL : statement_stored(refuser->write, &refuser->target->table->columns[column]);
    bool is_given = value && (value->kind == SQL_EXPR_PARAMETER ||
                              (value->kind == SQL_EXPR_LITERAL && value->value.kind != SQL_NULL));
    return is_given ? sql_rewrite_operand(refuser->rewrite, value) : NULL;
}

/* The rows of `table` whose `columns` equal what the write stores in `stored`. */
static const char *lookup(const Refuser *refuser, const DbTable *table, const int *columns, const int *stored,
                          size_t count)
{
    g_autoptr(GString) where = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const char *value = stored_text(refuser, stored[i]);
        if (!value)
            return NULL;
        append_part(where, " AND ", "%s = %s", ask_name(refuser->aux, table->columns[columns[i]].name),
                    value);
    }
    return arena_printf(refuser->aux->arena, "SELECT 1 FROM %s WHERE %s", table->sql_name, where->str);
}

/* NULL if the write stores none of the check's columns. */
static const char *broken_check(const Refuser *refuser, const DbCheck *check)
{
    const Aux *aux = refuser->aux;
    bool inserts = refuser->write->tree->kind == SQL_STATEMENT_INSERT, touches = false;
    g_autoptr(GString) out = g_string_new("NOT (");
    SqlLexer lexer = sql_lexer(aux->schema->dialect, check->text, strlen(check->text));
    const char *copied = check->text;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        bool is_name = sql_token_is_name(token) && !sql_token_is(sql_peek(&lexer), "(");
        const DbColumn *column =
            is_name ? db_table_find(refuser->target->table,
                                    sql_token_text(aux->schema->dialect, token, aux->arena), NULL)
                    : NULL;
        const SqlExpr *value = column ? statement_stored(refuser->write, column) : NULL;
        if (!value && !(column && inserts))
            continue;
        touches |= value && (!inserts || value->kind != SQL_EXPR_LITERAL);
        g_string_append_printf(out, "%.*s%s", (int)(token.start - copied), copied,
                               value ? sql_rewrite_operand(refuser->rewrite, value) : "NULL");
        copied = token.start + token.length;
    }
    g_string_append_printf(out, "%s)", copied);
    return !touches  ? NULL
           : inserts ? arena_printf(aux->arena, "SELECT 1 WHERE %s", out->str)
                     : rows_query(aux, refuser->write->tree, "1", out->str);
}

static void add_stored_refusals(const Refuser *refuser, bool is_silent)
{
    const DbTable *table = refuser->target->table;
    const SqlStatement *tree = refuser->write->tree;
    bool has_conflict_rule = tree->conflict_count || table->hides_conflicts ||
                             memchr(tree->verb.start, ' ', tree->verb.length) ||
                             g_ascii_tolower(*tree->verb.start) == 'r';
    FOR_EACH(const DbKey, key, table->keys) {
        int *columns = arena_new(refuser->aux->arena, int, key->part_count);
        for (size_t i = 0; i < key->part_count; i++)
            columns[i] = key->parts[i].column;
        if ((is_silent || !has_conflict_rule) && !key->exclusion && !key->where_text)
            add_refusal(refuser, lookup(refuser, table, columns, columns, key->part_count), DUPLICATE, true);
    }
    FOR_EACH(const DbCheck, check, table->checks)
        add_refusal(refuser, broken_check(refuser, check), CHECK, true);
    FOR_EACH(const DbForeignKey, link, table->foreign_keys)
        if (link->parent && !link->mismatched)
            add_refusal(
                refuser,
                lookup(refuser, link->parent, link->parent_columns.at, link->columns.at, link->columns.count),
                FOREIGN_KEY, false);
}

static void add_child_refusal(const Refuser *refuser, const DbTable *child, const DbForeignKey *link)
{
    const Aux *aux = refuser->aux;
    g_autoptr(GString) where = g_string_new(NULL);
    for (size_t i = 0; i < link->columns.count; i++)
        append_part(where, " AND ", "dbassay_child.%s = %s.%s",
                    ask_name(aux, child->columns[link->columns.at[i]].name),
                    ask_name(aux, refuser->target->name),
                    ask_name(aux, link->parent->columns[link->parent_columns.at[i]].name));
    const char *exists = arena_printf(aux->arena, "EXISTS (SELECT 1 FROM %s AS dbassay_child WHERE %s)",
                                      child->sql_name, where->str);
    add_refusal(refuser, rows_query(aux, refuser->write->tree, "1", exists), FOREIGN_KEY, true);
}

void query_refusals(const Aux *aux, Query *query, const Term *test, GPtrArray *conditions)
{
    bool is_silent = test->op != TRACE_ACCEPTED;
    query_statement(aux, query);
    FOR_EACH(const Statement, write, query->statements) {
        const SqlStatement *tree = write->tree;
        Refuser refuser = {aux,
                           query,
                           write,
                           statement_target(write),
                           sql_rewrite_new(aux->schema->dialect, tree, aux->arena),
                           conditions,
                           is_silent ? ANY_KIND : test->x};
        if (!refuser.target)
            continue;
        if (tree->kind == SQL_STATEMENT_UPDATE || (tree->select && tree->select->queries->rows.count))
            add_stored_refusals(&refuser, is_silent);
        FOR_EACH(const DbTable, child, aux->schema->tables)
            FOR_EACH(const DbForeignKey, link, child->foreign_keys)
                if (tree->kind == SQL_STATEMENT_DELETE && link->parent == refuser.target->table &&
                    !link->cascades && !link->mismatched)
                    add_child_refusal(&refuser, child, link);
    }
}
