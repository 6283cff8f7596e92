#include "solve/polynomial.h"

#include "sql/calendar.h"

#include <math.h>

int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

bool polynomial_add_term(Polynomial *sum, Term term)
{
    for (int i = 0; i < sum->count; i++) {
        Term *like = &sum->terms[i];
        if (like->degree != term.degree ||
            memcmp(like->factors, term.factors, (size_t)term.degree * sizeof(int)) != 0)
            continue;
        if (__builtin_add_overflow(like->coefficient, term.coefficient, &term.coefficient))
            return false;
        *like = sum->terms[--sum->count];
        break;
    }
    if (term.coefficient == INT64_MIN || sum->count == MOST_TERMS)
        return false;
    if (term.coefficient != 0)
        sum->terms[sum->count++] = term;
    return true;
}

bool polynomial_add(Polynomial *sum, const Polynomial *addend, int64_t factor)
{
    for (int i = 0; i < addend->count; i++) {
        Term term = addend->terms[i];
        if (__builtin_mul_overflow(term.coefficient, factor, &term.coefficient) ||
            !polynomial_add_term(sum, term))
            return false;
    }
    return true;
}

/* Divides the coefficients by what they have in common with `divisor`, and returns that. */
static int64_t divide_out(Polynomial *polynomial, int64_t divisor)
{
    for (int i = 0; i < polynomial->count; i++)
        divisor = greatest_common_divisor(divisor, polynomial->terms[i].coefficient);
    for (int i = 0; divisor > 1 && i < polynomial->count; i++)
        polynomial->terms[i].coefficient /= divisor;
    return divisor;
}

void polynomial_reduce(Polynomial *polynomial)
{
    divide_out(polynomial, 0);
}

void polynomial_split(const Polynomial *polynomial, int column, Polynomial *with, Polynomial *without)
{
    with->count = without->count = 0;
    for (int i = 0; i < polynomial->count; i++) {
        const Term *term = &polynomial->terms[i];
        Term rest = {.coefficient = term->coefficient};
        for (int factor = 0; factor < term->degree; factor++)
            if (term->factors[factor] != column)
                rest.factors[rest.degree++] = term->factors[factor];

        Polynomial *part = rest.degree < term->degree ? with : without;
        part->terms[part->count++] = rest;
    }
}

bool polynomial_is_constant(const Polynomial *polynomial, int64_t *value)
{
    *value = polynomial->count ? polynomial->terms[0].coefficient : 0;
    return polynomial->count == 0 || (polynomial->count == 1 && polynomial->terms[0].degree == 0);
}

/* False also if a column would be squared. */
static bool multiply(Polynomial *product, const Polynomial *a, const Polynomial *b)
{
    product->count = 0;
    for (int i = 0; i < a->count * b->count; i++) {
        const Term *left = &a->terms[i / b->count], *right = &b->terms[i % b->count];
        Term term = {.degree = left->degree + right->degree};
        if (term.degree > MOST_FACTORS ||
            __builtin_mul_overflow(left->coefficient, right->coefficient, &term.coefficient))
            return false;
        for (int from_left = 0, from_right = 0; from_left + from_right < term.degree;) {
            int *factor = &term.factors[from_left + from_right];
            bool left_first =
                from_right == right->degree ||
                (from_left < left->degree && left->factors[from_left] < right->factors[from_right]);
            *factor = left_first ? left->factors[from_left++] : right->factors[from_right++];
            if (factor > term.factors && *factor == factor[-1])
                return false;
        }
        if (!polynomial_add_term(product, term))
            return false;
    }
    return true;
}

/* The value of an expression. Dates and times are in microseconds. */
typedef struct {
    Polynomial numerator;
    int64_t denominator;
    SqlValueKind kind; /* SQL_REAL if the engine computes it in floating point */
    Fidelity fidelity;
} Quantity;

static bool read_quantity(const BranchScope *scope, const SqlExpr *expr, Quantity *quantity);

static bool is_temporal(SqlValueKind kind)
{
    return kind >= SQL_DATE && kind <= SQL_INTERVAL;
}

static bool is_moment(SqlValueKind kind)
{
    return kind == SQL_DATE || kind == SQL_TIMESTAMP;
}

