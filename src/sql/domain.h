/* The values that a column may take. Narrowing only ever removes values. A domain's arrays are never changed
 * in place, so copying the struct copies the domain. */
#pragma once

#include "base/random.h"
#include "sql/value.h"

typedef struct {
    int64_t low, high; /* both included */
} SqlRange;

/* The `max_length` of a domain whose length has no limit. */
enum { SQL_ANY_LENGTH = INT32_MAX };

typedef enum { SQL_CASE_ANY, SQL_CASE_LOWER, SQL_CASE_UPPER } SqlLetterCase;

/* Bits. A mask of 0 means any. */
typedef enum {
    SQL_JSON_OBJECT = 1,
    SQL_JSON_ARRAY = 2,
    SQL_JSON_STRING = 4,
    SQL_JSON_NUMBER = 8,
    SQL_JSON_BOOLEAN = 16,
    SQL_JSON_NULL = 32,
} SqlJsonKind;

typedef struct SqlDomain SqlDomain;

/* A member that a JSON object must have. */
typedef struct {
    const char *key;
    const SqlDomain
        *domain; /* of a text, number, boolean or JSON type, which says how to write it; NULL: any */
} SqlJsonMember;

struct SqlDomain {
    const SqlType
        *type; /* a SQL_TYPE_ANY starts as text, and gives way to a number's type once bounded by one */
    bool allows_null;
    bool allows_values; /* false: nothing but NULL, if that */

    /* If `listed`, exactly these values, and every field below has been applied to them. Booleans and enums
     * start so. */
    bool listed;
    const SqlValue *values;
    size_t value_count;
    const SqlValue *sorted; /* the same in order, for a search; NULL if they are few or counted */

    /* Numbers, dates and times are counted: each is a whole number of units, held in a value of `kind` and
     * `scale`. A float or an open decimal is counted in 10^-scale too. For other types `kind` is SQL_TEXT or
     * SQL_BLOB and there are no ranges. */
    SqlValueKind kind;
    int scale;
    const SqlRange *ranges; /* sorted and disjoint; their ends are on the step */
    size_t range_count;
    int64_t step, remainder; /* only counts that leave this remainder; the step is at least 1 */
    /* Whole numbers too large to count are allowed up to this; 0: none is. Where one is demanded, the domain
     * becomes a list of the kind SQL_NUMBER. */
    Int128 ceiling;

    /* Characters of text, bytes of a blob, bits, or elements of an array or a JSON array. */
    int64_t min_length, max_length;
    bool ascii_only;
    bool trimmed; /* no space at either end */
    SqlLetterCase letter_case;
    const char *const *patterns; /* PCRE searches that must all match */
    size_t pattern_count;
    const char *const *banned_patterns; /* and that must not */
    size_t banned_pattern_count;
    const SqlValue *excluded;
    size_t excluded_count;

    const SqlDomain *element; /* of an array; NULL: that of its type */
    const SqlValue *required; /* elements that an array must hold */
    size_t required_count;

    bool json; /* a JSON type, or text that must be valid JSON */
    unsigned json_kinds;
    const SqlJsonMember *members;
    size_t member_count;
};

/* All values of `type`, and NULL. */
SqlDomain sql_domain_of(const SqlType *type, Arena *arena);

static inline bool sql_domain_is_counted(const SqlDomain *domain)
{
    return !sql_has_bytes(&(SqlValue){.kind = (uint8_t)domain->kind});
}

/* Neither a value nor NULL is left. */
static inline bool sql_domain_is_empty(const SqlDomain *domain)
{
    return !domain->allows_null && !domain->allows_values;
}

/* The least and the greatest count of a counted domain that allows values. */
static inline SqlRange sql_domain_span(const SqlDomain *domain)
{
    return (SqlRange){domain->ranges[0].low, domain->ranges[domain->range_count - 1].high};
}

/* The value that `count` stands for in a counted domain. */
static inline SqlValue sql_domain_value(const SqlDomain *domain, int64_t count)
{
    return (SqlValue){.kind = (uint8_t)domain->kind, .scale = (uint8_t)domain->scale, .integer = count};
}

/* The counts next to `value` in a counted domain, which are equal if it is a whole number of units. False if
 * it is of another sort, such as a word among numbers. */
bool sql_domain_count(const SqlDomain *domain, const SqlValue *value, Int128 *below, Int128 *above);

/* A copy of `value` in the domain's kind, if that holds it exactly. The domain need not allow it. */
bool sql_domain_convert(const SqlDomain *domain, const SqlValue *value, Arena *arena, SqlValue *converted);

/* Each of these leaves `allows_null` alone, and clears `allows_values` when it sees that none is left. Values
 * are converted to the domain's kind, and copied. Bounds do not narrow text that is not listed. */
void sql_domain_keep_from(SqlDomain *domain, const SqlValue *low, bool included, Arena *arena);
void sql_domain_keep_to(SqlDomain *domain, const SqlValue *high, bool included, Arena *arena);
void sql_domain_keep_only(SqlDomain *domain, const SqlValue *values, size_t count, Arena *arena);
void sql_domain_exclude(SqlDomain *domain, const SqlValue *value, Arena *arena);
void sql_domain_keep_lengths(SqlDomain *domain, int64_t min, int64_t max, Arena *arena);
void sql_domain_keep_matching(SqlDomain *domain, const char *pattern, Arena *arena);
void sql_domain_exclude_matching(SqlDomain *domain, const char *pattern, Arena *arena);
void sql_domain_keep_step(SqlDomain *domain, int64_t step, int64_t remainder, Arena *arena);

/* Call after narrowing a field by hand: applies it to the list and the ranges, and sees if no value is left.
 */
void sql_domain_tidy(SqlDomain *domain, Arena *arena);

/* Narrows `domain`, NULL included, to what `other` allows too. Their types may differ, as a key's two ends
 * do. */
void sql_domain_intersect(SqlDomain *domain, const SqlDomain *other, Arena *arena);

/* Widens `domain` to hold `other`, of the same column, too. Returns whether it gained nothing else. */
bool sql_domain_unite(SqlDomain *domain, const SqlDomain *other, Arena *arena);

/* Whether both allow the same values, as far as their descriptions show. NULL is left aside. */
bool sql_domain_same_values(const SqlDomain *a, const SqlDomain *b);

/* Whether `outer` allows every value of `inner`; false when in doubt. NULL is left aside. */
bool sql_domain_covers(const SqlDomain *outer, const SqlDomain *inner);

/* Thread-safe. It does not look inside arrays and JSON. */
bool sql_domain_contains(const SqlDomain *domain, const SqlValue *value);
