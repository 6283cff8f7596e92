/* A text as its difference from another, since a large message has hundreds of mutants that are nearly it. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *head; /* NULL in an empty patch, which stands for no text */
    size_t head_length;
    const char *middle, *tail;
} XmlPatch;

/* `original` must last as long as the patch. */
XmlPatch xml_patch_new(const char *original, const char *text, Arena *arena);

/* The caller frees it. */
char *xml_patch_text(const XmlPatch *patch);
