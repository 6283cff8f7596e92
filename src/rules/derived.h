/* SQL that was made from an application's statement, and takes some of its parameters. */
#pragma once

#include <stddef.h>

/* Its parameters are written $1 in PostgreSQL, and ? elsewhere. Parameter i + 1 takes the value
 * of the original's number parameters[i], which counts from 1 as the engine does. In PostgreSQL, declare it
 * with that one's type where the client or the server named it. */
typedef struct {
    const char *text;
    const int *parameters;
    size_t parameter_count;
} DerivedSql;
