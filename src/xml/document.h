/* XML documents, read without the network. Only a schema may name further files. For the main thread only. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <libxml/tree.h>

enum { DOCUMENT_LARGEST = 8 << 20, DOCUMENT_MOST_ATTRIBUTES = 10000 };

#define XSI_NAMESPACE "http://www.w3.org/2001/XMLSchema-instance"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* Declares `child` for each element directly below `parent`. NOLINTBEGIN(bugprone-macro-parentheses) */
#define XML_EACH(child, parent)                                                                              \
    for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))
/* NOLINTEND(bugprone-macro-parentheses) */

/* What libxml2 complained of since xml_listen. */
typedef struct {
    int places;      /* the elements with an error, other than of a key or an ID */
    int key_errors;  /* of keys, references and IDs */
    char first[512]; /* FILE:LINE: cause; or empty */
} XmlComplaints;

/* Forgets earlier complaints. Other files can be read until the next call only if `for_schema`. */
const XmlComplaints *xml_listen(bool for_schema);

/* The local file that stands for a schema's `location`, or NULL. The caller frees it. */
char *xml_locate(const char *location);

/* A message. `name` is for errors. */
xmlDoc *xml_parse(const char *bytes, size_t size, const char *name, GError **error);
xmlDoc *xml_read(const char *path, GError **error);

/* As valid UTF-8, by its byte-order mark or its declaration. The caller frees it. */
char *xml_decode(const char *bytes, size_t size);

/* What follows its XML declaration, if it has one. */
const char *xml_skip_prolog(const char *text);

/* As UTF-8. */
const char *xml_format(xmlDoc *doc, Arena *arena);

static inline bool xml_is(const xmlNode *node, const char *name)
{
    return g_str_equal(node->name, name);
}

const char *xml_local_name(const char *name); /* without its prefix */

/* The namespace that the qualified `name` has at `node`, or NULL. */
const xmlNs *xml_resolve(xmlNode *node, const char *name);

/* NULL if it has no namespace. Like the next three, it takes an element or an attribute. */
const char *xml_namespace(const xmlNode *node);
const char *xml_text(const xmlNode *node, Arena *arena);
void xml_set_text(xmlNode *node, const char *text);
void xml_remove(xmlNode *node);

const char *xml_attribute(const xmlNode *node, const char *name); /* or NULL */

/* Such as /order/line/@unit, without prefixes and positions. */
const char *xml_path(const xmlNode *node, Arena *arena);

void xml_append_escaped(GString *out, const char *text, size_t length);
