#include "rules/subject.h"

#include "db/trigger_reach.h"
#include "rules/classify.h"
#include "sql/trigger.h"

enum { BRIEF_LENGTH = 80 };

void expr_add_conjuncts(GPtrArray *conjuncts, const SqlExpr *expr)
{
    if (expr && expr->kind != SQL_EXPR_AND)
        g_ptr_array_add(conjuncts, (void *)expr);
    for (size_t i = 0; expr && expr->kind == SQL_EXPR_AND && i < expr->arg_count; i++)
        expr_add_conjuncts(conjuncts, expr->args[i]);
}

typedef struct {
    bool (*matches)(const SqlExpr *);
    bool deep;
    GPtrArray *found;
} Search;

static bool search_node(const SqlExpr *expr, void *data)
{
    Search *search = data;
    if (search->matches(expr))
        g_ptr_array_add(search->found, (void *)expr);
    if (!expr->select || search->deep)
        return true;
    for (size_t i = 0; i < expr->arg_count; i++)
        sql_expr_walk(expr->args[i], search_node, search);
    return false;
}

static GPtrArray *find_all(const SqlExpr *expr, bool (*matches)(const SqlExpr *), bool deep)
{
    Search search = {matches, deep, g_ptr_array_new()};
    sql_expr_walk(expr, search_node, &search);
    return search.found;
}

static bool is_column(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_COLUMN;
}

static bool is_subquery(const SqlExpr *expr)
{
    return expr->select != NULL;
}

static bool is_window(const SqlExpr *expr)
{
    return expr->detail && expr->detail->window;
}

GPtrArray *expr_columns(const SqlExpr *expr, bool deep)
{
    return find_all(expr, is_column, deep);
}

bool expr_has_aggregate(const SqlExpr *expr)
{
    g_autoptr(GPtrArray) found = find_all(expr, db_is_aggregate, false);
    return found->len > 0;
}

bool expr_has_window(const SqlExpr *expr)
{
    g_autoptr(GPtrArray) found = find_all(expr, is_window, false);
    return found->len > 0;
}

/* In what follows, `around` has only the fields that say where a block stands. */
static void add_select(Subject *subject, Block around, const SqlSelect *select);
static void add_statement(Subject *subject, Block around, const SqlStatement *statement);

static void add_subqueries(Subject *subject, const Block *block, const SqlExpr *expr)
{
    g_autoptr(GPtrArray) holders = find_all(expr, is_subquery, false);
    Block around = {.outer = block, .commons = block->commons, .recursive = block->recursive};
    for (guint i = 0, first; i < holders->len; i++) {
        if (g_ptr_array_find(holders, holders->pdata[i], &first) && first < i)
            continue; /* the arms of a simple CASE share their subject */
        around.holder = holders->pdata[i];
        add_select(subject, around, around.holder->select);
    }
}

static void add_sources(Subject *subject, Block *block, Block around, const SqlFrom *from)
{
    Block lateral = {.outer = block, .commons = block->commons, .recursive = block->recursive};
    for (size_t i = 0; from && i < from->count; i++) {
        const SqlSource *syntax = &from->sources[i];
        const DbSource *source = db_resolved_source(subject->resolved, syntax);
        if (source)
            g_ptr_array_add(block->sources, (void *)source);
        add_sources(subject, block, around, syntax->group);
        if (syntax->select)
            add_select(subject, syntax->lateral ? lateral : around, syntax->select);
        add_subqueries(subject, block, syntax->on.expr);
    }
}

static void add_block(Subject *subject, Block around, const SqlSelect *select, const SqlQuery *query,
                      const SqlFrom *target)
{
    Block *block = arena_copy(&subject->arena, &around, sizeof around);
    g_ptr_array_add(subject->blocks, block);
    block->number = (int)subject->blocks->len;
    block->select = select;
    block->query = query;
    block->target = target;
    block->sources = arena_list(&subject->arena);
    block->aggregated = query->group.count > 0 || expr_has_aggregate(query->having.expr);
    add_sources(subject, block, around, target);
    add_sources(subject, block, around, &query->from);
    add_subqueries(subject, block, query->where.expr);
    add_subqueries(subject, block, query->having.expr);
    for (size_t i = 0; i < query->results.count; i++) {
        block->aggregated |= expr_has_aggregate(query->results.items[i].expr);
        add_subqueries(subject, block, query->results.items[i].expr);
    }
}

