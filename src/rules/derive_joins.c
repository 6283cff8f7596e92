/* The rules of joins: rows of each side with and without a partner. */
#include "rules/derive.h"
#include "rules/proof.h"
#include "sql/format.h"

typedef struct {
    GPtrArray *sources; /* DbSource */
    const char *text;
} Side;

typedef struct {
    Side left, right;
    SqlJoin kind;
    GPtrArray *conditions; /* SqlExpr */
    const char *condition;
} Join;

bool derive_is_link(const Subject *subject, const Block *block, const SqlExpr *expr)
{
    if (expr->kind != SQL_EXPR_COMPARE || expr->op != SQL_OP_EQ)
        return false;
    const DbSource *left = block_source_of(subject, block, expr->args[0]);
    const DbSource *right = block_source_of(subject, block, expr->args[1]);
    return left != right && g_ptr_array_find(block->sources, left, NULL) &&
           g_ptr_array_find(block->sources, right, NULL);
}

static Side side_of(Subject *subject, const Block *block, const char *start, const char *end)
{
    SqlSpan span = {start, (size_t)(end - start)};
    Side side = {arena_list(&subject->arena), sql_rewrite_text(subject->rewrite, span)};
    FOR_EACH(DbSource, source, block->sources)
        if (sql_span_contains(span, source->syntax->span))
            g_ptr_array_add(side.sources, source);
    return side;
}

static Side side_alone(Subject *subject, const Block *block, const SqlSource *syntax)
{
    return side_of(subject, block, syntax->span.start, syntax->span.start + syntax->span.length);
}

/* Adds the block's sources that `expr` reads. False if we cannot tell. */
static bool add_read_sources(const Subject *subject, const Block *block, const SqlExpr *expr, GPtrArray *read)
{
    g_autoptr(GPtrArray) columns = expr_columns(expr, true);
    FOR_EACH(const SqlExpr, column, columns) {
        const DbSource *source = block_source_of(subject, block, column);
        if (!source)
            return false;
        if (g_ptr_array_find(block->sources, source, NULL) && !g_ptr_array_find(read, source, NULL))
            g_ptr_array_add(read, (void *)source);
    }
    return true;
}

static bool reads_only(const Subject *subject, const Block *block, const SqlExpr *expr, const Side *side)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    bool within = add_read_sources(subject, block, expr, read);
    FOR_EACH(const DbSource, source, read)
        within &= g_ptr_array_find(side->sources, source, NULL) && !source->optional;
    return within && read->len > 0;
}

static bool stands_alone(const Side *side)
{
    const DbSource *first = side->sources->len ? side->sources->pdata[0] : NULL;
    return first && !first->syntax->lateral && !first->syntax->call;
}

/* The rows of `own` that pass their part of WHERE, and have or lack a partner in `other`. */
static void derive_side(Deriver *deriver, Situation all, const Join *join, int place, bool of_right)
{
    Subject *subject = deriver->subject;
    const Side *own = of_right ? &join->right : &join->left, *other = of_right ? &join->left : &join->right;
    if (!stands_alone(own) || !other->sources->len || (of_right && !stands_alone(other)))
        return;
    all.from = own->text;
    all.is_partial = true;
    g_autoptr(GPtrArray) filters = g_ptr_array_new();
    expr_add_conjuncts(filters, all.block->query->where.expr);
    FOR_EACH(const SqlExpr, filter, filters)
        if (reads_only(subject, all.block, filter, own))
            all = situation_with(subject, all, filter, SQL_TRUE);
    const DbSource *partner = other->sources->pdata[other->sources->len - 1];
    const char *exists =
        arena_printf(&subject->arena, "EXISTS (SELECT 1 FROM %s WHERE %s)", other->text, join->condition);
    const char *name = partner->syntax->name ? partner->syntax->name
                       : partner->name       ? partner->name
                                             : "the subquery";
    Origin origin = {place, derive_noun(deriver, own->sources->len == 1 ? own->sources->pdata[0] : NULL)};
    if (!of_right && join->kind >= SQL_JOIN_LEFT && join->kind <= SQL_JOIN_FULL)
        derive_add(deriver, situation_with_text(subject, all, exists, SQL_TRUE, NULL), origin, "partner", 0,
                   "with a partner in %s", name);
    if (other->sources->len > 1 || !proof_always_joins(subject, join->conditions, partner))
        derive_add(deriver, situation_with_text(subject, all, exists, SQL_FALSE, NULL), origin, "no-partner",
                   of_right, "without a partner in %s", name);
}

static void derive_sides(Deriver *deriver, Situation all, const Join *join, int place)
{
    derive_side(deriver, all, join, place, false);
    derive_side(deriver, all, join, place, true);
}

static const char *conjunction(Subject *subject, const GPtrArray *conditions)
{
    const char *text = "";
    FOR_EACH(const SqlExpr, condition, conditions)
        text = arena_printf(&subject->arena, "%s%s(%s)", text, *text ? " AND " : "",
                            sql_rewrite_text(subject->rewrite, sql_expr_span(condition)));
    return text;
}

