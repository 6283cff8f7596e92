/* Believable values for one column, within a domain. Drawing is a pure function of the Draw, is thread-safe,
 * allocates only from the scratch arena, and never gives NULL. */
#pragma once

#include "config/settings.h"
#include "db/schema.h"
#include "sql/domain.h"

typedef struct {
    uint64_t bits; /* random, for this cell */
    /* Random, shared by the row's cells: so an email fits its name, and dates are in order. Some values
     * depend on these bits alone, so a redraw must change them too. */
    uint64_t row_bits;
    Arena *scratch;
} Draw;

typedef struct Drawer Drawer;
struct Drawer {
    void (*draw)(const Drawer *drawer, const Draw *draw, SqlValue *out);

    /* Set if the spec is `distinct`. Different indexes below `capacity` give different values, whatever the
     * Draw, also when case, accents and trailing spaces are ignored. Ranges do not overlap. */
    void (*nth)(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out);
    /* How many different values it can give, at most INT64_MAX. It is the domain's true size where that is
     * small, and not below the spec's `rows` unless the domain is. */
    uint64_t capacity;
    bool sequential; /* nth(i) is the SQL_INT `first` + i */
    int64_t first;

    /* False if a value may now and then fall outside the domain, or nth repeat itself; the caller then
     * checks. */
    bool exact;
    double null_rate; /* the share of NULLs that suits such a column, or that the user set */
    const char *kind; /* what it took the column for: email, price, word... */
};

typedef struct {
    SqlDialect dialect;
    const DbTable *table;
    const DbColumn *column;
    const SqlDomain *domain;        /* allows values; already narrowed to the settings' range and pattern */
    const ColumnSettings *settings; /* or NULL; for its kind, distribution and null rate */
    const DataGroups *groups;       /* or NULL; if given, the values come from those that the domain holds */
    int64_t now;                    /* microseconds; dates lie before it, and deadlines after it */
    uint64_t seed;
    uint64_t rows; /* if `distinct`, count those that the table already holds too */
    bool distinct; /* part of a unique key */
    bool
        counter; /* a surrogate key, or a position within its parent: integers count up, from 1 if they can */
    bool few;    /* draw from a handful of values, so that they repeat */
} DrawerSpec;

/* Lives in `arena`. Fails with ERROR_UNFILLED if it can make no value of that type or domain, and with
 * ERROR_INPUT for an unknown kind or a group's value that is not of the column's type. */
const Drawer *drawer_new(const DrawerSpec *spec, Arena *arena, GError **error);

/* Arrays of SqlValue that `arena` owns, without repeats and all within the domain. The first has its limits
 * and their neighbours, zero, empty and longest strings, quotes and non-ASCII text. The second has a value
 * from each data group. */
GArray *drawer_boundaries(const DrawerSpec *spec, Arena *arena);
GArray *drawer_group_samples(const DrawerSpec *spec, Arena *arena);

/* Picks from [0, count) by the settings' distribution, which must not be DISTRIBUTION_NATURAL. */
uint64_t distribution_pick(const ColumnSettings *settings, uint64_t bits, uint64_t count);

/* The kind that a column is taken for when its settings give none. */
const char *values_guess_kind(const DbTable *table, const DbColumn *column);

/* Every kind's name, and then NULL. */
const char **values_kind_names(Arena *arena);
