#include "inputs/relax.h"

#include "base/random.h"

/* A comparison that may decide a parameter. */
typedef struct {
    const SqlExpr *atom, *left, *right;
    SqlOp op;
    bool in_having;
} Link;

typedef struct {
    Aux *aux;
    const RelaxSpec *spec;
    SqlRewrite *rewrite;
    bool *bound;       /* by parameter: known, or given an origin */
    GPtrArray *links;  /* Link */
    GPtrArray *joined; /* SqlQuery: the query, and the subqueries that become part of it */
    GHashTable *arms;  /* an OR to its chosen arm */
    GHashTable *spent; /* atoms that gave an origin, to the test that is left of them */
    Relaxed result;
    bool in_having;
} Relaxer;

static bool find_aggregate(const SqlExpr *expr, void *found)
{
    *(bool *)found |= db_is_aggregate(expr);
    return !expr->select;
}

bool query_is_grouped(const SqlQuery *query)
{
    bool found = query->group.count || query->having.expr;
    for (size_t i = 0; i < query->results.count; i++)
        sql_expr_walk(query->results.items[i].expr, find_aggregate, &found);
    return found;
}

/* The subquery of EXISTS, IN or ANY, if joining its tables finds the same rows. */
static const SqlQuery *joinable(const SqlExpr *expr)
{
    bool asks = expr->kind == SQL_EXPR_EXISTS || (expr->kind == SQL_EXPR_IN && !expr->negated) ||
                (expr->kind == SQL_EXPR_ANY && expr->op != SQL_OP_OTHER);
    const SqlSelect *select = asks ? expr->select : NULL;
    if (!select || select->query_count != 1 || select->with.count || !select->queries->from.count ||
        query_is_grouped(select->queries))
        return NULL;
    if (expr->arg_count && (select->limit.count || select->queries->results.count != 1 ||
                            select->queries->results.items->expr->kind == SQL_EXPR_STAR))
        return NULL;
    for (size_t i = 0; i < select->queries->from.count; i++)
        if (!select->queries->from.sources[i].name)
            return NULL;
    return select->queries;
}

typedef struct {
    GPtrArray *first, *last;
} Order;

static void order_select(Order *order, const SqlSelect *select, GPtrArray *list);

static bool order_subquery(const SqlExpr *expr, void *data)
{
    Order *order = data;
    if (expr->select)
        order_select(order, expr->select, order->first);
    for (size_t i = 0; expr->select && i < expr->arg_count; i++)
        sql_expr_walk(expr->args[i], order_subquery, order);
    return !expr->select;
}

static void order_condition(Order *order, const SqlExpr *expr)
{
    if (expr && joinable(expr))
        order_select(order, expr->select, order->last);
    else if (expr && (expr->kind == SQL_EXPR_AND || expr->kind == SQL_EXPR_OR))
        for (size_t i = 0; i < expr->arg_count; i++)
            order_condition(order, expr->args[i]);
    else
        sql_expr_walk(expr, order_subquery, order);
}

static void order_from(Order *order, const SqlFrom *from)
{
    for (size_t i = 0; from && i < from->count; i++) {
        order_select(order, from->sources[i].select, order->first);
        order_from(order, from->sources[i].group);
        sql_expr_walk(from->sources[i].on.expr, order_subquery, order);
    }
}

static void order_select(Order *order, const SqlSelect *select, GPtrArray *list)
{
    for (size_t i = 0; select && i < select->with.count; i++)
        order_select(order, select->with.tables[i].statement->select, order->first);
    for (size_t i = 0; select && i < select->query_count; i++) {
        const SqlQuery *query = &select->queries[i];
        order_select(order, query->nested, list);
        order_from(order, &query->from);
        order_condition(order, query->where.expr);
        sql_expr_walk(query->having.expr, order_subquery, order);
        if (query->results.count)
            g_ptr_array_add(list, (void *)query);
        for (size_t r = 0; r < query->results.count; r++)
            sql_expr_walk(query->results.items[r].expr, order_subquery, order);
    }
}

