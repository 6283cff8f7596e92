/* Writes one message, or one part, straight to text. It knows nothing of keys and of the specification. */
#pragma once

#include "xml/goals.h"
#include "xml/values.h"

typedef struct {
    int budget;      /* the elements and attributes after which only required ones are added */
    double richness; /* the chance of an optional part */
    bool steered;    /* head for open goals */
    bool wanders;    /* and not always for the nearest */
    bool wants_ids;  /* write each optional ID, so that references have something to refer to */
    bool wants_keys; /* and each optional part near the root, where keys are mostly defined */
} XmlStyle;

/* Appends the element, with the namespaces that it uses. False if it lacks a value or an ID. */
bool xml_write(const XmlParticle *root, XmlStyle style, Goals *goals, XmlValues *values, XmlDraw *draw,
               GString *out);
