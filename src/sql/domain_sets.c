/* Two domains: their intersection, their union, and whether one holds the other. */
#include "sql/domain_private.h"

static bool same_units(const SqlDomain *a, const SqlDomain *b)
{
    return a->kind == b->kind && a->scale == b->scale;
}

/* The counts of `domain` that lie in a range of `other`. False if the two count different things. */
static bool convert_range(const SqlDomain *domain, const SqlDomain *other, SqlRange range, Int128 *low,
                          Int128 *high)
{
    SqlValue first = sql_domain_value(other, range.low), last = sql_domain_value(other, range.high);
    Int128 unused;
    return sql_domain_count(domain, &first, &unused, low) && sql_domain_count(domain, &last, high, &unused);
}

static void intersect_step(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    Int128 first, second;
    if (same_units(domain, other)) {
        if (other->step > 1)
            sql_domain_keep_step(domain, other->step, other->remainder, arena);
    } else if (other->step <= INT64_MAX / 2 &&
               convert_range(domain, other, (SqlRange){other->remainder, other->remainder + other->step},
                             &first, &second) &&
               second > first && second <= INT64_MAX) {
        sql_domain_keep_step(domain, (int64_t)(second - first), (int64_t)first, arena);
    }
}

static void intersect_counts(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    if (domain->type == other->type && domain->scale != other->scale && !domain->listed) {
        /* An open type's scale follows its bounds. */
        SqlRange span = sql_domain_span(other);
        SqlValue low = sql_domain_value(other, span.low), high = sql_domain_value(other, span.high);
        if (other->scale > domain->scale || span.low > 0)
            sql_domain_keep_from(domain, &low, true, arena);
        if (other->scale > domain->scale || span.high < 0)
            sql_domain_keep_to(domain, &high, true, arena);
    }
    SqlRange *ranges = arena_new(arena, SqlRange, domain->range_count + other->range_count);
    size_t count = 0;
    for (size_t mine = 0, theirs = 0; mine < domain->range_count && theirs < other->range_count;) {
        Int128 low, high;
        if (!convert_range(domain, other, other->ranges[theirs], &low, &high))
            return;
        SqlRange range = domain->ranges[mine];
        if (MAX(low, range.low) <= MIN(high, range.high))
            ranges[count++] = (SqlRange){(int64_t)MAX(low, range.low), (int64_t)MIN(high, range.high)};
        if (range.high < high)
            mine++;
        else
            theirs++;
    }
    domain->ranges = ranges;
    domain->range_count = count;
    domain->ceiling = MIN(domain->ceiling, other->ceiling);
    intersect_step(domain, other, arena);
}

static bool has_value(const SqlValue *values, size_t count, const SqlValue *value)
{
    for (size_t i = 0; i < count; i++)
        if (sql_value_compare(&values[i], value) == 0)
            return true;
    return false;
}

static const SqlValue *join_values(const SqlValue *values, size_t *count, const SqlValue *more,
                                   size_t more_count, Arena *arena)
{
    SqlValue *joined = arena_new(arena, SqlValue, *count + more_count);
    size_t known = *count;
    for (size_t i = 0; i < known; i++)
        joined[i] = values[i];
    for (size_t i = 0; i < more_count; i++)
        if (!has_value(values, known, &more[i]))
            joined[(*count)++] = more[i];
    return joined;
}

/* NULL stands for any value. */
static const SqlDomain *intersect_parts(const SqlDomain *a, const SqlDomain *b, Arena *arena)
{
    if (!a || !b || a == b)
        return a ? a : b;
    bool b_says_more = a->json && !b->json;
    SqlDomain *both = arena_copy(arena, b_says_more ? b : a, sizeof *a);
    if (a->json == b->json)
        sql_domain_intersect(both, b, arena);
    return both;
}

static size_t find_member(const SqlJsonMember *members, size_t count, const char *key)
{
    size_t at = 0;
    while (at < count && !g_str_equal(members[at].key, key))
        at++;
    return at;
}

static void intersect_json(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    domain->json = true;
    if (other->json_kinds) {
        domain->json_kinds = domain->json_kinds ? domain->json_kinds & other->json_kinds : other->json_kinds;
        domain->allows_values &= domain->json_kinds != 0;
    }
    SqlJsonMember *members = arena_new(arena, SqlJsonMember, domain->member_count + other->member_count);
    for (size_t i = 0; i < domain->member_count; i++)
        members[i] = domain->members[i];
    for (size_t i = 0; i < other->member_count; i++) {
        size_t at = find_member(members, domain->member_count, other->members[i].key);
        domain->member_count += at == domain->member_count;
        members[at].key = other->members[i].key;
        members[at].domain = intersect_parts(members[at].domain, other->members[i].domain, arena);
        domain->allows_values &= !members[at].domain || members[at].domain->allows_values;
    }
    domain->members = members;
}