GPtrArray *relax_order(const SqlStatement *statement, Arena *arena)
{
    Order order = {arena_list(arena), arena_list(arena)};
    order_select(&order, statement->select, order.first);
    g_ptr_array_extend(order.first, order.last, NULL, NULL);
    return order.first;
}

/* The uses of parameters within it that have neither a value nor an origin. */
static size_t unknowns(const Relaxer *relaxer, const SqlExpr *expr)
{
    const SqlParameters *parameters = relaxer->spec->resolved->parameters;
    size_t count = 0;
    FOR_EACH(const SqlExpr, use, parameters->uses)
        count += sql_span_contains(sql_expr_span(expr), sql_expr_span(use)) &&
                 !relaxer->bound[sql_parameter_index(parameters, use)];
    return count;
}

static void add_link(Relaxer *relaxer, const SqlExpr *atom, const SqlExpr *left, SqlOp op,
                     const SqlExpr *right)
{
    if (left->kind == SQL_EXPR_ROW && right->kind == SQL_EXPR_ROW && left->arg_count == right->arg_count) {
        SqlOp leading = op == SQL_OP_LT ? SQL_OP_LE : op == SQL_OP_GT ? SQL_OP_GE : op;
        for (size_t i = 0; i < left->arg_count; i++)
            add_link(relaxer, atom, left->args[i], i + 1 < left->arg_count ? leading : op, right->args[i]);
        return;
    }
    Link link = {atom, left, right, op, relaxer->in_having};
    g_ptr_array_add(relaxer->links, arena_copy(relaxer->aux->arena, &link, sizeof link));
}

static void gather(Relaxer *relaxer, const SqlExpr *expr);

static void gather_query(Relaxer *relaxer, const SqlQuery *query)
{
    g_ptr_array_add(relaxer->joined, (void *)query);
    for (size_t i = 0; i < query->from.count; i++)
        gather(relaxer, query->from.sources[i].on.expr);
    gather(relaxer, query->where.expr);
}

/* The first variants take the same arm of every OR, from the last, which in "?1 IS NULL OR a = ?1" is the one
 * that filters. Later ones mix them. */
static void gather_arm(Relaxer *relaxer, const SqlExpr *expr)
{
    size_t variant = relaxer->spec->variant;
    size_t turn = variant < expr->arg_count ? variant : random_at(variant, g_hash_table_size(relaxer->arms));
    const SqlExpr *arm = expr->args[expr->arg_count - 1 - turn % expr->arg_count];
    relaxer->result.arms = MAX(relaxer->result.arms, expr->arg_count);
    g_hash_table_insert(relaxer->arms, (void *)expr, (void *)arm);
    gather(relaxer, arm);
}

