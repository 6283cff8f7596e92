#include "sql/calendar.h"

#include "base/random.h"

#define MINUTE (60 * SQL_SECOND)
#define HOUR (60 * MINUTE)

typedef struct {
    const char *at, *end;
} Cursor;

static inline bool is_digit_next(const Cursor *cursor)
{
    return cursor->at < cursor->end && (unsigned)(*cursor->at - '0') < 10;
}

static inline bool take(Cursor *cursor, char expected)
{
    if (cursor->at == cursor->end || *cursor->at != expected)
        return false;
    cursor->at++;
    return true;
}

/* From `least` to `most` digits, or -1. */
static inline int take_digits(Cursor *cursor, int least, int most)
{
    int number = 0, count = 0;
    for (; count < most && is_digit_next(cursor); count++)
        number = number * 10 + (*cursor->at++ - '0');
    return count < least ? -1 : number;
}

static void skip_spaces(Cursor *cursor)
{
    while (take(cursor, ' '))
        continue;
}

int sql_days_in_month(int year, int month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + ((month + month / 8) & 1);
}

static bool take_date(Cursor *cursor, int64_t *days)
{
    SqlCivilDate date = {.year = take_digits(cursor, 4, 4)};
    date.month = take(cursor, '-') ? take_digits(cursor, 2, 2) : -1;
    date.day = take(cursor, '-') ? take_digits(cursor, 2, 2) : -1;
    if (date.year < 1 || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > sql_days_in_month(date.year, date.month))
        return false;
    *days = sql_days_from_civil(date);
    return true;
}

/* H:MM[:SS[.fraction]]. Digits past the microsecond must be zeros, since engines round them differently. */
static bool take_clock(Cursor *cursor, int64_t *clock)
{
    int hours = take_digits(cursor, 1, 9);
    int minutes = take(cursor, ':') ? take_digits(cursor, 2, 2) : -1;
    bool has_seconds = take(cursor, ':');
    int seconds = has_seconds ? take_digits(cursor, 2, 2) : 0;
    if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 59)
        return false;
    *clock = hours * HOUR + minutes * MINUTE + seconds * SQL_SECOND;
    if (!has_seconds || !take(cursor, '.'))
        return true;
    const char *start = cursor->at;
    int fraction = take_digits(cursor, 1, 6);
    *clock += fraction * (int64_t)sql_powers_of_ten[6 - (cursor->at - start)];
    while (take(cursor, '0'))
        continue;
    return fraction >= 0;
}

static bool take_zone(Cursor *cursor, int64_t *offset)
{
    skip_spaces(cursor);
    if (take(cursor, 'Z') || take(cursor, 'z'))
        return true;
    if (take(cursor, 'U'))
        return take(cursor, 'T') && take(cursor, 'C');
    bool west = take(cursor, '-');
    int hours = west || take(cursor, '+') ? take_digits(cursor, 2, 2) : -1;
    int minutes = take(cursor, ':') || is_digit_next(cursor) ? take_digits(cursor, 2, 2) : 0;
    int seconds = take(cursor, ':') ? take_digits(cursor, 2, 2) : 0;
    *offset = (west ? -1 : 1) * (hours * HOUR + minutes * MINUTE + seconds * SQL_SECOND);
    return hours >= 0 && hours <= 15 && minutes >= 0 && minutes < 60 && seconds >= 0 && seconds < 60;
}

bool sql_moment_parse(const char *text, size_t length, SqlMoment *moment)
{
    Cursor cursor = {text, text + length};
    *moment = (SqlMoment){.has_date = length >= 10 && text[4] == '-' && text[1] != ':'};
    if (moment->has_date) {
        if (!take_date(&cursor, &moment->days))
            return false;
        if (!take(&cursor, ' ') && !take(&cursor, 'T'))
            return cursor.at == cursor.end;
    }
    moment->has_clock = true;
    if (!take_clock(&cursor, &moment->clock) || moment->clock > SQL_DAY)
        return false;
    moment->has_zone = cursor.at < cursor.end;
    return !moment->has_zone || (take_zone(&cursor, &moment->offset) && cursor.at == cursor.end);
}

typedef struct {
    const char *names; /* each between spaces */
    int months;
    int64_t microseconds;
} Unit;

static const Unit units[] = {
    {" day days d ", 0, SQL_DAY},
    {" mon mons month months ", 1, 0},
    {" year years yr yrs y ", 12, 0},
    {" hour hours hr hrs h ", 0, HOUR},
    {" min mins minute minutes m ", 0, MINUTE},
    {" sec secs second seconds s ", 0, SQL_SECOND},
    {" week weeks w ", 0, 7 * SQL_DAY},
    {" millisecond milliseconds ms ", 0, 1000},
    {" microsecond microseconds us ", 0, 1},
    {" decade decades ", 120, 0},
    {" century centuries ", 1200, 0},
};

static const Unit *take_unit(Cursor *cursor)
{
    char word[20] = " ";
    size_t length = 1;
    skip_spaces(cursor);
    while (cursor->at < cursor->end && g_ascii_isalpha(*cursor->at) && length < sizeof word - 2)
        word[length++] = g_ascii_tolower(*cursor->at++);
    word[length] = ' ';
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strstr(units[i].names, word))
            return &units[i];
    return NULL;
}

/* Adds one "-3 days" or "04:05:06". */
static bool take_interval_part(Cursor *cursor, Int128 *months, Int128 *microseconds)
{
    SqlValue count;
    size_t length = sql_scan_number(cursor->at, (size_t)(cursor->end - cursor->at), &count);
    if (length == 0 || count.kind > SQL_DECIMAL)
        return false;
    if (cursor->at + length < cursor->end && cursor->at[length] == ':') {
        int64_t clock = 0;
        bool negative = !take(cursor, '+') && take(cursor, '-');
        bool taken = take_clock(cursor, &clock);
        *microseconds += negative ? -clock : clock;
        return taken;
    }
    cursor->at += length;
    const Unit *unit = take_unit(cursor);
    if (!unit)
        return false;
    Int128 amount = (Int128)count.integer * (unit->months + unit->microseconds);
    *(unit->months ? months : microseconds) += amount / sql_powers_of_ten[count.scale];
    return amount % sql_powers_of_ten[count.scale] == 0;
}

bool sql_interval_parse(const char *text, size_t length, SqlInterval *interval)
{
    enum { LONGEST = 256 };
    bool ago = length > 4 && g_ascii_strncasecmp(text + length - 4, " ago", 4) == 0;
    Cursor cursor = {text, text + length - (ago ? 4 : 0)};
    Int128 months = 0, microseconds = 0;
    take(&cursor, '@');
    skip_spaces(&cursor);
    do {
        if (length > LONGEST || !take_interval_part(&cursor, &months, &microseconds))
            return false;
        skip_spaces(&cursor);
    } while (cursor.at < cursor.end);
    return !__builtin_mul_overflow(months, ago ? -1 : 1, &interval->months) &&
           !__builtin_mul_overflow(microseconds, ago ? -1 : 1, &interval->microseconds);
}

bool sql_add_months(int64_t *days, int64_t months)
{
    SqlCivilDate date = sql_civil_from_days(*days);
    int64_t total = CLAMP(months, INT32_MIN, INT32_MAX) + (int64_t)date.year * 12 + date.month - 1;
    if (total < 12 || total / 12 > 9999)
        return false;
    date.year = (int)(total / 12);
    date.month = (int)(total % 12) + 1;
    date.day = MIN(date.day, sql_days_in_month(date.year, date.month));
    *days = sql_days_from_civil(date);
    return true;
}