static bool rescale(Quantity *quantity, int64_t multiplier, int64_t divisor)
{
    Polynomial scaled = {.count = 0};
    int64_t common = greatest_common_divisor(multiplier, quantity->denominator);
    if (!polynomial_add(&scaled, &quantity->numerator, (divisor < 0 ? -multiplier : multiplier) / common) ||
        __builtin_mul_overflow(quantity->denominator / common, ABS(divisor), &quantity->denominator))
        return false;
    quantity->numerator = scaled;
    quantity->denominator /= divide_out(&quantity->numerator, quantity->denominator);
    return true;
}

static bool add_quantity(Quantity *sum, const Quantity *addend, int sign)
{
    int64_t common = greatest_common_divisor(sum->denominator, addend->denominator);
    g_assert(common > 0);
    Polynomial total = {.count = 0};
    if (!polynomial_add(&total, &sum->numerator, addend->denominator / common) ||
        !polynomial_add(&total, &addend->numerator, sign * (sum->denominator / common)) ||
        __builtin_mul_overflow(sum->denominator, addend->denominator / common, &sum->denominator))
        return false;
    sum->numerator = total;
    sum->fidelity = MAX(sum->fidelity, addend->fidelity);
    return true;
}

/* A count of `kind` and `scale`: the term's. */
static bool set_quantity(Quantity *quantity, Term term, SqlValueKind kind, int scale)
{
    quantity->numerator.count = 0;
    quantity->denominator = (int64_t)sql_powers_of_ten[kind == SQL_DECIMAL ? scale : 0];
    quantity->kind = kind == SQL_BOOL ? SQL_INT : kind;
    quantity->fidelity = FIDELITY_EXACT;
    return polynomial_add_term(&quantity->numerator, term) &&
           rescale(quantity, kind == SQL_DATE ? SQL_DAY : 1, 1);
}

static bool read_value(SqlValue value, Quantity *quantity)
{
    SqlMoment moment;
    if (value.kind == SQL_TEXT && sql_moment_parse(value.bytes, value.length, &moment) && moment.has_date)
        value = sql_counted(SQL_TIMESTAMP, moment.days * SQL_DAY + moment.clock - moment.offset);
    if (value.kind == SQL_REAL && fabs(value.real) < 1e12) {
        if (!set_quantity(quantity, (Term){.coefficient = llround(value.real * 1e6)}, SQL_DECIMAL, 6))
            return false;
        quantity->kind = SQL_REAL;
        quantity->fidelity = FIDELITY_ROUNDED;
        return true;
    }
    return value.kind != SQL_NULL && value.kind != SQL_REAL && !sql_has_bytes(&value) &&
           set_quantity(quantity, (Term){.coefficient = value.integer}, value.kind, value.scale);
}

/* Whether the constant is, or may be, an interval that counts months. */
static bool counts_months(const SqlExpr *expr)
{
    SqlInterval interval;
    if (expr->kind == SQL_EXPR_LITERAL && expr->value.kind == SQL_TEXT)
        return !sql_interval_parse(expr->value.bytes, expr->value.length, &interval) || interval.months != 0;
    return expr->kind != SQL_EXPR_CAST || counts_months(expr->args[0]);
}

static bool read_column(const BranchScope *scope, int column, Quantity *quantity)
{
    const SqlDomain *domain = scope_domain(scope, column);
    if (!sql_domain_is_counted(domain) || !domain->allows_values ||
        !set_quantity(quantity, (Term){1, 1, {column}}, domain->kind, domain->scale))
        return false;
    if (domain->type->kind == SQL_TYPE_FLOAT ||
        (domain->kind == SQL_DECIMAL && scope->solver->problem->dialect == SQL_SQLITE))
        quantity->kind = SQL_REAL;
    /* Rounding to a double keeps the order of two counts; rounding to a float need not. */
    if (domain->type->kind == SQL_TYPE_FLOAT && domain->type->precision > 0 && domain->type->precision < 53)
        quantity->fidelity = FIDELITY_ROUNDED;
    return true;
}