static void gather(Relaxer *relaxer, const SqlExpr *expr)
{
    static const SqlOp opposites[] = {
        [SQL_OP_EQ] = SQL_OP_NE, [SQL_OP_NE] = SQL_OP_EQ, [SQL_OP_LT] = SQL_OP_GE,
        [SQL_OP_LE] = SQL_OP_GT, [SQL_OP_GT] = SQL_OP_LE, [SQL_OP_GE] = SQL_OP_LT};
    if (!expr || !unknowns(relaxer, expr))
        return;
    SqlExpr *const *args = expr->args;
    const SqlQuery *inner = relaxer->in_having ? NULL : joinable(expr);
    if (inner) {
        gather_query(relaxer, inner);
        if (expr->arg_count)
            add_link(relaxer, expr, args[0], expr->kind == SQL_EXPR_ANY ? expr->op : SQL_OP_EQ,
                     inner->results.items->expr);
    } else if (expr->kind == SQL_EXPR_AND) {
        for (size_t i = 0; i < expr->arg_count; i++)
            gather(relaxer, args[i]);
    } else if (expr->kind == SQL_EXPR_OR) {
        gather_arm(relaxer, expr);
    } else if (expr->kind == SQL_EXPR_NOT && args[0]->kind == SQL_EXPR_COMPARE) {
        add_link(relaxer, expr, args[0]->args[0], opposites[args[0]->op], args[0]->args[1]);
    } else if (expr->kind == SQL_EXPR_BETWEEN) {
        add_link(relaxer, expr, args[0], expr->negated ? SQL_OP_LT : SQL_OP_GE, args[1]);
        add_link(relaxer, expr, args[0], expr->negated ? SQL_OP_LT : SQL_OP_LE, args[2]);
    } else if (expr->kind == SQL_EXPR_COMPARE || (expr->kind == SQL_EXPR_ANY && expr->op && !expr->select)) {
        add_link(relaxer, expr, args[0], expr->op, args[1]);
    } else if (!expr->negated && !expr->select &&
               (expr->kind == SQL_EXPR_IS || expr->kind == SQL_EXPR_MATCH || expr->kind == SQL_EXPR_IN)) {
        /* One element of a list is enough: it stops at a parameter that has its value already. */
        size_t other = 1;
        while (other + 1 < expr->arg_count && !unknowns(relaxer, args[0]) &&
               args[other]->kind == SQL_EXPR_LITERAL)
            other++;
        if (other < expr->arg_count)
            add_link(relaxer, expr, args[0], SQL_OP_EQ, args[other]);
    }
}

/* Moves the known operand of `side` over to the origin's text. */
static void undo_arithmetic(const Relaxer *relaxer, Origin *origin, const SqlExpr *side, size_t unknown)
{
    static const char *const inverses[] = {
        [SQL_OP_ADD] = "-", [SQL_OP_SUBTRACT] = "+", [SQL_OP_MULTIPLY] = "/", [SQL_OP_DIVIDE] = "*"};
    const char *known = sql_rewrite_operand(relaxer->rewrite, side->args[!unknown]);
    if (unknown && (side->op == SQL_OP_SUBTRACT || side->op == SQL_OP_DIVIDE)) {
        origin->text =
            arena_printf(relaxer->aux->arena, "(%s %c %s)", known, *side->keyword.start, origin->text);
        origin->op = sql_op_mirrored(origin->op);
    } else {
        origin->text =
            arena_printf(relaxer->aux->arena, "(%s %s %s)", origin->text, inverses[side->op], known);
    }
}

/* Solves `origin->text origin->op side` for the one unknown parameter of `side`. Other functions are taken to
 * give back their argument, as lower() and a cast do for most values; running the answer tells. */
static bool isolate(const Relaxer *relaxer, Origin *origin, const SqlExpr *side)
{
    while (side->kind != SQL_EXPR_PARAMETER) {
        size_t unknown = 0;
        while (unknown < side->arg_count && !unknowns(relaxer, side->args[unknown]))
            unknown++;
        if (unknown == side->arg_count || db_is_aggregate(side) || side->kind == SQL_EXPR_CASE)
            return false;
        if (side->kind == SQL_EXPR_BINARY && side->op >= SQL_OP_ADD && side->op <= SQL_OP_DIVIDE) {
            undo_arithmetic(relaxer, origin, side, unknown);
        } else if (side->kind == SQL_EXPR_UNARY && *side->name == '-') {
            origin->text = arena_printf(relaxer->aux->arena, "(- %s)", origin->text);
            origin->op = sql_op_mirrored(origin->op);
        }
        side = side->args[unknown];
    }
    origin->parameter = sql_parameter_index(relaxer->spec->resolved->parameters, side);
    return origin->parameter >= 0;
}

