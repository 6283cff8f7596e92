/* Orders the columns so that each can be set from those before it. The last is chosen first; what its bounds
 * need of the earlier columns is passed on to them (Fourier-Motzkin elimination). */
#include "solve/plan.h"

#include "sql/format.h"

enum { MOST_IMPLIED = 48, LARGEST_TIGHT_LIMIT = 100000000 };

void plan_add_relation(Plan *plan, const Relation *relation, bool implied)
{
    PlannedRelation *planned = arena_new(&plan->scope.solver->scratch, PlannedRelation, 1);
    planned->relation = *relation;
    planned->implied = implied;
    plan->implied_count += implied;
    g_ptr_array_add(plan->relations, planned);
}

static bool mentions(const PlannedRelation *planned, int column)
{
    const Polynomial *polynomial = &planned->relation.polynomial;
    for (int i = 0; !planned->used && i < polynomial->count; i++)
        for (int factor = 0; factor < polynomial->terms[i].degree; factor++)
            if (polynomial->terms[i].factors[factor] == column)
                return true;
    return false;
}

/* Whether the column stands against all other terms, as a total does. */
static bool stands_alone(const Polynomial *with, const Polynomial *without)
{
    int64_t slope;
    bool alone = polynomial_is_constant(with, &slope);
    for (int i = 0; alone && i < without->count; i++)
        alone = without->terms[i].degree == 0 || (without->terms[i].coefficient > 0) != (slope > 0);
    return alone;
}

/* How badly a column suits as the last of those that are left. */
enum { KEY = 100000, UNSOLVED = 1000, SECOND_EQUATION = 100, PRODUCT = 20, NOT_ALONE = 10, NO_EQUATION = 5 };

typedef struct {
    int cost, equations, bounds, stated;
    const PlannedRelation *last; /* that was counted */
} Tally;

static void tally_relation(const Plan *plan, const PlannedRelation *planned, int column, Tally *tally)
{
    if (tally->last == planned)
        return;
    Polynomial with, without;
    int64_t slope;
    polynomial_split(&planned->relation.polynomial, column, &with, &without);
    tally->last = planned;
    tally->stated += !planned->implied;
    tally->bounds += !planned->implied || plan_role(plan, column) == SOLVE_FREE;
    tally->cost += polynomial_is_constant(&with, &slope) ? 0 : PRODUCT;
    if (planned->relation.sign == ZERO)
        tally->cost +=
            (tally->equations++ ? SECOND_EQUATION : 0) + (stands_alone(&with, &without) ? 0 : NOT_ALONE);
}

/* By position. */
static Tally *tally_columns(const Plan *plan)
{
    Tally *tallies = g_new0(Tally, plan->columns.count);
    FOR_EACH(const PlannedRelation, planned, plan->relations) {
        const Polynomial *polynomial = &planned->relation.polynomial;
        for (int i = 0; !planned->used && planned->relation.sign != NOT_ZERO && i < polynomial->count; i++) {
            for (int factor = 0; factor < polynomial->terms[i].degree; factor++) {
                int column = polynomial->terms[i].factors[factor];
                tally_relation(plan, planned, column, &tallies[plan->scope.positions[column]]);
            }
        }
    }
    FOR_EACH(const Equation, equation, plan->equations) {
        for (size_t i = 0; !equation->used && i < equation->rule->columns.count; i++) {
            int column = equation->rule->columns.at[i];
            Tally *tally = &tallies[plan->scope.positions[column]];
            if (equation->targets[0] == column || equation->targets[1] == column)
                tally->cost += (tally->equations++ ? SECOND_EQUATION : 0) + tally->stated * UNSOLVED;
            else
                tally->cost += UNSOLVED;
        }
    }
    return tallies;
}

/* -1 if nothing would set any column. */
static int choose_last(const Plan *plan)
{
    g_autofree Tally *tallies = tally_columns(plan);
    int best = -1, best_cost = INT_MAX;
    for (size_t i = 0; i < plan->columns.count; i++) {
        const Tally *tally = &tallies[i];
        SolveRole role = plan_role(plan, plan->columns.at[i]);
        int cost = tally->cost + (role == SOLVE_KEY ? KEY : 0) + (tally->equations ? 0 : NO_EQUATION);
        if (role != SOLVE_FIXED && tally->equations + tally->bounds > 0 && cost <= best_cost) {
            best = plan->columns.at[i];
            best_cost = cost;
        }
    }
    return best;
}