/* Only PostgreSQL's operators do arithmetic on dates, and MySQL's on a date and an interval. */
static bool add_times(const BranchScope *scope, Quantity *left, Quantity *right, int sign)
{
    SqlDialect dialect = scope->solver->problem->dialect;
    if (dialect == SQL_SQLITE || (dialect != SQL_POSTGRES && right->kind != SQL_INTERVAL))
        return false;
    SqlValueKind a = left->kind, b = right->kind;
    if ((!is_temporal(a) && !rescale(left, SQL_DAY, 1)) || (!is_temporal(b) && !rescale(right, SQL_DAY, 1)) ||
        !add_quantity(left, right, sign))
        return false;
    if (a == SQL_DATE && b == SQL_DATE) {
        left->kind = SQL_INT;
        return rescale(left, 1, SQL_DAY);
    }
    if (is_moment(a) != is_moment(b))
        left->kind = is_temporal(a) && is_temporal(b) ? SQL_TIMESTAMP : SQL_DATE;
    else
        left->kind = (a == SQL_TIME) != (b == SQL_TIME) ? SQL_TIME : SQL_INTERVAL;
    /* A time of day wraps around at midnight. */
    if (left->kind == SQL_TIME)
        left->fidelity = MAX(left->fidelity, FIDELITY_ROUNDED);
    return true;
}

static bool read_arithmetic(const BranchScope *scope, const SqlExpr *expr, Quantity *left)
{
    Quantity right;
    if (!read_quantity(scope, expr->args[0], left) || !read_quantity(scope, expr->args[1], &right))
        return false;
    bool adds = expr->op == SQL_OP_ADD || expr->op == SQL_OP_SUBTRACT;
    int sign = expr->op == SQL_OP_ADD ? 1 : -1;
    if (adds && (is_temporal(left->kind) || is_temporal(right.kind)))
        return add_times(scope, left, &right, sign);
    left->kind = MAX(left->kind, right.kind);
    left->fidelity = MAX(left->fidelity, right.fidelity);
    if (left->kind == SQL_REAL)
        left->fidelity = MAX(left->fidelity, FIDELITY_ROUNDED);
    if (adds)
        return add_quantity(left, &right, sign);
    if (expr->op == SQL_OP_MULTIPLY) {
        Polynomial factor = left->numerator;
        return multiply(&left->numerator, &factor, &right.numerator) && rescale(left, 1, right.denominator);
    }
    int64_t divisor;
    left->fidelity = MAX(left->fidelity, left->kind == SQL_INT ? FIDELITY_ROUGH : FIDELITY_ROUNDED);
    return polynomial_is_constant(&right.numerator, &divisor) && divisor != 0 &&
           rescale(left, right.denominator, divisor);
}

static bool sample(const BranchScope *scope, const SqlExpr *expr, int column, int64_t day, Quantity *quantity)
{
    Solver *solver = scope->solver;
    SqlValueKind kind = scope_domain(scope, column)->kind;
    SqlValue value;
    solver->row[column] = sql_counted(kind, kind == SQL_DATE ? day : day * SQL_DAY);
    SqlEvalStatus status =
        sql_eval(expr, &(SqlEvalContext){solver->row, solver->now, &solver->scratch}, &value);
    solver->row[column] = sql_null();
    return status == SQL_EVAL_OK && read_value(value, quantity);
}

/* julianday(x), date(x, '+1 day'), x + interval '1 month' and their like grow steadily with a date. This
 * finds the line by evaluating them on the same day of three years. */
static bool read_by_sampling(const BranchScope *scope, const SqlExpr *expr, Quantity *quantity)
{
    enum { FIRST_DAY = 16810, DAYS_APART = 1461 };
    DbColumnList columns = term_columns(scope->solver, expr);
    if (columns.count != 1 || !is_moment(scope_domain(scope, columns.at[0])->kind))
        return false;
    int column = columns.at[0];
    Quantity first, slope, bend;
    int64_t rise, curve;
    if (!sample(scope, expr, column, FIRST_DAY, &first) ||
        !sample(scope, expr, column, FIRST_DAY + DAYS_APART, &slope) ||
        !sample(scope, expr, column, FIRST_DAY + 2 * DAYS_APART, &bend) || !add_quantity(&bend, &slope, -1) ||
        !add_quantity(&slope, &first, -1) || !add_quantity(&bend, &slope, -1) ||
        !polynomial_is_constant(&bend.numerator, &curve) ||
        !polynomial_is_constant(&slope.numerator, &rise) || curve != 0 || rise % DAYS_APART != 0 || rise == 0)
        return false;
    Quantity origin;
    if (!read_column(scope, column, quantity) || !read_value(sql_counted(SQL_DATE, FIRST_DAY), &origin) ||
        !add_quantity(quantity, &origin, -1) || !rescale(quantity, 1, SQL_DAY) ||
        !rescale(quantity, rise / DAYS_APART, slope.denominator) || !add_quantity(quantity, &first, 1))
        return false;
    quantity->kind = first.kind;
    quantity->fidelity = FIDELITY_ROUGH;
    return true;
}

