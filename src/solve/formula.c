#include "solve/formula.h"

enum {
    LOOK_DEPTH = 3, /* how far simplifying looks into a part */
    MOST_SEPARATE_RANGES = 8,
};

static Formula *formula_new(Solver *solver, Formula formula)
{
    return arena_copy(&solver->scratch, &formula, sizeof formula);
}

Formula *formula_constant(Solver *solver, bool truth)
{
    return formula_new(solver, (Formula){.kind = truth ? FORMULA_ALL : FORMULA_ANY});
}

Formula *formula_limit(Solver *solver, int column, const SqlDomain *domain)
{
    const SqlDomain *base = &solver->problem->domains[column];
    if (sql_domain_is_empty(domain))
        return formula_constant(solver, false);
    if (domain->allows_null == base->allows_null && sql_domain_covers(domain, base))
        return formula_constant(solver, true);
    const SqlDomain *copy = arena_copy(solver->arena, domain, sizeof *domain);
    return formula_new(solver, (Formula){.kind = FORMULA_LIMIT, .column = column, .domain = copy});
}

Formula *formula_null(Solver *solver, int column, bool is_null)
{
    SqlDomain domain = solver->problem->domains[column];
    domain.allows_null &= is_null;
    domain.allows_values &= !is_null;
    return formula_limit(solver, column, &domain);
}

Formula *formula_rule(Solver *solver, const Rule *rule)
{
    return formula_new(
        solver, (Formula){.kind = FORMULA_RULE, .rule = arena_copy(solver->arena, rule, sizeof *rule)});
}

/* Whether the formula surely holds when the column is NULL. */
static bool holds_for_null(const Formula *formula, int column, int depth)
{
    if (formula->kind == FORMULA_LIMIT)
        return formula->column == column && formula->domain->allows_null;
    if (formula->kind == FORMULA_RULE)
        return db_columns_contain(&formula->rule->excused, column);
    if (depth == 0)
        return false;
    bool is_all = formula->kind == FORMULA_ALL;
    for (size_t i = 0; i < formula->count; i++)
        if (holds_for_null(formula->parts[i], column, depth - 1) != is_all)
            return !is_all;
    return is_all;
}

/* In "x IS NULL OR x < y", the first alternative is no more than the second's ordinary nullability. */
static void drop_implied_nulls(GPtrArray *parts)
{
    for (guint i = parts->len; i-- > 0;) {
        const Formula *part = parts->pdata[i];
        if (part->kind != FORMULA_LIMIT || part->domain->allows_values)
            continue;
        for (guint other = 0; other < parts->len; other++) {
            if (other != i && holds_for_null(parts->pdata[other], part->column, LOOK_DEPTH)) {
                g_ptr_array_remove_index(parts, i);
                break;
            }
        }
    }
}

/* One limit that says the same as both, or NULL. `crowded` says that the ANY has many alternatives. */
static Formula *merge_limits(Solver *solver, FormulaKind kind, const Formula *a, const Formula *b,
                             bool crowded)
{
    if (a->kind != FORMULA_LIMIT || b->kind != FORMULA_LIMIT || a->column != b->column)
        return NULL;
    SqlDomain merged = *a->domain;
    if (kind == FORMULA_ALL) {
        sql_domain_intersect(&merged, b->domain, solver->arena);
        return formula_limit(solver, a->column, &merged);
    }
    if (!sql_domain_unite(&merged, b->domain, solver->arena))
        return NULL;
    /* Drawing from "x = 0 OR x >= 1.5" as one domain would hardly ever give the 0. */
    bool hides_one = merged.allows_values && !merged.listed &&
                     merged.range_count > MAX(a->domain->range_count, b->domain->range_count);
    if (hides_one && !crowded && solver->problem->roles[a->column] == SOLVE_FREE)
        return NULL;
    return formula_limit(solver, a->column, &merged);
}

/* Returns false if the part decides the whole. */
static bool add_part(Solver *solver, FormulaKind kind, GPtrArray *parts, Formula *part, bool crowded)
{
    if (part->kind == kind) {
        for (size_t i = 0; i < part->count; i++)
            if (!add_part(solver, kind, parts, part->parts[i], crowded))
                return false;
        return true;
    }
    if (formula_is(part, kind == FORMULA_ANY))
        return false;
    for (guint i = 0; i < parts->len; i++) {
        if (parts->pdata[i] == part)
            return true;
        Formula *merged = merge_limits(solver, kind, parts->pdata[i], part, crowded);
        if (merged) {
            g_ptr_array_remove_index(parts, i);
            return add_part(solver, kind, parts, merged, crowded);
        }
    }
    g_ptr_array_add(parts, part);
    return true;
}

Formula *formula_join(Solver *solver, FormulaKind kind, Formula *const *parts, size_t count)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (!add_part(solver, kind, kept, parts[i], count > MOST_SEPARATE_RANGES))
            return formula_constant(solver, kind == FORMULA_ANY);
    if (kind == FORMULA_ANY)
        drop_implied_nulls(kept);
    if (kept->len == 1)
        return kept->pdata[0];
    Formula **copy = arena_copy(&solver->scratch, kept->pdata, kept->len * sizeof(void *));
    return formula_new(solver, (Formula){.kind = kind, .parts = copy, .count = kept->len});
}

Formula *formula_both(Solver *solver, Formula *a, Formula *b)
{
    return formula_join(solver, FORMULA_ALL, (Formula *[]){a, b}, 2);
}

Formula *formula_either(Solver *solver, Formula *a, Formula *b)
{
    return formula_join(solver, FORMULA_ANY, (Formula *[]){a, b}, 2);
}
