/* A DTD or an XML Schema as one graph of particles. libxml2 stays the judge of what is valid. */
#pragma once

#include "xml/document.h"
#include "xml/simple.h"

#include <libxml/xmlschemas.h>

enum { UNBOUNDED = 1 << 30 };

typedef struct {
    const char *uri, *prefix;
    int index;
} XmlSpace;

typedef struct XmlElement XmlElement;

typedef enum {
    PARTICLE_SEQUENCE,
    PARTICLE_ALL,
    PARTICLE_CHOICE,
    PARTICLE_WILDCARD, /* a choice among the elements that it admits */
    PARTICLE_ELEMENT,  /* or an attribute; its children are its type's attributes, and then its content */
    PARTICLE_VALUE,
} ParticleKind;

typedef struct {
    ParticleKind kind;
    int index; /* in the grammar's list */
    int min, max;
    GPtrArray *children; /* particles may be shared, and form cycles through elements */
    XmlElement *element;
    XmlSimple *simple;
    bool incidental; /* covering it is no aim: the schema does not spell it out */
} XmlParticle;

typedef struct XmlType XmlType;
struct XmlType {
    const XmlSpace *space;
    const char *name; /* or NULL */
    XmlType *base;
    GPtrArray *attributes; /* XmlParticle */
    XmlParticle *content;  /* or NULL */
    XmlSimple *simple;     /* if the content is a value */
    bool mixed, abstract;
    GPtrArray *members;    /* what xml_members has found... */
    GHashTable *namesakes; /* ...and lists of them by local name */
};

/* An attribute is described in the same way. */
struct XmlElement {
    const XmlSpace *space; /* NULL if it has none, and in a DTD, where the name holds the prefix */
    const char *name;
    XmlType *type;
    const char *fixed; /* or NULL */
    bool is_attribute;
    bool names_type, is_nil; /* it is written with xsi:type, or xsi:nil */
    bool abstract;
    XmlParticle *forms; /* a choice among itself, its substitutes, its derived types and nil; or NULL */
    GPtrArray *keys;    /* XmlKey; or NULL */
};

/* An xs:unique, xs:key or xs:keyref. */
typedef struct XmlKey {
    const xmlNode *node;
    const XmlElement *scope;
    const struct XmlKey *refers;
} XmlKey;

typedef struct {
    Arena arena;
    xmlSchema *xsd; /* one of these two is set */
    xmlDtd *dtd;
    xmlSchemaValidCtxt *validator;
    GPtrArray *spaces, *particles, *keys;
    GPtrArray *elements, *types; /* the global ones, in the schema's order */
    bool has_unqualified;        /* some element or type has no namespace */
} XmlGrammar;

XmlGrammar *xml_grammar_read(const char *path, GError **error);
void xml_grammar_free(XmlGrammar *grammar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlGrammar, xml_grammar_free)

/* `name` is NAME, PREFIX:NAME or {URI}NAME. NULL takes the one element that no other holds. */
XmlElement *xml_grammar_root(const XmlGrammar *grammar, const char *name, GError **error);

/* A new particle for a message with that root. */
const XmlParticle *xml_grammar_start(XmlGrammar *grammar, XmlElement *root);

/* The root, or what the body of a SOAP envelope holds, unless the grammar describes the envelope. */
xmlNode *xml_payload(const XmlGrammar *grammar, xmlDoc *doc);
XmlElement *xml_global(const XmlGrammar *grammar, const xmlNode *node); /* or NULL */

const XmlComplaints *xml_validate(XmlGrammar *grammar, xmlDoc *doc);

/* An element that a type's content may hold. */
typedef struct {
    XmlElement *element;
    int min, max;                /* `max` counts the repetitions of the groups around it too */
    const XmlParticle *choice;   /* the innermost one around it, or NULL */
    const XmlParticle *sequence; /* the innermost repeated one around it, or NULL */
    bool incidental;
    guint index; /* among its type's */
} XmlMember;

const GPtrArray *xml_members(XmlGrammar *grammar, XmlType *type);
const XmlMember *xml_member(XmlGrammar *grammar, XmlType *type, const xmlNode *node); /* or NULL */
bool xml_declares(const XmlElement *element, const xmlNode *node);

/* A node of a message, with its declaration. */
typedef struct {
    xmlNode *node;
    XmlElement *element;
    XmlType *type; /* after xsi:type */
} XmlPlace;

/* The declared elements and attributes in document order. Each is also its node's `_private`. */
GPtrArray *xml_bind(XmlGrammar *grammar, xmlDoc *doc, Arena *arena);

/* For the readers. */

XmlParticle *xml_particle_new(XmlGrammar *grammar, ParticleKind kind, int min, int max);
XmlParticle *xml_particle_of(XmlGrammar *grammar, XmlElement *element, int min, int max);
XmlType *xml_type_new(XmlGrammar *grammar, XmlSimple *simple); /* `simple` may be NULL */
const XmlSpace *xml_space(XmlGrammar *grammar, const char *uri, const char *prefix); /* both may be NULL */

bool xml_read_dtd(XmlGrammar *grammar, const char *path, GError **error);
bool xml_read_xsd(XmlGrammar *grammar, const char *path, GError **error);
