/* Exact decimals of up to 38 digits. Whatever returns false needs more than that. */
#pragma once

#include "sql/eval/node.h"

typedef struct {
    Int128 digits;
    int scale;
} Decimal;

typedef enum { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP } Rounding; /* ties go away from zero */

bool decimal_read(const SqlValue *number, Decimal *decimal); /* any kind of number but SQL_REAL */
SqlValue decimal_value(Decimal decimal, Arena *arena);       /* a SQL_DECIMAL or a SQL_NUMBER */

/* A negative scale rounds to tens, hundreds and so on, and leaves a scale of 0. */
bool decimal_rescale(Decimal *decimal, int64_t scale, Rounding rounding);

/* Gives both the larger of their scales. */
bool decimal_align(Decimal *a, Decimal *b);

/* `divisor` is not zero. */
bool decimal_divide(Decimal *dividend, Decimal divisor, int scale, Rounding rounding, bool *exact);

int decimal_digit_count(Decimal decimal); /* 0 for zero */

/* The scale at which PostgreSQL divides: at least 16 significant digits, counted in groups of four. */
int decimal_quotient_scale(Decimal dividend, Decimal divisor);
