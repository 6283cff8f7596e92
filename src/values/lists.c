/* Drawers over values that are known in advance. */
#include "values/parts.h"

typedef struct {
    Drawer drawer;
    const SqlValue *values;
    uint64_t count;
    const SqlValue *distinct;
    Curve curve;
} List;

typedef struct {
    Drawer drawer;
    const Drawer *others;
    SqlValue values[2]; /* the second is the favorite; the first stands in for others that have one value */
    uint64_t threshold;
} Favoring;

typedef struct {
    const Drawer *list;
    uint64_t threshold; /* of this group and those before it */
} Group;

typedef struct {
    List all;
    const Group *groups;
} Groups;

typedef struct {
    Drawer drawer;
    const char **labels;
    int label_count;
    size_t longest;
} Set;

Pool pool_new(Arena *arena)
{
    GHashTable *seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return (Pool){
        arena_own(arena, g_array_new(FALSE, FALSE, sizeof(SqlValue)), (GDestroyNotify)g_array_unref),
        arena_own(arena, seen, (GDestroyNotify)g_hash_table_unref), arena};
}

static GBytes *folded(const SqlValue *value)
{
    if (!sql_has_bytes(value))
        return g_bytes_new(&value->integer, sizeof value->integer);
    if (value->kind != SQL_TEXT || !g_utf8_validate_len(value->bytes, value->length, NULL))
        return g_bytes_new(value->bytes, value->length);
    g_autofree char *lower = g_utf8_casefold(value->bytes, value->length);
    char *text = g_strchomp(g_utf8_normalize(lower, -1, G_NORMALIZE_NFKD)), *end = text;
    for (const char *at = text; *at;) {
        gunichar letter = g_utf8_get_char(at);
        at = g_utf8_next_char(at);
        if (g_unichar_type(letter) != G_UNICODE_NON_SPACING_MARK)
            end += g_unichar_to_utf8(letter, end);
    }
    return g_bytes_new_take(text, (size_t)(end - text));
}

void pool_add(Pool *pool, const SqlValue *value)
{
    if (!g_hash_table_add(pool->seen, folded(value)))
        return;
    SqlValue copy = sql_value_copy(value, pool->arena);
    g_array_append_val(pool->values, copy);
}

static SqlValue marked(SqlValue value)
{
    value.plain = value.kind == SQL_TEXT && text_is_plain(value.bytes, value.length);
    return value;
}

