#include "generate/invalid/subject.h"

static SqlValue *differing_in(Subject *subject, const Goal *valid, const SqlValue *bad, int column,
                              int attempt)
{
    SqlValue *twin = subject_copy(subject, bad);
    twin[column] = subject->base[column];
    if (attempt == 0 && twin[column].kind != SQL_NULL && !same_value(&twin[column], &bad[column]) &&
        goal_allows(subject, valid, twin))
        return twin;
    bool *pinned = subject_marks(subject, NULL);
    for (int i = 0; i < (int)subject->table->column_count; i++)
        pinned[i] = i != column;
    Sampler *sampler = sampler_new(subject, &(Wish){valid, bad, .pinned = pinned, .unlike = bad});
    /* A value is nearer than NULL, and only some branches have one. */
    twin = sampler_draw(sampler, attempt);
    for (int i = 0; i < 4 && twin && twin[column].kind == SQL_NULL; i++)
        twin = sampler_draw(sampler, attempt);
    return twin && !same_value(&twin[column], &bad[column]) ? twin : NULL;
}

SqlValue *twin_of(Subject *subject, const SqlValue *bad, const bool *first, int attempt)
{
    const Goal *valid = goal_with_checks(subject, NULL, NULL);
    const DbColumnList *columns = &subject->written;
    for (size_t i = 0; i < columns->count; i++) {
        int column = columns->at[(columns->count - 1 - i + (size_t)attempt) % columns->count];
        SqlValue *twin = first[column] ? differing_in(subject, valid, bad, column, attempt) : NULL;
        if (twin)
            return twin;
    }
    SqlValue *twin = subject_copy(subject, subject->base);
    for (size_t i = 0; i < columns->count; i++) {
        int column = columns->at[i];
        twin[column] = bad[column];
        if (first[column] || !goal_allows(subject, valid, twin))
            twin[column] = subject->base[column];
    }
    return twin;
}

static bool count_of(const SqlDomain *domain, const SqlValue *value, Int128 *count)
{
    Int128 above;
    return value->kind != SQL_NULL && sql_domain_count(domain, value, count, &above) && *count == above;
}

void twin_close_in(Subject *subject, const Goal *goal, SqlValue *bad, SqlValue *twin)
{
    int column = -1;
    for (int i = 0; i < (int)subject->table->column_count; i++) {
        if (same_value(&bad[i], &twin[i]))
            continue;
        if (column >= 0)
            return;
        column = i;
    }
    if (column < 0)
        return;
    SqlDomain domain = sql_domain_of(&subject->table->columns[column].type, &subject->arena);
    Int128 outside, inside;
    if (!sql_domain_is_counted(&domain) || !count_of(&domain, &bad[column], &outside) ||
        !count_of(&domain, &twin[column], &inside))
        return;
    const Goal *valid = goal_with_checks(subject, NULL, NULL);
    SqlValue *row = subject_copy(subject, bad);
    /* The bad value's neighbour comes first, since a goal may hold that value in place. */
    for (Int128 steps = inside > outside ? 1 : -1; steps; steps = (inside - outside) / domain.step / 2) {
        Int128 middle = outside + steps * domain.step;
        row[column] = sql_domain_value(&domain, (int64_t)middle);
        bool is_valid = goal_allows(subject, valid, row);
        if (is_valid == goal_allows(subject, goal, row))
            return;
        *(is_valid ? &inside : &outside) = middle;
        (is_valid ? twin : bad)[column] = row[column];
    }
}
