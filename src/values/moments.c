/* Dates that are in order within a row. The row's bits give it an age, and each kind of moment lies within
 * its own share of that age before now: created first, deleted last. */
#include "sql/format.h"
#include "values/parts.h"

enum { DAY_SECONDS = 86400, YOUNGEST = 14 * DAY_SECONDS, OLDEST = 3 * 365 * DAY_SECONDS, SHARE_BITS = 28 };
enum { TIMESTAMP_LENGTH = 19, COMPACT_LENGTH = 14, DATE_LENGTH = 10, COMPACT_DATE_LENGTH = 8 };

typedef struct {
    Drawer drawer;
    const Drawer *model;
    SqlValue blank;
    int64_t latest, per_second;
    uint64_t least_share, shares;
} Moment;

typedef struct {
    Drawer drawer;
    const Drawer *moments;
    SqlValueKind kind;
    bool compact; /* digits only */
} MomentText;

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

static void write_text(const MomentText *text, const Draw *draw, SqlValue *value)
{
    char *start = arena_reserve(draw->scratch, SQL_SCALAR_ROOM), *end = sql_write_scalar(start, value);
    if (text->compact) {
        const char *written = end;
        end = start;
        for (const char *at = start; at < written; at++)
            if (g_ascii_isdigit(*at))
                *end++ = *at;
    }
    arena_commit(draw->scratch, end);
    *value = sql_bytes(text->kind, start, (size_t)(end - start));
    value->plain = text->kind == SQL_TEXT;
}

static void draw_text(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const MomentText *text = (const MomentText *)drawer;
    text->moments->draw(text->moments, draw, out);
    write_text(text, draw, out);
}

static void nth_text(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const MomentText *text = (const MomentText *)drawer;
    text->moments->nth(text->moments, index, draw, out);
    write_text(text, draw, out);
}

Drawer *moment_text_drawer(const Job *job, bool day_only)
{
    static const SqlType date = {.kind = SQL_TYPE_DATE, .name = "date"};
    static const SqlType timestamp = {.kind = SQL_TYPE_TIMESTAMP, .name = "timestamp"};
    const SqlDomain *domain = job->spec.domain;
    int64_t room = day_only ? MIN(domain->max_length, DATE_LENGTH) : domain->max_length;
    if (room < COMPACT_DATE_LENGTH)
        return NULL;
    int length = room >= TIMESTAMP_LENGTH ? TIMESTAMP_LENGTH
                 : room >= COMPACT_LENGTH ? COMPACT_LENGTH
                 : room >= DATE_LENGTH    ? DATE_LENGTH
                                          : COMPACT_DATE_LENGTH;
    SqlDomain counted = sql_domain_of(length > DATE_LENGTH ? &timestamp : &date, job->arena);
    Job part = job_for_part(job, "moment", &counted);
    MomentText text = {.moments = counted_drawer(&part, NULL),
                       .kind = domain->kind,
                       .compact = length == COMPACT_LENGTH || length == COMPACT_DATE_LENGTH};
    text.drawer = (Drawer){.draw = draw_text,
                           .nth = job->spec.distinct ? nth_text : NULL,
                           .capacity = text.moments->capacity,
                           .exact = length >= domain->min_length};
    return arena_copy(job->arena, &text, sizeof text);
}
