/* Runs a program on a row. This is the generator's inner loop. */
#include "solve/program.h"

#include "sql/format.h"

#include <math.h>

static inline bool read_count(const SqlDomain *domain, const SqlValue *value, int64_t *count)
{
    *count = value->integer;
    if (G_LIKELY(value->kind == domain->kind &&
                 (value->kind != SQL_DECIMAL || value->scale == domain->scale)))
        return true;
    Int128 below, above;
    if (!sql_domain_count(domain, value, &below, &above) || below != (int64_t)below)
        return false;
    *count = (int64_t)below;
    return true;
}

bool program_snap(const SqlDomain *domain, SqlRange window, int64_t *count)
{
    bool found = false;
    int64_t sought = *count;
    for (size_t i = 0; i < domain->range_count; i++) {
        SqlRange range = domain->ranges[i];
        int64_t below = CLAMP(sought, range.low, range.high), above = below;
        if (domain->step > 1) {
            below -= (int64_t)(((uint64_t)below - (uint64_t)range.low) % (uint64_t)domain->step);
            above = below < above ? below + domain->step : below;
        }
        if (above >= sought && above <= window.high) {
            *count = above;
            return true;
        }
        if (below <= sought && below >= window.low) {
            *count = below;
            found = true;
        }
        if (range.high >= sought)
            break;
    }
    return found;
}

static inline bool holds_count(const SqlDomain *domain, int64_t count)
{
    if (G_LIKELY(domain->range_count == 1 && domain->step == 1))
        return count >= domain->ranges->low && count <= domain->ranges->high;
    return program_snap(domain, (SqlRange){count, count}, &count);
}

static bool is_excused(const Rule *rule, const SqlValue *row)
{
    for (size_t i = 0; i < rule->excused.count; i++)
        if (row[rule->excused.at[i]].kind == SQL_NULL)
            return true;
    return false;
}

bool program_passes(const SolveProgram *program, const Rule *check, const SqlValue *row, Arena *scratch)
{
    unsigned accepted = check->outcomes | (program->trusts_engine ? SQL_UNDECIDED : 0);
    return is_excused(check, row) ||
           (sql_eval_truth(check->expr, &(SqlEvalContext){row, check->now, scratch}) & accepted) != 0;
}

static bool should_swap(const Swap *swap, const SqlValue *row, Arena *scratch)
{
    const SqlValue *low = &row[swap->low], *high = &row[swap->high];
    if (low->kind == SQL_NULL || high->kind == SQL_NULL)
        return false;
    if (!swap->rule) {
        int64_t first, second;
        return read_count(swap->low_domain, low, &first) && read_count(swap->high_domain, high, &second) &&
               first > second &&
               (swap->same_domain ||
                (holds_count(swap->low_domain, second) && holds_count(swap->high_domain, first)));
    }
    SqlTruth truth = sql_eval_truth(swap->rule->expr, &(SqlEvalContext){row, swap->rule->now, scratch});
    bool in_order =
        truth == SQL_UNDECIDED ? sql_value_compare(low, high) <= 0 : (truth & swap->rule->outcomes) != 0;
    return !in_order && (swap->same_domain || (sql_domain_contains(swap->low_domain, high) &&
                                               sql_domain_contains(swap->high_domain, low)));
}

static void run_swaps(const SolveProgram *program, SqlValue *row, Arena *scratch)
{
    bool swapped = true;
    for (size_t pass = 0; swapped && pass < program->swap_count; pass++) {
        swapped = false;
        for (const Swap *swap = program->swaps; swap < program->swaps + program->swap_count; swap++) {
            if (!should_swap(swap, row, scratch))
                continue;
            SqlValue low = row[swap->low];
            row[swap->low] = row[swap->high];
            row[swap->high] = low;
            swapped = true;
        }
    }
}

typedef enum { SUM_KNOWN, SUM_NULL, SUM_FAILED } SumStatus;

static inline SumStatus add_up(const SolveProgram *program, const Term *term, const Term *end,
                               const SqlValue *row, Int128 *sum)
{
    for (*sum = 0; term < end; term++) {
        Int128 product = term->coefficient;
        for (int i = 0; i < term->degree; i++) {
            int column = term->factors[i];
            int64_t count;
            if (row[column].kind == SQL_NULL)
                return SUM_NULL;
            if (!read_count(&program->domains[program->positions[column]], &row[column], &count) ||
                (product != (int64_t)product && fabs((double)product * (double)count) > 1e37))
                return SUM_FAILED;
            product *= count;
        }
        if (__builtin_add_overflow(*sum, product, sum))
            return SUM_FAILED;
    }
    return SUM_KNOWN;
}

/* Narrows the window to the counts x for which slope * x + offset has the sign. */
static inline bool narrow_window(Int128 slope, Int128 offset, Sign sign, SqlRange *window)
{
    if (slope == 0)
        return sign == ZERO ? offset == 0 : sign == NOT_ZERO ? offset != 0 : offset >= 0;
    Int128 size = slope < 0 ? -slope : slope, quotient = offset, rest = 0;
    if (size != 1) {
        bool is_small = offset == (int64_t)offset && size == (int64_t)size;
        quotient = is_small ? (int64_t)offset / (int64_t)size : offset / size;
        rest = offset - quotient * size;
        quotient -= rest < 0;
    }
    Int128 edge = slope > 0 ? -quotient : quotient;
    Int128 low = slope > 0 || sign == ZERO ? MAX(edge, window->low) : window->low;
    Int128 high = slope < 0 || sign == ZERO ? MIN(edge, window->high) : window->high;
    *window = (SqlRange){(int64_t)low, (int64_t)high};
    return low <= high && (sign != ZERO || rest == 0);
}

