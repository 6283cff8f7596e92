/* Valid messages. The first ones head for what no message has shown yet, and the rest are random. */
#pragma once

#include "xml/rules.h"

typedef struct XmlGenerator XmlGenerator;

/* Past `size` elements and attributes, a message gets only those that it must have. */
XmlGenerator *xml_generator_new(const XmlSpec *spec, XmlElement *root, int size, uint64_t seed,
                                XmlValues *values);
void xml_generator_free(XmlGenerator *generator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlGenerator, xml_generator_free)

/* Replaces `out` with the next message. */
bool xml_generate(XmlGenerator *generator, GString *out, GError **error);

/* Choices, optional parts, bounds and enumerated values below the root. */
void xml_generator_coverage(const XmlGenerator *generator, size_t *shown, size_t *total);

/* A least instance of any element of the grammar, for `doc`, or NULL. The caller links or frees it. */
xmlNode *xml_generate_part(XmlGenerator *generator, const XmlElement *element, xmlDoc *doc);
