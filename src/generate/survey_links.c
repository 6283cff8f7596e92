#include "db/assumed.h"
#include "generate/survey.h"

static Link *add_link(Fill *fill, LinkKind kind, DbColumnList columns, size_t room)
{
    Link *link = arena_new(&fill->run->arena, Link, 1);
    *link =
        (Link){.kind = kind, .columns = columns, .origins = arena_new(&fill->run->arena, LinkOrigin, room)};
    g_ptr_array_add(fill->links, link);
    return link;
}

static void add_declared(Fill *fill, const DbForeignKey *key)
{
    Link *link = add_link(fill, LINK_KEY, key->columns, 1);
    link->name = key->name;
    link->target = key->parent ? key->parent->label : key->parent_name;
    link->match_full = key->match_full;
    link->origins[link->origin_count++] = (LinkOrigin){
        .parent = key->parent && key->parent_columns.count == key->columns.count
                      ? run_fill(fill->run, key->parent)
                      : NULL,
        .columns = key->parent_columns,
    };
}

static bool find_origin(Run *run, const ReferenceSettings *reference, LinkOrigin *origin, GError **error)
{
    *origin = (LinkOrigin){.parent = run_find(run, reference->parent, error), .tag = reference->type_value};
    return origin->parent &&
           db_table_find_referenced(origin->parent->table, reference->parent_columns, reference->columns->len,
                                    &run->arena, &origin->columns, error);
}

static Link *find_polymorphic(const Fill *fill, const DbColumnList *columns)
{
    FOR_EACH(Link, link, fill->links)
        if (link->kind == LINK_POLYMORPHIC && link->columns.count == columns->count &&
            memcmp(link->columns.at, columns->at, columns->count * sizeof *columns->at) == 0)
            return link;
    return NULL;
}

static bool add_assumed(Fill *fill, const ReferenceSettings *reference, GError **error)
{
    Arena *arena = &fill->run->arena;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_extend(names, reference->columns, NULL, NULL);
    if (reference->type_column)
        g_ptr_array_add(names, (char *)reference->type_column);
    DbColumnList columns;
    LinkOrigin origin;
    if (!db_table_find_all(fill->table, names, arena, &columns, error) ||
        !find_origin(fill->run, reference, &origin, error))
        return false;

    Link *link = reference->type_column ? find_polymorphic(fill, &columns) : NULL;
    if (!link)
        link = add_link(fill, reference->type_column ? LINK_POLYMORPHIC : LINK_KEY, columns,
                        fill->references->len);
    const char *label = origin.parent->table->label;
    link->name = arena_printf(arena, "the key at %s", reference->origin);
    link->target = link->target ? arena_printf(arena, "%s or %s", link->target, label) : label;
    link->assumed = true;
    link->origins[link->origin_count++] = origin;
    return true;
}

/* per_parent names a column of the key, or the parent. */
static bool find_per_parent_link(Fill *fill, GError **error)
{
    const char *name = fill->per_parent->per_parent;
    const DbColumn *column = db_table_find(fill->table, name, NULL);
    const Fill *parent = column ? NULL : run_find(fill->run, name, error);
    if (!column && !parent)
        return false;
    FOR_EACH(const Link, link, fill->links) {
        if (column ? !db_columns_contain(&link->columns, column->index) : link_parent(link) != parent)
            continue;
        if (fill->per_parent_link && !column)
            return error_set(error, ERROR_INPUT, "%s has several keys to %s; name a column of the one to use",
                             fill->table->label, name);
        if (!fill->per_parent_link)
            fill->per_parent_link = link;
    }
    if (!fill->per_parent_link || link_parent(fill->per_parent_link) == fill)
        return error_set(error, ERROR_INPUT, "%s has no foreign key to another table by the name \"%s\"",
                         fill->table->label, name);
    return true;
}

bool survey_links(Fill *fill, GError **error)
{
    FOR_EACH(const DbForeignKey, key, fill->table->foreign_keys)
        add_declared(fill, key);
    FOR_EACH(const ReferenceSettings, reference, fill->references) {
        if (!add_assumed(fill, reference, error)) {
            g_prefix_error(error, "%s: ", reference->origin);
            return false;
        }
    }
    if (fill->per_parent && !find_per_parent_link(fill, error)) {
        g_prefix_error(error, "%s: ", fill->per_parent->origin);
        return false;
    }
    return true;
}

static bool is_shared(const Fill *fill, const Link *link, int column)
{
    FOR_EACH(const Link, other, fill->links)
        if (other != link && other->kind != LINK_LOOKUP && db_columns_contain(&other->columns, column))
            return true;
    return false;
}

void survey_nullable_links(Fill *fill)
{
    FOR_EACH(Link, link, fill->links) {
        size_t count = link->columns.count;
        DbColumnList all = {arena_new(&fill->run->arena, int, count), 0};
        DbColumnList own = {arena_new(&fill->run->arena, int, count), 0};
        for (size_t i = 0; i < count; i++) {
            int column = link->columns.at[i];
            if (!fill->hull[column].allows_null)
                continue;
            all.at[all.count++] = column;
            if (!is_shared(fill, link, column))
                own.at[own.count++] = column;
        }
        if (link->match_full)
            link->nullable = all.count == count ? all : (DbColumnList){0};
        else
            link->nullable = own.count > 0 ? own : all;
    }
}