static void add_bound(const Plan *plan, GArray *bounds, const Polynomial *with, const Polynomial *without,
                      Sign sign)
{
    Term *terms = arena_new(plan->scope.solver->arena, Term, with->count + without->count);
    memcpy(terms, with->terms, (size_t)with->count * sizeof(Term));
    memcpy(terms + with->count, without->terms, (size_t)without->count * sizeof(Term));
    Bound bound = {terms, with->count, with->count + without->count, sign};
    g_array_append_val(bounds, bound);
}

static void add_bounded_step(Plan *plan, int column, const GArray *bounds)
{
    if (bounds->len == 0)
        return;
    Step step = {.column = column,
                 .bounds = arena_copy(plan->scope.solver->arena, bounds->data, bounds->len * sizeof(Bound)),
                 .bound_count = bounds->len};
    g_array_prepend_val(plan->steps, step);
}

/* A bound with a constant slope: slope * column + offset has the sign. */
typedef struct {
    int64_t slope;
    Polynomial offset;
    Sign sign;
    bool of_domain;
    Fidelity fidelity;
} Line;

/* The ends of a wide type are no bounds worth passing on. */
static void add_domain_lines(const Plan *plan, int column, GArray *lines)
{
    const SqlDomain *domain = scope_domain(&plan->scope, column);
    SqlDomain whole = sql_domain_of(domain->type, &plan->scope.solver->scratch);
    SqlRange span = sql_domain_span(domain), limits = sql_domain_span(&whole);
    for (int slope = 1; slope >= -1; slope -= 2) {
        int64_t end = slope > 0 ? span.low : span.high;
        bool is_tight = domain->kind != SQL_DATE && end > -LARGEST_TIGHT_LIMIT && end < LARGEST_TIGHT_LIMIT;
        Line line = {.slope = slope, .of_domain = true};
        if ((is_tight || end != (slope > 0 ? limits.low : limits.high)) && end != INT64_MIN &&
            polynomial_add_term(&line.offset, (Term){.coefficient = -slope * end}))
            g_array_append_val(lines, line);
    }
}

/* What two bounds on a column need of the other columns. */
static void combine(Plan *plan, const Line *a, const Line *b)
{
    if (b->sign == ZERO && a->sign != ZERO) {
        combine(plan, b, a);
        return;
    }
    bool opposed = (a->slope > 0) != (b->slope > 0);
    if ((a->of_domain && b->of_domain) || (!opposed && a->sign != ZERO) ||
        plan->implied_count >= MOST_IMPLIED)
        return;
    int64_t common = greatest_common_divisor(a->slope, b->slope);
    Relation implied = {.sign = b->sign, .fidelity = MAX(a->fidelity, b->fidelity)};
    if (!polynomial_add(&implied.polynomial, &a->offset, (opposed ? 1 : -1) * (ABS(b->slope) / common)) ||
        !polynomial_add(&implied.polynomial, &b->offset, ABS(a->slope) / common))
        return;
    polynomial_reduce(&implied.polynomial);
    plan_add_relation(plan, &implied, true);
}

/* In total = price * 0.0825, only some prices give whole cents. */
static void make_divisible(const Plan *plan, const Line *equation)
{
    for (int i = 0; i < equation->offset.count; i++) {
        const Term *term = &equation->offset.terms[i];
        int64_t step = ABS(equation->slope) / greatest_common_divisor(equation->slope, term->coefficient);
        SqlDomain *finest = NULL;
        for (int factor = 0; step > 1 && factor < term->degree; factor++) {
            SqlDomain *domain = scope_domain(&plan->scope, term->factors[factor]);
            if (plan_role(plan, term->factors[factor]) == SOLVE_FREE &&
                (!finest || domain->scale > finest->scale))
                finest = domain;
        }
        if (!finest)
            continue;
        SqlDomain stepped = *finest;
        sql_domain_keep_step(&stepped, step, 0, plan->scope.solver->arena);
        if (stepped.allows_values && sql_domain_span(&stepped).low < sql_domain_span(&stepped).high)
            *finest = stepped;
    }
}

typedef struct {
    double least, most;
} Reach;

