/* SQLite's date and time functions. */
#include "sql/eval/function.h"

#include <math.h>

#define UNIX_EPOCH_IN_JULIAN_MS INT64_C(210866760000000)

typedef struct {
    int64_t time; /* microseconds since 1970 */
    bool is_null; /* what SQLite makes of text that is no time */
    bool inexact; /* its versions round the milliseconds differently */
} Instant;

static bool is_in_range(int64_t time)
{
    return time >= SQL_FIRST_DAY * SQL_DAY && time < (SQL_LAST_DAY + 1) * SQL_DAY;
}

/* We read a few forms that SQLite does not: one-digit hours, and zones other than Z and +HH:MM. */
static bool is_sqlite_form(const SqlValue *text, const SqlMoment *moment)
{
    const char *clock = text->bytes + (moment->has_date ? 11 : 0), *end = text->bytes + text->length;
    if (!moment->has_clock)
        return true;
    return clock[2] == ':' && moment->clock < SQL_DAY &&
           (!moment->has_zone || end[-1] == 'Z' ||
            (end[-3] == ':' && (end[-6] == '+' || end[-6] == '-') &&
             ABS(moment->offset) < 15 * SQL_DAY / 24));
}

static SqlEvalStatus read_text(const SqlValue *text, int64_t now, Instant *instant)
{
    enum { YEAR_2000 = 10957 };
    SqlMoment moment;
    if (eval_text_is(text, "now")) {
        instant->time = sql_floor_divide(now, 1000) * 1000;
        return SQL_EVAL_OK;
    }
    if (!sql_moment_parse(text->bytes, text->length, &moment) || !is_sqlite_form(text, &moment)) {
        instant->is_null = true;
        return eval_known_if(text->length == 0 ||
                             (g_ascii_isalpha(text->bytes[0]) && !eval_text_is(text, "subsec") &&
                              !eval_text_is(text, "subsecond")));
    }
    instant->time = (moment.has_date ? moment.days : YEAR_2000) * SQL_DAY + moment.clock - moment.offset;
    int64_t fraction = moment.clock % SQL_SECOND;
    double milliseconds = ((double)(moment.clock / SQL_SECOND % 60) + (double)fraction / 1e6) * 1000;
    instant->inexact = fraction % 1000 != 0 || milliseconds < round(milliseconds);
    return eval_known_if(fraction < 999000 && is_in_range(instant->time));
}

/* A day that the month lacks runs over into the next. */
static bool add_months(int64_t *time, int64_t months)
{
    int64_t day = sql_floor_divide(*time, SQL_DAY), first = day - sql_civil_from_days(day).day + 1,
            moved = first;
    bool in_range = sql_add_months(&moved, months);
    *time += (moved - first) * SQL_DAY;
    return in_range;
}

static bool apply_modifier(const SqlValue *modifier, int64_t *time)
{
    int64_t day = sql_floor_divide(*time, SQL_DAY);
    SqlCivilDate date = sql_civil_from_days(day);
    bool year = eval_text_is(modifier, "start of year"), month = eval_text_is(modifier, "start of month");
    if (year || month || eval_text_is(modifier, "start of day")) {
        *time = sql_days_from_civil(
                    (SqlCivilDate){date.year, year ? 1 : date.month, year || month ? 1 : date.day}) *
                SQL_DAY;
        return true;
    }
    SqlValue count;
    size_t length = sql_scan_number(modifier->bytes, modifier->length, &count);
    if (length == 0 || count.kind != SQL_INT || length == modifier->length || modifier->bytes[length] != ' ')
        return false;
    SqlValue unit = sql_bytes(SQL_TEXT, modifier->bytes + length + 1, modifier->length - length - 1);
    unit.length -= unit.length > 0 && g_ascii_tolower(unit.bytes[unit.length - 1]) == 's';
    SqlInterval interval;
    for (const char *const *name =
             (const char *const[]){"day", "month", "year", "hour", "minute", "second", NULL};
         *name; name++)
        if (eval_text_is(&unit, *name) && sql_interval_parse(modifier->bytes, modifier->length, &interval))
            return add_months(time, interval.months) &&
                   !__builtin_add_overflow(*time, interval.microseconds, time);
    return false;
}

