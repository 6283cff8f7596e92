/* Functions of numbers. */
#include "sql/eval/decimal.h"
#include "sql/eval/function.h"

#include <math.h>

static SqlEvalStatus give_like_first(const Call *call, Decimal decimal)
{
    if (call->args[0].kind != SQL_INT && !IS_INTEGER(call->node->type.id))
        return give(call, decimal_value(decimal, call->scratch));
    TypeId id = call->node->dialect == SQL_SQLITE ? TYPE_INT8 : call->node->type.id;
    return eval_fit_integer(call->node, id, decimal.digits, call->result);
}

static SqlEvalStatus absolute(const Call *call)
{
    Decimal decimal;
    if (call->args[0].kind == SQL_REAL)
        return give(call, sql_real(fabs(call->args[0].real)));
    if (!decimal_read(&call->args[0], &decimal))
        return SQL_EVAL_UNKNOWN;
    decimal.digits = ABS(decimal.digits);
    return give_like_first(call, decimal);
}

static SqlEvalStatus sign(const Call *call)
{
    const SqlValue *number = &call->args[0];
    if (number->kind >= SQL_TEXT || (number->kind == SQL_REAL && isnan(number->real)))
        return SQL_EVAL_UNKNOWN;
    int order = sql_value_compare(number, &(SqlValue){.kind = SQL_INT});
    TypeId id = call->node->type.id;
    return give(call, IS_FLOAT(id)         ? sql_real(order)
                      : id == TYPE_NUMERIC ? sql_decimal(order, 0)
                                           : sql_int(order));
}

/* `variant` is a Rounding. */
static SqlEvalStatus round_number(const Call *call)
{
    static double (*const on_reals[])(double) = {
        [ROUND_NEAREST] = rint, [ROUND_TO_ZERO] = trunc, [ROUND_DOWN] = floor, [ROUND_UP] = ceil};
    int64_t scale = call->count > 1 ? call->args[1].integer : 0;
    if (call->args[0].kind == SQL_REAL)
        return scale == 0 ? give(call, sql_real(on_reals[call->variant](call->args[0].real)))
                          : SQL_EVAL_UNKNOWN;
    Decimal decimal;
    if (!decimal_read(&call->args[0], &decimal) ||
        !decimal_rescale(&decimal, call->node->dialect == SQL_POSTGRES ? scale : MIN(scale, decimal.scale),
                         (Rounding)call->variant))
        return SQL_EVAL_UNKNOWN;
    return give_like_first(call, decimal);
}

/* SQLite rounds by printing, and its versions differ near a tie. */
static SqlEvalStatus round_in_sqlite(const Call *call)
{
    double real = call->args[0].real;
    int64_t scale = call->count > 1 ? call->args[1].integer : 0;
    if (scale > 15 || scale < INT32_MIN)
        return SQL_EVAL_UNKNOWN;
    if (scale <= 0)
        return give(call, sql_real(fabs(real) > 0x1p52 ? real : trunc(real + (real < 0 ? -0.5 : 0.5)) + 0.0));
    double unit = (double)sql_powers_of_ten[scale], scaled = real * unit;
    *call->result = sql_real(round(scaled) / unit);
    return eval_known_if(fabs(scaled) < 1e12 && fabs(fabs(scaled - round(scaled)) - 0.5) > 1e-3);
}

static SqlEvalStatus root_or_power(const Call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (sql_has_bytes(&call->args[i]))
            return SQL_EVAL_UNKNOWN;
    double base = sql_value_to_real(&call->args[0]);
    double result = call->count == 1 ? sqrt(base) : pow(base, sql_value_to_real(&call->args[1]));
    *call->result = sql_real(result);
    /* A power that is not exact depends on the engine's maths library. */
    return eval_known_if(isfinite(result) &&
                         (call->count == 1 ||
                          (result == trunc(result) && fabs(result) < 0x1p53 && (result != 0 || base == 0))));
}

static SqlEvalStatus scale_of(const Call *call)
{
    Decimal decimal;
    return decimal_read(&call->args[0], &decimal) ? give(call, sql_int(decimal.scale)) : SQL_EVAL_UNKNOWN;
}

const Function eval_number_functions[] = {
    {"abs", LITE, "x:x", absolute, 0},
    {"abs @", PG | MY, "N:0", absolute, 0},
    {"sign", LITE, "x:x", sign, 0},
    {"sign", MY, "N:i", sign, 0},
    {"sign", PG, "F:f", sign, 0},
    {"sign", PG, "n:n", sign, 0},
    {"round", LITE, "f|i:f", round_in_sqlite, 0},
    {"round", PG, "F:f", round_number, ROUND_NEAREST},
    {"round", PG, "n|i:n", round_number, ROUND_NEAREST},
    {"round", MY | ROUNDS, "N|i:0", round_number, ROUND_NEAREST},
    {"trunc", LITE, "x:x", round_number, ROUND_TO_ZERO},
    {"trunc", PG, "F:f", round_number, ROUND_TO_ZERO},
    {"trunc", PG, "n|i:n", round_number, ROUND_TO_ZERO},
    {"truncate", MY | ROUNDS, "Ni:0", round_number, ROUND_TO_ZERO},
    {"floor", LITE, "x:x", round_number, ROUND_DOWN},
    {"floor", PG, "F:f", round_number, ROUND_DOWN},
    {"floor", MY, "I:0", give_first, 0},
    {"floor", MY, "n:i", round_number, ROUND_DOWN},
    {"floor", PG | MY | ROUNDS, "N:0", round_number, ROUND_DOWN},
    {"ceil ceiling", LITE, "x:x", round_number, ROUND_UP},
    {"ceil ceiling", PG, "F:f", round_number, ROUND_UP},
    {"ceil ceiling", MY, "I:0", give_first, 0},
    {"ceil ceiling", MY, "n:i", round_number, ROUND_UP},
    {"ceil ceiling", PG | MY | ROUNDS, "N:0", round_number, ROUND_UP},
    {"sqrt", EVERY, "F:f", root_or_power, 0},
    {"pow power", EVERY, "FF:f", root_or_power, 0},
    {"^", PG, "FF:f", root_or_power, 0},
    {"scale", PG, "n:i", scale_of, 0},
    {0},
};
