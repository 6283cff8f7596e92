/* Text for people. Styles show only on a terminal, and not under NO_COLOR. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_HEADING, STYLE_FAINT, STYLE_WARNING, STYLE_BAD } Style;

void terminal_print(FILE *out, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The columns that `text` takes up. */
int terminal_width(const char *text);

/* With commas between thousands, in any locale. */
const char *terminal_number(uint64_t number, Arena *arena);

/* As a shell would take it, on one line. */
void terminal_append_word(GString *line, const char *word);

/* Puts a question on standard error. False unless a terminal answers yes. */
bool terminal_ask(const char *question);
