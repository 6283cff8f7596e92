#include "solve/narrow.h"

#include "sql/format.h"

static const SqlType plain_types[] = {
    [SQL_TYPE_BOOLEAN] = {.kind = SQL_TYPE_BOOLEAN, .name = "boolean", .declared = "boolean"},
    [SQL_TYPE_INTEGER] =
        {.kind = SQL_TYPE_INTEGER, .name = "int4", .declared = "integer", .min = INT32_MIN, .max = INT32_MAX},
    [SQL_TYPE_DECIMAL] = {.kind = SQL_TYPE_DECIMAL, .name = "numeric", .declared = "numeric"},
    [SQL_TYPE_TEXT] = {.kind = SQL_TYPE_TEXT, .name = "text", .declared = "text"},
    [SQL_TYPE_DATE] = {.kind = SQL_TYPE_DATE, .name = "date", .declared = "date"},
    [SQL_TYPE_JSON] = {.kind = SQL_TYPE_JSON, .name = "json", .declared = "json"},
};

SqlDomain narrow_start(const Narrowing *narrowing, const SqlExpr *subject, SqlTypeKind kind)
{
    if (subject && term_column(narrowing->solver, subject) >= 0)
        return *narrowing->domain;
    return sql_domain_of(&plain_types[kind], narrowing->arena);
}

/* x % k, for a single remainder or for "not this one of two". */
static bool pull_modulo(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    SqlValue divisor, zero = sql_int(0);
    SqlDomain inner = narrow_start(narrowing, call->args[0], SQL_TYPE_INTEGER);
    if (call->arg_count != 2 || !term_constant(narrowing->solver, call->args[1], &divisor) ||
        !sql_domain_is_counted(&inner) || !sql_domain_convert(&inner, &divisor, narrowing->arena, &divisor) ||
        divisor.integer <= 0)
        return false;
    sql_domain_keep_from(&wanted, &zero, true, narrowing->arena);
    sql_domain_keep_to(&wanted, &divisor, false, narrowing->arena);
    if (!wanted.allows_values || sql_domain_span(&wanted).low != sql_domain_span(&wanted).high)
        return false;
    SqlValue remainder = sql_domain_value(&wanted, wanted.ranges[0].low);
    if (!sql_domain_convert(&inner, &remainder, narrowing->arena, &remainder))
        return false;
    sql_domain_keep_step(&inner, divisor.integer, remainder.integer, narrowing->arena);
    /* A remainder has the sign of the dividend. */
    if (remainder.integer != 0)
        sql_domain_keep_from(&inner, &zero, true, narrowing->arena);
    return narrow_subject(narrowing, call->args[0], inner) && inner.kind == SQL_INT;
}

static bool pull_abs(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    SqlDomain inner = narrow_start(narrowing, call->args[0], SQL_TYPE_DECIMAL);
    if (!sql_domain_is_counted(&wanted) || !sql_domain_is_counted(&inner))
        return false;
    SqlRange span = sql_domain_span(&wanted);
    SqlValue least = sql_domain_value(&wanted, MAX(span.low, 0)), most = sql_domain_value(&wanted, span.high);
    SqlValue least_below = sql_domain_value(&wanted, -least.integer);
    SqlValue most_below = sql_domain_value(&wanted, -MAX(span.high, 0));
    SqlDomain negative = inner;
    sql_domain_keep_from(&inner, &least, true, narrowing->arena);
    sql_domain_keep_to(&inner, &most, true, narrowing->arena);
    sql_domain_keep_from(&negative, &most_below, true, narrowing->arena);
    sql_domain_keep_to(&negative, &least_below, true, narrowing->arena);
    negative.allows_values &= span.high >= 0;
    bool exact = sql_domain_unite(&inner, &negative, narrowing->arena) && wanted.range_count == 1;
    return narrow_subject(narrowing, call->args[0], inner) && exact;
}

