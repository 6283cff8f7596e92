/* What a column may hold, such as an email or a price, and how to tell from its name. */
#pragma once

#include "db/schema.h"

#define SENTENCE "{subject} {verb} {object} {aside}."

typedef enum {
    KIND_SKEWED = 1, /* small numbers are commoner */
    KIND_USUAL = 2,  /* the column's default is its commonest value */
    KIND_OPAQUE = 4, /* in a binary column it is bytes, not text */
    KIND_ROW = 8,    /* agrees with other columns of its row */
    KIND_JSON = 16,
    KIND_FLAG = 32,   /* `low` is the percentage that is true */
    KIND_MOMENT = 64, /* lies between `low` and `high` percent of the row's age before now */
    KIND_AHEAD = 128, /* a moment from `low` to `high` days after now */
} KindTrait;

typedef struct {
    const char *name;
    /* Lower case and run together. One with five letters or more also counts at the end of a longer word. A
     * mark in front changes that: * for a short one that does, = for one that must be the last word, and ?
     * for one that only tells the stage of what is known to be a moment. */
    const char *keywords;
    const char *templates; /* best first, one a line; or NULL */
    int low, high;         /* a number's usual range, if they differ */
    int decimals;
    unsigned traits;
    int null_percent;     /* 0: the usual share */
    const char *subjects; /* the things whose "name" is of this kind */
} Kind;

extern const Kind kinds[];
extern const size_t kind_count;

const Kind *kind_named(const char *name); /* or NULL */

/* Whether a column of that type can hold such values. */
bool kind_suits(const Kind *kind, const SqlType *type);

const Kind *kind_guess(const DbTable *table, const char *column, const SqlType *type);

/* Whether the name's last word is one of `words`, each of which has a space before and after it. */
bool name_ends_with(const char *name, const char *words);
