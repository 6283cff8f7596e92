/* Makes keys hold by numbering: a column or a link whose candidates all differ, or one composite key in mixed
 * radix. What this cannot do is left to the selector. */
#include "generate/draft.h"
#include "generate/taken.h"

/* Below this many rows, a key on links that cannot be numbered whole is better left to the selector, whose
 * rows vary more. Above it, flat memory matters more. */
enum { FEW_ROWS = 100000, LEAST_MEMBERS = 8 };

#define HUGE_COUNT (UINT64_C(1) << 62)

/* A column or a whole link, whose values are numbered. */
typedef struct {
    Ref *ref;
    Place *place;
    uint64_t capacity;
    bool nullable;
    bool exact;     /* different numbers give different values */
    bool counts_up; /* its values are 1, 2, 3... */
    bool fresh;     /* no earlier row has any of them */
} Unit;

typedef struct {
    Draft *draft;
    Unit **unit_of; /* by column, once known; NULL if it cannot be numbered */
    bool *known;
    GPtrArray *grouped; /* Unit */
    bool per_parent;    /* the grouping is kept for the per_parent link */
    bool grouping_is_keyed;
    bool has_ordered_ref;
} Keying;

static uint64_t product(uint64_t a, uint64_t b)
{
    return (uint64_t)MIN((Uint128)a * b, HUGE_COUNT);
}

static uint64_t ceiling(uint64_t dividend, uint64_t divisor)
{
    return dividend / divisor + (dividend % divisor > 0);
}

/* Whether every branch leaves the column's value as it was drawn. */
static bool is_stable(const Draft *draft, int column)
{
    const SolveCluster *cluster = draft->cluster_of[column];
    if (!cluster || draft_is_surrogate(draft->fill, column) || fill_in_link(draft->fill, column))
        return true;
    size_t position = 0;
    while (cluster->columns.at[position] != column)
        position++;
    for (size_t i = 0; i < cluster->branch_count; i++) {
        const SqlDomain *domain = &cluster->branches[i].domains[position];
        if (cluster->branches[i].overwritten[position] ||
            (domain->allows_values && !sql_domain_covers(domain, &draft->batch->hull[column])))
            return false;
    }
    return true;
}

/* Moves a surrogate key past the rows that are there, if that leaves room. */
static bool start_after_taken(Draft *draft, int column, Unit *unit, GError **error)
{
    SqlValue highest = sql_int(0);
    if (!taken_highest(draft->fill, column, &highest.integer, error))
        return false;
    SqlDomain *above = arena_copy(draft->arena, &draft->batch->hull[column], sizeof *above);
    sql_domain_keep_from(above, &highest, false, draft->arena);
    const Drawer *drawer = above->allows_values ? draft_drawer(draft, column, above, true, NULL) : NULL;
    unit->fresh = drawer && drawer->capacity >= draft->batch->goal;
    if (unit->fresh)
        draft->numbered[column] = drawer;
    return true;
}

static bool know_unit(Keying *keying, int column, GError **error)
{
    Draft *draft = keying->draft;
    const SqlDomain *domain = &draft->batch->hull[column];
    if (keying->known[column])
        return true;
    keying->known[column] = true;
    Unit *unit = arena_new(draft->arena, Unit, 1);
    Ref *ref = draft->ref_of[column];
    if (ref) {
        *unit = (Unit){ref, &ref->place, ref->place.size, ref->nulls.allowed, .exact = true};
        for (size_t i = 0; !ref->self && !ref->bound && ref->source->distinct && i < ref->link->columns.count;
             i++) {
            keying->unit_of[ref->link->columns.at[i]] = unit;
            keying->known[ref->link->columns.at[i]] = true;
        }
        return true;
    }
    if (draft->fill->omitted[column] || !domain->allows_values || !is_stable(draft, column) ||
        !(draft->numbered[column] = draft_drawer(draft, column, domain, true, NULL)))
        return true;
    if (draft->batch->prior > 0 && draft_is_surrogate(draft->fill, column) &&
        !start_after_taken(draft, column, unit, error))
        return false;
    const Drawer *drawer = draft->numbered[column];
    unit->place = &draft->places[column];
    unit->capacity = drawer->capacity;
    unit->nullable = domain->allows_null;
    unit->exact = drawer->exact && !draft_has_specials(draft, column);
    unit->counts_up = drawer->sequential;
    keying->unit_of[column] = unit;
    return true;
}

