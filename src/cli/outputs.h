/* A slip in an output's name must not cost the user a file. */
#pragma once

#include "cli/command.h"

/* Refuses, before any work, an output that is a database, an input, or cases that a person wrote. */
bool outputs_check(const Command *command, const Settings *settings, GError **error);
