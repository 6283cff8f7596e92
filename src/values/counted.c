/* Numbers, dates and times. Draws come from a window that suits the column's kind, moved into the domain if
 * it must be. Distinct values use the window first, and then the rest of the domain. */
#include "sql/format.h"
#include "values/parts.h"

#include <math.h>

#define MINUTE (60 * SQL_SECOND)

enum { SINGLE_MANTISSA = 24, DOUBLE_MANTISSA = 53, OUTLIER_SHARE = 20, LEAST_STEPS = 8 };

/* `count` values, a stride apart. */
typedef struct {
    int64_t first;
    uint64_t count;
} Segment;

typedef struct {
    Segment *segments;
    size_t length;
    uint64_t total;
    int64_t stride;
} Grid;

typedef struct {
    Int128 low, high;
    int64_t stride;
    bool is_moment;
    int64_t per_second; /* of a moment; 0 for days */
} Window;

typedef struct {
    Drawer drawer;
    SqlValue blank;
    Segment only; /* the first of `usual` */
    Grid usual, all;
    uint64_t seed;
    Curve curve;
} Counted;

static inline void put(const Counted *counted, int64_t first, uint64_t steps, int64_t stride, SqlValue *out)
{
    *out = counted->blank;
    out->integer = (int64_t)((uint64_t)first + steps * (uint64_t)stride);
}

static inline const Segment *locate(const Grid *grid, uint64_t *position)
{
    const Segment *segment = grid->segments;
    while (*position >= segment->count)
        *position -= segment++->count;
    return segment;
}

static void draw_even(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Counted *counted = (const Counted *)drawer;
    put(counted, counted->only.first, random_below(draw->bits, counted->only.count), counted->usual.stride,
        out);
}

static void draw_skewed(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Counted *counted = (const Counted *)drawer;
    uint64_t steps = random_below(random_below(draw->bits, draw->bits), counted->only.count);
    put(counted, counted->only.first, steps, counted->usual.stride, out);
}

static void draw_curved(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Counted *counted = (const Counted *)drawer;
    uint64_t position = curve_pick(&counted->curve, draw->bits, counted->usual.total);
    int64_t first = locate(&counted->usual, &position)->first;
    put(counted, first, position, counted->usual.stride, out);
}

static void nth_counting(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    (void)draw;
    const Counted *counted = (const Counted *)drawer;
    int64_t first = locate(&counted->all, &index)->first;
    put(counted, first, index, counted->all.stride, out);
}

static void nth_scattered(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    (void)draw;
    const Counted *counted = (const Counted *)drawer;
    const Segment *segment = locate(&counted->all, &index);
    put(counted, segment->first, random_permute(counted->seed, index, segment->count), counted->all.stride,
        out);
}

static Int128 round_down(Int128 number, int64_t stride)
{
    Int128 rest = number % stride;
    return number - (rest < 0 ? rest + stride : rest);
}

/* Adds the domain's values from `low` to `high`. */
static void add_span(Grid *grid, const SqlDomain *domain, Int128 low, Int128 high)
{
    for (size_t i = 0; i < domain->range_count; i++) {
        Int128 first = MAX(low, domain->ranges[i].low), last = MIN(high, domain->ranges[i].high);
        first = round_down(first - domain->remainder + grid->stride - 1, grid->stride) + domain->remainder;
        if (first > last || grid->total == INT64_MAX)
            continue;
        uint64_t count = (uint64_t)MIN((last - first) / grid->stride + 1, INT64_MAX - grid->total);
        grid->segments[grid->length++] = (Segment){(int64_t)first, count};
        grid->total += count;
    }
}

/* With room for three cuts through the domain's ranges. */
static Grid grid_new(const Job *job, int64_t stride)
{
    return (Grid){arena_new(job->arena, Segment, job->spec.domain->range_count + 3), .stride = stride};
}

