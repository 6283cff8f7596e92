/* Data groups: the values that a tester suggests for a column, in named groups. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    double share;      /* from 0 to 1; the groups' shares add up to 1 */
    GPtrArray *values; /* text */
} DataGroup;

typedef struct {
    const char *origin; /* the file, or the file and line, for messages */
    GPtrArray *groups;  /* DataGroup */
    double null_rate;   /* from 0 to 1, or -1 if it was not given */
} DataGroups;

/* Reads the format with --choice_name, --choice_prob, --null_prob and dashes between groups. */
DataGroups *data_groups_parse(const char *text, const char *origin, Arena *arena, GError **error);
