/* The commands, as data from which come dispatch, option parsing and help. */
#pragma once

#include "config/options.h"

#include <stdio.h>

typedef enum { EXIT_CLEAN, EXIT_FINDINGS, EXIT_USAGE, EXIT_TROUBLE } ExitStatus;

typedef struct {
    const char *name;
    const char *operands; /* as the help shows them */
    const char *summary;
    const char *description;
    const char *const *examples; /* what follows the command's name; ends with NULL */
    bool operands_are_schema;    /* else they go to settings->operands */
    bool takes_command;          /* what follows -- goes to settings->command */
    bool only_reads;             /* so a signal may simply end it, and it starts sooner */
    unsigned option_sets;
    const char *const *other_options; /* single ones of other sets, by name; ends with NULL, or is NULL */
    /* If it sets *error, that decides the status. */
    ExitStatus (*run)(const Settings *settings, GError **error);
} Command;

extern const Command init_command, generate_command, inputs_command, explore_command, test_command,
    mutate_command, merge_command, report_command, reduce_command, prioritize_command, score_command,
    xml_generate_command, xml_mutate_command, diff_command, check_command;

/* Ends with NULL. */
extern const Command *const commands[];

/* Runs a whole command line, and reports any error. */
ExitStatus command_main(int argc, char **argv);

/* The options that say how to read the others, and so are no settings. The last entry has no name. */
enum { OPTION_CONFIG, OPTION_HELP, OPTION_VERSION };
extern const Option program_options[];

/* Every Option that the command takes, in the order of its help. */
GPtrArray *command_options(const Command *command);
