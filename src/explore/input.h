/* All that one run is given. */
#pragma once

#include "explore/term.h"

typedef struct {
    /* By TraceSource. NULL is a variable that is not set, or a parameter that keeps its value. */
    GPtrArray *texts[TRACE_SOURCES];
    const char *given; /* SQL that adds rows first; or NULL */
} Input;

/* New text for a stretch; or, if `count_of` is set, a new count. */
typedef struct {
    Stretch stretch;
    const char *text;
    const Term *count_of;
    int64_t count;
} Edit;

void edits_add(GPtrArray *edits, Edit edit, Arena *arena);

/* A copy with those Edits (or none, for NULL). Of two that overlap, the first counts. */
Input *input_edit(const Input *input, const GPtrArray *edits, Arena *arena);

/* Equal for equal inputs. */
uint64_t input_hash(const Input *input);

/* The text from which the term `number` would read `value`. */
const char *number_text(const Term *number, int64_t value, Arena *arena);
