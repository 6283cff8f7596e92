#include "generate/source.h"

#include "generate/fingerprint.h"
#include "generate/step.h"
#include "sql/format.h"

/* More parents than any table will have rows add nothing, so no more are read. */
enum { LEAST_STORED_LIMIT = 100000 };

/* A key that comes from a parent's key is made by making that, and so on. Past this cost it is kept. */
enum { MOST_COST = 8 };

/* Tuples in memory, a batch's keys, both, or neither: integers that count up from `first`. */
typedef struct {
    uint64_t count;
    GArray *values;
    const Batch *batch;
    Program program;
    DbColumnList columns;
    int64_t first;
    unsigned cost;
} Segment;

static Source *source_new(size_t width, Arena *arena)
{
    Source *source = arena_new(arena, Source, 1);
    *source =
        (Source){.width = width, .distinct = true, .segments = g_array_new(FALSE, FALSE, sizeof(Segment))};
    arena_own(arena, source->segments, (GDestroyNotify)g_array_unref);
    return source;
}

static void add_segment(Source *source, Segment segment)
{
    if (segment.count == 0)
        return;
    bool counts_up = !segment.values && !segment.batch;
    if (source->count == 0) {
        source->sequential = counts_up && source->width == 1;
        source->first = segment.first;
    }
    source->sequential &= counts_up && (uint64_t)segment.first - (uint64_t)source->first == source->count;
    source->count += segment.count;
    source->cost = MAX(source->cost, segment.cost);
    if (source->sequential && source->segments->len > 0)
        g_array_index(source->segments, Segment, 0).count += segment.count;
    else
        g_array_append_val(source->segments, segment);
}

static Source *source_in_memory(size_t width, Arena *arena)
{
    Source *source = source_new(width, arena);
    Segment segment = {.values = g_array_new(FALSE, FALSE, sizeof(SqlValue))};
    arena_own(arena, segment.values, (GDestroyNotify)g_array_unref);
    g_array_append_val(source->segments, segment);
    return source;
}

void source_push(Source *source, const SqlValue *tuple, Arena *arena)
{
    Segment *segment = &g_array_index(source->segments, Segment, 0);
    for (size_t i = 0; i < source->width; i++) {
        SqlValue value = sql_value_copy(&tuple[i], arena);
        g_array_append_val(segment->values, value);
    }
    segment->count = ++source->count;
}

void source_pop(Source *source)
{
    Segment *segment = &g_array_index(source->segments, Segment, 0);
    segment->count = --source->count;
    g_array_set_size(segment->values, segment->values->len - (guint)source->width);
}

void source_get(const Source *source, uint64_t index, Arena *scratch, SqlValue *out)
{
    const Segment *segment = &g_array_index(source->segments, Segment, 0);
    for (; index >= segment->count; segment++)
        index -= segment->count;
    if (segment->values) {
        memcpy(out, &g_array_index(segment->values, SqlValue, index * source->width),
               source->width * sizeof *out);
    } else if (!segment->batch) {
        for (size_t i = 0; i < source->width; i++)
            out[i] = sql_int(segment->first + (int64_t)index);
    } else if (segment->program.count == 0) {
        *out = sql_int(segment->first + (int64_t)batch_pick(segment->batch, index).candidate);
    } else {
        SqlValue *row = g_newa(SqlValue, segment->batch->fill->table->column_count);
        batch_make(segment->batch, &segment->program, index, 1, row, scratch);
        for (size_t i = 0; i < source->width; i++)
            out[i] = row[segment->columns.at[i]];
    }
}

static Segment segment_of(const Batch *batch, const DbColumnList *columns, uint64_t count)
{
    Segment segment = {.count = count, .batch = batch, .columns = *columns};
    if (columns->count > 1 || !batch_counts_up(batch, columns->at[0], &segment.first))
        segment.program = batch_program(batch, columns);
    else if (batch->count == count && batch->runs->len == 0)
        segment.batch = NULL;
    segment.cost = segment.program.count > 0;
    for (size_t i = 0; i < segment.program.count; i++)
        for (size_t j = 0; j < segment.program.steps[i]->ref_count; j++)
            segment.cost += segment.program.steps[i]->refs[j]->source->cost;
    return segment;
}

