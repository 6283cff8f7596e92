/* What a type allows, and narrowing it. */
#include "sql/domain_private.h"

#include "sql/calendar.h"
#include "sql/eval/decimal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    OPEN_SCALE = 6,
    SINGLE_SCALE = 4,
    FEW_VALUES = 16,
    UNCOUNTED_VALUES = 1000, /* that are listed above a bound too large to count */
};

static const SqlType open_integer = {.kind = SQL_TYPE_INTEGER, .name = "integer", .declared = "integer"};
static const SqlType open_decimal = {.kind = SQL_TYPE_DECIMAL, .name = "numeric", .declared = "numeric"};

static bool is_single(const SqlType *type)
{
    return type->kind == SQL_TYPE_FLOAT && type->precision > 0 && type->precision <= FLT_MANT_DIG;
}

static void count_in(SqlDomain *domain, SqlValueKind kind, SqlRange range, Arena *arena)
{
    const SqlType *type = domain->type;
    if (kind != SQL_DECIMAL && kind != SQL_BOOL && (type->min || type->max))
        range = (SqlRange){type->min, type->max};
    if (type->is_unsigned)
        range.low = MAX(range.low, 0);
    if (kind == SQL_TIME || kind == SQL_TIMESTAMP)
        domain->step = power_of_ten(6 - type->precision);
    domain->kind = kind;
    domain->ranges = arena_copy(arena, &range, sizeof range);
    domain->range_count = 1;
}

static void count_decimals(SqlDomain *domain, Arena *arena)
{
    const SqlType *type = domain->type;
    int64_t largest = LARGEST_DECIMAL;
    domain->scale = is_single(type) ? SINGLE_SCALE : OPEN_SCALE;
    int whole = is_open(type) ? 2 * DECIMAL_DIGITS : type->precision - type->scale;
    if (!is_open(type)) {
        /* A count cannot hold all of numeric(38,18): whole digits matter more than the last decimals. */
        domain->scale = CLAMP(type->scale, 0, CLAMP(DECIMAL_DIGITS - whole, OPEN_SCALE, DECIMAL_DIGITS));
        domain->step = power_of_ten(-type->scale);
        largest = power_of_ten(whole + domain->scale) - 1;
    }
    if (type->kind == SQL_TYPE_DECIMAL && whole + domain->scale > DECIMAL_DIGITS)
        domain->ceiling = (Int128)power_of_ten(whole) * power_of_ten(whole - DECIMAL_DIGITS) - 1;
    count_in(domain, SQL_DECIMAL, (SqlRange){-largest, largest}, arena);
}

static void list_labels(SqlDomain *domain, Arena *arena)
{
    SqlValue *values = arena_new(arena, SqlValue, domain->type->label_count);
    for (size_t i = 0; i < domain->type->label_count; i++)
        values[i] = sql_text(domain->type->labels[i]);
    domain->listed = true;
    domain->values = values;
    domain->value_count = domain->type->label_count;
}

static void limit_length(SqlDomain *domain)
{
    const SqlType *type = domain->type;
    if (type->length > 0)
        domain->max_length = MIN(type->length, SQL_ANY_LENGTH);
    if (type->length > 0 && type->padded && type->kind != SQL_TYPE_TEXT)
        domain->min_length = domain->max_length;
}

