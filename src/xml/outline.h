/* The outline of replies: their text, with gaps where it varies. */
#pragma once

#include "xml/target.h"

/* A gap within a line and between tags, and one that may span them. */
#define OUTLINE_GAPS "\x01\x02"

/* The reply with its copy of the request left out, and gaps for the clock's readings. */
const char *outline_of_reply(const XmlExchange *exchange, Arena *arena);

/* An outline that fits what either does. */
const char *outline_merge(const char *a, const char *b, Arena *arena);

bool outline_fits(const char *outline, const char *other);

/* Whether `text` has a word such as "error" or "denied" more often than `usual` does. */
bool outline_complains(const char *text, const char *usual);

/* A word of `text` that `usual` lacks and that is unlikely to vary, or NULL. */
const char *outline_telling_word(const char *text, const char *usual, Arena *arena);