static void add_segments(Source *source, const Source *other)
{
    for (guint i = 0; i < other->segments->len; i++)
        add_segment(source, g_array_index(other->segments, Segment, i));
}

Source *source_extended(const Source *source, const Batch *batch, const DbColumnList *columns)
{
    Source *extended = source_new(source->width, &batch->fill->run->arena);
    add_segments(extended, source);
    add_segment(extended, segment_of(batch, columns, INT64_MAX));
    return extended;
}

static bool has_null(const SqlValue *tuple, size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (tuple[i].kind == SQL_NULL)
            return true;
    return false;
}

/* May change the tuple. */
typedef bool (*TupleTest)(SqlValue *tuple, Arena *scratch, void *data);

static uint64_t scan(const Source *source, TupleTest test, void *data, Source *kept, Arena *arena)
{
    g_auto(Arena) scratch = {0};
    SqlValue *tuple = g_newa(SqlValue, source->width + 1); /* one more, for a polymorphic key's type */
    uint64_t passed = 0;
    for (uint64_t i = 0; i < source->count; i++) {
        source_get(source, i, &scratch, tuple);
        bool passes = !test || test(tuple, &scratch, data);
        passed += passes;
        if (passes && kept)
            source_push(kept, tuple, arena);
        arena_reset(&scratch);
    }
    return passed;
}

static Source *copy_passing(const Source *source, TupleTest test, void *data, Arena *arena)
{
    Source *copy = source_in_memory(source->width, arena);
    copy->distinct = source->distinct;
    scan(source, test, data, copy, arena);
    return copy;
}

Source *source_copy(const Source *source, Arena *arena)
{
    return copy_passing(source, NULL, NULL, arena);
}

/* Takes memory only if some tuple fails. */
static Source *keep_passing(Source *source, TupleTest test, void *data, Arena *arena)
{
    return scan(source, test, data, NULL, arena) == source->count ? source
                                                                  : copy_passing(source, test, data, arena);
}

typedef struct {
    Source *source;
    Arena *arena;
} Reading;

static void take_row(const SqlValue *row, size_t count, void *data)
{
    const Reading *reading = data;
    if (!has_null(row, count))
        source_push(reading->source, row, reading->arena);
}

static Source *read_tuples(Run *run, const char *select, size_t width, GError **error)
{
    uint64_t limit = run->sparing ? SPARING_ROWS : LEAST_STORED_LIMIT;
    FOR_EACH(const Fill, fill, run->fills)
        if (fill->wanted && !run->sparing)
            limit = MAX(limit, fill->per_parent ? INT64_MAX : fill->goal + fill->initial);
    g_autoptr(GString) sql = g_string_new(select);
    for (size_t i = 0; i < width; i++)
        g_string_append_printf(sql, "%s%zu", i ? ", " : " ORDER BY ", i + 1);
    g_string_append_printf(sql, " LIMIT %" G_GUINT64_FORMAT, MIN(limit, INT64_MAX));
    Reading reading = {source_in_memory(width, &run->arena), &run->arena};
    return db_query(run->db, sql->str, take_row, &reading, error) ? reading.source : NULL;
}

static void take_span(const SqlValue *row, size_t count, void *data)
{
    Segment *segment = data;
    if (count == 3 && row[1].kind == SQL_INT && row[2].kind == SQL_INT &&
        (uint64_t)row[2].integer - (uint64_t)row[1].integer + 1 == (uint64_t)row[0].integer)
        *segment = (Segment){.count = (uint64_t)row[0].integer, .first = row[1].integer};
}

static bool columns_are_unique(const DbTable *table, const DbColumnList *columns)
{
    FOR_EACH(const DbKey, key, table->keys) {
        size_t inside = 0;
        for (size_t i = 0; i < key->part_count; i++)
            inside += db_columns_contain(columns, key->parts[i].column);
        if (inside == key->part_count && !key->where_text && !key->exclusion)
            return true;
    }
    return false;
}