/* Limits to a polynomial's value, judging by the ends of its columns' domains. */
static Reach reach_of(const Plan *plan, const Polynomial *polynomial)
{
    double least = 0, most = 0;
    for (int i = 0; i < polynomial->count; i++) {
        const Term *term = &polynomial->terms[i];
        double low = (double)term->coefficient, high = low;
        for (int factor = 0; factor < term->degree; factor++) {
            SqlRange span = sql_domain_span(scope_domain(&plan->scope, term->factors[factor]));
            double ends[] = {low * (double)span.low, low * (double)span.high, high * (double)span.low,
                             high * (double)span.high};
            low = MIN(MIN(ends[0], ends[1]), MIN(ends[2], ends[3]));
            high = MAX(MAX(ends[0], ends[1]), MAX(ends[2], ends[3]));
        }
        least += low - ABS(low) * 1e-12;
        most += high + ABS(high) * 1e-12;
    }
    return (Reach){least, most};
}

/* In width * height <= 60, a height of at least 1 leaves the width at most 60. */
static void imply_from_product(Plan *plan, int column, const Polynomial *slope, const Line *line)
{
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(Line));
    Reach reach = reach_of(plan, slope);
    if (reach.least >= 0 || reach.most <= 0)
        add_domain_lines(plan, column, ends);
    for (guint i = 0; i < ends->len && plan->implied_count < MOST_IMPLIED; i++) {
        const Line *end = &g_array_index(ends, Line, i);
        int direction = (end->slope > 0) == (reach.least < 0) ? 1 : -1;
        int64_t offset;
        Relation implied = {.fidelity = line->fidelity};
        if ((direction > 0 || line->sign == ZERO) && polynomial_is_constant(&end->offset, &offset) &&
            polynomial_add(&implied.polynomial, &line->offset, direction) &&
            polynomial_add(&implied.polynomial, slope, -direction * end->slope * offset))
            plan_add_relation(plan, &implied, true);
    }
}

static void bound_column(Plan *plan, int column)
{
    g_autoptr(GArray) bounds = g_array_new(false, false, sizeof(Bound));
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
    for (guint i = 0; i < plan->relations->len; i++) {
        PlannedRelation *planned = plan->relations->pdata[i];
        Line line = {.sign = planned->relation.sign, .fidelity = planned->relation.fidelity};
        Polynomial with;
        if (!mentions(planned, column) || line.sign == NOT_ZERO)
            continue;
        polynomial_split(&planned->relation.polynomial, column, &with, &line.offset);
        planned->used = true;
        plan->derived[plan->scope.positions[column]] |= line.sign == ZERO;
        add_bound(plan, bounds, &with, &line.offset, line.sign);
        if (polynomial_is_constant(&with, &line.slope))
            g_array_append_val(lines, line);
        else
            imply_from_product(plan, column, &with, &line);
    }
    if (lines->len > 0)
        add_domain_lines(plan, column, lines);
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        if (line->sign == ZERO)
            make_divisible(plan, line);
        for (guint other = 0; other < i; other++)
            combine(plan, line, &g_array_index(lines, Line, other));
    }
    add_bounded_step(plan, column, bounds);
}

/* Leaves what still mentions a column that has its step to be tested at the end. */
static void retire(Plan *plan, int column, GArray *tests)
{
    for (guint i = 0; i < plan->relations->len; i++) {
        PlannedRelation *planned = plan->relations->pdata[i];
        if (planned->used || (column >= 0 && !mentions(planned, column)))
            continue;
        planned->used = true;
        if (!planned->implied)
            add_bound(plan, tests, &(Polynomial){.count = 0}, &planned->relation.polynomial,
                      planned->relation.sign);
    }
    for (guint i = 0; i < plan->equations->len; i++) {
        Equation *equation = plan->equations->pdata[i];
        if (!equation->used && (column < 0 || db_columns_contain(&equation->rule->columns, column))) {
            equation->used = true;
            g_ptr_array_add(plan->checks, (void *)equation->rule);
        }
    }
}

static bool derive_column(Plan *plan, int column)
{
    Solver *solver = plan->scope.solver;
    for (guint i = 0; i < plan->equations->len; i++) {
        Equation *equation = plan->equations->pdata[i];
        if (equation->used || (equation->targets[0] != column && equation->targets[1] != column))
            continue;
        const Rule *rule = equation->rule;
        const SqlExpr *source = rule->expr->args[equation->targets[0] == column];
        Step step = {.column = column, .rule = rule, .source = source, .copied = term_column(solver, source)};
        const SqlDomain *domain = scope_domain(&plan->scope, column);
        DbColumnList sources = term_columns(solver, source);
        bool is_circular = db_columns_contain(&sources, column);
        bool is_plain = domain->type->kind == SQL_TYPE_TEXT
                            ? !domain->type->padded
                            : sql_domain_is_counted(domain) && domain->kind != SQL_DECIMAL &&
                                  solver->problem->dialect != SQL_SQLITE;
        if (is_circular || (step.copied < 0 && !is_plain))
            g_ptr_array_add(plan->checks, (void *)rule);
        equation->used = true;
        plan->derived[plan->scope.positions[column]] |= !is_circular;
        g_array_prepend_val(plan->steps, step);
        return true;
    }
    return false;
}

