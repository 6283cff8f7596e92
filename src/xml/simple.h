/* Simple types: what the text of an element or an attribute may be. */
#pragma once

#include "base/arena.h"
#include "sql/type.h"

#include <libxml/xmlschemastypes.h>

typedef enum {
    FACET_TYPE, /* no facet, but the built-in type itself */
    FACET_ENUMERATION,
    FACET_PATTERN,
    FACET_LENGTH,
    FACET_MIN_LENGTH,
    FACET_MAX_LENGTH,
    FACET_MIN_INCLUSIVE,
    FACET_MAX_INCLUSIVE,
    FACET_MIN_EXCLUSIVE,
    FACET_MAX_EXCLUSIVE,
    FACET_TOTAL_DIGITS,
    FACET_FRACTION_DIGITS,
    FACET_WHITE_SPACE,
    FACET_COUNT,
} XmlFacet;

extern const char *const xml_facet_names[FACET_COUNT];

typedef struct {
    const char *name;
    SqlTypeKind kind;   /* that its values are drawn as */
    const char *wrong;  /* texts that are not of the type, divided by bars; or NULL */
    const char *sample; /* a pattern for usual values, or NULL */
    int64_t min, max;
} XmlBuiltin;

/* The patterns of one restriction, of which one must match. */
typedef struct XmlPattern {
    const char *search; /* in PCRE; it may match less than the original, and serves to draw values */
    xmlRegexp *judge;
    const struct XmlPattern *next; /* those of the base type */
} XmlPattern;

typedef struct XmlSimple XmlSimple;
struct XmlSimple {
    const XmlBuiltin *builtin; /* anySimpleType in a list or a union */
    xmlSchemaType *judge;
    XmlSimple *item;        /* of a list */
    GPtrArray *members;     /* of a union */
    GPtrArray *enumeration; /* text; or NULL */
    const XmlPattern *patterns;
    const char *facets[FACET_COUNT]; /* as written, or NULL */
};

/* NULL if XML Schema has no such type. */
XmlSimple *xml_simple_new(const char *builtin, Arena *arena);

void xml_simple_add_pattern(XmlSimple *type, const char *pattern, Arena *arena);

static inline bool xml_simple_is(const XmlSimple *type, const char *builtin)
{
    return type && g_str_equal(type->builtin->name, builtin);
}

/* A facet that is a count, or `otherwise`. */
int64_t xml_simple_count(const XmlSimple *type, XmlFacet facet, int64_t otherwise);

/* A bit for each facet that `text` breaks, and a further one for a second pattern. Text that is not of the
 * type breaks only that. */
unsigned xml_simple_faults(const XmlSimple *type, const char *text);

/* Without white space at the ends, and with one space for each run of it. The caller frees it. */
char *xml_collapse(const char *text);
