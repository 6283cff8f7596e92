/* Narrowing through functions of text. */
#include "solve/narrow.h"

#include "sql/format.h"

#define DATE_PATTERN "20(1[5-9]|2[0-5])-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"
#define TIME_PATTERN "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"

static char *quoted(const Narrowing *narrowing, const char *text, size_t length)
{
    g_autofree char *escaped = g_regex_escape_string(text, (int)length);
    return arena_strdup(narrowing->arena, escaped);
}

static bool integer_argument(const Narrowing *narrowing, const SqlExpr *call, size_t index, int64_t *integer)
{
    SqlValue value;
    if (index >= call->arg_count || !term_constant(narrowing->solver, call->args[index], &value) ||
        value.kind != SQL_INT)
        return false;
    *integer = value.integer;
    return true;
}

/* Keeps the counts from zero on. False if what is left is no range of whole numbers. */
static bool keep_natural(const Narrowing *narrowing, SqlDomain *wanted)
{
    SqlValue zero = sql_int(0);
    if (wanted->kind != SQL_INT)
        return false;
    sql_domain_keep_from(wanted, &zero, true, narrowing->arena);
    narrowing->domain->allows_values &= wanted->allows_values;
    return wanted->allows_values;
}

/* The length of an integer is its number of digits. */
static bool keep_digits(const Narrowing *narrowing, SqlRange digits)
{
    enum { MOST_DIGITS = 19 };
    SqlDomain *domain = narrowing->domain;
    domain->allows_values &= digits.high > 0 && digits.low <= MOST_DIGITS;
    if (!domain->allows_values || (digits.low <= 1 && digits.high > MOST_DIGITS))
        return true;
    SqlValue least = sql_int(digits.low > 1 ? (int64_t)sql_powers_of_ten[digits.low - 1] : 0);
    SqlValue most =
        sql_int(digits.high < MOST_DIGITS ? (int64_t)sql_powers_of_ten[digits.high] - 1 : INT64_MAX);
    sql_domain_keep_from(domain, &least, true, narrowing->arena);
    sql_domain_keep_to(domain, &most, true, narrowing->arena);
    return true;
}

bool pull_length(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    const SqlExpr *written = call->args[0]->kind == SQL_EXPR_CAST ? call->args[0]->args[0] : call->args[0];
    if (narrowing->domain->kind == SQL_INT && term_column(narrowing->solver, written) >= 0)
        return keep_natural(narrowing, &wanted) && keep_digits(narrowing, sql_domain_span(&wanted)) &&
               wanted.range_count == 1 && wanted.step == 1;
    SqlDomain inner = narrow_start(narrowing, call->args[0], SQL_TYPE_TEXT);
    SqlTypeKind kind = inner.type->kind;
    bool has_length =
        kind == SQL_TYPE_TEXT || kind == SQL_TYPE_BINARY || kind == SQL_TYPE_BITS || kind == SQL_TYPE_ANY;
    if (!has_length || !keep_natural(narrowing, &wanted))
        return false;
    SqlRange lengths = sql_domain_span(&wanted);
    bool counts_bytes = term_is(call, " octet_length ") ||
                        (term_is(call, " length ") && narrowing->solver->problem->dialect >= SQL_MARIADB);
    inner.ascii_only |= counts_bytes && inner.kind == SQL_TEXT && lengths.high < SQL_ANY_LENGTH;
    inner.trimmed |= inner.type->padded && kind == SQL_TYPE_TEXT;
    sql_domain_keep_lengths(&inner, lengths.low, lengths.high, narrowing->arena);
    return narrow_subject(narrowing, call->args[0], inner) && wanted.range_count == 1 && wanted.step == 1 &&
           !(counts_bytes && inner.type->padded && kind == SQL_TYPE_TEXT);
}

static SqlLetterCase case_of(const SqlExpr *call)
{
    return term_is(call, " lower lcase ") ? SQL_CASE_LOWER : SQL_CASE_UPPER;
}

bool pull_letter_case(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    /* Text that is in that case already passes through unchanged. Where the condition only rules some text
     * out, that would be a needless loss of variety. */
    bool prescribes = wanted.listed || wanted.pattern_count > 0;
    if (prescribes) {
        wanted.letter_case = case_of(call);
        sql_domain_tidy(&wanted, narrowing->arena);
    } else {
        wanted.banned_pattern_count = wanted.excluded_count = 0;
    }
    return narrow_subject(narrowing, call->args[0], wanted) && prescribes;
}