static const Source *stored_keys(Fill *parent, const DbColumnList *columns, const PinnedRow *match,
                                 GError **error)
{
    Run *run = parent->run;
    const DbTable *table = parent->table;
    g_autoptr(GString) names = g_string_new(NULL);
    db_append_columns(names, run->schema->dialect, table, columns);
    bool unique = columns_are_unique(table, columns);
    g_autoptr(GString) select = g_string_new(NULL);
    g_string_printf(select, "SELECT %s%s FROM %s", unique ? "" : "DISTINCT ", names->str, table->sql_rows);
    fill_append_match(select, parent, &match->columns, match->values);
    Source *source = g_hash_table_lookup(parent->sources, select->str);
    if (source)
        return source;

    Segment span = {0};
    g_autofree char *measure = g_strdup_printf("SELECT count(%s), min(%s), max(%s) FROM %s", names->str,
                                               names->str, names->str, table->sql_rows);
    if (unique && !run->sparing && match->columns.count == 0 && columns->count == 1 &&
        table->columns[columns->at[0]].type.kind == SQL_TYPE_INTEGER &&
        !db_query(run->db, measure, take_span, &span, error))
        return NULL;
    if (span.count > 0) {
        source = source_new(1, &run->arena);
        add_segment(source, span);
    } else {
        source = read_tuples(run, select->str, columns->count, error);
    }
    if (source)
        g_hash_table_insert(parent->sources, arena_strdup(&run->arena, select->str), source);
    return source;
}

/* The keys of a table's batches, as far as they have been asked for. */
typedef struct {
    Source *source;
    guint next_batch;
} Planned;

/* The keys of fixed rows, each a batch of its own, share one segment in memory. */
static void add_planned(Source *source, Segment keys, Arena *arena)
{
    if (keys.program.count == 0 || (keys.count > 1 && keys.cost <= MOST_COST)) {
        add_segment(source, keys);
        return;
    }
    Source *computed = source_new(source->width, arena);
    add_segment(computed, keys);
    keys.values = g_array_index(source_copy(computed, arena)->segments, Segment, 0).values;
    keys.cost = 0;
    Segment *last =
        source->count ? &g_array_index(source->segments, Segment, source->segments->len - 1) : NULL;
    if (keys.count > 1 || !last || !last->values) {
        add_segment(source, keys);
        return;
    }
    g_array_append_vals(last->values, keys.values->data, keys.values->len);
    last->batch = NULL;
    last->count++;
    source->count++;
}

static const Source *planned_keys(Fill *parent, const DbColumnList *columns, guint first_batch)
{
    Arena *arena = &parent->run->arena;
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "from batch %u: ", first_batch);
    db_append_columns(name, parent->run->schema->dialect, parent->table, columns);
    Planned *planned = g_hash_table_lookup(parent->sources, name->str);
    if (!planned) {
        planned =
            arena_copy(arena, &(Planned){source_new(columns->count, arena), first_batch}, sizeof *planned);
        g_hash_table_insert(parent->sources, arena_strdup(arena, name->str), planned);
    }
    while (planned->next_batch < parent->batches->len) {
        const Batch *batch = parent->batches->pdata[planned->next_batch++];
        add_planned(planned->source, segment_of(batch, columns, batch->count), arena);
    }
    return planned->source;
}

/* Until the engine has made a table's keys, numbers stand in for them, so that its children can be planned.
 */
static Source *stand_in_keys(Source *source, const Fill *parent)
{
    source->provisional = true;
    add_segment(source, (Segment){.count = fill_row_count(parent) - parent->stored, .first = 1});
    return source;
}

