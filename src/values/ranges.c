/* PostgreSQL's ranges and multiranges. Distinct ones lie in slots of their own, so they never overlap. */
#include "sql/format.h"
#include "values/assembly.h"

enum { USUAL_SLOTS = 2000, USUAL_DATE_SLOTS = 110 };

typedef struct {
    Drawer drawer;
    SqlValue blank;
    int64_t first, stride; /* of the slots, which go back from now for dates */
    int64_t unit;
    uint64_t units; /* in a slot */
    bool multiple;
} Ranges;

static void nth_range(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Ranges *ranges = (const Ranges *)drawer;
    SqlValue bound = ranges->blank;
    bound.integer = ranges->first + (int64_t)index * ranges->stride;
    char *start = arena_reserve(draw->scratch, (size_t)3 * SQL_SCALAR_ROOM);
    char *at = sql_write_scalar(stpcpy(start, ranges->multiple ? "{[" : "["), &bound);
    bound.integer += ranges->unit * (int64_t)(1 + random_below(draw->bits << 32, ranges->units));
    at = stpcpy(sql_write_scalar(stpcpy(at, ","), &bound), ranges->multiple ? ")}" : ")");
    arena_commit(draw->scratch, at);
    *out = sql_bytes(SQL_TEXT, start, (size_t)(at - start));
}

static void draw_range(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    /* Most dates are recent; the others are for CHECKs that want old ones. */
    bool recent = ((const Ranges *)drawer)->blank.kind == SQL_DATE && draw->bits % 8 != 0;
    uint64_t usual = recent ? USUAL_DATE_SLOTS : USUAL_SLOTS;
    nth_range(drawer, random_below(draw->bits, MIN(drawer->capacity, usual)), draw, out);
}

/* Only the engine knows the order of bounds that are not counted, so these have no upper one, and overlap. */
static Drawer *open_range_drawer(const Job *job, const SqlDomain *bounds, GError **error)
{
    bool multiple = job->spec.domain->type->kind == SQL_TYPE_MULTIRANGE;
    Assembler assembler = assembler_new(job, multiple ? "{[" : "[");
    Job part = job_for_part(job, "bound", bounds);
    if (!assembler_add(&assembler, &part, QUOTE_POSTGRES, error))
        return NULL;
    return assembler_finish(&assembler, multiple ? ",)}" : ",)");
}

Drawer *range_drawer(const Job *job, GError **error)
{
    const SqlType *type = job->spec.domain->type;
    SqlDomain bounds = sql_domain_of(type->element, job->arena);
    Ranges ranges = {.blank = sql_domain_value(&bounds, 0),
                     .unit = (int64_t)sql_powers_of_ten[bounds.scale],
                     .units = 10,
                     .multiple = type->kind == SQL_TYPE_MULTIRANGE};
    if (!sql_domain_is_counted(&bounds))
        return open_range_drawer(job, &bounds, error);
    bool backward = bounds.kind == SQL_DATE || bounds.kind == SQL_TIMESTAMP;
    if (bounds.kind >= SQL_TIME)
        ranges.unit = (bounds.kind == SQL_TIME ? 60 : 3600) * SQL_SECOND;
    int64_t origin = bounds.kind == SQL_DATE ? sql_floor_divide(job->spec.now, SQL_DAY)
                     : backward              ? sql_floor_divide(job->spec.now, SQL_DAY) * SQL_DAY
                                             : 0;
    uint64_t room = (uint64_t)(backward ? origin - bounds.ranges->low : bounds.ranges->high);
    while (bounds.kind >= SQL_TIME && ranges.unit > SQL_SECOND && room / (uint64_t)ranges.unit < job->wanted)
        ranges.unit /= 60;
    if (room / (uint64_t)ranges.unit / ranges.units < job->wanted)
        ranges.units = 1;
    int64_t width = ranges.unit * (int64_t)ranges.units;
    ranges.stride = backward ? -width : width;
    ranges.first = backward ? origin - width : origin;
    ranges.drawer = (Drawer){.draw = draw_range,
                             .nth = job->spec.distinct ? nth_range : NULL,
                             .capacity = MAX(room / (uint64_t)width, 1),
                             .exact = !domain_filters(job->spec.domain),
                             .kind = "range"};
    return arena_copy(job->arena, &ranges, sizeof ranges);
}