/* The column under functions that keep numbered values apart, or -1. */
static int column_under(const SqlExpr *expr)
{
    static const char *const harmless[] = {"lower", "upper", "trim", "btrim", "rtrim", NULL};
    while (expr && expr->arg_count == 1 &&
           (expr->kind == SQL_EXPR_COLLATE ||
            (expr->kind == SQL_EXPR_CAST && g_str_equal(expr->name, "text")) ||
            (expr->kind == SQL_EXPR_CALL && g_strv_contains(harmless, expr->name))))
        expr = expr->args[0];
    return expr && expr->kind == SQL_EXPR_COLUMN ? expr->column : -1;
}

/* The column whose different values make the part differ, or -1. */
static int column_of_part(const DbTable *table, const DbKeyPart *part)
{
    int column = part->column >= 0 ? part->column : column_under(part->expr);
    if (column >= 0 && table->columns[column].generated_text)
        column = column_under(table->columns[column].generated_expr);
    if (column < 0 || !part->operator|| g_str_equal(part->operator, "="))
        return column;
    return g_str_equal(part->operator, "&&") && table->columns[column].type.kind == SQL_TYPE_RANGE ? column
                                                                                                   : -1;
}

typedef struct {
    const DbKey *key;
    guint index;
    GPtrArray *units;
    bool whole;   /* the units are all of it, and it binds all rows */
    bool vacuous; /* a part is always NULL, or is numbered by the engine */
} KeyUnits;

static bool find_units(Keying *keying, KeyUnits *found, GError **error)
{
    const Draft *draft = keying->draft;
    const DbKey *key = found->key;
    const DbTable *table = draft->fill->table;
    DbColumnList columns = {g_newa(int, key->part_count), key->part_count};
    for (size_t i = 0; i < key->part_count; i++)
        columns.at[i] = column_of_part(table, &key->parts[i]);
    found->whole = !key->where_text && !key->exclusion;
    for (size_t i = 0; i < columns.count; i++) {
        int column = columns.at[i];
        if (column >= 0 && !know_unit(keying, column, error))
            return false;
        Unit *unit = column >= 0 ? keying->unit_of[column] : NULL;
        if (column >= 0 && draft->fill->omitted[column])
            found->vacuous |= table->columns[column].serial;
        else if (column >= 0)
            found->vacuous |= !draft->batch->hull[column].allows_values && !key->nulls_equal;
        bool usable = unit && !(unit->nullable && key->nulls_equal) && (unit->exact || !key->exclusion);
        for (size_t j = 0; usable && unit->ref && j < unit->ref->link->columns.count; j++)
            usable = db_columns_contain(&columns, unit->ref->link->columns.at[j]);
        found->whole &= usable;
        if (usable && !g_ptr_array_find(found->units, unit, NULL))
            g_ptr_array_add(found->units, unit);
    }
    return true;
}

static void limit_rows(Batch *batch, const char *name, uint64_t rows)
{
    if (rows < batch->goal) {
        batch->goal = rows;
        batch->limit = name;
    }
}