SqlDomain sql_domain_of(const SqlType *type, Arena *arena)
{
    static const SqlValue booleans[] = {{.kind = SQL_BOOL, .integer = 0}, {.kind = SQL_BOOL, .integer = 1}};
    SqlDomain domain = {.type = type,
                        .allows_null = true,
                        .allows_values = true,
                        .kind = SQL_TEXT,
                        .step = 1,
                        .max_length = SQL_ANY_LENGTH,
                        .ascii_only = type->ascii_only,
                        .json = type->kind == SQL_TYPE_JSON};
    switch (type->kind) {
    case SQL_TYPE_BOOLEAN:
        count_in(&domain, SQL_BOOL, (SqlRange){0, 1}, arena);
        domain.listed = true;
        domain.values = booleans;
        domain.value_count = G_N_ELEMENTS(booleans);
        break;
    case SQL_TYPE_INTEGER:
        count_in(&domain, SQL_INT, (SqlRange){INT64_MIN, INT64_MAX}, arena);
        domain.ceiling = type->is_unsigned && g_strcmp0(type->name, "bigint") == 0 ? UINT64_MAX : 0;
        break;
    case SQL_TYPE_DECIMAL:
    case SQL_TYPE_FLOAT:
        count_decimals(&domain, arena);
        break;
    case SQL_TYPE_DATE:
        count_in(&domain, SQL_DATE, (SqlRange){SQL_FIRST_DAY, SQL_LAST_DAY}, arena);
        break;
    case SQL_TYPE_TIME:
        count_in(&domain, SQL_TIME, (SqlRange){0, SQL_DAY - 1}, arena);
        break;
    case SQL_TYPE_TIMESTAMP:
        count_in(&domain, SQL_TIMESTAMP,
                 (SqlRange){SQL_FIRST_DAY * SQL_DAY, (SQL_LAST_DAY + 1) * SQL_DAY - 1}, arena);
        break;
    case SQL_TYPE_INTERVAL:
        count_in(&domain, SQL_INTERVAL, (SqlRange){-SQL_LAST_DAY * SQL_DAY, SQL_LAST_DAY * SQL_DAY}, arena);
        break;
    case SQL_TYPE_ENUM:
        list_labels(&domain, arena);
        break;
    case SQL_TYPE_UUID:
        domain.min_length = domain.max_length = SQL_UUID_LENGTH;
        break;
    case SQL_TYPE_BINARY:
        domain.kind = SQL_BLOB;
        limit_length(&domain);
        break;
    case SQL_TYPE_TEXT:
    case SQL_TYPE_BITS:
        limit_length(&domain);
        break;
    default:
        break;
    }
    sql_domain_tidy(&domain, arena);
    return domain;
}

static Int128 modulo(Int128 number, int64_t divisor)
{
    g_assert(divisor > 0);
    Int128 rest = number % divisor;
    return rest < 0 ? rest + divisor : rest;
}

/* Keeps the counts from `low` to `high`, or with `inside` false, all others. */
static void cut_ranges(SqlDomain *domain, Int128 low, Int128 high, bool inside, Arena *arena)
{
    SqlRange *kept = arena_new(arena, SqlRange, domain->range_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < domain->range_count; i++) {
        SqlRange range = domain->ranges[i];
        Int128 parts[2][2] = {{range.low, MIN(range.high, low - 1)}, {MAX(range.low, high + 1), range.high}};
        if (inside) {
            parts[0][0] = MAX(range.low, low);
            parts[0][1] = MIN(range.high, high);
        }
        for (int part = 0; part < (inside ? 1 : 2); part++) {
            Int128 first = parts[part][0], last = parts[part][1];
            if (domain->step > 1) {
                first += modulo(domain->remainder - first, domain->step);
                last -= modulo(last - domain->remainder, domain->step);
            }
            if (first <= last)
                kept[count++] = (SqlRange){(int64_t)first, (int64_t)last};
        }
    }
    domain->ranges = kept;
    domain->range_count = count;
}

static int compare_ranges(const void *a, const void *b)
{
    int64_t left = ((const SqlRange *)a)->low, right = ((const SqlRange *)b)->low;
    return (left > right) - (left < right);
}

/* Makes the ranges hold exactly the listed values. */
static void range_over_list(SqlDomain *domain, Arena *arena)
{
    SqlRange *ranges = arena_new(arena, SqlRange, domain->value_count);
    for (size_t i = 0; i < domain->value_count; i++)
        ranges[i] = (SqlRange){domain->values[i].integer, domain->values[i].integer};
    qsort(ranges, domain->value_count, sizeof *ranges, compare_ranges);
    size_t count = 0;
    for (size_t i = 0; i < domain->value_count; i++) {
        if (count && (Int128)ranges[count - 1].high + domain->step == ranges[i].low)
            ranges[count - 1].high = ranges[i].high;
        else
            ranges[count++] = ranges[i];
    }
    domain->ranges = ranges;
    domain->range_count = count;
}