static void intersect_bytes(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    domain->min_length = MAX(domain->min_length, other->min_length);
    domain->max_length = MIN(domain->max_length, other->max_length);
    domain->ascii_only |= other->ascii_only;
    domain->trimmed |= other->trimmed;
    if (domain->letter_case == SQL_CASE_ANY)
        domain->letter_case = other->letter_case;
    else if (other->letter_case != SQL_CASE_ANY && other->letter_case != domain->letter_case)
        sql_domain_exclude_matching(domain, "\\p{L}", arena);
    for (size_t i = 0; i < other->pattern_count; i++)
        sql_domain_keep_matching(domain, other->patterns[i], arena);
    for (size_t i = 0; i < other->banned_pattern_count; i++)
        sql_domain_exclude_matching(domain, other->banned_patterns[i], arena);
    if (other->excluded_count)
        domain->excluded = join_values(domain->excluded, &domain->excluded_count, other->excluded,
                                       other->excluded_count, arena);
    if (other->required_count)
        domain->required = join_values(domain->required, &domain->required_count, other->required,
                                       other->required_count, arena);
    domain->element = intersect_parts(domain->element, other->element, arena);
    if (other->json)
        intersect_json(domain, other, arena);
}

/* A column without a type takes that of whatever it must also be. */
static void adopt_type(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    SqlDomain untyped = *domain;
    *domain = *other;
    domain->allows_null = untyped.allows_null;
    sql_domain_intersect(domain, &untyped, arena);
    for (size_t i = 0; i < untyped.excluded_count; i++)
        sql_domain_exclude(domain, &untyped.excluded[i], arena);
}

void sql_domain_intersect(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    domain->allows_null &= other->allows_null;
    domain->allows_values &= other->allows_values;
    if (!domain->allows_values)
        return;
    if (domain->type->kind == SQL_TYPE_ANY && other->type->kind != SQL_TYPE_ANY) {
        adopt_type(domain, other, arena);
        return;
    }
    if (other->listed) {
        sql_domain_keep_only(domain, other->values, other->value_count, arena);
        return;
    }
    if (domain->kind == SQL_NUMBER && sql_domain_is_counted(other)) {
        SqlDomain numbers = *other;
        sql_domain_keep_only(&numbers, domain->values, domain->value_count, arena);
        sql_domain_keep_only(domain, numbers.values, numbers.value_count, arena);
    } else if (sql_domain_is_counted(domain) && sql_domain_is_counted(other))
        intersect_counts(domain, other, arena);
    else if (!sql_domain_is_counted(domain) && !sql_domain_is_counted(other))
        intersect_bytes(domain, other, arena);
    sql_domain_tidy(domain, arena);
}

static bool covers_counts(const SqlDomain *outer, const SqlDomain *inner)
{
    size_t at = 0;
    for (size_t i = 0; i < inner->range_count; i++) {
        SqlRange range = inner->ranges[i];
        SqlValue first = sql_domain_value(inner, range.low);
        SqlValue second =
            sql_domain_value(inner, range.low < range.high ? range.low + inner->step : range.low);
        Int128 low, high;
        /* Two neighbours that are both whole counts on the step show that all the others are. */
        if (inner->scale > outer->scale || !sql_domain_contains(outer, &first) ||
            !sql_domain_contains(outer, &second) || !convert_range(outer, inner, range, &low, &high))
            return false;
        while (at < outer->range_count && outer->ranges[at].high < low)
            at++;
        if (at == outer->range_count || high > outer->ranges[at].high)
            return false;
    }
    return outer->ceiling >= inner->ceiling;
}

static bool has_patterns(const char *const *patterns, size_t count, const char *const *wanted,
                         size_t wanted_count)
{
    for (size_t i = 0; i < wanted_count; i++)
        if (!has_pattern(patterns, count, wanted[i]))
            return false;
    return true;
}

static bool covers_part(const SqlDomain *outer, const SqlDomain *inner)
{
    return !outer || (inner && sql_domain_covers(outer, inner));
}

static bool covers_insides(const SqlDomain *outer, const SqlDomain *inner)
{
    for (size_t i = 0; i < outer->required_count; i++)
        if (!has_value(inner->required, inner->required_count, &outer->required[i]))
            return false;
    for (size_t i = 0; i < outer->member_count; i++) {
        size_t at = find_member(inner->members, inner->member_count, outer->members[i].key);
        if (at == inner->member_count || !covers_part(outer->members[i].domain, inner->members[at].domain))
            return false;
    }
    if (outer->json_kinds && (!inner->json_kinds || inner->json_kinds & ~outer->json_kinds))
        return false;
    return outer->json <= inner->json && covers_part(outer->element, inner->element);
}

