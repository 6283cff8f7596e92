/* Text made from a template, in which braces hold what varies:
 *
 *   {noun} {^noun} {_noun}   a word from a list of lexicon.c: as written, with a capital, in lower case
 *   {a|b|c}                  one of these words
 *   {1-99} {00-99}           a number, the second with leading zeros
 *   {x*8} {x~8}              8 characters, the second more or fewer if the domain needs it: x hex digits,
 *                            9 digits, a and A letters, z and Z letters and digits, p any printable character
 *                            but a space or a capital, 2 bits, b bytes
 *   {#}                      in a distinct column, a number that alone makes the text distinct
 *   {+-}                     in a distinct column that has run out of combinations, "-2", then "-3"...
 *
 * Different choices must give different text, so parts need something between them. */
#pragma once

#include "values/drawer.h"

typedef struct {
    const SqlDomain *domain; /* for its lengths, letter case and kind of value */
    uint64_t wanted;         /* how many distinct values to aim for; 0 if they may repeat */
    uint64_t seed;
    unsigned sibling; /* how many columns of the same kind come before it in the row */
    bool domestic;    /* keep to places of one country */
} TemplateSpec;

/* Takes the next of the templates that line breaks divide, and sets *templates to NULL after the last. NULL
 * if its text cannot be made short enough. It is `exact` if all of its text has an allowed length. */
Drawer *template_drawer_next(const char **templates, const TemplateSpec *spec, Arena *arena);