static void set_list(SqlDomain *domain, const SqlValue *values, size_t count, Arena *arena)
{
    domain->listed = true;
    domain->values = values;
    domain->value_count = count;
    domain->allows_values &= count > 0;
    domain->sorted = NULL;
    domain->ceiling = 0;
    if (sql_domain_is_counted(domain)) {
        range_over_list(domain, arena);
    } else if (count > FEW_VALUES) {
        SqlValue *sorted = arena_copy(arena, values, count * sizeof *values);
        qsort_r(sorted, count, sizeof *sorted, sql_domain_order, (void *)domain->type);
        domain->sorted = sorted;
    }
}

void sql_domain_tidy(SqlDomain *domain, Arena *arena)
{
    if (sql_domain_is_counted(domain)) {
        if (domain->step > 1)
            cut_ranges(domain, INT64_MIN, INT64_MAX, true, arena);
        domain->allows_values &= domain->range_count > 0;
    }
    if (domain->element && !domain->element->allows_values)
        domain->max_length = 0;
    for (size_t i = 0; domain->element && i < domain->required_count; i++)
        domain->allows_values &= sql_domain_contains(domain->element, &domain->required[i]);
    domain->min_length = MAX(domain->min_length, (int64_t)domain->required_count);
    domain->allows_values &= domain->min_length <= domain->max_length;
    if (!domain->listed)
        return;
    SqlValue *kept = arena_new(arena, SqlValue, domain->value_count);
    size_t count = 0;
    for (size_t i = 0; domain->allows_values && i < domain->value_count; i++)
        if (sql_domain_fields_allow(domain, &domain->values[i]))
            kept[count++] = domain->values[i];
    set_list(domain, kept, count, arena);
}

static int64_t rescale_end(int64_t end, int shift, bool is_low)
{
    if (end == (is_low ? -LARGEST_DECIMAL : LARGEST_DECIMAL))
        return end;
    /* An end one unit from zero stems from "> 0" or "< 0": a bound that small would have raised the scale. */
    if (end == (is_low ? 1 : -1))
        return end;
    Int128 below, above;
    count_quotient((Int128)end * power_of_ten(shift), power_of_ten(-shift), &below, &above);
    return (int64_t)CLAMP(is_low ? above : below, -LARGEST_DECIMAL, LARGEST_DECIMAL);
}

/* Moves the scale of a float or an open decimal so that `value` is neither too fine nor, if the domain must
 * reach it, too large to count. */
static void fit_scale(SqlDomain *domain, const SqlValue *value, bool must_reach, Arena *arena)
{
    if (!is_open(domain->type) || domain->listed || domain->step > 1 || !is_number(value->kind))
        return;
    double size = fabs(sql_value_to_real(value));
    int scale = domain->scale;
    while (size > 1e-16 && size * (double)power_of_ten(scale) < 100 && scale < DECIMAL_DIGITS)
        scale++;
    while (must_reach && size * (double)power_of_ten(scale) > 1e17 && scale > 0)
        scale--;
    if (scale == domain->scale)
        return;
    SqlRange *ranges = arena_new(arena, SqlRange, domain->range_count);
    for (size_t i = 0; i < domain->range_count; i++)
        ranges[i] = (SqlRange){rescale_end(domain->ranges[i].low, scale - domain->scale, true),
                               rescale_end(domain->ranges[i].high, scale - domain->scale, false)};
    domain->ranges = ranges;
    domain->scale = scale;
    cut_ranges(domain, INT64_MIN, INT64_MAX, true, arena);
}

/* `side` is 1 to keep what lies above the bound, and -1 for what lies below. */
static void keep_listed_side(SqlDomain *domain, const SqlValue *bound, int side, bool included, Arena *arena)
{
    SqlValue limit, *kept = arena_new(arena, SqlValue, domain->value_count);
    if (!sql_domain_convert(domain, bound, arena, &limit))
        return;
    size_t count = 0;
    for (size_t i = 0; i < domain->value_count; i++) {
        int order = sql_value_compare(&domain->values[i], &limit);
        if (order == 0 ? included : (order > 0) == (side > 0))
            kept[count++] = domain->values[i];
    }
    set_list(domain, kept, count, arena);
}

