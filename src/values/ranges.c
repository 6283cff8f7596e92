/* PostgreSQL's ranges and multiranges. Distinct ones lie in slots of their own, so they never overlap. */
#include "sql/eval.h"
#include "sql/format.h"
#include "values/assembly.h"

enum { USUAL_SLOTS = 2000, RECENT_DAYS = 1100, MOST_UNITS = 10000 };

typedef struct {
    Drawer drawer;
    SqlValue blank;
    int64_t first, stride; /* of the slots, which go back from now for dates */
    int64_t unit;
    uint64_t units; /* in a slot */
    bool multiple;
    GArray *lengths; /* of int64_t: those that the column's CHECKs name */
    bool may_be_open;
} Ranges;

typedef struct {
    const Job *job;
    Ranges *ranges;
    bool names_column;
} Clues;

static bool find_column(const SqlExpr *expr, void *data)
{
    Clues *clues = data;
    clues->names_column |=
        expr->kind == SQL_EXPR_COLUMN && g_str_equal(expr->name, clues->job->spec.column->name);
    return true;
}

static bool take_clue(const SqlExpr *expr, void *data)
{
    const Clues *clues = data;
    Ranges *ranges = clues->ranges;
    SqlValue value;
    ranges->may_be_open |= expr->kind == SQL_EXPR_CALL && g_str_equal(expr->name, "upper_inf");
    const SqlExpr *literal = expr->kind == SQL_EXPR_CAST ? expr->args[0] : expr;
    if (literal->kind != SQL_EXPR_LITERAL ||
        sql_eval(expr, &(SqlEvalContext){.scratch = clues->job->arena}, &value) != SQL_EVAL_OK)
        return true;
    bool timed = ranges->blank.kind >= SQL_TIME;
    if (value.kind == (timed ? SQL_INTERVAL : SQL_INT) && value.integer > 0 &&
        value.integer / (timed ? ranges->unit : 1) <= MOST_UNITS) {
        int64_t length = value.integer * (timed ? 1 : ranges->unit);
        g_array_append_val(ranges->lengths, length);
        ranges->units = MAX(ranges->units, (uint64_t)(length / ranges->unit) + 2);
    }
    return false;
}

/* Makes room for the lengths that CHECKs name, as in upper(stay) - lower(stay) >= 30. */
static void read_checks(const Job *job, Ranges *ranges)
{
    ranges->lengths =
        arena_own(job->arena, g_array_new(FALSE, FALSE, sizeof(int64_t)), (GDestroyNotify)g_array_unref);
    FOR_EACH(const DbCheck, check, job->spec.table->checks) {
        Clues clues = {job, ranges, false};
        if (check->expr && strstr(check->text, "upper"))
            sql_expr_walk(check->expr, find_column, &clues);
        if (clues.names_column && (strstr(check->text, ") - lower(") || strstr(check->text, "upper_inf(")))
            sql_expr_walk(check->expr, take_clue, &clues);
    }
}

static int64_t length_of(const Ranges *ranges, uint64_t bits)
{
    uint64_t named = ranges->lengths->len > 0 ? random_at(bits, 0) % (2 * (uint64_t)ranges->lengths->len) : 0;
    if (named < ranges->lengths->len) {
        int64_t length = g_array_index(ranges->lengths, int64_t, named);
        length += random_at(bits, 1) % 2 ? ranges->unit : 0;
        if (length <= ranges->unit * (int64_t)ranges->units)
            return length;
    }
    return ranges->unit * (int64_t)(1 + random_below(bits << 32, ranges->units));
}

static void nth_range(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Ranges *ranges = (const Ranges *)drawer;
    SqlValue bound = ranges->blank;
    bound.integer = ranges->first + (int64_t)index * ranges->stride;
    char *start = arena_reserve(draw->scratch, (size_t)3 * SQL_SCALAR_ROOM);
    char *at = sql_write_scalar(stpcpy(start, ranges->multiple ? "{[" : "["), &bound);
    bound.integer += length_of(ranges, draw->bits);
    at = stpcpy(at, ",");
    if (!ranges->may_be_open || drawer->nth || random_at(draw->bits, 2) % 2)
        at = sql_write_scalar(at, &bound);
    at = stpcpy(at, ranges->multiple ? ")}" : ")");
    arena_commit(draw->scratch, at);
    *out = sql_bytes(SQL_TEXT, start, (size_t)(at - start));
}

static void draw_range(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    /* Most dates are recent; the others are for CHECKs that want old ones. */
    const Ranges *ranges = (const Ranges *)drawer;
    bool recent = ranges->blank.kind == SQL_DATE && draw->bits % 8 != 0;
    uint64_t usual = recent ? RECENT_DAYS / ranges->units + 1 : USUAL_SLOTS;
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
    read_checks(job, &ranges);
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
