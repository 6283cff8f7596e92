/* The text of a C file, with just enough scanning to find the ends of what an instruction's place points to.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef struct {
    const char *text; /* empty if the file cannot be read */
    const char *code; /* the same, with spaces for comments and underscores for quoted text */
    GArray *lines;    /* where each starts in `code`: const char * */
} Source;

/* Of a Source's `code`. */
typedef struct {
    const char *start, *end;
} Span;

Source *source_read(const char *path, Arena *arena);

/* Within `code`; NULL if there is no such place. */
const char *source_at(const Source *source, unsigned line, unsigned column);
unsigned source_line_of(const Source *source, const char *at);
Span source_whole_lines(const Source *source, Span span);
char *source_text(const Source *source, Span span, Arena *arena);

const char *code_skip_space(const char *at);
const char *code_skip_name(const char *at);
bool code_is_word(const char *at, const char *word); /* `at` may be NULL */

/* Past the space before `at`: the end of the previous token. */
const char *code_previous_end(const Source *source, const char *at);
bool code_follows_word(const Source *source, const char *at, const char *word);

/* The first of the characters `stops` outside brackets, or the first bracket that closes what began earlier,
 * or the end. */
const char *code_find(const char *at, const char *stops);

/* The ends of an operand of &&, || or ?:, or of a whole condition, seen from within it. */
const char *code_operand_start(const Source *source, const char *at);
const char *code_operand_end(const Source *source, const char *at);
