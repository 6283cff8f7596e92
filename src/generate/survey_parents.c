#include "generate/survey.h"

#include <math.h>

enum { LETTERS = 26, MAX_LISTED_PARENTS = 16 };

/* About how many different values it holds, or fewer. */
static double room_in(const SqlDomain *domain)
{
    if (!domain->allows_values)
        return 0;
    if (domain->listed)
        return (double)domain->value_count;
    if (!sql_domain_is_counted(domain))
        return pow(LETTERS, (double)MIN(domain->max_length, 64));
    SqlRange span = sql_domain_span(domain);
    return ((double)span.high - fmax((double)span.low, 0)) / (double)domain->step;
}

static void narrow_parent(Fill *parent, int column, const SqlDomain *child)
{
    SqlDomain *domain = &parent->domains[column];
    if (domain->type->kind == child->type->kind && !child->listed && !sql_domain_covers(child, domain)) {
        SqlDomain narrowed = parent->hull[column];
        sql_domain_intersect(&narrowed, child, &parent->run->arena);
        if (room_in(&narrowed) >= (double)(parent->goal + parent->initial)) {
            bool allowed_null = domain->allows_null;
            sql_domain_intersect(domain, child, &parent->run->arena);
            domain->allows_null = allowed_null;
        }
    }
    parent->referenced[column] = true;
    parent->read_back |= parent->omitted[column];
}

static void demand_row(Fill *parent, const char *origin, DbColumnList columns, const SqlValue *values)
{
    Arena *arena = &parent->run->arena;
    PinnedRow *row = arena_new(arena, PinnedRow, 1);
    *row = (PinnedRow){origin, columns, arena_new(arena, SqlValue, columns.count), .optional = true};
    for (size_t i = 0; i < columns.count; i++)
        if (!sql_domain_convert(&parent->domains[columns.at[i]], &values[i], arena, &row->values[i]))
            return;
    g_ptr_array_add(parent->pinned, row);
}

/* The parent that a fixed row names. */
static void demand_pinned_parent(const PinnedRow *row, const Link *link)
{
    SqlValue *values = g_newa(SqlValue, link->columns.count);
    size_t found = 0;
    for (size_t i = 0; i < link->columns.count; i++)
        for (size_t j = 0; j < row->columns.count; j++)
            if (row->columns.at[j] == link->columns.at[i] && row->values[j].kind != SQL_NULL)
                values[found++] = row->values[j];
    if (found == link->columns.count)
        demand_row(link_parent(link), row->origin, link->origins[0].columns, values);
}

/* Parents for a column that takes only a few values, which the parent's own would hardly hit. */
static void demand_listed_parents(const Link *link, size_t position, const SqlDomain *child)
{
    Fill *parent = link_parent(link);
    DbColumnList column = {&link->origins[0].columns.at[position], 1};
    if (!child->listed || parent->hull[column.at[0]].listed)
        return;
    for (size_t i = 0; i < MIN(child->value_count, MAX_LISTED_PARENTS); i++)
        demand_row(parent, link->name, column, &child->values[i]);
}

void survey_parents(Fill *child)
{
    FOR_EACH(const Link, link, child->links) {
        for (size_t i = 0; i < link->origin_count; i++) {
            const LinkOrigin *origin = &link->origins[i];
            for (size_t j = 0; origin->parent && j < origin->columns.count; j++) {
                int column = link->columns.at[j];
                SqlDomain domain = child->hull[column];
                sql_domain_intersect(&domain, &child->domains[column], &child->run->arena);
                narrow_parent(origin->parent, origin->columns.at[j], &domain);
                if (link->kind == LINK_KEY && link->timing == LINK_AFTER_PARENT)
                    demand_listed_parents(link, j, &domain);
            }
        }
        if (!link_parent(link) || link->timing != LINK_AFTER_PARENT)
            continue;
        FOR_EACH(const PinnedRow, row, child->pinned)
            demand_pinned_parent(row, link);
    }
}
