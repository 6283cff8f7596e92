#include "sql/eval/decimal.h"

enum { MOST_DIGITS = 38 };

static Int128 power_of_ten(int exponent)
{
    return exponent < 20 ? (Int128)sql_powers_of_ten[exponent]
                         : (Int128)sql_powers_of_ten[19] * sql_powers_of_ten[exponent - 19];
}

static Uint128 magnitude(Int128 number)
{
    return number < 0 ? -(Uint128)number : (Uint128)number;
}

/* Multiplies by 10^exponent. */
static bool shift_left(Int128 *digits, int64_t exponent)
{
    return exponent <= MOST_DIGITS && !__builtin_mul_overflow(*digits, power_of_ten((int)exponent), digits) &&
           magnitude(*digits) < (Uint128)power_of_ten(MOST_DIGITS);
}

bool decimal_read(const SqlValue *number, Decimal *decimal)
{
    if (G_LIKELY(number->kind != SQL_NUMBER)) {
        *decimal = (Decimal){number->integer, number->scale};
        return number->kind <= SQL_DECIMAL;
    }
    *decimal = (Decimal){0};
    bool negative = number->bytes[0] == '-';
    for (uint32_t i = negative; i < number->length; i++) {
        if (number->bytes[i] == '.')
            decimal->scale = (int)(number->length - 1 - i);
        else if (g_ascii_isdigit(number->bytes[i]) && shift_left(&decimal->digits, 1))
            decimal->digits += number->bytes[i] - '0';
        else
            return false;
    }
    decimal->digits *= negative ? -1 : 1;
    return decimal->scale <= MOST_DIGITS;
}

SqlValue decimal_value(Decimal decimal, Arena *arena)
{
    if (G_LIKELY(decimal.digits == (int64_t)decimal.digits && decimal.scale <= SQL_MAX_SCALE))
        return sql_decimal((int64_t)decimal.digits, decimal.scale);
    size_t room = (size_t)(MOST_DIGITS + decimal.scale) + 4;
    char *end = (char *)arena_alloc(arena, room) + room, *at = end;
    Uint128 rest = magnitude(decimal.digits);
    for (int place = 0; rest || place <= decimal.scale; place++, rest /= 10) {
        if (place > 0 && place == decimal.scale)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (decimal.digits < 0)
        *--at = '-';
    return sql_bytes(SQL_NUMBER, at, (size_t)(end - at));
}

static Int128 divide_rounding(Int128 dividend, Int128 divisor, Rounding rounding, bool *exact)
{
    Int128 quotient = dividend / divisor;
    Uint128 rest = magnitude(dividend - quotient * divisor);
    int sign = (dividend < 0) == (divisor < 0) ? 1 : -1;
    *exact = rest == 0;
    bool away = rounding == ROUND_NEAREST ? 2 * rest >= magnitude(divisor)
                                          : rest && rounding == (sign > 0 ? ROUND_UP : ROUND_DOWN);
    return away ? quotient + sign : quotient;
}

bool decimal_rescale(Decimal *decimal, int64_t scale, Rounding rounding)
{
    if (scale > MOST_DIGITS || scale < decimal->scale - MOST_DIGITS)
        return false;
    int change = (int)scale - decimal->scale;
    decimal->scale = (int)MAX(scale, 0);
    if (change >= 0)
        return shift_left(&decimal->digits, change);
    decimal->digits = divide_rounding(decimal->digits, power_of_ten(-change), rounding, &(bool){false});
    return shift_left(&decimal->digits, MAX(-scale, 0));
}

bool decimal_align(Decimal *a, Decimal *b)
{
    return a->scale == b->scale ||
           decimal_rescale(a->scale < b->scale ? a : b, MAX(a->scale, b->scale), ROUND_NEAREST);
}

bool decimal_divide(Decimal *dividend, Decimal divisor, int scale, Rounding rounding, bool *exact)
{
    int shift = scale - dividend->scale + divisor.scale;
    if (!shift_left(shift >= 0 ? &dividend->digits : &divisor.digits, ABS(shift)))
        return false;
    *dividend = (Decimal){divide_rounding(dividend->digits, divisor.digits, rounding, exact), scale};
    return true;
}

int decimal_digit_count(Decimal decimal)
{
    int count = 0;
    while (count <= MOST_DIGITS && magnitude(decimal.digits) >= (Uint128)power_of_ten(count))
        count++;
    return count;
}

/* The leading digit in base 10,000, and its place. */
static int leading_group(Decimal decimal, int *weight)
{
    *weight = decimal.digits ? (int)sql_floor_divide(decimal_digit_count(decimal) - 1 - decimal.scale, 4) : 0;
    int shift = decimal.scale + 4 * *weight;
    Int128 digits = (Int128)magnitude(decimal.digits);
    return (int)(shift >= 0 ? digits / power_of_ten(shift) : digits * power_of_ten(-shift));
}

int decimal_quotient_scale(Decimal dividend, Decimal divisor)
{
    int above = 0, below = 0;
    bool smaller = leading_group(dividend, &above) <= leading_group(divisor, &below);
    int scale = 16 - 4 * (above - below - smaller);
    return MAX(scale, MAX(dividend.scale, divisor.scale));
}