/* Lowers the ceiling to the whole numbers under `bound`. */
static void lower_ceiling(SqlDomain *domain, const SqlValue *bound, bool included)
{
    Decimal limit;
    bool is_exact = is_number(bound->kind) && decimal_read(bound, &limit) &&
                    decimal_rescale(&limit, 0, included ? ROUND_DOWN : ROUND_UP);
    Int128 ceiling = is_exact ? MIN(limit.digits - !included, domain->ceiling) : 0;
    domain->ceiling = ceiling > largest_counted_whole(domain) ? ceiling : 0;
}

/* For a lower bound that no count reaches. */
static void list_uncounted(SqlDomain *domain, const SqlValue *low, bool included, Arena *arena)
{
    Decimal first;
    SqlValue *values = arena_new(arena, SqlValue, UNCOUNTED_VALUES);
    size_t count = 0;
    if (is_number(low->kind) && decimal_read(low, &first) &&
        decimal_rescale(&first, 0, included ? ROUND_UP : ROUND_DOWN))
        for (first.digits += !included; count < UNCOUNTED_VALUES; first.digits++)
            values[count++] = decimal_value(first, arena);
    sql_domain_keep_only(domain, values, count, arena);
}

static void keep_side(SqlDomain *domain, const SqlValue *bound, int side, bool included, Arena *arena)
{
    if (domain->type->kind == SQL_TYPE_ANY && !domain->listed && is_number(bound->kind)) {
        SqlDomain numbers = sql_domain_of(bound->kind == SQL_INT ? &open_integer : &open_decimal, arena);
        sql_domain_intersect(domain, &numbers, arena);
    }
    if (domain->listed && !sql_domain_is_counted(domain)) {
        keep_listed_side(domain, bound, side, included, arena);
        return;
    }
    fit_scale(domain, bound, is_number(bound->kind) && sql_value_to_real(bound) * side > 0, arena);
    if (side < 0)
        lower_ceiling(domain, bound, included);
    Int128 below, above;
    if (!sql_domain_count(domain, bound, &below, &above))
        return;
    Int128 edge = side > 0 ? (included ? above : below + 1) : (included ? below : above - 1);
    if (domain->type->kind == SQL_TYPE_FLOAT && is_number(bound->kind)) {
        /* The engine rounds what it stores, which may carry a value across the bound. */
        double real = sql_value_to_real(bound);
        bool single = is_single(domain->type);
        if (fabs(real) < 1e30 && (!included || (single && (double)(float)real != real)))
            edge += side * ((ABS(edge) >> ((single ? FLT_MANT_DIG : DBL_MANT_DIG) - 2)) + included);
    }
    cut_ranges(domain, side > 0 ? edge : INT64_MIN, side > 0 ? INT64_MAX : edge, true, arena);
    if (side > 0 && domain->range_count == 0 && domain->ceiling)
        list_uncounted(domain, bound, included, arena);
    else
        sql_domain_tidy(domain, arena);
}

void sql_domain_keep_from(SqlDomain *domain, const SqlValue *low, bool included, Arena *arena)
{
    keep_side(domain, low, 1, included, arena);
}

void sql_domain_keep_to(SqlDomain *domain, const SqlValue *high, bool included, Arena *arena)
{
    keep_side(domain, high, -1, included, arena);
}

static int compare_values(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return sql_value_compare(a, b);
}

