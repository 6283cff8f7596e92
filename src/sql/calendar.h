/* Reading dates, times and intervals, and counting in months. */
#pragma once

#include "sql/format.h"

enum { SQL_FIRST_DAY = -719162, SQL_LAST_DAY = 2932896 }; /* 0001-01-01 and 9999-12-31 */

typedef struct {
    bool has_date, has_clock, has_zone;
    int64_t days;   /* since 1970-01-01 */
    int64_t clock;  /* microseconds since midnight, up to 24:00:00 */
    int64_t offset; /* microseconds east of Greenwich */
} SqlMoment;

/* An ISO date, time, or both: 2024-02-29, 13:05, 2024-02-29T13:05:00.5+01:00. */
bool sql_moment_parse(const char *text, size_t length, SqlMoment *moment);

typedef struct {
    int32_t months;
    int64_t microseconds; /* a day is 24 hours */
} SqlInterval;

/* PostgreSQL's form, such as "1 year 2 mons -3 days 04:05:06" or "90 minutes ago". */
bool sql_interval_parse(const char *text, size_t length, SqlInterval *interval);

int sql_days_in_month(int year, int month);

/* The same day `months` later, or that month's last. False outside the years 1 to 9999. */
bool sql_add_months(int64_t *days, int64_t months);
