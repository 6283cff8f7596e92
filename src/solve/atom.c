/* An atom becomes a limit on its column as far as a domain can say it, and a rule for the rest. */
#include "solve/formula.h"
#include "solve/narrow.h"

enum { DECIDED = SQL_TRUE | SQL_FALSE };

static SqlTruth truth_with(Solver *solver, const SqlExpr *atom, int column, SqlValue value)
{
    solver->row[column] = value;
    SqlTruth truth = sql_eval_truth(atom, &(SqlEvalContext){solver->row, solver->now, &solver->scratch});
    solver->row[column] = sql_null();
    return truth;
}

/* Returns whether every listed value could be judged. */
static bool filter_list(Solver *solver, const Rule *rule, SqlDomain *domain)
{
    SqlValue *kept = arena_new(&solver->scratch, SqlValue, domain->value_count);
    size_t count = 0;
    bool judged = true;
    for (size_t i = 0; i < domain->value_count; i++) {
        SqlTruth truth = truth_with(solver, rule->expr, rule->columns.at[0], domain->values[i]);
        judged &= truth != SQL_UNDECIDED;
        if (truth & (rule->outcomes | SQL_UNDECIDED))
            kept[count++] = domain->values[i];
    }
    if (count < domain->value_count)
        sql_domain_keep_only(domain, kept, count, solver->arena);
    return judged;
}

/* SQLite compares dates as text, and floats are rounded, so the very end of a range may fail. Removes such
 * ends, and returns whether that was enough. */
static bool confirm_ends(Solver *solver, const Rule *rule, SqlDomain *domain)
{
    for (int side = 0; side < 2; side++) {
        for (int tries = 0; domain->allows_values; tries++) {
            SqlRange span = sql_domain_span(domain);
            SqlValue end = sql_domain_value(domain, side ? span.high : span.low);
            if (truth_with(solver, rule->expr, rule->columns.at[0], end) & (rule->outcomes | SQL_UNDECIDED))
                break;
            if (tries > 0)
                return false;
            sql_domain_exclude(domain, &end, solver->arena);
        }
    }
    return true;
}

/* Returns whether every value that is left satisfies the rule. */
static bool narrow_values(Solver *solver, const Rule *rule, bool supported, SqlDomain *domain)
{
    if (!domain->allows_values || (domain->listed && supported && filter_list(solver, rule, domain)))
        return true;
    unsigned wanted = rule->outcomes & DECIDED;
    if (wanted == 0 || wanted == DECIDED) {
        SqlDomain unused = *domain;
        /* What can be narrowed exactly is never UNKNOWN for a value. */
        bool decided = narrow(solver, rule->expr, true, &unused) && !unused.json;
        domain->allows_values = wanted != 0 || !decided;
        return decided;
    }
    bool exact = narrow(solver, rule->expr, wanted == SQL_TRUE, domain);
    if (!supported || !domain->allows_values)
        return exact || !domain->allows_values;
    if (domain->listed)
        return filter_list(solver, rule, domain) || exact;
    return exact && (!sql_domain_is_counted(domain) || confirm_ends(solver, rule, domain));
}

static Formula *for_one_column(Solver *solver, Rule *rule, bool supported)
{
    int column = rule->columns.at[0];
    SqlDomain domain = solver->problem->domains[column];
    SqlTruth for_null = term_is_strict(solver, rule->expr, column) ? SQL_UNKNOWN
                        : supported ? truth_with(solver, rule->expr, column, sql_null())
                                    : SQL_UNDECIDED;
    /* Where versions differ on NULL, as SQLite's json_valid does, it is simply not used. */
    domain.allows_null &= (for_null & (rule->outcomes | (supported ? 0 : SQL_UNDECIDED))) != 0;
    bool exact = narrow_values(solver, rule, supported, &domain);
    Formula *limit = formula_limit(solver, column, &domain);
    rule->excused = rule->columns;
    return exact ? limit : formula_both(solver, limit, formula_rule(solver, supported ? rule : &(Rule){0}));
}

static Formula *for_columns(Solver *solver, Rule *rule, bool supported)
{
    Formula **parts = arena_new(&solver->scratch, Formula *, rule->columns.count + 1);
    size_t count = 0;
    rule->excused.at = arena_new(solver->arena, int, rule->columns.count);
    bool only_unknown = rule->outcomes == SQL_UNKNOWN;
    for (size_t i = 0; i < rule->columns.count; i++) {
        int column = rule->columns.at[i];
        if (!term_is_strict(solver, rule->expr, column))
            continue;
        if (!only_unknown)
            rule->excused.at[rule->excused.count++] = column;
        if (only_unknown || !(rule->outcomes & SQL_UNKNOWN))
            parts[count++] = formula_null(solver, column, only_unknown);
    }
    if (only_unknown && count > 0 && count == rule->columns.count)
        return formula_join(solver, FORMULA_ANY, parts, count);
    parts[count++] = formula_rule(solver, supported ? rule : &(Rule){0});
    return formula_join(solver, only_unknown ? FORMULA_ANY : FORMULA_ALL, parts, count);
}

static Formula *at_clock(Solver *solver, const SqlExpr *atom, unsigned outcomes, DbColumnList columns)
{
    Rule rule = {.expr = atom, .outcomes = outcomes, .now = solver->now, .columns = columns};
    bool supported = sql_is_supported(atom);
    solver->needs_engine |= !supported;
    if (columns.count == 1)
        return for_one_column(solver, &rule, supported);
    if (columns.count == 0 && supported) {
        SqlTruth truth = sql_eval_truth(atom, &(SqlEvalContext){solver->row, solver->now, &solver->scratch});
        if (truth != SQL_UNDECIDED)
            return formula_constant(solver, truth & outcomes);
        solver->needs_engine = true;
    }
    return for_columns(solver, &rule, supported && columns.count > 0);
}

Formula *formula_for_atom(Solver *solver, const SqlExpr *atom, unsigned outcomes)
{
    if (term_is_strict(solver, atom, -1))
        return formula_constant(solver, outcomes & SQL_UNKNOWN);
    DbColumnList columns = term_columns(solver, atom);
    Formula *formula = at_clock(solver, atom, outcomes, columns);
    if (solver->later == solver->now || !term_reads_clock(atom))
        return formula;
    g_array_append_vals(solver->clocked, columns.at, (guint)columns.count);
    solver->reads_clock = true;
    solver->now = solver->later;
    Formula *later = at_clock(solver, atom, outcomes, columns);
    solver->now = solver->problem->now;
    return formula_both(solver, formula, later);
}