static void spend(Relaxer *relaxer, const Link *link)
{
    Arena *arena = relaxer->aux->arena;
    bool left = unknowns(relaxer, link->left) > 0;
    const SqlExpr *side = left ? link->left : link->right, *other = left ? link->right : link->left;
    if (unknowns(relaxer, side) != 1 || unknowns(relaxer, other))
        return;
    const char *operand = sql_rewrite_operand(relaxer->rewrite, other);
    Origin origin = {
        .text = operand, .op = left ? sql_op_mirrored(link->op) : link->op, .in_having = link->in_having};
    if (link->atom->kind == SQL_EXPR_ANY && !link->atom->select && side->kind != SQL_EXPR_ARRAY && !left)
        origin.text = arena_printf(arena, "ARRAY[%s]", operand);
    if (!isolate(relaxer, &origin, side))
        return;
    origin.is_pattern = link->atom->kind == SQL_EXPR_MATCH && link->atom->match <= SQL_MATCH_ILIKE && !left;
    origin.takes_null = link->atom->kind == SQL_EXPR_IS;
    relaxer->bound[origin.parameter] = true;
    sql_rewrite_bind(relaxer->rewrite, origin.parameter, origin.text);
    g_ptr_array_add(relaxer->result.origins, arena_copy(arena, &origin, sizeof origin));
    g_hash_table_insert(relaxer->spent, (void *)link->atom,
                        link->atom->kind == SQL_EXPR_IS ? arena_strdup(arena, "1 = 1")
                                                        : arena_printf(arena, "%s IS NOT NULL", operand));
}

typedef struct {
    const Relaxer *relaxer;
    bool found;
} OuterSearch;

static bool find_outer_column(const SqlExpr *expr, void *data)
{
    OuterSearch *search = data;
    const DbSource *source = db_resolved_field(search->relaxer->spec->resolved, expr)->source;
    search->found |= source && !sql_span_contains(search->relaxer->spec->query->span, source->syntax->span);
    return true;
}

static bool is_correlated(const Relaxer *relaxer, const SqlExpr *expr)
{
    OuterSearch search = {relaxer, false};
    sql_expr_walk(expr, find_outer_column, &search);
    return search.found;
}

/* What can be tested of a condition, now that the origins stand in for the parameters. */
static const char *remainder_of(const Relaxer *relaxer, const SqlExpr *expr)
{
    Arena *arena = relaxer->aux->arena;
    if (!expr)
        return "1 = 1";
    const SqlExpr *arm = g_hash_table_lookup(relaxer->arms, expr);
    if (arm)
        return remainder_of(relaxer, arm);
    if (expr->kind == SQL_EXPR_AND) {
        g_autoptr(GString) all = g_string_new(NULL);
        for (size_t i = 0; i < expr->arg_count; i++)
            append_part(all, " AND ", "%s", remainder_of(relaxer, expr->args[i]));
        return arena_strdup(arena, all->str);
    }
    const char *spent = g_hash_table_lookup(relaxer->spent, expr);
    if (expr->select && g_ptr_array_find(relaxer->joined, expr->select->queries, NULL)) {
        const char *inner = remainder_of(relaxer, expr->select->queries->where.expr);
        if (spent || !expr->arg_count || unknowns(relaxer, expr->args[0]))
            return arena_printf(arena, "%s AND %s", inner, spent ? spent : "1 = 1");
        SqlSpan op = expr->kind == SQL_EXPR_ANY ? expr->keyword : (SqlSpan){"=", 1};
        return arena_printf(
            arena, "%s AND %s %.*s %s", inner, sql_rewrite_operand(relaxer->rewrite, expr->args[0]),
            (int)MIN(op.length, strspn(op.start, "<>=!")), op.start,
            sql_rewrite_operand(relaxer->rewrite, expr->select->queries->results.items->expr));
    }
    if (is_correlated(relaxer, expr))
        return "1 = 1";
    return spent ? spent : unknowns(relaxer, expr) ? "1 = 1" : sql_rewrite_operand(relaxer->rewrite, expr);
}

/* Each joined table gets a name of its own, since the outer query may use the same table. */
static const char *source_name(const Relaxer *relaxer, const DbSource *source)
{
    guint at = 0;
    if (!g_ptr_array_find(relaxer->joined, source->query, &at) || at == 0)
        return ask_name(relaxer->aux, source->name);
    return arena_printf(relaxer->aux->arena, "joined_%u_%td", at,
                        source->syntax - source->query->from.sources);
}

