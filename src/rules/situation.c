#include "rules/situation.h"

#include "base/random.h"
#include "rules/proof.h"

static Situation add_term(Subject *subject, Situation situation, Term term)
{
    term.previous = situation.terms;
    situation.terms = arena_copy(&subject->arena, &term, sizeof term);
    return situation;
}

static const char *conjunct(Subject *subject, const char *text, unsigned outcomes)
{
    const char *after = outcomes == NOT_TRUE ? " IS NOT TRUE" : outcomes == NOT_FALSE ? " IS NOT FALSE" : "";
    return arena_printf(&subject->arena, "%s(%s)%s", outcomes == SQL_FALSE ? "NOT " : "", text, after);
}

Situation situation_with_text(Subject *subject, Situation situation, const char *text, unsigned outcomes,
                              const SqlExpr *meaning)
{
    SqlSpan whole = subject->statement->span;
    return add_term(subject, situation,
                    (Term){.expr = meaning,
                           .outcomes = outcomes,
                           .text = conjunct(subject, text, outcomes),
                           .position = whole.start + whole.length,
                           .on_groups = situation.on_groups});
}

Situation situation_with(Subject *subject, Situation situation, const SqlExpr *expr, unsigned outcomes)
{
    if (!expr)
        return situation;
    if (expr->kind == SQL_EXPR_NOT)
        return situation_with(subject, situation, expr->args[0], outcomes_negated(outcomes));
    if (expr->kind == (outcomes & SQL_TRUE ? SQL_EXPR_AND : SQL_EXPR_OR)) {
        for (size_t i = 0; i < expr->arg_count; i++)
            situation = situation_with(subject, situation, expr->args[i], outcomes);
        return situation;
    }
    const char *text = sql_is_simple_arm(expr) ? sql_rewrite_operand(subject->rewrite, expr)
                                               : sql_rewrite_text(subject->rewrite, sql_expr_span(expr));
    if (!subject_field(subject, expr)->nullable)
        outcomes &= ~(unsigned)SQL_UNKNOWN;
    return add_term(subject, situation,
                    (Term){.expr = expr,
                           .outcomes = outcomes,
                           .text = conjunct(subject, text, outcomes),
                           .position = expr->start,
                           .on_groups = situation.on_groups});
}

Situation situation_is_null(Subject *subject, Situation situation, const SqlExpr *value)
{
    Arena *arena = &subject->arena;
    const char *text = arena_printf(arena, "%s IS NULL", sql_rewrite_operand(subject->rewrite, value));
    return situation_with_text(subject, situation, text, SQL_TRUE,
                               expr_pair(arena, SQL_EXPR_IS, value, arena_new(arena, SqlExpr, 1)));
}

static bool reads(const Subject *subject, const SqlExpr *expr, const SqlExpr *column)
{
    g_autoptr(GPtrArray) columns = expr_columns(expr, true);
    FOR_EACH(const SqlExpr, other, columns)
        if (proof_same_value(subject, column, other))
            return true;
    return false;
}

Situation situation_without(Subject *subject, Situation situation, const SqlExpr *column)
{
    const Term *term = situation.terms;
    for (situation.terms = NULL; term; term = term->previous)
        if (term->on_groups || !reads(subject, term->expr, column))
            situation = add_term(subject, situation, *term);
    return situation;
}

Situation situation_flatten(Subject *subject, Situation situation)
{
    while (situation.outer) {
        const char *exists =
            arena_printf(&subject->arena, "EXISTS (%s)", situation_select(subject, &situation));
        situation = situation_with_text(subject, *situation.outer, exists, SQL_TRUE, NULL);
    }
    return situation;
}

bool situation_is_grouped(const Situation *situation)
{
    for (const Term *term = situation->terms; term; term = term->previous)
        if (term->on_groups)
            return true;
    return false;
}

uint64_t situation_hash(const Situation *situation, size_t *size)
{
    uint64_t seed = situation->outer ? situation_hash(situation->outer, size) : 0;
    uint64_t hash = random_stream(seed, situation->from);
    uint64_t group_seed = random_stream(seed + 1, situation->group);
    for (const Term *term = situation->terms; term; term = term->previous, ++*size)
        hash += random_stream(term->on_groups ? group_seed : seed, term->text);
    return hash;
}

const char *situation_commons(Subject *subject, const Situation *situation)
{
    bool inherits = situation->outer && situation->outer->block->commons == situation->block->commons;
    return inherits ? "" : block_with_text(subject, situation->block);
}

static int by_position(const void *a, const void *b)
{
    const Term *left = *(const Term *const *)a, *right = *(const Term *const *)b;
    return left->position == right->position ? strcmp(left->text, right->text)
                                             : (left->position > right->position) * 2 - 1;
}

const char *situation_terms(Subject *subject, const Situation *situation, bool on_groups)
{
    g_autoptr(GPtrArray) terms = g_ptr_array_new();
    for (const Term *term = situation->terms; term; term = term->previous)
        if (term->on_groups == on_groups)
            g_ptr_array_add(terms, (void *)term);
    g_ptr_array_sort(terms, by_position);
    g_autoptr(GString) out = g_string_new(NULL);
    FOR_EACH(const Term, term, terms)
        g_string_append(g_string_append(out, term_at ? " AND " : ""), term->text);
    return arena_strdup(&subject->arena, out->str);
}

static void append_clause(GString *out, const char *keyword, const char *text)
{
    if (*text)
        g_string_append_printf(out, " %s %s", keyword, text);
}

const char *situation_rows(Subject *subject, const Situation *situation, bool filters)
{
    g_autoptr(GString) out = g_string_new(NULL);
    bool needs_table = sql_is_mysql_family(subject->dialect) && !*situation->from;
    append_clause(out, "FROM", needs_table ? "DUAL" : situation->from);
    append_clause(out, "WHERE", filters ? situation_terms(subject, situation, false) : "");
    append_clause(out, "GROUP BY", situation_is_grouped(situation) ? situation->group : "");
    return arena_strdup(&subject->arena, out->str);
}

typedef struct {
    Subject *subject;
    const Block *block;
    GString *out;
} Listing;

/* In MySQL, HAVING sees only the columns that are selected or grouped by. */
static bool list_bare_column(const SqlExpr *expr, void *data)
{
    const Listing *listing = data;
    const SqlExpr *meant = block_having_name(listing->subject, listing->block, expr);
    if (meant != expr && meant->kind != SQL_EXPR_COLUMN && expr->start > meant->start + meant->length)
        sql_expr_walk(meant, list_bare_column, data);
    else if (expr->kind == SQL_EXPR_COLUMN)
        g_string_append_printf(listing->out, ", %s",
                               sql_rewrite_text(listing->subject->rewrite, sql_expr_span(meant)));
    return !expr->select && !db_is_aggregate(expr);
}

const char *situation_select(Subject *subject, const Situation *situation)
{
    g_autoptr(GString) out = g_string_new(situation_commons(subject, situation));
    g_string_append(out, situation_is_grouped(situation) ? "SELECT count(*)" : "SELECT 1");
    for (const Term *term = situation->terms; term; term = term->previous)
        if (term->on_groups && sql_is_mysql_family(subject->dialect))
            sql_expr_walk(term->expr, list_bare_column, &(Listing){subject, situation->block, out});
    g_string_append(out, situation_rows(subject, situation, true));
    append_clause(out, "HAVING", situation_terms(subject, situation, true));
    return arena_strdup(&subject->arena, out->str);
}