static Window moment_window_in(const Job *job, int64_t per_second)
{
    SqlRange seconds = moment_window(job);
    if (!per_second)
        return (Window){sql_floor_divide(seconds.low, 86400), sql_floor_divide(seconds.high, 86400), 1, true,
                        0};
    return (Window){(Int128)seconds.low * per_second, (Int128)seconds.high * per_second, per_second, true,
                    per_second};
}

static Window number_window(const Job *job)
{
    const SqlDomain *domain = job->spec.domain;
    const Kind *kind = job->kind;
    int64_t unit = (int64_t)sql_powers_of_ten[domain->scale];
    if (kind->traits & KIND_MOMENT && domain->scale <= 12) {
        const char *name = job->spec.column->name;
        const char *usual = job->spec.column->default_text;
        bool millis = name_ends_with(name, " ms millis msec ") ||
                      (usual && g_regex_match_simple("\\*[ (]*(1000|86400000)\\b|\\b1000 *\\*", usual, 0, 0));
        int64_t per_second = millis ? 1000 : 1;
        Window window = moment_window_in(
            job, unit * (name_ends_with(name, " us micros usec ") ? SQL_SECOND : per_second));
        if (window.high <= sql_domain_span(domain).high)
            return window;
    }
    if (g_strcmp0(domain->type->name, "year") == 0)
        kind = kind_named("year");
    else if (kind->traits & (KIND_MOMENT | KIND_FLAG) || kind->low == kind->high)
        kind = kind_named("number");
    /* A rate in whole numbers is a percentage. */
    int high = kind->high == 1 && domain->scale == 0 ? 50 : kind->high;
    int decimals = job->spec.counter ? 0 : MIN(kind->decimals, domain->scale);
    return (Window){(Int128)kind->low * unit, (Int128)high * unit,
                    .stride = unit / (int64_t)sql_powers_of_ten[decimals]};
}

static Window hours_window(Int128 low, Int128 high)
{
    return (Window){low * 60 * (Int128)MINUTE, high * 60 * (Int128)MINUTE, .stride = 5 * MINUTE};
}

static Window natural_window(const Job *job)
{
    switch (job->spec.domain->kind) {
    case SQL_DATE:
        return moment_window_in(job, 0);
    case SQL_TIMESTAMP:
        return moment_window_in(job, SQL_SECOND);
    case SQL_TIME:
        if (job->kind == kind_named("ended"))
            return hours_window(13, 22);
        return hours_window(6, job->kind == kind_named("started") ? 12 : 22);
    case SQL_INTERVAL:
        return hours_window(1, 48);
    default:
        return number_window(job);
    }
}

/* Slides a window that lies mostly outside the domain to the domain's nearest end. */
static void slide_into(Window *window, Int128 low, Int128 high)
{
    Int128 span = window->high - window->low;
    if (4 * (MIN(window->high, high) - MAX(window->low, low)) >= span)
        return;
    if (window->is_moment && low > window->low && low < window->high && high >= window->high) {
        window->low = low; /* what has happened stays before now */
    } else if (window->high > high) {
        window->high = high;
        window->low = high > 0 ? MAX(high - span, 0) : high - span;
    } else {
        window->low = low;
        window->high = low + span;
    }
    window->is_moment = false;
}

/* In the domain's units. A deviation is in days for dates and timestamps, and in seconds for other times. */
static bool read_normal(const Job *job, const Window *window, double *mean, double *stddev, GError **error)
{
    const ColumnSettings *settings = job->spec.settings;
    const SqlDomain *domain = job->spec.domain;
    bool is_number = domain->kind == SQL_INT || domain->kind == SQL_DECIMAL;
    double unit = domain->kind == SQL_TIMESTAMP           ? (double)SQL_DAY
                  : is_number || domain->kind == SQL_DATE ? (double)sql_powers_of_ten[domain->scale]
                                                          : (double)SQL_SECOND;
    char none = '\0', *mean_end = &none, *stddev_end = &none;
    SqlValue value;
    *mean = (double)(window->low + window->high) / 2;
    *stddev = (double)(window->high - window->low) / 6;
    if (settings->mean && !is_number &&
        sql_value_parse(domain->type, settings->mean, strlen(settings->mean), job->arena, &value))
        *mean = (double)value.integer;
    else if (settings->mean)
        *mean = g_ascii_strtod(settings->mean, &mean_end) * unit;
    if (settings->stddev)
        *stddev = g_ascii_strtod(settings->stddev, &stddev_end) * unit;
    if (*mean_end || *stddev_end || !(fabs(*mean) < 0x1p63) || !(*stddev >= 0 && *stddev < 0x1p63))
        return error_set(
            error, ERROR_INPUT, "%s: the mean of %s.%s must be of type %s, and its stddev a number from 0 up",
            settings->origin, job->spec.table->label, job->spec.column->name, domain->type->declared);
    return true;
}

