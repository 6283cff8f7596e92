/* Checking a message against the rules, and changing a generated one until it obeys them. */
#pragma once

#include "xml/spec.h"
#include "xml/values.h"

typedef struct {
    const XmlRule *rule;
    const XmlTuple *tuple;
    const GPtrArray *targets; /* of a reference: the tuples that it could refer to */
} XmlBreach;

/* `places` are the document's, from xml_bind. */
GPtrArray *xml_breaches(const XmlSpec *spec, xmlDoc *doc, const GPtrArray *places, Arena *arena);

/* The first reason why the message breaks `grammar` or a rule, or NULL. */
const char *xml_check(const XmlSpec *spec, XmlGrammar *grammar, xmlDoc *doc, Arena *arena);

typedef struct {
    bool changed, removed;
    bool obeys; /* the rules; the grammar is not asked */
} XmlRepair;

/* As far as it can. */
XmlRepair xml_repair(const XmlSpec *spec, xmlDoc *doc, XmlValues *values, XmlDraw *draw);

/* Whether the schema allows each value in its field. */
bool xml_tuple_admits(const XmlTuple *tuple, const char *const *values);
void xml_tuple_set(const XmlTuple *tuple, const char *const *values);

/* A valid value for a node, of `length` characters unless that is negative; or NULL. */
const char *xml_redraw(const xmlNode *node, int64_t length, XmlValues *values, XmlDraw *draw);

/* With a valid value. False if there is none. */
bool xml_add_attribute(xmlNode *node, const XmlElement *attribute, XmlValues *values, XmlDraw *draw);