bool pull_trim(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    /* Text that need not be blank may be trimmed without loss; text that must be blank is simply empty. */
    wanted.trimmed = true;
    sql_domain_tidy(&wanted, narrowing->arena);
    return narrow_subject(narrowing, call->args[0], wanted) && call->arg_count == 1;
}

bool pull_prefix(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    int64_t first = 1, length = 0;
    bool from_end = term_is(call, " right ");
    if (term_is(call, " left right ")
            ? !integer_argument(narrowing, call, 1, &length)
            : !integer_argument(narrowing, call, 1, &first) || !integer_argument(narrowing, call, 2, &length))
        return false;
    if (!wanted.listed || wanted.kind != SQL_TEXT || first < 1 || first > UINT16_MAX)
        return false;
    g_autoptr(GString) pattern = g_string_new(from_end ? "(?:" : "^(?:");
    if (first > 1)
        g_string_printf(pattern, "(?s)^.{%d}(?:", (int)first - 1);
    bool exact = true;
    for (size_t i = 0; i < wanted.value_count; i++) {
        const SqlValue *part = &wanted.values[i];
        exact &= g_utf8_strlen(part->bytes, part->length) == length;
        g_string_append_printf(pattern, "%s%s", i ? "|" : "", quoted(narrowing, part->bytes, part->length));
    }
    g_string_append(pattern, from_end ? ")\\z" : ")");
    return narrow_match(narrowing, call->args[0], pattern->str, true) && exact;
}

bool pull_position(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    if (call->arg_count != 2 || !keep_natural(narrowing, &wanted))
        return false;
    const char *first = term_text(narrowing->solver, call->args[0]);
    const char *sought = first ? first : term_text(narrowing->solver, call->args[1]);
    if (!sought)
        return false;
    const char *pattern = quoted(narrowing, sought, strlen(sought));
    SqlRange places = sql_domain_span(&wanted);
    if (places.low > 1 && places.low <= UINT16_MAX)
        pattern = arena_printf(narrowing->arena, "^.{%d,}%s", (int)places.low - 1, pattern);
    else if (places.high == 1 && places.low == 1)
        pattern = arena_printf(narrowing->arena, "^%s", pattern);
    if (places.low > 0 || places.high == 0)
        narrow_match(narrowing, call->args[first ? 1 : 0], pattern, places.low > 0);
    return false;
}

bool narrow_starts_with(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    const char *prefix = atom->arg_count == 2 ? term_text(narrowing->solver, atom->args[1]) : NULL;
    return prefix &&
           narrow_match(narrowing, atom->args[0],
                        arena_printf(narrowing->arena, "^%s", quoted(narrowing, prefix, strlen(prefix))),
                        truth);
}

bool narrow_regexp_like(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    if (atom->arg_count < 2)
        return false;
    SqlExpr match = {
        .kind = SQL_EXPR_MATCH, .match = SQL_MATCH_REGEX, .args = atom->args, .arg_count = 2, .start = ""};
    const char *pattern = sql_match_regex(term_rewrite(narrowing->solver, &match, NULL, NULL));
    return narrow_match(narrowing, atom->args[0], pattern, truth) && atom->arg_count == 2;
}

/* The name that SQLite's typeof gives to every value of the domain, or NULL if that varies. */
static const char *storage_class(const SqlDomain *domain)
{
    switch (domain->type->kind) {
    case SQL_TYPE_BOOLEAN:
    case SQL_TYPE_INTEGER:
        return "integer";
    case SQL_TYPE_FLOAT:
        return "real";
    case SQL_TYPE_BINARY:
        return "blob";
    case SQL_TYPE_DECIMAL:
    case SQL_TYPE_ANY:
        return NULL;
    default:
        return "text";
    }
}