static void append_column(GString *out, const Subject *subject, const DbSource *source, const char *column)
{
    sql_append_name(out, subject->dialect, source->name);
    g_string_append_c(out, '.');
    sql_append_name(out, subject->dialect, column);
}

/* Spells out USING or NATURAL, and narrows the left side to the source that has those columns. */
static bool merge_columns(Subject *subject, const Block *block, const SqlSource *syntax, Join *join)
{
    const DbSource *right = join->right.sources->len == 1 ? join->right.sources->pdata[0] : NULL,
                   *left = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; right && i < (syntax->natural ? right->fields->len : syntax->using_columns.count);
         i++) {
        const char *name =
            syntax->natural ? ((DbField *)right->fields->pdata[i])->name : syntax->using_columns.items[i];
        const DbSource *owner = NULL;
        FOR_EACH(const DbSource, source, join->left.sources)
            if (!owner && name &&
                (db_source_field(source, name) || (!syntax->natural && join->left.sources->len == 1)))
                owner = source;
        if (!owner && syntax->natural)
            continue;
        if (!owner || !owner->name || !right->name || (left && left != owner))
            return false;
        left = owner;
        append_column(g_string_append(text, text->len ? " AND " : ""), subject, left, name);
        append_column(g_string_append(text, " = "), subject, right, name);
        g_ptr_array_add(join->conditions, subject_equate(subject, left, right, name));
    }
    if (!left)
        return false;
    join->left = side_alone(subject, block, left->syntax);
    join->condition = arena_strdup(&subject->arena, text->str);
    return true;
}

/* Narrows the left side to the one source that ON reads, if there is one. False if it reads beyond. */
static bool read_condition(Subject *subject, const Block *block, const SqlExpr *on, Join *join)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    expr_add_conjuncts(join->conditions, on);
    join->condition = conjunction(subject, join->conditions);
    if (!add_read_sources(subject, block, on, read))
        return true;
    FOR_EACH(DbSource, source, join->right.sources)
        g_ptr_array_remove(read, source);
    FOR_EACH(const DbSource, source, read)
        if (!g_ptr_array_find(join->left.sources, source, NULL))
            return false;
    const DbSource *only = read->len == 1 ? read->pdata[0] : NULL;
    if (only && stands_alone(&join->right) && !only->syntax->lateral && !only->syntax->call)
        join->left = side_alone(subject, block, only->syntax);
    return true;
}

static void derive_from(Deriver *deriver, Situation all, const SqlFrom *from)
{
    Subject *subject = deriver->subject;
    for (size_t i = 0; from && i < from->count && !derive_is_full(deriver); i++) {
        const SqlSource *syntax = &from->sources[i];
        derive_from(deriver, all, syntax->group);
        if (!i || (!syntax->on.span.length && !syntax->natural))
            continue;
        const SqlSource *last = syntax - 1;
        SqlSpan end = last->on.span.length ? last->on.span : last->span;
        Join join = {side_of(subject, all.block, from->sources[0].span.start, end.start + end.length),
                     side_alone(subject, all.block, syntax), syntax->join, arena_list(&subject->arena), NULL};
        int place = ++deriver->places;
        if (syntax->on.expr ? read_condition(subject, all.block, syntax->on.expr, &join)
                            : merge_columns(subject, all.block, syntax, &join))
            derive_sides(deriver, all, &join, place);
        Situation pairs = all;
        pairs.from = arena_printf(&subject->arena, "%s, %s", join.left.text, join.right.text);
        pairs.is_partial = true;
        derive_condition(deriver, pairs, syntax->on.expr);
    }
}

/* Links in WHERE join their two sources too. */
static void derive_links(Deriver *deriver, Situation all)
{
    Subject *subject = deriver->subject;
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    expr_add_conjuncts(conditions, all.block->query->where.expr);
    FOR_EACH(const SqlExpr, link, conditions) {
        int place = ++deriver->places;
        if (derive_is_full(deriver) || !derive_is_link(subject, all.block, link))
            continue;
        const DbSource *left = block_source_of(subject, all.block, link->args[0]);
        const DbSource *right = block_source_of(subject, all.block, link->args[1]);
        Join join = {side_alone(subject, all.block, left->syntax),
                     side_alone(subject, all.block, right->syntax), SQL_JOIN_INNER,
                     arena_list(&subject->arena), NULL};
        FOR_EACH(SqlExpr, other, conditions) {
            bool is_link = derive_is_link(subject, all.block, other);
            const DbSource *a = is_link ? block_source_of(subject, all.block, other->args[0]) : NULL;
            const DbSource *b = is_link ? block_source_of(subject, all.block, other->args[1]) : NULL;
            if ((a == left && b == right) || (a == right && b == left))
                g_ptr_array_add(join.conditions, other);
        }
        join.condition = conjunction(subject, join.conditions);
        derive_sides(deriver, all, &join, place);
    }
}

void derive_joins(Deriver *deriver, Situation all)
{
    derive_from(deriver, all, all.block->target);
    derive_from(deriver, all, &all.block->query->from);
    derive_links(deriver, all);
}
