/* Text that is put together from the values of other drawers: arrays, composites and JSON. */
#pragma once

#include "values/parts.h"

typedef enum {
    QUOTE_NONE,
    QUOTE_POSTGRES, /* as an array's element or a composite's field */
    QUOTE_JSON,     /* as a string, a number or a boolean */
} Quoting;

typedef struct {
    const Job *job;
    GArray *parts;
    GString *text; /* literal text since the last part; append to it */
} Assembler;

Assembler assembler_new(const Job *job, const char *opening);

/* Adds a value of the part's job. */
bool assembler_add(Assembler *assembler, const Job *part, Quoting quoting, GError **error);
void assembler_add_drawer(Assembler *assembler, const Drawer *drawer, const SqlDomain *domain,
                          Quoting quoting);

/* Repeats the last part a few times, within the lengths that the domain has left after `used` elements. */
void assembler_repeat_within(Assembler *assembler, const SqlDomain *domain, int64_t used, char separator);

Drawer *assembler_finish(Assembler *assembler, const char *closing);