static Source *source_of_origin(Run *run, const LinkOrigin *origin, const PinnedRow *match, bool ours_only,
                                GError **error)
{
    Fill *parent = origin->parent;
    Source *source = source_new(origin->columns.count, &run->arena);
    if (!parent)
        return source;
    bool engine_keys = false;
    for (size_t i = 0; i < origin->columns.count; i++)
        engine_keys |= parent->omitted[origin->columns.at[i]];
    ours_only = (ours_only && !engine_keys && parent->batches->len > 0) || fill_ignores_trigger_rows(parent);
    if (parent->stored > 0 && !ours_only) {
        const Source *stored = stored_keys(parent, &origin->columns, match, error);
        if (!stored)
            return NULL;
        add_segments(source, stored);
    }
    if (engine_keys)
        return run->loading ? source : stand_in_keys(source, parent);
    const Source *planned = planned_keys(parent, &origin->columns, ours_only ? 0 : parent->first_unstored);
    add_segments(source, planned);
    source->distinct = planned->count == 0 || columns_are_unique(parent->table, &origin->columns);
    return source;
}

typedef struct {
    const DbColumnList *columns;
    const SqlDomain *domains;
    bool converts;
} Fitting;

/* Through its text, as an engine compares a key's two ends. */
static bool convert(const SqlType *type, SqlValue *value, Arena *scratch)
{
    char scalar[SQL_SCALAR_ROOM];
    const char *text = sql_has_bytes(value) ? value->bytes : scalar;
    size_t length = sql_has_bytes(value) ? value->length : (size_t)(sql_write_scalar(scalar, value) - scalar);
    if (type->kind == SQL_TYPE_BINARY || value->kind == SQL_BLOB)
        *value = sql_bytes(SQL_BLOB, arena_copy(scratch, text, length), length);
    return value->kind == SQL_BLOB || type->kind == SQL_TYPE_ANY ||
           sql_value_parse(type, text, length, scratch, value);
}

static bool fits(SqlValue *tuple, Arena *scratch, void *data)
{
    const Fitting *fitting = data;
    for (size_t i = 0; i < fitting->columns->count; i++) {
        const SqlDomain *domain = &fitting->domains[fitting->columns->at[i]];
        SqlValue value = tuple[i];
        if (value.kind == SQL_NULL || !domain->allows_values)
            return false;
        if (value.kind != domain->kind && !convert(domain->type, &value, scratch))
            return false;
        if (!sql_domain_contains(domain, &value))
            return false;
        if (fitting->converts)
            tuple[i] = value;
    }
    return true;
}

static bool types_differ(const Fill *fill, const Link *link)
{
    for (size_t i = 0; link_parent(link) && i < link->columns.count; i++)
        if (fill->table->columns[link->columns.at[i]].type.kind !=
            link_parent(link)->table->columns[link->origins[0].columns.at[i]].type.kind)
            return true;
    return link->kind == LINK_POLYMORPHIC;
}

/* Whether the domains alone show that every tuple fits. */
static bool surely_fits(const Source *source, const DbColumnList *columns, const SqlDomain *domains)
{
    for (guint i = 0; i < source->segments->len; i++) {
        const Segment *segment = &g_array_index(source->segments, Segment, i);
        for (size_t j = 0; j < columns->count; j++) {
            const SqlDomain *domain = &domains[columns->at[j]];
            if ((segment->values && !segment->batch) || !domain->allows_values)
                return false;
            if (segment->batch) {
                const SqlDomain *theirs = &segment->batch->hull[segment->columns.at[j]];
                if (theirs->allows_null || !sql_domain_covers(domain, theirs))
                    return false;
            } else if (domain->kind != SQL_INT || domain->listed || domain->range_count != 1 ||
                       domain->step != 1 || domain->excluded_count > 0 ||
                       segment->first < domain->ranges->low ||
                       segment->first + (int64_t)(segment->count - 1) > domain->ranges->high) {
                return false;
            }
        }
    }
    return true;
}

static bool is_whole(SqlValue *tuple, Arena *scratch, void *data)
{
    (void)scratch;
    return !has_null(tuple, ((const Source *)data)->width);
}

