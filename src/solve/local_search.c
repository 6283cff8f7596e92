/* For checks that drawing again would rarely pass: changes one column at a time, and keeps each change that
 * brings the row closer (the alternating variable method). */
#include "solve/program.h"

#include "sql/format.h"

#include <math.h>

enum { MOST_TRIALS = 400, MOST_ROUNDS = 4, MOST_LISTED = 32, RARELY = 8 };

typedef struct {
    const SolveProgram *program;
    SqlValue *row;
    SqlValue *saved; /* the overwritten columns of the best row so far */
    uint64_t bits;
    Arena *scratch;
    size_t best_failures;
    double best_distance;
    int trials_left;
} Search;

static double distance_between(const SqlValue *a, const SqlValue *b)
{
    if (a->kind == SQL_NULL || b->kind == SQL_NULL)
        return HUGE_VAL;
    if (a->kind >= SQL_TEXT && b->kind >= SQL_TEXT) {
        double distance = fabs((double)a->length - (double)b->length) * 256;
        for (size_t i = 0; i < MIN(a->length, b->length); i++)
            distance += ABS((guchar)a->bytes[i] - (guchar)b->bytes[i]);
        return distance;
    }
    const SqlValue *sides[] = {a, b};
    double reals[2];
    for (int i = 0; i < 2; i++) {
        SqlValueKind kind = sides[i]->kind;
        if (kind >= SQL_TEXT)
            return 0;
        reals[i] = kind < SQL_DATE || kind == SQL_NUMBER ? sql_value_to_real(sides[i])
                   : kind == SQL_DATE                    ? (double)sides[i]->integer * 86400
                                                         : (double)sides[i]->integer / 1e6;
    }
    return fabs(reals[0] - reals[1]);
}

/* How far a check that fails is from passing, if it is a comparison. */
static double distance_of(const Search *search, const Rule *check)
{
    SqlEvalContext context = {search->row, check->now, search->scratch};
    SqlValue left, right;
    if (check->expr->kind != SQL_EXPR_COMPARE)
        return 0;
    if (sql_eval(check->expr->args[0], &context, &left) != SQL_EVAL_OK ||
        sql_eval(check->expr->args[1], &context, &right) != SQL_EVAL_OK)
        return HUGE_VAL;
    return distance_between(&left, &right);
}

/* Keeps the row if it is the best so far; otherwise puts that one back. */
static bool judge(Search *search)
{
    const SolveProgram *program = search->program;
    size_t failures = program_run_steps(program, search->row, search->bits, search->scratch) ? 0 : SIZE_MAX;
    double distance = 0;
    for (size_t i = 0; i < program->check_count && failures <= search->best_failures && failures < SIZE_MAX;
         i++) {
        if (!program_passes(program, program->checks[i], search->row, search->scratch)) {
            failures++;
            distance += distance_of(search, program->checks[i]);
        }
    }
    bool better = failures < search->best_failures ||
                  (failures == search->best_failures && distance < search->best_distance);
    if (better) {
        search->best_failures = failures;
        search->best_distance = distance;
    }
    for (size_t i = 0; i < program->overwritten.count; i++) {
        SqlValue *value = &search->row[program->overwritten.at[i]];
        if (better)
            search->saved[i] = *value;
        else
            *value = search->saved[i];
    }
    return better;
}

static bool goes_on(const Search *search)
{
    return search->best_failures > 0 && search->trials_left > 0;
}

static bool try_value(Search *search, const Variable *variable, SqlValue value)
{
    if (!goes_on(search) || !sql_domain_convert(variable->domain, &value, search->scratch, &value) ||
        !sql_domain_contains(variable->domain, &value))
        return false;
    search->trials_left--;
    search->row[variable->column] = value;
    return judge(search);
}

static bool try_offset(Search *search, const Variable *variable, SqlValue from, Int128 offset)
{
    Int128 below, above;
    if (!sql_domain_count(variable->domain, &from, &below, &above))
        return false;
    SqlRange span = sql_domain_span(variable->domain);
    int64_t count = (int64_t)CLAMP(below + offset, span.low, span.high);
    return program_snap(variable->domain, span, &count) &&
           try_value(search, variable, sql_domain_value(variable->domain, count));
}

/* Moves by `unit` in whichever direction helps, doubling the stride for as long as it does. */
static void climb(Search *search, const Variable *variable, int64_t unit)
{
    const SqlValue *value = &search->row[variable->column];
    for (bool moved = true; moved;) {
        int direction = try_offset(search, variable, *value, unit)    ? 1
                        : try_offset(search, variable, *value, -unit) ? -1
                                                                      : 0;
        Int128 stride = (Int128)unit * direction * 2;
        while (direction && try_offset(search, variable, *value, stride))
            stride *= 2;
        moved = direction != 0;
    }
}

/* Tries the neighbourhood of each constant and of each peer. */
static void jump(Search *search, const Variable *variable)
{
    const SqlDomain *domain = variable->domain;
    for (size_t i = 0; i < variable->hint_count + variable->peers.count; i++) {
        SqlValue near = i < variable->hint_count ? variable->hints[i]
                                                 : search->row[variable->peers.at[i - variable->hint_count]];
        for (int offset = 0; offset < 3; offset++)
            try_offset(search, variable, near, (Int128)(offset == 2 ? -1 : offset) * domain->step);
    }
}

