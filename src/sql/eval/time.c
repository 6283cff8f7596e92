/* Dates, times and intervals in PostgreSQL and MySQL. Sessions are in UTC, so every day has 24 hours. */
#include "sql/eval/function.h"

typedef enum {
    MICROSECOND,
    MILLISECOND,
    SECOND,
    MINUTE,
    HOUR,
    DAY,
    WEEK,
    MONTH,
    QUARTER,
    YEAR,
    DECADE,
    DOW,
    ISODOW,
    DOY,
    EPOCH
} Unit;

static const struct {
    const char *name;
    int64_t microseconds;
    int months;
} units[] = {
    [MICROSECOND] = {"microsecond", 1, 0},
    [MILLISECOND] = {"millisecond", 1000, 0},
    [SECOND] = {"second", SQL_SECOND, 0},
    [MINUTE] = {"minute", 60 * SQL_SECOND, 0},
    [HOUR] = {"hour", 3600 * SQL_SECOND, 0},
    [DAY] = {"day", SQL_DAY, 0},
    [WEEK] = {"week", 7 * SQL_DAY, 0},
    [MONTH] = {"month", 0, 1},
    [QUARTER] = {"quarter", 0, 3},
    [YEAR] = {"year", 0, 12},
    [DECADE] = {"decade", 0, 120},
    [DOW] = {"dow", 0, 0},
    [ISODOW] = {"isodow", 0, 0},
    [DOY] = {"doy", 0, 0},
    [EPOCH] = {"epoch", 0, 0},
};

int eval_time_unit(const SqlValue *name)
{
    SqlValue singular = *name;
    singular.length -= singular.length > 0 && g_ascii_tolower(singular.bytes[singular.length - 1]) == 's';
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (eval_text_is(&singular, units[i].name))
            return (int)i;
    return -1;
}

static int64_t day_of(const SqlValue *moment)
{
    return moment->kind == SQL_DATE ? moment->integer : sql_floor_divide(moment->integer, SQL_DAY);
}

static int64_t clock_of(const SqlValue *moment)
{
    return moment->kind == SQL_DATE        ? 0
           : moment->kind == SQL_TIMESTAMP ? moment->integer - day_of(moment) * SQL_DAY
                                           : moment->integer;
}

static int32_t months_of(const SqlValue *interval)
{
    return (int32_t)interval->length;
}

/* Monday is 0. */
static int64_t weekday_of(int64_t day)
{
    return day + 3 - 7 * sql_floor_divide(day + 3, 7);
}

static int64_t new_year_of(int64_t day)
{
    return sql_days_from_civil((SqlCivilDate){sql_civil_from_days(day).year, 1, 1});
}

/* Engines know more years than our values do. */
static SqlEvalStatus give_moment(const Call *call, SqlValueKind kind, Int128 count)
{
    int64_t unit = kind == SQL_DATE ? 1 : SQL_DAY;
    int64_t first = SQL_FIRST_DAY * unit, end = (SQL_LAST_DAY + 1) * unit;
    *call->result = sql_counted(kind, (int64_t)count);
    return eval_known_if(count >= first && count < end);
}

static SqlEvalStatus give_interval(const Call *call, Int128 months, Int128 microseconds)
{
    *call->result = eval_interval((int32_t)months, (int64_t)microseconds);
    return eval_known_if(months == (int32_t)months && microseconds == (int64_t)microseconds);
}

/* In the sums below `variant` is the sign of the second operand. */
static SqlEvalStatus add_days(const Call *call)
{
    return give_moment(call, SQL_DATE, call->args[0].integer + (Int128)call->variant * call->args[1].integer);
}

static SqlEvalStatus add_to_moment(const Call *call)
{
    bool swapped = call->args[0].kind == SQL_INTERVAL;
    const SqlValue *moment = &call->args[swapped], *interval = &call->args[!swapped];
    int64_t day = day_of(moment);
    if (months_of(interval) && !sql_add_months(&day, (int64_t)call->variant * months_of(interval)))
        return SQL_EVAL_UNKNOWN;
    return give_moment(call, SQL_TIMESTAMP,
                       day * SQL_DAY + clock_of(moment) + (Int128)call->variant * interval->integer);
}

static SqlEvalStatus add_to_clock(const Call *call)
{
    int64_t sum = call->args[0].integer + call->variant * (call->args[1].integer % SQL_DAY);
    return give(call, sql_counted(SQL_TIME, (sum + SQL_DAY) % SQL_DAY));
}

static SqlEvalStatus add_intervals(const Call *call)
{
    const SqlValue *a = &call->args[0], *b = &call->args[1];
    return give_interval(call, months_of(a) + (Int128)call->variant * months_of(b),
                         a->integer + (Int128)call->variant * b->integer);
}