/* The time between two moments, in days or in the unit that the call names. */
static bool read_span(const BranchScope *scope, const SqlExpr *call, Quantity *quantity)
{
    bool has_unit = call->arg_count == 3;
    const char *unit = has_unit ? term_text(scope->solver, call->args[0]) : "day";
    g_autofree char *one = g_strconcat("1 ", unit, NULL);
    SqlInterval length;
    Quantity start;
    if (call->arg_count != 2U + has_unit || !sql_interval_parse(one, strlen(one), &length) ||
        !read_quantity(scope, call->args[has_unit ? 2 : 0], quantity) ||
        !read_quantity(scope, call->args[1], &start) || !is_moment(quantity->kind) ||
        !is_moment(start.kind) || !add_quantity(quantity, &start, -1))
        return false;
    quantity->kind = SQL_INT;
    quantity->fidelity = FIDELITY_ROUGH;
    return rescale(quantity, 1, length.microseconds + length.months * (SQL_DAY * 1461 / 48));
}

static bool read_operation(const BranchScope *scope, const SqlExpr *expr, Quantity *quantity)
{
    if (expr->kind == SQL_EXPR_BINARY && expr->op >= SQL_OP_ADD && expr->op <= SQL_OP_DIVIDE)
        return read_arithmetic(scope, expr, quantity);
    if (expr->kind == SQL_EXPR_UNARY && term_is(expr, " - + "))
        return read_quantity(scope, expr->args[0], quantity) &&
               rescale(quantity, *expr->name == '-' ? -1 : 1, 1);
    if (term_is(expr, " datediff timestampdiff "))
        return read_span(scope, expr, quantity);
    const char *field = term_is(expr, " extract date_part ") && expr->arg_count == 2
                            ? term_text(scope->solver, expr->args[0])
                            : NULL;
    if (field && g_ascii_strcasecmp(field, "epoch") == 0) {
        bool read = read_quantity(scope, expr->args[1], quantity) && rescale(quantity, 1, SQL_SECOND);
        quantity->kind = SQL_DECIMAL;
        return read;
    }
    const SqlType *type = expr->kind == SQL_EXPR_CAST ? expr->type : NULL;
    bool to_number = type && type->kind >= SQL_TYPE_INTEGER && type->kind <= SQL_TYPE_FLOAT;
    if (!(to_number || (type && type->kind == SQL_TYPE_TIMESTAMP)) ||
        !read_quantity(scope, expr->args[0], quantity) || to_number == is_temporal(quantity->kind))
        return false;
    bool rounds = type->kind == SQL_TYPE_INTEGER ? quantity->kind != SQL_INT
                                                 : type->kind == SQL_TYPE_DECIMAL && type->precision > 0;
    if (rounds)
        quantity->fidelity = FIDELITY_ROUGH;
    static const SqlValueKind kinds[] = {[SQL_TYPE_INTEGER] = SQL_INT,
                                         [SQL_TYPE_DECIMAL] = SQL_DECIMAL,
                                         [SQL_TYPE_FLOAT] = SQL_REAL,
                                         [SQL_TYPE_TIMESTAMP] = SQL_TIMESTAMP};
    quantity->kind = kinds[type->kind];
    return true;
}

static bool read_quantity(const BranchScope *scope, const SqlExpr *expr, Quantity *quantity)
{
    SqlValue value;
    if (term_constant(scope->solver, expr, &value)) {
        if (!read_value(value, quantity))
            return false;
        if (value.kind == SQL_INTERVAL && counts_months(expr))
            quantity->fidelity = FIDELITY_ROUGH;
        else if (value.kind == SQL_TEXT)
            quantity->fidelity = FIDELITY_ROUNDED;
        return true;
    }
    if (expr->kind == SQL_EXPR_COLUMN) {
        const SqlExpr *bare = term_bare(scope->solver, expr);
        if (bare == expr)
            return term_column(scope->solver, expr) >= 0 && read_column(scope, expr->column, quantity);
        /* A generated column rounds to its own type. */
        bool read = read_quantity(scope, bare, quantity);
        if (read && quantity->denominator > 1)
            quantity->fidelity = MAX(quantity->fidelity, FIDELITY_ROUNDED);
        return read;
    }
    return read_operation(scope, expr, quantity) || read_by_sampling(scope, expr, quantity);
}

