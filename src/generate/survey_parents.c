#include "generate/survey.h"

#include <math.h>

enum { LETTERS = 26, MOST_LISTED_PARENTS = 16, DEEPEST_DEMAND = 12 };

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

static void demand_parents(const Fill *child, const PinnedRow *row, int depth);

static void demand_row(Fill *parent, const PinnedRow *row, int depth)
{
    PinnedRow *copy = arena_copy(&parent->run->arena, row, sizeof *row);
    g_ptr_array_add(parent->pinned, copy);
    /* A table gets at most one filler, so those cannot go round a cycle. */
    if (row->filler || depth < DEEPEST_DEMAND)
        demand_parents(parent, copy, row->filler ? 0 : depth + 1);
}

/* The parents that a fixed row names; in a sparing run, also the others that it needs. */
static void demand_parents(const Fill *child, const PinnedRow *row, int depth)
{
    FOR_EACH(const Link, link, child->links) {
        Fill *parent = link_parent(link);
        PinnedRow wanted;
        if (!parent || parent == child || !link_project(link, row, &wanted))
            continue;
        bool needed = child->run->sparing && link->nullable.count == 0;
        bool exclusive = link->timing == LINK_AFTER_PARENT && link_is_keyed(child, link);
        wanted.filler = wanted.columns.count == 0 && !exclusive;
        if (wanted.columns.count > 0 ||
            (needed && (exclusive || (parent->initial == 0 && parent->pinned->len == 0))))
            demand_row(parent, &wanted, depth);
    }
}

/* Parents for a column that takes only a few values, which the parent's own would hardly hit. */
static void demand_listed_parents(const Link *link, size_t position, const SqlDomain *child)
{
    Fill *parent = link_parent(link);
    if (!child->listed || parent->hull[link->origins[0].columns.at[position]].listed || parent->run->sparing)
        return;
    for (size_t i = 0; i < MIN(child->value_count, MOST_LISTED_PARENTS); i++) {
        SqlValue value = child->values[i];
        PinnedRow wanted, row = {link->name, {&link->columns.at[position], 1}, &value, .optional = true};
        if (link_project(link, &row, &wanted))
            demand_row(parent, &wanted, 0);
    }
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
    }
    FOR_EACH(const PinnedRow, row, child->pinned)
        if (!row->optional)
            demand_parents(child, row, 0);
}
