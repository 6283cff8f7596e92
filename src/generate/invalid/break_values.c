/* NOT NULL and CHECK, which one row breaks by itself. */
#include "generate/invalid/subject.h"

#include "values/drawer.h"

enum { ATTEMPTS = 8 };

/* Why no row meets `broken`, a goal of one condition, together with the CHECKs other than `own`. */
static const char *explain(Subject *subject, const Goal *broken, const DbCheck *own, const DbColumn *nulled)
{
    if (!sampler_new(subject, &(Wish){broken, .nulled = nulled}))
        return "the columns' types and NOT NULL allow no row that breaks it";
    FOR_EACH(const DbCheck, check, subject->table->checks) {
        const Goal *both = goal_with(subject, broken, check->expr, SQL_TRUE | SQL_UNKNOWN);
        if (check != own && !sampler_new(subject, &(Wish){both, .nulled = nulled}))
            return arena_printf(&subject->arena, "every row that breaks it also breaks %s", check->name);
    }
    return "every row that breaks it also breaks one of the other CHECKs";
}

static const char *try_null(Subject *subject, ConstraintReport *report, const DbColumn *column)
{
    const SqlExpr *is_null = subject_condition(subject, "%s IS NULL", subject_name(subject, column->index));
    const Goal *broken = goal_with(subject, NULL, is_null, SQL_TRUE);
    const Goal *goal = goal_with_checks(subject, broken, NULL);
    SqlValue *bad = subject_copy(subject, subject->base);
    bad[column->index] = sql_null();
    if (goal_allows(subject, goal, bad) &&
        case_confirm(subject, report, &(Case){column, .bad = bad, .twin = subject->base}))
        return NULL;
    if (column->serial && subject->was_taken)
        return "the engine puts the next number in place of NULL";
    if (subject->was_taken && fill_in_key(subject->fill, column->index) && !column->default_text &&
        subject->table->triggers->len == 0)
        return "the engine lets this key hold NULL; declare the column NOT NULL";
    Sampler *sampler = sampler_new(subject, &(Wish){goal, subject->base, .nulled = column});
    if (!sampler)
        return explain(subject, broken, NULL, column);
    for (int attempt = 0; attempt < ATTEMPTS && report->rows == 0; attempt++)
        if ((bad = sampler_draw(sampler, attempt)))
            case_confirm(subject, report,
                         &(Case){column, .bad = bad,
                                 .twin = twin_of(subject, bad, subject_marks(subject, is_null), attempt)});
    return NULL;
}

void break_not_null(Subject *subject, const DbColumn *column)
{
    ConstraintReport *report =
        case_begin(subject, DB_NOT_NULL, arena_printf(&subject->arena, "%s NOT NULL", column->name));
    case_end(subject, report, subject->base ? try_null(subject, report, column) : NULL);
}

typedef struct {
    Subject *subject;
    ConstraintReport *report;
    const DbCheck *check;
    GPtrArray *bad_rows, *valid_rows; /* in the script */
} Breach;

static bool is_met(Subject *subject, const Goal *goal, const GPtrArray *rows)
{
    FOR_EACH(const SqlValue, row, rows)
        if (goal_allows(subject, goal, row))
            return true;
    return false;
}

static bool confirm(Breach *breach, SqlValue *bad, SqlValue *twin)
{
    if (!case_confirm(breach->subject, breach->report, &(Case){breach->check, .bad = bad, .twin = twin}))
        return false;
    if (bad)
        g_ptr_array_add(breach->bad_rows, bad);
    g_ptr_array_add(breach->valid_rows, twin);
    return true;
}

static void break_at(Breach *breach, const Goal *place)
{
    Subject *subject = breach->subject;
    if (is_met(subject, place, breach->bad_rows))
        return;
    const Goal *goal = goal_with_checks(subject, place, breach->check);
    const bool *varied = subject_marks(subject, breach->check->expr);
    const bool *first = place ? subject_marks(subject, place->clause) : varied;
    Sampler *sampler = sampler_new(subject, &(Wish){goal, subject->base, .varied = varied});
    for (int attempt = 0; sampler && attempt < ATTEMPTS; attempt++) {
        SqlValue *bad = sampler_draw(sampler, attempt);
        if (!bad)
            continue;
        SqlValue *twin = twin_of(subject, bad, first, attempt);
        if (attempt < ATTEMPTS / 2)
            twin_close_in(subject, goal, bad, twin);
        if (confirm(breach, bad, twin))
            return;
    }
}

/* A list whose element is changed refuses the old one. */
static void allow_at(Breach *breach, const Goal *place)
{
    Subject *subject = breach->subject;
    if (is_met(subject, place, breach->valid_rows))
        return;
    Sampler *sampler = sampler_new(subject, &(Wish){goal_with_checks(subject, place, NULL), subject->base,
                                                    .varied = subject_marks(subject, breach->check->expr)});
    for (int attempt = 0; sampler && attempt < ATTEMPTS; attempt++)
        if (confirm(breach, NULL, sampler_draw(sampler, attempt)))
            return;
}

/* Where the solver finds nothing: the extremes of each column's type, and text, which SQLite takes anywhere.
 */
static void break_blindly(Breach *breach)
{
    Subject *subject = breach->subject;
    const Goal *broken = goal_with_checks(subject, NULL, breach->check);
    const bool *read = subject_marks(subject, breach->check->expr);
    for (size_t at = 0; at < subject->written.count; at++) {
        const DbColumn *column = &subject->table->columns[subject->written.at[at]];
        if (breach->check->expr && !read[column->index])
            continue;
        SqlDomain domain = sql_domain_of(&column->type, &subject->arena);
        GArray *values = drawer_boundaries(&(DrawerSpec){subject->run->schema->dialect, subject->table,
                                                         column, &domain, .now = subject->run->now},
                                           &subject->arena);
        SqlValue words[] = {sql_text(""), sql_text("?"), sql_null()};
        g_array_append_vals(values, words, G_N_ELEMENTS(words) - column->not_null);
        for (guint i = 0; i < values->len; i++) {
            SqlValue *bad = subject_copy(subject, subject->base);
            bad[column->index] = g_array_index(values, SqlValue, i);
            if (goal_allows(subject, broken, bad) &&
                confirm(breach, bad, subject_copy(subject, subject->base)))
                break;
        }
    }
}

static const char *try_check(Subject *subject, ConstraintReport *report, const DbCheck *check)
{
    Breach breach = {subject, report, check, arena_list(&subject->arena), arena_list(&subject->arena)};
    if (!sampler_new(subject, &(Wish){.goal = goal_with_checks(subject, NULL, check)})) {
        break_blindly(&breach);
        return explain(subject, goal_with(subject, NULL, check->expr, SQL_FALSE), check, NULL);
    }
    const GPtrArray *places = goals_of(subject, check->expr, false);
    FOR_EACH(const Goal, place, places)
        break_at(&breach, place);
    if (report->rows == 0)
        break_blindly(&breach);
    FOR_EACH(const Goal, place, places)
        if (place && place->is_limit && report->rows > 0)
            allow_at(&breach, place);
    return NULL;
}

void break_check(Subject *subject, const DbCheck *check)
{
    ConstraintReport *report = case_begin(subject, DB_CHECK, check->name);
    case_end(subject, report, subject->base ? try_check(subject, report, check) : NULL);
}
