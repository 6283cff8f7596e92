/* Messages that break one constraint each, and valid ones that reach further constraints. */
#pragma once

#include "xml/generator.h"
#include "xml/patch.h"

typedef struct {
    const char *constraint; /* PATH: NAME */
    const char *change;     /* what was done, for people */
    XmlPatch patch;
    const char *before, *after; /* the value that was replaced, and by what; or NULL */
    const xmlNode *field;       /* of the original, if a value was changed or left out; else NULL */
} XmlMutant;

/* A valid message that differs from the original in the same fields as a mutant. */
typedef struct {
    XmlPatch patch;    /* empty if none was found */
    const char *value; /* NULL if it is another member, which the service should know */
} XmlTwin;

typedef struct XmlMutator XmlMutator;

/* Lives in `arena`. */
XmlMutator *xml_mutator_new(const XmlSpec *spec, XmlGenerator *generator, XmlValues *values, uint64_t seed,
                            Arena *arena);

/* The confirmed mutants of a valid message. With `only_new`, those that no earlier call could have made. */
GPtrArray *xml_mutants(XmlMutator *mutator, xmlDoc *doc, bool only_new, Arena *arena);

/* For a mutant of the latest call. */
XmlTwin xml_twin(XmlMutator *mutator, const XmlMutant *mutant);

/* Whether the message has an element or an attribute where no mutated message had it. */
bool xml_is_novel(XmlMutator *mutator, xmlDoc *doc);

/* The valid message with one more such part, as text; NULL when every part has been tried. */
const char *xml_grow(XmlMutator *mutator, xmlDoc *doc, Arena *arena);
