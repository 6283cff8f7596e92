/* Help, man pages and shell completions, from the command table. */
#pragma once

#include "cli/command.h"

#define EXIT_STATUS_HELP "0 clean, 1 findings, 2 bad usage or input, 3 operational failure."

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const Command *command);

/* Writes dbassay.1, and a page such as dbassay-xml-mutate.1 for each command. */
bool manual_write(const char *folder, GError **error);

/* `shell` is bash, zsh or fish. */
bool completions_print(const char *shell, GError **error);
