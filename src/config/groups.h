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
DataGroups *data_groups_read(const char *path, Arena *arena, GError **error);

/* For other readers: start, add groups (whose share is -1 until it is given), then finish. Finishing divides
 * what is left among the groups with no share, and fails if a group is empty or the shares do not add up. */
DataGroups *data_groups_new(const char *origin, Arena *arena);
DataGroup *data_groups_add(DataGroups *groups, const char *name, Arena *arena);
bool data_groups_finish(DataGroups *groups, GError **error);

/* Reads "25%", or a bare number out of `whole`, as a share from 0 to 1. */
bool data_share_parse(const char *text, double whole, double *share);