static bool relate(Quantity left, SqlOp op, const Quantity *right, Relation *relation)
{
    bool mixed = (left.kind == SQL_REAL) != (right->kind == SQL_REAL) ||
                 (left.kind != right->kind && is_moment(left.kind));
    if (is_temporal(left.kind) != is_temporal(right->kind) || !add_quantity(&left, right, -1))
        return false;
    *relation = (Relation){.sign = op == SQL_OP_EQ   ? ZERO
                                   : op == SQL_OP_NE ? NOT_ZERO
                                                     : NOT_NEGATIVE,
                           .fidelity = MAX(left.fidelity, mixed ? FIDELITY_ROUNDED : FIDELITY_EXACT)};
    if (!polynomial_add(&relation->polynomial, &left.numerator, op == SQL_OP_LT || op == SQL_OP_LE ? -1 : 1))
        return false;
    polynomial_reduce(&relation->polynomial);
    return (op != SQL_OP_LT && op != SQL_OP_GT) ||
           polynomial_add_term(&relation->polynomial, (Term){.coefficient = -1});
}

/* x >> k = y, or x / k = y in whole numbers, puts x between two multiples. */
static bool relate_quotient(const BranchScope *scope, const SqlExpr *quotient, const SqlExpr *other,
                            Relation relations[2])
{
    SqlValue operand;
    Quantity dividend, multiple, width;
    if (quotient->kind != SQL_EXPR_BINARY ||
        (quotient->op != SQL_OP_SHIFT_RIGHT && quotient->op != SQL_OP_DIVIDE) ||
        !term_constant(scope->solver, quotient->args[1], &operand) || operand.kind != SQL_INT ||
        operand.integer <= 0 || (quotient->op == SQL_OP_SHIFT_RIGHT && operand.integer > 62))
        return false;
    int64_t divisor = quotient->op == SQL_OP_DIVIDE ? operand.integer : INT64_C(1) << operand.integer;
    if (!read_quantity(scope, quotient->args[0], &dividend) || !read_quantity(scope, other, &multiple) ||
        dividend.kind != SQL_INT ||
        (quotient->op == SQL_OP_DIVIDE && scope->solver->problem->dialect >= SQL_MARIADB))
        return false;
    dividend.fidelity = MAX(dividend.fidelity, FIDELITY_ROUNDED);
    return rescale(&multiple, divisor, 1) && relate(dividend, SQL_OP_GE, &multiple, &relations[0]) &&
           read_value(sql_int(divisor), &width) && add_quantity(&multiple, &width, 1) &&
           relate(dividend, SQL_OP_LT, &multiple, &relations[1]);
}

/* abs(x) <= y puts x between -y and y. */
static bool relate_distance(const BranchScope *scope, const SqlExpr *call, SqlOp op, const SqlExpr *other,
                            Relation relations[2])
{
    Quantity inner, limit;
    return term_is(call, " abs ") && call->arg_count == 1 && (op == SQL_OP_LT || op == SQL_OP_LE) &&
           read_quantity(scope, call->args[0], &inner) && read_quantity(scope, other, &limit) &&
           relate(inner, op, &limit, &relations[0]) && rescale(&inner, -1, 1) &&
           relate(inner, op, &limit, &relations[1]);
}

int relations_for(const BranchScope *scope, const SqlExpr *left, SqlOp op, const SqlExpr *right,
                  Relation relations[2])
{
    if ((op == SQL_OP_EQ && (relate_quotient(scope, left, right, relations) ||
                             relate_quotient(scope, right, left, relations))) ||
        relate_distance(scope, left, op, right, relations) ||
        relate_distance(scope, right, sql_op_mirrored(op), left, relations))
        return 2;
    Quantity a, b;
    return read_quantity(scope, left, &a) && read_quantity(scope, right, &b) && relate(a, op, &b, relations);
}
