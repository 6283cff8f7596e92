/* From a command's arguments and the configuration file to its settings. */
#pragma once

#include "cli/command.h"

/* argv[0] is the command's name. If the user asks for help or the version, sets *request to that option and
 * reads no settings. */
bool arguments_read(const Command *command, int argc, char **argv, Settings *settings, const Option **request,
                    GError **error);
