/* What the files of domain.h share. */
#pragma once

#include "sql/domain.h"
#include "sql/format.h"

/* Decimals are counted up to this. In a type without a precision it stands for no limit. */
#define LARGEST_DECIMAL INT64_C(999999999999999999)

enum { DECIMAL_DIGITS = 18 };

static inline int64_t power_of_ten(int exponent)
{
    return (int64_t)sql_powers_of_ten[CLAMP(exponent, 0, DECIMAL_DIGITS)];
}

static inline bool is_open(const SqlType *type)
{
    return type->kind == SQL_TYPE_FLOAT || (type->kind == SQL_TYPE_DECIMAL && type->precision == 0);
}

static inline bool is_number(SqlValueKind kind)
{
    return kind == SQL_BOOL || kind == SQL_INT || kind == SQL_DECIMAL || kind == SQL_REAL ||
           kind == SQL_NUMBER;
}

static inline bool count_quotient(Int128 dividend, int64_t divisor, Int128 *below, Int128 *above)
{
    Int128 quotient = divisor == 1 ? dividend : dividend / divisor, rest = dividend - quotient * divisor;
    *below = quotient - (rest < 0);
    *above = quotient + (rest > 0);
    return true;
}

/* The order of a domain's `sorted`, in which values that the SqlType equates are equal. */
int sql_domain_order(const void *a, const void *b, void *type);

static inline int64_t largest_counted_whole(const SqlDomain *domain)
{
    return domain->kind == SQL_INT ? INT64_MAX : LARGEST_DECIMAL / power_of_ten(domain->scale);
}

/* Whether it is a whole number past all counts, and under the domain's ceiling. */
bool sql_domain_holds_uncounted(const SqlDomain *domain, const SqlValue *value);

static inline bool has_pattern(const char *const *patterns, size_t count, const char *pattern)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(patterns[i], pattern))
            return true;
    return false;
}

/* Whether every field but the list allows the value. */
bool sql_domain_fields_allow(const SqlDomain *domain, const SqlValue *value);