static void make_distinct(Keying *keying, Unit *unit, const char *name)
{
    Draft *draft = keying->draft;
    Batch *batch = draft->batch;
    /* Parents in their own order load fastest, but two links in step would give equal pairs. */
    bool in_order = !unit->ref || (!keying->has_ordered_ref && unit->capacity <= batch->goal + batch->prior);
    keying->has_ordered_ref |= unit->ref && in_order;
    *unit->place = (Place){in_order ? PLACE_DISTINCT : PLACE_SHUFFLED, unit->capacity,
                           unit->fresh || unit->counts_up ? 0 : draft->batch->prior % unit->capacity};
    if (!unit->nullable) {
        batch->candidates = MIN(batch->candidates, unit->capacity);
        limit_rows(batch, name, unit->capacity);
    }
}

/* Takes members until there is room to vary, and leaves the other units free. */
static void add_members(Keying *keying, Grouping *grouping, const GPtrArray *units, const Unit *lead,
                        uint64_t wanted)
{
    uint64_t window = MAX(keying->draft->batch->goal + keying->draft->batch->prior, wanted);
    bool counting = false;
    for (int own = 0; own <= 1; own++) {
        FOR_EACH(Unit, unit, units) {
            if (unit == lead || (unit->ref == NULL) != own || grouping->members >= wanted)
                continue;
            uint64_t radix =
                MIN(own ? MIN(unit->capacity, window) : unit->capacity, HUGE_COUNT / grouping->members);
            counting = grouping->members == 1 && unit->counts_up;
            *unit->place = (Place){PLACE_MEMBER, radix, grouping->members};
            grouping->members *= radix;
            g_ptr_array_add(keying->grouped, unit);
        }
    }
    grouping->stride = !counting;
}

static Unit *choose_lead(const GPtrArray *units)
{
    Unit *lead = units->pdata[0];
    FOR_EACH(Unit, unit, units)
        if (unit->ref && (unit->ref->per_parent || !lead->ref))
            lead = unit;
    return lead;
}

static bool apply_per_parent(Draft *draft, const char *name, SpreadSpec *spec, GError **error)
{
    const TableSettings *settings = draft->fill->per_parent;
    const char *label = draft->fill->table->label;
    if ((uint64_t)settings->per_parent_min > spec->max)
        return error_set(error, ERROR_INPUT,
                         "%s: %s allows at most %" G_GUINT64_FORMAT " rows of %s for each parent",
                         settings->origin, name, spec->max, label);
    spec->min = (uint64_t)settings->per_parent_min;
    spec->max = MIN(spec->max, (uint64_t)settings->per_parent_max);
    uint64_t least = product(spec->groups, spec->min), most = product(spec->groups, spec->max);
    if (!draft->fill->exact)
        draft->batch->goal = ceiling(least + most, 2);
    if (draft->batch->goal < least || draft->batch->goal > most)
        return error_set(error, ERROR_INPUT,
                         "%s: per_parent gives %s from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                         " rows; ask for a number in that range, or for none",
                         settings->origin, label, least, most);
    return true;
}