static bool qualify(const SqlExpr *expr, void *data)
{
    const Relaxer *relaxer = data;
    const DbField *field = db_resolved_field(relaxer->spec->resolved, expr);
    if (expr->kind != SQL_EXPR_COLUMN)
        return true;
    if (field->source && field->source->name && relaxer->joined->len > 1)
        sql_rewrite_replace(relaxer->rewrite, sql_expr_span(expr),
                            arena_printf(relaxer->aux->arena, "%s.%s", source_name(relaxer, field->source),
                                         ask_name(relaxer->aux, field->name)));
    const SqlItemList *results = &relaxer->spec->query->results;
    for (size_t i = 0; !field->source && i < results->count; i++)
        if (results->items[i].expr == field->expr)
            sql_rewrite_replace(relaxer->rewrite, sql_expr_span(expr),
                                sql_rewrite_operand(relaxer->rewrite, field->expr));
    return true;
}

static void qualify_query(Relaxer *relaxer)
{
    const SqlQuery *query = relaxer->spec->query;
    sql_select_walk(&(SqlSelect){.queries = (SqlQuery *)query, .query_count = 1}, qualify, relaxer);
    FOR_EACH(const DbSource, source, relaxer->spec->resolved->sources) {
        const SqlSource *syntax = source->syntax;
        if (source->query != query && g_ptr_array_find(relaxer->joined, source->query, NULL))
            sql_rewrite_replace(relaxer->rewrite, syntax->span,
                                arena_printf(relaxer->aux->arena, "%s%s%s %s",
                                             syntax->schema ? ask_name(relaxer->aux, syntax->schema) : "",
                                             syntax->schema ? "." : "", ask_name(relaxer->aux, syntax->name),
                                             source_name(relaxer, source)));
    }
}

static const char *from_text(const Relaxer *relaxer)
{
    g_autoptr(GString) from = g_string_new(NULL);
    FOR_EACH(const SqlQuery, query, relaxer->joined) {
        for (size_t i = 0; i < query->from.count; i++) {
            const SqlExpr *on = query->from.sources[i].on.expr;
            if (on)
                sql_rewrite_replace_expr(relaxer->rewrite, on, remainder_of(relaxer, on));
        }
        if (query->from.count)
            append_part(from, ",", "%s",
                        sql_rewrite_text(relaxer->rewrite, query->from.span) + strlen("FROM"));
    }
    return arena_printf(relaxer->aux->arena, "%s%s", from->len ? " FROM " : "", from->str);
}

const char *origin_widener(const Origin *origin)
{
    return origin->op == SQL_OP_EQ || origin->op == SQL_OP_NE   ? NULL
           : origin->op == SQL_OP_GE || origin->op == SQL_OP_GT ? "min"
                                                                : "max";
}

const char *result_text(const Aux *aux, const SqlRewrite *rewrite, const DbField *result)
{
    if (result->source && result->source->name && result->name)
        return arena_printf(aux->arena, "%s.%s", ask_name(aux, result->source->name),
                            ask_name(aux, result->name));
    return result->expr && result->expr->kind != SQL_EXPR_STAR ? sql_rewrite_operand(rewrite, result->expr)
                                                               : "NULL";
}

static void append_groups(const Relaxer *relaxer, GString *groups)
{
    const SqlQuery *query = relaxer->spec->query;
    for (size_t i = 0; i < query->group.count; i++) {
        const SqlExpr *expr = query->group.items[i].expr;
        if (expr->kind == SQL_EXPR_LITERAL && expr->value.kind == SQL_INT &&
            (uint64_t)expr->value.integer - 1 < query->results.count)
            expr = query->results.items[expr->value.integer - 1].expr;
        append_part(groups, ", ", "%s", sql_rewrite_operand(relaxer->rewrite, expr));
    }
}

