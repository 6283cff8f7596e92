/* Unique keys, exclusion constraints and foreign keys, which a row breaks only with regard to other rows. */
#include "generate/invalid/subject.h"

enum { ATTEMPTS = 14, PLAIN_ATTEMPTS = 2 };

typedef struct {
    Subject *subject;
    ConstraintReport *report;
    const DbKey *key;
    bool *shared;  /* the columns that the two rows have in common */
    bool *untried; /* the others, until two rows have differed in them: adding one weakens the key */
    GPtrArray *first_rows;
    Case last; /* the last that was confirmed, else the first that was tried */
} Collision;

static bool tries_more(const Collision *collision, const SqlValue *first, const SqlValue *bad)
{
    const DbColumnList *columns = &collision->subject->written;
    for (size_t i = 0; i < columns->count; i++) {
        int column = columns->at[i];
        if (collision->untried[column] && (!first || !same_value(&first[column], &bad[column])))
            return true;
    }
    return false;
}

static bool collide_once(Collision *collision, const Goal *goal, const SqlValue *first, int attempt,
                         bool is_needed)
{
    Subject *subject = collision->subject;
    /* A trigger may refuse new values, so the last attempts change only what the other keys need. */
    bool *pinned = subject_marks(subject, NULL);
    for (int i = 0; i < (int)subject->table->column_count; i++)
        pinned[i] =
            collision->shared[i] || (attempt >= ATTEMPTS - PLAIN_ATTEMPTS && !fill_in_key(subject->fill, i));
    Wish wish = {goal, first, .pinned = pinned, .unlike = first};
    const SqlValue *bad = sampler_draw(sampler_new(subject, &wish), attempt < ATTEMPTS / 2 ? 0 : attempt);
    if (!bad || !rows_collide(subject, collision->key, first, bad) ||
        !(is_needed || tries_more(collision, first, bad)))
        return false;
    const SqlValue *twin = twin_of(subject, bad, collision->shared, attempt + 1);
    Case test = {collision->key, first, bad, .twin = attempt < ATTEMPTS / 2 ? twin : NULL};
    if (!collision->last.bad)
        collision->last = test;
    if (!case_confirm(subject, collision->report, &test))
        return false;
    for (size_t i = 0; i < subject->table->column_count; i++)
        collision->untried[i] &= same_value(&first[i], &bad[i]);
    g_ptr_array_add(collision->first_rows, (void *)first);
    collision->last = test;
    return true;
}

/* With no `place`, it goes on until the rows have differed in every other column. */
static void collide_at(Collision *collision, const Goal *covered, const Goal *place)
{
    Subject *subject = collision->subject;
    bool is_needed = true;
    FOR_EACH(const SqlValue, row, collision->first_rows)
        is_needed &= !goal_allows(subject, place, row);
    for (const Goal *part = place; part; part = part->rest)
        covered = goal_with(subject, covered, part->condition.expr, part->condition.outcomes);
    const Goal *goal = goal_with_checks(subject, covered, NULL);
    Sampler *sampler = sampler_new(subject, &(Wish){goal, subject->base, .varied = collision->shared});
    for (int attempt = 0; sampler && attempt < ATTEMPTS; attempt++) {
        if (!is_needed && (place || !tries_more(collision, NULL, NULL)))
            return;
        const SqlValue *first = sampler_draw(sampler, attempt < ATTEMPTS - PLAIN_ATTEMPTS ? attempt : 0);
        if (first && collide_once(collision, goal, first, attempt, is_needed))
            is_needed = false;
    }
}

/* Text in another letter case, or a range that overlaps; else the value itself. */
static SqlValue resembling(Subject *subject, const DbColumn *column, const SqlValue *value)
{
    if (value->kind != SQL_TEXT)
        return *value;
    char *text = arena_strndup(&subject->arena, value->bytes, value->length);
    const char *comma = strchr(text, ',');
    if (column->type.kind == SQL_TYPE_RANGE && comma)
        return sql_text(arena_printf(&subject->arena, "%.*s,)", (int)(comma - text), text));
    for (char *at = text; column->type.kind == SQL_TYPE_TEXT && *at; at++)
        *at = g_ascii_islower(*at) ? g_ascii_toupper(*at) : g_ascii_tolower(*at);
    return sql_text(text);
}

/* Values that differ, but not to this key: lower(email), a collation, or &&. */
static void collide_loosely(Collision *collision)
{
    Subject *subject = collision->subject;
    const Goal *valid = goal_with_checks(subject, NULL, NULL);
    for (size_t i = 0; collision->last.bad && i < subject->table->column_count; i++) {
        const DbColumn *column = &subject->table->columns[i];
        Case test = collision->last;
        SqlValue *bad = subject_copy(subject, test.bad);
        bad[i] = resembling(subject, column, &bad[i]);
        test.bad = bad;
        if (collision->shared[i] && !same_value(&bad[i], &test.first[i]) &&
            goal_allows(subject, valid, bad) &&
            (collision->key->exclusion || rows_collide(subject, collision->key, test.first, bad)))
            case_confirm(subject, collision->report, &test);
    }
}

