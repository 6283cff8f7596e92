/* What a query gives, as SQL: its cells, its totals, and the effect of the run's own writes on it. */
#include "explore/question_parts.h"

#include "inputs/rows_query.h"

enum { MOST_GUARDS = 6 };

View *view_of(Builder *builder, Query *query)
{
    FOR_EACH(View, view, builder->views)
        if (view->query == query)
            return view;
    const Statement *statement = query_statement(builder->aux, query);
    if (!statement)
        return NULL;
    View *view = arena_new(builder->arena, View, 1);
    *view = (View){query, statement->rows, PRINT("query%u", builder->views->len + 1),
                   .totals = arena_list(builder->arena)};
    g_ptr_array_add(builder->views, view);
    return view;
}

static SqlRewrite *bound_rewrite(Builder *builder, const Statement *statement)
{
    SqlRewrite *rewrite = sql_rewrite_new(builder->aux->schema->dialect, statement->tree, builder->arena);
    const SqlParameters *parameters = statement->resolved->parameters;
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->items[i].uses->len)
            sql_rewrite_bind(rewrite, (int)i, write_hole(builder, statement, i));
    return rewrite;
}

bool is_written(const Statement *statement, const DbTable *table, SqlStatementKind kind)
{
    FOR_EACH(const Statement, write, statement->writes)
        if (write->tree->kind == kind && statement_target(write)->table == table)
            return true;
    return false;
}

typedef struct {
    const Statement *write;
    SqlRewrite *rewrite;
    const char *const *columns;
} RowNames;

static bool name_column(const SqlExpr *expr, void *data)
{
    const RowNames *names = data;
    const DbField *field = db_resolved_field(names->write->resolved, expr);
    if (expr->kind == SQL_EXPR_COLUMN && field->column && field->source == statement_target(names->write))
        sql_rewrite_replace_expr(names->rewrite, expr, names->columns[field->column->index]);
    return true;
}

/* An expression of an UPDATE or a DELETE, for the row whose columns are those. */
static const char *write_for_row(Builder *builder, const Statement *write, const SqlExpr *expr,
                                 const char *const *columns)
{
    if (!expr)
        return "1 = 1";
    RowNames names = {write, sql_rewrite_new(builder->aux->schema->dialect, write->tree, builder->arena),
                      columns};
    const SqlParameters *parameters = write->resolved->parameters;
    FOR_EACH(const SqlExpr, use, parameters->uses) {
        int index = sql_parameter_index(parameters, use);
        if (sql_span_contains(sql_expr_span(expr), sql_expr_span(use)))
            sql_rewrite_bind(names.rewrite, index, write_hole(builder, write, (size_t)index));
    }
    sql_expr_walk(expr, name_column, &names);
    return sql_rewrite_operand(names.rewrite, expr);
}

static const char *updated_column(Builder *builder, const Statement *write, const DbColumn *column,
                                  const char *const *columns)
{
    const SqlExpr *value = statement_stored(write, column);
    return !value ? columns[column->index]
                  : PRINT("CASE WHEN %s THEN %s ELSE %s END",
                          write_for_row(builder, write, write->tree->where.expr, columns),
                          write_for_row(builder, write, value, columns), columns[column->index]);
}

static const char *inserted_row(Builder *builder, const Statement *write, const DbTable *table)
{
    SqlRewrite *rewrite = bound_rewrite(builder, write);
    g_autoptr(GString) row = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        const SqlExpr *value = statement_stored(write, column);
        if (!value && column->serial)
            append_part(row, ", ", "(SELECT coalesce(max(%s), 0) + 1 FROM %s)",
                        ask_name(builder->aux, column->name), table->sql_name);
        else
            append_part(row, ", ", "%s",
                        value                  ? sql_rewrite_operand(rewrite, value)
                        : column->default_text ? column->default_text
                                               : "NULL");
    }
    return PRINT(" UNION ALL SELECT %s", row->str);
}

/* `rows` after one write. */
static const char *written_rows(Builder *builder, const Statement *write, const DbTable *table,
                                const char *rows)
{
    const SqlStatement *tree = write->tree;
    const char **columns = arena_new(builder->arena, const char *, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = PRINT("written.%s", ask_name(builder->aux, table->columns[i].name));
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++)
        append_part(list, ", ", "%s AS %s",
                    tree->kind == SQL_STATEMENT_UPDATE
                        ? updated_column(builder, write, &table->columns[i], columns)
                        : columns[i],
                    ask_name(builder->aux, table->columns[i].name));
    const char *more =
        tree->kind == SQL_STATEMENT_DELETE
            ? PRINT(" WHERE (%s) IS NOT TRUE", write_for_row(builder, write, tree->where.expr, columns))
        : tree->select && tree->select->queries->rows.count ? inserted_row(builder, write, table)
                                                            : "";
    return PRINT("(SELECT %s FROM %s AS written%s)", list->str, rows, more);
}