static void vary_count(Search *search, const Variable *variable)
{
    static const int64_t days[] = {366, 31, 1}, seconds[] = {3600, 60, 1};
    const SqlDomain *domain = variable->domain;

    /* Coarse units come first: they get across the plateaus that rounding and date parts make. */
    for (size_t i = 0; domain->kind >= SQL_DATE && i < G_N_ELEMENTS(days); i++)
        climb(search, variable, days[i] * (domain->kind == SQL_DATE ? 1 : SQL_DAY));
    for (size_t i = 0; domain->kind >= SQL_TIME && i < G_N_ELEMENTS(seconds); i++)
        climb(search, variable, seconds[i] * SQL_SECOND);
    for (int digits = MIN(domain->scale + 2, 18); domain->kind < SQL_DATE && digits >= 0; digits--)
        climb(search, variable, MAX((int64_t)sql_powers_of_ten[digits], domain->step));
    jump(search, variable);
}

static SqlValue joined(Search *search, SqlValue head, SqlValue tail)
{
    char *bytes = arena_alloc(search->scratch, (size_t)head.length + tail.length + 1);
    memcpy(bytes, head.bytes, head.length);
    memcpy(bytes + head.length, tail.bytes, tail.length);
    return sql_bytes(head.kind, bytes, (size_t)head.length + tail.length);
}

static bool is_date_text(const SqlValue *value)
{
    static const char form[] = "9999-99-99";
    bool matches = value->kind == SQL_TEXT && value->length >= strlen(form);
    for (size_t i = 0; matches && form[i]; i++)
        matches = form[i] == '9' ? g_ascii_isdigit(value->bytes[i]) : value->bytes[i] == '-';
    return matches;
}

static void vary_text(Search *search, const Variable *variable)
{
    const SqlValue *value = &search->row[variable->column];
    SqlTypeKind kind = variable->domain->type->kind;
    /* A spoilt date would pass, by making SQLite's date functions NULL. */
    bool is_date = is_date_text(value);
    bool is_free_form = (kind == SQL_TYPE_TEXT || kind == SQL_TYPE_ANY) && value->kind == SQL_TEXT &&
                        !variable->domain->json && !is_date;
    for (size_t i = 0; i < variable->hint_count + variable->peers.count; i++) {
        bool is_hint = i < variable->hint_count;
        int peer = is_hint ? -1 : variable->peers.at[i - variable->hint_count];
        SqlValue piece = is_hint ? variable->hints[i] : search->row[peer];
        const SolveProgram *program = search->program;
        if (is_date) {
            /* Seldom, or most rows would hold the constant itself. */
            if (is_date_text(&piece) && random_below(random_at(search->bits, i), RARELY) == 0)
                try_value(search, variable, piece);
        } else if (!is_free_form) {
            if (!is_hint && program->domains[program->positions[peer]].type->kind == kind &&
                !variable->domain->json)
                try_value(search, variable, piece);
        } else if (piece.kind != SQL_TEXT || piece.length == 0 ||
                   (!try_value(search, variable, joined(search, piece, *value)) &&
                    !try_value(search, variable, joined(search, *value, piece)))) {
            try_value(search, variable, piece);
        }
    }
    for (bool moved = is_free_form; moved;) {
        const char *last =
            value->length ? g_utf8_find_prev_char(value->bytes, value->bytes + value->length) : NULL;
        char letter = (char)('a' + random_below(random_at(search->bits, value->length), 26));
        moved =
            (last &&
             try_value(search, variable, sql_bytes(SQL_TEXT, value->bytes, (size_t)(last - value->bytes)))) ||
            (last && try_value(search, variable, joined(search, *value, sql_bytes(SQL_TEXT, &letter, 1))));
    }
}

static void vary(Search *search, const Variable *variable)
{
    const SqlDomain *domain = variable->domain;
    if (search->row[variable->column].kind == SQL_NULL)
        return;
    if (domain->listed) {
        size_t first = random_below(random_at(search->bits, (uint64_t)variable->column), domain->value_count);
        for (size_t i = 0; i < MIN(domain->value_count, MOST_LISTED); i++)
            try_value(search, variable, domain->values[(first + i) % domain->value_count]);
    } else if (sql_domain_is_counted(domain)) {
        vary_count(search, variable);
    } else {
        vary_text(search, variable);
    }
}

bool program_search(const SolveProgram *program, SqlValue *row, uint64_t bits, Arena *scratch)
{
    Search search = {.program = program,
                     .row = row,
                     .saved = arena_new(scratch, SqlValue, program->overwritten.count),
                     .bits = bits,
                     .scratch = scratch,
                     .best_failures = SIZE_MAX,
                     .best_distance = HUGE_VAL,
                     .trials_left = MOST_TRIALS};
    judge(&search);
    size_t count = program->variable_count, first = random_below(random_at(bits, 0), count);
    for (size_t i = 0; i < count * MOST_ROUNDS && goes_on(&search); i++)
        vary(&search, &program->variables[(first + i) % count]);
    return search.best_failures == 0;
}
