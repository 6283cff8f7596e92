/* dbassay.yaml. docs/configuration.md describes the format. */
#pragma once

#include "config/settings.h"

/* `overridden` names the keys to pass over because the command line gives them. It ends with NULL. */
bool config_file_read(Settings *settings, const char *path, const char *const *overridden, GError **error);
bool config_file_parse(Settings *settings, const char *text, const char *path, const char *const *overridden,
                       GError **error);