/* A table's rows that have the keys which its query asks for. An engine cannot see that far through the
 * writes. */
static const char *narrowed_rows(Builder *builder, const Statement *statement, const DbSource *source,
                                 const SqlRewrite *rewrite)
{
    SqlExpr *const *tests = source->query && !source->optional ? &source->query->where.expr : NULL;
    size_t count = !tests || !*tests ? 0 : (*tests)->kind == SQL_EXPR_AND ? (*tests)->arg_count : 1;
    tests = count > 1 ? (*tests)->args : tests;
    g_autoptr(GString) where = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (tests[i]->kind != SQL_EXPR_COMPARE || tests[i]->op != SQL_OP_EQ ||
            tests[i]->args[1]->kind != SQL_EXPR_PARAMETER)
            continue;
        const DbField *field = db_resolved_field(statement->resolved, tests[i]->args[0]);
        bool stays = field->source == source && field->column;
        FOR_EACH(const Statement, write, statement->writes)
            stays = stays &&
                    !(write->tree->kind == SQL_STATEMENT_UPDATE && statement_stored(write, field->column));
        if (stays)
            append_part(where, " AND ", "%s = %s", ask_name(builder->aux, field->column->name),
                        sql_rewrite_operand(rewrite, tests[i]->args[1]));
    }
    return where->len ? PRINT("(SELECT * FROM %s WHERE %s)", source->table->sql_name, where->str)
                      : source->table->sql_name;
}

const char *write_select(Builder *builder, const Statement *statement)
{
    SqlRewrite *rewrite = bound_rewrite(builder, statement);
    FOR_EACH(const DbSource, source, statement->resolved->sources) {
        const char *rows = NULL;
        FOR_EACH(const Statement, write, statement->writes)
            if (statement_target(write)->table == source->table)
                rows = written_rows(builder, write, source->table,
                                    rows ? rows : narrowed_rows(builder, statement, source, rewrite));
        if (rows)
            sql_rewrite_replace(rewrite, source->syntax->span,
                                PRINT("%s AS %s", rows, ask_name(builder->aux, source->name)));
    }
    const SqlParameters *parameters = statement->resolved->parameters;
    for (size_t i = 0; builder->phase == PHASE_WRITE && i < parameters->count; i++) {
        const Term *hole = statement->holes->pdata[i];
        if (statement->resolved->parameter_fields[i].column &&
            (hole->from_rows || hole->inputs & builder->free_inputs))
            g_ptr_array_add(builder->question.lookups, &statement->resolved->parameter_fields[i]);
    }
    return sql_rewrite_statement(rewrite);
}

static const char *write_result(Builder *builder, const Statement *statement, const char *columns,
                                const char *rest)
{
    return PRINT("(%s SELECT %s FROM dbassay_result%s)",
                 result_table(builder->aux, write_select(builder, statement), statement->resolved), columns,
                 rest);
}

static const DbField *result_field(const Statement *statement, uint32_t column)
{
    const DbField *field = statement->resolved->results->pdata[column];
    return field->source || !field->expr ? field : db_resolved_field(statement->resolved, field->expr);
}

/* The hole in `WHERE column = hole`, if that is the whole clause; else NULL. */
static const Term *sole_key(const Statement *statement, const SqlExpr *where, const DbField **field)
{
    if (!where || where->kind != SQL_EXPR_COMPARE || where->op != SQL_OP_EQ)
        return NULL;
    int index = sql_parameter_index(statement->resolved->parameters, where->args[1]);
    *field = db_resolved_field(statement->resolved, where->args[0]);
    return index >= 0 && (*field)->column ? statement->holes->pdata[index] : NULL;
}

/* Whether the query reads back the very rows that the write changed. */
static bool always_hits(const View *view, const Statement *write, const DbSource *source)
{
    const DbField *written = NULL, *read = NULL;
    const Term *written_key = sole_key(write, write->tree->where.expr, &written);
    const Term *read_key =
        sole_key(view->statement, view->statement->tree->select->queries->where.expr, &read);
    return written_key && read_key && written_key->hash == read_key->hash &&
           written->column == read->column && read->source == source;
}

