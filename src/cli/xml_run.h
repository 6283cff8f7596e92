/* The work of the two xml commands. It is part of the xml module. */
#pragma once

#include "cli/command.h"

ExitStatus xml_run_generate(const Settings *settings, GError **error);
ExitStatus xml_run_mutate(const Settings *settings, GError **error);