/* A time value and its modifiers. */
static SqlEvalStatus read_instant(const Call *call, size_t first, Instant *instant)
{
    SqlValue now = sql_text("now");
    const SqlValue *value = first < call->count ? &call->args[first] : &now;
    size_t next = first + 1;
    *instant = (Instant){0};
    if (value->kind == SQL_TEXT)
        TRY(read_text(value, call->now, instant));
    else if (value->kind != SQL_INT || next == call->count || call->args[next].kind != SQL_TEXT ||
             !eval_text_is(&call->args[next++], "unixepoch") ||
             __builtin_mul_overflow(value->integer, SQL_SECOND, &instant->time))
        return SQL_EVAL_UNKNOWN;
    for (; next < call->count && !instant->is_null; next++)
        if (!is_in_range(instant->time) || call->args[next].kind != SQL_TEXT ||
            !apply_modifier(&call->args[next], &instant->time))
            return SQL_EVAL_UNKNOWN;
    return eval_known_if(is_in_range(instant->time));
}

/* `stamp` is the time as YYYY-MM-DD HH:MM:SS. Returns NULL for a conversion that we do not know. */
static char *write_conversion(char *out, char letter, const Instant *instant, const char *stamp)
{
    static const char letters[] = "YmdHMS";
    int64_t day = sql_floor_divide(instant->time, SQL_DAY),
            seconds = sql_floor_divide(instant->time, SQL_SECOND);
    if (letter && strchr(letters, letter))
        return letter == 'Y' ? mempcpy(out, stamp, 4)
                             : mempcpy(out, stamp + 2 + 3 * (strchr(letters, letter) - letters), 2);
    switch (letter) {
    case 'f':
        out = stpcpy(mempcpy(out, stamp + 17, 2), ".");
        return instant->inexact
                   ? NULL
                   : sql_write_padded(out, (uint64_t)(instant->time - seconds * SQL_SECOND) / 1000, 3);
    case 's':
        return sql_write_scalar(out, &(SqlValue){.kind = SQL_INT, .integer = seconds});
    case 'w':
        return sql_write_padded(out, (uint64_t)((day % 7 + 11) % 7), 1);
    case 'j':
        return sql_write_padded(
            out,
            (uint64_t)(day + 1 - sql_days_from_civil((SqlCivilDate){sql_civil_from_days(day).year, 1, 1})),
            3);
    case '%':
        return stpcpy(out, "%");
    default:
        return NULL;
    }
}

enum { AS_DATE, AS_TIME, AS_DATETIME, AS_FIRST_ARGUMENT, AS_JULIAN_DAY, AS_SECONDS };

static SqlEvalStatus format_time(const Call *call)
{
    static const char *const formats[] = {"%Y-%m-%d", "%H:%M:%S", "%Y-%m-%d %H:%M:%S"};
    Instant instant;
    TRY(read_instant(call, call->variant == AS_FIRST_ARGUMENT, &instant));
    if (instant.is_null)
        return SQL_EVAL_OK;
    if (call->variant == AS_SECONDS)
        return give(call, sql_int(sql_floor_divide(instant.time, SQL_SECOND)));
    if (call->variant == AS_JULIAN_DAY) {
        int64_t milliseconds = instant.time / 1000 + UNIX_EPOCH_IN_JULIAN_MS;
        *call->result = sql_real((double)milliseconds / 86400000.0);
        return eval_known_if(!instant.inexact);
    }
    SqlValue format = call->variant == AS_FIRST_ARGUMENT ? call->args[0] : sql_text(formats[call->variant]);
    char stamp[SQL_SCALAR_ROOM];
    sql_write_scalar(stamp, &(SqlValue){.kind = SQL_TIMESTAMP, .integer = instant.time});
    char *start = arena_reserve(call->scratch, 8 * (size_t)format.length + SQL_SCALAR_ROOM), *out = start;
    for (uint32_t i = 0; out && i < format.length; i++) {
        if (format.bytes[i] != '%')
            *out++ = format.bytes[i];
        else
            out = ++i < format.length ? write_conversion(out, format.bytes[i], &instant, stamp) : NULL;
    }
    return out && out > start ? give_written(call, start, out) : SQL_EVAL_UNKNOWN;
}

/* Any of them may be given 'now'. */
const Function eval_sqlite_time_functions[] = {
    {"date current_date", LITE | READS_CLOCK, "|x*:t", format_time, AS_DATE},
    {"time current_time", LITE | READS_CLOCK, "|x*:t", format_time, AS_TIME},
    {"datetime current_timestamp", LITE | READS_CLOCK, "|x*:t", format_time, AS_DATETIME},
    {"strftime", LITE | READS_CLOCK, "t|x*:t", format_time, AS_FIRST_ARGUMENT},
    {"julianday", LITE | READS_CLOCK, "|x*:f", format_time, AS_JULIAN_DAY},
    {"unixepoch", LITE | READS_CLOCK, "|x*:i", format_time, AS_SECONDS},
    {0},
};