/* A cell of the joined row, after the updates. */
static const char *write_row_cell(Builder *builder, const View *view, uint32_t column)
{
    const DbField *field = result_field(view->statement, column);
    guint source = 0;
    if (!field->column || !g_ptr_array_find(view->statement->resolved->sources, field->source, &source) ||
        !view->first_columns[source])
        return PRINT("%s.c%u", view->alias, column + 1);
    size_t count = field->table->column_count;
    const char **columns = arena_new(builder->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = PRINT("%s.c%zu", view->alias, view->first_columns[source] + i + 1);
    FOR_EACH(const Statement, write, view->statement->writes) {
        if (statement_target(write)->table != field->table)
            continue;
        const char *const *before = arena_copy(builder->arena, columns, count * sizeof *columns);
        for (size_t i = 0; i < count; i++)
            columns[i] =
                statement_stored(write, &field->table->columns[i]) && always_hits(view, write, field->source)
                    ? write_for_row(builder, write, statement_stored(write, &field->table->columns[i]),
                                    before)
                    : updated_column(builder, write, &field->table->columns[i], before);
    }
    return columns[field->column->index];
}

/* Whether the query runs anew for each row of a total that is being written. */
static bool is_inner(const Builder *builder, const Query *query)
{
    for (const Scope *scope = builder->scope; scope; scope = scope->outer)
        if (query->term->within.query == scope->query)
            return true;
    return false;
}

/* NULL if subqueries must serve. */
static View *use_view(Builder *builder, Query *query)
{
    if (is_inner(builder, query))
        return NULL;
    for (const Scope *scope = builder->scope; scope; scope = scope->outer)
        if (scope->view)
            scope->view->has_open_totals = true;
    return view_of(builder, query);
}

static const char *write_aggregate(Builder *builder, View *view, const Statement *statement,
                                   const char *aggregate, const char *alias)
{
    if (view)
        view->has_totals = true;
    if (!view || view->kind != VIEW_GROUPS)
        return write_result(builder, statement, aggregate, PRINT(" AS %s", alias));
    guint at = view->totals->len;
    if (!g_ptr_array_find_with_equal_func(view->totals, aggregate, g_str_equal, &at))
        g_ptr_array_add(view->totals, (void *)aggregate);
    return PRINT("%s.t%u", view->alias, at + 1);
}

static const char *write_cell(Builder *builder, View *view, const Statement *statement, const Term *cell)
{
    bool is_summary = statement_is_summary(statement);
    if (view && is_summary)
        view->has_totals = true;
    if (view && !is_summary && !view->reads_cells) {
        view->reads_cells = true;
        view->row = cell->x;
    }
    if (view && view->kind == VIEW_GROUPS)
        return PRINT("%s.c%u", view->alias, cell->y + 1);
    if (view && view->kind == VIEW_ROW && cell->x == view->row)
        return write_row_cell(builder, view, cell->y);
    const DbField *field = result_field(statement, cell->y);
    if (view)
        view->reads_computed |= !field->column || !field->source || !field->source->table;
    if (is_summary && statement->resolved->results->len == 1)
        return PRINT("(%s)", write_select(builder, statement));
    return write_result(builder, statement, PRINT("c%u", cell->y + 1), PRINT(" LIMIT 1 OFFSET %u", cell->x));
}

static const char *write_as_seen(Builder *builder, const Term *fact, bool is_empty)
{
    if (fact->op == TRACE_HAS_ROW)
        return fact->value && !is_empty ? "(1 = 1)" : "(1 = 0)";
    if (fact->op == TRACE_IS_NULL)
        return fact->value || is_empty ? "NULL" : "0";
    SqlValue value = is_empty ? sql_int(0) : term_value(fact, builder->arena), number;
    if (value.kind == SQL_TEXT && value.length &&
        sql_scan_number(value.bytes, value.length, &number) == value.length)
        value = number;
    return ask_literal(builder->aux, &value);
}

const char *write_fact(Builder *builder, const Term *fact)
{
    const Statement *statement = query_statement(builder->aux, fact->query);
    bool is_cell = fact->op == TRACE_CELL || fact->op == TRACE_IS_NULL;
    if (!statement || builder->phase == PHASE_SUPPOSING ||
        (is_cell && fact->y >= statement->rows->resolved->results->len)) {
        builder->question.is_unreadable |= !statement;
        return write_as_seen(builder, fact,
                             builder->phase == PHASE_SUPPOSING && fact->query == builder->emptied);
    }
    statement = statement->rows;
    for (const Scope *scope = builder->scope; scope; scope = scope->outer)
        if (scope->query == fact->query && fact->op != TRACE_ROWS)
            return is_cell ? PRINT("%s.c%u", scope->alias, fact->y + 1) : "(1 = 1)";
    if (fact->op == TRACE_HAS_ROW && statement_is_summary(statement))
        return fact->x ? "(1 = 0)" : "(1 = 1)";
    View *view = use_view(builder, fact->query);
    if (is_cell)
        return write_cell(builder, view, statement, fact);
    if (fact->op == TRACE_HAS_ROW && fact->x == 0)
        return view && view->kind >= VIEW_ROW && view->is_exact
                   ? "(1 = 1)"
                   : PRINT("EXISTS (%s)", write_select(builder, statement));
    const char *count = write_aggregate(builder, view, statement, "count(*)", "counted");
    return fact->op == TRACE_ROWS ? count : PRINT("(%s > %u)", count, fact->x);
}

/* The conditions within one pass of the loop that led to this addition. */
static bool guards_addition(const Term *branch, const Term *addition)
{
    return branch && branch->within.query == addition->within.query &&
           branch->within.row == addition->within.row;
}

static const char *write_guard(Builder *builder, const Term *addition)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (const Term *branch = addition->c; guards_addition(branch, addition); branch = branch->b) {
        const Term *fact = condition_of(branch->c, true).term;
        if (!term_find(fact, TRACE_ACCUMULATE) &&
            !(fact->op == TRACE_HAS_ROW && fact->query == addition->within.query))
            append_part(all, " AND ", "%s", write_condition(builder, branch->c, true));
    }
    return all->len ? arena_strdup(builder->arena, all->str) : "1 = 1";
}

