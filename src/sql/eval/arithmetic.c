/* The operators on numbers. */
#include "sql/eval/decimal.h"
#include "sql/eval/function.h"

#include <float.h>
#include <math.h>

/* PostgreSQL raises an error for a result that overflows or underflows. */
static SqlEvalStatus give_real(const Call *call, double real, bool may_be_zero)
{
    if (call->node->type.id == TYPE_FLOAT4) {
        if (fabs(real) > FLT_MAX)
            return SQL_EVAL_UNKNOWN;
        real = (float)real;
    }
    /* MariaDB gives such a double a fixed number of decimals, and then compares it loosely. */
    if (call->node->rounded && call->node->dialect == SQL_MARIADB && real != trunc(real))
        return SQL_EVAL_UNKNOWN;
    *call->result = sql_real(real);
    return eval_known_if(isfinite(real) && (real != 0 || may_be_zero));
}

static SqlEvalStatus divide_by_zero(const Call *call)
{
    return call->node->dialect == SQL_SQLITE ? SQL_EVAL_OK : eval_refusal(call->node);
}

static SqlEvalStatus on_reals(const Call *call)
{
    double a = sql_value_to_real(&call->args[0]), b = sql_value_to_real(&call->args[1]);
    if (call->variant == '+' || call->variant == '-')
        return give_real(call, call->variant == '+' ? a + b : a - b, true);
    if (call->variant == '*')
        return give_real(call, a * b, a == 0 || b == 0);
    if (call->variant == '/')
        return isnan(a) ? SQL_EVAL_UNKNOWN : b == 0 ? divide_by_zero(call) : give_real(call, a / b, a == 0);
    if (call->variant != '%' || b == 0 || fabs(a) >= 0x1p53 || fabs(b) >= 0x1p53)
        return SQL_EVAL_UNKNOWN;
    if (call->node->dialect != SQL_SQLITE)
        return give_real(call, fmod(a, b), true);
    return trunc(b) == 0 ? SQL_EVAL_OK : give_real(call, fmod(trunc(a), trunc(b)) + 0.0, true);
}

/* Of an operand other than a column or a constant, we are not sure that MySQL takes it as unsigned or whole.
 */
static bool is_surely_unsigned(const Node *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (node->args[i]->column < 0 && !node->args[i]->constant)
            return false;
    return node->type.id == TYPE_UNSIGNED && (node->args[0]->column >= 0 || node->args[1]->column >= 0);
}

static SqlEvalStatus on_integers(const Call *call)
{
    Int128 a = call->args[0].integer, b = call->args[1].integer, result = 0;
    if (call->variant == '+' || call->variant == '-')
        result = call->variant == '+' ? a + b : a - b;
    else if (call->variant == '*')
        result = a * b;
    else if (b == 0)
        return divide_by_zero(call);
    else if (b == -1)
        result = call->variant == '%' ? 0 : -a;
    else
        result = call->variant == '%' ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b;
    const Node *node = call->node;
    if (node->dialect == SQL_SQLITE)
        return result == (int64_t)result ? give(call, sql_int((int64_t)result)) : on_reals(call);
    if (result < 0 && call->variant != '%' && is_surely_unsigned(node))
        return SQL_EVAL_ERROR;
    return eval_fit_integer(node, node->type.id, result, call->result);
}

static bool divide_decimals(const Call *call, Decimal *a, Decimal b)
{
    enum { MYSQL_EXTRA_DIGITS = 4 };
    bool exact = false;
    if (call->variant == 'd')
        return decimal_divide(a, b, 0, ROUND_TO_ZERO, &exact);
    if (call->node->dialect == SQL_POSTGRES)
        return decimal_divide(a, b, decimal_quotient_scale(*a, b), ROUND_NEAREST, &exact);
    /* MySQL carries more digits than it shows, and rounds them away at places that vary. */
    return decimal_divide(a, b, a->scale + MYSQL_EXTRA_DIGITS, ROUND_NEAREST, &exact) && exact;
}

