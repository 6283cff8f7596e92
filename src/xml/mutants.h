/* Messages that break one constraint each, and valid ones that reach further constraints. */
#pragma once

#include "xml/generator.h"

typedef struct {
    const char *constraint; /* PATH: NAME */
    const char *change;     /* what was done, for people */
    const char *text;
    const char *before, *after; /* the value that was replaced, and by what; or NULL */
    const char *twin;           /* a valid message that differs in the same fields; or NULL */
    const char *twin_value;     /* NULL if it is another member, which the service should know */
} XmlMutant;

typedef struct XmlMutator XmlMutator;

/* Lives in `arena`. */
XmlMutator *xml_mutator_new(const XmlSpec *spec, XmlGenerator *generator, XmlValues *values, uint64_t seed,
                            Arena *arena);

/* The confirmed mutants of a valid message. With `only_new`, those that no earlier call could have made. */
GPtrArray *xml_mutants(XmlMutator *mutator, xmlDoc *doc, bool only_new, Arena *arena);

/* Whether the message has an element or an attribute where no mutated message had it. */
bool xml_is_novel(XmlMutator *mutator, xmlDoc *doc);

/* The valid message with one more such part, as text; NULL when every part has been tried. */
const char *xml_grow(XmlMutator *mutator, xmlDoc *doc, Arena *arena);