/* One addition for each place and each way to it. Gives what they were added to. */
static const Term *find_additions(const Term *total, GPtrArray *additions)
{
    g_autoptr(GHashTable) ways = g_hash_table_new(NULL, NULL);
    const Term *term = total;
    for (; term->op == TRACE_ACCUMULATE && term->within.query == total->within.query; term = term->a) {
        uint64_t way = (uintptr_t)term->site;
        for (const Term *branch = term->c; guards_addition(branch, term); branch = branch->b)
            way = random_at(random_at(way, (uintptr_t)branch->site), (uint64_t)branch->value);
        if (g_hash_table_add(ways, GSIZE_TO_POINTER(way)) && additions->len < MOST_GUARDS)
            g_ptr_array_add(additions, (void *)term);
    }
    return term;
}

const char *write_total(Builder *builder, const Term *total)
{
    g_autoptr(GPtrArray) additions = g_ptr_array_new();
    const Term *base = find_additions(total, additions);
    Query *query = total->within.query;
    const Statement *statement = query_statement(builder->aux, query);
    if (!statement || builder->phase == PHASE_SUPPOSING || (builder->scope && !is_inner(builder, query)))
        return write_as_seen(
            builder, builder->phase == PHASE_SUPPOSING && query == builder->emptied ? base : total, false);
    View *view = use_view(builder, query);
    Scope scope = {query, view ? PRINT("%s_rows", view->alias) : PRINT("inner%u", ++builder->aliases), view,
                   builder->scope};
    builder->scope = &scope;
    g_autoptr(GString) cases = g_string_new(NULL);
    for (guint i = 0; i < additions->len; i++) {
        const Term *first = additions->pdata[i];
        append_part(cases, " + ", "CASE WHEN %s", write_guard(builder, first));
        for (guint other = additions->len; --other > i;)
            if (((const Term *)additions->pdata[other])->site == first->site)
                append_part(cases, " OR ", "%s",
                            write_guard(builder, g_ptr_array_remove_index(additions, other)));
        g_string_append_printf(cases, " THEN %s%s ELSE 0 END", first->x == TRACE_ADD ? "" : "- ",
                               write_number(builder, first->b));
    }
    builder->scope = scope.outer;
    const char *sum = write_aggregate(builder, view, statement->rows,
                                      PRINT("coalesce(sum(%s), 0)", cases->str), scope.alias);
    /* Earlier passes of an outer loop stay as they were. */
    if (base->op == TRACE_ACCUMULATE && base->site == total->site)
        return PRINT("(%s + %s)", write_as_seen(builder, base, false), sum);
    return term_varies(base) || base->value ? PRINT("(%s + %s)", write_number(builder, base), sum) : sum;
}
