/* An interaction specification (docs/xml.md): a grammar, its roots, and rules that XPath addresses. The
 * grammar's own keys and IDs are rules too. */
#pragma once

#include "db/db.h"
#include "xml/grammar.h"

#include <libxml/xpath.h>

/* Nodes, and for each the fields of its tuple. */
typedef struct {
    xmlXPathCompExpr *at;
    GPtrArray *fields;   /* xmlXPathCompExpr */
    const xmlNode *home; /* in a schema: where its prefixes are bound, and with that... */
    const XmlKey *key;   /* ...the elements that `at` starts from */
    const char *builtin; /* instead of all that: the values of this type, ID or IDREF */
} XmlSelection;

typedef enum { RULE_MEMBER, RULE_LENGTH, RULE_UNIQUE, RULE_KEY, RULE_REFERENCE } XmlRuleKind;

typedef struct {
    XmlRuleKind kind;
    const char *name, *origin; /* FILE:LINE, or NULL if it is the grammar's */
    XmlSelection selection, target;
    int64_t min, max; /* lengths */
    const char *sql;
    GPtrArray *rows;      /* the members, each a list of texts that ends with NULL */
    GHashTable *members;  /* their keys */
    GHashTable *by_value; /* from xml_value_key_of to a member */
    bool of_response;     /* its XPath names the response's root */
    bool applied;         /* some message had its fields */
} XmlRule;

typedef struct {
    Arena arena;
    XmlGrammar *grammar;
    XmlGrammar *reply_grammar;      /* the same, unless the specification names another */
    const char *request, *response; /* roots, or NULL */
    xmlXPathCompExpr *refused;      /* true of a response that refuses */
    xmlXPathContext *context;
    GPtrArray *rules;
} XmlSpec;

/* `path` is a specification in YAML, or only a DTD or an XML Schema. */
XmlSpec *xml_spec_read(const char *path, GError **error);
void xml_spec_free(XmlSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlSpec, xml_spec_free)

const XmlRule *xml_spec_first_query(const XmlSpec *spec); /* or NULL */

/* Reads the members that SQL gives. */
bool xml_spec_query(XmlSpec *spec, Db *db, GError **error);

bool xml_spec_refuses(const XmlSpec *spec, xmlDoc *response);

typedef struct {
    xmlNode *node;
    xmlNode **fields;     /* NULL where one is missing */
    const char **values;  /* without white space at their ends; ends with NULL */
    const char *key;      /* equal for equal values; NULL if a field is missing */
    const xmlNode *scope; /* keys are unique within it */
} XmlTuple;

/* `places` are the document's, from xml_bind. */
GPtrArray *xml_select(const XmlSpec *spec, const XmlSelection *selection, xmlDoc *doc,
                      const GPtrArray *places, Arena *arena);

/* Equal for 3.5 and 03.50, or false and 0, in the fields whose type says so; in all if `fields` is NULL. */
const char *xml_value_key_of(const char *const *values, xmlNode *const *fields, Arena *arena);

const char *xml_key_of(const char *const *values, Arena *arena);