static SqlEvalStatus subtract_moments(const Call *call)
{
    TRY(add_intervals(call));
    call->result->scale = call->args[0].kind == SQL_TIMESTAMP;
    return SQL_EVAL_OK;
}

static SqlEvalStatus days_between(const Call *call)
{
    return give(call, sql_int(day_of(&call->args[0]) - day_of(&call->args[1])));
}

/* PostgreSQL multiplies in floating point, which is exact only for whole factors and modest results. */
static SqlEvalStatus scale_interval(const Call *call)
{
    bool swapped = call->args[0].kind != SQL_INTERVAL;
    const SqlValue *interval = &call->args[swapped];
    double factor = call->count > 1 ? call->args[!swapped].real : -1;
    if (!(ABS(factor) < INT32_MAX) || factor != (int32_t)factor ||
        ABS(factor * (double)interval->integer) > 0x1p53)
        return SQL_EVAL_UNKNOWN;
    return give_interval(call, (Int128)months_of(interval) * (int32_t)factor,
                         (Int128)interval->integer * (int32_t)factor);
}

static SqlEvalStatus make_interval(const Call *call)
{
    Int128 count = call->args[0].integer;
    Unit unit = (Unit)call->args[1].integer;
    return unit > YEAR ? SQL_EVAL_UNKNOWN
                       : give_interval(call, count * units[unit].months, count * units[unit].microseconds);
}

/* The whole months from `early` to `late`, and the time that is left over. */
static int64_t whole_months(const SqlValue *early, const SqlValue *late, int64_t *rest)
{
    SqlCivilDate a = sql_civil_from_days(day_of(early)), b = sql_civil_from_days(day_of(late));
    *rest = (b.day - a.day) * SQL_DAY + clock_of(late) - clock_of(early);
    bool borrows = *rest < 0;
    *rest += borrows ? sql_days_in_month(a.year, a.month) * SQL_DAY : 0;
    return (b.year - a.year) * 12 + b.month - a.month - borrows;
}

static SqlEvalStatus age(const Call *call)
{
    SqlValue today = sql_counted(SQL_DATE, sql_floor_divide(call->now, SQL_DAY));
    const SqlValue *late = call->count > 1 ? &call->args[0] : &today, *early = &call->args[call->count - 1];
    int64_t rest = 0, sign = sql_value_compare(early, late) <= 0 ? 1 : -1;
    int64_t months = sign > 0 ? whole_months(early, late, &rest) : whole_months(late, early, &rest);
    *call->result = eval_interval((int32_t)(sign * months), sign * rest);
    call->result->scale = 1;
    return SQL_EVAL_OK;
}

static SqlEvalStatus units_between(const Call *call)
{
    Unit unit = (Unit)call->args[0].integer;
    const SqlValue *from = &call->args[1], *to = &call->args[2];
    int64_t rest = 0;
    if (unit > YEAR)
        return SQL_EVAL_UNKNOWN;
    if (unit <= WEEK)
        return give(call, sql_int((to->integer - from->integer) / units[unit].microseconds));
    int64_t months =
        from->integer <= to->integer ? whole_months(from, to, &rest) : -whole_months(to, from, &rest);
    return give(call, sql_int(months / units[unit].months));
}

static int64_t field_of_date(int64_t day, Unit unit)
{
    SqlCivilDate date = sql_civil_from_days(day);
    int64_t thursday = day - weekday_of(day) + 3;
    switch (unit) {
    case DAY:
        return date.day;
    case WEEK:
        return (thursday - new_year_of(thursday)) / 7 + 1;
    case MONTH:
        return date.month;
    case QUARTER:
        return (date.month + 2) / 3;
    case DOW:
        return (weekday_of(day) + 1) % 7;
    case ISODOW:
        return weekday_of(day) + 1;
    case DOY:
        return day - new_year_of(day) + 1;
    default:
        return unit == DECADE ? date.year / 10 : date.year;
    }
}