static const Goal *with_null(Subject *subject, const Goal *goal, int column, bool is_null)
{
    return goal_with(subject, goal, subject_condition(subject, "%s IS NULL", subject_name(subject, column)),
                     is_null ? SQL_TRUE : SQL_FALSE);
}

static void try_key(Subject *subject, ConstraintReport *report, const DbKey *key)
{
    Collision collision = {subject,
                           report,
                           key,
                           subject_marks(subject, NULL),
                           subject_marks(subject, NULL),
                           .first_rows = arena_list(&subject->arena)};
    const Goal *covered = goal_with(subject, NULL, key->where_expr, SQL_TRUE), *filled = covered;
    for (const DbKeyPart *part = key->parts; part < key->parts + key->part_count; part++) {
        const SqlExpr *expr = part->column >= 0 ? subject->columns[part->column] : part->expr;
        if (expr && g_strcmp0(part->operator, "<>") != 0)
            fill_mark_columns(subject->fill, expr, collision.shared);
        if (part->column >= 0 && !key->nulls_equal)
            filled = with_null(subject, filled, part->column, false);
    }
    for (size_t i = 0; i < subject->table->column_count; i++)
        collision.untried[i] = !collision.shared[i];
    const GPtrArray *places = goals_of(subject, key->where_expr, true);
    FOR_EACH(const Goal, place, places)
        collide_at(&collision, filled, place);
    collide_loosely(&collision);
    /* NULLs collide under NULLS NOT DISTINCT, and in coalesce(). */
    for (int i = 0; i < (int)subject->table->column_count; i++)
        if (collision.shared[i] && !subject->table->columns[i].not_null)
            collide_at(&collision, filled, with_null(subject, NULL, i, true));
    /* Of two equal keys, neither can be broken alone. The script should still fail without both. */
    collision.last.jointly = true;
    if (report->rows == 0 && collision.last.bad)
        case_confirm(subject, report, &collision.last);
}

void break_key(Subject *subject, const DbKey *key)
{
    ConstraintReport *report = case_begin(subject, key->exclusion ? DB_EXCLUSION : DB_UNIQUE, key->name);
    if (subject->base)
        try_key(subject, report, key);
    case_end(subject, report, NULL);
}

/* A row whose parent is missing because of one column, so that a key without that column would take it. */
static void orphan_by(Subject *subject, ConstraintReport *report, const DbForeignKey *key, int column,
                      bool is_null)
{
    const Goal *valid = goal_with_checks(subject, NULL, NULL), *linked = valid;
    bool *varied = subject_marks(subject, NULL), *pinned = subject_marks(subject, NULL);
    for (size_t i = 0; i < key->columns.count; i++) {
        linked = with_null(subject, linked, key->columns.at[i], false);
        varied[key->columns.at[i]] = true;
    }
    for (int i = 0; i < (int)subject->table->column_count; i++)
        pinned[i] = i != column;
    Sampler *twins = sampler_new(subject, &(Wish){linked, subject->base, .varied = varied});
    for (int attempt = 0; twins && attempt < ATTEMPTS; attempt++) {
        /* A CHECK may tie the column to others, which must then change too. */
        FOR_EACH(const DbCheck, check, subject->table->checks) {
            const bool *read = attempt == ATTEMPTS / 2 ? subject_marks(subject, check->expr) : NULL;
            for (size_t i = 0; read && read[column] && i < subject->table->column_count; i++)
                pinned[i] &= !read[i] || varied[i];
        }
        /* A trigger may refuse the parents that there are, and the base row is known to go in. */
        const SqlValue *twin =
            attempt < ATTEMPTS - PLAIN_ATTEMPTS ? sampler_draw(twins, attempt) : subject->base;
        Wish wish = {with_null(subject, valid, column, is_null), twin, .pinned = pinned, .unlike = twin,
                     .orphan = true};
        const SqlValue *bad = twin ? sampler_draw(sampler_new(subject, &wish), 0) : NULL;
        if (bad && case_confirm(subject, report, &(Case){key, .bad = bad, .twin = twin}))
            return;
    }
}

static const char *try_foreign_key(Subject *subject, ConstraintReport *report, const DbForeignKey *key)
{
    if (!key->parent || key->mismatched)
        return "the engine cannot enforce it, since its parent is missing or not unique in those columns";
    for (size_t i = 0; i < key->columns.count; i++) {
        orphan_by(subject, report, key, key->columns.at[i], false);
        if (key->match_full && key->columns.count > 1)
            orphan_by(subject, report, key, key->columns.at[i], true);
    }
    return NULL;
}

void break_foreign_key(Subject *subject, const DbForeignKey *key)
{
    ConstraintReport *report = case_begin(subject, DB_FOREIGN_KEY, key->name);
    case_end(subject, report, subject->base ? try_foreign_key(subject, report, key) : NULL);
}