static bool covers_bytes(const SqlDomain *outer, const SqlDomain *inner)
{
    const SqlType *type = outer->type;
    bool takes_any_text = type->kind == SQL_TYPE_TEXT || type->kind == SQL_TYPE_ANY;
    if (outer->listed || outer->kind != inner->kind || (!takes_any_text && type->kind != inner->type->kind))
        return false;
    if (type->length_in_bytes && type->length > 0 && !inner->type->length_in_bytes && !inner->ascii_only &&
        inner->max_length > type->length / 4)
        return false;
    for (size_t i = 0; i < outer->excluded_count; i++)
        if (sql_domain_contains(inner, &outer->excluded[i]))
            return false;
    return outer->min_length <= inner->min_length && outer->max_length >= inner->max_length &&
           outer->ascii_only <= inner->ascii_only && outer->trimmed <= inner->trimmed &&
           (outer->letter_case == SQL_CASE_ANY || outer->letter_case == inner->letter_case) &&
           has_patterns(inner->patterns, inner->pattern_count, outer->patterns, outer->pattern_count) &&
           has_patterns(inner->banned_patterns, inner->banned_pattern_count, outer->banned_patterns,
                        outer->banned_pattern_count) &&
           covers_insides(outer, inner);
}

static bool looks_inside(const SqlDomain *domain)
{
    bool counts_elements = domain->type->kind == SQL_TYPE_ARRAY &&
                           (domain->min_length > 0 || domain->max_length < SQL_ANY_LENGTH);
    return !domain->listed && (counts_elements || domain->element || domain->json_kinds ||
                               (domain->json && domain->type->kind != SQL_TYPE_JSON));
}

bool sql_domain_covers(const SqlDomain *outer, const SqlDomain *inner)
{
    if (!inner->allows_values || !outer->allows_values)
        return !inner->allows_values;
    if (inner->listed && !looks_inside(outer)) {
        for (size_t i = 0; i < inner->value_count; i++)
            if (!sql_domain_contains(outer, &inner->values[i]))
                return false;
        return true;
    }
    if (sql_domain_is_counted(outer) && sql_domain_is_counted(inner))
        return (outer->kind != SQL_DATE || inner->kind == SQL_DATE) && covers_counts(outer, inner);
    if (sql_domain_is_counted(inner) && outer->type->kind == SQL_TYPE_ANY) {
        g_auto(Arena) scratch = {0};
        SqlDomain everything = sql_domain_of(outer->type, &scratch);
        return covers_bytes(outer, &everything);
    }
    return !sql_domain_is_counted(outer) && covers_bytes(outer, inner);
}

bool sql_domain_same_values(const SqlDomain *a, const SqlDomain *b)
{
    return sql_domain_covers(a, b) && sql_domain_covers(b, a);
}

static bool unite_counts(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    bool exact = domain->step == other->step && domain->remainder == other->remainder;
    if (!exact) {
        domain->step = 1;
        domain->remainder = 0;
    }
    SqlRange *ranges = arena_new(arena, SqlRange, domain->range_count + other->range_count);
    size_t count = 0, mine = 0, theirs = 0;
    while (mine < domain->range_count || theirs < other->range_count) {
        bool mine_first =
            theirs == other->range_count ||
            (mine < domain->range_count && domain->ranges[mine].low < other->ranges[theirs].low);
        SqlRange range = mine_first ? domain->ranges[mine++] : other->ranges[theirs++];
        if (count && range.low <= (Int128)ranges[count - 1].high + domain->step)
            ranges[count - 1].high = MAX(ranges[count - 1].high, range.high);
        else
            ranges[count++] = range;
    }
    domain->ranges = ranges;
    domain->range_count = count;
    domain->ceiling = MAX(domain->ceiling, other->ceiling);
    return exact;
}

static bool unite_values(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    if (sql_domain_covers(domain, other))
        return true;
    if (sql_domain_covers(other, domain)) {
        *domain = *other;
        return true;
    }
    SqlDomain wide = sql_domain_of(domain->type, arena);
    bool comparable = domain->type == other->type && same_units(domain, other);
    if (comparable && domain->listed && other->listed) {
        size_t count = domain->value_count;
        const SqlValue *values =
            join_values(domain->values, &count, other->values, other->value_count, arena);
        sql_domain_keep_only(&wide, values, count, arena);
        *domain = wide;
        return true;
    }
    if (comparable && sql_domain_is_counted(domain)) {
        domain->listed = false;
        domain->value_count = 0;
        return unite_counts(domain, other, arena);
    }
    if (comparable)
        sql_domain_keep_lengths(&wide, MIN(domain->min_length, other->min_length),
                                MAX(domain->max_length, other->max_length), arena);
    *domain = wide;
    return false;
}

bool sql_domain_unite(SqlDomain *domain, const SqlDomain *other, Arena *arena)
{
    bool allows_null = domain->allows_null || other->allows_null;
    bool exact = unite_values(domain, other, arena);
    domain->allows_null = allows_null;
    return exact;
}
