/* What a command line for cc asks for. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef enum {
    WORD_OPTION, /* or an option's value */
    WORD_STAGE,  /* -c, -S, -o and -x, with their values */
    WORD_SOURCE, /* C */
    WORD_INPUT,  /* any other file */
} WordKind;

typedef struct {
    WordKind kind;
    const char *text;
    const char *language; /* the -x in force, or "none" */
} Word;

typedef struct {
    GPtrArray *words;   /* Word, with @files expanded */
    const char *output; /* or NULL */
    bool makes_code;    /* it has inputs, and does not stop at preprocessing or checking */
    bool links, debug_info;
    bool writes_dependencies, names_dependency_file, names_dependency_target;
} CommandLine;

CommandLine command_line_read(char *const *arguments, Arena *arena);
