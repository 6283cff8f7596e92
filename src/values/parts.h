/* What the files that make drawers share. */
#pragma once

#include "base/error.h"
#include "base/random.h"
#include "values/drawer.h"
#include "values/kinds.h"

/* A drawer to be made. */
typedef struct {
    DrawerSpec spec; /* its domain lives in the arena */
    const Kind *kind;
    uint64_t wanted; /* how many distinct values to aim for; 0 if they may repeat */
    Arena *arena;
} Job;

static inline bool text_is_plain(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] < ' ' || text[i] > '~' || text[i] == '"' || text[i] == '\'' || text[i] == '\\' ||
            text[i] == ',')
            return false;
    return true;
}

/* Whether the domain rules out text for more than its length and letter case. */
static inline bool domain_filters(const SqlDomain *domain)
{
    return domain->pattern_count || domain->banned_pattern_count || domain->excluded_count;
}

/* drawer.c */

bool job_start(Job *job, const DrawerSpec *spec, Arena *arena, GError **error);

/* Whether the domain holds the value, which is then converted to the domain's kind. */
bool job_admits(const Job *job, SqlValue *value);

/* For a part of the job's values, such as an element. `name` seeds it. */
Job job_for_part(const Job *job, const char *name, const SqlDomain *domain);
Drawer *job_run(const Job *job, GError **error);

/* The column's default without its casts, or NULL. */
const SqlExpr *job_default(const Job *job);

/* The same as text, if it is a literal. */
const char *job_default_text(const Job *job);

/* Draws again, a few times, while an inexact drawer's value is outside the domain. */
void draw_within(const Drawer *drawer, const SqlDomain *domain, Draw draw, SqlValue *out);

/* Sets an ERROR_UNFILLED and returns NULL. */
Drawer *job_fail(const Job *job, const char *reason, GError **error);

/* lists.c */

/* Values that stay different when case, accents and trailing spaces are ignored. */
typedef struct {
    GArray *values;
    GHashTable *seen;
    Arena *arena;
} Pool;

Pool pool_new(Arena *arena);
void pool_add(Pool *pool, const SqlValue *value);

/* Picks by the job's distribution, or evenly. The values are copied, though not their bytes. */
Drawer *list_drawer(const Job *job, const SqlValue *values, size_t count);
Drawer *pool_drawer(const Job *job, const Pool *pool);
Drawer *constant_drawer(const Job *job, SqlValue value);

/* Draws `value` with the given probability, and otherwise from `others`. */
Drawer *favoring_drawer(const Job *job, Drawer *others, SqlValue value, double probability);
Drawer *groups_drawer(const Job *job, GError **error);
Drawer *set_drawer(const Job *job);

/* Appends those of the group's values that the domain holds. */
bool group_values(const Job *job, const DataGroup *group, GArray *values, GError **error);

/* distribution.c */

typedef struct {
    Distribution distribution;
    double mean, stddev; /* in positions */
    double exponent;
} Curve;

static inline bool job_has_distribution(const Job *job)
{
    return job->spec.settings && job->spec.settings->distribution != DISTRIBUTION_NATURAL;
}

Curve curve_over(const ColumnSettings *settings, uint64_t count);
uint64_t curve_pick(const Curve *curve, uint64_t bits, uint64_t count);

/* The makers, by type. Each fails as drawer_new does. */

Drawer *counted_drawer(const Job *job, GError **error);
Drawer *text_drawer(const Job *job, GError **error);
Drawer *templates_drawer(const Job *job, const char *templates, GError **error);
Drawer *json_drawer(const Job *job, GError **error);
Drawer *array_drawer(const Job *job, GError **error);
Drawer *composite_drawer(const Job *job, GError **error);
Drawer *vector_drawer(const Job *job, GError **error);
Drawer *range_drawer(const Job *job, GError **error);
Drawer *other_drawer(const Job *job, GError **error);

/* NULL if the type is not spatial. */
Drawer *geometry_drawer(const Job *job);

/* moments.c */

/* The seconds since 1970 between which the job's kind of moment lies. */
SqlRange moment_window(const Job *job);

/* Draws moments that are in order within a row, as counts of 1/`per_second` of a second, or of days if that
 * is 0. It takes all else from `model`. */
Drawer *moment_drawer(const Job *job, const Drawer *model, int64_t per_second);

/* spelled.c; NULL if the kind has no form that is short enough. */

Drawer *moment_text_drawer(const Job *job, bool day_only);
Drawer *number_text_drawer(const Job *job);

/* text.c */

/* NULL if the search has no match of a length that the domain allows. */
Drawer *pattern_drawer(const Job *job, const char *search);