/* Keeps the dates or timestamps from the start of `first_day` to the end of `last_day`. */
static bool keep_days(const Narrowing *narrowing, const SqlExpr *subject, int64_t first_day, int64_t last_day)
{
    SqlDomain inner = narrow_start(narrowing, subject, SQL_TYPE_TEXT);
    if (inner.kind != SQL_DATE && inner.kind != SQL_TIMESTAMP)
        return false;
    SqlValue first = sql_counted(SQL_DATE, first_day), after = sql_counted(SQL_DATE, last_day + 1);
    sql_domain_keep_from(&inner, &first, true, narrowing->arena);
    sql_domain_keep_to(&inner, &after, false, narrowing->arena);
    return narrow_subject(narrowing, subject, inner);
}

static bool pull_year(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    const char *field = call->arg_count == 2 ? term_text(narrowing->solver, call->args[0]) : call->name;
    if (!field || g_ascii_strcasecmp(field, "year") != 0 || wanted.kind != SQL_INT)
        return false;
    SqlRange years = sql_domain_span(&wanted);
    int64_t first = sql_days_from_civil((SqlCivilDate){(int)CLAMP(years.low, 1, 10000), 1, 1});
    int64_t after = sql_days_from_civil((SqlCivilDate){(int)CLAMP(years.high, 0, 9999) + 1, 1, 1});
    return keep_days(narrowing, call->args[call->arg_count - 1], first, after - 1) && wanted.range_count == 1;
}

static bool pull_date(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    if (call->arg_count != 1 || wanted.kind != SQL_DATE)
        return false;
    narrow_to_date_text(narrowing, call);
    SqlRange days = sql_domain_span(&wanted);
    return keep_days(narrowing, call->args[0], days.low, days.high) && wanted.range_count == 1;
}

static bool pull_cast(const Narrowing *narrowing, const SqlExpr *cast, SqlDomain wanted)
{
    const SqlExpr *source = cast->args[0];
    if (term_column(narrowing->solver, source) < 0) {
        narrow_subject(narrowing, source, wanted);
        return false;
    }
    bool from_text = narrowing->domain->type->kind == SQL_TYPE_TEXT;
    if (wanted.kind == SQL_DATE)
        return pull_date(narrowing, cast, wanted);
    if (wanted.listed || (wanted.json && from_text))
        narrow_subject(narrowing, source, wanted);
    else if (from_text && (wanted.kind == SQL_INT || wanted.kind == SQL_DECIMAL))
        narrow_match(narrowing, source, "^[1-9][0-9]{0,8}$", true);
    return false;
}

typedef struct {
    const char *names;
    SqlTypeKind gives; /* SQL_TYPE_ANY: whatever it is compared with */
    PullBack *pull;
} Function;

static const Function functions[] = {
    {" length char_length character_length octet_length ", SQL_TYPE_INTEGER, pull_length},
    {" lower upper lcase ucase ", SQL_TYPE_TEXT, pull_letter_case},
    {" trim btrim ltrim rtrim ", SQL_TYPE_TEXT, pull_trim},
    {" left right substr substring ", SQL_TYPE_TEXT, pull_prefix},
    {" position strpos instr locate ", SQL_TYPE_INTEGER, pull_position},
    {" typeof ", SQL_TYPE_TEXT, pull_typeof},
    {" mod ", SQL_TYPE_ANY, pull_modulo},
    {" abs ", SQL_TYPE_DECIMAL, pull_abs},
    {" extract date_part year ", SQL_TYPE_INTEGER, pull_year},
    {" date ", SQL_TYPE_DATE, pull_date},
    {" -> ->> json_extract json_value json_unquote ", SQL_TYPE_ANY, pull_member},
    {" json_typeof jsonb_typeof json_type ", SQL_TYPE_TEXT, pull_json_kind},
    {" cardinality array_length json_array_length jsonb_array_length json_length ", SQL_TYPE_INTEGER,
     pull_element_count},
};