static Block add_with(Subject *subject, Block around, const SqlWith *with)
{
    around.recursive |= with->recursive;
    for (size_t i = 0; i < with->count; i++) {
        GPtrArray *before = around.commons, *after = arena_list(&subject->arena);
        g_ptr_array_extend(after, before, NULL, NULL);
        g_ptr_array_add(after, &with->tables[i]);
        subject->nests_write |= with->tables[i].statement->kind != SQL_STATEMENT_SELECT;
        around.commons = with->recursive || subject->dialect == SQL_SQLITE ? after : before;
        add_statement(subject, around, with->tables[i].statement);
        around.commons = after;
    }
    return around;
}

static void add_select(Subject *subject, Block around, const SqlSelect *select)
{
    around = add_with(subject, around, &select->with);
    for (const SqlQuery *query = select->queries; query < select->queries + select->query_count; query++) {
        if (query->nested)
            add_select(subject, around, query->nested);
        else if (!query->rows.count)
            add_block(subject, around, select, query, NULL);
    }
}

static void add_statement(Subject *subject, Block around, const SqlStatement *statement)
{
    around = add_with(subject, around, &statement->with);
    if (statement->select)
        add_select(subject, around, statement->select);
    if (statement->kind != SQL_STATEMENT_UPDATE && statement->kind != SQL_STATEMENT_DELETE)
        return;
    SqlQuery *query = arena_new(&subject->arena, SqlQuery, 1);
    *query = (SqlQuery){.span = statement->span, .from = statement->from, .where = statement->where};
    query->results.count = statement->set.count;
    query->results.items = arena_new(&subject->arena, SqlItem, statement->set.count);
    for (size_t i = 0; i < statement->set.count; i++)
        query->results.items[i].expr = statement->set.items[i].value;
    bool repeats_target = sql_is_mysql_family(subject->dialect) && statement->from.count;
    add_block(subject, around, NULL, query, repeats_target ? NULL : &statement->target);
}

void subject_init(Subject *subject, SqlDialect dialect, const char *text)
{
    *subject = (Subject){.dialect = dialect, .shape = shape_of(dialect, text, strlen(text), NULL)};
    subject->blocks = arena_list(&subject->arena);
}

/* Whether the routines and views that a text uses, or those that they use, call a volatile function. */
static bool reaches_volatile(const DbSchema *schema, const char *text)
{
    if (g_hash_table_size(schema->routines) + g_hash_table_size(schema->views) == 0)
        return false;
    g_auto(Arena) arena = {0};
    GPtrArray *bodies = arena_list(&arena);
    g_ptr_array_add(bodies, (void *)text);
    FOR_EACH(const char, body, bodies) {
        if (shape_of(schema->dialect, body, strlen(body), NULL).is_volatile)
            return true;
        SqlTriggerFacts facts = sql_read_trigger(schema->dialect, NULL, body, &arena);
        db_add_sources(bodies, schema->routines, facts.called);
        db_add_sources(bodies, schema->views, facts.read);
    }
    return false;
}

bool subject_parse(Subject *subject, const DbSchema *schema, const char *text, GError **error)
{
    Arena *arena = &subject->arena;
    subject->statement = sql_parse_statement(subject->dialect, text, arena, error);
    if (!subject->statement)
        return false;
    if (!schema)
        schema = arena_own(arena, db_schema_new(subject->dialect), (GDestroyNotify)db_schema_free);
    subject->shape.is_volatile |= reaches_volatile(schema, text);
    subject->resolved = db_resolve(schema, subject->statement, arena);
    subject->rewrite = sql_rewrite_new(subject->dialect, subject->statement, arena);
    add_statement(subject, (Block){.commons = arena_list(arena)}, subject->statement);
    return true;
}

const char *subject_brief(Subject *subject, SqlSpan span)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (span.length)
        shape_normalise(subject->dialect, span.start, span.length, text);
    g_string_replace(text, sql_is_mysql_family(subject->dialect) ? "`" : "\"", "", 0);
    if (text->len <= BRIEF_LENGTH)
        return arena_strdup(&subject->arena, text->str);
    const char *end = g_utf8_find_prev_char(text->str, text->str + BRIEF_LENGTH - 2);
    return arena_printf(&subject->arena, "%.*s...", end ? (int)(end - text->str) : 0, text->str);
}

DerivedSql subject_derive(const Subject *subject, const char *text, Arena *arena)
{
    if (!subject->resolved->parameters->count)
        return (DerivedSql){.text = arena_strdup(arena, text)};
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int));
    text = sql_number_parameters(subject->dialect, text, order, arena);
    int *parameters = arena_new(arena, int, order->len);
    for (guint i = 0; i < order->len; i++)
        parameters[i] = g_array_index(order, int, i) + 1;
    return (DerivedSql){text, parameters, order->len};
}

