/* Dates and numbers that are kept in columns of text or bytes. */
#include "sql/format.h"
#include "values/parts.h"

enum {
    TIMESTAMP_LENGTH = 19,
    COMPACT_LENGTH = 14,
    DATE_LENGTH = 10,
    COMPACT_DATE_LENGTH = 8,
    MOST_DIGITS = 15
};

typedef struct {
    Drawer drawer;
    const Drawer *counted;
    SqlValueKind kind;
    bool compact;           /* digits only */
    const char *iso_ending; /* or NULL; what follows the seconds, in a timestamp with a T */
} Spelled;

static void write_text(const Spelled *text, const Draw *draw, SqlValue *value)
{
    char *start = arena_reserve(draw->scratch, SQL_SCALAR_ROOM), *end = sql_write_scalar(start, value);
    if (text->compact) {
        const char *written = end;
        end = start;
        for (const char *at = start; at < written; at++)
            if (g_ascii_isdigit(*at))
                *end++ = *at;
    }
    if (text->iso_ending) {
        start[DATE_LENGTH] = 'T';
        end = stpcpy(end, text->iso_ending);
    }
    arena_commit(draw->scratch, end);
    *value = sql_bytes(text->kind, start, (size_t)(end - start));
    value->plain = text->kind == SQL_TEXT;
}

static void draw_text(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Spelled *text = (const Spelled *)drawer;
    text->counted->draw(text->counted, draw, out);
    write_text(text, draw, out);
}

static void nth_text(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Spelled *text = (const Spelled *)drawer;
    text->counted->nth(text->counted, index, draw, out);
    write_text(text, draw, out);
}

/* Text sorts by time only if all of it is in the form of the column's default. */
static const char *iso_ending_of(const Job *job)
{
    static const char *const forms[][2] = {{"T%H:%M:%fZ", ".000Z"},
                                           {"T%H:%M:%f", ".000"},
                                           {"T%H:%M:%SZ", "Z"},
                                           {"T%H:%M:%S", ""},
                                           {"T%TZ", "Z"}};
    const char *usual = job->spec.column->default_text;
    for (size_t i = 0; usual && i < G_N_ELEMENTS(forms); i++)
        if (strstr(usual, forms[i][0]))
            return TIMESTAMP_LENGTH + (int64_t)strlen(forms[i][1]) <= job->spec.domain->max_length
                       ? forms[i][1]
                       : NULL;
    return NULL;
}

static Drawer *spell(const Job *job, const SqlType *type, bool compact, int64_t shortest)
{
    SqlDomain counted = sql_domain_of(arena_copy(job->arena, type, sizeof *type), job->arena);
    Job part = job_for_part(job, "spelled", &counted);
    Spelled text = {
        .counted = counted_drawer(&part, NULL), .kind = job->spec.domain->kind, .compact = compact};
    if (type->kind == SQL_TYPE_TIMESTAMP && !compact)
        text.iso_ending = iso_ending_of(job);
    text.drawer = (Drawer){.draw = draw_text,
                           .nth = job->spec.distinct ? nth_text : NULL,
                           .capacity = text.counted->capacity,
                           .exact = shortest >= job->spec.domain->min_length};
    return arena_copy(job->arena, &text, sizeof text);
}

Drawer *moment_text_drawer(const Job *job, bool day_only)
{
    static const int lengths[] = {TIMESTAMP_LENGTH, COMPACT_LENGTH, DATE_LENGTH, COMPACT_DATE_LENGTH};
    for (size_t i = day_only ? 2 : 0; i < G_N_ELEMENTS(lengths); i++)
        if (lengths[i] <= job->spec.domain->max_length) {
            SqlType type = {.kind = lengths[i] > DATE_LENGTH ? SQL_TYPE_TIMESTAMP : SQL_TYPE_DATE};
            return spell(job, &type, i % 2, lengths[i]);
        }
    return NULL;
}

Drawer *number_text_drawer(const Job *job)
{
    const Kind *kind = job->kind;
    SqlType type = {.kind = SQL_TYPE_DECIMAL, .is_unsigned = kind->low >= 0};
    int room = (int)MIN(job->spec.domain->max_length, MOST_DIGITS) - !type.is_unsigned;
    type.scale = CLAMP(room - 4, 0, kind->decimals);
    type.precision = room - (type.scale > 0);
    return kind->low < kind->high && room > 0 ? spell(job, &type, false, 1) : NULL;
}
