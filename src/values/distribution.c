/* Distributions over positions. They use only arithmetic that IEEE 754 defines exactly, since the results of
 * libm's log and exp differ between versions. */
#include "values/parts.h"

#include <math.h>

enum { MOST_TRIES = 64 };

static double logarithm(double x)
{
    int exponent;
    double fraction = frexp(x, &exponent) * G_SQRT2;
    double z = (fraction - 1) / (fraction + 1), sum = 0;
    for (int odd = 19; odd > 0; odd -= 2)
        sum = sum * z * z + 1.0 / odd;
    return 2 * z * sum + (exponent - 0.5) * G_LN2;
}

static double exponential(double x)
{
    int exponent = (int)(CLAMP(x, -700, 700) / G_LN2 + (x < 0 ? -0.5 : 0.5));
    double rest = CLAMP(x, -700, 700) - exponent * G_LN2, sum = 1;
    for (int term = 13; term > 0; term--)
        sum = 1 + sum * rest * (1.0 / term);
    return ldexp(sum, exponent);
}

/* The integral of x^(rise - 1) from 1, and its inverse. */
static double area(double x, double rise)
{
    return rise == 0 ? logarithm(x) : (exponential(rise * logarithm(x)) - 1) / rise;
}

static double area_inverse(double y, double rise)
{
    return exponential(rise == 0 ? y : logarithm(MAX(1 + y * rise, 1e-300)) / rise);
}

/* Hörmann and Derflinger's rejection-inversion. */
static uint64_t pick_zipf(double exponent, uint64_t bits, uint64_t count)
{
    double rise = fabs(1 - exponent) < 1e-6 ? 0 : 1 - exponent;
    double first = area(1.5, rise) - 1, last = area((double)count + 0.5, rise);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        double y = first + random_unit(random_next(&bits)) * (last - first);
        double x = area_inverse(y, rise);
        if (x < 1.5)
            return 0;
        uint64_t rank = MIN((uint64_t)MIN(x + 0.5, 0x1p63), count);
        if (x >= (double)rank ||
            y >= area((double)rank + 0.5, rise) - exponential(-exponent * logarithm((double)rank)))
            return rank - 1;
    }
    return 0;
}

/* The sum of twelve uniform numbers, which is close to a standard normal one. */
static double bell(uint64_t *state)
{
    uint64_t sum = 0;
    for (int i = 0; i < 6; i++) {
        uint64_t bits = random_next(state);
        sum += (bits >> 32) + (uint32_t)bits;
    }
    return (double)sum * 0x1p-32 - 6;
}

static uint64_t pick_normal(const Curve *curve, uint64_t bits, uint64_t count)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        double x = curve->mean + 0.5 + curve->stddev * bell(&bits);
        if (x >= 0 && x < (double)count)
            return MIN((uint64_t)x, count - 1);
    }
    return curve->mean < 0 ? 0 : MIN((uint64_t)MIN(curve->mean, 0x1p63), count - 1);
}

uint64_t curve_pick(const Curve *curve, uint64_t bits, uint64_t count)
{
    if (curve->distribution == DISTRIBUTION_NORMAL)
        return pick_normal(curve, bits, count);
    if (curve->distribution == DISTRIBUTION_ZIPF)
        return pick_zipf(curve->exponent, bits, count);
    return random_below(bits, count);
}

static double read_real(const char *text, double otherwise)
{
    char *end = NULL;
    double real = text ? g_ascii_strtod(text, &end) : 0;
    return end != text && isfinite(real) ? real : otherwise;
}

Curve curve_over(const ColumnSettings *settings, uint64_t count)
{
    return (Curve){settings->distribution, read_real(settings->mean, ((double)count + 1) / 2) - 1,
                   read_real(settings->stddev, (double)count / 6), settings->exponent};
}

uint64_t distribution_pick(const ColumnSettings *settings, uint64_t bits, uint64_t count)
{
    Curve curve = curve_over(settings, count);
    return count > 1 ? curve_pick(&curve, bits, count) : 0;
}