static const char *select_text(const Relaxer *relaxer, bool grouped)
{
    const SqlQuery *query = relaxer->spec->query;
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) groups = g_string_new(NULL);
    append_groups(relaxer, groups);
    FOR_EACH(const Origin, origin, relaxer->result.origins) {
        const char *widener = grouped && !origin->in_having ? origin_widener(origin) : NULL;
        append_part(columns, ", ", widener ? "%s(%s) AS p%u" : "%s%s AS p%u", widener ? widener : "",
                    origin->text, origin_at + 1);
        if (!origin->in_having && !widener && !g_str_equal(origin->text, "NULL"))
            append_part(groups, ", ", "%s", origin->text);
    }
    if (relaxer->spec->with_results && grouped == query_is_grouped(query))
        FOR_EACH(const DbField, result, relaxer->spec->resolved->results)
            append_part(columns, ", ", "%s AS c%u", result_text(relaxer->aux, relaxer->rewrite, result),
                        result_at + 1);
    g_string_append(columns, from_text(relaxer));
    append_part(columns, " WHERE ", "%s", remainder_of(relaxer, query->where.expr));
    if (grouped && groups->len)
        append_part(columns, " GROUP BY ", "%s", groups->str);
    if (grouped && query->having.expr)
        append_part(columns, " HAVING ", "%s", remainder_of(relaxer, query->having.expr));
    return arena_printf(relaxer->aux->arena, "SELECT %s", columns->str);
}

/* Those that end before the query does. */
static const char *with_text(const Relaxer *relaxer)
{
    const SqlWith *with = &relaxer->spec->statement->select->with;
    SqlSpan span = {with->span.start, 0};
    for (size_t i = 0; i < with->count; i++) {
        const char *end = with->tables[i].span.start + with->tables[i].span.length;
        if (end <= relaxer->spec->query->span.start)
            span.length = (size_t)(end - span.start);
    }
    return span.length ? arena_printf(relaxer->aux->arena, "%s ", sql_rewrite_text(relaxer->rewrite, span))
                       : "";
}

/* Equalities go first: they leave a parameter no choice. */
static void spend_links(Relaxer *relaxer, bool in_having)
{
    for (int equalities = 1; equalities >= 0; equalities--)
        FOR_EACH(const Link, link, relaxer->links)
            if (link->in_having == in_having && (link->op == SQL_OP_EQ) == equalities &&
                !is_correlated(relaxer, link->atom))
                spend(relaxer, link);
}

Relaxed relax(Aux *aux, const RelaxSpec *spec)
{
    size_t count = spec->resolved->parameters->count;
    g_autoptr(GHashTable) arms = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) spent = g_hash_table_new(NULL, NULL);
    Relaxer relaxer = {.aux = aux,
                       .spec = spec,
                       .rewrite = sql_rewrite_new(aux->schema->dialect, spec->statement, aux->arena),
                       .bound = arena_new(aux->arena, bool, count),
                       .links = arena_list(aux->arena),
                       .joined = arena_list(aux->arena),
                       .arms = arms,
                       .spent = spent,
                       .result.origins = arena_list(aux->arena)};
    for (size_t i = 0; i < count; i++) {
        relaxer.bound[i] = spec->literals[i] != NULL;
        sql_rewrite_bind(relaxer.rewrite, (int)i, spec->literals[i] ? spec->literals[i] : "NULL");
    }
    gather_query(&relaxer, spec->query);
    relaxer.in_having = true;
    gather(&relaxer, spec->query->having.expr);
    qualify_query(&relaxer);
    spend_links(&relaxer, false);
    bool grouped = query_is_grouped(spec->query) && (spec->with_having || !relaxer.result.origins->len);
    if (grouped)
        spend_links(&relaxer, true);
    if (relaxer.result.origins->len) {
        relaxer.result.with = with_text(&relaxer);
        relaxer.result.select = select_text(&relaxer, grouped);
    }
    return relaxer.result;
}
