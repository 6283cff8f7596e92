/* The documents of an XML Schema, and their top-level definitions by name. */
#pragma once

#include "xml/grammar.h"

typedef struct {
    XmlGrammar *grammar;
    GPtrArray *definitions; /* xmlNode, in order */
    GHashTable *by_name, *loaded;
    GHashTable *redefined; /* from a definition to the one that it replaces */
} XsdFiles;

/* Follows includes, imports and redefinitions. It all lives as long as the grammar. */
XsdFiles xsd_files_read(XmlGrammar *grammar, const char *path);

const XmlSpace *xsd_target(const xmlNode *node);

/* The attribute, or else the schema's `default_name`, or else "". */
const char *xsd_setting(const xmlNode *node, const char *name, const char *default_name);

/* What the qualified `name`, written at `user`, stands for. `kind` is element, attribute, group,
 * attributeGroup or Type. NULL if it is built in. */
xmlNode *xsd_find(const XsdFiles *files, const char *kind, xmlNode *user, const char *name);

xmlNode *xsd_child(xmlNode *node, const char *name); /* or NULL */