static Function function_of(const SqlExpr *subject)
{
    if (subject->kind == SQL_EXPR_BINARY && subject->op == SQL_OP_MODULO)
        return (Function){.gives = SQL_TYPE_ANY, .pull = pull_modulo};
    if (subject->kind == SQL_EXPR_CAST && subject->type) {
        SqlTypeKind kind = subject->type->kind == SQL_TYPE_FLOAT ? SQL_TYPE_DECIMAL : subject->type->kind;
        bool is_plain = kind < G_N_ELEMENTS(plain_types) && plain_types[kind].name;
        return (Function){.gives = is_plain ? kind : SQL_TYPE_TEXT, .pull = pull_cast};
    }
    for (size_t i = 0; subject->arg_count > 0 && i < G_N_ELEMENTS(functions); i++)
        if (term_is(subject, functions[i].names))
            return functions[i];
    return (Function){.gives = SQL_TYPE_ANY};
}

bool narrow_subject(const Narrowing *narrowing, const SqlExpr *subject, SqlDomain wanted)
{
    subject = term_bare(narrowing->solver, subject);
    if (!wanted.allows_values) {
        narrowing->domain->allows_values = false;
        return true;
    }
    if (term_column(narrowing->solver, subject) >= 0) {
        SqlDomain *domain = narrowing->domain;
        bool alike = wanted.listed || domain->type->kind == SQL_TYPE_ANY ||
                     sql_domain_is_counted(&wanted) == sql_domain_is_counted(domain);
        wanted.allows_null = true;
        sql_domain_intersect(domain, &wanted, narrowing->arena);
        return alike;
    }
    if (subject->kind == SQL_EXPR_COLLATE) {
        narrow_subject(narrowing, subject->args[0], wanted);
        return false;
    }
    PullBack *pull = function_of(subject).pull;
    return pull && pull(narrowing, subject, wanted);
}

bool narrow_match(const Narrowing *narrowing, const SqlExpr *subject, const char *pattern, bool truth)
{
    SqlDomain wanted = narrow_start(narrowing, subject, SQL_TYPE_TEXT);
    const SqlType *type = wanted.type;
    if (!pattern || (type->kind != SQL_TYPE_TEXT && type->kind != SQL_TYPE_ANY && !wanted.listed))
        return false;
    (truth ? sql_domain_keep_matching : sql_domain_exclude_matching)(&wanted, pattern, narrowing->arena);
    return narrow_subject(narrowing, subject, wanted) && !type->padded;
}

static bool exclude(const Narrowing *narrowing, SqlDomain *domain, const SqlValue *value)
{
    SqlTypeKind kind = domain->type->kind;
    if (kind == SQL_TYPE_ARRAY && value->kind == SQL_TEXT && value->length == strlen("{}")) {
        sql_domain_keep_lengths(domain, 1, SQL_ANY_LENGTH, narrowing->arena);
        return true;
    }
    /* MySQL and char(n) ignore trailing spaces. */
    if (kind == SQL_TYPE_TEXT && (domain->type->padded || narrowing->solver->problem->dialect >= SQL_MARIADB))
        domain->trimmed = true;
    sql_domain_exclude(domain, value, narrowing->arena);
    return kind == SQL_TYPE_TEXT || kind == SQL_TYPE_BINARY || kind == SQL_TYPE_UUID ||
           kind == SQL_TYPE_ANY || domain->listed || sql_domain_is_counted(domain);
}

static bool keep_side(const Narrowing *narrowing, SqlDomain *domain, SqlOp op, const SqlValue *bound)
{
    if (op == SQL_OP_GT && bound->kind == SQL_TEXT && bound->length == 0)
        return exclude(narrowing, domain, bound);
    if (!sql_domain_is_counted(domain) && domain->type->kind != SQL_TYPE_ANY)
        return false;
    if (op == SQL_OP_GT || op == SQL_OP_GE)
        sql_domain_keep_from(domain, bound, op == SQL_OP_GE, narrowing->arena);
    else
        sql_domain_keep_to(domain, bound, op == SQL_OP_LE, narrowing->arena);
    Int128 below, above;
    return domain->kind == SQL_NUMBER || sql_domain_count(domain, bound, &below, &above);
}