/* A field as PostgreSQL's extract gives it. */
static bool find_field(const SqlValue *value, Unit unit, SqlValue *field)
{
    bool interval = value->kind == SQL_INTERVAL,
         dated = value->kind == SQL_DATE || value->kind == SQL_TIMESTAMP;
    int64_t clock = interval && value->scale ? value->integer % SQL_DAY : clock_of(value);
    if (unit == EPOCH) {
        *field =
            value->kind == SQL_DATE ? sql_decimal(value->integer * 86400, 0) : sql_decimal(value->integer, 6);
        return months_of(value) == 0;
    }
    if (unit <= SECOND)
        *field = sql_decimal(clock % units[MINUTE].microseconds, 3 * (int)unit);
    else if (unit <= HOUR)
        *field = sql_decimal(
            unit == HOUR ? clock / units[HOUR].microseconds : clock / units[MINUTE].microseconds % 60, 0);
    else if (dated)
        *field = sql_decimal(field_of_date(day_of(value), unit), 0);
    else
        *field = sql_decimal(unit == DAY    ? value->integer / SQL_DAY
                             : unit == YEAR ? months_of(value) / 12
                                            : months_of(value) % 12,
                             0);
    if (!interval)
        return unit <= HOUR ? value->kind != SQL_DATE : dated;
    /* We do not keep '1 day' apart from '24 hours'. */
    return unit == HOUR || unit == DAY ? value->scale
                                       : unit == MONTH || unit == YEAR || (unit <= MINUTE && value->scale);
}

static SqlEvalStatus extract(const Call *call)
{
    if (!find_field(&call->args[1], (Unit)call->args[0].integer, call->result))
        return SQL_EVAL_UNKNOWN;
    if (call->node->type.id != TYPE_FLOAT8)
        return SQL_EVAL_OK;
    /* date_part adds the fraction in floating point. */
    bool whole = call->result->integer % (int64_t)sql_powers_of_ten[call->result->scale] == 0;
    *call->result = sql_real(sql_value_to_real(call->result));
    return eval_known_if(whole && ABS(call->args[1].integer) < INT64_C(1) << 53);
}

/* MySQL's functions name their unit in `variant`, and its extract in the first argument. */
static SqlEvalStatus whole_field(const Call *call)
{
    Unit unit = call->count > 1 ? (Unit)call->args[0].integer : (Unit)call->variant;
    const SqlValue *value = &call->args[call->count - 1];
    if (unit == WEEK || unit < SECOND ||
        (value->kind == SQL_TIME && (value->integer < 0 || value->integer >= SQL_DAY)) ||
        !find_field(value, unit, call->result))
        return SQL_EVAL_UNKNOWN;
    int64_t whole = call->result->integer / (int64_t)sql_powers_of_ten[call->result->scale];
    return give(call, sql_int(whole + (unit == DOW) - (unit == ISODOW)));
}

static SqlEvalStatus truncate_to(const Call *call)
{
    Unit unit = (Unit)call->args[0].integer;
    int64_t time = call->args[1].integer, day = day_of(&call->args[1]);
    if (unit > DECADE)
        return SQL_EVAL_UNKNOWN;
    if (unit <= DAY) {
        time = sql_floor_divide(time, units[unit].microseconds) * units[unit].microseconds;
    } else if (unit == WEEK) {
        time = (day - weekday_of(day)) * SQL_DAY;
    } else {
        SqlCivilDate date = sql_civil_from_days(day);
        int months = (date.year * 12 + date.month - 1) / units[unit].months * units[unit].months;
        time = sql_days_from_civil((SqlCivilDate){months / 12, months % 12 + 1, 1}) * SQL_DAY;
    }
    return give_moment(call, SQL_TIMESTAMP, time);
}

/* `variant` is the number of 1970-01-01, or -1 for a date. */
static SqlEvalStatus day_number(const Call *call)
{
    int64_t day = day_of(&call->args[0]);
    return give(call, call->variant < 0 ? sql_counted(SQL_DATE, day) : sql_int(day + call->variant));
}

static SqlEvalStatus last_day(const Call *call)
{
    SqlCivilDate date = sql_civil_from_days(day_of(&call->args[0]));
    date.day = sql_days_in_month(date.year, date.month);
    return give_moment(call, SQL_DATE, sql_days_from_civil(date));
}

static SqlEvalStatus make_date(const Call *call)
{
    int64_t year = call->args[0].integer, month = call->args[1].integer, day = call->args[2].integer;
    if (year < 1 || year > 9999)
        return SQL_EVAL_UNKNOWN;
    if (month < 1 || month > 12 || day < 1 || day > sql_days_in_month((int)year, (int)month))
        return SQL_EVAL_ERROR;
    return give_moment(call, SQL_DATE, sql_days_from_civil((SqlCivilDate){(int)year, (int)month, (int)day}));
}

static SqlEvalStatus in_zone(const Call *call)
{
    *call->result = call->args[1];
    return eval_known_if(eval_text_is(&call->args[0], "utc") || eval_text_is(&call->args[0], "gmt"));
}

static SqlEvalStatus is_finite(const Call *call)
{
    return give_boolean(call, true);
}