const DbSource *block_source_of(const Subject *subject, const Block *block, const SqlExpr *column)
{
    const DbSource *resolved = subject_field(subject, column)->source;
    if (resolved || column->kind != SQL_EXPR_COLUMN)
        return resolved;
    if (!column->qualifier)
        return block->sources->len == 1 && !block->outer ? block->sources->pdata[0] : NULL;
    for (; block; block = block->outer)
        FOR_EACH(const DbSource, source, block->sources)
            if (source->name && g_ascii_strcasecmp(source->name, column->qualifier) == 0)
                return source;
    return NULL;
}

static const SqlExpr *aliased(const Block *block, const SqlExpr *expr)
{
    const SqlItemList *results = &block->query->results;
    for (size_t i = 0; expr->kind == SQL_EXPR_COLUMN && !expr->qualifier && i < results->count; i++)
        if (results->items[i].alias && g_ascii_strcasecmp(results->items[i].alias, expr->name) == 0)
            return results->items[i].expr;
    return expr;
}

const SqlExpr *block_group_key(const Subject *subject, const Block *block, const SqlExpr *expr)
{
    const SqlItemList *results = &block->query->results;
    if (expr->kind == SQL_EXPR_LITERAL && expr->value.kind == SQL_INT && expr->value.integer >= 1 &&
        (size_t)expr->value.integer <= results->count)
        return results->items[expr->value.integer - 1].expr;
    return subject_field(subject, expr)->source ? expr : aliased(block, expr);
}

const SqlExpr *block_having_name(const Subject *subject, const Block *block, const SqlExpr *expr)
{
    const DbField *field = subject_field(subject, expr);
    return field->source && !sql_is_mysql_family(subject->dialect) ? expr : aliased(block, expr);
}

typedef struct {
    const Subject *subject;
    SqlSpan within;
    bool found;
} Correlation;

static bool find_outer_column(const SqlExpr *expr, void *data)
{
    Correlation *correlation = data;
    if (expr->kind != SQL_EXPR_COLUMN)
        return !correlation->found;
    const DbField *field = subject_field(correlation->subject, expr);
    bool inside = !field->source && field->expr && field->column;
    FOR_EACH(const DbSource, source, correlation->subject->resolved->sources)
        if (field->source
                ? source == field->source
                : expr->qualifier && source->name && !g_ascii_strcasecmp(source->name, expr->qualifier))
            inside |= sql_span_contains(correlation->within, source->syntax->span);
    correlation->found |= !inside;
    return false;
}

bool block_is_correlated(const Subject *subject, const Block *block)
{
    if (!block->outer || !block->select)
        return false;
    Correlation correlation = {subject, block->select->span, false};
    sql_select_walk(block->select, find_outer_column, &correlation);
    return correlation.found;
}

SqlExpr *expr_pair(Arena *arena, SqlExprKind kind, const SqlExpr *left, const SqlExpr *right)
{
    const SqlExpr *operands[] = {left, right};
    SqlExpr pair = {
        .kind = kind, .op = SQL_OP_EQ, .args = arena_copy(arena, operands, sizeof operands), .arg_count = 2};
    return arena_copy(arena, &pair, sizeof pair);
}

static SqlExpr *made_up_column(Subject *subject, const DbSource *source, const char *name)
{
    SqlExpr *column = arena_new(&subject->arena, SqlExpr, 1);
    *column = (SqlExpr){.kind = SQL_EXPR_COLUMN, .qualifier = source->name, .name = name};
    const DbField *field = db_source_field(source, name);
    if (field)
        g_hash_table_insert(subject->resolved->fields, column, (void *)field);
    return column;
}

SqlExpr *subject_equate(Subject *subject, const DbSource *left, const DbSource *right, const char *name)
{
    return expr_pair(&subject->arena, SQL_EXPR_COMPARE, made_up_column(subject, left, name),
                     made_up_column(subject, right, name));
}

static const char *sources_text(Subject *subject, const SqlFrom *from)
{
    if (!from || !from->count)
        return "";
    const char *start = from->sources[0].span.start;
    return sql_rewrite_text(subject->rewrite,
                            (SqlSpan){start, (size_t)(from->span.start + from->span.length - start)});
}

const char *block_from_text(Subject *subject, const Block *block)
{
    const char *target = sources_text(subject, block->target),
               *from = sources_text(subject, &block->query->from);
    return arena_printf(&subject->arena, "%s%s%s", target, *target && *from ? ", " : "", from);
}

const char *block_with_text(Subject *subject, const Block *block)
{
    const char *text = "";
    FOR_EACH(const SqlCommonTable, common, block->commons)
        text = arena_printf(&subject->arena, "%s%s%s ", text,
                            *text              ? ", "
                            : block->recursive ? "WITH RECURSIVE "
                                               : "WITH ",
                            sql_rewrite_text(subject->rewrite, common->span));
    return text;
}