/* With no `name`, there is no key: only the sizes of the groups matter. */
static bool make_grouping(Keying *keying, const GPtrArray *units, const char *name, GError **error)
{
    Draft *draft = keying->draft;
    Batch *batch = draft->batch;
    Unit *lead = choose_lead(units);
    bool per_parent = lead->ref && lead->ref->per_parent;
    uint64_t others = 1;
    FOR_EACH(const Unit, unit, units)
        others = product(others, unit == lead ? 1 : unit->capacity);
    Grouping *grouping = arena_new(draft->arena, Grouping, 1);
    *grouping = (Grouping){.groups = lead->capacity, .members = 1, .seed = random_stream(batch->seed, "")};
    if (!lead->ref)
        grouping->groups =
            MIN(lead->capacity, MAX(ceiling(batch->goal, 3), 2 * ceiling(batch->goal, others)));
    *lead->place = (Place){PLACE_LEAD, grouping->groups, 0};
    g_ptr_array_add(keying->grouped, lead);
    uint64_t usual = per_parent ? (uint64_t)draft->fill->per_parent->per_parent_max
                                : ceiling(batch->goal + batch->prior, grouping->groups);
    add_members(keying, grouping, units, lead, MAX(LEAST_MEMBERS, product(4, usual)));

    SpreadSpec spec = {
        .groups = grouping->groups, .max = name ? grouping->members : HUGE_COUNT, .seed = grouping->seed};
    if (per_parent && !apply_per_parent(draft, name, &spec, error))
        return false;
    uint64_t capacity = product(spec.groups, spec.max);
    spec.rows = MIN(batch->goal, capacity);
    if (!per_parent)
        spec.min = spec.rows / 2 >= spec.groups;
    grouping->spread = spread_new(&spec, draft->arena);
    grouping->stride *= grouping->members / MAX(grouping->spread.largest, 1);
    grouping->overflow = name && spec.rows < capacity && !per_parent ? capacity : 0;
    batch->grouping = grouping;

    bool spills = false;
    FOR_EACH(const Unit, unit, keying->grouped)
        spills |= unit->nullable && !per_parent;
    if (!spills) {
        batch->candidates = MIN(batch->candidates, spec.rows + grouping->overflow);
        limit_rows(batch, name, capacity);
    }
    return true;
}

static KeyGuarantee guarantee_of(const Keying *keying, const KeyUnits *found)
{
    KeyGuarantee best = found->vacuous ? KEY_HOLDS : KEY_UNPLANNED;
    guint grouped = 0;
    FOR_EACH(const Unit, unit, found->units) {
        PlaceKind kind = unit->place->kind;
        if (unit->exact && (kind == PLACE_DISTINCT || kind == PLACE_SHUFFLED))
            best = MIN(best, unit->fresh || keying->draft->batch->prior == 0 ? KEY_HOLDS : KEY_HOLDS_WITHIN);
        grouped += unit->exact && (kind == PLACE_LEAD || kind == PLACE_MEMBER);
    }
    if (grouped > 0 && grouped == keying->grouped->len && keying->grouping_is_keyed)
        best = MIN(best, KEY_HOLDS_FOR_FIRST);
    return best;
}

/* Gives the selector a wide choice, and caps the rows where the key's capacity is known. */
static void scatter(Keying *keying, const KeyUnits *found)
{
    Draft *draft = keying->draft;
    g_autofree bool *used = g_new0(bool, draft->fill->table->column_count);
    fill_mark_key_columns(draft->fill, found->key, used);
    for (size_t i = 0; i < draft->fill->table->column_count; i++) {
        Place *place = draft->ref_of[i] ? &draft->ref_of[i]->place : &draft->places[i];
        if (used[i] && place->kind == PLACE_ANY)
            place->kind = PLACE_SCATTERED;
    }
    uint64_t capacity = 1;
    FOR_EACH(const Unit, unit, found->units)
        capacity = product(capacity, unit->nullable ? HUGE_COUNT : unit->capacity);
    if (found->whole)
        limit_rows(draft->batch, found->key->name, capacity);
}

static bool number_key(Keying *keying, const KeyUnits *found, GError **error)
{
    const Batch *batch = keying->draft->batch;
    g_autoptr(GPtrArray) free_units = g_ptr_array_new();
    Unit *roomiest = NULL;
    uint64_t capacity = 1;
    bool has_own = false, has_per_parent = false, has_weighted = false;
    FOR_EACH(Unit, unit, found->units) {
        if (unit->place->kind > PLACE_SCATTERED)
            continue;
        bool weighted = unit->ref && unit->ref->distribution;
        has_weighted |= weighted;
        if (weighted && found->units->len > 1)
            continue;
        g_ptr_array_add(free_units, unit);
        capacity = product(capacity, unit->capacity);
        has_own |= !unit->ref && unit->capacity >= batch->goal;
        has_per_parent |= unit->ref && unit->ref->per_parent;
        if (!(unit->ref && unit->ref->per_parent) && (!roomiest || unit->capacity > roomiest->capacity))
            roomiest = unit;
    }
    bool all_of_it = found->whole && free_units->len == found->units->len;
    bool suffices = capacity >= batch->goal && (has_own || (batch->goal > FEW_ROWS && !has_weighted));
    bool may_group = !batch->grouping && (has_per_parent || (!keying->per_parent && free_units->len > 1));
    if (may_group && (all_of_it || (suffices && !has_per_parent))) {
        keying->grouping_is_keyed = true;
        return make_grouping(keying, free_units, found->key->name, error);
    }
    if (roomiest && ((all_of_it && free_units->len == 1) || (suffices && roomiest->capacity >= batch->goal)))
        make_distinct(keying, roomiest, found->key->name);
    return true;
}