bool pull_typeof(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    static const SqlType classes[] = {
        {.kind = SQL_TYPE_TEXT, .name = "text", .declared = "TEXT", .sorts_by_bytes = true},
        {.kind = SQL_TYPE_INTEGER, .name = "integer", .declared = "INTEGER"},
        {.kind = SQL_TYPE_FLOAT, .name = "real", .declared = "REAL", .precision = 53},
        {.kind = SQL_TYPE_BINARY, .name = "blob", .declared = "BLOB"},
    };
    SqlDomain *domain = narrowing->domain;
    if (term_column(narrowing->solver, call->args[0]) < 0)
        return false;
    if (storage_class(domain)) {
        SqlValue name = sql_text(storage_class(domain));
        domain->allows_values &= sql_domain_contains(&wanted, &name);
        return true;
    }
    /* NUMERIC affinity stores whole numbers as integers, and the others as reals. */
    bool is_numeric = domain->type->kind == SQL_TYPE_DECIMAL;
    for (size_t i = is_numeric; i < G_N_ELEMENTS(classes) - is_numeric; i++) {
        SqlValue name = sql_text(classes[i].name);
        if (sql_domain_contains(&wanted, &name))
            return narrow_subject(narrowing, call->args[0], sql_domain_of(&classes[i], narrowing->arena)) &&
                   !is_numeric;
    }
    domain->allows_values = false;
    return true;
}

static const char *strftime_pattern(const Narrowing *narrowing, const char *format)
{
    static const char *const fields[] = {
        ['Y'] = "20(1[5-9]|2[0-5])",     ['m'] = "(0[1-9]|1[0-2])", ['d'] = "(0[1-9]|1[0-9]|2[0-8])",
        ['H'] = "([01][0-9]|2[0-3])",    ['M'] = "[0-5][0-9]",      ['S'] = "[0-5][0-9]",
        ['f'] = "[0-5][0-9]\\.[0-9]{3}", ['F'] = DATE_PATTERN,      ['T'] = TIME_PATTERN};
    g_autoptr(GString) pattern = g_string_new("^");
    for (const char *at = format; *at; at++) {
        size_t field = *at == '%' ? (guchar) * ++at : 0;
        if (at > format && at[-1] == '%' && (field >= G_N_ELEMENTS(fields) || !fields[field]))
            return NULL;
        g_string_append(pattern, field ? fields[field] : quoted(narrowing, at, 1));
    }
    return arena_printf(narrowing->arena, "%s$", pattern->str);
}

void narrow_to_date_text(const Narrowing *narrowing, const SqlExpr *call)
{
    const char *pattern = NULL;
    bool has_format = term_is(call, " strftime ");
    if (call->arg_count <= has_format)
        return;
    if (has_format && term_text(narrowing->solver, call->args[0]))
        pattern = strftime_pattern(narrowing, term_text(narrowing->solver, call->args[0]));
    if (term_is(call, " time "))
        pattern = "^" TIME_PATTERN "$";
    else if (term_is(call, " date ") ||
             (call->kind == SQL_EXPR_CAST && call->type && call->type->kind == SQL_TYPE_DATE))
        pattern = "^" DATE_PATTERN "$";
    else if (!pattern && term_is(call, " datetime julianday unixepoch strftime "))
        pattern = "^" DATE_PATTERN " " TIME_PATTERN "$";
    if (pattern && term_column(narrowing->solver, call->args[has_format]) >= 0)
        narrow_match(narrowing, call->args[has_format], pattern, true);
}

bool narrow_fixed_point(const Narrowing *narrowing, const SqlExpr *call, bool truth)
{
    SqlDomain *domain = narrowing->domain;
    if (term_column(narrowing->solver, call) >= 0) {
        domain->allows_values &= truth;
        return true;
    }
    if (truth)
        narrow_to_date_text(narrowing, call);
    bool changes_case = term_is(call, " lower upper lcase ucase "),
         trims = term_is(call, " trim btrim ltrim rtrim ");
    if (call->arg_count != 1 || domain->type->kind != SQL_TYPE_TEXT || !(changes_case || trims))
        return truth && domain->kind == SQL_DATE && term_is(call, " date ") && call->arg_count == 1 &&
               term_column(narrowing->solver, call->args[0]) >= 0;
    if (!truth) {
        if (trims)
            sql_domain_keep_matching(domain, term_is(call, " ltrim ") ? "^ " : " $", narrowing->arena);
        else
            sql_domain_keep_matching(domain, case_of(call) == SQL_CASE_LOWER ? "[A-Z]" : "[a-z]",
                                     narrowing->arena);
        return false;
    }
    SqlDomain wanted = narrow_start(narrowing, NULL, SQL_TYPE_TEXT);
    wanted.trimmed = trims;
    wanted.letter_case = changes_case ? case_of(call) : SQL_CASE_ANY;
    sql_domain_intersect(domain, &wanted, narrowing->arena);
    return narrow_fixed_point(narrowing, term_bare(narrowing->solver, call->args[0]), true);
}
