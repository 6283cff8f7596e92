/* The files that are loaded into users' programs. */
#pragma once

#include "base/error.h"

/* The absolute path of a file or folder in lib/dbassay, which is beside the program in a build tree and
 * beside its bin/ when installed. The caller frees it. */
char *runtime_path(const char *name, GError **error);
