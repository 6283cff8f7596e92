/* Chooses how each query is joined in, and solves the joins' equations for the unknowns. */
#include "explore/question_parts.h"

#include "inputs/rows_query.h"

typedef struct {
    GString *from;
    GPtrArray *links; /* SQL: comparisons that may decide an unknown, the most binding first */
    GPtrArray *tests; /* SQL: all that must hold */
} Parts;

static bool is_settled(const Builder *builder, const Term *hole)
{
    return !hole->from_rows && !(hole->inputs & builder->free_inputs);
}

/* Holes that are settled are written in. */
static Relaxed relax_query(Builder *builder, const Statement *statement, const SqlQuery *query,
                           bool with_results)
{
    size_t count = statement->resolved->parameters->count;
    const char **literals = arena_new(builder->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        if (is_settled(builder, statement->holes->pdata[i]))
            literals[i] = write_hole(builder, statement, i);
    RelaxSpec spec = {statement->tree,    statement->resolved, query,       literals,
                      builder->spec->arm, with_results,        with_results};
    Relaxed relaxed = relax(builder->aux, &spec);
    builder->question.arms = MAX(builder->question.arms, relaxed.arms);
    return relaxed;
}

typedef struct {
    const Builder *builder;
    const Statement *statement;
    bool is_tangled;
} HoleSearch;

static size_t open_holes(const Builder *builder, const Statement *statement, SqlSpan span)
{
    size_t count = 0;
    const SqlParameters *parameters = statement->resolved->parameters;
    FOR_EACH(const SqlExpr, use, parameters->uses)
        count += sql_span_contains(span, sql_expr_span(use)) &&
                 !is_settled(builder, statement->holes->pdata[sql_parameter_index(parameters, use)]);
    return count;
}

static bool find_tangle(const SqlExpr *expr, void *data)
{
    HoleSearch *search = data;
    bool is_plain =
        expr->kind == SQL_EXPR_AND || expr->kind == SQL_EXPR_PARAMETER ||
        (expr->kind == SQL_EXPR_COMPARE && expr->op != SQL_OP_NE) ||
        (expr->kind == SQL_EXPR_BETWEEN && !expr->negated) || expr->kind == SQL_EXPR_CAST ||
        (expr->kind == SQL_EXPR_BINARY && (expr->op == SQL_OP_ADD || expr->op == SQL_OP_SUBTRACT));
    search->is_tangled |= !is_plain && open_holes(search->builder, search->statement, sql_expr_span(expr));
    return true;
}

static bool is_exact(const Builder *builder, const View *view)
{
    HoleSearch search = {builder, view->joined, false};
    sql_statement_walk(view->joined->tree, find_tangle, &search);
    FOR_EACH(const DbSource, source, view->joined->resolved->sources)
        search.is_tangled |= source->optional && open_holes(builder, view->joined, source->syntax->on.span);
    return !search.is_tangled &&
           view->relaxed.origins->len == open_holes(builder, view->joined, view->joined->tree->span);
}

/* Notes whether the run has changed its tables, and in a way that a joined row cannot show. */
static void make_joined(Builder *builder, View *view, bool *is_updated, bool *is_reshaped)
{
    const Statement *statement = view->statement;
    const SqlSelect *select = statement->tree->select;
    const SqlQuery *query = select->queries;
    g_autoptr(GString) more = g_string_new(NULL);
    size_t count = statement->resolved->results->len;
    view->first_columns = arena_new(builder->arena, size_t, statement->resolved->sources->len);
    FOR_EACH(const DbSource, source, statement->resolved->sources) {
        bool has_update = is_written(statement, source->table, SQL_STATEMENT_UPDATE);
        *is_updated |= has_update;
        *is_reshaped |=
            is_written(statement, source->table, SQL_STATEMENT_INSERT) ||
            is_written(statement, source->table, SQL_STATEMENT_DELETE) ||
            (has_update && (source->query != query || query_is_grouped(query) || select->query_count > 1));
        if (!has_update || *is_reshaped)
            continue;
        view->first_columns[source_at] = count;
        for (size_t i = 0; i < source->table->column_count; i++, count++)
            g_string_append_printf(more, ", %s.%s", ask_name(builder->aux, source->name),
                                   ask_name(builder->aux, source->table->columns[i].name));
    }
    SqlRewrite *rewrite = sql_rewrite_new(builder->aux->schema->dialect, statement->tree, builder->arena);
    sql_rewrite_replace(rewrite, (SqlSpan){query->results.span.start + query->results.span.length, 0},
                        arena_strdup(builder->arena, more->str));
    sql_rewrite_replace(rewrite, select->order.span, "");
    sql_rewrite_replace(rewrite, select->limit.span, "");
    view->joined = statement_variant(builder->aux, statement, sql_rewrite_statement(rewrite));
}

static bool fails_without_rows(Builder *builder, const View *view)
{
    builder->phase = PHASE_SUPPOSING;
    builder->emptied = view->query;
    g_autoptr(GString) all = g_string_new(NULL);
    FOR_EACH(const Condition, condition, builder->spec->conditions) {
        if (term_reads(condition->term, view->query))
            append_part(all, " AND ", "%s", write_condition(builder, condition->term, condition->holds));
    }
    builder->phase = PHASE_WRITE;
    Aux *aux = builder->aux;
    void (*show)(const char *, void *) = g_steal_pointer(&aux->show);
    bool fails = all->len && !ask(aux, "SELECT 1 WHERE %s", all->str)->len;
    aux->show = show;
    return fails;
}

static bool has_free_origin(const Builder *builder, const Statement *statement, const Relaxed *relaxed,
                            bool only_equal)
{
    FOR_EACH(const Origin, origin, relaxed->origins)
        if (((const Term *)statement->holes->pdata[origin->parameter])->inputs & builder->free_inputs &&
            (origin->op == SQL_OP_EQ || !only_equal))
            return true;
    return false;
}

static bool can_group(const Builder *builder, const View *view)
{
    const SqlQuery *query = view->joined->tree->select->queries;
    FOR_EACH(const Origin, origin, view->relaxed.origins)
        if (origin->op != SQL_OP_EQ &&
            !(builder->spec->uses_bounds &&
              ((const Term *)view->joined->holes->pdata[origin->parameter])->inputs & builder->free_inputs))
            return false;
    return view->relaxed.origins->len && view->is_exact && !view->has_open_totals &&
           !query->distinct.length && !view->statement->tree->select->limit.count;
}

static void choose_kind(Builder *builder, View *view)
{
    const SqlSelect *select = view->statement->tree->select;
    bool is_updated = false, is_reshaped = false;
    if (!select->queries->results.count ||
        !(view->must_have_rows || view->reads_cells || fails_without_rows(builder, view)))
        return;
    make_joined(builder, view, &is_updated, &is_reshaped);
    if (!view->joined || (is_reshaped && !builder->spec->uses_bounds))
        return;
    select = view->joined->tree->select;
    bool is_single = select->query_count == 1, is_summary = statement_is_summary(view->statement);
    view->relaxed = relax_query(builder, view->joined,
                                &select->queries[builder->spec->arm % select->query_count], is_single);
    builder->question.arms = MAX(builder->question.arms, select->query_count);
    builder->question.used_bounds |= is_reshaped;
    view->is_exact = is_single && !is_reshaped && is_exact(builder, view);
    const SqlSelect *whole = view->statement->tree->select;
    bool picks_row = view->reads_cells && !view->query->loops &&
                     (whole->order.count || whole->limit.offset || builder->spec->reads_first);
    bool can_join = is_single && !is_reshaped &&
                    !open_holes(builder, view->joined, select->queries->results.span) &&
                    (view->relaxed.origins->len || !open_holes(builder, view->joined, select->span));
    if (can_join && view->has_totals && !view->reads_cells && !is_updated && can_group(builder, view))
        view->kind = VIEW_GROUPS;
    else if (can_join && !is_summary && !picks_row && !(is_updated && view->reads_computed) &&
             (view->reads_cells || !view->has_totals))
        view->kind = VIEW_ROW;
    else
        view->kind = VIEW_KEYS;
}

static void link_origins(Builder *builder, Parts *parts, const Statement *statement, const Relaxed *relaxed,
                         const char *alias)
{
    static const char *const symbols[] = {[SQL_OP_EQ] = "=",  [SQL_OP_NE] = "<>", [SQL_OP_LT] = "<",
                                          [SQL_OP_LE] = "<=", [SQL_OP_GT] = ">",  [SQL_OP_GE] = ">="};
    FOR_EACH(const Origin, origin, relaxed->origins) {
        const char *column = PRINT("%s.p%u", alias, origin_at + 1),
                   *hole = write_hole(builder, statement, (size_t)origin->parameter);
        const char *link = PRINT("%s %s %s", column, symbols[origin->op], hole);
        if (!g_str_equal(column, hole) || origin->op != SQL_OP_EQ)
            g_ptr_array_add(parts->tests, (void *)link);
        if (origin->op == SQL_OP_EQ || builder->spec->uses_bounds)
            g_ptr_array_add(parts->links, (void *)link);
    }
}

static void join_keys(Builder *builder, Parts *parts, const Statement *statement, const SqlQuery *query,
                      const char *alias)
{
    Relaxed relaxed = relax_query(builder, statement, query, false);
    if (!has_free_origin(builder, statement, &relaxed, !builder->spec->uses_bounds))
        return;
    append_part(parts->from, ", ", "(%sSELECT DISTINCT * FROM (%s) AS found) AS %s", relaxed.with,
                relaxed.select, alias);
    link_origins(builder, parts, statement, &relaxed, alias);
}

static const char *grouped_text(Builder *builder, const View *view)
{
    g_autoptr(GString) columns = g_string_new(NULL), groups = g_string_new(NULL);
    FOR_EACH(const Origin, origin, view->relaxed.origins) {
        const char *widener = origin_widener(origin);
        append_part(columns, ", ", "%s(p%u) AS p%u", widener ? widener : "", origin_at + 1, origin_at + 1);
        if (!widener)
            append_part(groups, ", ", "p%u", origin_at + 1);
    }
    FOR_EACH(const char, total, view->totals)
        append_part(columns, ", ", "%s AS t%u", total, total_at + 1);
    return PRINT("SELECT %s FROM (%s) AS %s_rows%s%s", columns->str, view->relaxed.select, view->alias,
                 groups->len ? " GROUP BY " : "", groups->str);
}

static bool has_origin_within(const View *view, SqlSpan span)
{
    FOR_EACH(const Origin, origin, view->relaxed.origins)
        if (view->kind >= VIEW_ROW &&
            sql_span_contains(
                span,
                sql_expr_span(view->joined->resolved->parameters->items[origin->parameter].uses->pdata[0])))
            return true;
    return false;
}

static void join_view(Builder *builder, Parts *parts, const View *view)
{
    const SqlSelect *select = view->joined->tree->select;
    const SqlQuery *top = &select->queries[builder->spec->arm % select->query_count];
    if (view->kind == VIEW_KEYS) {
        join_keys(builder, parts, view->joined, top, view->alias);
    } else if (!view->relaxed.origins->len) {
        Statement unwritten = *view->joined;
        unwritten.writes = arena_list(builder->arena);
        append_part(parts->from, ", ", "(%s SELECT * FROM dbassay_result) AS %s",
                    result_table(builder->aux, write_select(builder, &unwritten), unwritten.resolved),
                    view->alias);
    } else {
        bool sums = view->kind == VIEW_GROUPS && !statement_is_summary(view->statement);
        append_part(parts->from, ", ", "(%s%s) AS %s", view->relaxed.with,
                    sums ? grouped_text(builder, view) : view->relaxed.select, view->alias);
        link_origins(builder, parts, view->joined, &view->relaxed, view->alias);
    }
    if (view->is_exact)
        return;
    if (view->kind == VIEW_ROW || view->reads_cells)
        g_ptr_array_add(parts->tests, PRINT("EXISTS (%s)", write_select(builder, view->statement)));
    /* A nested query that cannot become a join offers its own values. */
    GPtrArray *inner = relax_order(view->joined->tree, builder->arena);
    FOR_EACH(const SqlQuery, query, inner) {
        bool is_top = query >= select->queries && query < select->queries + select->query_count;
        if (is_top || !builder->spec->uses_bounds || !open_holes(builder, view->joined, query->span) ||
            has_origin_within(view, query->span))
            continue;
        builder->question.used_bounds = true;
        join_keys(builder, parts, view->joined, query, PRINT("%s_%u", view->alias, query_at + 1));
    }
}

/* Functions such as length() cannot be solved for their argument. */
static bool may_decide(const Builder *builder, const Condition *condition)
{
    const Term *term = condition->term;
    return trace_is_comparison(term->op) && !term_find(term, TRACE_LENGTH) &&
           !term_find(term, TRACE_CHARACTER) &&
           (builder->spec->uses_bounds || term->op == (condition->holds ? TRACE_EQ : TRACE_NE));
}

typedef struct {
    const DbResolved *resolved;
    GPtrArray *lookups;
} Correlations;

/* A subquery's column that is compared with one further out is searched for each outer row. */
static bool find_correlation(const SqlExpr *expr, void *data)
{
    const Correlations *found = data;
    for (size_t side = 0; expr->kind == SQL_EXPR_COMPARE && expr->op == SQL_OP_EQ && side < 2; side++) {
        const DbField *inner = db_resolved_field(found->resolved, expr->args[side]),
                      *outer = db_resolved_field(found->resolved, expr->args[!side]);
        if (inner->column && inner->source && inner->source->query && outer->source &&
            !sql_span_contains(inner->source->query->span, outer->source->syntax->span))
            g_ptr_array_add(found->lookups, (void *)inner);
    }
    return true;
}

static Parts write_parts(Builder *builder, const GPtrArray *path)
{
    Parts parts = {g_string_new(NULL), arena_list(builder->arena), arena_list(builder->arena)};
    GPtrArray *links = arena_list(builder->arena);
    g_ptr_array_set_size(builder->question.lookups, 0);
    FOR_EACH(const Condition, condition, builder->spec->conditions) {
        const char *test = write_condition(builder, condition->term, condition->holds);
        g_ptr_array_add(parts.tests, (void *)test);
        if (may_decide(builder, condition))
            g_ptr_array_add(links, (void *)test);
    }
    FOR_EACH(const Condition, condition, path) {
        const char *test = write_condition(builder, condition->term, condition->holds);
        g_ptr_array_add(parts.tests, (void *)test);
        if (condition->term->op == (condition->holds ? TRACE_EQ : TRACE_NE) && may_decide(builder, condition))
            g_ptr_array_add(links, (void *)test);
    }
    FOR_EACH(const View, view, builder->views) {
        if (view->kind != VIEW_SUBQUERIES)
            join_view(builder, &parts, view);
        if (builder->free_inputs)
            sql_statement_walk(view->statement->tree, find_correlation,
                               &(Correlations){view->statement->resolved, builder->question.lookups});
    }
    g_ptr_array_extend(parts.links, links, NULL, NULL);
    return parts;
}

static bool is_numeric(const Unknown *unknown)
{
    const SqlType *type = unknown->field ? unknown->field->type : NULL;
    return unknown->term->width != TRACE_TEXT ||
           (type && type->kind >= SQL_TYPE_INTEGER && type->kind <= SQL_TYPE_FLOAT);
}

/* An unknown that has only a bound takes the bound itself or a neighbour, and the tests pick. */
static void decide_unknowns(Builder *builder, const Parts *parts, GString *from)
{
    Aux *aux = builder->aux;
    g_autoptr(GString) links = g_string_new("SELECT 1 WHERE 1 = 1");
    FOR_EACH(const char, link, parts->links)
        append_part(links, " AND ", "%s", link);
    FOR_EACH(Unknown, unknown, builder->question.unknowns)
        unknown->text = unknown->is_fixed ? unknown->text : NULL;
    const SqlStatement *equations =
        sql_parse_statement(aux->schema->dialect, links->str, builder->arena, NULL);
    if (!equations)
        return;
    const DbResolved *resolved = db_resolve(aux->schema, equations, builder->arena);
    Relaxed solved = relax(
        aux, &(RelaxSpec){equations, resolved, equations->select->queries,
                          .literals = arena_new(builder->arena, const char *, resolved->parameters->count)});
    FOR_EACH(const Origin, origin, solved.origins) {
        Unknown *unknown = builder->question.unknowns->pdata[origin->parameter];
        builder->question.used_bounds |= origin->op != SQL_OP_EQ;
        if (origin->op == SQL_OP_EQ ||
            (!is_numeric(unknown) && (origin->op == SQL_OP_LE || origin->op == SQL_OP_GE))) {
            unknown->text = write_operand(builder, origin->text);
            FOR_EACH(const View, view, builder->views)
                if (origin->op == SQL_OP_EQ && strstr(origin->text, PRINT("%s.", view->alias)))
                    unknown->source = view->alias;
        } else if (is_numeric(unknown)) {
            append_part(from, " CROSS JOIN ",
                        "(SELECT 0 AS step UNION ALL SELECT 1 UNION ALL SELECT -1) AS near%u", origin_at + 1);
            unknown->text = PRINT(unknown->term->width == TRACE_REAL ? "(%s + near%u.step)"
                                                                     : "CAST(%s + near%u.step AS BIGINT)",
                                  origin->text, origin_at + 1);
        }
    }
}

static void gather(Builder *builder, GPtrArray *path)
{
    const QuestionSpec *spec = builder->spec;
    for (builder->phase = PHASE_LEAVES; builder->phase <= PHASE_GATHER; builder->phase++)
        FOR_EACH(const Condition, condition, spec->conditions)
            write_condition(builder, condition->term, condition->holds);
    FOR_EACH(const Condition, condition, spec->conditions) {
        View *view = condition->term->op == TRACE_HAS_ROW && condition->holds
                         ? view_of(builder, condition->term->query)
                         : NULL;
        if (view && !statement_is_summary(view->statement))
            view->must_have_rows = true;
    }
    /* A test of single characters holds for this run's length alone. */
    FOR_EACH(const Condition, condition, spec->path)
        if (reads_only_unknowns(builder, condition->term) && !term_find(condition->term, TRACE_CHARACTER))
            g_ptr_array_add(path, (void *)condition);
    builder->phase = PHASE_WRITE;
    FOR_EACH(View, view, builder->views)
        choose_kind(builder, view);
}

Question question_build(Aux *aux, const QuestionSpec *spec)
{
    Arena *arena = aux->arena;
    Builder builder = {aux,
                       arena,
                       spec,
                       {.unknowns = arena_list(arena), .lookups = arena_list(arena)},
                       .views = arena_list(arena)};
    GPtrArray *path = arena_list(arena);
    gather(&builder, path);
    g_autoptr(GString) steps = g_string_new(NULL), columns = g_string_new(NULL), tests = g_string_new(NULL);
    Parts parts = write_parts(&builder, path);
    decide_unknowns(&builder, &parts, steps);
    builder.question.scans = parts.from->len && builder.free_inputs;
    g_string_free(parts.from, true);
    FOR_EACH(const Unknown, unknown, builder.question.unknowns) {
        if (!unknown->text)
            return builder.question;
        append_part(columns, ", ", "%s", unknown->text);
    }
    parts = write_parts(&builder, path);
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) from = parts.from;
    if (steps->len)
        append_part(from, " CROSS JOIN ", "%s", steps->str);
    FOR_EACH(const char, test, parts.tests)
        if (!g_str_equal(test, "(1 = 1)") && g_hash_table_add(written, (void *)test))
            append_part(tests, " AND ", "%s", test);
    builder.question.sql =
        arena_printf(arena, "SELECT %s%s%s%s%s", columns->len ? columns->str : "1", from->len ? " FROM " : "",
                     from->str, tests->len ? " WHERE " : "", tests->str);
    return builder.question;
}