/* Each range that the window misses gets a share too, unless a single excluded value parts it from the rest.
 */
static Grid usual_grid(const Job *job, const Window *window, int64_t stride)
{
    const SqlDomain *domain = job->spec.domain;
    Grid grid = grid_new(job, stride);
    add_span(&grid, domain, window->low, window->high);
    bool found = grid.total;
    Int128 reach = found ? (Int128)(grid.total / OUTLIER_SHARE) * stride : window->high - window->low;
    for (size_t i = 0; i < domain->range_count && !(found && job_has_distribution(job)); i++) {
        const SqlRange *range = &domain->ranges[i];
        Int128 gap = 2 * (Int128)domain->step;
        if (range->high < window->low && !(found && (Int128)range[1].low - range->high <= gap))
            add_span(&grid, domain, MAX(range->low, range->high - reach - stride + 1), range->high);
        else if (range->low > window->high && !(found && (Int128)range->low - range[-1].high <= gap))
            add_span(&grid, domain, range->low, MIN(range->high, range->low + reach + stride - 1));
    }
    return grid;
}

/* Beyond this count, a float cannot tell neighbors apart. */
static Int128 distinct_limit(const SqlType *type, int64_t stride)
{
    if (type->kind != SQL_TYPE_FLOAT)
        return (Int128)INT64_MAX + 1;
    bool single = type->precision > 0 && type->precision <= SINGLE_MANTISSA;
    return (Int128)stride << ((single ? SINGLE_MANTISSA : DOUBLE_MANTISSA) - 1);
}

static Grid distinct_grid(const Job *job, const Window *window, int64_t stride)
{
    const SqlDomain *domain = job->spec.domain;
    Grid grid = grid_new(job, stride);
    Int128 limit = distinct_limit(domain->type, stride), near = (Int128)job->wanted * stride;
    Int128 low = MAX(window->low, -limit), high = MAX(MIN(window->high, limit), low - 1);
    if (job->spec.counter) {
        add_span(&grid, domain, 1, limit);
        /* Zero would make an engine assign the key itself. */
        if (grid.total < job->spec.rows && !(grid.total && job->spec.column->serial)) {
            add_span(&grid, domain, 0, 0);
            add_span(&grid, domain, -limit, -1);
        }
        return grid;
    }
    add_span(&grid, domain, low, high);
    if (window->is_moment && !(job->kind->traits & KIND_AHEAD && job->kind->high > 0)) {
        add_span(&grid, domain, MAX(low - near, -limit), low - 1);
        low = MAX(low - near, -limit);
    } else {
        add_span(&grid, domain, high + 1, MIN(high + near, limit));
        high = MIN(high + near, limit);
    }
    add_span(&grid, domain, high + 1, limit);
    add_span(&grid, domain, -limit, low - 1);
    return grid;
}