static const SqlValue *marked_copy(const SqlValue *values, size_t count, Arena *arena)
{
    SqlValue *copy = arena_new(arena, SqlValue, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = marked(values[i]);
    return copy;
}

static void draw_listed(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const List *list = (const List *)drawer;
    *out = list->values[random_below(draw->bits, list->count)];
}

static void draw_curved(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const List *list = (const List *)drawer;
    *out = list->values[curve_pick(&list->curve, draw->bits, list->count)];
}

static void nth_listed(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    (void)draw;
    *out = ((const List *)drawer)->distinct[index];
}

static List list_of(const Job *job, const SqlValue *values, size_t count)
{
    List list = {.drawer = {.draw = draw_listed, .capacity = count, .exact = true},
                 .values = marked_copy(values, count, job->arena),
                 .count = count};
    if (job_has_distribution(job)) {
        list.drawer.draw = draw_curved;
        list.curve = curve_over(job->spec.settings, count);
    }
    return list;
}

static void make_distinct(const Job *job, List *list)
{
    if (!job->spec.distinct)
        return;
    Pool pool = pool_new(job->arena);
    for (size_t i = 0; i < list->count; i++)
        pool_add(&pool, &list->values[i]);
    list->distinct = marked_copy((SqlValue *)pool.values->data, pool.values->len, job->arena);
    list->drawer.capacity = pool.values->len;
    list->drawer.nth = nth_listed;
}

Drawer *list_drawer(const Job *job, const SqlValue *values, size_t count)
{
    List list = list_of(job, values, count);
    make_distinct(job, &list);
    return arena_copy(job->arena, &list, sizeof list);
}

Drawer *pool_drawer(const Job *job, const Pool *pool)
{
    List list = list_of(job, (SqlValue *)pool->values->data, pool->values->len);
    list.distinct = list.values;
    list.drawer.nth = job->spec.distinct ? nth_listed : NULL;
    return arena_copy(job->arena, &list, sizeof list);
}

Drawer *constant_drawer(const Job *job, SqlValue value)
{
    return list_drawer(job, &value, 1);
}

static void draw_one_of_two(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Favoring *favoring = (const Favoring *)drawer;
    *out = favoring->values[draw->bits < favoring->threshold];
}

static void draw_favoring(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Favoring *favoring = (const Favoring *)drawer;
    SqlValue values[2] = {[1] = favoring->values[1]};
    /* Drawing in any case costs less than a branch that cannot be predicted. */
    favoring->others->draw(favoring->others, draw, &values[0]);
    *out = values[random_at(draw->bits, 7) < favoring->threshold];
}

Drawer *favoring_drawer(const Job *job, Drawer *others, SqlValue value, double probability)
{
    Favoring favoring = {*others, others, {[1] = marked(value)}, random_threshold(probability)};
    favoring.drawer.draw = draw_favoring;
    if (others->draw == draw_listed && ((const List *)others)->count == 1) {
        favoring.values[0] = ((const List *)others)->values[0];
        favoring.drawer.draw = draw_one_of_two;
        favoring.drawer.capacity += sql_value_compare(&favoring.values[0], &value) != 0;
    }
    return arena_copy(job->arena, &favoring, sizeof favoring);
}

static void draw_grouped(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Group *group = ((const Groups *)drawer)->groups;
    uint64_t bits = random_at(draw->bits, 0);
    while (bits > group->threshold)
        group++;
    group->list->draw(group->list, draw, out);
}

bool group_values(const Job *job, const DataGroup *group, GArray *values, GError **error)
{
    const DrawerSpec *spec = &job->spec;
    for (size_t i = 0; i < group->values->len; i++) {
        const char *text = group->values->pdata[i];
        SqlValue value;
        if (!sql_value_parse(spec->domain->type, text, strlen(text), job->arena, &value))
            return error_set(error, ERROR_INPUT, "%s: \"%s\" is no value for %s.%s, whose type is %s",
                             spec->groups->origin, text, spec->table->label, spec->column->name,
                             spec->domain->type->declared);
        if (job_admits(job, &value))
            g_array_append_val(values, value);
    }
    return true;
}

Drawer *groups_drawer(const Job *job, GError **error)
{
    const GPtrArray *given = job->spec.groups->groups;
    Group *groups = arena_new(job->arena, Group, given->len);
    double *shares = arena_new(job->arena, double, given->len), total = 0;
    size_t count = 0;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(SqlValue));
    for (size_t i = 0; i < given->len; i++) {
        const DataGroup *group = given->pdata[i];
        size_t start = values->len;
        if (!group_values(job, group, values, error))
            return NULL;
        if (values->len == start)
            continue;
        List list = list_of(job, &g_array_index(values, SqlValue, start), values->len - start);
        groups[count].list = arena_copy(job->arena, &list, sizeof list);
        shares[count++] = total += group->share;
    }
    if (!count) {
        error_set(error, ERROR_UNFILLED, "%s: the type and constraints of %s.%s allow none of these values",
                  job->spec.groups->origin, job->spec.table->label, job->spec.column->name);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        groups[i].threshold =
            random_threshold(total > 0 ? shares[i] / total : (double)(i + 1) / (double)count);
    Groups drawer = {list_of(job, (SqlValue *)values->data, values->len), groups};
    make_distinct(job, &drawer.all);
    if (count > 1)
        drawer.all.drawer.draw = draw_grouped;
    return arena_copy(job->arena, &drawer, sizeof drawer);
}

/* The empty set comes last. */
static void nth_set(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Set *set = (const Set *)drawer;
    char *start = arena_reserve(draw->scratch, set->longest), *at = start;
    for (int i = 0; i < set->label_count; i++)
        if ((index + 1) >> i & 1)
            at = stpcpy(at == start ? at : stpcpy(at, ","), set->labels[i]);
    arena_commit(draw->scratch, at);
    *out = sql_bytes(SQL_TEXT, start, (size_t)(at - start));
}

static void draw_set(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    uint64_t sparse = draw->bits & random_at(draw->bits, 0);
    uint64_t one = UINT64_C(1) << random_below(draw->bits, (uint64_t)((const Set *)drawer)->label_count);
    nth_set(drawer, (sparse | one) - 1, draw, out);
}

Drawer *set_drawer(const Job *job)
{
    const SqlDomain *domain = job->spec.domain;
    Set set = {.labels = domain->type->labels, .label_count = (int)MIN(domain->type->label_count, 62)};
    for (int i = 0; i < set.label_count; i++)
        set.longest += strlen(set.labels[i]) + 1;
    set.drawer = (Drawer){.draw = draw_set,
                          .nth = job->spec.distinct ? nth_set : NULL,
                          .capacity = UINT64_C(1) << set.label_count,
                          .exact = !domain_filters(domain) && !domain->min_length,
                          .kind = "set"};
    return arena_copy(job->arena, &set, sizeof set);
}
