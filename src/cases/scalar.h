/* Private: what the reader and the writer of case files must agree on. */
#pragma once

#include "cases/case.h"

extern const char *const case_change_keys[CASE_CHANGE_KINDS + 1];

/* What a value without quotes stands for. A number is one only if it would be written back the same. */
SqlValue scalar_value(const char *text, Arena *arena);

/* The parameter that the $NAME at `dollar` names, or NULL. Sets *end past the name. */
const SqlValue *scalar_parameter(const char *dollar, const GPtrArray *params, const char **end);

enum { CASES_MOST_TEXT = 256 << 20 }; /* bytes that parameters and shared keys make a file repeat */

/* `text` with each $NAME of a parameter as its value, and each $$NAME as $NAME; and the reverse. They stop
 * once past that limit. */
const char *scalar_expand(const char *text, const GPtrArray *params, Arena *arena);
const char *scalar_escape(const char *text, const GPtrArray *params, Arena *arena);
