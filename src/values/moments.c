/* Dates that are in order within a row. The row's bits give it an age, and each kind of moment lies within
 * its own share of that age before now: created first, deleted last. */
#include "sql/format.h"
#include "values/parts.h"

enum { DAY_SECONDS = 86400, YOUNGEST = 14 * DAY_SECONDS, OLDEST = 3 * 365 * DAY_SECONDS, SHARE_BITS = 28 };

typedef struct {
    Drawer drawer;
    const Drawer *model;
    SqlValue blank;
    int64_t latest, per_second;
    uint64_t least_share, shares;
} Moment;

SqlRange moment_window(const Job *job)
{
    int64_t now = sql_floor_divide(job->spec.now, SQL_SECOND);
    if (job->kind->traits & KIND_AHEAD)
        return (SqlRange){now + (int64_t)job->kind->low * DAY_SECONDS,
                          now + (int64_t)job->kind->high * DAY_SECONDS};
    return (SqlRange){now - OLDEST, now - 1};
}

static inline int64_t seconds_of(const Moment *moment, const Draw *draw)
{
    uint64_t age = YOUNGEST + random_below(draw->row_bits, OLDEST - YOUNGEST);
    uint64_t share = moment->least_share + random_below(draw->bits, moment->shares);
    return moment->latest - (int64_t)(age * share >> SHARE_BITS);
}

static void draw_instant(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Moment *moment = (const Moment *)drawer;
    *out = moment->blank;
    out->integer = seconds_of(moment, draw) * moment->per_second;
}

static void draw_day(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    *out = sql_counted(SQL_DATE, sql_floor_divide(seconds_of((const Moment *)drawer, draw), DAY_SECONDS));
}

static void nth_moment(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Drawer *model = ((const Moment *)drawer)->model;
    model->nth(model, index, draw, out);
}

Drawer *moment_drawer(const Job *job, const Drawer *model, int64_t per_second)
{
    const SqlDomain *domain = job->spec.domain;
    Moment moment = {.drawer = *model,
                     .model = model,
                     .blank = sql_domain_value(domain, 0),
                     .latest = moment_window(job).high,
                     .per_second = per_second,
                     .least_share = ((uint64_t)job->kind->low << SHARE_BITS) / 100};
    moment.shares = ((uint64_t)job->kind->high << SHARE_BITS) / 100 - moment.least_share;
    moment.drawer.draw = per_second ? draw_instant : draw_day;
    moment.drawer.nth = model->nth ? nth_moment : NULL;
    return arena_copy(job->arena, &moment, sizeof moment);
}