/* `variant` is the kind. MySQL's clock counts whole seconds unless it is asked for more. */
static SqlEvalStatus read_clock(const Call *call)
{
    int64_t digits = call->count ? call->args[0].integer : call->node->dialect == SQL_POSTGRES ? 6 : 0;
    int64_t unit = (int64_t)sql_powers_of_ten[6 - CLAMP(digits, 0, 6)];
    SqlValue now = sql_counted(SQL_TIMESTAMP, sql_floor_divide(call->now, unit) * unit);
    if (call->variant == SQL_TIMESTAMP)
        return give(call, now);
    return give(call, sql_counted((SqlValueKind)call->variant,
                                  call->variant == SQL_DATE ? day_of(&now) : clock_of(&now)));
}

const Function eval_time_functions[] = {
    {"+", PG, "di:d", add_days, 1},
    {"+", PG, "id:d", add_days, 1},
    {"-", PG, "dd:i", days_between, 0},
    {"-", PG, "di:d", add_days, -1},
    {"-", PG, "ss:v", subtract_moments, -1},
    {"-", PG, "cc:v", subtract_moments, -1},
    {"+ date_add adddate", PG | MY, "sv:0", add_to_moment, 1},
    {"+", PG | MY, "vs:1", add_to_moment, 1},
    {"- date_sub subdate", PG | MY, "sv:0", add_to_moment, -1},
    {"+", PG, "dc:s", add_to_moment, 1},
    {"+", PG, "cv:c", add_to_clock, 1},
    {"-", PG, "cv:c", add_to_clock, -1},
    {"+", PG, "vv:v", add_intervals, 1},
    {"-", PG, "vv:v", add_intervals, -1},
    {"-", PG, "v:v", scale_interval, 0},
    {"*", PG, "vf:v", scale_interval, 0},
    {"*", PG, "fv:v", scale_interval, 0},
    {"interval", MY, "iu:v", make_interval, 0},
    {"age", PG, "ss:v", age, 0},
    {"age", PG | READS_CLOCK, "s:v", age, 0},
    {"datediff", MY, "ss:i", days_between, 0},
    {"timestampdiff", MY, "uss:i", units_between, 0},
    {"extract", PG, "ud:n", extract, 0},
    {"extract", PG, "us:n", extract, 0},
    {"extract", PG, "uc:n", extract, 0},
    {"extract", PG, "uv:n", extract, 0},
    {"date_part", PG, "us:f", extract, 0},
    {"date_part", PG, "uc:f", extract, 0},
    {"date_part", PG, "uv:f", extract, 0},
    {"extract", MY, "us:i", whole_field, 0},
    {"year", 1 << SQL_MYSQL, "s:U", whole_field, YEAR},
    {"year", MY, "s:i", whole_field, YEAR},
    {"quarter", MY, "s:i", whole_field, QUARTER},
    {"month", MY, "s:i", whole_field, MONTH},
    {"day dayofmonth", MY, "s:i", whole_field, DAY},
    {"dayofweek", MY, "s:i", whole_field, DOW},
    {"weekday", MY, "s:i", whole_field, ISODOW},
    {"dayofyear", MY, "s:i", whole_field, DOY},
    {"hour", MY, "s:i", whole_field, HOUR},
    {"hour", MY, "c:i", whole_field, HOUR},
    {"minute", MY, "s:i", whole_field, MINUTE},
    {"minute", MY, "c:i", whole_field, MINUTE},
    {"second", MY, "s:i", whole_field, SECOND},
    {"second", MY, "c:i", whole_field, SECOND},
    {"date_trunc", PG, "uS:1", truncate_to, 0},
    {"date_trunc", PG, "uz:z", truncate_to, 0},
    {"date", PG | MY, "s:d", day_number, -1},
    {"to_days", MY, "s:i", day_number, 719528},
    {"last_day", MY, "s:d", last_day, 0},
    {"make_date", PG, "iii:d", make_date, 0},
    {"timezone", PG, "tS:z", in_zone, 0},
    {"timezone", PG, "tz:s", in_zone, 0},
    {"isfinite", PG, "s:B", is_finite, 0},
    {"now current_timestamp transaction_timestamp statement_timestamp clock_timestamp", PG | READS_CLOCK,
     "|i:z", read_clock, SQL_TIMESTAMP},
    {"localtimestamp", PG | READS_CLOCK, "|i:s", read_clock, SQL_TIMESTAMP},
    {"now current_timestamp localtimestamp localtime sysdate utc_timestamp", MY | READS_CLOCK, "|i:s",
     read_clock, SQL_TIMESTAMP},
    {"current_date curdate utc_date", PG | MY | READS_CLOCK, ":d", read_clock, SQL_DATE},
    {"localtime", PG | READS_CLOCK, "|i:c", read_clock, SQL_TIME},
    {"current_time curtime utc_time", MY | READS_CLOCK, "|i:c", read_clock, SQL_TIME},
    {0},
};