/* Applies a relation with no column, or with one in a linear term. False if it cannot hold. */
static bool absorb(Plan *plan, PlannedRelation *planned)
{
    const Relation *relation = &planned->relation;
    const Polynomial *polynomial = &relation->polynomial;
    bool is_rough = relation->fidelity == FIDELITY_ROUGH;
    int64_t slope, offset;
    if (polynomial_is_constant(polynomial, &offset)) {
        planned->used = true;
        return is_rough || (relation->sign == ZERO       ? offset == 0
                            : relation->sign == NOT_ZERO ? offset != 0
                                                         : offset >= 0);
    }
    int column = polynomial->terms[polynomial->terms[0].degree == 0].factors[0];
    Polynomial with, without;
    polynomial_split(polynomial, column, &with, &without);
    if (!polynomial_is_constant(&with, &slope) || !polynomial_is_constant(&without, &offset))
        return true;
    Arena *arena = plan->scope.solver->arena;
    SqlDomain narrowed = *scope_domain(&plan->scope, column);
    int64_t quotient = sql_floor_divide(offset, ABS(slope));
    SqlValue edge = sql_domain_value(&narrowed, slope > 0 ? -quotient : quotient);
    if (relation->sign == NOT_NEGATIVE)
        (slope > 0 ? sql_domain_keep_from : sql_domain_keep_to)(&narrowed, &edge, true, arena);
    else if (relation->sign == ZERO)
        sql_domain_keep_only(&narrowed, &edge, offset % slope == 0, arena);
    else if (offset % slope == 0)
        sql_domain_exclude(&narrowed, &edge, arena);
    /* The other relations count in the scale that the domain has now. */
    if (narrowed.scale != edge.scale)
        return true;
    planned->used = true;
    if (narrowed.allows_values && !(planned->implied && plan_role(plan, column) == SOLVE_FIXED))
        *scope_domain(&plan->scope, column) = narrowed;
    return narrowed.allows_values || is_rough;
}

static bool is_within_reach(const Plan *plan, const Relation *relation)
{
    Reach reach = reach_of(plan, &relation->polynomial);
    return relation->sign == NOT_ZERO || relation->fidelity == FIDELITY_ROUGH ||
           (reach.most >= 0 && (relation->sign != ZERO || reach.least <= 0));
}

/* A relation and its exact opposite: a <> b where a = b must hold. */
static bool is_denied(const Plan *plan, const Relation *unequal)
{
    for (guint i = 0; unequal->sign == NOT_ZERO && i < plan->relations->len; i++) {
        const Relation *other = &((const PlannedRelation *)plan->relations->pdata[i])->relation;
        for (int sign = -1; other->sign == ZERO && other->fidelity != FIDELITY_ROUGH && sign <= 1;
             sign += 2) {
            Polynomial difference = unequal->polynomial;
            if (polynomial_add(&difference, &other->polynomial, sign) && difference.count == 0)
                return true;
        }
    }
    return false;
}

static bool absorb_all(Plan *plan)
{
    for (guint i = 0; i < plan->relations->len; i++) {
        PlannedRelation *planned = plan->relations->pdata[i];
        if (!planned->used && (!absorb(plan, planned) || !is_within_reach(plan, &planned->relation) ||
                               is_denied(plan, &planned->relation)))
            return false;
    }
    return true;
}

bool plan_steps(Plan *plan)
{
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(Bound));
    for (int column; absorb_all(plan); retire(plan, column, tests)) {
        column = choose_last(plan);
        if (column < 0) {
            retire(plan, -1, tests);
            Step last = {.column = -1,
                         .bounds =
                             arena_copy(plan->scope.solver->arena, tests->data, tests->len * sizeof(Bound)),
                         .bound_count = tests->len};
            if (tests->len > 0)
                g_array_append_val(plan->steps, last);
            return true;
        }
        if (!derive_column(plan, column))
            bound_column(plan, column);
    }
    return false;
}