bool narrow_compare(const Narrowing *narrowing, SqlDomain *domain, SqlOp op, const GArray *constants)
{
    const SqlValue *values = (const SqlValue *)(void *)constants->data;
    if (op == SQL_OP_EQ) {
        sql_domain_keep_only(domain, values, constants->len, narrowing->arena);
        return true;
    }
    enum { MOST_EXCLUDED = 1000 }; /* each copies the domain, so the rest are left to redrawing */
    bool exact = constants->len <= MOST_EXCLUDED;
    for (guint i = 0; i < MIN(constants->len, MOST_EXCLUDED); i++)
        exact &= op == SQL_OP_NE ? exclude(narrowing, domain, &values[i])
                                 : keep_side(narrowing, domain, op, &values[i]);
    return exact;
}

GArray *narrow_constants(const Narrowing *narrowing, const GPtrArray *items)
{
    if (!items || items->len == 0)
        return NULL;
    GArray *values = arena_own(&narrowing->solver->scratch, g_array_new(false, false, sizeof(SqlValue)),
                               (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < items->len; i++) {
        SqlValue value;
        if (!term_constant(narrowing->solver, items->pdata[i], &value) || value.kind == SQL_NULL)
            return NULL;
        g_array_append_val(values, value);
    }
    return values;
}

static SqlTypeKind kind_like(const SqlValue *value)
{
    if (value->kind == SQL_BOOL || value->kind == SQL_INT)
        return value->kind == SQL_BOOL ? SQL_TYPE_BOOLEAN : SQL_TYPE_INTEGER;
    return value->kind == SQL_DECIMAL || value->kind == SQL_REAL ? SQL_TYPE_DECIMAL : SQL_TYPE_TEXT;
}

static bool compare_subject(const Narrowing *narrowing, const SqlExpr *subject, SqlOp op,
                            const GArray *constants)
{
    if (!constants)
        return false;
    subject = term_bare(narrowing->solver, subject);
    SqlTypeKind kind = function_of(subject).gives;
    if (kind == SQL_TYPE_ANY)
        kind = kind_like(&g_array_index(constants, SqlValue, 0));
    SqlDomain wanted = narrow_start(narrowing, subject, kind);
    bool exact = narrow_compare(narrowing, &wanted, op, constants);
    if (term_column(narrowing->solver, subject) < 0)
        return narrow_subject(narrowing, subject, wanted) && exact;
    *narrowing->domain = wanted;
    return exact;
}

static bool narrow_comparison(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    Solver *solver = narrowing->solver;
    SqlOp op = truth ? atom->op : sql_op_negated(atom->op);
    for (int side = 0; side < 2; side++) {
        const SqlExpr *subject = atom->args[side];
        void *other = atom->args[!side];
        GArray *constants = narrow_constants(narrowing, &(GPtrArray){&other, 1});
        if (constants)
            return compare_subject(narrowing, subject, side ? sql_op_mirrored(op) : op, constants);
        if ((op == SQL_OP_EQ || op == SQL_OP_NE) && term_column(solver, other) >= 0)
            return narrow_fixed_point(narrowing, term_bare(solver, subject), op == SQL_OP_EQ);
    }
    return false;
}

static bool narrow_list(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    bool is_all = atom->kind == SQL_EXPR_ALL;
    if (atom->select || (atom->kind != SQL_EXPR_IN && atom->op == SQL_OP_OTHER))
        return false;
    if (atom->kind != SQL_EXPR_IN && term_column(narrowing->solver, atom->args[1]) >= 0)
        return narrow_elements(narrowing, atom, truth);
    if (atom->kind != SQL_EXPR_IN && atom->op != (is_all ? SQL_OP_NE : SQL_OP_EQ))
        return false;
    GArray *constants = narrow_constants(narrowing, term_items(narrowing->solver, atom));
    return compare_subject(narrowing, atom->args[0], truth != is_all ? SQL_OP_EQ : SQL_OP_NE, constants);
}

/* "f(x) IS NOT NULL" asks for a value that f accepts. */
static bool narrow_not_null(const Narrowing *narrowing, const SqlExpr *subject)
{
    subject = term_bare(narrowing->solver, subject);
    narrow_to_date_text(narrowing, subject);
    PullBack *pull = function_of(subject).pull;
    if (pull == pull_member || pull == pull_json_kind || pull == pull_element_count) {
        SqlTypeKind kind = pull == pull_element_count ? SQL_TYPE_INTEGER : SQL_TYPE_TEXT;
        narrow_subject(narrowing, subject, narrow_start(narrowing, subject, kind));
    }
    return false;
}

static bool narrow_predicate(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    static const struct {
        const char *names;
        NarrowTest *narrow;
    } tests[] = {
        {" json_valid is_json ", narrow_json_valid},
        {" ? ?& ?| jsonb_exists json_exists json_contains_path ", narrow_has_keys},
        {" @> <@ && ", narrow_containment},
        {" starts_with ^@ ", narrow_starts_with},
        {" regexp_like ", narrow_regexp_like},
    };
    for (size_t i = 0; atom->arg_count > 0 && i < G_N_ELEMENTS(tests); i++)
        if (term_is(atom, tests[i].names))
            return tests[i].narrow(narrowing, atom, truth);
    /* Any other value counts as true unless it is zero. */
    if (function_of(atom).gives == SQL_TYPE_TEXT ||
        (atom->kind == SQL_EXPR_COLUMN && !sql_domain_is_counted(narrowing->domain)))
        return false;
    SqlValue zero = sql_int(0);
    return compare_subject(narrowing, atom, truth ? SQL_OP_NE : SQL_OP_EQ, &(GArray){(char *)&zero, 1});
}

/* SQLite and MySQL compare a predicate with 0 or 1, as in json_valid(x) = 1. */
static const SqlExpr *compared_predicate(Solver *solver, const SqlExpr *atom, bool *truth)
{
    SqlValue value;
    if (atom->kind != SQL_EXPR_COMPARE || (atom->op != SQL_OP_EQ && atom->op != SQL_OP_NE) ||
        !term_is(atom->args[0], " json_valid json_exists json_contains_path regexp_like starts_with ") ||
        !term_constant(solver, atom->args[1], &value) || (value.kind != SQL_INT && value.kind != SQL_BOOL) ||
        (value.integer != 0 && value.integer != 1))
        return atom;
    *truth = *truth == ((atom->op == SQL_OP_EQ) == (value.integer == 1));
    return atom->args[0];
}

bool narrow(Solver *solver, const SqlExpr *atom, bool truth, SqlDomain *domain)
{
    Narrowing narrowing = {solver, solver->arena, domain};
    atom = compared_predicate(solver, atom, &truth);
    truth = truth != atom->negated;
    switch (atom->kind) {
    case SQL_EXPR_COMPARE:
        return narrow_comparison(&narrowing, atom, truth);
    case SQL_EXPR_IN:
    case SQL_EXPR_ANY:
    case SQL_EXPR_ALL:
        return narrow_list(&narrowing, atom, truth);
    case SQL_EXPR_MATCH:
        return narrow_match(&narrowing, atom->args[0], sql_match_regex(atom), truth);
    case SQL_EXPR_IS:
        return !truth && term_is_strict(solver, atom->args[1], -1) &&
               narrow_not_null(&narrowing, atom->args[0]);
    default:
        return narrow_predicate(&narrowing, atom, truth);
    }
}