static int by_narrowness(const void *a, const void *b)
{
    const KeyUnits *left = a, *right = b;
    return left->whole != right->whole ? right->whole - left->whole
                                       : (int)left->key->part_count - (int)right->key->part_count;
}

/* A sequence's column differs from row to row even where no key says so. */
static bool number_serials(Keying *keying, GError **error)
{
    const DbTable *table = keying->draft->fill->table;
    for (int i = 0; (size_t)i < table->column_count; i++) {
        if (!table->columns[i].serial || keying->draft->ref_of[i])
            continue;
        if (!know_unit(keying, i, error))
            return false;
        if (keying->unit_of[i] && keying->unit_of[i]->capacity >= keying->draft->batch->goal)
            make_distinct(keying, keying->unit_of[i], table->columns[i].name);
    }
    return true;
}

static bool group_per_parent(Keying *keying, Ref *ref, GError **error)
{
    Unit unit = {.ref = ref, .place = &ref->place, .capacity = ref->place.size};
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    g_ptr_array_add(units, arena_copy(keying->draft->arena, &unit, sizeof unit));
    return make_grouping(keying, units, NULL, error);
}

bool draft_keys(Draft *draft, GError **error)
{
    const DbTable *table = draft->fill->table;
    Batch *batch = draft->batch;
    Keying keying = {.draft = draft,
                     .unit_of = arena_new(draft->arena, Unit *, table->column_count),
                     .known = arena_new(draft->arena, bool, table->column_count),
                     .grouped = arena_list(draft->arena)};
    Ref *per_parent = NULL;
    FOR_EACH(Ref, ref, draft->refs)
        per_parent = ref->per_parent ? ref : per_parent;
    keying.per_parent = per_parent != NULL;
    if (per_parent && !draft->fill->exact)
        batch->goal = product(per_parent->place.size, (uint64_t)draft->fill->per_parent->per_parent_max);

    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(KeyUnits));
    FOR_EACH(const DbKey, key, table->keys) {
        KeyUnits found = {.key = key, .units = arena_list(draft->arena), .index = key_at};
        if (!find_units(&keying, &found, error))
            return false;
        g_array_append_val(keys, found);
    }
    g_array_sort(keys, by_narrowness);
    if (!number_serials(&keying, error))
        return false;
    for (guint i = 0; i < keys->len; i++) {
        const KeyUnits *found = &g_array_index(keys, KeyUnits, i);
        if (guarantee_of(&keying, found) == KEY_UNPLANNED && !number_key(&keying, found, error))
            return false;
    }
    if (per_parent && !batch->grouping && !group_per_parent(&keying, per_parent, error))
        return false;
    for (guint i = 0; i < keys->len; i++) {
        const KeyUnits *found = &g_array_index(keys, KeyUnits, i);
        KeyGuarantee guarantee = guarantee_of(&keying, found);
        batch->guarantees[found->index] = guarantee;
        if (guarantee == KEY_UNPLANNED)
            scatter(&keying, found);
        if (guarantee != KEY_HOLDS)
            batch->needs_engine |= found->key->exclusion || !taken_can_judge(draft->fill, found->key);
    }
    return true;
}
