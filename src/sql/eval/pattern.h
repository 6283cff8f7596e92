/* Translates LIKE, GLOB, SIMILAR TO and the engines' regular expressions into PCRE. */
#pragma once

#include "sql/eval/node.h"

typedef struct {
    SqlDialect dialect;
    SqlMatch match;
    int escape; /* an ASCII character, or -1 */
    bool ignores_case;
} PatternSyntax;

typedef struct {
    const char *regex; /* NULL if we cannot be sure what the pattern means */
    bool has_letters;
    bool has_classes; /* such as \w, whose members outside ASCII depend on the locale */
} Translation;

Translation eval_translate_pattern(const PatternSyntax *syntax, const SqlValue *pattern, Arena *arena);
