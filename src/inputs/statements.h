/* The statements to find parameters for. */
#pragma once

#include "db/schema.h"

typedef struct {
    const char *name; /* unique in the list */
    const char *sql;
} NamedStatement;

/* Appends a file's queries and writes. Each is named by a "-- name: NAME" before it, or else FILE:LINE. */
bool statements_read(const char *path, SqlDialect dialect, GPtrArray *statements, Arena *arena,
                     GError **error);

/* Appends those of the recorded run. In one that has no parameters, the values that it compares and stores
 * become parameters. */
bool statements_recorded(const DbSchema *schema, GPtrArray *statements, Arena *arena, GError **error);