/* The coarsest unit that a drawn count is a multiple of: a moved price stays in whole cents. */
static int64_t grain_of(const SqlDomain *domain, int64_t count)
{
    if (domain->kind >= SQL_TIME)
        return count % (60 * SQL_SECOND) == 0 ? 60 * SQL_SECOND : count % SQL_SECOND == 0 ? SQL_SECOND : 1;
    int64_t grain = 1;
    for (int digits = 0; digits < domain->scale && count % 10 == 0; digits++, count /= 10)
        grain *= 10;
    return grain;
}

/* Where a count that lies outside the window goes: no deeper inside than it lay outside, and if possible
 * on its own side of zero, or of now. */
static int64_t move_inside(const SolveProgram *program, const SqlDomain *domain, SqlRange window,
                           int64_t count, uint64_t bits)
{
    int64_t grain = grain_of(domain, count), pivot = 0;
    if (domain->kind == SQL_DATE || domain->kind == SQL_TIMESTAMP)
        pivot = domain->kind == SQL_DATE ? program->now / SQL_DAY : program->now;
    Int128 low = window.low, high = window.high, unit = MAX(grain, domain->step);
    if (count < low) {
        high = MIN(high, 2 * low - count + unit);
        high = count <= pivot && low < pivot ? MIN(high, pivot) : high;
    } else {
        low = MAX(low, 2 * high - count - unit);
        low = count >= pivot && high >= pivot && (high > pivot || pivot == 0) ? MAX(low, pivot) : low;
    }
    int64_t moved = (int64_t)(low + random_below(bits, (uint64_t)(high - low) + 1));
    if (grain == 1)
        return moved;
    Int128 rounded = moved - moved % grain;
    rounded += rounded < window.low ? grain : rounded > window.high ? -grain : 0;
    return rounded >= window.low && rounded <= window.high ? (int64_t)rounded : moved;
}

static bool fit(const SolveProgram *program, const Step *step, SqlValue *row, uint64_t bits)
{
    if (step->column >= 0 && row[step->column].kind == SQL_NULL)
        return true;
    SqlRange window = step->column >= 0 ? step->span : (SqlRange){0, 0};
    for (const Bound *bound = step->bounds; bound < step->bounds + step->bound_count; bound++) {
        const Term *offset_terms = bound->terms + bound->slope_count;
        Int128 slope, offset;
        SumStatus status = add_up(program, bound->terms, offset_terms, row, &slope);
        if (status == SUM_KNOWN)
            status = add_up(program, offset_terms, bound->terms + bound->count, row, &offset);
        if (status == SUM_FAILED ||
            (status == SUM_KNOWN && !narrow_window(slope, offset, bound->sign, &window)))
            return false;
    }
    if (step->column < 0)
        return true;
    int64_t count = window.low;
    if (window.low < window.high) {
        if (!read_count(step->domain, &row[step->column], &count))
            return false;
        if (count >= window.low && count <= window.high && row[step->column].kind != SQL_REAL)
            return true;
        if (count < window.low || count > window.high)
            count =
                move_inside(program, step->domain, window, count, random_at(bits, (uint64_t)step->column));
    }
    if (!holds_count(step->domain, count) && !program_snap(step->domain, window, &count))
        return false;
    row[step->column] = sql_domain_value(step->domain, count);
    return true;
}

static bool derive(const Step *step, SqlValue *row, Arena *scratch)
{
    if (is_excused(step->rule, row))
        return true;
    SqlValue value, *target = &row[step->column];
    if (step->copied >= 0)
        value = row[step->copied];
    else if (sql_eval(step->source, &(SqlEvalContext){row, step->rule->now, scratch}, &value) != SQL_EVAL_OK)
        return false;
    if (value.kind == SQL_NULL)
        return (step->rule->outcomes & SQL_UNKNOWN) != 0;
    bool as_it_is = sql_has_bytes(&value) && value.kind == step->domain->kind;
    if (as_it_is || !sql_domain_convert(step->domain, &value, scratch, target)) {
        if (!as_it_is && (value.kind != SQL_REAL || step->domain->type->kind != SQL_TYPE_FLOAT))
            return false;
        *target = value;
    }
    return step->fits || sql_domain_contains(step->domain, target);
}

bool program_run_steps(const SolveProgram *program, SqlValue *row, uint64_t bits, Arena *scratch)
{
    for (const Step *step = program->steps; step < program->steps + program->step_count; step++)
        if (!(step->source ? derive(step, row, scratch) : fit(program, step, row, bits)))
            return false;
    return true;
}

bool solve_settle(const SolveProgram *program, SqlValue *row, uint64_t bits, Arena *scratch)
{
    run_swaps(program, row, scratch);
    if (!program_run_steps(program, row, bits, scratch))
        return false;
    for (size_t i = 0; i < program->check_count; i++) {
        /* A fresh draw is more believable than a searched row, so half of the failures get one. */
        if (!program_passes(program, program->checks[i], row, scratch))
            return program->variable_count > 0 && random_at(bits, UINT32_MAX) & 1 &&
                   program_search(program, row, bits, scratch);
    }
    return true;
}
