/* Values of simple types, from the state generator's drawers: an element's name suggests what it holds. */
#pragma once

#include "xml/simple.h"

typedef struct XmlValues XmlValues;

/* Lives in `arena`. Dates lie before `now`, in microseconds. */
XmlValues *xml_values_new(uint64_t seed, int64_t now, Arena *arena);

typedef struct {
    uint64_t state;    /* advances with each value */
    uint64_t row_bits; /* shared by neighbours, so that an email fits the name beside it */
    Arena *scratch;
} XmlDraw;

/* A valid value, or NULL if none is found. `type` and `name` must last as long as `values`. */
const char *xml_value(XmlValues *values, const XmlSimple *type, const char *name, XmlDraw *draw);

/* The same for `type` with its lengths replaced, which is slower. */
const char *xml_value_of_length(XmlValues *values, const XmlSimple *type, const char *name, int64_t length,
                                XmlDraw *draw);

/* Adds the values that messages should show at least once: those enumerated, and the bounds. */
void xml_notable_values(const XmlSimple *type, GPtrArray *notable);

/* `number`, a date or a time, moved by the type's least step in `direction`; or NULL. */
const char *xml_value_beside(const XmlSimple *type, const char *text, int direction, Arena *arena);

/* Adds `bound` with each digit one up and one down, the last first: for durations, months and huge numbers.
 */
void xml_add_steps(const char *bound, GPtrArray *texts, Arena *arena);
