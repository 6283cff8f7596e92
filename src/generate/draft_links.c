/* Gives each link its tuples. A link that has none makes its columns NULL, which changes what the conditions
 * allow, so the two are worked out in turn. */
#include "generate/draft.h"

static const double null_link_rate = 0.15, root_rate = 0.25;

typedef enum { LINK_LIVE, LINK_NULLED, LINK_IGNORED } LinkState;

typedef struct {
    const Link *link;
    Source *source; /* before it is fitted */
    LinkState state;
    int rank;
} Entry;

Ref *draft_ref(const Batch *batch, const Link *link, Source *source, const SqlDomain *hull)
{
    const Fill *fill = batch->fill;
    Arena *arena = &fill->run->arena;
    Link *own = arena_copy(arena, link, sizeof *link);
    own->nullable = (DbColumnList){arena_new(arena, int, link->nullable.count), 0};
    for (size_t i = 0; i < link->nullable.count; i++)
        if (hull[link->nullable.at[i]].allows_null)
            own->nullable.at[own->nullable.count++] = link->nullable.at[i];
    if (link->match_full && own->nullable.count < link->nullable.count)
        own->nullable.count = 0;

    int named = own->nullable.count > 0 ? own->nullable.at[0] : link->columns.at[link->columns.count - 1];
    const char *name = fill->table->columns[named].name;
    const ColumnSettings *settings = fill->settings[named];
    double rate = link->timing == LINK_SELF ? root_rate : null_link_rate;
    if (settings && settings->null_rate >= 0)
        rate = settings->null_rate;
    else if (link == fill->per_parent_link)
        rate = 0;
    Ref *ref = arena_new(arena, Ref, 1);
    *ref = (Ref){
        .link = own,
        .source = source,
        .seed = random_stream(batch->seed, name),
        .place = {PLACE_ANY, source->count, 0},
        .nulls = own->nullable.count > 0 ? draft_nulls(batch, name, rate, false) : (Nulls){0},
        .distribution = settings && settings->distribution != DISTRIBUTION_NATURAL ? settings : NULL,
        .self = link->timing == LINK_SELF,
        .earlier = source->count,
        .per_parent = link == fill->per_parent_link && !batch->pinned,
    };
    return ref;
}

/* Wide links first, since they settle the columns that they share; self-references last. */
static int by_precedence(const void *a, const void *b)
{
    return ((const Entry *)b)->rank - ((const Entry *)a)->rank;
}

static bool gather(const Draft *draft, GArray *entries, GError **error)
{
    Fill *fill = draft->fill;
    FOR_EACH(const Link, link, fill->links) {
        bool omitted = false;
        for (size_t i = 0; i < link->columns.count; i++)
            omitted |= fill->omitted[link->columns.at[i]];
        if (omitted || (link->kind == LINK_LOOKUP && !fill->run->loading) ||
            (link->last_resort && !fill->desperate) ||
            (link->timing == LINK_FORWARD && draft->spec->without_forward))
            continue;
        Entry entry = {link, NULL, link->timing == LINK_LATE ? LINK_NULLED : LINK_LIVE, 0};
        if (link->timing != LINK_SELF)
            entry.rank = link == fill->per_parent_link
                             ? G_MAXINT16
                             : 2 * (int)link->columns.count + (link->nullable.count == 0);
        if (entry.state == LINK_LIVE &&
            !(entry.source = source_of_link(fill, link, draft->spec->pinned, error)))
            return false;
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, by_precedence);
    return true;
}

static bool solve_domains(Draft *draft, const GArray *entries, GError **error)
{
    const Fill *fill = draft->fill;
    SqlDomain *domains = draft_domains(fill, fill->domains, draft->spec->pinned);
    const Link *nulled = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        for (size_t j = 0; entry->state == LINK_NULLED && j < entry->link->nullable.count; j++) {
            SqlDomain *domain = &domains[entry->link->nullable.at[j]];
            domain->allows_null = true;
            domain->allows_values = false;
            nulled = entry->link;
        }
    }
    for (size_t i = 0; i < fill->table->column_count; i++)
        if (fill->referenced[i] && domains[i].allows_values)
            domains[i].allows_null = false;
    const GArray *conditions = draft->spec->conditions ? draft->spec->conditions : fill->conditions;
    draft->solution = batch_solve(fill, domains, conditions, error);
    if (draft->solution)
        draft_order_moments(draft, domains, conditions);
    else if (nulled)
        g_prefix_error(error, "with no row of %s for %s to refer to, ", nulled->target, nulled->name);
    return draft->solution != NULL;
}

/* Where each of `inner`'s columns lies in `outer`, if all do. */
static int *positions_within(const Link *inner, const Link *outer, Arena *arena)
{
    int *positions = arena_new(arena, int, inner->columns.count);
    size_t found = 0;
    for (size_t i = 0; i < inner->columns.count; i++)
        for (size_t j = 0; found == i && j < outer->columns.count; j++)
            if (inner->columns.at[i] == outer->columns.at[j])
                positions[found++] = (int)j;
    return found == inner->columns.count ? positions : NULL;
}