Source *source_fitted(Source *source, const Fill *fill, const Link *link, const SqlDomain *domains)
{
    Arena *arena = &fill->run->arena;
    Fitting fitting = {&link->columns, domains, types_differ(fill, link)};
    if (source->provisional)
        return source;
    if (!fitting.converts)
        return surely_fits(source, &link->columns, domains) ? source
                                                            : keep_passing(source, fits, &fitting, arena);
    Source *converted = copy_passing(source, fits, &fitting, arena);
    /* An engine that let such a key be declared stores either type in the column. */
    return converted->count == 0 && !link->assumed ? keep_passing(source, is_whole, source, arena)
                                                   : converted;
}

typedef struct {
    const int *positions; /* NULL: all */
    size_t count;
    GHashTable *set;
    uint64_t sum;
} Projection;

static uint64_t project(const Projection *projection, const SqlValue *tuple)
{
    uint64_t fingerprint = FINGERPRINT_START;
    for (size_t i = 0; i < projection->count; i++)
        fingerprint = fingerprint_add(
            fingerprint, &tuple[projection->positions ? projection->positions[i] : (int)i], false);
    return fingerprint;
}

static bool collect(SqlValue *tuple, Arena *scratch, void *data)
{
    (void)scratch;
    Projection *projection = data;
    uint64_t fingerprint = project(projection, tuple);
    projection->sum += fingerprint;
    return !projection->set || g_hash_table_add(projection->set, fingerprint_key(fingerprint));
}

static bool is_collected(SqlValue *tuple, Arena *scratch, void *data)
{
    (void)scratch;
    const Projection *projection = data;
    return g_hash_table_contains(projection->set, fingerprint_key(project(projection, tuple)));
}

Source *source_within(Source *source, const int *positions, const Source *other, Arena *arena)
{
    g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
    scan(other, collect, &(Projection){.count = other->width, .set = set}, NULL, arena);
    return keep_passing(source, is_collected, &(Projection){positions, other->width, set, 0}, arena);
}

uint64_t source_fingerprint(const Source *source)
{
    Projection projection = {.count = source->width};
    scan(source, collect, &projection, NULL, NULL);
    return projection.sum;
}

typedef struct {
    size_t position;
    const char *tag;
} Tagging;

static bool add_tag(SqlValue *tuple, Arena *scratch, void *data)
{
    (void)scratch;
    const Tagging *tagging = data;
    tuple[tagging->position] = sql_text(tagging->tag);
    return true;
}

/* A lookup is our reading of a trigger, so a query that the engine refuses only means that we misread it. */
static Source *source_of_lookup(Run *run, const Link *link, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!db_execute(run->db, "SAVEPOINT dbassay_lookup", error))
        return NULL;
    Source *source = read_tuples(run, link->query, link->columns.count, &refusal);
    if (!source && !error_is(refusal, ERROR_REJECTED)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    if ((!source && !db_execute(run->db, "ROLLBACK TO SAVEPOINT dbassay_lookup", error)) ||
        !db_execute(run->db, "RELEASE SAVEPOINT dbassay_lookup", error))
        return NULL;
    if (!source) {
        source = source_new(link->columns.count, &run->arena);
        source->provisional = true;
    }
    return source;
}

Source *source_of_link(Fill *fill, const Link *link, const PinnedRow *pinned, GError **error)
{
    Run *run = fill->run;
    if (link->kind == LINK_LOOKUP)
        return source_of_lookup(run, link, error);
    PinnedRow match = {0};
    if (pinned && link_parent(link) && !link_project(link, pinned, &match))
        match = (PinnedRow){0};
    /* We do not know which stored parents a key has used up, so such rows get new ones. */
    bool ours_only =
        run->sparing && match.columns.count == 0 && link->nullable.count == 0 && link_is_keyed(fill, link);
    if (link->kind == LINK_KEY)
        return source_of_origin(run, &link->origins[0], &match, ours_only, error);
    Source *all = source_in_memory(link->columns.count, &run->arena);
    for (size_t i = 0; i < link->origin_count; i++) {
        const Source *one = source_of_origin(run, &link->origins[i], &match, false, error);
        if (!one)
            return NULL;
        all->distinct &= one->distinct;
        scan(one, add_tag, &(Tagging){one->width, link->origins[i].tag}, all, &run->arena);
    }
    return all;
}
