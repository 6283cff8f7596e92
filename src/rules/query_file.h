/* A user's file of statements. */
#pragma once

#include "sql/value.h"

#include <glib.h>

typedef struct {
    const char *name; /* unique in the list */
    const char *sql;
} NamedStatement;

/* Appends a file's queries and writes. Each is named by a "-- name: NAME" before it, or else FILE:LINE. */
bool statements_read(const char *path, SqlDialect dialect, GPtrArray *statements, Arena *arena,
                     GError **error);

/* Numbers the name if it is in `taken`, which counts each name's uses. Names must outlive it. */
void statements_add(GPtrArray *statements, GHashTable *taken, const char *name, const char *sql,
                    Arena *arena);
