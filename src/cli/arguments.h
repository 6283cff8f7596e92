/* From a command's arguments and the configuration file to its settings. */
#pragma once

#include "cli/command.h"

/* argv[0] is the command's name. If the user asks for help or the version, sets *request to that option and
 * reads no settings. */
bool arguments_read(const Command *command, int argc, char **argv, Settings *settings, const Option **request,
                    GError **error);

/* The configuration file that is read: that of --config, else the one in this folder; or NULL. */
const char *arguments_config(const Settings *settings);

/* Whether `typed`, an item of settings->typed_options, is one of `names`, which have no dashes and end with
 * NULL. */
bool arguments_is_among(const char *typed, const char *const *names);

/* The last value typed for that option, or NULL. One configuration serves all commands, so an option that
 * does not fit is an error only if typed. */
const char *arguments_typed(const Settings *settings, const char *name);