void sql_domain_keep_only(SqlDomain *domain, const SqlValue *values, size_t count, Arena *arena)
{
    for (size_t i = 0; i < count; i++)
        fit_scale(domain, &values[i], true, arena);
    const SqlDomain before = *domain;
    for (size_t i = 0; i < count; i++)
        if (sql_domain_holds_uncounted(&before, &values[i]))
            domain->kind = SQL_NUMBER;
    g_autoptr(GTree) seen = g_tree_new_with_data(compare_values, NULL);
    SqlValue *kept = arena_new(arena, SqlValue, count);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        SqlValue *value = &kept[kept_count];
        if (!sql_domain_convert(domain, &values[i], arena, value) ||
            !sql_domain_contains(&before, domain->kind == before.kind ? value : &values[i]) ||
            g_tree_lookup(seen, value))
            continue;
        g_tree_insert(seen, value, value);
        kept_count++;
    }
    set_list(domain, kept, kept_count, arena);
}

/* A copy of the array with one more item. */
static void *append(const void *items, size_t *count, const void *item, size_t size, Arena *arena)
{
    char *grown = arena_alloc(arena, (*count + 1) * size);
    if (*count)
        memcpy(grown, items, *count * size);
    memcpy(grown + (*count)++ * size, item, size);
    return grown;
}

void sql_domain_exclude(SqlDomain *domain, const SqlValue *value, Arena *arena)
{
    SqlValue banned;
    if (sql_domain_holds_uncounted(domain, value))
        lower_ceiling(domain, value, false);
    if (!sql_domain_convert(domain, value, arena, &banned) || !sql_domain_contains(domain, &banned))
        return;
    SqlTypeKind kind = domain->type->kind;
    bool has_length = kind == SQL_TYPE_TEXT || kind == SQL_TYPE_BINARY || kind == SQL_TYPE_ANY;
    if (sql_domain_is_counted(domain))
        cut_ranges(domain, banned.integer, banned.integer, false, arena);
    else if (has_length && sql_has_bytes(&banned) && banned.length == 0)
        domain->min_length = 1;
    else
        domain->excluded = append(domain->excluded, &domain->excluded_count, &banned, sizeof banned, arena);
    sql_domain_tidy(domain, arena);
}

void sql_domain_keep_lengths(SqlDomain *domain, int64_t min, int64_t max, Arena *arena)
{
    domain->min_length = MAX(domain->min_length, min);
    domain->max_length = MIN(domain->max_length, max);
    sql_domain_tidy(domain, arena);
}

static void add_pattern(SqlDomain *domain, const char *const **patterns, size_t *count, const char *pattern,
                        Arena *arena)
{
    if (has_pattern(*patterns, *count, pattern))
        return;
    const char *copy = arena_strdup(arena, pattern);
    *patterns = append(*patterns, count, &copy, sizeof copy, arena);
    if (has_pattern(domain->patterns, domain->pattern_count, pattern) &&
        has_pattern(domain->banned_patterns, domain->banned_pattern_count, pattern))
        domain->allows_values = false;
    sql_domain_tidy(domain, arena);
}

void sql_domain_keep_matching(SqlDomain *domain, const char *pattern, Arena *arena)
{
    add_pattern(domain, &domain->patterns, &domain->pattern_count, pattern, arena);
}

void sql_domain_exclude_matching(SqlDomain *domain, const char *pattern, Arena *arena)
{
    add_pattern(domain, &domain->banned_patterns, &domain->banned_pattern_count, pattern, arena);
}

void sql_domain_keep_step(SqlDomain *domain, int64_t step, int64_t remainder, Arena *arena)
{
    /* Joins the two congruences with the extended Euclidean algorithm. */
    Int128 divisor = domain->step, next = step, factor = 1, next_factor = 0;
    while (next) {
        Int128 quotient = divisor / next, rest = divisor % next,
               rest_factor = factor - quotient * next_factor;
        divisor = next;
        next = rest;
        factor = next_factor;
        next_factor = rest_factor;
    }
    Int128 gap = modulo(remainder, step) - domain->remainder, joint = domain->step / divisor * step;
    if (gap % divisor || joint > INT64_MAX) {
        domain->allows_values = false;
        return;
    }
    Int128 steps = modulo(gap / divisor * factor, (int64_t)(step / divisor));
    domain->remainder = (int64_t)modulo(domain->remainder + steps * domain->step, (int64_t)joint);
    domain->step = (int64_t)joint;
    sql_domain_tidy(domain, arena);
}