static SqlEvalStatus on_decimals(const Call *call)
{
    enum { MYSQL_MOST_SCALE = 30 };
    Decimal a, b;
    if (!decimal_read(&call->args[0], &a) || !decimal_read(&call->args[1], &b))
        return SQL_EVAL_UNKNOWN;
    if (b.digits == 0 && strchr("/%d", call->variant))
        return divide_by_zero(call);
    bool fits = true;
    if (call->variant == '*') {
        fits = !__builtin_mul_overflow(a.digits, b.digits, &a.digits);
        a.scale += b.scale;
    } else if (call->variant == '/' || call->variant == 'd') {
        fits = divide_decimals(call, &a, b);
    } else if (!decimal_align(&a, &b)) {
        fits = false;
    } else if (call->variant == '%') {
        a.digits %= b.digits;
    } else {
        fits = !__builtin_add_overflow(a.digits, call->variant == '+' ? b.digits : -b.digits, &a.digits);
    }
    if (!fits || (sql_is_mysql_family(call->node->dialect) && a.scale > MYSQL_MOST_SCALE))
        return SQL_EVAL_UNKNOWN;
    return give(call, decimal_value(a, call->scratch));
}

/* `variant` is the operator, or 'd' for a division that drops the fraction. */
static SqlEvalStatus arithmetic(const Call *call)
{
    SqlValueKind a = call->args[0].kind, b = call->args[1].kind;
    if (a == SQL_INT && b == SQL_INT)
        return on_integers(call);
    return a == SQL_REAL || b == SQL_REAL ? on_reals(call) : on_decimals(call);
}

static SqlEvalStatus negate(const Call *call)
{
    if (call->args[0].kind == SQL_REAL)
        return give(
            call, sql_real(call->node->dialect == SQL_SQLITE ? 0 - call->args[0].real : -call->args[0].real));
    Decimal decimal;
    if (!decimal_read(&call->args[0], &decimal))
        return SQL_EVAL_UNKNOWN;
    decimal.digits = -decimal.digits;
    if (call->args[0].kind != SQL_INT)
        return give(call, decimal_value(decimal, call->scratch));
    return eval_fit_integer(call->node, call->node->dialect == SQL_POSTGRES ? call->node->type.id : TYPE_INT8,
                            decimal.digits, call->result);
}

static SqlEvalStatus bitwise(const Call *call)
{
    int64_t a = call->args[0].integer, b = call->args[call->count - 1].integer;
    int64_t result = call->variant == '&'   ? a & b
                     : call->variant == '|' ? a | b
                     : call->variant == '^' ? a ^ b
                                            : ~a;
    *call->result = sql_int(result);
    return eval_known_if(result >= 0 ||
                         !sql_is_mysql_family(call->node->dialect)); /* whose bits are unsigned */
}

/* Engines agree while no bit is shifted out at the top. */
static SqlEvalStatus shift(const Call *call)
{
    int64_t number = call->args[0].integer, count = call->args[1].integer;
    TypeId id = call->node->dialect == SQL_POSTGRES ? call->node->type.id : TYPE_INT8;
    if (count < 0 || count >= (id == TYPE_INT8 ? 64 : 32) ||
        (number < 0 && sql_is_mysql_family(call->node->dialect)))
        return SQL_EVAL_UNKNOWN;
    Int128 result = call->variant == '<' ? number * ((Int128)1 << count) : number >> count;
    return eval_known_if(eval_fit_integer(call->node, id, result, call->result) == SQL_EVAL_OK);
}

const Function eval_arithmetic_functions[] = {
    {"+", EVERY, "NN:0", arithmetic, '+'},
    {"-", EVERY, "NN:0", arithmetic, '-'},
    {"*", EVERY, "NN:0", arithmetic, '*'},
    {"/", MY, "nn:n", arithmetic, '/'},
    {"/", EVERY, "NN:0", arithmetic, '/'},
    {"%", EVERY, "NN:0", arithmetic, '%'},
    {"mod", PG | MY, "NN:0", arithmetic, '%'},
    {"div", MY, "II:0", arithmetic, 'd'},
    {"div", PG, "nn:n", arithmetic, 'd'},
    {"-", MY, "I:i", negate, 0},
    {"-", EVERY, "N:0", negate, 0},
    {"&", MY, "ii:U", bitwise, '&'},
    {"|", MY, "ii:U", bitwise, '|'},
    {"^", MY, "ii:U", bitwise, '^'},
    {"<<", MY, "ii:U", shift, '<'},
    {">>", MY, "ii:U", shift, '>'},
    {"&", LITE | PG, "II:0", bitwise, '&'},
    {"|", LITE | PG, "II:0", bitwise, '|'},
    {"#", PG, "II:0", bitwise, '^'},
    {"~", LITE | PG, "I:0", bitwise, '~'},
    {"<<", LITE | PG, "Ii:0", shift, '<'},
    {">>", LITE | PG, "Ii:0", shift, '>'},
    {0},
};