static bool may_give_way(const Draft *draft, const Entry *entry)
{
    bool pinned = false;
    for (size_t i = 0; i < entry->link->nullable.count; i++) {
        int column = entry->link->nullable.at[i];
        pinned |= draft->pinned[column] && !draft->solution->domains[column].allows_null;
    }
    return entry->link->kind == LINK_LOOKUP || (entry->link->nullable.count > 0 && !pinned);
}

/* Makes the refs. Returns a link that has nothing to refer to, or NULL. */
static Entry *make_refs(Draft *draft, GArray *entries)
{
    const SqlDomain *hull = draft->solution->domains;
    g_autoptr(GPtrArray) made_from = g_ptr_array_new();
    g_ptr_array_set_size(draft->refs, 0);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->state != LINK_LIVE)
            continue;
        bool self = entry->link->timing == LINK_SELF;
        Source *source = source_fitted(entry->source, draft->fill, entry->link, hull);
        bool only_null = false;
        for (size_t j = 0; j < entry->link->nullable.count; j++)
            only_null |= !hull[entry->link->nullable.at[j]].allows_values;
        if (self ? only_null : source->count == 0)
            return entry;

        const int *positions = NULL;
        guint outer = 0;
        while (!self && outer < draft->refs->len &&
               !(positions =
                     positions_within(entry->link, ((Ref *)draft->refs->pdata[outer])->link, draft->arena)))
            outer++;
        if (!positions) {
            g_ptr_array_add(draft->refs, draft_ref(draft->batch, entry->link, source, hull));
            g_ptr_array_add(made_from, entry);
            continue;
        }
        Ref *wider = draft->refs->pdata[outer];
        wider->source = source_within(wider->source, positions, source, draft->arena);
        wider->place.size = wider->source->count;
        if (wider->source->count == 0)
            return may_give_way(draft, entry) ? entry : made_from->pdata[outer];
    }
    return NULL;
}

static bool refuse_link(const Entry *entry, GError **error)
{
    const Link *link = entry->link;
    const Fill *parent = link_parent(link);
    if (link->kind == LINK_KEY && !parent)
        return error_set(error, ERROR_UNFILLED,
                         "%s refers to %s, which is not a table of this schema; skip this table", link->name,
                         link->target);
    if (entry->source->count > 0)
        return error_set(
            error, ERROR_UNFILLED,
            "%s needs a row of %s, but none has a key that its columns allow; give %s such a fixed row",
            link->name, link->target, link->target);
    return error_set(error, ERROR_UNFILLED, "%s needs a row of %s, which has none%s%s", link->name,
                     link->target, parent && !parent->wanted ? ": " : "; fill that first",
                     parent && !parent->wanted ? parent->reason : "");
}

/* A row with no parent in its own table still needs the rest of the link's columns, such as its tenant. */
static bool is_drawn_first(const Ref *ref, size_t position)
{
    const Link *link = ref->link;
    int column = link->columns.at[position];
    return ref->self && (column == link->origins[0].columns.at[position] ||
                         (link->nullable.count > 0 && !db_columns_contain(&link->nullable, column)));
}

static void bind_shared_columns(Draft *draft)
{
    FOR_EACH(Ref, ref, draft->refs) {
        const DbColumnList *columns = &ref->link->columns;
        for (size_t i = 0; i < columns->count; i++) {
            Ref **setter = &draft->ref_of[columns->at[i]];
            if (*setter ? *setter != ref : is_drawn_first(ref, i)) {
                ref->bound = ref->bound ? ref->bound : arena_new(draft->arena, bool, columns->count);
                ref->bound[i] = true;
            } else {
                *setter = ref;
            }
        }
        if (ref->bound)
            ref->index = source_index_new(ref->source, ref->bound, draft->arena);
        /* The last parent stays childless. */
        if (draft->fill->run->settings->heuristics & HEURISTIC_NULLS && !draft->fill->exact &&
            !ref->per_parent && !ref->bound && ref->place.size > 1)
            ref->place.size--;
    }
}

bool draft_links(Draft *draft, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    if (!gather(draft, entries, error))
        return false;
    for (;;) {
        if (!solve_domains(draft, entries, error))
            return false;
        Entry *stranded = make_refs(draft, entries);
        if (!stranded)
            break;
        if (!may_give_way(draft, stranded))
            return refuse_link(stranded, error);
        /* A lookup with nothing to find is left to the engine, which may know better. */
        bool ignored = stranded->link->kind == LINK_LOOKUP &&
                       (stranded->source->provisional || stranded->link->last_resort ||
                        stranded->link->nullable.count == 0);
        stranded->state = ignored ? LINK_IGNORED : LINK_NULLED;
    }
    draft->batch->hull = draft->solution->domains;
    bind_shared_columns(draft);
    return true;
}