static void make_distinct(const Job *job, const Window *window, Counted *counted)
{
    const SqlDomain *domain = job->spec.domain;
    bool counts = job->spec.counter && (domain->kind == SQL_INT || domain->kind == SQL_DECIMAL);
    Job numbered = *job;
    numbered.spec.counter = counts;
    counted->all = distinct_grid(&numbered, window, counted->usual.stride);
    if (counted->all.total < job->wanted) {
        Grid fine = distinct_grid(&numbered, window, domain->step);
        if (fine.total > counted->all.total && (!counts || counted->all.total < job->spec.rows))
            counted->all = fine;
    }
    /* Far from zero, floats differ only by wider steps. */
    int64_t stride = counted->usual.stride;
    while (domain->type->kind == SQL_TYPE_FLOAT && counted->all.total < job->wanted &&
           stride < INT64_MAX / 10) {
        Grid coarse = distinct_grid(&numbered, window, stride *= 10);
        if (coarse.total > counted->all.total)
            counted->all = coarse;
    }
    if (!counted->all.total) {
        counted->all = counted->usual;
        counted->all.total = 1;
    }
    Drawer *drawer = &counted->drawer;
    drawer->nth = counts ? nth_counting : nth_scattered;
    drawer->capacity = counted->all.total;
    drawer->sequential =
        counts && domain->kind == SQL_INT && counted->all.length == 1 && counted->all.stride == 1;
    drawer->first = counted->all.segments->first;
    drawer->kind = counts ? "counter" : NULL;
}

Drawer *counted_drawer(const Job *job, GError **error)
{
    const SqlDomain *domain = job->spec.domain;
    const ColumnSettings *settings = job->spec.settings;
    Window window = natural_window(job);
    int64_t low = sql_domain_span(domain).low, high = sql_domain_span(domain).high;
    bool ranged = settings && settings->min && settings->max;
    if (ranged)
        window = (Window){low, high, .stride = window.stride};
    if (domain->step > 1 && domain->kind < SQL_DATE) /* room for some multiples of the step */
        window.high = MAX(window.high, window.low + (Int128)LEAST_STEPS * domain->step);
    slide_into(&window, low, high);
    double mean = 0, stddev = 0;
    if (settings && settings->distribution == DISTRIBUTION_NORMAL) {
        if (!read_normal(job, &window, &mean, &stddev, error))
            return NULL;
        if (settings->mean || settings->stddev)
            window = (Window){CLAMP((Int128)(mean - 6 * stddev), low, high),
                              CLAMP((Int128)(mean + 6 * stddev), low, high), .stride = window.stride};
    }

    Counted counted = {.drawer.exact = true, .blank = sql_domain_value(domain, 0), .seed = job->spec.seed};
    if (!domain->remainder && window.stride % domain->step == 0)
        counted.usual = usual_grid(job, &window, window.stride);
    if (counted.usual.total < 2)
        counted.usual = usual_grid(job, &window, domain->step);
    if (!counted.usual.total)
        add_span(&counted.usual, domain, low, high);
    counted.only = counted.usual.segments[0];
    counted.drawer.capacity = counted.usual.total;
    double stride = (double)counted.usual.stride;
    counted.curve =
        (Curve){DISTRIBUTION_UNIFORM, (mean - (double)counted.only.first) / stride, stddev / stride, 1};
    if (job_has_distribution(job)) {
        counted.curve.distribution = settings->distribution;
        counted.curve.exponent = settings->exponent;
    }
    if (counted.usual.length > 1 || counted.curve.distribution != DISTRIBUTION_UNIFORM)
        counted.drawer.draw = draw_curved;
    else
        counted.drawer.draw = job->kind->traits & KIND_SKEWED && !ranged && !job_has_distribution(job)
                                  ? draw_skewed
                                  : draw_even;
    if (job->spec.distinct)
        make_distinct(job, &window, &counted);

    Drawer *drawer = arena_copy(job->arena, &counted, sizeof counted);
    bool whole = counted.usual.length == 1 && counted.usual.stride == window.stride &&
                 counted.only.count == (window.high - window.low) / window.stride + 1;
    if (window.is_moment && whole && !(job->kind->traits & KIND_AHEAD) && !job_has_distribution(job) &&
        !counted.drawer.sequential)
        return moment_drawer(job, drawer, window.per_second);
    return drawer;
}
